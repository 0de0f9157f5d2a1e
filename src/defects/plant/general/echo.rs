//! Finds sentences that say the same thing twice, so that changing one makes them disagree.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};

use itertools::Itertools;
use rayon::prelude::*;

use crate::defects::plant::note::{Note, Notes, Said, Sentence};
use crate::defects::plant::words::pattern;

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
        let witnesses = others.filter(|other| {
            apart(said, other)
                && agree(said.sentence, other.sentence)
                && have_one_subject(said, other)
        });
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

/// Whether the words that they share are about the same thing. The shorter lies within the longer:
/// one that swaps a single word, as "liveness" for "readiness", is a parallel claim about something
/// else. So is an example, and a sentence that points at its own surroundings, as by "this alert".
pub fn have_one_subject(a: &Said, b: &Said) -> bool {
    let (mine, theirs) = (&a.sentence.stems, &b.sentence.stems);
    let count = |pattern: &regex::Regex| {
        let texts = [&a.sentence.text, &b.sentence.text];
        texts.iter().filter(|it| pattern.is_match(it)).count()
    };
    let is_same_note = a.note.path == b.note.path;
    (mine.is_subset(theirs) || theirs.is_subset(mine))
        && !are_parallel(a, b)
        && count(pattern!(
            r"(?i)^for (?:example|instance)\b|\b(?:assume|suppose)\b"
        )) == 0
        && match count(pattern!(
            r"(?i)^(?:that|those|its?|they|their)\b|\b(?:this|these|here|above|below|earlier)\b"
        )) {
            0 => true,
            1 => is_same_note,
            _ => false,
        }
}

/// Text that was copied for another system or environment keeps its words and changes its subject.
/// It shows as a step of two procedures, under one heading of a template, or twice in one note.
fn are_parallel(a: &Said, b: &Said) -> bool {
    let (mine, theirs) = (a.sentence, b.sentence);
    let is_copied = match a.note.path == b.note.path {
        true => mine.stems == theirs.stems,
        false => !mine.section.is_empty() && mine.section == theirs.section,
    };
    is_copied || (a.is_step() && b.is_step())
}

fn agree(a: &Sentence, b: &Sentence) -> bool {
    let shared = a.stems.intersection(&b.stems).count();
    let longer = a.stems.len().max(b.stems.len());
    (shared >= 5 || (shared >= 3 && shared * 5 >= longer * 3)) && a.is_negated() == b.is_negated()
}
