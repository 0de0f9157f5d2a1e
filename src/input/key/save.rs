//! Writing a new corpus and its key, apart from each other and over nothing.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::Key;
use crate::base::draft::Draft;
use crate::base::file::write_new;
use crate::input::corpus::{Corpus, real_path};

/// Writes the corpus into a new or empty folder, and the key, with the corpus's hash, outside it.
pub fn save_with_corpus(corpus: &Corpus, key: &Key, out_dir: &Path, key_path: &Path) -> Result<()> {
    publish(
        draft_corpus(corpus, out_dir, key_path)?,
        corpus,
        key,
        key_path,
    )
}

/// The slow half of `save_with_corpus`. If it is interrupted, nothing is in the way of another try.
pub fn draft_corpus(corpus: &Corpus, out_dir: &Path, key_path: &Path) -> Result<Draft> {
    let (folder, key_file) = (real_path(out_dir)?, real_path(key_path)?);
    let (out_name, key_name) = (out_dir.display(), key_path.display());
    ensure!(
        !key_file.starts_with(&folder),
        "the key {key_name} would be inside the corpus {out_name}, where auditors could read it"
    );
    ensure!(
        !folder.starts_with(&key_file),
        "the key {key_name} must be a file, not a folder above {out_name}"
    );
    ensure!(
        key_file.symlink_metadata().is_err(),
        "{key_name} already exists; choose another --key"
    );
    ensure!(
        Draft::can_become(&folder),
        "{out_name} already exists and is not an empty folder; choose another --out"
    );

    let write = || {
        let draft = Draft::begin(&folder)?;
        corpus.write_to(&draft.path())?;
        corpus.mark_vault(&draft.path())?;
        level_timestamps(&draft.path())?;
        anyhow::Ok(draft)
    };
    write().with_context(|| format!("cannot write {out_name}"))
}

/// Puts the key and the draft of its corpus in place: both, or neither.
pub fn publish(draft: Draft, corpus: &Corpus, key: &Key, key_path: &Path) -> Result<()> {
    let key = Key {
        corpus_hash: Some(corpus.hash()),
        ..key.clone()
    };
    let key_file = real_path(key_path)?;
    (key_file.parent().map_or(Ok(()), fs::create_dir_all))
        .with_context(|| format!("cannot write {}", key_path.display()))?;
    write_new(&key_file, &key.to_toml())?;
    draft
        .publish()
        .inspect_err(|_| drop(fs::remove_file(&key_file)))
}

/// Gives every file the same time, so that `ls -t` says nothing about how it was made.
fn level_timestamps(folder: &Path) -> Result<()> {
    let now = SystemTime::now();
    let times = fs::FileTimes::new().set_accessed(now).set_modified(now);
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            File::options()
                .write(true)
                .open(entry.path())?
                .set_times(times)?;
        }
    }
    Ok(())
}
