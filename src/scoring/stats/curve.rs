//! The gain at each measured value of an axis, judged against what it takes to pay.

use std::collections::BTreeMap;

use super::gain::{Gain, differences};
use super::sample::Sample;
use super::{Added, Interval, POWER_QUANTILE, PairedTrial, Precise};

/// The chance of a false crossover, shared among all the points of a sweep.
const FALSE_CROSSOVER: f64 = 0.05;

/// A gain nearer to the margin than this is planned for as if it were this far away, since no
/// number of trials settles a gain that equals the margin.
const RESOLUTION: f64 = 0.05;

/// What an arm must reach to pay.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub margin: f64,
    pub min_precision: f64,
}

pub struct Point {
    pub axis: f64,
    pub sample: Sample,
    pub gain: Gain,
    pub band: Interval,
    /// How many standard errors the gain lies above the margin.
    pub excess: f64,
    /// The excess that shows a crossover even though every point had its try.
    pub decisive_excess: f64,
    pub margin: f64,
    pub added: Added,
    pub precise: Precise,
}

impl Point {
    pub fn pays(&self) -> bool {
        self.is_decisive() && self.precise == Precise::Yes
    }

    pub fn is_decisive(&self) -> bool {
        self.excess > self.decisive_excess
    }

    pub fn is_ruled_out(&self) -> bool {
        self.band.high <= self.margin || self.precise == Precise::No
    }

    /// The further seeds that would put the gain, if it is as seen, `critical` standard errors
    /// from the margin four times in five.
    pub fn seeds_to_reach(&self, critical: f64) -> u32 {
        let distance = (self.gain.estimate - self.margin).abs().max(RESOLUTION);
        let shrinkage =
            (critical + POWER_QUANTILE) * self.gain.standard_error(self.margin) / distance;
        (self.sample.seeds as f64 * (shrinkage.powi(2) - 1.0))
            .ceil()
            .max(1.0) as u32
    }
}

/// The points in rising order. Each is estimated alone: no shape is assumed, and within a point
/// the seeds are independent however much one seed's sizes have in common.
pub fn curve(trials: &[PairedTrial], thresholds: Thresholds) -> Vec<Point> {
    let Thresholds {
        margin,
        min_precision,
    } = thresholds;
    // Positive numbers sort as their bits do.
    let mut by_axis = BTreeMap::<u64, Vec<&PairedTrial>>::new();
    for trial in trials
        .iter()
        .filter(|trial| trial.axis > 0.0 && !trial.defects.is_empty())
    {
        by_axis.entry(trial.axis.to_bits()).or_default().push(trial);
    }
    let tail = FALSE_CROSSOVER / by_axis.len().max(2) as f64;
    let point = |(axis, trials): (u64, Vec<&PairedTrial>)| {
        let added = Added::of(trials.iter().copied());
        let sample = differences(trials)?;
        let gain = Gain::of(&sample);
        Some(Point {
            axis: f64::from_bits(axis),
            added,
            precise: added.is_precise(min_precision),
            band: gain.interval(),
            excess: gain.excess(margin),
            decisive_excess: gain.clustering.critical(tail),
            gain,
            sample,
            margin,
        })
    };
    by_axis.into_iter().filter_map(point).collect()
}
