use std::fs::{File, Metadata};
use std::hash::Hash;
use std::io;
use std::os::windows::fs::{MetadataExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub fn is_executable(_: &Metadata) -> bool {
    false
}

pub fn create(path: &Path, _executable: bool) -> io::Result<File> {
    File::create(path)
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    // A link whose target is written with `/` leads nowhere.
    let target: PathBuf = target.components().collect();
    let made = match link.with_file_name(&target).is_dir() {
        true => symlink_dir(target, link),
        false => symlink_file(target, link),
    };
    made.map_err(|error| {
        let why = format!("{error}; symbolic links need Developer Mode on Windows");
        io::Error::new(error.kind(), why)
    })
}

pub fn identity(path: &Path) -> Option<impl Eq + Hash + use<>> {
    same_file::Handle::from_path(path).ok()
}

/// The standard library cannot tell, so it may have.
pub fn has_other_names(_: &Metadata) -> bool {
    true
}

pub fn stamp(metadata: &Metadata) -> [u64; 5] {
    let attributes = metadata.file_attributes().into();
    if metadata.is_dir() {
        return [attributes, 0, 0, 0, 0];
    }
    let (created, written) = (metadata.creation_time(), metadata.last_write_time());
    [attributes, metadata.len(), created, written, 0]
}

/// Each user has a temporary folder of their own.
pub fn private_folder(prefix: &str) -> io::Result<TempDir> {
    TempDir::with_prefix(prefix)
}
