//! Which arm and model to audit with: what finds most for its cost.

use itertools::Itertools;
use serde::Serialize;

use super::{ArmSummary, PointSummary};
use crate::plan::experiment::{Point, Thresholds};

#[derive(Clone, Serialize)]
pub struct Choice {
    pub arm: String,
    /// Only in a sweep of models.
    pub model: Option<String>,
    /// It is the baseline, and only because the run could not tell whether another arm pays.
    pub is_default: bool,
}

/// What something finds, as a share of the defects, and what a trial of it costs.
pub struct Value {
    pub finds: f64,
    pub usd: Option<f64>,
    pub tokens: Option<f64>,
}

/// The cheapest of those that come within the margin of the one that finds most. Dollars decide,
/// then tokens, each only where all are known.
pub fn best_value<T>(mut options: Vec<(T, Value)>, margin: f64) -> Option<T> {
    let most = options
        .iter()
        .map(|(_, value)| value.finds)
        .reduce(f64::max)?;
    options.retain(|(_, value)| most - value.finds <= margin + 1e-9);
    let knows_usd = options.iter().all(|(_, value)| value.usd.is_some());
    let knows_tokens = options.iter().all(|(_, value)| value.tokens.is_some());
    let best = options.into_iter().min_by(|(_, one), (_, other)| {
        let by = |cost: fn(&Value) -> Option<f64>, is_known: bool| {
            let [one, other] =
                [one, other].map(|value| cost(value).filter(|_| is_known).unwrap_or_default());
            one.total_cmp(&other)
        };
        (by(|value| value.usd, knows_usd))
            .then(by(|value| value.tokens, knows_tokens))
            .then(other.finds.total_cmp(&one.finds))
    });
    best.map(|(option, _)| option)
}

/// In a sweep of models, the one that is the best value with the arm that `arm_for` gives it.
pub fn best_model<'a, 'b>(
    points: &'a [PointSummary],
    arm_for: impl Fn(&'a String) -> &'b str,
    thresholds: &Thresholds,
) -> Option<&'a String> {
    let measured = points.iter().filter_map(|at| {
        let Point::Model(model) = &at.point else {
            return None;
        };
        let name = arm_for(model);
        let arm = at.arms.iter().find(|arm| arm.name == name)?;
        Some((model, arm, value_of(arm)?))
    });
    // A model that flags everything finds everything, and cheaply.
    let (guessing, precise): (Vec<_>, Vec<_>) = measured.partition(|(_, arm, _)| {
        (arm.precision.precision_interval).is_some_and(|it| it.high < thresholds.min_precision)
    });
    let options = if precise.is_empty() {
        guessing
    } else {
        precise
    };
    let options = options.into_iter().map(|(model, _, value)| (model, value));
    best_value(options.collect_vec(), thresholds.margin)
}

fn value_of(arm: &ArmSummary) -> Option<Value> {
    let confirmed = arm.counts.accepted as f64 / arm.semantic.defects as f64;
    Some(Value {
        finds: arm.semantic.recall? + confirmed,
        usd: arm.usd_per_trial,
        tokens: arm.tokens_per_trial,
    })
}
