//! Choosing claims so that only its table tells a refuted one from a supported one.
//!
//! Most refuted claims are edits of a supported claim, often by a negating word. So no two chosen
//! claims may be alike, and each defect is matched to a clean claim in its manner and length.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::Spec;
use super::read::{Claim, Label};
use crate::base::random::Random;

const NEGATING: [&str; 16] = [
    "cannot", "fail", "failed", "failing", "fails", "neither", "never", "no", "none", "nor", "not",
    "nothing", "unable", "without", "lack", "lacks",
];

/// How words that speak of a decline begin.
const DECLINING: [&str; 8] = [
    "declin",
    "decreas",
    "degrad",
    "less",
    "lower",
    "poor",
    "underperform",
    "wors",
];

/// Claims from one paper are near-duplicates when they share this much of all their words,
const SHARE_OF_BOTH: f64 = 0.5;
/// or this much of the shorter one's.
const SHARE_OF_SHORTER: f64 = 0.8;

/// Claims within one band of this many characters count as equally long.
const LENGTH_BAND: usize = 25;

/// What an edit that refutes a claim tends to change, most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Manner {
    negates: bool,
    compares: bool,
    declines: bool,
    length_band: usize,
}

impl Manner {
    fn distance(self, other: Self) -> (u8, usize) {
        let differences =
            u8::from(self.compares != other.compares) + u8::from(self.declines != other.declines);
        (differences, self.length_band.abs_diff(other.length_band))
    }
}

struct Candidate<'a> {
    claim: &'a Claim,
    words: BTreeSet<String>,
    manner: Manner,
}

impl<'a> Candidate<'a> {
    fn new(claim: &'a Claim) -> Self {
        let text = claim
            .text
            .to_lowercase()
            .replace('’', "'")
            .replace("n't", " not");
        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let words: BTreeSet<String> = words.map(str::to_owned).collect();
        let manner = Manner {
            negates: NEGATING.iter().any(|word| words.contains(*word)),
            compares: words.contains("than"),
            declines: words
                .iter()
                .any(|word| DECLINING.iter().any(|start| word.starts_with(start))),
            length_band: claim.text.chars().count() / LENGTH_BAND,
        };
        Self {
            claim,
            words,
            manner,
        }
    }

    fn resembles(&self, other: &Self) -> bool {
        let shared = self.words.intersection(&other.words).count();
        let both = self.words.len() + other.words.len() - shared;
        let shorter = self.words.len().min(other.words.len());
        shared as f64 >= (SHARE_OF_BOTH * both as f64).min(SHARE_OF_SHORTER * shorter as f64)
    }
}

/// Claims of which no two are near-duplicates, by paper.
#[derive(Default)]
struct Distinct<'a>(HashMap<&'a str, Vec<&'a Candidate<'a>>>);

impl<'a> Distinct<'a> {
    fn admit(&mut self, candidate: &'a Candidate<'a>) -> bool {
        let kept = self.0.entry(&candidate.claim.table.paper).or_default();
        let is_new = !kept.iter().any(|other| candidate.resembles(other));
        if is_new {
            kept.push(candidate);
        }
        is_new
    }
}

/// The defects, then the clean claims.
pub fn claims<'a>(all: &'a [Claim], spec: &Spec, random: &mut Random) -> Result<Vec<&'a Claim>> {
    // The same words about the same table, under both labels, cannot be trusted under either.
    let labels = all
        .iter()
        .into_group_map_by(|claim| (&claim.table, claim.text.to_lowercase()));
    let undisputed = all.iter().filter(|claim| {
        labels[&(&claim.table, claim.text.to_lowercase())]
            .iter()
            .all(|other| other.label == claim.label)
    });
    let mut candidates = undisputed.map(Candidate::new).collect_vec();
    random.shuffle(&mut candidates);
    let (refuted, supported): (Vec<_>, Vec<_>) = candidates
        .iter()
        .partition(|candidate| candidate.claim.label == Label::Refutes);
    ensure!(
        !supported.is_empty(),
        "there is no supported claim to make a clean note from"
    );
    ensure!(
        spec.defects <= refuted.len(),
        "there are only {} refuted claims; lower --defects",
        refuted.len()
    );
    let room = spec
        .claims
        .unwrap_or(usize::MAX)
        .saturating_sub(spec.defects);
    ensure!(
        room > 0,
        "--claims must be more than the {} defects",
        spec.defects
    );

    let mut chosen = Distinct::default();
    let defects = matched(
        &refuted,
        &models(&supported, spec.defects, random),
        &mut chosen,
    )?;
    let clean = supported
        .into_iter()
        .filter(|candidate| chosen.admit(candidate))
        .take(room)
        .collect_vec();
    ensure!(
        !clean.is_empty(),
        "every supported claim resembles a defect; lower --defects"
    );
    Ok(defects
        .into_iter()
        .chain(clean)
        .map(|candidate| candidate.claim)
        .collect())
}

/// Clean claims at even steps through the range of manners.
fn models<'a>(
    supported: &[&'a Candidate<'a>],
    count: usize,
    random: &mut Random,
) -> Vec<&'a Candidate<'a>> {
    let mut distinct = Distinct::default();
    let ranked = (supported
        .iter()
        .copied()
        .filter(|candidate| distinct.admit(candidate)))
    .sorted_by_key(|candidate| candidate.manner)
    .collect_vec();
    let offset = random.below(ranked.len());
    let mut models = (0..count)
        .map(|step| ranked[(step * ranked.len() + offset) / count])
        .collect_vec();
    random.shuffle(&mut models);
    models
}

/// For each model, a refuted claim that negates if it does, and is otherwise as near as can be.
fn matched<'a, 'claim>(
    refuted: &[&'a Candidate<'claim>],
    models: &[&Candidate],
    chosen: &mut Distinct<'a>,
) -> Result<Vec<&'a Candidate<'claim>>> {
    let mut pools = (refuted.iter().copied()).into_group_map_by(|candidate| candidate.manner);
    let mut defects = Vec::new();
    for model in models {
        let nearest_first = (pools.iter_mut())
            .filter(|(manner, _)| manner.negates == model.manner.negates)
            .sorted_by_key(|(manner, _)| (manner.distance(model.manner), **manner));
        let mut unused = nearest_first.flat_map(|(_, pool)| std::iter::from_fn(|| pool.pop()));
        match unused.find(|candidate| chosen.admit(candidate)) {
            Some(defect) => defects.push(defect),
            None => bail!(
                "only about {} refuted claims can be balanced against the supported ones; lower --defects",
                defects.len()
            ),
        }
    }
    Ok(defects)
}
