//! The settings of a run. `Settings` is what files and flags hold, in any combination; settling it
//! gives an `Experiment`, which holds only what fits together.

mod file;
mod groups;
mod settings;
mod settle;
mod source;
mod sweep;

use std::path::PathBuf;

pub use groups::{AgentSettings, Spending, Thresholds};
pub use settings::Settings;
pub use source::{Purpose, Source, SourceSettings};
pub use sweep::{Point, Sweep, SweepSettings};

use crate::plan::arm::Arm;
use crate::plan::cost::Prices;

#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    pub name: Option<String>,
    pub note: Option<String>,
    pub source: Source,
    pub seed: u64,
    pub trials: u32,
    pub sweep: Option<Sweep>,
    pub verdicts: Option<PathBuf>,
    pub run_checks: bool,
    pub agents: AgentSettings,
    pub spending: Spending,
    pub thresholds: Thresholds,
    pub arms: Vec<Arm>,
}

impl Experiment {
    /// The points of the axis; a plain run has the one point `None`.
    pub fn points(&self) -> Vec<Option<Point>> {
        match &self.sweep {
            Some(sweep) => sweep.points().into_iter().map(Some).collect(),
            None => vec![None],
        }
    }

    pub fn prices(&self) -> anyhow::Result<Prices> {
        Prices::load(self.agents.prices.as_deref())
    }

    pub fn is_adaptive(&self) -> bool {
        self.sweep.as_ref().is_some_and(Sweep::is_adaptive)
    }

    /// Every trial has the same corpus, checklist and tasks.
    pub fn has_one_corpus(&self) -> bool {
        !self.source.is_fresh_in_each_trial() && !matches!(self.sweep, Some(Sweep::Sizes { .. }))
    }

    pub fn model_for<'a>(&'a self, arm: &'a Arm, point: Option<&'a Point>) -> Option<&'a str> {
        let on_axis = match point {
            Some(Point::Model(model)) => Some(model),
            _ => None,
        };
        let model = arm
            .model
            .as_ref()
            .or(on_axis)
            .or(self.agents.model.as_ref());
        model.filter(|_| arm.uses_model()).map(String::as_str)
    }

    pub fn stance_for<'a>(&'a self, arm: &'a Arm) -> Option<&'a str> {
        let stance = arm.stance.as_deref().or(self.agents.stance.as_deref());
        stance.map(str::trim).filter(|stance| !stance.is_empty())
    }

    /// Every model that some arm uses at some point, and the judge.
    pub fn models(&self) -> std::collections::BTreeSet<String> {
        let points = self.points();
        let pairs = itertools::iproduct!(&self.arms, &points);
        pairs
            .filter_map(|(arm, point)| self.model_for(arm, point.as_ref()))
            .chain(self.source.judge())
            .map(Into::into)
            .collect()
    }
}
