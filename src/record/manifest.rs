//! `run.json`: what was asked for. It is written once.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::input::verdicts;
use crate::plan::cost::Price;
use crate::plan::experiment::{Experiment, Purpose, Settings};
use crate::plan::model::ModelDefaults;
use crate::plan::slot::Part;
use crate::plan::source::InputHashes;

pub const FILE: &str = "run.json";
pub const VERSION: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub fanaudit: String,
    pub date: String,
    /// The folder in which the run was started, seen from the run folder. Other paths are as typed.
    pub started_in: PathBuf,
    pub experiment: Settings,
    /// Version 1 lacks it.
    #[serde(default)]
    pub purpose: Purpose,
    pub part: Option<Part>,
    pub inbox: Option<PathBuf>,
    /// Where the keys of fresh corpora are written.
    pub keys: Option<PathBuf>,
    /// Where replies are kept for later audits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reuse: Option<PathBuf>,
    pub inputs: InputHashes,
    pub prices_date: String,
    pub prices: BTreeMap<String, Price>,
    /// What held for each model where the experiment is silent.
    #[serde(default)]
    pub model_defaults: BTreeMap<String, ModelDefaults>,
}

impl Manifest {
    /// A path as typed is found again from any folder. If the run folder was moved away from its
    /// surroundings, it is taken from the current folder.
    pub fn locate(&self, folder: &Path, typed: &Path) -> PathBuf {
        (self.among_moved_keys(folder, typed)).unwrap_or_else(|| self.as_typed(folder, typed))
    }

    /// `RUN.keys` moves with its run. It is another run's if this one has a folder of another kind.
    fn among_moved_keys(&self, folder: &Path, typed: &Path) -> Option<PathBuf> {
        let keys = self.keys.as_ref()?;
        let name = typed.strip_prefix(keys).ok()?;
        let has_own = keys.extension().is_none_or(|end| end != "keys")
            && self.as_typed(folder, keys).exists();
        let beside = keys_beside(&dunce::canonicalize(folder).ok()?);
        (beside.is_dir() && !has_own).then(|| beside.join(name))
    }

    fn as_typed(&self, folder: &Path, typed: &Path) -> PathBuf {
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

    pub fn located_experiment(&self, folder: &Path) -> Result<Experiment> {
        let mut settings = self.experiment.clone();
        settings.map_paths(|path| self.locate(folder, path));
        (settings.parse(self.purpose))
            .with_context(|| format!("{} is damaged", folder.join(FILE).display()))
    }

    /// Where the verdicts on the run's findings are kept. The file need not exist.
    pub fn verdicts_file(&self, folder: &Path) -> PathBuf {
        self.locate_output(
            folder,
            verdicts::file_or_default(self.experiment.verdicts.as_deref()),
        )
    }
}

/// `RUN.keys`, next to the run folder.
pub fn keys_beside(run: &Path) -> PathBuf {
    let mut path = run.components().collect::<PathBuf>().into_os_string();
    path.push(".keys");
    path.into()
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
