//! Where an adaptive sweep spends its next seed.

use super::curve::{Point, Thresholds, curve};
use super::{PairedTrial, Precise};

/// Seeds that every value of the axis gets before any is passed over.
const OPENING_SEEDS: usize = 2;

/// A gain this many standard errors above the margin, times the root of the rounds so far, makes
/// larger values a poor buy. Early on a hint will do, since large corpora cost most and a value
/// that was passed over comes back as the bar rises.
const PROMISING_EXCESS: f64 = 0.7;

/// The values of the axis at which the next fresh seed should run, in the order given. It is
/// never empty unless `axis_values` is.
pub fn next_points(
    trials: &[PairedTrial],
    axis_values: &[f64],
    thresholds: Thresholds,
) -> Vec<f64> {
    let points = curve(trials, thresholds);
    let wanted = wanted(&points);
    let is_opened = |axis| {
        points
            .iter()
            .any(|point| point.axis == axis && point.sample.seeds >= OPENING_SEEDS)
    };
    let chosen: Vec<f64> = axis_values
        .iter()
        .copied()
        .filter(|&axis| wanted.contains(&axis) || !is_opened(axis))
        .collect();
    if chosen.is_empty() {
        axis_values.to_vec()
    } else {
        chosen
    }
}

/// The points between which the crossover may lie, and one to show that it exists.
fn wanted(points: &[Point]) -> Vec<f64> {
    // Dropping a point freezes its result, so that takes more evidence than its 95% band.
    let is_open =
        |point: &Point| point.excess > -point.decisive_excess && point.precise != Precise::No;
    let rounds = points
        .iter()
        .map(|point| point.sample.seeds)
        .max()
        .unwrap_or(0);
    let bar = PROMISING_EXCESS * (rounds as f64).sqrt();
    let is_promising = |point: &Point| {
        point.precise == Precise::Yes && (point.excess > bar || point.band.low > point.margin)
    };
    let Some(promising) = points.iter().position(is_promising) else {
        return points
            .iter()
            .filter(|point| is_open(point))
            .map(|point| point.axis)
            .collect();
    };
    // The low end of the interval rests on the point before the first open one too.
    let first = points
        .iter()
        .position(is_open)
        .unwrap_or(0)
        .saturating_sub(1);
    let mut wanted: Vec<f64> = points[first..=promising]
        .iter()
        .map(|point| point.axis)
        .collect();
    if !points.iter().any(Point::pays) {
        let tokens =
            |point: &Point| point.axis * f64::from(point.seeds_to_reach(point.decisive_excess));
        let cheapest_proof = points[promising..]
            .iter()
            .filter(|point| point.excess > 0.0 && point.precise == Precise::Yes)
            .min_by(|a, b| tokens(a).total_cmp(&tokens(b)));
        wanted.extend(cheapest_proof.map(|point| point.axis));
    }
    wanted
}
