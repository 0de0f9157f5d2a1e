//! An experiment as its file, the flags and `run.json` hold it.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    AgentSettings, Experiment, Purpose, SourceSettings, Spending, SweepSettings, Thresholds,
};
use crate::plan::arm::Arm;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub version: u32,
    pub name: Option<String>,
    /// Shown in reports: how the replies came about.
    pub note: Option<String>,
    #[serde(flatten)]
    pub source: SourceSettings,
    pub seed: u64,
    pub trials: u32,
    pub sweep: Option<SweepSettings>,
    /// The file that `review` adds to.
    pub verdicts: Option<PathBuf>,
    /// Runs the corpus's `check` commands, and shows agents the results.
    pub run_checks: bool,
    #[serde(flatten)]
    pub agents: AgentSettings,
    #[serde(flatten)]
    pub spending: Spending,
    #[serde(flatten)]
    pub thresholds: Thresholds,
    #[serde(rename = "arm")]
    pub arms: Vec<Arm>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            name: None,
            note: None,
            source: SourceSettings::default(),
            seed: 1,
            trials: 1,
            sweep: None,
            verdicts: None,
            run_checks: true,
            agents: AgentSettings::default(),
            spending: Spending::default(),
            thresholds: Thresholds::default(),
            arms: Vec::new(),
        }
    }
}

impl Settings {
    /// Fills in no default, so a recorded run keeps the settings that it had.
    pub fn parse(self, purpose: Purpose) -> Result<Experiment> {
        let sweep = self.sweep.map(SweepSettings::parse).transpose()?;
        Ok(Experiment {
            name: self.name,
            note: self.note,
            source: self.source.parse(purpose, sweep.as_ref())?,
            seed: self.seed,
            trials: self.trials,
            sweep,
            verdicts: self.verdicts,
            run_checks: self.run_checks,
            agents: self.agents,
            spending: self.spending,
            thresholds: self.thresholds,
            arms: self.arms,
        })
    }
}

impl From<Experiment> for Settings {
    fn from(experiment: Experiment) -> Self {
        Self {
            version: VERSION,
            name: experiment.name,
            note: experiment.note,
            source: experiment.source.into(),
            seed: experiment.seed,
            trials: experiment.trials,
            sweep: experiment.sweep.map(Into::into),
            verdicts: experiment.verdicts,
            run_checks: experiment.run_checks,
            agents: experiment.agents,
            spending: experiment.spending,
            thresholds: experiment.thresholds,
            arms: experiment.arms,
        }
    }
}
