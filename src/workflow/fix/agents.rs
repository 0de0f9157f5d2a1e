//! What fixers and checkers are given, and what becomes of a fault when they have replied.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::fault::{Cause, Fault, Outcome, Question, Remedy, edits_of};
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::plan::arm::Task;
use crate::plan::fix::batch::{self, Batch, Room};
use crate::plan::fix::checker::{Case, Verdict};
use crate::plan::fix::fixer::Proposal;
use crate::record::run::{AgentRecord, Ending};

/// By the number of the fault: the answer, or why there is none.
pub type Answers<A> = BTreeMap<usize, Result<A, String>>;

pub fn for_fixers(faults: &[Fault], corpus: &Corpus, room: Room) -> Vec<Batch<Vec<Finding>>> {
    let open = faults
        .iter()
        .filter(|it| matches!(it.outcome, Outcome::Open));
    let items = open.map(|fault| (fault.number, fault.findings().cloned().collect_vec()));
    batch::divide(
        &items.collect_vec(),
        |it| it.iter().flat_map(Finding::places).collect(),
        corpus,
        room,
    )
}

/// The places are in order of file and line, so nothing shows which of them were edited.
pub fn for_checkers(faults: &[Fault], corpus: &Corpus, room: Room) -> Vec<Batch<Case>> {
    let edits = edits_of(faults);
    let case = |fault: &Fault| Case {
        rules: fault.findings().map(|it| it.rule.clone()).collect(),
        places: (fault.places().into_iter())
            .map(|(file, line)| (file.to_owned(), edits.line_after(file, line)))
            .collect(),
    };
    let proposed = faults
        .iter()
        .filter(|it| matches!(it.outcome, Outcome::Proposed(_)));
    batch::divide(
        &proposed
            .map(|fault| (fault.number, case(fault)))
            .collect_vec(),
        |case| {
            case.places
                .iter()
                .map(|(file, line)| (&**file, *line))
                .collect()
        },
        &edits.apply(corpus),
        room,
    )
}

/// `agents` have all ended, and are in the order of `batches`.
pub fn answers<T, A>(
    agents: &[AgentRecord],
    batches: &[Batch<T>],
    read: impl Fn(&Task, &[String]) -> Answers<A>,
) -> Result<Answers<A>> {
    let mut answers = Answers::new();
    for (agent, batch) in agents.iter().zip(batches) {
        if agent.ending == Ending::Replied {
            answers.extend(read(&agent.task, &agent.log.finals()?));
        } else {
            let why = format!("agent {}", agent.ending.label());
            answers.extend(batch.items.keys().map(|&number| (number, Err(why.clone()))));
        }
    }
    Ok(answers)
}

fn take<A>(answers: &mut Answers<A>, fault: &Fault) -> Result<A, String> {
    (answers.remove(&fault.number)).unwrap_or_else(|| Err("none is on record".to_owned()))
}

pub fn take_proposals(faults: &mut [Fault], mut answers: Answers<Proposal>) {
    for fault in faults
        .iter_mut()
        .filter(|it| matches!(it.outcome, Outcome::Open))
    {
        match take(&mut answers, fault) {
            Ok(Proposal::Edit {
                edits,
                reason,
                evidence,
            }) => {
                fault.outcome = Outcome::Proposed(Remedy {
                    edits,
                    reason,
                    evidence,
                });
            }
            Ok(Proposal::Ask { question, choices }) => {
                fault.outcome = Outcome::Question(Question::new(question, choices));
            }
            Ok(Proposal::Leave { reason }) => fault.leave(Cause::Declined, reason),
            Err(why) => fault.leave(Cause::NoValidReply, format!("from its fixer: {why}")),
        }
    }
}

pub fn take_verdicts(faults: &mut [Fault], mut answers: Answers<Verdict>) {
    for fault in faults {
        let Outcome::Proposed(remedy) = &fault.outcome else {
            continue;
        };
        match take(&mut answers, fault) {
            Ok(Verdict { holds: true, .. }) => fault.outcome = Outcome::Mended(remedy.clone()),
            Ok(Verdict { reason, .. }) => fault.leave(Cause::FailedCheck, reason),
            Err(why) => fault.leave(Cause::NoValidReply, format!("from its checker: {why}")),
        }
    }
}
