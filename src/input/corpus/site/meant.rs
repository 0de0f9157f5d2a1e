//! What a link probably means, where it is nearly the name of something that exists. Such a link is
//! reported even if the build might make its target, or naming a page makes it.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::follow::{Found, Located, spellings_of};
use super::generator::Lookup;
use super::index::{Id, Index};
use super::slips::{FEWEST_LETTERS, Names, Slip, Words, letters};
use crate::input::corpus::format::without_markdown_extension;
use crate::input::corpus::link::Form;
use crate::input::corpus::resolve::fold;
use crate::input::corpus::{Link, LinkKind};

/// Where naming a page makes it, new names are the rule. Only a page with this many links to it
/// makes a real word beside its name a slip.
const WELL_USED: usize = 10;

/// What a link is compared with. Each part is built when a link first needs it.
#[derive(Debug, Default)]
pub struct Existing {
    words: OnceLock<Words>,
    uses: OnceLock<HashMap<String, Use>>,
    names: OnceLock<Names>,
    labels: OnceLock<Names>,
    addresses: OnceLock<Names>,
    sources: OnceLock<Names>,
    stems: OnceLock<Names>,
}

/// Of a name that makes its page.
#[derive(Debug)]
struct Use {
    links: usize,
    as_written: String,
}

impl Index {
    /// Whether the link makes its page, if there is none. A path names a file, and makes nothing.
    pub fn names_page(&self, link: &Link) -> bool {
        let is_path = || {
            let (folder, name) = link.target.rsplit_once('/').unwrap_or_default();
            ["/", "./", "../"]
                .iter()
                .any(|it| link.target.starts_with(it))
                || (link.kind == LinkKind::Markdown
                    && link.form == Form::Markdown
                    && !folder.contains('.')
                    && name.contains('.'))
        };
        self.site.generator.makes_named_pages
            && matches!(link.form, Form::Markdown | Form::Source)
            && !is_path()
    }

    /// Whether some file has the link's target as its name or alias.
    pub fn has_file_named(&self, link: &Link) -> bool {
        self.by_name.contains_key(&*self.key(&link.target))
    }

    /// For a link whose page or anchor was not found.
    pub fn probably_meant(&self, from: &str, link: &Link) -> Option<String> {
        let page = self.by_source.get(&self.site.source(from));
        let page = *page.filter(|_| self.follows(link))?;
        self.meant(page, link, &self.locate(page, link))
    }

    pub(super) fn meant(&self, page: Id, link: &Link, located: &Located) -> Option<String> {
        let Located {
            found,
            name,
            anchor,
        } = located;
        let meant = match found {
            None if letters(name) < FEWEST_LETTERS => None,
            None if self.names_page(link) => self.page_meant(link),
            None => (self.lookups(link)).find_map(|it| self.meant_by(*it, page, name, link)),
            Some(Found::Entry(id)) => {
                let key = self.id_key(anchor);
                let own = (self.ids_like(*id, &key)?.into_iter())
                    .find_map(|ids| self.nearest(ids, &key, link));
                let label = || self.meant_by(Lookup::Label, page, anchor, link);
                let meant = own.or_else(|| name.is_empty().then(label)?)?;
                return Some(format!("#{meant}"));
            }
            Some(_) => None,
        };
        meant.map(str::to_owned)
    }

    /// The counterpart of `look_up`.
    fn meant_by(&self, lookup: Lookup, page: Id, name: &str, link: &Link) -> Option<&str> {
        let (all, key) = (&self.existing, |name: &str| self.key(name).into_owned());
        let address = |name: &str| {
            let address = self.address(page, name);
            let all = address.and_then(|it| spellings_of(&it)).unwrap_or_default();
            all.iter().map(|it| key(it)).collect()
        };
        let (names, map, written) = match lookup {
            Lookup::Address => (&all.addresses, &self.by_address, address(name)),
            Lookup::RootAddress => (
                &all.addresses,
                &self.by_address,
                address(&format!("/{name}")),
            ),
            Lookup::File(base) => (&all.sources, &self.by_source, self.paths(base, page, name)),
            Lookup::Page(base) => {
                let paths = self.paths(base, page, without_markdown_extension(name));
                (
                    &all.stems,
                    &self.by_stem,
                    paths.iter().map(|it| key(it)).collect(),
                )
            }
            Lookup::Name => (&all.names, &self.by_name, vec![key(name)]),
            Lookup::Label => (&all.labels, &self.by_label, vec![fold(name).into_owned()]),
            Lookup::Bundle => return None,
        };
        let names = names.get_or_init(|| Names::new(map.keys().map(String::as_str)));
        written.iter().find_map(|it| self.nearest(names, it, link))
    }

    /// A name that two links share is a page, whether or not it has a file.
    fn page_meant(&self, link: &Link) -> Option<&str> {
        let uses = self.uses();
        let key = self.key(&link.target);
        if uses.get(&*key).is_some_and(|it| it.links > 1) {
            return None;
        }
        let names = self.existing.names.get_or_init(|| {
            let shared = uses.iter().filter(|(_, it)| it.links > 1);
            let all = self.by_name.keys().chain(shared.map(|(name, _)| name));
            Names::new(all.map(|name| name.trim_end_matches('/')))
        });
        let meant = self.nearest(names, &key, link)?;
        Some(uses.get(meant).map_or(meant, |it| &it.as_written))
    }

    fn nearest<'a>(&self, names: &'a Names, key: &str, link: &Link) -> Option<&'a str> {
        let is_settled = |name: &str| {
            !self.names_page(link)
                || self
                    .uses()
                    .get(name)
                    .is_some_and(|it| it.links >= WELL_USED)
        };
        let is_slip = |slip: &Slip| {
            (slip.is_plain() && is_settled(slip.meant))
                || (slip.is_likely(&link.target) && !self.words().has(&slip.word))
        };
        Some(names.near(key).find(is_slip)?.meant)
    }

    fn words(&self) -> &Words {
        let pages = self.entries.iter().filter(|entry| entry.is_page);
        let texts = pages.filter_map(|entry| entry.file.text());
        self.existing.words.get_or_init(|| Words::of(texts))
    }

    fn uses(&self) -> &HashMap<String, Use> {
        self.existing.uses.get_or_init(|| {
            let mut uses = HashMap::new();
            let documents = self.entries.iter().filter_map(|it| it.file.document());
            let links = documents.flat_map(|document| &document.links);
            for link in links.filter(|link| self.names_page(link)) {
                let first = || Use {
                    links: 0,
                    as_written: link.target.clone(),
                };
                let key = self.key(&link.target).into_owned();
                uses.entry(key).or_insert_with(first).links += 1;
            }
            uses
        })
    }
}
