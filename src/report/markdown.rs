//! The report as GitHub-flavoured Markdown.

use itertools::Itertools;

use super::table::Table;
use super::{Heading, tables};
use crate::scoring::analysis::Analysis;

pub fn render(analyses: &[Analysis]) -> String {
    let mut blocks = Vec::new();
    if analyses.len() > 1 {
        blocks.push(table(&tables::side_by_side(analyses), "#"));
    }
    for heading in Heading::of_each(analyses) {
        blocks.push(format!("# {}", escape(&heading.title)));
        blocks.push(format!("**{}**", escape(&heading.verdict)));
        blocks.push(escape(&heading.setting));
        blocks.extend(heading.note.map(|note| format!("> {}", escape(&note))));
        if !heading.caveats.is_empty() {
            blocks.push((heading.caveats.iter().map(|it| format!("- {}", escape(it)))).join("\n"));
        }
        blocks.extend(
            tables::in_full(heading.analysis)
                .iter()
                .map(|it| table(it, "##")),
        );
    }
    blocks.join("\n\n") + "\n"
}

fn table(table: &Table, level: &str) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let alignment = |column| {
        if column < table.word_columns {
            "---"
        } else {
            "--:"
        }
        .to_owned()
    };
    let mut lines = vec![
        format!("{level} {}\n", table.title),
        line(table.header.iter().map(|name| escape(name)).collect()),
        line((0..table.header.len()).map(alignment).collect()),
    ];
    let rows = table
        .rows
        .iter()
        .map(|row| row.iter().map(|cell| escape(&cell.text)).collect());
    lines.extend(rows.map(line));
    if !table.legend.is_empty() {
        lines.push(format!("\n{}", escape(table.legend.trim())));
    }
    lines.join("\n")
}

/// One line of text that stays text: no markup, HTML, link, mention or table cell of its own.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "\\`*_[]<>|#&~$@".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    let escaped = escaped.replace("://", "\\://").replace("www.", "www\\.");
    match escaped.strip_prefix("  ") {
        Some(indented) => format!("&emsp;{indented}"),
        None => escaped,
    }
}
