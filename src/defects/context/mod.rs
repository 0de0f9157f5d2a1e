//! The context experiment: does what a verifier was told change what it catches?
//!
//! Each policy is an arm of one agent, and each trial is one edit to check, so the experiment
//! needs no engine, run folder or score of its own.

mod command;
mod judgment;
mod recheck;
mod shellcheck;

use anyhow::Result;

pub use command::Tallies;
pub use recheck::Recheck;
pub use shellcheck::Tally;

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::key::{Defect, Key, Place};
use crate::plan::arm::{Arm, Kind, Policy};
use crate::plan::experiment::ContextTask;

/// One edit, as it stands in `corpus`. Its key has a defect unless the edit mended everything.
pub struct Case {
    pub corpus: Corpus,
    pub checklist: Checklist,
    pub key: Key,
    pub recheck: Recheck,
}

/// Fresh comes first, and so is the arm that the others are set against.
pub fn arms() -> Vec<Arm> {
    let policies = [
        ("fresh", Policy::Fresh),
        ("self", Policy::Author),
        ("contaminated", Policy::Contaminated),
    ];
    let arm = |(name, policy): (&str, Policy)| Arm {
        name: name.to_owned(),
        policy: Some(policy),
        ..Arm::of(Kind::Solo)
    };
    policies.map(arm).into()
}

/// The edit of trial `number`, from 1.
pub fn case(task: ContextTask, seed: u64, number: u32) -> Result<Case> {
    match task {
        ContextTask::Command => command::case(),
        ContextTask::Judgment => judgment::case(seed, number),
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
