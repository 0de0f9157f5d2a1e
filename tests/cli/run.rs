//! `run`: the finding contract, the arms, the verifier, the inbox and experiment files.

use serde_json::{Value, json};

use crate::support::auditor::{
    against, arm, defects, finding, in_task, messages, perfect, prompt, reports, says,
};
use crate::support::server::Server;
use crate::support::{folder, run, shipped};

fn false_alarm() -> Value {
    finding("over-scope", "findings/large-reads.md", 3)
}

#[test]
fn every_arm_finds_what_its_agents_are_shown() {
    let (server, dir) = (Server::start(perfect), folder(&[]));
    let report = against(
        &server,
        dir.path(),
        "run --arms solo,panel,panel:2,repeat:3,shard:2,grid:2,lint,prove",
    )
    .exits(0)
    .json();
    for (name, hits, calls) in [
        ("solo", 9, 1),
        ("panel", 9, 5),
        ("panel:2", 9, 3),
        ("repeat:3", 9, 3),
        ("shard:2", 9, 2),
        ("grid:2", 9, 10),
        ("lint", 3, 0),
        ("prove", 4, 0),
    ] {
        let arm = arm(&report, name);
        assert_eq!(
            [&arm["hits"], &arm["calls"], &arm["false_positives"]],
            [hits, calls, 0],
            "{name}"
        );
        assert_eq!(arm["status"], "complete");
    }
    assert_eq!(
        arm(&report, "panel")["tokens"],
        json!({"input": 5000, "cache_write": 0, "cache_read": 0, "output": 500})
    );
    assert_eq!(
        [
            &arm(&report, "repeat:3")["reports"],
            &arm(&report, "repeat:3")["merged"]
        ],
        [27, 9]
    );
}

#[test]
fn a_bounced_finding_gets_one_retry_that_adds_to_the_valid_ones() {
    let misquoted = |mut finding: Value| {
        finding["quote"] = "words that are nowhere".into();
        finding
    };
    let server = Server::start(move |request| {
        let all = defects();
        reports(match messages(request).len() {
            2 => vec![
                all[0].clone(),
                misquoted(all[1].clone()),
                misquoted(all[2].clone()),
            ],
            _ => vec![all[1].clone(), misquoted(all[2].clone())],
        })
    });
    let report = against(&server, folder(&[]).path(), "run --arms solo")
        .exits(0)
        .json();
    let solo = arm(&report, "solo");
    assert_eq!(
        [&solo["hits"], &solo["rejected"], &solo["calls"]],
        [2, 1, 2]
    );
    assert!(prompt(&server.requests()[1]).contains("finding 2: the quote is not in"));
}

#[test]
fn a_finding_with_too_few_votes_is_dropped() {
    let is_first = std::sync::atomic::AtomicBool::new(true);
    let server = Server::start(move |_| {
        let alone = is_first
            .swap(false, std::sync::atomic::Ordering::SeqCst)
            .then(false_alarm);
        reports(defects().into_iter().chain(alone).collect())
    });
    let report = against(&server, folder(&[]).path(), "run --arms repeat:3+votes=2")
        .exits(0)
        .json();
    assert_eq!(
        [
            &report["arms"][0]["hits"],
            &report["arms"][0]["false_positives"],
            &report["arms"][0]["reports"]
        ],
        [9, 0, 28]
    );
}

type NumberOfFile<'a> = &'a dyn Fn(&str) -> usize;

/// Audits with one false alarm, then verifies with `verdicts`, given the number of each finding.
/// Gives the exit status, the arm and the page.
fn verified(verdicts: fn(NumberOfFile) -> Value) -> (Option<i32>, Value, String) {
    let server = Server::start(move |request| {
        let prompt = prompt(request);
        let Some((_, findings)) = prompt.split_once("# Findings\n") else {
            return reports(defects().into_iter().chain([false_alarm()]).collect());
        };
        let number = |file: &str| {
            findings
                .split("\nFinding ")
                .position(|it| it.contains(file))
                .unwrap()
        };
        says(&verdicts(&number))
    });
    let dir = folder(&[]);
    let ran = against(&server, dir.path(), "run --arms solo+verifier");
    let page = std::fs::read_to_string(dir.path().join("out/report.html")).unwrap();
    (ran.code, ran.json()["arms"][0].clone(), page)
}

#[test]
fn a_verifier_removes_only_what_it_refutes_with_a_true_quote() {
    let (code, arm, page) = verified(|number| {
        let refute = |file, quote| json!({"finding": number(file), "verdict": "refuted", "file": file, "quote": quote});
        json!({"verdicts": [
            refute("findings/large-reads.md", "on each of the laptop, the server and the VM"),
            refute("findings/kernel-time.md", "test 1 = 1"),
            refute("findings/mapped-index.md", "measured on a hundred machines"),
        ]})
    });
    let stage = &arm["verifier"];
    assert_eq!(
        (code, &arm["hits"], &arm["false_positives"]),
        (Some(0), &json!(8), &json!(0))
    );
    assert_eq!(
        [
            &stage["false_positives_removed"],
            &stage["hits_lost"],
            &stage["calls"]
        ],
        [1, 1, 2]
    );
    assert!(page.contains("Transcript of agent verifier:1"));
}

#[test]
fn a_verifier_that_fails_removes_nothing() {
    let (code, arm, _) = verified(|_| json!("All of these are wrong."));
    assert_eq!(code, Some(3));
    assert_eq!(
        [
            &arm["hits"],
            &arm["false_positives"],
            &arm["verifier"]["failed"]
        ],
        [9, 1, 1]
    );
}

#[test]
fn the_published_experiment_gives_tools_to_all_and_a_stance_to_the_panel() {
    let server = Server::start(|request| reports(in_task(request, Vec::new())));
    let dir = folder(&[(
        "published.toml",
        include_str!("../../experiments/published.toml"),
    )]);
    let report = against(&server, dir.path(), "run published.toml")
        .exits(0)
        .json();
    let requests = server.requests();
    assert!(
        requests
            .iter()
            .all(|request| request.json["tools"].as_array().unwrap().len() == 5)
    );
    assert_eq!(
        requests
            .iter()
            .filter(|request| prompt(request).contains("Assume that"))
            .count(),
        5
    );
    assert_eq!(report["comparisons"][0]["confounded_by"], json!(["stance"]));
}

#[test]
fn inbox_packets_are_answered_bounced_and_scored() {
    let dir = folder(&[]);
    let packets = dir.path().join("packets");
    let unanswered = || -> Vec<std::path::PathBuf> {
        let files = std::fs::read_dir(&packets)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let is_open = |path: &std::path::PathBuf| {
            path.extension().unwrap() == "md" && !path.with_extension("reply.json").exists()
        };
        files.filter(is_open).collect()
    };
    let answer = |findings: Value| {
        let [packet] = &unanswered()[..] else {
            panic!("one packet should be open")
        };
        let saved_on_windows =
            format!("\u{feff}{:#}", json!({"findings": findings})).replace('\n', "\r\n");
        std::fs::write(packet.with_extension("reply.json"), saved_on_windows).unwrap();
    };
    let resume = || run(dir.path(), &["resume", "out", "--format", "json"]);
    let started = run(
        dir.path(),
        &[
            "run", "--model", "inbox/me", "--arms", "solo", "--out", "out", "--inbox", "packets",
        ],
    )
    .exits(3);
    assert!(
        started.stdout.is_empty() && !dir.path().join("out/report.html").exists(),
        "no defect is shown yet"
    );
    assert_eq!(
        resume().exits(3).json()["arms"][0]["endings"],
        json!({"awaited": 1})
    );
    answer(json!([defects()[0], {"rule": "over-scope"}]));
    resume().exits(3);
    assert!(
        std::fs::read_to_string(&unanswered()[0])
            .unwrap()
            .contains("finding 2: `file` is missing")
    );
    answer(json!([defects()[3]]));
    let solo = &resume().exits(0).json()["arms"][0];
    assert_eq!([&solo["hits"], &solo["rejected"]], [2, 0]);
    assert_eq!(
        [&solo["tokens_estimated"], &solo["usd"]],
        [&json!(true), &Value::Null]
    );
}

#[test]
fn an_existing_folder_is_never_overwritten() {
    let (server, dir) = (
        Server::start(perfect),
        folder(&[("out/mine.txt", "precious")]),
    );
    assert!(
        against(&server, dir.path(), "run")
            .exits(2)
            .stderr
            .contains("already exists")
    );
    assert!(server.requests().is_empty());
    assert_eq!(
        std::fs::read_dir(dir.path().join("out")).unwrap().count(),
        1
    );
}

#[test]
fn a_bad_experiment_is_refused_by_name_before_anything_is_made() {
    for (toml, complaint) in [
        ("version = 1\ntrails = 3\n", "trails"),
        ("version = 99\nnovelty = 1\n", "version"),
        ("trials = 3\n", "version = 1"),
        ("version = 1\ntrials = 0\n", "trials must be"),
        ("version = 1\n[[arm]]\nkind = 'solo'\nk = 2\n", "has no k"),
        (
            "version = 1\n[[arm]]\nkind = 'solo'\n[[arm]]\nkind = 'solo'\n",
            "two arms",
        ),
        (
            "version = 1\nrun_checks = false\n[[arm]]\nkind = 'prove'\n",
            "runs the corpus's commands",
        ),
        (
            "version = 1\ncontext = 'judgment'\naccess = 'tools'\n",
            "takes no `access`",
        ),
        (
            "version = 1\nbase_url = 'http://127.0.0.1:1'\n[sweep]\nmodels = ['compat/a', 'anthropic/b']\n",
            "several providers",
        ),
        ("version = 1\ndocs = 50\n", "`docs` applies only"),
        (
            "version = 1\nbase_url = 'http://me:secret@127.0.0.1:1'\n",
            "credentials",
        ),
        (
            "version = 1\nmax_usd = 1.0\n",
            "price of inbox/me is unknown",
        ),
    ] {
        let dir = folder(&[("e.toml", toml)]);
        let ran = run(
            dir.path(),
            &["run", "e.toml", "--model", "inbox/me", "--out", "out"],
        )
        .exits(2);
        assert!(
            ran.stderr.contains(complaint) && !dir.path().join("out").exists(),
            "{toml}: {}",
            ran.stderr
        );
    }
    assert!(
        run(folder(&[]).path(), &["run"])
            .exits(2)
            .stderr
            .contains("needs a model")
    );
}

#[test]
fn init_writes_an_experiment_that_runs_with_edited_lenses_and_overwrites_nothing() {
    let (server, dir) = (Server::start(perfect), folder(&[]));
    run(dir.path(), &["init", "study"]).exits(0);
    let lens = "version = 1\nname = 'tone'\n[[rule]]\nid = 'calm'\nholds = 'No note shouts.'\n";
    std::fs::write(dir.path().join("study/lenses/tone.toml"), lens).unwrap();
    let report = against(&server, dir.path(), "run study/experiment.toml --trials 1")
        .exits(0)
        .json();
    assert_eq!(
        [
            &arm(&report, "panel")["calls"],
            &arm(&report, "panel")["hits"]
        ],
        [6, 9]
    );
    assert!(
        run(dir.path(), &["init", "study"])
            .exits(2)
            .stderr
            .contains("nothing was written")
    );
}

#[test]
fn completions_know_the_flags() {
    let script = run(&shipped(""), &["completions", "bash"]).exits(0).stdout;
    assert!(script.contains("--max-usd") && script.contains("sweep"));
}

#[test]
fn evidence_that_no_prompt_held_is_not_attainable() {
    let key = "version = 1\n[[defect]]\nid = 'D'\nrule = 'unfaithful-summary'\nevidence = ['b.txt']\nat = [{ file = 'sources/a.md', lines = [1, 1] }]\n";
    for (note, miss) in [
        ("See the paper.", "unattainable"),
        ("See [it](../b.txt).", "read_and_missed"),
    ] {
        let dir = folder(&[
            ("notes/sources/a.md", note),
            ("notes/b.txt", "The evidence."),
            ("key.toml", key),
        ]);
        let server = Server::start(|_| reports(Vec::new()));
        let report = against(
            &server,
            dir.path(),
            "run --arms solo --corpus notes --key key.toml",
        )
        .exits(0)
        .json();
        assert_eq!(report["arms"][0]["misses"], json!({miss: 1}));
        assert_eq!(
            prompt(&server.requests()[0]).contains("The evidence."),
            miss != "unattainable"
        );
    }
}

#[test]
fn votes_that_cannot_be_reached_are_warned_of_and_never_a_clean_audit() {
    let (server, dir) = (Server::start(perfect), folder(&[("notes/a.md", "# A")]));
    let ran = against(
        &server,
        dir.path(),
        "run --arms panel+votes=2,repeat+votes=2",
    )
    .exits(0);
    assert_eq!(ran.stderr.matches("can report nothing").count(), 1);
    let audit = run(
        dir.path(),
        &[
            "audit",
            "notes",
            "--model",
            "inbox/me",
            "--arms",
            "panel+votes=2",
        ],
    );
    assert!(audit.exits(2).stderr.contains("can report nothing"));
}

#[test]
fn a_cap_limits_the_packets_handed_out_and_no_page_lies_beside_them() {
    let dir = folder(&[]);
    run(
        dir.path(),
        &[
            "run",
            "--model",
            "inbox/me",
            "--max-tokens",
            "80000",
            "--out",
            "out",
        ],
    )
    .exits(3);
    let packets: Vec<_> = std::fs::read_dir(dir.path().join("out/inbox"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(packets.len(), 2);
    for packet in packets {
        std::fs::write(packet.with_extension("reply.json"), r#"{"findings": []}"#).unwrap();
    }
    let report = run(dir.path(), &["resume", "out", "--format", "json"])
        .exits(3)
        .json();
    assert_eq!(
        [
            &report["arms"][0]["endings"]["replied"],
            &report["arms"][1]["endings"]["replied"]
        ],
        [1, 1]
    );
    run(dir.path(), &["report", "out"]).exits(3);
    assert!(!dir.path().join("out/report.html").exists());
}

#[test]
fn what_a_program_reads_with_its_own_tools_is_unknown() {
    let dir = folder(&[("quiet.sh", "echo '{\"findings\": []}'")]);
    let args = [
        "run",
        "--model",
        "command/sh quiet.sh",
        "--access",
        "tools",
        "--format",
        "json",
    ];
    assert_eq!(
        run(dir.path(), &args).exits(0).json()["arms"][0]["tokens"],
        Value::Null
    );
}

#[test]
fn a_closed_stderr_loses_no_call() {
    let (server, dir) = (Server::start(perfect), folder(&[]));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = crate::support::fanaudit(dir.path());
    command
        .args(["run", "--model", "compat/x", "--base-url", &server.url()])
        .stderr(writer);
    assert_eq!(
        (
            command.output().unwrap().status.code(),
            server.requests().len()
        ),
        (Some(0), 6)
    );
}

#[test]
fn arms_of_one_kind_in_a_file_need_no_names_unless_they_are_alike() {
    let forecast = |second: &str| {
        let file = format!("version = 1\n[[arm]]\nkind = 'solo'\n[[arm]]\nkind = 'solo'\n{second}");
        let dir = folder(&[("arms.toml", &file)]);
        against(
            &Server::start(perfect),
            dir.path(),
            "run arms.toml --no-checks --dry-run",
        )
    };
    let arms = &forecast("rounds = 3").exits(0).json()["arms"];
    assert_eq!(
        [&arms[0]["name"], &arms[1]["name"]],
        ["solo", "solo+rounds=3"]
    );
    assert!(forecast("").exits(2).stderr.contains("two arms are named"));
}
