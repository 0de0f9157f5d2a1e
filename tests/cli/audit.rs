mod surroundings;
mod work_list;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use serde_json::json;

use crate::support::lab::files_holding;
use crate::support::wiki::Wiki;
use crate::support::{Ran, assert_has, places, run, run_line};

const FAULTY: [(&str, &str); 2] = [
    (
        "a.md",
        "# A\n\nThe port is WRONG, cites b.md 3\n\nSee [[gone]].\n",
    ),
    ("b.md", "# B\n\nThe port is 80.\n"),
];

#[test]
fn a_finding_shows_its_source_claim_and_scenario() {
    let wiki = Wiki::new(&FAULTY);
    let text = wiki.audit("--out first").exits(1).stdout;
    for part in [
        "error[contradiction]: It is untrue.",
        "3 | The port is WRONG",
        "3 | The port is 80.",
        "A reader trusts it. They err.",
        "error[dangling-link]",
        "read 2 of them",
        "failed with 2 findings",
    ] {
        assert_has(&text, part);
    }
    assert_eq!(wiki.run("report first").exits(0).stdout, text);
    assert_eq!(wiki.run("resume first").exits(1).stdout, text);
    assert_eq!(wiki.calls(), 1);
    assert!(wiki.root().join("first/report.html").exists());
}

#[test]
fn no_findings_and_no_reply_look_nothing_alike() {
    let wiki = Wiki::new(&FAULTY[1..]);
    assert_has(
        &wiki.audit("").exits(0).stdout,
        "Audit complete: passed with no findings.",
    );
    for model in ["command/false", "command/echo nonsense"] {
        let text = wiki
            .with_model("audit notes --write-baseline known.json", model)
            .exits(3)
            .stdout;
        assert_has(&text, "INCOMPLETE");
        assert_has(&text, "): b.md.");
        assert!(!wiki.root().join("known.json").exists());
    }
    let sarif = wiki
        .with_model("audit notes --format sarif", "command/false")
        .exits(3)
        .json();
    assert_eq!(
        sarif["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
}

#[test]
fn an_unreadable_note_is_named_and_stops_nothing() {
    let wiki = Wiki::new(&FAULTY[1..]);
    fs::write(wiki.root().join("notes/old.md"), b"caf\xe9").unwrap();
    let audit = wiki.audit("--format json").exits(1).json();
    assert_eq!(audit["findings"][0]["rule"], "unreadable-note");
    assert_eq!(audit["coverage"]["read"], json!(["b.md"]));
    assert_eq!(audit["coverage"]["not_read"][0]["file"], "old.md");
}

#[test]
fn inside_the_corpus_an_audit_never_reads_its_own_files() {
    let wiki = Wiki::new(&FAULTY[1..]);
    let notes = wiki.root().join("notes");
    let audit = |flags: &str| {
        let line = format!("audit . --model inbox/x --format json {flags}");
        run_line(&notes, &line)
    };
    for flags in ["", "--out run --inbox packets", "--out again", ""] {
        assert_eq!(audit(flags).exits(3).json()["coverage"]["documents"], 1);
    }
    assert_has(&audit("--inbox .").exits(2).stderr, "part of the corpus");
}

#[test]
fn an_inbox_audit_resumes_on_its_terms_and_its_reply_is_reused() {
    let wiki = Wiki::new(&FAULTY);
    wiki.with_model("audit notes --out run --warn mechanical", "inbox/x")
        .exits(3);
    let packet = fs::read_dir(wiki.root().join("run/inbox"))
        .unwrap()
        .next()
        .unwrap();
    fs::write(
        packet.unwrap().path().with_extension("reply.json"),
        r#"{"findings": []}"#,
    )
    .unwrap();
    let resumed = run(&wiki.root().join("notes"), &["resume", "../run"]).exits(0);
    assert_has(&resumed.stdout, "passed with 1 warning");
    assert_has(
        &fs::read_to_string(wiki.root().join("run/audit.sarif")).unwrap(),
        "passed with",
    );
    let again = wiki
        .with_model("audit notes --format json", "inbox/x")
        .exits(1)
        .json();
    assert_eq!(again["agents"]["reused"], 1);
}

#[test]
fn agents_whose_packets_are_out_await_a_reply() {
    let wiki = Wiki::new(&FAULTY);
    let says = |ran: Ran, clause: &str| assert_has(&ran.exits(3).stdout, clause);
    let rounds = wiki.with_model("audit notes --arms solo+rounds=3", "inbox/x");
    says(rounds, "INCOMPLETE: 3 of 3 agents await a reply;");
    for clause in [
        "INCOMPLETE: the judge awaits a reply;",
        "1 of the judge's 1 agent awaits a reply.",
    ] {
        says(wiki.audit("--judge inbox/x"), clause);
    }

    wiki.with_model("audit notes --arms repeat:2 --out run", "inbox/x")
        .exits(3);
    let packet = files_holding(&wiki.root().join("run/inbox"), "# How to reply").remove(0);
    let answer = |packet: &Path| fs::write(packet.with_extension("reply.json"), "No.").unwrap();
    answer(&packet);
    says(wiki.run("resume run"), "2 of 2 agents await a reply;");
    answer(&files_holding(&wiki.root().join("run/inbox"), "# Your earlier reply")[0]);
    says(
        wiki.run("resume run"),
        "1 of 2 agents awaits a reply, and 1 gave no valid one;",
    );
}

#[test]
fn a_large_corpus_is_sharded_and_an_edit_pays_for_its_own_shard() {
    let wiki = Wiki::new(&[]);
    let note = |number: usize| format!("# Note {number}\n\n{}\n", "Plain words. ".repeat(150));
    (0..24).for_each(|number| wiki.write(&format!("n{number}.md"), &note(number)));
    let flags = "--window 5000 --format json";
    let forecast = wiki.audit(&format!("{flags} --dry-run")).exits(0).json();
    let coverage = &wiki.audit(flags).exits(0).json()["coverage"];
    let shards = wiki.calls();
    assert!(shards > 3);
    assert_eq!(
        [&coverage["shards"], &forecast["total"]["calls"]],
        [shards, shards]
    );
    assert_eq!(coverage["read"].as_array().unwrap().len(), 24);

    wiki.write("n7.md", &(note(7) + "\nWRONG\n"));
    assert_eq!(
        places(&wiki.audit(flags).exits(1).json()["findings"]),
        ["n7.md:5"]
    );
    assert_eq!(wiki.calls(), 1);
    wiki.audit(&format!("{flags} --no-reuse")).exits(1);
    assert_eq!(wiki.calls(), shards);

    wiki.write("huge.md", &"word ".repeat(9000));
    let audit = wiki.audit(flags).exits(3).json();
    assert_eq!(audit["coverage"]["not_read"][0]["file"], "huge.md");
    assert_eq!(places(&audit["findings"]), ["n7.md:5"]);
}

/// 40 notes on subjects of their own, of which the first and last disagree and share no link.
pub fn large_wiki() -> Wiki {
    let wiki = Wiki::new(&[]);
    for number in 0..40 {
        let words = |part| (0..40).map(move |word| format!("w{number}p{part}n{word} "));
        let parts = (0..3).map(|part| String::from_iter(words(part)) + "\n\n");
        let text = format!("# Note {number}\n\n{}", String::from_iter(parts));
        wiki.write(&format!("n{number:02}.md"), &text);
    }
    wiki.append("n00.md", "## Backups\n\nBackups are retained a month.\n");
    wiki.append("n39.md", "## Copies\n\nWe retain a backup for a week.\n");
    wiki
}

impl Wiki {
    pub fn append(&self, name: &str, text: &str) {
        self.write(name, &(self.read(name) + text));
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root().join("notes").join(name)).unwrap()
    }

    /// The packets of a command that is left waiting for them.
    fn packets(&self, line: &str) -> Vec<String> {
        let _ = fs::remove_dir_all(self.root().join("inbox"));
        self.with_model(&format!("{line} --inbox inbox"), "inbox/any")
            .exits(3);
        let packets = files_holding(&self.root().join("inbox"), "# How to reply");
        packets
            .iter()
            .map(|it| fs::read_to_string(it).unwrap())
            .collect()
    }
}

#[test]
fn notes_that_share_a_subject_and_no_link_meet_in_a_shard_and_after_a_change() {
    let wiki = large_wiki().committed();
    let meet = |flags: &str| {
        let packets = wiki.packets(&format!("audit notes --window 6000 {flags}"));
        packets
            .into_iter()
            .find(|it| it.contains("a month.") && it.contains("a week."))
    };
    assert_eq!(meet("--arms shard+hops=1"), None);
    assert!(meet("").is_some());
    wiki.append("n00.md", "\nNo backup is deleted sooner.\n");
    assert_eq!(meet("--arms shard+hops=1 --since HEAD"), None);
    assert_has(
        &meet("--since HEAD").unwrap(),
        "=== n39.md === (excerpts)\n1| # Note 39\n…\n9| ## Copies\n11| We retain a backup for a week.\n",
    );
}

#[test]
fn an_edit_pays_for_the_shards_that_show_it_and_for_replies_that_cite_a_moved_line() {
    let wiki = large_wiki();
    let calls = || {
        wiki.audit("--window 6000 --warn all").exits(0);
        wiki.calls()
    };
    let move_down = || {
        let moved = wiki
            .read("n39.md")
            .replacen("w39p0n1 ", "w39p0n1\nw39p0n1 ", 1);
        wiki.write("n39.md", &moved);
    };
    assert!(calls() > 5);
    wiki.write("n39.md", &wiki.read("n39.md").replace("a week", "a day"));
    assert_eq!(calls(), 2);
    move_down();
    assert_eq!(calls(), 1);
    wiki.append("n00.md", "\n# Z\n\nWRONG cites n39.md 12\n");
    calls();
    move_down();
    assert_eq!(calls(), 2);
}

#[test]
fn the_pairs_that_were_never_compared_are_counted() {
    let wiki = large_wiki();
    let pairs = |flags| wiki.audit(flags).exits(0).json()["coverage"]["pairs"].clone();
    let whole = json!({"compared": 780, "compared_in_part": 0, "never_compared": 0});
    assert_eq!(pairs("--format json"), whole);
    let divided = pairs("--window 6000 --format json");
    let count = |name: &str| divided[name].as_u64().unwrap();
    assert!(count("compared_in_part") > 0 && count("never_compared") > 500);
    assert_eq!(
        count("compared") + count("compared_in_part") + count("never_compared"),
        780
    );
    let said = format!("{} not compared", count("never_compared"));
    assert_has(&wiki.audit("--window 6000").stdout, &said);
}

#[test]
fn the_parts_of_an_audit_join_to_the_whole_and_a_missing_part_passes_nothing() {
    let wiki = large_wiki();
    wiki.append("n21.md", "\nWRONG\n");
    let flags = "--window 6000 --no-reuse --format json";
    let whole = wiki.audit(flags).exits(1).json();
    let calls = wiki.calls();
    let part = |index| wiki.audit(&format!("{flags} --part {index}/3 --out p{index}"));
    let mut statuses = [1, 2, 3].map(|index| part(index).json()["status"].to_string());
    statuses.sort();
    assert_eq!(statuses.concat(), r#""failed""passed""passed""#);
    assert_eq!(wiki.calls(), calls);

    let joined = wiki.run("report p3 p1 p2 --format json").exits(1).json();
    wiki.run("report p1 p2 p3 --format full").exits(1);
    wiki.run("report p1 p2 --format full").exits(3);
    for field in ["status", "findings", "coverage", "agents"] {
        assert_eq!(joined[field], whole[field], "{field}");
    }
    assert_has(
        &wiki.run("report p1 p3").exits(3).stdout,
        "part 2 not given",
    );
    wiki.run("report p1 --format markdown").exits(3);
    assert_has(&wiki.run("report p1 p1 p2").exits(2).stderr, "given twice");
    for other in ["--warn all --out q", "--window 7000 --out q"] {
        let _ = fs::remove_dir_all(wiki.root().join("q"));
        let window = if other.contains("window") {
            ""
        } else {
            "--window 6000"
        };
        wiki.audit(&format!("{window} --part 2/3 {other}"));
        assert_has(
            &wiki.run("report p1 q p3").exits(2).stderr,
            "not the parts of one audit",
        );
    }
}

/// Audits, and as a verifier or judge refutes the claims that quote `MISREAD`. It knows the judge's
/// false controls from a list beside itself.
const REVIEWER: &str = r#"prompt=$(cat)
case $prompt in
*"Try to refute"*|*"You judge claims"*) printf '%s\n' "$prompt" | awk -v controls="$(dirname "$0")/false-controls" '
  BEGIN { while ((getline line < controls) > 0) untrue[line] = 1 }
  /^=== / { file = $2 }
  /^[0-9]+\| / { line = $0; sub(/^[0-9]+\| /, "", line); if (line in untrue || line ~ /MISREAD/) wrong[file] = 1
    if (line ~ /^(# |w[0-9])/) quote[file] = substr(line, 1, 80) }
  /^\{.*"quote":"/ {
    match($0, /[^"]*\.md/); file = substr($0, RSTART, RLENGTH); n++
    is_wrong = judge ? (file in wrong) : $0 ~ /MISREAD/
    verdict = judge ? (is_wrong ? "dismissed" : "confirmed") : (is_wrong ? "refuted" : "stands")
    all = all (n > 1 ? "," : "") sprintf("{\"claim\":%d,\"finding\":%d,\"verdict\":\"%s\",\"harm\":\"high\",\"reason\":\"So.\",\"file\":\"%s\",\"quote\":\"%s\"}", n, n, verdict, file, quote[file]) }
  /You judge claims/ { judge = 1 }
  END { print "{\"verdicts\":[" all "]}" }' ;;
*) printf '%s\n' "$prompt" | sh "$(dirname "$0")/auditor.sh" contradiction ;;
esac"#;

#[test]
fn parts_with_a_verifier_or_a_judge_join_to_the_verdict_of_the_whole() {
    let controls = include_str!("../../src/plan/stage/judge/controls.toml");
    let controls: toml::Table = controls.parse().unwrap();
    let controls = controls["control"].as_array().unwrap().iter();
    let untrue = controls.map(|it| it["consistent"].as_str().unwrap().to_owned() + "\n");
    let untrue = String::from_iter(untrue);
    for second in ["--arms solo+verifier", "--judge"] {
        for (true_faults, exit) in [(&[][..], 0), (&["n03.md", "n35.md"], 1)] {
            let wiki = large_wiki();
            fs::write(wiki.root().join("reviewer.sh"), REVIEWER).unwrap();
            fs::write(wiki.root().join("false-controls"), &untrue).unwrap();
            for note in ["n10.md", "n21.md", "n30.md"] {
                wiki.append(note, "\nWRONG and MISREAD\n");
            }
            true_faults
                .iter()
                .for_each(|it| wiki.append(it, "\nWRONG\n"));
            let model = format!("command/sh {}/reviewer.sh", wiki.root().display());
            let audit = |flags: &str| {
                let line = format!("audit notes --window 9000 --format json {flags} {second}");
                let judge = (second == "--judge").then_some(&*model);
                let words = line.split(' ').chain(judge).chain(["--model", &model]);
                run(wiki.root(), &words.collect::<Vec<_>>())
            };
            for index in 1..=3 {
                audit(&format!("--part {index}/3 --out p{index}"));
            }
            let joined = wiki.run("report p1 p2 p3 --format json").exits(exit).json();
            let whole = audit("--no-reuse").exits(exit).json();
            assert_eq!(places(&joined["findings"]).len(), true_faults.len());
            assert_eq!(places(&joined["findings"]), places(&whole["findings"]));
            wiki.run("report p1 p3").exits(3);
        }
    }
}

#[test]
fn a_corpus_that_fits_one_prompt_is_read_by_the_first_part() {
    let wiki = Wiki::new(&[("a.md", "WRONG\n")]);
    wiki.audit("--part 1/2 --out p1").exits(1);
    let second = wiki.audit("--part 2/2 --out p2").exits(0).stdout;
    assert_has(&second, "Left to other parts: 1 document");
    assert_has(
        &wiki.run("report p1 p2").exits(1).stdout,
        "Audit complete: failed",
    );
    wiki.audit("--part 1/1 --out only").exits(1);
    wiki.run("report only").exits(1);
    wiki.audit("--out whole").exits(1);
    wiki.run("report whole").exits(0);
}

#[test]
fn a_finding_on_an_index_page_fits_its_verifier() {
    let wiki = large_wiki();
    let links = (0..40).map(|number| format!("- [[n{number:02}]]\n"));
    wiki.write("index.md", &(String::from_iter(links) + "\nWRONG\n"));
    let verifier = r#"prompt=$(cat)
case $prompt in
*"Try to refute"*"42| WRONG"*) echo '{"verdicts": [{"finding": 1, "verdict": "refuted", "file": "index.md", "quote": "- [[n00]] - [[n01]]"}]}' ;;
*) printf '%s\n' "$prompt" | sh "$(dirname "$0")/auditor.sh" contradiction ;;
esac"#;
    fs::write(wiki.root().join("both.sh"), verifier).unwrap();
    let model = format!("command/sh {}/both.sh", wiki.root().display());
    let command = "audit notes --window 6000 --arms solo+verifier";
    assert_has(
        &wiki.with_model(command, &model).exits(0).stdout,
        "1 outvoted or refuted",
    );
    let failed = wiki.audit("--window 6000 --arms solo+verifier").exits(3);
    assert_has(&failed.stdout, "Not verified (agent ");
}

#[test]
fn checks_run_only_when_asked() {
    let wiki = Wiki::new(&[("a.md", "---\ncheck: exit 4\n---\n# A\n")]);
    fs::write(
        wiki.root().join("arm.toml"),
        "version = 1\nrun_checks = true\n",
    )
    .unwrap();
    assert_has(
        &wiki.audit("--arm arm.toml").exits(0).stdout,
        "Not run: 1 check",
    );
    assert_has(&wiki.audit("--arms prove").exits(2).stderr, "--run-checks");
    assert_has(
        &wiki.audit("--run-checks").exits(1).stdout,
        "It fails (exit 4).",
    );
}

#[test]
fn the_narrowest_name_decides_whether_a_rule_fails() {
    let wiki = Wiki::new(&FAULTY);
    for (flags, code) in [
        ("--warn all", 0),
        ("--warn contradiction", 1),
        ("--warn contradictions,dangling-link", 0),
        ("--warn all --fail contradiction", 1),
        ("--fail all --warn semantic,mechanical", 0),
        ("--warn contradicton", 2),
        ("--warn all --fail all", 2),
    ] {
        wiki.audit(flags).exits(code);
    }
}

#[test]
fn a_baseline_survives_moved_lines_and_hides_nothing_new() {
    let wiki = Wiki::new(&FAULTY);
    wiki.audit("--write-baseline known.json").exits(0);
    let new = |code| {
        places(
            &wiki
                .audit("--baseline known.json --format json")
                .exits(code)
                .json()["findings"],
        )
    };
    let moved = FAULTY[0].1.replace("# A\n", "# A\n\nA new start.\n");
    wiki.write("a.md", &moved);
    assert!(new(0).is_empty());
    // Other words of the same paragraph are another fault.
    wiki.write(
        "a.md",
        &moved.replace("start.\n\n", "start.\n\nAlso WRONG\n"),
    );
    assert_eq!(new(1), ["a.md:5"]);
    wiki.write(
        "a.md",
        &moved
            .replace("A new start.", "First [[gone]].")
            .replace("See", "See [[lost]],"),
    );
    wiki.write("b.md", &format!("{}\nNewly WRONG\n", FAULTY[1].1));
    assert_eq!(new(1).len(), 3);
    wiki.write("a.md", &moved.replace("A new start.", "First [[gone]]."));
    assert_eq!(new(1), ["a.md:3", "b.md:5"]);
}

#[test]
fn a_baseline_knows_a_pair_from_either_side_and_no_other_pair() {
    let wiki = Wiki::new(&[
        ("a.md", "One WRONG cites b.md 1\n"),
        ("b.md", "Two\n"),
        ("c.md", "Three\n"),
    ]);
    wiki.audit("--write-baseline known.json").exits(0);
    wiki.write("a.md", "One\n");
    wiki.write("b.md", "Two WRONG cites a.md 1\n");
    wiki.audit("--baseline known.json").exits(0);
    wiki.write("b.md", "Two WRONG cites c.md 1\n");
    wiki.audit("--baseline known.json").exits(1);
}

#[test]
fn bad_input_is_refused_before_anything_is_spent() {
    let wiki = Wiki::new(&FAULTY);
    fs::write(wiki.root().join("later.json"), r#"{"version": 2}"#).unwrap();
    for (flags, complaint) in [
        ("--baseline absent.json", "absent.json"),
        ("--verdicts absent.toml", "absent.toml does not exist"),
        ("--baseline later.json", "version 2"),
        ("--write-baseline notes/a.md", "replaces only a baseline"),
        ("--arms solo,panel", "one arm"),
        ("--since main", "git repository"),
        ("--window 300", "no room"),
    ] {
        assert_has(&wiki.audit(flags).exits(2).stderr, complaint);
    }
    assert_has(&wiki.run("audit notes").exits(2).stderr, "--model");
    assert_has(&wiki.audit("--arm solo").exits(2).stderr, "--arms solo");
    assert_has(
        &wiki.run("audit notes --arms lint").exits(1).stdout,
        "no model was asked",
    );
    assert_eq!(wiki.calls(), 0);
}

#[test]
fn since_reads_neighbours_and_fails_only_on_what_touches_the_change() {
    let wiki = Wiki::new(&[
        (
            "hub.md",
            "# Hub\n\nOld WRONG\n\nThe port is 80.\n\n[[linked]] [[gone]]\n",
        ),
        ("linked.md", "# Linked\n\nStill WRONG\n"),
        (
            "citing.md",
            "# Citing\n\n[[hub]]\n\nPort 80 WRONG cites hub.md 5\n",
        ),
        ("far.md", "# Far\n\nFar WRONG\n"),
    ])
    .committed();
    let since = |code| wiki.audit("--since main --format json").exits(code).json();
    assert_eq!(since(0)["status"], "passed");
    assert_eq!(wiki.calls(), 0);

    wiki.write(
        "hub.md",
        "# Hub\n\nOld WRONG\n\nThe port is 81.\n\n[[linked]] [[gone]]\n",
    );
    let audit = since(1);
    assert_eq!(
        audit["coverage"]["read"],
        json!(["citing.md", "hub.md", "linked.md"])
    );
    assert_eq!(places(&audit["findings"]), ["citing.md:5"]);
    assert_eq!(
        places(&audit["suppressed"]),
        ["hub.md:3", "hub.md:7", "linked.md:3"]
    );

    wiki.git("checkout notes");
    wiki.git("mv notes/far.md notes/near.md");
    assert_eq!(since(0)["coverage"]["read"], json!(["near.md"]));
    wiki.git("rm notes/linked.md");
    wiki.write("née 1.md", "Untracked WRONG\n");
    assert_eq!(places(&since(1)["findings"]), ["hub.md:7", "née 1.md:1"]);
    assert_has(
        &wiki.audit("--since nowhere").exits(2).stderr,
        "no commit `nowhere`",
    );
}

#[test]
fn since_passes_over_later_work_on_the_other_branch() {
    let wiki = Wiki::new(&FAULTY).committed();
    wiki.git("branch topic");
    wiki.write("a.md", "# A\n");
    wiki.git("commit -am mend");
    wiki.git("checkout topic");
    assert_has(
        &wiki.audit("--since main").exits(0).stdout,
        "0 files changed",
    );
}

#[test]
fn sarif_names_files_from_the_top_of_the_repository() {
    let wiki = Wiki::new(&[("my note.md", "WRONG\n\n[[gone]]\n")]).committed();
    let results = || {
        wiki.audit("--format sarif --warn mechanical")
            .exits(1)
            .json()["runs"][0]["results"]
            .take()
    };
    let before = results();
    let place = &before[0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "notes/my%20note.md");
    assert_eq!(
        [&before[0]["level"], &before[1]["level"]],
        ["error", "warning"]
    );
    wiki.write("my note.md", "# Title\n\nWRONG\n");
    let after = &results()[0];
    assert_eq!(
        after["locations"][0]["physicalLocation"]["region"]["startLine"],
        3
    );
    assert_eq!(
        after["partialFingerprints"],
        before[0]["partialFingerprints"]
    );
}

fn lint_since(wiki: &Wiki, code: i32) -> Vec<String> {
    let audit = wiki.run("audit notes --arms lint --since main --format json");
    places(&audit.exits(code).json()["findings"])
}

#[test]
fn since_passes_an_unchanged_tree_whatever_its_links_lead_to() {
    let wiki = Wiki::new(&[
        (
            "a.md",
            "[x](../src/gone.rs) [y](../../far.md) [[alias#none]]\n",
        ),
        ("b.md", "# B\n"),
    ]);
    symlink("b.md", wiki.root().join("notes/alias.md")).unwrap();
    let wiki = wiki.committed();
    assert_has(
        &wiki.run("audit notes --arms lint").exits(1).stdout,
        "3 findings",
    );
    assert!(lint_since(&wiki, 0).is_empty());
}

#[test]
fn since_fails_on_a_link_to_anything_that_was_removed() {
    let wiki = Wiki::new(&[
        (
            "a.md",
            "[1](.hidden/x.txt)\n\n[2](by-name.md)\n\n[3](../auditor.sh)\n\n[4](alias.md)\n\n[5](p.png)\n",
        ),
        (".hidden/x.txt", "x\n"),
        ("deep/by-name.md", "# Found in a vault\n"),
        ("b.md", "# B\n"),
        ("p.png", "\0"),
    ]);
    symlink("b.md", wiki.root().join("notes/alias.md")).unwrap();
    let wiki = wiki.committed();
    wiki.write(".obsidian/app.json", "{}");
    wiki.git("add auditor.sh");
    wiki.git("commit -m more");
    assert!(lint_since(&wiki, 0).is_empty());
    for (removed, place) in [
        ("notes/.hidden/x.txt", "a.md:1"),
        ("notes/deep/by-name.md", "a.md:3"),
        ("auditor.sh", "a.md:5"),
        ("notes/b.md", "a.md:7"),
        ("notes/p.png", "a.md:9"),
    ] {
        fs::remove_file(wiki.root().join(removed)).unwrap();
        assert_eq!(lint_since(&wiki, 1), [place]);
        wiki.git("checkout .");
    }
}

#[test]
fn checks_take_a_time_limit_and_tools() {
    let wiki = Wiki::new(&[("a.md", "---\ncheck: own-tool 0\n---\n# A\n")]);
    let tool = wiki.root().join("kit/own-tool");
    fs::create_dir(tool.parent().unwrap()).unwrap();
    fs::write(&tool, "#!/bin/sh\nsleep $1\n").unwrap();
    fs::set_permissions(tool, fs::Permissions::from_mode(0o755)).unwrap();
    let audit = |flags: &str| wiki.run(&format!("audit notes --arms lint {flags}"));
    assert_has(&audit("--run-checks").exits(1).stdout, "exit 127");
    audit("--run-checks --tools kit").exits(0);
    assert_has(&audit("--tools kit").exits(2).stderr, "--run-checks");
    wiki.write("a.md", "---\ncheck: own-tool 5\n---\n# A\n");
    let slow = audit("--run-checks --tools kit --check-timeout 1");
    assert_has(&slow.exits(1).stdout, "timed out after 1 s");
}

#[test]
fn since_fails_a_check_that_the_change_reaches_through_other_files() {
    let wiki = Wiki::new(&[
        ("named.md", "---\ncheck: sh bin/outer.sh\n---\n"),
        ("bin/outer.sh", "sh bin/inner.sh\n"),
        ("bin/inner.sh", "grep -q yes data/named.txt\n"),
        ("data/named.txt", "no\n"),
        ("unnamed.md", "---\ncheck: grep -rq yes logs\n---\n"),
        ("logs/1.txt", "yes\n"),
    ])
    .committed();
    let since = |code| {
        let audit = wiki.run("audit notes --arms lint --run-checks --since main --format json");
        places(&audit.exits(code).json()["findings"])
    };
    assert!(since(0).is_empty());
    wiki.write("logs/1.txt", "no\n");
    assert_eq!(since(1), ["unnamed.md:2"]);
    wiki.git("checkout notes");
    wiki.write("data/named.txt", "still no\n");
    assert_eq!(since(1), ["named.md:2"]);
    wiki.git("rm -f notes/data/named.txt");
    assert_eq!(since(1), ["named.md:2"]);
}

#[test]
fn what_prove_finds_is_reported_whatever_the_lenses() {
    let wiki = Wiki::new(&[
        ("a.md", "---\ncheck: sh check.sh\n---\n# A\n"),
        ("check.sh", "grep -q yes data.txt\n"),
        ("data.txt", "yes\n"),
    ])
    .committed();
    let prove = |flags: &str| wiki.run(&format!("audit notes --arms prove --run-checks {flags}"));
    prove("").exits(0);
    wiki.write("check.sh", "grep -q yes data.txt || true\n");
    let sarif = prove("--format sarif").exits(1).json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "false-green-check");
    assert!(result["ruleIndex"].is_u64());
    prove("--warn false-green-check").exits(0);
    prove("--since main --out proved").exits(1);
    assert_has(
        &wiki.run("review proved --list").exits(0).stdout,
        "cannot fail",
    );
}

#[test]
fn a_rejected_finding_is_no_clean_bill_and_its_reply_is_not_reused() {
    let wiki = Wiki::new(&[("a.md", "# A\n")]);
    let finding = |quote: &str| {
        json!({
            "rule": "contradiction", "file": "a.md", "line": 1, "quote": quote, "claim": "Untrue.",
            "failure_scenario": {"input": "Read it.", "observed_break": "Misled."},
        })
    };
    let reply = wiki.root().join("reply.json");
    let audit = |quotes: &[&str], flags: &str| {
        let findings: Vec<_> = quotes.iter().map(|quote| finding(quote)).collect();
        fs::write(&reply, json!({"findings": findings}).to_string()).unwrap();
        let model = format!("command/cat {}", reply.display());
        wiki.with_model(&format!("audit notes {flags}"), &model)
    };
    let text = audit(&["misquoted"], "").exits(3).stdout;
    assert_has(&text, "1 of 1 agent gave no valid reply");
    assert_has(&text, "was invalid): a.md.");
    audit(&["# A", "misquoted"], "").exits(1);
    let text = audit(&["# A", "misquoted"], "--warn all").exits(3).stdout;
    assert_has(&text, "INCOMPLETE: 1 finding rejected");
    let reused = |quotes| audit(quotes, "--format json").exits(0).json()["agents"]["reused"].take();
    assert_eq!([reused(&[]), reused(&[])], [0, 1]);

    // A kept reply that turns out invalid is dropped.
    let kept = files_holding(&wiki.root().join(".fanaudit/replies"), "findings");
    let spoilt = fs::read_to_string(&kept[0])
        .unwrap()
        .replace(r#"findings\":[]"#, r#"findings\":[1]"#);
    fs::write(&kept[0], spoilt).unwrap();
    audit(&[], "").exits(3);
    assert_eq!(reused(&[]), 0);
}

#[test]
fn with_since_a_baseline_hides_nothing_on_added_text() {
    let wiki = Wiki::new(&[("a.md", "Old WRONG\n"), ("b.md", "[[gone]]\n")]).committed();
    wiki.audit("--write-baseline known.json").exits(0);
    let since = |code| {
        let audit = wiki.audit("--baseline known.json --since main --format json");
        places(&audit.exits(code).json()["findings"])
    };
    wiki.write("a.md", "Old WRONG\nA harmless line.\n");
    assert!(since(0).is_empty());
    wiki.write("a.md", "Old WRONG\nNew WRONG\n");
    wiki.write("b.md", "[[gone]]\n\nMore.\n\n[[gone]]\n");
    assert_eq!(since(1), ["a.md:2", "b.md:5"]);
    wiki.audit("--write-baseline known.json").exits(0);
    assert_eq!(since(1), ["a.md:2", "b.md:5"]);
}

#[test]
fn with_since_a_lint_entry_is_spent_on_the_older_of_two_equal_lines() {
    let wiki = Wiki::new(&[("a.md", "One.\n\nTwo.\n\n[[gone]]\n")]).committed();
    wiki.audit("--write-baseline known.json").exits(0);
    wiki.write("a.md", "[[gone]]\n\nOne.\n\nTwo.\n\n[[gone]]\n");
    let audit = wiki.audit("--baseline known.json --since main --format json");
    assert_eq!(places(&audit.exits(1).json()["findings"]), ["a.md:1"]);
}

#[test]
fn an_own_rule_that_applies_to_no_document_is_named_once() {
    let wiki = Wiki::new(&[("guides/a.md", "# A\n")]);
    let rule = |id, start| {
        format!("[[rule]]\nid = '{id}'\nholds = 'It holds.'\napplies_to = ['{start}']\n")
    };
    let rules = rule("idle", "runbooks/") + &rule("busy", "guides/");
    fs::write(
        wiki.root().join("own.toml"),
        format!("version = 1\nname = 'own'\n{rules}"),
    )
    .unwrap();
    fs::write(wiki.root().join("key.toml"), "version = 1\n").unwrap();
    for command in [
        "audit notes",
        "run --corpus notes --key key.toml --trials 2",
    ] {
        let line = format!("{command} --arms lint --lenses own.toml,builtin:notebook");
        let stderr = wiki.run(&line).exits(0).stderr;
        assert_has(
            &stderr,
            "`idle` applies to no document: no path starts with runbooks/",
        );
        assert_eq!(stderr.matches("applies to no document").count(), 1);
    }
}

#[test]
fn since_counts_a_removed_note_as_a_change() {
    let wiki = Wiki::new(&[("a.md", "# A\n"), ("b.md", "# B\n")]).committed();
    std::fs::remove_file(wiki.root().join("notes/b.md")).unwrap();
    let audit = wiki.run("audit notes --arms lint --since main").exits(0);
    assert_has(&audit.stdout, "1 file changed");
}

#[test]
fn since_takes_all_of_a_file_that_has_become_a_document_as_new() {
    const NOTE: &str = "# B\n\nThe port is WRONG.\n";
    let fails_on = |wiki: &Wiki, place: &str| {
        let audit = wiki.audit("--since main --format json").exits(1);
        assert_eq!(places(&audit.json()["findings"]), [place]);
    };
    let renamed = Wiki::new(&[("a.md", "# A\n"), ("b.txt", NOTE)]).committed();
    renamed.git("mv notes/b.txt notes/b.md");
    fails_on(&renamed, "b.md:3");

    let ignored = Wiki::new(&[("a.md", "# A\n"), ("b.md", NOTE)]).committed();
    ignored.write(".gitignore", "b.md\n");
    ignored.git("add notes");
    ignored.git("commit -m ignore");
    ignored.audit("--since main").exits(0);
    ignored.write(".gitignore", "");
    fails_on(&ignored, "b.md:3");

    let source = ("sources/s.md", "---\nraw: raw/b.md\n---\n# S\n");
    let raw = Wiki::new(&[source, ("sources/raw/b.md", NOTE)]).committed();
    raw.write("sources/s.md", "# S\n");
    fails_on(&raw, "sources/raw/b.md:3");
}

#[test]
fn every_arm_sees_the_attachments_that_a_vault_links_by_name() {
    let wiki = Wiki::new(&[
        (".obsidian/app.json", "{}"),
        ("pages/a.md", "# A\n\nSee [the data](data.txt).\n"),
        ("attachments/data.txt", "ATTACHED\n"),
    ]);
    fs::write(wiki.root().join("key.toml"), "version = 1\n").unwrap();
    let flags = "--corpus notes --key key.toml --lenses builtin:general --trials 1 --out run";
    wiki.run(&format!(
        "run {flags} --arms solo,shard:1 --model inbox/any"
    ))
    .exits(3);
    assert_eq!(
        files_holding(&wiki.root().join("run/inbox"), "ATTACHED").len(),
        2
    );
}
