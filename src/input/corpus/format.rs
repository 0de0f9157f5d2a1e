//! What a file's name says of its format.

const MARKDOWN: [&str; 2] = ["md", "markdown"];
const MDX: &str = "mdx";
/// What may follow a Markdown extension, as in `page.md.erb`.
const TEMPLATES: [&str; 9] = [
    "erb", "gotmpl", "hbs", "j2", "jinja", "jinja2", "liquid", "njk", "tmpl",
];
/// Pages that are counted, but not read.
const OTHER_MARKUP: [&str; 12] = [
    "adoc",
    "asciidoc",
    "creole",
    "markdoc",
    "mdoc",
    "mediawiki",
    "org",
    "qmd",
    "rdoc",
    "rmd",
    "rst",
    "textile",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Mdx,
    /// Markdown with the tags of a template language.
    Template,
}

fn without<'a>(path: &'a str, extensions: &[&str]) -> Option<&'a str> {
    let (rest, found) = path.rsplit_once('.')?;
    let mut known = extensions.iter();
    known
        .any(|it| found.eq_ignore_ascii_case(it))
        .then_some(rest)
}

/// A document's path without its extension, and its format.
pub fn split(path: &str) -> Option<(&str, Format)> {
    let templated = || without(without(path, &TEMPLATES)?, &MARKDOWN);
    (without(path, &MARKDOWN).map(|stem| (stem, Format::Markdown)))
        .or_else(|| Some((without(path, &[MDX])?, Format::Mdx)))
        .or_else(|| Some((templated()?, Format::Template)))
}

pub fn is_markdown(path: &str) -> bool {
    split(path).is_some()
}

pub fn without_markdown_extension(path: &str) -> &str {
    split(path).map_or(path, |(stem, _)| stem)
}

pub fn is_other_markup(path: &str) -> bool {
    without(path, &OTHER_MARKUP).is_some()
}
