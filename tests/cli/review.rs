use std::fs;

use serde_json::{Value, json};

use crate::support::wiki::Wiki;
use crate::support::{Ran, assert_has, run, run_with_input};

const KEY: &str = r#"version = 1
partial = true
[[defect]]
id = "D1"
rule = "contradiction"
at = [{ file = "planted.md" }]
"#;
const VERDICTS: &str = ".fanaudit/verdicts.toml";

/// Each arm of `first` has one hit and three unjudged findings.
fn wiki() -> Wiki {
    let wiki = Wiki::new(&[
        ("planted.md", "Planted WRONG\n"),
        ("a.md", "# A\n\nFirst WRONG\n\nSecond WRONG\n"),
        ("b.md", "# B\n\nThird WRONG cites c.md 1\n"),
        ("c.md", "The port is 80.\n"),
    ]);
    fs::write(wiki.root().join("key.toml"), KEY).unwrap();
    measure(&wiki, "first");
    wiki
}

fn measure(wiki: &Wiki, out: &str) -> Value {
    let line = format!(
        "run --corpus notes --key key.toml --lenses builtin:general --format json --out {out}"
    );
    wiki.with_model(&line, &wiki.model("contradiction"))
        .exits(0)
        .json()
}

fn review(wiki: &Wiki, flags: &str, answers: &str) -> Ran {
    run_with_input(wiki.root(), &format!("review {flags}"), answers)
}

/// Of every arm: accepted, false positives, unjudged.
#[track_caller]
fn assert_counts(report: &Value, expected: [u64; 3]) {
    for arm in report["arms"].as_array().unwrap() {
        assert_eq!(
            [&arm["accepted"], &arm["false_positives"], &arm["unjudged"]],
            expected
        );
    }
}

fn report(wiki: &Wiki) -> Value {
    wiki.run("report first --format json").exits(0).json()
}

#[test]
fn each_finding_is_asked_once_and_nothing_shows_the_arm() {
    let wiki = wiki();
    assert_counts(&report(&wiki), [0, 0, 3]);
    let text = review(&wiki, "first", "y\nn\ny\n").exits(0).stdout;
    let (asked, summary) = text.split_once("Saved 3 verdicts").unwrap();
    for part in [
        "3 | First WRONG",
        "1 | The port is 80.",
        "The rule: No two",
        "Finding 3 of 3",
    ] {
        assert_has(asked, part);
    }
    assert!(
        ["solo", "panel", "Planted"]
            .iter()
            .all(|word| !asked.contains(word))
    );
    assert_has(summary, "75%");

    let report = report(&wiki);
    assert_counts(&report, [2, 1, 0]);
    assert_eq!(report["arms"][0]["precision"], 0.75);
    assert_eq!(
        report["arms"][0]["precision_before_review"],
        json!({"low": 0.25, "high": 1.0})
    );
    assert_has(
        &review(&wiki, "first", "").exits(0).stdout,
        "Nothing is left",
    );
}

#[test]
fn the_seed_decides_the_order_and_a_list_saves_nothing() {
    let wiki = wiki();
    let list = |seed: u64| {
        wiki.run(&format!("review first --list --seed {seed}"))
            .exits(0)
            .stdout
    };
    let first = list(1);
    assert!((2..8).any(|seed| list(seed) != first));
    assert!(!wiki.root().join(VERDICTS).exists());
    let card = first.split("Finding 2").next().unwrap().trim_end();
    assert!(
        review(&wiki, "first", "q\n")
            .exits(0)
            .stdout
            .starts_with(card)
    );
}

#[test]
fn a_review_can_skip_undo_stop_and_go_on() {
    let wiki = wiki();
    let summary = review(
        &wiki,
        "first --format json",
        "\u{feff}u\r\nYes\r\n\r\nu\nm\nN\ns\nq\ny\n",
    )
    .exits(0)
    .json();
    assert_eq!([&summary["saved"], &summary["left"]], [1, 2]);
    assert!(summary["arms"].is_null());
    assert_counts(&report(&wiki), [0, 1, 2]);
    assert_has(
        &review(&wiki, "first", "y\nmaybe\ny\n").exits(2).stderr,
        "line 2 of stdin",
    );
    assert_counts(&report(&wiki), [1, 1, 1]);
}

#[test]
fn verdicts_follow_moved_lines_and_lapse_with_their_text_or_evidence() {
    let wiki = wiki();
    review(&wiki, "first", "y\ny\ny\n").exits(0);
    wiki.write("a.md", "# A\n\nNew.\n\nSecond WRONG\n\nFirst WRONG\n");
    assert_counts(&measure(&wiki, "elsewhere/moved"), [3, 0, 0]);
    let from_afar = run(
        &wiki.root().join("notes"),
        &["report", "../elsewhere/moved", "--format", "json"],
    );
    assert_counts(&from_afar.exits(0).json(), [3, 0, 0]);
    wiki.write("a.md", "# A\n\nAnother WRONG\n\nSecond WRONG\n");
    wiki.write("c.md", "The port is 81.\n");
    assert_counts(&measure(&wiki, "edited"), [1, 0, 2]);
}

#[test]
fn verdicts_hold_in_fresh_plantings() {
    let wiki = Wiki::new(&[]);
    wiki.run("generate --docs 24 --defects 1 --seed 1 --out notes --key unused.toml")
        .exits(0);
    wiki.write("aside.md", "# Aside\n\nA real WRONG\n");
    let plant = |seed: u64| {
        let line = format!(
            "run --plant notes --defects 3 --no-checks --trials 2 --seed {seed} --out run{seed} --format json"
        );
        wiki.with_model(&line, &wiki.model("unmarked-contradiction"))
            .exits(0)
            .json()
    };
    assert_counts(&plant(1), [0, 0, 2]);
    assert_has(
        &review(&wiki, "run1", "y\n").exits(0).stdout,
        "Finding 1 of 1",
    );
    assert_counts(&plant(2), [2, 0, 0]);
}

#[test]
fn a_sampled_hit_is_reported_and_changes_no_score() {
    let wiki = wiki();
    let text = review(&wiki, "first --hits 5 --by model-labelled", "n\nn\nn\nn\n")
        .exits(0)
        .stdout;
    assert_has(&text, "Planted WRONG");
    let report = report(&wiki);
    assert_counts(&report, [0, 3, 0]);
    assert_eq!(report["arms"][0]["hits"], 1);
    assert_has(
        report["note"].as_str().unwrap(),
        "model-labelled. The reasoning held in 0 of 1 sampled hit",
    );
    assert_eq!(wiki.run("review first --hits 5 --list").exits(0).stdout, "");
}

#[test]
fn another_file_of_verdicts_applies_only_where_it_is_named() {
    let wiki = wiki();
    review(&wiki, "first --verdicts mine.toml", "y\ny\ny\n").exits(0);
    assert_counts(&report(&wiki), [0, 0, 3]);
    assert_counts(
        &wiki
            .run("report first --verdicts mine.toml --format json")
            .json(),
        [3, 0, 0],
    );
    assert_counts(&measure(&wiki, "second --verdicts mine.toml"), [3, 0, 0]);
}

#[test]
fn a_file_that_holds_no_verdicts_is_refused_and_left_alone() {
    let wiki = wiki();
    fs::write(wiki.root().join("later.toml"), "version = 2\n").unwrap();
    for (file, complaint) in [("later.toml", "version 2"), ("key.toml", "unknown field")] {
        let flags = format!("first --verdicts {file}");
        assert_has(&review(&wiki, &flags, "y\n").exits(2).stderr, complaint);
        assert_has(
            &wiki.audit(&format!("--verdicts {file}")).exits(2).stderr,
            complaint,
        );
    }
    assert_eq!(
        fs::read_to_string(wiki.root().join("key.toml")).unwrap(),
        KEY
    );
}

#[test]
fn the_exported_arm_audits_without_what_was_dismissed() {
    let wiki = wiki();
    review(&wiki, "first", "n\nn\nn\n").exits(0);
    wiki.run("report first --export-arm winner.toml").exits(0);
    let text = wiki
        .run("audit notes --arm winner.toml --out audit")
        .exits(1)
        .stdout;
    assert_has(&text, "3 dismissed in review");
    assert_has(&text, "failed with 1 finding.");
    review(&wiki, "audit", "n\n").exits(0);
    wiki.run("audit notes --arm winner.toml").exits(0);
}

#[test]
fn in_an_audit_a_dismissal_hides_only_the_words_that_were_judged() {
    let wiki = Wiki::new(&[("a.md", "The longer one is WRONG\nShort WRONG\n")]);
    wiki.audit("--out first").exits(1);
    let summary = review(&wiki, "first --format json", "n\nq\n")
        .exits(0)
        .json();
    assert_eq!([&summary["saved"], &summary["left"]], [1, 1]);
    let audit = wiki.audit("--format json").exits(1).json();
    assert_eq!(
        [&audit["findings"], &audit["suppressed"]].map(|it| it.as_array().unwrap().len()),
        [1, 1]
    );
    assert_has(
        &review(&wiki, "first", "n\n").exits(0).stdout,
        "Nothing is left",
    );
    assert_has(&wiki.audit("").exits(0).stdout, "2 dismissed in review");

    wiki.write("a.md", "The longer one is WRONG\nShort WRONG\nNew WRONG\n");
    let audit = wiki.audit("--format json").exits(1).json();
    assert_eq!(audit["findings"][0]["quote"], "New WRONG");
}

#[test]
fn in_an_audit_one_dismissal_settles_both_sides_of_a_pair() {
    let wiki = Wiki::new(&[
        ("a.md", "One WRONG cites b.md 1\n"),
        ("b.md", "Two WRONG cites a.md 1\n"),
    ]);
    wiki.audit("--out first").exits(1);
    assert_has(
        &review(&wiki, "first", "n\n").exits(0).stdout,
        "Nothing is left",
    );
    wiki.audit("").exits(0);
    wiki.write(
        "b.md",
        "Two WRONG cites a.md 1\n\nThree WRONG cites a.md 1\n",
    );
    let audit = wiki.audit("--format json").exits(1).json();
    assert_eq!(audit["findings"][0]["line"], 3);
}
