//! Real faults, of which several may share a note.

use super::*;

/// One trial on 120 faults, of which the base finds the first 40 and the rival the first 80.
fn real(note_of: fn(u64) -> u64) -> [PairedTrial; 1] {
    let mut trial = trial(0, 16.0, 120, 40, 80);
    for defect in &mut trial.defects {
        defect.note = Some(note_of(defect.id));
    }
    [trial]
}

#[test]
fn faults_that_are_found_by_the_note_count_as_little_more_than_their_notes() {
    let worth = |trials: &[PairedTrial]| differences(trials).unwrap().effective_defects;
    let (apart, together, mixed) = (real(|id| id), real(|id| id / 4), real(|id| id % 30));
    assert_eq!(worth(&apart), 120.0);
    assert!((30.0..36.0).contains(&worth(&together)));
    assert_eq!(worth(&mixed), 120.0);
    assert!(width(&together) > 1.2 * width(&apart));
    assert!(base_recall(&together).low < base_recall(&apart).low);
    assert_eq!(
        compare(&together).unwrap().gain,
        compare(&apart).unwrap().gain
    );
}

#[test]
fn the_faults_of_a_single_note_show_no_gain() {
    assert!(compare(&real(|id| id)).unwrap().low > USUAL.margin);
    assert!(compare(&real(|_| 0)).unwrap().low < 0.0);
}

#[test]
fn no_number_of_trials_is_promised_to_settle_a_sweep_of_real_faults() {
    let found = crossover(&real(|_| 0), USUAL);
    assert_eq!(
        (found.reason, found.more_trials),
        (Reason::TooFewTrials, None)
    );
    assert!(found.sentence("documents").contains("known faults"));
}
