//! How much independent evidence a set of trials holds.
//!
//! Three things make it less than the count of outcomes: a defect can recur, real faults can share
//! a note, and the defects of one seed share a corpus and an agent's good or bad day.

use std::collections::BTreeMap;

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::ROUNDING_ERROR;
use super::notes::NoteEffect;

/// How many seeds' worth of evidence an assumed spread counts for.
const ASSUMED_SEEDS: f64 = 2.0;

/// Beyond this Student's distribution is the normal one for every purpose here.
const MOST_FREEDOM: f64 = 1000.0;

/// One trial, as a whole-number score for each defect.
pub struct Scores {
    pub seed: u64,
    pub defects: Vec<Score>,
}

/// `id` and `note` are as in `PairedDefect`.
pub struct Score {
    pub id: u64,
    pub note: Option<u64>,
    pub value: i8,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: f64,
    pub total: f64,
}

impl Tally {
    fn add(&mut self, other: Tally) {
        self.count += other.count;
        self.total += other.total;
    }
}

pub struct Sample {
    pub trials: usize,
    pub seeds: usize,
    pub distinct_defects: usize,
    /// Every defect is a real fault, so that further trials bring no fresh ones.
    pub is_real: bool,
    /// Kish's effective number of defects, in which one that recurs counts once, and those that
    /// share a note count for less.
    pub effective_defects: f64,
    pub mean: f64,
    /// The mean square of each defect's own mean score.
    pub mean_square: f64,
    /// As in `NoteEffect`.
    note_uncertainty: f64,
    /// The variance of a score between repeats of one defect, if any recurs.
    repeat_noise: Option<f64>,
    by_seed: BTreeMap<u64, Tally>,
    by_trial: Vec<Tally>,
}

impl Sample {
    /// `None` when no trial has a defect.
    pub fn new(trials: impl Iterator<Item = Scores>) -> Option<Self> {
        let mut by_defect = BTreeMap::<u64, Tally>::new();
        let mut notes = BTreeMap::<u64, Option<u64>>::new();
        let mut rows = Vec::new();
        let mut squares = 0.0;
        for trial in trials.filter(|trial| !trial.defects.is_empty()) {
            let mut row = Tally::default();
            for Score { id, note, value } in trial.defects {
                let outcome = Tally {
                    count: 1.0,
                    total: value.into(),
                };
                by_defect.entry(id).or_default().add(outcome);
                let known = notes.entry(id).or_default();
                *known = note.max(*known);
                row.add(outcome);
                squares += outcome.total.powi(2);
            }
            rows.push((trial.seed, row));
        }
        if rows.is_empty() {
            return None;
        }
        // Floating-point sums depend on their order, so fix one.
        rows.sort_by_key(|(seed, row)| (*seed, row.count.to_bits(), row.total.to_bits()));

        let mut by_seed = BTreeMap::<u64, Tally>::new();
        for &(seed, row) in &rows {
            by_seed.entry(seed).or_default().add(row);
        }
        let sum = |term: fn(&Tally) -> f64| by_defect.values().map(term).sum::<f64>();
        let count = sum(|defect| defect.count);
        let lasting = sum(|defect| defect.total.powi(2) / defect.count);
        let repeats = count - by_defect.len() as f64;
        let (mean, mean_square) = (sum(|defect| defect.total) / count, lasting / count);
        let faults = notes.values().copied().zip(by_defect.values().copied());
        let shared = NoteEffect::of(faults, mean, mean_square - mean * mean);
        let independent = count * count / sum(|defect| defect.count.powi(2));
        Some(Self {
            trials: rows.len(),
            seeds: by_seed.len(),
            distinct_defects: by_defect.len(),
            is_real: notes.values().all(Option::is_some),
            effective_defects: independent / shared.design_effect,
            mean,
            mean_square,
            note_uncertainty: shared.uncertainty,
            repeat_noise: (repeats > 0.0).then(|| (squares - lasting) / repeats),
            by_seed,
            by_trial: rows.into_iter().map(|(_, row)| row).collect(),
        })
    }

    /// What the seeds add to the variance that independent defects would give the mean. `spread`
    /// is the standard deviation from seed to seed to assume until the seeds show their own.
    pub fn clustering(&self, spread: f64) -> Clustering {
        let within = (self.mean_square - self.mean.powi(2)).max(0.0) / self.effective_defects;
        // Repeats on one corpus cannot show how corpora differ, but they do show an erratic agent.
        let repeated = self.seeds == 1;
        let clusters: Vec<&Tally> = if repeated {
            self.by_trial.iter().collect()
        } else {
            self.by_seed.values().collect()
        };
        let count: f64 = clusters.iter().map(|cluster| cluster.count).sum();
        let (mut concentration, mut between) = (0.0, 0.0);
        for cluster in clusters {
            let weight = cluster.count / count;

            concentration += weight * weight;
            if weight < 1.0 {
                // The divisor undoes a heavy cluster's pull on the mean.
                between += (self.residual(cluster) / count).powi(2) / (1.0 - weight);
            }
        }
        // A defect's lasting difficulty is the same in each repeat, so it cannot set them apart.
        let expected = self
            .repeat_noise
            .filter(|_| repeated)
            .map_or(within, |noise| noise / count);
        Clustering::moderated(
            concentration.recip(),
            Variances {
                within,
                between,
                expected,
                within_uncertainty: self.note_uncertainty,
            },
            spread,
        )
    }

    /// The correlation between two means, from the seeds that they share. It is taken to be perfect
    /// until the seeds show otherwise, and never negative.
    pub fn correlation(&self, other: &Sample) -> f64 {
        let product = |one: &Sample, other: &Sample| -> f64 {
            let term = |(seed, cluster)| {
                Some(one.residual(cluster) * other.residual(other.by_seed.get(seed)?))
            };
            one.by_seed.iter().filter_map(term).sum()
        };
        let scale = (product(self, self) * product(other, other)).sqrt();
        if scale < ROUNDING_ERROR {
            return 1.0;
        }
        let seen = (product(self, other) / scale).clamp(0.0, 1.0);
        let trust = trust(self.seeds.min(other.seeds) as f64);
        trust * seen + (1.0 - trust)
    }

    fn residual(&self, cluster: &Tally) -> f64 {
        cluster.total - cluster.count * self.mean
    }
}

/// The weight given to what this many clusters show, against what was assumed.
fn trust(clusters: f64) -> f64 {
    (clusters - 1.0) / (clusters - 1.0 + ASSUMED_SEEDS)
}

/// Three estimates of the variance of a mean.
pub struct Variances {
    /// Taking distinct defects as independent.
    pub within: f64,
    /// From the differences between clusters.
    pub between: f64,
    /// What `between` would be if clusters had no effect of their own.
    pub expected: f64,
    /// The inverse of the degrees of freedom of `within`.
    pub within_uncertainty: f64,
}

#[derive(Clone, Copy)]
pub struct Clustering {
    /// Variance of the mean beyond that of independent defects.
    pub variance: f64,
    /// The degrees of freedom of the whole variance.
    freedom: f64,
}

impl Clustering {
    /// Blends the effect seen between clusters with the assumed spread. Two or three seeds often
    /// agree by luck, and alone they would give either no width or no information.
    pub fn moderated(clusters: f64, variances: Variances, spread: f64) -> Self {
        let Variances {
            within,
            between,
            expected,
            within_uncertainty,
        } = variances;
        let seen = clusters - 1.0;
        let trust = trust(clusters);
        let assumed = spread.powi(2) / clusters;
        let variance = (trust * (between - expected) + (1.0 - trust) * assumed).max(0.0);
        // Satterthwaite's rule: only the share that was measured between clusters is uncertain.
        let measured = trust * between / (within + variance);
        let mut uncertainty = 0f64;
        if measured > 0.0 {
            uncertainty += measured.powi(2) / seen;
        }
        if within > 0.0 {
            uncertainty += within_uncertainty * (within / (within + variance)).powi(2);
        }
        Self {
            variance,
            freedom: uncertainty.recip().clamp(1.0, MOST_FREEDOM),
        }
    }

    /// The number of standard errors that chance exceeds with probability `tail`.
    pub fn critical(&self, tail: f64) -> f64 {
        self.distribution().inverse_cdf(1.0 - tail)
    }

    /// The probability that chance exceeds this many standard errors.
    pub fn tail(&self, standard_errors: f64) -> f64 {
        self.distribution().sf(standard_errors)
    }

    fn distribution(&self) -> StudentsT {
        StudentsT::new(0.0, 1.0, self.freedom).expect("freedom is at least one")
    }
}
