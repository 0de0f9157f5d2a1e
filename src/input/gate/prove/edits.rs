//! The edits that are tried on one file of evidence. None empties or removes the file, since a
//! check that notices only that has not looked at the evidence.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::base::text::sha256;

/// Lines that get edits of their own. Edits to every line cover the rest.
const MAX_LINES: usize = 16;
const MAX_COLUMNS: usize = 8;
const MAX_GROWTH_BYTES: usize = 1 << 20;

/// A number with what is attached before it, so that `p50` and `sha256` can be left alone.
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([A-Za-z_][A-Za-z_0-9]*)|[0-9]+(?:\.[0-9]+)?").unwrap());
static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\p{Alphabetic}+").unwrap());
/// A quoted string, with the colon that makes it a key; or a value that holds nothing.
static JSON_VALUE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"( *:)?|\[\]|\{\}|\bnull\b"#).unwrap());
static NEGATIVE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[ ,:|\t\n\[]-[0-9]").unwrap());

pub struct Edit {
    pub text: String,
    action: String,
    line: Option<usize>,
}

impl Edit {
    pub fn describe(&self, path: &str) -> String {
        match self.line {
            Some(index) => format!("{} at {path}:{}", self.action, index + 1),
            None => format!("{} in {path}", self.action),
        }
    }
}

/// Distinct edits, made as they are asked for. The smallest and likeliest come first.
pub fn of<'a>(
    text: &'a str,
    protected: Option<[u32; 2]>,
    literals: &'a [String],
) -> impl Iterator<Item = Edit> + 'a {
    let file = File {
        text,
        lines: text.split_inclusive('\n').collect(),
        protected: protected.map_or(0..0, |[first, last]| first as usize - 1..last as usize),
    };
    let plan = plan(&file, literals);
    let mut seen = HashSet::from([sha256(text)]);
    let edits = plan.into_iter().map(move |(change, line)| Edit {
        text: file.apply(change, line),
        action: change.action(),
        line,
    });
    edits.filter(move |edit| !edit.text.trim().is_empty() && seen.insert(sha256(&edit.text)))
}

#[derive(Clone, Copy)]
enum Change<'a> {
    /// Of the nth number on a line, or of all.
    Number(NumberChange, Option<usize>),
    SwapNumbers,
    /// Puts a number of the check in place of every number.
    NumbersTo(&'a str),
    FlipBooleans,
    /// Keeps JSON well-formed, as other changes to its text do not.
    JsonValues,
    Garble,
    /// Puts a string of the check in place of a line's last word.
    LastWord(&'a str),
    Remove,
    RemoveHolding(&'a str),
    /// Keeps this many lines that are not blank.
    Shorten(usize),
    Repeat,
    Reverse,
    Append(&'a str),
}

#[derive(Clone, Copy)]
enum NumberChange {
    Raise,
    Zero,
    Negate,
    /// Each number differently, so that comparisons between rows turn round.
    Ascend,
    Descend,
}

impl Change<'_> {
    fn action(self) -> String {
        let action = match self {
            Self::Number(change, column) => {
                let verb = match change {
                    NumberChange::Raise => "raising",
                    NumberChange::Zero => "zeroing",
                    NumberChange::Negate => "negating",
                    NumberChange::Ascend | NumberChange::Descend => "reordering",
                };
                return match column {
                    Some(column) => format!("{verb} number {} of the line", column + 1),
                    None => format!("{verb} the numbers"),
                };
            }
            Self::SwapNumbers => "swapping the numbers",
            Self::NumbersTo(_) => "making every number one of the check's numbers",
            Self::JsonValues => "changing the quoted and empty values",
            Self::Shorten(_) => "removing all but the first lines",
            Self::FlipBooleans => "flipping the booleans",
            Self::Garble => "changing the text",
            Self::LastWord(_) => "making the last word one of the check's strings",
            Self::Remove => "removing the line",
            Self::RemoveHolding(_) => "removing the lines with one of the check's strings",
            Self::Repeat => "repeating text",
            Self::Reverse => "reversing the lines",
            Self::Append(_) => "adding lines with one of the check's strings",
        };
        action.to_owned()
    }
}

/// Each change with its line, or `None` for every line.
fn plan<'a>(file: &File, literals: &'a [String]) -> Vec<(Change<'a>, Option<usize>)> {
    use NumberChange::*;
    let lines = file.likely_lines(literals);
    let columns = |index: usize| numbers(file.lines[index]).take(MAX_COLUMNS).count();
    // Where nothing is negative, `>= 0` is a comparison that is always true.
    let signed = NEGATIVE.is_match(file.text).then_some(Negate);
    let extremes = [Raise, Zero].into_iter().chain(signed);

    let mut plan = Vec::new();
    for &index in &lines {
        let singles = (0..columns(index))
            .rev()
            .cartesian_product(extremes.clone());
        plan.extend(singles.map(|(n, change)| (Change::Number(change, Some(n)), Some(index))));
        plan.push((Change::Remove, Some(index)));
    }
    let widest = lines.iter().map(|&index| columns(index)).max().unwrap_or(0);
    for column in (0..widest).map(Some).chain([None]) {
        let changes = extremes.clone().chain([Ascend, Descend]);
        plan.extend(changes.map(|change| (Change::Number(change, column), None)));
    }
    let everywhere = [
        Change::SwapNumbers,
        Change::FlipBooleans,
        Change::JsonValues,
        Change::Reverse,
        Change::Repeat,
        Change::Shorten(2),
        Change::Shorten(1),
    ];
    plan.extend(everywhere.map(|change| (change, None)));
    for literal in literals {
        let changes = [Change::RemoveHolding, Change::Append, Change::LastWord];
        plan.extend(changes.map(|change| (change(literal), None)));
        if numbers(literal).next() == Some(literal) {
            plan.push((Change::NumbersTo(literal), None));
        }
    }
    plan.extend(lines.iter().map(|&index| (Change::Garble, Some(index))));
    plan.push((Change::Garble, None));
    plan
}

struct File<'a> {
    text: &'a str,
    lines: Vec<&'a str>,
    protected: Range<usize>,
}

impl File<'_> {
    /// Lines that hold the check's strings, then lines with numbers, from both ends of the file.
    fn likely_lines(&self, literals: &[String]) -> Vec<usize> {
        let count = self.lines.len();
        let editable = (0..count).filter(|&index| {
            !self.protected.contains(&index) && !self.lines[index].trim().is_empty()
        });
        let mut ranked = editable.collect_vec();
        ranked.sort_by_cached_key(|&index| {
            let line = self.lines[index];
            let held = literals.iter().filter(|literal| line.contains(&***literal));
            let longest = held.map(String::len).max().filter(|&length| length > 2);
            let has_digit = line.contains(|c: char| c.is_ascii_digit());
            let from_an_end = index.min(count - index);
            (std::cmp::Reverse(longest), !has_digit, from_an_end)
        });
        ranked.truncate(MAX_LINES);
        ranked
    }

    fn apply(&self, change: Change, only: Option<usize>) -> String {
        let repeats = |text: &str| (MAX_GROWTH_BYTES / (text.len() + 1)).clamp(1, 1000);
        match change {
            Change::Append(literal) => {
                return append(self.text, &vec![literal; repeats(literal)].join("\n"));
            }
            Change::Repeat => {
                let last = self.text.trim_end().lines().next_back().unwrap_or_default();
                return append(self.text, &vec![last; repeats(last)].join("\n"));
            }
            Change::Reverse => return self.text.lines().rev().join("\n") + "\n",
            // Cutting a note short would remove its own check.
            Change::Shorten(count) if self.protected.is_empty() => {
                let filled = self.lines.iter().filter(|line| !line.trim().is_empty());
                return filled.take(count).copied().collect();
            }
            _ => {}
        }
        let mut edited = String::with_capacity(self.text.len());
        let mut seen = 0;
        for (index, &line) in self.lines.iter().enumerate() {
            if self.protected.contains(&index) || only.is_some_and(|only| only != index) {
                edited.push_str(line);
            } else {
                edited.push_str(&change_line(change, line, &mut seen));
            }
        }
        edited
    }
}

/// `seen` counts the numbers changed so far.
fn change_line(change: Change, line: &str, seen: &mut u64) -> String {
    match change {
        Change::Number(change, column) => replace_numbers(line, |position, number| {
            if column.is_some_and(|column| column != position) {
                return number.to_owned();
            }
            *seen += 1;
            // Whole numbers stay whole, and fit the shell's arithmetic.
            let fraction = number.find('.').map_or("", |point| &number[point..]);
            match change {
                NumberChange::Raise if number.len() > 9 => format!("9{number}"),
                NumberChange::Raise => format!("9999999{number}"),
                NumberChange::Zero if fraction.is_empty() => "0".to_owned(),
                NumberChange::Zero => "0.0".to_owned(),
                NumberChange::Negate => format!("-{number}"),
                NumberChange::Ascend => format!("{}{fraction}", *seen * 1000),
                NumberChange::Descend => format!("{}{fraction}", 1_000_000_000 / *seen),
            }
        }),
        Change::SwapNumbers => {
            let mut originals = numbers(line).collect_vec();
            replace_numbers(line, |_, _| originals.pop().unwrap_or_default().to_owned())
        }
        Change::FlipBooleans => {
            let flipped = WORD.replace_all(line, |word: &Captures| opposite(&word[0]).to_owned());
            flipped.into_owned()
        }
        Change::NumbersTo(number) => replace_numbers(line, |_, _| number.to_owned()),
        Change::JsonValues => {
            let changed = JSON_VALUE.replace_all(line, |found: &Captures| match &found[0] {
                key if found.get(1).is_some() => key.to_owned(),
                "[]" => "[1]".to_owned(),
                "{}" => r#"{"q": 1}"#.to_owned(),
                "null" => "1".to_owned(),
                _ => r#""q""#.to_owned(),
            });
            changed.into_owned()
        }
        Change::Garble => garble(line),
        Change::LastWord(literal) => match WORD.find_iter(line).last() {
            Some(word) => [&line[..word.start()], literal, &line[word.end()..]].concat(),
            None => line.to_owned(),
        },
        Change::Remove => String::new(),
        Change::RemoveHolding(literal) if line.contains(literal) => String::new(),
        _ => line.to_owned(),
    }
}

fn opposite(word: &str) -> &str {
    let pairs = [("true", "false"), ("True", "False"), ("yes", "no")];
    let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    both_ways.find(|(a, _)| *a == word).map_or(word, |(_, b)| b)
}

fn numbers(line: &str) -> impl Iterator<Item = &str> {
    let found = NUMBER.find_iter(line).map(|found| found.as_str());
    found.filter(|found| found.starts_with(|c: char| c.is_ascii_digit()))
}

fn replace_numbers(line: &str, mut new: impl FnMut(usize, &str) -> String) -> String {
    let mut positions = 0..;
    let replaced = NUMBER.replace_all(line, |found: &Captures| match found.get(1) {
        Some(name) => name.as_str().to_owned(),
        None => new(positions.next().unwrap_or_default(), &found[0]),
    });
    replaced.into_owned()
}

/// Text of the same shape, with other letters and digits.
pub fn garble(text: &str) -> String {
    let other = |c: char| match c {
        '9' => '8',
        '0'..='8' => (c as u8 + 1) as char,
        'q' | 'Q' => 'z',
        _ if c.is_alphabetic() || !c.is_ascii() => 'q',
        _ => c,
    };
    text.chars().map(other).collect()
}

pub fn append(text: &str, lines: &str) -> String {
    let ends_line = text.is_empty() || text.ends_with('\n');
    [text, if ends_line { "" } else { "\n" }, lines, "\n"].concat()
}
