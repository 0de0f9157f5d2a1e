//! Every file of a site that a link can name, by path, address, name and label.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use globset::{Glob, GlobSet};
use regex::Regex;

use super::Site;
use super::built::Built;
use super::definitions::Labels;
use super::folder::on_disk;
use super::ids::{Ids, groups};
use super::meant::Existing;
use super::page::{Page, address, is_index, stem_of};
use crate::base::path::is_hidden;
use crate::input::corpus::conventions::Conventions;
use crate::input::corpus::file::{File, folder_of, join};
use crate::input::corpus::link::Form;
use crate::input::corpus::resolve::fold;
use crate::input::corpus::syntax::{Reading, pattern};
use crate::input::corpus::{Document, format, load};

/// The position of an entry.
pub type Id = usize;

#[derive(Debug)]
pub struct Entry {
    pub file: Arc<File>,
    /// From the top.
    pub source: String,
    pub is_in_corpus: bool,
    pub is_page: bool,
    pub address: Option<String>,
    pub includes: Vec<Id>,
    pub included_by: Vec<Id>,
    pub ids: OnceLock<Ids>,
    pub labels: OnceLock<Labels>,
}

#[derive(Debug)]
pub struct Index {
    pub(super) site: Site,
    pub(super) entries: Vec<Entry>,
    pub(super) by_source: HashMap<String, Id>,
    /// The keys of these four are made by `key`.
    pub(super) by_stem: HashMap<String, Id>,
    pub(super) by_address: HashMap<String, Id>,
    pub(super) by_name: HashMap<String, Id>,
    /// With where it leads, for a redirect.
    pub(super) known: HashMap<String, Option<String>>,
    pub(super) by_label: HashMap<String, Id>,
    pub(super) existing: Existing,
    pub(super) generated: GlobSet,
    pub(super) built: Built,
    pub(super) plugin_links: Vec<(Form, Regex)>,
    pub(super) built_in_ids: Option<Regex>,
    pub(super) labels: Option<Regex>,
    pub(super) titles: Option<Regex>,
}

impl Index {
    pub fn new(site: &Site, files: &[Arc<File>], conventions: &Conventions) -> Self {
        let (generator, layout) = (site.generator, &site.layout);
        let plugin_links = layout.plugin_links.iter();
        let mut index = Self {
            site: site.clone(),
            entries: Vec::new(),
            by_source: HashMap::new(),
            by_stem: HashMap::new(),
            by_address: HashMap::new(),
            by_name: HashMap::new(),
            known: HashMap::new(),
            by_label: HashMap::new(),
            existing: Existing::default(),
            generated: GlobSet::empty(),
            built: Built::default(),
            plugin_links: plugin_links
                .filter_map(|(form, it)| Some((*form, Regex::new(it).ok()?)))
                .collect(),
            built_in_ids: generator.built_in_ids.map(pattern),
            labels: generator.labels.map(pattern),
            titles: generator
                .titles
                .filter(|_| layout.has_title_ids)
                .map(pattern),
        };
        let lists = layout.known.iter().map(|address| (address, None));
        let redirects = layout
            .redirects
            .iter()
            .map(|(from, to)| (from, Some(to.clone())));
        index.known = (lists.chain(redirects))
            .map(|(address, to)| (index.key(address).into_owned(), to))
            .collect();
        for file in files {
            index.add(site.source(&file.path), file.clone(), true);
        }
        index.add_outside_pages(!conventions.excluded.is_empty());
        let mut generated = layout.generated.clone();
        for id in 0..index.entries.len() {
            generated.extend(index.name_page(id));
        }
        generated.sort();
        generated.dedup();
        let globs = generated.iter().flat_map(|glob| Glob::new(glob));
        index.generated = GlobSet::new(globs).unwrap_or_default();
        index.link_includes();
        index
    }

    pub(super) fn key<'a>(&self, path: &'a str) -> Cow<'a, str> {
        match self.site.generator.folds_paths {
            true if path.contains(' ') => fold(path).replace(' ', "-").into(),
            true => fold(path),
            false if self.site.layout.host_ignores_case => fold(path),
            false => path.into(),
        }
    }

    fn is_page(&self, source: &str) -> bool {
        format::is_markdown(source) || self.site.generator.is_other_page(source)
    }

    fn add(&mut self, source: String, file: Arc<File>, is_in_corpus: bool) -> Id {
        self.by_source.insert(source.clone(), self.entries.len());
        self.entries.push(Entry {
            file,
            is_page: self.is_page(&source),
            source,
            is_in_corpus,
            address: None,
            includes: Vec::new(),
            included_by: Vec::new(),
            ids: OnceLock::new(),
            labels: OnceLock::new(),
        });
        self.entries.len() - 1
    }

    /// Reads a page that the corpus lacks, for its address and its ids.
    fn add_from_disk(&mut self, source: String) -> Option<Id> {
        let is_new = self.is_page(&source) && !self.by_source.contains_key(&source);
        let top = self
            .site
            .top
            .as_ref()
            .filter(|_| is_new && !is_hidden(&source))?;
        on_disk(top, &source).filter(|real| real.is_file())?;
        let reading = format::split(&source).map(|(_, format)| Reading {
            syntax: self.site.syntax(format),
            site_url: None,
        });
        let (file, _) = load::read_file(top, source.clone(), reading);
        Some(self.add(source, file, false))
    }

    fn add_outside_pages(&mut self, has_excluded: bool) {
        let site = self.site.clone();
        let folders = site.layout.pages.iter().map(|mount| &mount.folder);
        let outside = folders.filter(|it| has_excluded || !super::is_within(it, &site.prefix));
        for folder in outside {
            let real = site.top.as_ref().and_then(|top| on_disk(top, folder));
            for path in real.iter().flat_map(|real| load::files_in(real)) {
                join(folder, &path).and_then(|source| self.add_from_disk(source));
            }
        }
    }

    /// Lists a page under its addresses, names and labels. Returns globs of addresses that are
    /// known only in part.
    fn name_page(&mut self, id: Id) -> Vec<String> {
        let Entry {
            file,
            source,
            is_page,
            ..
        } = &self.entries[id];
        let (generator, layout) = (self.site.generator, &self.site.layout);
        let Some((mount, path)) = layout.mount_of(source).filter(|_| *is_page) else {
            return Vec::new();
        };
        let text = file.text().unwrap_or_default();
        let front_matter = file
            .document()
            .is_none()
            .then(|| Document::front_matter_of(text));
        let Some(document) = file.document().or(front_matter.as_ref()) else {
            return Vec::new();
        };
        let page = Page {
            source,
            path,
            mount,
            layout,
            text,
            document,
        };
        let addresses: Vec<_> = (generator.addresses)(&page)
            .iter()
            .map(|it| address(&[it]))
            .collect();
        let stem = stem_of(source);
        let keys =
            |all: &[String]| -> Vec<_> { all.iter().map(|it| self.key(it).into_owned()).collect() };
        let stems = [Some(stem), is_index(stem).then(|| folder_of(stem))];
        let stems: Vec<_> = stems.into_iter().flatten().map(str::to_owned).collect();
        let labels = groups(self.labels.as_ref(), text)
            .map(|it| fold(it).into_owned())
            .collect();
        let all = [
            keys(&stems),
            keys(&addresses),
            keys(&(generator.names)(&page)),
            labels,
        ];
        let maps = [
            &mut self.by_stem,
            &mut self.by_address,
            &mut self.by_name,
            &mut self.by_label,
        ];
        // Pages' own addresses win over the aliases of others.
        for (map, keys) in maps.into_iter().zip(all) {
            for (position, key) in keys.into_iter().enumerate() {
                let slot = map.entry(key).or_insert(id);
                if position == 0 {
                    *slot = id;
                }
            }
        }
        self.entries[id].address = addresses.first().cloned();
        let partly_known = addresses.iter().filter(|address| address.contains('*'));
        let glob = |address: &String| {
            let parts: Vec<_> = address
                .trim_end_matches('/')
                .split('*')
                .map(globset::escape)
                .collect();
            parts.join("*").replace("**", "*")
        };
        partly_known.map(glob).collect()
    }

    fn link_includes(&mut self) {
        // Files that are read for an include join the list, and are gone through in their turn.
        let mut id = 0;
        while let Some(file) = self.entries.get(id).map(|entry| entry.file.clone()) {
            let links = file.document().into_iter().flat_map(|it| &it.links);
            for link in links.filter(|link| link.form == Form::Include) {
                if let Some(included) = self.included(id, &link.target).and_then(|source| {
                    self.by_source
                        .get(&source)
                        .copied()
                        .or_else(|| self.add_from_disk(source))
                }) {
                    self.entries[id].includes.push(included);
                    self.entries[included].included_by.push(id);
                }
            }
            id += 1;
        }
    }
}
