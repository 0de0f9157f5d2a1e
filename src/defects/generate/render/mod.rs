//! Writes a study's facts as notes, and records where each defect and twin falls.

mod check;
mod experiment;
mod finding;
mod series;
mod source;

use super::facts::Study;
use super::plan::FINDINGS;
use crate::base::text;
use crate::input::key::{Difficulty, Place};

const SOURCES: usize = 2;
const EXPERIMENTS: usize = 2;
pub const STUDY_DOCS: usize = SOURCES + EXPERIMENTS + FINDINGS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Broken,
    /// Clean, and drawn from the same wording as a defect.
    Twin,
    /// Clean, and like a defect in all but the mark that makes it so.
    Distractor,
}

/// A place where a rule is broken, or could have been.
pub struct Site {
    pub rule: &'static str,
    pub state: State,
    pub at: Vec<Place>,
    /// What is wrong, if it is broken.
    pub note: String,
    pub also: &'static [String],
    pub evidence: Vec<String>,
    pub difficulty: Difficulty,
}

impl Site {
    /// A site that can be judged from its own lines.
    fn new(study: &Study, rule: &'static str, broken: bool, at: Vec<Place>, note: &str) -> Self {
        Self {
            rule,
            state: if broken { State::Broken } else { State::Twin },
            at,
            note: note.to_owned(),
            also: &[],
            evidence: Vec::new(),
            difficulty: study.difficulty.min(Difficulty::Subtle),
        }
    }

    /// Adds evidence that is as far away as the study's difficulty puts it.
    fn shown_by(self, study: &Study, evidence: Vec<String>) -> Self {
        Self {
            evidence,
            difficulty: study.difficulty,
            ..self
        }
    }
}

pub struct Note {
    /// Paths and texts: the document, then its raw texts.
    pub files: Vec<(String, String)>,
    pub sites: Vec<Site>,
}

impl Note {
    pub fn tokens(&self) -> u64 {
        let texts = self.files.iter().map(|(_, text)| text);
        texts.map(|text| text::estimate_tokens(text)).sum()
    }
}

/// The study's notes: sources, experiments, then finding notes.
pub fn study(study: &Study) -> Vec<Note> {
    let papers = study.papers.iter().map(|it| source::paper(study, it));
    let log = study.log.iter().map(|stem| source::log(study, stem));
    let experiments = (0..study.experiments.len()).map(|number| experiment::note(study, number));
    let sources_first = papers.chain(log).chain(experiments);
    sources_first.chain(finding::notes(study)).collect()
}

/// The most notes from the start of a study, up to `limit`, that leave no experiment an orphan.
pub fn whole_prefix(limit: usize) -> usize {
    if limit < SOURCES + 2 * EXPERIMENTS {
        limit.min(SOURCES)
    } else {
        limit
    }
}

fn source_path(stem: &str) -> String {
    format!("sources/{stem}.md")
}

fn raw_path(stem: &str) -> String {
    format!("sources/raw/{stem}.txt")
}

fn experiment_path(study: &Study, number: usize) -> String {
    format!("experiments/{}.md", study.experiments[number].stem)
}

fn link(stem: &str) -> String {
    format!("[[{stem}]]")
}

/// A file being written, which knows the line that each piece falls on.
struct Page {
    path: String,
    text: String,
    lines: u32,
}

impl Page {
    fn new(path: String) -> Self {
        Self {
            path,
            text: String::new(),
            lines: 0,
        }
    }

    fn line(&mut self, text: &str) -> Place {
        self.text.push_str(text);
        self.text.push('\n');
        self.lines += 1;
        self.span(self.lines)
    }

    fn paragraph(&mut self, text: &str) -> Place {
        self.line("");
        self.line(text)
    }

    fn list(&mut self, items: &[String]) {
        self.line("");
        for item in items {
            self.line(&format!("- {item}"));
        }
    }

    /// From line `first` to the last one written.
    fn span(&self, first: u32) -> Place {
        Place {
            file: self.path.clone(),
            lines: Some([first, self.lines]),
        }
    }

    /// The place of something absent.
    fn whole(&self) -> Place {
        Place {
            file: self.path.clone(),
            lines: None,
        }
    }

    fn file(self) -> (String, String) {
        (self.path, self.text)
    }
}
