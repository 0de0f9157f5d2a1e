mod additions;
mod notes;
mod properties;

use super::gain::{Gain, differences};
use super::*;

const SIZES: [f64; 4] = [16.0, 32.0, 64.0, 128.0];
const USUAL: Thresholds = Thresholds {
    margin: 0.1,
    min_precision: 0.5,
};

/// A trial in which each arm hits the first so many of the seed's defects.
fn trial(seed: u64, axis: f64, defects: u64, base: u64, rival: u64) -> PairedTrial {
    let defect = |at| PairedDefect {
        id: seed * 10_000 + at,
        note: None,
        base: at < base,
        rival: at < rival,
    };
    let defects = (0..defects).map(defect).collect();
    PairedTrial {
        seed,
        axis,
        defects,
        added: Vec::new(),
    }
}

/// A sweep of 100 defects in which the rival gains so many hits at each size.
fn sweep(seeds: u64, gains: [i64; 4]) -> Vec<PairedTrial> {
    let sizes = |seed| {
        let at_size =
            move |(size, gain)| trial(seed, size, 100, 40, 40u64.saturating_add_signed(gain));
        SIZES.into_iter().zip(gains).map(at_size)
    };
    (0..seeds).flat_map(sizes).collect()
}

fn base_recall(trials: &[PairedTrial]) -> Interval {
    let base = |trial: &PairedTrial| RecallTrial {
        seed: trial.seed,
        defects: trial
            .defects
            .iter()
            .map(|defect| RecallDefect {
                id: defect.id,
                note: defect.note,
                hit: defect.base,
            })
            .collect(),
    };
    recall_interval(&trials.iter().map(base).collect::<Vec<_>>())
}

fn width(trials: &[PairedTrial]) -> f64 {
    let comparison = compare(trials).unwrap();
    comparison.high - comparison.low
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-4,
        "{actual} is not {expected}"
    );
}

#[test]
fn proportions_have_their_exact_intervals() {
    for (successes, n, low, high) in [
        (10, 10, 0.025f64.powf(0.1), 1.0),
        (0, 10, 0.0, 1.0 - 0.025f64.powf(0.1)),
        (5, 10, 0.18709, 0.81291),
        (50_000, 100_000, 0.4969, 0.5031),
        (0, 0, 0.0, 1.0),
    ] {
        let interval = proportion_interval(successes, n);
        assert_near(interval.low, low);
        assert_near(interval.high, high);
    }
}

#[test]
fn more_perfect_hits_always_narrow_the_recall_interval() {
    let low = |seeds, defects| {
        let trials: Vec<_> = (0..seeds)
            .map(|seed| trial(seed, 1.0, defects, defects, 0))
            .collect();
        base_recall(&trials).low
    };
    assert!(
        [
            low(1, 6),
            low(1, 30),
            low(1, 300),
            low(3, 300),
            low(10, 300)
        ]
        .is_sorted()
    );
    assert!(low(1, 30) > 0.5 && low(1, 30) < proportion_interval(30, 30).low);
}

#[test]
fn the_standard_error_is_that_of_the_likeliest_table_with_the_supposed_gain() {
    // Of 40 defects, the rival alone hits 9 and the base alone 3.
    let mut trial = trial(0, 1.0, 40, 0, 9);
    trial.defects[37..]
        .iter_mut()
        .for_each(|defect| defect.base = true);
    let mut gain = Gain::of(&differences([&trial]).unwrap());
    gain.clustering.variance = 0.0;
    for supposed in [-0.2, 0.0, 0.15, 0.4] {
        let likelihood = |base_only: f64| {
            9.0 * (base_only + supposed).ln()
                + 3.0 * base_only.ln()
                + 28.0 * (1.0 - 2.0 * base_only - supposed).ln()
        };
        let likeliest = (1..10_000)
            .map(|step| f64::from(step) / 20_000.0)
            .filter(|&share| likelihood(share).is_finite())
            .max_by(|&a, &b| likelihood(a).total_cmp(&likelihood(b)))
            .unwrap();
        let variance = (2.0 * likeliest + supposed - supposed * supposed) / 40.0;
        assert_near(gain.standard_error(supposed), variance.sqrt());
    }
}

#[test]
fn a_perfect_tie_has_a_wide_interval_and_no_p_value() {
    let comparison = compare(&[trial(0, 1.0, 6, 6, 6)]).unwrap();
    assert!(comparison.tie);
    assert_eq!((comparison.gain, comparison.p_value), (0.0, None));
    assert_near(comparison.low, -comparison.high);
    assert!((0.39..0.6).contains(&comparison.high));
}

#[test]
fn finding_the_same_defects_again_is_not_new_evidence() {
    let repeated = vec![trial(0, 1.0, 6, 6, 6); 50];
    let comparison = compare(&repeated).unwrap();
    assert_eq!(
        (comparison.trials, comparison.seeds, comparison.defects),
        (50, 1, 6)
    );
    assert!(comparison.high > 0.39);
    assert!(base_recall(&repeated).low <= proportion_interval(6, 6).low);
    let fresh: Vec<_> = (0..50).map(|seed| trial(seed, 1.0, 6, 6, 6)).collect();
    assert!(compare(&fresh).unwrap().high < 0.05);
}

#[test]
fn a_gain_that_comes_from_one_trial_is_less_certain_than_an_even_one() {
    for seeds in [[0, 1, 2, 3], [0; 4]] {
        let run = |bases: [u64; 4]| -> Vec<_> {
            seeds
                .into_iter()
                .zip(bases)
                .map(|(seed, base)| trial(seed, 1.0, 100, base, 100))
                .collect()
        };
        let (even, lumpy) = (run([75; 4]), run([100, 100, 100, 0]));
        assert!(compare(&even).unwrap().low > 0.0);
        assert!(compare(&lumpy).unwrap().low < 0.0);
        assert!(width(&lumpy) > 2.0 * width(&even));
    }
}

#[test]
fn no_defects_give_no_numbers() {
    let empty = [trial(0, 16.0, 0, 0, 0)];
    assert_eq!(compare(&empty), None);
    assert_eq!(
        base_recall(&empty),
        Interval {
            low: 0.0,
            high: 1.0
        }
    );
    assert_eq!(crossover(&empty, USUAL).reason, Reason::NoTrials);
}

#[test]
fn the_crossover_is_interpolated_on_a_log_axis() {
    let found = crossover(&sweep(10, [-5, 0, 20, 40]), USUAL);
    assert_eq!((found.reason, found.poor_fit), (Reason::Found, false));
    assert_near(found.estimate.unwrap(), 32.0 * 2f64.sqrt());
    assert_eq!(
        found.sentence("documents"),
        "The gain passes the margin at about 45 documents (95% interval 32 to 64)."
    );
}

#[test]
fn one_trial_leaves_the_low_end_open() {
    let found = crossover(&sweep(1, [0, 0, 20, 55]), USUAL);
    assert_eq!((found.reason, found.low), (Reason::Found, None));
    assert!(found.high.unwrap() > 64.0);
    assert!(
        found
            .sentence("rules")
            .contains("from below the range measured")
    );
}

#[test]
fn a_gain_at_every_size_is_at_or_below_the_smallest() {
    let found = crossover(&sweep(10, [40; 4]), USUAL);
    assert_eq!(found.reason, Reason::AtOrBelowSmallest);
    assert_eq!(
        (found.estimate, found.low, found.high),
        (Some(16.0), None, Some(16.0))
    );
}

#[test]
fn equal_arms_need_more_trials_and_then_have_no_crossover() {
    let early = crossover(&sweep(1, [0; 4]), USUAL);
    assert_eq!((early.reason, early.estimate), (Reason::TooFewTrials, None));
    let later = crossover(
        &sweep(1 + u64::from(early.more_trials.unwrap()), [0; 4]),
        USUAL,
    );
    assert_eq!(
        (later.reason, later.estimate, later.more_trials),
        (Reason::NoneInRange, None, None)
    );
}

#[test]
fn a_gain_that_falls_again_keeps_its_first_crossing_and_says_so() {
    let found = crossover(&sweep(10, [0, 40, 40, 0]), USUAL);
    assert_eq!(
        (found.low, found.high, found.poor_fit),
        (Some(16.0), Some(32.0), true)
    );
    assert!(found.sentence("documents").contains("poor fit"));
}

#[test]
fn an_adaptive_sweep_opens_everywhere_and_then_closes_in() {
    let gains = [-40, -40, 55, 55];
    assert_eq!(next_points(&[], &SIZES, USUAL), SIZES);
    assert_eq!(next_points(&sweep(1, gains), &SIZES, USUAL), SIZES);
    assert_eq!(next_points(&sweep(2, gains), &SIZES, USUAL), [32.0, 64.0]);
    assert_eq!(
        next_points(&sweep(2, [-40, -40, 8, 12]), &SIZES, USUAL),
        [64.0, 128.0]
    );
}

#[test]
fn trials_needed_is_the_inverse_of_detectable_gain() {
    for (gain, defects) in [(0.05, 20), (0.1, 6), (0.1, 100), (0.3, 20)] {
        let defects = Draw::fresh(defects);
        let trials = trials_needed(gain, defects).unwrap();
        assert!(detectable_gain(trials, defects) <= gain);
        assert!(detectable_gain(trials - 1, defects) > gain);
    }
    assert_eq!(trials_needed(0.9, Draw::fresh(100)), Some(1));
    assert_eq!(
        [
            detectable_gain(0, Draw::fresh(20)),
            detectable_gain(3, Draw::fresh(0)),
            detectable_gain(1, Draw::fresh(2))
        ],
        [1.0; 3]
    );
    assert_eq!(trials_needed(0.0, Draw::fresh(20)), None);
}

#[test]
fn recurring_defects_bound_what_any_number_of_trials_detects() {
    let among_forty = Draw {
        defects: 10,
        recurring: 0.25,
    };
    assert!(detectable_gain(10_000, among_forty) > 0.25);
    assert!(detectable_gain(10_000, Draw::fresh(10)) < 0.01);
    assert_eq!(trials_needed(0.1, among_forty), None);
}

#[test]
fn sizes_are_as_correlated_as_their_seeds_show() {
    let size = |rivals: [u64; 4]| {
        let trials: Vec<_> = (0..4)
            .zip(rivals)
            .map(|(seed, rival)| trial(seed, 1.0, 20, 0, rival))
            .collect();
        differences(&trials).unwrap()
    };
    let first = size([5, 5, 15, 15]);
    assert_near(first.correlation(&size([8, 8, 12, 12])), 1.0);
    assert_near(first.correlation(&size([5, 15, 5, 15])), 0.4);
    assert_near(first.correlation(&size([9; 4])), 1.0);
}
