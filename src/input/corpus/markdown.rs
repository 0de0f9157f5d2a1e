//! Reads the blocks, headings and links of a document's body.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Tag, TagEnd};
use regex::Regex;

use super::document::{Document, Heading, Lines};
use super::events::Events;
use super::link::{self, Form};
use super::syntax::{Reading, Source};
use super::{Link, LinkKind};

/// A comment, or an opening tag.
static HTML_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<!--.*?(?:-->|$)|<[a-zA-Z][^<>]*>").unwrap());
static HTML_ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[ \t\n]([a-zA-Z-]+) *= *(?:"([^"]*)"|'([^']*)'|([^ \t\n"'>]+))"#).unwrap()
});

/// `lines` are those of the page as it is written.
pub fn read(source: &Source, lines: &Lines, reading: &Reading, document: &mut Document) {
    let (first, own_lines) = (
        document.links.len(),
        source.is_rewritten().then(|| Lines::of(&source.text)),
    );
    let mut body = Body {
        text: &source.text,
        lines: own_lines.as_ref().unwrap_or(lines),
        reading,
        indented_code: Vec::new(),
    };
    read_body(&mut body, document);
    for link in &mut document.links[first..] {
        link.span = source.in_page(&link.span);
    }
    document.is_partly_generated = source.is_partly_generated;
    if source.links.is_empty() {
        return;
    }
    let code: Vec<_> = body
        .indented_code
        .iter()
        .map(|it| source.in_page(it))
        .collect();
    for marked in &source.links {
        let around = code.get(code.partition_point(|span| span.end <= marked.span.start));
        if marked.applies_in_code || around.is_none_or(|span| marked.span.start < span.start) {
            let link = match marked.form {
                // A label may hold a colon.
                Form::Label => Some(Link::unfiltered(
                    LinkKind::Markdown,
                    &marked.target,
                    marked.span.clone(),
                    lines,
                )),
                _ => link_to(
                    LinkKind::Markdown,
                    &marked.target,
                    marked.span.clone(),
                    lines,
                    reading,
                ),
            };
            document.links.extend(link.map(|link| Link {
                form: marked.form,
                ..link
            }));
        }
    }
    document.links.sort_by_key(|link| link.span.start);
}

/// Beside local links, it keeps those to the site's own URL, and those that a template completes.
fn link_to(
    kind: LinkKind,
    target: &str,
    span: Range<usize>,
    lines: &Lines,
    reading: &Reading,
) -> Option<Link> {
    let is_filled_in = || {
        !reading.syntax.is_plain() && link::is_template(target) && !link::is_external(kind, target)
    };
    match reading.own_path(target).is_some() || is_filled_in() {
        true => Some(Link::unfiltered(LinkKind::Markdown, target, span, lines)),
        false => Link::new(kind, target, span, lines),
    }
}

/// A body in plain Markdown.
struct Body<'a> {
    text: &'a str,
    lines: &'a Lines,
    reading: &'a Reading,
    indented_code: Vec<Range<usize>>,
}

fn read_body(body: &mut Body, document: &mut Document) {
    let prose = read_with(Options::ENABLE_MATH, body, document);
    if prose.is_empty() {
        return;
    }
    let mut plain = Document {
        body_start: document.body_start,
        ..Document::default()
    };
    read_with(Options::empty(), body, &mut plain);
    let known: HashSet<_> = document.links.iter().map(|link| link.span.start).collect();
    let was_hidden = |link: &Link| {
        let next = prose.partition_point(|span| span.end <= link.span.start);
        prose
            .get(next)
            .is_some_and(|span| span.start < link.span.end)
            && !known.contains(&link.span.start)
    };
    for link in plain.links.into_iter().filter(was_hidden) {
        document.has_wikilinks |= link.kind == LinkKind::Wiki;
        document.links.push(link);
    }
    document.links.sort_by_key(|link| link.span.start);
}

/// Whether the signs around this "formula" belong to prices or variables: `$5 or US$6`,
/// `5$, or 6$`, `$HOME or "$PATH"`.
fn is_prose(text: &str, formula: &Range<usize>) -> bool {
    let (before, after) = (&text[..formula.start], &text[formula.end..]);
    let is_digit = |c: char| c.is_ascii_digit();
    after.starts_with(is_digit)
        || (text[formula.clone()].contains(char::is_whitespace)
            && (before.ends_with(is_digit) || after.starts_with(|c: char| c.is_ascii_alphabetic())))
}

/// Returns the spans of prose that the parser took for mathematics, in order.
fn read_with(extensions: Options, body: &mut Body, document: &mut Document) -> Vec<Range<usize>> {
    let Body {
        text,
        lines,
        reading,
        ..
    } = *body;
    body.indented_code.clear();
    let mut prose = Vec::new();
    let mut events = Events::new(text, document.body_start, extensions);
    let mut reader = Reader {
        text,
        lines,
        reading,
        document,
        is_plain_text: true,
        in_block: false,
        in_heading: false,
        item_depth: 0,
        item_text: None,
    };
    let mut used_definitions = HashSet::new();
    while let Some((event, span)) = events.next() {
        if let Event::Start(
            Tag::Link {
                link_type,
                dest_url,
                id,
                ..
            }
            | Tag::Image {
                link_type,
                dest_url,
                id,
                ..
            },
        ) = &event
        {
            match link_type {
                LinkType::Inline | LinkType::Autolink => {
                    reader.link(LinkKind::Markdown, dest_url, span.clone())
                }
                LinkType::WikiLink { .. } => reader.wikilink(dest_url, span.clone()),
                LinkType::Reference | LinkType::Collapsed | LinkType::Shortcut => {
                    // The target is written, and mended, in the definition.
                    if let Some(span) = events.definition(id)
                        && used_definitions.insert(span.start)
                    {
                        reader.link(LinkKind::Markdown, dest_url, span);
                    }
                }
                _ => {}
            }
        }
        if matches!(event, Event::InlineMath(_)) && is_prose(text, &span) {
            prose.push(span.clone());
        }
        if matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))) {
            body.indented_code.push(span.clone());
        }
        reader.bare_urls(&event, &span);
        reader.read(event, span);
    }
    if reading.syntax.reads_unused_definitions {
        // Writers also use definitions as comments: `[//]: # (a remark)`.
        let unused = events.definitions().filter(|(target, span)| {
            !used_definitions.contains(&span.start) && is_address(target) && *target != "#"
        });
        let links = unused.filter_map(|(target, span)| {
            let link = link_to(LinkKind::Markdown, target, span, lines, reading)?;
            Some(Link {
                is_unused: true,
                ..link
            })
        });
        document.links.extend(links);
        document.links.sort_by_key(|link| link.span.start);
    }
    prose
}

/// Tells an address from a remark in parentheses, such as `(v2.1)`.
fn is_address(text: &str) -> bool {
    let (_, extension) = text.rsplit_once('.').unwrap_or_default();
    let has_extension = !extension.is_empty() && extension.bytes().all(|b| b.is_ascii_alphabetic());
    !text.contains('`') && (has_extension || text.contains(['/', '#']))
}

struct Reader<'a> {
    text: &'a str,
    lines: &'a Lines,
    reading: &'a Reading,
    document: &'a mut Document,
    /// Outside links and blocks of code.
    is_plain_text: bool,
    in_block: bool,
    in_heading: bool,
    item_depth: usize,
    /// The text so far of an item in a tight list, which has no paragraph around it.
    item_text: Option<Range<usize>>,
}

impl Reader<'_> {
    fn read(&mut self, event: Event, span: Range<usize>) {
        match event {
            Event::Start(Tag::Paragraph | Tag::TableHead | Tag::TableRow | Tag::CodeBlock(_)) => {
                self.start(span)
            }
            Event::Start(Tag::HtmlBlock) => {
                self.html(span.clone());
                self.start(span);
            }
            Event::Start(Tag::Heading { .. }) => {
                self.document.headings.push(Heading {
                    text: String::new(),
                    line: self.lines.at(span.start),
                });
                self.in_heading = true;
                self.start(span);
            }
            Event::End(
                TagEnd::Paragraph
                | TagEnd::TableHead
                | TagEnd::TableRow
                | TagEnd::CodeBlock
                | TagEnd::HtmlBlock
                | TagEnd::Heading(_),
            ) => (self.in_block, self.in_heading) = (false, false),
            Event::Start(Tag::Item) => self.item_depth += 1,
            Event::End(TagEnd::Item) => {
                self.end_item_text();
                self.item_depth -= 1;
            }
            Event::Start(
                Tag::List(_) | Tag::BlockQuote(_) | Tag::Table(_) | Tag::FootnoteDefinition(_),
            )
            | Event::Rule => self.end_item_text(),
            Event::End(_) | Event::TaskListMarker(_) => {}
            inline => self.inline(&inline, span),
        }
    }

    fn start(&mut self, span: Range<usize>) {
        self.end_item_text();
        let block = self.lines.block(self.text, span);
        self.document.blocks.push(block);
        self.in_block = true;
    }

    fn end_item_text(&mut self) {
        if let Some(span) = self.item_text.take() {
            let block = self.lines.block(self.text, span);
            self.document.blocks.push(block);
        }
    }

    fn inline(&mut self, event: &Event, span: Range<usize>) {
        if !self.in_block {
            let so_far = self.item_text.get_or_insert(span.clone());
            so_far.end = so_far.end.max(span.end);
        }
        let words = match event {
            Event::InlineHtml(_) => return self.html(span),
            Event::Text(words) | Event::Code(words) | Event::InlineMath(words) => words,
            Event::SoftBreak => " ",
            _ => return,
        };
        if self.in_heading
            && let Some(heading) = self.document.headings.last_mut()
        {
            heading.text.push_str(words);
        }
    }

    fn link(&mut self, kind: LinkKind, target: &str, span: Range<usize>) {
        let link = link_to(kind, target, span, self.lines, self.reading);
        self.document.links.extend(link);
    }

    /// Most generators make a link of a URL that stands in the text.
    fn bare_urls(&mut self, event: &Event, span: &Range<usize>) {
        match event {
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::CodeBlock(_)) => {
                self.is_plain_text = false
            }
            Event::End(TagEnd::Link | TagEnd::Image | TagEnd::CodeBlock) => {
                self.is_plain_text = true
            }
            Event::Text(_) if self.is_plain_text && self.reading.site_url.is_some() => {
                let (text, mut read_to) = (self.text, 0);
                for (at, _) in text[span.clone()].match_indices("http") {
                    let start = span.start + at;
                    if start >= read_to {
                        let mut words = text[start..]
                            .split(|c: char| c.is_whitespace() || "<>()[]|\"`".contains(c));
                        let url = words
                            .next()
                            .unwrap_or_default()
                            .trim_end_matches(['.', ',', ':', ';', '!', '?', '*', '_', '\'']);
                        read_to = start + url.len();
                        if self.reading.own_path(url).is_some() {
                            self.link(LinkKind::Markdown, url, start..read_to);
                        }
                    }
                }
            }
            _ => {}
        }
    }

    fn wikilink(&mut self, target: &str, span: Range<usize>) {
        let written = self.text[span.clone()].trim_end_matches(']');
        let after_label = written
            .split_once('|')
            .filter(|_| self.reading.syntax.puts_label_first);
        let target = after_label.map_or(target, |(_, page)| page);
        // `[[1]](notes.md)` is a Markdown link whose text is in brackets.
        let destination = self.text[span.end..].strip_prefix('(').and_then(|rest| {
            let end = rest.find([')', '(', ' ', '\n'])?;
            Some(&rest[..end]).filter(|target| is_address(target))
        });
        match destination {
            Some(target) => {
                let end = span.end + 1 + target.len();
                let span = span.start..end + usize::from(self.text[end..].starts_with(')'));
                self.link(LinkKind::Markdown, target, span);
            }
            // Several site generators put a table of contents here.
            None if target.trim_matches('_').eq_ignore_ascii_case("toc") => {}
            None => {
                self.document.has_wikilinks = true;
                self.link(LinkKind::Wiki, target, span);
            }
        }
    }

    fn html(&mut self, span: Range<usize>) {
        let text = self.text;
        let tags = HTML_TAG.find_iter(&text[span.clone()]);
        for tag in tags.filter(|tag| !tag.as_str().starts_with("<!--")) {
            for attribute in HTML_ATTRIBUTE.captures_iter(tag.as_str()) {
                let Some(value) = attribute.iter().skip(2).flatten().next() else {
                    continue;
                };
                let start = span.start + tag.start() + value.start();
                match &*attribute[1].to_ascii_lowercase() {
                    "id" | "name" => self.document.html_ids.push(value.as_str().to_owned()),
                    // In MDX, braces hold code.
                    "href" | "src"
                        if value.as_str().starts_with('{')
                            && !self.reading.syntax.is_plain()
                            && !link::is_template(value.as_str()) => {}
                    "href" | "src" => {
                        let (target, span) = (
                            value.as_str().replace("&amp;", "&"),
                            start..start + value.len(),
                        );
                        let link =
                            link_to(LinkKind::Markdown, &target, span, self.lines, self.reading);
                        (self.document.links).extend(link.map(|link| Link {
                            form: Form::Html,
                            ..link
                        }));
                    }
                    _ => {}
                }
            }
        }
    }
}
