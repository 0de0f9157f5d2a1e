//! The ways in which a heading becomes an id.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Slug {
    /// Drops punctuation, and makes a hyphen of each space.
    Github,
    /// The same, with one hyphen for several.
    Collapsed,
    /// As `Collapsed`, in ASCII.
    Ascii,
    /// Makes a hyphen of all that is not an ASCII letter or digit.
    Hyphenated,
    /// As `Hyphenated`, from the first letter on.
    Docutils,
    /// As `Github`, in ASCII and from the first letter on.
    Kramdown,
    /// Makes a hyphen of ASCII punctuation, and puts `_` before a leading digit.
    Vitepress,
}

impl Slug {
    pub fn of(self, heading: &str) -> String {
        let lower = heading.to_lowercase();
        let ascii = || lower.nfkd().filter(char::is_ascii).collect::<String>();
        let from_letter =
            |slug: String| slug.trim_start_matches(|c: char| !c.is_alphabetic()).into();
        match self {
            Self::Github => github(&lower),
            Self::Collapsed => collapsed(&github(&lower)),
            Self::Ascii => collapsed(&github(&ascii())),
            Self::Hyphenated => hyphenated(&ascii(), |c| !c.is_alphanumeric()),
            Self::Docutils => from_letter(Self::Hyphenated.of(heading)),
            Self::Kramdown => from_letter(github(&lower.replace(|c: char| !c.is_ascii(), ""))),
            Self::Vitepress => {
                let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
                let plain: String = lower.nfkd().filter(|c| !is_accent(c)).nfc().collect();
                let slug = hyphenated(&plain, |c| {
                    c.is_whitespace() || c.is_ascii_punctuation() || "“”‘’".contains(c)
                });
                match slug.starts_with(|c: char| c.is_ascii_digit()) {
                    true => format!("_{slug}"),
                    false => slug,
                }
            }
        }
    }
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c))
}

fn github(heading: &str) -> String {
    let kept = (heading.chars()).filter(|&c| is_letter(c) || "-_ ".contains(c));
    kept.map(|c| if c == ' ' { '-' } else { c }).collect()
}

fn collapsed(slug: &str) -> String {
    slug.chars()
        .dedup_by(|a, b| (*a, *b) == ('-', '-'))
        .collect()
}

fn hyphenated(heading: &str, separates: fn(char) -> bool) -> String {
    let mut words = heading.split(separates).filter(|word| !word.is_empty());
    words.join("-")
}

/// What every slug of a heading has in common.
pub fn letters(heading: &str) -> String {
    heading.chars().filter(|&c| is_letter(c)).collect()
}

#[cfg(test)]
mod tests {
    use super::Slug::*;

    #[test]
    fn each_style_treats_digits_accents_and_punctuation_its_own_way() {
        for (style, slug) in [
            (Github, "2-miel--crémeux_v10"),
            (Collapsed, "2-miel-crémeux_v10"),
            (Ascii, "2-miel-cremeux_v10"),
            (Hyphenated, "2-miel-cremeux-v1-0"),
            (Docutils, "miel-cremeux-v1-0"),
            (Kramdown, "miel--crmeux_v10"),
            (Vitepress, "_2-miel-cremeux-v1-0"),
        ] {
            assert_eq!(style.of("2. Miel & Crémeux_v1.0"), slug, "{style:?}");
        }
    }
}
