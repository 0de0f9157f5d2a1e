//! Divides the corpus's reading of a document into sentences, and marks the bytes that no planter
//! may edit by accident.

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};
use rayon::prelude::*;

use super::note::{Link, List, Note, Notes, Sentence, Span, Word};
use super::words::{self, pattern};
use crate::base::progress;
use crate::input::corpus::Corpus;

/// A document that does not parse is left out, and so left as it is.
pub fn notes(corpus: &Corpus) -> Notes<'_> {
    let parses = |path: &&str| {
        corpus
            .document(path)
            .is_some_and(|found| found.problem.is_none())
    };
    let paths: Vec<_> = corpus.documents().filter(parses).collect();
    let shown = progress::bar("reading notes", paths.len());
    Notes(
        paths
            .into_par_iter()
            .inspect(|_| shown.step())
            .filter_map(|path| note(corpus, path))
            .collect(),
    )
}

pub fn note<'a>(corpus: &'a Corpus, path: &'a str) -> Option<Note<'a>> {
    let mut note = divide(corpus, path)?;
    for link in note.document.iter().flat_map(|document| &document.links) {
        if let Ok(at) = note
            .links
            .binary_search_by_key(&link.span.start, |mine| mine.span.start)
        {
            note.links[at].target = corpus.resolve(path, link).file().map(str::to_owned);
        }
    }
    Some(note)
}

fn divide<'a>(corpus: &'a Corpus, path: &'a str) -> Option<Note<'a>> {
    let (text, document) = (corpus.text(path)?, corpus.document(path));
    let body = document.map_or(0, |document| document.body_start);
    let line_ends = text.match_indices('\n').map(|(at, _)| at + 1);
    let mut reader = Reader {
        note: Note {
            path,
            text,
            sentences: Vec::new(),
            links: Vec::new(),
            lists: Vec::new(),
            has_code_block: false,
            document,
            protected: vec![false; text.len()],
            line_starts: std::iter::once(0).chain(line_ends).collect(),
        },
        text: String::new(),
        origin: Vec::new(),
        block: None,
        section: String::new(),
        open_lists: Vec::new(),
        open_links: Vec::new(),
        hidden_until: 0,
    };
    reader.protect(0..body);
    if !corpus.read_prose(path, |event, span| reader.take(event, span)) {
        return None;
    }
    // Comments and definitions of reference links reach no event of their own.
    let unseen = pattern!(r"(?s:%%.*?%%)|(?s:\$\$.*?\$\$)|(?m:^ {0,3}\[[^\]^]+\]:.*)");
    unseen
        .find_iter(text)
        .for_each(|found| reader.protect(found.range()));

    let mut note = reader.note;
    note.lists.sort_by_key(|list| list.span.start);
    note.links.sort_by_key(|link| link.span.start);
    Some(note)
}

struct Reader<'a> {
    note: Note<'a>,
    /// The visible text of the open block, and the origin of its bytes.
    text: String,
    origin: Vec<u32>,
    block: Option<Span>,
    section: String,
    open_lists: Vec<List>,
    /// Each with whether its label is the writer's own wording.
    open_links: Vec<(Link, bool)>,
    /// The end of the code block, image or struck-out text that is being passed over.
    hidden_until: usize,
}

impl Reader<'_> {
    fn take(&mut self, event: Event, span: Span) {
        if matches!(
            event,
            Event::Text(_) | Event::Code(_) | Event::Start(Tag::Emphasis | Tag::Strong)
        ) && let Some((link, _)) = self.open_links.last_mut()
        {
            link.label = link.label.start.min(span.start)..link.label.end.max(span.end);
        }
        match event {
            Event::Text(text) => self.push(&text, span),
            Event::Code(code) => {
                self.push(&code, span.clone());
                self.protect(span);
            }
            Event::SoftBreak | Event::HardBreak => self.push(" ", span),
            Event::Html(_) | Event::InlineHtml(_) | Event::FootnoteReference(_) => {
                self.protect(span);
            }
            Event::Start(tag) => self.open(tag, span),
            Event::End(tag) => self.close(tag),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag, span: Span) {
        self.note.has_code_block |= matches!(tag, Tag::CodeBlock(_));
        let is_image = matches!(tag, Tag::Image { .. });
        if is_image || matches!(tag, Tag::CodeBlock(_) | Tag::Strikethrough) {
            self.hidden_until = self.hidden_until.max(span.end);
            self.protect(span.clone());
        }
        match tag {
            Tag::Link {
                link_type,
                dest_url,
                ..
            }
            | Tag::Image {
                link_type,
                dest_url,
                ..
            } => {
                if !is_image {
                    self.grow_block(&span);
                }
                let is_worded = matches!(
                    link_type,
                    LinkType::Inline
                        | LinkType::Reference
                        | LinkType::WikiLink { has_pothole: true }
                );
                let link = Link {
                    label: span.end..span.start,
                    span,
                    destination: dest_url.into_string(),
                    is_wiki: matches!(link_type, LinkType::WikiLink { .. }),
                    target: None,
                };
                self.open_links.push((link, is_worded));
            }
            Tag::Emphasis | Tag::Strong => self.grow_block(&span),
            Tag::Strikethrough | Tag::TableCell => {}
            Tag::BlockQuote(_) => {
                self.end_block(false);
                self.protect(span);
            }
            Tag::List(_) => {
                self.end_block(false);
                self.open_lists.push(List {
                    span,
                    items: Vec::new(),
                });
            }
            Tag::Item => {
                if let Some(list) = self.open_lists.last_mut() {
                    list.items.push(span);
                }
            }
            _ => self.end_block(false),
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Link | TagEnd::Image => {
                let Some((mut link, is_worded)) = self.open_links.pop() else {
                    return;
                };
                if link.label.is_empty() {
                    link.label = link.span.start..link.span.start;
                }
                if is_worded {
                    self.protect(link.span.start..link.label.start);
                    self.protect(link.label.end..link.span.end);
                } else {
                    self.protect(link.span.clone());
                }
                self.note.links.push(link);
            }
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => {}
            TagEnd::TableCell => {
                if let Some(&last) = self.origin.last() {
                    self.text.push(' ');
                    self.origin.push(last);
                }
            }
            TagEnd::List(_) => self.note.lists.extend(self.open_lists.pop()),
            _ => self.end_block(matches!(tag, TagEnd::Heading(_))),
        }
    }

    fn starts_label(&self, offset: usize) -> bool {
        let links = &self.note.links;
        let at = links.partition_point(|link| link.span.end <= offset);
        links.get(at).is_some_and(|link| link.label.start == offset)
    }

    fn protect(&mut self, span: Span) {
        if let Some(bytes) = self.note.protected.get_mut(span) {
            bytes.fill(true);
        }
    }

    fn grow_block(&mut self, span: &Span) {
        let block = self.block.get_or_insert(span.clone());
        block.end = block.end.max(span.end);
    }

    fn push(&mut self, text: &str, span: Span) {
        if span.start < self.hidden_until || span.is_empty() {
            return;
        }
        self.grow_block(&span);
        self.text.push_str(text);
        let origins = (0..text.len()).map(|offset| (span.start + offset).min(span.end - 1) as u32);
        self.origin.extend(origins);
    }

    fn end_block(&mut self, is_heading: bool) {
        let (text, origin) = (
            std::mem::take(&mut self.text),
            std::mem::take(&mut self.origin),
        );
        let Some(block) = self.block.take() else {
            return;
        };
        if is_heading {
            self.section = text.trim().to_lowercase();
        }
        let quotations = pattern!(r"(?i)^(?:\w+ )?(?:quotes|quotations)$");
        if quotations.is_match(&self.section) || quotations.is_match(self.note.name()) {
            self.protect(block.clone());
        }
        let not_own_words = pattern!(concat!(
            r#""[^"]*(?:"|$)|“[^”]*(?:”|$)|«[^»]*»|‘[^’]*’|(?:^|[\s(])'[^']+'"#,
            r"|\b[a-z][a-z0-9+]*://\S+|\S+@\S+|\b(?:[\w-]+\.)+[a-z]{2,}\S*|(?:^|\s)#\p{L}\S*",
        ));
        for found in not_own_words.find_iter(&text) {
            let start = found.end() - found.as_str().trim_start().len();
            self.protect(origin[start] as usize..origin[found.end() - 1] as usize + 1);
        }
        let mut start = 0;
        let ends = if is_heading {
            Vec::new()
        } else {
            sentence_ends(&text, |at| self.starts_label(origin[at] as usize))
        };
        for end in ends.into_iter().chain([text.len()]) {
            let first = end - text[start..end].trim_start().len();
            let part = text[first..end].trim_end();
            start = end;
            let words = words_of(part);
            if !words.is_empty() {
                self.note.sentences.push(Sentence {
                    text: part.to_owned(),
                    origin: origin[first..first + part.len()].to_vec(),
                    stems: words.iter().filter_map(|word| word.stem.clone()).collect(),
                    words,
                    block: block.clone(),
                    is_heading,
                    section: self.section.clone(),
                });
            }
        }
    }
}

/// The stop in a link that reads "12. Use queues" ends nothing.
fn sentence_ends(text: &str, starts_label: impl Fn(usize) -> bool) -> Vec<usize> {
    let stops = pattern!(r"(?i:\b(?:e\.g|i\.e|eg|ie|vs|cf)\.\s)|([0-9]+)?([.!?]\s)");
    stops
        .captures_iter(text)
        .filter(|found| !found.get(1).is_some_and(|n| starts_label(n.start())))
        .filter_map(|found| Some(found.get(2)?.end()))
        .collect()
}

fn words_of(text: &str) -> Vec<Word> {
    let word = |found: regex::Match| {
        let lower = found.as_str().to_lowercase();
        Word {
            span: found.range(),
            stem: words::stem(&lower),
            lower,
        }
    };
    words::word_pattern().find_iter(text).map(word).collect()
}
