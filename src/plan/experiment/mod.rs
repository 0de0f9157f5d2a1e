//! The settings of a run or sweep, as an experiment file and the run folder hold them.

mod file;
mod settle;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::plan::arm::Arm;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Experiment {
    pub version: u32,
    pub name: Option<String>,
    /// Shown in reports: how the replies came about.
    pub note: Option<String>,

    pub corpus: Option<PathBuf>,
    pub key: Option<PathBuf>,
    /// Lens files, folders of them, or `builtin:NAME`.
    pub lenses: Vec<String>,
    /// Plants afresh in this folder for each trial.
    pub plant: Option<PathBuf>,
    /// Generates a notebook for each trial.
    pub generate: bool,
    pub docs: Option<usize>,
    pub defects: Option<usize>,
    pub difficulty: Option<crate::input::key::Difficulty>,
    pub rules: Option<usize>,
    pub seed: u64,
    pub trials: u32,
    pub sweep: Option<Sweep>,
    /// The user's own edits, for `plant`.
    pub edits: Option<PathBuf>,
    /// The file that `review` adds to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdicts: Option<PathBuf>,
    /// Runs the context experiment on this task, in place of an audit.
    pub context: Option<ContextTask>,
    /// Runs the corpus's `check` commands, and shows agents the results.
    pub run_checks: bool,

    pub model: Option<String>,
    pub base_url: Option<String>,
    pub effort: Option<String>,
    pub access: Access,
    pub stance: Option<String>,
    pub window: Option<u64>,
    pub max_output_tokens: u64,
    pub max_turns: u32,
    /// The most findings that an agent is asked to report for each rule.
    pub max_findings: Option<usize>,
    pub on_full_window: OnFullWindow,

    pub jobs: Option<usize>,
    pub retries: u32,
    pub timeout_seconds: u64,
    pub max_usd: Option<f64>,
    pub max_tokens: Option<u64>,
    /// Adds to and overrides the built-in prices.
    pub prices: Option<PathBuf>,

    /// The gain in semantic recall, above chance, that would be worth having.
    pub margin: f64,
    /// The most that an extra hit may cost for fan-out to pay.
    pub max_usd_per_hit: Option<f64>,

    #[serde(rename = "arm")]
    pub arms: Vec<Arm>,
}

impl Default for Experiment {
    fn default() -> Self {
        Self {
            version: VERSION,
            name: None,
            note: None,
            corpus: None,
            key: None,
            lenses: Vec::new(),
            plant: None,
            generate: false,
            docs: None,
            defects: None,
            difficulty: None,
            rules: None,
            seed: 1,
            trials: 1,
            sweep: None,
            edits: None,
            verdicts: None,
            context: None,
            run_checks: true,
            model: None,
            base_url: None,
            effort: None,
            access: Access::Inline,
            stance: None,
            window: None,
            max_output_tokens: 16_000,
            max_turns: 60,
            max_findings: None,
            on_full_window: OnFullWindow::Fail,
            jobs: None,
            retries: 6,
            timeout_seconds: 900,
            max_usd: None,
            max_tokens: None,
            prices: None,
            margin: 0.1,
            max_usd_per_hit: None,
            arms: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// The numbered corpus is in the prompt.
    Inline,
    /// The agent explores the corpus with tools.
    Tools,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum OnFullWindow {
    /// The agent fails by name.
    Fail,
    /// The agent carries on in a fresh context from its own notes.
    Compact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ContextTask {
    /// A shell script that shellcheck still rejects after its fix.
    Command,
    /// A fix to a notebook, complete or not, that no command can judge.
    Judgment,
}

/// Exactly one list is filled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Sweep {
    pub sizes: Vec<usize>,
    pub rules: Vec<usize>,
    pub models: Vec<String>,
    pub adaptive: bool,
}

/// Where a trial stands on the axis of its sweep.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Point {
    /// Documents in the corpus.
    Size(usize),
    /// Rules in the checklist.
    Rules(usize),
    Model(String),
}

impl Sweep {
    pub fn points(&self) -> Vec<Point> {
        let sizes = self.sizes.iter().copied().map(Point::Size);
        let rules = self.rules.iter().copied().map(Point::Rules);
        sizes
            .chain(rules)
            .chain(self.models.iter().cloned().map(Point::Model))
            .collect()
    }
}

impl Experiment {
    /// The points of the axis; a plain run has the one point `None`.
    pub fn points(&self) -> Vec<Option<Point>> {
        match &self.sweep {
            Some(sweep) => sweep.points().into_iter().map(Some).collect(),
            None => vec![None],
        }
    }

    pub fn is_adaptive(&self) -> bool {
        self.sweep.as_ref().is_some_and(|sweep| sweep.adaptive)
    }

    /// Each trial has a corpus and key of its own.
    pub fn has_fresh_corpora(&self) -> bool {
        self.generate || self.plant.is_some() || self.context.is_some()
    }

    pub fn model_for<'a>(&'a self, arm: &'a Arm, point: Option<&'a Point>) -> Option<&'a str> {
        let on_axis = match point {
            Some(Point::Model(model)) => Some(model),
            _ => None,
        };
        let model = arm.model.as_ref().or(on_axis).or(self.model.as_ref());
        model.filter(|_| arm.uses_model()).map(String::as_str)
    }

    pub fn stance_for<'a>(&'a self, arm: &'a Arm) -> Option<&'a str> {
        let stance = arm.stance.as_deref().or(self.stance.as_deref());
        stance.map(str::trim).filter(|stance| !stance.is_empty())
    }

    /// Every model that some arm uses at some point.
    pub fn models(&self) -> std::collections::BTreeSet<String> {
        let points = self.points();
        let pairs = itertools::iproduct!(&self.arms, &points);
        pairs
            .filter_map(|(arm, point)| self.model_for(arm, point.as_ref()))
            .map(Into::into)
            .collect()
    }
}
