//! What each arm found and what it cost: the two figures on which a reader decides.

use itertools::Itertools;

use crate::plan::experiment::{Point, Purpose};
use crate::scoring::analysis::{Analysis, ArmSummary};

/// One arm, summed over the trials that it finished.
pub struct Finds<'a> {
    /// Its place among the run's arms.
    pub index: usize,
    pub summary: &'a ArmSummary,
    /// Real faults beyond the key's defects.
    pub confirmed: usize,
    pub wrong: usize,
    pub unjudged: usize,
}

impl<'a> Finds<'a> {
    /// Every arm, at the deciding point if the run is a sweep.
    pub fn of_arms(analysis: &'a Analysis) -> Vec<Self> {
        let point = deciding_point(analysis);
        let at_point = analysis.points.iter().find(|at| Some(&at.point) == point);
        let summaries = at_point.map_or(&analysis.arms, |at| &at.arms);
        let finds = summaries.iter().enumerate().map(|(index, summary)| {
            let finished = (analysis.scored.iter())
                .filter(|trial| trial.record.point.as_ref() == point)
                .filter_map(|trial| trial.arm(&summary.name))
                .filter(|result| result.arm.is_finished())
                .collect_vec();
            let counts = || finished.iter().map(|result| result.arm.counts);
            Self {
                index,
                summary,
                confirmed: counts().map(|it| it.accepted).sum(),
                wrong: counts().map(|it| it.false_positives).sum(),
                unjudged: counts().map(|it| it.unjudged).sum(),
            }
        });
        finds.collect()
    }

    /// Hits on semantic defects, and confirmed faults.
    pub fn per_trial(&self) -> Option<f64> {
        let trials = self.summary.trials.finished;
        (trials > 0).then(|| (self.summary.semantic.hits + self.confirmed) as f64 / trials as f64)
    }
}

/// Sums over a sweep's points mean little. This is the verdict's model, or else the last point at
/// which the most arms finished a trial.
pub fn deciding_point<'a>(analysis: &'a Analysis) -> Option<&'a Point> {
    let of_verdict = analysis.verdict.model.clone().map(Point::Model);
    let best = analysis.points.iter().max_by_key(|at| {
        let finished = at.arms.iter().filter(|arm| arm.trials.finished > 0);
        (Some(&at.point) == of_verdict.as_ref(), finished.count())
    });
    best.map(|at| &at.point)
}

/// The run has no key, and its arms are measured on the faults that a judge confirmed.
pub fn is_on_real_faults(analysis: &Analysis) -> bool {
    analysis.run.experiment.source.purpose() == Purpose::Compare
}

/// To one decimal, where it has any.
pub fn mean(value: f64) -> String {
    format!("{}", (value * 10.0).round() / 10.0)
}
