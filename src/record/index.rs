//! The journal by trial and agent. It keeps where each request and reply lies, not its text.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::folder::Folder;
use super::journal::{Answer, Event, Reader, Span};
use super::reopening::Raised;
use super::trial_plan::{StagePlan, TrialPlan};
use crate::plan::agent::{AgentEnd, Standing};
use crate::plan::cost::{Tokens, Usage};
use crate::plan::model::{FailureKind, Reply};
use crate::plan::stage::Handover;

pub struct Index {
    pub trials: Vec<TrialPlan>,
    pub planned_trials: u32,
    /// By the id of the arm's plan and the name of the stage.
    pub handovers: HashMap<(String, String), Handover>,
    pub agents: HashMap<String, AgentLog>,
    pub stages: Vec<StagePlan>,
    pub notes: Vec<String>,
    pub whole_length: u64,
    /// The limits that `resume` has raised.
    pub raised: Raised,
    /// By arm, the agents that were reopened. Some may have no task any more.
    pub(super) reopened: HashMap<String, Vec<String>>,
    /// By arm, each stage that has a handover, with the number of that event.
    pub(super) handed_over: HashMap<String, Vec<(String, u64)>>,
    events: u64,
}

#[derive(Clone, Debug, Default)]
pub struct AgentLog {
    pub(super) store: Option<Arc<(Folder, Reader)>>,
    pub attempts: Vec<Attempt>,
    pub(super) outcome: Option<AgentEnd>,
    /// The first attempts, which were made before it was reopened and are never replayed.
    pub(super) superseded: usize,
    /// The number of its first event since then.
    pub(super) started_at: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub turn: u32,
    pub sent: Span,
    pub sent_ms: u64,
    pub reserved: Tokens,
    pub answer: Option<AnswerEntry>,
}

#[derive(Clone, Copy, Debug)]
pub struct AnswerEntry {
    pub span: Span,
    pub at_ms: u64,
    pub usage: Option<Usage>,
    pub failure: Option<FailureKind>,
    pub is_reused: bool,
}

impl Index {
    pub fn read(folder: &Folder) -> Result<Self> {
        let store = Arc::new((folder.clone(), Reader::open(&folder.journal())?));
        let mut index = Self {
            trials: Vec::new(),
            planned_trials: 0,
            handovers: HashMap::new(),
            agents: HashMap::new(),
            stages: Vec::new(),
            notes: Vec::new(),
            whole_length: 0,
            raised: Raised::default(),
            reopened: HashMap::new(),
            handed_over: HashMap::new(),
            events: 0,
        };
        index.whole_length = store.1.scan(|event, span| index.add(event, span))?;
        for log in index.agents.values_mut() {
            log.store = Some(store.clone());
        }
        Ok(index)
    }

    fn add(&mut self, event: Event, span: Span) -> Result<()> {
        self.events += 1;
        match event {
            Event::Trial(plan) => self.trials.push(plan),
            Event::Planned { trials } => self.planned_trials = trials,
            Event::Handover {
                arm,
                stage,
                batches,
            } => {
                let stages = self.handed_over.entry(arm.clone()).or_default();
                stages.push((stage.clone(), self.events));
                self.handovers.insert((arm, stage), batches);
            }
            Event::Reopened(reopening) => self.apply(reopening),
            Event::Stage(plan) => self.stages.push(plan),
            Event::Note(note) => self.notes.push(note),
            Event::Ended { agent, outcome } => {
                let log = self.agents.entry(agent).or_default();
                ensure!(
                    log.accounts_for(&outcome),
                    "an agent ends with a reply that no earlier line holds"
                );
                log.outcome = Some(outcome);
                log.started_at.get_or_insert(self.events);
            }
            Event::Sent(sent) => {
                let log = self.agents.entry(sent.agent).or_default();
                ensure!(
                    log.may_send(sent.turn),
                    "no earlier line answers the turn before this one"
                );
                log.outcome = None;
                log.started_at.get_or_insert(self.events);
                // Most agents make one call, and a vector would reserve room for four.
                log.attempts
                    .reserve_exact(usize::from(log.attempts.is_empty()));
                log.attempts.push(Attempt {
                    turn: sent.turn,
                    sent: span,
                    sent_ms: sent.at_ms,
                    reserved: sent.reserved,
                    answer: None,
                });
            }
            Event::Answered(answered) => {
                let attempts = &mut self.agents.entry(answered.agent).or_default().attempts;
                let Some(attempt) = attempts.last_mut().filter(|last| last.answer.is_none()) else {
                    bail!("it answers no request");
                };
                let (usage, failure) = match &answered.answer {
                    Answer::Reply(reply) => (reply.usage, None),
                    Answer::Reused(_) => (Some(Usage::default()), None),
                    Answer::Failure(failure) => (failure.usage, Some(failure.kind)),
                };
                let is_reused = matches!(answered.answer, Answer::Reused(_));
                attempt.answer = Some(AnswerEntry {
                    span,
                    at_ms: answered.at_ms,
                    usage,
                    failure,
                    is_reused,
                });
                // Looking into an empty inbox is not a call.
                if failure == Some(FailureKind::Awaiting) {
                    attempts.pop();
                }
            }
        }
        Ok(())
    }
}

/// What a turn got, where asking again would be paying twice.
pub enum Saved {
    Reply(Box<Reply>),
    TooLong,
}

impl Attempt {
    fn has_reply(&self) -> bool {
        self.answer.is_some_and(|answer| answer.failure.is_none())
    }
}

impl AgentLog {
    /// An agent tries its latest turn again, or goes on from that turn's answer.
    fn may_send(&self, turn: u32) -> bool {
        self.attempts
            .iter()
            .skip(self.superseded)
            .next_back()
            .map_or(turn == 0, |last| {
                turn == last.turn
                    || (turn.checked_sub(1) == Some(last.turn) && last.answer.is_some())
            })
    }

    fn accounts_for(&self, outcome: &AgentEnd) -> bool {
        let has_reply = |turn: &u32| {
            let last = self.attempts.iter().rfind(|attempt| attempt.turn == *turn);
            last.is_some_and(Attempt::has_reply)
        };
        outcome.finals.iter().all(has_reply)
            && match outcome.ending.standing() {
                Standing::Valid => !outcome.finals.is_empty(),
                Standing::OwnFailure => {
                    (self.attempts.last()).is_some_and(|it| it.answer.is_some())
                }
                _ => true,
            }
    }

    /// Every reply came from an earlier audit.
    pub fn is_reused(&self) -> bool {
        let is_reused = |attempt: &Attempt| attempt.answer.is_some_and(|answer| answer.is_reused);
        !self.attempts.is_empty() && self.attempts.iter().all(is_reused)
    }

    /// Ended in a way that `resume` leaves alone.
    pub fn closed(&self) -> Option<&AgentEnd> {
        self.outcome
            .as_ref()
            .filter(|outcome| outcome.ending.standing() != Standing::Open)
    }

    pub fn saved(&self, turn: u32) -> Result<Option<Saved>> {
        let mut current = self.attempts.iter().skip(self.superseded);
        let last = current.rfind(|attempt| attempt.turn == turn);
        let (Some(answer), Some(store)) = (last.and_then(|attempt| attempt.answer), &self.store)
        else {
            return Ok(None);
        };
        let Event::Answered(answered) = store.1.event(answer.span)? else {
            bail!("the journal changed while it was read");
        };
        Ok(match answered.answer {
            Answer::Reply(reply) | Answer::Reused(reply) => Some(Saved::Reply(reply.into())),
            Answer::Failure(failure) => {
                (failure.kind == FailureKind::TooLong).then_some(Saved::TooLong)
            }
        })
    }

    /// The texts of the agent's last messages.
    pub fn finals(&self) -> Result<Vec<String>> {
        let turns = self.outcome.iter().flat_map(|outcome| &outcome.finals);
        let text = |&turn: &u32| match self.saved(turn)? {
            Some(Saved::Reply(reply)) => Ok(reply.text),
            _ => None.context("the journal lacks a reply that an agent ended with"),
        };
        turns.map(text).collect()
    }
}
