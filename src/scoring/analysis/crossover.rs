//! Where along the axis of a sweep an arm starts to pay against another, and what it costs there.

use itertools::Itertools;
use serde::Serialize;

use super::comparison::{Price, match_ups};
use super::pair::{Pair, finished_pairs};
use super::trial::ScoredTrial;
use super::verdict::{self, Answer};
use super::{Axis, PointSummary, axis_value};
use crate::plan::experiment::{Experiment, Point};
use crate::scoring::stats;

#[derive(Serialize)]
pub struct Crossover {
    pub arm: String,
    pub against: String,
    pub axis: Axis,
    #[serde(flatten)]
    pub found: stats::Crossover,
    /// Where some trials had a failed agent: the same on the others.
    pub without_failures: Option<stats::Crossover>,
    pub cost: Option<CostAt>,
    pub answer: Answer,
}

/// The price at the first point measured at or beyond the crossover.
#[derive(Serialize)]
pub struct CostAt {
    pub point: Point,
    pub trials: usize,
    #[serde(flatten)]
    pub price: Price,
}

/// Empty for a plain run, and for a sweep of models.
pub fn of_arms(
    experiment: &Experiment,
    trials: &[&ScoredTrial],
    points: &[PointSummary],
) -> Vec<Crossover> {
    let Some(first) = points
        .first()
        .filter(|first| axis_value(&first.point).is_some())
    else {
        return Vec::new();
    };
    let locate = |pairs: &[Pair]| {
        let paired = pairs.iter().map(Pair::for_statistics).collect_vec();
        stats::crossover(&paired, super::sweep_thresholds(experiment))
    };
    let match_ups = match_ups(experiment).into_iter().enumerate();
    let crossovers = match_ups.map(|(index, (rival, base))| {
        let pairs = finished_pairs(trials.iter().copied(), &rival.name, &base.name);
        let mut faultless = pairs.clone();
        faultless.retain(|pair| !pair.has_failure());
        let found = locate(&pairs);
        // The estimate is interpolated, so it may overshoot a measured value by a rounding error.
        let from = found.estimate.map(|estimate| estimate * (1.0 - 1e-9));
        let beyond = (points.iter())
            .filter(|at| from.is_some() && axis_value(&at.point) >= from)
            .map(|at| (&at.point, &at.comparisons[index]))
            .filter(|(_, comparison)| comparison.paired.is_some())
            .collect_vec();
        let comparisons = beyond
            .iter()
            .map(|&(_, comparison)| comparison)
            .collect_vec();
        Crossover {
            arm: rival.name.clone(),
            against: base.name.clone(),
            axis: Axis::of(&first.point),
            answer: verdict::of_crossover(found.reason, &comparisons, experiment),
            without_failures: (faultless.len() < pairs.len()).then(|| locate(&faultless)),
            cost: beyond.first().map(|&(point, comparison)| CostAt {
                point: point.clone(),
                trials: comparison.trials,
                price: comparison.price,
            }),
            found,
        }
    });
    crossovers.collect()
}
