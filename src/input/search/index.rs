//! BM25 over passages. The `bm25` crate weighs the terms. Ranking is done here, since a library's
//! ranking reads every passage that shares a word, and moves with every edit anywhere.

use std::cmp::Ordering;
use std::collections::HashMap;

use bm25::{Embedder, EmbedderBuilder};
use itertools::{EitherOrBoth, Itertools};

use super::words::Words;

/// Fixed, where BM25 takes the corpus's mean, so that an edit changes no other passage's weights.
const USUAL_TERMS: f32 = 60.0;
/// These two bound the work of one query, whatever the size of the corpus.
const QUERY_TERMS: usize = 32;
const PASSAGES_PER_TERM: usize = 128;
/// A term in more passages than this, and in most of them, names no subject.
const FEW_PASSAGES: usize = 8;
const POSTINGS_PER_CACHE_LINE: usize = 64 / size_of::<(u32, f32)>();

/// Terms with their weights, in order of term.
pub type Terms = Vec<(u64, f32)>;

pub fn terms(text: &str) -> Terms {
    let embedder: Embedder<u64, Words> = EmbedderBuilder::with_avgdl(USUAL_TERMS).build();
    let weighed = embedder.embed(text).0.into_iter();
    let mut terms: Terms = weighed.map(|term| (term.index, term.value)).collect();
    terms.sort_unstable_by_key(|&(term, _)| term);
    terms.dedup_by_key(|&mut (term, _)| term);
    terms.shrink_to_fit();
    terms
}

pub fn score(query: &Terms, passage: &Terms) -> f32 {
    let pairs = query.iter().merge_join_by(passage, |a, b| a.0.cmp(&b.0));
    let shared = pairs.filter_map(EitherOrBoth::both);
    shared.map(|(a, b)| a.1 * b.1).sum()
}

struct Postings {
    rarity: f32,
    /// The passages in which the term weighs most.
    passages: Vec<(u32, f32)>,
}

pub struct Index(HashMap<u64, Postings>);

impl Index {
    pub fn new<'a>(passages: impl Iterator<Item = (usize, &'a Terms)>) -> Self {
        let mut lists: HashMap<u64, Vec<(u32, f32)>> = HashMap::new();
        let mut count = 1_usize;
        for (passage, terms) in passages {
            count += 1;
            for &(term, weight) in terms {
                let list = lists.entry(term).or_default();
                list.push((passage as u32, weight));
            }
        }
        let postings = |mut passages: Vec<(u32, f32)>| {
            // In whole doublings, so that one more use of a word seldom changes its rarity.
            let rarity = (count.ilog2() - passages.len().ilog2()) as f32 + 0.1;
            keep_best(&mut passages, PASSAGES_PER_TERM);
            passages.shrink_to_fit();
            Postings { rarity, passages }
        };
        let lists =
            (lists.into_iter()).filter(|(_, list)| list.len() <= FEW_PASSAGES.max(count / 2));
        Self(lists.map(|(term, list)| (term, postings(list))).collect())
    }

    /// The most telling of `terms`, weighed by their rarity. One that fewer than `least` passages
    /// hold is left out.
    pub fn query(&self, terms: &Terms, least: usize) -> Terms {
        let weighed = terms.iter().filter_map(|&(term, weight)| {
            let postings = self.0.get(&term)?;
            (postings.passages.len() >= least).then_some((term, weight * postings.rarity))
        });
        let mut query: Terms = weighed.collect();
        keep_best(&mut query, QUERY_TERMS);
        query.sort_unstable_by_key(|&(term, _)| term);
        query
    }

    /// The best `count` passages that `is_wanted`, best first.
    pub fn nearest(
        &self,
        query: &Terms,
        count: usize,
        is_wanted: impl Fn(usize) -> bool,
        scores: &mut Scores,
    ) -> Vec<(usize, f32)> {
        let scores = &mut scores.0[..];
        let list = |&(term, weight): &(u64, f32)| (&self.0[&term].passages[..], weight);
        let mut lists = query.iter().map(list).collect_vec();
        // A large index outgrows the processor's cache. Asked for at once, the lists arrive together.
        for (passages, _) in &lists {
            for posting in passages.iter().step_by(POSTINGS_PER_CACHE_LINE) {
                std::hint::black_box(posting.0);
            }
        }
        for &(passages, weight) in &lists {
            for &(passage, own) in passages {
                scores[passage as usize] += weight * own;
            }
        }
        // The weightiest terms raise the floor soonest. A passage that is met again scores zero.
        lists.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        let (mut found, mut floor) = (Vec::new(), f32::MIN_POSITIVE);
        for (passages, _) in lists {
            for &(passage, _) in passages {
                let score = std::mem::take(&mut scores[passage as usize]);
                if score >= floor && is_wanted(passage as usize) {
                    found.push((passage as usize, score));
                    if found.len() / 2 > count {
                        floor = found.select_nth_unstable_by(count, by_score).1.1;
                        found.truncate(count);
                    }
                }
            }
        }
        keep_best(&mut found, count);
        found
    }
}

/// Working space for one search at a time: a score for each passage, and zero between searches.
pub struct Scores(Vec<f32>);

impl Scores {
    pub fn new(passages: usize) -> Self {
        Self(vec![0.0; passages])
    }
}

fn by_score<T: Ord>(a: &(T, f32), b: &(T, f32)) -> Ordering {
    b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0))
}

/// Sorts by falling score, and ties by the item.
pub fn keep_best<T: Ord>(items: &mut Vec<(T, f32)>, count: usize) {
    if items.len() > count {
        items.select_nth_unstable_by(count, by_score);
        items.truncate(count);
    }
    items.sort_unstable_by(by_score);
}
