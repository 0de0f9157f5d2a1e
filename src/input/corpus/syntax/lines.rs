//! Goes through a page line by line: finds its code, and undoes indentation and fences that only
//! look like code.

use std::collections::HashMap;
use std::ops::Range;

use regex::Regex;

use super::Syntax;
use super::rewrite::Edit;

/// Columns by which a container's content is indented.
const STEP: usize = 4;
/// An invisible character, after which a tag is part of a paragraph and opens no block of HTML.
const JOINER: &str = "\u{2060}";

#[derive(Default)]
pub struct Scan {
    /// Fenced and inline code, in order.
    pub code: Vec<Range<usize>>,
    pub edits: Vec<Edit>,
}

struct Fence<'a> {
    run: &'a str,
    holds_prose: bool,
}

pub fn scan(syntax: &Syntax, text: &str, body_start: usize) -> Scan {
    let matches =
        |pattern: &Option<Regex>, text| pattern.as_ref().is_some_and(|p| p.is_match(text));
    let mut scan = Scan::default();
    let mut fences: Vec<Fence> = Vec::new();
    // The indentation of the line that opened each container.
    let mut containers: Vec<usize> = Vec::new();
    let mut definitions = HashMap::new();
    let mut next = body_start;
    for line in text[body_start..].split('\n') {
        let (start, end) = (next, next + line.len());
        next = end + 1;
        let content = line.trim_start_matches([' ', '\t']);
        if content.is_empty() {
            continue;
        }
        let indent = columns(&line[..line.len() - content.len()]);
        let in_code = fences.last().is_some_and(|fence| !fence.holds_prose);
        while !in_code && containers.last().is_some_and(|at| indent < at + STEP) {
            containers.pop();
        }
        let kept = match syntax.lacks_indented_code {
            true => 0,
            false => indent.saturating_sub(STEP * containers.len()),
        };
        let (mut from, mut joiner) = (end - content.len(), "");
        let bare = without_markers(content);
        let (run, info) = fence_in(bare).unwrap_or_default();
        let closes = |fence: &mut Fence| run.starts_with(fence.run) && info.is_empty();
        if let Some(closed) = fences.pop_if(closes) {
            if closed.holds_prose {
                from = end;
            }
        } else if in_code {
            scan.code.push(start..end);
        } else if !run.is_empty() {
            let holds_prose = matches(&syntax.prose_fences, info);
            fences.push(Fence { run, holds_prose });
            if holds_prose {
                from = end;
            } else if syntax.lacks_indented_code && !content.starts_with('>') {
                // Its lines leave their list item, so the fence has to as well.
                from = end - bare.len();
            }
        } else {
            inline_code(line, start, &mut scan.code);
            if syntax.takes_last_definition
                && let Some(label) = defined_label(content)
            {
                let earlier = definitions.insert(label.to_lowercase(), from..end);
                scan.edits.extend(earlier.map(|line| (line, String::new())));
            }
            if matches(&syntax.containers, content) {
                containers.push(indent);
            } else if matches(&syntax.wrappers, content) {
                joiner = JOINER;
            }
        }
        if kept != indent || from != end - content.len() || !joiner.is_empty() {
            scan.edits.push((start..from, " ".repeat(kept) + joiner));
        }
    }
    scan
}

/// Of a definition that is whole on this line.
fn defined_label(line: &str) -> Option<&str> {
    let (label, target) = line.strip_prefix('[')?.split_once("]:")?;
    (!label.starts_with('^') && !label.contains(']') && !target.trim().is_empty()).then_some(label)
}

fn columns(indentation: &str) -> usize {
    indentation.bytes().fold(0, |column, byte| match byte {
        b'\t' => column + STEP - column % STEP,
        _ => column + 1,
    })
}

/// Without the signs of quotations, list items and definitions.
fn without_markers(mut line: &str) -> &str {
    loop {
        let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let after_bullet = match after_number.len() < line.len() {
            true => after_number.strip_prefix(['.', ')']),
            false => line.strip_prefix(['-', '*', '+', ':']),
        };
        match (after_bullet.filter(|rest| rest.starts_with(' '))).or(line.strip_prefix('>')) {
            Some(rest) => line = rest.trim_ascii_start(),
            None => return line,
        }
    }
}

/// A fence's run of signs, and its info string.
fn fence_in(line: &str) -> Option<(&str, &str)> {
    let sign = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = line.trim_start_matches(sign);
    let run = &line[..line.len() - info.len()];
    (run.len() >= 3 && !(sign == '`' && info.contains('`'))).then(|| (run, info.trim()))
}

fn inline_code(line: &str, offset: usize, code: &mut Vec<Range<usize>>) {
    let (mut open, mut at) = (None::<Range<usize>>, 0);
    while let Some(found) = line[at..].find('`') {
        let run = at + found..line.len() - line[at + found..].trim_start_matches('`').len();
        at = run.end;
        match open.take_if(|open| open.len() == run.len()) {
            Some(open) => code.push(offset + open.start..offset + run.end),
            None => open = open.or(Some(run)),
        }
    }
}
