use std::fs::{File, Metadata};
use std::hash::Hash;
use std::io;
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::path::{Path, PathBuf};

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
