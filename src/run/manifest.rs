//! `run.json`: what was asked for. It is written once.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::plan::cost::Price;
use crate::plan::experiment::Experiment;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub fanaudit: String,
    pub date: String,
    /// The folder in which the run was started, seen from the run folder. Other paths are as typed.
    pub started_in: PathBuf,
    pub experiment: Experiment,
    pub part: Option<Part>,
    pub inbox: Option<PathBuf>,
    /// Where the keys of fresh corpora are written.
    pub keys: Option<PathBuf>,
    /// Where replies are kept for later audits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reuse: Option<PathBuf>,
    pub inputs: Inputs,
    pub prices_date: String,
    pub prices: BTreeMap<String, Price>,
}

/// Hashes of what the user supplied, which `resume` compares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub corpus: Option<String>,
    pub lenses: Option<String>,
}

/// Share `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
        let (index, count) = numbers
            .filter(|&(index, count)| (1..=count).contains(&index))
            .ok_or("expected I/N with I from 1 to N, such as 2/4")?;
        Ok(Self { index, count })
    }
}

impl Manifest {
    /// A path as typed is found again from any folder. If the run folder was moved away from its
    /// surroundings, it is taken from the current folder.
    pub fn locate(&self, folder: &Path, typed: &Path) -> PathBuf {
        let found = folder.join(&self.started_in).join(typed);
        let is_here = typed.canonicalize().ok() == found.canonicalize().ok();
        if is_here || !found.exists() {
            typed.to_owned()
        } else {
            found
        }
    }

    /// As `locate`, for a path that need not exist yet.
    pub fn locate_output(&self, folder: &Path, typed: &Path) -> PathBuf {
        let start = folder.join(&self.started_in).canonicalize().ok();
        let elsewhere =
            start.filter(|start| Path::new(".").canonicalize().ok().as_ref() != Some(start));
        elsewhere.unwrap_or_default().join(typed)
    }

    pub fn located_experiment(&self, folder: &Path) -> Experiment {
        let mut experiment = self.experiment.clone();
        experiment.map_paths(|path| self.locate(folder, path));
        experiment
    }
}

/// The relative path between two places that exist.
pub fn way_between(from: &Path, to: &Path) -> Result<PathBuf> {
    let (from, to) = (from.canonicalize()?, to.canonicalize()?);
    let common = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(common).map(|_| Component::ParentDir);
    Ok(up.chain(to.components().skip(common)).collect())
}
