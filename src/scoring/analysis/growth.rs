//! What each further agent or round of an arm added. Copies of one model find the same faults, so
//! this stands in place of an estimate of the faults that nobody found.

use itertools::Itertools;
use serde::Serialize;

use super::trial::{ArmInTrial, ScoredTrial};
use crate::plan::arm::{Arm, Task};

/// Confirmed faults, as means over the arm's finished trials.
#[derive(Serialize)]
pub struct Growth {
    pub arm: String,
    /// What the first agent of the first round found, what the second added, and so on. Agents work
    /// side by side, so this is the mean over all their orders.
    pub by_agent: Vec<f64>,
    pub by_round: Vec<f64>,
}

pub fn of_arm(arm: &Arm, trials: &[&ScoredTrial]) -> Option<Growth> {
    let finished = trials
        .iter()
        .filter_map(|it| it.arm(&arm.name))
        .filter(|it| it.arm.is_finished());
    let (by_agent, by_round): (Vec<_>, Vec<_>) =
        finished.map(|it| in_trial(it, arm.rounds())).unzip();
    (arm.uses_model() && !by_agent.is_empty()).then(|| Growth {
        arm: arm.name.clone(),
        by_agent: means(&by_agent),
        by_round: means(&by_round),
    })
}

fn in_trial(trial: ArmInTrial, rounds: u32) -> (Vec<f64>, Vec<f64>) {
    let agents = &trial.arm.record.agents;
    let tasks: std::collections::HashMap<&str, &Task> =
        agents.iter().map(|it| (&*it.id, &it.task)).collect();
    let first_round = agents.iter().filter(|it| it.task.round() == 1).count();
    let (mut by_agent, mut by_round) = (vec![0.0; first_round], vec![0.0; rounds as usize]);
    for result in trial.arm.results.iter().filter(|it| it.is_hit()) {
        let members = result
            .raised
            .iter()
            .flat_map(|&it| &trial.arm.raised[it].group.members);
        let finders = members
            .map(|it| &*it.agent)
            .unique()
            .filter_map(|it| tasks.get(it));
        let rounds = finders.map(|task| task.round()).collect_vec();
        if let Some(found) = rounds
            .iter()
            .min()
            .and_then(|&round| by_round.get_mut(round as usize - 1))
        {
            *found += 1.0;
        }
        let finders = rounds.iter().filter(|&&round| round == 1).count() as f64;
        let mut still_missed = 1.0;
        for (before, added) in by_agent.iter_mut().enumerate() {
            let is_finder = (finders / (first_round - before) as f64).min(1.0);
            *added += still_missed * is_finder;
            still_missed *= 1.0 - is_finder;
        }
    }
    (by_agent, by_round)
}

fn means(trials: &[Vec<f64>]) -> Vec<f64> {
    let steps = trials.iter().map(Vec::len).max().unwrap_or(0);
    let mean =
        |step| trials.iter().filter_map(|it| it.get(step)).sum::<f64>() / trials.len() as f64;
    (0..steps).map(mean).collect()
}
