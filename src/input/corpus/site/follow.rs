//! Follows a link by the lookups that its generator lists. No generator is named here.

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::folder::on_disk;
use super::generator::{Base, Lookup};
use super::index::{Id, Index};
use super::page::{is_index, stem_of};
use crate::input::corpus::file::{Content, folder_of, join};
use crate::input::corpus::link::Form;
use crate::input::corpus::resolve::fold;
use crate::input::corpus::root::below;
use crate::input::corpus::{Link, LinkKind, Target, format};

/// Bounds the work for a fragment that thousands of pages include.
const MAX_INCLUDERS: usize = 16;

enum Found {
    Entry(Id),
    /// A file that is not in the index, by its path from the top.
    OnDisk(String),
    /// A redirect, or a list that the generator makes.
    Known,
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
            Found::Known => None,
        }
    }

    fn lookups(&self, link: &Link) -> impl Iterator<Item = &Lookup> {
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

    fn follow(&self, page: Id, link: &Link) -> Target<'_> {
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
                Found::Known => return true,
            };
            !self.site.generator.is_confined || link.form == Form::Include || self.is_served(source)
        };
        let find = |name: &str| {
            let mut lookups = self.lookups(link);
            lookups.find_map(|lookup| self.look_up(*lookup, page, name).filter(is_allowed))
        };
        // A name may itself hold `#`, `?` or `%`.
        let (found, anchor) = match &*name {
            "" => (Some(Found::Entry(page)), &*anchor),
            name if name == target => (find(name), ""),
            name => find(name).map_or_else(|| (find(target), ""), |found| (Some(found), &anchor)),
        };
        let is_left_to_plugin = || {
            let mut patterns = self.plugin_links.iter();
            patterns.any(|(form, pattern)| *form == link.form && pattern.is_match(target))
        };
        match found {
            Some(Found::Entry(id)) if anchor.is_empty() || !self.entries[id].is_page => {
                self.target(id)
            }
            Some(Found::Entry(id)) => match self.has_id(id, anchor) {
                Some(true) => self.target(id),
                has_id => match self.by_label.get(&*fold(anchor)) {
                    Some(&labelled) if name.is_empty() => self.target(labelled),
                    _ if has_id.is_none() || is_left_to_plugin() => {
                        Target::Unchecked(self.target(id).file())
                    }
                    _ => {
                        (self.target(id).file()).map_or(Target::NoAnchorElsewhere, Target::NoAnchor)
                    }
                },
            },
            Some(Found::OnDisk(_) | Found::Known) => Target::Elsewhere,
            None if self.names_page(link) && self.probably_meant(link).is_none() => {
                Target::Unchecked(None)
            }
            None if is_left_to_plugin()
                || self.is_built(page, link, &name)
                || self.may_be_generated(page, link, &name) =>
            {
                Target::Unchecked(None)
            }
            None => Target::Missing,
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

    fn look_up(&self, lookup: Lookup, page: Id, name: &str) -> Option<Found> {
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
                named(name).or_else(|| named(format::without_markdown_extension(name)))
            }
            Lookup::Label => entry(self.by_label.get(&*fold(name))),
        }
    }

    /// What a path can mean, from the top.
    fn paths(&self, base: Base, page: Id, name: &str) -> Vec<String> {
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

    fn file(&self, source: String) -> Option<Found> {
        if let Some(&id) = self.by_source.get(&source) {
            return Some(Found::Entry(id));
        }
        let top = self.site.top.as_ref()?;
        // Most candidates do not exist, and one call to the system shows that.
        let exists = top.join(&source).is_file() && on_disk(top, &source).is_some();
        exists.then_some(Found::OnDisk(source))
    }

    /// The address that a browser asks for. `None` if it lies above the site's root.
    fn address(&self, page: Id, name: &str) -> Option<String> {
        let entry = &self.entries[page];
        let joined = match name.strip_prefix('/') {
            Some(absolute) => join(
                "",
                below(absolute, &self.site.layout.base).unwrap_or(absolute),
            )?,
            None => {
                let by_path = || {
                    self.site
                        .layout
                        .mount_of(&entry.source)
                        .map(|(_, path)| path)
                };
                join(folder_of(entry.address.as_deref().or_else(by_path)?), name)?
            }
        };
        Some(match name.ends_with('/') && !joined.is_empty() {
            true => joined + "/",
            false => joined,
        })
    }

    fn at_address(&self, address: &str) -> Option<Found> {
        let folder = address
            .strip_suffix("index.html")
            .or(address.strip_suffix("index"));
        let folder = folder.filter(|it| it.is_empty() || it.ends_with('/'));
        let bare = folder.unwrap_or(address).trim_end_matches('/');
        // Hosts add a missing `/` or `.html`, and serve a folder's index.
        let mut spellings = vec![address.to_owned(), bare.to_owned(), format!("{bare}/")];
        spellings.push(join(bare, "index.html")?);
        spellings.extend((bare == address).then(|| format!("{bare}.html")));
        let keys = || spellings.iter().map(|spelling| self.key(spelling));
        let page = keys().find_map(|key| self.by_address.get(&*key).copied().map(Found::Entry));
        page.or_else(|| {
            keys()
                .any(|key| self.known.contains(&*key))
                .then_some(Found::Known)
        })
        .or_else(|| {
            let files = spellings.iter().filter(|spelling| !spelling.ends_with('/'));
            files
                .dedup()
                .find_map(|spelling| self.copied_file(spelling))
        })
    }

    /// A file that the build copies to this address.
    fn copied_file(&self, address: &str) -> Option<Found> {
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
