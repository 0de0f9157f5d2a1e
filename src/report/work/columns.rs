//! A fault with its passages side by side, for a wide terminal.

use console::{Alignment, pad_str, style};
use itertools::Itertools;
use textwrap::{Options, WordSplitter};

use super::{Fault, Side};
use crate::report::table::one_line;

const INDENT: &str = "  ";
const DIVIDER: &str = " │ ";

/// No line is wider than `width`. Passages after the second go in further rows.
pub fn side_by_side(fault: &Fault, sides: &[Side], notes: &[String], width: usize) -> String {
    let finding = fault.finding;
    let label = one_line(&format!("{}[{}]", fault.level(), finding.rule));
    let coloured = match fault.fails {
        true => style(label).red().bold(),
        false => style(label).yellow().bold(),
    };
    let title = format!("{coloured}: {}", one_line(&finding.claim));
    let mut lines = wrapped(&title, options(width).subsequent_indent(INDENT));

    let column = (width - INDENT.len() - DIVIDER.chars().count()) / 2;
    let border = |joint: char| format!("{INDENT}{0}─{joint}─{0}", "─".repeat(column));
    for (index, row) in sides.chunks(2).enumerate() {
        lines.push(border(if index == 0 { '┬' } else { '┼' }));
        let captions = |side: &Side| {
            let lines = wrapped(&side.caption(), options(column)).into_iter();
            lines.map(|it| style(it).cyan().to_string()).collect()
        };
        lines.extend(beside(row.iter().map(captions).collect(), column));
        let texts = row.iter().map(|side| wrapped(&side.text, options(column)));
        lines.extend(beside(texts.collect(), column));
    }
    lines.push(border('┴'));
    let note = options(width)
        .initial_indent("  = ")
        .subsequent_indent("    ");
    let notes = notes.iter().map(|it| wrapped(&one_line(it), note.clone()));
    lines.into_iter().chain(notes.flatten()).join("\n")
}

fn options<'a>(width: usize) -> Options<'a> {
    Options::new(width).word_splitter(WordSplitter::NoHyphenation)
}

fn wrapped(text: &str, options: Options) -> Vec<String> {
    let lines = textwrap::wrap(text, options).into_iter();
    lines.map(Into::into).collect()
}

fn beside(cells: Vec<Vec<String>>, column: usize) -> impl Iterator<Item = String> {
    let height = cells.iter().map(Vec::len).max().unwrap_or_default();
    (0..height).map(move |line| {
        let cell = |side: usize| cells.get(side).and_then(|it| it.get(line));
        let [left, right] = [0, 1].map(|side| cell(side).map_or("", String::as_str));
        let left = pad_str(left, column, Alignment::Left, None);
        format!("{INDENT}{left}{DIVIDER}{right}")
            .trim_end()
            .to_owned()
    })
}
