//! Tells which files of a folder were changed or opened: by inotify on Linux, and
//! otherwise, for changes only, by comparing the whole folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::system::file::stamp;

pub struct Watch {
    folders: BTreeSet<PathBuf>,
    #[cfg(target_os = "linux")]
    changes: Option<inotify::Events>,
    #[cfg(target_os = "linux")]
    opens: Option<inotify::Events>,
    stamps: BTreeSet<Stamp>,
}

/// A path, whether it is a folder, and its `stamp`.
type Stamp = (PathBuf, bool, [u64; 5]);

impl Watch {
    pub fn start(root: &Path) -> Self {
        let stamps = stamps(root);
        let folders = stamps.iter().filter(|(_, is_folder, _)| *is_folder);
        let folders: BTreeSet<_> = folders.map(|(path, ..)| path.clone()).collect();
        Self {
            #[cfg(target_os = "linux")]
            changes: inotify::Events::start(&folders, inotify::CHANGES),
            #[cfg(target_os = "linux")]
            opens: None,
            folders,
            stamps,
        }
    }

    pub fn covers_folder(&self, path: &Path) -> bool {
        self.folders.contains(path)
    }

    /// The paths changed since the last call, or `None` if track was lost.
    pub fn changes(&mut self, root: &Path) -> Option<BTreeSet<PathBuf>> {
        #[cfg(target_os = "linux")]
        if let Some(events) = &self.changes {
            return events.drain();
        }
        let before = std::mem::replace(&mut self.stamps, stamps(root));
        let differing = before.symmetric_difference(&self.stamps);
        Some(differing.map(|(path, ..)| path.clone()).collect())
    }

    /// The paths opened since the last call, or `None` if they are not known.
    pub fn opened(&mut self) -> Option<BTreeSet<PathBuf>> {
        #[cfg(target_os = "linux")]
        match &self.opens {
            Some(events) => return events.drain(),
            None => self.opens = inotify::Events::start(&self.folders, inotify::OPENS),
        }
        None
    }
}

fn stamps(root: &Path) -> BTreeSet<Stamp> {
    let entries = WalkDir::new(root).into_iter().flatten();
    let stamps = entries.filter_map(|entry| {
        let found = entry.path().symlink_metadata().ok()?;
        Some((entry.into_path(), found.is_dir(), stamp(&found)))
    });
    stamps.collect()
}

#[cfg(target_os = "linux")]
mod inotify {
    use std::collections::{BTreeSet, HashMap};
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::PathBuf;

    use rustix::fs::inotify::{CreateFlags, Reader, WatchFlags, add_watch, init};
    use rustix::io::Errno;

    pub const OPENS: WatchFlags = WatchFlags::OPEN;
    pub const CHANGES: WatchFlags = WatchFlags::MODIFY
        .union(WatchFlags::ATTRIB)
        .union(WatchFlags::CLOSE_WRITE)
        .union(WatchFlags::CREATE)
        .union(WatchFlags::DELETE)
        .union(WatchFlags::MOVE);

    pub struct Events {
        queue: OwnedFd,
        folders: HashMap<i32, PathBuf>,
    }

    impl Events {
        /// `None` when the user's allowance of watches is spent.
        pub fn start(folders: &BTreeSet<PathBuf>, kinds: WatchFlags) -> Option<Self> {
            let queue = init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            let folders = (folders.iter())
                .map(|path| Some((add_watch(&queue, path, kinds).ok()?, path.clone())))
                .collect::<Option<_>>()?;
            Some(Self { queue, folders })
        }

        pub fn drain(&self) -> Option<BTreeSet<PathBuf>> {
            let mut buffer = [MaybeUninit::uninit(); 8192];
            let mut reader = Reader::new(&self.queue, &mut buffer);
            let mut paths = BTreeSet::new();
            loop {
                let event = match reader.next() {
                    Err(Errno::AGAIN) => return Some(paths),
                    event => event.ok()?,
                };
                // The last event of a queue that overflowed names no folder.
                let mut path = self.folders.get(&event.wd())?.clone();
                path.extend(event.file_name().map(|n| OsStr::from_bytes(n.to_bytes())));
                paths.insert(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_seen_without_inotify_too() {
        let dir = tempfile::tempdir().unwrap();
        let path = |name| dir.path().join(name);
        for name in ["kept", "grown", "removed"] {
            std::fs::write(path(name), "a").unwrap();
        }
        let mut watch = Watch::start(dir.path());
        #[cfg(target_os = "linux")]
        drop(watch.changes.take());
        std::fs::write(path("grown"), "ab").unwrap();
        std::fs::write(path("new"), "a").unwrap();
        std::fs::remove_file(path("removed")).unwrap();

        let changed = ["grown", "new", "removed"].map(path).into();
        assert_eq!(watch.changes(dir.path()), Some(changed));
        assert_eq!(watch.changes(dir.path()), Some(BTreeSet::new()));
    }
}
