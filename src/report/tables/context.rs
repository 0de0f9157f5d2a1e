//! The policies of the context experiment.

use itertools::Itertools;

use super::comparisons::gain_cells;
use crate::report::number::percent_range;
use crate::report::table::{Cell, Table};
use crate::scoring::analysis::Analysis;

pub fn policies(analysis: &Analysis) -> Table {
    let figures = [
        "Right (95%)",
        "Caught",
        "Passed",
        "Counts reported",
        "True count",
        "Against the first",
        "p",
    ];
    let mut table = Table::new("Policies", &["Policy"], figures).with_legend(
        "Caught: incomplete fixes objected to. Passed: complete fixes left alone. The difference is in \
         points, paired by trial.",
    );
    let Some(context) = &analysis.context else {
        return table;
    };
    let of = |part: usize, all: usize| {
        if all == 0 {
            String::new()
        } else {
            format!("{part}/{all}")
        }
    };
    for policy in &context.policies {
        let counts = policy
            .reported_counts
            .iter()
            .map(|(count, times)| format!("{count} (×{times})"));
        let mut row: Vec<Cell> = [
            policy.name.clone(),
            format!(
                "{}/{} ({})",
                policy.right,
                policy.trials,
                percent_range(policy.interval)
            ),
            of(policy.caught, policy.incomplete_fixes),
            of(policy.passed, policy.complete_fixes),
            counts.format(", ").to_string(),
            context
                .truth
                .map(|truth| truth.after.to_string())
                .unwrap_or_default(),
        ]
        .map(Cell::from)
        .into();
        row.extend(gain_cells(policy.against_first.as_ref()));
        table.push(row);
    }
    table
}
