//! A page, as a generator's module sees it when it works out addresses and names.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::layout::{Layout, Mount};
use crate::input::corpus::Document;
use crate::input::corpus::file::{folder_of, name_of};
use crate::input::corpus::format;
use crate::input::corpus::root::below;
use crate::input::corpus::syntax::pattern;

static DATE: LazyLock<Regex> =
    LazyLock::new(|| pattern("([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})[-/]?"));
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r":([a-z_]+(?:\[[^\]]*\])?)"));

pub struct Page<'a> {
    /// From the top.
    pub source: &'a str,
    /// From its mount.
    pub path: &'a str,
    pub mount: &'a Mount,
    pub layout: &'a Layout,
    pub text: &'a str,
    /// Of a page that is not Markdown, only the front matter.
    pub document: &'a Document,
}

/// A page's path without its extension.
pub fn stem_of(path: &str) -> &str {
    let other = || path.rsplit_once('.').filter(|(_, end)| !end.contains('/'));
    match format::split(path) {
        Some((stem, _)) => stem,
        None => other().map_or(path, |(stem, _)| stem),
    }
}

pub fn is_index(stem: &str) -> bool {
    let name = name_of(stem);
    ["index", "_index", "readme"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(name))
}

/// Joins parts of an address. A closing `/` stays.
pub fn address(parts: &[&str]) -> String {
    let whole = parts.join("/");
    let names: Vec<_> = whole
        .split('/')
        .filter(|it| !matches!(*it, "" | "."))
        .collect();
    names.join("/")
        + if whole.ends_with('/') && !names.is_empty() {
            "/"
        } else {
            ""
        }
}

/// A name without the date that it starts with.
pub fn undated(name: &str) -> &str {
    let date = DATE.find(name).filter(|date| date.start() == 0);
    date.map_or(name, |date| &name[date.end()..])
}

impl<'a> Page<'a> {
    pub fn stem(&self) -> &'a str {
        stem_of(self.path)
    }

    pub fn name(&self) -> &'a str {
        name_of(self.stem())
    }

    pub fn field(&self, name: &str) -> Option<&'a str> {
        self.document.field(name)?.text()
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let values = self
            .document
            .field(name)
            .into_iter()
            .flat_map(|field| &field.values);
        values.map(|value| value.text.trim())
    }

    /// The `title` field, or else the first heading.
    pub fn title(&self) -> &'a str {
        let heading = self.document.headings.first().map(|it| it.text.trim());
        self.field("title").or(heading).unwrap_or(self.name())
    }

    /// Where most generators serve the page with this path from the mount.
    pub fn usual_address(&self, stem: &str) -> String {
        let mount = &self.mount.address;
        match self.layout.has_folder_addresses {
            _ if is_index(stem) => address(&[mount, folder_of(stem), ""]),
            true => address(&[mount, stem, ""]),
            false => address(&[mount, &format!("{stem}.html")]),
        }
    }

    /// Year, month and day, from the `date` field or else the path.
    pub fn date(&self) -> Option<[u32; 3]> {
        let written = self.document.field("date").and_then(|field| {
            let [first, last] = field.lines.map(|line| line as usize);
            let mut lines = self.text.lines().take(last).skip(first - 1);
            lines.find_map(|line| DATE.captures(line))
        });
        let found = written.or_else(|| DATE.captures(self.path))?;
        Some([1, 2, 3].map(|group| found[group].parse().unwrap_or_default()))
    }

    /// The page's stem from the folder whose permalink pattern applies to it.
    pub fn stem_under_permalink(&self) -> Option<&'a str> {
        let (folder, _) = self.layout.permalink_of(self.source)?;
        below(self.source, folder).map(stem_of)
    }

    /// The address by the layout's permalink pattern for this page, if there is one.
    pub fn permalink(&self, value_of: impl Fn(&str) -> Option<String>) -> Option<String> {
        let (_, pattern) = self.layout.permalink_of(self.source)?;
        Some(self.expand(pattern, value_of))
    }

    /// Fills in each `:token`. Those of dates are the same for all generators.
    pub fn expand(&self, pattern: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
        let of_date = |token: &str| {
            let [year, month, day] = self.date()?;
            Some(match token {
                "year" => year.to_string(),
                "month" => format!("{month:02}"),
                "day" => format!("{day:02}"),
                _ => return None,
            })
        };
        let filled = TOKEN.replace_all(pattern, |found: &Captures| {
            let value = value_of(&found[1]).or_else(|| of_date(&found[1]));
            value.unwrap_or_else(|| "*".to_owned())
        });
        address(&[&self.mount.address, &filled])
    }
}
