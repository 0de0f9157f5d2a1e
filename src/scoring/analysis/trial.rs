//! One trial, merged and scored. Every figure in a report is a sum over these.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::miss::{self, Miss, Reach};
use super::target::{Target, targets};
use crate::input::key::{Judged, Key, REVIEW_LABEL};
use crate::input::merge::Group;
use crate::input::pool::{Fault, FaultStatus};
use crate::plan::agent::Access;
use crate::record::run::{AgentRecord, ArmRecord, RunRecord, Standing, TrialRecord};
use crate::scoring::score::{self, Counts, Outcome, Score};

pub struct ScoredTrial<'a> {
    pub record: &'a TrialRecord,
    /// The seed by which statistics cluster it. Trials of one fixed corpus share one.
    pub cluster: u64,
    pub defects: Vec<Target<'a>>,
    pub arms: Vec<ScoredArm<'a>>,
}

pub struct ScoredArm<'a> {
    pub record: &'a ArmRecord,
    pub standing: Standing,
    /// Everything raised, whether or not it reached the reader.
    pub raised: Vec<Raised>,
    /// One for each of the trial's `defects`.
    pub results: Vec<DefectResult<'a>>,
    pub counts: Counts,
    pub before_verifier: Counts,
    pub before_review: Counts,
}

pub struct Raised {
    pub group: Group,
    pub outcome: Outcome,
    /// `Outvoted` or `Refuted`.
    pub removed: Option<Miss>,
}

impl Raised {
    pub fn label(&self) -> String {
        match self.removed {
            Some(removal) => format!("{}; {}", self.outcome.label(), removal.label()),
            None => self.outcome.label().to_owned(),
        }
    }
}

pub struct DefectResult<'a> {
    /// `None` is a hit.
    pub miss: Option<Miss>,
    pub chance: f64,
    /// The entries of `raised` that name the defect.
    pub raised: Vec<usize>,
    /// The agents that were in a position to see it.
    pub agents: Vec<&'a AgentRecord>,
}

impl DefectResult<'_> {
    pub fn is_hit(&self) -> bool {
        self.miss.is_none()
    }
}

impl<'a> ScoredArm<'a> {
    /// The arm had its turn: its own failures count as misses.
    pub fn is_finished(&self) -> bool {
        matches!(self.standing, Standing::Valid | Standing::OwnFailure)
    }

    pub fn agents_and_verifiers(&self) -> impl Iterator<Item = &'a AgentRecord> + use<'a> {
        self.record.agents.iter().chain(&self.record.verifiers)
    }

    /// The verifiers that were asked about a finding, if it was refuted.
    pub fn verifiers_of(&self, raised: &Raised) -> impl Iterator<Item = &'a AgentRecord> {
        let is_refuted = raised.removed == Some(Miss::Refuted);
        self.record.verifiers.iter().filter(move |agent| {
            let mut asked = agent.task.claims.iter().flatten();
            is_refuted && asked.any(|it| raised.group.findings().any(|own| own == it))
        })
    }

    /// The merged findings that reach the reader.
    pub fn reported(&self) -> impl Iterator<Item = &Raised> {
        self.raised.iter().filter(|raised| raised.removed.is_none())
    }
}

/// An arm's result beside the trial that it belongs to.
#[derive(Clone, Copy)]
pub struct ArmInTrial<'a> {
    pub trial: &'a ScoredTrial<'a>,
    pub arm: &'a ScoredArm<'a>,
}

impl<'a> ArmInTrial<'a> {
    pub fn results(self) -> impl Iterator<Item = (&'a Target<'a>, &'a DefectResult<'a>)> {
        self.trial.defects.iter().zip(&self.arm.results)
    }

    pub fn semantic_results(self) -> impl Iterator<Item = (&'a Target<'a>, &'a DefectResult<'a>)> {
        self.results().filter(|(target, _)| target.is_semantic())
    }
}

pub fn score_all(run: &RunRecord) -> Vec<ScoredTrial<'_>> {
    let mut trials: Vec<_> = (run.trials.par_iter())
        .map(|trial| ScoredTrial::new(trial, run.experiment.agents.access))
        .collect();
    let mut first_seeds = HashMap::new();
    for trial in &mut trials {
        let identities: Vec<u64> = trial.defects.iter().map(|target| target.identity).collect();
        trial.cluster = *first_seeds.entry(identities).or_insert(trial.cluster);
    }
    trials
}

impl<'a> ScoredTrial<'a> {
    fn new(record: &'a TrialRecord, access: Access) -> Self {
        let no_key = Key {
            partial: true,
            ..Key::default()
        };
        let key = record.key.as_deref().unwrap_or(&no_key);
        let defects = targets(record);
        let scorer = Scorer {
            trial: record,
            key,
            key_before_review: before_review(key),
            left_out: miss::left_out(
                // A pooled fault was quoted, so its files were shown.
                (defects.iter().map(|target| target.defect)).filter(|_| record.pool.is_none()),
                &record.corpus,
                access,
            ),
            defects,
            access,
        };
        Self {
            record,
            cluster: record.seed,
            arms: record.arms.iter().map(|arm| scorer.arm(arm)).collect(),
            defects: scorer.defects,
        }
    }

    pub fn arm(&self, name: &str) -> Option<ArmInTrial<'_>> {
        let arm = self.arms.iter().find(|arm| arm.record.arm.name == name)?;
        Some(ArmInTrial { trial: self, arm })
    }
}

/// `None` where nothing was reviewed.
fn before_review(key: &Key) -> Option<Key> {
    let is_reviewed = |judged: &Judged| judged.label.as_deref() == Some(REVIEW_LABEL);
    let mut entries = key.accepted.iter().chain(&key.dismissed);
    entries.any(is_reviewed).then(|| {
        let mut key = key.clone();
        key.accepted.retain(|judged| !is_reviewed(judged));
        key.dismissed.retain(|judged| !is_reviewed(judged));
        key
    })
}

struct Scorer<'a, 'k> {
    trial: &'a TrialRecord,
    key: &'k Key,
    key_before_review: Option<Key>,
    defects: Vec<Target<'a>>,
    left_out: BTreeSet<&'a str>,
    access: Access,
}

impl<'a> Scorer<'a, '_> {
    fn arm(&self, record: &'a ArmRecord) -> ScoredArm<'a> {
        let mut all = record.merged(self.trial);
        let standing = standing(record, all.iter().any(|group| record.has_votes_for(group)));
        if standing == Standing::Void {
            all.clear();
        }
        let removals: Vec<Option<Miss>> = all.iter().map(|group| removal(group, record)).collect();
        let score_of_all = self.score(&all, self.key);
        let without = |removed: &[Miss]| -> Vec<Group> {
            let kept = (all.iter().zip(&removals))
                .filter(|(_, removal)| removal.is_none_or(|miss| !removed.contains(&miss)));
            kept.map(|(group, _)| group.clone()).collect()
        };
        let score_without = |removed: &[Miss], key: &Key| self.score(&without(removed), key);
        let both = [Miss::Outvoted, Miss::Refuted];
        let reported = if removals.iter().any(Option::is_some) {
            score_without(&both, self.key)
        } else {
            score_of_all.clone()
        };

        let count = |score: &Score| self.counts(score, record, standing);
        let counts = count(&reported);
        let before_verifier = if record.refuted.is_empty() {
            counts
        } else {
            count(&score_without(&[Miss::Outvoted], self.key))
        };
        let before_review = match (&self.trial.pool, &self.key_before_review) {
            // An audit's verdicts are in its pool. A comparison's make its key, which has no before.
            (Some(pool), _) if self.trial.key.is_none() => count(&score::against_pool(
                &without(&both),
                pool,
                self.key,
                |_| FaultStatus::Unjudged,
            )),
            (None, Some(key)) => count(&score_without(&both, key)),
            _ => counts,
        };

        let reach = Reach::new(record, self.trial, self.left_out.clone());
        let results = self.defects.iter().map(|target| {
            let raised = score_of_all.defects[target.index_in_key].groups.clone();
            let scored = &reported.defects[target.index_in_key];
            let agents = reach.agents_for(target.defect);
            let miss = (!scored.is_hit()).then(|| {
                let removed = raised.iter().filter_map(|&group| removals[group]).max();
                let voided = (standing == Standing::Void).then_some(Miss::Voided);
                (voided.or(removed))
                    .unwrap_or_else(|| miss::of_agents(&agents, target.defect, record, self.access))
            });
            DefectResult {
                miss,
                chance: scored.chance,
                raised,
                agents,
            }
        });
        let results = results.collect();

        let mut reported_outcomes = reported.outcomes.into_iter();
        let raised = itertools::izip!(all, removals, score_of_all.outcomes).map(
            |(group, removed, outcome_if_kept)| Raised {
                group,
                outcome: (removed
                    .is_none()
                    .then(|| reported_outcomes.next())
                    .flatten())
                .unwrap_or(outcome_if_kept),
                removed,
            },
        );
        ScoredArm {
            record,
            standing,
            raised: raised.collect(),
            results,
            counts,
            before_verifier,
            before_review,
        }
    }

    fn score(&self, groups: &[Group], key: &Key) -> Score {
        match &self.trial.pool {
            Some(pool) => score::against_pool(groups, pool, key, Fault::status),
            None => score::score(groups, key, &self.trial.corpus, &self.trial.checklist),
        }
    }

    fn counts(&self, score: &Score, record: &ArmRecord, standing: Standing) -> Counts {
        if standing == Standing::Void {
            return Counts::default();
        }
        let defects = (self.defects.iter()).map(|target| &score.defects[target.index_in_key]);
        let rejected = record.agents.iter().map(|agent| agent.rejected).sum();
        Counts::new(&score.outcomes, defects, rejected)
    }
}

fn removal(group: &Group, arm: &ArmRecord) -> Option<Miss> {
    if arm.has_votes_for(group) {
        arm.has_refuted(group).then_some(Miss::Refuted)
    } else {
        Some(Miss::Outvoted)
    }
}

/// The gravest standing among the agents of an arm.
fn standing(arm: &ArmRecord, has_findings: bool) -> Standing {
    // A later round that cannot start adds nothing, and the first round's findings stand.
    let of_agents = (arm.agents.iter()).map(|agent| match agent.ending.standing() {
        Standing::DoesNotFit if agent.task.round() > 1 => Standing::OwnFailure,
        standing => standing,
    });
    // A verifier that cannot start removes nothing, and the arm's findings stand.
    let of_verifiers = (arm.verifiers.iter()).map(|verifier| match verifier.ending.standing() {
        Standing::DoesNotFit => Standing::OwnFailure,
        standing => standing,
    });
    let stage_not_started = arm.arm.verifier && has_findings && arm.verifiers.is_empty();
    let gravity = |standing: &Standing| match standing {
        Standing::Valid => 0,
        Standing::OwnFailure => 1,
        Standing::Open => 2,
        Standing::DoesNotFit => 3,
        Standing::Void => 4,
    };
    (of_agents.chain(of_verifiers))
        .chain(stage_not_started.then_some(Standing::Open))
        .max_by_key(gravity)
        .unwrap_or(Standing::Valid)
}
