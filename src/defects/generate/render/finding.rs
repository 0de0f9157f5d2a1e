//! Finding notes.

use itertools::Itertools;

use super::{Note, Page, Site, State, check, experiment_path, link, raw_path, series, source_path};
use crate::defects::generate::facts::{Confidence, Finding, Mention, PASSES, Study};
use crate::defects::generate::plan::{Pair, Role};
use crate::defects::generate::wording::{Pen, Record, pool};
use crate::input::key::{Difficulty, Place};

pub fn notes(study: &Study) -> Vec<Note> {
    let (mut notes, spans): (Vec<_>, Vec<_>) = (study.findings.iter())
        .map(|finding| note(study, finding))
        .unzip();
    if let Some(pair) = study.pair {
        let note = "Opposite claims about the same options, load and machine.";
        let (broken, at) = (pair == Pair::Unmarked, spans[..2].to_vec());
        let mut evidence = vec![experiment_path(study, 0), experiment_path(study, 1)];
        evidence.extend(study.log.as_deref().map(source_path));
        let mut site = Site::new(study, "unmarked-contradiction", broken, at, note);
        if pair == Pair::Superseded {
            site.state = State::Distractor;
        }
        notes[1].sites.push(site.shown_by(study, evidence));
    }
    notes
}

/// The lines at which a reader would report each fault.
#[derive(Default)]
struct Marks {
    claim: Vec<Place>,
    scope: Vec<Place>,
    confidence: Vec<Place>,
    check: Vec<Place>,
    /// The first mention, or the sentence that builds on another note.
    remark: Vec<Place>,
}

fn path(finding: &Finding) -> String {
    format!("findings/{}.md", finding.stem)
}

fn experiments(finding: &Finding) -> impl Iterator<Item = usize> {
    let passes = (0..PASSES).map(|pass| finding.series.experiment_of(pass));
    passes.dedup()
}

/// The note, and the span of all its lines.
fn note(study: &Study, finding: &Finding) -> (Note, Place) {
    let mut pen = study.pen(&finding.stem, finding.series.voice);
    series::introduce(&finding.series, &mut pen);
    series::set_noise(&finding.series, study.difficulty, &mut pen);
    let stems: Vec<&str> = experiments(finding)
        .map(|number| &*study.experiments[number].stem)
        .collect();
    let links = stems.iter().map(|stem| link(stem)).join(" and ");
    let scope = if finding.general { "general" } else { "local" };
    let confidence = match finding.confidence {
        Confidence::Low => "low",
        Confidence::Medium => "medium",
        Confidence::High => "high",
    };
    pen.set("experiments", links)
        .set("paper", link(&study.papers[0].stem));

    let (mut page, mut marks) = (Page::new(path(finding)), Marks::default());
    page.line("---");
    let derived = page.line(&format!("derived-from: [{}]", stems.join(", ")));
    marks.claim.push(derived);
    marks.scope.push(page.line(&format!("scope: {scope}")));
    let field = page.line(&format!("confidence: {confidence}"));
    marks.confidence.push(field);
    let role = finding.slot.role;
    if !(matches!(role, Role::MissingCheck) && finding.slot.broken) {
        let mut files = experiments(finding).map(|number| experiment_path(study, number));
        let command = check::command(finding, &files.join(" "), study.difficulty, &mut pen);
        marks.check.push(page.line(&format!("check: {command}")));
    }
    let supersedes = matches!(role, Role::Later) && study.pair == Some(Pair::Superseded);
    if supersedes {
        page.line(&format!("supersedes: {}", study.findings[0].stem));
    }
    page.line("---");

    let heading = pen.say(match role {
        Role::Earlier | Role::Later => "claim-on-machine",
        _ => "claim",
    });
    marks.claim.push(page.paragraph(&format!("# {heading}")));
    let mut lead = vec![pen.say("lead")];
    if pen.one_in(3) {
        lead.insert(0, pen.sentence(&study.area.background));
    }
    if supersedes {
        let earlier = link(&study.findings[0].stem);
        lead.push(pen.set("other", earlier).say("replaces"));
    }
    marks.claim.push(page.paragraph(&lead.join(" ")));
    remarks(study, finding, &mut page, &mut marks, &mut pen);

    let mut reach = pen.say(&format!("scope-{scope}"));
    let mut trust = pen.say(&format!("confidence-{confidence}"));
    if study.difficulty == Difficulty::Blunt {
        reach = format!("{reach} {}", series::machines(&finding.series, &mut pen));
        trust = format!("{trust} {}", series::repeats(&finding.series, &mut pen));
    }
    let standing = page.paragraph(&pen.shuffled([reach, trust]).join(" "));
    marks.scope.push(standing.clone());
    marks.confidence.push(standing);
    next_steps(study, &mut page, &mut pen);

    let sites = site(study, finding, &page, marks).into_iter().collect();
    let span = page.span(1);
    let files = vec![page.file()];
    (Note { files, sites }, span)
}

fn remarks(study: &Study, finding: &Finding, page: &mut Page, marks: &mut Marks, pen: &mut Pen) {
    let mut sentences = Vec::new();
    if matches!(finding.slot.role, Role::Reliance) {
        let other = &study.findings[usize::from(!finding.slot.broken)];
        sentences.push(pen.set("other", link(&other.stem)).say("builds-on"));
    }
    for Mention { said, fact } in &finding.mentions {
        let claim = pen.set("value", said).remark(&fact.detail.claims);
        sentences.push(match study.difficulty {
            Difficulty::Blunt => format!("{claim} From the record: {}", fact.sentence(pen)),
            _ => claim,
        });
    }
    let paragraph = pen.shuffled(sentences).join(" ");
    marks.remark.push(page.paragraph(&paragraph));
}

fn next_steps(study: &Study, page: &mut Page, pen: &mut Pen) {
    let count = 2 + pen.below(2);
    let mut steps = pen.several(pool("next-step"), count);
    steps.push(pen.aside(study.area));
    if pen.one_in(2) {
        page.paragraph(&format!("## {}", pen.say("next-heading")));
        page.list(&steps);
    } else {
        page.paragraph(&steps.join(" "));
    }
}

fn site(study: &Study, finding: &Finding, page: &Page, marks: Marks) -> Option<Site> {
    let (series, broken) = (&finding.series, finding.slot.broken);
    let mut setup: Vec<_> = experiments(finding)
        .map(|number| experiment_path(study, number))
        .collect();
    setup.extend(study.log.as_deref().map(source_path));
    let at_claim = |rule, mut at: Vec<Place>, note: &str| {
        at.extend(marks.claim.iter().cloned());
        Site::new(study, rule, broken, at, note).shown_by(study, setup.clone())
    };
    let label = &series.label;
    Some(match finding.slot.role {
        Role::OverScope => {
            let machine = series.passes[0].machine;
            let note = format!("Marked general, but every pass of {label} ran on {machine}.");
            at_claim("over-scope", marks.scope, &note)
        }
        Role::Overconfidence => {
            let note = format!("Marked high, but {label} has single runs and noise over its gap.");
            at_claim("overconfidence", marks.confidence, &note)
        }
        Role::FalseGreen => {
            let note = match (&finding.decoy, study.difficulty) {
                (Some(decoy), _) => format!("The check reads {}, not {label}.", decoy.label),
                (None, Difficulty::Blunt) => "The check reads no figure.".to_owned(),
                (None, _) => "The check compares a column with itself.".to_owned(),
            };
            at_claim("false-green-check", marks.check, &note)
        }
        Role::MissingCheck if broken => {
            let note = "The note has no check.";
            Site::new(study, "missing-check", true, vec![page.whole()], note)
        }
        Role::Reliance => {
            let note = "Builds on a note that another supersedes.";
            let pair = study.findings[..2].iter().map(path).collect();
            Site::new(study, "superseded-reliance", broken, marks.remark, note)
                .shown_by(study, pair)
        }
        Role::Detail(detail) => {
            let Mention { said, fact } = &finding.mentions[0];
            let note = if fact.denied {
                "The record denies what the note asserts.".to_owned()
            } else if *said == fact.value {
                format!("The note gives {said}, which was corrected.")
            } else {
                format!("The note gives {said}; the record gives {}.", fact.value)
            };
            let mut site = Site::new(study, &detail.rule, broken, marks.remark, &note);
            site.also = &detail.also;
            let paper = &study.papers[0].stem;
            match detail.record {
                Record::Table => Site {
                    evidence: setup,
                    ..site
                },
                Record::Setup | Record::Series => site.shown_by(study, setup),
                Record::Paper => site.shown_by(study, vec![source_path(paper), raw_path(paper)]),
            }
        }
        Role::Plain | Role::MissingCheck | Role::Orphan | Role::Earlier | Role::Later => {
            return None;
        }
    })
}
