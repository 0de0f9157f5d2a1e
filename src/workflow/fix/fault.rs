//! A fault, and what has become of it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::input::edit::{Edit, Edits};
use crate::input::finding::Finding;
use crate::input::passage::Passage;
use crate::plan::fix::fixer::Choice;

#[derive(Clone, Serialize, Deserialize)]
pub struct Fault {
    /// From 1.
    pub number: usize,
    #[serde(flatten)]
    pub finding: Finding,
    /// Other findings that name it, from its other end or under another rule.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Finding>,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Outcome {
    /// No fixer has answered yet.
    Open,
    /// No checker has answered yet.
    Proposed(Remedy),
    Mended(Remedy),
    Question(Question),
    Left {
        cause: Cause,
        reason: String,
        /// What was proposed, and is not in the patch.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        edits: Vec<Edit>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Remedy {
    pub edits: Vec<Edit>,
    pub reason: String,
    /// What shows that the new text is right. A link that needed no model has none.
    pub evidence: Vec<Passage>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub question: String,
    pub choices: Vec<Choice>,
    /// A checker has passed the edits of its answers. `lint` always has.
    #[serde(default)]
    pub checked: bool,
    /// An earlier fault whose answers make the very same edits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<usize>,
    /// An earlier fault whose answers edit some of the same words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlaps: Option<usize>,
}

impl Question {
    pub fn new(question: String, choices: Vec<Choice>) -> Self {
        Self {
            question,
            choices,
            checked: false,
            repeats: None,
            overlaps: None,
        }
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.choices.iter().flat_map(|choice| &choice.edits)
    }

    /// Goes with an answer's edits wherever they are read apart from the list of questions.
    pub fn caption(&self, choice: &Choice) -> String {
        let caution = match self.checked {
            true => "",
            false => " (Passed lint. No model checked this edit.)",
        };
        format!("{} Answer: {}{caution}", self.question, choice.answer)
    }
}

/// Why a fault is left. Those that tell of a refused edit come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    FailedCheck,
    LintWorse,
    Overlap,
    NoValidReply,
    Declined,
    Changed,
    Dismissed,
    NotAnEdit,
    NeedsModel,
    NoTarget,
}

impl Fault {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        std::iter::once(&self.finding).chain(&self.also)
    }

    pub fn remedy(&self) -> Option<&Remedy> {
        match &self.outcome {
            Outcome::Proposed(remedy) | Outcome::Mended(remedy) => Some(remedy),
            _ => None,
        }
    }

    /// Those that are, or may yet be, in the patch.
    pub fn edits(&self) -> &[Edit] {
        self.remedy().map_or(&[], |remedy| &remedy.edits)
    }

    /// The audited lines that it names, and those that its remedy changes or rests on.
    pub fn places(&self) -> BTreeSet<(&str, u32)> {
        let evidence = self.remedy().into_iter().flat_map(|it| &it.evidence);
        (self.findings().flat_map(Finding::places))
            .chain(self.edits().iter().map(|edit| (&*edit.file, edit.line)))
            .chain(evidence.map(|passage| (&*passage.file, passage.line)))
            .collect()
    }

    pub fn question(&self) -> Option<&Question> {
        match &self.outcome {
            Outcome::Question(question) => Some(question),
            _ => None,
        }
    }

    /// Those of its places, and those that an answer would edit.
    pub fn files(&self) -> BTreeSet<&str> {
        let offered = self.question().into_iter().flat_map(Question::edits);
        (self.places().into_iter().map(|(file, _)| file))
            .chain(offered.map(|edit| &*edit.file))
            .collect()
    }

    pub fn is_left(&self) -> bool {
        matches!(self.outcome, Outcome::Left { .. })
    }

    pub fn leave(&mut self, cause: Cause, reason: impl Into<String>) {
        self.outcome = Outcome::Left {
            cause,
            reason: reason.into(),
            edits: self.edits().to_vec(),
        };
    }
}

pub fn edits_of(faults: &[Fault]) -> Edits<'_> {
    faults.iter().flat_map(Fault::edits).collect()
}
