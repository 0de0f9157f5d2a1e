//! Follows a link by the lookups that its generator lists. No generator is named here.

use std::borrow::Cow;

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::folder::on_disk;
use super::generator::{Base, Lookup};
use super::index::{Id, Index};
use super::page::{is_index, stem_of};
use crate::input::corpus::file::{Content, folder_of, join};
use crate::input::corpus::link::{Form, is_external};
use crate::input::corpus::resolve::fold;
use crate::input::corpus::root::below;
use crate::input::corpus::{Link, LinkKind, Target, format};

/// Bounds the work for a fragment that thousands of pages include.
const MAX_INCLUDERS: usize = 16;
/// Ends a ring of redirects.
const MAX_REDIRECTS: usize = 8;

pub(super) enum Found<'a> {
    Entry(Id),
    /// A file that is not in the index, by its path from the top.
    OnDisk(String),
    /// A list that the generator makes, or the like.
    Known,
    Redirect {
        from: &'a str,
        to: &'a str,
    },
}

/// What a link names, and the parts of its target, decoded.
pub(super) struct Located<'a> {
    pub found: Option<Found<'a>>,
    pub name: Cow<'a, str>,
    pub anchor: Cow<'a, str>,
}

impl Index {
    /// Whether the generator has a meaning for this link. If not, it resolves as in any folder.
    pub fn follows(&self, link: &Link) -> bool {
        match link.kind {
            _ if link.field.is_some() => false,
            LinkKind::Wiki => !self.site.generator.wikilinks.is_empty(),
            _ => true,
        }
    }

    pub fn has_wikilinks(&self) -> bool {
        self.site.layout.has_wikilinks
    }

    /// `is_ignored` is asked about the address of a link that leads nowhere.
    pub fn resolve(
        &self,
        from: &str,
        link: &Link,
        is_ignored: impl Fn(&str) -> bool,
    ) -> Target<'_> {
        let Some(&page) = self.by_source.get(&self.site.source(from)) else {
            return Target::Missing;
        };
        let own = self.follow(page, link);
        if !own.is_broken() {
            return own;
        } else if link.is_unused && !self.build_uses(page, link) {
            return Target::Unchecked(None);
        }
        // The links of a fragment are read in the pages that include it.
        let includers = self.entries[page].included_by.iter().take(MAX_INCLUDERS);
        let mut there = includers.map(|&page| self.follow(page, link));
        let address = self
            .address(page, &link.target)
            .map(|address| format!("/{address}"));
        match there.find(|target| !target.is_broken()) {
            Some(target) => target,
            None if address.is_some_and(|it| is_ignored(&it)) => Target::Unchecked(own.file()),
            None => own,
        }
    }

    /// The path from the top of what an include names.
    pub(super) fn included(&self, page: Id, name: &str) -> Option<String> {
        let mut lookups = self.site.generator.includes.iter();
        match lookups.find_map(|lookup| self.look_up(*lookup, page, name))? {
            Found::Entry(id) => Some(self.entries[id].source.clone()),
            Found::OnDisk(source) => Some(source),
            Found::Known | Found::Redirect { .. } => None,
        }
    }

    pub(super) fn lookups(&self, link: &Link) -> impl Iterator<Item = &Lookup> {
        let generator = self.site.generator;
        let (own, added): (_, &[_]) = match link.form {
            _ if link.kind == LinkKind::Wiki => (generator.wikilinks, &[]),
            Form::Markdown => (generator.markdown, &self.site.layout.lookups),
            Form::Html => (generator.html, &[]),
            Form::Address => (&[Lookup::RootAddress], &[]),
            Form::Source => (generator.sources, &[]),
            Form::Include => (generator.includes, &[]),
            Form::Label => (&[Lookup::Label], &[]),
        };
        own.iter().chain(added)
    }

    pub(super) fn locate<'a>(&'a self, page: Id, link: &'a Link) -> Located<'a> {
        let target = &*link.target;
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let (written, anchor) = target.split_once('#').unwrap_or((target, ""));
        let (name, anchor) = (
            decode(written.split('?').next().unwrap_or_default()),
            decode(anchor),
        );
        let is_allowed = |found: &Found| {
            let source = match found {
                Found::Entry(id) => &self.entries[*id].source,
                Found::OnDisk(source) => source,
                Found::Known | Found::Redirect { .. } => return true,
            };
            !self.site.generator.is_confined || link.form == Form::Include || self.is_served(source)
        };
        let find = |name: &str| {
            let mut lookups = self.lookups(link);
            lookups.find_map(|lookup| self.look_up(*lookup, page, name).filter(is_allowed))
        };
        // A name may itself hold `#`, `?` or `%`.
        let (found, anchor) = match &*name {
            "" => (Some(Found::Entry(page)), anchor),
            name if name == target => (find(name), "".into()),
            name => find(name).map_or_else(|| (find(target), "".into()), |it| (Some(it), anchor)),
        };
        let found = found.map(|found| match anchor.is_empty() {
            true => found,
            false => self.past_redirects(found, &anchor),
        });
        Located {
            found,
            name,
            anchor,
        }
    }

    /// Where a browser looks for the anchor. It stays a redirect if the sources do not show that.
    fn past_redirects<'a>(&'a self, mut found: Found<'a>, anchor: &str) -> Found<'a> {
        for _ in 0..MAX_REDIRECTS {
            let Found::Redirect { from, to } = found else {
                break;
            };
            // The redirect has an anchor of its own, which takes the place of the link's.
            if to.contains('#') || self.redirects_anchor(from, anchor) {
                return Found::Known;
            }
            let next = (!to.is_empty() && !is_external(LinkKind::Markdown, to))
                .then(|| self.at_address(&self.address_from(Some(from), to)?));
            match next.flatten() {
                Some(next) => found = next,
                None => break,
            }
        }
        found
    }

    fn redirects_anchor(&self, address: &str, anchor: &str) -> bool {
        (self.known).contains_key(&*self.key(&format!("{address}#{anchor}")))
    }

    fn follow(&self, page: Id, link: &Link) -> Target<'_> {
        let located = self.locate(page, link);
        let (name, anchor) = (&*located.name, &*located.anchor);
        let is_left_to_plugin = || {
            let mut patterns = self.plugin_links.iter();
            patterns.any(|(form, pattern)| *form == link.form && pattern.is_match(&link.target))
        };
        let is_slip = || self.meant(page, link, &located).is_some();
        match located.found {
            Some(Found::Entry(id)) if anchor.is_empty() || !self.entries[id].is_page => {
                self.target(id)
            }
            Some(Found::Entry(id)) => match self.has_id(id, anchor) {
                Some(true) => self.target(id),
                _ if (self.entries[id].address.iter())
                    .any(|it| self.redirects_anchor(it, anchor)) =>
                {
                    self.target(id)
                }
                has_id => match self.by_label.get(&*fold(anchor)) {
                    Some(&labelled) if name.is_empty() => self.target(labelled),
                    _ if (has_id.is_none() || is_left_to_plugin()) && !is_slip() => {
                        Target::Unchecked(self.target(id).file())
                    }
                    _ => {
                        (self.target(id).file()).map_or(Target::NoAnchorElsewhere, Target::NoAnchor)
                    }
                },
            },
            Some(Found::Redirect { .. }) if !anchor.is_empty() => Target::Unchecked(None),
            Some(_) => Target::Elsewhere,
            None => {
                let may_be_made = self.names_page(link)
                    || is_left_to_plugin()
                    || self.is_built(page, link, name)
                    || self.may_be_generated(page, link, name);
                match may_be_made && !is_slip() {
                    true => Target::Unchecked(None),
                    false => Target::Missing,
                }
            }
        }
    }

    fn target(&self, id: Id) -> Target<'_> {
        let entry = &self.entries[id];
        match &entry.file.content {
            _ if !entry.is_in_corpus => Target::Elsewhere,
            Content::Symlink(target) => Target::File(target),
            _ => Target::File(&entry.file.path),
        }
    }

    fn is_served(&self, source: &str) -> bool {
        let layout = &self.site.layout;
        let mut mounts = layout.pages.iter().chain(&layout.statics);
        mounts.any(|mount| below(source, &mount.folder).is_some())
    }

    fn is_built(&self, page: Id, link: &Link, name: &str) -> bool {
        let Some(top) = self.site.top.as_ref().filter(|_| format::is_markdown(name)) else {
            return false;
        };
        let mut sources = self.lookups(link).flat_map(|lookup| match lookup {
            Lookup::File(base) | Lookup::Page(base) => self.paths(*base, page, name),
            _ => Vec::new(),
        });
        sources.any(|source| self.built.has(top, &source))
    }

    /// Whether the link is to an address that the build may make, or that lies beside the site.
    fn may_be_generated(&self, page: Id, link: &Link, name: &str) -> bool {
        let mut lookups = self.lookups(link);
        let is_address = lookups.any(|it| matches!(it, Lookup::Address | Lookup::RootAddress));
        let is_generated = |address: String| {
            let bare = address
                .strip_suffix(".html")
                .unwrap_or(address.trim_end_matches('/'));
            self.generated.is_match(&address) || self.generated.is_match(bare)
        };
        is_address
            && !format::is_markdown(name)
            && self.address(page, name).is_none_or(is_generated)
    }

    fn look_up(&self, lookup: Lookup, page: Id, name: &str) -> Option<Found<'_>> {
        let entry = |id: Option<&Id>| id.copied().map(Found::Entry);
        match lookup {
            Lookup::Address => self.at_address(&self.address(page, name)?),
            Lookup::RootAddress => self.at_address(&self.address(page, &format!("/{name}"))?),
            Lookup::File(base) => self
                .paths(base, page, name)
                .into_iter()
                .find_map(|it| self.file(it)),
            Lookup::Page(base) => self.paths(base, page, name).into_iter().find_map(|path| {
                let stem = format::without_markdown_extension(&path);
                entry(self.by_stem.get(&*self.key(stem)))
            }),
            Lookup::Bundle => {
                let is_bundle = is_index(stem_of(&self.entries[page].source));
                (is_bundle && !format::is_markdown(name))
                    .then(|| self.look_up(Lookup::File(Base::Here), page, name))?
            }
            Lookup::Name => {
                let named = |name: &str| entry(self.by_name.get(&*self.key(name)));
                (named(name).or_else(|| named(format::without_markdown_extension(name))))
                    .or_else(|| named(&format!("{name}/")))
            }
            Lookup::Label => entry(self.by_label.get(&*fold(name))),
        }
    }

    /// What a path can mean, from the top.
    pub(super) fn paths(&self, base: Base, page: Id, name: &str) -> Vec<String> {
        let (layout, source) = (&self.site.layout, &self.entries[page].source);
        for (alias, folder) in &layout.aliases {
            if let Some(rest) = name.strip_prefix(alias) {
                return join(folder, rest).into_iter().collect();
            }
        }
        let own = layout.mount_of(source);
        let mounts = own.map(|(mount, _)| mount).into_iter().chain(&layout.pages);
        let folders: Vec<String> = match base {
            Base::Here if name.starts_with('/') => Vec::new(),
            Base::Here => {
                let fallback =
                    own.and_then(|(mount, path)| join(mount.fallback.as_ref()?, folder_of(path)));
                [folder_of(source).to_owned()]
                    .into_iter()
                    .chain(fallback)
                    .collect()
            }
            Base::Root if !name.starts_with('/') => Vec::new(),
            Base::Content if name.starts_with('.') => Vec::new(),
            Base::Root | Base::Content => mounts.map(|mount| mount.folder.clone()).collect(),
            Base::Search => layout.search.clone(),
        };
        folders
            .iter()
            .filter_map(|folder| join(folder, name))
            .collect()
    }

    fn file(&self, source: String) -> Option<Found<'_>> {
        if let Some(&id) = self.by_source.get(&source) {
            return Some(Found::Entry(id));
        }
        let top = self.site.top.as_ref()?;
        // Most candidates do not exist, and one call to the system shows that.
        let exists = top.join(&source).is_file() && on_disk(top, &source).is_some();
        exists.then_some(Found::OnDisk(source))
    }

    /// The address that a browser asks for. `None` if it lies above the site's root.
    pub(super) fn address(&self, page: Id, name: &str) -> Option<String> {
        let entry = &self.entries[page];
        let by_path = || Some(self.site.layout.mount_of(&entry.source)?.1);
        self.address_from(entry.address.as_deref().or_else(by_path), name)
    }

    fn address_from(&self, own: Option<&str>, name: &str) -> Option<String> {
        let joined = match name.strip_prefix('/') {
            Some(absolute) => join(
                "",
                below(absolute, &self.site.layout.base).unwrap_or(absolute),
            )?,
            None => join(folder_of(own?), name)?,
        };
        Some(match name.ends_with('/') && !joined.is_empty() {
            true => joined + "/",
            false => joined,
        })
    }

    fn at_address(&self, address: &str) -> Option<Found<'_>> {
        let spellings = spellings_of(address)?;
        let keys = || spellings.iter().map(|spelling| self.key(spelling));
        let page = keys().find_map(|key| self.by_address.get(&*key).copied().map(Found::Entry));
        page.or_else(|| {
            let (from, to) = keys().find_map(|key| self.known.get_key_value(&*key))?;
            Some(
                to.as_ref()
                    .map_or(Found::Known, |to| Found::Redirect { from, to }),
            )
        })
        .or_else(|| {
            let files = spellings.iter().filter(|spelling| !spelling.ends_with('/'));
            files
                .dedup()
                .find_map(|spelling| self.copied_file(spelling))
        })
    }

    /// A file that the build copies to this address.
    fn copied_file(&self, address: &str) -> Option<Found<'_>> {
        let (layout, endings) = (&self.site.layout, self.site.generator.built_files);
        let in_mount =
            |mount: &super::layout::Mount| join(&mount.folder, below(address, &mount.address)?);
        let among_pages = layout
            .pages
            .iter()
            .filter(|_| !format::is_markdown(address));
        let mut sources = among_pages.chain(&layout.statics).filter_map(in_mount);
        sources.find_map(|source| {
            let mut endings = [""].iter().chain(endings);
            endings.find_map(|ending| self.file(format!("{source}{ending}")))
        })
    }
}

/// Hosts add a missing `/` or `.html`, and serve a folder's index.
pub(super) fn spellings_of(address: &str) -> Option<Vec<String>> {
    let folder = address
        .strip_suffix("index.html")
        .or(address.strip_suffix("index"));
    let folder = folder.filter(|it| it.is_empty() || it.ends_with('/'));
    let bare = folder.unwrap_or(address).trim_end_matches('/');
    let mut spellings = vec![address.to_owned(), bare.to_owned(), format!("{bare}/")];
    spellings.push(join(bare, "index.html")?);
    spellings.extend((bare == address).then(|| format!("{bare}.html")));
    Some(spellings)
}
