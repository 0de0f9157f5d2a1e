//! The faults that a run's findings name, each with what is known of it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::passage::Passage;

/// Marks what a judge decided.
pub const MODEL_LABEL: &str = "model-labelled";

/// What a fault does to a reader who trusts the text.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Harm {
    Low,
    Medium,
    High,
}

impl Harm {
    pub fn is_misleading(self) -> bool {
        self >= Self::Medium
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FaultStatus {
    Confirmed,
    Unjudged,
    Dismissed,
}

impl FaultStatus {
    pub fn label(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Unjudged => "unjudged",
            Self::Dismissed => "dismissed",
        }
    }
}

/// A judge's verdict on one fault.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub right: bool,
    /// Of a fault that is confirmed.
    pub harm: Option<Harm>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// What the judge quoted. A shared result leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Passage>,
    /// Equal in the rulings on faults that the judge called the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Fault {
    pub id: String,
    /// Distinct, and never none. The first is the one to show.
    pub findings: Vec<Finding>,
    /// Absent where no judge ruled, or where it failed its controls.
    pub ruling: Option<Ruling>,
    /// What `review` said, which overrides the ruling.
    pub reviewed: Option<bool>,
}

impl Fault {
    pub fn status(&self) -> FaultStatus {
        match self.reviewed.or(self.ruling.as_ref().map(|it| it.right)) {
            Some(true) => FaultStatus::Confirmed,
            Some(false) => FaultStatus::Dismissed,
            None => FaultStatus::Unjudged,
        }
    }

    /// Only a judge rates it, and only for a fault that it confirms.
    pub fn harm(&self) -> Option<Harm> {
        let harm = self.ruling.as_ref()?.harm;
        harm.filter(|_| self.status() == FaultStatus::Confirmed)
    }
}

#[derive(Debug, Default)]
pub struct Pool {
    pub faults: Vec<Fault>,
    positions: HashMap<Finding, usize>,
}

impl Pool {
    /// Numbers the faults in the order given.
    pub fn new(mut faults: Vec<Fault>) -> Self {
        let mut positions = HashMap::new();
        for (position, fault) in faults.iter_mut().enumerate() {
            fault.id = format!("F{}", position + 1);
            positions.extend(fault.findings.iter().map(|it| (it.clone(), position)));
        }
        Self { faults, positions }
    }

    /// `None` for a finding that the pool leaves to `lint`.
    pub fn position(&self, finding: &Finding) -> Option<usize> {
        self.positions.get(finding).copied()
    }

    pub fn by_id(&self, id: &str) -> Option<&Fault> {
        self.faults.get(
            id.strip_prefix('F')?
                .parse::<usize>()
                .ok()?
                .checked_sub(1)?,
        )
    }

    pub fn fault(&self, finding: &Finding) -> Option<&Fault> {
        Some(&self.faults[self.position(finding)?])
    }
}
