//! What a task is shown beside its own text.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use super::index::{self, Terms};
use super::selection::{Offer, Selection};
use super::{Excerpts, Search};

/// How many of its nearest passages, of its links and of its neighbours one passage may bring in.
const CHOICES: usize = 32;
/// An excerpt of a shorter file would save little.
const SHORT_FILE_BYTES: u64 = 1_200;

/// For each changed file, the lines that changed.
pub type ChangedLines = BTreeMap<String, BTreeSet<u32>>;

impl Search {
    /// The cited blocks with their surroundings, and the passages that bear on them, within
    /// `bytes`. A place is a file and a line. The first places are the last to be left out.
    pub fn around<'p>(
        &self,
        places: impl IntoIterator<Item = (&'p str, u32)>,
        bytes: u64,
    ) -> Excerpts {
        let cited = (places.into_iter())
            .filter_map(|(path, line)| self.passage_at(path, line))
            .unique()
            .collect_vec();
        let mut selection = Selection::new(self, bytes);
        for &passage in &cited {
            selection.add(passage..passage + 1);
        }
        let files = cited.iter().map(|&it| self.entries[it].file).unique();
        let evidence = files.clone().flat_map(|file| &self.files[file].evidence);
        let for_search = selection.left() / 3;
        for file in files.chain(evidence.copied()) {
            selection.add_file(file, selection.left().saturating_sub(for_search));
        }
        let mut scores = vec![0.0; self.entries.len()];
        let mut offers = Vec::new();
        for &passage in &cited {
            offers.extend(self.surroundings(passage));
            offers.extend(self.offers(passage, |_| true, &mut scores));
        }
        selection.fill(offers);
        selection.into_excerpts()
    }

    /// What bears on the `judged` documents from outside them, within `bytes`. Their evidence
    /// comes first, and whole. With `changed`, the rest is only what bears on a change.
    pub fn beside(
        &self,
        judged: &BTreeSet<String>,
        changed: Option<&ChangedLines>,
        bytes: u64,
    ) -> Excerpts {
        let own: BTreeSet<usize> = judged.iter().filter_map(|it| self.file(it)).collect();
        let is_outside = |file: usize| !own.contains(&file);
        let mut selection = Selection::new(self, bytes);
        let evidence = own.iter().flat_map(|&file| &self.files[file].evidence);
        let evidence = evidence.copied().filter(|&file| is_outside(file)).unique();
        for file in evidence.sorted_by_key(|&file| self.files[file].bytes) {
            selection.add_file(file, selection.left());
        }
        let mut scores = vec![0.0; self.entries.len()];
        let mut offers = Vec::new();
        let mut changed_targets = BTreeSet::new();
        for passage in own.iter().flat_map(|&it| self.files[it].passages.clone()) {
            let is_changed = |file: &usize| {
                changed.is_some_and(|changed| changed.contains_key(&self.files[*file].path))
            };
            let targets = self.targets(passage).filter(|&file| is_outside(file));
            let targets = targets.filter(is_changed).collect_vec();
            if changed.is_none_or(|changed| self.has_changed(passage, changed)) {
                offers.extend(self.offers(passage, is_outside, &mut scores));
            } else {
                for &file in &targets {
                    let query = self.index.query(&self.entries[passage].terms, 2);
                    offers.extend(self.best_of(file, &query, &[]));
                }
            }
            changed_targets.extend(targets);
        }
        for (file, changed) in changed_targets.into_iter().cartesian_product(changed) {
            offers.extend(self.changes_in(file, changed));
        }
        selection.fill(offers);
        selection.into_excerpts()
    }

    /// The passages nearest to some words, in files whose path starts with `folder`. Best first.
    pub fn find(&self, words: &str, folder: &str, count: usize) -> Vec<Excerpts> {
        let query = self.index.query(&index::terms(words), 1);
        let is_wanted = |it: usize| self.files[self.entries[it].file].path.starts_with(folder);
        let mut scores = vec![0.0; self.entries.len()];
        let nearest = self.index.nearest(&query, count, is_wanted, &mut scores);
        let excerpt = |(passage, _): (usize, f32)| {
            let mut selection = Selection::new(self, u64::MAX);
            selection.add(passage..passage + 1);
            selection.into_excerpts()
        };
        nearest.into_iter().map(excerpt).collect()
    }

    fn has_changed(&self, passage: usize, changed: &ChangedLines) -> bool {
        let entry = &self.entries[passage];
        let lines = changed.get(&self.files[entry.file].path);
        lines.is_some_and(|it| it.range(entry.lines[0]..=entry.lines[1]).next().is_some())
    }

    fn changes_in(&self, file: usize, changed: &ChangedLines) -> impl Iterator<Item = Offer> {
        let path = &self.files[file].path;
        let lines = changed.get(path).into_iter().flatten();
        let passages = lines.filter_map(|&line| self.passage_at(path, line));
        passages.dedup().map(|passage| Offer::sure(0, passage))
    }

    /// The file's opening, and then outwards from the passage.
    fn surroundings(&self, passage: usize) -> impl Iterator<Item = Offer> {
        let all = self.files[self.entries[passage].file].passages.clone();
        let near = all.start.max(passage.saturating_sub(CHOICES))..all.end.min(passage + CHOICES);
        let near = near.map(move |it| Offer::sure(it.abs_diff(passage).saturating_sub(1), it));
        near.chain([Offer::sure(0, all.start)])
    }

    /// Its nearest passages and the best of those that it links to, in files that are wanted.
    fn offers(
        &self,
        passage: usize,
        is_wanted: impl Fn(usize) -> bool,
        scores: &mut [f32],
    ) -> Vec<Offer> {
        let entry = &self.entries[passage];
        let query = self.index.query(&entry.terms, 2);
        // A copy of the passage says nothing new.
        let is_new = |other: usize| {
            let other = &self.entries[other];
            other.digest != entry.digest && is_wanted(other.file)
        };
        let nearest = self.index.nearest(&query, CHOICES, is_new, scores);
        let mut offers = ranked(&nearest).collect_vec();
        let targets = self.targets(passage).filter(|&file| is_wanted(file));
        for (position, file) in targets.enumerate() {
            // A link's best passage stands level with a search result, and its others behind.
            offers.extend(self.best_of(file, &query, &nearest).map(|offer| Offer {
                rank: position + 2 * offer.rank,
                ..offer
            }));
        }
        let sides = offers
            .iter()
            .flat_map(|offer| self.next_to(offer))
            .collect_vec();
        offers.extend(sides);
        offers
    }

    /// A thought often runs on, so the passages on each side in the same section follow.
    fn next_to(&self, offer: &Offer) -> impl Iterator<Item = Offer> {
        let Range { start, end } = offer.passages;
        let continues = |later: usize| self.entries.get(later).is_some_and(|it| it.continues);
        let before = continues(start).then(|| start - 1);
        let sides = before.into_iter().chain(continues(end).then_some(end));
        sides.map(move |passage| Offer {
            score: offer.score,
            ..Offer::sure(offer.rank + 1, passage)
        })
    }

    /// The files that a passage links to, and those that its whole document rests on.
    fn targets(&self, passage: usize) -> impl Iterator<Item = usize> {
        let entry = &self.entries[passage];
        let files = entry.targets.iter().chain(&self.files[entry.file].evidence);
        files.copied().unique().take(CHOICES)
    }

    /// Of a long file, only its start and what the search found in it are weighed.
    fn best_of(
        &self,
        file: usize,
        query: &Terms,
        nearest: &[(usize, f32)],
    ) -> impl Iterator<Item = Offer> + use<> {
        let all = self.files[file].passages.clone();
        let found = nearest.iter().map(|&(passage, _)| passage);
        let start = all.start..all.end.min(all.start + CHOICES);
        let later = found.filter(|it| all.contains(it) && !start.contains(it));
        let mut scored = (start.clone().chain(later))
            .map(|passage| (passage, index::score(query, &self.entries[passage].terms)))
            .collect_vec();
        index::keep_best(&mut scored, CHOICES);
        let mut offers = ranked(&scored).collect_vec();
        if self.files[file].bytes <= SHORT_FILE_BYTES {
            offers.truncate(1);
            offers.iter_mut().for_each(|it| it.passages = all.clone());
        }
        offers.into_iter()
    }
}

impl Offer {
    /// It comes before all that was searched for at its rank.
    fn sure(rank: usize, passage: usize) -> Self {
        Self {
            rank,
            score: f32::INFINITY,
            passages: passage..passage + 1,
        }
    }
}

fn ranked(scored: &[(usize, f32)]) -> impl Iterator<Item = Offer> {
    let offer = |(rank, &(passage, score)): (usize, &(usize, f32))| Offer {
        score,
        ..Offer::sure(rank, passage)
    };
    scored.iter().enumerate().map(offer)
}
