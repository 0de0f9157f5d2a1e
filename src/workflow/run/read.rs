//! Run folders as their reports see them: parts joined, and verdicts applied.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ActiveRun;
use crate::input::verdicts::Verdicts;
use crate::plan::experiment::Purpose;
use crate::record::folder::Folder;
use crate::record::index::Index;
use crate::record::manifest::Manifest;
use crate::record::run::RunRecord;
use crate::record::{self, are_parts_of_one_sweep, combine};
use crate::workflow::review;

pub fn read_one(folder: &Path) -> Result<RunRecord> {
    Ok(read(&[folder.to_owned()], None, None)?.remove(0))
}

impl ActiveRun {
    /// The run so far.
    pub(super) fn record(&self) -> Result<RunRecord> {
        let folders = std::slice::from_ref(&self.folder.path);
        Ok(read(folders, self.key.as_deref(), None)?.remove(0))
    }

    /// Refuses, before anything is spent, a run that could not be reported on afterwards. `key`
    /// replaces the recorded one from here on.
    pub fn check_readable(&mut self, key: Option<&Path>) -> Result<()> {
        self.key = key.map(Into::into);
        let index = Index::read(&self.folder)?;
        record::refuse_damaged(&self.folder, &self.manifest, &index)?;
        if index.planned_trials > 0 && self.manifest.purpose != Purpose::Fix {
            self.record()?;
        }
        Ok(())
    }
}

/// One record for each run; the parts of one sweep make one record. `key` and `verdicts` replace
/// those that the runs name.
pub fn read(
    folders: &[PathBuf],
    key: Option<&Path>,
    verdicts: Option<&Path>,
) -> Result<Vec<RunRecord>> {
    let (shared, folders): (Vec<_>, Vec<_>) = folders.iter().partition(|path| path.is_file());
    anyhow::ensure!(
        shared.is_empty() || (key.is_none() && verdicts.is_none()),
        "a shared result holds no text, so it takes no key, verdicts or review"
    );
    let mut files = Vec::new();
    let mut runs: Vec<Vec<(Manifest, RunRecord)>> = Vec::new();
    for path in folders {
        let (folder, manifest) = Folder::open(path)?;
        anyhow::ensure!(
            manifest.purpose != Purpose::Fix,
            "{0} is a fix, which has no report; `fanaudit fix {0}` shows it",
            path.display()
        );
        let record = record::load(&folder, &manifest, key)?;
        match runs
            .iter_mut()
            .find(|parts| are_parts_of_one_sweep(&parts[0].0, &manifest))
        {
            Some(parts) => parts.push((manifest, record)),
            None => {
                files.push(verdicts.map_or_else(|| manifest.verdicts_file(path), Into::into));
                runs.push(vec![(manifest, record)]);
            }
        }
    }
    let reviewed = runs.into_iter().zip(files).map(|(parts, file)| {
        let mut run = combine(parts)?;
        for note in review::apply(&Verdicts::load(&file)?, &mut run)? {
            run.add_note(&note);
        }
        Ok(run)
    });
    reviewed
        .chain(shared.into_iter().map(|path| record::shared::read(path)))
        .collect()
}

/// Where the verdicts on a run's findings are kept. The file need not exist.
pub fn verdicts_file(folder: &Path) -> Result<PathBuf> {
    Ok(Folder::open(folder)?.1.verdicts_file(folder))
}
