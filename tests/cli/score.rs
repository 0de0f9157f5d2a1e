use serde_json::{Value, json};

use crate::support::auditor::finding;
use crate::support::{Ran, folder, run, shipped};

/// One finding for each defect, from D1 to D9.
pub fn perfect() -> Vec<Value> {
    vec![
        finding("dangling-link", "experiments/index-lookups.md", 3),
        finding("missing-check", "findings/cache-bypass.md", 2),
        finding("orphan-experiment", "experiments/fsync-batches.md", 2),
        finding("over-scope", "findings/mapped-index.md", 3),
        finding("overconfidence", "findings/random-advice.md", 4),
        finding("unfaithful-summary", "sources/mmap-primer.md", 8),
        finding("false-green-check", "findings/kernel-time.md", 5),
        finding("raw-interpretation", "experiments/log-scan.md", 10),
        finding("unmarked-contradiction", "findings/scan-duration.md", 2),
    ]
}

fn reply(findings: &[Value]) -> String {
    json!({ "findings": findings }).to_string()
}

fn scored(text: &str) -> Ran {
    run(
        folder(&[("found.json", text)]).path(),
        &["score", "--format", "json", "found.json"],
    )
}

#[test]
fn a_perfect_auditor_scores_nine_and_a_silent_one_none() {
    let score = scored(&reply(&perfect())).exits(0).json();
    assert_eq!(
        [&score["defects"], &score["hits"], &score["false_positives"]],
        [9, 9, 0]
    );
    assert_eq!(score["missed"], json!([]));
    let score = scored(&reply(&[])).exits(0).json();
    assert_eq!(
        (&score["hits"], &score["precision"]),
        (&json!(0), &Value::Null)
    );
    assert_eq!(score["missed"].as_array().unwrap().len(), 9);
}

#[test]
fn the_output_of_lint_scores_the_mechanical_defects() {
    let lint = run(
        &shipped(""),
        &["lint", "corpora/notebook", "--format", "json"],
    )
    .exits(1);
    assert_eq!(
        scored(&lint.stdout).exits(0).json()["missed"],
        json!(["D4", "D5", "D6", "D7", "D8", "D9"])
    );
}

#[test]
fn an_invented_quote_is_rejected_with_its_reason() {
    let mut findings = perfect();
    findings[3]["quote"] = "scope: universal".into();
    let ran = scored(&reply(&findings)).exits(0);
    assert_eq!([&ran.json()["hits"], &ran.json()["rejected"]], [8, 1]);
    assert!(
        ran.stderr
            .contains("found.json: rejected finding 4: the quote is not in"),
        "{ran:?}"
    );
}

#[test]
fn each_file_is_one_auditor_in_any_order() {
    let (all, some) = (reply(&perfect()), reply(&perfect()[3..4]));
    let dir = folder(&[("a.json", &all), ("b.json", &some)]);
    let forwards = run(dir.path(), &["score", "a.json", "b.json"])
        .exits(0)
        .stdout;
    assert_eq!(
        forwards,
        run(dir.path(), &["score", "b.json", "a.json", "./b.json"])
            .exits(0)
            .stdout
    );
    let twice: Vec<_> = forwards
        .lines()
        .filter(|line| line.starts_with(" hit") && line.ends_with(" 2"))
        .collect();
    assert!(
        twice.len() == 1 && twice[0].contains("over-scope"),
        "{forwards}"
    );
}

#[test]
fn a_file_saved_on_windows_scores_the_same() {
    let clean = serde_json::to_string_pretty(&json!({"findings": perfect()})).unwrap();
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    assert_eq!(
        scored(&saved).exits(0).stdout,
        scored(&clean).exits(0).stdout
    );
}

#[test]
fn a_file_that_cannot_be_parsed_is_an_error_and_never_a_score_of_zero() {
    let deep = format!("{{\"findings\": {}", "[".repeat(100_000));
    for (text, cause) in [
        ("", "no JSON object"),
        ("{}", "no `findings` list"),
        ("\n{\"findings\": [,]}", "line 2"),
        (&deep, "recursion limit"),
    ] {
        let ran = scored(text).exits(2);
        assert!(
            ran.stdout.is_empty()
                && ran.stderr.contains("found.json")
                && ran.stderr.contains(cause),
            "{ran:?}"
        );
    }
}
