//! Two arms compared over a set of trials.

use serde::Serialize;

use super::gain::{Gain, differences};
use super::{Interval, PairedTrial};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    pub trials: usize,
    pub seeds: usize,
    /// Distinct defects: one that recurs counts once.
    pub defects: usize,
    /// The rival's recall less the base's.
    pub gain: f64,
    /// The ends of the 95% interval. On a tie they are the largest differences not ruled out.
    pub low: f64,
    pub high: f64,
    /// Two-sided, against no gain. `None` on a tie.
    pub p_value: Option<f64>,
    /// The arms have as many hits.
    pub tie: bool,
}

/// Compares two arms, paired by defect and clustered by seed and note. `None` when there is no defect.
pub fn compare(trials: &[PairedTrial]) -> Option<Comparison> {
    let sample = differences(trials)?;
    let gain = Gain::of(&sample);
    let Interval { low, high } = gain.interval();
    let tie = gain.estimate == 0.0;
    Some(Comparison {
        trials: sample.trials,
        seeds: sample.seeds,
        defects: sample.distinct_defects,
        gain: gain.estimate,
        low,
        high,
        p_value: (!tie).then(|| 2.0 * gain.clustering.tail(gain.excess(0.0).abs())),
        tie,
    })
}
