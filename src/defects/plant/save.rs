//! Writes a planted copy, its key and its diffs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Planted;
use crate::base::draft::Draft;
use crate::base::saved;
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
                .filter(|old| original != old.as_bytes())
                .and_then(|old| saved::like(&original, old, text))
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
