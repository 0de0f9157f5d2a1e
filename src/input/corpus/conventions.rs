//! What decides, beside the files themselves, how a corpus is read and where its links lead.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use globset::GlobSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::file::File;
use super::format::{self, Format};
use super::link::Form;
use super::root::{below, marked_root};
use super::settings::globs;
use super::site::Site;
use super::syntax::{Reading, Syntax};
use super::{Corpus, Link, LinkKind, Settings, Snapshot, Target};
use crate::base::path::slashed;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conventions {
    /// Only `.md` and `.markdown` files are pages, and their front matter is YAML.
    #[serde(skip)]
    is_version_1: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<Site>,
    #[serde(skip_serializing_if = "Option::is_none")]
    site_url: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ignore_links: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excluded: Vec<String>,
    /// By document and target, for a stored corpus: what files outside it decided.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    answers: BTreeMap<String, BTreeMap<String, Answer>>,
    #[serde(skip)]
    ignored: OnceLock<GlobSet>,
    #[serde(skip)]
    wider: Vec<Wider>,
}

/// A folder around the corpus, or the corpus with what is excluded, in which links resolve too.
#[derive(Clone, Debug)]
struct Wider {
    root: PathBuf,
    /// Of the corpus, from `root`.
    prefix: String,
    corpus: OnceLock<Corpus>,
}

/// A `Target` that owns its path.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Answer {
    File(String),
    NoAnchor(String),
    Elsewhere,
    NoAnchorElsewhere,
    Unchecked(Option<String>),
    Missing,
}

impl Conventions {
    pub fn of(root: &Path, settings: &Settings, site: Option<Site>, excluded: Vec<String>) -> Self {
        let around = marked_root(root).filter(|around| *around != root);
        let wider = ((!excluded.is_empty())
            .then_some(root)
            .into_iter()
            .chain(around))
        .map(|wider| Wider {
            root: wider.to_owned(),
            prefix: root.strip_prefix(wider).map(slashed).unwrap_or_default(),
            corpus: OnceLock::new(),
        });
        Self {
            site,
            site_url: settings.site_url.as_deref().map(Arc::from),
            ignore_links: settings.ignore_links.clone(),
            wider: wider.collect(),
            excluded,
            ..Self::default()
        }
    }

    pub fn version_1() -> Self {
        Self {
            is_version_1: true,
            ..Self::default()
        }
    }

    /// `None` for a file that is no document.
    pub fn reading(&self, path: &str) -> Option<Reading> {
        let (_, format) = format::split(path)?;
        let syntax = match &self.site {
            _ if self.is_version_1 => (format == Format::Markdown).then(|| {
                Arc::new(Syntax {
                    lacks_toml: true,
                    ..Syntax::default()
                })
            })?,
            Some(site) if site.publishes(path) => site.syntax(format),
            _ => Syntax::of(format),
        };
        Some(Reading {
            syntax,
            site_url: self.site_url.clone(),
        })
    }

    /// A page in a format that is not read.
    pub fn is_other_page(&self, path: &str) -> bool {
        let is_of_site = || {
            self.site
                .as_ref()
                .is_some_and(|site| site.has_other_page(path))
        };
        !self.is_version_1
            && !format::is_markdown(path)
            && (format::is_other_markup(path) || is_of_site())
    }

    pub fn ignores(&self, target: &str) -> bool {
        let patterns = self
            .ignored
            .get_or_init(|| globs(&self.ignore_links).unwrap_or_default());
        let name = target.split(['#', '?']).next().unwrap_or_default();
        patterns.is_match(target) || patterns.is_match(name)
    }

    pub fn answer(&self, from: &str, link: &Link) -> Option<Target<'_>> {
        Some(match self.answers.get(from)?.get(&answer_key(link))? {
            Answer::File(path) => Target::File(path),
            Answer::NoAnchor(path) => Target::NoAnchor(path),
            Answer::Elsewhere => Target::Elsewhere,
            Answer::NoAnchorElsewhere => Target::NoAnchorElsewhere,
            Answer::Unchecked(path) => Target::Unchecked(path.as_deref()),
            Answer::Missing => Target::Missing,
        })
    }
}

fn answer_key(link: &Link) -> String {
    let kind = match (link.field, link.kind, link.form) {
        (Some(field), ..) => field,
        (_, LinkKind::Wiki | LinkKind::Reference, _) => "wiki",
        _ if link.is_unused => "unused",
        (.., Form::Markdown) => "markdown",
        (.., Form::Html) => "html",
        (.., Form::Address) => "address",
        (.., Form::Source) => "source",
        (.., Form::Include) => "include",
        (.., Form::Label) => "label",
    };
    format!("{kind} {}", link.target)
}

impl Corpus {
    /// Where a link leads that names nothing in the snapshot.
    pub(super) fn resolve_wider(&self, from: &str, link: &Link) -> Target<'_> {
        let found = self.0.conventions.wider.iter().find_map(|wider| {
            let corpus = wider.corpus.get_or_init(|| Self::load_outline(&wider.root));
            let from = super::file::join(&wider.prefix, from)?;
            let own = |path| self.path(below(path, &wider.prefix)?);
            match corpus.resolve(&from, link) {
                Target::Missing => None,
                Target::File(path) => Some(own(path).map_or(Target::Elsewhere, Target::File)),
                Target::NoAnchor(path) => {
                    Some(own(path).map_or(Target::NoAnchorElsewhere, Target::NoAnchor))
                }
                _ => Some(Target::Elsewhere),
            }
        });
        found.unwrap_or(Target::Missing)
    }

    /// Its path from each root above it: a site's content folder, a vault, or the folder of the
    /// settings.
    pub fn paths_from_outer_roots(&self) -> Vec<&str> {
        let conventions = &self.0.conventions;
        let marked = conventions.wider.iter().map(|wider| &*wider.prefix);
        let all = marked.chain(conventions.site.as_ref().and_then(Site::subfolder));
        all.filter(|path| !path.is_empty()).unique().collect()
    }

    /// Whether it is ordinary Markdown without a site or settings, as format version 1 has it.
    pub fn is_plain(&self) -> bool {
        let conventions = &self.0.conventions;
        let is_new = |file: &Arc<File>| {
            let has_toml = || {
                file.text()
                    .is_some_and(|text| text.trim_ascii_start().starts_with("+++"))
            };
            format::split(&file.path)
                .is_some_and(|(_, format)| format != Format::Markdown || has_toml())
        };
        conventions.is_version_1
            || (conventions.site.is_none()
                && conventions.site_url.is_none()
                && conventions.ignore_links.is_empty()
                && conventions.excluded.is_empty()
                && conventions.wider.is_empty()
                && conventions.answers.is_empty()
                && !self.0.files.iter().any(is_new)
                && self.other_pages().next().is_none())
    }

    /// The conventions, with the answers that a copy needs once it is away from the folder. No text
    /// from outside the corpus is among them.
    pub(super) fn conventions_to_store(&self) -> Conventions {
        let mut stored = Conventions::clone(&self.0.conventions);
        if stored.site.is_none() && stored.wider.is_empty() {
            return stored;
        }
        stored.wider.clear();
        stored.site = stored.site.map(Site::detached);
        let copy = Self::new(Snapshot {
            files: self.0.files.clone(),
            conventions: stored.clone().into(),
            is_vault: self.0.is_vault,
            ..Snapshot::default()
        });
        for from in self.documents() {
            for link in self.document(from).iter().flat_map(|it| &it.links) {
                let answer = match self.resolve(from, link) {
                    target if target == copy.resolve(from, link) => continue,
                    Target::File(path) => Answer::File(path.into()),
                    Target::NoAnchor(path) => Answer::NoAnchor(path.into()),
                    Target::Elsewhere => Answer::Elsewhere,
                    Target::NoAnchorElsewhere => Answer::NoAnchorElsewhere,
                    Target::Unchecked(path) => Answer::Unchecked(path.map(Into::into)),
                    Target::Missing => Answer::Missing,
                };
                let answers = stored.answers.entry(from.to_owned()).or_default();
                answers.insert(answer_key(link), answer);
            }
        }
        stored
    }
}
