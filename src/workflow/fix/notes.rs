//! The notes on disk, beside the copy that was audited.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::patch;
use crate::base::{file, saved, text};
use crate::input::checklist::Checklist;
use crate::input::corpus::{Corpus, Overrides};
use crate::input::edit::Edits;
use crate::input::finding::Finding;
use crate::input::{gate, git};

#[derive(Clone)]
pub struct Notes {
    pub root: PathBuf,
    /// Of the corpus in its repository.
    pub prefix: String,
    /// The audited text in today's surroundings, which decide where some links lead.
    pub audited: Corpus,
    stored: Corpus,
    now: Corpus,
    checklist: Arc<Checklist>,
}

impl Notes {
    /// `flags` are those with which the audit read them.
    pub fn load(
        root: &Path,
        flags: &Overrides,
        stored: &Corpus,
        checklist: Arc<Checklist>,
    ) -> Result<Self> {
        let now =
            Corpus::load_with(root, flags).context("a fix needs the notes that were audited")?;
        let changed = stored
            .texts()
            .filter(|&(path, text)| now.text(path) != Some(text));
        Ok(Self {
            root: root.to_owned(),
            prefix: git::prefix(root),
            audited: changed.fold(now.clone(), |it, (path, text)| {
                it.with_text(path, text.into())
            }),
            stored: stored.clone(),
            now,
            checklist,
        })
    }

    /// What `lint` finds in the audited text after `edits`, under the user's own rules too.
    pub fn lint(&self, edits: &Edits) -> Vec<Finding> {
        gate::lint_by(&edits.apply(&self.audited), &self.checklist)
    }

    /// Today's notes, but for the audited text of the files that `edits` change. A link that they
    /// write may lead to a page or heading that has gone since.
    pub fn today(&self, edits: &Edits) -> Self {
        let restored = edits.files().fold(self.now.clone(), |it, path| {
            it.with_text(path, self.audited.text(path).unwrap_or_default().into())
        });
        Self {
            audited: restored,
            ..self.clone()
        }
    }

    /// What `lint` found in the audit, and what it finds in the same text in today's surroundings.
    pub fn lint_then_and_now(&self) -> (Vec<Finding>, Vec<Finding>) {
        (
            gate::lint_by(&self.stored, &self.checklist),
            self.lint(&Edits::default()),
        )
    }

    /// The files that are neither as they were audited nor as `edits` leave them.
    pub fn changed(&self, edits: &Edits) -> BTreeSet<String> {
        let is_changed = |&(path, text): &(&str, &str)| {
            self.now.text(path) != Some(text) && !self.has(edits, path)
        };
        let changed = self.audited.texts().filter(is_changed);
        changed.map(|(path, _)| path.to_owned()).collect()
    }

    fn has(&self, edits: &Edits, path: &str) -> bool {
        self.now.text(path) == Some(&edits.text(&self.audited, path))
    }

    pub fn have_all(&self, edits: &Edits) -> bool {
        edits.files().all(|path| self.has(edits, path))
    }

    pub fn line_end(&self, path: &str) -> &'static str {
        saved::line_end(&fs::read(self.root.join(path)).unwrap_or_default())
    }

    /// `new` in the encoding and with the line ends of the file on disk.
    fn as_saved(&self, path: &str, new: &str) -> Result<Vec<u8>> {
        let on_disk = self.root.join(path);
        let bytes =
            fs::read(&on_disk).with_context(|| format!("cannot read {}", on_disk.display()))?;
        let old = text::decode(&bytes).filter(|old| self.now.text(path) == Some(old));
        (old.and_then(|old| saved::like(&bytes, &old, new)))
            .with_context(|| format!("{} changed while it was read", on_disk.display()))
    }

    /// From the notes with the edits `before` to those with the edits `after`.
    pub fn patch(&self, before: &Edits, after: &Edits, context: usize) -> Result<Vec<u8>> {
        let mut patch = Vec::new();
        for path in after.files() {
            let [old, new] = [before, after].map(|edits| edits.text(&self.audited, path));
            if old != new {
                let (old, new) = (self.as_saved(path, &old)?, self.as_saved(path, &new)?);
                patch.extend(patch::of_file(
                    &format!("{}{path}", self.prefix),
                    &old,
                    &new,
                    context,
                ));
            }
        }
        Ok(patch)
    }

    /// Whether `git apply` finds the notes when it is run in `dir`: their own folder, or one above it
    /// in their repository.
    pub fn are_patched_from(&self, dir: &Path) -> bool {
        let (Ok(root), Ok(dir)) = (self.root.canonicalize(), dir.canonicalize()) else {
            return false;
        };
        (root.strip_prefix(dir)).is_ok_and(|way| Path::new(&self.prefix).ends_with(way))
    }

    /// Writes nothing until every file is ready, and each file whole.
    pub fn apply(&self, edits: &Edits) -> Result<()> {
        let (root, mut ready) = (self.root.canonicalize()?, Vec::new());
        for path in edits.files().filter(|path| !self.has(edits, path)) {
            let on_disk = root.join(path);
            ensure!(
                self.now.text(path) == self.audited.text(path)
                    && on_disk.canonicalize()? == on_disk,
                "{} changed since the audit",
                on_disk.display()
            );
            ready.push((
                on_disk,
                self.as_saved(path, &edits.text(&self.audited, path))?,
            ));
        }
        ready
            .iter()
            .try_for_each(|(path, bytes)| file::replace(path, bytes))
    }
}
