//! An experiment's report as one page. An audit's is in `work`.

mod banner;
mod block;
mod cards;
mod frame;
mod lenses;
mod work;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::plot::{self, Plot};
use super::table::{Cell, Detail, Table, Tone, shortened};
use super::{Heading, tables};
use crate::scoring::analysis::Analysis;
use banner::Banner;
use cards::Cards;

/// On a phone, a table with more columns shows each row as a block.
const MOST_NARROW_COLUMNS: usize = 3;
/// There, every cell repeats the name of its column.
const MOST_LABEL_CHARACTERS: usize = 30;
/// A cell up to this long is never broken within a word, and one over that is set as prose.
const MOST_SHORT_CHARACTERS: usize = 13;
const LEAST_PROSE_CHARACTERS: usize = 41;
/// A table with more rows scrolls in a box of its own.
const MOST_ROWS_IN_VIEW: usize = 24;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    side_by_side: Option<Section>,
    runs: Vec<Article<'a>>,
}

struct Article<'a> {
    heading: Heading<'a>,
    banner: Banner,
    tone: &'static str,
    plots: Vec<Plot>,
    sections: Vec<Section>,
    cards: Cards<'a>,
}

struct Section {
    id: String,
    table: Table<LinkedCell>,
    is_wide: bool,
    scrolls: bool,
    rows_with_a_miss: usize,
}

struct LinkedCell {
    text: String,
    column: String,
    tone: &'static str,
    /// A class for its length, after a space.
    length: &'static str,
    /// The id of the card that it opens.
    card: Option<String>,
    is_miss: bool,
}

pub fn render(analyses: &[Analysis]) -> Result<String> {
    let mut runs = Vec::new();
    for (index, heading) in Heading::of_each(analyses).enumerate() {
        let analysis = heading.analysis;
        let mut cards = Cards::new(analysis, index, analyses.len());
        let tables = tables::in_full(analysis).into_iter().flat_map(|table| {
            let finders = lenses::finders(analysis, &table);
            std::iter::once(table).chain(finders)
        });
        let sections = tables.enumerate().map(|(number, table)| {
            Section::new(format!("table-{index}-{number}"), table, |it| {
                cards.open(it)
            })
        });
        let mut plots = plot::of_run(analysis)?;
        // Without an axis, this one would only repeat the plot of faults against cost.
        plots.retain(|plot| plot.name != "cost" || analysis.axis.is_some());
        runs.push(Article {
            heading,
            banner: Banner::of(analysis),
            tone: frame::class(analysis.verdict.answer.into()),
            plots,
            sections: sections.collect(),
            cards,
        });
    }
    let side_by_side = (runs.len() > 1)
        .then(|| Section::new("runs".to_owned(), tables::side_by_side(analyses), |_| None));
    Ok(Page { side_by_side, runs }.render()? + "\n")
}

impl Section {
    fn new(id: String, table: Table, mut open: impl FnMut(&Detail) -> Option<String>) -> Self {
        let mut link = |(cell, column): (Cell, &String)| LinkedCell {
            column: shortened(column, MOST_LABEL_CHARACTERS),
            tone: frame::class(cell.tone),
            length: match cell.text.chars().count() {
                ..=MOST_SHORT_CHARACTERS => " short",
                LEAST_PROSE_CHARACTERS.. => " prose",
                _ => "",
            },
            card: cell.opens.as_ref().and_then(&mut open),
            is_miss: matches!(cell.opens, Some(Detail::Defect { .. }))
                && matches!(cell.tone, Tone::Bad | Tone::Mixed),
            text: cell.text,
        };
        let rows = (table.rows.into_iter())
            .map(|row| (row.into_iter().zip(&table.header).map(&mut link)).collect_vec())
            .collect_vec();
        let with_a_miss = rows.iter().filter(|row| row.iter().any(|it| it.is_miss));
        Self {
            id,
            is_wide: table.header.len() > MOST_NARROW_COLUMNS,
            scrolls: rows.len() > MOST_ROWS_IN_VIEW,
            rows_with_a_miss: with_a_miss.count(),
            table: Table {
                title: table.title,
                legend: table.legend,
                header: table.header,
                rows,
                word_columns: table.word_columns,
            },
        }
    }
}
