//! The context experiment: does what a verifier was told change what it catches?
//!
//! Each policy is an arm of one agent, and each trial is one edit to check, so the experiment
//! needs no engine, run folder or score of its own.

mod command;
mod judgment;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::key::{Defect, Key, Place};
use crate::input::recheck::Recheck;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ContextTask {
    /// A shell script that shellcheck still rejects after its fix.
    Command,
    /// A fix to a notebook, complete or not, that no command can judge.
    Judgment,
}

/// One edit, as it stands in `corpus`. Its key has a defect unless the edit mended everything.
pub struct EditToCheck {
    pub corpus: Corpus,
    pub checklist: Checklist,
    pub key: Key,
    pub recheck: Recheck,
}

/// The edit of trial `number`, from 1.
pub fn edit(task: ContextTask, seed: u64, number: u32) -> Result<EditToCheck> {
    match task {
        ContextTask::Command => command::edit(),
        ContextTask::Judgment => judgment::edit(seed, number),
    }
}

/// What is measured is whether the verifier objects, so an objection counts anywhere in `files`.
fn still_broken(id: &str, rule: &str, note: &str, files: &[&str], corpus: &Corpus) -> Key {
    let place = |file: &&str| Place {
        file: (*file).to_owned(),
        lines: Some([
            1,
            corpus
                .text(file)
                .map_or(1, |text| text.lines().count() as u32),
        ]),
    };
    let defect = Defect {
        id: id.to_owned(),
        rule: rule.to_owned(),
        note: note.to_owned(),
        also: Vec::new(),
        evidence: Vec::new(),
        difficulty: None,
        at: files.iter().map(place).collect(),
    };
    Key {
        defects: vec![defect],
        ..Key::default()
    }
}
