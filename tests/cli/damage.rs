//! A run folder that lost a file or a line, or was edited or moved, is named as such before anything
//! is spent, or gives the figures that it gave before.

use std::fs;

use serde_json::{Value, json};

use crate::support::auditor::{prompt, says};
use crate::support::lab::{Lab, answer, total};
use crate::support::server::{Billed, Received, Response, Server};
use crate::support::wiki::Wiki;
use crate::support::{assert_has, folder, run, run_line, shipped};

const MODEL: &str = "compat/scripted";

/// The first lens's agent needs a second turn, the second's never makes sense, and verifiers refute.
fn varied(request: &Received) -> Response {
    let prompt = prompt(request);
    let is_alone_on = |rule: &str| prompt.contains(rule) && !prompt.contains("rule-4");
    if prompt.contains("# Findings") {
        let verdict = json!({"finding": 1, "verdict": "refuted", "file": "note-0.md", "quote": "Fired twice."});
        says(&json!({"verdicts": [verdict]}))
    } else if is_alone_on("rule-1") || (is_alone_on("rule-0") && !prompt.contains("not accepted")) {
        Response::chat("Nonsense.", &[], Billed::uncached(10, 1))
    } else {
        answer(request)
    }
}

fn edit_manifest(lab: &Lab, edit: impl FnOnce(&mut Value)) {
    let path = lab.path("out/run.json");
    let mut manifest = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut manifest);
    fs::write(path, manifest.to_string()).unwrap();
}

#[test]
fn no_lost_line_changes_a_figure_or_costs_a_call() {
    let (lab, server) = (Lab::new(""), Server::start(varied));
    let flags = "--arms solo+verifier,panel --trials 2 --jobs 1";
    let whole = lab.run(MODEL, &server, flags).exits(3).json();
    let (path, paid) = (lab.path("out/journal.jsonl"), server.requests().len());
    let journal = fs::read_to_string(&path).unwrap();
    let lines: Vec<_> = journal.split_inclusive('\n').collect();
    for (lost, line) in lines.iter().enumerate() {
        let damaged = [&lines[..lost], &lines[lost + 1..]].concat().concat();
        fs::write(&path, &damaged).unwrap();
        let resumed = lab.resume("");
        if line.starts_with(r#"{"ended""#) {
            assert_eq!(resumed.exits(3).json(), whole, "{line}");
        } else {
            assert_has(&resumed.exits(2).stderr, "is damaged");
            assert_eq!(fs::read_to_string(&path).unwrap(), damaged);
        }
        assert_eq!(server.requests().len(), paid, "{line}");
    }
}

#[test]
fn a_journal_that_is_gone_or_emptied_is_not_paid_for_again() {
    let (lab, server) = (Lab::new(""), Server::start(answer));
    lab.run(MODEL, &server, "--arms solo").exits(0);
    let path = lab.path("out/journal.jsonl");
    fs::write(&path, "").unwrap();
    assert_has(&lab.resume("").exits(2).stderr, "calls were made");
    fs::remove_file(&path).unwrap();
    assert_has(&lab.resume("").exits(2).stderr, "journal.jsonl is missing");
    assert!(!path.exists() && server.requests().len() == 1);
}

#[test]
fn an_edited_manifest_is_refused() {
    let (lab, server) = (Lab::new(""), Server::start(answer));
    lab.run(MODEL, &server, "--arms solo+verifier --max-tokens 1")
        .exits(3);
    let solo = json!({"name": "solo+verifier", "kind": "solo", "verifier": true});
    let panel = json!({"name": "panel", "kind": "panel"});
    let original = fs::read(lab.path("out/run.json")).unwrap();
    for (setting, value, complaint) in [
        ("arm", json!([solo, panel]), "has the arms"),
        ("arm", json!([panel]), "has the arms"),
        ("trials", json!(2), "asks for 2 trials"),
    ] {
        edit_manifest(&lab, |manifest| manifest["experiment"][setting] = value);
        let resumed = lab.resume("--max-tokens 1000000").exits(2);
        assert_has(&resumed.stderr, complaint);
        fs::write(lab.path("out/run.json"), &original).unwrap();
    }
    assert!(server.requests().is_empty());
}

#[test]
fn an_audit_without_its_terms_neither_passes_nor_becomes_a_run() {
    let wiki = Wiki::new(&[("a.md", "WRONG\n")]);
    wiki.audit("--out run").exits(1);
    fs::remove_file(wiki.root().join("run/audit.json")).unwrap();
    for command in ["resume run", "report run"] {
        assert_has(&wiki.run(command).exits(2).stderr, "audit.json");
    }
    let path = wiki.root().join("run/run.json");
    let manifest = fs::read_to_string(&path).unwrap();
    fs::write(path, manifest.replace(r#""purpose": "audit","#, "")).unwrap();
    assert_has(&wiki.run("resume run").exits(2).stderr, "is damaged");
}

#[test]
fn a_run_finds_the_keys_that_moved_with_it() {
    let (dir, server) = (
        folder(&[]),
        Server::start(|_| says(&json!({"findings": []}))),
    );
    let fanaudit = |line: &str| run_line(dir.path(), line);
    let start = |out: &str, seed: u32| {
        let (notes, url) = (shipped("corpora/notebook"), server.url());
        let line = format!(
            "run --arms solo --defects 2 --seed {seed} --no-checks --max-tokens 1 --out {out} \
             --model {MODEL} --base-url {url} --plant"
        );
        let args = line.split_whitespace().chain(notes.to_str());
        run(dir.path(), &args.collect::<Vec<_>>()).exits(3)
    };
    start("runs/pilot", 1);
    for end in ["", ".keys"] {
        let path = |name: &str| dir.path().join(format!("{name}{end}"));
        fs::rename(path("runs/pilot"), path("kept")).unwrap();
    }
    // Another run takes the old name, and its keys are not these.
    start("runs/pilot", 2);
    let resumed = fanaudit("resume kept --max-tokens 1000000").exits(0);
    assert!(!resumed.stderr.contains("has changed"), "{resumed:?}");
}

#[test]
fn a_missing_key_is_asked_for_before_any_call() {
    let (lab, server) = (Lab::new(""), Server::start(answer));
    lab.run(MODEL, &server, "--arms solo --max-tokens 1")
        .exits(3);
    fs::rename(lab.path("key.toml"), lab.path("moved.toml")).unwrap();
    assert_has(&lab.resume("--max-tokens 1000000").exits(2).stderr, "--key");
    assert!(server.requests().is_empty());
    let report = lab.resume("--max-tokens 1000000 --key moved.toml");
    assert_eq!(total(&report.exits(0).json(), "/hits"), 5.0);
}
