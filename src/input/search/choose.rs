//! The passages that bear on one passage, or on some words.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::index::{self, Scores, Terms};
use super::selection::{Offer, Selection};
use super::{Excerpts, Search};

/// How many of its nearest passages, of its links and of its neighbours one passage may bring in.
pub const CHOICES: usize = 32;
/// An excerpt of a shorter file would save little.
const SHORT_FILE_BYTES: u64 = 1_200;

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
        let mut scores = Scores::new(self.entries.len());
        let mut offers = Vec::new();
        for &passage in &cited {
            offers.extend(self.surroundings(passage));
            let found = self.offers(passage, CHOICES, &BTreeSet::new(), &mut scores);
            let sides = found.iter().flat_map(|it| self.next_to(it)).collect_vec();
            offers.extend(found.into_iter().chain(sides));
        }
        selection.fill(offers);
        selection.into_excerpts()
    }

    /// The passages nearest to some words, in files whose path starts with `folder`. Best first.
    pub fn find(&self, words: &str, folder: &str, count: usize) -> Vec<Excerpts> {
        let query = self.index.query(&index::terms(words), 1);
        let is_wanted = |it: usize| self.files[self.entries[it].file].path.starts_with(folder);
        let mut scores = Scores::new(self.entries.len());
        let nearest = self.index.nearest(&query, count, is_wanted, &mut scores);
        let excerpt = |(passage, _): (usize, f32)| {
            let mut selection = Selection::new(self, u64::MAX);
            selection.add(passage..passage + 1);
            selection.into_excerpts()
        };
        nearest.into_iter().map(excerpt).collect()
    }

    /// The file's opening, and then outwards from the passage.
    fn surroundings(&self, passage: usize) -> impl Iterator<Item = Offer> {
        let all = self.files[self.entries[passage].file].passages.clone();
        let near = all.start.max(passage.saturating_sub(CHOICES))..all.end.min(passage + CHOICES);
        let near = near.map(move |it| Offer::sure(it.abs_diff(passage).saturating_sub(1), it));
        near.chain([Offer::sure(0, all.start)])
    }

    /// The passages nearest to a query of `passage`, outside the `own` files.
    pub(super) fn nearest(
        &self,
        passage: usize,
        query: &Terms,
        count: usize,
        own: &BTreeSet<usize>,
        scores: &mut Scores,
    ) -> Vec<(usize, f32)> {
        // Another passage's entry is far off in memory, so it is read only where it could matter.
        let entry = &self.entries[passage];
        let around_own = own.first().zip(own.last()).map_or(0..0, |(&first, &last)| {
            self.files[first].passages.start..self.files[last].passages.end
        });
        let is_own = |it| around_own.contains(&it) && own.contains(&self.entries[it].file);
        // A copy of the passage says nothing new.
        let is_copy = |it: usize| {
            it == passage || (entry.has_copies && self.entries[it].digest == entry.digest)
        };
        let is_new = |it| !is_own(it) && !is_copy(it);
        self.index.nearest(query, count, is_new, scores)
    }

    /// Its `count` nearest passages and the best of those that it links to, outside the `own` files.
    pub(super) fn offers(
        &self,
        passage: usize,
        count: usize,
        own: &BTreeSet<usize>,
        scores: &mut Scores,
    ) -> Vec<Offer> {
        let query = self.index.query(&self.entries[passage].terms, 2);
        let nearest = self.nearest(passage, &query, count, own, scores);
        let mut offers = ranked(&nearest).collect_vec();
        let targets = self.targets(passage).filter(|file| !own.contains(file));
        for (position, file) in targets.enumerate() {
            // A link's best passage stands level with a search result, and its others behind.
            offers.extend(self.best_of(file, &query, &nearest).map(|offer| Offer {
                rank: position + 2 * offer.rank,
                ..offer
            }));
        }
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
    pub(super) fn targets(&self, passage: usize) -> impl Iterator<Item = usize> {
        let entry = &self.entries[passage];
        let files = entry.targets.iter().chain(&self.files[entry.file].evidence);
        files.copied().unique().take(CHOICES)
    }

    /// Of a long file, only its start and what the search found in it are weighed.
    pub(super) fn best_of(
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

pub fn ranked(scored: &[(usize, f32)]) -> impl Iterator<Item = Offer> {
    let offer = |(rank, &(passage, score)): (usize, &(usize, f32))| Offer {
        score,
        ..Offer::sure(rank, passage)
    };
    scored.iter().enumerate().map(offer)
}
