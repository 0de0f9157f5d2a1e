//! What can be seen of one file without understanding it.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    Name,
    Position,
    Length,
    Time,
    Words,
    Shapes,
}

impl Channel {
    pub const ALL: [Self; 6] = [
        Self::Name,
        Self::Position,
        Self::Length,
        Self::Time,
        Self::Words,
        Self::Shapes,
    ];
}

/// A feature is known by the hash of its description; only a tell is ever spelled out.
pub type Feature = u64;

/// FNV-1a, which is the same on every platform.
pub fn feature(description: &[&str]) -> Feature {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for part in description {
        for &byte in part.as_bytes() {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
        hash = hash.rotate_left(5);
    }
    hash
}

const SHAPE_CHARS: usize = 24;

/// A coarse shape keeps capitals only this near its start, as after `## `.
const LEADING_MARKUP: usize = 3;

/// The lines that the probe may see. `supersedes` is the very difference between a contradiction
/// and its twin, so it is no leak.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n')
        .filter(|line| !line.starts_with("supersedes:"))
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub fn first_date(text: &str) -> Option<u64> {
    static DATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9]{4}-[0-9]{2}-[0-9]{2}").expect("a valid pattern"));
    DATE.find(text)?.as_str().replace('-', "").parse().ok()
}

/// Calls `found` with the description of each mark that the file bears, perhaps repeatedly.
pub fn marks(path: &str, text: &str, channel: Channel, found: &mut dyn FnMut(&[&str])) {
    match channel {
        Channel::Name => {
            words(path).for_each(|word| found(&["name part", word]));
            found(&["name shape", &shape(stem(path), true)]);
            let last = words(stem(path)).last().unwrap_or_default();
            found(&["name ending", &shape(last, false)]);
        }
        Channel::Words => {
            for line in lines(text) {
                let line = line.to_lowercase();
                let mut before = None;
                for word in words(&line) {
                    found(&["word", word]);
                    if let Some(before) = before.replace(word) {
                        found(&["words", before, word]);
                    }
                }
            }
        }
        Channel::Shapes => {
            for line in lines(text) {
                let outline = shape(line, true);
                let start = outline
                    .char_indices()
                    .nth(SHAPE_CHARS)
                    .map_or(outline.len(), |(at, _)| at);
                found(&["line shape", &outline[..start]]);
                let end = outline.char_indices().nth_back(1).map_or(0, |(at, _)| at);
                found(&["line ending", &outline[end..]]);
                for token in line
                    .split(' ')
                    .filter(|token| !token.bytes().all(|b| b.is_ascii_lowercase()))
                {
                    found(&["token shape", &shape(token, false)]);
                }
                if line.trim().contains("  ") {
                    found(&["spacing", "doubled"]);
                }
            }
        }
        Channel::Position | Channel::Length | Channel::Time => {}
    }
}

/// Letters become `a` or `A` and digits `0`. A coarse shape also makes a run of words one `a`,
/// and a number one `0`.
fn shape(text: &str, coarse: bool) -> String {
    let mut shape = String::new();
    for c in text.chars() {
        let class = match c {
            _ if c.is_numeric() => '0',
            _ if c.is_uppercase() && (!coarse || shape.len() <= LEADING_MARKUP) => 'A',
            _ if c.is_alphabetic() => 'a',
            _ => c,
        };
        if coarse && class == 'a' && shape.ends_with("a ") {
            shape.pop();
        } else if !((class.is_alphabetic() || (coarse && class == '0')) && shape.ends_with(class)) {
            shape.push(class);
        }
    }
    shape
}
