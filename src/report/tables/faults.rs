//! The tables that only `compare` has.

use std::collections::HashMap;

use itertools::Itertools;

use super::MOST_ROWS;
use crate::input::pool::{FaultStatus, Harm};
use crate::report::number::{
    NOT_APPLICABLE, dollars, dollars_of, marked, points, total_tokens, whole,
};
use crate::report::table::{Cell, Detail, Table, Tone, shortened};
use crate::scoring::analysis::{Analysis, point_label};

const MOST_PATH_CHARACTERS: usize = 48;
/// Of an arm's agents, in the table of growth.
const MOST_STEPS: usize = 10;

pub fn differences(analysis: &Analysis) -> Table {
    let figures = [
        "only the arm",
        "misleading",
        "only the other",
        "misleading",
        "gain on misleading",
        "an extra one costs",
    ];
    let mut table = Table::new("Confirmed faults that one arm found and the other missed", &["At", "Arm", "Against"], figures)
        .with_legend("Summed over trials. A misleading fault is one of medium or high harm. The gain is in points of the known misleading faults, with its 95% interval.");
    let is_estimated = analysis.arms.iter().any(|arm| arm.spend.tokens_estimated);
    for it in analysis.faults.iter().flat_map(|it| &it.differences) {
        let gain = it.misleading.as_ref().map(|it| {
            format!(
                "{} ({} to {})",
                points(it.gain),
                points(it.low),
                points(it.high)
            )
        });
        let price = match (
            it.usd_per_extra_misleading.filter(|&usd| usd != 0.0),
            it.tokens_per_extra_misleading,
        ) {
            (usd @ Some(_), _) => marked(usd, dollars, is_estimated, false),
            (None, tokens @ Some(_)) => marked(tokens, whole, is_estimated, false) + " tokens",
            (None, None) => NOT_APPLICABLE.to_owned(),
        };
        let counts = [
            it.only_arm.confirmed,
            it.only_arm.misleading,
            it.only_against.confirmed,
            it.only_against.misleading,
        ];
        let words = [
            it.point.as_ref().map(point_label).unwrap_or_default(),
            it.arm.clone(),
            it.against.clone(),
        ];
        table.push(
            (words.into_iter().chain(counts.map(|it| it.to_string())))
                .chain([gain.unwrap_or(NOT_APPLICABLE.to_owned()), price]),
        );
    }
    table
}

pub fn growth(analysis: &Analysis) -> Table {
    let mut table = Table::new("Confirmed faults that each further agent or round added", &["Arm", "By", "First, second, …"], [""; 0])
        .with_legend("Means for one trial, and for agents over all their orders. Where the last still adds some, more are there to find.");
    for growth in analysis.faults.iter().flat_map(|it| &it.growth) {
        for (by, steps) in [("agent", &growth.by_agent), ("round", &growth.by_round)] {
            let shown = steps.iter().take(MOST_STEPS).map(|it| format!("{it:.1}"));
            let last = steps
                .last()
                .filter(|_| steps.len() > MOST_STEPS)
                .map(|it| format!("… {it:.1}"));
            if steps.len() > 1 {
                table.push([&growth.arm, by, &shown.chain(last).join(", ")]);
            }
        }
    }
    table
}

pub fn judge(analysis: &Analysis) -> Table {
    let figures = [
        "confirmed",
        "dismissed",
        "unjudged",
        "agents",
        "tokens",
        "dollars",
    ];
    let mut table = Table::new("The judge", &["Model"], figures)
        .with_legend("Its cost is no part of any arm's.");
    for (judge, faults) in analysis.judge.iter().zip(&analysis.faults) {
        let counts = [
            FaultStatus::Confirmed,
            FaultStatus::Dismissed,
            FaultStatus::Unjudged,
        ]
        .map(|it| faults.count(it));
        let counts = counts
            .into_iter()
            .chain([judge.agents])
            .map(|it| it.to_string());
        let cost = [
            total_tokens(&judge.spend),
            dollars_of(&judge.spend, judge.spend.usd),
        ];
        table.push(
            [judge.model.to_owned()]
                .into_iter()
                .chain(counts)
                .chain(cost),
        );
    }
    table
}

/// By file, line and claim.
fn findings_by_claim<'a>(analysis: &'a Analysis) -> HashMap<(&'a str, u32, &'a str), Detail> {
    let mut findings = HashMap::new();
    for (trial, scored) in analysis.scored.iter().enumerate() {
        for (arm, result) in scored.arms.iter().enumerate() {
            for (raised, it) in result.raised.iter().enumerate() {
                for finding in it.group.findings() {
                    (findings.entry((&*finding.file, finding.line, &*finding.claim)))
                        .or_insert(Detail::Finding { trial, arm, raised });
                }
            }
        }
    }
    findings
}

pub fn all(analysis: &Analysis) -> Table {
    let mut table = Table::new(
        "Faults",
        &[
            "Fault",
            "Status",
            "Harm",
            "Place",
            "Found by",
            "Claim",
            "The judge's reason",
        ],
        [""; 0],
    );
    let faults = analysis
        .faults
        .iter()
        .flat_map(|it| &it.faults)
        .collect_vec();
    let findings = findings_by_claim(analysis);
    table.fill(faults, MOST_ROWS, |fault| {
        let opens = (fault.at.iter()).find_map(|at| findings.get(&(at.file, at.line, fault.claim)));
        let tone = match fault.status {
            FaultStatus::Confirmed => Tone::Good,
            FaultStatus::Unjudged => Tone::Mixed,
            FaultStatus::Dismissed => Tone::Bad,
        };
        vec![
            Cell {
                opens: opens.cloned(),
                ..fault.id.into()
            },
            Cell::from(fault.status.label()).toned(tone),
            fault.harm.map_or("", Harm::label).into(),
            format!(
                "{}:{}",
                shortened(fault.at[0].file, MOST_PATH_CHARACTERS),
                fault.at[0].line
            )
            .into(),
            fault.arms.join(", ").into(),
            fault.claim.into(),
            fault.reason.unwrap_or_default().into(),
        ]
    });
    table
}
