//! `audit --dry-run --history`.

use std::path::Path;

use serde_json::Value;

use crate::support::lab::PRICED;
use crate::support::{Ran, folder, run, run_line};

fn git(dir: &Path, days_ago: i64, line: &str) -> String {
    let date = format!(
        "{} +0000",
        jiff::Timestamp::now().as_second() - days_ago * 86_400
    );
    let mut command = crate::support::git(dir);
    command.envs([("GIT_AUTHOR_DATE", &date), ("GIT_COMMITTER_DATE", &date)]);
    Ran::from(command.args(line.split(' ')).output().unwrap())
        .exits(0)
        .stdout
}

fn commit(dir: &Path, days_ago: i64, path: &str, words: usize) {
    std::fs::write(
        dir.join(path),
        format!("# {path}\n\n{}\n", "clay ".repeat(words)),
    )
    .unwrap();
    git(dir, days_ago, "add .");
    git(dir, days_ago, "commit -m Edit");
}

fn dry_run(dir: &Path, flags: &str) -> Ran {
    let line =
        format!("audit notes --model {PRICED} --base-url http://127.0.0.1:9 --dry-run {flags}");
    run_line(dir, &line)
}

#[test]
fn each_merge_of_the_period_costs_what_since_would_have() {
    let scratch = folder(&[("notes/big.md", &"Kilns. ".repeat(9_000))]);
    let dir = scratch.path();
    let since =
        || dry_run(dir, "--since HEAD^ --format json").exits(0).json()["total"]["usd"].clone();
    git(dir, 0, "init -b main");
    commit(dir, 200, "notes/a.md", 10);
    commit(dir, 100, "notes/a.md", 20);
    commit(dir, 50, "notes/a.md", 4_000);
    let first = since();
    commit(dir, 40, "code.rs", 10);
    git(dir, 0, "checkout -b topic");
    commit(dir, 30, "notes/b.md", 10);
    commit(dir, 29, "notes/c.md", 10);
    git(dir, 0, "checkout main");
    git(dir, 20, "merge --no-ff topic -m Merge");
    let second = since();
    std::fs::write(dir.join("notes/a.md"), "# Unsaved work\n").unwrap();
    let status = git(dir, 0, "status --short --branch");

    let history = &dry_run(dir, "--history 90d --format json").exits(0).json()["history"];
    let replayed = history["replayed"].as_array().unwrap().iter();
    let costs: Vec<&Value> = replayed.map(|merge| &merge["usd"]).collect();
    assert_eq!(costs, [&second, &first]);
    let monthly = (first.as_f64().unwrap() + second.as_f64().unwrap()) / 3.0;
    assert!((history["per_month"]["usd"].as_f64().unwrap() - monthly).abs() < 1e-12);
    assert_eq!(git(dir, 0, "status --short --branch"), status);

    let text = |period| dry_run(dir, &format!("--history {period}")).exits(0).stdout;
    assert!(text("90d").contains("2 merges changed the corpus in the last 90 days"));
    assert!(text("1w").contains("No merge changed"));
    assert!(text("365d").contains("shorter than 365 days"));
}

#[test]
fn it_needs_a_repository_a_period_and_a_dry_run() {
    let dir = folder(&[("notes/a.md", "# A\n")]);
    let refusal = |flags| dry_run(dir.path(), flags).exits(2).stderr;
    assert!(refusal("--history 90d").contains("git repository"));
    assert!(refusal("--history 3months").contains("such as 90d"));
    run(
        dir.path(),
        &["audit", "notes", "--arms", "lint", "--history", "90d"],
    )
    .exits(2);
}
