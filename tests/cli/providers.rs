//! Each provider through the binary: scripted servers, and stand-ins for the agent programs.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::Ran;
use crate::support::lab::{Lab, PRICED, answer, files_holding, finding, finish, perfect, total};
use crate::support::server::{Billed, Response, Server};

const SECRET: &str = "made-up-secret-0123456789";
const SERVED: [(&str, &str, &str); 4] = [
    (PRICED, "ANTHROPIC_API_KEY", "x-api-key"),
    ("openai/gpt-6-luna", "OPENAI_API_KEY", "authorization"),
    ("compat/m", "FANAUDIT_API_KEY", "authorization"),
    ("ollama/m", "OLLAMA_API_KEY", "authorization"),
];

#[test]
fn every_wire_format_gives_the_same_score_and_disjoint_token_classes() {
    let billed = Billed {
        input: 1_000,
        cache_write: 200,
        cache_read: 30,
        output: 4,
    };
    let server = Server::start(move |it| Response::reply_to(it, &perfect(it), billed));
    for ((model, ..), prompt, usd) in [
        (SERVED[0], [1_000, 200, 30], Some(0.001_273)),
        (SERVED[1], [1_000, 200, 30], Some(0.000_127_3)),
        (SERVED[2], [1_000, 200, 30], None),
        (SERVED[3], [1_230, 0, 0], None),
    ] {
        let report = Lab::new("").run(model, &server, "").exits(0).json();
        assert_eq!(total(&report, "/hits"), 10.0);
        let ([input, cache_write, cache_read], solo) = (prompt, &report["arms"][0]);
        assert_eq!(
            solo["tokens"],
            json!({"input": input, "cache_write": cache_write, "cache_read": cache_read, "output": 4})
        );
        let billionths = |usd: Option<f64>| usd.map(|usd| (usd * 1e9).round());
        assert_eq!(billionths(solo["usd"].as_f64()), billionths(usd), "{model}");
    }
}

#[test]
fn an_api_key_reaches_its_server_and_nothing_else_even_when_echoed() {
    for (model, variable, header) in SERVED {
        let echo = Response::error(500, "any", &format!("Bad luck, {SECRET}"));
        let server = Server::after([echo.header("retry-after-ms", "1")], |request| {
            let text = format!("{} {SECRET}", perfect(request));
            Response::reply_to(request, &text, Billed::uncached(1_000, 100))
        });
        let lab = Lab::new("window = 8192");
        let mut command = lab.served_command(model, &server, "--arms solo");
        let ran = finish(command.env(variable, SECRET)).exits(0);
        assert!(server.requests()[0].headers[header].ends_with(SECRET));
        assert!(ran.stderr.contains("Bad luck, REDACTED"), "{}", ran.stderr);
        assert!(!format!("{ran:?}").contains(SECRET));
        assert!(files_holding(&lab.path("out"), SECRET).is_empty());
        assert!(!files_holding(&lab.path("out"), "REDACTED").is_empty());
    }
}

#[test]
fn a_headers_value_reaches_the_server_and_nothing_else() {
    for (model, ..) in SERVED {
        let echo = Response::error(401, "any", &format!("Who is {SECRET}?"));
        let (lab, server) = (Lab::new("window = 8192"), Server::after([echo], answer));
        let mut command = lab.served_command(model, &server, "--arms solo --header Api-Key=GATE");
        let value = format!("Token {SECRET}");
        let ran = finish(command.env("GATE", &value)).exits(3);
        assert!(ran.stderr.contains("Who is REDACTED"), "{}", ran.stderr);
        assert!(
            lab.resume("")
                .exits(2)
                .stderr
                .contains("Api-Key is not set")
        );
        finish(lab.resume_command("").env("GATE", &value)).exits(0);
        assert!(
            server
                .requests()
                .iter()
                .all(|it| it.headers["api-key"] == value)
        );
        assert!(files_holding(&lab.path("out"), SECRET).is_empty());
    }
}

#[test]
fn a_secret_typed_as_a_header_is_refused_and_not_repeated() {
    let (lab, server) = (Lab::new(""), Server::start(answer));
    for header in [
        SECRET,
        &format!("api-key={SECRET}"),
        "api-key=secret0123456789",
    ] {
        let ran = lab
            .run("compat/m", &server, &format!("--header {header}"))
            .exits(2);
        assert!(!ran.stderr.contains("0123456789") && !lab.path("out").exists());
    }
    let ran = finish(&mut lab.run_command("inbox/m", "--header a=PATH")).exits(2);
    assert!(ran.stderr.contains("one server"), "{}", ran.stderr);
}

#[test]
fn the_output_limit_is_the_one_that_the_models_maker_advises() {
    for (model, flags, limit) in [
        ("anthropic/claude-sonnet-5-6", "", 64_000),
        ("compat/openai/gpt-6.2-sol", "", 64_000),
        ("compat/m", "", 32_000),
        (PRICED, "--max-output-tokens 900", 900),
    ] {
        let server = Server::start(answer);
        Lab::new("")
            .run(model, &server, &format!("--arms solo {flags}"))
            .exits(0);
        assert_eq!(server.requests()[0].json["max_tokens"], limit, "{model}");
    }
}

#[test]
fn one_providers_key_never_goes_to_anothers_server() {
    let (lab, server) = (Lab::new(""), Server::start(answer));
    let mut command = lab.served_command("compat/m", &server, "--arms solo");
    finish(
        command
            .env("OPENAI_API_KEY", SECRET)
            .env("ANTHROPIC_API_KEY", SECRET),
    )
    .exits(0);
    assert!(!format!("{:?}", server.requests()).contains(SECRET));
}

#[test]
fn a_url_with_a_secret_is_refused_before_it_can_be_saved() {
    let (lab, server) = (Lab::new(""), Server::start(answer));
    let with_password = server.url().replace("//", &format!("//me:{SECRET}@"));
    for url in [with_password, format!("{}?key={SECRET}", server.url())] {
        let ran = finish(&mut lab.run_command("compat/m", &format!("--base-url {url}"))).exits(2);
        assert!(!ran.stderr.contains(SECRET) && !lab.path("out").exists());
    }
}

fn one_finding() -> Value {
    json!({"findings": [finding(0, 0, "Fired twice.")]})
}

/// Runs solo with a stand-in program, which records how it was called and then runs `script`.
fn with_stand_in(model: &str, flags: &str, script: &str) -> (Lab, Ran) {
    let lab = Lab::new("retries = 0\neffort = 'low'");
    let (bin, record) = (lab.path("bin"), lab.path("called"));
    let record = record.display();
    let source = format!(
        "#!/bin/sh\nPATH=/usr/bin:/bin\nprintf '[%s]' \"$@\" >'{record}.arguments'\n\
         cat >'{record}.packet'\n{{ env; ls -A . ..; }} >'{record}.surroundings'\n{script}\n"
    );
    std::fs::create_dir(&bin).unwrap();
    for name in ["claude", "codex", "auditor"] {
        std::fs::write(bin.join(name), &source).unwrap();
        std::fs::set_permissions(bin.join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut command = lab.run_command(model, &format!("--arms solo {flags}"));
    // With nothing else on PATH, a real agent program cannot be reached.
    let ran = finish(command.env("PATH", bin).env("SOME_TOKEN", SECRET));
    (lab, ran)
}

fn called(lab: &Lab, part: &str) -> String {
    std::fs::read_to_string(lab.path(&format!("called.{part}"))).unwrap()
}

fn printing(lines: &[Value]) -> String {
    let lines: String = lines.iter().map(|line| format!("{line}\n")).collect();
    format!("cat <<'END'\n{lines}END")
}

fn claude(changes: Value) -> String {
    let mut result = json!({
        "type": "result",
        "subtype": "success",
        "is_error": false,
        "structured_output": one_finding(),
        "total_cost_usd": 0.25,
        "usage": {"input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300, "output_tokens": 4},
    });
    (result.as_object_mut().unwrap()).extend(changes.as_object().unwrap().clone());
    printing(&[result])
}

fn codex(last: Value) -> String {
    let message = |text: String| json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}});
    printing(&[
        json!({"type": "error", "message": "Reconnecting"}),
        message("Reading the notes.".into()),
        message(one_finding().to_string()),
        last,
    ])
}

fn codex_completed() -> String {
    let usage = json!({"input_tokens": 1_300, "cached_input_tokens": 300, "output_tokens": 4});
    codex(json!({"type": "turn.completed", "usage": usage}))
}

#[test]
fn claude_code_gets_read_only_tools_and_none_of_the_corpus_settings() {
    for (access, tools) in [("inline", ""), ("tools", "Read,Grep,Glob")] {
        let flags = format!("--access {access}");
        let (lab, ran) = with_stand_in("claude-code/m", &flags, &claude(json!({})));
        let report = ran.exits(0).json();
        let figures = [
            "/hits",
            "/usd",
            "/tokens/input",
            "/tokens/cache_write",
            "/tokens/cache_read",
        ];
        assert_eq!(
            figures.map(|it| total(&report, it)),
            [1.0, 0.25, 1.0, 20.0, 300.0]
        );
        let arguments = called(&lab, "arguments");
        for expected in [
            &format!("[--tools][{tools}]"),
            "[--setting-sources][][--strict-mcp-config]",
            "[--permission-mode][dontAsk]",
            "[--model][m]",
            "[--effort][low]",
        ] {
            assert!(arguments.contains(expected), "{arguments}");
        }
        assert_eq!(
            called(&lab, "packet").contains("Fired twice."),
            access == "inline"
        );
    }
}

#[test]
fn codex_runs_read_only_and_its_last_message_is_the_reply() {
    let (lab, ran) = with_stand_in("codex/gpt-6-luna", "--access tools", &codex_completed());
    let report = ran.exits(0).json();
    let figures = ["/hits", "/tokens/input", "/tokens/cache_read"];
    assert_eq!(figures.map(|it| total(&report, it)), [1.0, 1_000.0, 300.0]);
    assert!((total(&report, "/usd") - 0.000_105).abs() < 1e-12);
    let arguments = called(&lab, "arguments");
    for expected in [
        "[--sandbox][read-only]",
        "[--ignore-user-config]",
        "[-c][web_search=\"disabled\"]",
        "[--output-schema]",
    ] {
        assert!(arguments.contains(expected), "{arguments}");
    }
}

#[test]
fn a_program_works_in_a_copy_and_is_told_nothing_that_leads_to_the_key() {
    for (model, script) in [
        ("claude-code/m", claude(json!({}))),
        ("codex/m", codex_completed()),
        ("command/auditor", printing(&[one_finding()])),
    ] {
        let (lab, ran) = with_stand_in(model, "--access tools", &script);
        let tokens = &ran.exits(0).json()["arms"][0]["tokens"];
        assert_eq!(tokens.is_null(), model == "command/auditor");
        let told = ["arguments", "packet", "surroundings"]
            .map(|part| called(&lab, part))
            .concat();
        assert!(
            told.contains("note-4.md") && !told.contains("key.toml"),
            "{told}"
        );
        assert!(!told.contains(lab.path("").to_str().unwrap()), "{told}");
    }
}

#[test]
fn a_program_that_fails_is_never_a_clean_bill() {
    let failed_turn = json!({"type": "turn.failed", "error": {"message": "Stream lost"}});
    let valid = printing(&[one_finding()]);
    for (model, script, ending) in [
        (
            "claude-code/m",
            claude(json!({"is_error": true})),
            "service-failed",
        ),
        (
            "claude-code/m",
            claude(json!({})) + "\nexit 1",
            "service-failed",
        ),
        (
            "claude-code/m",
            claude(json!({"subtype": "error_max_turns"})),
            "turn-limit",
        ),
        (
            "claude-code/m",
            claude(json!({"stop_reason": "refusal"})),
            "refused",
        ),
        ("claude-code/m", "echo Welcome".into(), "service-failed"),
        ("codex/m", codex(failed_turn), "service-failed"),
        (
            "codex/m",
            codex(json!({"type": "turn.started"})),
            "service-failed",
        ),
        (
            "command/auditor",
            format!("{valid}\nexit 1"),
            "service-failed",
        ),
        (
            "command/auditor",
            "echo All clear".into(),
            "no-parsable-reply",
        ),
        (
            "command/auditor",
            format!("rm note-1.md\n{valid}"),
            "changed-workspace",
        ),
    ] {
        let (lab, ran) = with_stand_in(model, "--access tools", &script);
        let report = ran.exits(3).json();
        assert_eq!(report["arms"][0]["endings"], json!({ending: 1}), "{script}");
        assert_eq!(total(&report, "/hits"), 0.0);
        assert!(lab.path("corpus/note-1.md").exists());
    }
}

#[test]
fn a_program_that_is_not_logged_in_or_has_used_up_its_plan_stops_the_run() {
    let of_claude =
        |said| claude(json!({"is_error": true, "result": said, "api_error_status": 429}));
    let of_codex = |said| codex(json!({"type": "turn.failed", "error": {"message": said}}));
    let logged_out = claude(json!({"is_error": true, "result": "Not logged in"}));
    for (model, script, said) in [
        ("claude-code/m", logged_out, "Not logged in"),
        (
            "claude-code/m",
            of_claude("You’ve hit your weekly limit"),
            "weekly",
        ),
        (
            "claude-code/m",
            of_claude("Your org is out of usage"),
            "org",
        ),
        ("codex/m", of_codex("Quota exceeded."), "Quota"),
        ("codex/m", of_codex("You hit your spend cap"), "spend cap"),
    ] {
        let (lab, ran) = with_stand_in(model, "--trials 4 --jobs 1", &script);
        assert!(ran.exits(3).stderr.contains(said));
        assert_eq!(lab.journal("sent").len(), 1, "{said}");
    }
}

#[test]
fn a_program_that_runs_past_its_time_is_not_rolled_again() {
    let (lab, ran) = with_stand_in("command/auditor", "--timeout 1", "sleep 60");
    assert_eq!(
        ran.exits(3).json()["arms"][0]["endings"],
        json!({"timed-out": 1})
    );
    finish(lab.resume_command("").env("PATH", lab.path("bin"))).exits(3);
    assert_eq!(lab.journal("sent").len(), 1);
}

#[test]
fn a_secret_that_a_program_prints_is_not_saved() {
    for script in ["echo $SOME_TOKEN", "echo $SOME_TOKEN >&2; exit 1"] {
        let (lab, ran) = with_stand_in("command/auditor", "", script);
        assert!(!format!("{:?}", ran.exits(3)).contains(SECRET));
        assert!(files_holding(&lab.path("out"), SECRET).is_empty());
        assert!(!files_holding(&lab.path("out"), "REDACTED").is_empty());
    }
}

#[test]
fn a_cap_that_a_programs_own_loop_can_overrun_says_so() {
    for (flags, is_warned) in [("--max-tokens 100000", true), ("", false)] {
        let (_, ran) = with_stand_in("claude-code/m", flags, &claude(json!({})));
        assert_eq!(ran.exits(0).stderr.contains("can overrun"), is_warned);
    }
}
