//! A document as the planters read it: sentences, links and lists, each tied to its bytes.

use std::collections::BTreeSet;
use std::ops::Range;

use super::words::{self, pattern};
use crate::input::corpus::Document;
use crate::input::key::Place;

pub type Span = Range<usize>;

pub struct Note<'a> {
    pub path: &'a str,
    pub text: &'a str,
    pub sentences: Vec<Sentence>,
    pub links: Vec<Link>,
    pub lists: Vec<List>,
    pub has_code_block: bool,
    /// `None` for a raw text.
    pub document: Option<&'a Document>,
    /// For each byte, whether it is code, a URL, markup, a quotation or front matter.
    pub protected: Vec<bool>,
    pub line_starts: Vec<usize>,
}

/// A sentence, a heading or a table row.
pub struct Sentence {
    /// What a reader sees, without markup.
    pub text: String,
    /// Where each byte of `text` is in the document.
    pub origin: Vec<u32>,
    pub words: Vec<Word>,
    pub stems: BTreeSet<String>,
    /// Its paragraph, or its list item without nested lists.
    pub block: Span,
    pub is_heading: bool,
    /// The heading above it, in lower case.
    pub section: String,
}

pub struct Word {
    /// In the sentence's text.
    pub span: Span,
    pub lower: String,
    pub stem: Option<String>,
}

pub struct Link {
    pub span: Span,
    /// The words that a reader sees.
    pub label: Span,
    pub destination: String,
    pub is_wiki: bool,
    /// The file of the corpus that it leads to.
    pub target: Option<String>,
}

pub struct List {
    pub span: Span,
    pub items: Vec<Span>,
}

impl Sentence {
    pub fn span(&self) -> Span {
        self.source(&(0..self.text.len()))
    }

    /// Where a part of `text`, which is not empty, is in the document.
    pub fn source(&self, part: &Span) -> Span {
        self.origin[part.start] as usize..self.origin[part.end - 1] as usize + 1
    }

    pub fn written(&self, word: &Word) -> &str {
        &self.text[word.span.clone()]
    }

    pub fn is_negated(&self) -> bool {
        self.words
            .iter()
            .any(|word| words::is_negation(&word.lower))
    }

    /// Neither a heading, nor a question, nor the title of a book or an article.
    pub fn is_statement(&self) -> bool {
        let content = || self.words.iter().filter(|word| word.stem.is_some());
        let titled = content().all(|word| !self.written(word).starts_with(char::is_lowercase));
        !self.is_heading && !self.text.ends_with('?') && !titled
    }

    /// Says what was decided, in a decision record.
    pub fn is_decision(&self) -> bool {
        !self.is_heading && matches!(&*self.section, "decision" | "decision outcome")
    }
}

impl Note<'_> {
    pub fn title(&self) -> Option<&Sentence> {
        self.sentences.first().filter(|first| first.is_heading)
    }

    /// The file name without folder and extension.
    pub fn name(&self) -> &str {
        name_of(self.path)
    }

    /// The number of a record such as `0012-use-queues.md`.
    pub fn number(&self) -> Option<usize> {
        let found = pattern!(r"^(?i:adr-?)?([0-9]{1,4})[-_ ]\p{L}").captures(self.name())?;
        found[1].parse().ok()
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= offset) as u32
    }

    pub fn place(&self, span: &Span) -> Place {
        let last = span.end.saturating_sub(1).max(span.start);
        Place {
            file: self.path.to_owned(),
            lines: Some([self.line_at(span.start), self.line_at(last)]),
        }
    }

    pub fn whole(&self) -> Place {
        Place {
            file: self.path.to_owned(),
            lines: None,
        }
    }

    /// `span` grown to whole lines, with the last line end.
    pub fn lines_of(&self, span: &Span) -> Span {
        let [first, last] = [span.start, span.end - 1].map(|at| self.line_at(at) as usize);
        self.line_starts[first - 1]..*self.line_starts.get(last).unwrap_or(&self.text.len())
    }

    pub fn is_prose(&self, span: &Span) -> bool {
        !self.protected[span.clone()].contains(&true)
    }

    /// Where a part of a sentence is in the document, if it is plain prose that may be edited.
    pub fn editable(&self, sentence: &Sentence, part: &Span) -> Option<Span> {
        let span = sentence.source(part);
        let is_verbatim = self.text.get(span.clone()) == Some(&sentence.text[part.clone()]);
        (is_verbatim && self.is_prose(&span)).then_some(span)
    }

    pub fn links_in(&self, sentence: &Sentence) -> impl Iterator<Item = &Link> {
        let span = sentence.span();
        let first = self
            .links
            .partition_point(|link| link.span.end <= span.start);
        self.links[first..]
            .iter()
            .take_while(move |link| link.span.start < span.end)
    }

    pub fn cites(&self, sentence: &Sentence, other: &Note) -> bool {
        let mut links = self.links_in(sentence);
        self.path != other.path && links.any(|link| link.target.as_deref() == Some(other.path))
    }

    pub fn sentences_in(&self, span: &Span) -> &[Sentence] {
        let before = |offset| {
            self.sentences
                .partition_point(|s| (s.origin[0] as usize) < offset)
        };
        &self.sentences[before(span.start)..before(span.end)]
    }

    pub fn section<'s>(&'s self, heading: &'s str) -> impl Iterator<Item = &'s Sentence> {
        self.sentences
            .iter()
            .filter(move |s| !s.is_heading && s.section == heading)
    }

    /// Whether its status says so. Such a note may fairly differ from any other.
    pub fn is_replaced(&self) -> bool {
        let replaced = pattern!(r"(?i)supersed|deprecat|obsolete|rejected");
        self.property("status")
            .is_some_and(|status| replaced.is_match(&self.text[status]))
    }

    pub fn links_to(&self, other: &Note) -> bool {
        let mut targets = self.links.iter().map(|link| link.target.as_deref());
        targets.any(|target| target == Some(other.path))
    }

    /// A front matter field that has one value: all its lines, and the value without quotes.
    pub fn field(&self, name: &str) -> Option<(Span, Span)> {
        let field = self.document?.field(name)?;
        let [value] = &field.values[..] else {
            return None;
        };
        let [first, last] = field.lines.map(|line| line as usize);
        let lines = self.line_starts[first - 1]..*self.line_starts.get(last)?;
        let written = self.text.get(value.span.clone())?;
        let quote = usize::from(written.len() > 1 && written.starts_with(['"', '\'']));
        Some((lines, value.span.start + quote..value.span.end - quote))
    }

    /// A value such as the status or the date: a front matter field, a `Name: value` line or the
    /// first line of a section. Takes a lower-case name.
    pub fn property(&self, name: &str) -> Option<Span> {
        let labelled = || {
            let lines = pattern!(r"(?m)^(?:[-*] )?\**(\w+)\**:\**[ \t]+(\S(?:.*\S)?)");
            let mut found = lines.captures_iter(self.text);
            let line = found.find(|line| line[1].eq_ignore_ascii_case(name))?;
            Some(line.get(2)?.range()).filter(|value| !self.protected[value.start])
        };
        let section = || {
            let start = self.section(name).next()?.block.start;
            Some(start..start + self.text[start..].lines().next()?.trim_end().len())
        };
        let value = self.field(name).map(|(_, value)| value);
        value
            .or_else(labelled)
            .or_else(section)
            .filter(|value| !value.is_empty())
    }
}

pub fn name_of(path: &str) -> &str {
    let file = path.rsplit('/').next().unwrap_or(path);
    file.rsplit_once('.').map_or(file, |(name, _)| name)
}

/// A sentence with its note.
#[derive(Clone, Copy)]
pub struct Said<'a> {
    pub note: &'a Note<'a>,
    pub sentence: &'a Sentence,
}

impl Said<'_> {
    pub fn place(&self) -> Place {
        self.note.place(&self.sentence.block)
    }

    /// Whether it may be part of a procedure, and so take its subject from the steps before it.
    pub fn is_step(&self) -> bool {
        let (note, at) = (self.note, self.sentence.block.start);
        let begun = &note.lists[..note.lists.partition_point(|list| list.span.start <= at)];
        let is_numbered = |list: &List| {
            (note.text[list.span.clone()].trim_start()).starts_with(|c: char| c.is_ascii_digit())
        };
        note.has_code_block || (begun.iter().rev()).any(|it| at < it.span.end && is_numbered(it))
    }

    pub fn same_block(&self, other: &Said) -> bool {
        self.note.path == other.note.path && self.sentence.block == other.sentence.block
    }
}

impl<'a> Note<'a> {
    pub fn said(&'a self) -> impl Iterator<Item = Said<'a>> + Clone {
        self.sentences.iter().map(move |sentence| Said {
            note: self,
            sentence,
        })
    }
}

/// Every document of a corpus, in path order.
pub struct Notes<'a>(pub Vec<Note<'a>>);

impl<'a> Notes<'a> {
    pub fn get(&self, path: &str) -> Option<&Note<'a>> {
        let found = self.0.binary_search_by(|note| note.path.cmp(path));
        found.ok().map(|index| &self.0[index])
    }

    pub fn target(&self, link: &Link) -> Option<&Note<'a>> {
        self.get(link.target.as_deref()?)
    }

    pub fn said(&'a self) -> impl Iterator<Item = Said<'a>> {
        self.0.iter().flat_map(Note::said)
    }
}
