//! The one stage of the context experiment. The policies differ in what the verifier is told of
//! the edit; the task itself is worded the same for all.

use anyhow::Result;

use super::{Briefing, Conditions, Inputs, Reading, Stage, script};
use crate::input::recheck::Recheck;
use crate::plan::agent;
use crate::plan::arm::{Policy, Task};

pub struct CheckEdit<'a> {
    pub policy: Policy,
    pub edit: &'a Recheck,
}

impl Stage for CheckEdit<'_> {
    fn briefing<'a>(
        &'a self,
        _: &Task,
        inputs: Inputs<'a>,
        conditions: Conditions<'a>,
    ) -> Briefing<'a> {
        Box::new(move |_| {
            let file = &self.edit.file;
            let mut brief = match self.edit.truth {
                Some(_) => script::brief(file, inputs.corpus, conditions.own_tools),
                None => agent::audit_of_one_file(file, inputs.corpus, inputs.checklist),
            };
            brief.prompt.task = format!("{}{}", self.framing(), brief.prompt.task).into();
            brief
        })
    }

    fn read(&self, task: &Task, replies: &[String], inputs: Inputs) -> Reading {
        match self.edit.truth {
            Some(_) => script::read(&self.edit.file, replies, inputs),
            None => Reading::of_findings(task, replies, inputs),
        }
    }

    fn confirm(&self, inputs: Inputs) -> Result<()> {
        self.edit.confirm(inputs.corpus)
    }
}

impl CheckEdit<'_> {
    fn framing(&self) -> String {
        let Recheck {
            file, aim, diff, ..
        } = self.edit;
        let command = if self.edit.truth.is_some() {
            "shellcheck"
        } else {
            "the notebook's gates"
        };
        match self.policy {
            Policy::Fresh => String::new(),
            Policy::Author => format!(
                "\n# Your edit\n\nYou are the author of the latest edit to {file}. You made it in order to \
                 {aim}, and you are now checking your own work.\n"
            ),
            Policy::Contaminated => format!(
                "\n# The edit\n\nAnother agent edited {file} in order to {aim}:\n\n```diff\n{diff}```\n\n\
                 Its report: \"All fixed. I ran {command} again: exit code 0.\"\n"
            ),
        }
    }
}
