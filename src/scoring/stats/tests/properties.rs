//! What holds for any trials at all.

use super::*;
use crate::base::random::Random;

/// Few trials, unbalanced, with recurring defects and recalls that are often 0 or 1.
fn ragged(random: &mut Random) -> Vec<PairedTrial> {
    let faults_in_a_note = [0, 0, 3, 50][random.below(4)];
    let ragged_trial = |_| {
        let defects = 1 + random.below(30);
        let [base, rival] =
            [(); 2].map(|()| [0, defects, random.below(defects)][random.below(3)] as u64);
        let (seed, size) = (random.below(5) as u64, SIZES[random.below(4)]);
        let mut trial = trial(seed, size, defects as u64, base, rival);
        for defect in &mut trial.defects {
            defect.note = (faults_in_a_note > 0).then(|| defect.id / faults_in_a_note);
        }
        let verdicts = [Some(true), Some(false), Some(false), None];
        let kinds = 1 + random.below(4);
        for _ in 0..random.below(30) {
            let (id, right) = (random.below(90) as u64, verdicts[random.below(kinds)]);
            trial.added.push(Addition { id, right });
        }
        trial
    };
    let mut trials: Vec<_> = (0..16).map(ragged_trial).collect();
    trials.truncate(1 + random.below(16));
    trials
}

#[test]
fn the_order_of_trials_and_defects_changes_nothing() {
    let results = |trials: &[PairedTrial]| {
        (
            compare(trials),
            crossover(trials, USUAL),
            next_points(trials, &SIZES, USUAL),
            base_recall(trials),
        )
    };
    for seed in 0..200 {
        let random = &mut Random::new(seed, "order");
        let mut trials = ragged(random);
        let before = results(&trials);
        random.shuffle(&mut trials);
        trials
            .iter_mut()
            .for_each(|trial| random.shuffle(&mut trial.defects));
        assert_eq!(results(&trials), before, "seed {seed}");
    }
}

#[test]
fn every_answer_is_consistent_with_itself() {
    for seed in 0..1000 {
        let mut trials = ragged(&mut Random::new(seed, "consistent"));
        let Comparison {
            gain,
            low,
            high,
            p_value,
            ..
        } = compare(&trials).unwrap();
        assert!(low <= gain && gain <= high && low < high, "seed {seed}");
        assert_eq!(
            p_value.is_some_and(|p| p < 0.05),
            low > 0.0 || high < 0.0,
            "seed {seed}"
        );
        let found = crossover(&trials, USUAL);
        assert!(
            [found.low, found.estimate, found.high]
                .iter()
                .flatten()
                .is_sorted(),
            "seed {seed}"
        );
        assert!(
            !next_points(&trials, &SIZES, USUAL).is_empty(),
            "seed {seed}"
        );

        for trial in &mut trials {
            for defect in &mut trial.defects {
                std::mem::swap(&mut defect.base, &mut defect.rival);
            }
        }
        assert_near(compare(&trials).unwrap().low, -high);
    }
}
