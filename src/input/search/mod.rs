//! Finds the passages that bear on a place in a corpus, without a model. Budgets are in bytes of
//! a prompt, since each model counts its tokens in its own way.

mod beside;
mod choose;
mod excerpts;
mod index;
mod links;
mod passages;
mod selection;
#[cfg(test)]
mod tests;
mod words;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::corpus::Corpus;
pub use beside::{ChangedLines, Choice, Related};
pub use excerpts::Excerpts;
use index::{Index, Terms};
pub use links::evidence;
use passages::Passage;

/// Building it reads the whole corpus, so build it once for many calls.
pub struct Search {
    /// Every text file, in path order.
    files: Vec<File>,
    /// In the order of files and lines. A passage is known by its position here.
    entries: Vec<Entry>,
    /// Of documents. Other files are reached by links alone.
    index: Index,
}

struct File {
    path: String,
    passages: Range<usize>,
    bytes: u64,
    /// The files that it rests on.
    evidence: Vec<usize>,
}

struct Entry {
    file: usize,
    lines: [u32; 2],
    bytes: u64,
    /// The number and the bytes of each line that it is read under.
    under: Vec<(u32, u64)>,
    /// It is in the same section as the one before.
    continues: bool,
    /// Equal in copies, whatever their headings.
    digest: u64,
    /// It lasts while the passage, its headings and its path do, on whichever lines.
    identity: u64,
    terms: Terms,
    /// The other files that it links to.
    targets: Vec<usize>,
}

impl Search {
    pub fn new(corpus: &Corpus) -> Self {
        let paths = corpus.texts().map(|(path, _)| path).collect_vec();
        let position = |path: &str| paths.binary_search(&path).ok();
        let evidence: Vec<Vec<usize>> = (paths.par_iter())
            .map(|path| {
                evidence(corpus, path)
                    .into_iter()
                    .filter_map(position)
                    .collect()
            })
            .collect();
        let is_evidence: HashSet<usize> = evidence.iter().flatten().copied().collect();
        let of_file = |(file, path): (usize, &&str)| {
            let is_used = corpus.document(path).is_some() || is_evidence.contains(&file);
            let passages = passages::cut(corpus, path).into_iter();
            let mut entries = passages
                .map(|it| Entry::new(file, path, &it, is_used))
                .collect_vec();
            for (line, target) in links::by_line(corpus, path) {
                let passage = entries.partition_point(|entry| entry.lines[1] < line);
                if let Some(entry) = entries.get_mut(passage) {
                    entry.targets.extend(position(target));
                }
            }
            entries
        };
        let entries: Vec<Entry> = paths
            .par_iter()
            .enumerate()
            .flat_map_iter(of_file)
            .collect();
        let start = |file| entries.partition_point(|entry| entry.file < file);
        let files = (paths.iter().zip(evidence).enumerate())
            .map(|(file, (&path, evidence))| {
                let passages = start(file)..start(file + 1);
                File {
                    path: path.to_owned(),
                    bytes: entries[passages.clone()].iter().map(|it| it.bytes).sum(),
                    passages,
                    evidence,
                }
            })
            .collect_vec();
        let documents = (files.iter()).filter(|file| corpus.document(&file.path).is_some());
        let indexed = documents.flat_map(|file| file.passages.clone());
        Self {
            index: Index::new(indexed.map(|passage| (passage, &entries[passage].terms))),
            files,
            entries,
        }
    }

    fn file(&self, path: &str) -> Option<usize> {
        (self.files.binary_search_by(|file| (*file.path).cmp(path))).ok()
    }

    /// The passage that holds the line, or the last one. An empty file has none.
    fn passage_at(&self, path: &str, line: u32) -> Option<usize> {
        self.passage_of(self.file(path)?, line)
    }

    fn passage_of(&self, file: usize, line: u32) -> Option<usize> {
        let passages = self.files[file].passages.clone();
        let entries = &self.entries[passages.clone()];
        let before = entries.partition_point(|entry| entry.lines[1] < line);
        Some(passages.start + before.min(entries.len().checked_sub(1)?))
    }
}

impl Entry {
    /// The words of a file that no document uses are not worth reading.
    fn new(file: usize, path: &str, passage: &Passage, is_used: bool) -> Self {
        let under = passage.under.iter();
        let words = String::from_iter(under.clone().map(|it| it.1).chain([passage.text]));
        let mut hasher = DefaultHasher::new();
        let body = passage.text.lines().filter(|line| !line.starts_with('#'));
        (body.filter(|line| !line.is_empty())).for_each(|line| line.hash(&mut hasher));
        let digest = hasher.finish();
        (path, words.trim()).hash(&mut hasher);
        Self {
            file,
            lines: passage.lines,
            bytes: bytes_shown(passage.lines[0], passage.text),
            continues: passage.continues,
            digest,
            identity: hasher.finish(),
            terms: match is_used && !passage.is_definitions {
                true => index::terms(&words),
                false => Terms::new(),
            },
            under: under.map(|it| (it.0, bytes_shown(it.0, it.1))).collect(),
            targets: Vec::new(),
        }
    }
}

/// In a prompt, where each line that is not blank stands behind its number.
fn bytes_shown(first_line: u32, text: &str) -> u64 {
    let lines = (first_line..).zip(text.lines());
    let filled = lines.filter(|(_, line)| !line.trim().is_empty());
    let bytes = filled.map(|(number, line)| number.ilog10() as usize + "1| \n".len() + line.len());
    bytes.sum::<usize>() as u64
}
