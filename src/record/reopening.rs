//! Agents that ended at a limit and run again, because the limit was raised or their task divided.

use serde::{Deserialize, Serialize};

use super::index::Index;
use super::trial_plan::TaskPlan;
use crate::plan::experiment::Experiment;

/// One event, so that a crash cannot leave an agent open under its old limit.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reopening {
    /// Shown in every report.
    pub note: String,
    /// In force from here on.
    pub raised: Raised,
    pub arms: Vec<ReopenedArm>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Raised {
    pub max_output_tokens: Option<u64>,
    pub max_turns: Option<u32>,
    pub timeout_seconds: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ReopenedArm {
    pub arm: String,
    /// They start afresh. What they spent stays in the bill.
    pub agents: Vec<String>,
    /// Later stages, whose handovers lacked what those agents will find.
    pub stages: Vec<String>,
    /// Replaces the arm's tasks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Vec<TaskPlan>>,
}

impl Raised {
    pub fn apply(self, experiment: &mut Experiment) {
        let (agents, spending) = (&mut experiment.agents, &mut experiment.spending);
        agents.max_output_tokens = self.max_output_tokens.or(agents.max_output_tokens);
        agents.max_turns = self.max_turns.unwrap_or(agents.max_turns);
        spending.timeout_seconds = self.timeout_seconds.unwrap_or(spending.timeout_seconds);
    }
}

impl Index {
    /// Reopens `agents`, and with them every stage of the arm that began after one of them.
    /// `all` are the arm's agents.
    pub fn reopen(&self, arm: &str, mut agents: Vec<String>, all: &[&String]) -> ReopenedArm {
        let start = |agent: &String| self.agents.get(agent).and_then(|log| log.started_at);
        let first = agents.iter().filter_map(start).min().unwrap_or(u64::MAX);
        let handed_over = self.handed_over.get(arm).into_iter().flatten();
        let later: Vec<_> = handed_over.filter(|(_, at)| *at > first).collect();
        if let Some((_, at)) = later.first() {
            let of_later = all.iter().filter(|agent| start(agent) > Some(*at));
            agents.extend(of_later.map(|&agent| agent.clone()));
        }
        agents.sort();
        agents.dedup();
        ReopenedArm {
            arm: arm.to_owned(),
            agents,
            stages: later.into_iter().map(|(stage, _)| stage.clone()).collect(),
            tasks: None,
        }
    }

    pub(super) fn apply(&mut self, reopening: Reopening) {
        let (new, old) = (reopening.raised, self.raised);
        self.raised = Raised {
            max_output_tokens: new.max_output_tokens.or(old.max_output_tokens),
            max_turns: new.max_turns.or(old.max_turns),
            timeout_seconds: new.timeout_seconds.or(old.timeout_seconds),
        };
        self.notes.push(reopening.note);
        for reopened in reopening.arms {
            for agent in &reopened.agents {
                let log = self.agents.entry(agent.clone()).or_default();
                (log.outcome, log.started_at, log.superseded) = (None, None, log.attempts.len());
            }
            if let Some(stages) = self.handed_over.get_mut(&reopened.arm) {
                stages.retain(|(stage, _)| !reopened.stages.contains(stage));
            }
            for stage in reopened.stages {
                self.handovers.remove(&(reopened.arm.clone(), stage));
            }
            let mut plans = self.trials.iter_mut().flat_map(|trial| &mut trial.arms);
            if let Some(tasks) = reopened.tasks
                && let Some(plan) = plans.find(|plan| plan.id == reopened.arm)
            {
                plan.tasks = tasks;
            }
            (self.reopened.entry(reopened.arm).or_default()).extend(reopened.agents);
        }
    }
}
