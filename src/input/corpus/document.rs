//! A parsed Markdown document. Lines count from 1, and line ranges are inclusive.

use std::ops::Range;
use std::sync::OnceLock;

use super::anchor::Anchors;
use super::ignored::{self, Ignored};
use super::syntax::{Reading, Source};
use super::{Link, events, front_matter, markdown};

#[derive(Debug, Default)]
pub struct Document {
    pub fields: Vec<Field>,
    pub headings: Vec<Heading>,
    pub links: Vec<Link>,
    /// In order, and never nested: a list item ends where its sublist starts.
    pub blocks: Vec<Block>,
    /// Why a part could not be parsed. The rest is still here.
    pub problem: Option<Problem>,
    /// The byte after the front matter; 0 without any.
    pub body_start: usize,
    pub(super) has_wikilinks: bool,
    /// A template or a plugin adds content to it.
    pub(super) is_partly_generated: bool,
    pub(super) ignored: Vec<Ignored>,
    /// The `id` and `name` attributes of inline HTML.
    pub(super) html_ids: Vec<String>,
    pub(super) anchors: OnceLock<Anchors>,
}

/// A top-level front matter field.
#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub lines: [u32; 2],
    /// The scalar, or the scalars of a list. Null and mappings give none.
    pub values: Vec<Value>,
    /// The value is a list or a mapping.
    pub is_collection: bool,
    /// The value starts with `!`, which YAML takes for a tag and leaves out of it.
    pub(super) is_tagged: bool,
}

#[derive(Clone, Debug)]
pub struct Value {
    pub text: String,
    /// Bytes of the document, quotation marks included.
    pub span: Range<usize>,
}

#[derive(Debug)]
pub struct Heading {
    /// Without markup.
    pub text: String,
    pub line: u32,
}

/// A field, heading, paragraph, list item, table row, or block of code or HTML.
#[derive(Clone, Debug)]
pub struct Block {
    pub lines: [u32; 2],
}

#[derive(Debug)]
pub struct Problem {
    pub line: u32,
    pub message: String,
}

impl Field {
    pub(super) fn is_command(&self) -> bool {
        is_same_field(&self.name, "check") || is_same_field(&self.name, "control")
    }

    /// Whether it is null, blank, or an empty list or mapping. `text` is the document's.
    pub fn is_blank(&self, text: &str) -> bool {
        let is_empty_collection = || {
            let line = text
                .lines()
                .nth(self.lines[0] as usize - 1)
                .unwrap_or_default();
            let written = line.split('#').next().unwrap_or_default().replace(' ', "");
            written.ends_with("[]") || written.ends_with("{}")
        };
        match &self.values[..] {
            [] => !self.is_collection || is_empty_collection(),
            values => values.iter().all(|value| value.text.trim().is_empty()),
        }
    }

    /// The value, if it is a scalar that is not blank.
    pub fn text(&self) -> Option<&str> {
        let value = self.values.first().filter(|_| !self.is_collection)?;
        Some(value.text.trim()).filter(|text| !text.is_empty())
    }
}

impl Document {
    pub(super) fn parse(text: &str, reading: &Reading) -> Self {
        let lines = Lines::of(text);
        let mut document = Self::default();
        front_matter::read(text, &lines, !reading.syntax.lacks_toml, &mut document);
        let source = Source::new(text, document.body_start, &reading.syntax);
        let read_body = || {
            markdown::read(&source, &lines, reading, &mut document);
            ignored::read(text, &source, &lines, &mut document);
        };
        if !events::completes(read_body) {
            document.problem = Some(Problem {
                line: document.blocks.last().map_or(1, |block| block.lines[1]),
                message: "the Markdown after this line cannot be parsed".to_owned(),
            });
        }
        document
    }

    /// For a page whose body is not Markdown.
    pub(super) fn front_matter_of(text: &str) -> Self {
        let mut document = Self::default();
        front_matter::read(text, &Lines::of(text), true, &mut document);
        document
    }

    /// A field by name, in any letter case, and with `_` for `-`.
    pub fn field(&self, name: &str) -> Option<&Field> {
        let mut fields = self.fields.iter();
        fields.find(|field| is_same_field(&field.name, name))
    }

    /// The line of the `title` field, or else of the first heading or block.
    pub fn title_line(&self) -> u32 {
        let field = self.field("title").filter(|field| field.text().is_some());
        (field.map(|field| field.lines[0]))
            .or(self.headings.first().map(|heading| heading.line))
            .or(self.blocks.first().map(|block| block.lines[0]))
            .unwrap_or(1)
    }

    /// The `check` command, unless it is missing or blank.
    pub fn check(&self) -> Option<&str> {
        self.field("check")?.text()
    }

    pub fn block_at(&self, line: u32) -> Option<&Block> {
        let next = self.blocks.partition_point(|block| block.lines[1] < line);
        self.blocks.get(next).filter(|block| block.lines[0] <= line)
    }
}

pub(super) fn is_same_field(written: &str, name: &str) -> bool {
    let fold = |byte: u8| match byte {
        b'_' => b'-',
        _ => byte.to_ascii_lowercase(),
    };
    written.len() == name.len() && written.bytes().map(fold).eq(name.bytes().map(fold))
}

/// The offsets of a text's line ends.
#[derive(Debug)]
pub(super) struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    pub fn at(&self, offset: usize) -> u32 {
        self.0.partition_point(|&end| end < offset) as u32 + 1
    }

    pub fn start(&self, line: u32) -> Option<usize> {
        match line {
            0 => None,
            1 => Some(0),
            _ => Some(self.0.get(line as usize - 2)? + 1),
        }
    }

    pub fn block(&self, text: &str, span: Range<usize>) -> Block {
        let end = span.start + text[span.clone()].trim_ascii_end().len();
        Block {
            lines: [self.at(span.start), self.at(end)],
        }
    }
}
