//! What a site's configuration says, in terms that every generator shares. Folders are paths from
//! the top, and addresses are paths from the site's root without a leading `/`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::generator::Lookup;
use crate::input::corpus::link::Form;
use crate::input::corpus::root::{below, is_within};
use crate::input::corpus::slug::Slug;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub url: Option<String>,
    /// The path on its host under which the site is served.
    pub base: String,
    pub pages: Vec<Mount>,
    /// Folders that are copied as they are.
    pub statics: Vec<Mount>,
    /// Folders in which the generator keeps old copies of pages, and does not read them.
    pub backups: Vec<String>,
    /// Where `Base::Search` looks.
    pub search: Vec<String>,
    /// Starts of links that stand for a folder, such as `@site/`.
    pub aliases: Vec<(String, String)>,
    /// For a folder or a page, the pattern of its addresses.
    pub permalinks: Vec<(String, String)>,
    /// A page is at `name/`, and not at `name.html`.
    pub has_folder_addresses: bool,
    /// Its host serves an address in any letter case.
    pub host_ignores_case: bool,
    pub languages: Vec<String>,
    /// Addresses without a page of their own, such as lists that the generator makes.
    pub known: BTreeSet<String>,
    /// By an address, which may have an anchor, where it leads, as a link there would say it.
    /// That is empty if only the build knows.
    pub redirects: BTreeMap<String, String>,
    /// Globs of addresses at which only the build can tell whether there is a page.
    pub generated: Vec<String>,
    /// Patterns of targets that one of the site's plugins may resolve.
    pub plugin_links: Vec<(Form, String)>,
    /// What plugins add to the generator's ways to follow a Markdown link.
    pub lookups: Vec<Lookup>,
    /// A plugin makes links of `[[name]]`.
    pub has_wikilinks: bool,
    /// A heading has an id in each of these styles.
    pub slugs: Vec<Slug>,
    /// Goes before the number of a repeated id, in the place of `-`.
    pub repeat_separator: Option<char>,
    /// What `Generator::titles` matches has ids too.
    pub has_title_ids: bool,
    /// The site's own code makes ids of headings.
    pub has_own_slugs: bool,
    /// The site's own code expands comments and tags in pages.
    pub has_hooks: bool,
}

/// A folder, and the address under which its files are served.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mount {
    pub folder: String,
    pub address: String,
    /// A folder whose files stand in for those that this one lacks, as in a translation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
}

impl Layout {
    /// The innermost folder of pages that holds a file, and the file's path in it.
    pub fn mount_of<'a>(&self, source: &'a str) -> Option<(&Mount, &'a str)> {
        let mounts = self.pages.iter().rev();
        let holding = mounts.filter_map(|mount| Some((mount, below(source, &mount.folder)?)));
        holding.max_by_key(|(mount, _)| mount.folder.len())
    }

    /// The innermost folder with a pattern that holds a page, and that pattern.
    pub fn permalink_of(&self, source: &str) -> Option<&(String, String)> {
        let holding = self
            .permalinks
            .iter()
            .filter(|(folder, _)| is_within(source, folder));
        holding.max_by_key(|(folder, _)| folder.len())
    }

    /// Takes the site's URL, and its path as the base.
    pub fn set_url(&mut self, url: Option<&str>) {
        let Some((_, rest)) = url.and_then(|url| url.split_once("://")) else {
            return;
        };
        let (_, path) = rest.split_once('/').unwrap_or_default();
        self.base = path.trim_matches('/').to_owned();
        self.url = url.map(str::to_owned);
    }

    /// For generators that take the host and the path apart.
    pub fn set_host_and_base(&mut self, host: Option<&str>, base: Option<&str>) {
        let base = base.unwrap_or_default().trim_matches('/');
        let url = host.map(|host| format!("{}/{base}", host.trim_end_matches('/')));
        self.base = base.to_owned();
        self.set_url(url.as_deref());
    }

    pub fn know(&mut self, address: &str) {
        self.known
            .insert(address.trim_start_matches('/').to_owned());
    }

    pub fn redirect(&mut self, from: &str, to: &str) {
        (self.redirects).insert(from.trim_start_matches('/').to_owned(), to.to_owned());
    }

    pub fn generate<T: AsRef<str>>(&mut self, globs: impl IntoIterator<Item = T>) {
        let globs = globs.into_iter();
        (self.generated).extend(globs.map(|it| it.as_ref().trim_start_matches('/').to_owned()));
    }

    pub fn leave_to_plugin(&mut self, forms: &[Form], pattern: &str) {
        (self.plugin_links).extend(forms.iter().map(|form| (*form, pattern.to_owned())));
    }
}
