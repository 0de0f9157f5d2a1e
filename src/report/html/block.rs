//! The parts of a card. All untrusted text is cut to length and made printable here.

use crate::base::number::plural;
use crate::base::text::printable;
use crate::input::corpus::Corpus;
use crate::record::run::Message;

/// The most bytes shown of one source line or one field of a finding.
const MOST_PROSE_BYTES: usize = 4_000;
const MOST_MESSAGE_BYTES: usize = 32_000;
const MOST_CITED_LINES: u32 = 20;
const CONTEXT_LINES: u32 = 2;
/// Where a paragraph is one line, whole lines of context would bury the cited one.
const MOST_CONTEXT_BYTES: usize = 120;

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
    /// Before the quote, the quote, and after it. Without a quote, all is in the first.
    pub parts: [String; 3],
    pub is_cited: bool,
}

impl Line {
    fn new(number: u32, text: &str, is_cited: bool, is_context: bool) -> Self {
        let text = match is_context && text.len() > MOST_CONTEXT_BYTES {
            true => printable(&text[..text.floor_char_boundary(MOST_CONTEXT_BYTES)]) + " …",
            false => cut(text, MOST_PROSE_BYTES),
        };
        Self {
            number,
            parts: [text, String::new(), String::new()],
            is_cited,
        }
    }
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

    /// The lines `cited` with a few around them or, with none, the start of the file. Where a
    /// whole file or a long stretch is cited, no line is marked, since none stands out.
    pub fn source(corpus: &Corpus, file: &str, cited: Option<[u32; 2]>) -> Self {
        let Some(text) = corpus.text(file) else {
            return Self::prose("", &format!("{file} is not a text of the corpus."));
        };
        let length = text.lines().count();
        let [first, last] = cited.unwrap_or([1, u32::MAX]);
        if length == 0 {
            return Self::prose("", &format!("{file} is empty."));
        } else if first as usize > length {
            let length = plural(length, "line");
            return Self::prose(
                "",
                &format!("Line {first} is cited, but {file} has {length}."),
            );
        }
        let is_whole = first <= 1 && last as usize >= length && first != last;
        let is_long = last.saturating_sub(first) > MOST_CITED_LINES;
        let caption = match (is_whole, is_long) {
            (true, _) => format!("{file}, as a whole"),
            (_, true) => format!("{file}, the start of lines {first} to {last}"),
            _ => file.to_owned(),
        };
        let from = first.saturating_sub(CONTEXT_LINES);
        let to = last
            .min(first.saturating_add(MOST_CITED_LINES))
            .saturating_add(CONTEXT_LINES);
        let lines = ((1..=to).zip(text.lines()))
            .filter(|&(number, _)| number >= from)
            .map(|(number, text)| {
                let is_within = (first..=last).contains(&number);
                Line::new(number, text, is_within && !is_whole && !is_long, !is_within)
            });
        Self::Source(printable(&caption), lines.collect())
    }

    /// Marks `quote` in a cited line, and says whether one has it.
    pub fn mark(&mut self, quote: &str) -> bool {
        let (Self::Source(_, lines), quote) = (self, quote.trim()) else {
            return false;
        };
        let mut cited = lines.iter_mut().filter(|it| it.is_cited);
        let marked = cited.find_map(|line| {
            let (before, after) = line.parts[0].split_once(quote)?;
            line.parts = [before, quote, after].map(str::to_owned);
            Some(())
        });
        marked.is_some()
    }
}

fn cut(text: &str, most_bytes: usize) -> String {
    let (kept, rest) = text.split_at(text.floor_char_boundary(most_bytes));
    match rest.len() {
        0 => printable(kept),
        more => format!("{} … [{more} more bytes]", printable(kept)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(cited: Option<[u32; 2]>) -> (String, usize) {
        let corpus = Corpus::from_texts([("a.md".to_owned(), "line\n".repeat(60))]);
        match Block::source(&corpus, "a.md", cited) {
            Block::Source(caption, lines) => {
                (caption, lines.iter().filter(|it| it.is_cited).count())
            }
            Block::Prose(_, text) => (text, 0),
            _ => unreachable!(),
        }
    }

    #[test]
    fn long_context_is_cut_and_a_quote_is_marked_in_the_cited_line() {
        let long = format!("{} end.\n", "word ".repeat(50));
        let corpus = Corpus::from_texts([("a.md".to_owned(), long.repeat(2))]);
        let mut block = Block::source(&corpus, "a.md", Some([2, 2]));
        assert!(!block.mark("absent") && block.mark("end"));
        let Block::Source(_, lines) = block else {
            unreachable!()
        };
        assert!(lines[0].parts[0].ends_with('…') && lines[0].parts[1].is_empty());
        assert_eq!(lines[1].parts[1..], ["end", "."]);
    }

    #[test]
    fn only_a_short_passage_is_marked_and_a_line_past_the_end_is_explained() {
        for (cited, caption, marked) in [
            (Some([3, 4]), "a.md", 2),
            (Some([1, 60]), "a.md, as a whole", 0),
            (None, "a.md, as a whole", 0),
            (Some([5, 50]), "a.md, the start of lines 5 to 50", 0),
            (
                Some([61, 61]),
                "Line 61 is cited, but a.md has 60 lines.",
                0,
            ),
        ] {
            assert_eq!(shown(cited), (caption.to_owned(), marked));
        }
    }
}
