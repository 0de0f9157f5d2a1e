//! What holds of the verdict for any auditors, with any votes and verifiers.

use std::sync::Arc;

use super::*;
use crate::base::random::Random;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::key::Key;

const CASES: u64 = 150;

/// Of the notes, the first hold a plant, the next a confirmed fault and the next a dismissed one.
const PLANTS: usize = 12;
const TRUE: usize = 18;
const JUDGED: usize = 21;
const NOTES: usize = 26;

const BASE: usize = 0;
const RIVAL: usize = 1;

fn in_note(seed: u64, index: usize) -> Finding {
    finding(
        "over-scope",
        &format!("findings/{index:02}-of-{seed}.md"),
        1,
    )
}

/// Silent, thorough or in between, in true findings and in the others apart.
fn some_findings(seed: u64, rates: [f64; 2], random: &mut Random) -> Vec<Finding> {
    let chosen = (0..NOTES).filter(|&index| random.chance(rates[usize::from(index >= TRUE)]));
    chosen.map(|index| in_note(seed, index)).collect()
}

fn any_run(random: &mut Random) -> RunRecord {
    let rates = |random: &mut Random| [(); 2].map(|()| [0.0, 0.2, 0.6, 1.0][random.below(4)]);
    let designs = [Kind::Solo, Kind::Repeat].map(|kind| {
        let agents = if kind == Kind::Solo {
            1
        } else {
            1 + random.below(4)
        };
        let refutes = random.chance(0.3).then(|| rates(random));
        (
            kind,
            agents,
            1 + random.below(agents),
            rates(random),
            refutes,
        )
    });
    let (partial, notebook) = (random.chance(0.5), fresh(0, 0, 0));
    let trials = (0..=random.below(4) as u64).map(|seed| {
        let arms = designs.map(|(kind, agents, votes, rates, refutes)| {
            let agents = (0..agents).map(|_| agent(some_findings(seed, rates, random)));
            let mut arm = arm(kind, agents.collect());
            arm.arm.min_votes = (votes > 1).then_some(votes);
            if let Some(rates) = refutes {
                (arm.arm.verifier, arm.verifiers) = (true, vec![agent(Vec::new())]);
                arm.refuted = some_findings(seed, rates, random).into_iter().collect();
            }
            arm
        });
        let notes = || (0..NOTES).map(|index| in_note(seed, index));
        let plant = |at: Finding| defect(&at.file, &at.rule, &[place(&at.file, 1, 1)]);
        let verdicts = |from, to| {
            notes()
                .take(to)
                .skip(from)
                .map(|at| judged(&at, None))
                .collect()
        };
        let key = Key {
            partial,
            defects: notes().take(PLANTS).map(plant).collect(),
            accepted: verdicts(PLANTS, TRUE),
            dismissed: verdicts(TRUE, JUDGED),
            ..Key::default()
        };
        TrialRecord {
            corpus: Arc::new(Corpus::from_texts(
                notes().map(|at| (at.file, "# Note\n".to_owned())),
            )),
            key: Some(Arc::new(key)),
            arms: arms.into(),
            ..notebook.clone()
        }
    });
    let mut run = run(trials.collect::<Vec<_>>());
    run.experiment.thresholds.margin = [0.0, 0.1][random.below(2)];
    run.experiment.thresholds.min_precision = [0.0, 0.5][random.below(2)];
    run
}

fn gain(run: &RunRecord) -> f64 {
    analyse(run).comparisons[0].paired.as_ref().unwrap().gain
}

/// Changes one arm in one trial, whose index `change` is given. The change must never move the
/// gain against that arm if `helps`, nor for it otherwise, and must sometimes move it.
#[track_caller]
fn assert_one_way(helps: bool, change: impl Fn(&mut ArmRecord, u64, &mut Random)) {
    let mut moved = 0;
    for seed in 0..CASES {
        let random = &mut Random::new(seed, "change");
        let mut run = any_run(random);
        let before = gain(&run);
        let (trial, side) = (
            random.below(run.trials.len()),
            [BASE, RIVAL, RIVAL][random.below(3)],
        );
        change(&mut run.trials[trial].arms[side], trial as u64, random);
        let rise = gain(&run) - before;
        let expected_way = if helps == (side == RIVAL) {
            rise
        } else {
            -rise
        };
        assert!(expected_way >= 0.0, "seed {seed}: {rise}");
        moved += u64::from(expected_way > 0.0);
    }
    assert!(moved > CASES / 10, "only {moved} changes moved a gain");
}

#[test]
fn an_arm_with_no_more_true_findings_than_the_baseline_never_pays() {
    let mut paid = 0;
    for seed in 0..2 * CASES {
        let run = any_run(&mut Random::new(seed, "pays"));
        let analysis = analyse(&run);
        let [base, rival] = [BASE, RIVAL].map(|side| analysis.arms[side].counts.right());
        if analysis.verdict.answer == Answer::Pays {
            assert!(rival > base, "seed {seed}: {rival} against {base}");
            paid += 1;
        }
    }
    assert!(paid > CASES / 10, "only {paid} arms paid");
}

#[test]
fn a_true_finding_never_counts_against_the_arm_that_made_it() {
    assert_one_way(true, |arm, trial, random| {
        let agent = random.below(arm.agents.len());
        (arm.agents[agent].findings).push(in_note(trial, random.below(TRUE)));
    });
}

#[test]
fn an_auditors_failure_never_counts_for_its_arm() {
    assert_one_way(false, |arm, _, random| {
        let agent = random.below(arm.agents.len());
        let endings = [Ending::Refused, Ending::CutOff, Ending::NoParsableReply];
        arm.agents[agent].ending = endings[random.below(3)];
    });
}

#[test]
fn a_verifier_that_fails_leaves_its_arm_as_it_would_be_without_one() {
    for seed in 0..CASES / 3 {
        let mut run = any_run(&mut Random::new(seed, "verifier"));
        let mut with = |verifiers: Vec<AgentRecord>| {
            for trial in &mut run.trials {
                let arm = &mut trial.arms[RIVAL];
                arm.refuted.clear();
                (arm.arm.verifier, arm.verifiers) = (!verifiers.is_empty(), verifiers.clone());
            }
            let comparison = analyse(&run).comparisons.remove(0);
            (comparison.paired, comparison.added, comparison.answer)
        };
        assert_eq!(
            with(vec![failed(Ending::Refused)]),
            with(Vec::new()),
            "seed {seed}"
        );
    }
}
