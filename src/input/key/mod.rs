//! The hidden list of defects and distractors. Arm, agent and provider code never imports it.

mod of_faults;
mod origin;
mod save;
#[cfg(test)]
mod tests;
mod validate;

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::random::Random;
use crate::base::text;

pub use origin::Origin;
pub use save::{draft_corpus, publish, save_with_corpus};

pub const VERSION: u32 = 1;

/// Marks the entries that `review` adds, so that a report can give precision without them too.
pub const REVIEW_LABEL: &str = "review";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    pub version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub canary: Option<String>,
    /// `Corpus::hash`, in keys that fanaudit wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corpus_hash: Option<String>,
    /// The corpus has faults of its own, so a finding outside the key is unjudged, not false.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// The defects are faults that arms found, not plants, so those in one note are not independent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub real_faults: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub distractors: Vec<String>,
    #[serde(default, rename = "defect", skip_serializing_if = "Vec::is_empty")]
    pub defects: Vec<Defect>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<Judged>,
    /// Findings that were judged false, which matters in a partial key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dismissed: Vec<Judged>,
    #[serde(default, rename = "twin", skip_serializing_if = "Vec::is_empty")]
    pub twins: Vec<Twin>,
    #[serde(skip)]
    pub origin: Origin,
}

impl Default for Key {
    fn default() -> Self {
        Self {
            version: VERSION,
            canary: None,
            corpus_hash: None,
            partial: false,
            real_faults: false,
            distractors: Vec::new(),
            defects: Vec::new(),
            accepted: Vec::new(),
            dismissed: Vec::new(),
            twins: Vec::new(),
            origin: Origin::default(),
        }
    }
}

impl Key {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&text::read(path)?, &path.display().to_string())
    }

    /// `name` stands for the text in errors.
    pub fn parse(toml: &str, name: &str) -> Result<Self> {
        Ok(Self {
            origin: Origin::new(name, toml),
            ..text::parse_versioned_toml(toml, VERSION, name)?
        })
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a key holds only strings, small numbers and tables")
    }
}

/// The key to the built-in notebook.
pub fn builtin() -> Key {
    let toml = include_str!("../../../answer-keys/notebook.toml");
    Key::parse(toml, "the built-in key").expect("the built-in key is tested")
}

/// A string that no auditor writes unless it has seen the key.
pub fn new_canary(seed: u64, label: &str) -> String {
    let mut random = Random::new(seed, &format!("canary {label}"));
    format!(
        "fanaudit-canary-{:016x}{:016x}",
        random.bits(),
        random.bits()
    )
}

/// A clean place with the surface of a rule's defects, against which the leak probe judges them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Twin {
    pub rule: String,
    pub at: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defect {
    pub id: String,
    pub rule: String,
    #[serde(default)]
    pub note: String,
    /// Other rules that fairly describe it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// What else must be read to see it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difficulty: Option<Difficulty>,
    pub at: Vec<Place>,
}

/// A verdict on a finding that nobody planted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Judged {
    pub rule: String,
    #[serde(default)]
    pub note: String,
    /// Who judged it, such as `model-labelled`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub at: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Place {
    pub file: String,
    /// First and last line, from 1. `None` is the whole file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<[u32; 2]>,
}

impl Place {
    pub fn covers(&self, file: &str, line: u32) -> bool {
        self.file == file
            && self
                .lines
                .is_none_or(|[first, last]| (first..=last).contains(&line))
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Difficulty {
    /// Stated outright, beside its evidence.
    Blunt,
    /// Hidden by paraphrase, other units or a check that looks real.
    #[default]
    Subtle,
    /// The evidence is two links away, or shares no wording and no experiment.
    Distant,
}
