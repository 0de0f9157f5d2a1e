//! Intervals, paired comparisons, the crossover and the size of an experiment.
//!
//! Everything here is a pure function in which the order of the input does not matter. The module
//! imports only `base::number` from the crate, so that `benches/simulation.rs` can include it.

mod adaptive;
mod added;
mod compare;
mod crossover;
mod curve;
mod gain;
mod notes;
mod power;
mod proportion;
mod sample;
#[cfg(test)]
mod tests;

pub use adaptive::next_points;
pub use added::{Added, Addition, Precise};
pub use compare::{Comparison, compare};
pub use crossover::{Crossover, Reason, crossover};
pub use curve::Thresholds;
pub use gain::{PairedDefect, PairedTrial};
pub use power::{Draw, detectable_gain, trials_needed};
pub use proportion::{
    Interval, RecallDefect, RecallTrial, proportion_interval, recall_interval, recurring_interval,
};

/// The chance left outside each end of a 95% interval.
const TAIL: f64 = 0.025;

/// The standard normal quantile for 80% power.
const POWER_QUANTILE: f64 = 0.841_621;

/// Smaller sums are taken for zero.
const ROUNDING_ERROR: f64 = 1e-9;

/// The point between `inside` and `outside` at which `holds` stops being true.
fn boundary(mut inside: f64, mut outside: f64, holds: impl Fn(f64) -> bool) -> f64 {
    if holds(outside) {
        return outside;
    }
    for _ in 0..30 {
        let middle = f64::midpoint(inside, outside);
        if holds(middle) {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    inside
}
