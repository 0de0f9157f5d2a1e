//! Filling a budget with passages.

use std::collections::HashSet;
use std::ops::Range;

use super::{Excerpts, Search};

/// A file's header, beside its path.
const HEADER_BYTES: u64 = 21;
/// The mark for lines that are left out.
const GAP_BYTES: u64 = 4;

/// Passages of one file that are shown together or not at all.
pub struct Offer {
    /// Each passage of a task gets its first choice before any gets its second.
    pub rank: usize,
    /// Decides within a rank.
    pub score: f32,
    pub passages: Range<usize>,
}

pub struct Selection<'s> {
    search: &'s Search,
    left: u64,
    passages: HashSet<usize>,
    files: HashSet<usize>,
    /// By file and line.
    headings: HashSet<(usize, u32)>,
}

impl<'s> Selection<'s> {
    pub fn new(search: &'s Search, bytes: u64) -> Self {
        Self {
            search,
            left: bytes,
            passages: HashSet::new(),
            files: HashSet::new(),
            headings: HashSet::new(),
        }
    }

    pub fn left(&self) -> u64 {
        self.left
    }

    /// Adds the whole file, if it is no longer than `most`.
    pub fn add_file(&mut self, file: usize, most: u64) {
        let file = &self.search.files[file];
        if file.bytes <= most {
            self.add(file.passages.clone());
        }
    }

    /// Adds passages of one file, if they fit.
    pub fn add(&mut self, passages: Range<usize>) {
        let Search { files, entries, .. } = self.search;
        let Some(first) = entries[passages.clone()].first() else {
            return;
        };
        if passages.clone().all(|it| self.passages.contains(&it)) {
            return;
        }
        let file = first.file;
        let header = (!self.files.contains(&file)).then(|| files[file].path.len() as u64);
        let headings = (first.under.iter())
            .filter(|(line, _)| !self.headings.contains(&(file, *line)))
            .map(|(_, bytes)| bytes + GAP_BYTES);
        let new = passages.clone().filter(|it| !self.passages.contains(it));
        let bytes = header.map_or(0, |path| path + HEADER_BYTES)
            + GAP_BYTES
            + headings.sum::<u64>()
            + new.map(|it| entries[it].bytes).sum::<u64>();
        if bytes <= self.left {
            self.left -= bytes;
            self.files.insert(file);
            self.passages.extend(passages);
            (self.headings).extend(first.under.iter().map(|&(line, _)| (file, line)));
        }
    }

    pub fn fill(&mut self, mut offers: Vec<Offer>) {
        offers.sort_by(|a, b| (a.rank.cmp(&b.rank)).then(b.score.total_cmp(&a.score)));
        for offer in offers {
            self.add(offer.passages);
        }
    }

    pub fn into_excerpts(self) -> Excerpts {
        let Search { files, entries, .. } = self.search;
        let passages = (self.passages.iter()).map(|&it| (entries[it].file, entries[it].lines));
        let headings = (self.headings.iter()).map(|&(file, line)| (file, [line, line]));
        let ranges = passages.chain(headings);
        Excerpts::new(ranges.map(|(file, lines)| (&*files[file].path, lines)))
    }
}
