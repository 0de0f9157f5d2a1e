//! `compare`, its judge and its rounds, with simulated auditors and judges.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::auditor::{arm, prompt, reports, says};
use crate::support::lab::{Lab, finding, shown};
use crate::support::server::{Billed, Received, Response, Server};
use crate::support::{Ran, run_line, run_with_input};

const NOTES: usize = 40;
const CONTROLS: &str = include_str!("../../src/plan/stage/judge/controls.toml");

/// Every note is at fault. Solo finds the first five, and each lens those under its rule and one
/// more, so that two lenses file most faults. One lens also objects to a title, which is sound.
fn audit(request: &Received) -> Vec<Value> {
    let (notes, rules) = shown(request);
    let [rule] = rules[..] else {
        let text = prompt(request);
        let is_known = |note: &usize| text.contains(&format!("\"file\":\"note-{note}.md\""));
        let first = (0..NOTES)
            .filter(|it| notes.contains(it) && !is_known(it) && *it < 8)
            .take(5);
        return first.map(|it| finding(it, 0, "Fired twice.")).collect();
    };
    let own = notes
        .iter()
        .filter(|&&it| it % 5 == rule || it % 5 == (rule + 1) % 5);
    let title = (rule == 0 && notes.contains(&0)).then(|| finding(0, 0, "# Kiln 0"));
    own.map(|&it| finding(it, rule, "Fired twice."))
        .chain(title)
        .collect()
}

fn claims(request: &Received) -> Vec<Value> {
    let text = prompt(request);
    let listed = text
        .split_once("# Claims\n")
        .map(|(_, rest)| rest.to_owned());
    let lines = listed
        .iter()
        .flat_map(|it| it.lines())
        .filter(|it| it.starts_with("{\"claim\""));
    lines
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

fn is_true(claim: &Value) -> bool {
    let quote = claim["quote"].as_str().unwrap();
    let controls: Value = toml::from_str(CONTROLS).unwrap();
    let mut controls = controls["control"].as_array().unwrap().iter();
    quote == "Fired twice."
        || controls.any(|it| it["conflicting"].as_str().unwrap().trim() == quote)
}

/// The faults of even notes are misleading.
fn verdict(claim: &Value, is_confirmed: bool) -> Value {
    let file = claim["at"][0].as_str().unwrap().split(':').next().unwrap();
    let is_even = file
        .trim_end_matches(".md")
        .ends_with(['0', '2', '4', '6', '8']);
    json!({
        "claim": claim["claim"], "file": file, "reason": "The text says so.", "same_as": 0,
        "quote": if file.starts_with("note-") { json!("Fired twice.") } else { claim["quote"].clone() },
        "verdict": if is_confirmed { "confirmed" } else { "dismissed" },
        "harm": if is_even { "medium" } else { "low" },
    })
}

fn judged_by(judge: impl Fn(&Value, &[Value]) -> Value + Send + Sync + 'static) -> Server {
    Server::start(move |request| match &claims(request)[..] {
        [] => reports(audit(request)),
        all => says(&json!({"verdicts": all.iter().map(|it| judge(it, all)).collect_vec()})),
    })
}

fn fair() -> Server {
    judged_by(|claim, _| verdict(claim, is_true(claim)))
}

fn command(lab: &Lab, line: &str) -> Ran {
    run_line(&lab.path(""), line)
}

fn served(lab: &Lab, server: &Server, line: &str) -> Ran {
    command(
        lab,
        &format!(
            "{line} --lenses lenses --model compat/scripted --base-url {} --format json",
            server.url()
        ),
    )
}

fn compare(lab: &Lab, server: &Server, flags: &str) -> Ran {
    served(lab, server, &format!("compare corpus {flags}"))
}

fn review(dir: &Path, flags: &str, answers: &str) -> Ran {
    run_with_input(dir, &format!("review out --format json {flags}"), answers)
}

fn count(report: &Value, status: &str) -> usize {
    let faults = report["faults"].as_array().unwrap().iter();
    faults.filter(|it| it["status"] == status).count()
}

fn sentence(report: &Value) -> &str {
    report["verdict"]["sentence"].as_str().unwrap()
}

fn judge_requests(server: &Server) -> Vec<Received> {
    server
        .requests()
        .into_iter()
        .filter(|it| !claims(it).is_empty())
        .collect()
}

#[test]
fn each_fault_counts_once_and_the_answer_names_the_difference() {
    let (lab, server) = (Lab::of_size(NOTES, 0, ""), fair());
    let report = compare(&lab, &server, "--out out").exits(0).json();
    assert_eq!(
        [count(&report, "confirmed"), count(&report, "dismissed")],
        [NOTES, 1]
    );
    let (solo, panel) = (arm(&report, "solo"), arm(&report, "panel"));
    assert_eq!(
        [&solo["hits"], &panel["hits"], &panel["false_positives"]],
        [5, 40, 1]
    );
    let expected = "The panel arm found 35 confirmed faults that solo missed, 17 of them misleading, \
                    and missed none of solo's, for 126 tokens each.";
    assert!(
        sentence(&report).starts_with(expected),
        "{}",
        sentence(&report)
    );
    assert_eq!(report["verdict"]["answer"], "pays");
    assert_eq!(report["differences"][0]["misleading"]["gain"], 0.85);
    let first = &report["faults"][0];
    assert_eq!(
        [&first["harm"], &first["label"], &first["arms"]],
        [
            &json!("medium"),
            &json!("model-labelled"),
            &json!(["solo", "panel"])
        ]
    );
    // Two of five lenses find each fault, so the fifth adds nothing.
    let steps = report["growth"][1]["by_agent"].as_array().unwrap().iter();
    assert_eq!(
        steps.map(|it| it.as_f64().unwrap().round()).collect_vec(),
        [16.0, 12.0, 8.0, 4.0, 0.0]
    );
    assert_eq!(
        [
            &panel["tokens"]["input"],
            &report["judge"]["tokens"]["input"]
        ],
        [5000, 3000]
    );

    for request in judge_requests(&server) {
        let text = prompt(&request);
        assert!(
            ["solo", "panel", "lens-", "rule-", "vote"]
                .iter()
                .all(|it| !text.contains(it)),
            "{text}"
        );
    }
    drop(server);
    assert_eq!(
        command(&lab, "report out --format json").exits(0).json(),
        report
    );
}

#[test]
fn a_judge_that_agrees_with_everything_or_with_nothing_gives_no_verdict() {
    for always in [true, false] {
        let (lab, server) = (
            Lab::of_size(NOTES, 0, ""),
            judged_by(move |claim, _| verdict(claim, always)),
        );
        let report = compare(&lab, &server, "").exits(3).json();
        assert_eq!(count(&report, "unjudged"), NOTES + 1);
        assert_eq!(
            [
                &report["verdict"]["answer"],
                &report["comparisons"][0]["answer"]
            ],
            ["undecided"; 2]
        );
        assert!(sentence(&report).starts_with("No verdict: the judge failed its controls"));
        assert!(!lab.path(".fanaudit/verdicts.judged.toml").exists());
    }
}

#[test]
fn a_verdict_without_a_true_quote_is_bounced_and_then_leaves_its_fault_unjudged() {
    let server = judged_by(|claim, _| {
        let mut verdict = verdict(claim, is_true(claim));
        if claim["at"][0] == "note-7.md:3" {
            verdict["quote"] = json!("Words that are not there.");
        }
        verdict
    });
    let report = compare(&Lab::of_size(10, 0, ""), &server, "")
        .exits(3)
        .json();
    assert_eq!(
        [count(&report, "unjudged"), judge_requests(&server).len()],
        [1, 2]
    );
    assert_eq!(report["verdict"]["answer"], "undecided");
}

#[test]
fn saved_verdicts_hold_while_their_text_stands_and_keep_what_was_called_the_same() {
    let server = judged_by(|claim, all| {
        let twin = all
            .iter()
            .find(|it| it["at"][0] == "note-8.md:3" && claim["at"][0] == "note-9.md:3");
        let mut verdict = verdict(claim, is_true(claim));
        verdict["same_as"] = twin.map_or(json!(0), |it| it["claim"].clone());
        verdict
    });
    let lab = Lab::of_size(10, 0, "");
    for judged_so_far in [1, 1] {
        let report = compare(&lab, &server, "").exits(0).json();
        assert_eq!(
            [count(&report, "confirmed"), judge_requests(&server).len()],
            [9, judged_so_far]
        );
    }
    std::fs::write(
        lab.path("corpus/note-0.md"),
        "# Kiln 0\n\nFired twice.\n\nNew.\n",
    )
    .unwrap();
    assert_eq!(
        compare(&lab, &server, "").exits(0).json()["judge"]["reused"],
        11
    );
    let saved = lab.path(".fanaudit/verdicts.judged.toml");
    let text = std::fs::read_to_string(&saved).unwrap();
    assert!(text.contains("by = \"model-labelled\""));
    std::fs::write(saved, text.replace("# Kiln 0", "# An earlier title")).unwrap();
    assert_eq!(
        compare(&lab, &server, "").exits(0).json()["judge"]["reused"],
        10
    );
}

#[test]
fn without_a_judge_there_is_no_verdict_until_each_fault_is_reviewed_once() {
    let (lab, server) = (Lab::of_size(NOTES, 0, ""), fair());
    let report = compare(&lab, &server, "--no-judge --out out")
        .exits(0)
        .json();
    assert_eq!(
        [count(&report, "unjudged"), judge_requests(&server).len()],
        [NOTES + 1, 0]
    );
    assert!(sentence(&report).starts_with("No verdict: 41 of 41 faults are unjudged"));

    assert_eq!(
        review(&lab.path(""), "", &"y\n".repeat(NOTES))
            .exits(0)
            .json()["left"],
        1
    );
    assert_eq!(
        command(&lab, "report out --format json").json()["verdict"]["answer"],
        "undecided"
    );
    review(&lab.path(""), "", "y\n").exits(0);
    let report = command(&lab, "report out --format json").exits(0).json();
    assert_eq!(
        [&report["verdict"]["answer"], &report["faults"][0]["harm"]],
        [&json!("pays"), &Value::Null]
    );
    assert!(!sentence(&report).contains("misleading"));
}

#[test]
fn a_review_samples_the_judge_overrides_it_and_reports_the_agreement() {
    let (lab, server) = (
        Lab::of_size(NOTES, 0, ""),
        judged_by(|claim, _| verdict(claim, is_true(claim) || claim["quote"] == "# Kiln 0")),
    );
    compare(&lab, &server, "--out out").exits(0);
    let summary = review(&lab.path(""), "--sample 4", "y\nn\ny\ny\n")
        .exits(0)
        .json();
    assert_eq!(
        [
            &summary["left"],
            &summary["agreement"]["checked"],
            &summary["agreement"]["agreed"]
        ],
        [0, 4, 3]
    );
    assert_eq!(
        count(
            &command(&lab, "report out --format json").json(),
            "dismissed"
        ),
        1
    );
}

#[test]
fn a_cap_covers_the_judge_and_resume_finishes_it() {
    let (lab, server) = (Lab::of_size(NOTES, 0, ""), fair());
    let flags = "--out out --jobs 1 --max-output-tokens 8000 --max-tokens 18500";
    let stopped = compare(&lab, &server, flags).exits(3).json();
    assert_eq!(
        [
            &arm(&stopped, "panel")["status"],
            &stopped["verdict"]["answer"]
        ],
        ["complete", "undecided"]
    );
    let report = command(&lab, "resume out --max-tokens 99000 --format json")
        .exits(0)
        .json();
    assert_eq!(
        [count(&report, "confirmed"), server.requests().len()],
        [NOTES, 9]
    );
}

#[test]
fn a_round_is_told_what_was_found_and_the_first_that_adds_nothing_is_the_last() {
    let (lab, server) = (Lab::of_size(NOTES, 0, ""), fair());
    let report = compare(&lab, &server, "--arms solo,solo+rounds=6")
        .exits(0)
        .json();
    let rounds = arm(&report, "solo+rounds=6");
    assert_eq!([&rounds["hits"], &rounds["calls"]], [8, 3]);
    assert_eq!(
        report["growth"][1]["by_round"],
        json!([5.0, 3.0, 0.0, 0.0, 0.0, 0.0])
    );
    assert!(sentence(&report).contains("the gain of solo+rounds=6 over solo"));
    let audits = server
        .requests()
        .into_iter()
        .filter(|it| claims(it).is_empty());
    let prefixes = audits.map(|it| prompt(&it).split("# Rules").next().unwrap().to_owned());
    assert_eq!(
        prefixes.unique().count(),
        2,
        "the rounds of an arm share a prefix"
    );
}

#[test]
fn every_arm_is_exhaustive_unless_the_stance_is_empty() {
    for (flag, expected) in [("", true), ("--stance=", false)] {
        let server = fair();
        compare(&Lab::new(""), &server, &format!("--no-judge {flag}")).exits(0);
        assert!(
            server
                .requests()
                .iter()
                .all(|it| prompt(it).contains("Be exhaustive") == expected)
        );
    }
}

#[test]
fn an_exported_key_scores_the_next_run_on_the_same_faults() {
    let (lab, server) = (Lab::of_size(NOTES, 0, ""), fair());
    compare(&lab, &server, "--out out").exits(0);
    command(&lab, "report out --export-key real.toml").exits(0);
    command(&lab, "report out --export-key real.toml").exits(2);
    let report = served(&lab, &server, "run --corpus corpus --key real.toml")
        .exits(0)
        .json();
    let (solo, panel) = (arm(&report, "solo"), arm(&report, "panel"));
    assert_eq!(
        [
            &solo["hits"],
            &panel["hits"],
            &panel["defects"],
            &panel["false_positives"]
        ],
        [5, 40, 40, 1]
    );
}

/// Rounds floats, whose sums depend on the names of notes, and drops what a shared file lacks.
fn figures(value: &Value) -> Value {
    match value {
        Value::Object(fields) => (fields.iter())
            .filter(|(name, _)| !["at", "quote", "claim", "reason"].contains(&name.as_str()))
            .map(|(name, value)| (name.clone(), figures(value)))
            .collect(),
        Value::Array(items) => items.iter().map(figures).collect(),
        Value::Number(number) => json!(format!("{:.6}", number.as_f64().unwrap())),
        other => other.clone(),
    }
}

#[test]
fn a_sweep_of_nested_samples_is_shared_with_every_figure_and_no_text() {
    let (lab, server) = (Lab::of_size(NOTES, 0, ""), fair());
    let flags = "--sizes 4,16,40 --trials 2 --arms solo,panel,solo+rounds=2,shard:2 --out out";
    let report = compare(&lab, &server, flags).exits(0).json();
    let samples = server
        .requests()
        .iter()
        .filter(|it| shown(it).1.len() == 1)
        .map(|it| shown(it).0)
        .unique()
        .sorted_by_key(Vec::len)
        .collect_vec();
    assert_eq!(samples.iter().map(Vec::len).collect_vec(), [4, 16, 40]);
    assert!(samples[0].iter().all(|it| samples[1].contains(it)));
    assert!(report["crossovers"][0]["estimate"].is_number());

    command(&lab, "report out --share shared.json --svg own").exits(0);
    let shared = std::fs::read_to_string(lab.path("shared.json")).unwrap();
    for private in [
        "Fired",
        "fired",
        "Kiln",
        "note-",
        ".md",
        "127.0.0.1",
        "The text says",
    ] {
        assert!(!shared.contains(private), "{private}");
    }
    let again = command(
        &lab,
        "report shared.json --format json --svg theirs --html page.html",
    )
    .exits(0)
    .json();
    assert_eq!(figures(&again), figures(&report));
    for plot in ["recall.svg", "gain.svg", "cost.svg"] {
        let [own, theirs] =
            ["own", "theirs"].map(|it| std::fs::read(lab.path(it).join(plot)).unwrap());
        assert!(own == theirs, "{plot}");
    }
    std::fs::write(
        lab.path("shared.json"),
        shared.replacen("\"refuted\":[]", "\"refuted\":[999]", 1),
    )
    .unwrap();
    assert!(
        command(&lab, "report shared.json")
            .exits(2)
            .stderr
            .contains("no finding 999")
    );
    assert!(
        compare(&lab, &server, "--sizes 4,41")
            .exits(2)
            .stderr
            .contains("all 40 documents")
    );
}

#[test]
fn an_audit_ranks_and_filters_by_its_judge_and_only_when_asked() {
    let (lab, server) = (Lab::of_size(4, 0, ""), fair());
    let audit = |flags: &str| served(&lab, &server, &format!("audit corpus --arms panel {flags}"));
    let judged = audit("--judge compat/scripted --min-harm medium")
        .exits(1)
        .json();
    let items = judged["findings"].as_array().unwrap().iter();
    let shown = items.map(|it| {
        ["file", "harm", "level"]
            .map(|name| it[name].as_str().unwrap())
            .join(" ")
    });
    let expected = [
        "note-0.md medium fail",
        "note-2.md medium fail",
        "note-1.md low warn",
        "note-3.md low warn",
    ];
    assert_eq!(shown.collect_vec(), expected);
    assert_eq!(judged["suppressed"][0]["quote"], "# Kiln 0");
    audit("--judge compat/scripted --min-harm high").exits(0);
    audit("--judge compat/scripted --min-harm medium --out rated").exits(1);
    let sarif = std::fs::read(lab.path("rated/audit.sarif")).unwrap();
    let sarif: Value = serde_json::from_slice(&sarif).unwrap();
    let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
    assert_eq!(
        results.map(|it| &it["level"]).collect_vec(),
        ["error", "error", "warning", "warning"]
    );
    assert_eq!(
        audit("").exits(1).json()["findings"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    audit("--min-harm high").exits(2);

    let lenient = judged_by(|claim, _| verdict(claim, false));
    served(&lab, &lenient, "audit corpus --judge compat/lenient").exits(3);
}

#[test]
fn a_baseline_and_a_dismissal_know_a_fault_under_another_rule() {
    let lab = Lab::new("");
    let under = |rule| {
        Server::start(move |_| reports(vec![finding(0, rule, ["Fired twice.", "twice"][rule])]))
    };
    let (today, tomorrow) = (under(0), under(1));
    served(
        &lab,
        &today,
        "audit corpus --no-reuse --out out --write-baseline known.json",
    )
    .exits(0);
    served(&lab, &tomorrow, "audit corpus --no-reuse").exits(1);
    served(
        &lab,
        &tomorrow,
        "audit corpus --no-reuse --baseline known.json",
    )
    .exits(0);
    review(&lab.path(""), "", "n\n").exits(0);
    served(&lab, &tomorrow, "audit corpus --no-reuse").exits(0);
}

#[test]
fn init_writes_an_arm_with_rounds_and_an_audit_without_one_stays_solo() {
    let (lab, server) = (Lab::of_size(NOTES, 0, ""), fair());
    command(&lab, "init study").exits(0);
    for (flags, agents) in [("", 1), ("--arm study/arm.toml", 3)] {
        let audit = served(&lab, &server, &format!("audit corpus {flags}"))
            .exits(1)
            .json();
        assert_eq!(audit["agents"]["total"], agents);
    }
}

#[test]
fn comparisons_on_different_corpora_are_reported_together() {
    let server = Server::start(|request| {
        let verdicts = claims(request)
            .iter()
            .map(|it| verdict(it, is_true(it)))
            .collect_vec();
        let reply = match verdicts.is_empty() {
            true => json!({"findings": audit(request)}),
            false => json!({"verdicts": verdicts}),
        };
        let tokens = prompt(request).len() as u64 / 4;
        Response::chat(&reply.to_string(), &[], Billed::uncached(tokens, 100))
    });
    let here = Lab::new("");
    let mut reports = Vec::new();
    for (name, notes, flags) in [
        ("small", 24, "--sizes 8,24"),
        ("large", NOTES, "--sizes 16,40"),
        ("margin", 32, "--sizes 12,32 --margin 0.2"),
        ("one-size", 32, ""),
    ] {
        let lab = Lab::of_size(notes, 0, "");
        reports.push(
            compare(&lab, &server, &format!("{flags} --out out"))
                .exits(0)
                .json(),
        );
        command(&lab, "report out --share shared.json").exits(0);
        std::fs::copy(lab.path("shared.json"), here.path(name)).unwrap();
    }
    let together = |runs: &str| command(&here, &format!("report {runs} --together --format json"));
    let both = together("small large").exits(0).json();
    assert_eq!(both["axis"], "tokens");
    for point in 0..2 {
        let at = |report: &Value| report["points"][point].clone();
        for name in ["solo", "panel"] {
            for count in ["hits", "defects", "false_positives"] {
                let of = |report: &Value| arm(&at(report), name)[count].as_u64().unwrap();
                assert_eq!(
                    of(&both),
                    of(&reports[0]) + of(&reports[1]),
                    "{name} {count}"
                );
            }
        }
        let paired = |report: &Value| at(report)["comparisons"][0]["paired"].clone();
        let faults = |report: &Value| paired(report)["defects"].as_u64().unwrap();
        assert_eq!(paired(&both)["seeds"], 2);
        assert_eq!(faults(&both), faults(&reports[0]) + faults(&reports[1]));
    }
    let reversed = together("large small").exits(0).json();
    assert_eq!(
        figures(&reversed["crossovers"]),
        figures(&both["crossovers"])
    );
    for (runs, cause) in [
        ("small", "two comparisons or more"),
        ("small small", "the same notes"),
        ("small margin", "margin"),
        ("small one-size", "number of sizes"),
    ] {
        assert!(together(runs).exits(2).stderr.contains(cause), "{runs}");
    }
}

/// It calls the first two true controls of a request false, and so gets three of five right.
fn careless() -> Server {
    judged_by(|claim, all| {
        let is_true_control = |it: &&Value| is_true(it) && it["quote"] != "Fired twice.";
        let mut missed = all.iter().filter(is_true_control).take(2);
        verdict(claim, is_true(claim) && !missed.any(|it| it == claim))
    })
}

#[test]
fn a_judge_that_failed_in_one_run_or_part_has_not_passed_in_all() {
    let here = Lab::of_size(8, 8000, "");
    let parts = [(1, fair(), 1), (2, careless(), 3)];
    for (number, server, exit) in &parts {
        let lab = Lab::of_size(4 + number, 0, "");
        compare(&lab, server, "--out out").exits(if *exit == 3 { 3 } else { 0 });
        command(&lab, "report out --share shared.json");
        std::fs::copy(lab.path("shared.json"), here.path(&format!("run-{number}"))).unwrap();
        let part = format!("--arms shard:2 --part {number}/2 --out part-{number}");
        served(
            &here,
            server,
            &format!("audit corpus --judge compat/scripted {part}"),
        )
        .exits(*exit);
    }
    let line = "report run-1 run-2 --together --export-arm arm.toml --format json";
    let together = command(&here, line).exits(3);
    assert!(together.stdout.contains("in run 2 only"));
    assert!(together.stderr.contains("name no lens file"));
    command(&here, "report part-1 part-2").exits(3);
}
