//! The one place where Markdown is parsed. Every span is in bytes of the whole document.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pulldown_cmark::{Event, OffsetIter, Options, Parser};

use super::Corpus;
use super::syntax::{PLACEHOLDER, Source, Syntax};

const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_WIKILINKS);

pub struct Events<'a> {
    parser: OffsetIter<'a>,
    body_start: usize,
}

impl<'a> Events<'a> {
    pub fn new(text: &'a str, body_start: usize, further: Options) -> Self {
        let parser = Parser::new_ext(&text[body_start..], EXTENSIONS | further);
        Self {
            parser: parser.into_offset_iter(),
            body_start,
        }
    }

    /// Where the reference link with this label is defined.
    pub fn definition(&self, label: &str) -> Option<Range<usize>> {
        let definition = self.parser.reference_definitions().get(label)?;
        Some(self.in_document(definition.span.clone()))
    }

    /// The target and the place of every definition, in no order.
    pub fn definitions(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        let definitions = self.parser.reference_definitions().iter();
        definitions.map(|(_, it)| (&*it.dest, self.in_document(it.span.clone())))
    }

    fn in_document(&self, span: Range<usize>) -> Range<usize> {
        self.body_start + span.start..self.body_start + span.end
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = (Event<'a>, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        let (event, span) = self.parser.next()?;
        Some((event, self.in_document(span)))
    }
}

/// Whether `read` came to its end. The parser is known to panic on some control characters.
pub fn completes(read: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(read)).is_ok()
}

impl Corpus {
    /// Visits the body of a document or raw text as prose: `$` is a plain sign, and struck-out
    /// text is marked. Returns whether all of it could be read.
    pub fn read_prose(&self, path: &str, mut visit: impl FnMut(Event, Range<usize>)) -> bool {
        let text = self.text(path).unwrap_or_default();
        let body_start = self.document(path).map_or(0, |found| found.body_start);
        let (plain, reading) = (
            Syntax::default(),
            self.file(path).and_then(|it| it.reading.as_ref()),
        );
        let source = Source::new(text, body_start, reading.map_or(&plain, |it| &it.syntax));
        completes(|| {
            for (event, span) in
                Events::new(&source.text, body_start, Options::ENABLE_STRIKETHROUGH)
            {
                let in_page = source.in_page(&span);
                let is_rewritten = || source.text[span] != text[in_page.clone()];
                match event {
                    // Words among a generator's tags are markup, not the writer's plain prose.
                    Event::Text(_) if is_rewritten() => {
                        visit(Event::InlineHtml(PLACEHOLDER.into()), in_page)
                    }
                    event => visit(event, in_page),
                }
            }
        })
    }
}
