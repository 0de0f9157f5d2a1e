//! Finds sentences that say the same thing twice, so that changing one makes them disagree.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};

use itertools::Itertools;
use rayon::prelude::*;

use crate::defects::plant::note::{Note, Notes, Said, Sentence};

/// A phrase in more sentences than this is boilerplate. The limit also keeps the search linear.
pub const MAX_REPEATS: usize = 8;
/// Sentences this close together are more often a deliberate contrast than a repetition.
const MIN_LINES_APART: u32 = 10;

pub struct Echo<'a> {
    pub said: Said<'a>,
    pub witnesses: Vec<Said<'a>>,
}

pub fn find<'a>(notes: &'a Notes<'a>) -> Vec<Echo<'a>> {
    let current = notes.0.par_iter().filter(|note| !note.is_replaced());
    let all: Vec<Said> = current
        .flat_map_iter(Note::said)
        .filter(|said| said.sentence.is_statement())
        .collect();
    let hasher = RandomState::new();
    let of_sentence = |(index, said): (usize, &Said<'a>)| {
        let phrases = content(said.sentence).tuple_windows::<(_, _)>();
        let hasher = &hasher;
        phrases.map(move |phrase| (hasher.hash_one(phrase), index))
    };
    let mut phrases: Vec<_> = all
        .par_iter()
        .enumerate()
        .flat_map_iter(of_sentence)
        .collect();
    phrases.par_sort_unstable();
    phrases.dedup();
    let mut near = vec![BTreeSet::new(); all.len()];
    for sharing in phrases.chunk_by(|a, b| a.0 == b.0) {
        if (2..=MAX_REPEATS).contains(&sharing.len()) {
            for &(_, index) in sharing {
                near[index].extend(sharing.iter().map(|&(_, other)| other));
            }
        }
    }
    let echo = |(said, near): (&Said<'a>, BTreeSet<usize>)| {
        let others = near.into_iter().map(|index| all[index]);
        let witnesses =
            others.filter(|other| apart(said, other) && agree(said.sentence, other.sentence));
        Echo {
            said: *said,
            witnesses: witnesses.collect(),
        }
    };
    (all.par_iter().zip(near))
        .map(echo)
        .filter(|echo| !echo.witnesses.is_empty())
        .collect()
}

pub fn content(sentence: &Sentence) -> impl Iterator<Item = &str> {
    sentence
        .words
        .iter()
        .filter_map(|word| word.stem.as_deref())
}

fn apart(a: &Said, b: &Said) -> bool {
    let line = |said: &Said| said.note.line_at(said.sentence.block.start);
    a.note.path != b.note.path || line(a).abs_diff(line(b)) >= MIN_LINES_APART
}

/// The shorter lies within the longer. One that swaps a word for another, above all its subject,
/// is a parallel claim about something else.
fn agree(a: &Sentence, b: &Sentence) -> bool {
    let (short, long) = if a.stems.len() <= b.stems.len() {
        (a, b)
    } else {
        (b, a)
    };
    let shared = short.stems.intersection(&long.stems).count();
    let enough = shared >= 5 || (shared >= 3 && shared * 5 >= long.stems.len() * 3);
    enough
        && short.stems.len() - shared <= shared / 7
        && content(short).take(3).all(|stem| long.stems.contains(stem))
        && a.is_negated() == b.is_negated()
}
