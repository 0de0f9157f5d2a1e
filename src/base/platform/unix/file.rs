use std::fs::{self, File, Metadata};
use std::hash::Hash;
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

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
