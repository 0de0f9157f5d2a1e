//! Changes a count, a figure or a date that other text fixes.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;

use super::contradictions::still_says;
use super::echo::{MAX_REPEATS, have_one_subject};
use super::{CITATION, CONTRADICTION, DATE, NAME, NUMBER, STALE};
use crate::base::random::Random;
use crate::defects::plant::note::{Note, Notes, Said, Sentence, Span};
use crate::defects::plant::site::Site;
use crate::defects::plant::words::{self, pattern};

/// "Three reasons:", before a list of three, becomes two or four.
pub fn miscounts<'a>(notes: &'a Notes<'a>, random: &mut Random) -> Vec<Site> {
    let site = |said: Said<'a>| {
        let (note, sentence) = (said.note, said.sentence);
        let announces = pattern!(
            r"(?i)(?:^|\s)(?<count>two|three|four|five|six|seven|eight|nine|[2-9]) (?<what>(?:[\w-]+ ){0,3}?\w+s\b)[^:]{0,50}:(?<inline>.*)$"
        );
        let found = announces.captures(&sentence.text)?;
        let (written, inline) = (found.name("count")?, found["inline"].trim());
        let count = words::number(written.as_str())?;
        let is_open = pattern!(
            r"(?i)\b(?:of the|includ\w+|such as|least|about|around|over|than|up to|e\.g|etc|example)\b|\.\.\."
        );
        let is_measure = pattern!(r"(?i)^(?:second|minute|hour|day|week|month|year|time)s");
        let numbers = sentence
            .words
            .iter()
            .filter(|word| words::number(&word.lower) == Some(count));
        if is_open.is_match(&sentence.text)
            || is_measure.is_match(&found["what"])
            || numbers.count() > 1
        {
            return None;
        }
        let (items, list) = if inline.is_empty() {
            let after = sentence.block.end;
            let list = note
                .lists
                .get(note.lists.partition_point(|list| list.span.start < after))?;
            let follows = note.text[after..list.span.start].trim().is_empty();
            let last = note.sentences_in(&list.span).last().filter(|_| follows)?;
            (
                list.items.len(),
                note.place(&(list.span.start..last.block.end)),
            )
        } else {
            let bare = pattern!(r"\([^)]*\)").replace_all(inline, "");
            (
                pattern!(r",? (?:and|or) |, ").split(&bare).count(),
                said.place(),
            )
        };
        let wrong = if count > 2 && random.chance(0.5) {
            count - 1
        } else {
            count + 1
        };
        let with = words::number_like(written.as_str(), wrong).filter(|_| items == count)?;
        let site = Site::reword(NUMBER, said, &written.range(), with)?.shown_by([list]);
        Some(
            site.also(&[CONTRADICTION])
                .because(format!("{count} items follow.")),
        )
    };
    notes.said().filter_map(site).collect()
}

/// What the figure at `index` measures.
pub fn unit(sentence: &Sentence, index: usize) -> Option<&str> {
    let after = &sentence.text[sentence.words[index].span.end..];
    if after.starts_with('%') || after.starts_with(" percent") {
        return Some("%");
    }
    sentence
        .words
        .get(index + 1)
        .filter(|_| after.starts_with(' '))?
        .stem
        .as_deref()
}

/// A figure of the same shape and about the same size.
pub fn other_figure(figure: &str, random: &mut Random) -> Option<String> {
    if let Some(value) = words::number(figure) {
        let is_year = (1900..2100).contains(&value);
        let step = match value {
            _ if is_year => 1,
            20.. => 10usize.pow(value.ilog10()),
            _ => 1,
        };
        let down = value > step + 1 && (random.chance(0.5) || (90..=100).contains(&value));
        let step = if value == 100 { 10 } else { step };
        return words::number_like(
            figure,
            if down {
                value - step
            } else {
                value.checked_add(step)?
            },
        );
    }
    // In an address or a version, the part that tells it from its siblings; in a date, the day.
    let parts: Vec<_> = pattern!(r"[0-9]+").find_iter(figure).collect();
    let part = if is_date(figure) {
        parts.last()
    } else {
        parts.get(1)
    }?;
    let value: usize = part.as_str().parse().ok()?;
    let with = match value {
        _ if figure.contains(',') => return None,
        0..10 => words::number_like(part.as_str(), value + 1)?,
        _ if is_date(figure) => format!("{:02}", value - 1),
        _ => other_figure(part.as_str(), random)?,
    };
    Some([&figure[..part.start()], &with, &figure[part.end()..]].concat())
}

fn is_date(figure: &str) -> bool {
    pattern!(r"^(?:19|20)[0-9]{2}(?:-[0-9]{2}-[0-9]{2})?$").is_match(figure)
}

/// A figure that two passages give for the same thing is changed in one.
pub fn changed_figures<'a>(notes: &'a Notes<'a>, random: &mut Random) -> Vec<Site> {
    let mut by_figure: BTreeMap<_, Vec<(Said, usize)>> = BTreeMap::new();
    for said in notes.said().filter(|said| !said.sentence.is_heading) {
        for (index, word) in said.sentence.words.iter().enumerate() {
            let is_figure = match words::number(&word.lower) {
                Some(value) => value > 1,
                None => {
                    word.lower.starts_with(|c: char| c.is_ascii_digit())
                        && pattern!(r"^[0-9][0-9.:/-]+$").is_match(&word.lower)
                }
            };
            if is_figure && !said.sentence.text[..word.span.start].ends_with(['-', '#', '_']) {
                let mut before = said.sentence.words[..index].iter().rev();
                let before = before.find_map(|word| word.stem.as_deref());
                let beside = unit(said.sentence, index).or(before);
                by_figure
                    .entry((word.stem.as_deref(), beside))
                    .or_default()
                    .push((said, index));
            }
        }
    }
    let mut sites = Vec::new();
    for mentions in by_figure
        .values()
        .filter(|mentions| mentions.len() <= MAX_REPEATS)
    {
        for &(said, index) in mentions {
            let word = &said.sentence.words[index];
            let others = mentions.iter().map(|(other, _)| *other);
            let witnesses: Vec<_> = others
                .filter(|other| same_fact(&said, other, &word.lower))
                .collect();
            let (Some(&first), Some(with)) = (
                witnesses.first(),
                other_figure(said.sentence.written(word), random),
            ) else {
                continue;
            };
            let (rule, also) = if is_date(&word.lower) {
                (DATE, NUMBER)
            } else {
                (NUMBER, CITATION)
            };
            let site = Site::reword(rule, said, &word.span, with);
            sites.extend(site.map(|site| {
                let site = site.against(witnesses.iter().map(Said::place));
                site.also(&[CONTRADICTION, also]).because(still_says(first))
            }));
        }
    }
    sites
}

/// Two passages that only share a template, such as "Date: …", may each be right.
fn same_fact(a: &Said, b: &Said, figure: &str) -> bool {
    let (mine, theirs) = (&a.sentence.stems, &b.sentence.stems);
    let shared = mine.intersection(theirs).count();
    let is_address = figure.matches('.').count() >= 3;
    !a.same_block(b)
        && shared >= if is_address { 2 } else { 5 }
        && (!is_address || shared * 4 >= mine.len().min(theirs.len()) * 3)
        && (is_address || have_one_subject(a, b))
        && a.sentence.is_negated() == b.sentence.is_negated()
        && (a.note.path == b.note.path || !(a.note.is_replaced() || b.note.is_replaced()))
}

/// A record keeps the number of the one that it was copied from.
pub fn misnumbered_records(notes: &Notes) -> Vec<Site> {
    let site = |pair: &[Note]| {
        let [previous, note] = pair else { return None };
        let (before, number, title) = (previous.number()?, note.number()?, note.title()?);
        let numbered = |note: &Note| {
            let first = note
                .title()?
                .words
                .iter()
                .take(2)
                .position(|word| word.lower.parse().ok() == note.number())?;
            Some(first)
        };
        let word = &title.words[numbered(previous)
            .and(numbered(note))
            .filter(|_| before + 1 == number)?];
        let said = Said {
            note,
            sentence: title,
        };
        let site = Site::reword(
            NUMBER,
            said,
            &word.span,
            words::number_like(&word.lower, before)?,
        )?;
        let site = site
            .against([previous.place(&previous.title()?.block)])
            .also(&[NAME, CONTRADICTION]);
        Some(site.because(format!(
            "The file name says {number}, and {} has that number.",
            previous.path
        )))
    };
    notes.0.windows(2).filter_map(site).collect()
}

/// A record is dated a month or a year too early, and so before a record that it builds on.
pub fn early_dates<'a>(notes: &'a Notes<'a>) -> Vec<Site> {
    let date = |note: &Note| -> Option<(Span, Date)> {
        let value = note.property("date")?;
        let found = pattern!(r"[0-9]{4}-[0-9]{2}-[0-9]{2}").find(&note.text[value.clone()])?;
        Some((
            value.start + found.start()..value.start + found.end(),
            found.as_str().parse().ok()?,
        ))
    };
    let site = |said: Said<'a>| {
        // A link alone shows nothing: it may have been added later.
        let builds_on = pattern!(
            r"(?i)\b(?:supersedes|amends|replaces|builds on|follows up|we (?:specified|decided|chose))\b"
        );
        let note = said.note;
        let link = note
            .links_in(said.sentence)
            .next()
            .filter(|_| builds_on.is_match(&said.sentence.text))?;
        let older = notes.target(link)?;
        let ((span, mine), (their_span, theirs)) = (date(note)?, date(older)?);
        let slips = [1.month(), 1.year(), 2.years()].map(|slip| mine.checked_sub(slip).ok());
        let wrong = slips
            .into_iter()
            .flatten()
            .find(|wrong| *wrong < theirs && theirs <= mine)?;
        let site = Site::new(DATE, note, span, wrong.to_string())
            .against([older.place(&their_span), said.place()]);
        let site = site.also(&[NUMBER, CONTRADICTION, STALE]);
        Some(site.because(format!("It builds on {}, dated {theirs}.", older.path)))
    };
    notes.said().filter_map(site).collect()
}
