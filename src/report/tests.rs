use std::sync::Arc;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::*;
use crate::plan::arm::Kind;
use crate::plan::experiment::{Settings, Source};
use crate::record::run::{Ending, RunRecord};
use crate::scoring::analysis::analyse;
use crate::scoring::analysis::fixture::*;

const HOSTILE: &str = "=1+1 </pre></svg><script>alert(1)</script> [a](https://example.com) | `b`\n# c \u{1b}[2J\u{202e}";

fn rendered(run: &RunRecord, format: Format) -> String {
    render(&[analyse(run)], format).unwrap()
}

fn page(run: &RunRecord) -> String {
    html::render(&[analyse(run)]).unwrap()
}

/// Some line has these words, whatever the space between them.
#[track_caller]
fn assert_row(text: &str, row: &str) {
    assert!(
        text.lines()
            .any(|line| line.split_whitespace().join(" ") == row),
        "no row {row:?} in\n{text}"
    );
}

fn two_trials() -> RunRecord {
    let panel = || panel([hits(1..=9), vec![false_alarm(3)]].concat());
    run([hits(1..=7), hits(2..=8)].map(|found| on_notebook(vec![solo(found), panel()])))
}

/// Untrusted text in every field that a report shows.
fn hostile() -> RunRecord {
    let mut findings = [hits([7]), vec![finding(HOSTILE, HOSTILE, 1)]].concat();
    for finding in &mut findings {
        finding.claim = HOSTILE.into();
        finding.quote = HOSTILE.into();
        finding.failure_scenario.input = HOSTILE.into();
    }
    let mut named = arm(Kind::Repeat, vec![agent(findings)]);
    named.arm.name = HOSTILE.into();
    named.model = Some(HOSTILE.into());
    named.agents[0].task.id = HOSTILE.into();
    let mut trial = on_notebook(vec![solo(Vec::new()), named]);
    trial.corpus = Arc::new(trial.corpus.with_text(HOSTILE, HOSTILE.into()));
    let defect = &mut Arc::make_mut(trial.key.as_mut().unwrap()).defects[6];
    (defect.id, defect.note) = (HOSTILE.into(), HOSTILE.into());
    let mut run = run([trial]);
    (run.experiment.name, run.experiment.note) = (Some(HOSTILE.into()), Some(HOSTILE.into()));
    run
}

#[test]
fn the_terminal_shows_the_grid_then_each_arm_and_ends_with_the_verdict() {
    let text = rendered(&two_trials(), Format::Text);
    for row in [
        "D1 dangling-link * experiments/index-lookups.md 1/2 2/2",
        "D9 unmarked-contradiction findings/cache-bypass.md 0/2 2/2",
        "Semantic recall 9/12 (75%) 12/12 (100%)",
        "Mechanical recall 5/6 (83%) 6/6 (100%)",
        "Precision 100% 90%",
        "False positives 0 2",
        "Reports before the merge 14 20",
        "Tokens 2,000 10,000",
        "ratio to solo - 5.00×",
        "Dollars $2.00 $10.00",
        "Time 2.0 s 2.0 s",
    ] {
        assert_row(&text, row);
    }
    assert!(
        text.rsplit("\n\n").next().unwrap().starts_with("Undecided"),
        "{text}"
    );
    assert!(
        text.lines().count() < 60 && text.lines().all(|line| line.chars().count() <= 100),
        "{text}"
    );
}

#[test]
fn the_full_text_adds_the_cost_of_each_lens_and_agent() {
    let text = rendered(&two_trials(), Format::Full);
    assert_row(
        &text,
        "panel evidence-calibration 4 4 0 2 2,000 $2.00 $0.5000",
    );
    assert_row(&text, "all solo 1 replied 7 7 1 1,000 $1.00 $0.1429");
}

#[test]
fn an_arm_that_never_had_its_turn_shows_no_recall_and_no_miss() {
    let text = rendered(
        &run([on_notebook(vec![
            solo(hits([4])),
            arm(Kind::Repeat, vec![failed(Ending::Awaited)]),
        ])]),
        Format::Text,
    );
    assert_row(&text, "Status complete incomplete");
    assert_row(&text, "Semantic recall 1/6 (17%) unknown");
    assert_row(
        &text,
        "D4 over-scope findings/mapped-index.md hit not finished",
    );
}

#[test]
fn hostile_text_cannot_drive_a_terminal() {
    for format in [Format::Text, Format::Full, Format::Markdown, Format::Csv] {
        let text = rendered(&hostile(), format);
        assert!(text.contains("alert(1)"));
        assert!(
            !text.contains(['\u{1b}', '\u{202e}']) && !text.contains("\n# c"),
            "{text}"
        );
    }
}

#[test]
fn hostile_text_is_no_markup_in_markdown() {
    let text = rendered(&hostile(), Format::Markdown);
    let is_markup = |event: &Event| {
        matches!(
            event,
            Event::Html(_) | Event::InlineHtml(_) | Event::Code(_) | Event::Start(Tag::Link { .. })
        )
    };
    assert!(Parser::new(HOSTILE).any(|event| is_markup(&event)));
    assert_eq!(
        Parser::new_ext(&text, Options::ENABLE_TABLES).find(is_markup),
        None
    );
}

#[test]
fn hostile_text_is_no_formula_in_csv() {
    let text = rendered(&hostile(), Format::Csv);
    let rows: Vec<::csv::StringRecord> = ::csv::Reader::from_reader(text.as_bytes())
        .records()
        .try_collect()
        .unwrap();
    assert_eq!(rows.len(), 2);
    assert!(rows[1].iter().any(|field| field.starts_with("'=1+1")));
    assert!(!rows.iter().flatten().any(|field| field.starts_with('=')));
}

#[test]
fn hostile_text_is_no_element_in_the_page() {
    let page = page(&hostile());
    assert!(page.contains("alert(1)") && page.matches("<script").count() == 1);
    assert_eq!(page.matches("<svg").count(), page.matches("</svg>").count());
}

#[test]
fn every_link_in_the_page_has_its_card() {
    let page = page(&two_trials());
    let links = page
        .split("href=\"#")
        .skip(1)
        .filter_map(|rest| rest.split('"').next());
    let cards = links
        .filter(|id| id.starts_with("card"))
        .unique()
        .collect_vec();
    // Nine defects in two arms, two false positives, and twelve transcripts.
    assert_eq!(cards.len(), 18 + 2 + 12);
    assert!(
        cards
            .iter()
            .all(|id| page.contains(&format!("id=\"{id}\"")))
    );
    assert!(page.contains("<span class=\"mixed\"><i>5</i>check: "));
}

#[test]
fn the_banner_says_what_each_arm_is_found_and_cost_and_what_to_do() {
    let banner = |run: &RunRecord| {
        let page = page(run);
        let from_banner = page.split("class=\"verdict").nth(1).unwrap();
        from_banner.split("</div>").next().unwrap().to_owned()
    };
    for (run, parts) in [
        (
            two_trials(),
            [
                "This run cannot tell whether using more auditors pays.",
                "One auditor checks every note against every rule.</span> It found 4.5 of 6 \
                 semantic defects, with 0 false alarms. A trial cost $1.00 (1,000 tokens).",
                "6 of 6 semantic defects, with 1 false alarm. A trial cost $5.00",
            ],
        ),
        (
            sweep(&[(16, 19), (64, 18), (256, 10)]),
            [
                "panel pays: it finds clearly more than solo from about 91 documents on.",
                "In an average trial with 256 documents:",
                "Audit with panel.",
            ],
        ),
    ] {
        let banner = banner(&run);
        assert!(parts.iter().all(|it| banner.contains(it)), "{banner}");
        assert!(!banner.contains("margin") && !banner.contains("seed"));
    }
}

#[test]
fn the_page_names_the_lens_behind_a_hit_and_opens_a_miss_with_its_reason() {
    let page = page(&two_trials());
    for part in [
        ">check-honesty 2/2</a>",
        "Misses only: 3 of 9 rows",
        "</header>\n<p><b>Not found:</b> in 2 of 2 trials, read and missed.",
    ] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn a_sweep_has_four_plots_and_marks_its_crossover() {
    let run = sweep(&[(16, 19), (64, 18), (256, 10)]);
    let plots = plot::of_run(&analyse(&run)).unwrap();
    assert_eq!(
        plots.iter().map(|plot| plot.name).collect_vec(),
        ["faults", "recall", "gain", "cost"]
    );
    assert!(plots[1].svg.contains("panel crossover: 91"));
    assert!(plots.iter().all(|plot| !plot.svg.contains("NaN")));
}

#[test]
fn the_exported_arm_keeps_how_it_audits_and_not_what_it_was_measured_on() {
    let mut run = run((1..=10).map(|seed| fresh(seed, 8, 18)));
    run.experiment.agents.model = Some("compat/scripted".into());
    run.experiment.agents.stance = Some("Be strict.".into());
    run.experiment.trials = 10;
    run.experiment.source = Source::Keyed {
        root: None,
        key: Some("key.toml".into()),
        lenses: Vec::new(),
    };
    let exported: Settings =
        toml::from_str(&export::arm(&analyse(&run), "panel", "".as_ref()).unwrap()).unwrap();
    let expected = Settings {
        agents: run.experiment.agents.clone(),
        arms: vec![run.experiment.arms[1].clone()],
        ..Settings::default()
    };
    assert_eq!(exported, expected);
}
