//! One arm, summed over trials.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::breakdown::{self, Breakdown};
use super::miss::Miss;
use super::precision::Precision;
use super::spend::{self, Spend, per};
use super::target::Target;
use super::trial::{ArmInTrial, ScoredTrial};
use crate::plan::arm::{Arm, Kind};
use crate::plan::experiment::Experiment;
use crate::record::run::{Ending, Standing};
use crate::scoring::score::Counts;
use crate::scoring::stats::{self, Interval, RecallDefect, RecallTrial};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Complete,
    Incomplete,
}

impl Status {
    pub fn of(is_complete: bool) -> Self {
        if is_complete {
            Self::Complete
        } else {
            Self::Incomplete
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Incomplete => "incomplete",
        }
    }
}

/// Counts and costs cover every trial. Recall covers the finished ones, since a trial that is
/// still open has missed nothing yet.
#[derive(Serialize)]
pub struct ArmSummary {
    pub name: String,
    pub kind: Kind,
    pub models: Vec<String>,
    pub status: Status,
    pub trials: TrialCounts,
    #[serde(flatten)]
    pub counts: Counts,
    /// Ids of the defects that some finished trial missed.
    pub missed: Vec<String>,
    pub semantic: Recall,
    pub mechanical: Recall,
    /// Where some trials had a failed agent: semantic recall in the others.
    pub semantic_without_failures: Option<Recall>,
    /// The share of semantic defects that were hit or whose evidence was in one context.
    pub attainable_recall: Option<f64>,
    /// Why semantic defects were missed.
    pub misses: BTreeMap<Miss, usize>,
    #[serde(flatten)]
    pub precision: Precision,
    /// Valid findings before the merge.
    pub reports: usize,
    pub merged: usize,
    /// Merged findings that reach the reader, past any `min_votes` and verifier.
    pub kept: usize,
    pub bounced: usize,
    pub compactions: u64,
    /// How many agents, verifiers included, ended in each way.
    pub endings: BTreeMap<Ending, usize>,
    #[serde(flatten)]
    pub spend: Spend,
    pub usd_per_hit: Option<f64>,
    pub seconds: Option<f64>,
    /// The mean over finished trials.
    pub tokens_per_trial: Option<f64>,
    pub usd_per_trial: Option<f64>,
    pub verifier: Option<VerifierSummary>,
    #[serde(flatten)]
    pub breakdown: Breakdown,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct TrialCounts {
    pub planned: usize,
    pub finished: usize,
    /// Finished, with the failed agent's share counted as misses.
    pub with_failures: usize,
    pub unfinished: usize,
    pub did_not_fit: usize,
    pub voided: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Recall {
    pub hits: usize,
    pub defects: usize,
    pub recall: Option<f64>,
    pub interval: Option<Interval>,
    /// The recall of findings that fall at random.
    pub chance: Option<f64>,
}

#[derive(Serialize)]
pub struct VerifierSummary {
    pub agents: usize,
    pub failed: usize,
    pub false_positives_removed: usize,
    pub misfiled_removed: usize,
    pub unjudged_removed: usize,
    pub hits_lost: usize,
    pub accepted_lost: usize,
    /// Part of the arm's spend.
    #[serde(flatten)]
    pub spend: Spend,
}

pub fn of_arms(experiment: &Experiment, trials: &[&ScoredTrial]) -> Vec<ArmSummary> {
    let summary = |arm: &Arm| {
        let results = trials.iter().filter_map(|trial| trial.arm(&arm.name));
        let baseline = super::baseline(experiment).filter(|base| base.name != arm.name);
        ArmSummary::new(arm, &results.collect_vec(), baseline)
    };
    experiment.arms.iter().map(summary).collect()
}

impl ArmSummary {
    fn new(arm: &Arm, all: &[ArmInTrial], baseline: Option<&Arm>) -> Self {
        let arms = || all.iter().map(|result| result.arm);
        let agents = || arms().flat_map(|arm| arm.agents_and_verifiers());
        let standing = |wanted| arms().filter(|arm| arm.standing == wanted).count();
        let mut finished = all.to_vec();
        finished.retain(|result| result.arm.is_finished());
        let mut faultless = finished.clone();
        faultless.retain(|result| result.arm.standing == Standing::Valid);
        let trials = TrialCounts {
            planned: all.len(),
            finished: finished.len(),
            with_failures: standing(Standing::OwnFailure),
            unfinished: standing(Standing::Open),
            did_not_fit: standing(Standing::DoesNotFit),
            voided: standing(Standing::Void),
        };

        let counts: Counts = arms().map(|arm| arm.counts).sum();
        let semantic = Recall::of(&finished, |target| target.is_semantic());
        let semantic_results = finished.iter().flat_map(|result| result.semantic_results());
        let misses = tally(semantic_results.filter_map(|(_, result)| result.miss));
        let attainable = semantic.defects - misses.get(&Miss::Unattainable).unwrap_or(&0);
        let missed = (finished.iter().flat_map(|result| result.results()))
            .filter(|(_, result)| !result.is_hit())
            .map(|(target, _)| &target.defect.id);
        let spend = Spend::of(agents());
        let finished_agents = finished.iter().map(|result| result.arm);
        let finished_spend = Spend::of(finished_agents.flat_map(|arm| arm.agents_and_verifiers()));
        let models = arms().filter_map(|arm| arm.record.model.as_ref());
        Self {
            name: arm.name.clone(),
            kind: arm.kind,
            models: models.unique().cloned().collect(),
            status: Status::of(!all.is_empty() && faultless.len() == all.len()),
            trials,
            counts,
            missed: missed.unique().cloned().collect(),
            semantic,
            mechanical: Recall::of(&finished, |target| !target.is_semantic()),
            semantic_without_failures: (trials.with_failures > 0)
                .then(|| Recall::of(&faultless, |target| target.is_semantic())),
            attainable_recall: per(Some(attainable as f64), semantic.defects as f64).filter(|_| {
                arm.uses_model() && !all.iter().any(|it| it.trial.record.has_real_faults())
            }),
            misses,
            precision: Precision::new(all),
            reports: (arms().flat_map(|arm| &arm.raised))
                .map(|raised| raised.group.members.len())
                .sum(),
            merged: arms().map(|arm| arm.raised.len()).sum(),
            kept: arms().map(|arm| arm.reported().count()).sum(),
            bounced: agents().map(|agent| agent.bounced).sum(),
            compactions: agents().map(|agent| u64::from(agent.compactions)).sum(),
            endings: tally(agents().map(|agent| agent.ending)),
            spend,
            usd_per_hit: per(spend.comparable_usd(), counts.hits as f64),
            seconds: arms()
                .filter(|arm| {
                    arm.agents_and_verifiers()
                        .any(|agent| !agent.calls.is_empty())
                })
                .map(|arm| spend::seconds(arm.agents_and_verifiers()))
                .reduce(|sum, seconds| Some(sum? + seconds?))
                .flatten(),
            tokens_per_trial: per(finished_spend.comparable_tokens(), finished.len() as f64),
            usd_per_trial: per(finished_spend.comparable_usd(), finished.len() as f64),
            verifier: arm.verifier.then(|| VerifierSummary::new(all, counts)),
            breakdown: breakdown::of_arm(all, &finished, baseline),
        }
    }
}

impl Recall {
    fn of(trials: &[ArmInTrial], keep: fn(&Target) -> bool) -> Self {
        let (mut hits, mut defects, mut chance) = (0, 0, 0.0);
        let mut for_statistics = Vec::new();
        for result in trials {
            let mut outcomes = Vec::new();
            for (target, found) in result.results().filter(|(target, _)| keep(target)) {
                hits += usize::from(found.is_hit());
                defects += 1;
                chance += found.chance;
                outcomes.push(RecallDefect {
                    id: target.identity,
                    note: target.note,
                    hit: found.is_hit(),
                });
            }
            for_statistics.push(RecallTrial {
                seed: result.trial.cluster,
                defects: outcomes,
            });
        }
        Self {
            hits,
            defects,
            recall: per(Some(hits as f64), defects as f64),
            interval: (defects > 0).then(|| stats::recall_interval(&for_statistics)),
            chance: per(Some(chance), defects as f64),
        }
    }
}

impl VerifierSummary {
    fn new(all: &[ArmInTrial], after: Counts) -> Self {
        let before: Counts = all.iter().map(|result| result.arm.before_verifier).sum();
        let verifiers = || all.iter().flat_map(|result| &result.arm.record.verifiers);
        let has_failed = |standing| !matches!(standing, Standing::Valid | Standing::Open);
        Self {
            agents: verifiers().count(),
            failed: (verifiers().filter(|agent| has_failed(agent.ending.standing()))).count(),
            false_positives_removed: before.false_positives - after.false_positives,
            misfiled_removed: before.misfiled - after.misfiled,
            unjudged_removed: before.unjudged - after.unjudged,
            hits_lost: before.hits - after.hits,
            accepted_lost: before.accepted - after.accepted,
            spend: Spend::of(verifiers()),
        }
    }
}

fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}
