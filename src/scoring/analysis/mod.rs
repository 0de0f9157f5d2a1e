//! Turns a run into the figures of its report. Pure: the same record gives the same bytes.
//!
//! `Analysis` is also the JSON output, so its field names are a contract.

mod breakdown;
mod caveats;
mod choice;
mod claim;
mod comparison;
mod context;
mod crossover;
mod faults;
#[cfg(test)]
pub mod fixture;
mod grounds;
mod growth;
mod judge;
mod miss;
mod pair;
mod precision;
mod spend;
mod summary;
mod target;
#[cfg(test)]
mod tests;
mod trial;
mod trial_summary;
mod unreplied;
mod verdict;

pub use breakdown::{Slice, finders};
pub use comparison::{Comparison, Price};
pub use crossover::Crossover;
pub use judge::{Agreement, JudgeSummary};
pub use miss::Miss;
pub use spend::Spend;
pub use summary::{ArmSummary, Recall, Status, VerifierSummary};
pub use target::identity;
pub use trial::{ArmInTrial, Raised, ScoredTrial};
pub use trial_summary::{ArmTrialSummary, TrialSummary};
pub use unreplied::Unreplied;
pub use verdict::{Answer, Verdict};

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::number::whole;
use crate::input::pool::FaultStatus;
use crate::plan::agent::Access;
use crate::plan::arm::{Arm, Kind};
use crate::plan::experiment::{Experiment, Point};
use crate::record::run::RunRecord;
use crate::scoring::stats::{self, PairedTrial};
use faults::{AtPoint, FaultsSummary};

/// Of the JSON output.
pub const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Analysis<'a> {
    version: u32,
    pub name: Option<&'a str>,
    pub note: Option<&'a str>,
    pub date: &'a str,
    pub access: Access,
    pub axis: Option<Axis>,
    /// The arm that the others are set against.
    pub baseline: Option<&'a str>,
    pub verdict: Verdict,
    /// What a reader must know before trusting the figures.
    pub caveats: Vec<String>,
    /// Over all trials, and so over all points of a sweep.
    pub arms: Vec<ArmSummary>,
    pub comparisons: Vec<Comparison>,
    pub crossovers: Vec<Crossover>,
    pub points: Vec<PointSummary>,
    /// Only in the context experiment, where it takes the place of `comparisons`.
    pub context: Option<context::ContextSummary>,
    /// Only in a comparison on a corpus's own faults.
    #[serde(flatten)]
    pub faults: Option<FaultsSummary<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<JudgeSummary<'a>>,
    pub trials: Vec<TrialSummary<'a>>,
    #[serde(skip)]
    pub scored: Vec<ScoredTrial<'a>>,
    #[serde(skip)]
    pub run: &'a RunRecord,
}

/// The trials at one point of a sweep.
#[derive(Serialize)]
pub struct PointSummary {
    pub point: Point,
    pub arms: Vec<ArmSummary>,
    pub comparisons: Vec<Comparison>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Axis {
    Size,
    Rules,
    Model,
    Tokens,
}

impl Axis {
    fn of(point: &Point) -> Self {
        match point {
            Point::Size(_) => Self::Size,
            Point::Rules(_) => Self::Rules,
            Point::Model(_) => Self::Model,
            Point::Tokens(_) => Self::Tokens,
        }
    }

    /// What the axis counts.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Size => "documents",
            Self::Rules => "rules",
            Self::Model => "models",
            Self::Tokens => "tokens of notes",
        }
    }
}

/// Models have no order, and so no value.
pub fn axis_value(point: &Point) -> Option<f64> {
    match point {
        Point::Size(value) | Point::Rules(value) | Point::Tokens(value) => Some(*value as f64),
        Point::Model(_) => None,
    }
}

pub fn point_label(point: &Point) -> String {
    match point {
        Point::Size(value) | Point::Rules(value) => format!("{value} {}", Axis::of(point).unit()),
        Point::Tokens(value) => format!("{} {}", whole(*value as f64), Axis::Tokens.unit()),
        Point::Model(model) => model.clone(),
    }
}

impl Analysis<'_> {
    pub fn is_complete(&self) -> bool {
        self.arms.iter().all(|arm| arm.status == Status::Complete)
            && self.judge.as_ref().is_none_or(JudgeSummary::is_complete)
    }

    /// In a sweep of models, the one with which to use an arm.
    pub fn model_for(&self, arm: &str) -> Option<&String> {
        match &self.verdict.export {
            Some(choice) if choice.arm == arm => choice.model.as_ref(),
            _ => choice::best_model(&self.points, |_| arm, &self.run.experiment.thresholds),
        }
    }

    /// Some arm is known to have cost money.
    pub fn has_a_bill(&self) -> bool {
        self.arms.iter().any(|arm| arm.spend.usd > Some(0.0))
    }
}

pub fn analyse(run: &RunRecord) -> Analysis<'_> {
    let experiment = &run.experiment;
    let scored = trial::score_all(run);
    let all: Vec<&ScoredTrial> = scored.iter().collect();
    let mut at_points = BTreeMap::<&Point, Vec<_>>::new();
    for trial in &scored {
        if let Some(point) = &trial.record.point {
            at_points.entry(point).or_default().push(trial);
        }
    }
    let mut points: Vec<PointSummary> = (at_points.iter())
        .map(|(&point, trials)| PointSummary {
            point: point.clone(),
            arms: summary::of_arms(experiment, trials),
            comparisons: comparison::of_arms(experiment, trials),
        })
        .collect();
    let axis = points.first().map(|first| Axis::of(&first.point));
    let arms = summary::of_arms(experiment, &all);
    let context = context::of_run(experiment, &scored);
    let mut comparisons = match context {
        Some(_) => Vec::new(),
        None => comparison::of_arms(experiment, &all),
    };
    let mut crossovers = crossover::of_arms(experiment, &all, &points);
    let pool = run.compared_pool();
    // Nothing is said of the arms while a fault is unjudged, since it could tip the answer.
    if pool.is_some_and(|pool| {
        pool.faults
            .iter()
            .any(|it| it.status() == FaultStatus::Unjudged)
    }) {
        let at_points = points.iter_mut().flat_map(|at| &mut at.comparisons);
        let answers = at_points.chain(&mut comparisons).map(|it| &mut it.answer);
        (answers.chain(crossovers.iter_mut().map(|it| &mut it.answer)))
            .for_each(|answer| *answer = Answer::Undecided);
    }
    let mut verdict = verdict::of_run(experiment, &comparisons, &crossovers, &points);
    let mut caveats = caveats::of_run(&scored, &arms, &comparisons);
    if let Some(context) = &context {
        verdict.sentence = context.sentence();
        caveats.extend(context.caveat());
    }
    let judge = JudgeSummary::of(run);
    caveats.extend(judge.iter().flat_map(JudgeSummary::sentences));
    let faults = pool.map(|pool| {
        let mut at = (points.iter())
            .map(|at| AtPoint {
                point: Some(&at.point),
                trials: &at_points[&at.point],
                comparisons: &at.comparisons,
            })
            .collect::<Vec<_>>();
        if at.is_empty() {
            at.push(AtPoint {
                point: None,
                trials: &all,
                comparisons: &comparisons,
            });
        }
        let summary = FaultsSummary::new(pool, experiment, &at);
        verdict.sentence = summary.sentence(&verdict, experiment, &at, judge.as_ref());
        summary
    });
    Analysis {
        faults,
        judge,
        version: VERSION,
        name: experiment.name.as_deref(),
        note: experiment.note.as_deref(),
        date: &run.date,
        access: experiment.agents.access,
        axis,
        baseline: baseline(experiment).map(|arm| arm.name.as_str()),
        verdict,
        caveats,
        context,
        arms,
        comparisons,
        crossovers,
        points,
        trials: scored.iter().map(TrialSummary::new).collect(),
        scored,
        run,
    }
}

/// The arm that the others are set against: solo; else shard, when it is set against grid; else
/// the first arm with a model.
pub fn baseline(experiment: &Experiment) -> Option<&Arm> {
    let of_kind = |kind| experiment.arms.iter().filter(move |arm| arm.kind == kind);
    let has_grid = of_kind(Kind::Grid).next().is_some();
    (of_kind(Kind::Solo).find(|arm| arm.name == "solo"))
        .or_else(|| of_kind(Kind::Solo).next())
        .or_else(|| of_kind(Kind::Shard).find(|_| has_grid))
        .or_else(|| experiment.arms.iter().find(|arm| arm.uses_model()))
}

/// The part of an experiment's thresholds that the statistics of a sweep apply.
pub fn sweep_thresholds(experiment: &Experiment) -> stats::Thresholds {
    stats::Thresholds {
        margin: experiment.thresholds.margin,
        min_precision: experiment.thresholds.min_precision,
    }
}

/// The trials that both arms finished.
pub fn paired_trials(run: &RunRecord, rival: &str, base: &str) -> Vec<PairedTrial> {
    let scored = trial::score_all(run);
    let pairs = pair::finished_pairs(&scored, rival, base);
    pairs.iter().map(pair::Pair::for_statistics).collect()
}
