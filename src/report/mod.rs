//! Lays an analysis out for a terminal, a browser, a spreadsheet or a script.

mod csv;
pub mod export;
pub mod file;
pub mod html;
mod markdown;
pub mod number;
pub mod plot;
pub mod table;
mod tables;
pub mod terminal;
#[cfg(test)]
mod tests;
pub mod work;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::plan::agent::Access;
use crate::scoring::analysis::{self, Analysis};
use number::plural;
use table::one_line;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The main tables and the verdict
    #[default]
    Text,
    /// Every table, as text
    Full,
    /// Every figure
    Json,
    /// Every table
    Markdown,
    /// One row for each arm in each trial
    Csv,
}

/// Several analyses stand side by side.
pub fn render(analyses: &[Analysis], format: Format) -> Result<String> {
    #[derive(Serialize)]
    struct SideBySide<'a> {
        version: u32,
        runs: &'a [Analysis<'a>],
    }
    Ok(match (format, analyses) {
        (Format::Text, _) => terminal::render(analyses, tables::in_brief),
        (Format::Full, _) => terminal::render(analyses, tables::in_full),
        (Format::Markdown, _) => markdown::render(analyses),
        (Format::Csv, _) => csv::render(analyses)?,
        (Format::Json, [only]) => serde_json::to_string_pretty(only)? + "\n",
        (Format::Json, runs) => {
            let version = analysis::VERSION;
            serde_json::to_string_pretty(&SideBySide { version, runs })? + "\n"
        }
    })
}

/// The prose of one run's report, each part a single printable line.
struct Heading<'a> {
    analysis: &'a Analysis<'a>,
    title: String,
    verdict: String,
    setting: String,
    note: Option<String>,
    caveats: Vec<String>,
}

impl<'a> Heading<'a> {
    fn of_each(analyses: &'a [Analysis]) -> impl Iterator<Item = Self> {
        analyses.iter().enumerate().map(|(index, analysis)| {
            let arms = || analysis.arms.iter().map(|arm| &arm.name).join(", ");
            let name = analysis
                .name
                .map_or_else(|| format!("fanaudit: {}", arms()), str::to_owned);
            Self {
                analysis,
                title: one_line(&match analyses.len() {
                    1 => name,
                    _ => format!("Run {}: {name}", index + 1),
                }),
                verdict: one_line(&analysis.verdict.sentence),
                setting: one_line(&setting(analysis)),
                note: analysis.note.map(|note| one_line(note.trim())),
                caveats: analysis.caveats.iter().map(|it| one_line(it)).collect(),
            }
        })
    }
}

/// Such as `ollama/x · inline access · 14 documents · 9 rules · 3 trials · 2026-01-31`.
fn setting(analysis: &Analysis) -> String {
    let trials = &analysis.run.trials;
    let range = |counts: Vec<usize>, noun| match counts.into_iter().minmax().into_option()? {
        (_, 0) => None,
        (least, most) if least == most => Some(plural(most, noun)),
        (least, most) => Some(format!("{least} to {}", plural(most, noun))),
    };
    let models = analysis
        .arms
        .iter()
        .flat_map(|arm| &arm.models)
        .unique()
        .join(", ");
    let access = match analysis.access {
        Access::Inline => "inline access",
        Access::Tools => "access by tools",
    };
    let parts = [
        (!models.is_empty()).then(|| format!("{models} · {access}")),
        range(
            trials
                .iter()
                .map(|it| it.corpus.documents().count())
                .collect(),
            "document",
        ),
        range(
            trials
                .iter()
                .map(|it| it.checklist.rules().count())
                .collect(),
            "rule",
        ),
        match analysis.points.len() {
            0 => Some(plural(trials.len(), "trial")),
            points => {
                let counts = analysis.points.iter().map(|at| at.arms[0].trials.planned);
                range(counts.collect(), "trial")
                    .map(|each| format!("{each} at each of {}", plural(points, "point")))
            }
        },
        Some(analysis.date.to_owned()),
    ];
    parts.into_iter().flatten().join(" · ")
}
