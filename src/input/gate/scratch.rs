//! Scratch copies of a corpus. A copy serves many commands: what one changed is written again
//! before the next, so no check sees another's writes and none pays for a whole copy.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

use super::Options;
use super::sandbox::{self, CommandOutput};
use crate::base::path::slashed;
use crate::base::platform::{Watch, has_other_names};
use crate::input::corpus::Corpus;

pub struct Scratch<'a> {
    corpus: &'a Corpus,
    options: &'a Options,
    root: PathBuf,
    watch: Watch,
    _folder: tempfile::TempDir,
}

/// Does `work` on every item, `options.jobs` at a time, and keeps their order.
pub fn map<T: Sync, R: Send>(
    corpus: &Corpus,
    options: &Options,
    items: &[T],
    work: impl Fn(&mut Scratch, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut scratch = Scratch::new(corpus, options)?;
        let mut done = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            match items.get(position) {
                Some(item) => done.push((position, work(&mut scratch, item)?)),
                None => return anyhow::Ok(done),
            }
        }
    };
    let mut done = Vec::new();
    std::thread::scope(|scope| {
        let jobs = options.jobs.max(1).min(items.len());
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(worker)).collect();
        for worker in workers {
            done.extend((worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        anyhow::Ok(())
    })?;
    done.sort_by_key(|(position, _)| *position);
    Ok(done.into_iter().map(|(_, result)| result).collect())
}

impl<'a> Scratch<'a> {
    fn new(corpus: &'a Corpus, options: &'a Options) -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot create a scratch folder")?;
        let root = folder.path().canonicalize()?.join("corpus");
        fs::create_dir(&root)?;
        corpus.write_to(&root)?;
        Ok(Self {
            corpus,
            options,
            watch: Watch::start(&root),
            root,
            _folder: folder,
        })
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    /// Runs a command on the copy as it now is.
    pub fn run(&self, command: &str) -> Result<CommandOutput> {
        sandbox::run(&self.root, command, self.options)
    }

    /// Also tells which files the command opened, where the system can say.
    pub fn run_traced(
        &mut self,
        command: &str,
    ) -> Result<(CommandOutput, Option<BTreeSet<String>>)> {
        self.watch.opened();
        let outcome = self.run(command)?;
        let opened = self.watch.opened().map(|paths| {
            let relative = paths.iter().flat_map(|path| path.strip_prefix(&self.root));
            relative.map(slashed).collect()
        });
        Ok((outcome, opened))
    }

    /// Rewrites a text file of the copy, unless a command has put something else in its place.
    pub fn edit(&self, path: &str, change: impl FnOnce(&str) -> String) -> Result<()> {
        let path = self.root.join(path);
        if path.is_file() && path.canonicalize()? == path {
            let changed = change(&crate::base::text::read(&path).unwrap_or_default());
            fs::write(&path, changed).context("cannot write to the scratch copy")?;
        }
        Ok(())
    }

    /// Undoes every change since the last reset, and tells whether there was any.
    pub fn reset(&mut self) -> Result<bool> {
        let changed = self.repair();
        if changed.is_none() {
            *self = Self::new(self.corpus, self.options)?;
        }
        Ok(changed.unwrap_or(true))
    }

    /// `None` if only a new copy will do.
    fn repair(&mut self) -> Option<bool> {
        let changed = self.watch.changes(&self.root)?;
        if changed.is_empty() {
            return Some(false);
        }
        for path in &changed {
            let relative = slashed(path.strip_prefix(&self.root).ok()?);
            if relative.is_empty() || self.watch.covers_folder(path) {
                return None;
            }
            match path.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).ok()?,
                // A write through a hard link changed another name as well.
                Ok(metadata) if has_other_names(&metadata) => return None,
                Ok(_) => fs::remove_file(path).ok()?,
                Err(_) => {}
            }
            self.corpus.write_part_to(&self.root, &relative).ok()?;
        }
        // The repairs are changes too.
        self.watch.changes(&self.root).map(|_| true)
    }
}
