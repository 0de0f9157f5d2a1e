//! The axis of a sweep.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

const MAX_POINTS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct SweepSettings {
    pub sizes: Vec<usize>,
    pub rules: Vec<usize>,
    pub models: Vec<String>,
    pub adaptive: bool,
}

/// Numbers are in rising order.
#[derive(Clone, Debug, PartialEq)]
pub enum Sweep {
    Sizes { sizes: Vec<usize>, adaptive: bool },
    Rules { rules: Vec<usize>, adaptive: bool },
    Models(Vec<String>),
}

/// Where a trial stands on the axis of its sweep.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Point {
    /// Documents in the corpus.
    Size(usize),
    /// Rules in the checklist.
    Rules(usize),
    Model(String),
    /// The size of samples from several corpora. Only a report has it, and no plan.
    Tokens(usize),
}

impl Sweep {
    pub fn points(&self) -> Vec<Point> {
        match self {
            Self::Sizes { sizes, .. } => sizes.iter().copied().map(Point::Size).collect(),
            Self::Rules { rules, .. } => rules.iter().copied().map(Point::Rules).collect(),
            Self::Models(models) => models.iter().cloned().map(Point::Model).collect(),
        }
    }

    pub fn is_adaptive(&self) -> bool {
        matches!(
            self,
            Self::Sizes { adaptive: true, .. } | Self::Rules { adaptive: true, .. }
        )
    }

    pub fn smallest_size(&self) -> Option<usize> {
        match self {
            Self::Sizes { sizes, .. } => sizes.first().copied(),
            Self::Rules { .. } | Self::Models(_) => None,
        }
    }
}

impl SweepSettings {
    pub fn has_axis(&self) -> bool {
        !(self.sizes.is_empty() && self.rules.is_empty() && self.models.is_empty())
    }

    pub(super) fn parse(self) -> Result<Sweep> {
        let Self {
            mut sizes,
            mut rules,
            models,
            adaptive,
        } = self;
        sizes.sort_unstable();
        rules.sort_unstable();
        let sweep = match (sizes.len(), rules.len(), models.len()) {
            (1.., 0, 0) => Sweep::Sizes { sizes, adaptive },
            (0, 1.., 0) => Sweep::Rules { rules, adaptive },
            (0, 0, 1..) if adaptive => {
                bail!("models have no order, so a sweep over them cannot be adaptive")
            }
            (0, 0, 1..) => Sweep::Models(models),
            _ => bail!("a sweep has one axis: give --sizes, --rule-counts or --models"),
        };
        let points = sweep.points();
        ensure!(
            points.len() <= MAX_POINTS,
            "a sweep has at most {MAX_POINTS} points"
        );
        ensure!(points.iter().all_unique(), "the sweep lists a point twice");
        Ok(sweep)
    }
}

impl From<Sweep> for SweepSettings {
    fn from(sweep: Sweep) -> Self {
        let none = Self::default();
        match sweep {
            Sweep::Sizes { sizes, adaptive } => Self {
                sizes,
                adaptive,
                ..none
            },
            Sweep::Rules { rules, adaptive } => Self {
                rules,
                adaptive,
                ..none
            },
            Sweep::Models(models) => Self { models, ..none },
        }
    }
}
