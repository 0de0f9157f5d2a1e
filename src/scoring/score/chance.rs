//! The hits to expect from findings that fall at random.
//!
//! An arm that flags `n` distinct documents under a rule is set against a guesser who draws `n`
//! of the documents that the rule can apply to, without replacement, and always picks the right
//! line. Flagging every document then has a chance of 1, as it should.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::rules_of;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::key::Defect;
use crate::input::merge::Group;

/// For each defect, the probability that the guesser hits it.
pub fn of_defects(
    groups: &[Group],
    defects: &[Defect],
    corpus: &Corpus,
    checklist: &Checklist,
) -> Vec<f64> {
    let mut flagged: HashMap<&str, HashSet<&str>> = HashMap::new();
    for finding in groups.iter().flat_map(Group::findings) {
        let files = flagged.entry(&finding.rule).or_default();
        files.insert(&finding.file);
    }
    let documents: Vec<&str> = corpus.documents().sorted().collect();
    let mut eligible_counts = HashMap::new();

    let mut chances = Vec::with_capacity(defects.len());
    for defect in defects {
        let files: BTreeSet<&str> = defect.at.iter().map(|place| place.file.as_str()).collect();
        let mut missed = 1.0;
        for id in rules_of(defect).unique() {
            let Some(draws) = flagged.get(id.as_str()) else {
                continue;
            };
            let rule = checklist.rule(id);
            let applies = |path: &str| rule.is_none_or(|rule| rule.can_apply_to(path));
            let eligible = *eligible_counts
                .entry(id)
                .or_insert_with(|| documents.iter().filter(|path| applies(path)).count());
            // A key may place a defect where its rule is not meant to apply, as in a script.
            let elsewhere = (files.iter())
                .filter(|file| !applies(file) || documents.binary_search(file).is_err());
            missed *= none_drawn(eligible + elsewhere.count(), files.len(), draws.len());
        }
        chances.push(1.0 - missed);
    }
    chances
}

/// The probability that `draws` of `pool` documents hold none of `marked` ones.
fn none_drawn(pool: usize, marked: usize, draws: usize) -> f64 {
    (0..marked)
        .map(|taken| (pool - taken).saturating_sub(draws) as f64 / (pool - taken) as f64)
        .product()
}
