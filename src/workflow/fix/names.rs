//! The names that edits bring into a note: addresses, figures, identifiers and words of code. A reader
//! cannot tell an invented one from a true one, and a checker finds no conflict in it.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use pulldown_cmark::{Event, Tag};
use regex::Regex;

use crate::input::corpus::Corpus;
use crate::input::edit::{Edit, Edits};

const WORD: &str = r"\w+(?:[.-]\w+|,[0-9]{3})*";
/// Without its anchor, which names a heading that the checker sees.
const ADDRESS: &str = r"https?://[^\s<>()\[\]`'\x22#]*[\w/]";
/// Anchors and links within the corpus, which `lint` follows.
const TARGET: &str = r"\]\([^\s):]+\)|\[\[[^\]|\n]+|\]: *[^\s:]+(?m:$)|\b#[\w-]+|/#[\w-]+";
const ESCAPE: &str = "%[0-9A-F]{2}";

static WORDS: LazyLock<Regex> = LazyLock::new(|| pattern(WORD));
static STATED: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("{TARGET}|{ESCAPE}|(?<stated>{ADDRESS}|{WORD})")));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

/// Those that stand neither in an edited note nor in one of the `cited` files.
pub fn unsupported(edits: &[Edit], cited: &BTreeSet<&str>, corpus: &Corpus) -> Vec<String> {
    let edits = Edits::from_iter(edits);
    let files = cited.iter().copied().chain(edits.files()).unique();
    let texts = files.filter_map(|file| corpus.text(file));
    let known: HashSet<String> = texts.flat_map(spellings).map(folded).collect();
    let edited = edits.apply(corpus);
    let in_file = |file: &str| {
        let (text, code) = (edited.text(file).unwrap_or_default(), code(&edited, file));
        let new = stated(text).filter(|span| !known.contains(&folded(&text[span.clone()])));
        let names = new.filter(|span| {
            code.iter().any(|code| code.contains(&span.start))
                || (is_name(text, span) && !is_spelt_out(text, span))
        });
        names.map(|span| text[span].to_owned()).collect_vec()
    };
    edits.files().flat_map(in_file).unique().collect()
}

fn stated(text: &str) -> impl Iterator<Item = Range<usize>> {
    (STATED.captures_iter(text)).filter_map(|found| Some(found.name("stated")?.range()))
}

/// All that a text states, and the parts of it, such as the host of an address.
fn spellings(text: &str) -> impl Iterator<Item = &str> {
    let words = WORDS.find_iter(text).map(|word| word.as_str());
    let parts = words.flat_map(|word| {
        let pieces = word.split('.').chain(word.split(['.', '-', '_']));
        pieces.chain([word])
    });
    stated(text).map(|span| &text[span]).chain(parts)
}

fn folded(name: &str) -> String {
    name.trim_end_matches('/').to_lowercase()
}

fn code(corpus: &Corpus, file: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    corpus.read_prose(file, |event, span| {
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) {
            spans.push(span);
        }
    });
    spans
}

/// A single digit is mostly a count of what follows, and one hyphen is plain English.
fn is_name(text: &str, span: &Range<usize>) -> bool {
    let word = &text[span.clone()];
    let before = text[..span.start].trim_end_matches([' ', '[', '(', '*', '_', '"']);
    let is_inside_sentence = before.ends_with(|c: char| c.is_alphanumeric() || c == ',');
    let mut capitals = word.match_indices(char::is_uppercase);
    word.len() > 1
        && (word.contains(|c: char| c.is_numeric() || "._:".contains(c))
            || word.matches('-').count() > 1
            || capitals.any(|(at, _)| at > 0 || is_inside_sentence))
}

/// Whether it is the initials of words before it on its line.
fn is_spelt_out(text: &str, span: &Range<usize>) -> bool {
    let letters = text[span.clone()].trim_end_matches('s');
    let line = text[..span.start].rsplit('\n').next().unwrap_or_default();
    let words = line.split(|c: char| !c.is_alphanumeric());
    let initials: String = words.filter_map(|word| word.chars().next()).collect();
    letters.chars().all(char::is_uppercase) && initials.to_uppercase().contains(letters)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unsupported_in(old: &str, new: &str) -> String {
        let files = [
            (
                "a.md",
                "Ask the root cause analysis team at https://shop.test.example/admin for help.\n\n\
                 ```\nrun now\n```\n",
            ),
            ("cited.md", "Port 8125 of mail_job.rb, says Quist."),
            ("other.md", "Port 9125."),
        ];
        let corpus = Corpus::from_texts(files.map(|(path, text)| (path.into(), text.into())));
        let edit = Edit::locate(&corpus, "a.md", 1, old, new).unwrap();
        unsupported(&[edit], &["cited.md"].into(), &corpus).join(" ")
    }

    #[test]
    fn a_name_that_no_cited_note_has_is_found_whole() {
        for (old, new, name) in [
            (".test.", ".", "https://shop.example/admin"),
            ("help", "MailJob", "MailJob"),
            ("help", "%20MailJob", "MailJob"),
            ("help", "port 9125", "9125"),
            ("help", "30 days", "30"),
            ("help", "Jenkins", "Jenkins"),
            ("help", "`sudo`", "sudo"),
            ("now", "later", "later"),
            ("team", "(RAC) team", "RAC"),
        ] {
            assert_eq!(unsupported_in(old, new), name);
        }
    }

    #[test]
    fn cited_names_plain_words_and_links_that_lint_follows_pass() {
        for new in [
            "port 8125 and `mail_job.rb`, from Quist",
            "3 well-known things. Nothing more",
            "[more](other-page.md#step-2) and [[Other Page]]",
            "an RCA",
            "`mail_job`",
            "https://shop.test.example/admin#step-2",
        ] {
            assert_eq!(unsupported_in("help", new), "", "{new}");
        }
    }
}
