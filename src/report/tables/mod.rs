//! The tables of a report, in reading order.

mod arms;
mod breakdowns;
mod comparisons;
mod context;
mod costs;
mod faults;
mod listings;

pub use comparisons::side_by_side;

use super::table::Table;
use crate::plan::agent::Access;
use crate::scoring::analysis::{Analysis, Miss};

/// The most rows in a table of defects, findings or agents. JSON has them all.
const MOST_ROWS: usize = 1500;

/// A brief report shows recall by rule in place of a longer grid.
const MOST_BRIEF_DEFECTS: usize = 30;

/// What a decision rests on. A sweep leaves out the sums over its points.
pub fn in_brief(analysis: &Analysis) -> Vec<Table> {
    if analysis.context.is_some() {
        return filled([context::policies(analysis), arms::costs(analysis)]);
    }
    let mut tables = Vec::new();
    if analysis.axis.is_some() {
        tables.push(comparisons::along_the_axis(analysis));
    } else if analysis.faults.is_some() {
        tables.push(arms::in_brief(analysis));
    } else {
        let grid = listings::grid(analysis);
        let is_short = grid.rows.len() <= MOST_BRIEF_DEFECTS;
        tables.push(if is_short {
            grid
        } else {
            breakdowns::by_rule(analysis)
        });
        tables.push(arms::in_brief(analysis));
    }
    let mut causes = analysis.arms.iter().flat_map(|arm| arm.misses.keys());
    let goes_without_saying = |cause: &Miss| match cause {
        Miss::ReadAndMissed => analysis.access == Access::Inline,
        _ => matches!(cause, Miss::NotObserved | Miss::BeyondTheGate),
    };
    if !causes.all(goes_without_saying) {
        tables.push(breakdowns::misses(analysis));
    }
    tables.push(arms::verifiers(analysis));
    tables
        .extend([faults::judge, faults::growth, faults::differences].map(|table| table(analysis)));
    tables.push(if analysis.crossovers.is_empty() {
        comparisons::paired(analysis)
    } else {
        comparisons::crossovers(analysis)
    });
    tables.push(comparisons::cost_at_crossovers(analysis));
    filled(tables)
}

pub fn in_full(analysis: &Analysis) -> Vec<Table> {
    if analysis.context.is_some() {
        return filled([
            context::policies(analysis),
            listings::grid(analysis),
            arms::costs(analysis),
            listings::other_findings(analysis),
            costs::by_agent(analysis),
        ]);
    }
    filled([
        comparisons::crossovers(analysis),
        comparisons::cost_at_crossovers(analysis),
        comparisons::paired(analysis),
        faults::differences(analysis),
        comparisons::along_the_axis(analysis),
        faults::growth(analysis),
        faults::judge(analysis),
        faults::all(analysis),
        listings::grid(analysis),
        arms::results(analysis),
        arms::costs(analysis),
        costs::by_lens(analysis),
        arms::verifiers(analysis),
        breakdowns::misses(analysis),
        breakdowns::by_votes(analysis),
        breakdowns::by_rule(analysis),
        breakdowns::by_difficulty(analysis),
        breakdowns::by_position(analysis),
        listings::other_findings(analysis),
        costs::by_agent(analysis),
    ])
}

fn filled(tables: impl IntoIterator<Item = Table>) -> Vec<Table> {
    let filled = tables.into_iter().filter(|table| !table.rows.is_empty());
    filled.map(Table::without_empty_columns).collect()
}

/// Such as `2`, or `2 at 64 documents`.
pub fn trial_label(number: u32, point: Option<&crate::plan::experiment::Point>) -> String {
    match point {
        Some(point) => format!(
            "{number} at {}",
            crate::scoring::analysis::point_label(point)
        ),
        None => number.to_string(),
    }
}
