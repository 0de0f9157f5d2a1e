//! The places in a document that a link's `#anchor` can name.

use std::collections::{HashMap, HashSet};

use super::resolve::fold;
use super::slug::{Slug, letters};
use super::{Document, LinkKind};

#[derive(Debug, Default)]
pub struct Anchors {
    /// Heading slugs, explicit ids and Obsidian's `^block` ids, folded.
    ids: HashSet<String>,
    /// The words of each heading, which is how wikilinks name it.
    headings: HashSet<String>,
}

impl Document {
    /// `text` is the text that this document was parsed from.
    pub(super) fn has_anchor(&self, text: &str, anchor: &str, kind: LinkKind) -> bool {
        let anchors = self.anchors.get_or_init(|| Anchors::of(self, text));
        let anchor = fold(anchor);
        let id = anchor.strip_prefix("user-content-").unwrap_or(&anchor);
        let names_headings = || {
            let mut nested = anchor.split('#').map(letters);
            anchors.headings.contains(&letters(&anchor))
                || nested.all(|heading| anchors.headings.contains(&heading))
        };
        anchors.ids.contains(id)
            || is_built_in(id)
            || ((kind != LinkKind::Markdown || anchor.contains(' ')) && names_headings())
    }
}

impl Anchors {
    fn of(document: &Document, text: &str) -> Self {
        let mut anchors = Self::default();
        let mut repeats: HashMap<String, u32> = HashMap::new();
        for heading in &document.headings {
            let folded = fold(heading.text.trim());
            let (title, explicit) = split_explicit_id(&folded);
            anchors.ids.extend(explicit.map(str::to_owned));
            anchors.headings.insert(letters(title));
            let slug = Slug::Github.of(title);
            // MkDocs, GitLab and others write one hyphen where GitHub writes several.
            if slug.contains("--") || slug.starts_with('-') || slug.ends_with('-') {
                let parts: Vec<_> = slug.split('-').filter(|part| !part.is_empty()).collect();
                anchors.ids.insert(parts.join("-"));
            }
            let seen = repeats.entry(slug.clone()).or_default();
            anchors.ids.insert(match *seen {
                0 => slug,
                _ => format!("{slug}-{seen}"),
            });
            *seen += 1;
        }
        let html_ids = document.html_ids.iter();
        anchors.ids.extend(html_ids.map(|id| fold(id).into_owned()));
        let body = &text[document.body_start..];
        for at in memchr::memchr2_iter(b'^', b'{', body.as_bytes()) {
            anchors.ids.extend(marked_id(&body[at..]));
        }
        anchors
    }
}

/// The id in `^id` at the end of a line, or in `{#id}`.
fn marked_id(marked: &str) -> Option<String> {
    let is_id = |c: char| c.is_alphanumeric() || "-_".contains(c);
    if let Some(rest) = marked.strip_prefix('^') {
        let after = rest.trim_start_matches(is_id);
        let ends_line = after.trim_start_matches([' ', '|']).chars().next();
        let id = &marked[..marked.len() - after.len()];
        return matches!(ends_line, None | Some('\n')).then(|| fold(id).into_owned());
    }
    let rest = marked[1..]
        .trim_start_matches([':', ' '])
        .strip_prefix('#')?;
    Some(fold(rest.split(|c| !is_id(c) && c != '.').next()?).into_owned())
}

fn split_explicit_id(heading: &str) -> (&str, Option<&str>) {
    let split = heading.strip_suffix('}').and_then(|h| h.rsplit_once("{#"));
    split.map_or((heading, None), |(title, id)| (title.trim_end(), Some(id)))
}

/// Anchors that browsers and code hosts give every page: the top, a line, a text fragment.
fn is_built_in(anchor: &str) -> bool {
    let is_line = |part: &str| {
        part.strip_prefix('l')
            .is_some_and(|n| n.parse::<u32>().is_ok())
    };
    matches!(anchor, "" | "top" | "readme")
        || anchor.starts_with(":~:")
        || anchor.split('-').all(is_line)
}
