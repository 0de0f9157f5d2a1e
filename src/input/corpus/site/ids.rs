//! The ids that a page has once it is built.

use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::index::{Entry, Id, Index};
use super::slips::Names;
use crate::input::corpus::Document;
use crate::input::corpus::resolve::fold;
use crate::input::corpus::slug::{Slug, letters};
use crate::input::corpus::syntax::{PLACEHOLDER, pattern};

/// `{#id}`, `{: .class #id }` or `{ id="id" }`.
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\{(?:[^{}\n]*[ :])?(?:#([^ {}\n]+)|id=["']?([^ {}"'\n]+))[^{}\n]*\}"#)
});
/// Attributes at the end of a heading.
static ATTRIBUTES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{:? *(?:[#.]|[a-z-]+=)[^{}]*\} *$"));
static EMOJI: LazyLock<Regex> = LazyLock::new(|| pattern(":[a-z0-9_+-]+:"));
/// The part of a link that is not shown.
static DESTINATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\]\([^()]*\)|\]\[[^\[\]]*\]"));
pub static COMMENT_OR_TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<!--[^<>]*>|\{[{%][^{}]*\}"));

#[derive(Debug, Default)]
pub struct Ids {
    exact: HashSet<String>,
    /// Of titles, whose id may start with that of their section.
    endings: HashSet<String>,
    /// The letters of whatever the site's own code may have made an id from.
    possible: HashSet<String>,
    /// The build adds content, so any id may be there.
    is_open: bool,
    names: OnceLock<Names>,
}

impl Ids {
    fn may_have(&self, key: &str) -> bool {
        self.possible.contains(&letters(&fold(key)))
    }
}

/// Each group of each match.
pub fn groups<'a>(pattern: Option<&'a Regex>, text: &'a str) -> impl Iterator<Item = &'a str> {
    let found = pattern
        .into_iter()
        .flat_map(move |it| it.captures_iter(text));
    found.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str().trim()))
}

impl Index {
    /// Whether a page has an id, with what it includes. `None` if only the build can tell.
    pub(super) fn has_id(&self, page: Id, id: &str) -> Option<bool> {
        let id = self.id_key(id);
        let is_built_in = matches!(&*id, "" | "top")
            || id.starts_with(":~:")
            || self
                .built_in_ids
                .as_ref()
                .is_some_and(|it| it.is_match(&id));
        if is_built_in {
            return Some(true);
        }
        let mut is_sure = true;
        for ids in self.ids_in(page) {
            let mut splits = id
                .match_indices('-')
                .map(|(at, _)| (&id[..at], &id[at + 1..]));
            if ids.exact.contains(&id)
                || splits.any(|(start, end)| ids.endings.contains(end) && ids.exact.contains(start))
            {
                return Some(true);
            }
            is_sure &= !ids.is_open && !ids.may_have(&id);
        }
        is_sure.then_some(false)
    }

    /// The ids that a key may be a slip for. `None` if the site's own code may spell one so.
    pub(super) fn ids_like(&self, page: Id, key: &str) -> Option<Vec<&Names>> {
        let all = self.ids_in(page).map(|ids| {
            (!ids.may_have(key)).then(|| {
                ids.names
                    .get_or_init(|| Names::new(ids.exact.iter().map(String::as_str)))
            })
        });
        all.collect()
    }

    /// Those of a page, and of each file that it includes.
    fn ids_in(&self, page: Id) -> impl Iterator<Item = &Ids> {
        let (mut open, mut seen) = (vec![page], HashSet::from([page]));
        std::iter::from_fn(move || {
            let entry = &self.entries[open.pop()?];
            open.extend(entry.includes.iter().filter(|next| seen.insert(**next)));
            Some(entry.ids.get_or_init(|| self.ids_of(entry)))
        })
    }

    pub(super) fn id_key(&self, id: &str) -> String {
        match self.site.generator.folds_ids {
            true => fold(id.strip_prefix("user-content-").unwrap_or(id)).into_owned(),
            false => id.nfc().collect(),
        }
    }

    fn ids_of(&self, entry: &Entry) -> Ids {
        let Some((document, text)) = entry.file.document().zip(entry.file.text()) else {
            // A fragment of HTML is seen whole, but a page gets more from its layout.
            let text = entry.file.text().unwrap_or_default();
            let may_have_ids = entry.address.is_some()
                || ["id=", "include ", "\n#"]
                    .iter()
                    .any(|it| text.contains(it));
            return Ids {
                is_open: entry.is_page && may_have_ids,
                ..Ids::default()
            };
        };
        let layout = &self.site.layout;
        let mut ids = Ids {
            is_open: document.is_partly_generated,
            ..Ids::default()
        };
        let written = (document.html_ids.iter().map(String::as_str))
            .chain(groups(Some(&ATTRIBUTE), text))
            .chain(groups(self.labels.as_ref(), text));
        ids.exact.extend(written.map(|id| self.id_key(id)));
        let styles = match &layout.slugs[..] {
            [] => &[Slug::Github],
            styles => styles,
        };
        for &style in styles {
            self.add_slugs(style, document, text, &mut ids);
        }
        let headings = document.headings.iter().map(|heading| &heading.text);
        let mut named = headings.clone().chain(&document.html_ids);
        ids.is_open |= named.any(|name| name.contains(PLACEHOLDER));
        if layout.has_own_slugs {
            ids.possible
                .extend(headings.map(|heading| letters(&fold(heading))));
        }
        if layout.has_hooks {
            let tags = COMMENT_OR_TAG.find_iter(text);
            let words = tags.flat_map(|tag| tag.as_str().split_whitespace());
            ids.possible.extend(words.map(|word| letters(&fold(word))));
        }
        ids
    }

    fn add_slugs(&self, style: Slug, document: &Document, text: &str, ids: &mut Ids) {
        let separator = self.site.layout.repeat_separator.unwrap_or('-');
        let mut repeats: HashMap<String, u32> = HashMap::new();
        let mut add = |slug: String| {
            let seen = repeats.entry(slug.clone()).or_default();
            ids.exact.insert(self.id_key(&match *seen {
                0 => slug,
                _ => format!("{slug}{separator}{seen}"),
            }));
            *seen += 1;
        };
        for heading in document.headings.iter().map(|heading| &*heading.text) {
            let attributes = ATTRIBUTES.find(heading);
            if attributes.is_some_and(|found| ATTRIBUTE.is_match(found.as_str())) {
                continue;
            }
            let title = &heading[..attributes.map_or(heading.len(), |found| found.start())];
            // Generators differ on an icon or a tag at the edge of a heading.
            let without_emoji = EMOJI.replace_all(title, "");
            let forms = [title.trim(), title, &without_emoji, without_emoji.trim()];
            let slugs: HashSet<_> = forms.into_iter().map(|form| style.of(form)).collect();
            slugs.into_iter().for_each(&mut add);
        }
        let titles = groups(self.titles.as_ref(), text);
        let titles = titles.map(|title| {
            EMOJI
                .replace_all(&DESTINATION.replace_all(title, ""), "")
                .trim()
                .to_owned()
        });
        let slugs: Vec<_> = titles
            .flat_map(|it| HashSet::from([style.of(&it), Slug::Github.of(&it)]))
            .collect();
        slugs.iter().cloned().for_each(add);
        ids.endings.extend(slugs);
    }
}
