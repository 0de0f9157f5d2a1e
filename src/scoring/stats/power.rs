//! What an experiment of a given size can detect, before it is run.
//!
//! The plan assumes the usual spread from seed to seed, and recalls on either side of one half,
//! where a gain is hardest to see.

use super::gain::{GAIN_SPREAD, Gain};
use super::sample::{Clustering, Variances};
use super::{POWER_QUANTILE, TAIL, boundary};

/// The share of defects on which two equal arms disagree. Independent arms would disagree on half;
/// real ones tend to find the same defects hard.
const DISAGREEMENT: f64 = 0.35;

/// No plan asks for more trials than an experiment may have.
const MOST_TRIALS: u32 = 10_000;

/// The defects of a trial.
#[derive(Clone, Copy)]
pub struct Draw {
    pub defects: usize,
    /// The share of them that any other trial has too.
    pub recurring: f64,
}

impl Draw {
    pub fn fresh(defects: usize) -> Self {
        Self {
            defects,
            recurring: 0.0,
        }
    }
}

/// The smallest true gain that `compare` tells from none four times in five. It is 1 when the
/// experiment is too small to detect any.
pub fn detectable_gain(trials: u32, draw: Draw) -> f64 {
    let detects = |gain| detects(gain, trials, draw);
    if detects(1.0) {
        boundary(1.0, 0.0, detects)
    } else {
        1.0
    }
}

/// The fewest trials whose `detectable_gain` is at most `gain`, if any number is enough.
pub fn trials_needed(gain: f64, draw: Draw) -> Option<u32> {
    let enough = |trials: f64| detects(gain.min(1.0), trials.ceil() as u32, draw);
    enough(MOST_TRIALS.into()).then(|| boundary(MOST_TRIALS.into(), 1.0, enough).ceil() as u32)
}

/// Runs the test of `compare` on the results that the assumptions lead one to expect.
fn detects(gain: f64, trials: u32, draw: Draw) -> bool {
    if trials == 0 || draw.defects == 0 || gain <= 0.0 {
        return false;
    }
    let trials = f64::from(trials);
    // What `Sample::effective_defects` comes to.
    let defects = trials * draw.defects as f64 / (1.0 + (trials - 1.0) * draw.recurring);
    let discordance = gain + DISAGREEMENT * (1.0 - gain).powi(2);
    let within = (discordance - gain * gain) / defects;
    let variance = within + GAIN_SPREAD.powi(2) / trials;
    let variances = Variances {
        within,
        between: variance,
        expected: within,
        within_uncertainty: 0.0,
    };
    let clustering = Clustering::moderated(trials, variances, GAIN_SPREAD);
    let expected = Gain {
        estimate: gain,
        discordance,
        defects,
        clustering,
    };
    let threshold = clustering.critical(TAIL) * expected.standard_error(0.0);
    gain - POWER_QUANTILE * variance.sqrt() >= threshold
}
