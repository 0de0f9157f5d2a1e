//! The parts of files that a task is shown.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::input::corpus::Corpus;

/// For each file, inclusive ranges of lines, in order and apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpts(BTreeMap<String, Vec<[u32; 2]>>);

impl Excerpts {
    pub(super) fn new<'a>(ranges: impl Iterator<Item = (&'a str, [u32; 2])>) -> Self {
        let mut ranges: Vec<_> = ranges.collect();
        ranges.sort_unstable();
        let mut files: BTreeMap<String, Vec<[u32; 2]>> = BTreeMap::new();
        for (path, [first, last]) in ranges {
            let joined = files.entry(path.to_owned()).or_default();
            match joined.last_mut() {
                Some([_, end]) if first <= *end + 1 => *end = last.max(*end),
                _ => joined.push([first, last]),
            }
        }
        Self(files)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn ranges(&self, path: &str) -> &[[u32; 2]] {
        self.0.get(path).map_or(&[], Vec::as_slice)
    }

    /// The lines of one file, with their numbers.
    pub fn lines<'a>(
        &'a self,
        corpus: &'a Corpus,
        path: &'a str,
    ) -> impl Iterator<Item = (u32, &'a str)> {
        self.ranges(path).iter().flat_map(|&[first, last]| {
            let rest = corpus.text_from_line(path, first).unwrap_or_default();
            (first..=last).zip(rest.lines())
        })
    }

    /// The file with every other line left blank, so that its lines keep their numbers.
    pub fn blanked(&self, corpus: &Corpus, path: &str) -> String {
        let (mut text, mut next) = (String::new(), 1);
        for (number, line) in self.lines(corpus, path) {
            text.extend((next..number).map(|_| "\n").chain([line, "\n"]));
            next = number + 1;
        }
        text
    }

    /// Removes the files of which nothing is left out, and names them.
    pub fn take_whole(&mut self, corpus: &Corpus) -> BTreeSet<String> {
        let whole = self.files().filter(|path| self.is_whole(corpus, path));
        let whole: BTreeSet<String> = whole.map(str::to_owned).collect();
        self.0.retain(|path, _| !whole.contains(path));
        whole
    }

    pub fn is_whole(&self, corpus: &Corpus, path: &str) -> bool {
        matches!(self.ranges(path), [[1, last]]
            if corpus.text_from_line(path, last + 1).is_none_or(str::is_empty))
    }
}

impl FromIterator<Self> for Excerpts {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let files: Vec<_> = parts.into_iter().flat_map(|part| part.0).collect();
        Self::new(
            (files.iter()).flat_map(|(path, ranges)| ranges.iter().map(|&range| (&**path, range))),
        )
    }
}
