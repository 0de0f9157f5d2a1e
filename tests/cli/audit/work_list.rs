//! An audit as a list of work, in every format and in a pull request.

use std::fs;
use std::process::Command;

use super::{Wiki, assert_has};
use crate::support::{Ran, shipped};

const FAILED: &str = "Audit complete: failed with 4 findings.";

fn wiki() -> Wiki {
    let wiki = Wiki::new(&[
        ("a.md", "[x](ops/gone.md)\n\n[y](#nope)\n"),
        ("ops/b.md", "---\nowner_slack: '#ops'\n---\n[x](gone.md)\n"),
        ("z.md", "=1 <b>100% WRONG cites ops/c.md 1\n"),
        ("ops/c.md", "The port is 80.\n"),
    ]);
    fs::write(wiki.root().join("CODEOWNERS"), "* @all\nz.md @zed\n").unwrap();
    for step in [
        "init -b main",
        "add notes",
        "commit -m start --date 2020-02-03T12:00:00Z",
    ] {
        wiki.git(step);
    }
    wiki
}

#[test]
fn every_format_opens_with_the_result_and_puts_the_worst_first() {
    let wiki = wiki();
    for format in ["text", "markdown", "csv", "github"] {
        let text = wiki.audit(&format!("--format {format}")).exits(1).stdout;
        let opening = text.lines().nth(usize::from(format == "csv")).unwrap();
        assert_has(opening, FAILED);
        assert_has(&text, "By harm: 1 not rated, 3 mechanical.");
        assert_has(&text, "By rule: 1 contradiction, 3 dangling-link.");
        assert_has(&text, "which leaves 3 faults");
        let at = |part| text.find(part).unwrap_or_else(|| panic!("{part}: {text}"));
        assert!(at("It is untrue.") < at("The port is 80.") && at("port is 80") < at("gone.md"));
        assert_has(&text, "2020-02-03");
    }
}

#[test]
fn a_saved_audit_keeps_its_dates_and_owners_without_the_repository() {
    let wiki = wiki();
    wiki.write("ops/c.md", "The port is 81.\n");
    let live = wiki.audit("--out run --format csv").exits(1).stdout;
    assert_has(
        &live,
        "not rated,contradiction,'@zed,z.md,1,'=1 <b>100% WRONG",
    );
    assert_has(
        &live,
        ",2020-02-03,ops/c.md,1,The port is 81.,after the last commit,",
    );
    assert_has(&live, "dangling-link,'@all #ops,a.md,1,");
    assert_has(&live, ",2,ops/b.md:4\n");
    let page = || fs::read_to_string(wiki.root().join("run/report.html")).unwrap();
    let first = page();
    assert_has(&first, &format!("<title>{FAILED}</title>"));
    assert!(first.contains("@zed (1)") && !first.contains("<b>100"));
    fs::remove_dir_all(wiki.root().join(".git")).unwrap();
    fs::remove_file(wiki.root().join("run/report.html")).unwrap();
    assert_eq!(wiki.run("report run --format csv").exits(0).stdout, live);
    assert_eq!(page(), first);
}

#[test]
fn a_shallow_clone_gives_no_false_date() {
    let wiki = wiki();
    wiki.git("commit --allow-empty -m later");
    wiki.git(&format!(
        "clone --depth 1 file://{} clone",
        wiki.root().display()
    ));
    let text = wiki.run("audit clone/notes --arms lint").exits(1).stdout;
    assert!(!text.contains("last changed"), "{text}");
}

#[test]
fn a_file_name_cannot_start_a_workflow_command() {
    let wiki = Wiki::new(&[("a,b:100%\n::stop-commands::x.md", "[[gone]]\n")]).committed();
    for command in ["lint notes", "audit notes --arms lint"] {
        let text = wiki
            .run(&format!("{command} --format github"))
            .exits(1)
            .stdout;
        assert_eq!(text.lines().count(), 2, "{text}");
        assert_has(
            &text,
            "\n::error file=notes/a%2Cb%3A100%25%0A%3A%3Astop-commands%3A%3Ax.md,line=1,title=dangling-link::",
        );
    }
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_leaves_out() {
    let links: String = (0..2000).map(|it| format!("[[gone-{it}]]\n")).collect();
    let wiki = Wiki::new(&[("a.md", &links)]);
    let text = wiki.run("lint notes --format markdown").exits(1).stdout;
    assert!(text.len() < 65_536 && text.starts_with("## 2,000 findings in 1 document."));
    assert_has(&text, "Left out for length: ");
}

const PAIR: [(&str, &str); 3] = [
    ("a.md", "One WRONG cites b.md 1\n"),
    ("b.md", "Two\n"),
    ("c.md", "[[gone]]\n\nKept WRONG\n\n[[lost]]\n"),
];

#[test]
fn a_pruned_baseline_lets_no_mended_fault_back() {
    let wiki = Wiki::new(&PAIR);
    wiki.audit("--write-baseline known.json").exits(0);
    let fixed = |flags: &str| {
        let line = format!("audit notes --arms lint --baseline known.json --format json {flags}");
        let audit = wiki.run(&line).exits(0).json();
        audit["baseline_fixed"].as_array().unwrap().len()
    };
    assert_eq!([fixed(""), fixed("--exclude c.md --exclude a.md")], [0, 0]);
    wiki.write("a.md", "One\n");
    wiki.write("c.md", "Kept WRONG\n\n[[lost]]\n");
    let text = wiki.audit("--baseline known.json").exits(0).stdout;
    assert_has(&text, "Fixed, and still in the baseline");
    assert_has(&text, "c.md (dangling-link)");
    assert_eq!([fixed("--prune-baseline"), fixed("")], [3, 0]);
    wiki.audit("--baseline known.json").exits(0);
    PAIR.iter().for_each(|(name, text)| wiki.write(name, text));
    let text = wiki.audit("--baseline known.json").exits(1).stdout;
    assert_has(&text, "failed with 2 findings");
}

#[test]
fn a_change_that_puts_a_mended_fault_back_fails_despite_the_baseline() {
    let wiki = Wiki::new(&PAIR);
    wiki.audit("--write-baseline known.json").exits(0);
    wiki.write("a.md", "One\n");
    wiki.write("c.md", "Kept WRONG\n\n[[lost]]\n");
    let wiki = wiki.committed();
    PAIR.iter().for_each(|(name, text)| wiki.write(name, text));
    let text = wiki
        .audit("--baseline known.json --since main")
        .exits(1)
        .stdout;
    assert_has(&text, "failed with 2 findings");
}

#[test]
fn the_action_annotates_summarises_and_exits_as_the_audit_does() {
    let (wiki, temp) = (wiki(), tempfile::tempdir().unwrap());
    let summary = temp.path().join("summary");
    let action = |args: &str| {
        let mut command = Command::new(shipped("scripts/github-action"));
        command.current_dir(wiki.root()).env_clear();
        command.envs([
            ("PATH", "/usr/local/bin:/usr/bin:/bin"),
            ("FANAUDIT", env!("CARGO_BIN_EXE_fanaudit")),
            ("INPUT_PATH", "notes"),
            ("INPUT_ARGS", args),
        ]);
        command
            .env("RUNNER_TEMP", temp.path())
            .env("GITHUB_STEP_SUMMARY", &summary);
        command.env("GITHUB_OUTPUT", temp.path().join("output"));
        Ran::from(command.output().unwrap())
    };
    assert_has(
        &action("").exits(1).stdout,
        "::error file=notes/ops/b.md,line=4,",
    );
    assert_has(
        &fs::read_to_string(&summary).unwrap(),
        "## Audit complete: failed with 3",
    );
    assert_has(&action("--warn\nall\n").exits(0).stdout, "::warning file=");
    action("--no-such-flag").exits(2);
}
