use std::fs::{File, Metadata, TryLockError};
use std::hash::Hash;
use std::io::{self, Seek, SeekFrom};
use std::os::windows::fs::{FileExt, MetadataExt, OpenOptionsExt, symlink_dir, symlink_file};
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

/// `File::try_lock` would keep readers out too, and a file opened to append cannot be shortened.
pub fn open_locked(path: &Path) -> Result<File, TryLockError> {
    const FILE_SHARE_READ: u32 = 1;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let mut options = File::options();
    options.read(true).write(true).create(true);
    let opened = options.share_mode(FILE_SHARE_READ).open(path);
    let at_end = opened.and_then(|mut file| file.seek(SeekFrom::End(0)).map(|_| file));
    at_end.map_err(|error| match error.raw_os_error() {
        Some(ERROR_SHARING_VIOLATION) => TryLockError::WouldBlock,
        _ => TryLockError::Error(error),
    })
}

pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.seek_read(&mut buffer[filled..], offset + filled as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            length => filled += length,
        }
    }
    Ok(())
}
