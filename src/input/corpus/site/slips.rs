//! Mistyped names, on a site where naming a page makes it and so no name is ever missing.

use std::collections::HashMap;

use itertools::Itertools;

use super::Index;
use crate::input::corpus::Link;
use crate::input::corpus::link::Form;

/// The names on each side, in each order, that are compared. This keeps the work linear.
const NEIGHBOURS: usize = 16;
/// Shorter names are often one letter from another word.
const LEAST_LETTERS: usize = 5;
/// No file's name is longer, and comparing takes the square of it.
const MOST_CHARS: usize = 255;

impl Index {
    /// Whether the link makes its page, if there is none. A path names a file, and makes nothing.
    pub fn names_page(&self, link: &Link) -> bool {
        self.site.generator.makes_named_pages
            && matches!(link.form, Form::Markdown | Form::Source)
            && !["/", "./", "../"]
                .iter()
                .any(|it| link.target.starts_with(it))
    }

    /// Whether some file has the link's target as its name or alias.
    pub fn has_file_named(&self, link: &Link) -> bool {
        self.by_name.contains_key(&*self.key(&link.target))
    }

    /// The name that a link nearly has, if no file and no other link has its own.
    pub fn probably_meant(&self, link: &Link) -> Option<&str> {
        let slips = (self.names_page(link)).then(|| self.slips.get_or_init(|| self.all_slips()))?;
        slips.get(&*self.key(&link.target)).map(String::as_str)
    }

    fn all_slips(&self) -> HashMap<String, String> {
        let documents = self.entries.iter().filter_map(|it| it.file.document());
        let links = documents.flat_map(|document| &document.links);
        let uses = (links.filter(|link| self.names_page(link)))
            .into_group_map_by(|link| self.key(&link.target));
        let (lone, shared): (Vec<_>, Vec<_>) = (uses.keys().map(|name| &**name))
            .filter(|&name| !self.by_name.contains_key(name))
            .partition(|&name| uses[name].len() == 1);
        let known = self.by_name.keys().map(String::as_str).chain(shared);
        let as_written = |name: &str| match uses.get(name) {
            Some(links) => links[0].target.clone(),
            None => name.to_owned(),
        };
        let slips = find(&lone, &known.collect_vec()).into_iter();
        (slips.map(|(slip, meant)| (slip.to_owned(), as_written(meant)))).collect()
    }
}

/// For each of the `lone` names that is nearly one of the `known` ones, that one.
fn find<'a>(lone: &[&'a str], known: &[&'a str]) -> HashMap<&'a str, &'a str> {
    // A slip leaves the start of a name as it was, or else its end.
    let spellings: [fn(&str) -> String; 2] = [str::to_owned, |it| it.chars().rev().collect()];
    let orders = spellings.map(|spell| {
        let sorted = known.iter().map(|&name| (spell(name), name)).sorted();
        (spell, sorted.collect_vec())
    });
    let meant = |name: &str| {
        let near = orders.iter().flat_map(|(spell, sorted)| {
            let spelled = spell(name);
            let at = sorted.partition_point(|(other, _)| *other < spelled);
            &sorted[at.saturating_sub(NEIGHBOURS)..sorted.len().min(at + NEIGHBOURS)]
        });
        (near.map(|&(_, other)| other)).find(|other| is_slip(name, other))
    };
    let slips = lone.iter().filter_map(|&name| Some((name, meant(name)?)));
    slips.collect()
}

/// Whether one letter is added, dropped, changed or swapped. Names that are two letters apart are
/// mostly different words.
fn is_slip(written: &str, known: &str) -> bool {
    let length = |name: &str| name.chars().count();
    known.matches(char::is_alphabetic).count() >= LEAST_LETTERS
        && length(known) <= MOST_CHARS
        && length(written).abs_diff(length(known)) <= 1
        && strsim::osa_distance(written, known) == 1
        && !differ_on_purpose(written, known)
}

/// As two dates or versions do, `sort` and `sort!`, `beta` and `zeta`, or a word and its plural.
fn differ_on_purpose(one: &str, other: &str) -> bool {
    let signs = |name: &str| name.replace(|c: char| c.is_alphabetic() || c == '-', "");
    let is_numbered = |name: &str| name.ends_with(char::is_numeric);
    let is_plural = |of: &str, name: &str| name.strip_prefix(of) == Some("s");
    signs(one) != signs(other)
        || one.chars().skip(1).eq(other.chars().skip(1))
        || (is_numbered(one) && is_numbered(other))
        || is_plural(one, other)
        || is_plural(other, one)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_one_letter_from_a_name_that_is_long_enough_and_not_numbered() {
        let known = ["queen", "wax", "winter-feeding", "hive 1", "jun 3rd, 2021"];
        let slips = ["qeuen", "ueen", "queenn", "wintr-feeding"];
        let others = [
            "queenie",
            "queens",
            "queen?",
            "sueen",
            "wintr-feedng",
            "max",
            "hive 2",
            "jan 3rd, 2021",
            "spring feeding",
        ];
        let found = find(&[&slips[..], &others].concat(), &known);
        assert_eq!(found["wintr-feeding"], "winter-feeding");
        assert_eq!(found.into_keys().sorted().collect_vec(), {
            slips.into_iter().sorted().collect_vec()
        });
    }

    #[test]
    fn a_slip_at_either_end_is_found_among_many_names() {
        let letters = || 'a'..='z';
        let many = (letters().cartesian_product(letters())).map(|(a, b)| format!("{a}{b}-note"));
        let many = many.collect_vec();
        let known = many.iter().map(String::as_str).chain(["smoker"]);
        let found = find(&["msoker", "smokez"], &known.collect_vec());
        assert_eq!([found["msoker"], found["smokez"]], ["smoker"; 2]);
    }
}
