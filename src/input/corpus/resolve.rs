//! Finds the file that a link names.

use std::borrow::Cow;
use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::file::{Content, File, folder_of, join, name_of};
use super::format::{self, is_markdown, without_markdown_extension};
use super::link::{Form, is_template};
use super::notebook::{folder_for_field, is_in_raw_folder};
use super::site::Index;
use super::{Corpus, Link, LinkKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    File(&'a str),
    /// The file exists, but the anchor does not.
    NoAnchor(&'a str),
    /// A folder, or something that the snapshot leaves out: hidden, ignored or outside the root.
    Elsewhere,
    /// A page that the snapshot leaves out exists, but the anchor does not.
    NoAnchorElsewhere,
    /// Only the site's build can tell, or the settings ignore it. The file may be known.
    Unchecked(Option<&'a str>),
    Missing,
}

impl<'a> Target<'a> {
    pub fn file(self) -> Option<&'a str> {
        match self {
            Self::File(path) | Self::NoAnchor(path) => Some(path),
            Self::Unchecked(path) => path,
            Self::Elsewhere | Self::NoAnchorElsewhere | Self::Missing => None,
        }
    }

    pub fn is_broken(self) -> bool {
        matches!(
            self,
            Self::NoAnchor(_) | Self::NoAnchorElsewhere | Self::Missing
        )
    }
}

/// Positions of files, by every ending of their folded path that starts at a folder boundary.
/// Markdown files are listed without their extension.
#[derive(Debug)]
pub struct Names(HashMap<String, Vec<usize>>);

/// Positions of documents, by folded `title` and `aliases`.
#[derive(Debug)]
pub struct Titles(HashMap<String, usize>);

/// Names match whatever their letter case and Unicode composition.
pub fn fold(name: &str) -> Cow<'_, str> {
    if !name.is_ascii() {
        name.to_lowercase().nfc().collect::<String>().into()
    } else if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name.into()
    }
}

impl Corpus {
    /// What a link in the document `from` leads to.
    pub fn resolve(&self, from: &str, link: &Link) -> Target<'_> {
        let conventions = &self.0.conventions;
        if let Some(answer) = conventions.answer(from, link) {
            return answer;
        }
        let rooted = self.rooted(from, link);
        let local = rooted.as_ref().unwrap_or(link);
        let index = self.index_for(from, rooted.is_some());
        let target = match index {
            _ if is_template(&link.target) => Target::Unchecked(None),
            Some(index) if index.follows(local) => {
                index.resolve(from, local, |it| conventions.ignores(it))
            }
            _ => match self.resolve_in_folder(from, local) {
                Target::Missing => self.resolve_wider(from, local),
                found => found,
            },
        };
        // To most generators `[[name]]` is plain text, unless a plugin says otherwise.
        let may_be_text = || {
            let lacks_wikilinks = |index: &Index| !index.follows(link) && !index.has_wikilinks();
            link.kind == LinkKind::Wiki
                && link.field.is_none()
                && !self.0.is_vault
                && index.is_some_and(lacks_wikilinks)
        };
        match target.is_broken() && (may_be_text() || conventions.ignores(&link.target)) {
            true => Target::Unchecked(target.file()),
            false => target,
        }
    }

    /// The page or anchor that a broken link on a site probably means.
    pub fn probably_meant(&self, from: &str, link: &Link) -> Option<String> {
        let rooted = self.rooted(from, link);
        self.index_for(from, rooted.is_some())?
            .probably_meant(from, rooted.as_ref().unwrap_or(link))
    }

    /// Whether a link to a missing page opens an empty one.
    pub fn makes_its_page(&self, from: &str, link: &Link) -> bool {
        (self.index_for(from, false)).is_some_and(|index| index.names_page(link))
    }

    /// Whether a link passes only because it makes its own page, which had a file in `earlier`.
    pub fn has_lost_its_page(&self, from: &str, link: &Link, earlier: &Self) -> bool {
        let has_file = |it: &Self| it.site_index().is_some_and(|it| it.has_file_named(link));
        self.makes_its_page(from, link)
            && !self.resolve(from, link).is_broken()
            && !self.0.conventions.ignores(&link.target)
            && has_file(earlier)
            && !has_file(self)
    }

    /// An absolute link to the site's own URL, as one from its root.
    fn rooted(&self, from: &str, link: &Link) -> Option<Link> {
        let path = self.file(from)?.reading.as_ref()?.own_path(&link.target)?;
        Some(Link {
            target: format!("/{}", path.trim_start_matches('/')),
            span: link.span.clone(),
            form: Form::Address,
            ..*link
        })
    }

    /// `None` if the link is not read as part of a site.
    fn index_for(&self, from: &str, is_rooted: bool) -> Option<&Index> {
        (is_rooted || self.site()?.publishes(from)).then(|| self.site_index())?
    }

    fn site_index(&self) -> Option<&Index> {
        let conventions = &self.0.conventions;
        let site = conventions.site.as_ref()?;
        let make = || Index::new(site, &self.0.files, conventions);
        Some(self.0.site_index.get_or_init(make))
    }

    /// By the conventions of plain folders and vaults.
    fn resolve_in_folder(&self, from: &str, link: &Link) -> Target<'_> {
        let (name, anchor) = link.target.split_once('#').unwrap_or((&link.target, ""));
        let (name, anchor) = match link.kind {
            LinkKind::Markdown => {
                let name = name.split_once('?').map_or(name, |(name, _)| name);
                (decode(name), decode(anchor))
            }
            _ => (name.trim_end().into(), anchor.trim().into()),
        };
        let found = match &*name {
            "" => self.file(from),
            name => self.find(from, name, link),
        };
        let Some(file) = found else {
            // The name itself may hold `#`, `?` or `%`.
            return match self.find(from, &link.target, link) {
                Some(file) => Target::File(&file.path),
                None if self.exists_elsewhere(from, &name, link) => Target::Elsewhere,
                None => Target::Missing,
            };
        };
        let lacks_anchor = !anchor.is_empty()
            && (file.document().zip(file.text()))
                .is_some_and(|(document, text)| !document.has_anchor(text, &anchor, link.kind));
        if lacks_anchor && file.document().is_some_and(|it| it.is_partly_generated) {
            Target::Unchecked(Some(&file.path))
        } else if lacks_anchor {
            Target::NoAnchor(&file.path)
        } else {
            Target::File(&file.path)
        }
    }

    fn find(&self, from: &str, name: &str, link: &Link) -> Option<&File> {
        let home = self.folder_for_stem(from, link);
        // A note is no evidence for itself, and does not supersede itself.
        let is_other = |file: &&File| link.field.is_none() || file.path != from;
        let fits = |file: &&File| {
            let is_in = |home| file.path.starts_with(home) && !is_in_raw_folder(&file.path);
            is_other(file) && (!is_markdown(&file.path) || home.is_none_or(is_in))
        };
        let by_path = || self.at_path(from, name).filter(fits);
        let by_name = || self.by_name(from, name, link.field, fits);
        let in_vault = || self.is_in_vault(from).then(by_name)?;
        let file = match link.kind {
            LinkKind::Markdown => by_path()
                .or_else(|| self.page_at(from, name).filter(fits))
                .or_else(in_vault),
            // A finding note may share its stem with the experiment that it derives from.
            _ if link.field.is_some() && !name.contains('/') => by_name().or_else(by_path),
            _ => by_path().or_else(by_name),
        };
        let file = match link.kind {
            LinkKind::Markdown => file?,
            // GitHub's wikis and Foam save the page `Tide table` as `Tide-table.md`.
            _ => (file.or_else(|| self.by_title(name).filter(fits)))
                .or_else(|| self.by_name(from, &name.replace(' ', "-"), link.field, fits))?,
        };
        match &file.content {
            Content::Symlink(target) => self.file(target).filter(is_other),
            _ => Some(file),
        }
    }

    /// In a vault, Markdown links too may give a name alone. Many vaults are published without
    /// their `.obsidian` folder, so a note's own wikilinks count as well.
    fn is_in_vault(&self, path: &str) -> bool {
        self.0.is_vault
            || (self.file(path).and_then(File::document)).is_some_and(|note| note.has_wikilinks)
    }

    /// The file at a path from the document's folder or from the root, `.md` being optional.
    pub(super) fn at_path(&self, from: &str, name: &str) -> Option<&File> {
        let exact = |path: &str| self.file(path).or_else(|| self.file(&format!("{path}.md")));
        let folded = |path: &str| {
            let depth = path.matches('/').count();
            let mut files = self.ending_in(path);
            files.find(|file| file.path.matches('/').count() == depth)
        };
        (paths(from, name).find_map(|path| exact(&path)))
            .or_else(|| paths(from, name).find_map(|path| folded(&path)))
    }

    /// The document behind a site generator's address: `setup.html`, or a folder's index.
    fn page_at(&self, from: &str, name: &str) -> Option<&File> {
        match name.strip_suffix(".html") {
            Some(page) => self.at_path(from, page),
            None => ["README.md", "index.md", "_index.md", "index.mdx"]
                .iter()
                .find_map(|index| self.at_path(from, &format!("{name}/{index}"))),
        }
    }

    /// A file anywhere whose path ends in `name`: where the field points, or else the nearest.
    fn by_name(
        &self,
        from: &str,
        name: &str,
        field: Option<&str>,
        fits: impl Fn(&&File) -> bool,
    ) -> Option<&File> {
        /// Bounds the work for names such as `index`, which a large corpus has in every folder.
        const MAX_CANDIDATES: usize = 64;
        let home = field
            .and_then(folder_for_field)
            .map_or(folder_of(from), |home| home.trim_end_matches('/'));
        if name.starts_with('/') || is_relative(name) {
            return None;
        }
        let at_home = join(home, name).and_then(|path| self.at_path("", &path));
        at_home
            .filter(|file| file.path != from && fits(file))
            .or_else(|| {
                let candidates = self.ending_in(name).take(MAX_CANDIDATES).filter(&fits);
                candidates.min_by_key(|file| {
                    let shared = file.path.split('/').zip(from.split('/'));
                    let shared = shared.take_while(|(a, b)| a == b).count();
                    (file.path == from, usize::MAX - shared, file.path.len())
                })
            })
    }

    fn ending_in(&self, name: &str) -> impl Iterator<Item = &File> + use<'_> {
        let names = self.0.names.get_or_init(|| {
            let mut names: HashMap<String, Vec<usize>> = HashMap::new();
            for (position, file) in self.0.files.iter().enumerate() {
                let path = fold(without_markdown_extension(&file.path));
                let starts = path.match_indices('/').map(|(slash, _)| slash + 1);
                for start in starts.chain([0]) {
                    let ending = path[start..].to_owned();
                    names.entry(ending).or_default().push(position);
                }
            }
            Names(names)
        });
        let positions = names.0.get(&*fold(without_markdown_extension(name)));
        let files = positions
            .into_iter()
            .flatten()
            .map(|&position| &*self.0.files[position]);
        // `a.md` does not name `a.mdx`, although it does name the template that makes it.
        let is_mdx = |path: &str| Some(format::split(path)?.1 == format::Format::Mdx);
        let wanted = is_mdx(name);
        files.filter(move |file| {
            let is_page = file.reading.is_some()
                || !is_markdown(&file.path)
                || matches!(file.content, Content::Symlink(_));
            is_page && wanted.is_none_or(|wanted| is_mdx(&file.path) == Some(wanted))
        })
    }

    fn by_title(&self, name: &str) -> Option<&File> {
        let titles = self.0.titles.get_or_init(|| {
            let mut titles = HashMap::new();
            for (position, file) in self.0.files.iter().enumerate() {
                let Some(document) = file.document() else {
                    continue;
                };
                let fields = ["title", "aliases", "alias"].map(|name| document.field(name));
                let values = fields.into_iter().flatten().flat_map(|field| &field.values);
                for title in values.map(|value| &*value.text) {
                    let title = fold(title.trim()).into_owned();
                    titles.entry(title).or_insert(position);
                }
            }
            Titles(titles)
        });
        Some(&self.0.files[*titles.0.get(&*fold(name))?])
    }

    pub(super) fn has_folder(&self, path: &str) -> bool {
        path.is_empty() || !self.files_under(&format!("{path}/")).is_empty()
    }

    fn exists_elsewhere(&self, from: &str, name: &str, link: &Link) -> bool {
        let in_home = self
            .folder_for_stem(from, link)
            .map(|home| format!("/{home}{name}"));
        let name = in_home.as_deref().unwrap_or(name);
        if paths(from, name).any(|path| self.has_folder(&path)) {
            return true;
        }
        let Some(root) = &self.0.origin else {
            return join(folder_of(from), name).is_none() && !name_of(name).is_empty();
        };
        let exists = |folder| {
            let (folder, name) = (root.join(folder), name.trim_start_matches('/'));
            // On Windows, a drive or a server would replace the folder, and a server be contacted.
            if matches!(
                std::path::Path::new(name).components().next(),
                Some(std::path::Component::Prefix(_))
            ) {
                return false;
            }
            let paths = [folder.join(name), folder.join(format!("{name}.md"))];
            let own = root.join(from);
            paths
                .iter()
                .any(|path| path.canonicalize().is_ok_and(|real| real != own))
        };
        starting_folders(from, name).any(exists)
    }
}

fn decode(encoded: &str) -> Cow<'_, str> {
    percent_decode_str(encoded).decode_utf8_lossy()
}

/// What `name` can mean: a path from the document's folder, then one from the root.
fn paths<'a>(from: &'a str, name: &'a str) -> impl Iterator<Item = String> + 'a {
    starting_folders(from, name).filter_map(move |folder| join(folder, name))
}

fn starting_folders<'a>(from: &'a str, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let beside = (!name.starts_with('/')).then(|| folder_of(from));
    beside.into_iter().chain((!is_relative(name)).then_some(""))
}

fn is_relative(name: &str) -> bool {
    name.starts_with("./") || name.starts_with("../")
}
