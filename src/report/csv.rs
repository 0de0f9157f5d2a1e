//! One row for each arm in each trial. An unknown figure is an empty field.

use anyhow::Result;
use serde::Serialize;

use super::table::one_line;
use crate::scoring::analysis::{
    Analysis, ArmTrialSummary, Axis, Status, TrialSummary, axis_value, point_label,
};

#[derive(Serialize)]
struct Row {
    run: usize,
    name: Option<String>,
    axis: Option<Axis>,
    point: Option<String>,
    trial: u32,
    seed: u64,
    arm: String,
    model: Option<String>,
    status: Status,
    finished: bool,
    defects: usize,
    hits: usize,
    semantic_defects: usize,
    semantic_hits: usize,
    semantic_chance_hits: f64,
    duplicates: usize,
    accepted: usize,
    misfiled: usize,
    false_positives: usize,
    on_distractors: usize,
    unjudged: usize,
    rejected: usize,
    calls: usize,
    lost_calls: usize,
    input_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    output_tokens: Option<u64>,
    tokens_estimated: bool,
    calls_without_usage: usize,
    usd: Option<f64>,
    usd_uncached: Option<f64>,
    calls_without_usd: usize,
    seconds: Option<f64>,
    note: Option<String>,
}

pub fn render(analyses: &[Analysis]) -> Result<String> {
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    for (index, analysis) in analyses.iter().enumerate() {
        for trial in &analysis.trials {
            for arm in &trial.arms {
                writer.serialize(Row::new(index + 1, analysis, trial, arm))?;
            }
        }
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

impl Row {
    fn new(run: usize, analysis: &Analysis, trial: &TrialSummary, arm: &ArmTrialSummary) -> Self {
        let ArmTrialSummary { counts, spend, .. } = arm;
        let point = trial.point.map(|point| {
            axis_value(point).map_or_else(|| inert(&point_label(point)), |value| value.to_string())
        });
        Self {
            run,
            name: analysis.name.map(inert),
            axis: analysis.axis,
            point,
            trial: trial.number,
            seed: trial.seed,
            arm: inert(arm.name),
            model: arm.model.map(inert),
            status: arm.status,
            finished: arm.finished,
            defects: counts.defects,
            hits: counts.hits,
            semantic_defects: arm.semantic_defects,
            semantic_hits: arm.semantic_hits,
            semantic_chance_hits: arm.semantic_chance_hits,
            duplicates: counts.duplicates,
            accepted: counts.accepted,
            misfiled: counts.misfiled,
            false_positives: counts.false_positives,
            on_distractors: counts.on_distractors,
            unjudged: counts.unjudged,
            rejected: counts.rejected,
            calls: spend.calls,
            lost_calls: spend.lost_calls,
            input_tokens: spend.tokens.map(|tokens| tokens.input),
            cache_write_tokens: spend.tokens.map(|tokens| tokens.cache_write),
            cache_read_tokens: spend.tokens.map(|tokens| tokens.cache_read),
            output_tokens: spend.tokens.map(|tokens| tokens.output),
            tokens_estimated: spend.tokens_estimated,
            calls_without_usage: spend.calls_without_usage,
            usd: spend.usd,
            usd_uncached: spend.usd_uncached,
            calls_without_usd: spend.calls_without_usd,
            seconds: arm.seconds,
            note: analysis.note.map(inert),
        }
    }
}

/// Text that a spreadsheet does not take for a formula.
pub(super) fn inert(text: &str) -> String {
    let text = one_line(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text
    }
}
