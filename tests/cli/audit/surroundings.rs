//! Baselines, `--since` and `resume`, where the corpus is part of something larger.

use std::fs;

use serde_json::Value;

use super::lint_since;
use crate::support::wiki::Wiki;
use crate::support::{Ran, assert_has, fanaudit, places};

const BROKEN: &str = "# A\n\n[x](gone.md)\n";

fn entries(wiki: &Wiki) -> usize {
    let baseline = fs::read(wiki.root().join("known.json")).unwrap();
    let baseline: Value = serde_json::from_slice(&baseline).unwrap();
    baseline["known"].as_array().unwrap().len()
}

#[test]
fn a_subfolder_resumes_with_rules_that_start_above_it() {
    for lenses in ["own.toml", "builtin:general,own.toml"] {
        let wiki = Wiki::new(&[("ops/a.md", "# A\n")]);
        let lens = "version = 1\nname = 'own'\n[[rule]]\nid = 'undo'\nholds = 'It can be undone.'\n\
                    applies_to = ['notes/ops/']\n";
        fs::write(wiki.root().join("own.toml"), lens).unwrap();
        fs::write(wiki.root().join("fanaudit.toml"), "version = 1\n").unwrap();
        wiki.audit(&format!("--lenses {lenses} --out run --max-tokens 1"))
            .exits(3);
        let resume = "resume run --max-tokens 1000000";
        wiki.run(resume).exits(0);
        fs::write(wiki.root().join("own.toml"), lens.replace("ops", "dev")).unwrap();
        assert_has(&wiki.run(resume).exits(2).stderr, "the lenses changed");
    }
}

#[test]
fn an_audit_that_was_stopped_before_its_plan_does_not_resume_without_its_flags() {
    let wiki = Wiki::new(&[("a.md", "# A\n"), ("private.md", "# Private\n")]);
    wiki.audit("--exclude private.md --out run --max-tokens 1")
        .exits(3);
    fs::write(wiki.root().join("run/journal.jsonl"), "").unwrap();
    let refused = wiki.run("resume run --max-tokens 1000000").exits(2);
    assert_has(&refused.stderr, "stopped before it began");
    assert_eq!(wiki.calls(), 0);
}

#[test]
fn a_baseline_is_pruned_only_from_the_folder_that_it_was_written_for() {
    let wiki = Wiki::new(&[("a.md", BROKEN), ("sub/b.md", "# B\n")]).committed();
    wiki.run("audit notes --arms lint --write-baseline known.json")
        .exits(0);
    let known = "--arms lint --baseline known.json";
    for other in ["notes/sub", "."] {
        let refused = wiki.run(&format!("audit {other} {known} --prune-baseline"));
        assert_has(&refused.exits(2).stderr, "from notes/ in the repository");
    }
    let told = wiki.run(&format!("audit notes/a.md {known}")).exits(1);
    assert_has(&told.stderr, "give that as --root");
    wiki.run(&format!(
        "audit notes/a.md --root notes {known} --prune-baseline"
    ))
    .exits(0);
    wiki.git("mv notes docs");
    wiki.run(&format!("audit docs {known} --prune-baseline"))
        .exits(0);
    assert_eq!(entries(&wiki), 1);
}

#[test]
fn no_entry_of_an_ignored_finding_covers_its_twin() {
    let ignored = "# A\n\n<!-- fanaudit-ignore: as published -->\n[x](gone.md)\n";
    let with_twin = format!("{ignored}\n[x](gone.md)\n");
    for first in [ignored, BROKEN] {
        let wiki = Wiki::new(&[("a.md", first)]);
        wiki.run("audit notes --arms lint --write-baseline known.json")
            .exits(0);
        let audit = "audit notes --arms lint --baseline known.json";
        if first == BROKEN {
            wiki.write("a.md", ignored);
            wiki.run(&format!("{audit} --prune-baseline")).exits(0);
        }
        wiki.write("a.md", &with_twin);
        wiki.run(audit).exits(1);
    }
}

#[test]
fn writing_a_baseline_again_keeps_what_was_not_looked_for() {
    let wiki = Wiki::new(&[
        ("a.md", BROKEN),
        ("b.md", "---\ncheck: exit 1\n---\n# B\n"),
        ("c.md", "WRONG\n"),
    ]);
    fs::write(wiki.root().join("notes/d.md"), b"\xff\xff").unwrap();
    wiki.audit("--run-checks --write-baseline known.json")
        .exits(0);
    let all = entries(&wiki);
    let again = "audit notes --arms lint --write-baseline known.json";
    wiki.run(&format!("{again} --exclude a.md --exclude c.md"))
        .exits(0);
    assert_eq!(entries(&wiki), all);
    wiki.write("a.md", "# A\n");
    wiki.run(again).exits(0);
    assert_eq!(entries(&wiki), all - 1);
}

fn with_submodule() -> Wiki {
    let wiki = Wiki::new(&[
        ("a.md", "# A\n\n[q](shared/q.md)\n"),
        ("shared/p.md", BROKEN),
        ("shared/q.md", "# Q\n"),
    ]);
    for line in ["init -b main", "add .", "commit -m start"] {
        wiki.git(&format!("-C notes/shared {line}"));
    }
    wiki.committed()
}

#[test]
fn since_compares_a_submodule_with_its_own_earlier_commit() {
    let wiki = with_submodule();
    assert!(lint_since(&wiki, 0).is_empty());
    wiki.write("shared/q.md", "# Q\n\nWRONG\n");
    let audit = wiki.audit("--since main --format json").exits(1).json();
    assert_eq!(places(&audit["findings"]), ["shared/q.md:3"]);
    wiki.git("-C notes/shared rm -f q.md");
    wiki.git("-C notes/shared commit -m less");
    assert_eq!(lint_since(&wiki, 1), ["a.md:3"]);
}

#[test]
fn since_fails_on_a_link_into_a_submodule_that_was_removed() {
    let wiki = with_submodule();
    fs::remove_dir_all(wiki.root().join("notes/shared")).unwrap();
    assert_eq!(lint_since(&wiki, 1), ["a.md:3"]);
}

#[test]
fn the_variables_of_a_git_hook_change_no_answer() {
    let wiki = Wiki::new(&[("a.md", BROKEN)]).committed();
    wiki.write("b.md", "# B\n");
    wiki.git("add notes");
    wiki.git("commit -m more");
    for flags in [
        "--arms lint --since main",
        "--model inbox/x --dry-run --history 30d",
    ] {
        let mut command = fanaudit(wiki.root());
        command.env("GIT_DIR", wiki.root().join(".git"));
        command.args(["audit", "notes"]).args(flags.split(' '));
        Ran::from(command.output().unwrap()).exits(0);
    }
}
