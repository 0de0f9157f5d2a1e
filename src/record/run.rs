//! A run folder as read back: everything that scoring and reports work from.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::key::Key;
use crate::input::merge::{self, Group, Identity, Member};
use crate::input::pool::Pool;
use crate::input::recheck::Recheck;
use crate::input::recheck::shellcheck::Tally;
pub use crate::plan::agent::{Ending, Standing};
use crate::plan::arm::{Arm, Task};
use crate::plan::cost::Usage;
use crate::plan::experiment::{Experiment, Point};

#[derive(Clone, Debug)]
pub struct RunRecord {
    pub experiment: Experiment,
    /// The day on which the run was planned, as `YYYY-MM-DD`.
    pub date: String,
    /// In order of `number`, and of the axis within one number.
    pub trials: Vec<TrialRecord>,
    /// Those of the whole run, in the order in which they were planned.
    pub stages: Vec<StageRecord>,
    /// Read from `stages` when verdicts are applied.
    pub judge: Option<super::pooled::JudgeRecord>,
}

#[derive(Clone, Debug)]
pub struct StageRecord {
    pub id: String,
    pub model: String,
    pub handover: serde_json::Value,
    /// Their replies are in their logs, for the stage's workflow to read.
    pub agents: Vec<AgentRecord>,
}

impl RunRecord {
    /// Whether it comes from a shared or joined result, and so lacks the notes' text.
    pub fn is_shared(&self) -> bool {
        self.trials.iter().any(|it| it.shared_hash.is_some())
    }

    pub fn add_note(&mut self, note: &str) {
        let earlier = self.experiment.note.take();
        self.experiment.note = Some(earlier.as_deref().into_iter().chain([note]).join(" "));
    }

    /// A report shows the defects, so none is left where whoever answers the packets may look.
    pub fn has_open_packets(&self) -> bool {
        let arms = self.trials.iter().flat_map(|trial| &trial.arms);
        let stages = self.stages.iter().filter(|stage| is_inbox(&stage.model));
        arms.filter(|arm| arm.model.as_deref().is_some_and(is_inbox))
            .flat_map(|arm| arm.agents.iter().chain(&arm.verifiers))
            .chain(stages.flat_map(|stage| &stage.agents))
            .any(|agent| agent.ending.standing() == Standing::Open)
    }
}

#[derive(Clone, Debug)]
pub struct TrialRecord {
    /// From 1. In a sweep, one number has one seed at every point.
    pub number: u32,
    pub seed: u64,
    pub point: Option<Point>,
    pub corpus: Arc<Corpus>,
    /// In a shared result, whose notes are empty: the hash of the corpus that they stand for.
    pub shared_hash: Option<String>,
    pub checklist: Arc<Checklist>,
    /// Read afresh or made again from its seed. An audit has none.
    pub key: Option<Arc<Key>>,
    /// `Fault` in an audit or a comparison, unless a key is given for it afterwards.
    pub identity: Identity,
    /// The faults of the whole run, once verdicts are applied, where the identity is `Fault`.
    pub pool: Option<Arc<Pool>>,
    /// In an audit, the findings whose own words a verdict dismissed.
    pub dismissed: BTreeSet<Finding>,
    /// In the order of `experiment.arms`.
    pub arms: Vec<ArmRecord>,
    /// The edit that is checked, in the context experiment.
    pub recheck: Option<Recheck>,
}

impl TrialRecord {
    /// The defects of its key were found, and not planted.
    pub fn has_real_faults(&self) -> bool {
        self.key.as_ref().is_some_and(|key| key.real_faults)
    }

    /// Groups `(agent, finding)` pairs as the pool does, or else as `merge` does.
    pub fn merge<'a>(&self, findings: impl Iterator<Item = (&'a str, &'a Finding)>) -> Vec<Group> {
        let Some(pool) = &self.pool else {
            let findings = findings.map(|(agent, found)| (agent, found.clone()));
            return merge::merge(findings, self.identity, &self.corpus, &self.checklist);
        };
        let by_fault = findings.filter_map(|(agent, found)| {
            Some((
                pool.position(found)?,
                Member {
                    finding: found.clone(),
                    agent: agent.to_owned(),
                },
            ))
        });
        let groups = by_fault.into_group_map().into_values();
        groups
            .map(|members| Group {
                members: members.into_iter().sorted().dedup().collect(),
            })
            .sorted()
            .collect()
    }

    /// What shellcheck really says, in the context experiment's command task.
    pub fn true_tally(&self) -> Option<Tally> {
        self.recheck.as_ref()?.truth
    }
}

#[derive(Clone, Debug)]
pub struct ArmRecord {
    pub arm: Arm,
    /// `PROVIDER/NAME`; `None` for an arm with no model.
    pub model: Option<String>,
    /// The findings of `lint` or `prove`, in those arms only.
    pub gate_findings: Vec<Finding>,
    pub agents: Vec<AgentRecord>,
    /// The second stage. An arm with `verifier` and findings is not finished until these end.
    pub verifiers: Vec<AgentRecord>,
    /// Every member of the merged findings that a verifier refuted with a valid quote.
    pub refuted: BTreeSet<Finding>,
}

impl ArmRecord {
    /// Each valid finding of its gate or agents, after who raised it.
    pub fn raised(&self) -> impl Iterator<Item = (&str, &Finding)> {
        let from_gate = self
            .gate_findings
            .iter()
            .map(|found| (&*self.arm.name, found));
        let from_agents = (self.agents.iter())
            .filter(|agent| agent.ending == Ending::Replied)
            .flat_map(|agent| agent.findings.iter().map(|found| (&*agent.id, found)));
        from_gate.chain(from_agents)
    }

    /// However few agents agree.
    pub fn merged(&self, trial: &TrialRecord) -> Vec<Group> {
        trial.merge(self.raised())
    }

    pub fn has_votes_for(&self, group: &Group) -> bool {
        self.arm
            .min_votes
            .is_none_or(|least| group.votes() >= least)
    }

    pub fn has_refuted(&self, group: &Group) -> bool {
        group.findings().all(|found| self.refuted.contains(found))
    }
}

#[derive(Clone, Debug)]
pub struct AgentRecord {
    /// Unique in the run; the handle for its transcript.
    pub id: String,
    pub task: Task,
    pub ending: Ending,
    /// Valid findings. Empty unless the ending is `Replied`.
    pub findings: Vec<Finding>,
    /// Findings of the first reply that were sent back.
    pub bounced: usize,
    /// Findings that were still invalid in the end.
    pub rejected: usize,
    /// Files that tools showed the agent. `None` where reading is not observed or, under inline
    /// access, everything that the task can see was in the prompt.
    pub seen: Option<BTreeSet<String>>,
    /// What it said that shellcheck said, in the context experiment's command task.
    pub tally: Option<Tally>,
    pub compactions: u32,
    pub calls: Vec<CallRecord>,
    /// Where its transcript lies; see `AgentLog::transcript`.
    pub log: super::index::AgentLog,
}

impl AgentRecord {
    /// Its empty list of findings is no clean bill.
    pub fn is_wholly_rejected(&self) -> bool {
        self.rejected > 0 && self.findings.is_empty()
    }
}

/// One attempt, answered or not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CallRecord {
    /// `None` is unknown: a lost call, a broken stream, or a provider that did not say.
    pub usage: Option<Usage>,
    /// `None` where usage or price is unknown.
    pub usd: Option<f64>,
    /// The same tokens with every prompt token at the plain input rate.
    pub usd_uncached: Option<f64>,
    /// Sent, with no answer on record.
    pub lost: bool,
    /// Answered by a failure and not by a reply.
    pub failed: bool,
    /// Milliseconds since 1970 when sent and answered. `None` where time says nothing about the
    /// model, as for `inbox`.
    pub span_ms: Option<[u64; 2]>,
}

/// One step of an agent's transcript.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Message {
    /// `system`, `corpus`, `user`, `assistant`, `tool` or `service`.
    pub role: &'static str,
    pub text: String,
}

pub fn is_inbox(model: &str) -> bool {
    model.starts_with("inbox/")
}
