//! Whether fan-out pays.

use super::*;

fn ten_trials(solo_hits: usize, panel_hits: usize) -> RunRecord {
    run((1..=10).map(|seed| fresh(seed, solo_hits, panel_hits)))
}

#[test]
fn the_whole_interval_must_lie_on_one_side_of_the_margin() {
    for (solo_hits, answer, winner) in [
        (10, "pays", "panel"),
        (16, "undecided", "solo"),
        (18, "does-not-pay", "solo"),
    ] {
        assert_has(
            &figures(&ten_trials(solo_hits, 18))["verdict"],
            json!({"answer": answer, "winner": winner}),
        );
    }
}

#[test]
fn the_largest_gain_wins_and_the_verdict_names_the_other_arms_that_pay() {
    let trials = (1..=10).map(|seed| {
        let mut trial = fresh(seed, 6, 16);
        let generalists = fresh(seed, 20, 0).arms.remove(0).agents;
        trial.arms.push(arm(Kind::Repeat, generalists));
        trial
    });
    let verdict = &figures(&run(trials))["verdict"];
    assert_eq!(verdict["winner"], "repeat");
    assert_says(&verdict["sentence"], "find less or cost more: panel.");
}

#[test]
fn one_perfect_trial_decides_nothing_and_says_that_it_is_one() {
    let verdict = &of_one_trial(vec![solo(hits(1..=9)), panel(hits(1..=9))])["verdict"];
    assert_eq!(verdict["answer"], "undecided");
    assert_says(&verdict["sentence"], "only one trial");
}

#[test]
fn hits_that_come_of_flagging_everything_do_not_pay() {
    let mut run = ten_trials(10, 0);
    for trial in &mut run.trials {
        let everything = trial
            .corpus
            .documents()
            .map(|file| finding("over-scope", file, 1));
        trial.arms[1].agents[0].findings = everything.collect();
    }
    assert_has(
        &figures(&run)["comparisons"][0],
        json!({"extra_hits": 100, "answer": "does-not-pay"}),
    );
}

#[test]
fn a_gain_pays_only_at_a_known_price_within_the_limit() {
    // Eight extra hits a trial cost four dollars.
    let mut run = ten_trials(10, 18);
    for (limit, answer) in [(0.5, "pays"), (0.49, "undecided"), (0.2, "does-not-pay")] {
        run.experiment.thresholds.max_usd_per_hit = Some(limit);
        assert_eq!(figures(&run)["verdict"]["answer"], answer, "{limit}");
    }
    run.experiment.thresholds.max_usd_per_hit = Some(100.0);
    run.trials[0].arms[0].agents[0].calls[0].usd = None;
    assert_eq!(figures(&run)["verdict"]["answer"], "undecided");
}

#[test]
fn arms_that_differ_in_stance_or_model_are_confounded() {
    let mut run = ten_trials(10, 18);
    assert_eq!(figures(&run)["comparisons"][0]["confounded_by"], json!([]));
    run.experiment.arms[1].stance = Some("Assume that violations exist.".into());
    run.trials[0].arms[1].model = Some("compat/other".into());
    let figures = figures(&run);
    assert_eq!(
        figures["comparisons"][0]["confounded_by"],
        json!(["model", "stance"])
    );
    assert_says(&figures["verdict"]["sentence"], "confounded");
}

#[test]
fn a_dividing_arm_is_also_set_against_repeat() {
    let repeat = arm(Kind::Repeat, vec![agent(Vec::new())]);
    assert_has(
        &of_one_trial(vec![panel(Vec::new()), repeat, solo(Vec::new())])["comparisons"],
        json!([{"arm": "panel", "against": "solo"}, {"arm": "repeat", "against": "solo"}, {"arm": "panel", "against": "repeat"}]),
    );
}

#[test]
fn a_crossover_lies_between_the_sizes_around_it_and_is_priced_at_the_next() {
    let figures = figures(&sweep(&[(16, 19), (64, 18), (256, 10)]));
    let crossover = &figures["crossovers"][0];
    assert_has(
        crossover,
        json!({
            "arm": "panel", "axis": "size", "reason": "found", "answer": "pays",
            "cost": {"point": {"size": 256}, "extra_hits": 80, "usd_per_extra_hit": 0.5},
        }),
    );
    // The gain rises from 0 to 0.4, on a logarithmic axis.
    let expected = 64.0 * 4f64.powf(0.1 / 0.4);
    assert!(
        (crossover["estimate"].as_f64().unwrap() - expected).abs() < 0.01,
        "{crossover}"
    );
    assert_says(&figures["verdict"]["sentence"], "about 91 documents");
}

#[test]
fn a_sweep_of_models_has_paired_differences_and_no_crossover() {
    let trials = (1..=10).flat_map(|seed| {
        [("strong", 18), ("weak", 8)].map(|(model, solo_hits)| TrialRecord {
            point: Some(Point::Model(model.into())),
            ..fresh(seed, solo_hits, 18)
        })
    });
    assert_has(
        &figures(&run(trials)),
        json!({
            "crossovers": [], "verdict": {"answer": "pays", "model": "weak"},
            "points": [{"comparisons": [{"extra_hits": 0}]}, {"comparisons": [{"extra_hits": 100}]}],
        }),
    );
}

#[test]
fn a_silent_arm_has_no_crossover_against_a_guesser() {
    let mut run = sweep(&[(16, 0), (64, 0)]);
    for trial in &mut run.trials {
        let most = trial
            .corpus
            .documents()
            .skip(15)
            .map(|file| finding("over-scope", file, 1));
        trial.arms[0].agents[0].findings = most.collect();
        trial.arms[1]
            .agents
            .iter_mut()
            .for_each(|agent| agent.findings.clear());
    }
    assert_has(
        &figures(&run)["crossovers"][0],
        json!({"reason": "none-in-range", "answer": "does-not-pay"}),
    );
}

#[test]
fn the_cheaper_of_two_arms_that_pay_wins_when_it_is_within_the_margin() {
    let trials = (1..=10).map(|seed| {
        let mut trial = fresh(seed, 6, 19);
        trial
            .arms
            .push(arm(Kind::Repeat, fresh(seed, 18, 0).arms.remove(0).agents));
        trial
    });
    assert_eq!(figures(&run(trials))["verdict"]["winner"], "repeat");
}

/// Each model with the hits of solo and the panel, and the tokens of each of its calls.
fn sweep_of_models(seeds: u64, models: &[(&str, usize, usize, u64)]) -> RunRecord {
    run((1..=seeds).flat_map(|seed| {
        models
            .iter()
            .map(move |&(model, solo_hits, panel_hits, tokens)| {
                let mut trial = fresh(seed, solo_hits, panel_hits);
                trial.point = Some(Point::Model(model.into()));
                for agent in trial.arms.iter_mut().flat_map(|arm| &mut arm.agents) {
                    agent.calls = vec![call(tokens)];
                }
                trial
            })
    }))
}

#[test]
fn a_sweep_of_models_exports_what_finds_most_for_its_cost() {
    // A panel makes five calls.
    for (weak_panel_hits, weak_tokens, arm, model) in [
        (19, 1000, "solo", "strong"),
        (19, 100, "panel", "weak"),
        (15, 100, "solo", "strong"),
    ] {
        let run = sweep_of_models(
            10,
            &[
                ("strong", 20, 20, 1000),
                ("weak", 5, weak_panel_hits, weak_tokens),
            ],
        );
        assert_has(
            &figures(&run)["verdict"]["export"],
            json!({"arm": arm, "model": model, "is_default": false}),
        );
        assert_eq!(analyse(&run).model_for("solo").unwrap(), "strong");
    }
    let undecided = sweep_of_models(1, &[("strong", 20, 20, 1000), ("weak", 5, 6, 100)]);
    assert_has(
        &figures(&undecided)["verdict"]["export"],
        json!({"arm": "solo", "model": "strong", "is_default": true}),
    );
}

#[test]
fn a_cheap_model_that_flags_everything_is_not_exported() {
    let mut run = sweep_of_models(2, &[("guesser", 0, 0, 10), ("strong", 18, 18, 1000)]);
    for trial in run.trials.iter_mut().step_by(2) {
        let everything = trial
            .corpus
            .documents()
            .map(|file| finding("over-scope", file, 1));
        trial.arms[0].agents[0].findings = everything.collect();
    }
    assert_eq!(figures(&run)["verdict"]["export"]["model"], "strong");
}
