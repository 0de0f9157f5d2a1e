//! The defects of a trial, with what the statistics and the breakdowns need to know of each.

use std::collections::HashMap;

use itertools::Itertools;

use super::claim::hash;
use crate::input::checklist::Tier;
use crate::input::corpus::Corpus;
use crate::input::key::Defect;
use crate::record::run::TrialRecord;
use crate::scoring::score;

pub struct Target<'a> {
    pub defect: &'a Defect,
    pub index_in_key: usize,
    pub identity: u64,
    /// Where the defects are real faults: the same for those whose first places share a file.
    pub note: Option<u64>,
    pub tier: Tier,
    /// Which third of the corpus, by length and in path order, holds its first place: 0 to 2.
    pub third: usize,
}

impl Target<'_> {
    pub fn is_semantic(&self) -> bool {
        self.tier == Tier::Semantic
    }
}

/// The key's defects, without those whose rules are not in the checklist.
pub fn targets(trial: &TrialRecord) -> Vec<Target<'_>> {
    let thirds = thirds(&trial.corpus);
    let is_real = trial.has_real_faults();
    let defects = trial.key.iter().flat_map(|key| &key.defects);
    let targets = defects.enumerate().filter_map(|(index_in_key, defect)| {
        let rule = score::rules_of(defect).find_map(|id| trial.checklist.rule(id))?;
        let third = (defect.at.first()).and_then(|place| thirds.get(place.file.as_str()));
        Some(Target {
            defect,
            index_in_key,
            // Two real faults may share a line and a rule.
            identity: if is_real {
                hash(&defect.id)
            } else {
                identity(defect)
            },
            note: (defect.at.first().filter(|_| is_real)).map(|place| hash(&place.file)),
            tier: rule.tier,
            third: third.copied().unwrap_or_default(),
        })
    });
    targets.collect()
}

/// Equal in two trials when the same rule is broken in the same places. The text is no part of it,
/// since two samples of one corpus word a note's links differently.
pub fn identity(defect: &Defect) -> u64 {
    let places = defect.at.iter().map(|place| (&place.file, place.lines));
    hash((&defect.rule, places.sorted().collect_vec()))
}

/// The third of the corpus in which the middle of each file lies.
fn thirds(corpus: &Corpus) -> HashMap<&str, usize> {
    let length: usize = corpus.texts().map(|(_, text)| text.len()).sum();
    let mut start = 0;
    let thirds = corpus.texts().map(|(path, text)| {
        let middle = start + text.len() / 2;
        start += text.len();
        (path, middle * 3 / (length + 1))
    });
    thirds.collect()
}
