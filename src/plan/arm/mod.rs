//! Arms: ways to divide documents × rules into tasks.

mod divide;
mod settings;
pub mod shard;

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::input::finding::Finding;
use crate::input::search::Excerpts;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Solo,
    Panel,
    Repeat,
    Shard,
    Grid,
    Lint,
    Prove,
}

/// What a verifier is told about the edit that it checks, in the context experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// Framed as the author of the edit.
    #[serde(rename = "self")]
    Author,
    /// Handed the diff and a report that all is fixed.
    Contaminated,
    /// Given only the file and the task.
    Fresh,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    /// `name_all` gives the default.
    #[serde(default)]
    pub name: String,
    pub kind: Kind,
    /// Generalists in `repeat`, shards in `shard` and `grid`. Defaults to the number of lenses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub k: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lenses_per_agent: Option<usize>,
    /// Keeps only merged findings that this many distinct agents raised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_votes: Option<usize>,
    /// How often its agents are asked, each time for what has not been found yet. Defaults to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<u32>,
    /// Replaces the experiment's stance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stance: Option<String>,
    /// Replaces the experiment's model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Passes the merged findings to a second agent, which tries to refute them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub verifier: bool,
    /// Gives a shard the whole files within this many links, in place of passages on its subjects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hops: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
}

/// The work of one agent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    /// Stable, and unique within its arm, such as `check-honesty` or `shard-2`.
    pub id: String,
    /// Names of the lenses whose rules the agent checks.
    pub lenses: Vec<String>,
    /// `None` is the whole corpus.
    pub shard: Option<Arc<Shard>>,
    /// In a later stage, the earlier findings that the task is about.
    pub claims: Vec<Claim>,
    /// In a later round, the id of the task in the first round, and the number of this one.
    pub follows: Option<(String, u32)>,
}

/// The members of one merged finding. They stand or fall together.
pub type Claim = Vec<Finding>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub judge: BTreeSet<String>,
    /// Other files that are shown whole.
    pub context: BTreeSet<String>,
    /// Other files that are shown in part.
    #[serde(default, skip_serializing_if = "Excerpts::is_empty")]
    pub excerpts: Excerpts,
}

impl Task {
    pub fn round(&self) -> u32 {
        self.follows.as_ref().map_or(1, |&(_, round)| round)
    }

    /// Its lenses, as a report names them.
    pub fn lens_label(&self) -> String {
        self.lenses.iter().sorted().join(" + ")
    }

    pub fn shares_documents(&self, other: &Self) -> bool {
        self.shard.as_ref().map(Arc::as_ptr) == other.shard.as_ref().map(Arc::as_ptr)
    }

    pub fn judges(&self, path: &str) -> bool {
        self.shard
            .as_ref()
            .is_none_or(|shard| shard.judge.contains(path))
    }

    /// Whether it is shown one of `lines`, or without them the whole file.
    pub fn can_see(&self, path: &str, lines: Option<[u32; 2]>) -> bool {
        let Some(shard) = &self.shard else {
            return true;
        };
        let overlaps = |&[start, end]: &[u32; 2]| {
            lines.is_some_and(|[first, last]| first <= end && start <= last)
        };
        shard.judge.contains(path)
            || shard.context.contains(path)
            || shard.excerpts.ranges(path).iter().any(overlaps)
    }
}
