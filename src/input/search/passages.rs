//! Cutting a file into passages: a paragraph, or a few short blocks, of one section.

use std::collections::HashMap;
use std::ops::Range;

use super::links;
use crate::input::corpus::Corpus;

/// A shorter block says too little alone, so the next one joins it.
const MIN_BYTES: usize = 200;
/// A longer block is cut between its lines.
const MAX_BYTES: usize = 1_200;

/// The passages of a file cover all its lines, so a heading belongs to the passage below it.
pub struct Passage<'a> {
    pub lines: [u32; 2],
    pub text: &'a str,
    /// It is in the same section as the one before.
    pub continues: bool,
    /// It only gives the addresses of reference links.
    pub is_definitions: bool,
    /// The earlier lines that it is read under: the title, its headings and its table's head.
    pub under: Vec<(u32, &'a str)>,
}

pub fn cut<'a>(corpus: &'a Corpus, path: &str) -> Vec<Passage<'a>> {
    let text = corpus.text(path).unwrap_or_default();
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let line = |number: u32| lines.get(number as usize - 1).copied().unwrap_or_default();
    let document = corpus.document(path);
    let levels: HashMap<u32, usize> = (document.iter())
        .flat_map(|document| &document.headings)
        .map(|heading| heading.line)
        .map(|number| (number, level(line(number), line(number + 1))))
        .collect();
    // The first line of a data file names its columns.
    let title = document.map_or(1, |document| document.title_line());
    let body_start = document.map_or(0, |document| document.body_start);

    let mut passages: Vec<Passage> = Vec::new();
    let mut headings: Vec<(usize, u32)> = Vec::new();
    let mut table_head = None;
    let mut open: Range<usize> = 0..0;
    let mut body_bytes = 0;
    let mut in_definitions = false;
    for (number, &content) in (1..).zip(&lines) {
        let (is_blank, level) = (content.trim().is_empty(), levels.get(&number));
        let starts_block = match document {
            Some(document) => (document.block_at(number)).is_some_and(|it| it.lines[0] == number),
            None => number > 1 && line(number - 1).trim().is_empty(),
        };
        if let Some(&level) = level {
            headings.retain(|&(outer, _)| outer < level);
        }
        let is_in_body = open.end >= body_start;
        let defines = document.is_some_and(|it| it.block_at(number).is_none())
            && links::defined_label(content).is_some();
        let is_due = (!is_blank && std::mem::replace(&mut in_definitions, defines) != defines)
            || (level.is_some() && body_bytes > 0)
            || (is_in_body && open.start < body_start)
            || (is_in_body && starts_block && body_bytes >= MIN_BYTES)
            || (body_bytes > 0 && body_bytes + content.len() > MAX_BYTES);
        if passages.is_empty() || (is_due && !is_blank) {
            let outer = headings.iter().map(|&(_, line)| line);
            let mut under: Vec<u32> = outer.chain([title]).chain(table_head).collect();
            under.retain(|&line| line < number && !is_long(lines[line as usize - 1]));
            under.sort_unstable();
            under.dedup();
            passages.push(Passage {
                lines: [number, number],
                text: "",
                is_definitions: defines,
                continues: !passages.is_empty()
                    && open.start >= body_start
                    && level.is_none()
                    && !defines,
                under: under.into_iter().map(|it| (it, line(it))).collect(),
            });
            (open, body_bytes) = (open.end..open.end, 0);
        }
        match level {
            Some(&level) => headings.push((level, number)),
            None if is_blank => table_head = None,
            None => body_bytes += content.len(),
        }
        if number > 1 && is_table_rule(content) {
            table_head = Some(number - 1);
        }
        open.end += content.len();
        let last = passages.len() - 1;
        passages[last].lines[1] = number;
        passages[last].text = &text[open.clone()];
    }
    passages
}

/// Such a line would be repeated with every passage below it.
fn is_long(line: &str) -> bool {
    line.len() > MAX_BYTES / 2
}

fn level(heading: &str, next: &str) -> usize {
    let signs = heading.trim_start().bytes().take_while(|&b| b == b'#');
    match signs.count() {
        0 if next.trim_start().starts_with('=') => 1,
        0 => 2,
        count => count,
    }
}

fn is_table_rule(line: &str) -> bool {
    line.trim().bytes().all(|b| b"|-: ".contains(&b)) && line.contains('|') && line.contains('-')
}
