//! A run folder that is locked for planning and spending.

mod adaptive;
mod judge;
mod open;
mod places;
mod planning;
mod raise;
mod read;
mod too_long;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

pub use judge::judge;
pub use open::Setup;
pub use places::fresh_folder;
pub use read::{read, read_one, verdicts_file};

use crate::base::number::plural;
use crate::base::text;
use crate::engine::{self, Halt, Models};
use crate::plan::arm::Task;
use crate::plan::experiment::{Experiment, Purpose};
use crate::plan::slot::Slot;
use crate::plan::source::{Material, OpenSource};
use crate::record::folder::Folder;
use crate::record::index::Index;
use crate::record::journal::{Event, Journal};
use crate::record::manifest::Manifest;
use crate::record::reopening::Reopening;
use crate::record::trial_plan::{RunStage, StagePlan, TrialPlan};

pub struct ActiveRun {
    folder: Folder,
    manifest: Manifest,
    /// The manifest's experiment, with its paths located and this invocation's limits.
    experiment: Experiment,
    journal: Journal,
    models: Models,
    source: Option<OpenSource>,
    reuse: Option<PathBuf>,
    /// Replaces the recorded key.
    key: Option<PathBuf>,
    noticed: HashSet<String>,
    /// The material of the next trial, and its stored form once every trial can share that.
    next: Option<Material>,
    shared: Option<TrialPlan>,
}

impl ActiveRun {
    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// That of a new run's first trial, with its gates run.
    pub fn first_material(&self) -> Option<&Material> {
        self.next.as_ref()
    }

    /// Plans and spends until the run is done or cannot go on, and says which.
    pub fn finish(&mut self) -> Result<bool> {
        let mut index = Index::read(&self.folder)?;
        self.note_change_of_wording(&index)?;
        if !self.experiment.is_adaptive() && index.planned_trials == 0 {
            self.plan(
                &index,
                Slot::all(&self.experiment, self.manifest.part),
                self.experiment.trials,
            )?;
            index = Index::read(&self.folder)?;
        }
        loop {
            let planned = index.planned_trials;
            let stop = self.spend(index, None)?;
            index = Index::read(&self.folder)?;
            if self.experiment.source.purpose() == Purpose::Audit
                && stop.is_none()
                && let Some(reopening) = too_long::divide(&self.folder, &self.experiment, &index)?
            {
                reopen(&self.journal, reopening)?;
                index = Index::read(&self.folder)?;
                continue;
            }
            if stop.is_some() || planned >= self.experiment.trials {
                for advice in raise::advice(&index) {
                    text::notice(&advice);
                }
            }
            if let Some(halt) = stop {
                self.explain(&halt);
                return Ok(false);
            }
            if planned >= self.experiment.trials {
                return Ok(true);
            }
            let mut round = Slot::round(&self.experiment, planned + 1);
            if planned > 0 {
                round = adaptive::least_certain(round, &self.record()?);
            }
            self.plan(&index, round, planned + 1)?;
            index = Index::read(&self.folder)?;
        }
    }

    /// Adds a stage of the whole run to the journal. `run_stage` then runs it, now or on `resume`.
    pub fn plan_stage(
        &self,
        id: &str,
        model: &str,
        tasks: &[Task],
        handover: &impl Serialize,
    ) -> Result<()> {
        let plan = StagePlan::store(&self.folder, id, model, tasks, handover)?;
        self.journal.append(&Event::Stage(plan))
    }

    /// Says whether all of its agents have ended.
    pub fn run_stage(&self, stage: RunStage) -> Result<bool> {
        let halt = self.spend(Index::read(&self.folder)?, Some(stage))?;
        Ok(halt.inspect(|halt| self.explain(halt)).is_none())
    }

    fn spend(&self, index: Index, stage: Option<RunStage>) -> Result<Option<Halt>> {
        let Self {
            folder,
            journal,
            experiment,
            models,
            ..
        } = self;
        engine::spend(
            folder,
            journal,
            experiment,
            models,
            self.reuse.as_deref(),
            index,
            stage,
        )
    }

    /// Version 1 worded its rules otherwise, so agents that ran then had other prompts.
    fn note_change_of_wording(&self, index: &Index) -> Result<()> {
        let mut arms = index.trials.iter().flat_map(|trial| &trial.arms);
        let is_closed = |agent: String| {
            index
                .agents
                .get(&agent)
                .is_some_and(|log| log.closed().is_some())
        };
        let has_open = arms.any(|arm| {
            !arm.tasks
                .iter()
                .all(|task| is_closed(arm.agent_id(&task.id)))
        });
        let has_closed = index.agents.values().any(|log| log.closed().is_some());
        if self.manifest.version == 1 && has_open && has_closed {
            let note = "An earlier release began this run, so its first agents had the rules in other words.";
            self.journal.append(&Event::Note(note.to_owned()))?;
        }
        Ok(())
    }

    fn explain(&self, halt: &Halt) {
        let resume = format!("fanaudit resume {}", self.folder.path.display());
        let message = match halt {
            Halt::Interrupted => format!("interrupted; go on with `{resume}`"),
            Halt::Budget(why) => {
                format!("{why}; raise the limit with `{resume}` and --max-usd or --max-tokens")
            }
            Halt::Failed(why) => format!("{why}\nMend that, then go on with `{resume}`"),
            Halt::Awaiting(count) => format!(
                "{} to answer in {}; save a reply beside each, then run `{resume}`",
                plural(*count, "packet"),
                self.models.inbox.display()
            ),
        };
        text::tell(&format!("stopped: {message}"));
    }
}

fn reopen(journal: &Journal, reopening: Reopening) -> Result<()> {
    text::notice(&reopening.note);
    journal.append(&Event::Reopened(reopening))
}
