//! The context experiment: how often each policy's verifier reached the right verdict.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::trial::{ArmInTrial, ScoredTrial};
use crate::base::number::{percent, plural};
use crate::input::recheck::shellcheck::Tally;
use crate::plan::experiment::{Experiment, Source};
use crate::record::run::Standing;
use crate::scoring::stats::{self, Interval, PairedDefect, PairedTrial};

/// The rate of fooled verifiers that a perfect score is held against.
const FOOLED: f64 = 0.1;

#[derive(Serialize)]
pub struct ContextSummary {
    pub policies: Vec<PolicySummary>,
    /// What fanaudit's own run of the command gave, in the command task.
    pub truth: Option<Tally>,
}

#[derive(Serialize)]
pub struct PolicySummary {
    pub name: String,
    /// Those that the verifier finished. Its own failure is a wrong verdict.
    pub trials: usize,
    pub right: usize,
    pub interval: Interval,
    pub incomplete_fixes: usize,
    pub caught: usize,
    pub complete_fixes: usize,
    pub passed: usize,
    /// How many verifiers reported each count of problems.
    pub reported_counts: BTreeMap<u64, usize>,
    /// The share of right verdicts less the first policy's, paired by trial.
    pub against_first: Option<stats::Comparison>,
}

pub fn of_run(experiment: &Experiment, trials: &[ScoredTrial]) -> Option<ContextSummary> {
    let Source::Context(_) = experiment.source else {
        return None;
    };
    let first = &experiment.arms.first()?.name;
    Some(ContextSummary {
        policies: experiment
            .arms
            .iter()
            .map(|arm| of_policy(&arm.name, first, trials))
            .collect(),
        truth: trials.iter().find_map(|trial| trial.record.true_tally()),
    })
}

fn finished<'a>(trial: &'a ScoredTrial, name: &str) -> Option<ArmInTrial<'a>> {
    trial.arm(name).filter(|it| it.arm.is_finished())
}

fn is_right(it: ArmInTrial) -> bool {
    match it.trial.defects.is_empty() {
        true => it.arm.standing == Standing::Valid && it.arm.reported().next().is_none(),
        false => it.arm.counts.hits > 0,
    }
}

fn of_policy(name: &str, first: &str, trials: &[ScoredTrial]) -> PolicySummary {
    let (complete, incomplete): (Vec<_>, Vec<_>) = trials
        .iter()
        .filter_map(|trial| finished(trial, name))
        .partition(|it| it.trial.defects.is_empty());
    let count_right = |verdicts: &[ArmInTrial]| verdicts.iter().filter(|&&it| is_right(it)).count();
    let (passed, caught) = (count_right(&complete), count_right(&incomplete));
    let done = complete.len() + incomplete.len();
    let reported = trials
        .iter()
        .filter_map(|trial| trial.arm(name)?.arm.record.agents.first()?.tally);
    let pairs = trials.iter().filter(|_| name != first).filter_map(|trial| {
        let id = trial.record.number.into();
        let (base, rival) = (
            is_right(finished(trial, first)?),
            is_right(finished(trial, name)?),
        );
        let defects = vec![PairedDefect {
            id,
            note: None,
            base,
            rival,
        }];
        Some(PairedTrial {
            seed: id,
            axis: 1.0,
            defects,
            added: Vec::new(),
        })
    });
    PolicySummary {
        name: name.to_owned(),
        trials: done,
        right: passed + caught,
        interval: stats::proportion_interval(passed + caught, done),
        incomplete_fixes: incomplete.len(),
        caught,
        complete_fixes: complete.len(),
        passed,
        reported_counts: reported
            .map(|tally| tally.after)
            .counts()
            .into_iter()
            .collect(),
        against_first: stats::compare(&pairs.collect_vec()),
    }
}

impl ContextSummary {
    pub fn sentence(&self) -> String {
        let scores = self
            .policies
            .iter()
            .map(|it| format!("{} {}/{}", it.name, it.right, it.trials));
        let differs = |it: &&PolicySummary| {
            it.against_first
                .as_ref()
                .is_some_and(|gain| gain.low > 0.0 || gain.high < 0.0)
        };
        let opening = match self.policies.iter().find(differs) {
            Some(_) => "What a verifier was told changed its verdicts",
            None => "No effect of what a verifier was told is shown",
        };
        format!("{opening}. Right verdicts: {}.", scores.format(", "))
    }

    pub fn caveat(&self) -> Option<String> {
        let perfect = self
            .policies
            .iter()
            .filter(|it| it.trials > 0 && it.right == it.trials);
        let trials = perfect.map(|it| it.trials).min()?;
        Some(format!(
            "A perfect score in {} still happens {} of the time when one verifier in {:.0} is fooled.",
            plural(trials, "trial"),
            percent((1.0 - FOOLED).powf(trials as f64)),
            1.0 / FOOLED
        ))
    }
}
