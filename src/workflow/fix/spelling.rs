//! The ways in which a link may write a file or a heading.

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::input::corpus::{LinkKind, without_markdown_extension};

const INDEX_PAGES: [&str; 3] = ["index", "readme", "_index"];
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'#')
    .add(b'%')
    .add(b'?')
    .add(b'"')
    .add(b'<')
    .add(b'>');

pub fn words(text: &str) -> Vec<String> {
    let text = percent_decode_str(text).decode_utf8_lossy().to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

pub fn slug(heading: &str) -> String {
    let kept = heading
        .chars()
        .filter(|&c| c.is_alphanumeric() || "-_ ".contains(c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// A path without the endings that a page's address may have or lack.
pub fn page_of(path: &str) -> &str {
    let strip = |path, end| str::strip_suffix(path, end).unwrap_or(path);
    strip(without_markdown_extension(strip(path, "/")), ".html")
}

/// The same for the folder of an index page.
pub fn address_of(path: &str) -> &str {
    match page_of(path).rsplit_once('/') {
        Some((folder, name)) if INDEX_PAGES.contains(&&*name.to_lowercase()) => folder,
        _ => page_of(path),
    }
}

/// What stays of a path when its file moves, however its words are joined.
pub fn name_of(path: &str) -> String {
    words(address_of(path).rsplit('/').next().unwrap_or_default()).join("-")
}

/// Ways to name `file` in `from`, those most like `old` first.
pub fn spellings(kind: LinkKind, from: &str, old: &str, file: &str) -> Vec<String> {
    let path = match kind {
        _ if old.starts_with('/') => format!("/{file}"),
        LinkKind::Markdown if old.starts_with("./") => {
            format!("./{}", relative(from, file)).replace("./../", "../")
        }
        LinkKind::Markdown => relative(from, file),
        _ => file.to_owned(),
    };
    let like_old = match &old[address_of(old).len()..] {
        end if without_markdown_extension(end) != end => path.clone(),
        end if end.ends_with(".html") => format!("{}.html", page_of(&path)),
        end if end.ends_with('/') => format!("{}/", address_of(&path)),
        _ => page_of(&path).to_owned(),
    };
    let is_bare = kind != LinkKind::Markdown && !old.contains('/');
    let bare = like_old
        .rsplit('/')
        .next()
        .filter(|_| is_bare)
        .map(str::to_owned);
    let escaped = |name: String| match kind {
        LinkKind::Markdown => utf8_percent_encode(&name, ESCAPED).to_string(),
        _ => name,
    };
    // A site serves `a.html.md` as `a.html`, and never by the name of its source.
    let exact = match without_markdown_extension(&path) {
        page if page.ends_with(".html") => page.to_owned(),
        _ => path.clone(),
    };
    bare.into_iter()
        .chain([like_old, exact])
        .map(escaped)
        .collect()
}

fn relative(from: &str, to: &str) -> String {
    let folders = |path| str::split(path, '/').dropping_back(1);
    let shared = folders(from)
        .zip(folders(to))
        .take_while(|(a, b)| a == b)
        .count();
    let up = folders(from).skip(shared).map(|_| "..");
    up.chain(to.split('/').skip(shared)).join("/")
}
