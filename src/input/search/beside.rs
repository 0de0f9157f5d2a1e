//! What a shard is shown from outside the documents that it judges.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::choose::{self, CHOICES};
use super::index::{self, Scores};
use super::selection::{Offer, Selection};
use super::{Excerpts, Search};
use crate::base::progress;
use crate::input::corpus::Corpus;

/// Few passages are shorter, so this tells how many it may take to fill a budget.
const SHORT_PASSAGE_BYTES: u64 = 100;
/// A passage is worth its place for each byte, and each costs about this much in headings.
const HEADING_BYTES: u64 = 60;

/// For each changed file, the lines that changed.
pub type ChangedLines = BTreeMap<String, BTreeSet<u32>>;

/// A passage, and how much it bears on another.
type Tie = (u32, f32);

/// Which passages of a corpus bear on which.
pub struct Related {
    search: Search,
    /// For each passage, those that it offers.
    offered: Vec<Vec<Tie>>,
    /// Those that offer each passage, one passage after another.
    offering: Vec<Tie>,
    /// Where each passage's part of `offering` starts, and where the last one ends.
    starts: Vec<usize>,
}

/// The passages that were chosen for a shard, by their identities.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    shown: BTreeSet<u64>,
    /// Those, and about as many that came next.
    shortlist: BTreeSet<u64>,
}

impl Related {
    pub fn new(corpus: &Corpus) -> Self {
        let search = Search::new(corpus);
        let count = search.entries.len();
        let shown = progress::bar("finding related passages", search.files.len());
        let of_file = |scores: &mut Scores, file: usize| {
            let is_judged = corpus.document(&search.files[file].path).is_some();
            let own = BTreeSet::from([file]);
            shown.step();
            let of_passage = |passage| match is_judged {
                true => ties(search.offers(passage, CHOICES, &own, scores)).collect(),
                false => Vec::new(),
            };
            (search.files[file].passages.clone().map(of_passage)).collect_vec()
        };
        let offered: Vec<Vec<Tie>> = (0..search.files.len())
            .into_par_iter()
            .map_init(|| Scores::new(count), of_file)
            .flatten_iter()
            .collect();
        let mut starts = vec![0; count + 1];
        for &(other, _) in offered.iter().flatten() {
            starts[other as usize + 1] += 1;
        }
        for passage in 0..count {
            starts[passage + 1] += starts[passage];
        }
        let (mut offering, mut next) = (vec![(0, 0.0); starts[count]], starts.clone());
        for (passage, ties) in (0..).zip(&offered) {
            for &(other, strength) in ties {
                offering[next[other as usize]] = (passage, strength);
                next[other as usize] += 1;
            }
        }
        Self {
            search,
            offered,
            offering,
            starts,
        }
    }

    fn ties_of(&self, passage: usize) -> impl Iterator<Item = Tie> {
        let offering = self.starts[passage]..self.starts[passage + 1];
        self.offered[passage]
            .iter()
            .chain(&self.offering[offering])
            .copied()
    }

    /// What bears on the `judged` documents, within `bytes`. Their evidence comes first, and whole.
    ///
    /// An edit anywhere moves the ranking a little. So the `earlier` choice for the same documents
    /// stands, unless a passage of either choice is new, edited, gone or far down the other's list.
    pub fn beside(
        &self,
        judged: &BTreeSet<String>,
        bytes: u64,
        earlier: Option<&Choice>,
    ) -> (Excerpts, Choice) {
        let search = &self.search;
        let own = search.own(judged);
        let passages = own.iter().flat_map(|&it| search.files[it].passages.clone());
        let evidence = search.evidence_of(&own, bytes);
        let ties = passages.flat_map(|it| self.ties_of(it));
        let ranking = search.ranking(ties, &own, &evidence);
        let shortlist = search.first_of(ranking, evidence.left().saturating_mul(2));
        let identity = |passage: &usize| search.entries[*passage].identity;
        // Read in one go, the entries come from memory together.
        let identities = shortlist.iter().map(identity).collect();

        let mut selection = evidence.clone();
        let best = search.first_of(shortlist.iter().copied(), evidence.left());
        let shown = (best.iter().filter(|&&it| selection.add(it..it + 1))).map(identity);
        let choice = Choice {
            shown: shown.collect(),
            shortlist: identities,
        };
        let stands = |earlier: &&Choice| {
            earlier.shown != choice.shown
                && earlier.shown.is_subset(&choice.shortlist)
                && choice.shown.is_subset(&earlier.shortlist)
        };
        let Some(earlier) = earlier.filter(stands) else {
            return (selection.into_excerpts(), choice);
        };
        let mut selection = evidence;
        for passage in &shortlist {
            if earlier.shown.contains(&identity(passage)) {
                selection.add(*passage..passage + 1);
            }
        }
        (selection.into_excerpts(), earlier.clone())
    }
}

impl Search {
    /// As `Related::beside`, but after the evidence comes only what bears on the change.
    pub fn beside_change(
        &self,
        corpus: &Corpus,
        judged: &BTreeSet<String>,
        changed: &ChangedLines,
        bytes: u64,
    ) -> Excerpts {
        let own = self.own(judged);
        let mut selection = self.evidence_of(&own, bytes);
        let edited = own
            .iter()
            .flat_map(|&file| self.edits(corpus, file, changed));
        let edited = edited.collect_vec();
        let share = selection.left() / SHORT_PASSAGE_BYTES / edited.len().max(1) as u64;
        let depth = CHOICES.max(share as usize);
        let mut scores = Scores::new(self.entries.len());
        let mut offers = Vec::new();
        for (passage, lines) in edited {
            // The changed lines say what is new, and the rest of the passage what it is about.
            let query = self.index.query(&index::terms(&lines), 2);
            let nearest = self.nearest(passage, &query, depth, &own, &mut scores);
            offers.extend(choose::ranked(&nearest));
            offers.extend(self.offers(passage, depth, &own, &mut scores));
        }
        let mut changed_targets = BTreeSet::new();
        for passage in own.iter().flat_map(|&it| self.files[it].passages.clone()) {
            for file in self.targets(passage) {
                if !own.contains(&file) && changed.contains_key(&self.files[file].path) {
                    let query = self.index.query(&self.entries[passage].terms, 2);
                    offers.extend(self.best_of(file, &query, &[]));
                    changed_targets.insert(file);
                }
            }
        }
        for file in changed_targets {
            for (passage, _) in self.edits(corpus, file, changed) {
                selection.add(passage..passage + 1);
            }
        }
        for passage in self.ranking(ties(offers), &own, &selection).collect_vec() {
            selection.add(passage..passage + 1);
        }
        selection.into_excerpts()
    }

    /// The changed passages of a file, each with the text of its changed lines.
    fn edits(&self, corpus: &Corpus, file: usize, changed: &ChangedLines) -> Vec<(usize, String)> {
        let path = &self.files[file].path;
        let mut edits: BTreeMap<usize, String> = BTreeMap::new();
        for &line in changed.get(path).into_iter().flatten() {
            if let Some(passage) = self.passage_at(path, line) {
                let rest = corpus.text_from_line(path, line).unwrap_or_default();
                (edits.entry(passage).or_default()).extend(rest.split_inclusive('\n').next());
            }
        }
        edits.into_iter().collect()
    }

    fn own(&self, judged: &BTreeSet<String>) -> BTreeSet<usize> {
        judged.iter().filter_map(|it| self.file(it)).collect()
    }

    fn evidence_of(&self, own: &BTreeSet<usize>, bytes: u64) -> Selection<'_> {
        let mut selection = Selection::new(self, bytes);
        let evidence = own.iter().flat_map(|&file| &self.files[file].evidence);
        let evidence = evidence.copied().filter(|it| !own.contains(it)).unique();
        for file in evidence.sorted_by_key(|&file| self.files[file].bytes) {
            selection.add_file(file, selection.left());
        }
        selection
    }

    /// The passages that could still be shown, by the sum of their ties for each byte. The larger
    /// the corpus, the more of them there are, so only those that are taken are put in order.
    fn ranking(
        &self,
        ties: impl Iterator<Item = Tie>,
        own: &BTreeSet<usize>,
        shown: &Selection,
    ) -> impl Iterator<Item = usize> {
        let (mut sums, mut tied) = (vec![0.0; self.entries.len()], Vec::new());
        // As if met before, so that the shard's own passages are never listed.
        for &file in own {
            sums[self.files[file].passages.clone()].fill(f32::INFINITY);
        }
        ties.for_each(|(passage, strength)| {
            let sum = &mut sums[passage as usize];
            if *sum == 0.0 {
                tied.push(passage);
            }
            *sum += strength;
        });
        // Numbers above zero are in the same order as their bits.
        let worth = |passage: u32| {
            let bytes = self.bytes_of(passage as usize) + HEADING_BYTES;
            (
                (sums[passage as usize] / bytes as f32).to_bits(),
                Reverse(passage),
            )
        };
        let mut waiting: BinaryHeap<_> = tied.into_iter().map(worth).collect();
        let in_order = std::iter::from_fn(move || waiting.pop());
        let passages = in_order.map(|(_, Reverse(passage))| passage as usize);
        passages.filter(|&passage| !shown.has(passage) && self.bytes_of(passage) <= shown.left())
    }

    fn bytes_of(&self, passage: usize) -> u64 {
        self.sizes[passage].into()
    }

    /// As many passages as it takes to reach `bytes`.
    fn first_of(&self, ranking: impl Iterator<Item = usize>, bytes: u64) -> Vec<usize> {
        let mut before = 0;
        let first = ranking.take_while(|&passage| {
            let is_within = before < bytes;
            before += self.bytes_of(passage);
            is_within
        });
        first.collect()
    }
}

/// A first choice counts a half, the second a third, and so on.
fn ties(offers: Vec<Offer>) -> impl Iterator<Item = Tie> {
    offers.into_iter().flat_map(|Offer { rank, passages, .. }| {
        passages.map(move |passage| (passage as u32, 1.0 / (rank + 2) as f32))
    })
}
