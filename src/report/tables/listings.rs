//! Every defect against every arm, and the findings that hit none.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{MOST_ROWS, trial_label};
use crate::report::table::{Cell, Detail, Table, Tone, shortened};
use crate::scoring::analysis::{Analysis, Miss};
use crate::scoring::score::Outcome;

/// A long path would push the arms out of sight.
const MOST_PATH_CHARACTERS: usize = 32;

/// A defect that recurs at one point of the axis has one row, which counts its hits.
pub fn grid(analysis: &Analysis) -> Table {
    let mut rows: Vec<Vec<(usize, usize)>> = Vec::new();
    let mut row_of = BTreeMap::new();
    for (trial_index, trial) in analysis.scored.iter().enumerate() {
        for (index, target) in trial.defects.iter().enumerate() {
            let key = (&trial.record.point, &target.defect.id, target.identity);
            let row = *row_of.entry(key).or_insert(rows.len());
            rows.resize_with(rows.len().max(row + 1), Vec::new);
            rows[row].push((trial_index, index));
        }
    }
    let has_one_corpus = analysis.axis.is_none()
        && analysis
            .scored
            .iter()
            .map(|trial| trial.cluster)
            .all_equal();

    let arms = analysis.arms.iter().map(|arm| &arm.name);
    let mut table = Table::new("Defects", &["Trial", "Defect", "Rule", "File"], arms)
        .with_legend("* is mechanical, and no part of comparisons.");
    let mut targets = analysis.scored.iter().flat_map(|trial| &trial.defects);
    if targets.all(|target| target.is_semantic()) {
        table.legend.clear();
    }
    table.fill(rows, MOST_ROWS, |occurrences| {
        let (trial, index) = occurrences[0];
        let trial = &analysis.scored[trial];
        let target = &trial.defects[index];
        let label = match occurrences.len() {
            _ if has_one_corpus => String::new(),
            1 => trial_label(trial.record.number, trial.record.point.as_ref()),
            _ => trial_label(trial.record.number, trial.record.point.as_ref()) + ", and later",
        };
        let file = target
            .defect
            .at
            .first()
            .map(|place| shortened(&place.file, MOST_PATH_CHARACTERS));
        let mark = if target.is_semantic() { "" } else { " *" };
        let mut row = vec![
            label.into(),
            Cell::from(&target.defect.id),
            format!("{}{mark}", target.defect.rule).into(),
            file.map(Cell::from).unwrap_or_default(),
        ];
        row.extend((0..analysis.arms.len()).map(|arm| {
            let occurrences = occurrences.clone();
            result_cell(analysis, arm, &occurrences).opening(Detail::Defect { arm, occurrences })
        }));
        row
    });
    table
}

/// A trial that the arm has not finished is no miss.
fn result_cell(analysis: &Analysis, arm: usize, occurrences: &[(usize, usize)]) -> Cell {
    let results = occurrences.iter().filter_map(|&(trial, defect)| {
        let arm = analysis.scored[trial].arms.get(arm)?;
        let miss = arm.results[defect].miss;
        let is_open = matches!(
            miss,
            Some(Miss::Unfinished | Miss::DoesNotFit | Miss::Voided)
        );
        Some((miss, is_open))
    });
    let (open, settled): (Vec<_>, Vec<_>) = results.partition(|&(_, is_open)| is_open);
    let hits = settled.iter().filter(|(miss, _)| miss.is_none()).count();
    let text = match (occurrences.len(), settled.first()) {
        (_, None) => {
            let cause = open.first().and_then(|(miss, _)| *miss);
            return cause.unwrap_or(Miss::Unfinished).label().into();
        }
        (1, Some((None, _))) => "hit".to_owned(),
        (1, Some((Some(Miss::AgentFailed), _))) => "failed".to_owned(),
        (1, Some(_)) => "miss".to_owned(),
        _ => format!("{hits}/{}", settled.len()),
    };
    Cell::from(text).toned(match hits {
        0 => Tone::Bad,
        _ if hits == settled.len() => Tone::Good,
        _ => Tone::Mixed,
    })
}

pub fn other_findings(analysis: &Analysis) -> Table {
    let mut table = Table::new(
        "Other findings",
        &["Place", "Rule", "Outcome", "Arm", "Trial"],
        ["Votes"],
    )
    .with_legend("Merged findings that name no defect.");
    let mut findings = Vec::new();
    for (trial_index, trial) in analysis.scored.iter().enumerate() {
        for (arm_index, arm) in trial.arms.iter().enumerate() {
            for (index, raised) in arm.raised.iter().enumerate() {
                if !matches!(raised.outcome, Outcome::Hit | Outcome::Duplicate) {
                    let detail = Detail::Finding {
                        trial: trial_index,
                        arm: arm_index,
                        raised: index,
                    };
                    findings.push((trial.record, arm.record, raised, detail));
                }
            }
        }
    }
    table.fill(findings, MOST_ROWS, |(trial, arm, raised, detail)| {
        let finding = raised.group.representative();
        vec![
            Cell::from(format!("{}:{}", finding.file, finding.line)).opening(detail),
            Cell::from(&finding.rule),
            raised.label().into(),
            Cell::from(&arm.arm.name),
            trial_label(trial.number, trial.point.as_ref()).into(),
            raised.group.votes().into(),
        ]
    });
    table
}
