use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;
use rustix::process::Signal;

use crate::support::lab::{Running, until};
use crate::support::{Ran, fanaudit, folder, run, run_line};

const DIFFICULTIES: [&str; 3] = ["blunt", "subtle", "distant"];

fn generate(dir: &Path, flags: &str) -> Ran {
    let line = format!("generate --out c --key key.toml {flags}");
    run_line(dir, &line)
}

/// The finding notes whose check passes.
fn green(dir: &Path) -> BTreeSet<String> {
    let verified = run(dir, &["verify", "c", "--format", "json"]).json();
    let checks = verified["checks"].as_array().unwrap().iter();
    let passing = checks.filter(|check| check["status"] == "pass");
    passing
        .map(|check| check["file"].as_str().unwrap().to_owned())
        .collect()
}

/// Makes the claims about these series false, by swapping the two columns of figures.
fn refute(dir: &Path, label: &str) {
    let row = Regex::new(&format!(r"(\| {label}-\d \|)( \S+ \|)( \S+ \|)")).unwrap();
    for entry in fs::read_dir(dir.join("c/experiments")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        fs::write(path, &*row.replace_all(&text, "$1$3$2")).unwrap();
    }
}

/// The file and the note of each planted false green.
fn false_greens(dir: &Path) -> Vec<(String, String)> {
    let key = fs::read_to_string(dir.join("key.toml")).unwrap();
    let key: toml::Table = key.parse().unwrap();
    let text = |value: &toml::Value| value.as_str().unwrap().to_owned();
    (key["defect"].as_array().unwrap().iter())
        .filter(|defect| text(&defect["rule"]) == "false-green-check")
        .map(|defect| (text(&defect["at"][0]["file"]), text(&defect["note"])))
        .collect()
}

#[test]
fn without_defects_a_notebook_lints_clean_and_every_check_passes_and_can_fail() {
    for seed in 0..9 {
        let dir = folder(&[]);
        let (difficulty, rules) = (DIFFICULTIES[seed % 3], [9, 30][seed % 2]);
        let flags = format!("--seed {seed} --difficulty {difficulty} --rules {rules}");
        generate(dir.path(), &format!("--docs 24 --defects 0 {flags}")).exits(0);
        run(dir.path(), &["lint", "c"]).exits(0);
        assert_eq!(green(dir.path()).len(), 12, "{flags}");
        refute(dir.path(), r"\w+");
        assert_eq!(green(dir.path()), BTreeSet::new(), "{flags}");
    }
}

#[test]
fn only_the_false_greens_of_the_key_survive_refutation() {
    for difficulty in ["blunt", "subtle"] {
        let dir = folder(&[]);
        let flags = format!("--docs 64 --defects 30 --difficulty {difficulty}");
        generate(dir.path(), &flags).exits(0);
        let planted = false_greens(dir.path()).into_iter().map(|(file, _)| file);
        refute(dir.path(), r"\w+");
        let survivors = green(dir.path());
        assert!(survivors.len() >= 4);
        assert_eq!(survivors, planted.collect());
    }
}

#[test]
fn a_distant_false_green_ignores_the_series_that_its_claim_is_about() {
    let dir = folder(&[]);
    generate(dir.path(), "--docs 16 --difficulty distant").exits(0);
    let (file, note) = false_greens(dir.path()).remove(0);
    let labels = Regex::new(r"[A-Z]\d\d").unwrap();
    let labels: Vec<_> = labels.find_iter(&note).map(|it| it.as_str()).collect();
    let [read, claimed] = labels[..] else {
        panic!("{note}")
    };
    refute(dir.path(), claimed);
    assert!(green(dir.path()).contains(&file));
    refute(dir.path(), read);
    assert!(!green(dir.path()).contains(&file));
}

#[test]
fn the_seed_decides_the_bytes() {
    let made = |seed: u64| {
        let dir = folder(&[]);
        let flags = format!("--docs 64 --defects 30 --difficulty distant --seed {seed}");
        generate(dir.path(), &flags).exits(0);
        fs::read_to_string(dir.path().join("key.toml")).unwrap()
    };
    let key = made(1);
    assert_eq!(key, made(1));
    assert_ne!(key, made(2));
    // Recorded runs name a seed in place of a key, so any change of wording voids them.
    assert!(key.contains("1945444076ae65408e34ab28"), "{}", &key[..200]);
}

#[test]
fn a_refusal_writes_nothing_and_overwrites_nothing() {
    let dir = folder(&[("key.toml", "mine")]);
    for (flags, reason) in [
        ("--docs 16", "already exists"),
        ("--docs 15", "16 to 10000"),
        ("--docs 20 --defects 30", "at least 64 documents"),
        ("--docs 20 --rules 31", "9 to 30 rules"),
        ("--docs 20 --tokens 9000", "cannot be used with"),
    ] {
        let ran = generate(dir.path(), flags).exits(2);
        assert!(ran.stderr.contains(reason), "{ran:?}");
        assert!(!dir.path().join("c").exists());
    }
    let kept = fs::read_to_string(dir.path().join("key.toml"));
    assert_eq!(kept.unwrap(), "mine");
}

#[test]
fn an_interrupted_corpus_is_not_in_the_way_of_the_next_try() {
    let source = folder(&[]);
    generate(source.path(), "--docs 1000").exits(0);
    let wiki = source.path().join("c");
    for (command, out_exists) in [
        (&["generate", "--docs", "1000"][..], false),
        (&["generate", "--docs", "1000"], true),
        (
            &["plant", wiki.to_str().unwrap(), "--probe-seeds", "0"],
            false,
        ),
    ] {
        let args = [command, &["--seed", "1", "--out", "c", "--key", "k.toml"]].concat();
        let interrupted = || {
            let dir = folder(&[]);
            if out_exists {
                fs::create_dir(dir.path().join("c")).unwrap();
            }
            let mut first = fanaudit(dir.path());
            first.args(&args);
            let running = Running::start(first);
            until(|| files(dir.path()).any(|name| name.ends_with(".md")));
            running.signal(Signal::KILL);
            // On a busy machine it may have finished first.
            (files(dir.path()).count() < 900).then_some(dir)
        };
        let dir = (0..20).find_map(|_| interrupted()).unwrap();
        run(dir.path(), &args).exits(0);
        assert!(!files(dir.path()).any(|name| name.ends_with(".fanaudit-draft")));
        assert_eq!(files(&dir.path().join("c")).count(), files(&wiki).count());
    }
}

/// The name of everything in a folder, however deep.
fn files(root: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = walkdir::WalkDir::new(root).into_iter().flatten();
    entries.map(|entry| entry.file_name().display().to_string())
}
