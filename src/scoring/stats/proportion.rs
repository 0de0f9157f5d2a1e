//! Intervals for one arm's recall or precision.

use std::collections::BTreeMap;

use serde::Serialize;
use statrs::function::beta::beta_reg;

use super::sample::{Sample, Score, Scores};
use super::{TAIL, boundary};

/// The standard normal quantile that leaves `TAIL` above it.
const NORMAL_CRITICAL: f64 = 1.959_964;

/// The assumed correlation between two outcomes of one seed: a spread of 0.15 at a recall of one
/// half. That exceeds the spread of a gain, in which the difficulty of the corpus cancels.
const SEED_CORRELATION: f64 = 0.09;

/// A 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

const UNKNOWN: Interval = Interval {
    low: 0.0,
    high: 1.0,
};

/// One arm's result on one corpus.
#[derive(Clone, Debug, PartialEq)]
pub struct RecallTrial {
    pub seed: u64,
    pub defects: Vec<RecallDefect>,
}

/// `id` and `note` are as in `PairedDefect`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RecallDefect {
    pub id: u64,
    pub note: Option<u64>,
    pub hit: bool,
}

/// The exact (Clopper-Pearson) interval for independent outcomes. With none it is 0 to 1.
pub fn proportion_interval(successes: usize, n: usize) -> Interval {
    if n == 0 {
        return UNKNOWN;
    }
    exact(successes.min(n) as f64 / n as f64, n as f64)
}

/// The exact interval around a share that is known to lie between two bounds. `ids` has an entry
/// for each outcome, and those with one id count as one. With none it is 0 to 1.
pub fn recurring_interval([least, most]: [f64; 2], ids: impl IntoIterator<Item = u64>) -> Interval {
    let mut counts = BTreeMap::<u64, f64>::new();
    for id in ids {
        *counts.entry(id).or_default() += 1.0;
    }
    if counts.is_empty() {
        return UNKNOWN;
    }
    let squares: f64 = counts.values().map(|count| count * count).sum();
    let n = counts.values().sum::<f64>().powi(2) / squares;
    Interval {
        low: exact(least, n).low,
        high: exact(most, n).high,
    }
}

/// The exact interval at the number of independent defects that the trials are worth (the
/// Korn-Graubard method). With no defect it is 0 to 1.
pub fn recall_interval(trials: &[RecallTrial]) -> Interval {
    let scores = trials.iter().map(|trial| Scores {
        seed: trial.seed,
        defects: trial
            .defects
            .iter()
            .map(|&RecallDefect { id, note, hit }| Score {
                id,
                note,
                value: hit.into(),
            })
            .collect(),
    });
    let Some(sample) = Sample::new(scores) else {
        return UNKNOWN;
    };
    let (recall, defects) = (sample.mean, sample.effective_defects);

    // Two hits and two misses are added so that a perfect score still has a variance to compare.
    let smoothed = (recall * defects + 2.0) / (defects + 4.0);
    let per_defect = smoothed * (1.0 - smoothed);
    let clustering = sample.clustering((SEED_CORRELATION * per_defect).sqrt());
    let design_effect = 1.0 + clustering.variance * defects / per_defect;
    let few_seeds = (clustering.critical(TAIL) / NORMAL_CRITICAL).powi(2);
    exact(recall, defects / design_effect / few_seeds)
}

fn exact(share: f64, n: f64) -> Interval {
    let lowest = |share: f64| {
        if share == 0.0 {
            return 0.0;
        }
        let as_many_or_more = |truth| beta_reg(share * n, (1.0 - share) * n + 1.0, truth);
        boundary(share, 0.0, |truth| as_many_or_more(truth) >= TAIL)
    };
    Interval {
        low: lowest(share),
        high: 1.0 - lowest(1.0 - share),
    }
}
