//! A documentation site, read as its generator reads it. None of the site's code is run.

mod built;
mod definitions;
mod find;
mod folder;
mod follow;
mod generator;
mod generators;
mod ids;
mod index;
mod layout;
mod meant;
mod page;
mod slips;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::Document;
use super::file::join;
use super::format::Format;
use super::root::is_within;
use super::syntax::Syntax;
pub use generator::Choice;
use generator::Generator;
pub use index::Index;
use layout::Layout;
use page::Page;

/// Its paths are from the top: the repository, or else the folder in which the site was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    #[serde(with = "generator::by_name")]
    generator: &'static Generator,
    /// The corpus.
    prefix: String,
    layout: Layout,
    /// Where the top is on disk. A stored corpus does not know.
    #[serde(skip)]
    top: Option<PathBuf>,
    #[serde(skip)]
    syntax: OnceLock<Arc<Syntax>>,
}

impl Site {
    /// As `generator` in the settings takes it.
    pub fn generator(&self) -> &'static str {
        self.generator.name
    }

    /// Where the site's own configuration says that it is published.
    pub fn url(&self) -> Option<&str> {
        self.layout.url.as_deref()
    }

    pub(super) fn detached(self) -> Self {
        Self { top: None, ..self }
    }

    /// A path of the corpus, from the top.
    fn source(&self, path: &str) -> String {
        join(&self.prefix, path).unwrap_or_default()
    }

    /// Whether a file or folder of the corpus is among the generator's own copies of pages.
    pub(super) fn is_backup(&self, path: &str) -> bool {
        let mut folders = self.layout.backups.iter();
        folders.any(|folder| is_within(&self.source(path), folder))
    }

    /// Whether a file of the corpus lies among the site's pages.
    pub(super) fn publishes(&self, path: &str) -> bool {
        self.layout.mount_of(&self.source(path)).is_some()
    }

    pub(super) fn has_other_page(&self, path: &str) -> bool {
        let source = self
            .generator
            .is_other_page(path)
            .then(|| self.source(path));
        let Some((source, (mount, path))) = source
            .as_ref()
            .and_then(|it| Some((it, self.layout.mount_of(it)?)))
        else {
            return false;
        };
        // Layouts and partials have no address.
        let (layout, text, document) = (&self.layout, "", &Document::default());
        !(self.generator.addresses)(&Page {
            source,
            path,
            mount,
            layout,
            text,
            document,
        })
        .is_empty()
    }

    pub(super) fn syntax(&self, format: Format) -> Arc<Syntax> {
        match self.generator.formats.contains(&format) {
            true => Arc::clone(self.syntax.get_or_init(|| {
                Arc::new(Syntax {
                    reads_unused_definitions: true,
                    ..(self.generator.syntax)()
                })
            })),
            false => Syntax::of(format),
        }
    }

    /// The corpus, from the folder of pages that holds it.
    pub(super) fn subfolder(&self) -> Option<&str> {
        self.layout.mount_of(&self.prefix).map(|(_, path)| path)
    }

    /// The folder of pages that holds the whole corpus, on disk.
    pub(super) fn content_folder(&self) -> Option<PathBuf> {
        let mut mounts = self.layout.pages.iter();
        let mount = mounts.find(|mount| is_within(&self.prefix, &mount.folder))?;
        folder::on_disk(self.top.as_ref()?, &mount.folder)
    }
}
