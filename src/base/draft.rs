//! A folder that appears whole or not at all.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::platform;

const SUFFIX: &str = ".fanaudit-draft";

/// Is written under a hidden name, then moved into place. What an interrupted process leaves under
/// that name, the next draft of the same folder removes.
pub struct Draft {
    target: PathBuf,
    hidden: PathBuf,
    lock: Option<File>,
}

impl Draft {
    /// Whether the path is unused, or a folder with nothing in it but an earlier draft.
    pub fn can_become(target: &Path) -> bool {
        let is_empty = |entries: fs::ReadDir| entries.flatten().all(|it| it.file_name() == SUFFIX);
        target.symlink_metadata().is_err() || fs::read_dir(target).is_ok_and(is_empty)
    }

    pub fn begin(target: &Path) -> Result<Self> {
        // A folder that exists is kept: it may be a mount point, or where the user's shell is.
        let hidden = if target.is_dir() {
            target.join(SUFFIX)
        } else {
            let name = target.file_name().unwrap_or_default();
            target.with_file_name(OsString::from_iter([".".as_ref(), name, SUFFIX.as_ref()]))
        };
        fs::create_dir_all(&hidden)?;
        let lock = match platform::open_locked(&hidden.join("lock")) {
            Err(TryLockError::WouldBlock) => bail!("another fanaudit is writing it"),
            locked => Some(locked?),
        };
        let draft = Self {
            target: target.to_owned(),
            hidden,
            lock,
        };
        if draft.path().exists() {
            fs::remove_dir_all(draft.path())?;
        }
        fs::create_dir(draft.path())?;
        Ok(draft)
    }

    /// Where to write what the folder is to hold.
    pub fn path(&self) -> PathBuf {
        self.hidden.join("content")
    }

    pub fn publish(self) -> Result<()> {
        (self.move_into_place()).with_context(|| format!("cannot write {}", self.target.display()))
    }

    fn move_into_place(&self) -> io::Result<()> {
        if !Self::can_become(&self.target) {
            return Err(io::ErrorKind::DirectoryNotEmpty.into());
        }
        if !self.target.is_dir() {
            return fs::rename(self.path(), &self.target);
        }
        let entries: Vec<_> = fs::read_dir(self.path())?.collect::<io::Result<_>>()?;
        (entries.iter()).try_for_each(|it| fs::rename(it.path(), self.target.join(it.file_name())))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.path());
        // Windows removes no file that is locked.
        self.lock.take();
        let _ = fs::remove_file(self.hidden.join("lock"));
        let _ = fs::remove_dir(&self.hidden);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_takes_nothing_from_another_writer() {
        let dir = tempfile::tempdir().unwrap();
        let target = dir.path().join("out");
        let draft = Draft::begin(&target).unwrap();
        fs::write(draft.path().join("a"), "draft").unwrap();
        assert!(Draft::begin(&target).is_err() && draft.path().join("a").exists());

        fs::create_dir(&target).unwrap();
        fs::write(target.join("a"), "mine").unwrap();
        assert!(draft.publish().is_err());
        assert_eq!(fs::read_to_string(target.join("a")).unwrap(), "mine");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }
}
