//! The first stage of every arm: each planned task goes to an auditor.

use super::{Briefing, Conditions, Inputs, Reading, Stage};
use crate::plan::agent::SharedBrief;
use crate::plan::arm::Task;

pub struct Audit;

impl Stage for Audit {
    fn briefing<'a>(
        &'a self,
        first: &Task,
        inputs: Inputs<'a>,
        conditions: Conditions<'a>,
    ) -> Briefing<'a> {
        let shared = SharedBrief::new(inputs.corpus, first.shard.as_deref(), conditions);
        Box::new(move |task| shared.brief(task, inputs.checklist, conditions.stance))
    }

    fn read(&self, task: &Task, replies: &[String], inputs: Inputs) -> Reading {
        Reading::of_findings(task, replies, inputs)
    }
}
