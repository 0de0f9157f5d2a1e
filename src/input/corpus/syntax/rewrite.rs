//! A page as plain Markdown. Every line keeps its number, and every byte can be traced back.

use std::borrow::Cow;
use std::ops::Range;

use regex::Captures;

use super::lines::{self, Scan};
use super::{Mark, Meaning, PLACEHOLDER, Syntax};
use crate::input::corpus::link::Form;

/// Takes the place of a link that a mark has named. With its scheme, it is not read a second time.
const NAMED: &str = "x:";

pub type Edit = (Range<usize>, String);

pub struct Source<'a> {
    pub text: Cow<'a, str>,
    pub links: Vec<MarkedLink>,
    /// The build adds content that is not in the page.
    pub is_partly_generated: bool,
    /// The bytes of each edit, in `text` and in the page.
    edits: Vec<(Range<usize>, Range<usize>)>,
}

pub struct MarkedLink {
    pub form: Form,
    pub target: String,
    /// Bytes of the page.
    pub span: Range<usize>,
    pub applies_in_code: bool,
}

impl<'a> Source<'a> {
    pub fn new(page: &'a str, body_start: usize, syntax: &Syntax) -> Self {
        let mut source = Self {
            text: page.into(),
            links: Vec::new(),
            is_partly_generated: false,
            edits: Vec::new(),
        };
        if syntax.is_plain() {
            return source;
        }
        let Scan { code, edits } = lines::scan(syntax, page, body_start);
        let marked = marks_in(page, body_start, &syntax.marks, &code).into_iter();
        let mut all: Vec<Edit> = marked
            .filter_map(|(mark, found)| source.edit_for(page, mark, &found))
            .collect();
        // A mark wins over the line that it stands in.
        let is_free = |(line, _): &Edit| {
            let next = all.partition_point(|(mark, _)| mark.end <= line.start);
            (all.get(next))
                .is_none_or(|(mark, _)| line.end <= mark.start && line.start < mark.start)
        };
        let free: Vec<_> = edits.into_iter().filter(is_free).collect();
        all.extend(free);
        all.sort_by_key(|(span, _)| span.start);
        source.apply(page, all);
        source
    }

    fn edit_for(&mut self, page: &str, mark: &Mark, found: &Captures) -> Option<Edit> {
        let span = found.get_match().range();
        let group = |name| found.name(name).map_or("", |group| group.as_str());
        let is_alone = || {
            let before = page[..span.start].trim_end_matches([' ', '\t']);
            let after = page[span.end..].trim_start_matches([' ', '\t']);
            (before.is_empty() || before.ends_with('\n'))
                && (after.is_empty() || after.starts_with('\n'))
        };
        self.is_partly_generated |= mark.meaning == Meaning::Content;
        if let Meaning::Link(form) = mark.meaning {
            self.links.push(MarkedLink {
                form,
                target: [group("target").trim(), group("anchor")].concat(),
                span: span.clone(),
                applies_in_code: mark.applies_in_code,
            });
        }
        let words = match mark.meaning {
            Meaning::Verbatim => return None,
            Meaning::Unwrap => group("target"),
            Meaning::Hidden => "",
            _ if is_alone() => "",
            Meaning::Link(_) => NAMED,
            Meaning::Words | Meaning::Content => PLACEHOLDER,
        };
        let line_ends = page[span.clone()].matches('\n').count() - words.matches('\n').count();
        Some((span, words.to_owned() + &"\n".repeat(line_ends)))
    }

    fn apply(&mut self, page: &str, edits: Vec<Edit>) {
        if edits.is_empty() {
            return;
        }
        let (mut text, mut copied) = (String::with_capacity(page.len()), 0);
        for (span, words) in edits {
            text.push_str(&page[copied..span.start]);
            copied = span.end;
            self.edits
                .push((text.len()..text.len() + words.len(), span));
            text.push_str(&words);
        }
        self.text = (text + &page[copied..]).into();
    }

    pub fn is_rewritten(&self) -> bool {
        !self.edits.is_empty()
    }

    /// The bytes of the page from which a part of `text` came.
    pub fn in_page(&self, span: &Range<usize>) -> Range<usize> {
        let shifted = |offset: usize, passed: usize| match passed.checked_sub(1) {
            Some(last) => self.edits[last].1.end + offset - self.edits[last].0.end,
            None => offset,
        };
        let passed = self.edits.partition_point(|(new, _)| new.end <= span.start);
        let start = match self.edits.get(passed) {
            Some((new, old)) if new.start <= span.start => old.start,
            _ => shifted(span.start, passed),
        };
        let passed = self.edits.partition_point(|(new, _)| new.end < span.end);
        let end = match self.edits.get(passed) {
            Some((new, old)) if new.start < span.end => old.end,
            _ => shifted(span.end, passed),
        };
        start..end.max(start)
    }
}

/// From left to right, and never one inside another.
fn marks_in<'a>(
    page: &'a str,
    body_start: usize,
    marks: &'a [Mark],
    code: &[Range<usize>],
) -> Vec<(&'a Mark, Captures<'a>)> {
    let find = |mark: &Mark, mut from: usize| loop {
        let start = mark.pattern.find_at(page, from)?.start();
        let around = code.get(code.partition_point(|span| span.end <= start));
        match around.filter(|span| span.start <= start && !mark.applies_in_code) {
            Some(span) => from = span.end,
            None => return Some(start),
        }
    };
    let mut starts: Vec<_> = marks.iter().map(|mark| find(mark, body_start)).collect();
    let mut found = Vec::new();
    while let Some((start, index)) = (starts.iter().zip(0..))
        .filter_map(|(start, index)| Some(((*start)?, index)))
        .min()
        && let Some(captures) = marks[index].pattern.captures_at(page, start)
    {
        let end = captures.get_match().end();
        found.push((&marks[index], captures));
        for (mark, start) in marks.iter().zip(&mut starts) {
            if start.is_some_and(|start| start < end) {
                *start = find(mark, end);
            }
        }
    }
    found
}
