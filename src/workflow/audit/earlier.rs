//! The corpus as it was at a commit. It is laid out on disk and loaded like the present one, since
//! what a link leads to also depends on hidden files and on the rest of the repository.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use tempfile::TempDir;

use crate::base::path::is_hidden;
use crate::base::platform;
use crate::input::corpus::{Corpus, Overrides, Settings};
use crate::input::git::{self, Kind, Tracked};

/// A larger file outside the corpus is no page or configuration, and only its name is restored.
const MAX_OUTSIDE_BYTES: u64 = 1 << 20;

pub struct Earlier {
    pub corpus: Corpus,
    /// The submodules that changed, and whose earlier commit is not at hand.
    pub lost_submodules: Vec<PathBuf>,
    /// The corpus looks here for what it leaves out.
    _scratch: TempDir,
}

impl Earlier {
    pub fn load(dir: &Path, commit: &str, present: &Corpus) -> Result<Self> {
        let scratch =
            platform::private_folder("earlier-").context("cannot create a scratch folder")?;
        let prefix = PathBuf::from(git::prefix(dir));
        let dir = dunce::canonicalize(dir)?;
        let top = dir.ancestors().nth(prefix.iter().count()).unwrap_or(&dir);
        let below_root: PathBuf = top.components().filter(is_name).collect();
        let layout = Layout {
            top,
            // As deep as the repository, so that a link which leaves it stays in the scratch folder.
            copy: scratch.path().join(below_root),
            prefix,
            reads_outside: !present.is_plain(),
        };
        let root = layout.copy.join(&layout.prefix);
        fs::create_dir_all(&root)?;
        // The search for settings and for a site ends here.
        fs::create_dir_all(layout.copy.join(".git"))?;
        // A vault's mark is often kept out of git, so the present one counts too.
        present.mark_vault(&root)?;
        let tree = Tree::at(top, commit)?;
        let links = tree.files.par_iter().map(|file| {
            let link = layout.write(file);
            link.with_context(|| {
                format!("cannot restore {} of commit {commit}", file.path.display())
            })
        });
        // Links come last, so that nothing is written through one.
        for Link { path, target } in links.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            if path.symlink_metadata().is_err() {
                platform::symlink(&target, &path)?;
            }
        }
        // A change that mends the settings must not fail for what they were.
        let flags = &present.settings().flags;
        let flags = Overrides {
            without_file: flags.without_file || Settings::of(&root, flags).is_err(),
            ..flags.clone()
        };
        Ok(Self {
            corpus: Corpus::load_with(&root, &flags)?,
            lost_submodules: tree.lost_submodules,
            _scratch: scratch,
        })
    }
}

/// The files of a commit and of its submodules.
#[derive(Default)]
struct Tree {
    files: Vec<File>,
    lost_submodules: Vec<PathBuf>,
}

struct File {
    /// From the top.
    path: PathBuf,
    /// The top of the repository or submodule that has its object.
    repository: PathBuf,
    tracked: Tracked,
    is_changed: bool,
}

impl Tree {
    fn at(top: &Path, commit: &str) -> Result<Self> {
        let mut tree = Self::default();
        tree.add(top, Path::new(""), commit)?;
        Ok(tree)
    }

    fn add(&mut self, top: &Path, folder: &Path, commit: &str) -> Result<()> {
        let repository = top.join(folder);
        let differences = git::differences(&repository, commit)?.into_iter();
        let changed: HashSet<_> = differences.filter_map(|it| it.then).collect();
        for tracked in git::files_at(&repository, commit)? {
            let (path, is_changed) = (folder.join(&tracked.path), changed.contains(&tracked.path));
            ensure!(
                path.components().all(|part| is_name(&part)),
                "{} of commit {commit} leaves the repository",
                path.display()
            );
            if tracked.kind == Kind::Submodule {
                let is_restored = top.join(&path).join(".git").exists()
                    && self.add(top, &path, &tracked.object).is_ok();
                if is_changed && !is_restored {
                    self.lost_submodules.push(path.clone());
                }
            }
            self.files.push(File {
                path,
                repository: repository.clone(),
                tracked,
                is_changed,
            });
        }
        Ok(())
    }
}

fn is_name(part: &Component) -> bool {
    matches!(part, Component::Normal(_))
}

struct Layout<'a> {
    top: &'a Path,
    copy: PathBuf,
    /// Of the corpus, from the top.
    prefix: PathBuf,
    /// Links resolve by pages and configuration around the corpus.
    reads_outside: bool,
}

struct Link {
    path: PathBuf,
    target: PathBuf,
}

impl Layout<'_> {
    /// An unchanged file is taken from the working tree, where git's filters have been at work.
    fn write(&self, file: &File) -> Result<Option<Link>> {
        let (name, is_changed) = (&file.path, file.is_changed);
        let (present, path) = (self.top.join(name), self.copy.join(name));
        let kind = match present.symlink_metadata() {
            _ if is_changed => file.tracked.kind,
            // A sparse checkout lacks it on both sides.
            Err(_) => return Ok(None),
            Ok(found) if found.is_symlink() => Kind::Symlink,
            Ok(found) if found.is_dir() => Kind::Submodule,
            Ok(_) => Kind::File,
        };
        fs::create_dir_all(path.parent().unwrap_or(&self.copy))?;
        let content = || git::content(&file.repository, &file.tracked.object);
        match kind {
            Kind::Symlink => {
                let target = match is_changed {
                    true => PathBuf::from(&*String::from_utf8_lossy(&content()?)),
                    false => fs::read_link(present)?,
                };
                let inside = target.strip_prefix(self.top).map(|it| self.copy.join(it));
                let target = inside.unwrap_or(target);
                return Ok(Some(Link { path, target }));
            }
            _ if path.is_dir() => {}
            Kind::Submodule => fs::create_dir_all(path)?,
            _ if !self.is_read(name) => fs::write(path, "")?,
            _ if is_changed => {
                platform::create(&path, kind == Kind::Program)?.write_all(&content()?)?;
            }
            // What cannot be opened is no text on either side.
            _ if fs::File::open(&present).is_err() => fs::write(path, b"\xff\0")?,
            _ => drop(fs::copy(present, path)?),
        }
        Ok(None)
    }

    /// Of any other file, only the name matters.
    fn is_read(&self, name: &Path) -> bool {
        let is_left_out = |part: &OsStr| is_hidden(part) && part != ".gitignore";
        let is_large = || {
            self.top
                .join(name)
                .metadata()
                .is_ok_and(|it| it.len() > MAX_OUTSIDE_BYTES)
        };
        (name.strip_prefix(&self.prefix)).is_ok_and(|inside| !inside.iter().any(is_left_out))
            || name.ends_with(Settings::FILE)
            || (self.reads_outside && !is_large())
    }
}
