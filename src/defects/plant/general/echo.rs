//! Finds sentences that say the same thing twice, so that changing one makes them disagree.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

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
    let current = notes.0.iter().filter(|note| !note.is_replaced());
    let all: Vec<Said> = current
        .flat_map(Note::said)
        .filter(|said| said.sentence.is_statement())
        .collect();
    let mut by_phrase: HashMap<(&str, &str), Vec<usize>> = HashMap::new();
    for (index, said) in all.iter().enumerate() {
        for phrase in content(said.sentence).tuple_windows().unique() {
            by_phrase.entry(phrase).or_default().push(index);
        }
    }
    let echo = |said: &Said<'a>| {
        let sharing = content(said.sentence)
            .tuple_windows()
            .map(|phrase| &by_phrase[&phrase]);
        let near: BTreeSet<_> = sharing
            .filter(|s| s.len() <= MAX_REPEATS)
            .flatten()
            .collect();
        let others = near.into_iter().map(|&index| all[index]);
        let witnesses =
            others.filter(|other| apart(said, other) && agree(said.sentence, other.sentence));
        Echo {
            said: *said,
            witnesses: witnesses.collect(),
        }
    };
    all.iter()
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
