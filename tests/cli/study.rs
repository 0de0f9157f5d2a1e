//! The figures and plots of the study, in the README and its own page, come from `results/study`.

use itertools::Itertools;
use serde_json::Value;

use crate::support::{folder, run, shipped};

const CORPORA: [&str; 3] = ["govuk-developer-docs", "rustc-dev-guide", "rfcs"];

fn report(names: &[&str], suffix: &str, flags: &[&str]) -> Value {
    let files = names.iter().map(|it| format!("study/{it}{suffix}.json"));
    let files = files.collect_vec();
    let mut command = vec!["report", "--no-html", "--format", "json"];
    command.extend(files.iter().map(String::as_str));
    command.extend((names.len() > 1).then_some("--together"));
    command.extend(flags);
    run(&shipped("results"), &command).exits(0).json()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn points(share: &Value) -> String {
    format!("{:.0}", number(share) * 100.0)
}

fn percent(share: &Value) -> String {
    points(share) + "%"
}

fn gain(paired: &Value) -> String {
    let [low, high] = ["low", "high"].map(|it| number(&paired[it]) * 100.0);
    let gain = points(&paired["gain"]);
    format!("{gain} ({} to {})", low.floor(), high.ceil())
}

fn times(comparison: &Value) -> String {
    format!("~{:.1}×", number(&comparison["token_ratio"]))
}

fn thousands(value: &Value) -> String {
    format!("{:.0},000", number(value) / 1000.0)
}

fn row(label: &str, cells: impl IntoIterator<Item = String>) -> String {
    format!("| {label} | {} |", cells.into_iter().join(" | "))
}

/// A row whose first cell, solo's, is given, since solo is not compared with itself.
fn against_solo(label: &str, solo: &str, of: &[Value], cell: fn(&Value) -> String) -> String {
    let cells = std::iter::once(solo.to_owned()).chain(of.iter().map(cell));
    row(label, cells)
}

/// What `page` lacks of `expected`, however its lines are wrapped.
fn missing(page: &str, expected: &[String]) -> Vec<String> {
    let flat = |text: &str| text.split_whitespace().join(" ");
    let text = flat(&std::fs::read_to_string(shipped(page)).unwrap());
    let absent = expected.iter().filter(|it| !text.contains(&flat(it)));
    absent.cloned().collect()
}

#[test]
fn the_readme_gives_the_studys_answer() {
    let study = report(&CORPORA, "", &[]);
    let [small, middle, large] = list(&study["points"]) else {
        panic!("not three sizes")
    };
    let panel = |at: &Value, end: &str| at["comparisons"][0]["paired"][end].clone();
    let is_ahead = [small, middle, large].map(|at| number(&panel(at, "low")) > 0.0);
    assert_eq!(is_ahead, [false, true, true]);
    let answers = list(&study["crossovers"]).iter().map(|it| &it["answer"]);
    assert_eq!(answers.collect_vec(), ["undecided", "undecided", "pays"]);

    let (arms, comparisons) = (list(&large["arms"]), list(&large["comparisons"]));
    let size = |at: &Value| thousands(&at["point"]["tokens"]);
    let repeat = report(&CORPORA, "-repeat", &[]);
    let expected = [
        format!("from {} tokens of notes on", size(middle)),
        format!("at {} there were too few faults", size(small)),
        format!(
            "five copies of one auditor found {} faults where one found {}",
            repeat["arms"][1]["hits"], repeat["arms"][0]["hits"]
        ),
        format!("At {} tokens of notes", size(large)),
        row(
            &format!("Share found of {} known faults", arms[0]["defects"]),
            arms.iter().map(|it| percent(&it["semantic"]["recall"])),
        ),
        against_solo("Gain, in points (95% interval)", "", comparisons, |it| {
            gain(&it["paired"])
        }),
        row(
            "Findings that were confirmed",
            arms.iter().map(|it| percent(&it["precision"])),
        ),
        against_solo("Tokens", "1", comparisons, times),
    ];
    assert_eq!(missing("README.md", &expected), [""; 0]);
    let wrong = [row("Tokens", ["1".into(), "~9.9×".into()])];
    assert_eq!(missing("README.md", &wrong), wrong);
}

#[test]
fn the_studys_page_gives_its_figures() {
    let study = report(&CORPORA, "", &[]);
    let mut expected = Vec::new();
    let hits = |at: &Value| {
        let arms = list(&at["arms"]);
        let counts = std::iter::once(&arms[0]["defects"]).chain(arms.iter().map(|it| &it["hits"]));
        counts.map(Value::to_string).collect_vec()
    };
    for (at, differences) in list(&study["points"])
        .iter()
        .zip(list(&study["differences"]).chunks(3))
    {
        let size = thousands(&at["point"]["tokens"]);
        let gains = list(&at["comparisons"]).iter();
        expected.push(row(&size, hits(at)));
        expected.push(row(&size, gains.map(|it| gain(&it["paired"]))));
        if at == &study["points"][2] {
            expected.extend(costs(at, differences));
        }
    }
    for name in CORPORA {
        for at in list(&report(&[name], "", &[])["points"]) {
            expected.push(row(&format!("{name} | {}", at["point"]["size"]), hits(at)));
        }
    }
    let (middle, repeat) = (&study["points"][1], report(&CORPORA, "-repeat", &[]));
    for (run, index) in [(middle, 0), (middle, 1), (middle, 2), (&repeat, 0)] {
        let (solo, arm) = (&run["arms"][0]["hits"], &run["arms"][index + 1]["hits"]);
        let more = format!("{:.0}%", (number(arm) / number(solo) - 1.0) * 100.0);
        let comparison = &run["comparisons"][index];
        let cells = [format!("{arm} against {solo}"), more, times(comparison)];
        let name = format!("`{}`", comparison["arm"].as_str().unwrap());
        expected.push(row(&name, cells));
    }
    // Two faults of rustc-dev-guide stand in code examples, which a shared file does not list.
    assert!(study["arms"][0]["misses"]["unattainable"].is_null());
    let crossover = &study["crossovers"][2];
    assert!(crossover["low"].is_null());
    expected.extend([
        format!("at about {} tokens", thousands(&crossover["estimate"])),
        format!("up to {}", thousands(&crossover["high"])),
        gain(&repeat["comparisons"][0]["paired"]),
    ]);
    assert_eq!(missing("docs/study.md", &expected), [""; 0]);
}

fn costs(at: &Value, differences: &[Value]) -> Vec<String> {
    let (arms, comparisons) = (list(&at["arms"]), list(&at["comparisons"]));
    let net = |it: &Value| {
        let [won, lost] = ["only_arm", "only_against"].map(|side| number(&it[side]["misleading"]));
        (won - lost).to_string()
    };
    vec![
        against_solo("Tokens", "1", comparisons, times),
        against_solo("Extra misleading faults", "", differences, net),
        against_solo("Gain on those, in points", "", differences, |it| {
            gain(&it["misleading"])
        }),
        against_solo("Tokens for each", "", differences, |it| {
            format!("~{}", thousands(&it["tokens_per_extra_misleading"]))
        }),
        row("Precision", arms.iter().map(|it| percent(&it["precision"]))),
        against_solo("Precision of what it adds", "", comparisons, |it| {
            percent(&it["added"]["precision"])
        }),
    ]
}

#[test]
fn the_readme_shows_the_studys_plots() {
    let plots = folder(&[]);
    report(&CORPORA, "", &["--svg", plots.path().to_str().unwrap()]);
    for name in ["recall.svg", "faults.svg"] {
        let shown = std::fs::read_to_string(shipped(&format!("docs/study-{name}"))).unwrap();
        let drawn = std::fs::read_to_string(plots.path().join(name)).unwrap();
        assert_eq!(drawn, shown);
    }
}
