//! What a plan can rule out. It puts the results of two equal arms through the run's own test.

use serde::Serialize;

use crate::scoring::stats::{Draw, PairedDefect, PairedTrial, compare};

/// More trials than this rule out little more.
const MOST_TRIALS: u32 = 500;
/// Each of two equal arms that differ finds one defect in this many alone.
const ALONE_ONE_IN: u64 = 6;

/// Each gain is the largest that would remain possible.
#[derive(Serialize)]
pub struct RulingOut {
    /// The arms find the same defects, as when both find all.
    pub gain_if_arms_agree: f64,
    /// They find as many, and differ on a third.
    pub gain_if_arms_differ: f64,
    /// The fewest with which arms that agree rule out the margin.
    pub trials_for_margin: Option<u32>,
}

impl RulingOut {
    /// `is_fixed` says that every trial has the same corpus.
    pub fn of(trials: u32, margin: f64, draw: Draw, is_fixed: bool) -> Self {
        let left = |trials, differ| largest_gain_left(trials, draw, is_fixed, differ);
        let counts = Vec::from_iter(1..=if is_fixed { 1 } else { MOST_TRIALS });
        let too_few = counts.partition_point(|&trials| left(trials, false) > margin);
        Self {
            gain_if_arms_agree: left(trials.min(MOST_TRIALS), false),
            gain_if_arms_differ: left(trials.min(MOST_TRIALS), true),
            trials_for_margin: counts.get(too_few).copied(),
        }
    }
}

fn largest_gain_left(trials: u32, draw: Draw, is_fixed: bool, differ: bool) -> f64 {
    let defects = draw.defects as u64;
    let recurring = match is_fixed {
        true => defects,
        false => (draw.recurring * defects as f64).round() as u64,
    };
    let trial = |number: u64| {
        let defect = |place: u64| {
            let id = place
                + if place < recurring {
                    0
                } else {
                    number * defects
                };
            PairedDefect {
                id,
                note: None,
                base: !differ || !id.is_multiple_of(ALONE_ONE_IN),
                rival: !differ || id % ALONE_ONE_IN != 1,
            }
        };
        PairedTrial {
            seed: if is_fixed { 0 } else { number },
            axis: 1.0,
            defects: (0..defects).map(defect).collect(),
            added: Vec::new(),
        }
    };
    let trials = Vec::from_iter((0..trials.into()).map(trial));
    compare(&trials).map_or(1.0, |it| (it.high - it.gain).min(1.0))
}
