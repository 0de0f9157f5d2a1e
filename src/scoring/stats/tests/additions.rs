//! A gain pays only where enough of what the arm adds is right.

use super::*;

/// The rival gains 40 hits at every size, and adds so many other findings with this verdict.
fn adding(others: [u64; 4], right: Option<bool>) -> Vec<PairedTrial> {
    let mut trials = sweep(10, [40; 4]);
    for (trial, others) in trials.iter_mut().zip(others.into_iter().cycle()) {
        let addition = |at| Addition {
            id: trial.seed * 10_000 + at,
            right: if at < 40 { Some(true) } else { right },
        };
        trial.added = (0..40 + others).map(addition).collect();
    }
    trials
}

#[test]
fn a_gain_among_wrong_findings_makes_no_crossover() {
    let found = crossover(&adding([100; 4], Some(false)), USUAL);
    assert_eq!((found.reason, found.imprecise), (Reason::NoneInRange, true));
    assert!(found.sentence("documents").contains("too little of what"));
    let exactly_half = crossover(&adding([40; 4], Some(false)), USUAL);
    assert_eq!(
        (exactly_half.estimate, exactly_half.high),
        (Some(16.0), Some(128.0))
    );
}

#[test]
fn unjudged_additions_neither_make_a_crossover_nor_rule_one_out() {
    let found = crossover(&adding([100; 4], None), USUAL);
    assert_eq!(
        (found.reason, found.estimate, found.more_trials),
        (Reason::PrecisionUnsettled, None, None)
    );
    let too_few_to_matter = crossover(&adding([10; 4], None), USUAL);
    assert_eq!(too_few_to_matter.reason, Reason::AtOrBelowSmallest);
}

#[test]
fn the_crossover_waits_for_the_precision_and_so_does_an_adaptive_sweep() {
    // A precision of 0.2 at 32 documents, and of 0.8 at 64.
    let trials = adding([160, 160, 10, 10], Some(false));
    let found = crossover(&trials, USUAL);
    assert_near(found.estimate.unwrap(), 32.0 * 2f64.sqrt());
    assert_eq!((found.low, found.high), (Some(32.0), Some(64.0)));
    assert_eq!(next_points(&trials, &SIZES, USUAL), [32.0, 64.0]);
    assert!(crossover(&adding([0, 0, 0, 160], Some(false)), USUAL).poor_fit);
}

#[test]
fn one_wrong_addition_settles_nothing_however_often_it_recurs() {
    let added = vec![Addition {
        id: 1,
        right: Some(false),
    }];
    let trials = vec![
        PairedTrial {
            added,
            ..trial(0, 1.0, 6, 6, 6)
        };
        50
    ];
    let added = Added::of(&trials);
    assert_eq!(added.interval, proportion_interval(0, 1));
    assert_eq!(added.is_precise(0.5), Precise::Unsettled);
}
