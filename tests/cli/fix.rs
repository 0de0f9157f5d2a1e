//! `fix`, with a scripted fixer and checker, and with git as the judge of each patch.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::auditor::{prompt, says};
use crate::support::server::{Received, Server};
use crate::support::wiki::Wiki;
use crate::support::{Ran, assert_has, fanaudit, git, run_with_input};

fn edit(file: &str, line: u32, old: &str, new: &str) -> Value {
    json!({"file": file, "line": line, "old": old, "new": new})
}

fn mend(edits: &[Value]) -> Value {
    let evidence = json!([{"file": "b.md", "quote": "The port is 80."}]);
    json!({"action": "edit", "reason": "B owns the port.", "evidence": evidence, "edits": edits})
}

/// Puts 80 in the place of WRONG.
fn obvious(finding: &Value) -> Value {
    let (file, line) = (
        finding["file"].as_str().unwrap(),
        finding["line"].as_u64().unwrap(),
    );
    mend(&[edit(file, line as u32, "WRONG", "80")])
}

/// The number and the JSON of each fault or case in a request.
fn items(request: &Received, word: &str) -> Vec<(u64, Value)> {
    let item = Regex::new(&format!(r"(?m)^{word} (\d+):\s(\{{.*)$")).unwrap();
    let parse = |it: regex::Captures| {
        (
            it[1].parse().unwrap(),
            serde_json::from_str(&it[2]).unwrap(),
        )
    };
    item.captures_iter(&prompt(request)).map(parse).collect()
}

/// The checker finds a rule broken where a case names `doubted`.
fn agents(
    fixer: impl Fn(&Value) -> Value + Send + Sync + 'static,
    doubted: &'static str,
) -> Server {
    Server::start(move |request| {
        let fixes = items(request, "Fault")
            .into_iter()
            .map(|(number, finding)| {
                let mut entry = fixer(&finding);
                entry["fault"] = number.into();
                entry
            });
        let checks = items(request, "Case").into_iter().map(|(number, case)| {
            let is_doubted = case["lines"].as_array().unwrap().contains(&doubted.into());
            let verdict = if is_doubted { "broken" } else { "holds" };
            json!({"case": number, "verdict": verdict, "reason": "Read.", "file": "b.md", "quote": "The port"})
        });
        match prompt(request).contains("# Cases") {
            true => says(&json!({"checks": checks.collect::<Vec<_>>()})),
            false => says(&json!({"fixes": fixes.collect::<Vec<_>>()})),
        }
    })
}

const PORT: (&str, &str) = ("b.md", "# B\n\nThe port is 80.\n");
const FAULTY: &str = "# A\n\nUse port WRONG here, cites b.md 3\n";

fn audited(notes: &[(&str, &str)]) -> Wiki {
    let wiki = Wiki::new(&[&[PORT], notes].concat());
    wiki.audit("--out run").exits(1);
    wiki
}

fn fix(wiki: &Wiki, server: &Server, flags: &str) -> Ran {
    wiki.with_model(
        &format!("fix run --base-url {} {flags}", server.url()),
        "compat/x",
    )
}

fn note(wiki: &Wiki, name: &str) -> String {
    fs::read_to_string(wiki.root().join("notes").join(name)).unwrap()
}

/// Each fault's cause if it is left, or else its status.
fn endings(result: &Value) -> Vec<&str> {
    let faults = result["faults"].as_array().unwrap().iter();
    faults
        .map(|it| it.get("cause").unwrap_or(&it["status"]).as_str().unwrap())
        .collect()
}

#[track_caller]
fn git_apply(wiki: &Wiki, patch: &str) {
    let mut git = git(&wiki.root().join("notes"));
    git.arg("apply")
        .arg(wiki.root().join("run/fix").join(patch));
    Ran::from(git.output().unwrap()).exits(0);
}

#[test]
fn only_apply_changes_a_note_and_it_pays_for_nothing_again() {
    let (wiki, server) = (audited(&[("a.md", FAULTY)]), agents(obvious, ""));
    let forecast = fix(&wiki, &server, "--dry-run --format json")
        .exits(0)
        .json();
    assert_eq!(forecast["total"]["calls"], 2);
    assert!(server.requests().is_empty() && !wiki.root().join("run/fix").exists());

    let text = fix(&wiki, &server, "").exits(0).stdout;
    assert_has(&text, "a.md:3: [-WRONG-] {+80+}");
    assert_has(&text, "of 1 fault, 1 mended, 0 to answer and 0 left.");
    assert_eq!(note(&wiki, "a.md"), FAULTY);
    for _ in 0..2 {
        let applied = wiki.run("fix run --apply --format json").exits(0).json();
        assert_eq!(
            [&applied["mended"], &applied["applied"]],
            [&json!(1), &json!(true)]
        );
        assert_eq!(note(&wiki, "a.md"), FAULTY.replace("WRONG", "80"));
    }
    assert_eq!(server.requests().len(), 2);
    wiki.audit("").exits(0);
    assert_has(
        &wiki.with_model("fix run", "compat/y").exits(2).stderr,
        "--out",
    );
}

#[test]
fn the_checker_sees_the_edited_text_and_nothing_of_the_fix() {
    let (wiki, server) = (audited(&[("a.md", FAULTY)]), agents(obvious, ""));
    fix(&wiki, &server, "").exits(0);
    let checker = server.requests()[1].json.to_string();
    assert_has(&checker, "3| Use port 80 here");
    for told in ["WRONG", "It is untrue.", "B owns the port."] {
        assert!(!checker.contains(told), "{told}");
    }
}

#[test]
fn git_and_apply_both_keep_encodings_line_ends_and_modes() {
    let saved = |text: &str| {
        let utf16 = format!("\u{feff}{text}").replace('\n', "\r\n");
        [
            (
                "crlf.md",
                format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            ),
            ("cr.md", text.replace('\n', "\r").into_bytes()),
            ("mixed.md", text.replacen("\n\n", "\n\r\n", 1).into_bytes()),
            ("né e.md", text.trim_end().into()),
            (
                "utf16.md",
                utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            ),
        ]
    };
    for by_git in [true, false] {
        let (wiki, server) = (Wiki::new(&[PORT]), agents(obvious, ""));
        let path = |name: &str| wiki.root().join("notes").join(name);
        for (name, bytes) in saved(FAULTY) {
            fs::write(path(name), bytes).unwrap();
        }
        fs::set_permissions(path("cr.md"), fs::Permissions::from_mode(0o700)).unwrap();
        ["init -b main", "add notes"]
            .iter()
            .for_each(|it| wiki.git(it));
        wiki.audit("--out run").exits(1);
        fix(&wiki, &server, if by_git { "" } else { "--apply" }).exits(0);
        if by_git {
            git_apply(&wiki, "fix.patch");
        } else {
            assert_eq!(
                fs::metadata(path("cr.md")).unwrap().permissions().mode() & 0o777,
                0o700
            );
        }
        for (name, bytes) in saved(&FAULTY.replace("WRONG", "80")) {
            assert_eq!(fs::read(path(name)).unwrap(), bytes, "{name}");
        }
    }
}

#[test]
fn a_question_has_a_patch_for_each_answer_and_none_in_the_fix() {
    let ask = |_: &Value| {
        json!({"action": "ask", "question": "Which port?", "choices": [
            {"answer": "B's", "edits": [edit("a.md", 3, "WRONG", "80")]},
            {"answer": "A's", "edits": [edit("b.md", 3, "is 80.", "is WRONG.")]},
        ]})
    };
    let (wiki, server) = (audited(&[("a.md", FAULTY)]), agents(ask, ""));
    let text = fix(&wiki, &server, "--apply").exits(0).stdout;
    assert_has(&text, "1b) A's");
    assert_has(&text, "no model checked them");
    assert_has(&text, "git -C notes apply < run/fix/questions/1a.patch");
    let patch = fs::read_to_string(wiki.root().join("run/fix/questions/1b.patch")).unwrap();
    assert_has(&patch, "# Which port? Answer: A's (Passed lint. No model");
    assert_eq!(
        (note(&wiki, "a.md"), server.requests().len()),
        (FAULTY.into(), 1)
    );
    git_apply(&wiki, "questions/1b.patch");
    assert_has(&note(&wiki, "b.md"), "The port is WRONG.");

    let sarif: Value =
        serde_json::from_slice(&fs::read(wiki.root().join("run/fix/fix.sarif")).unwrap()).unwrap();
    let change = &sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0];
    let region = json!({"startLine": 3, "startColumn": 10, "endLine": 3, "endColumn": 15});
    assert_eq!(change["artifactLocation"]["uri"], "a.md");
    assert_eq!(
        change["replacements"],
        json!([{"deletedRegion": region, "insertedContent": {"text": "80"}}])
    );
}

#[test]
fn an_edit_that_code_or_the_checker_refuses_is_left_out_and_listed() {
    let guarded = "---\ncheck: exit 1\n---\nUse WRONG cites b.md 3\n";
    let names = ["c", "e", "f", "g", "h", "i", "j"].map(|name| format!("{name}.md"));
    let mut notes: Vec<_> = names.iter().map(|name| (&**name, guarded)).collect();
    notes.push(("data.txt", "WRONG\n"));
    let fixer = |finding: &Value| {
        let file = finding["file"].as_str().unwrap();
        let put = |new| edit(file, 4, "WRONG", new);
        match file {
            "c.md" => mend(&[put("80"), edit(file, 2, "exit 1", "exit 0")]),
            "e.md" => mend(&[put("[[nowhere]]")]),
            "f.md" => mend(&[edit("../auditor.sh", 1, "echo", "exit")]),
            "h.md" => json!({"action": "leave", "reason": "It is right."}),
            "j.md" => mend(&[put("80"), edit("i.md", 4, "WRONG", "eighty")]),
            "data.txt" => mend(&[edit(file, 1, "WRONG", "80")]),
            _ => obvious(finding),
        }
    };
    let (wiki, server) = (audited(&notes), agents(fixer, "g.md:4"));
    let result = fix(&wiki, &server, "--apply --format json").exits(3).json();
    let faults = result["faults"].as_array().unwrap().iter();
    let endings: Vec<_> = faults.zip(endings(&result)).collect();
    for (file, ending, reason) in [
        ("c.md", "no-valid-reply", "changes a check's command"),
        ("e.md", "lint-worse", "`nowhere`"),
        ("f.md", "no-valid-reply", "only a Markdown document"),
        ("g.md", "failed-check", "Read."),
        ("h.md", "declined", "It is right."),
        ("i.md", "mended", "B owns"),
        ("j.md", "overlap", "the same words"),
    ] {
        let (fault, found) = endings.iter().find(|(it, _)| it["file"] == file).unwrap();
        assert_eq!(*found, ending, "{fault}");
        assert_has(fault["reason"].as_str().unwrap(), reason);
        assert_eq!(note(&wiki, file) == guarded, ending != "mended");
    }
    assert_eq!(note(&wiki, "data.txt"), "WRONG\n");
}

#[test]
fn an_edit_that_invents_a_figure_waits_for_a_person() {
    let invent = |_: &Value| mend(&[edit("a.md", 3, "WRONG", "8080")]);
    let (wiki, server) = (audited(&[("a.md", FAULTY)]), agents(invent, ""));
    let text = fix(&wiki, &server, "--apply").exits(0).stdout;
    assert_has(&text, "The edit states `8080`, which no note");
    assert_has(&text, "0 mended, 1 to answer");
    assert_eq!(note(&wiki, "a.md"), FAULTY);
    git_apply(&wiki, "questions/1a.patch");
    assert_has(&note(&wiki, "a.md"), "port 8080");
}

#[test]
fn a_question_is_asked_once_and_beside_those_that_it_overlaps() {
    let ask = |finding: &Value| {
        let (first, second) = match finding["file"].as_str().unwrap() {
            "d.md" => ("d.md", edit("d.md", 3, "here", "there")),
            "e.md" => ("e.md", edit("b.md", 3, "80", "WRONG")),
            _ => ("a.md", edit("b.md", 3, "80", "WRONG")),
        };
        json!({"action": "ask", "question": format!("Port of {first}?"), "choices": [
            {"answer": "One", "edits": [edit(first, 3, "WRONG", "80")]},
            {"answer": "Other", "edits": [second]},
        ]})
    };
    let notes = ["a.md", "c.md", "d.md", "e.md"].map(|name| (name, FAULTY));
    let (wiki, server) = (audited(&notes), agents(ask, ""));
    let text = fix(&wiki, &server, "").exits(0).stdout;
    let asked = text
        .lines()
        .filter_map(|it| it.strip_prefix("    Port of "));
    assert_eq!(asked.collect::<Vec<_>>(), ["a.md?", "e.md?", "d.md?"]);
    assert_has(&text, "2. c.md:3");
    assert_has(&text, "Decide this with 1:");
    assert_has(&text, "4 to answer in 3 questions");
}

#[test]
fn a_question_gives_way_to_lint_and_to_an_edit_that_is_kept() {
    let fixer = |finding: &Value| {
        let other = match finding["file"].as_str().unwrap() {
            "a.md" | "c.md" => return obvious(finding),
            "d.md" => edit("a.md", 3, "WRONG", "any"),
            "e.md" => edit("c.md", 3, "WRONG", "any"),
            _ => edit("b.md", 3, "80", "[[nowhere]]"),
        };
        json!({"action": "ask", "question": "Which?", "choices": [
            {"answer": "One", "edits": obvious(finding)["edits"]},
            {"answer": "Other", "edits": [other]},
        ]})
    };
    let notes = ["a.md", "c.md", "d.md", "e.md", "f.md"].map(|name| (name, FAULTY));
    let (wiki, server) = (audited(&notes), agents(fixer, "c.md:3"));
    let result = fix(&wiki, &server, "--format json").exits(0).json();
    assert_eq!(
        endings(&result),
        [
            "mended",
            "failed-check",
            "overlap",
            "question",
            "lint-worse"
        ]
    );
}

#[test]
fn an_edit_that_passed_beside_one_that_failed_goes_with_it() {
    let notes = [
        ("a.md", "Use [[b]] WRONG cites c.md 1\n"),
        ("c.md", "Take WRONG cites d.md 1\n"),
        ("d.md", "D\n"),
    ];
    let (wiki, server) = (audited(&notes), agents(obvious, "d.md:1"));
    let result = fix(&wiki, &server, "--format json").exits(0).json();
    assert_eq!(endings(&result), ["failed-check", "failed-check"]);
    assert_has(
        &result["faults"][0]["reason"].to_string(),
        "beside the edit for fault 2",
    );
}

#[test]
fn a_checker_that_says_nothing_passes_nothing() {
    for reply in [
        json!({"checks": []}),
        json!({"checks": [{"case": 1, "verdict": "holds", "file": "a.md", "quote": "WRONG"}]}),
    ] {
        let server = Server::start(move |request| match items(request, "Fault").first() {
            Some((_, finding)) => {
                let mut entry = obvious(finding);
                entry["fault"] = 1.into();
                says(&json!({"fixes": [entry]}))
            }
            None => says(&reply),
        });
        let wiki = audited(&[("a.md", FAULTY)]);
        assert_has(
            &fix(&wiki, &server, "--apply").exits(3).stdout,
            "from its checker",
        );
        assert_eq!(note(&wiki, "a.md"), FAULTY);
    }
}

#[test]
fn no_fault_is_fixed_whose_notes_changed_before_or_during_the_fix() {
    let cites_e = "Use WRONG cites e.md 1\n";
    let notes = [
        ("a.md", FAULTY),
        ("c.md", FAULTY),
        ("d.md", cites_e),
        ("e.md", "E\n"),
        ("f.md", FAULTY),
    ];
    let (wiki, server) = (audited(&notes), agents(obvious, ""));
    let longer = format!("{FAULTY}\nMore.\n");
    wiki.write("a.md", &longer);
    fix(&wiki, &server, "").exits(0);
    assert_eq!(items(&server.requests()[0], "Fault").len(), 3);
    wiki.write("c.md", &longer);
    wiki.write("e.md", "Other\n");
    let result = wiki
        .run("fix run/fix --apply --format json")
        .exits(0)
        .json();
    assert_eq!(
        endings(&result),
        ["changed", "changed", "changed", "mended"]
    );
    assert_eq!(
        ["a.md", "c.md", "d.md"].map(|it| note(&wiki, it)),
        [&longer, &longer, cites_e]
    );
}

#[test]
fn a_fault_that_is_dismissed_after_the_fix_is_not_applied() {
    for (out, again) in [("run/fix", "run"), ("run/fix", "run/fix"), ("own", "own")] {
        let wiki = audited(&[("a.md", FAULTY), ("c.md", "Take WRONG.\n")]);
        fix(&wiki, &agents(obvious, ""), &format!("--out {out}")).exits(0);
        let verdict = "version = 1\n[[verdict]]\nright = false\nrule = 'contradiction'\n\
            claim = 'It is untrue.'\nat = { file = 'c.md', quote = 'Take WRONG.' }\n";
        fs::create_dir_all(wiki.root().join(".fanaudit")).unwrap();
        fs::write(wiki.root().join(".fanaudit/verdicts.toml"), verdict).unwrap();
        let applied = wiki.run(&format!("fix {again} --apply --format json"));
        assert_eq!(endings(&applied.exits(0).json()), ["mended", "dismissed"]);
        assert_eq!(
            [note(&wiki, "a.md"), note(&wiki, "c.md")],
            [&FAULTY.replace("WRONG", "80"), "Take WRONG.\n"]
        );
    }
}

#[test]
fn a_fix_says_when_its_run_has_gained_faults_or_is_gone() {
    let wiki = Wiki::new(&[PORT, ("a.md", FAULTY), ("c.md", "See [x](lost.md).\n")]);
    wiki.audit("--out run --max-tokens 1").exits(3);
    wiki.run("fix run --no-model --out own").exits(0);
    assert!(!wiki.run("fix own").exits(0).stderr.contains("lacks"));
    wiki.run("resume run --max-tokens 9000000").exits(1);
    assert_has(&wiki.run("fix own").exits(0).stderr, "lacks 1 fault");
    fs::remove_dir_all(wiki.root().join("run")).unwrap();
    assert_has(&wiki.run("fix own").exits(0).stderr, "cannot be found");
}

#[test]
fn a_cap_stops_it_and_resume_finishes_120_faults_in_twelve_calls() {
    let names: Vec<_> = (0..120).map(|number| format!("n{number}.md")).collect();
    let wiki = Wiki::new(&[PORT]);
    names
        .iter()
        .for_each(|name| wiki.write(name, &format!("Use WRONG in {name}, see [[b]].\n")));
    wiki.audit("--out run").exits(1);
    let server = agents(obvious, "");
    let stopped = fix(&wiki, &server, "--apply --jobs 1 --max-tokens 1").exits(3);
    assert_has(&stopped.stdout, "120 of 120 faults wait");
    assert!(!wiki.root().join("run/fix/fix.patch").exists());
    let result = wiki
        .run("resume run/fix --max-tokens 9000000 --format json")
        .exits(0)
        .json();
    assert_eq!([&result["mended"], &result["calls"]], [120, 12]);
    assert_eq!(server.requests().len(), 12);
    assert_has(&note(&wiki, "n0.md"), "WRONG");
}

#[test]
fn a_link_with_one_obvious_target_needs_no_model() {
    let links = |targets: [&str; 6]| {
        let [a, b, c, d, e, f] = targets;
        format!("[1]({a}) [2]({b})\n\n[[{c}|3]]\n\n[4][four] [5]({e})\n\n[6]({f})\n\n[four]: {d}\n")
    };
    let guide = "# Guide\n\n## Rotate keys\n\nText.\n\n## Install\n\n## Billing\n";
    let before = [
        "old.md#top",
        "/deep/moved.html",
        "old",
        "./old.md",
        "guide.md#rotate-keys",
        "guide.md#install",
    ];
    let wiki = Wiki::new(&[
        ("a.md", &links(before)),
        ("old.md", "# Old\n\nEnough words to be known again.\n"),
        ("deep/moved.md", "# Moved\n"),
        ("guide.md", guide),
        ("x/twin.md", "# X\n"),
        ("x/start/index.md", "# Start\n"),
        (
            "z.md",
            "[7](twin.md) [8](lost.md) [9](guide.md#billing) [10](/api/start.html)\n",
        ),
        ("y/twin.md", "# Y\n"),
    ])
    .committed();
    wiki.git("mv notes/old.md notes/middle.md");
    wiki.git("commit -m once");
    wiki.git("mv notes/middle.md notes/deep/new.md");
    fs::rename(
        wiki.root().join("notes/deep/moved.md"),
        wiki.root().join("notes/x/moved.md"),
    )
    .unwrap();
    let reworded =
        "# Guide\n\n## Change the keys\n\n## Kept\n\n## Install quickly\n\n## Contacts\n";
    wiki.write("guide.md", &guide.replace("Text.", "## Kept"));
    wiki.git("commit -m kept notes/guide.md");
    wiki.write("guide.md", reworded);
    wiki.run("audit notes --arms lint --out run").exits(1);
    let result = wiki.run("fix run --format json").exits(0).json();
    git_apply(&wiki, "fix.patch");
    let after = [
        "deep/new.md#top",
        "/x/moved.html",
        "new",
        "./deep/new.md",
        "guide.md#change-the-keys",
        "guide.md#install-quickly",
    ];
    assert_eq!(note(&wiki, "a.md"), links(after));
    assert_eq!(
        endings(&result)[6..],
        ["needs-model", "no-target", "no-target", "needs-model"]
    );
}

#[test]
fn a_run_that_is_no_audit_and_a_damaged_fix_are_refused() {
    let (wiki, server) = (audited(&[("a.md", FAULTY)]), agents(obvious, ""));
    wiki.run("run --arms lint --no-checks --out measured")
        .exits(0);
    assert_has(
        &wiki.run("fix measured").exits(2).stderr,
        "`audit` or `compare`",
    );
    fix(&wiki, &server, "").exits(0);
    assert_has(&wiki.run("report run/fix").exits(2).stderr, "fanaudit fix");
    wiki.audit("--out other").exits(1);
    assert_has(
        &wiki.run("fix other --out run/fix").exits(2).stderr,
        "another run",
    );
    let path = wiki.root().join("run/fix/journal.jsonl");
    let journal = fs::read_to_string(&path).unwrap();
    for (lost, _) in journal.match_indices(r#"{"stage""#) {
        let rest = journal[lost..].split_once('\n').unwrap().1;
        fs::write(&path, [&journal[..lost], rest].concat()).unwrap();
        assert_has(&wiki.run("resume run/fix").exits(2).stderr, "is damaged");
    }
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn of_a_comparison_only_the_confirmed_faults_are_fixed() {
    let (wiki, server) = (
        Wiki::new(&[PORT, ("a.md", FAULTY), ("c.md", "Take WRONG.\n")]),
        agents(obvious, ""),
    );
    wiki.with_model(
        "compare notes --no-judge --out run",
        &wiki.model("contradiction"),
    );
    let unjudged = fix(&wiki, &server, "--out early").exits(0);
    assert_has(&unjudged.stderr, "2 unjudged faults");
    assert!(server.requests().is_empty());
    let verdict = |right, file, quote| {
        format!(
            "[[verdict]]\nright = {right}\nrule = 'contradiction'\nclaim = 'It is untrue.'\nby = 'scripted'\nat = {{ file = '{file}', quote = '{quote}' }}\n"
        )
    };
    let verdicts = verdict(true, "a.md", "Use port WRONG here, cites b.md 3")
        + &verdict(false, "c.md", "Take WRONG.");
    fs::create_dir_all(wiki.root().join(".fanaudit")).unwrap();
    fs::write(
        wiki.root().join(".fanaudit/verdicts.toml"),
        format!("version = 1\n{verdicts}"),
    )
    .unwrap();
    let result = fix(&wiki, &server, "--apply --format json").exits(0).json();
    assert_eq!(endings(&result), ["mended"]);
    assert_eq!(
        [note(&wiki, "a.md"), note(&wiki, "c.md")],
        [&FAULTY.replace("WRONG", "80"), "Take WRONG.\n"]
    );
}

#[test]
fn a_header_goes_to_another_model_only_if_it_is_given_again() {
    let wiki = Wiki::new(&[PORT, ("a.md", FAULTY)]);
    let finding = json!({
        "rule": "contradiction", "file": "a.md", "line": 3, "quote": "port WRONG", "claim": "Untrue.",
        "failure_scenario": {"input": "A reader trusts it.", "observed_break": "They err."},
    });
    let gateway = Server::start(move |_| says(&json!({"findings": [finding]})));
    let run = |line: &str, server: &Server| {
        let mut command = fanaudit(wiki.root());
        command.env("GATEWAY_KEY", "for-the-gateway-alone");
        command
            .args(line.split(' '))
            .args(["--base-url", &server.url()]);
        Ran::from(command.output().unwrap())
    };
    let header = "--header api-key=GATEWAY_KEY";
    run(
        &format!("audit notes --out run --model compat/x {header}"),
        &gateway,
    )
    .exits(1);
    for (flags, is_sent) in [
        ("--out same".to_owned(), true),
        ("--out other --model compat/y".to_owned(), false),
        (format!("--out again --model compat/y {header}"), true),
    ] {
        let server = agents(obvious, "");
        run(&format!("fix run {flags}"), &server).exits(0);
        assert_eq!(
            server.requests()[0].headers.contains_key("api-key"),
            is_sent,
            "{flags}"
        );
    }
}

#[test]
fn in_a_repository_the_command_for_an_answer_is_plain_git_apply() {
    let ask = |_: &Value| {
        let choice = |port| json!({"answer": port, "edits": [edit("a.md", 3, "WRONG", port)]});
        json!({"action": "ask", "question": "Which port?", "choices": [choice("80"), choice("81")]})
    };
    let wiki = audited(&[("a.md", FAULTY)]).committed();
    let text = fix(&wiki, &agents(ask, ""), "").exits(0).stdout;
    let command = "apply run/fix/questions/1a.patch";
    assert_has(&text, &format!("For 1a: git {command}"));
    wiki.git(command);
    assert_eq!(note(&wiki, "a.md"), FAULTY.replace("WRONG", "80"));
}

#[test]
fn an_edit_must_pass_the_users_own_mechanical_rules() {
    let wiki = Wiki::new(&[PORT, ("a.md", FAULTY), ("c.md", "# C\n\nIt is TODO.\n")]);
    let lens = "version = 1\nname = 'own'\n[[rule]]\nid = 'done'\nholds = 'All is done.'\n\
tier = 'mechanical'\nforbid = 'TODO'\n";
    fs::write(wiki.root().join("own.toml"), lens).unwrap();
    wiki.audit("--out run --lenses builtin:general,own.toml")
        .exits(1);
    let careless = |finding: &Value| match finding["file"].as_str() {
        Some("a.md") => mend(&[edit("a.md", 3, "WRONG", "TODO")]),
        _ => mend(&[edit("c.md", 3, "is", "was")]),
    };
    let result = fix(&wiki, &agents(careless, ""), "--format json")
        .exits(0)
        .json();
    assert_eq!(endings(&result), ["lint-worse", "failed-check"]);
}

#[test]
fn the_notes_are_read_with_the_flags_of_the_audit() {
    let wiki = Wiki::new(&[
        PORT,
        ("a.md", FAULTY),
        ("fanaudit.toml", "version = 1\nexclude = ['a.md']\n"),
    ]);
    wiki.audit("--out run --no-config").exits(1);
    fix(&wiki, &agents(obvious, ""), "--apply").exits(0);
    assert_eq!(note(&wiki, "a.md"), FAULTY.replace("WRONG", "80"));
}

/// Lints `folder`, and mends its links.
fn relinked(wiki: &Wiki, folder: &str) -> Value {
    wiki.run(&format!("audit {folder} --arms lint --out run"))
        .exits(1);
    wiki.run("fix run --apply --format json").exits(0).json()
}

#[test]
fn pages_of_every_format_are_targets_and_namesakes() {
    let wiki = Wiki::new(&[
        ("a.md", "[1](setup.md)\n\n[2](tour.md) or [3](tour.md)\n"),
        ("x/setup.md", "# Setup\n"),
        ("y/setup.mdx", "# Another setup\n"),
        ("y/tour.mdx", "# Tour\n"),
    ]);
    let result = relinked(&wiki, "notes");
    assert_eq!(endings(&result), ["needs-model", "mended", "mended"]);
    let mended = "[1](setup.md)\n\n[2](y/tour.mdx) or [3](y/tour.mdx)\n";
    assert_eq!(note(&wiki, "a.md"), mended);
}

#[test]
fn a_namesake_outside_the_audited_folder_makes_a_link_doubtful() {
    for (link, mark) in [
        ("../api/config.md", "x.txt"),
        ("old/config.md", "fanaudit.toml"),
    ] {
        let wiki = Wiki::new(&[
            ("guide/a.md", &format!("[1]({link})\n\n[2](../tour.md)\n")),
            ("guide/config.md", "# Of the guide\n"),
            ("guide/tour.md", "# Tour\n"),
            ("reference/config.md", "# Of the API\n"),
            (mark, "version = 1\n"),
        ]);
        let result = relinked(&wiki, "notes/guide");
        assert_eq!(endings(&result), ["needs-model", "mended"]);
    }
}

#[test]
fn a_link_is_left_if_it_works_again_or_its_new_target_has_gone() {
    let text = "[1](setup.md)\n";
    for (moved_to, ending) in [("notes/setup.md", "changed"), ("away.md", "lint-worse")] {
        let wiki = Wiki::new(&[("a.md", text), ("x/setup.md", "# Setup\n")]);
        wiki.run("audit notes --arms lint --out run").exits(1);
        assert_eq!(
            endings(&wiki.run("fix run --format json").json()),
            ["mended"]
        );
        let path = |name| wiki.root().join(name);
        fs::rename(path("notes/x/setup.md"), path(moved_to)).unwrap();
        for out in ["run/fix", "afresh"] {
            let result = wiki.run(&format!("fix run --apply --format json --out {out}"));
            assert_eq!(endings(&result.exits(0).json()), [ending]);
            assert_eq!(note(&wiki, "a.md"), text);
        }
    }
}

#[test]
fn a_comment_keeps_a_confirmed_fault_of_a_comparison_from_being_fixed() {
    let text = "<!-- fanaudit-ignore: as published -->\nUse port WRONG.\n";
    let wiki = Wiki::new(&[PORT, ("a.md", text)]);
    wiki.with_model(
        "compare notes --no-judge --out run",
        &wiki.model("contradiction"),
    );
    run_with_input(wiki.root(), "review run", "y\n");
    let fixed = fix(&wiki, &agents(obvious, ""), "--apply").exits(0);
    assert_has(&fixed.stderr, "1 fault that comments ignore");
    assert_eq!(note(&wiki, "a.md"), text);
}
