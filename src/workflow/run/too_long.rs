//! An audit halves each task whose prompt the server found too long. A measurement never does,
//! since how an arm divides its work is what is measured.

use std::cell::LazyCell;

use anyhow::Result;

use super::raise::agents_by_arm;
use crate::input::corpus::Corpus;
use crate::input::search::Related;
use crate::plan::agent::Ending;
use crate::plan::arm::Shard;
use crate::plan::division::{halves_by_links, halves_by_subject};
use crate::plan::experiment::Experiment;
use crate::record::folder::Folder;
use crate::record::index::Index;
use crate::record::reopening::{Raised, ReopenedArm, Reopening};
use crate::record::trial_plan::TaskPlan;

const NOTE: &str = "The model found some prompts too long, so their notes were divided further. \
                    --window or --bytes-per-token would let fanaudit plan for that.";

/// `None` if no such task can be made smaller.
pub fn divide(
    folder: &Folder,
    experiment: &Experiment,
    index: &Index,
) -> Result<Option<Reopening>> {
    let (mut arms, by_arm) = (Vec::new(), agents_by_arm(index));
    for trial in &index.trials {
        for (arm, plan) in experiment.arms.iter().zip(&trial.arms) {
            let is_too_long = |task: &&TaskPlan| {
                let end = (index.agents.get(&plan.agent_id(&task.id))).and_then(|log| log.closed());
                end.is_some_and(|end| end.ending == Ending::PromptTooLong)
            };
            if !plan.tasks.iter().any(|task| is_too_long(&task)) {
                continue;
            }
            let corpus: Corpus = folder.get(&trial.corpus)?;
            let related = LazyCell::new(|| Related::new(&corpus));
            let (mut tasks, mut replaced) = (Vec::new(), Vec::new());
            // Tasks that show the same documents stay side by side, and so share a cache.
            for sharing in plan.tasks.chunk_by(|one, other| one.shard == other.shard) {
                let (too_long, fitting): (Vec<_>, Vec<_>) = sharing.iter().partition(is_too_long);
                let halves = |shard: &Shard| match arm.hops {
                    Some(hops) => halves_by_links(shard, &corpus, hops),
                    None => halves_by_subject(shard, &corpus, &related),
                };
                let parts = match (too_long.is_empty(), &sharing[0].shard) {
                    (true, _) => Vec::new(),
                    (false, None) => halves(&Shard::whole(&corpus)),
                    (false, Some(blob)) => halves(&folder.get(blob)?),
                };
                if parts.is_empty() {
                    tasks.extend_from_slice(sharing);
                    continue;
                }
                tasks.extend(fitting.into_iter().cloned());
                replaced.extend(too_long.iter().map(|task| plan.agent_id(&task.id)));
                for (number, part) in (1..).zip(parts) {
                    let shard = folder.put(&part)?;
                    tasks.extend(too_long.iter().map(|&task| TaskPlan {
                        id: format!("{}.{number}", task.id),
                        shard: Some(shard.clone()),
                        ..task.clone()
                    }));
                }
            }
            if !replaced.is_empty() {
                arms.push(ReopenedArm {
                    tasks: Some(tasks),
                    ..index.reopen(&plan.id, replaced, &by_arm[&*plan.id])
                });
            }
        }
    }
    Ok((!arms.is_empty()).then(|| Reopening {
        note: NOTE.to_owned(),
        raised: Raised::default(),
        arms,
    }))
}
