//! The parts of files that a task is shown.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::input::corpus::{Corpus, TextByLine};

/// For each file, inclusive ranges of lines, in order and apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpts(BTreeMap<String, Vec<[u32; 2]>>);

impl Excerpts {
    pub(super) fn new<'a>(ranges: impl Iterator<Item = (&'a str, [u32; 2])>) -> Self {
        let mut ranges: Vec<_> = ranges.collect();
        ranges.sort_unstable();
        let of_file = |ranges: &[(&str, [u32; 2])]| {
            let mut joined: Vec<[u32; 2]> = Vec::new();
            for &(_, [first, last]) in ranges {
                match joined.last_mut() {
                    Some([_, end]) if first <= *end + 1 => *end = last.max(*end),
                    _ => joined.push([first, last]),
                }
            }
            (ranges[0].0.to_owned(), joined)
        };
        Self(ranges.chunk_by(|a, b| a.0 == b.0).map(of_file).collect())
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

    /// In path order, and in parallel, since in a large corpus each file is far off in memory.
    pub fn each<'a>(&'a self, corpus: &'a Corpus) -> impl ParallelIterator<Item = Excerpt<'a>> {
        (self.0.par_iter()).map(|(path, ranges)| Excerpt::new(corpus, path, ranges))
    }

    /// Removes the files of which nothing is left out, and names them.
    pub fn take_whole(&mut self, corpus: &Corpus) -> BTreeSet<String> {
        let whole = self.0.extract_if(.., |path, ranges| {
            ranges.len() == 1 && Excerpt::new(corpus, path, ranges).is_whole()
        });
        whole.map(|(path, _)| path).collect()
    }
}

/// What is shown of one file.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    pub path: &'a str,
    pub text: TextByLine<'a>,
    ranges: &'a [[u32; 2]],
}

impl<'a> Excerpt<'a> {
    pub(super) fn new(corpus: &'a Corpus, path: &'a str, ranges: &'a [[u32; 2]]) -> Self {
        let text = corpus.text_by_line(path);
        Self { path, text, ranges }
    }

    /// With their numbers.
    pub fn lines(self) -> impl Iterator<Item = (u32, &'a str)> {
        self.ranges.iter().flat_map(move |&[first, last]| {
            (first..=last).zip(self.text.starting_at(first).unwrap_or_default().lines())
        })
    }

    /// The file with every other line left blank, so that its lines keep their numbers.
    pub fn blanked(self) -> String {
        let (mut text, mut next) = (String::new(), 1);
        for (number, line) in self.lines() {
            text.extend([&"\n".repeat((number - next) as usize), line, "\n"]);
            next = number + 1;
        }
        text
    }

    pub fn is_whole(self) -> bool {
        matches!(self.ranges, [[1, last]] if self.text.starting_at(last + 1).is_none_or(str::is_empty))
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
