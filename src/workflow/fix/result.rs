//! Takes a fix through its stages, and writes the patch. The result is also the JSON output.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

use super::fault::{Cause, Fault, Outcome, edits_of};
use super::notes::Notes;
use super::work::{self, CHECKERS, Checking, FIXERS, Fixing};
use super::{agents, questions, sarif, screen};
use crate::base::file;
use crate::input::edit::Edits;
use crate::input::merge::Identity;
use crate::plan::fix::batch;
use crate::plan::fix::checker::Check;
use crate::plan::fix::fixer::Fix;
use crate::plan::stage::Inputs;
use crate::record::run::{AgentRecord, Standing};
use crate::report::table::one_line;
use crate::scoring::analysis::{Spend, Status};
use crate::workflow::run::ActiveRun;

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

/// Spends what is left to spend. With `apply`, a finished fix changes the notes.
pub fn finish(run: ActiveRun, apply: bool) -> Result<FixResult> {
    let record = work::read(run.path())?;
    let (fixing, trial) = (Fixing::of(&record)?, &record.trials[0]);
    let root = record
        .experiment
        .source
        .root()
        .context("the fix names no corpus")?;
    let corpus = &trial.corpus;
    let notes = Notes::load(root, &fixing.flags, corpus, trial.checklist.clone())?;
    let inputs = Inputs {
        corpus,
        checklist: &trial.checklist,
        identity: Identity::Fault,
    };

    let fix = Fix(&fixing.batches);
    let mut agents = work::work_through(&run, FIXERS, (&fix, fix.0), inputs)?;
    let mut checking: Option<Checking> = work::handover(&record, CHECKERS)?;
    let mut faults = fixing.faults.clone();
    if checking.is_none() && have_ended(&agents) {
        let read = |task: &_, replies: &_| fix.proposals(task, replies, corpus);
        agents::take_proposals(&mut faults, agents::answers(&agents, fix.0, read)?);
        screen::leave_overlaps(&mut faults);
        screen::leave_worse(&mut faults, &notes);
        screen::leave_unmended(&mut faults, &notes);
        let batches = fixing
            .room
            .map(|room| agents::for_checkers(&faults, corpus, room));
        let next = checking.insert(Checking {
            faults: faults.clone(),
            batches: batches.unwrap_or_default(),
        });
        let model = record
            .experiment
            .agents
            .model
            .as_deref()
            .unwrap_or_default();
        run.plan_stage(CHECKERS, model, &batch::tasks(&next.batches), next)?;
    }

    let mut is_finished = false;
    if let Some(Checking {
        faults: checked,
        batches,
    }) = &checking
    {
        let edited = edits_of(checked).apply(corpus).into();
        let check = Check { batches, edited };
        let checkers = work::work_through(&run, CHECKERS, (&check, batches), inputs)?;
        (faults, is_finished) = (checked.clone(), have_ended(&checkers));
        if is_finished {
            let read = |task: &_, replies: &_| check.verdicts(task, replies);
            agents::take_verdicts(&mut faults, agents::answers(&checkers, batches, read)?);
            questions::ask_about_new_names(&mut faults, corpus);
            settle(&mut faults, checked, &notes);
            screen::leave_spoilt_questions(&mut faults, &notes);
            questions::relate(&mut faults);
        }
        agents.extend(checkers);
    }

    let mut result = FixResult::new(faults, &agents, run.path().to_owned(), notes);
    if is_finished {
        result.write(fixing.sarif, apply)?;
    }
    Ok(result)
}

fn have_ended(agents: &[AgentRecord]) -> bool {
    agents
        .iter()
        .all(|it| it.ending.standing() != Standing::Open)
}

/// Leaving one edit out can spoil another, so this goes on until no more is left out. Only then can
/// a note that holds the patch be told from one that changed otherwise.
fn settle(faults: &mut [Fault], checked: &[Fault], notes: &Notes) {
    let left = |faults: &[Fault]| faults.iter().filter(|it| it.is_left()).count();
    loop {
        let before = left(faults);
        screen::leave_dependants(faults, checked, &notes.audited);
        screen::leave_worse(faults, notes);
        screen::leave_unmended(faults, notes);
        if left(faults) == before {
            let changed = notes.changed(&edits_of(faults));
            screen::leave_changed(faults, &changed);
        }
        if left(faults) == before {
            return;
        }
    }
}

impl FixResult {
    fn new(faults: Vec<Fault>, agents: &[AgentRecord], folder: PathBuf, notes: Notes) -> Self {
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

    fn write(&mut self, sarif: Option<Value>, apply: bool) -> Result<()> {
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
