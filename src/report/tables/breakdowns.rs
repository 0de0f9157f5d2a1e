//! Where hits and misses fall.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::arms::ByArm;
use crate::report::number::share;
use crate::report::table::Table;
use crate::scoring::analysis::{Analysis, ArmSummary, Slice};

/// Beyond this many votes, a threshold is of no practical interest.
const MOST_VOTES: usize = 20;

pub fn by_rule(analysis: &Analysis) -> Table {
    sliced("Recall by rule", "Rule", analysis, |arm| {
        &arm.breakdown.by_rule
    })
}

pub fn by_difficulty(analysis: &Analysis) -> Table {
    sliced(
        "Semantic recall by difficulty",
        "Difficulty",
        analysis,
        |arm| &arm.breakdown.by_difficulty,
    )
}

pub fn by_position(analysis: &Analysis) -> Table {
    sliced("Semantic recall by position", "Position", analysis, |arm| &arm.breakdown.by_position)
        .with_legend("Thirds of the corpus by length, in path order. Rules that apply to one folder gather in one third.")
}

fn sliced(
    title: &str,
    corner: &str,
    analysis: &Analysis,
    of: fn(&ArmSummary) -> &Vec<Slice>,
) -> Table {
    let slices = analysis
        .arms
        .iter()
        .flat_map(|arm| of(arm).iter().map(move |slice| (arm, slice)));
    let by_name: HashMap<_, _> = (slices.clone())
        .map(|(arm, slice)| ((&arm.name, &slice.name), share(slice.hits, slice.defects)))
        .collect();
    let mut rows = ByArm::new(title, corner, analysis);
    for name in slices.map(|(_, slice)| &slice.name).unique() {
        rows.row_if_any(name, |arm| by_name.get(&(&arm.name, name)).cloned());
    }
    rows.table
}

pub fn misses(analysis: &Analysis) -> Table {
    let mut rows = ByArm::new("Why semantic defects were missed", "Cause", analysis);
    let causes: BTreeSet<_> = analysis
        .arms
        .iter()
        .flat_map(|arm| arm.misses.keys())
        .collect();
    for cause in causes {
        rows.row(cause.label(), |arm| {
            arm.misses.get(cause).copied().unwrap_or_default()
        });
    }
    rows.table
}

pub fn by_votes(analysis: &Analysis) -> Table {
    let mut table = Table::new("Votes", &["Arm"], ["At least", "Hits", "False positives"])
        .with_legend(
            "What the arm would report if that many agents had to agree, before any verifier.",
        );
    for arm in &analysis.arms {
        for row in arm.breakdown.by_votes.iter().take(MOST_VOTES) {
            let figures = [row.votes, row.hits, row.false_positives].map(|count| count.to_string());
            table.push(std::iter::once(arm.name.clone()).chain(figures));
        }
    }
    table
}
