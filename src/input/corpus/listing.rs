//! Lists the files of a folder that are neither hidden nor ignored.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::format::is_markdown;
use crate::base::path::{is_hidden, slashed};

pub const MAX_FILES: usize = 1_000_000;
const MAX_DEPTH: usize = 64;
const MAX_GITIGNORE_BYTES: u64 = 1 << 20;

/// Asked with a path from the root, and whether that is a folder.
pub type Excludes<'a> = &'a dyn Fn(&str, bool) -> bool;

/// By path from the root.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<String>,
    pub symlinks: Vec<String>,
    pub notices: Vec<String>,
    /// The files and folders that are excluded.
    pub excluded: Vec<String>,
    /// The documents and folders that were skipped, and why. A folder's path ends in `/`.
    pub skipped: BTreeMap<String, String>,
}

/// Only ignore files inside the folder count, so that it loads alike on every machine.
pub fn list(root: &Path, excludes: Excludes) -> Result<Listing> {
    let mut listing = Listing::default();
    listing.add_folder(root, root, excludes, &mut Vec::new())?;
    listing.excluded.sort();
    Ok(listing)
}

impl Listing {
    /// `rules` has one entry for each folder above this one.
    fn add_folder(
        &mut self,
        root: &Path,
        folder: &Path,
        excludes: Excludes,
        rules: &mut Vec<Gitignore>,
    ) -> Result<()> {
        let entries = match entries(folder) {
            Ok(entries) if rules.len() < MAX_DEPTH => entries,
            listed => {
                let why = match listed {
                    Ok(_) => format!("it is {MAX_DEPTH} folders deep"),
                    Err(error) => format!("it cannot be opened: {error}"),
                };
                self.skip(slashed(folder.strip_prefix(root)?) + "/", &why);
                return Ok(());
            }
        };
        let has_rules = entries
            .iter()
            .any(|(entry, _)| entry.file_name() == ".gitignore");
        rules.push(if has_rules {
            gitignore(folder)?
        } else {
            Gitignore::empty()
        });
        for (entry, kind) in entries {
            let on_disk = entry.path();
            // No `!.env` in a .gitignore brings a hidden file back.
            if is_hidden(entry.file_name()) || is_ignored(rules, &on_disk, kind.is_dir()) {
                continue;
            }
            let relative = on_disk.strip_prefix(root)?;
            let path = slashed(relative);
            if excludes(&path, kind.is_dir()) {
                self.excluded
                    .push(path + if kind.is_dir() { "/" } else { "" });
            } else if kind.is_dir() {
                self.add_folder(root, &on_disk, excludes, rules)?;
            } else if relative.to_str().is_none() {
                self.skip(path, "its name is not UTF-8");
            } else if kind.is_file() {
                self.files.push(path);
            } else if kind.is_symlink() {
                self.symlinks.push(path);
            } else {
                self.skip(path, "it is not a regular file");
            }
            ensure!(
                self.files.len() + self.symlinks.len() <= MAX_FILES,
                "{} holds over {MAX_FILES} files; name what is not needed in a .gitignore",
                root.display()
            );
        }
        rules.pop();
        Ok(())
    }

    fn skip(&mut self, path: String, why: &str) {
        self.notices.push(format!("skipped {path}: {why}"));
        if path.ends_with('/') || is_markdown(&path) {
            self.skipped.insert(path, why.to_owned());
        }
    }
}

fn entries(folder: &Path) -> io::Result<Vec<(fs::DirEntry, fs::FileType)>> {
    let with_kind = |entry: fs::DirEntry| entry.file_type().map(|kind| (entry, kind));
    fs::read_dir(folder)?.map(|it| with_kind(it?)).collect()
}

/// The nearest .gitignore that names the path decides.
fn is_ignored(rules: &[Gitignore], path: &Path, is_folder: bool) -> bool {
    let mut matches = rules.iter().rev().map(|it| it.matched(path, is_folder));
    (matches.find(|it| !it.is_none())).is_some_and(|it| it.is_ignore())
}

/// One that cannot be read is an error: what it names could be secret, and would reach a model.
pub fn gitignore(folder: &Path) -> Result<Gitignore> {
    let path = folder.join(".gitignore");
    let read = || {
        let metadata = fs::metadata(&path)?;
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(
            metadata.len() <= MAX_GITIGNORE_BYTES,
            "it is over {} MiB",
            MAX_GITIGNORE_BYTES >> 20
        );
        let mut bytes = Vec::new();
        // A file of /proc has no length, and may have no end.
        (fs::File::open(&path)?.take(metadata.len())).read_to_end(&mut bytes)?;
        let mut rules = GitignoreBuilder::new(folder);
        for line in encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.lines() {
            // Git, too, passes over a pattern that is not valid.
            let _ = rules.add_line(None, line);
        }
        Ok(rules.build()?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
