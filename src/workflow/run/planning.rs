//! Writing the plan of each trial to the journal, and its key beside the run.

use std::collections::HashSet;

use anyhow::Result;

use super::ActiveRun;
use crate::base::file::{create_folder, write_whole};
use crate::base::text;
use crate::plan::slot::Slot;
use crate::plan::source::{Material, OpenSource};
use crate::record::index::Index;
use crate::record::journal::Event;
use crate::record::trial_plan::{KeySource, TrialPlan};

impl ActiveRun {
    pub(super) fn plan(&mut self, index: &Index, slots: Vec<Slot>, up_to: u32) -> Result<()> {
        let done: HashSet<String> = index.trials.iter().map(|trial| trial.slot.id()).collect();
        for slot in slots.iter().filter(|slot| !done.contains(&slot.id())) {
            let plan = self.plan_trial(slot)?;
            self.journal.append(&Event::Trial(plan))?;
        }
        self.journal.append(&Event::Planned { trials: up_to })
    }

    fn plan_trial(&mut self, slot: &Slot) -> Result<TrialPlan> {
        let arms = &self.experiment.arms;
        if let Some(shared) = &self.shared {
            return shared.for_slot(slot, arms, shared.key.clone());
        }
        let material = match (self.next.take(), &mut self.source) {
            (Some(material), _) => material,
            (None, Some(source)) => source.material(&self.experiment, slot)?,
            (None, source) => source
                .insert(OpenSource::open(&self.experiment.source)?)
                .material(&self.experiment, slot)?,
        };
        for notice in material
            .notices
            .iter()
            .filter(|&notice| self.noticed.insert(notice.clone()))
        {
            text::notice(notice);
        }
        let key = self.keep_key(&material, slot)?;
        let plan = TrialPlan::store(&self.folder, &self.experiment, &material, slot)?
            .for_slot(slot, arms, key)?;
        self.shared = self.experiment.has_one_corpus().then(|| plan.clone());
        Ok(plan)
    }

    fn keep_key(&self, material: &Material, slot: &Slot) -> Result<KeySource> {
        let Some(key) = &material.key else {
            return Ok(KeySource::None);
        };
        let toml = key.to_toml();
        let path = match (&self.manifest.keys, &self.manifest.experiment.source.key) {
            (Some(typed), _) => {
                let (keys, name) = (
                    self.manifest.locate(&self.folder.path, typed),
                    slot.id() + ".toml",
                );
                create_folder(&keys)?;
                write_whole(&keys.join(&name), &toml)?;
                typed.join(name)
            }
            (None, Some(typed)) => typed.clone(),
            (None, None) => return Ok(KeySource::Builtin),
        };
        Ok(KeySource::File {
            path,
            hash: text::sha256(toml),
            recipe: material.recipe.clone(),
        })
    }
}
