//! Takes the snapshot of a folder.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::conventions::Conventions;
use super::file::{Binary, Content, File};
use super::listing::{MAX_FILES, list};
use super::syntax::Reading;
use super::{Corpus, Overrides, Settings, Site, Snapshot, VAULT_FOLDER};
use crate::base::path::slashed;
use crate::base::platform::{identity, is_executable};
use crate::base::text;

/// A larger file is kept by name, like a binary one.
const MAX_FILE_BYTES: u64 = 32 << 20;
/// How much of a file shows whether it can be text.
const HEAD_BYTES: u64 = 64 << 10;
const MAX_TEXT_BYTES: u64 = 2 << 30;

impl Corpus {
    /// Reads every file that is not hidden, named by a `.gitignore` in the folder, or excluded by
    /// the folder's settings.
    pub fn load(dir: &Path) -> Result<Self> {
        Self::load_with(dir, &Overrides::default())
    }

    pub fn load_with(dir: &Path, flags: &Overrides) -> Result<Self> {
        let settings = &Settings::of(dir, flags)?;
        let root = real_folder(dir)?;
        let mut notices = Vec::new();
        let site = Site::find(&root, settings.generator, &mut notices)?;
        let mut listing = list(&root, &|path, is_folder| {
            settings.excludes(&root.join(path), is_folder)
                || site.as_ref().is_some_and(|site| site.is_backup(path))
        })?;
        let conventions = Conventions::of(&root, settings, site, listing.excluded);
        listing.files.par_sort_unstable();
        let text_bytes = AtomicU64::new(0);
        let read = listing.files.into_par_iter().map(|path| {
            let reading = conventions.reading(&path);
            let (file, notice) = read_file(&root, path, reading);
            let length = file.text().map_or(0, str::len) as u64;
            ensure!(
                text_bytes.fetch_add(length, Ordering::Relaxed) + length <= MAX_TEXT_BYTES,
                "{} holds over {} GiB of text; name what is not needed in a .gitignore",
                dir.display(),
                MAX_TEXT_BYTES >> 30
            );
            Ok((file, notice))
        });
        let (mut files, unread): (Vec<_>, Vec<_>) = read.collect::<Result<_>>()?;
        notices.extend(listing.notices);
        notices.extend(unread.into_iter().flatten());

        let plain = Self::new(Snapshot {
            files: files.clone(),
            ..Snapshot::default()
        });
        for path in listing.symlinks {
            match plain.symlink_target(&root, &path) {
                Ok(target) => files.push(File::new(path, Content::Symlink(target), false, None)),
                Err(why) => notices.push(format!("skipped {path}: a symbolic link {why}")),
            }
        }
        notices.sort();
        Ok(Self::new(Snapshot {
            files,
            skipped: listing.skipped,
            is_vault: root.join(VAULT_FOLDER).is_dir(),
            origin: Some(root),
            conventions: conventions.into(),
            settings: settings.clone().into(),
            notices,
            ..Snapshot::default()
        }))
    }

    /// The documents of a folder and the names of its other files, read on one thread.
    pub(super) fn load_outline(root: &Path) -> Self {
        let conventions = Conventions::default();
        let file = |path: String| match conventions.reading(&path) {
            Some(reading) => read_file(root, path, Some(reading)).0,
            None => File::new(path, Content::Binary(Binary::default()), false, None),
        };
        Self::new(Snapshot {
            files: files_in(root).into_iter().map(file).collect(),
            is_vault: root.join(VAULT_FOLDER).is_dir(),
            origin: Some(root.to_owned()),
            ..Snapshot::default()
        })
    }

    fn symlink_target(&self, root: &Path, path: &str) -> Result<String, &'static str> {
        let real = root.join(path).canonicalize();
        let real = real.map_err(|_| "that leads nowhere")?;
        let inside = real.strip_prefix(root);
        let target = inside.map_err(|_| "that leads outside the corpus")?;
        let target = slashed(target);
        if root.join(path).starts_with(&real) {
            Err("to a folder that holds it")
        } else if self.file(&target).is_some() || self.has_folder(&target) {
            Ok(target)
        } else {
            Err("to something hidden or ignored")
        }
    }
}

pub(super) fn real_folder(dir: &Path) -> Result<PathBuf> {
    let cannot_read = || format!("cannot read the corpus {}", dir.display());
    let root = dir.canonicalize().with_context(cannot_read)?;
    ensure!(root.is_dir(), "{} is not a folder", dir.display());
    fs::read_dir(&root).with_context(cannot_read)?;
    Ok(root)
}

/// Of a folder outside the corpus, in order. If it cannot be listed, links into it are reported.
pub fn files_in(folder: &Path) -> Vec<String> {
    let mut files = list(folder, &|_, _| false).unwrap_or_default().files;
    files.sort_unstable();
    files
}

/// A file that cannot be read as text keeps its name, so that links to it still resolve.
pub(super) fn read_file(
    root: &Path,
    path: String,
    reading: Option<Reading>,
) -> (Arc<File>, Option<String>) {
    let source = root.join(&path);
    let (text, executable, trouble) = match read_bytes(&source) {
        Err(error) => (None, false, Some(error.to_string())),
        Ok((None, executable)) => {
            let why = format!("it is over {} MiB", MAX_FILE_BYTES >> 20);
            (None, executable, Some(why))
        }
        Ok((Some(bytes), executable)) => {
            let text = text::decode(&bytes);
            let why = (text.is_none() && reading.is_some())
                .then(|| "it is not UTF-8 text; save it as UTF-8".to_owned());
            (text, executable, why)
        }
    };
    let notice = trouble.map(|why| format!("did not read {path}: {why}"));
    let content = match text {
        Some(text) => Content::Text(text),
        None => Content::Binary(Binary {
            source: Some(source),
            sha256: OnceLock::new(),
        }),
    };
    (File::new(path, content, executable, reading), notice)
}

/// The bytes as far as they can be text, unless there are too many, and whether the file is executable.
fn read_bytes(path: &Path) -> io::Result<(Option<Vec<u8>>, bool)> {
    let file = fs::File::open(path)?;
    let metadata = file.metadata()?;
    let executable = is_executable(&metadata);
    if metadata.len() > MAX_FILE_BYTES {
        return Ok((None, executable));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let mut file = file.take(metadata.len());
    file.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
    // A zero byte is no text, except in UTF-16, so the rest of an image need not be read.
    if file.limit() > 0 && (!bytes.contains(&0) || encoding_rs::Encoding::for_bom(&bytes).is_some())
    {
        file.read_to_end(&mut bytes)?;
    }
    Ok((Some(bytes), executable))
}

/// Fails if `secret` is inside the corpus at `root`, or a symbolic or hard link there leads to
/// it. Hidden and ignored files count too. Neither path has to exist yet.
pub fn refuse_reachable(root: &Path, secret: &Path) -> Result<()> {
    let (real_root, real_secret) = (real_path(root)?, real_path(secret)?);
    let (shown, corpus) = (secret.display(), root.display());
    let name_is_inside = match std::path::absolute(secret)?.parent() {
        Some(folder) if secret.is_symlink() => real_path(folder)?.starts_with(&real_root),
        _ => false,
    };
    if name_is_inside || real_secret.starts_with(&real_root) {
        bail!("{shown} is inside the corpus {corpus}, where auditors could read it; move it out");
    }
    let secret_identity = identity(secret);
    let walk = walkdir::WalkDir::new(&real_root).follow_links(true);
    let mut seen = std::collections::HashSet::new();
    let entries = walk.into_iter().filter_entry(|entry| {
        // Many links to one folder must not multiply the walk.
        !entry.file_type().is_dir()
            || identity(entry.path()).is_some_and(|folder| seen.insert(folder))
    });
    for entry in entries.take(2 * MAX_FILES) {
        // A link whose target does not exist yet shows up as an error with a path.
        let path = match &entry {
            Ok(entry) => Some(entry.path()),
            Err(error) => error.path(),
        };
        let Some(path) = path else { continue };
        let is_same_file = secret_identity.is_some() && identity(path) == secret_identity;
        if is_same_file || links_towards(path, &real_secret) {
            let link = path.strip_prefix(&real_root).unwrap_or(path).display();
            bail!("{shown} can be reached from the corpus {corpus} by the link {link}; remove it");
        }
    }
    Ok(())
}

fn links_towards(path: &Path, secret: &Path) -> bool {
    path.is_symlink() && real_path(path).is_ok_and(|target| secret.starts_with(target))
}

/// Like `canonicalize`, for a path whose last parts need not exist.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    const MAX_LINKS: u32 = 40;
    fn follow(path: &Path, links: &mut u32) -> PathBuf {
        let mut real = PathBuf::new();
        for part in path.components() {
            if part == std::path::Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if let Ok(target) = fs::read_link(&real)
                && *links < MAX_LINKS
            {
                *links += 1;
                real.pop();
                real = follow(&real.join(target), links);
            }
        }
        real
    }
    let absolute = std::path::absolute(path);
    let absolute = absolute.with_context(|| format!("cannot resolve {:?}", path.display()))?;
    Ok(follow(&absolute, &mut 0))
}
