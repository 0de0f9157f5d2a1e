//! Which lens found which defect, in each arm that divides the rules.

use std::collections::HashSet;

use itertools::Itertools;

use crate::report::table::{Cell, Detail, Table, Tone};
use crate::scoring::analysis::{self, Analysis, ArmInTrial, ScoredTrial};

/// Takes its rows from the grid of defects, if `grid` is that and some arm divides the rules.
pub fn finders(analysis: &Analysis, grid: &Table) -> Option<Table> {
    let divided = (analysis.arms.iter().enumerate())
        .filter(|(_, arm)| !arm.breakdown.lenses.is_empty())
        .collect_vec();
    let (words, names) = (grid.word_columns, divided.iter().map(|(_, arm)| &arm.name));
    let header = grid.header[..words].iter().map(String::as_str);
    let mut table = Table::new(
        "Which lens found which defect",
        &header.collect_vec(),
        names,
    );
    for row in &grid.rows {
        let Some(Detail::Defect { occurrences, .. }) = &row.last()?.opens else {
            return None;
        };
        let cells = divided.iter().map(|&(arm, _)| {
            let lenses = (occurrences.iter())
                .flat_map(|&(trial, defect)| lenses(&analysis.scored[trial], arm, defect));
            let counts = lenses.counts().into_iter().sorted();
            let mut named = counts.map(|(lens, trials)| match occurrences.len() {
                1 => lens,
                all => format!("{lens} {trials}/{all}"),
            });
            let in_grid = row[words + arm].clone();
            match named.join(", ") {
                named if !named.is_empty() => Cell {
                    text: Cell::from(named).text,
                    ..in_grid
                },
                _ if in_grid.tone == Tone::Good => Cell::from("no lens"),
                _ => in_grid,
            }
        });
        table.push(row[..words].iter().cloned().chain(cells));
    }
    (!divided.is_empty()).then_some(table)
}

/// Those of the agents whose own reported findings name the defect.
fn lenses(trial: &ScoredTrial, arm: usize, defect: usize) -> Vec<String> {
    let Some(arm) = trial.arms.get(arm) else {
        return Vec::new();
    };
    let (target, result) = (&trial.defects[defect], &arm.results[defect]);
    let finders: HashSet<&str> =
        analysis::finders(ArmInTrial { trial, arm }, target, result).collect();
    let agents = (arm.record.agents.iter()).filter(|it| finders.contains(it.id.as_str()));
    let names = agents.map(|agent| agent.task.lens_label());
    names.unique().collect()
}
