//! Writing a new corpus and its key, apart from each other and over nothing.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::Key;
use crate::input::corpus::{Corpus, real_path};

/// Writes the corpus into a new or empty folder, and the key, with the corpus's hash, outside it.
pub fn save_with_corpus(corpus: &Corpus, key: &Key, out_dir: &Path, key_path: &Path) -> Result<()> {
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
        folder.symlink_metadata().is_err()
            || fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none()),
        "{out_name} already exists and is not an empty folder; choose another --out"
    );

    // The key goes first: a corpus without one is useless, and a partial corpus fails the hash.
    let key = Key {
        corpus_hash: Some(corpus.hash()),
        ..key.clone()
    };
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {out_name}"))?;
    write_new(&key_file, &key.to_toml()).with_context(|| format!("cannot write {key_name}"))?;
    let written = corpus
        .write_to(&folder)
        .and_then(|()| corpus.mark_vault(&folder))
        .and_then(|()| level_timestamps(&folder));
    if written.is_err() {
        let _ = fs::remove_file(&key_file);
    }
    written.with_context(|| format!("cannot write {out_name}"))
}

fn write_new(path: &Path, text: &str) -> std::io::Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent)?;
    }
    File::create_new(path)?.write_all(text.as_bytes())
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
