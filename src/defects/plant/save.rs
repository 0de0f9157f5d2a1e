//! Writes a planted copy, its key and its diffs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use similar::{DiffOp, TextDiff};

use super::Planted;
use super::words::pattern;
use crate::base::draft::Draft;
use crate::base::text;
use crate::input::corpus::{Corpus, real_path};
use crate::input::key;

pub struct Paths<'a> {
    pub source: &'a Path,
    pub out: &'a Path,
    pub key: &'a Path,
}

impl Paths<'_> {
    /// The folder beside the key: `key.diffs` for `key.toml`.
    pub fn diffs(&self) -> PathBuf {
        self.key.with_extension("diffs")
    }

    /// Fails if anything would be written into the source, or the diffs into the copy.
    pub fn check(&self) -> Result<()> {
        let (source, diffs) = (real_path(self.source)?, self.diffs());
        for path in [self.out, self.key, &diffs] {
            ensure!(
                !real_path(path)?.starts_with(&source),
                "{} is inside the source {}, which plant never changes; choose a place outside it",
                path.display(),
                self.source.display()
            );
        }
        let (out, real_diffs) = (real_path(self.out)?, real_path(&diffs)?);
        let collides = out.starts_with(&real_diffs) || real_diffs == real_path(self.key)?;
        ensure!(
            !collides,
            "the diffs go to {}; choose another --key or --out",
            diffs.display()
        );
        ensure!(
            diffs.symlink_metadata().is_err(),
            "{} already exists; choose another --key",
            diffs.display()
        );
        Ok(())
    }
}

impl Planted {
    pub fn save(&self, source: &Corpus, paths: &Paths) -> Result<()> {
        paths.check()?;
        let copy = key::draft_corpus(&self.corpus, paths.out, paths.key)?;
        for (path, text) in self.corpus.texts() {
            let original = fs::read(paths.source.join(path)).unwrap_or_default();
            if let Some(bytes) = source
                .text(path)
                .and_then(|old| as_saved(&original, old, text))
            {
                let target = copy.path().join(path);
                rewrite(&target, &bytes)
                    .with_context(|| format!("cannot write {}", target.display()))?;
            }
        }
        let folder = paths.diffs();
        let diffs =
            Draft::begin(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        // A diff gives its defect away as the key does, so reading one must void a trial too.
        let canary = self.key.canary.as_deref().unwrap_or_default();
        for (defect, diff) in self.key.defects.iter().zip(&self.diffs) {
            let target = diffs.path().join(format!("{}.diff", defect.id));
            let note = defect.note.replace('\n', " ");
            fs::write(
                &target,
                format!("{} {}: {note} [{canary}]\n{diff}", defect.id, defect.rule),
            )
            .with_context(|| format!("cannot write {}", target.display()))?;
        }
        key::publish(copy, &self.corpus, &self.key, paths.key)?;
        diffs.publish()
    }
}

/// Keeps the file's time, which is the same for the whole copy.
fn rewrite(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let modified = fs::metadata(path)?.modified()?;
    fs::write(path, bytes)?;
    fs::File::options()
        .write(true)
        .open(path)?
        .set_modified(modified)
}

/// `new` with the encoding, byte order mark and line ends of `original`, which decodes to `old`.
/// `None` if there is nothing to restore.
fn as_saved(original: &[u8], old: &str, new: &str) -> Option<Vec<u8>> {
    if original == old.as_bytes() {
        return None;
    }
    let (raw, encoding, _) = encoding_rs::UTF_8.decode(original);
    let line = pattern!(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+");
    let raw_lines: Vec<_> = line.find_iter(&raw).map(|line| line.as_str()).collect();
    let line_end = pattern!(r"\r\n|\r|\n")
        .find(&raw)
        .map_or("\n", |end| end.as_str());
    let new_lines: Vec<_> = new.split_inclusive('\n').collect();
    let mut saved = String::from(if encoding_rs::Encoding::for_bom(original).is_some() {
        "\u{feff}"
    } else {
        ""
    });
    for op in TextDiff::from_lines(old, new).ops() {
        match op {
            DiffOp::Equal { .. } => saved.extend(raw_lines.get(op.old_range())?.iter().copied()),
            _ => saved.push_str(
                &new_lines
                    .get(op.new_range())?
                    .concat()
                    .replace('\n', line_end),
            ),
        }
    }
    let bytes = match encoding.name() {
        "UTF-16LE" => saved.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => saved.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => saved.into_bytes(),
    };
    // The source may have changed since it was read.
    (text::decode(&bytes)? == new).then_some(bytes)
}
