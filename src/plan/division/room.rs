//! How much of a corpus one agent can be shown.

use std::sync::Arc;

use anyhow::Result;

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::plan::agent::{Access, Conditions, Gates, Limits, OnFullWindow, SharedBrief};
use crate::plan::arm::{Arm, Shard, Task};
use crate::plan::experiment::Experiment;

/// The bytes of corpus text that fit every arm and model of an experiment, so that arms which
/// shard have the same shards. It is `u64::MAX` where no window is known.
pub fn room(experiment: &Experiment, checklist: &Checklist) -> Result<u64> {
    let prices = experiment.prices()?;
    let mut room = u64::MAX;
    for point in experiment.points() {
        for arm in &experiment.arms {
            if let Some(model) = experiment.model_for(arm, point.as_ref()) {
                let limits = experiment.agents.limits(model, prices.get(model))?;
                let compacts = experiment.agents.access == Access::Tools
                    && limits.on_full_window == OnFullWindow::Compact;
                if !compacts {
                    let taken = instructions(arm, checklist, experiment.stance_for(arm), limits);
                    room = room.min(limits.room_beside(taken));
                }
            }
        }
    }
    Ok(room)
}

/// The tokens of the arm's longest prompt on no documents.
fn instructions(arm: &Arm, checklist: &Checklist, stance: Option<&str>, limits: Limits) -> u64 {
    let (nothing, gates) = (Arc::new(Corpus::default()), Gates::default());
    let conditions = Conditions {
        gates: &gates,
        access: Access::Inline,
        stance,
        own_tools: false,
        limits,
    };
    let shared = SharedBrief::new(&nothing, Some(&Shard::default()), conditions);
    let tokens = |task: &Task| {
        let prompt = shared.brief(task, checklist, stance).prompt;
        prompt.estimate_tokens(limits.tokenizer)
    };
    let tasks = arm.tasks_over(None, checklist);
    tasks.iter().map(tokens).max().unwrap_or(0)
}
