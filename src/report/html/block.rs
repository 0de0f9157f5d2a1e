//! The parts of a card. All untrusted text is cut to length and made printable here.

use crate::base::text::printable;
use crate::input::corpus::Corpus;
use crate::record::run::Message;

/// The most bytes shown of one source line or one field of a finding.
const MOST_PROSE_BYTES: usize = 4_000;
const MOST_MESSAGE_BYTES: usize = 32_000;
const MOST_CITED_LINES: u32 = 20;
const CONTEXT_LINES: u32 = 2;

pub enum Block {
    Heading(String),
    /// A label, perhaps empty, and its text.
    Prose(&'static str, String),
    /// A file and some of its lines.
    Source(String, Vec<Line>),
    /// A role and what it said.
    Message(&'static str, String),
    /// An agent and the id of its transcript's card.
    Transcript(String, Option<String>),
}

pub struct Line {
    pub number: u32,
    pub text: String,
    pub is_cited: bool,
}

impl Block {
    pub fn heading(text: &str) -> Self {
        Self::Heading(cut(text, MOST_PROSE_BYTES))
    }

    pub fn prose(label: &'static str, text: &str) -> Self {
        Self::Prose(label, cut(text, MOST_PROSE_BYTES))
    }

    pub fn message(message: &Message) -> Self {
        match message.role {
            "corpus" => Self::prose("", "The corpus is left out here."),
            role => Self::Message(role, cut(&message.text, MOST_MESSAGE_BYTES)),
        }
    }

    /// The lines `cited` with a few around them or, with none, the start of the file.
    pub fn source(corpus: &Corpus, file: &str, cited: Option<[u32; 2]>) -> Self {
        let [first, last] = cited.unwrap_or([1, MOST_CITED_LINES]);
        let from = first.saturating_sub(CONTEXT_LINES);
        let to = last
            .min(first.saturating_add(MOST_CITED_LINES))
            .saturating_add(CONTEXT_LINES);
        let lines = (1..=to).zip(corpus.text(file).unwrap_or_default().lines());
        let lines = lines
            .filter(|&(number, _)| number >= from)
            .map(|(number, text)| Line {
                number,
                text: cut(text, MOST_PROSE_BYTES),
                is_cited: cited.is_some() && (first..=last).contains(&number),
            });
        Self::Source(printable(file), lines.collect())
    }
}

fn cut(text: &str, most_bytes: usize) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(most_bytes));
    match rest.len() {
        0 => printable(kept),
        more => format!("{} … [{more} more bytes]", printable(kept)),
    }
}
