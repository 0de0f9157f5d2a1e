//! Keeps the folders that an audit writes to apart from the notes that it reads.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::file::create_ignored_folder;
use crate::base::path::is_hidden;
use crate::plan::experiment::Experiment;
use crate::plan::source::OpenSource;
use crate::workflow::run::{ActiveRun, Setup};

/// Creates the run, and hides its folders from git and from the next audit of `corpus`.
pub fn create_run(
    experiment: Experiment,
    source: OpenSource,
    setup: Setup,
    corpus: &Path,
) -> Result<ActiveRun> {
    let mut new_stores = Vec::new();
    for folder in setup.reuse.iter().chain(&setup.inbox) {
        match std::fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            true => refuse_among_notes(folder, corpus)?,
            false => new_stores.push(folder.clone()),
        }
    }
    let run = ActiveRun::create(experiment, source, setup)?;
    for folder in new_stores {
        create_ignored_folder(&folder).context("name another folder with --reuse or --inbox")?;
    }
    if is_part_of_corpus(run.path(), corpus)? {
        create_ignored_folder(run.path())?;
    }
    Ok(run)
}

fn refuse_among_notes(folder: &Path, corpus: &Path) -> Result<()> {
    let is_ignored =
        crate::base::text::read(&folder.join(".gitignore")).is_ok_and(|it| it.trim() == "*");
    ensure!(
        is_ignored || !is_part_of_corpus(folder, corpus)?,
        "{} is part of the corpus, so the audit would change it; choose a new folder",
        folder.display()
    );
    Ok(())
}

fn is_part_of_corpus(folder: &Path, corpus: &Path) -> Result<bool> {
    let (folder, corpus) = (folder.canonicalize()?, corpus.canonicalize()?);
    Ok(folder
        .strip_prefix(corpus)
        .is_ok_and(|inside| !is_hidden(inside)))
}
