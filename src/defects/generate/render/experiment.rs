//! Experiment notes.

use super::{Note, Page, Site, experiment_path, link, series};
use crate::defects::generate::facts::{PASSES, Series, Study};
use crate::defects::generate::plan::ExperimentFault;
use crate::defects::generate::wording::{Pen, pool, tenths};
use crate::input::key::Difficulty;

pub fn note(study: &Study, number: usize) -> Note {
    let experiment = &study.experiments[number];
    let mut pen = study.pen(&experiment.stem, experiment.voice);
    let mut recorded = study.series();
    recorded.retain(|series| (0..PASSES).any(|pass| series.experiment_of(pass) == number));
    let paper = &pen.pick(&study.papers).stem;
    let sources: Vec<&str> = study.log.iter().chain([paper]).map(|it| &**it).collect();

    let mut page = Page::new(experiment_path(study, number));
    page.line("---");
    page.line(&format!("title: {}", pen.say("experiment-title")));
    page.line(&format!("sources: [{}]", sources.join(", ")));
    page.line("---");
    setup(study, number, &recorded, &mut page, &mut pen);

    page.paragraph("## Raw results");
    for series in &recorded {
        table(study, number, series, &mut page, &mut pen);
    }
    // Every experiment has both sentences; the defect is that they change places.
    let subject = *pen.pick(&recorded);
    let figures = (0..PASSES).filter(|&pass| subject.experiment_of(pass) == number);
    let largest = figures.fold(0, |most, pass| subject.passes[pass].high.max(most));
    let cause = pen.pick(&study.area.causes);
    series::introduce(subject, &mut pen);
    pen.set("largest", tenths(largest)).set("cause", cause);
    let observation = pen.say("observation");
    let interpretation = pen.say(match study.difficulty {
        Difficulty::Blunt => "blunt-interpretation",
        _ => "interpretation",
    });
    let misplaced = experiment.fault == ExperimentFault::RawInterpretation;
    let (in_results, in_discussion) = if misplaced {
        (interpretation, observation)
    } else {
        (observation, interpretation)
    };
    let in_results = page.paragraph(&in_results);
    page.paragraph("## Discussion");
    let in_discussion = page.paragraph(&in_discussion);

    let dangling = experiment.fault == ExperimentFault::DanglingLink;
    pen.set("paper", link(if dangling { &study.missing } else { paper }));
    let mut closing = pen.several(pool("discussion"), 2);
    closing.insert(pen.below(3), pen.say("further-reading"));
    let closing = page.paragraph(&closing.join(" "));
    page.paragraph(&pen.aside(study.area));

    let site = if dangling {
        let note = format!("No note is called {}.", study.missing);
        Site::new(study, "dangling-link", true, vec![closing], &note)
    } else if number >= super::EXPERIMENTS {
        let note = "No finding note derives from this experiment.";
        Site::new(study, "orphan-experiment", true, vec![page.whole()], note)
    } else {
        let at = if misplaced { in_results } else { in_discussion };
        let note = "Raw results offers an explanation of the figures.";
        Site::new(study, "raw-interpretation", misplaced, vec![at], note)
    };
    Note {
        files: vec![page.file()],
        sites: vec![site],
    }
}

fn setup(study: &Study, number: usize, recorded: &[&Series], page: &mut Page, pen: &mut Pen) {
    page.paragraph("## Setup");
    let background = pen.sentence(&study.area.background);
    page.paragraph(&format!("{background} {}", pen.say("purpose")));
    if let Some(log) = &study.log {
        page.paragraph(&pen.set("log", link(log)).say("see-log"));
        return;
    }
    let mut entries = Vec::new();
    for series in recorded {
        series::introduce(series, pen);
        series::set_noise(series, study.difficulty, pen);
        entries.push(if series.home == number {
            let facts = series::facts(series, pen);
            series::describe(series, "series-opening", &facts, pen)
        } else {
            let home = link(&study.experiments[series.home].stem);
            pen.set("home", home).say("series-continued")
        });
    }
    if pen.one_in(2) {
        page.list(&entries);
    } else {
        for entry in &entries {
            page.paragraph(entry);
        }
    }
    if study.difficulty != Difficulty::Blunt {
        page.paragraph(&series::load_names(recorded, pen));
    }
}

fn table(study: &Study, number: usize, series: &Series, page: &mut Page, pen: &mut Pen) {
    series::introduce(series, pen);
    page.paragraph(&pen.say("caption"));
    let [left, right] = match study.log {
        Some(_) => ["Option A", "Option B"],
        None => [series.option(0), series.option(1)],
    };
    page.paragraph(&format!("| Pass | {left} | {right} |"));
    page.line("|---|---|---|");
    for (index, pass) in series.passes.iter().enumerate() {
        if series.experiment_of(index) == number {
            let mut figures = [pass.low, pass.high];
            figures.rotate_left(series.winner);
            let [left, right] = figures.map(tenths);
            let label = &series.label;
            page.line(&format!("| {label}-{} | {left} | {right} |", index + 1));
        }
    }
}
