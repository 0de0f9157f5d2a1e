//! Definitions of reference links that no link in their own page uses. The build shows one only
//! if other text that it joins to the page has the label.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::ids::COMMENT_OR_TAG;
use super::index::{Entry, Id, Index};
use crate::input::corpus::Link;
use crate::input::corpus::resolve::fold;
use crate::input::corpus::syntax::pattern;

static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[([^\[\]]+)\]"));

/// The labels that a file refers to, folded.
#[derive(Debug)]
pub struct Labels {
    anywhere: HashSet<String>,
    in_comments_and_tags: HashSet<String>,
}

impl Index {
    /// Whether a hook, or a file that is joined to the page by an include, uses the definition.
    pub(super) fn build_uses(&self, page: Id, definition: &Link) -> bool {
        let entry = &self.entries[page];
        let written = (entry.file.text()).and_then(|text| text.get(definition.span.clone()));
        let Some(label) = written.and_then(|it| LABEL.captures(it)) else {
            return false;
        };
        let label = key(&label[1]);
        let mut joined = entry.includes.iter().chain(&entry.included_by);
        (self.site.layout.has_hooks && labels(entry).in_comments_and_tags.contains(&label))
            || joined.any(|&other| labels(&self.entries[other]).anywhere.contains(&label))
    }
}

fn labels(entry: &Entry) -> &Labels {
    entry.labels.get_or_init(|| {
        let text = entry.file.text().unwrap_or_default();
        let tags = COMMENT_OR_TAG.find_iter(text);
        Labels {
            anywhere: references(text).collect(),
            in_comments_and_tags: tags.flat_map(|it| references(it.as_str())).collect(),
        }
    })
}

fn references(text: &str) -> impl Iterator<Item = String> {
    let is_reference = |end: usize| {
        let rest = &text[end..];
        rest.starts_with("[]") || !rest.starts_with([':', '(', '['])
    };
    let found = LABEL.captures_iter(text);
    found.filter_map(move |it| is_reference(it.get_match().end()).then(|| key(&it[1])))
}

fn key(label: &str) -> String {
    fold(label).split_whitespace().join(" ")
}
