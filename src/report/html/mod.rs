//! The report as one page. It has no script and loads nothing, and its policy forbids both.

mod block;
mod cards;

use anyhow::Result;
use askama::Template;

use super::plot::{self, Plot};
use super::table::{Cell, Detail, Table, Tone};
use super::{Heading, tables};
use crate::scoring::analysis::Analysis;
use cards::Cards;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    side_by_side: Option<Table<LinkedCell>>,
    runs: Vec<Article<'a>>,
}

struct Article<'a> {
    heading: Heading<'a>,
    tone: &'static str,
    plots: Vec<Plot>,
    tables: Vec<Table<LinkedCell>>,
    cards: Cards<'a>,
}

struct LinkedCell {
    text: String,
    tone: &'static str,
    /// The id of the card that it opens.
    card: Option<String>,
}

pub fn render(analyses: &[Analysis]) -> Result<String> {
    let mut runs = Vec::new();
    for (index, heading) in Heading::of_each(analyses).enumerate() {
        let analysis = heading.analysis;
        let mut cards = Cards::new(analysis, index, analyses.len());
        let tables = tables::in_full(analysis).into_iter();
        let tables = tables.map(|table| linked(table, |detail| cards.open(detail)));
        runs.push(Article {
            heading,
            tone: class(analysis.verdict.answer.into()),
            plots: plot::of_run(analysis)?,
            tables: tables.collect(),
            cards,
        });
    }
    let side_by_side = (runs.len() > 1).then(|| linked(tables::side_by_side(analyses), |_| None));
    Ok(Page { side_by_side, runs }.render()? + "\n")
}

fn linked(table: Table, mut open: impl FnMut(&Detail) -> Option<String>) -> Table<LinkedCell> {
    let mut link = |cell: Cell| LinkedCell {
        text: cell.text,
        tone: class(cell.tone),
        card: cell.opens.as_ref().and_then(&mut open),
    };
    Table {
        title: table.title,
        legend: table.legend,
        header: table.header,
        rows: (table.rows.into_iter())
            .map(|row| row.into_iter().map(&mut link).collect())
            .collect(),
        word_columns: table.word_columns,
    }
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Good => "good",
        Tone::Mixed => "mixed",
        Tone::Bad => "bad",
    }
}
