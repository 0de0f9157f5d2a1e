//! The report as plain text. Its layout does not depend on the terminal.

use comfy_table::{CellAlignment, LineStyle, TableStyle};
use itertools::Itertools;
use textwrap::WordSplitter;

use super::table::Table;
use super::{Heading, tables};
use crate::scoring::analysis::Analysis;

/// Of prose. Tables are as wide as they need to be.
const LINE_CHARACTERS: usize = 96;

pub fn render(analyses: &[Analysis], tables_of: fn(&Analysis) -> Vec<Table>) -> String {
    let mut blocks = Vec::new();
    for heading in Heading::of_each(analyses) {
        let lines = [&heading.title, &heading.setting]
            .into_iter()
            .chain(&heading.note);
        blocks.push(lines.map(|line| wrapped(line)).join("\n"));
        blocks.extend(tables_of(heading.analysis).iter().map(table));
        if !heading.caveats.is_empty() {
            let item = |caveat: &String| format!("- {}", wrapped(caveat).replace('\n', "\n  "));
            blocks.push(heading.caveats.iter().map(item).join("\n"));
        }
        // Last, where it is still on the screen.
        blocks.push(wrapped(&heading.verdict));
    }
    if analyses.len() > 1 {
        blocks.push(table(&tables::side_by_side(analyses)));
    }
    blocks.join("\n\n") + "\n"
}

pub fn table(table: &Table) -> String {
    let mut drawn = comfy_table::Table::new();
    drawn
        .force_no_tty()
        .load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')))
        .set_header(&table.header)
        .add_rows((table.rows.iter()).map(|row| row.iter().map(|cell| &cell.text)));
    for column in drawn.column_iter_mut().skip(table.word_columns) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    let parts = [&table.title, &drawn.trim_fmt(), &wrapped(&table.legend)];
    parts.iter().filter(|part| !part.is_empty()).join("\n")
}

fn wrapped(prose: &str) -> String {
    let options = textwrap::Options::new(LINE_CHARACTERS)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(&prose.split_whitespace().join(" "), options)
}
