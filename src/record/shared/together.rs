//! Comparisons of the same arms on different corpora, as one run with a trial for each corpus.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::write::{FirstNumbers, note_paths, shared};
use super::{Shared, SharedTrial};
use crate::base::number::two_digits;
use crate::plan::agent::Access;
use crate::plan::experiment::Point;
use crate::record::run::RunRecord;

/// It goes through the shared form, in which the notes of two corpora cannot have one name.
pub fn together(runs: &[RunRecord]) -> Result<RunRecord> {
    ensure!(runs.len() > 1, "it takes two comparisons or more");
    let mut first = FirstNumbers::default();
    let mut parts = Vec::new();
    for (number, run) in (1..).zip(runs) {
        let part = shared(run, first).with_context(|| format!("run {number} is no comparison"))?;
        first.note += note_paths(run).count();
        first.finding += part
            .faults
            .iter()
            .map(|it| it.findings.len())
            .sum::<usize>();
        first.corpus += part.corpora.len();
        parts.push(part);
    }
    for (number, part) in (1..).zip(&parts) {
        if let Some(setting) = difference(&parts[0], part) {
            bail!("runs 1 and {number} differ in their {setting}");
        }
    }
    let hashes = parts
        .iter()
        .flat_map(|it| it.corpora.iter().map(|it| &it.hash).unique());
    ensure!(
        hashes.into_iter().all_unique(),
        "two of the runs are on the same notes, whose faults would count twice"
    );
    if parts[0].settings.sweep.is_some() {
        measure_in_tokens(&mut parts)?;
    }
    let mut run = parts
        .into_iter()
        .reduce(Shared::joined)
        .context("no run")?
        .into_record()?;
    run.add_note(&format!(
        "These are {} corpora together. The intervals take them to share no note.",
        runs.len()
    ));
    let has_failed = |it: &RunRecord| it.judge.as_ref().is_some_and(|it| !it.controls.is_passed());
    let failed = runs
        .iter()
        .positions(has_failed)
        .map(|it| it + 1)
        .collect_vec();
    if (1..runs.len()).contains(&failed.len()) {
        run.add_note(&format!(
            "The judge failed its controls in run {} only; its verdicts in the others are used.",
            failed.iter().format(", ")
        ));
    }
    Ok(run)
}

/// The first setting that keeps two comparisons from measuring one thing.
fn difference(one: &Shared, other: &Shared) -> Option<&'static str> {
    let (a, b) = (&one.settings, &other.settings);
    let sizes = |it: &Shared| it.settings.sweep.as_ref().map(|it| it.sizes.len());
    let settings = [
        ("arms", a.arms == b.arms),
        ("model, or how its agents work", a.agents == b.agents),
        ("lenses", one.lenses == other.lenses),
        ("judge", a.source.judge == b.source.judge),
        ("margin or other thresholds", a.thresholds == b.thresholds),
        ("number of sizes", sizes(one) == sizes(other)),
    ];
    let differing = settings.into_iter().find(|(_, is_same)| !is_same);
    differing.map(|(setting, _)| setting)
}

/// Notes differ in length from corpus to corpus, so the smallest samples make one point, the next
/// ones another, and each is placed at its mean tokens.
fn measure_in_tokens(parts: &mut [Shared]) -> Result<()> {
    let is_inline = parts[0].settings.agents.access == Access::Inline;
    let mut by_rank = Vec::<Vec<&mut SharedTrial>>::new();
    for part in parts {
        let sizes = part
            .trials
            .iter()
            .map(|it| it.point.clone())
            .sorted()
            .dedup()
            .collect_vec();
        by_rank.resize_with(by_rank.len().max(sizes.len()), Vec::new);
        for trial in &mut part.trials {
            by_rank[sizes.partition_point(|it| *it < trial.point)].push(trial);
        }
    }
    let mut below = 0;
    for trials in by_rank {
        let tokens: Option<Vec<u64>> = trials.iter().map(|it| it.sample_tokens()).collect();
        let tokens = tokens.filter(|_| is_inline).context(
            "sizes are matched by their tokens, which needs an arm with each whole sample in its prompt",
        )?;
        let mean = two_digits(tokens.iter().sum::<u64>() as f64 / tokens.len() as f64) as usize;
        ensure!(mean > below, "two of the sizes have about as many tokens");
        below = mean;
        for trial in trials {
            trial.point = Some(Point::Tokens(mean));
        }
    }
    Ok(())
}

impl SharedTrial {
    /// Of the first prompt that held the whole sample.
    fn sample_tokens(&self) -> Option<u64> {
        let agents = self.arms.iter().flat_map(|it| &it.agents);
        let calls = agents
            .filter(|it| it.shard.is_none())
            .flat_map(|it| &it.calls);
        calls
            .filter(|it| !it.failed)
            .find_map(|it| Some(it.usage?.tokens.prompt()))
    }
}

impl Shared {
    fn joined(mut self, mut other: Self) -> Self {
        for trial in &mut other.trials {
            trial.number += self.settings.trials;
            // Statistics take the trials of one seed to be on one corpus.
            trial.seed = self.settings.seed.wrapping_add(self.corpora.len() as u64);
        }
        self.settings.trials += other.settings.trials;
        self.date = self.date.max(other.date);
        self.corpora.extend(other.corpora);
        self.faults.extend(other.faults);
        self.trials.extend(other.trials);
        if let Some((judge, more)) = self.judge.as_mut().zip(other.judge) {
            judge.controls = judge.controls.joined(more.controls);
            judge.reused += more.reused;
            judge.unanswered += more.unanswered;
            judge.agents.extend(more.agents);
        }
        self
    }
}
