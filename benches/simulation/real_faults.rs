//! The intervals and the crossover on a judged pool of one corpus's real faults.
//!
//! Which faults are known depends on the arms and on the number of trials. So the truth is not
//! given but measured: it is the share over all the runs of a scenario together.

use std::ops::Range;

use crate::base::random::Random;
use crate::comparisons::base_recall;
use crate::pool::{Arm, Judge, Key, Misses, Wiki};
use crate::stats::{Comparison, PairedDefect, PairedTrial, compare, crossover};
use crate::sweeps::{Sweep, coverage};
use crate::targets::{COVERAGE, RARE, Target, Targets, USUAL, median, pays, share};

const TYPICAL: Misses = Misses {
    fault: 0.4,
    note: 0.1,
    fault_for_arm: 0.2,
    note_for_arm: 0.05,
    attention: 0.05,
    form: 0.01,
};
const BY_THE_NOTE: Misses = Misses {
    fault: 0.15,
    note: 0.15,
    fault_for_arm: 0.05,
    note_for_arm: 0.35,
    attention: 0.2,
    form: 0.01,
};

const SOLO: Arm = Arm {
    copies: 1,
    recall: |_| 0.35,
    mistakes: 0.04,
};
const PANEL: Arm = Arm {
    copies: 1,
    recall: |_| 0.6,
    mistakes: 0.15,
};

/// About 90 known faults in 50 of 110 notes.
const WIKI: Wiki = Wiki {
    notes: 110,
    affected: 1.0,
    faults_in_a_note: 1.3,
    misses: TYPICAL,
    arms: [SOLO, PANEL],
    same_agent: false,
    judge: Judge {
        faults: 0.9,
        mistakes: 0.15,
    },
};

/// As many faults, in about ten notes.
const CROWDED: Wiki = Wiki {
    affected: 0.11,
    faults_in_a_note: 12.0,
    misses: BY_THE_NOTE,
    ..WIKI
};

fn gain(defect: &PairedDefect) -> f64 {
    f64::from(defect.rival) - f64::from(defect.base)
}

fn mean<'a>(trials: impl Iterator<Item = &'a PairedTrial>, score: fn(&PairedDefect) -> f64) -> f64 {
    let defects = trials.flat_map(|trial| &trial.defects);
    let (total, count) = defects.fold((0.0, 0.0), |(total, count), defect| {
        (total + score(defect), count + 1.0)
    });
    total / count
}

pub fn check_runs(seeds: &Range<u64>, targets: &mut Targets) {
    println!(
        "\nReal faults: coverage of the gain on the judged pool, on the known faults that are real, and on"
    );
    println!(
        "all faults; of the first with notes ignored; and of the base's recall on the judged pool"
    );
    let with = |misses| Wiki { misses, ..WIKI };
    let lenient = Judge {
        faults: 0.9,
        mistakes: 0.5,
    };
    // Each with the target for the judged pool, then for the known faults that are real.
    let scenarios = [
        ("typical", WIKI, [COVERAGE; 2]),
        (
            "equal arms",
            Wiki {
                arms: [SOLO; 2],
                ..WIKI
            },
            [COVERAGE; 2],
        ),
        (
            "five copies against one",
            Wiki {
                arms: [SOLO, Arm { copies: 5, ..SOLO }],
                same_agent: true,
                ..WIKI
            },
            [COVERAGE; 2],
        ),
        ("20 notes", Wiki { notes: 20, ..WIKI }, [COVERAGE; 2]),
        ("500 notes", Wiki { notes: 500, ..WIKI }, [COVERAGE; 2]),
        ("missed by the note", with(BY_THE_NOTE), [COVERAGE; 2]),
        ("crowded, missed by the note", CROWDED, [COVERAGE; 2]),
        (
            "erratic agents",
            with(Misses {
                form: 0.1,
                ..TYPICAL
            }),
            [Target::None; 2],
        ),
        (
            "noisy equal, lenient judge",
            Wiki {
                arms: [
                    SOLO,
                    Arm {
                        mistakes: 0.4,
                        ..SOLO
                    },
                ],
                judge: lenient,
                ..WIKI
            },
            [COVERAGE, Target::None],
        ),
    ];
    for (name, wiki, [on_judged, on_known]) in scenarios {
        for trials in [1, 3, 10] {
            let pool =
                |seed| wiki.pool(&[wiki.notes], trials, false, &mut Random::new(seed, "pool"));
            let pools: Vec<_> = seeds.clone().map(pool).collect();
            let runs = |key| -> Vec<_> { pools.iter().map(|pool| pool.trials(key)).collect() };
            let truth = |key| mean(runs(key).iter().flatten(), gain);
            let compared = |runs: &[Vec<PairedTrial>]| -> Vec<_> {
                runs.iter().filter_map(|run| compare(run)).collect()
            };
            let covers = |compared: &[Comparison], truth: f64| {
                share(compared, |it| (it.low..=it.high).contains(&truth))
            };
            let (judged, true_gain) = (runs(Key::Judged), truth(Key::Judged));
            let mut apart = judged.clone();
            for defect in apart
                .iter_mut()
                .flatten()
                .flat_map(|trial| &mut trial.defects)
            {
                defect.note = Some(defect.id);
            }
            let recall = mean(judged.iter().flatten(), |defect| defect.base.into());
            let covers_recall = |run: &Vec<PairedTrial>| {
                let interval = base_recall(run);
                (interval.low..=interval.high).contains(&recall)
            };
            let intervals = compared(&judged);
            let widths = intervals.iter().map(|it| it.high - it.low);
            targets.row(
                &format!("{name}, trials: {trials}"),
                &[
                    ("gain", true_gain, Target::None),
                    ("judged", covers(&intervals, true_gain), on_judged),
                    ("real", covers(&intervals, truth(Key::Known)), on_known),
                    (
                        "all",
                        covers(&intervals, truth(Key::AllFaults)),
                        Target::None,
                    ),
                    (
                        "ignored",
                        covers(&compared(&apart), true_gain),
                        Target::None,
                    ),
                    ("recall", share(&judged, covers_recall), on_judged),
                    ("width", median(widths), Target::None),
                    (
                        "pays",
                        share(&judged, |run| pays(run)),
                        if true_gain > USUAL.margin {
                            Target::None
                        } else {
                            RARE
                        },
                    ),
                ],
            );
        }
    }
}

const SIZES: [usize; 5] = [25, 50, 100, 200, 400];

/// Where the measured gain, joined on a log axis, first exceeds the margin.
fn true_crossover(runs: &[Vec<PairedTrial>]) -> Option<f64> {
    let gains = SIZES.map(|size| {
        mean(
            runs.iter()
                .flatten()
                .filter(|trial| trial.axis == size as f64),
            gain,
        )
    });
    let above = gains.iter().position(|&gain| gain > USUAL.margin)?;
    let below = above
        .checked_sub(1)
        .expect("no scenario pays at the smallest size");
    Some(
        SIZES[below] as f64
            * ((USUAL.margin - gains[below]) / (gains[above] - gains[below])).exp2(),
    )
}

pub fn check_sweeps(seeds: &Range<u64>, targets: &mut Targets) {
    println!("\nReal faults: the crossover on nested samples of 25 to 400 notes");
    let falling = Arm {
        recall: |halvings| 0.25 + 0.095 * halvings,
        ..SOLO
    };
    let at_the_margin = Arm {
        recall: |_| 0.55,
        ..SOLO
    };
    let scenarios = [
        ("solo falls", WIKI, [falling, PANEL]),
        ("solo falls, crowded", CROWDED, [falling, PANEL]),
        ("equal arms", WIKI, [falling; 2]),
        ("just under the margin", WIKI, [at_the_margin, PANEL]),
        (
            "just under the margin, crowded",
            CROWDED,
            [at_the_margin, PANEL],
        ),
    ];
    for (name, wiki, arms) in scenarios {
        let wiki = Wiki {
            notes: 400,
            arms,
            ..wiki
        };
        for (plan, trials, resample) in [
            ("1 trial", 1, false),
            ("3 trials", 3, false),
            ("3 resampled", 3, true),
        ] {
            let run = |seed| {
                wiki.pool(&SIZES, trials, resample, &mut Random::new(seed, "samples"))
                    .trials(Key::Judged)
            };
            let runs: Vec<_> = seeds.clone().map(run).collect();
            let sweep = |run: &Vec<PairedTrial>| Sweep {
                crossover: crossover(run, USUAL),
                tokens: 1.0,
            };
            let sweeps: Vec<_> = runs.iter().map(sweep).collect();
            let found = share(&sweeps, Sweep::found);
            let figures = match true_crossover(&runs) {
                Some(truth) => vec![
                    ("truth", truth, Target::None),
                    ("found", found, Target::None),
                    ("coverage", coverage(&sweeps, truth), COVERAGE),
                    (
                        "no low end",
                        share(&sweeps, |sweep| {
                            sweep.found() && sweep.crossover.low.is_none()
                        }) / found,
                        Target::None,
                    ),
                ],
                None => vec![
                    ("gain", mean(runs.iter().flatten(), gain), Target::None),
                    ("found", found, RARE),
                ],
            };
            targets.row(&format!("{name}, {plan}"), &figures);
        }
    }
}
