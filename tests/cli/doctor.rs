//! `doctor`, against servers that work and servers that do not.

use serde_json::{Value, json};

use crate::support::hosted::Hosted;
use crate::support::server::{Billed, Response, Server};
use crate::support::{Ran, folder, run_line};

const CLAUDE: &str = "compat/anthropic/claude-sonnet-5.6";

fn doctor(model: &str, server: &Server, flags: &str) -> Ran {
    let line = format!("doctor --model {model} --base-url {} {flags}", server.url());
    run_line(folder(&[]).path(), &line)
}

/// Key, schema, tool call, token estimate and shared cache.
fn statuses(report: &Value) -> Value {
    let checks = report["checks"].as_array().unwrap().iter();
    checks.map(|check| check["status"].clone()).collect()
}

#[test]
fn a_sound_service_passes_for_the_cents_that_were_announced() {
    let hosted = Hosted::start(2.5);
    let ran = doctor(CLAUDE, &hosted.server, "--format json").exits(0);
    let report = ran.json();
    assert_eq!(statuses(&report), Value::from(vec!["works"; 5]));
    assert!(ran.stderr.contains("4 calls") && ran.stderr.contains("about $0.0"));
    let usd = report["usd"].as_f64().unwrap();
    assert!((usd - hosted.bill()).abs() < 1e-9 && usd < 0.05);
    assert!(usd <= report["forecast"]["high_usd"].as_f64().unwrap());
}

#[test]
fn each_fault_of_a_service_is_named() {
    let dense = Billed::uncached(15_000, 5);
    let careless = Server::start(move |_| Response::chat("Nothing to report.", &[], dense));
    let report = doctor(CLAUDE, &careless, "--format json").exits(1).json();
    assert_eq!(
        statuses(&report),
        json!(["works", "fails", "fails", "fails", "fails"])
    );
    let text = doctor(CLAUDE, &careless, "").exits(1).stdout;
    assert!(text.contains("--bytes-per-token 1.3"), "{text}");

    let locked = Server::start(|_| Response::error(401, "authentication_error", "No."));
    let report = doctor("openai/gpt-6-luna", &locked, "--format json")
        .exits(1)
        .json();
    assert_eq!(
        statuses(&report),
        json!(["fails", "unknown", "unknown", "unknown", "unknown"])
    );
    assert!(
        report["checks"][0]["detail"]
            .to_string()
            .contains("OPENAI_API_KEY")
    );
    assert_eq!(locked.requests().len(), 1);
}

#[test]
fn a_dry_run_or_too_low_a_cap_sends_nothing() {
    let hosted = Hosted::start(2.5);
    let text = doctor(CLAUDE, &hosted.server, "--dry-run").exits(0).stdout;
    assert!(text.contains("at most $0."), "{text}");
    doctor(CLAUDE, &hosted.server, "--max-usd 0.01").exits(2);
    assert!(hosted.server.requests().is_empty());
}

#[test]
fn only_the_calls_need_a_key() {
    let dir = folder(&[]);
    let line = "doctor --model anthropic/claude-sonnet-5-6";
    let quoted = run_line(dir.path(), &format!("{line} --dry-run")).exits(0);
    assert!(quoted.stdout.contains("4 calls"));
    let refused = run_line(dir.path(), line).exits(2).stderr;
    assert!(refused.contains("ANTHROPIC_API_KEY") && refused.contains("ollama/"));
}
