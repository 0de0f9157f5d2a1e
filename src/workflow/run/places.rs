//! Where a run's folder, inbox and keys may go.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::file::create_ignored_folder;
use crate::input::corpus::refuse_reachable;
use crate::plan::experiment::Experiment;
use crate::record::folder::Folder;

/// Keeps keys out of every folder that an auditor or a reader of the run is handed.
pub fn check(experiment: &Experiment, out: &Path, inbox: &Path, keys: Option<&Path>) -> Result<()> {
    if let Some(keys) = keys {
        Folder::ensure_unused(keys, "--keys")?;
        experiment
            .source
            .root()
            .map_or(Ok(()), |root| refuse_reachable(root, keys))?;
    }
    let Some(secret) = keys.or(experiment.source.key_file()) else {
        return Ok(());
    };
    for (folder, name) in [(out, "the run folder"), (inbox, "the inbox")] {
        let is_inside = std::path::absolute(secret)?.starts_with(std::path::absolute(folder)?);
        ensure!(
            !is_inside && (!folder.exists() || refuse_reachable(folder, secret).is_ok()),
            "{} is inside {name}, where an auditor could read it",
            secret.display()
        );
    }
    if let Some(root) = experiment.source.root() {
        for folder in [out, inbox] {
            ensure!(
                refuse_reachable(root, folder).is_ok(),
                "{} is inside the corpus, so the run would change it; choose another folder",
                folder.display()
            );
        }
    }
    Ok(())
}

/// An unused name in `parent`, which git and fanaudit's own reading of a corpus both pass over.
pub fn fresh_folder(parent: &Path) -> Result<PathBuf> {
    if !parent.exists() {
        create_ignored_folder(parent)?;
    }
    let time = jiff::Timestamp::now()
        .strftime("%Y-%m-%d-%H%M%S")
        .to_string();
    let names = std::iter::once(time.clone()).chain((2..).map(|number| format!("{time}-{number}")));
    names
        .map(|name| parent.join(name))
        .find(|path| !path.exists())
        .context("no name is free")
}
