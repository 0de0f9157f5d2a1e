//! The crossover, in fixed and adaptive sweeps.

use std::ops::Range;

use crate::auditors::{Corpus, INDEPENDENT, LOCKSTEP, TYPICAL, UNEVEN, Variation};
use crate::base::random::Random;
use crate::guessers::{self, Guessers};
use crate::stats::{Addition, Crossover, PairedTrial, Reason, Thresholds, crossover, next_points};
use crate::targets::{COVERAGE, RARE, Target, Targets, USUAL, median, share};

const SIZES: [f64; 6] = [32.0, 64.0, 128.0, 256.0, 512.0, 1024.0];
const TRIALS: usize = 10;

/// The recalls of solo and its rival, given how many times the smallest size has doubled.
type Recalls = fn(f64) -> [f64; 2];

const REFERENCE: Recalls = |doublings| [0.95 - 0.09 * doublings, 0.9];

#[derive(Clone, Copy)]
enum Plan {
    Fixed(usize),
    /// Adaptive rounds until the next would pass half the tokens of the fixed plan.
    HalfTokens,
    /// As many adaptive rounds as the fixed plan has trials.
    AdaptiveRounds,
}

#[derive(Clone, Copy)]
enum Auditors {
    /// They make no wrong claim.
    Skilled(Recalls),
    /// The rival gains 0.3 at every size, and this is the precision of what it adds.
    Noisy(fn(f64) -> f64),
    Guessing(Guessers),
}

impl Auditors {
    fn audit(self, corpus: &Corpus, size: f64, random: &mut Random) -> PairedTrial {
        let doublings = (size / SIZES[0]).log2();
        match self {
            Self::Skilled(recalls) => corpus.audit(size, recalls(doublings), random),
            Self::Noisy(precision) => {
                let mut trial = corpus.audit(size, [0.5, 0.8], random);
                for _ in 0..trial.added.len() {
                    while !random.chance(precision(doublings)) {
                        trial.added.push(Addition {
                            id: random.bits(),
                            right: Some(false),
                        });
                    }
                }
                trial
            }
            Self::Guessing(guessers) => guessers.guess(size, random),
        }
    }
}

#[derive(Clone, Copy)]
struct Scenario {
    auditors: Auditors,
    variation: Variation,
    sizes: &'static [f64],
    defects: usize,
    margin: f64,
}

fn scenario(recalls: Recalls) -> Scenario {
    Scenario {
        auditors: Auditors::Skilled(recalls),
        variation: TYPICAL,
        sizes: &SIZES,
        defects: 20,
        margin: USUAL.margin,
    }
}

pub struct Sweep {
    pub crossover: Crossover,
    /// As a share of the fixed plan's. Tokens grow in proportion to size.
    pub tokens: f64,
}

impl Scenario {
    fn sweep(&self, plan: Plan, seed: u64) -> Sweep {
        let random = &mut Random::new(seed, "sweep");
        let thresholds = Thresholds {
            margin: self.margin,
            ..USUAL
        };
        let fixed_tokens = TRIALS as f64 * self.sizes.iter().sum::<f64>();
        let (rounds, budget) = match plan {
            Plan::Fixed(trials) => (trials, f64::INFINITY),
            Plan::HalfTokens => (4 * TRIALS, fixed_tokens / 2.0),
            Plan::AdaptiveRounds => (TRIALS, f64::INFINITY),
        };
        let (mut trials, mut tokens) = (Vec::<PairedTrial>::new(), 0.0);
        for _ in 0..rounds {
            let sizes = match plan {
                Plan::Fixed(_) => self.sizes.to_vec(),
                _ => next_points(&trials, self.sizes, thresholds),
            };
            let cost: f64 = sizes.iter().sum();
            if tokens + cost > budget {
                break;
            }
            tokens += cost;
            let corpus = Corpus::new(self.defects, self.variation, random);
            trials.extend(
                sizes
                    .iter()
                    .map(|&size| self.auditors.audit(&corpus, size, random)),
            );
        }
        Sweep {
            crossover: crossover(&trials, thresholds),
            tokens: tokens / fixed_tokens,
        }
    }

    fn sweeps(&self, plan: Plan, seeds: &Range<u64>) -> Vec<Sweep> {
        seeds.clone().map(|seed| self.sweep(plan, seed)).collect()
    }

    /// The true crossover, read from the auditors' own curves.
    fn truth(&self) -> f64 {
        let pays = |&at: &f64| match self.auditors {
            Auditors::Skilled(recalls) => recalls(at)[1] - recalls(at)[0] > self.margin,
            Auditors::Noisy(precision) => precision(at) >= USUAL.min_precision,
            Auditors::Guessing(_) => false,
        };
        let first = (0..5000).map(|step| f64::from(step) / 1000.0).find(pays);
        SIZES[0] * first.expect("the scenario has a crossover").exp2()
    }
}

impl Sweep {
    pub fn found(&self) -> bool {
        self.crossover.estimate.is_some()
    }

    /// Whether the answer is false. "Too few trials" claims nothing.
    fn excludes(&self, truth: f64) -> bool {
        let Crossover {
            low, high, reason, ..
        } = self.crossover;
        reason == Reason::NoneInRange
            || low.is_some_and(|low| truth < low)
            || high.is_some_and(|high| high < truth)
    }

    /// High over low; infinite when either is missing.
    fn span(&self) -> f64 {
        self.crossover
            .high
            .zip(self.crossover.low)
            .map_or(f64::INFINITY, |(high, low)| high / low)
    }
}

const PLANS: [(&str, Plan); 3] = [
    ("fixed", Plan::Fixed(TRIALS)),
    ("half tokens", Plan::HalfTokens),
    ("10 rounds", Plan::AdaptiveRounds),
];

pub fn check(seeds: &Range<u64>, targets: &mut Targets) {
    check_reference(seeds, targets);
    check_other_shapes(seeds, targets);
    check_no_crossover(seeds, targets);
    check_more_trials(seeds, targets);
}

/// The share of the intervals given that hold the truth.
pub fn coverage(sweeps: &[Sweep], truth: f64) -> f64 {
    share(sweeps, |sweep| sweep.found() && !sweep.excludes(truth)) / share(sweeps, Sweep::found)
}

fn mean_tokens(sweeps: &[Sweep]) -> f64 {
    sweeps.iter().map(|sweep| sweep.tokens).sum::<f64>() / sweeps.len() as f64
}

fn check_reference(seeds: &Range<u64>, targets: &mut Targets) {
    println!("\nThe reference sweep");
    for (name, variation) in [("typical", TYPICAL), ("independent", INDEPENDENT)] {
        let reference = Scenario {
            variation,
            ..scenario(REFERENCE)
        };
        for (plan_name, plan) in PLANS {
            let sweeps = reference.sweeps(plan, seeds);
            let tokens = match plan {
                Plan::HalfTokens => Target::AtMost(0.5),
                _ => Target::None,
            };
            targets.row(
                &format!("{name} defects, {plan_name}"),
                &[
                    ("found", share(&sweeps, Sweep::found), Target::AtLeast(0.8)),
                    ("coverage", coverage(&sweeps, reference.truth()), COVERAGE),
                    (
                        "span",
                        median(sweeps.iter().map(Sweep::span)),
                        Target::AtMost(4.0),
                    ),
                    ("tokens", mean_tokens(&sweeps), tokens),
                ],
            );
        }
    }
}

fn check_other_shapes(seeds: &Range<u64>, targets: &mut Targets) {
    println!("\nOther shapes and plans");
    let shapes = [
        (
            "rises and falls",
            scenario(|at| [0.6, 0.9 - 0.055 * (at - 2.5).powi(2)]),
        ),
        (
            "uneven corpora",
            Scenario {
                variation: UNEVEN,
                ..scenario(REFERENCE)
            },
        ),
        (
            "sizes in lockstep",
            Scenario {
                variation: LOCKSTEP,
                ..scenario(REFERENCE)
            },
        ),
        (
            "late crossover",
            scenario(|at| [0.9 - 0.012 * at * at, 0.9]),
        ),
        (
            "cliff",
            scenario(|at| [if at < 2.8 { 0.9 } else { 0.4 }, 0.9]),
        ),
        (
            "plateau under the margin",
            scenario(|at| [0.82 - 0.2 * (at - 3.0).max(0.0), 0.9]),
        ),
        (
            "precision rises with size",
            Scenario {
                auditors: Auditors::Noisy(|at| 0.2 + 0.13 * at),
                ..scenario(REFERENCE)
            },
        ),
    ];
    let mut row = |name: &str, shape: &Scenario, plan, least_coverage| {
        let (sweeps, truth) = (shape.sweeps(plan, seeds), shape.truth());
        targets.row(
            name,
            &[
                ("found", share(&sweeps, Sweep::found), Target::None),
                ("coverage", coverage(&sweeps, truth), least_coverage),
                ("wrong", share(&sweeps, |sweep| sweep.excludes(truth)), RARE),
                ("span", median(sweeps.iter().map(Sweep::span)), Target::None),
                (
                    "poor fit",
                    share(&sweeps, |sweep| sweep.crossover.poor_fit),
                    Target::None,
                ),
                ("tokens", mean_tokens(&sweeps), Target::None),
            ],
        );
    };
    for (name, shape) in &shapes {
        for (plan_name, plan) in PLANS {
            row(&format!("{name}, {plan_name}"), shape, plan, COVERAGE);
        }
    }
    let pilot = Scenario {
        sizes: &[32.0, 181.0, 1024.0],
        defects: 30,
        ..scenario(REFERENCE)
    };
    row(
        "3 sizes, 1 trial, 30 defects",
        &pilot,
        Plan::Fixed(1),
        COVERAGE,
    );
    let ends = Scenario {
        sizes: &[32.0, 1024.0],
        ..scenario(REFERENCE)
    };
    row("2 sizes, 3 trials", &ends, Plan::Fixed(3), COVERAGE);
    row(
        "6 sizes, 3 trials",
        &scenario(REFERENCE),
        Plan::Fixed(3),
        COVERAGE,
    );
    // So slight a gain is found only by luck, and the lucky intervals lie too low.
    let slight = scenario(|at| [0.95 - 0.035 * at, 0.9]);
    for (plan_name, plan) in PLANS {
        row(
            &format!("never above 0.125, {plan_name}"),
            &slight,
            plan,
            Target::None,
        );
    }
}

fn check_no_crossover(seeds: &Range<u64>, targets: &mut Targets) {
    println!("\nNo true crossover");
    let identical = scenario(|at| [REFERENCE(at)[0]; 2]);
    let scenarios = [
        ("identical arms", identical),
        ("near the ceiling", scenario(|_| [0.96, 0.99])),
        (
            "identical arms, margin 0",
            Scenario {
                margin: 0.0,
                ..identical
            },
        ),
        ("gain equal to the margin", scenario(|_| [0.7, 0.8])),
    ];
    let guessing = guessers::NEVER_PAY.map(|(name, guessers)| {
        (
            name,
            Scenario {
                auditors: Auditors::Guessing(guessers),
                ..identical
            },
        )
    });
    let noisy = |precision| Scenario {
        auditors: Auditors::Noisy(precision),
        ..identical
    };
    let held =
        (scenarios.into_iter().chain(guessing)).map(|(name, scenario)| (name, scenario, RARE));
    // The rule takes the precision as observed, so one just short of it sometimes passes.
    let imprecise = [
        ("a gain at a precision of 0.3", noisy(|_| 0.3), RARE),
        ("a gain at a precision of 0.4", noisy(|_| 0.4), Target::None),
    ];
    for (name, scenario, target) in held.chain(imprecise) {
        for (plan_name, plan) in [("1 trial", Plan::Fixed(1))].into_iter().chain(PLANS) {
            let sweeps = scenario.sweeps(plan, seeds);
            let ruled_out = share(&sweeps, |sweep| {
                sweep.crossover.reason == Reason::NoneInRange
            });
            targets.row(
                &format!("{name}, {plan_name}"),
                &[
                    ("found", share(&sweeps, Sweep::found), target),
                    ("ruled out", ruled_out, Target::None),
                ],
            );
        }
    }
}

/// Takes the advice of a sweep with too few trials, and sees whether that settles it.
fn check_more_trials(seeds: &Range<u64>, targets: &mut Targets) {
    println!("\nAfter the further trials that a 2-trial sweep asks for");
    let scenarios = [
        ("reference", scenario(REFERENCE)),
        ("identical arms", scenario(|at| [REFERENCE(at)[0]; 2])),
        ("near the ceiling", scenario(|_| [0.96, 0.99])),
    ];
    for (name, scenario) in scenarios {
        let follow = |seed| {
            let more = scenario.sweep(Plan::Fixed(2), seed).crossover.more_trials?;
            // The same seed repeats the first two trials and goes on from them.
            Some((
                more,
                scenario
                    .sweep(Plan::Fixed(2 + more as usize), seed)
                    .crossover
                    .reason,
            ))
        };
        let followed: Vec<_> = seeds.clone().filter_map(follow).collect();
        targets.row(
            name,
            &[
                (
                    "asked for",
                    median(followed.iter().map(|&(more, _)| more.into())),
                    Target::None,
                ),
                (
                    "settled",
                    share(&followed, |&(_, reason)| reason != Reason::TooFewTrials),
                    Target::AtLeast(0.5),
                ),
            ],
        );
    }
}
