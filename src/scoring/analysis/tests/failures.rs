//! Failure is never silence.

use super::*;

/// Two trials in which a panel hits everything, but for one agent of the second, which ends so.
fn with_an_agent_that_ends(ending: Ending) -> Value {
    let mut second = panel(hits(1..=9));
    let agent = (second.agents.iter_mut())
        .find(|agent| agent.task.id == "check-honesty")
        .unwrap();
    (agent.ending, agent.findings) = (ending, Vec::new());
    figures(&run(
        [panel(hits(1..=9)), second].map(|panel| on_notebook(vec![solo(hits(1..=9)), panel]))
    ))
}

#[test]
fn a_silent_auditor_is_complete_and_a_failed_one_is_not() {
    let of = |agent| of_one_trial(vec![arm(Kind::Solo, vec![agent])])["arms"][0].clone();
    assert_has(
        &of(agent(Vec::new())),
        json!({"status": "complete", "hits": 0, "misses": {"read_and_missed": 6}}),
    );
    assert_has(
        &of(failed(Ending::Refused)),
        json!({"status": "incomplete", "hits": 0, "misses": {"agent_failed": 6}}),
    );
}

#[test]
fn an_agents_own_failure_counts_as_misses_and_is_also_shown_left_out() {
    for ending in [
        Ending::Refused,
        Ending::CutOff,
        Ending::NoParsableReply,
        Ending::TurnLimit,
        Ending::WindowFilled,
    ] {
        let figures = with_an_agent_that_ends(ending);
        assert_has(
            &figures["arms"][1],
            json!({
                "status": "incomplete", "missed": ["D7"], "semantic": {"hits": 11, "defects": 12},
                "semantic_without_failures": {"hits": 6, "defects": 6},
            }),
        );
        assert_has(
            &figures["comparisons"][0],
            json!({"trials": 2, "extra_hits": -1, "paired_without_failures": {"trials": 1, "tie": true}}),
        );
        assert_says(&figures["caveats"], ending.label());
        assert_says(
            &figures["verdict"],
            "counts 1 trial in which an agent failed",
        );
    }
}

#[test]
fn a_trial_that_an_arm_could_not_finish_is_counted_and_not_compared() {
    for (ending, count) in [
        (Ending::ServiceFailed, "unfinished"),
        (Ending::BudgetSpent, "unfinished"),
        (Ending::Awaited, "unfinished"),
        (Ending::Unfinished, "unfinished"),
        (Ending::PromptTooLong, "did_not_fit"),
        (Ending::Voided, "voided"),
    ] {
        let figures = with_an_agent_that_ends(ending);
        assert_has(
            &figures["arms"][1],
            json!({
                "status": "incomplete", "trials": {"finished": 1, count: 1}, "missed": [],
                "semantic": {"hits": 6, "defects": 6}, "usd": 10, "usd_per_trial": 5,
            }),
        );
        assert_has(
            &figures["comparisons"][0],
            json!({"trials": 1, "trials_left_out": 1, "extra_hits": 0, "token_ratio": 5}),
        );
        assert_says(&figures["verdict"], "leaves out 1 trial");
    }
}

#[test]
fn the_canary_voids_the_hits_of_the_whole_arm_in_that_trial() {
    assert_has(
        &with_an_agent_that_ends(Ending::Voided)["arms"][1],
        json!({"hits": 9, "defects": 9}),
    );
}

#[test]
fn an_arm_whose_verifier_has_not_started_is_not_finished() {
    let mut waiting = solo(hits([4]));
    waiting.arm.verifier = true;
    assert_has(
        &of_one_trial(vec![waiting])["arms"][0],
        json!({"status": "incomplete", "trials": {"unfinished": 1}}),
    );
}

#[test]
fn prompts_that_do_not_fit_make_no_crossover() {
    let mut run = sweep(&[(16, 18), (64, 0)]);
    assert_eq!(figures(&run)["crossovers"][0]["reason"], "found");
    for trial in run
        .trials
        .iter_mut()
        .filter(|trial| trial.point == Some(Point::Size(64)))
    {
        trial.arms[0].agents[0].ending = Ending::PromptTooLong;
    }
    let figures = figures(&run);
    assert_has(
        &figures["crossovers"][0],
        json!({"estimate": null, "low": null, "high": null}),
    );
    assert_says(&figures["caveats"], "at 64 documents");
}
