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
    Question {
        question: String,
        choices: Vec<Choice>,
    },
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
        (self.findings().flat_map(places_of))
            .chain(self.edits().iter().map(|edit| (&*edit.file, edit.line)))
            .chain(evidence.map(|passage| (&*passage.file, passage.line)))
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

pub fn places_of(finding: &Finding) -> impl Iterator<Item = (&str, u32)> {
    let related = (finding.related.iter()).map(|it| (&*it.file, it.line.unwrap_or(1)));
    std::iter::once((&*finding.file, finding.line)).chain(related)
}

pub fn edits_of(faults: &[Fault]) -> Edits<'_> {
    faults.iter().flat_map(Fault::edits).collect()
}
