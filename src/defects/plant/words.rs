//! The little English that the planters need.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a fixed pattern"));
        &*COMPILED
    }};
}
pub(super) use pattern;

const NUMBERS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
];
const TENS: [&str; 8] = [
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
];

static FUNCTION_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about all also an and any are as at be been being but by can could did do does e each eg \
     etc for from g had has have having he her his how i if in into is it its just may me might \
     must my of on or our shall she should so some such than that the their them then there these \
     they this those to us very was we were what when where which while who will with would you \
     your"
        .split(' ')
        .collect()
});

/// Takes a lower-case word.
pub fn is_negation(word: &str) -> bool {
    matches!(word, "not" | "no" | "never" | "cannot" | "nothing" | "none")
        || word.ends_with("n't")
        || word.ends_with("n’t")
}

/// What the forms of a lower-case word share; `None` for a word that names no subject.
pub fn stem(word: &str) -> Option<String> {
    let word = word
        .split(['\'', '’'])
        .next()
        .filter(|_| !is_negation(word))?;
    if FUNCTION_WORDS.contains(word) {
        return None;
    }
    if let Some(value) = number(word) {
        return Some(value.to_string());
    }
    let without = |word: &'_ str, endings: &[&str]| {
        let mut shorter = endings.iter().filter_map(|end| word.strip_suffix(end));
        shorter
            .find(|rest| rest.len() >= 2)
            .unwrap_or(word)
            .to_owned()
    };
    let singular = if word.ends_with("ss") {
        word.to_owned()
    } else {
        without(word, &["s"])
    };
    Some(without(&singular, &["ing", "ed", "e"]))
}

pub fn stems(text: &str) -> BTreeSet<String> {
    let words = word_pattern().find_iter(text);
    words
        .filter_map(|word| stem(&word.as_str().to_lowercase()))
        .collect()
}

/// A word, or a figure with its inner punctuation, such as `10.1.0.0/16`.
pub fn word_pattern() -> &'static regex::Regex {
    pattern!(r"[0-9]+(?:[.,:/-][0-9]+)+|[\p{L}\p{N}]+(?:['’]\p{L}+)?")
}

/// The value of `7`, `seven` or `seventy`.
pub fn number(word: &str) -> Option<usize> {
    let named = |names: &[&str]| {
        names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(word))
    };
    (word.parse().ok())
        .or_else(|| named(&NUMBERS))
        .or_else(|| named(&TENS).map(|tens| tens * 10 + 20))
}

/// `value`, written the way `model` is: in words, or in digits with the same leading zeros.
pub fn number_like(model: &str, value: usize) -> Option<String> {
    if model.starts_with(|c: char| c.is_ascii_digit()) {
        let width = if model.starts_with('0') {
            model.len()
        } else {
            0
        };
        return Some(format!("{value:0width$}"));
    }
    let tens = || {
        TENS.get((value / 10).checked_sub(2)?)
            .filter(|_| value.is_multiple_of(10))
    };
    Some(cased_like(model, NUMBERS.get(value).or_else(tens)?))
}

pub fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// Lower-case `word` with the capitals of `model`.
pub fn cased_like(model: &str, word: &str) -> String {
    if model.len() > 1 && !model.contains(char::is_lowercase) {
        return word.to_uppercase();
    }
    let mut letters = word.chars();
    match letters.next() {
        Some(first) if is_capitalised(model) => first.to_uppercase().chain(letters).collect(),
        _ => word.to_owned(),
    }
}

/// The other half of `word` in a table of pairs.
pub fn counterpart(pairs: &[(&'static str, &'static str)], word: &str) -> Option<&'static str> {
    let both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    both_ways
        .into_iter()
        .find(|(from, _)| *from == word)
        .map(|(_, to)| to)
}

/// Whether `new` can follow `before` as `old` did, without making "a external" or "an private".
pub fn fits_article(before: &str, old: &str, new: &str) -> bool {
    let vowel = |word: &str| word.starts_with(|c| "aeiouAEIOU".contains(c));
    vowel(old) == vowel(new) || !pattern!(r"(?i)\ban? $").is_match(before)
}
