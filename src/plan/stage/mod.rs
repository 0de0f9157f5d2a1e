//! Stages: the steps of an arm. Each makes its tasks, words their prompts and reads the replies.
//! The engine, the loader and the forecast know this interface, and no stage in particular.

mod audit;
pub mod judge;
mod recheck;
mod round;
mod script;
mod verifier;

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::agent::{Brief, Conditions, Limits};
use super::arm::{Arm, Claim, Shard, Task};
use super::model::ReplySchema;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::{self, Finding, Settled, schema};
use crate::input::merge::{self, Group, Identity};
use crate::input::recheck::Recheck;
use crate::input::recheck::shellcheck::Tally;

pub use verifier::NAME as VERIFIER;

/// What the stages of one trial work on.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub corpus: &'a Arc<Corpus>,
    pub checklist: &'a Checklist,
    pub identity: Identity,
}

impl Inputs<'_> {
    fn merge(self, earlier: &[Raised]) -> Vec<Group> {
        merge::merge(earlier.concat(), self.identity, self.corpus, self.checklist)
    }
}

/// The valid findings of one stage, each with the id of its task.
pub type Raised = Vec<(String, Finding)>;

/// The claims that a stage takes over from those before it, in batches. The journal keeps it, so
/// that a later release reads each reply against what was really asked.
pub type Handover = Vec<Batch>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "SavedBatch")]
pub struct Batch {
    pub claims: Vec<Claim>,
    /// What was chosen from the corpus to be shown with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<Arc<Shard>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum SavedBatch {
    Version1(Vec<Claim>),
    Latest {
        claims: Vec<Claim>,
        shown: Option<Arc<Shard>>,
    },
}

impl From<SavedBatch> for Batch {
    fn from(saved: SavedBatch) -> Self {
        match saved {
            SavedBatch::Version1(claims) => claims.into(),
            SavedBatch::Latest { claims, shown } => Self { claims, shown },
        }
    }
}

impl From<Vec<Claim>> for Batch {
    fn from(claims: Vec<Claim>) -> Self {
        Self {
            claims,
            shown: None,
        }
    }
}

/// Briefs the agents of tasks that show the same documents.
pub type Briefing<'a> = Box<dyn Fn(&Task) -> Brief + 'a>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Raises findings.
    Auditor,
    /// Removes findings.
    Verifier,
}

pub trait Stage {
    fn role(&self) -> Role {
        Role::Auditor
    }

    /// Names its handover in the journal. A first stage has none.
    fn name(&self) -> Option<String> {
        None
    }

    /// `earlier` has one entry for each stage before this one.
    fn take_over(&self, _earlier: &[Raised], _inputs: Inputs, _limits: Limits) -> Handover {
        Handover::new()
    }

    /// `planned` is the arm's division of the work.
    fn tasks(&self, planned: &[Task], _handover: &Handover, _inputs: Inputs) -> Vec<Task> {
        planned.to_vec()
    }

    /// For `first` and the tasks that share its documents.
    fn briefing<'a>(
        &'a self,
        first: &Task,
        inputs: Inputs<'a>,
        conditions: Conditions<'a>,
    ) -> Briefing<'a>;

    /// `replies` are an agent's last messages: one, or two after a bounce.
    fn read(&self, task: &Task, replies: &[String], inputs: Inputs) -> Reading;

    /// Checks, once agents have replied, that what they were asked still stands.
    fn confirm(&self, _inputs: Inputs) -> Result<()> {
        Ok(())
    }

    /// For a forecast, where the prompts depend too much on earlier results to be made beforehand.
    /// `findings` is how many the earlier stages are expected to raise, if that is known.
    fn guess(&self, _findings: Option<usize>) -> Option<Guess> {
        None
    }
}

/// What one agent's replies add up to.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub findings: Vec<Finding>,
    pub bounced: usize,
    pub rejected: usize,
    pub refuted: Vec<Finding>,
    pub tally: Option<Tally>,
}

pub struct Guess {
    pub calls: Vec<GuessedCall>,
    /// What the guess takes for granted, as a sentence.
    pub assumption: String,
}

pub struct GuessedCall {
    pub prompt_tokens: u64,
    /// Findings or verdicts in the reply.
    pub entries: u64,
}

/// The stages of an arm, in order. `edit` is what a trial of the context experiment checks.
pub fn of<'a>(arm: &Arm, edit: Option<&'a Recheck>) -> Vec<Box<dyn Stage + 'a>> {
    let mut stages: Vec<Box<dyn Stage>> = match arm.policy.zip(edit) {
        Some((policy, edit)) => vec![Box::new(recheck::CheckEdit { policy, edit })],
        None => vec![Box::new(audit::Audit)],
    };
    stages.extend((2..=arm.rounds()).map(|number| Box::new(round::Round { number }) as _));
    if arm.verifier {
        let min_votes = arm.min_votes.unwrap_or(1);
        stages.push(Box::new(verifier::Verify { min_votes }));
    }
    stages
}

/// Stands for a handover that is still to come: one batch, whose agents have not started.
pub fn awaited_handover() -> Handover {
    vec![Batch::default()]
}

/// A reply that is one list of at most `count` entries. `entry` takes the schema of a free text.
pub fn list_schema(name: &str, count: usize, entry: impl Fn(Value) -> Value) -> ReplySchema {
    let mut bounded = schema::list(entry(json!({"type": "string", "maxLength": 200})));
    bounded["maxItems"] = count.into();
    ReplySchema {
        portable: schema::object([(name, schema::list(entry(schema::string())))]).into(),
        tight: schema::object([(name, bounded)]).into(),
    }
}

impl Reading {
    fn of_findings(task: &Task, replies: &[String], inputs: Inputs) -> Self {
        let replies = replies.iter().map(String::as_str);
        let Settled {
            findings,
            bounced,
            rejected,
        } = finding::settle(replies, &task.checklist(inputs.checklist), inputs.corpus);
        Self {
            findings,
            bounced,
            rejected,
            ..Self::default()
        }
    }
}
