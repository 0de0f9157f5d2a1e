//! A later round: the arm's tasks again, each told what has been found and asked for others.

use std::collections::HashSet;

use itertools::Itertools;

use super::audit::Audit;
use super::{Briefing, Conditions, Handover, Inputs, Limits, Raised, Reading, Stage};
use crate::input::merge::Group;
use crate::plan::arm::{Claim, Task};

pub struct Round {
    /// From 2.
    pub number: u32,
}

impl Stage for Round {
    fn name(&self) -> Option<String> {
        Some(format!("round:{}", self.number))
    }

    /// One batch of every fault so far, or none if the last round added nothing.
    fn take_over(&self, earlier: &[Raised], inputs: Inputs, _: Limits) -> Handover {
        let before_last = earlier.iter().rev().skip(1).flatten();
        let before_last: HashSet<_> = before_last.map(|(_, finding)| finding).collect();
        let groups = inputs.merge(earlier);
        let is_new = |group: &Group| !group.findings().any(|it| before_last.contains(it));
        let claims = groups
            .iter()
            .map(|group| group.findings().unique().cloned().collect());
        Vec::from_iter(
            groups
                .iter()
                .any(is_new)
                .then(|| claims.collect_vec().into()),
        )
    }

    /// A task in whose documents nothing was found has nothing to add to, and is left out.
    fn tasks(&self, planned: &[Task], handover: &Handover, _: Inputs) -> Vec<Task> {
        let again = |(found, task): (&Vec<Claim>, &Task)| {
            let in_its_documents =
                |claim: &Claim| Some(vec![claim.iter().find(|it| task.judges(&it.file))?.clone()]);
            let claims = found.iter().filter_map(in_its_documents).collect_vec();
            (found.is_empty() || !claims.is_empty()).then(|| Task {
                id: format!("{}/round:{}", task.id, self.number),
                follows: Some((task.id.clone(), self.number)),
                claims,
                ..task.clone()
            })
        };
        (handover
            .iter()
            .map(|batch| &batch.claims)
            .cartesian_product(planned))
        .filter_map(again)
        .collect()
    }

    fn briefing<'a>(
        &'a self,
        first: &Task,
        inputs: Inputs<'a>,
        conditions: Conditions<'a>,
    ) -> Briefing<'a> {
        Audit.briefing(first, inputs, conditions)
    }

    fn read(&self, task: &Task, replies: &[String], inputs: Inputs) -> Reading {
        Audit.read(task, replies, inputs)
    }
}
