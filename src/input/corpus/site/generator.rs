//! The one interface behind which each generator keeps its conventions.

use std::str::FromStr;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::generators::ALL;
use super::layout::Layout;
use super::page::Page;
use crate::input::corpus::format::Format;
use crate::input::corpus::syntax::Syntax;

#[derive(Debug)]
pub struct Generator {
    pub name: &'static str,
    /// Its configuration file, under each name that it may have.
    pub files: &'static [&'static str],
    /// Whether such a file is this generator's, where others use the same name.
    pub confirms: fn(&Folder) -> bool,
    pub layout: fn(&Folder) -> Layout,
    pub syntax: fn() -> Syntax,
    /// The formats that are read by `syntax`.
    pub formats: &'static [Format],
    /// Endings of its pages that are not Markdown.
    pub other_pages: &'static [&'static str],
    /// Endings that a file loses in the build, as `feed.xml.erb` does.
    pub built_files: &'static [&'static str],
    /// Where a page is served. Relative links start from the first. `*` is a part that is unknown.
    pub addresses: fn(&Page) -> Vec<String>,
    /// What `Lookup::Name` finds a page by. A name that ends in `/` is a namespace that holds it.
    pub names: fn(&Page) -> Vec<String>,
    /// How each form of link is followed, in order.
    pub markdown: &'static [Lookup],
    pub html: &'static [Lookup],
    pub wikilinks: &'static [Lookup],
    pub sources: &'static [Lookup],
    pub includes: &'static [Lookup],
    /// A Markdown link reaches no file outside the folders of pages.
    pub is_confined: bool,
    /// To name a page is to make it, so one without a file is not missing.
    pub makes_named_pages: bool,
    /// Paths match in any letter case, and with a space for a hyphen.
    pub folds_paths: bool,
    pub folds_ids: bool,
    /// A pattern of the ids that it gives to footnotes, lines of code and the like.
    pub built_in_ids: Option<&'static str>,
    /// A pattern whose groups are ids that hold across the site.
    pub labels: Option<&'static str>,
    /// A pattern whose groups are titles other than headings, such as those of tabs.
    pub titles: Option<&'static str>,
}

/// One way to find what a link names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lookup {
    /// As a browser does, from the page's own address.
    Address,
    /// An address from the site's root, also without a leading `/`.
    RootAddress,
    /// A file by its exact path.
    File(Base),
    /// A page by its path, where the extension and an index's name may be left out.
    Page(Base),
    /// A file other than a page, beside a page that is its folder's index.
    Bundle,
    Name,
    Label,
}

/// Where a path starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Base {
    /// At the page's folder, unless it starts with `/`.
    Here,
    /// At a folder of pages, if it starts with `/`.
    Root,
    /// At a folder of pages, unless it starts with `.`.
    Content,
    /// At one of `Layout::search`.
    Search,
}

impl Generator {
    /// What most generators do.
    pub const USUAL: Self = Self {
        name: "",
        files: &[],
        confirms: |_| true,
        layout: |_| Layout::default(),
        syntax: Syntax::default,
        formats: &[Format::Markdown],
        other_pages: &[],
        built_files: &[],
        addresses: |page| vec![page.usual_address(page.stem())],
        names: |page| vec![page.name().to_owned()],
        markdown: &[Lookup::File(Base::Here), Lookup::Address],
        html: &[Lookup::Address],
        wikilinks: &[],
        sources: &[],
        includes: &[Lookup::File(Base::Here)],
        is_confined: false,
        makes_named_pages: false,
        folds_paths: false,
        folds_ids: false,
        built_in_ids: None,
        labels: None,
        titles: None,
    };

    pub fn is_other_page(&self, path: &str) -> bool {
        self.other_pages.iter().any(|ending| path.ends_with(ending))
    }

    fn named(name: &str) -> Option<&'static Self> {
        ALL.into_iter()
            .find(|it| it.name.eq_ignore_ascii_case(name))
    }
}

/// The `generator` setting.
#[derive(Clone, Copy, Debug, Default)]
pub enum Choice {
    #[default]
    Guess,
    None,
    Named(&'static Generator),
}

impl FromStr for Choice {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case("none") {
            return Ok(Self::None);
        }
        Generator::named(name).map(Self::Named).with_context(|| {
            let names = ALL.iter().map(|generator| generator.name).join(", ");
            format!("there is no generator {name:?}; choose from {names} or none")
        })
    }
}

pub mod by_name {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Generator;

    pub fn serialize<S: Serializer>(generator: &Generator, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(generator.name)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<&'static Generator, D::Error> {
        let name = String::deserialize(from)?;
        Generator::named(&name).ok_or_else(|| Error::custom(format!("unknown generator {name:?}")))
    }
}
