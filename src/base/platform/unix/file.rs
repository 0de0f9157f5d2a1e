use std::fs::{self, File, Metadata, Permissions, TryLockError};
use std::hash::Hash;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::TempDir;

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

/// Like `File::create`, for a file that may have to be executable.
pub fn create(path: &Path, executable: bool) -> io::Result<File> {
    let mode = if executable { 0o777 } else { 0o666 };
    let mut options = File::options();
    options.write(true).create(true).truncate(true).mode(mode);
    options.open(path)
}

/// Make links after what they lead to: Windows has to know whether that is a folder.
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Equal for all paths that lead to one file or folder.
pub fn identity(path: &Path) -> Option<impl Eq + Hash + use<>> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.dev(), metadata.ino()))
}

/// Whether a hard link leads to the same file.
pub fn has_other_names(metadata: &Metadata) -> bool {
    metadata.nlink() > 1
}

/// Differs after a change of permissions and, for a file, after any other change.
pub fn stamp(metadata: &Metadata) -> [u64; 5] {
    let mode = metadata.mode().into();
    if metadata.is_dir() {
        return [mode, 0, 0, 0, 0];
    }
    let [seconds, nanos] = [metadata.ctime(), metadata.ctime_nsec()].map(i64::cast_unsigned);
    [mode, metadata.ino(), metadata.len(), seconds, nanos]
}

/// A temporary folder that no other user can open.
pub fn private_folder(prefix: &str) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(Permissions::from_mode(0o700));
    builder.prefix(prefix).tempdir()
}

/// Opens or makes a file that no other fanaudit can open so until it is dropped or the process
/// dies. Anyone may read it meanwhile. Writes go to its end, unless the file was last read short of
/// that; `truncate` shortens it.
pub fn open_locked(path: &Path) -> Result<File, TryLockError> {
    let mut options = File::options();
    let opened = options.read(true).append(true).create(true).open(path);
    let file = opened.map_err(TryLockError::Error)?;
    file.try_lock().map(|()| file)
}

/// Several threads may read one file at once.
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}
