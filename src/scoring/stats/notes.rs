//! How much less evidence real faults hold because several share a note. An agent that skims a
//! note misses all of its faults, and one that reads it closely finds them together.

use std::collections::BTreeMap;

use super::ROUNDING_ERROR;
use super::sample::Tally;

/// The correlation between two faults of one note, assumed until the notes show their own.
const ASSUMED_CORRELATION: f64 = 0.3;

/// How many notes with several faults the assumption counts for.
const ASSUMED_NOTES: f64 = 6.0;

pub struct NoteEffect {
    /// The variance of the mean, as a multiple of what independent faults would give it.
    pub design_effect: f64,
    /// The inverse of that variance's degrees of freedom: 0 where nothing was estimated.
    pub uncertainty: f64,
}

impl NoteEffect {
    /// `faults` gives each distinct defect's note, if it has one, and its outcomes. `mean` and
    /// `variance` are those of the defects' own mean scores.
    pub fn of(
        faults: impl Iterator<Item = (Option<u64>, Tally)>,
        mean: f64,
        variance: f64,
    ) -> Self {
        let mut notes = BTreeMap::<u64, Pairs>::new();
        let mut alone = 0.0;
        for (note, Tally { count, total }) in faults {
            alone += count * count;
            if let Some(note) = note {
                notes
                    .entry(note)
                    .or_default()
                    .add(count, total - count * mean);
            }
        }
        let sum = |term: fn(&Pairs) -> f64| notes.values().map(term).sum::<f64>();
        let weight = sum(|note| note.weight);
        if weight == 0.0 {
            return Self {
                design_effect: 1.0,
                uncertainty: 0.0,
            };
        }
        // A crowded note has most of the pairs, so that a few such notes count as few.
        let notes_seen = weight * weight / sum(|note| note.weight.powi(2));
        let (trust, seen) = if variance > ROUNDING_ERROR {
            let seen = sum(|note| note.product) / weight / variance;
            (notes_seen / (notes_seen + ASSUMED_NOTES), seen.min(1.0))
        } else {
            (0.0, 0.0)
        };
        let correlation = (trust * seen + (1.0 - trust) * ASSUMED_CORRELATION).max(0.0);
        let design_effect = 1.0 + correlation * weight / alone;
        let from_notes = (design_effect - 1.0) / design_effect;
        Self {
            design_effect,
            uncertainty: from_notes.powi(2) / notes_seen,
        }
    }
}

/// Sums over the ordered pairs of distinct faults in one note.
#[derive(Default)]
struct Pairs {
    count: f64,
    residual: f64,
    /// Of the products of their counts.
    weight: f64,
    /// Of the products of their residuals.
    product: f64,
}

impl Pairs {
    fn add(&mut self, count: f64, residual: f64) {
        self.weight += 2.0 * self.count * count;
        self.product += 2.0 * self.residual * residual;
        self.count += count;
        self.residual += residual;
    }
}
