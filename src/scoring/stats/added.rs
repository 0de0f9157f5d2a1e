//! What one arm adds to another's findings, and whether enough of it is right.

use serde::Serialize;

use super::{Interval, PairedTrial, recurring_interval};

/// A finding that the rival reported in a trial and the base did not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Addition {
    /// Equal wherever the same finding recurs.
    pub id: u64,
    /// `None` while it is unjudged.
    pub right: Option<bool>,
}

/// Summed over trials.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Added {
    pub right: usize,
    pub wrong: usize,
    pub unjudged: usize,
    /// Unknown while any is unjudged, and where nothing is added.
    pub precision: Option<f64>,
    /// Allows for the number of distinct additions and for what the unjudged ones may turn out to be.
    pub interval: Interval,
}

/// Whether additions are right at least as often as is asked of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precise {
    /// They are, even if every unjudged one is wrong. So is an arm that adds nothing.
    Yes,
    Unsettled,
    /// The whole interval is too low.
    No,
}

impl Added {
    pub fn of<'a>(trials: impl IntoIterator<Item = &'a PairedTrial>) -> Self {
        let all: Vec<&Addition> = trials.into_iter().flat_map(|trial| &trial.added).collect();
        let count = |verdict| all.iter().filter(|added| added.right == verdict).count();
        let [right, wrong, unjudged] = [Some(true), Some(false), None].map(count);
        let shares = [right, right + unjudged].map(|right| right as f64 / all.len() as f64);
        Self {
            right,
            wrong,
            unjudged,
            precision: (unjudged == 0 && !all.is_empty()).then_some(shares[0]),
            interval: recurring_interval(shares, all.iter().map(|added| added.id)),
        }
    }

    pub fn count(&self) -> usize {
        self.right + self.wrong + self.unjudged
    }

    /// The share that is known to be right.
    pub fn least_precision(&self) -> f64 {
        match self.count() {
            0 => 1.0,
            count => self.right as f64 / count as f64,
        }
    }

    pub fn is_precise(&self, min_precision: f64) -> Precise {
        if self.least_precision() >= min_precision {
            Precise::Yes
        } else if self.interval.high < min_precision {
            Precise::No
        } else {
            Precise::Unsettled
        }
    }
}
