//! The gain of one arm over another on the same defects, and the score test for it.

use super::sample::{Clustering, Sample, Score, Scores};
use super::{Addition, Interval, TAIL, boundary};

/// The standard deviation of the gain from seed to seed, assumed until the seeds show their own.
pub const GAIN_SPREAD: f64 = 0.1;

/// Two arms' results on one corpus.
#[derive(Clone, Debug, PartialEq)]
pub struct PairedTrial {
    /// The seed of the corpus. Repeated trials on one fixed corpus share it.
    pub seed: u64,
    /// The corpus size or checklist length. Only the crossover reads it, and it must be positive.
    pub axis: f64,
    pub defects: Vec<PairedDefect>,
    pub added: Vec<Addition>,
}

/// Which of the two arms hit a defect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PairedDefect {
    /// Equal wherever the same defect recurs, and different otherwise, across seeds too.
    pub id: u64,
    /// The note that holds a real fault. Plants have none, since they are placed independently.
    pub note: Option<u64>,
    pub base: bool,
    pub rival: bool,
}

/// Scores each defect 1 when only the rival hit it, and -1 when only the base did.
pub fn differences<'a>(trials: impl IntoIterator<Item = &'a PairedTrial>) -> Option<Sample> {
    Sample::new(trials.into_iter().map(|trial| {
        Scores {
            seed: trial.seed,
            defects: trial
                .defects
                .iter()
                .map(|defect| Score {
                    id: defect.id,
                    note: defect.note,
                    value: i8::from(defect.rival) - i8::from(defect.base),
                })
                .collect(),
        }
    }))
}

pub struct Gain {
    /// The rival's recall less the base's.
    pub estimate: f64,
    /// The share of defects that exactly one arm hit.
    pub discordance: f64,
    pub defects: f64,
    pub clustering: Clustering,
}

impl Gain {
    pub fn of(sample: &Sample) -> Self {
        Self {
            estimate: sample.mean,
            // Averaging a defect's repeats removes noise, down to the least that the mean allows.
            discordance: sample.mean_square.max(sample.mean.abs()),
            defects: sample.effective_defects,
            clustering: sample.clustering(GAIN_SPREAD),
        }
    }

    /// The standard error if the true gain were `gain`, as in Tango's score test. Taking it there,
    /// not at the estimate, is what gives two perfect scores an interval of some width.
    pub fn standard_error(&self, gain: f64) -> f64 {
        let supposed = gain.clamp(-1.0, 1.0);
        // The likeliest share of defects that only the base hits is the root of a quadratic.
        let base_only = (self.discordance - self.estimate) / 2.0;
        let linear = supposed * (2.0 - self.estimate) - self.discordance;
        let constant = -base_only * supposed * (1.0 - supposed);
        let likeliest = ((linear * linear - 8.0 * constant).max(0.0).sqrt() - linear) / 4.0;
        let per_defect = (2.0 * likeliest + supposed * (1.0 - supposed)).max(0.0);
        (per_defect / self.defects + self.clustering.variance).sqrt()
    }

    /// How many standard errors the estimate lies above `gain`.
    pub fn excess(&self, gain: f64) -> f64 {
        (self.estimate - gain) / self.standard_error(gain)
    }

    /// The gains that the score test does not reject.
    pub fn interval(&self) -> Interval {
        let critical = self.clustering.critical(TAIL);
        let plausible = |gain| self.excess(gain).abs() <= critical;
        let towards = |limit: f64| boundary(self.estimate, limit, plausible);
        Interval {
            low: towards(-1.0),
            high: towards(1.0),
        }
    }
}
