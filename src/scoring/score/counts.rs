//! The counts that `score` prints and that a run sums over its trials.

use serde::Serialize;

use super::{DefectScore, Outcome};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub defects: usize,
    pub hits: usize,
    pub duplicates: usize,
    pub accepted: usize,
    pub misfiled: usize,
    /// Those on distractors included.
    pub false_positives: usize,
    pub on_distractors: usize,
    pub unjudged: usize,
    /// Findings that were invalid, and so never merged.
    pub rejected: usize,
}

impl Counts {
    pub fn new<'a>(
        outcomes: &[Outcome],
        defects: impl IntoIterator<Item = &'a DefectScore>,
        rejected: usize,
    ) -> Self {
        let count = |wanted| outcomes.iter().filter(|&&found| found == wanted).count();
        let mut counts = Self {
            duplicates: count(Outcome::Duplicate),
            accepted: count(Outcome::Accepted),
            misfiled: count(Outcome::Misfiled),
            false_positives: count(Outcome::FalsePositive) + count(Outcome::OnDistractor),
            on_distractors: count(Outcome::OnDistractor),
            unjudged: count(Outcome::Unjudged),
            rejected,
            ..Self::default()
        };
        for defect in defects {
            counts.defects += 1;
            counts.hits += usize::from(defect.is_hit());
        }
        counts
    }

    /// The numerator of precision.
    pub fn right(&self) -> usize {
        self.hits + self.accepted
    }

    /// The denominator of precision, once every finding is judged.
    pub fn claims(&self) -> usize {
        self.right() + self.misfiled + self.false_positives + self.unjudged
    }

    /// Precision if every unjudged finding is false, and if every one is true. An auditor that
    /// claims nothing has none.
    pub fn precision_bounds(&self) -> Option<[f64; 2]> {
        let share = |right: usize| right as f64 / self.claims() as f64;
        (self.claims() > 0).then(|| [share(self.right()), share(self.right() + self.unjudged)])
    }

    /// Unknown while any finding is unjudged.
    pub fn precision(&self) -> Option<f64> {
        let [low, _] = self.precision_bounds()?;
        (self.unjudged == 0).then_some(low)
    }
}

impl std::iter::Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            defects: sum.defects + part.defects,
            hits: sum.hits + part.hits,
            duplicates: sum.duplicates + part.duplicates,
            accepted: sum.accepted + part.accepted,
            misfiled: sum.misfiled + part.misfiled,
            false_positives: sum.false_positives + part.false_positives,
            on_distractors: sum.on_distractors + part.on_distractors,
            unjudged: sum.unjudged + part.unjudged,
            rejected: sum.rejected + part.rejected,
        })
    }
}
