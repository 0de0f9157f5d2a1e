//! Finds the files on disk that a command names and the snapshot lacks.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

use super::Corpus;
use super::file::join;
use super::notebook::{glob, words};
use crate::base::path::{is_hidden, slashed};

/// Bounds the work, since every word is tried from each of them.
const MAX_WORKING_FOLDERS: usize = 8;

static CHANGES_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\bcd +['"]?([^\s'";&|)]+)"#).unwrap());
/// Elsewhere, a word such as `build` or `.` seldom means every file in that folder.
static SEARCHES_FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"grep\b[^|;&\n]* (-[a-zA-Z]*[rR]|--recursive)|(?m:^|[|;&(!]) *(find|rg) ").unwrap()
});

impl Corpus {
    /// Hidden or ignored files that a command, or a script that it names, would read in the loaded
    /// folder: by path, by pattern, or in a folder that it searches.
    pub fn left_out_of(&self, command: &str) -> Vec<String> {
        let Some(root) = &self.0.origin else {
            return Vec::new();
        };
        let named = self.named_in(command).into_iter();
        let scripts = named.filter(|path| self.is_script(path));
        let mut left_out = Vec::new();
        for code in scripts.filter_map(|path| self.text(path)).chain([command]) {
            let depth = if SEARCHES_FOLDERS.is_match(code) {
                usize::MAX
            } else {
                0
            };
            for start in paths_in(code).iter().flat_map(|path| expand(root, path)) {
                let walk = WalkDir::new(start)
                    .max_depth(depth)
                    .sort_by_file_name()
                    .into_iter();
                let shown =
                    walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name()));
                let mut files = shown.flatten().map(walkdir::DirEntry::into_path);
                let file = files.find(|path| path.is_file() && !self.holds(root, path));
                let relative = file.as_ref().and_then(|path| path.strip_prefix(root).ok());
                left_out.extend(relative.map(slashed));
            }
        }
        left_out
    }

    fn holds(&self, root: &Path, path: &Path) -> bool {
        let real = path.canonicalize().unwrap_or_default();
        (real.strip_prefix(root)).is_ok_and(|path| self.file(&slashed(path)).is_some())
    }
}

/// The words of a command as paths from the root, and from each folder that it changes to.
fn paths_in(code: &str) -> Vec<String> {
    let changes = CHANGES_FOLDER
        .captures_iter(code)
        .filter_map(|found| join("", &found[1]));
    let folders = changes.take(MAX_WORKING_FOLDERS).chain([String::new()]);
    let mut words = words(code);
    // A bare `*` is more often a product or a regular expression than every file.
    words.retain(|word| !word.starts_with('/') && word.contains(|c| !matches!(c, '*' | '?')));
    let from = |folder: String| words.iter().filter_map(move |word| join(&folder, word));
    folders.flat_map(from).collect()
}

/// What is on disk at a path or shell pattern. A pattern matches no hidden name.
fn expand(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut paths = vec![root.to_owned()];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        if !part.contains(['*', '?']) {
            paths.iter_mut().for_each(|path| path.push(part));
        } else if let Some(pattern) = glob(part) {
            let entries = paths.iter().flat_map(std::fs::read_dir).flatten().flatten();
            paths = entries
                .filter(|entry| {
                    pattern.is_match(entry.file_name()) && !is_hidden(entry.file_name())
                })
                .map(|entry| entry.path())
                .collect();
        } else {
            return Vec::new();
        }
    }
    paths.sort();
    paths
}
