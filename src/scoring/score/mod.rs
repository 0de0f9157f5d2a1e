//! Sets merged findings against a key. Pure, and blind to the order of its input.

mod chance;
mod counts;
mod pool;
#[cfg(test)]
mod tests;

pub use counts::Counts;
pub use pool::against_pool;

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::key::{Defect, Judged, Key, Place};
use crate::input::merge::Group;

/// What a merged finding turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Hit,
    /// Every defect that it names was hit already.
    Duplicate,
    Accepted,
    /// A defect's lines under another rule.
    Misfiled,
    FalsePositive,
    /// A false positive on a clean look-alike.
    OnDistractor,
    /// Outside a partial key: nobody has said whether it is true.
    Unjudged,
}

impl Outcome {
    pub fn is_false_positive(self) -> bool {
        matches!(self, Self::FalsePositive | Self::OnDistractor)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Hit => "hit",
            Self::Duplicate => "duplicate",
            Self::Accepted => "accepted",
            Self::Misfiled => "misfiled",
            Self::FalsePositive => "false positive",
            Self::OnDistractor => "false positive on a distractor",
            Self::Unjudged => "unjudged",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Score {
    /// One for each group, in the order given.
    pub outcomes: Vec<Outcome>,
    /// One for each defect of the key, in its order.
    pub defects: Vec<DefectScore>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DefectScore {
    /// The groups that name it, by index. The first is the hit.
    pub groups: Vec<usize>,
    /// How likely a hit was, had the findings fallen at random.
    pub chance: f64,
}

impl DefectScore {
    pub fn is_hit(&self) -> bool {
        !self.groups.is_empty()
    }
}

/// Whether a finding gives a rule of the defect at one of its places.
pub fn names(finding: &Finding, defect: &Defect) -> bool {
    rules_of(defect).contains(&finding.rule)
        && (defect.at.iter()).any(|place| place.covers(&finding.file, finding.line))
}

/// The defect's own rule, then the others that fairly describe it.
pub fn rules_of(defect: &Defect) -> impl Iterator<Item = &String> {
    std::iter::once(&defect.rule).chain(&defect.also)
}

/// A group that names two defects hits both, so a finding that joins two groups loses no hit.
pub fn score(groups: &[Group], key: &Key, corpus: &Corpus, checklist: &Checklist) -> Score {
    let index = KeyIndex::new(key);
    let mut defects: Vec<_> = chance::of_defects(groups, &key.defects, corpus, checklist)
        .into_iter()
        .map(|chance| DefectScore {
            groups: Vec::new(),
            chance,
        })
        .collect();
    let mut outcomes = vec![Outcome::Duplicate; groups.len()];
    for (position, group) in groups.iter().enumerate().sorted_by_key(|&(_, group)| group) {
        let named = index.defects_named_by(group);
        if named.is_empty() {
            outcomes[position] = index.outcome_without_a_hit(group);
        }
        for defect in named {
            if !defects[defect].is_hit() {
                outcomes[position] = Outcome::Hit;
            }
            defects[defect].groups.push(position);
        }
    }
    Score { outcomes, defects }
}

/// The entries of a key by file, so that scoring takes time in proportion to the findings.
pub struct KeyIndex<'a> {
    key: &'a Key,
    defects: Places<'a>,
    accepted: Places<'a>,
    dismissed: Places<'a>,
    distractors: HashSet<&'a String>,
}

impl<'a> KeyIndex<'a> {
    pub fn new(key: &'a Key) -> Self {
        Self {
            key,
            defects: Places::new(key.defects.iter().map(|defect| &defect.at)),
            accepted: Places::new(key.accepted.iter().map(|judged| &judged.at)),
            dismissed: Places::new(key.dismissed.iter().map(|judged| &judged.at)),
            distractors: key.distractors.iter().collect(),
        }
    }

    fn defects_named_by(&self, group: &Group) -> BTreeSet<usize> {
        let named = group.findings().flat_map(|finding| {
            let at_its_line = self.defects.covering(finding);
            at_its_line.filter(|&defect| names(finding, &self.key.defects[defect]))
        });
        named.collect()
    }

    /// An index into the key's `accepted`.
    pub fn accepting(&self, group: &Group) -> Option<usize> {
        self.accepted.verdict_on(group, &self.key.accepted)
    }

    /// An index into the key's `dismissed`.
    pub fn dismissing(&self, group: &Group) -> Option<usize> {
        self.dismissed.verdict_on(group, &self.key.dismissed)
    }

    fn outcome_without_a_hit(&self, group: &Group) -> Outcome {
        let mut findings = group.findings();
        if self.accepting(group).is_some() {
            Outcome::Accepted
        } else if (group.findings()).any(|found| self.defects.covering(found).next().is_some()) {
            Outcome::Misfiled
        } else if self.key.partial && self.dismissing(group).is_none() {
            Outcome::Unjudged
        } else if findings.any(|finding| self.distractors.contains(&finding.file)) {
            Outcome::OnDistractor
        } else {
            Outcome::FalsePositive
        }
    }
}

struct Places<'a>(HashMap<&'a str, Vec<(usize, &'a Place)>>);

impl<'a> Places<'a> {
    fn new(entries: impl Iterator<Item = &'a Vec<Place>>) -> Self {
        let places = entries.enumerate().flat_map(|(entry, places)| {
            (places.iter()).map(move |place| (place.file.as_str(), (entry, place)))
        });
        Self(places.into_group_map())
    }

    /// The first of `entries` that has the rule and the place of one of the group's findings.
    fn verdict_on(&self, group: &Group, entries: &[Judged]) -> Option<usize> {
        let verdicts = group.findings().flat_map(|finding| {
            (self.covering(finding)).filter(|&entry| entries[entry].rule == finding.rule)
        });
        verdicts.min()
    }

    /// The entries that have a place at the finding's line.
    fn covering(&self, finding: &Finding) -> impl Iterator<Item = usize> {
        (self.0.get(finding.file.as_str()).into_iter().flatten())
            .filter(|(_, place)| place.covers(&finding.file, finding.line))
            .map(|&(entry, _)| entry)
    }
}
