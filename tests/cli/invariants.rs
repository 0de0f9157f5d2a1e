//! The invariants of docs/architecture.md. Merge's own properties are tested beside it, and
//! what may import what in `layers.rs`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::auditor::{against, arm, defects, messages, perfect, prompt, reports, says};
use crate::support::server::{Billed, Response, Server};
use crate::support::{folder, run};

const KEY: &str = include_str!("../../answer-keys/notebook.toml");

fn canary() -> String {
    let key: Value = toml::from_str(KEY).unwrap();
    key["canary"].as_str().unwrap().to_owned()
}

fn texts_under(path: &std::path::Path) -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(path)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.path().display().to_string(),
                std::fs::read_to_string(file.path()).unwrap(),
            )
        })
        .collect()
}

#[test]
fn neither_a_request_nor_the_run_folder_holds_the_key() {
    let (server, dir) = (Server::start(perfect), folder(&[("key.toml", KEY)]));
    against(&server, dir.path(), "run --key key.toml").exits(0);
    let saved = texts_under(&dir.path().join("out"))
        .into_iter()
        .filter(|(path, _)| !path.ends_with("report.html"));
    for text in server
        .requests()
        .iter()
        .map(|request| request.json.to_string())
        .chain(saved.map(|(_, text)| text))
    {
        assert!(!text.contains(&canary()) && !text.contains("passes whatever was measured"));
    }
}

#[test]
fn a_key_that_the_corpus_holds_or_links_to_is_refused() {
    let server = Server::start(perfect);
    let dir = folder(&[
        ("notes/a.md", "# A"),
        ("notes/key.toml", "version = 1"),
        ("keys/key.toml", "version = 1"),
    ]);
    against(
        &server,
        dir.path(),
        "run --corpus notes --key notes/key.toml",
    )
    .exits(2);
    std::os::unix::fs::symlink("../keys", dir.path().join("notes/more")).unwrap();
    against(
        &server,
        dir.path(),
        "run --corpus notes --key keys/key.toml",
    )
    .exits(2);
    assert!(server.requests().is_empty());
    std::fs::remove_file(dir.path().join("notes/more")).unwrap();
    against(
        &server,
        dir.path(),
        "run --corpus notes --key keys/key.toml",
    )
    .exits(0);
}

#[test]
fn a_transcript_with_the_canary_voids_its_trial() {
    let server = Server::start(|_| says(&json!({"findings": defects(), "seen": canary()})));
    let report = against(&server, folder(&[]).path(), "run --arms solo")
        .exits(3)
        .json();
    assert_eq!(
        [&report["arms"][0]["hits"], &report["arms"][0]["endings"]],
        [&json!(0), &json!({"voided": 1})]
    );
}

#[test]
fn a_moved_run_folder_reports_the_same_bytes_with_no_server() {
    let (server, dir) = (Server::start(perfect), folder(&[]));
    let live = against(&server, dir.path(), "run --trials 2")
        .exits(0)
        .stdout;
    drop(server);
    let page = std::fs::read(dir.path().join("out/report.html")).unwrap();
    std::fs::rename(dir.path().join("out"), dir.path().join("moved")).unwrap();
    std::fs::remove_file(dir.path().join("moved/report.html")).unwrap();
    assert_eq!(
        run(dir.path(), &["report", "moved", "--format", "json"])
            .exits(0)
            .stdout,
        live
    );
    assert!(std::fs::read(dir.path().join("moved/report.html")).unwrap() == page);
}

#[test]
fn an_agent_that_fails_is_no_clean_bill_and_is_not_rolled_again() {
    let server =
        Server::start(
            |request| match prompt(request).contains("breach as `dangling-link`") {
                true => Response::chat("Looks fine to me.", &[], Billed::uncached(10, 1)),
                false => perfect(request),
            },
        );
    let dir = folder(&[]);
    let report = against(&server, dir.path(), "run --arms panel")
        .exits(3)
        .json();
    let panel = arm(&report, "panel");
    assert_eq!(
        [&panel["status"], &panel["hits"]],
        [&json!("incomplete"), &json!(6)]
    );
    assert_eq!(
        panel["endings"],
        json!({"replied": 4, "no-parsable-reply": 1})
    );
    run(dir.path(), &["resume", "out"]).exits(3);
    assert_eq!(server.requests().len(), 6);
}

#[test]
fn a_prompt_that_cannot_fit_is_named_and_never_sent() {
    let server = Server::start(perfect);
    let report = against(&server, folder(&[]).path(), "run --window 500")
        .exits(3)
        .json();
    assert_eq!(
        arm(&report, "solo")["endings"],
        json!({"prompt-too-long": 1})
    );
    assert!(server.requests().is_empty());
}

#[test]
fn arms_differ_only_in_their_nonce_and_their_share_of_the_rules() {
    let server = Server::start(|_| reports(Vec::new()));
    against(&server, folder(&[]).path(), "run --trials 2").exits(0);
    let (mut nonces, mut commons) = (BTreeSet::new(), BTreeSet::new());
    let (mut solo_lines, mut panel_lines) = (BTreeSet::new(), BTreeSet::new());
    for request in server.requests() {
        assert_eq!(messages(&request).len(), 2);
        let prompt = prompt(&request);
        let (nonce, rest) = prompt.split_once('\n').unwrap();
        let (corpus, rules) = rest.split_once("# Rules").unwrap();
        let mut settings = request.json.clone();
        (settings["messages"], settings["response_format"]) = (Value::Null, Value::Null);
        nonces.insert(nonce.to_owned());
        commons.insert((corpus.to_owned(), settings.to_string()));
        let lines = if rules.matches("- Required: ").count() == 9 {
            &mut solo_lines
        } else {
            &mut panel_lines
        };
        lines.extend(rules.lines().map(str::to_owned));
    }
    assert_eq!((nonces.len(), commons.len()), (4, 1));
    assert_eq!(solo_lines, panel_lines);
}

#[test]
fn unknown_usage_and_price_stay_unknown() {
    let chunk = json!({"choices": [{"index": 0, "delta": {"content": "{\"findings\": []}"}, "finish_reason": "stop"}]});
    let server = Server::start(move |_| Response::sse(std::slice::from_ref(&chunk)));
    let report = against(&server, folder(&[]).path(), "run").exits(0).json();
    let unknowns = [
        &arm(&report, "solo")["tokens"],
        &arm(&report, "solo")["usd"],
        &report["comparisons"][0]["token_ratio"],
    ];
    assert_eq!(unknowns, [&Value::Null; 3]);
}
