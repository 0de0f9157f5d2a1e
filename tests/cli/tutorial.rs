//! The tutorial's commands work, and print what it and the README show.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use crate::support::{Ran, code_blocks, folder, shipped};

const END_OF_BLOCK: &str = "@@@\n";

/// Stands in for the model, with the recorded replies in their order.
const REPLAY: &str = r#"cat >/dev/null
echo >>"$1/calls"
cat "$1/$(wc -l <"$1/calls" | tr -d ' ').json"
"#;

fn recorded_replies() -> Vec<String> {
    let journals = ["tutorial", "tutorial/fix"].map(|run| {
        std::fs::read_to_string(shipped("results").join(run).join("journal.jsonl")).unwrap()
    });
    let events = journals.iter().flat_map(|it| it.lines());
    let events = events.map(|line| serde_json::from_str::<Value>(line).unwrap());
    let replies =
        events.filter_map(|it| Some(it["answered"]["reply"]["text"].as_str()?.to_owned()));
    replies.collect()
}

/// The binary is built already, and a command must exit with 0 unless its comment says otherwise.
fn for_the_test(line: &str) -> String {
    match line.strip_suffix("# exits 1") {
        Some(command) => format!("{command} && exit 9 || test $? = 1"),
        None if line.starts_with("cargo install") => String::new(),
        None if line.starts_with("M=") => r#"M="command/sh $HOME/replay $HOME""#.to_owned(),
        None => line.to_owned(),
    }
}

/// The first line of `shown` that `printed` lacks, in that order. A line of `…` skips any others.
fn first_missing<'a>(shown: &'a str, printed: &str) -> Option<&'a str> {
    let mut printed = printed.lines();
    let mut shown = shown.lines().filter(|line| *line != "…");
    shown.find(|line| !printed.any(|it| it.trim_end() == *line))
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    let home = folder(&[("replay", REPLAY)]);
    let replies = recorded_replies();
    for (number, reply) in (1..).zip(&replies) {
        std::fs::write(home.path().join(format!("{number}.json")), reply).unwrap();
    }
    let blocks = code_blocks("docs/tutorial.md");
    let commands = blocks
        .iter()
        .map(|(language, text)| match language.as_str() {
            "sh" => text.lines().map(for_the_test).join("\n"),
            _ => String::new(),
        });
    let script = commands
        .map(|it| format!("{it}\nprintf '{END_OF_BLOCK}'\n"))
        .join("");
    let binaries = Path::new(env!("CARGO_BIN_EXE_fanaudit")).parent().unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", &script])
        .current_dir(shipped(""))
        .env_clear();
    shell.env("HOME", home.path());
    shell.env(
        "PATH",
        format!("{}:/usr/local/bin:/usr/bin:/bin", binaries.display()),
    );
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "Reader");
        shell.env(format!("GIT_{role}_EMAIL"), "reader@example.org");
    }
    let ran = Ran::from(shell.output().unwrap()).exits(0);

    let outputs = ran.stdout.split(END_OF_BLOCK);
    for (printed, (language, shown)) in outputs.zip(&blocks[1..]) {
        if language == "text" {
            assert_eq!(first_missing(shown, printed), None, "{printed}");
        }
    }
    let calls = std::fs::read_to_string(home.path().join("calls")).unwrap();
    assert_eq!(calls.len(), replies.len());

    let readme = code_blocks("README.md");
    let (_, picture) = readme
        .iter()
        .find(|(language, _)| language == "text")
        .unwrap();
    assert_eq!(first_missing(picture, &ran.stdout), None);
    assert!(first_missing("Audit complete: passed with no findings.", &ran.stdout).is_some());
}
