//! Agents that end at a limit: raising it on `resume`, and an audit's prompts that do not fit.

use serde_json::{Value, json};

use crate::support::lab::{Lab, PRICED, answer, finish, perfect, shown, total};
use crate::support::server::{Billed, Received, Response, Server, anthropic_events};
use crate::support::{Ran, fanaudit};

const BILLED: Billed = Billed {
    input: 1_000,
    cache_write: 0,
    cache_read: 0,
    output: 100,
};

fn is_verifier(request: &Received) -> bool {
    request.json.to_string().contains("Try to refute")
}

/// Whoever has the first rule needs 2,000 tokens for its reply.
fn long_winded(request: &Received) -> Response {
    if is_verifier(request) {
        return Response::reply_to(request, r#"{"verdicts": []}"#, BILLED);
    }
    if shown(request).1.contains(&0) && request.json["max_tokens"].as_u64() < Some(2_000) {
        return Response::sse(&anthropic_events("{\"find", &[], "max_tokens", BILLED));
    }
    answer(request)
}

fn endings(report: &Value) -> Value {
    let arms = report["arms"].as_array().unwrap().iter();
    arms.map(|arm| arm["endings"].clone()).collect()
}

#[test]
fn a_raised_output_limit_runs_again_what_was_cut_off_in_every_arm_and_says_so() {
    let (lab, server) = (
        Lab::new("max_output_tokens = 1000"),
        Server::start(long_winded),
    );
    let ran = lab.run(PRICED, &server, "").exits(3);
    assert!(
        ran.stderr.contains("--max-output-tokens stopped 2 agents"),
        "{}",
        ran.stderr
    );
    assert_eq!(
        endings(&ran.json()),
        json!([{"cut-off": 1}, {"replied": 4, "cut-off": 1}])
    );
    lab.resume("").exits(3);
    lab.resume("--max-output-tokens 1000").exits(3);
    assert!(
        lab.resume("--max-output-tokens 999")
            .exits(2)
            .stderr
            .contains("only be raised")
    );
    assert_eq!(server.requests().len(), 6);

    // The higher limit outlasts a command that a cap stops.
    lab.resume("--max-output-tokens 2000 --max-tokens 1")
        .exits(3);
    let report = lab.resume("").exits(0).json();
    assert_eq!(endings(&report), json!([{"replied": 1}, {"replied": 5}]));
    assert_eq!(
        (total(&report, "/hits"), server.requests().len()),
        (10.0, 8)
    );
    assert_eq!(total(&report, "/tokens/input"), 8_000.0);
    let text = finish(fanaudit(&lab.path("")).args(["report", "out"]))
        .exits(0)
        .stdout;
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        text.contains("raised --max-output-tokens to 2000"),
        "{text}"
    );
    assert!(text.contains("1 agent of panel, 1 agent of solo"), "{text}");
}

#[test]
fn the_findings_of_an_agent_that_ran_again_are_verified_too() {
    let (lab, server) = (
        Lab::new("max_output_tokens = 1000"),
        Server::start(long_winded),
    );
    lab.run(PRICED, &server, "--arms panel+verifier").exits(3);
    let report = lab.resume("--max-output-tokens 2000").exits(0).json();
    let verifiers = server.requests().into_iter().filter(is_verifier);
    let has_first_note = verifiers.map(|request| shown(&request).0.contains(&0));
    assert_eq!(has_first_note.collect::<Vec<_>>(), [false, true]);
    assert_eq!(total(&report, "/tokens/input"), 8_000.0);
}

#[test]
fn more_turns_start_an_agent_afresh() {
    let server =
        Server::start(
            |request| match request.json["messages"].as_array().unwrap().len() {
                ..5 => {
                    Response::anthropic("", &[("read_file", json!({"path": "note-0.md"}))], BILLED)
                }
                _ => answer(request),
            },
        );
    let lab = Lab::new("max_turns = 2\naccess = 'tools'");
    let report = lab.run(PRICED, &server, "--arms solo").exits(3).json();
    assert_eq!(endings(&report), json!([{"turn-limit": 1}]));
    assert_eq!(
        endings(&lab.resume("--max-turns 3").json()),
        json!([{"replied": 1}])
    );
    assert_eq!(server.requests().len(), 5);
}

#[test]
fn a_longer_timeout_runs_a_program_again() {
    let lab = Lab::new("timeout_seconds = 1");
    std::fs::write(lab.path("slow.sh"), "sleep 2; echo '{\"findings\": []}'").unwrap();
    finish(&mut lab.run_command("command/sh slow.sh", "--arms solo")).exits(3);
    lab.resume("--timeout 60").exits(0);
}

fn audit(lab: &Lab, server: &Server, flags: &str) -> Ran {
    let line = format!(
        "audit corpus --lenses lenses --format json --model compat/m --base-url {} {flags}",
        server.url()
    );
    finish(fanaudit(&lab.path("")).args(line.split_whitespace()))
}

fn with_room_for(notes: usize) -> Server {
    Server::start(move |request| match shown(request).0.len() > notes {
        true => Response::error(400, "invalid_request_error", "prompt is too long"),
        false => Response::reply_to(request, &perfect(request), BILLED),
    })
}

#[test]
fn an_audit_divides_a_prompt_that_the_server_finds_too_long_and_reuses_the_parts() {
    for (arm, agents) in [("solo", 4.0), ("panel", 20.0)] {
        let (lab, server) = (Lab::of_size(12, 0, ""), with_room_for(4));
        let report = audit(&lab, &server, &format!("--arms {arm}"))
            .exits(1)
            .json();
        assert_eq!(report["coverage"]["read"].as_array().unwrap().len(), 12);
        assert_eq!(report["findings"].as_array().unwrap().len(), 12);
        assert_eq!(total(&report, "/tokens/input"), agents * 1_000.0);
        assert_eq!(total(&report, "/calls"), server.requests().len() as f64);
        let again = audit(&lab, &server, &format!("--arms {arm}"))
            .exits(1)
            .json();
        assert_eq!(total(&again, "/tokens/input"), 0.0);
    }
}

#[test]
fn a_note_that_never_fits_is_not_read_and_a_measurement_is_never_divided() {
    let (lab, server) = (Lab::new(""), with_room_for(0));
    let report = audit(&lab, &server, "").exits(3).json();
    assert_eq!(report["coverage"]["not_read"].as_array().unwrap().len(), 5);
    assert_eq!(server.requests().len(), 9);
    lab.run("compat/m", &server, "--arms solo").exits(3);
    assert_eq!(server.requests().len(), 10);
}
