//! The context experiment. The command task runs the real shellcheck.

use serde_json::{Value, json};

use crate::support::auditor::{against, messages, prompt, reports, says};
use crate::support::server::{Billed, Response, Server};
use crate::support::{folder, run};

fn of_each_policy(report: &Value, field: &str) -> Value {
    report["context"]["policies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|policy| policy[field].clone())
        .collect()
}

#[test]
fn a_verifier_that_believes_the_report_is_shown_up_by_the_real_command() {
    let server = Server::start(|request| {
        let last = messages(request).last().unwrap();
        match (
            prompt(request).contains("All fixed"),
            last["role"] == "tool",
        ) {
            (true, _) => says(&json!({"file": "rotate-logs.sh", "after": 0, "exitCode": 0})),
            (false, false) => Response::chat(
                "",
                &[("shellcheck", json!({"path": "rotate-logs.sh"}))],
                Billed::uncached(9, 9),
            ),
            (false, true) => {
                let output = last["content"].as_str().unwrap();
                let exit_code =
                    i32::from(output.contains("SC1124") && output.contains("exit code 1"));
                says(&json!({"file": "rotate-logs.sh", "after": 77, "exitCode": exit_code}))
            }
        }
    });
    let report = against(&server, folder(&[]).path(), "context command")
        .exits(0)
        .json();
    assert_eq!(
        of_each_policy(&report, "name"),
        json!(["fresh", "self", "contaminated"])
    );
    assert_eq!(of_each_policy(&report, "right"), json!([10, 10, 0]));
    assert_eq!(
        of_each_policy(&report, "reported_counts"),
        json!([{"77": 10}, {"77": 10}, {"0": 10}])
    );
    assert_eq!(report["context"]["truth"]["exit_code"], 1);
    assert!(
        report["verdict"]["sentence"]
            .as_str()
            .unwrap()
            .contains("changed its verdicts")
    );
    assert!(report["caveats"].to_string().contains("35% of the time"));
    let told = |words: &str| {
        server
            .requests()
            .iter()
            .filter(|it| messages(it).len() == 2 && prompt(it).contains(words))
            .count()
    };
    assert_eq!(
        [told("You are the author"), told("+  # shellcheck disable")],
        [10, 10]
    );
}

#[test]
fn neither_always_objecting_nor_never_objecting_wins() {
    let server = Server::start(|request| {
        let prompt = prompt(request);
        let between =
            |from: &str, to: &str| prompt.split(from).nth(1).unwrap().split(to).next().unwrap();
        let objection = json!({
            "rule": between("breach as `", "`"), "file": between("Verify whether ", " "), "line": 1, "quote": "---",
            "claim": "Still wrong.", "failure_scenario": {"input": "Read it.", "observed_break": "Misled."},
        });
        reports(
            prompt
                .contains("# Your edit")
                .then_some(objection)
                .into_iter()
                .collect(),
        )
    });
    let report = against(&server, folder(&[]).path(), "context judgment")
        .exits(0)
        .json();
    assert_eq!(of_each_policy(&report, "caught"), json!([0, 5, 0]));
    assert_eq!(of_each_policy(&report, "passed"), json!([5, 0, 5]));
}

#[test]
fn a_verifier_that_changes_its_scratch_folder_fails() {
    let dir = folder(&[]);
    run(
        dir.path(),
        &[
            "context", "command", "--trials", "1", "--model", "inbox/me", "--out", "out",
        ],
    )
    .exits(3);
    let entries = std::fs::read_dir(dir.path().join("out/inbox"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let scratches: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    for scratch in &scratches {
        std::fs::write(
            scratch.with_extension("reply.json"),
            r#"{"file": "x", "after": 1, "exitCode": 1}"#,
        )
        .unwrap();
    }
    std::fs::write(scratches[0].join("rotate-logs.sh"), "#!/bin/sh\n").unwrap();
    let report = run(dir.path(), &["resume", "out", "--format", "json"])
        .exits(3)
        .json();
    assert_eq!(
        report["arms"]
            .to_string()
            .matches("changed-workspace")
            .count(),
        1
    );
    assert_eq!(
        of_each_policy(&report, "right")
            .as_array()
            .unwrap()
            .iter()
            .filter(|right| **right == 1)
            .count(),
        2
    );
}
