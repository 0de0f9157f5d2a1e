use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use crate::support::{folder, run, run_line, shipped};
use crate::verify::note;

#[derive(Deserialize)]
struct Fixture {
    files: BTreeMap<String, String>,
    check: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    proof: String,
    run: String,
    needs: Option<String>,
}

fn is_installed(program: &str) -> bool {
    let folders = ["/usr/local/bin", "/usr/bin", "/opt/homebrew/bin"];
    (folders.iter()).any(|folder| std::path::Path::new(folder).join(program).exists())
}

fn assert_proofs(fixture: &str) {
    let text = std::fs::read_to_string(shipped(fixture)).unwrap();
    let Fixture {
        mut files,
        mut check,
    } = toml::from_str(&text).unwrap();
    check.retain(|case| case.needs.as_deref().is_none_or(is_installed));
    let path = |case: &Case| format!("findings/{}.md", case.name);
    files.extend(check.iter().map(|case| (path(case), note(&case.run))));
    let files: Vec<_> = files.iter().map(|(a, b)| (&**a, &**b)).collect();
    let dir = folder(&files);

    let report = run(dir.path(), &["verify", ".", "--prove", "--format", "json"]);
    let report = report.exits(1).json();
    let results = report["checks"].as_array().unwrap();
    assert_eq!(results.len(), check.len());
    let wrong = check.iter().filter_map(|case| {
        let result = results.iter().find(|result| result["file"] == path(case))?;
        (result["proof"] != case.proof).then(|| format!("not {}: {result}", case.proof))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn thirty_varied_checks_get_their_proofs() {
    assert_proofs("tests/fixtures/checks.toml");
}

/// The notes with a planted false green, and those that proving flags, in a generated notebook.
fn planted_and_flagged(seed: u32, difficulty: &str) -> [BTreeSet<String>; 2] {
    let dir = folder(&[]);
    let generate =
        format!("generate --docs 16 --seed {seed} --difficulty {difficulty} --out n --key k.toml");
    run_line(dir.path(), &generate).exits(0);
    let key = std::fs::read_to_string(dir.path().join("k.toml")).unwrap();
    let key: Value = toml::from_str(&key).unwrap();
    let defects = key["defect"].as_array().unwrap().iter();
    let planted = defects.filter(|defect| defect["rule"] == "false-green-check");
    let file = |place: &Value| place["file"].as_str().unwrap().to_owned();
    let planted = planted.map(|defect| file(&defect["at"][0])).collect();

    let report = run(dir.path(), &["verify", "n", "--prove", "--format", "json"]).json();
    let checks = report["checks"].as_array().unwrap().iter();
    let not_proven = checks.filter(|check| check["status"] != "skip" && check["proof"] != "proven");
    let flagged = not_proven.map(|check| {
        let proof = check["proof"].as_str().unwrap();
        assert_ne!(proof, "unproven", "seed {seed}: {check}");
        file(check)
    });
    [planted, flagged.collect()]
}

#[test]
fn twenty_generated_notebooks_have_their_false_greens_flagged_and_no_other() {
    for seed in 1..=20 {
        let [planted, flagged] = planted_and_flagged(seed, "blunt");
        assert!(!planted.is_empty());
        assert_eq!(flagged, planted, "seed {seed}");
    }
}

#[test]
fn a_check_that_can_fail_is_proven_even_if_it_tests_the_wrong_claim() {
    for difficulty in ["subtle", "distant"] {
        let [planted, flagged] = planted_and_flagged(1, difficulty);
        assert!(!planted.is_empty() && flagged.is_empty(), "{flagged:?}");
    }
}

/// The result for a note with these front matter lines, beside `data.txt`.
fn proof_of(front_matter: &str, data: &[u8], code: i32) -> Value {
    let dir = folder(&[("findings/a.md", &format!("---\n{front_matter}\n---\n# A\n"))]);
    std::fs::write(dir.path().join("data.txt"), data).unwrap();
    let ran = run(dir.path(), &["verify", ".", "--prove", "--format", "json"]);
    assert_eq!(std::fs::read(dir.path().join("data.txt")).unwrap(), data);
    ran.exits(code).json()["checks"][0].clone()
}

#[test]
fn a_proof_names_the_edit_that_shows_it() {
    let result = proof_of("check: grep -q 'gas 412' data.txt", b"kiln\ngas 412\n", 0);
    assert_eq!(result["proof"], "proven");
    assert!(result["detail"].as_str().unwrap().ends_with("data.txt:2"));
}

#[test]
fn checks_on_size_and_on_what_is_absent_are_proven() {
    let rows = "1,fast\n".repeat(200);
    let cases = [
        ("test $(wc -l < data.txt) -gt 100", &*rows),
        ("test $(cat data.txt) -ne 7", "42\n"),
        ("'! grep -Eq \"[0-9]{4}-[0-9]{2}\" data.txt'", "undated\n"),
    ];
    for (check, data) in cases {
        let result = proof_of(&format!("check: {check}"), data.as_bytes(), 0);
        assert_eq!(result["proof"], "proven", "{check}");
    }
}

#[test]
fn json_on_one_line_is_edited_as_json() {
    let cases = [
        ("jq -e '.errors == []'", "proven", 0),
        ("jq -e '.winner == \"gas\"'", "proven", 0),
        ("jq .winner", "cannot-fail", 1),
    ];
    for (check, proof, code) in cases.into_iter().filter(|_| is_installed("jq")) {
        let json = br#"{"errors":[],"winner":"gas"}"#;
        let result = proof_of(&format!("check: {check} data.txt"), json, code);
        assert_eq!(result["proof"], proof, "{check}");
    }
}

#[test]
fn a_control_replaces_the_edits() {
    let cases = [
        ("echo slow > data.txt", "proven", 0),
        ("echo more >> data.txt", "cannot-fail", 1),
        ("exit 3", "unproven", 0),
        ("cat data.txt", "unproven", 0),
    ];
    for (control, proof, code) in cases {
        let front_matter = format!("check: grep -q fast data.txt\ncontrol: {control}");
        let result = proof_of(&front_matter, b"fast\n", code);
        assert_eq!(result["proof"], proof, "{control}");
    }
    let prints = "check: grep fast data.txt\ncontrol: echo slow > data.txt";
    assert_eq!(proof_of(prints, b"fast\n", 1)["proof"], "self-satisfying");
}

#[test]
fn output_is_never_pasted_through_a_link_that_a_control_made() {
    let outside = folder(&[("mine.txt", "mine\n")]);
    let mine = outside.path().join("mine.txt");
    let control = format!("ln -sf {} data.txt", mine.display());
    let front_matter = format!("check: grep fast data.txt\ncontrol: {control}");
    proof_of(&front_matter, b"fast\n", 0);
    assert_eq!(std::fs::read_to_string(mine).unwrap(), "mine\n");
}

#[test]
fn what_cannot_be_tried_is_unproven() {
    let binary = proof_of("check: grep -qa fast data.txt", b"\0fast", 0);
    assert_eq!(binary["proof"], "unproven");
    let red = proof_of("check: grep -q slow data.txt", b"fast\n", 1);
    assert_eq!(red["proof"], "unproven");
}

#[test]
fn a_check_that_finds_its_own_command_cannot_fail() {
    let result = proof_of("check: grep -q 'is fast' findings/a.md", b"", 1);
    assert_eq!(result["proof"], "cannot-fail");
}

#[test]
fn a_check_that_fanaudits_status_word_satisfies_is_flagged() {
    let result = proof_of("check: grep -q PASS data.txt", b"run 1\nPASS\n", 1);
    assert_eq!(result["proof"], "self-satisfying");
}

#[test]
fn no_report_repeats_what_a_check_looks_for() {
    let check = note("grep 'zebra 7731' log.txt || { echo 'no zebra 7731'; exit 1; }");
    for log in ["start\nzebra 7731\n", "start\n"] {
        let dir = folder(&[("findings/a.md", &check), ("log.txt", log)]);
        for format in ["text", "json"] {
            let ran = run(dir.path(), &["verify", ".", "--prove", "--format", format]).exits(1);
            let shown = ran.stdout + &ran.stderr;
            assert!(
                !shown.contains("zebra") && !shown.contains("7731"),
                "{shown}"
            );
        }
    }
}
