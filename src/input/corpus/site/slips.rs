//! Tells a mistyped name from a different one.

use std::collections::HashMap;

use itertools::Itertools;

use crate::input::corpus::resolve::fold;

/// The names on each side, in each order, that are compared. This keeps the work linear.
const NEIGHBOURS: usize = 16;
/// No shorter name is a slip, or is meant by one.
pub const FEWEST_LETTERS: usize = 3;
/// Letters. Shorter words are often one letter from another.
const LONG_WORD: usize = 5;
/// They make a real word of another.
const ENDINGS: [&str; 6] = ["al", "ed", "en", "er", "es", "ly"];

/// Names that exist, each beside its spelling forwards and then backwards. A slip leaves the start
/// of a name as it was, or else its end.
#[derive(Debug)]
pub struct Names([Vec<(String, String)>; 2]);

const SPELLINGS: [fn(&str) -> String; 2] = [str::to_owned, |it| it.chars().rev().collect()];

impl Names {
    pub fn new<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Self {
        Self(SPELLINGS.map(|spell| {
            let spelled = names.clone().map(|name| (spell(name), name.to_owned()));
            spelled.sorted_unstable().collect()
        }))
    }

    /// Those that `written` may be a slip for.
    pub fn near<'a>(&'a self, written: &str) -> impl Iterator<Item = Slip<'a>> {
        let neighbours = self.0.iter().zip(SPELLINGS).flat_map(|(sorted, spell)| {
            let spelled = spell(written);
            let at = sorted.partition_point(|(other, _)| *other < spelled);
            &sorted[at.saturating_sub(NEIGHBOURS)..sorted.len().min(at + NEIGHBOURS)]
        });
        neighbours.filter_map(|(_, meant)| Slip::between(written, meant))
    }
}

/// The words of a site, and whether each stands on more than one line.
#[derive(Debug)]
pub struct Words(HashMap<String, bool>);

impl Words {
    pub fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut is_repeated = HashMap::new();
        for line in texts.flat_map(str::lines).map(fold) {
            let mut words = line.split(|c: char| !c.is_alphabetic()).collect_vec();
            words.sort_unstable();
            for word in words.into_iter().dedup() {
                match is_repeated.get_mut(word) {
                    Some(is_repeated) => *is_repeated = true,
                    None => _ = is_repeated.insert(word.to_owned(), false),
                }
            }
        }
        Self(is_repeated)
    }

    /// Whether a word stands anywhere but in the one link that is in doubt.
    pub fn has(&self, word: &str) -> bool {
        self.0.get(&*fold(word)) == Some(&true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    AddedOrDropped,
    TwoAdded,
    Changed,
    Swapped,
}

/// How a written name differs from one that exists.
#[derive(Debug)]
pub struct Slip<'a> {
    pub meant: &'a str,
    /// The written word that holds the difference.
    pub word: String,
    edit: Edit,
    /// What is written there, and not meant.
    new: String,
    /// Of what is meant, between the slashes around the difference.
    letters: usize,
}

impl<'a> Slip<'a> {
    /// `None` for names that are far apart, or that differ on purpose: as two versions do, `sort`
    /// and `sort!`, `beta` and `zeta`, `install` and `uninstall`, or a word and its plural.
    fn between(written: &str, meant: &'a str) -> Option<Self> {
        if written.len().abs_diff(meant.len()) > 2 * size_of::<char>() {
            return None;
        }
        let start = shared_bytes(written.chars(), meant.chars());
        let end = shared_bytes(written[start..].chars().rev(), meant[start..].chars().rev());
        let [new, old] = [written, meant].map(|name| &name[start..name.len() - end]);
        let [word, right] =
            [written, meant].map(|name| around(name, start, end, char::is_alphabetic));
        let count = |part: &str| part.chars().take(3).count();
        let edit = match (count(new), count(old)) {
            (1, 0) | (0, 1) => Edit::AddedOrDropped,
            (2, 0) => Edit::TwoAdded,
            (1, 1) => Edit::Changed,
            (2, 2) if new.chars().rev().eq(old.chars()) => Edit::Swapped,
            _ => return None,
        };
        // In a script without letter case, one character can be a word.
        let is_letter = |c: char| c.is_lowercase() || c.is_uppercase() || c == '-';
        let is_plural = |of: &str, name: &str| name.strip_prefix(of) == Some("s");
        let is_on_purpose = match edit {
            Edit::AddedOrDropped => is_plural(word, right) || is_plural(right, word),
            Edit::TwoAdded => {
                let ending = word.strip_prefix(right);
                word.ends_with(right) || ending.is_some_and(|it| ENDINGS.contains(&it))
            }
            Edit::Changed => letters(right) < LONG_WORD || !word.starts_with(right.chars().next()?),
            Edit::Swapped => false,
        };
        (new.chars().chain(old.chars()).all(is_letter) && !is_on_purpose).then(|| Self {
            meant,
            word: word.to_owned(),
            edit,
            new: new.to_owned(),
            letters: letters(around(meant, start, end, |c| c != '/')),
        })
    }

    /// Whether it is a slip although the written word is a real one.
    pub fn is_plain(&self) -> bool {
        matches!(self.edit, Edit::AddedOrDropped | Edit::Swapped) && self.letters >= LONG_WORD
    }

    /// Whether it is a slip if nothing else uses the word. Capitals in `target` show an acronym.
    pub fn is_likely(&self, target: &str) -> bool {
        let is_acronym =
            || letters(&self.word) <= LONG_WORD && target.contains(&self.word.to_uppercase());
        match self.edit {
            Edit::Swapped => self.letters >= FEWEST_LETTERS,
            Edit::TwoAdded => self.letters >= FEWEST_LETTERS && target.contains(&self.new),
            Edit::AddedOrDropped | Edit::Changed => self.letters > FEWEST_LETTERS && !is_acronym(),
        }
    }
}

fn shared_bytes(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    let shared = one.zip(other).take_while(|(a, b)| a == b);
    shared.map(|(a, _)| a.len_utf8()).sum()
}

/// What lies between a name's first `start` and last `end` bytes, with its like on either side.
fn around(name: &str, start: usize, end: usize, is_like: fn(char) -> bool) -> &str {
    let before = name[..start].trim_end_matches(is_like);
    let after = name[name.len() - end..].trim_start_matches(is_like);
    &name[before.len()..name.len() - after.len()]
}

pub fn letters(name: &str) -> usize {
    name.matches(char::is_alphabetic).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a name is taken for, on a site whose text has these words.
    fn meant(written: &str, known: &[&str], text: &str) -> Option<String> {
        let (names, words) = (
            Names::new(known.iter().copied()),
            Words::of([text, written].into_iter()),
        );
        let folded = fold(written);
        let mut slips = names.near(&folded);
        let slip = slips.find(|slip| slip.is_likely(written) && !words.has(&slip.word))?;
        Some(slip.meant.to_owned())
    }

    #[test]
    fn a_slip_is_a_letter_or_two_from_a_name_and_no_word_of_the_site() {
        let known = [
            "queen",
            "wax",
            "winter-feeding",
            "hive 1",
            "jun 3rd, 2021",
            "aws/ecs",
            "ecrsx",
            "hives/",
            "crème",
            "蜜蜂的饲养法",
        ];
        let meant = |written| meant(written, &known, "Queenie is a bee.");
        for slip in ["qeuen", "ueen", "queenn", "quexyen"] {
            assert_eq!(meant(slip).as_deref(), Some("queen"), "{slip}");
        }
        for slip in ["wintr-feeding", "winterfeeding", "winter-feedimg"] {
            assert_eq!(meant(slip).as_deref(), Some("winter-feeding"), "{slip}");
        }
        assert_eq!(meant("wxa").as_deref(), Some("wax"));
        assert_eq!(meant("créme").as_deref(), Some("crème"));
        for other in [
            "queenie",
            "queens",
            "queenly",
            "requeen",
            "queen?",
            "sueen",
            "wintr-feedng",
            "max",
            "waxy",
            "hive 2",
            "jan 3rd, 2021",
            "spring feeding",
            "aws/ecrs",
            "ECRS",
            "QueenMD",
            "hives/g",
            "蜜蜂饲养法",
            "",
        ] {
            assert_eq!(meant(other), None, "{other}");
        }
    }

    #[test]
    fn a_slip_at_either_end_is_found_among_many_names() {
        let letters = || 'a'..='z';
        let many = (letters().cartesian_product(letters())).map(|(a, b)| format!("{a}{b}-note"));
        let many = many.collect_vec();
        let known = many
            .iter()
            .map(String::as_str)
            .chain(["smoker"])
            .collect_vec();
        for slip in ["msoker", "smokez"] {
            assert_eq!(meant(slip, &known, "").as_deref(), Some("smoker"));
        }
    }
}
