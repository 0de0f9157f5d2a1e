use std::process::Command;

use super::{assert_declines, assert_offers, corpus, offers};
use crate::input::gate;

const FINDING: &str = "findings/f.md";
const EXPERIMENT: &str = "experiments/e.md";
const MODEST: &str = "---\nderived-from: e\nscope: local\nconfidence: low\n---\n# B2 was faster\n";

fn setup(text: &str) -> String {
    format!("# E\n\n## Setup\n\n{text}\n")
}

#[test]
fn scope_is_widened_only_over_a_setup_that_names_one_machine() {
    for one in [
        "We used a single laptop.",
        "The host was oak throughout.",
        "Passes ran on oak, oak and oak.",
        "- A1 ran on oak, elm and ash.\n- B2 ran on host oak.",
    ] {
        let files = [(FINDING, MODEST), (EXPERIMENT, &setup(one))];
        assert_offers(&files, "over-scope", FINDING, "scope: general", EXPERIMENT);
    }
    for not_one in [
        "The host was oak at first, then elm.",
        "Passes ran on oak, elm and ash.",
        "We ran it on a laptop and on a server.",
        "The host was idle.",
        "- A1 ran on host oak.\n- B2 ran on oak, elm and ash.",
    ] {
        assert_declines(
            &[(FINDING, MODEST), (EXPERIMENT, &setup(not_one))],
            "over-scope",
        );
    }
}

#[test]
fn confidence_is_raised_only_over_a_single_run() {
    for once in [
        "We timed it once.",
        "- A1 had 20 runs.\n- B2 is new. Runs per figure: 1.",
    ] {
        let files = [(FINDING, MODEST), (EXPERIMENT, &setup(once))];
        assert_offers(
            &files,
            "overconfidence",
            FINDING,
            "confidence: high",
            EXPERIMENT,
        );
    }
    for more in [
        "One run to warm up, and 20 runs timed.",
        "- A1 had one run.\n- B2 had 20 runs.",
    ] {
        assert_declines(
            &[(FINDING, MODEST), (EXPERIMENT, &setup(more))],
            "overconfidence",
        );
    }
}

#[test]
fn a_summary_parts_from_its_raw_text() {
    let source = |summary| format!("---\nraw: raw/s.txt\n---\n## Summary\n\n{summary}\n");
    let (path, raw) = ("sources/s.md", "sources/raw/s.txt");
    let text = "Load time fell from 50.0 s to 40.0 s. The team tested six cache layouts \
                on 32-bit boards.";
    for (summary, wrong) in [
        ("Loading was 20% quicker.", "4[012]% quicker"),
        ("The team tested six cache layouts.", "(five|seven) cache"),
    ] {
        let files = [(path, &*source(summary)), (raw, text)];
        assert_offers(&files, "unfaithful-summary", path, wrong, raw);
    }
    for summary in ["Loading was 35% quicker.", "The team tested 32-bit boards."] {
        assert_declines(
            &[(path, &source(summary)), (raw, text)],
            "unfaithful-summary",
        );
    }
}

#[test]
fn a_failing_check_exits_with_zero_after_every_edit() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("data.txt"), "1\n").unwrap();
    let passes = |command: &str| {
        let mut shell = Command::new("/bin/sh");
        shell.env_clear().env("PATH", "/usr/bin:/bin");
        let ran = shell.args(["-c", command]).current_dir(&folder).output();
        ran.unwrap().status.success()
    };
    for check in [
        "grep -q 2 data.txt",
        "grep -q 2 data.txt&&grep -q 1 data.txt",
        "awk '{n += $1} END {exit !(n > 1 && n < 9)}' data.txt",
    ] {
        assert!(!passes(check));
        for written in [check.to_owned(), format!("\"{check}\"")] {
            let source = corpus(&[(FINDING, &format!("---\ncheck: {written}\n---\n# F\n"))]);
            for seed in 0..8 {
                let (_, text) = offers(&source, "false-green-check", seed).remove(0);
                let planted = source.with_text(FINDING, text);
                let field = planted.document(FINDING).unwrap().field("check").unwrap();
                assert!(passes(field.text().unwrap()), "{:?}", field.text());
            }
        }
    }
    let exits = "---\ncheck: grep -q 2 data.txt || exit 1\n---\n# F\n";
    assert_declines(&[(FINDING, exits)], "false-green-check");
}

#[test]
fn an_explanation_moves_into_raw_results() {
    let text = "## Raw results\n\nIt took 4 s.\n\n## Discussion\n\nThat is slow. It is probably the disk.\n";
    let (_, moved) = offers(&corpus(&[(EXPERIMENT, text)]), "raw-interpretation", 1).remove(0);
    assert_eq!(
        moved,
        "## Raw results\n\nIt took 4 s.\n\nIt is probably the disk.\n\n## Discussion\n\nThat is slow.\n"
    );
}

#[test]
fn a_supersession_is_dropped_only_if_nothing_else_marks_it() {
    let new = (
        FINDING,
        "---\nsupersedes: old\nderived-from: e\n---\n# B is faster\n",
    );
    let (rule, old) = ("unmarked-contradiction", "findings/old.md");
    assert_offers(
        &[new, (old, "# A is faster\n")],
        rule,
        FINDING,
        "^---\nderived",
        old,
    );
    assert_declines(&[new, (old, "# A is faster\n\nWithdrawn.\n")], rule);
}

#[test]
fn lint_finds_each_mechanical_defect_and_nothing_else() {
    let source = corpus(&[
        (
            FINDING,
            "---\nderived-from: [e, g]\nscope: local\ncheck: test -s a.txt\n---\n# F\n",
        ),
        (EXPERIMENT, "---\nsources: [disk-cache-study]\n---\n# E\n"),
        ("experiments/g.md", "# G\n"),
        ("sources/disk-cache-study.md", "# S\n"),
    ]);
    assert!(gate::lint(&source).is_empty());
    for rule in ["dangling-link", "missing-check", "orphan-experiment"] {
        let (site, text) = offers(&source, rule, 1).remove(0);
        let found = gate::lint(&source.with_text(&site.file, text));
        assert_eq!(found.len(), 1, "{found:?}");
        assert_eq!((&*found[0].rule, &found[0].file), (rule, &site.at[0].file));
    }
}
