//! The two stages of a fix in its run folder. Each has the faults as they stood when it was planned,
//! so a verdict stays with the edit that was checked.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::fault::Fault;
use crate::base::text;
use crate::input::corpus::Overrides;
use crate::input::finding::Finding;
use crate::plan::fix::batch::{self, Batch, Room};
use crate::plan::fix::checker::Case;
use crate::plan::stage::{Inputs, Stage};
use crate::record;
use crate::record::folder::Folder;
use crate::record::journal::{Event, Reader};
use crate::record::run::{AgentRecord, RunRecord, StageRecord};
use crate::record::trial_plan::RunStage;
use crate::workflow::run::ActiveRun;

pub const FIXERS: &str = "fixers";
pub const CHECKERS: &str = "checkers";

/// The handover of the fixers.
#[derive(Serialize, Deserialize)]
pub struct Fixing {
    /// The `source_hash` of the run that found the faults.
    pub source: String,
    /// Where that run was when the fix began.
    #[serde(default)]
    pub source_folder: Option<String>,
    /// Those with which that run read the notes.
    #[serde(default)]
    pub flags: Overrides,
    pub faults: Vec<Fault>,
    /// `None` without a model.
    pub room: Option<Room>,
    pub batches: Vec<Batch<Vec<Finding>>>,
    /// The audit's, with one result for each fault. A comparison has none.
    pub sarif: Option<serde_json::Value>,
}

/// The handover of the checkers.
#[derive(Serialize, Deserialize)]
pub struct Checking {
    pub faults: Vec<Fault>,
    pub batches: Vec<Batch<Case>>,
}

pub fn read(folder: &Path) -> Result<RunRecord> {
    let (folder, manifest) = Folder::open(folder)?;
    record::load(&folder, &manifest, None)
}

fn stage<'a>(run: &'a RunRecord, id: &str) -> Option<&'a StageRecord> {
    run.stages.iter().find(|stage| stage.id == id)
}

/// `None` until the stage is planned.
pub fn handover<T: DeserializeOwned>(run: &RunRecord, id: &str) -> Result<Option<T>> {
    let read = stage(run, id).map(|stage| T::deserialize(&stage.handover));
    (read.transpose()).with_context(|| format!("the handover of the {id} is damaged"))
}

impl Fixing {
    pub fn of(run: &RunRecord) -> Result<Self> {
        handover(run, FIXERS)?.context("this fix was stopped before it began; remove its folder")
    }

    /// The run that found the faults of the fix in `folder`, unless it has moved away from it.
    pub fn find_source(&self, folder: &Path) -> Option<PathBuf> {
        let saved = self.source_folder.as_ref().map(PathBuf::from);
        let mut places = std::iter::once(folder.join("..")).chain(saved);
        places.find(|run| source_hash(run).is_ok_and(|hash| hash == self.source))
    }
}

/// Runs the open agents of a planned stage, and reads all of them back, in the order of `batches`.
pub fn work_through<T>(
    run: &ActiveRun,
    id: &str,
    (stage, batches): (&dyn Stage, &[Batch<T>]),
    inputs: Inputs,
) -> Result<Vec<AgentRecord>> {
    if batches.is_empty() {
        return Ok(Vec::new());
    }
    let tasks = &batch::tasks(batches);
    run.run_stage(RunStage {
        id,
        stage,
        tasks,
        inputs,
    })?;
    let record = read(run.path())?;
    Ok(self::stage(&record, id).map_or(Vec::new(), |it| it.agents.clone()))
}

/// Whether the fix in `folder` is `run` itself, or mends its faults.
pub fn is_of(folder: &Path, run: &Path) -> Result<bool> {
    Ok(folder == run || Fixing::of(&read(folder)?)?.source == source_hash(run)?)
}

/// Made of the nonces of a run's first trial, so no other run has it.
pub fn source_hash(run: &Path) -> Result<String> {
    let Some(Event::Trial(first)) = Reader::first(&Folder::open(run)?.0.journal()) else {
        bail!("{} has no trial", run.display());
    };
    Ok(text::sha256(String::from_iter(
        first.arms.into_iter().map(|arm| arm.nonce),
    )))
}
