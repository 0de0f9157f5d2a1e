//! The runs in `results/` still open, and score as the docs say.

use serde_json::{Value, json};

use crate::support::{folder, run, shipped};

fn report(name: &str) -> Value {
    let path = shipped("results").join(name);
    let command = [
        "report",
        path.to_str().unwrap(),
        "--no-html",
        "--format",
        "json",
    ];
    run(folder(&[]).path(), &command).exits(0).json()
}

#[test]
fn every_recorded_run_scores_as_it_did() {
    let hits_and_false_positives = [
        ("clean-notebooks", json!([[0, 0], [0, 0]])),
        ("govuk-ops-shards.json", json!([[85, 10], [101, 11]])),
        (
            "govuk-ops-shards-smaller-context.json",
            json!([[79, 14], [100, 14]]),
        ),
        ("govuk-ops.json", json!([[77, 13], [111, 26], [118, 32]])),
        ("context-command", json!([[10, 0], [10, 0], [10, 0]])),
        ("context-judgment", json!([[5, 0], [5, 0], [5, 1]])),
        ("generated-distant", json!([[30, 0]])),
        ("generated-large", json!([[30, 0]])),
        ("generated-subtle", json!([[30, 0]])),
        ("notebook-frontier", json!([[27, 0], [27, 0]])),
        ("notebook-local", json!([[0, 2], [1, 5]])),
        ("pilot-sweep", json!([[90, 0], [90, 0], [90, 0], [88, 0]])),
    ];
    for (name, expected) in hits_and_false_positives {
        let report = report(name);
        let arms = report["arms"].as_array().unwrap().iter();
        let counts: Value = arms
            .map(|arm| json!([arm["hits"], arm["false_positives"]]))
            .collect();
        assert_eq!(counts, expected, "{name}");
    }
}
