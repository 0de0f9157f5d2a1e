//! Writing files.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Replaces any earlier file. Whoever reads it, even after a crash, finds all of the old content or
/// all of the new.
pub fn write_whole(path: &Path, content: &str) -> Result<()> {
    (beside(path, content.as_bytes()).and_then(|file| Ok(file.persist(path).map(drop)?)))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// As `write_whole`, but fails if the file exists.
pub fn write_new(path: &Path, content: &str) -> Result<()> {
    (beside(path, content.as_bytes())
        .and_then(|file| Ok(file.persist_noclobber(path).map(drop)?)))
    .with_context(|| format!("cannot create {}", path.display()))
}

/// As `write_whole`, for a file of the user's, which keeps its permissions.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let file = beside(path, content)?;
        if let Ok(earlier) = path.metadata() {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// With any missing folders above it.
pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

pub fn create_folder_for(file: &Path) -> Result<()> {
    create_folder(file.parent().unwrap_or(Path::new("")))
}

/// A folder whose content neither git nor the reading of a corpus takes up.
pub fn create_ignored_folder(path: &Path) -> Result<()> {
    create_folder(path)?;
    write_whole(&path.join(".gitignore"), "*\n")
}

fn beside(path: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut builder = tempfile::Builder::new();
    // Opened here, it gets the permissions of any new file instead of private ones.
    let mut file = (builder.suffix(".partial")).make_in(folder, |path| File::create_new(path))?;
    file.as_file_mut().write_all(content)?;
    file.as_file().sync_data()?;
    Ok(file)
}

/// Shortens a file of `platform::open_locked`. The next write follows what is left.
pub fn truncate(mut file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    file.seek(SeekFrom::End(0)).map(drop)
}
