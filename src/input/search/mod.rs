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

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::corpus::Corpus;
pub use beside::{ChangedLines, Choice, Related};
pub use excerpts::{Excerpt, Excerpts};
use index::{Index, Terms};
pub use links::evidence;
use passages::Passage;

/// Building it reads the whole corpus, so build it once for many calls.
pub struct Search {
    /// Every text file, in path order.
    files: Vec<File>,
    /// In the order of files and lines. A passage is known by its position here.
    entries: Vec<Entry>,
    /// The `bytes` of each entry. Ranking reads many, and a copy of them fits the processor's cache.
    sizes: Vec<u32>,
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
    has_copies: bool,
    /// It lasts while the passage, its headings and its path do, on whichever lines.
    identity: u64,
    terms: Terms,
    /// The other files that it links to.
    targets: Vec<usize>,
}

impl Search {
    pub fn new(corpus: &Corpus) -> Self {
        let paths = corpus.texts().map(|(path, _)| path).collect_vec();
        let positions: HashMap<&str, usize> = paths.iter().copied().zip(0..).collect();
        let position = |path: &str| positions.get(path).copied();
        // Both follow the same links, whose targets are then fetched from memory once.
        let links_of = |path: &&str| {
            let evidence = evidence(corpus, path).into_iter().filter_map(position);
            let targets = links::by_line(corpus, path).into_iter();
            let targets = targets.filter_map(|(line, target)| Some((line, position(target)?)));
            (evidence.collect_vec(), targets.collect_vec())
        };
        let (evidence, targets): (Vec<_>, Vec<_>) = paths.par_iter().map(links_of).unzip();
        let is_evidence: HashSet<usize> = evidence.iter().flatten().copied().collect();
        let of_file = |(file, path): (usize, &&str)| {
            let is_used = corpus.document(path).is_some() || is_evidence.contains(&file);
            let passages = passages::cut(corpus, path).into_iter();
            let mut entries = passages
                .map(|it| Entry::new(file, path, &it, is_used))
                .collect_vec();
            for &(line, target) in &targets[file] {
                let passage = entries.partition_point(|entry| entry.lines[1] < line);
                if let Some(entry) = entries.get_mut(passage) {
                    entry.targets.push(target);
                }
            }
            entries
        };
        let by_file: Vec<Vec<Entry>> = paths.par_iter().enumerate().map(of_file).collect();
        let mut entries = Vec::with_capacity(by_file.iter().map(Vec::len).sum());
        let files = izip!(paths, by_file, evidence).map(|(path, own, evidence)| {
            let (start, bytes) = (entries.len(), own.iter().map(|it| it.bytes).sum());
            entries.extend(own);
            File {
                path: path.to_owned(),
                passages: start..entries.len(),
                bytes,
                evidence,
            }
        });
        let files = files.collect_vec();
        let copied: HashSet<u64> = entries.iter().map(|it| it.digest).duplicates().collect();
        for entry in &mut entries {
            entry.has_copies = copied.contains(&entry.digest);
        }
        let documents = (files.iter()).filter(|file| corpus.document(&file.path).is_some());
        let indexed = documents.flat_map(|file| file.passages.clone());
        Self {
            index: Index::new(indexed.map(|passage| (passage, &entries[passage].terms))),
            sizes: entries
                .iter()
                .map(|it| it.bytes.try_into().unwrap_or(u32::MAX))
                .collect(),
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
            has_copies: false,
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
