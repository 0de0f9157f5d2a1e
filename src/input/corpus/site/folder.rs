//! A site's folder on disk, as a generator's module reads it. Nothing outside the top is opened.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::layout::Mount;
use crate::base::text;
use crate::input::corpus::file::join;

pub struct Folder<'a> {
    pub top: &'a Path,
    /// From the top.
    pub path: String,
    /// The configuration file, from this folder.
    pub file: &'a str,
    pub notices: RefCell<Vec<String>>,
}

/// Where a path from the top is on disk, unless it is missing or a symbolic link leads it out.
pub fn on_disk(top: &Path, path: &str) -> Option<PathBuf> {
    let real = std::fs::canonicalize(top.join(path)).ok()?;
    real.starts_with(top).then_some(real)
}

impl Folder<'_> {
    /// A path from this folder as one from the top.
    pub fn locate(&self, relative: &str) -> Option<String> {
        join(&self.path, relative)
    }

    pub fn mount(&self, folder: &str, address: &str) -> Option<Mount> {
        Some(Mount {
            folder: self.locate(folder)?,
            address: address.trim_matches('/').to_owned(),
            fallback: None,
        })
    }

    /// The folder of pages that the configuration names, or else the usual one.
    pub fn content<'a>(&self, named: Option<&'a str>, usual: &'a str) -> &'a str {
        if let Some(missing) = named.filter(|it| !self.has(it)) {
            let file = self.locate(self.file).unwrap_or_default();
            let notice =
                format!("{file} puts the pages in {missing:?}, but there is no such folder");
            self.notices.borrow_mut().push(notice);
        }
        named.unwrap_or(usual)
    }

    fn real(&self, relative: &str) -> Option<PathBuf> {
        on_disk(self.top, &self.locate(relative)?)
    }

    pub fn has(&self, relative: &str) -> bool {
        self.real(relative).is_some()
    }

    /// The names in a folder, in order.
    pub fn list(&self, relative: &str) -> Vec<String> {
        let entries = self.real(relative).into_iter().flat_map(std::fs::read_dir);
        let names = entries.flatten().flatten().map(|entry| entry.file_name());
        names.flat_map(|name| name.into_string()).sorted().collect()
    }

    pub fn subfolders(&self, relative: &str) -> Vec<String> {
        let mut names = self.list(relative);
        names.retain(|name| {
            self.real(&format!("{relative}/{name}"))
                .is_some_and(|it| it.is_dir())
        });
        names
    }

    /// Empty for a file that is missing.
    pub fn text(&self, relative: &str) -> String {
        let Some(real) = self.real(relative).filter(|real| real.is_file()) else {
            return String::new();
        };
        text::read(&real).unwrap_or_else(|error| self.give_up(relative, &error.to_string()))
    }

    /// A TOML, YAML or JSON file; null if it is missing.
    pub fn data(&self, relative: &str) -> Value {
        let text = self.text(relative);
        let data = match relative.rsplit('.').next() {
            _ if text.trim().is_empty() => return Value::Null,
            Some("toml") => toml::from_str(&text).map_err(|error| error.to_string()),
            Some("json") => serde_json::from_str(&text).map_err(|error| error.to_string()),
            _ => yaml(&text),
        };
        data.unwrap_or_else(|why| self.give_up(relative, &why))
    }

    fn give_up<T: Default>(&self, relative: &str, why: &str) -> T {
        let file = self.locate(relative).unwrap_or_default();
        let why = why.lines().next().unwrap_or_default();
        let notice = format!("did not read {file}, so its generator's defaults apply: {why}");
        self.notices.borrow_mut().push(notice);
        T::default()
    }
}

fn yaml(text: &str) -> Result<Value, String> {
    // Python and Ruby let a later key replace an earlier one.
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| error.to_string())
}

/// Reading configuration of unknown shape.
pub trait Data {
    /// The value at a path of keys with `.` between them, in any letter case; else null.
    fn at(&self, path: &str) -> &Value;
    /// A string, or the strings of a list.
    fn strings(&self) -> Vec<&str>;
    /// A list's values.
    fn items(&self) -> &[Value];
    /// A mapping's entries; or those of a list whose items are names or mappings.
    fn entries(&self) -> Vec<(&str, &Value)>;

    fn text(&self, path: &str) -> Option<&str> {
        self.at(path).as_str()
    }

    fn is(&self, path: &str, wanted: bool) -> bool {
        self.at(path).as_bool() == Some(wanted)
    }
}

impl Data for Value {
    fn at(&self, path: &str) -> &Value {
        let found = path.split('.').try_fold(self, |value, key| {
            let mut entries = value.as_object()?.iter();
            Some(entries.find(|(name, _)| name.eq_ignore_ascii_case(key))?.1)
        });
        found.unwrap_or(&Value::Null)
    }

    fn strings(&self) -> Vec<&str> {
        let values = self.items().iter().chain([self]);
        values.filter_map(Value::as_str).collect()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> Vec<(&str, &Value)> {
        match self {
            Self::Object(map) => map.iter().map(|(key, value)| (&**key, value)).collect(),
            Self::Array(items) => items.iter().flat_map(Data::entries).collect(),
            Self::String(name) => vec![(name, &Value::Null)],
            _ => Vec::new(),
        }
    }
}
