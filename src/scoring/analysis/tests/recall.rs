//! What each arm found, and why it missed the rest.

use std::sync::Arc;

use super::*;
use crate::input::key::{self, Key};
use crate::plan::arm::Shard;

#[test]
fn counts_are_summed_over_trials_with_the_tiers_apart() {
    let misfiled = finding("overconfidence", "findings/mapped-index.md", 3);
    let first = AgentRecord {
        rejected: 2,
        ..agent([hits([1, 4, 5]), vec![false_alarm(3), misfiled]].concat())
    };
    let trials = [
        arm(Kind::Solo, vec![first]),
        solo(hits([1, 2, 3, 4, 6, 7, 8])),
    ];
    assert_has(
        &figures(&run(trials.map(|arm| on_notebook(vec![arm]))))["arms"][0],
        json!({
            "name": "solo", "status": "complete", "defects": 18, "hits": 10, "duplicates": 0,
            "accepted": 0, "misfiled": 1, "false_positives": 1, "on_distractors": 1, "rejected": 2,
            "missed": ["D2", "D3", "D6", "D7", "D8", "D9", "D5"], "precision": 10.0 / 12.0,
            "semantic": {"hits": 6, "defects": 12}, "mechanical": {"hits": 4, "defects": 6},
            "lost_calls": 0, "usd": 2,
            "tokens": {"input": 2000, "cache_write": 0, "cache_read": 0, "output": 0},
        }),
    );
}

#[test]
fn chance_follows_the_documents_that_each_rule_can_apply_to() {
    let by_rule = [
        1.0 / 7.0,
        1.0 / 7.0,
        1.0 / 3.0,
        1.0 / 7.0,
        1.0 / 4.0,
        2.0 / 7.0,
    ];
    let chance = by_rule.iter().sum::<f64>() / 6.0;
    assert_has(
        &of_one_trial(vec![solo(hits(1..=9))])["arms"][0]["semantic"],
        json!({"recall": 1, "chance": chance}),
    );
}

#[test]
fn mechanical_hits_are_no_part_of_a_comparison() {
    let figures = of_one_trial(vec![solo(hits([4])), panel(hits(1..=4))]);
    assert_has(
        &figures["comparisons"][0],
        json!({"defects": 6, "extra_hits": 0, "paired": {"tie": true, "p_value": null}}),
    );
}

#[test]
fn repeating_one_corpus_does_not_narrow_the_interval_as_fresh_corpora_do() {
    let paired = |seeds: [u64; 5]| {
        figures(&run(seeds.map(|seed| fresh(seed, 20, 20))))["comparisons"][0]["paired"].clone()
    };
    let (repeated, afresh) = (paired([1; 5]), paired([1, 2, 3, 4, 5]));
    assert_has(&repeated, json!({"trials": 5, "seeds": 1, "defects": 20}));
    assert_has(&afresh, json!({"trials": 5, "seeds": 5, "defects": 100}));
    assert!(repeated["high"].as_f64().unwrap() > 2.0 * afresh["high"].as_f64().unwrap());
}

#[test]
fn with_tools_a_miss_says_how_much_was_read() {
    let seen = [
        "findings/kernel-time.md",
        "findings/mapped-index.md",
        "findings/cache-bypass.md",
    ];
    let reader = AgentRecord {
        seen: Some(seen.map(String::from).into()),
        ..agent(hits([8]))
    };
    let mut run = run([on_notebook(vec![
        arm(Kind::Solo, vec![reader]),
        panel(Vec::new()),
    ])]);
    assert_eq!(
        figures(&run)["arms"][1]["misses"],
        json!({"read_and_missed": 6})
    );
    run.experiment.agents.access = Access::Tools;
    let arms = &figures(&run)["arms"];
    assert_eq!(
        arms[0]["misses"],
        json!({"never_read": 2, "partly_read": 2, "read_and_missed": 1})
    );
    assert_eq!(arms[1]["misses"], json!({"not_observed": 6}));
}

#[test]
fn a_defect_whose_evidence_no_shard_holds_is_not_attainable() {
    let shard = |judge: &[&str], context: &[&str]| {
        let [judge, context] =
            [judge, context].map(|files| files.iter().map(|&file| file.into()).collect());
        let mut agent = agent(Vec::new());
        agent.task.shard = Some(Arc::new(Shard {
            judge,
            context,
            ..Shard::default()
        }));
        agent
    };
    let agents = vec![
        shard(
            &["findings/mapped-index.md", "findings/cache-bypass.md"],
            &["experiments/index-lookups.md"],
        ),
        shard(
            &[
                "findings/random-advice.md",
                "findings/scan-duration.md",
                "findings/kernel-time.md",
            ],
            &[],
        ),
        shard(
            &["experiments/log-scan.md", "sources/mmap-primer.md"],
            &["sources/raw/mmap-primer.txt"],
        ),
    ];
    assert_has(
        &of_one_trial(vec![arm(Kind::Shard, agents)])["arms"][0],
        json!({"attainable_recall": 4.0 / 6.0, "misses": {"unattainable": 2, "read_and_missed": 4}}),
    );
}

#[test]
fn a_lens_is_credited_with_what_only_it_found() {
    let figures = of_one_trial(vec![
        solo(hits([4])),
        panel([hits([4, 5, 7]), vec![false_alarm(3)]].concat()),
    ]);
    let lenses = &figures["arms"][1]["lenses"];
    assert_has(
        &lenses[0],
        json!({"lens": "check-honesty", "hits": 1, "false_positives": 0, "usd_per_hit": 1}),
    );
    assert_has(
        &lenses[2],
        json!({"lens": "evidence-calibration", "hits": 2, "unique_hits": 2, "hits_beyond_baseline": 1, "false_positives": 1}),
    );
    assert_eq!(figures["arms"][0]["lenses"], json!([]));
}

#[test]
fn too_few_votes_remove_hits_and_false_positives_alike() {
    let agents = vec![
        agent([hits([4, 5]), vec![false_alarm(3)]].concat()),
        agent(hits([4])),
    ];
    let mut repeat = arm(Kind::Repeat, agents);
    repeat.arm.min_votes = Some(2);
    assert_has(
        &of_one_trial(vec![repeat])["arms"][0],
        json!({
            "hits": 1, "false_positives": 0, "reports": 4, "merged": 3, "kept": 1, "misses": {"outvoted": 1},
            "by_votes": [{"votes": 1, "hits": 2, "false_positives": 1}, {"votes": 2, "hits": 1, "false_positives": 0}],
        }),
    );
}

#[test]
fn a_verifier_is_charged_with_what_it_removed_and_cost() {
    let mut verified = solo(
        [
            hits([4, 5]),
            vec![false_alarm(2), false_alarm(3), false_alarm(4)],
        ]
        .concat(),
    );
    verified.arm.verifier = true;
    verified.verifiers = vec![agent(Vec::new()), failed(Ending::Refused)];
    verified.refuted = hits([5])
        .into_iter()
        .chain([false_alarm(2), false_alarm(3)])
        .collect();
    assert_has(
        &of_one_trial(vec![verified])["arms"][0],
        json!({
            "status": "incomplete", "hits": 1, "false_positives": 1, "usd": 3, "misses": {"refuted": 1},
            "verifier": {"agents": 2, "failed": 1, "false_positives_removed": 2, "hits_lost": 1, "usd": 2},
        }),
    );
}

#[test]
fn precision_is_a_range_until_a_review_narrows_it() {
    let unkeyed = [2, 3, 4, 5].map(false_alarm);
    let after_review = |accepted: &[usize], dismissed: &[usize]| {
        let verdicts = |indices: &[usize]| {
            indices
                .iter()
                .map(|&index| judged(&unkeyed[index], Some("review")))
                .collect()
        };
        let key = Key {
            partial: true,
            accepted: verdicts(accepted),
            dismissed: verdicts(dismissed),
            ..key::builtin()
        };
        let trial = on_notebook(vec![solo([hits(4..=7), unkeyed.to_vec()].concat())]);
        let arm = figures(&run([TrialRecord {
            key: Some(Arc::new(key)),
            ..trial
        }]))["arms"][0]
            .clone();
        assert_has(
            &arm["precision_before_review"],
            json!({"low": 0.5, "high": 1}),
        );
        arm
    };
    let (before, partly, wholly) = (
        after_review(&[], &[]),
        after_review(&[0], &[1]),
        after_review(&[0], &[1, 2, 3]),
    );
    assert_has(
        &before,
        json!({"unjudged": 4, "false_positives": 0, "precision": null}),
    );
    assert_has(
        &partly,
        json!({"unjudged": 2, "reviewed": 2, "precision": 0.75, "precision_estimated": true}),
    );
    assert_has(
        &wholly,
        json!({"unjudged": 0, "reviewed": 4, "precision": 0.625, "precision_estimated": false}),
    );
    assert_eq!(
        wholly["precision_interval"],
        json!(crate::scoring::stats::proportion_interval(5, 8))
    );
}
