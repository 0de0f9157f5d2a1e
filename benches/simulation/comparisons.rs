//! The intervals of a single run, and the power that a plan promises.

use std::ops::Range;

use crate::auditors::{Corpus, ERRATIC, TYPICAL, UNEVEN, Variation};
use crate::base::random::Random;
use crate::stats::{
    Comparison, Draw, Interval, PairedDefect, PairedTrial, RecallDefect, RecallTrial, compare,
    detectable_gain, recall_interval,
};
use crate::targets::{COVERAGE, Target, Targets, share};

const TRIAL_COUNTS: [(&str, usize); 4] = [("1 trial", 1), ("2", 2), ("3", 3), ("10", 10)];

#[derive(Clone, Copy)]
struct Scenario {
    recalls: [f64; 2],
    variation: Variation,
    defects: usize,
    /// Every trial is on one corpus, while the truth is still that of all corpora.
    fixed_corpus: bool,
    /// How often the base arm fails outright and hits nothing.
    failure: f64,
}

const MIDDLING: Scenario = Scenario {
    recalls: [0.6, 0.8],
    variation: TYPICAL,
    defects: 20,
    fixed_corpus: false,
    failure: 0.0,
};

impl Scenario {
    fn run(&self, trials: usize, seed: u64) -> Vec<PairedTrial> {
        let random = &mut Random::new(seed, "run");
        let mut corpus = Corpus::new(self.defects, self.variation, random);
        let trial = |_| {
            if !self.fixed_corpus {
                corpus = Corpus::new(self.defects, self.variation, random);
            }
            let mut recalls = self.recalls;
            if random.chance(self.failure) {
                recalls[0] = 0.0;
            }
            corpus.audit(1.0, recalls, random)
        };
        (0..trials).map(trial).collect()
    }

    fn base_recall(&self) -> f64 {
        self.recalls[0] * (1.0 - self.failure)
    }

    fn covers_gain(&self, trials: &[PairedTrial]) -> bool {
        let Comparison { low, high, .. } = compare(trials).expect("trials have defects");
        (low..=high).contains(&(self.recalls[1] - self.base_recall()))
    }

    fn covers_recall(&self, trials: &[PairedTrial]) -> bool {
        let interval = base_recall(trials);
        (interval.low..=interval.high).contains(&self.base_recall())
    }
}

pub fn base_recall(trials: &[PairedTrial]) -> Interval {
    let defect = |&PairedDefect { id, note, base, .. }: &_| RecallDefect {
        id,
        note,
        hit: base,
    };
    let base = |trial: &PairedTrial| RecallTrial {
        seed: trial.seed,
        defects: trial.defects.iter().map(defect).collect(),
    };
    recall_interval(&trials.iter().map(base).collect::<Vec<_>>())
}

pub fn check(seeds: &Range<u64>, targets: &mut Targets) {
    let scenarios = [
        ("0.6 and 0.8", MIDDLING, COVERAGE),
        (
            "0.7 and 0.7",
            Scenario {
                recalls: [0.7; 2],
                ..MIDDLING
            },
            COVERAGE,
        ),
        (
            "0.95 and 0.99",
            Scenario {
                recalls: [0.95, 0.99],
                ..MIDDLING
            },
            COVERAGE,
        ),
        (
            "0.9 and 1, 6 defects",
            Scenario {
                recalls: [0.9, 1.0],
                defects: 6,
                ..MIDDLING
            },
            COVERAGE,
        ),
        (
            "100 defects",
            Scenario {
                defects: 100,
                ..MIDDLING
            },
            COVERAGE,
        ),
        (
            "one corpus repeated",
            Scenario {
                fixed_corpus: true,
                ..MIDDLING
            },
            COVERAGE,
        ),
        (
            "uneven corpora",
            Scenario {
                variation: UNEVEN,
                ..MIDDLING
            },
            Target::None,
        ),
        (
            "erratic agents",
            Scenario {
                variation: ERRATIC,
                ..MIDDLING
            },
            Target::None,
        ),
        (
            "base fails 1 trial in 10",
            Scenario {
                recalls: [0.99; 2],
                failure: 0.1,
                ..MIDDLING
            },
            Target::None,
        ),
    ];
    type Covers = fn(&Scenario, &[PairedTrial]) -> bool;
    let intervals: [(&str, Covers); 2] = [
        ("gain", Scenario::covers_gain),
        ("recall", Scenario::covers_recall),
    ];
    for (interval, covers) in intervals {
        println!("\nCoverage of the {interval}, by number of trials");
        for (name, scenario, target) in &scenarios {
            let figures = TRIAL_COUNTS.map(|(label, trials)| {
                let covered = seeds
                    .clone()
                    .map(|seed| covers(scenario, &scenario.run(trials, seed)));
                (
                    label,
                    share(&covered.collect::<Vec<_>>(), |&covered| covered),
                    *target,
                )
            });
            targets.row(&format!("{interval}: {name}"), &figures);
        }
    }
    check_power(seeds, targets);
}

fn check_power(seeds: &Range<u64>, targets: &mut Targets) {
    println!(
        "\nPower at the detectable gain, with the two recalls centred on 0.5 or the rival at 0.9"
    );
    for (trials, defects) in [(1, 30), (3, 6), (3, 20), (10, 20), (10, 100), (40, 20)] {
        let gain = detectable_gain(trials, Draw::fresh(defects));
        let power = |rival: f64| {
            let scenario = Scenario {
                recalls: [rival - gain, rival],
                defects,
                ..MIDDLING
            };
            let comparisons = seeds
                .clone()
                .filter_map(|seed| compare(&scenario.run(trials as usize, seed)));
            share(&comparisons.collect::<Vec<_>>(), |comparison| {
                comparison.low > 0.0
            })
        };
        targets.row(
            &format!("{trials} trials of {defects} defects"),
            &[
                ("gain", gain, Target::None),
                ("centred", power(0.5 + gain / 2.0), Target::AtLeast(0.77)),
                ("strong", power(0.9), Target::AtLeast(0.77)),
            ],
        );
    }
}
