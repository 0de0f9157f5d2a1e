use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Ran, folder, run, run_line};

const LIGHTS: &str = "# Lights\n\nThere are two states:\n\n- on\n- off\n";

fn plant(dir: &Path, out: &str, key: &str, more: &[&str]) -> Ran {
    let args = ["plant", "wiki", "--seed", "1", "--out", out, "--key", key];
    run(dir, &[&args, more].concat())
}

fn read(dir: &Path, path: &str) -> String {
    fs::read_to_string(dir.join(path)).unwrap()
}

#[test]
fn the_copy_has_a_defect_that_its_key_scores_and_the_source_has_none() {
    let home = folder(&[("wiki/lights.md", LIGHTS), ("wiki/other.md", "Hello.\n")]);
    let dir = home.path();
    let ran = plant(dir, "copy", "key.toml", &["--format", "json"]).exits(0);
    assert_eq!(ran.json()["defects"], 1);
    assert!(ran.json()["probe"].is_object());
    assert!(
        ran.stderr.contains("lens citations has no defect"),
        "{ran:?}"
    );
    assert_eq!(read(dir, "wiki/lights.md"), LIGHTS);
    assert_eq!(read(dir, "copy/lights.md"), LIGHTS.replace("two", "three"));
    assert_eq!(fs::read_dir(dir.join("copy")).unwrap().count(), 2);
    let diff = read(dir, "key.diffs/D1.diff");
    assert!(
        diff.contains("-There are two states:\n+There are three states:"),
        "{diff}"
    );

    let findings = json!({"findings": [{
        "rule": "number-mismatch", "file": "lights.md", "line": 3, "quote": "three states",
        "claim": "Two are listed.",
        "failure_scenario": {"input": "A reader counts.", "observed_break": "One is missing."},
    }]});
    fs::write(dir.join("found.json"), findings.to_string()).unwrap();
    let score =
        "score --corpus copy --key key.toml --lenses builtin:general --format json found.json";
    let scored = run_line(dir, score).exits(0);
    assert_eq!(scored.json()["hits"], 1);
}

#[test]
fn an_edited_file_keeps_its_byte_order_mark_line_ends_and_the_common_time() {
    let saved = format!("\u{feff}{}", LIGHTS.replace('\n', "\r\n"));
    let home = folder(&[("wiki/lights.md", &saved), ("wiki/other.md", "Hello.\n")]);
    let dir = home.path();
    plant(dir, "copy", "key.toml", &["--probe-seeds", "0"]).exits(0);
    assert_eq!(read(dir, "copy/lights.md"), saved.replace("two", "three"));
    let time = |path| fs::metadata(dir.join(path)).unwrap().modified().unwrap();
    assert_eq!(time("copy/lights.md"), time("copy/other.md"));
}

#[test]
fn nothing_is_written_into_the_source_into_the_copy_or_over_a_file() {
    let home = folder(&[
        ("wiki/lights.md", LIGHTS),
        ("full/mine.txt", "mine"),
        ("taken.toml", "mine"),
        ("old.diffs/D1.diff", "mine"),
    ]);
    let dir = home.path();
    std::os::unix::fs::symlink("wiki", dir.join("alias")).unwrap();
    let listing = || {
        let entries = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter();
        entries
            .map(|entry| entry.unwrap().into_path())
            .collect::<Vec<_>>()
    };
    let before = listing();
    for (out, key, message) in [
        ("wiki/copy", "key.toml", "inside the source"),
        ("alias/copy", "key.toml", "inside the source"),
        ("copy", "new/../wiki/key.toml", "inside the source"),
        ("copy", "copy/key.toml", "inside the corpus"),
        ("key.diffs", "key.toml", "the diffs go to"),
        ("full", "key.toml", "not an empty folder"),
        ("copy", "taken.toml", "already exists"),
        ("copy", "old.toml", "already exists"),
    ] {
        let ran = plant(dir, out, key, &[]).exits(2);
        assert!(ran.stderr.contains(message), "{out} {key}: {ran:?}");
        assert_eq!(listing(), before);
    }
    assert_eq!(read(dir, "taken.toml"), "mine");
}

#[test]
fn a_user_plants_a_rule_of_their_own() {
    let lens = "version = 1\nname = 'ours'\n[[rule]]\nid = 'wrong-owner'\n\
                holds = 'A system has one owner.'\n";
    let edits = "version = 1\n[[edit]]\nrule = 'wrong-owner'\n\
                 find = '(?<system>\\w+) belongs to Payments'\n\
                 replace = '${system} belongs to Growth'\nevidence = 'Payments runs ${system}'\n";
    let home = folder(&[
        ("wiki/ledger.md", "Ledger belongs to Payments.\n"),
        ("wiki/teams.md", "Payments runs Ledger.\n"),
        ("ours.toml", lens),
        ("edits.toml", edits),
    ]);
    let dir = home.path();
    let ran = plant(dir, "copy", "key.toml", &["--edits", "edits.toml"]).exits(2);
    assert!(
        ran.stderr
            .contains("edits.toml:2: the checklist has no rule"),
        "{ran:?}"
    );
    let flags = ["--edits", "edits.toml", "--lenses", "ours.toml"];
    let ran = plant(dir, "copy", "key.toml", &flags).exits(0);
    assert!(
        ran.stdout.contains("1  ours")
            && ran.stdout.starts_with("Not tested: there are too few")
            && !ran.stdout.contains("AUC"),
        "{ran:?}"
    );
    assert_eq!(read(dir, "copy/ledger.md"), "Ledger belongs to Growth.\n");
}

#[test]
fn the_copy_of_a_vault_is_a_vault_without_its_settings() {
    let lights = format!("{LIGHTS}\nSee [more](other.md).\n");
    let home = folder(&[
        ("wiki/lights.md", &lights),
        ("wiki/z/other.md", "Hello.\n"),
        ("wiki/.obsidian/workspace.json", "{}"),
    ]);
    let dir = home.path();
    for (out, more) in [("whole", &[][..]), ("sample", &["--docs", "2"])] {
        plant(dir, out, &format!("{out}.toml"), more).exits(0);
        run(dir, &["lint", out]).exits(0);
        let settings = fs::read_dir(dir.join(out).join(".obsidian"));
        assert_eq!(settings.unwrap().count(), 0);
    }
}

#[test]
fn a_diff_holds_the_canary_of_its_key() {
    let home = folder(&[("wiki/lights.md", LIGHTS)]);
    let dir = home.path();
    plant(dir, "copy", "key.toml", &["--probe-seeds", "0"]).exits(0);
    let key: toml::Table = read(dir, "key.toml").parse().unwrap();
    let canary = key["canary"].as_str().unwrap();
    let diff = read(dir, "key.diffs/D1.diff");
    assert!(diff.lines().next().unwrap().contains(canary), "{diff}");
}
