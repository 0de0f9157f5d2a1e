//! The result of a fix, and the files that it is written to. It is also the JSON output.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::fault::{Cause, Fault, Outcome, edits_of};
use super::notes::Notes;
use super::sarif;
use crate::base::file;
use crate::input::edit::Edits;
use crate::record::run::AgentRecord;
use crate::report::table::one_line;
use crate::scoring::analysis::{Spend, Status};

/// Of the JSON output.
const VERSION: u32 = 1;
const PATCH_FILE: &str = "fix.patch";
const SARIF_FILE: &str = "fix.sarif";
const QUESTIONS_FOLDER: &str = "questions";
const CONTEXT_LINES: usize = 3;
/// With less context, the answer to one question seldom stands in the way of the next.
const CONTEXT_LINES_OF_ANSWER: usize = 1;

#[derive(Serialize)]
pub struct FixResult {
    version: u32,
    /// Incomplete if an agent is still open, or gave no valid answer for some fault.
    pub status: Status,
    pub mended: usize,
    pub questions: usize,
    pub left: usize,
    /// Faults that wait for an agent. While there are any, no patch is written.
    pub open: usize,
    pub patch: Option<PathBuf>,
    /// The notes hold every edit of the patch.
    pub applied: bool,
    pub(super) faults: Vec<Fault>,
    pub agents: usize,
    #[serde(flatten)]
    pub spend: Spend,
    #[serde(skip)]
    pub(super) folder: PathBuf,
    #[serde(skip)]
    pub(super) notes: Notes,
}

impl FixResult {
    pub(super) fn new(
        faults: Vec<Fault>,
        agents: &[AgentRecord],
        folder: PathBuf,
        notes: Notes,
    ) -> Self {
        let count = |is: fn(&Outcome) -> bool| faults.iter().filter(|it| is(&it.outcome)).count();
        let open = count(|it| matches!(it, Outcome::Open | Outcome::Proposed(_)));
        let unanswered = count(|it| {
            matches!(
                it,
                Outcome::Left {
                    cause: Cause::NoValidReply,
                    ..
                }
            )
        });
        Self {
            version: VERSION,
            status: Status::of(open + unanswered == 0),
            mended: count(|it| matches!(it, Outcome::Mended(_))),
            questions: count(|it| matches!(it, Outcome::Question(_))),
            left: count(|it| matches!(it, Outcome::Left { .. })),
            open,
            patch: None,
            applied: false,
            faults,
            agents: agents.len(),
            spend: Spend::of(agents),
            folder,
            notes,
        }
    }

    /// The patch of one answer to a question, such as `questions/7b.patch`.
    pub(super) fn patch_of_answer(&self, fault: &Fault, letter: char) -> PathBuf {
        (self.folder.join(QUESTIONS_FOLDER)).join(format!("{}{letter}.patch", fault.number))
    }

    pub(super) fn write(&mut self, sarif: Option<Value>, apply: bool) -> Result<()> {
        let (notes, edits) = (&self.notes, edits_of(&self.faults));
        for fault in &self.faults {
            let Some(question) = fault.question() else {
                continue;
            };
            for (letter, choice) in ('a'..='z').zip(&question.choices) {
                let patch =
                    notes.patch(&edits, &edits.with(&choice.edits), CONTEXT_LINES_OF_ANSWER)?;
                // Git passes over what stands before a patch.
                let caption = format!("# {}\n", one_line(&question.caption(choice)));
                let captioned = [caption.as_bytes(), &patch].concat();
                save(&self.patch_of_answer(fault, letter), &captioned)?;
            }
        }
        let path = self.folder.join(PATCH_FILE);
        save(
            &path,
            &notes.patch(&Edits::default(), &edits, CONTEXT_LINES)?,
        )?;
        if let Some(log) = sarif {
            let log = serde_json::to_string_pretty(&sarif::with_fixes(log, &self.faults, notes))?;
            save(&self.folder.join(SARIF_FILE), (log + "\n").as_bytes())?;
        }
        if apply {
            notes.apply(&edits)?;
        }
        self.applied = self.mended > 0 && (apply || notes.have_all(&edits));
        self.patch = Some(path);
        Ok(())
    }
}

fn save(path: &Path, content: &[u8]) -> Result<()> {
    file::create_folder_for(path)?;
    file::replace(path, content)
}
