//! The size of one trial, and how many of its defects other trials have too.

use itertools::Itertools;

use crate::defects::plant;
use crate::input::checklist::{Checklist, Tier};
use crate::input::key::Defect;
use crate::plan::experiment::Experiment;
use crate::plan::slot::Slot;
use crate::plan::source::{Material, OpenSource};
use crate::scoring::analysis::identity;
use crate::scoring::stats::Draw;

/// Trials that are planted to see how much they overlap.
const TRIALS_TRIED: u32 = 8;

#[derive(Clone, Copy)]
pub struct Sample {
    pub docs: usize,
    /// As many as any trial can be counted on to have.
    pub defects: usize,
    pub semantic: Draw,
}

impl Sample {
    /// As if no defect recurred.
    pub fn of(material: &Material) -> Self {
        let defects = material.key.as_ref().map_or(&[][..], |key| &key.defects);
        Self {
            docs: material.corpus.documents().count(),
            defects: defects.len(),
            semantic: Draw::fresh(semantic(defects, &material.checklist).len()),
        }
    }

    /// Corrects it by planting the first trials at the first point, which is the smallest size.
    pub fn across_trials(mut self, experiment: &Experiment, source: &OpenSource) -> Self {
        if let OpenSource::Planted {
            clean,
            edits,
            amounts,
        } = source
        {
            let checklist = &clean.checklist;
            let specs = (1..=TRIALS_TRIED)
                .map(|number| amounts.plant_spec(experiment, &Slot::round(experiment, number)[0]))
                .collect_vec();
            let is_plain = specs[0].docs.is_none() && edits.is_empty();
            let stand_in = is_plain.then(|| plant::stand_in(&clean.corpus)).flatten();
            let corpus = stand_in.as_ref().unwrap_or(&clean.corpus);
            let planted = plant::plant_each(corpus, checklist, &specs, edits);
            let keys = planted.iter().flatten().map(|it| &it.key.defects);
            if stand_in.is_none() {
                self.defects = keys.clone().map(Vec::len).fold(self.defects, usize::min);
            }
            let trials = keys.map(|defects| semantic(defects, checklist));
            // The places to plant in grow with the corpus, so a defect recurs that much less often.
            let share = corpus.documents().count() as f64 / clean.corpus.documents().count() as f64;
            self.semantic.recurring = recurring(&trials.collect_vec()) * share;
        }
        self
    }
}

fn semantic(defects: &[Defect], checklist: &Checklist) -> Vec<u64> {
    let is_semantic = |defect: &&Defect| {
        (checklist.rule(&defect.rule)).is_some_and(|rule| rule.tier == Tier::Semantic)
    };
    defects.iter().filter(is_semantic).map(identity).collect()
}

/// The mean share of one trial's defects that another trial has too.
fn recurring(trials: &[Vec<u64>]) -> f64 {
    let counts = trials.iter().flatten().counts();
    let shared: usize = counts.values().map(|count| count * (count - 1)).sum();
    let possible = counts.values().sum::<usize>() * trials.len().saturating_sub(1);
    shared as f64 / possible.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::recurring;

    #[test]
    fn the_recurring_share_runs_from_none_to_all() {
        assert_eq!(recurring(&[vec![1, 2], vec![3, 4]]), 0.0);
        assert_eq!(recurring(&[vec![1, 2], vec![1, 3], vec![1, 4]]), 0.5);
        assert_eq!(recurring(&[vec![1, 2], vec![2, 1], vec![1, 2]]), 1.0);
    }
}
