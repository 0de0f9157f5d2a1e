//! A finding beside its source lines, for a terminal.

use std::io::IsTerminal;
use std::ops::Range;

use annotate_snippets::renderer::DEFAULT_TERM_WIDTH;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rayon::prelude::*;

use crate::base::text::printable;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;

/// Bytes of a long line that are marked where there is no quote, or kept before one so that its
/// column is right.
const LONG_BYTES: usize = 2000;
/// More than a terminal shows beside a quote.
const NEAR_BYTES: usize = 200;

/// Printable source, and the bytes of it that are marked.
type Marked = (String, Range<usize>);

/// Ends with a line end. Coloured only when stdout is a terminal and `NO_COLOR` is not set.
pub fn snippet(corpus: &Corpus, finding: &Finding) -> String {
    snippets(corpus, [(finding, false)].into_iter()).concat()
}

/// As `snippet`, for findings that each come with whether it only warns. Those on one line are
/// looked for from left to right, so that the line is read once.
pub fn snippets<'a>(
    corpus: &Corpus,
    findings: impl Iterator<Item = (&'a Finding, bool)>,
) -> Vec<String> {
    let findings: Vec<_> = findings.collect();
    let line_ends = |finding: &Finding| finding.quote.trim().matches('\n').count();
    let extent = |finding: &'a Finding| (&finding.file, finding.line, line_ends(finding));
    let mut marked = Vec::new();
    for on_one_line in findings.chunk_by(|a, b| extent(a.0) == extent(b.0)) {
        let (file, line, more) = extent(on_one_line[0].0);
        let (source, mut from) = (lines_from(corpus, file, line, more), 0);
        for (finding, _) in on_one_line {
            let quote = finding.quote.trim();
            let next = source[from..].find(quote).map(|at| from + at);
            let at = next
                .or_else(|| source.find(quote))
                .filter(|_| !quote.is_empty());
            from = at.unwrap_or(from);
            marked.push(mark(source, at.map(|at| at..at + quote.len())));
        }
    }
    let rendered = findings
        .into_par_iter()
        .zip(marked)
        .map(|((finding, warns), marked)| {
            let level = if warns { Level::WARNING } else { Level::ERROR };
            render(level, corpus, finding, marked)
        });
    rendered.collect()
}

fn render(level: Level, corpus: &Corpus, finding: &Finding, quoted: Option<Marked>) -> String {
    let title = level.primary_title(printable(&finding.claim));
    let mut group = Group::with_title(title.id(printable(&finding.rule)));
    let related = finding.related.iter().map(|place| {
        let source = place
            .line
            .and_then(|line| mark(lines_from(corpus, &place.file, line, 0), None));
        (&place.file, place.line, source, AnnotationKind::Context)
    });
    let own = (
        &finding.file,
        Some(finding.line),
        quoted,
        AnnotationKind::Primary,
    );
    for (file, line, source, kind) in [own].into_iter().chain(related) {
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
    let size = console::Term::stdout().size_checked();
    let width = size.map_or(DEFAULT_TERM_WIDTH, |(_, columns)| columns.into());
    renderer.term_width(width).render(&[group]) + "\n"
}

/// One line, and `more` after it.
fn lines_from<'a>(corpus: &'a Corpus, file: &str, line: u32, more: usize) -> &'a str {
    let text = corpus.text_from_line(file, line).unwrap_or_default();
    let end = memchr::memchr_iter(b'\n', text.as_bytes()).nth(more);
    text[..end.unwrap_or(text.len())].trim_end()
}

/// Without a span the whole line is marked.
fn mark(source: &str, span: Option<Range<usize>>) -> Option<Marked> {
    let span = span.unwrap_or(0..source.floor_char_boundary(LONG_BYTES));
    let first = match span.start {
        ..=LONG_BYTES => 0,
        start => source.floor_char_boundary(start - NEAR_BYTES),
    };
    let last = source.floor_char_boundary(span.end + NEAR_BYTES);
    let [before, marked, after] =
        [first..span.start, span.clone(), span.end..last].map(|part| printable(&source[part]));
    let span = before.len()..before.len() + marked.len();
    (!source.is_empty()).then(|| (before + &marked + &after, span))
}
