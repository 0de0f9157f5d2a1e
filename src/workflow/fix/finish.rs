//! Takes a fix through its stages.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::fault::{Fault, edits_of};
use super::notes::Notes;
use super::result::FixResult;
use super::work::{self, CHECKERS, Checking, FIXERS, Fixing};
use super::{agents, questions, screen};
use crate::input::merge::Identity;
use crate::plan::fix::batch;
use crate::plan::fix::checker::Check;
use crate::plan::fix::fixer::Fix;
use crate::plan::stage::Inputs;
use crate::record::run::{AgentRecord, Standing};
use crate::workflow::run::ActiveRun;

/// Spends what is left to spend. With `apply`, a finished fix changes the notes. The faults
/// with the numbers in `dismissed` are left.
pub fn finish(run: ActiveRun, dismissed: &BTreeSet<usize>, apply: bool) -> Result<FixResult> {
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
            screen::leave_dismissed(&mut faults, dismissed);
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
            screen::leave_settled(faults, notes);
        }
        if left(faults) == before {
            let today = notes.today(&edits_of(faults));
            screen::leave_worse(faults, &today);
            screen::leave_unmended(faults, &today);
        }
        if left(faults) == before {
            return;
        }
    }
}
