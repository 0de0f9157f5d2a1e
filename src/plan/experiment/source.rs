//! Where the corpus of each trial comes from, and its key if it has one.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::Sweep;
use crate::defects::context::ContextTask;
use crate::input::key::Difficulty;
use crate::input::merge::Identity;

/// What a run is for. The command decides it, so no experiment file holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    /// Scores arms against a key.
    #[default]
    Measure,
    Audit,
    /// Scores arms on the faults that they find between them.
    Compare,
    /// Mends the faults that another run found.
    Fix,
}

impl Purpose {
    pub fn identity(self) -> Identity {
        match self {
            Self::Measure => Identity::RuleAndPlace,
            Self::Audit | Self::Compare | Self::Fix => Identity::Fault,
        }
    }
}

/// `lenses` are files, folders of them or `builtin:NAME`. `docs` and `defects` have defaults.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// One corpus with its key. Each defaults to the built-in notebook's.
    Keyed {
        root: Option<PathBuf>,
        key: Option<PathBuf>,
        lenses: Vec<String>,
    },
    /// Plants afresh in a copy of `root` for each trial.
    Planted {
        root: PathBuf,
        lenses: Vec<String>,
        docs: Option<usize>,
        defects: Option<usize>,
        edits: Option<PathBuf>,
    },
    /// Generates a notebook for each trial.
    Generated {
        docs: Option<usize>,
        defects: Option<usize>,
        difficulty: Option<Difficulty>,
        rules: Option<usize>,
    },
    /// Each trial is one edit to check.
    Context(ContextTask),
    Audited {
        root: PathBuf,
        lenses: Vec<String>,
        judge: Option<String>,
    },
    /// The notes of another run, which also has their lenses.
    Mended { root: PathBuf },
    /// The notes as they are, or a linked sample of them.
    Compared {
        root: PathBuf,
        lenses: Vec<String>,
        docs: Option<usize>,
        judge: Option<String>,
    },
}

impl Source {
    /// The user's folder of notes, if there is one.
    pub fn root(&self) -> Option<&Path> {
        match self {
            Self::Keyed { root, .. } => root.as_deref(),
            Self::Planted { root, .. }
            | Self::Audited { root, .. }
            | Self::Mended { root }
            | Self::Compared { root, .. } => Some(root),
            Self::Generated { .. } | Self::Context(_) => None,
        }
    }

    pub fn lenses(&self) -> &[String] {
        match self {
            Self::Keyed { lenses, .. }
            | Self::Planted { lenses, .. }
            | Self::Audited { lenses, .. }
            | Self::Compared { lenses, .. } => lenses,
            Self::Generated { .. } | Self::Context(_) | Self::Mended { .. } => &[],
        }
    }

    /// The model that confirms or dismisses each fault.
    pub fn judge(&self) -> Option<&str> {
        match self {
            Self::Audited { judge, .. } | Self::Compared { judge, .. } => judge.as_deref(),
            _ => None,
        }
    }

    pub fn key_file(&self) -> Option<&Path> {
        match self {
            Self::Keyed { key, .. } => key.as_deref(),
            _ => None,
        }
    }

    /// Each trial has a corpus and key of its own.
    pub fn is_fresh_in_each_trial(&self) -> bool {
        self.is_made_up() || matches!(self, Self::Planted { .. })
    }

    /// Its corpora hold nobody's notes, and repeat each other's file names and phrases.
    pub fn is_made_up(&self) -> bool {
        matches!(self, Self::Generated { .. } | Self::Context(_))
    }

    pub fn purpose(&self) -> Purpose {
        match self {
            Self::Audited { .. } => Purpose::Audit,
            Self::Compared { .. } => Purpose::Compare,
            Self::Mended { .. } => Purpose::Fix,
            _ => Purpose::Measure,
        }
    }
}

/// A `Source` as files and flags give it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceSettings {
    pub corpus: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub lenses: Vec<String>,
    pub plant: Option<PathBuf>,
    pub generate: bool,
    pub docs: Option<usize>,
    pub defects: Option<usize>,
    pub difficulty: Option<Difficulty>,
    pub rules: Option<usize>,
    pub edits: Option<PathBuf>,
    pub context: Option<ContextTask>,
    pub judge: Option<String>,
}

impl SourceSettings {
    /// The source takes the settings that it uses. One that is left over is refused, since the user
    /// expects it to matter.
    pub(super) fn parse(mut self, purpose: Purpose, sweep: Option<&Sweep>) -> Result<Source> {
        let lenses = std::mem::take(&mut self.lenses);
        let source = match (
            self.corpus.take(),
            self.plant.take(),
            self.generate,
            self.context,
        ) {
            (Some(root), None, false, None) if purpose == Purpose::Audit => Source::Audited {
                root,
                lenses,
                judge: self.judge.take(),
            },
            (Some(root), None, false, None) if purpose == Purpose::Compare => Source::Compared {
                root,
                lenses,
                docs: self.docs.take(),
                judge: self.judge.take(),
            },
            (Some(root), None, false, None) if purpose == Purpose::Fix => Source::Mended { root },
            _ if purpose != Purpose::Measure => {
                bail!("`audit`, `compare` and `fix` need a `corpus`")
            }
            (root, None, false, None) => Source::Keyed {
                root,
                key: self.key.take(),
                lenses,
            },
            (None, Some(root), false, None) => Source::Planted {
                root,
                lenses,
                docs: self.docs.take(),
                defects: self.defects.take(),
                edits: self.edits.take(),
            },
            (None, None, true, None) if !lenses.is_empty() => {
                bail!("`lenses` applies only with a corpus that is not generated")
            }
            (None, None, true, None) => Source::Generated {
                docs: self.docs.take(),
                defects: self.defects.take(),
                difficulty: self.difficulty.take(),
                rules: self.rules.take(),
            },
            (None, None, false, Some(task)) => Source::Context(task),
            _ => bail!("choose one of `corpus`, `plant`, `generate` and `context`"),
        };
        for (setting, is_left, needs) in [
            ("key", self.key.is_some(), "a fixed corpus"),
            ("docs", self.docs.is_some(), "`generate` or `plant`"),
            ("defects", self.defects.is_some(), "`generate` or `plant`"),
            ("difficulty", self.difficulty.is_some(), "`generate`"),
            ("rules", self.rules.is_some(), "`generate`"),
            ("judge", self.judge.is_some(), "`compare` or `audit`"),
            ("edits", self.edits.is_some(), "`plant`"),
        ] {
            ensure!(!is_left, "`{setting}` applies only with {needs}");
        }
        sweep.map_or(Ok(()), |sweep| check_axis(sweep, &source))?;
        Ok(source)
    }
}

fn check_axis(sweep: &Sweep, source: &Source) -> Result<()> {
    match (sweep, source) {
        (
            Sweep::Sizes { .. },
            Source::Planted { docs, .. }
            | Source::Generated { docs, .. }
            | Source::Compared { docs, .. },
        ) => {
            ensure!(
                docs.is_none(),
                "`docs` applies only with another axis than `sizes`"
            );
        }
        (Sweep::Sizes { .. }, _) => bail!("`sizes` applies only with `generate` or `plant`"),
        (Sweep::Rules { .. }, Source::Generated { rules, .. }) => {
            ensure!(
                rules.is_none(),
                "`rules` applies only with another axis than `rules`"
            );
        }
        (Sweep::Rules { .. }, _) => bail!("`rules` applies only with `generate`"),
        (Sweep::Models(_), _) => {}
    }
    Ok(())
}

impl From<Source> for SourceSettings {
    fn from(source: Source) -> Self {
        let none = Self::default();
        match source {
            Source::Keyed { root, key, lenses } => Self {
                corpus: root,
                key,
                lenses,
                ..none
            },
            Source::Planted {
                root,
                lenses,
                docs,
                defects,
                edits,
            } => Self {
                plant: Some(root),
                lenses,
                docs,
                defects,
                edits,
                ..none
            },
            Source::Generated {
                docs,
                defects,
                difficulty,
                rules,
            } => Self {
                generate: true,
                docs,
                defects,
                difficulty,
                rules,
                ..none
            },
            Source::Context(task) => Self {
                context: Some(task),
                ..none
            },
            Source::Mended { root } => Self {
                corpus: Some(root),
                ..none
            },
            Source::Audited {
                root,
                lenses,
                judge,
            } => Self {
                corpus: Some(root),
                lenses,
                judge,
                ..none
            },
            Source::Compared {
                root,
                lenses,
                docs,
                judge,
            } => Self {
                corpus: Some(root),
                lenses,
                docs,
                judge,
                ..none
            },
        }
    }
}
