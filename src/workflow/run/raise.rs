//! Raising a limit on `resume`. What the old one stopped runs again, in every arm alike.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::base::number::plural;
use crate::engine::Models;
use crate::plan::agent::{Access, Ending};
use crate::plan::experiment::Experiment;
use crate::record::index::Index;
use crate::record::reopening::{Raised, Reopening};

/// The flag that raises the limit at which an agent ended.
const FLAGS: [(Ending, &str); 3] = [
    (Ending::CutOff, "--max-output-tokens"),
    (Ending::TurnLimit, "--max-turns"),
    (Ending::TimedOut, "--timeout"),
];

/// `experiment` and `models` hold the limits so far. `None` if `asked` raises none of them.
pub fn of_limits(
    asked: Raised,
    experiment: &Experiment,
    models: &Models,
    index: &Index,
) -> Result<Option<Reopening>> {
    let outputs = || models.iter().map(|model| model.limits.max_output_tokens);
    let (turns, timeout) = (
        experiment.agents.max_turns,
        experiment.spending.timeout_seconds,
    );
    let longest = outputs().max().unwrap_or(0);
    for (flag, asked, now) in [
        (FLAGS[0].1, asked.max_output_tokens, longest),
        (FLAGS[1].1, asked.max_turns.map(u64::from), turns.into()),
    ] {
        ensure!(
            asked.is_none_or(|asked| asked >= now),
            "{flag} is {now} in this run, and can only be raised, since its agents must be alike"
        );
    }
    let has_programs = models.iter().any(|model| model.traits.own_tools);
    let raised = Raised {
        max_output_tokens: (asked.max_output_tokens).filter(|&new| outputs().any(|old| new > old)),
        max_turns: asked.max_turns.filter(|&new| new > turns),
        // For a server it limits only silence, which is no agent's doing.
        timeout_seconds: (asked.timeout_seconds).filter(|&new| new > timeout && has_programs),
    };
    if raised == Raised::default() {
        return Ok(None);
    }
    // The prompt names the number of turns, and a conversation cannot go on under another prompt.
    let restarts_open = raised.max_turns.is_some() && experiment.agents.access == Access::Tools;
    let by_arm = agents_by_arm(index);
    let (mut arms, mut counts) = (Vec::new(), BTreeMap::new());
    for trial in &index.trials {
        for (arm, plan) in experiment.arms.iter().zip(&trial.arms) {
            let model = experiment.model_for(arm, trial.slot.point.as_ref());
            let output = model.and_then(|name| Some(models.get(name)?.limits.max_output_tokens));
            let ending = |agent: &String| index.agents[agent].closed().map(|end| end.ending);
            let runs_again = |agent: &&&String| match ending(agent) {
                Some(Ending::CutOff) => raised.max_output_tokens > output,
                Some(Ending::TurnLimit) => raised.max_turns.is_some(),
                Some(Ending::TimedOut) => raised.timeout_seconds.is_some(),
                Some(_) => false,
                None => restarts_open,
            };
            let all = by_arm.get(&*plan.id).map_or(&[][..], Vec::as_slice);
            let agents = all
                .iter()
                .filter(runs_again)
                .map(|&it| it.clone())
                .collect_vec();
            if !agents.is_empty() {
                *counts.entry(&arm.name).or_insert(0) += agents.len();
                arms.push(index.reopen(&plan.id, agents, all));
            }
        }
    }
    let values = [
        raised.max_output_tokens,
        raised.max_turns.map(u64::from),
        raised.timeout_seconds,
    ];
    let flags =
        (FLAGS.iter().zip(values)).filter_map(|((_, flag), to)| Some(format!("{flag} to {}", to?)));
    let again = (counts.iter()).map(|(arm, &count)| format!("{} of {arm}", plural(count, "agent")));
    let again = match counts.is_empty() {
        true => "No agent had been stopped by the old limit".to_owned(),
        false => format!(
            "What the old limit had stopped starts again, and both tries are billed: {}",
            again.format(", ")
        ),
    };
    let note = format!(
        "Resuming raised {}, for every arm. {again}.",
        flags.format(" and ")
    );
    Ok(Some(Reopening { note, raised, arms }))
}

/// How to run again the agents that ended at a limit.
pub fn advice(index: &Index) -> Vec<String> {
    let endings = index.agents.values().filter_map(|log| log.closed());
    let counts =
        endings.counts_by(|end| FLAGS.iter().position(|(ending, _)| *ending == end.ending));
    let stopped = (FLAGS.iter().enumerate()).filter_map(|(at, (_, flag))| {
        let agents = plural(*counts.get(&Some(at))?, "agent");
        Some(format!(
            "{flag} stopped {agents}; `resume` with a higher one runs them again"
        ))
    });
    stopped.collect()
}

pub(super) fn agents_by_arm(index: &Index) -> BTreeMap<&str, Vec<&String>> {
    let plans = index.trials.iter().flat_map(|trial| &trial.arms);
    let arms: HashSet<&str> = plans.map(|plan| &*plan.id).collect();
    let mut by_arm: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for agent in index.agents.keys() {
        if let Some(arm) = (agent.rmatch_indices('/')).find_map(|(end, _)| arms.get(&agent[..end]))
        {
            by_arm.entry(*arm).or_default().push(agent);
        }
    }
    by_arm
}
