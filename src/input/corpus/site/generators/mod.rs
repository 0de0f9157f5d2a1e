//! One module for each generator, with all of its conventions.

mod docusaurus;
mod hugo;
mod jekyll;
mod logseq;
mod mdbook;
mod middleman;
mod mkdocs;
mod script;
mod sphinx;
mod vitepress;
mod wikis;

use super::generator::Generator;

/// Where a folder has the files of two, the earlier is taken.
pub static ALL: [&Generator; 11] = [
    &mkdocs::GENERATOR,
    &docusaurus::GENERATOR,
    &vitepress::GENERATOR,
    &mdbook::GENERATOR,
    &sphinx::GENERATOR,
    &hugo::GENERATOR,
    &middleman::GENERATOR,
    &logseq::GENERATOR,
    &wikis::GITLAB,
    &wikis::GITHUB,
    &jekyll::GENERATOR,
];

/// What the modules are written with.
mod prelude {
    pub use super::super::folder::{Data, Folder};
    pub use super::super::generator::{Base, Generator, Lookup};
    pub use super::super::layout::{Layout, Mount};
    pub use super::super::page::{Page, address, is_index, undated};
    pub(super) use super::script;
    pub use crate::input::corpus::file::{folder_of, join, name_of};
    pub use crate::input::corpus::format::{Format, is_markdown};
    pub use crate::input::corpus::link::Form;
    pub use crate::input::corpus::slug::Slug;
    pub use crate::input::corpus::syntax::Meaning::{
        Content, Hidden, Link, Unwrap, Verbatim, Words,
    };
    pub use crate::input::corpus::syntax::{Syntax, pattern};

    /// Lines that open a block of HTML in CommonMark, and not in the older kinds of Markdown: an
    /// inline tag, or an element with text after it.
    pub const INLINE_HTML: &str =
        r"^<(?:a|b|em|i|img|small|span|strong|sub|sup)[ >]|^<[a-z][^<>]*>[^<>]*</[a-z0-9]+> *[^ <]";
}
