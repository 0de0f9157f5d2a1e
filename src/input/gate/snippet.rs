//! A finding beside its source lines, for a terminal.

use std::io::IsTerminal;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::base::text::printable;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;

/// Bytes shown on each side of a quote in a long line.
const CONTEXT_BYTES: usize = 2000;

/// Ends with a line end. Coloured only when stdout is a terminal and `NO_COLOR` is not set.
pub fn snippet(corpus: &Corpus, finding: &Finding) -> String {
    render(Level::ERROR, corpus, finding)
}

/// As `snippet`, for a finding that fails nothing.
pub fn warning_snippet(corpus: &Corpus, finding: &Finding) -> String {
    render(Level::WARNING, corpus, finding)
}

fn render(level: Level, corpus: &Corpus, finding: &Finding) -> String {
    let title = level.primary_title(printable(&finding.claim));
    let mut group = Group::with_title(title.id(printable(&finding.rule)));
    let related = finding.related.iter();
    let places = [(&finding.file, Some(finding.line), AnnotationKind::Primary)]
        .into_iter()
        .chain(related.map(|place| (&place.file, place.line, AnnotationKind::Context)));
    for (file, line, kind) in places {
        let quote = match kind {
            AnnotationKind::Primary => finding.quote.trim(),
            _ => "",
        };
        let source = line.and_then(|line| excerpt(corpus.text_from_line(file, line)?, quote));
        group = match source.zip(line) {
            Some(((source, span), line)) => group.element(
                Snippet::source(source)
                    .path(printable(file))
                    .line_start(line as usize)
                    .annotation(kind.span(span)),
            ),
            None => group.element(Origin::path(printable(file))),
        };
    }
    let scenario = &finding.failure_scenario;
    let scenario = format!("{} {}", scenario.input, scenario.observed_break);
    group = group.element(Level::NOTE.message(printable(&scenario)));

    let no_color = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let renderer = if std::io::stdout().is_terminal() && !no_color {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group]) + "\n"
}

/// The printable source of a quote that starts on the first line of `text`, and the quote's bytes
/// in it. Without an exact match the whole line is marked.
fn excerpt(text: &str, quote: &str) -> Option<(String, Range<usize>)> {
    let end = memchr::memchr_iter(b'\n', text.as_bytes()).nth(quote.matches('\n').count());
    let source = text[..end.unwrap_or(text.len())].trim_end();
    let span = match source.find(quote).filter(|_| !quote.is_empty()) {
        Some(at) => at..at + quote.len(),
        None => 0..source.floor_char_boundary(CONTEXT_BYTES),
    };
    let first = source.floor_char_boundary(span.start.saturating_sub(CONTEXT_BYTES));
    let last = source.floor_char_boundary(span.end + CONTEXT_BYTES);
    let [before, marked, after] =
        [first..span.start, span.clone(), span.end..last].map(|part| printable(&source[part]));
    let span = before.len()..before.len() + marked.len();
    (!source.is_empty()).then(|| (before + &marked + &after, span))
}
