//! Whether a run's manifest and its journal tell of the same run. Each can be whole by itself when a
//! line was lost or a setting was edited, and the figures would then be wrong without a sign.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::folder::Folder;
use super::index::Index;
use super::manifest::Manifest;
use super::trial_plan::{KeySource, TrialPlan};
use crate::plan::experiment::{Experiment, Purpose};
use crate::plan::slot::Slot;

pub fn refuse_damaged(folder: &Folder, manifest: &Manifest, index: &Index) -> Result<()> {
    let experiment = &manifest.located_experiment(&folder.path)?;
    let check = || {
        ensure!(
            index.planned_trials > 0 || !folder.holds_a_prompt(),
            "calls were made, but the journal holds no finished plan"
        );
        check_trials(manifest, experiment, index)?;
        (index.trials.iter()).try_for_each(|trial| check_arms(manifest, experiment, trial))?;
        check_agents(index)
    };
    check().with_context(|| format!("{} is damaged", folder.path.display()))
}

fn check_trials(manifest: &Manifest, experiment: &Experiment, index: &Index) -> Result<()> {
    let (planned, is_adaptive) = (index.planned_trials, experiment.is_adaptive());
    ensure!(
        planned == 0
            || planned == experiment.trials
            || (is_adaptive && planned < experiment.trials),
        "run.json asks for {} trials, and the journal planned {planned}",
        experiment.trials
    );
    experiment.check_limits()?;
    let asked = Slot::all(experiment, manifest.part);
    let mut left: HashMap<String, &Slot> = asked.iter().map(|slot| (slot.id(), slot)).collect();
    for TrialPlan { slot, .. } in &index.trials {
        let id = slot.id();
        ensure!(
            left.remove(&id).is_some_and(|it| it.point == slot.point),
            "the journal has a {id} that run.json does not ask for"
        );
    }
    // After its first round, an adaptive sweep chooses among the points.
    let is_due = |slot: &&Slot| planned > 0 && (!is_adaptive || slot.number == 1);
    match (asked.iter().filter(is_due)).find(|slot| left.contains_key(&slot.id())) {
        Some(slot) => bail!("the journal lacks the plan of {}", slot.id()),
        None => Ok(()),
    }
}

fn check_arms(manifest: &Manifest, experiment: &Experiment, trial: &TrialPlan) -> Result<()> {
    let id = trial.slot.id();
    let asked = (experiment.arms.iter()).map(|arm| format!("{id}/{}", arm.name));
    let planned = || trial.arms.iter().map(|arm| arm.id.clone());
    ensure!(
        asked.clone().eq(planned()),
        "run.json has the arms {}, and the journal {}",
        asked.format(", "),
        planned().format(", ")
    );
    ensure!(
        manifest.purpose != Purpose::Measure || !matches!(trial.key, KeySource::None),
        "run.json says that it is scored against a key, and {id} has none"
    );
    Ok(())
}

/// Each agent of a trial has its task from a finished plan, or from what a stage handed over.
fn check_agents(index: &Index) -> Result<()> {
    let trials = || (index.trials.iter()).filter(|it| it.slot.number <= index.planned_trials);
    let arms = || trials().flat_map(|trial| &trial.arms);
    let planned: HashSet<String> = arms()
        .flat_map(|arm| arm.tasks.iter().map(|task| arm.agent_id(&task.id)))
        .chain(index.reopened.values().flatten().cloned())
        .collect();
    let known_trials: HashSet<String> = trials().map(|trial| trial.slot.id()).collect();
    let mut of_one_stage: HashSet<&str> = arms().map(|arm| &*arm.id).collect();
    for (arm, _) in index.handovers.keys() {
        of_one_stage.remove(&**arm);
    }
    let has_no_task = |agent: &&String| {
        let mut owners = agent.match_indices('/').map(|(end, _)| &agent[..end]);
        let trial = owners.next().unwrap_or_default();
        (!known_trials.contains(trial) && !index.stages.iter().any(|it| it.agents.id == trial))
            || (owners.any(|arm| of_one_stage.contains(arm)) && !planned.contains(*agent))
    };
    match index.agents.keys().filter(has_no_task).min() {
        Some(agent) => bail!("the journal lacks the task of the agent {agent}"),
        None => Ok(()),
    }
}
