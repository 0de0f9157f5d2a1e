//! A run whose findings are pooled into faults, and what its judge did.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::run::{AgentRecord, RunRecord, TrialRecord};
use crate::input::key::Key;
use crate::input::pool::Pool;
use crate::plan::experiment::Purpose;
use crate::plan::stage::judge::controls::ControlScore;

#[derive(Clone, Debug)]
pub struct JudgeRecord {
    pub model: String,
    pub controls: ControlScore,
    /// Faults whose rulings an earlier run saved.
    pub reused: usize,
    /// Faults that a judge was asked about and gave no valid verdict on.
    pub unanswered: usize,
    pub agents: Vec<AgentRecord>,
}

impl RunRecord {
    /// Samples are nested, so its corpus holds those of all the others.
    pub fn largest_trial(&self) -> Option<&TrialRecord> {
        let distinct = self.trials.iter().unique_by(|it| Arc::as_ptr(&it.corpus));
        distinct.max_by_key(|trial| trial.corpus.documents().count())
    }

    pub fn pool(&self) -> Option<&Pool> {
        self.trials.first()?.pool.as_deref()
    }

    /// `None` unless the run is a comparison.
    pub fn compared_pool(&self) -> Option<&Pool> {
        self.pool()
            .filter(|_| self.experiment.source.purpose() == Purpose::Compare)
    }

    /// In a comparison, each trial's key becomes the faults that were raised on its sample.
    pub fn set_pool(&mut self, pool: Pool) {
        let pool = Arc::new(pool);
        let mut raised_at: HashMap<_, BTreeSet<usize>> = HashMap::new();
        for trial in &self.trials {
            let findings = trial.arms.iter().flat_map(|arm| arm.raised());
            let positions = findings.filter_map(|(_, finding)| pool.position(finding));
            raised_at
                .entry((trial.seed, trial.point.clone()))
                .or_default()
                .extend(positions);
        }
        let key = |positions: BTreeSet<usize>| {
            Arc::new(Key::of_faults(
                positions.into_iter().map(|it| &pool.faults[it]),
            ))
        };
        let keys: HashMap<_, _> = raised_at
            .into_iter()
            .map(|(sample, it)| (sample, key(it)))
            .collect();
        let compares = self.experiment.source.purpose() == Purpose::Compare;
        for trial in &mut self.trials {
            trial.pool = Some(pool.clone());
            trial.key = compares.then(|| keys[&(trial.seed, trial.point.clone())].clone());
        }
    }
}
