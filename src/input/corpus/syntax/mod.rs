//! What a format or a site generator adds to Markdown, as data. A page is first rewritten to plain
//! Markdown by these rules, so that one parser reads them all.

mod lines;
mod rewrite;

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::format::Format;
use super::link::Form;
pub use rewrite::Source;

/// Stands for text that only the site's build knows.
pub const PLACEHOLDER: &str = "{{}}";

#[derive(Debug, Default)]
pub struct Syntax {
    /// Of two that start at the same byte, the earlier applies.
    pub marks: Vec<Mark>,
    /// A line, without its indentation, under which indented lines are Markdown and not code.
    pub containers: Option<Regex>,
    /// The info string of a fence that holds Markdown.
    pub prose_fences: Option<Regex>,
    /// A line that starts with an HTML tag, after which Markdown goes on without a blank line.
    pub wrappers: Option<Regex>,
    pub lacks_indented_code: bool,
    /// Of two definitions of a reference link, the later counts.
    pub takes_last_definition: bool,
    /// A definition counts although no link uses it, since a template or a hook may.
    pub reads_unused_definitions: bool,
    /// A wikilink is `[[label|page]]`.
    pub puts_label_first: bool,
    /// `+++` opens no front matter, as in corpora that format version 1 stored.
    pub lacks_toml: bool,
}

/// A piece of syntax. Its pattern may have the groups `target` and `anchor`. Each pair of delimiters
/// has a mark of its own, so that an opening without an end is searched past only once.
#[derive(Debug)]
pub struct Mark {
    pattern: Regex,
    meaning: Meaning,
    applies_in_code: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// It names `target`.
    Link(Form),
    /// It stands for `target`, or for nothing.
    Unwrap,
    /// No reader sees it, or it is code.
    Hidden,
    /// No other mark applies inside it.
    Verbatim,
    /// The build puts some words here.
    Words,
    /// The build puts content here, perhaps with headings.
    Content,
}

/// A pattern that is written in the source code.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("built-in patterns are valid")
}

impl Meaning {
    pub fn in_prose(self, source: &str) -> Mark {
        Mark {
            pattern: pattern(source),
            meaning: self,
            applies_in_code: false,
        }
    }

    /// For the tags of a template language, which runs before Markdown is read.
    pub fn anywhere(self, source: &str) -> Mark {
        Mark {
            applies_in_code: true,
            ..self.in_prose(source)
        }
    }
}

impl Syntax {
    pub fn of(format: Format) -> Arc<Self> {
        static MARKDOWN: LazyLock<Arc<Syntax>> = LazyLock::new(Arc::default);
        static MDX: LazyLock<Arc<Syntax>> = LazyLock::new(|| Arc::new(Syntax::mdx()));
        static TEMPLATE: LazyLock<Arc<Syntax>> = LazyLock::new(|| Arc::new(Syntax::template()));
        Arc::clone(match format {
            Format::Markdown => &MARKDOWN,
            Format::Mdx => &MDX,
            Format::Template => &TEMPLATE,
        })
    }

    pub fn mdx() -> Self {
        Self {
            marks: vec![
                Meaning::Link(Form::Include).in_prose(
                    r#"(?m)^import [^\n]* from ['"](?<target>(?:\.|@site/)[^'"\n]+\.mdx?)['"];?"#,
                ),
                Meaning::Hidden.in_prose(
                    r#"(?m)^import [^\n]*['"];?$|^export (?:const|default|function) .*(?:\n.+)*"#,
                ),
                Meaning::Hidden.in_prose(r"(?s)\{/\*.*?\*/\}"),
            ],
            wrappers: Some(pattern("^</?[A-Za-z]")),
            lacks_indented_code: true,
            ..Self::default()
        }
    }

    pub fn template() -> Self {
        Self {
            marks: vec![
                Meaning::Hidden.anywhere(r"(?s)<%[^=%].*?%>"),
                Meaning::Content.anywhere(r"(?s)\{%.*?%\}"),
                Meaning::Content.anywhere(r"(?m)^<%=[^%]*%>$"),
                Meaning::Words.anywhere(r"(?s)<%=.*?%>"),
                Meaning::Words.anywhere(r"(?s)\{\{.*?\}\}"),
            ],
            ..Self::default()
        }
    }

    /// The same, with marks that come before its own.
    pub fn after(mut self, marks: impl IntoIterator<Item = Mark>) -> Self {
        self.marks.splice(0..0, marks);
        self
    }

    fn changes_lines(&self) -> bool {
        let patterns = [&self.containers, &self.prose_fences, &self.wrappers];
        self.lacks_indented_code
            || self.takes_last_definition
            || patterns.iter().any(|it| it.is_some())
    }

    pub fn is_plain(&self) -> bool {
        self.marks.is_empty() && !self.changes_lines()
    }
}

/// How one document is read.
#[derive(Clone, Debug)]
pub struct Reading {
    pub syntax: Arc<Syntax>,
    /// Links that start with it are kept, although they have a scheme.
    pub site_url: Option<Arc<str>>,
}

impl Reading {
    /// The path of an absolute link to the site itself, from the site's root.
    pub fn own_path<'a>(&self, target: &'a str) -> Option<&'a str> {
        let without_scheme = |url: &'a str| {
            let (scheme, rest) = url.split_once("//")?;
            matches!(scheme, "http:" | "https:" | "").then_some(rest)
        };
        let (_, site) = self.site_url.as_deref()?.split_once("//")?;
        let rest = without_scheme(target)?.strip_prefix(site.trim_end_matches('/'))?;
        (rest.is_empty() || rest.starts_with(['/', '#', '?'])).then_some(rest)
    }
}
