//! Files that a release wrote still open and resume. `tests/fixtures/version-1` was written by
//! da78bce against a scripted server, and is never edited.

use std::path::Path;

use serde_json::json;

use crate::support::auditor::{arm, prompt, says};
use crate::support::lab::answer;
use crate::support::server::{Received, Response, Server};
use crate::support::{Ran, folder, places, run, run_line, shipped};

fn version_1() -> tempfile::TempDir {
    let (from, to) = (shipped("tests/fixtures/version-1"), folder(&[]));
    for entry in walkdir::WalkDir::new(&from).min_depth(1) {
        let entry = entry.unwrap();
        let target = to.path().join(entry.path().strip_prefix(&from).unwrap());
        match entry.file_type().is_dir() {
            true => std::fs::create_dir(target).unwrap(),
            false => drop(std::fs::copy(entry.path(), target).unwrap()),
        }
    }
    to
}

fn auditor_or_verifier(request: &Received) -> Response {
    match prompt(request).contains("# Findings") {
        true => says(&json!({"verdicts": [{"finding": 1, "verdict": "stands"}]})),
        false => answer(request),
    }
}

fn served(dir: &Path, server: &Server, command: &str) -> Ran {
    let command = format!("{command} --base-url {} --format json", server.url());
    run_line(dir, &command)
}

#[test]
fn a_half_finished_run_reports_and_pays_only_for_the_rest() {
    let (dir, server) = (version_1(), Server::start(auditor_or_verifier));
    let before = run(dir.path(), &["report", "half-run", "--format", "json"]);
    assert_eq!(arm(&before.exits(3).json(), "panel")["hits"], 3);

    let report = served(dir.path(), &server, "resume half-run")
        .exits(0)
        .json();
    assert_eq!(server.requests().len(), 4);
    assert!(
        report["note"]
            .as_str()
            .unwrap()
            .contains("An earlier release")
    );
    let (solo, panel) = (arm(&report, "solo"), arm(&report, "panel"));
    assert_eq!([&solo["hits"], &solo["verifier"]["hits_lost"]], [5, 1]);
    assert_eq!([&panel["hits"], &panel["false_positives"]], [6, 1]);
}

#[test]
fn a_half_finished_audit_resumes_on_its_own_terms() {
    let (dir, server) = (version_1(), Server::start(answer));
    let audit = served(dir.path(), &server, "resume half-audit")
        .exits(1)
        .json();
    assert_eq!(server.requests().len(), 2);
    let expected = ["note-0.md:3", "note-1.md:3", "note-2.md:3", "note-2.md:7"];
    assert_eq!(places(&audit["findings"]), expected);
    assert_eq!(audit["findings"][3]["level"], "warn");
}

#[test]
fn an_exported_arm_audits_with_a_baseline_and_with_verdicts() {
    let (dir, server) = (version_1(), Server::start(answer));
    let audit = |flags| {
        served(
            dir.path(),
            &server,
            &format!("audit corpus --arm arm.toml {flags}"),
        )
    };
    let known = audit("--baseline baseline.json").exits(0).json();
    assert_eq!(known["agents"]["total"], 3);
    assert_eq!(places(&known["suppressed"]).len(), 4);

    let reviewed = audit("--verdicts verdicts.toml").exits(1).json();
    assert_eq!(places(&reviewed["suppressed"]), ["note-2.md:3"]);
}
