//! Links as they are written. Those to other sites are not kept.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::document::{Field, Lines, is_same_field};

/// Front matter fields whose plain values name other files.
const REFERENCE_FIELDS: [&str; 5] = [
    "derived-from",
    "raw",
    "sources",
    "superseded-by",
    "supersedes",
];

#[derive(Debug)]
pub struct Link {
    pub kind: LinkKind,
    /// With its `#anchor`, and without a wikilink's `|alias`.
    pub target: String,
    pub line: u32,
    /// Bytes of the document.
    pub span: Range<usize>,
    /// The reference field that holds it, such as `derived-from`.
    pub field: Option<&'static str>,
    /// A definition that no link in the page uses.
    pub(super) is_unused: bool,
    pub(super) form: Form,
}

/// What a site's generator tells apart among links of the kind `Markdown`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Markdown,
    /// An attribute, which the build leaves as it is.
    Html,
    /// An address from the site's root.
    Address,
    /// A shortcode or role that names a page by its source file.
    Source,
    Include,
    /// An id that holds across the site.
    Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    /// A Markdown link or image, or an HTML `href` or `src`.
    Markdown,
    /// `[[note]]` or `![[embed]]`.
    Wiki,
    /// A plain file stem or path in the front matter.
    Reference,
}

impl Link {
    pub(super) fn new(
        kind: LinkKind,
        target: &str,
        span: Range<usize>,
        lines: &Lines,
    ) -> Option<Self> {
        let target = match kind {
            // In a table the bar before an alias is written `\|`.
            LinkKind::Wiki => target.split('|').next()?.trim_end_matches('\\').trim(),
            _ => target.trim(),
        };
        let is_local = !target.is_empty() && !is_external(kind, target) && !is_template(target);
        is_local.then(|| Self::unfiltered(kind, target, span, lines))
    }

    pub(super) fn unfiltered(
        kind: LinkKind,
        target: &str,
        span: Range<usize>,
        lines: &Lines,
    ) -> Self {
        Self {
            kind,
            target: target.to_owned(),
            line: lines.at(span.start),
            span,
            field: None,
            is_unused: false,
            form: Form::Markdown,
        }
    }
}

pub(super) fn is_external(kind: LinkKind, target: &str) -> bool {
    let has_scheme = target.split_once(':').is_some_and(|(scheme, rest)| {
        let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && (scheme.bytes()).all(|b| b.is_ascii_alphanumeric() || b"+-.".contains(&b));
        // A title may hold a colon, as in `[[Kiln: first firing]]`.
        is_scheme
            && match kind {
                LinkKind::Markdown => true,
                LinkKind::Wiki => rest.starts_with("//"),
                LinkKind::Reference => !rest.starts_with(' '),
            }
    });
    has_scheme || target.starts_with("//") || target.starts_with("www.")
}

/// A placeholder that a site generator or a note template fills in.
pub(super) fn is_template(target: &str) -> bool {
    let mut pairs = target.as_bytes().windows(2);
    pairs.any(|pair| matches!(pair, b"{{" | b"{%" | b"<%" | b"${"))
}

/// Wikilinks in any field, and the plain values of reference fields.
pub(super) fn in_field(field: &Field, lines: &Lines, links: &mut Vec<Link>) {
    let mut known = REFERENCE_FIELDS.into_iter();
    let reference = known.find(|name| is_same_field(&field.name, name));
    // In a command, `[[ … ]]` is the shell's.
    if field.is_command() {
        return;
    }
    for value in &field.values {
        let mut add = |kind, target: &str| {
            let link = Link::new(kind, target, value.span.clone(), lines);
            links.extend(link.map(|link| Link {
                field: reference,
                ..link
            }));
        };
        if reference.is_some() && !value.text.contains("[[") {
            let inline = value.text.strip_suffix(')');
            match inline.and_then(|text| text.split_once("](")) {
                Some((_, target)) => add(LinkKind::Markdown, target),
                None => add(LinkKind::Reference, &value.text),
            }
        } else if reference.is_some() || value.text.starts_with("[[") {
            let opened = value.text.split("[[").skip(1);
            for (target, _) in opened.filter_map(|rest| rest.split_once("]]")) {
                add(LinkKind::Wiki, target);
            }
        }
    }
}
