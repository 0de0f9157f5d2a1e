//! Source notes and their raw texts: papers about other systems, and a study's bench log.

use itertools::Itertools;

use super::{Note, Page, Site, raw_path, series, source_path};
use crate::defects::generate::facts::{Paper, Study};
use crate::defects::generate::wording::{Pen, Voices, pool, tenths};
use crate::input::key::Difficulty;

/// Comparisons that a paper reports.
const RESULTS: usize = 2;

fn summary_page(stem: &str, title: &str) -> Page {
    let mut page = Page::new(source_path(stem));
    page.line("---");
    page.line(&format!("title: {title}"));
    page.line(&format!("raw: raw/{stem}.txt"));
    page.line("---");
    page.paragraph("## Summary");
    page
}

/// One result, as the summary, the raw text and its appendix tell it.
struct Told {
    summary: String,
    raw: String,
    appendix: String,
}

/// The summary is drawn the same way for a defect and a twin; only the raw text differs.
fn result(
    study: &Study,
    options: &[Voices; 2],
    codes: &[String],
    lie: bool,
    pen: &mut Pen,
) -> Told {
    let blunt = study.difficulty == Difficulty::Blunt;
    let mut winner = pen.below(2);
    let metric = pen.pick(&study.area.metrics);
    let load = pen.pick(&study.area.loads);
    pen.set("load", &load[0]);
    let mut gap = pen.between(8, 45);
    let speak = |pen: &mut Pen, voice: usize, winner: usize| {
        pen.set("metric", &metric.names[voice])
            .set("winner", &options[winner][voice])
            .set("loser", &options[1 - winner][voice]);
    };
    // The summary has the paraphrase: the other way round, it would name what the raw text does not.
    speak(pen, usize::from(!blunt), winner);
    let summary = pen.set("gap", gap).say("summary-result");

    if lie && !blunt && pen.one_in(3) {
        gap = if gap > 24 { gap / 3 } else { gap + 22 };
    } else if lie {
        winner = 1 - winner;
    }
    speak(pen, 0, winner);
    let high = pen.between(1500, 9000);
    let unit = pen.pick(&metric.units);
    pen.set("unit", unit)
        .set("high", tenths(high))
        .set("low", tenths(high * (100 - gap) / 100));
    let mut appendix = String::new();
    if study.difficulty == Difficulty::Distant {
        pen.set("low-code", &codes[0]).set("high-code", &codes[1]);
        appendix = pen.say("appendix-entry");
        pen.set("winner", format!("configuration {}", codes[0]))
            .set("loser", format!("configuration {}", codes[1]));
    }
    let raw = pen.say(if blunt {
        "summary-result"
    } else {
        "raw-result"
    });
    Told {
        summary,
        raw,
        appendix,
    }
}

/// What the raw text says on the subjects of these rules.
fn stated(paper: &Paper, rules: &[&str], pen: &mut Pen) -> String {
    let facts = (paper.facts.iter()).filter(|fact| rules.contains(&&*fact.detail.rule));
    facts.map(|fact| fact.sentence(pen)).join(" ")
}

pub fn paper(study: &Study, paper: &Paper) -> Note {
    let mut pen = study.pen(&paper.stem, 0);
    pen.set("name", &paper.system);
    let title = pen.say("paper-title");
    let comparisons = pen.shuffled(&study.area.comparisons);
    let codes = pen.shuffled(pool("letter").iter().map(|letter| letter.to_uppercase()));
    let tested = pen.below(RESULTS);
    let results: Vec<Told> = (0..RESULTS)
        .map(|index| {
            let lie = paper.unfaithful && index == tested;
            let codes = &codes[2 * index..];
            result(study, comparisons[index], codes, lie, &mut pen)
        })
        .collect();
    // The two pools list the same limits in the same order.
    let limit = pen.below(pool("raw-limit").len());

    let mut page = summary_page(&paper.stem, &title);
    page.paragraph(&pen.say("summary-opening"));
    let bullet = *pen.pick(&["- ", ""]);
    let places: Vec<_> = (results.iter())
        .map(|told| page.paragraph(&format!("{bullet}{}", told.summary)))
        .collect();
    page.paragraph(&pen.sentence(&pool("summary-limit")[limit..=limit]));
    page.paragraph(&format!("## {}", pen.say("reader-heading")));
    let mut thoughts = pen.several(pool("reader-note"), 3);
    thoughts.insert(0, pen.sentence(&study.area.background));
    page.paragraph(&thoughts.join(" "));
    page.paragraph(&pen.aside(study.area));

    let mut raw = Page::new(raw_path(&paper.stem));
    raw.line(&title);
    raw.paragraph(&stated(
        paper,
        &["wrong-author", "wrong-year", "wrong-review-status"],
        &mut pen,
    ));
    let sample = stated(paper, &["wrong-sample-size"], &mut pen);
    raw.paragraph(&format!("{} {sample}", pen.say("raw-opening")));
    for told in pen.shuffled(&results) {
        raw.paragraph(&told.raw);
    }
    raw.paragraph(&pen.sentence(&pool("raw-limit")[limit..=limit]));
    raw.paragraph(&stated(paper, &["misquote"], &mut pen));
    let mut raws = Vec::new();
    if study.difficulty == Difficulty::Distant {
        let stem = format!("{}-appendix", paper.stem);
        raw.paragraph(&pen.set("file", format!("{stem}.txt")).say("see-appendix"));
        let mut appendix = Page::new(raw_path(&stem));
        appendix.line(&format!("Appendix to: {title}"));
        for told in &results {
            appendix.paragraph(&told.appendix);
        }
        raws.push(appendix.file());
    }
    raws.insert(0, raw.file());

    let note = "The summary reverses a result of the raw text, or misstates its size.";
    let at = vec![places[tested].clone()];
    let evidence = raws.iter().map(|(path, _)| path.clone()).collect();
    let site = Site::new(study, "unfaithful-summary", paper.unfaithful, at, note);
    Note {
        files: std::iter::once(page.file()).chain(raws).collect(),
        sites: vec![site.shown_by(study, evidence)],
    }
}

pub fn log(study: &Study, stem: &str) -> Note {
    let mut pen = study.pen(stem, 0);
    pen.set("alias", &study.names[1]);
    let title = pen.say("log-title");
    let mut page = summary_page(stem, &title);
    page.paragraph(&pen.say("log-opening"));
    let mut raw = Page::new(raw_path(stem));
    raw.line(&title);
    raw.paragraph(&pen.say("log-raw-opening"));

    let mut entries = Vec::new();
    for series in study.series() {
        series::introduce(series, &mut pen);
        series::set_noise(series, study.difficulty, &mut pen);
        // Worded once: a second wording could add a particular that the raw text lacks.
        let facts = series::facts(series, &mut pen);
        entries.push(series::describe(series, "log-series", &facts, &mut pen));
        raw.paragraph(&pen.say("log-raw-series"));
        for fact in &facts {
            raw.line(fact);
        }
    }
    page.list(&entries);
    page.paragraph(&series::load_names(&study.series(), &mut pen));
    raw.paragraph(&series::load_names(&study.series(), &mut pen));
    Note {
        files: vec![page.file(), raw.file()],
        sites: Vec::new(),
    }
}
