//! Filling a budget with passages.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use itertools::Itertools;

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

#[derive(Clone)]
pub struct Selection<'s> {
    search: &'s Search,
    left: u64,
    passages: HashSet<usize>,
    files: HashSet<usize>,
    /// By file and line, the bytes of those that are shown without their own passage.
    headings: BTreeMap<(usize, u32), u64>,
}

impl<'s> Selection<'s> {
    pub fn new(search: &'s Search, bytes: u64) -> Self {
        Self {
            search,
            left: bytes,
            passages: HashSet::new(),
            files: HashSet::new(),
            headings: BTreeMap::new(),
        }
    }

    pub fn left(&self) -> u64 {
        self.left
    }

    pub fn has(&self, passage: usize) -> bool {
        self.passages.contains(&passage)
    }

    /// Adds the whole file, if it is no longer than `most`.
    pub fn add_file(&mut self, file: usize, most: u64) {
        let file = &self.search.files[file];
        if file.bytes <= most {
            self.add(file.passages.clone());
        }
    }

    /// Adds passages of one file, if they fit, and says whether it did.
    pub fn add(&mut self, passages: Range<usize>) -> bool {
        let Search { files, entries, .. } = self.search;
        let Some(first) = entries[passages.clone()].first() else {
            return false;
        };
        if passages.clone().all(|it| self.passages.contains(&it)) {
            return false;
        }
        let file = first.file;
        let is_first = !self.files.contains(&file);
        let header = is_first.then(|| files[file].path.len() as u64);
        // A line is paid for once, whether it is shown as a heading or in its passage.
        let is_shown = |line: u32| {
            self.headings.contains_key(&(file, line))
                || (self.search.passage_of(file, line)).is_some_and(|it| self.has(it))
        };
        let headings = first
            .under
            .iter()
            .filter(|(line, _)| is_first || !is_shown(*line));
        let headings = headings.map(|&(line, bytes)| ((file, line), bytes + GAP_BYTES));
        let headings = headings.collect_vec();
        let lines = (file, first.lines[0])..=(file, entries[passages.end - 1].lines[1]);
        let covered = self.headings.range(lines).map(|(&at, &bytes)| (at, bytes));
        let covered = covered.collect_vec();
        let new = passages.clone().filter(|it| !self.passages.contains(it));
        let bytes = header.map_or(0, |path| path + HEADER_BYTES)
            + GAP_BYTES
            + headings.iter().map(|it| it.1).sum::<u64>()
            + new.map(|it| entries[it].bytes).sum::<u64>();
        let left = (self.left).saturating_add(covered.iter().map(|it| it.1).sum());
        let fits = bytes <= left;
        if fits {
            self.left = left - bytes;
            self.files.insert(file);
            self.passages.extend(passages);
            self.headings.extend(headings);
            for (at, _) in covered {
                self.headings.remove(&at);
            }
        }
        fits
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
        let headings = (self.headings.keys()).map(|&(file, line)| (file, [line, line]));
        // Files are numbered in path order, and numbers sort faster than paths.
        let ranges = passages.chain(headings).sorted_unstable();
        Excerpts::new(ranges.map(|(file, lines)| (&*files[file].path, lines)))
    }
}
