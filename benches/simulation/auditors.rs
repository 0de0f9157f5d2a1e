//! Simulated auditors.
//!
//! An auditor hits a defect when a standard normal difficulty falls below the quantile of its
//! recall. The difficulty is a sum of shared and private parts, so outcomes are correlated as real
//! ones are while the expected recall stays exactly as stated.

use std::f64::consts::TAU;

use statrs::distribution::{ContinuousCDF, Normal};

use crate::base::random::Random;
use crate::stats::{Addition, PairedDefect, PairedTrial};

/// Shares of the variance in difficulty. The rest is drawn afresh for each arm, trial and defect.
#[derive(Clone, Copy)]
pub struct Variation {
    /// A defect's own: the same for both arms and at every size.
    pub defect: f64,
    /// A corpus's: the same for both arms and at every size.
    pub corpus: f64,
    /// How well a corpus suits one arm: the same at every size.
    pub suitability: f64,
    /// One arm's form in one trial.
    pub form: f64,
}

pub const INDEPENDENT: Variation = Variation {
    defect: 0.0,
    corpus: 0.0,
    suitability: 0.0,
    form: 0.0,
};
pub const TYPICAL: Variation = Variation {
    defect: 0.4,
    corpus: 0.03,
    suitability: 0.01,
    form: 0.01,
};
pub const UNEVEN: Variation = Variation {
    defect: 0.3,
    corpus: 0.25,
    suitability: 0.05,
    form: 0.03,
};
pub const ERRATIC: Variation = Variation {
    defect: 0.3,
    corpus: 0.1,
    suitability: 0.15,
    form: 0.15,
};

/// Nothing is left to luck, so one seed's sizes rise and fall together.
pub const LOCKSTEP: Variation = Variation {
    defect: 0.875,
    corpus: 0.0625,
    suitability: 0.0625,
    form: 0.0,
};

pub fn normal(random: &mut Random) -> f64 {
    (-2.0 * (1.0 - random.unit()).ln()).sqrt() * (TAU * random.unit()).cos()
}

pub struct Corpus {
    seed: u64,
    /// Each defect's id, and the lasting part of its difficulty for the base and the rival.
    defects: Vec<(u64, [f64; 2])>,
    variation: Variation,
}

impl Corpus {
    pub fn new(defects: usize, variation: Variation, random: &mut Random) -> Self {
        let corpus = variation.corpus.sqrt() * normal(random);
        let by_arm = [(); 2].map(|()| corpus + variation.suitability.sqrt() * normal(random));
        let defect = |_| {
            let own = variation.defect.sqrt() * normal(random);
            (random.bits(), by_arm.map(|shared| shared + own))
        };
        Self {
            defects: (0..defects).map(defect).collect(),
            seed: random.bits(),
            variation,
        }
    }

    /// One trial of a base and a rival with these expected recalls.
    pub fn audit(&self, axis: f64, recalls: [f64; 2], random: &mut Random) -> PairedTrial {
        let Variation {
            defect,
            corpus,
            suitability,
            form,
        } = self.variation;
        let luck = (1.0 - defect - corpus - suitability - form).sqrt();
        let skill = recalls
            .map(|recall| Normal::standard().inverse_cdf(recall) + form.sqrt() * normal(random));
        let outcome = |&(id, difficulty): &(u64, [f64; 2])| {
            let [base, rival] =
                [0, 1].map(|arm| difficulty[arm] + luck * normal(random) < skill[arm]);
            PairedDefect {
                id,
                note: None,
                base,
                rival,
            }
        };
        let defects = self.defects.iter().map(outcome).collect();
        trial(self.seed, axis, defects, &[])
    }
}

/// `wrong` holds the claims that are no defect, each with the arms that made it.
pub fn trial(
    seed: u64,
    axis: f64,
    defects: Vec<PairedDefect>,
    wrong: &[PairedDefect],
) -> PairedTrial {
    let claims =
        (defects.iter().map(|claim| (claim, true))).chain(wrong.iter().map(|claim| (claim, false)));
    let added = claims
        .filter(|(claim, _)| claim.rival && !claim.base)
        .map(|(claim, right)| Addition {
            id: claim.id,
            right: Some(right),
        });
    PairedTrial {
        seed,
        axis,
        added: added.collect(),
        defects,
    }
}
