//! Comments that exempt the next block: `<!-- fanaudit-ignore RULE, RULE: reason -->`.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Tag};
use regex::Regex;

use super::Corpus;
use super::document::{Document, Lines, Problem};
use super::events::Events;
use super::syntax::{Source, pattern};

const KEYWORD: &str = "fanaudit-ignore";
/// A comment stops covering its block after this many more inside it, which bounds the search.
const MAX_COMMENTS_IN_BLOCK: usize = 256;

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)(?:<!--|\{/\*)[ \t\n]*fanaudit-ignore(.*?)(?:-->|\*/\})"));

#[derive(Debug)]
pub struct Ignored {
    lines: [u32; 2],
    /// None means every rule.
    rules: Vec<String>,
    reason: String,
}

pub fn read(page: &str, source: &Source, lines: &Lines, document: &mut Document) {
    if !page.contains(KEYWORD) {
        return;
    }
    let (mut code, mut blocks) = (Vec::<Range<usize>>::new(), Vec::new());
    for (event, span) in Events::new(&source.text, document.body_start, Options::empty()) {
        let span = source.in_page(&span);
        if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) {
            code.push(span.clone());
        }
        let is_comment = || page[span.clone()].trim_start().starts_with("<!--");
        match event {
            Event::Start(Tag::HtmlBlock) if is_comment() => {}
            Event::Start(
                Tag::Paragraph
                | Tag::Heading { .. }
                | Tag::BlockQuote(_)
                | Tag::CodeBlock(_)
                | Tag::HtmlBlock
                | Tag::List(_)
                | Tag::Item
                | Tag::FootnoteDefinition(_)
                | Tag::Table(_),
            ) => blocks.push(span),
            _ => {}
        }
    }
    for comment in COMMENT.captures_iter(page) {
        let span = comment.get_match().range();
        let around = code.get(code.partition_point(|code| code.end <= span.start));
        if span.start < document.body_start || around.is_some_and(|code| code.start <= span.start) {
            continue;
        }
        let (rules, reason) = comment[1].split_once(':').unwrap_or_default();
        if reason.trim().is_empty() {
            document.problem.get_or_insert(Problem {
                line: lines.at(span.start),
                message: format!("this comment ignores nothing; write `{KEYWORD}: your reason`"),
            });
            continue;
        }
        let next = blocks.get(blocks.partition_point(|block| block.start < span.end));
        let rules = rules.split([',', ' ', '\n']).filter(|id| !id.is_empty());
        document.ignored.push(Ignored {
            lines: lines.block(page, exempt(page, span.end, next)).lines,
            rules: rules.map(str::to_owned).collect(),
            reason: reason.trim().to_owned(),
        });
    }
}

/// The next block. Definitions of links and some shortcodes make none, and end at a blank line.
fn exempt(page: &str, after: usize, next: Option<&Range<usize>>) -> Range<usize> {
    let limit = next.map_or(page.len(), |block| block.start);
    let between = page[after..limit].trim_start_matches([' ', '\t', '\n', '>']);
    let is_comment = between.starts_with("<!--") || between.starts_with("{/*");
    match next {
        Some(block) if between.is_empty() || is_comment => block.clone(),
        _ => {
            let start = limit - between.len();
            start..start + between.find("\n\n").unwrap_or(between.len())
        }
    }
}

impl Corpus {
    /// The reason that a comment gives for ignoring a rule on this line.
    pub fn reason_to_ignore(&self, path: &str, line: u32, rule: &str) -> Option<&str> {
        let comments = &self.document(path)?.ignored;
        let applies = |comment: &&Ignored| {
            let [first, last] = comment.lines;
            (first..=last).contains(&line)
                && (comment.rules.is_empty() || comment.rules.iter().any(|id| id == rule))
        };
        let begun = &comments[..comments.partition_point(|it| it.lines[0] <= line)];
        begun
            .iter()
            .rev()
            .take(MAX_COMMENTS_IN_BLOCK)
            .find(applies)
            .map(|it| &*it.reason)
    }
}
