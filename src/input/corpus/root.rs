//! Where a corpus starts, and which of its documents a command was asked about.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::load::real_folder;
use super::site::{Choice, Site};
use super::{Corpus, Overrides, Settings, VAULT_FOLDER};
use crate::base::path::slashed;

pub fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| it.join(".git").exists())
}

/// The highest folder whose settings can apply: the top of the repository or, without one, the
/// current folder if it lies above.
pub fn top_of(folder: &Path) -> PathBuf {
    let current = || {
        std::fs::canonicalize(".")
            .ok()
            .filter(|it| folder.starts_with(it))
    };
    let top = repository_of(folder).map(Path::to_owned).or_else(current);
    top.unwrap_or_else(|| folder.to_owned())
}

/// The nearest folder, from this one up, that is marked as the root of some notes.
pub fn marked_root(folder: &Path) -> Option<&Path> {
    let top = top_of(folder);
    folder.ancestors().find(|it| {
        let has_settings = it.starts_with(&top) && it.join(Settings::FILE).is_file();
        let is_vault = it.join(VAULT_FOLDER).is_dir();
        has_settings || (is_vault && repository_of(folder).is_none_or(|top| it.starts_with(top)))
    })
}

/// What the paths and flags of a command come to.
pub struct Chosen {
    pub root: PathBuf,
    pub corpus: Corpus,
    pub selection: Selection,
}

impl Chosen {
    pub fn load(paths: &[PathBuf], root: Option<&Path>, flags: &Overrides) -> Result<Self> {
        let (root, selection) = Selection::of(paths, root)?;
        Ok(Self {
            corpus: Corpus::load_with(&root, flags)?,
            root,
            selection,
        })
    }
}

/// Files and folders of a corpus, by path from its root. None at all means the whole of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Selection(Vec<String>);

impl Selection {
    /// The folder to load for these paths, and where they are in it. One folder is its own root.
    fn of(paths: &[PathBuf], root: Option<&Path>) -> Result<(PathBuf, Self)> {
        if let ([only], None) = (paths, root)
            && !only.is_file()
        {
            return Ok((only.clone(), Self::default()));
        }
        let real = |path: &PathBuf| {
            std::fs::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let real: Vec<_> = paths.iter().map(real).collect::<Result<_>>()?;
        let real_root = root.map_or_else(|| root_around(&real), real_folder)?;
        let inside = |path: &PathBuf| {
            let relative = path.strip_prefix(&real_root).map(slashed);
            relative
                .with_context(|| format!("{} is outside {}", path.display(), real_root.display()))
        };
        let selection = Self(real.iter().map(inside).collect::<Result<_>>()?);
        Ok((
            root.unwrap_or(dunce::simplified(&real_root)).to_owned(),
            selection,
        ))
    }

    pub fn is_whole(&self) -> bool {
        self.0.is_empty()
    }

    pub fn holds(&self, path: &str) -> bool {
        self.is_whole() || self.0.iter().any(|chosen| is_within(path, chosen))
    }

    /// Refuses a selection without a document, since it would pass any gate.
    pub fn check(&self, corpus: &Corpus) -> Result<()> {
        let mut documents = corpus.documents().chain(corpus.unread_documents());
        ensure!(
            self.is_whole() || documents.any(|path| self.holds(path)),
            "no Markdown document that is not hidden, ignored or excluded is among: {}",
            self.0.join(", ")
        );
        Ok(())
    }
}

/// Whether a path is `folder` itself or lies in it.
pub fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

/// A path as seen from a folder that holds it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// A site's content folder, a marked root, or else the repository or the current folder.
fn root_around(paths: &[PathBuf]) -> Result<PathBuf> {
    let mut folders = paths.first().into_iter().flat_map(|path| path.ancestors());
    let common = folders.find(|it| it.is_dir() && paths.iter().all(|path| path.starts_with(it)));
    let common = common.context("the paths have no folder in common")?;
    let content =
        Site::find(common, Choice::Guess, &mut Vec::new())?.and_then(|it| it.content_folder());
    let marked = || marked_root(common).map(Path::to_owned);
    Ok(content.or_else(marked).unwrap_or_else(|| top_of(common)))
}
