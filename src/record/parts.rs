//! Joining the run folders that `--part` made into one record.

use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::manifest::Manifest;
use super::run::RunRecord;
use crate::plan::experiment::{Settings, Spending};

/// Parts may differ in how they were run, but not in what was measured.
pub fn are_parts_of_one_sweep(a: &Manifest, b: &Manifest) -> bool {
    let measured = |manifest: &Manifest| {
        let mut settings = Settings {
            spending: Spending::default(),
            ..manifest.experiment.clone()
        };
        settings.map_paths(|_| PathBuf::new());
        (
            settings,
            manifest.inputs.clone(),
            manifest.part.map(|part| part.count),
        )
    };
    a.part.is_some() && measured(a) == measured(b)
}

pub fn combine(mut parts: Vec<(Manifest, RunRecord)>) -> Result<RunRecord> {
    parts.sort_by_key(|(manifest, _)| manifest.part.map(|part| part.index));
    let given = parts
        .iter()
        .filter_map(|(manifest, _)| manifest.part)
        .collect_vec();
    let mut records = parts.into_iter().map(|(_, record)| record);
    let mut run = records.next().context("no run folder was given")?;
    let Some(count) = given.first().map(|part| part.count) else {
        return Ok(run);
    };
    let indexes = given.iter().map(|part| part.index);
    if let Some(index) = indexes.clone().duplicates().next() {
        anyhow::bail!("part {index}/{count} is given twice");
    }
    run.trials.extend(records.flat_map(|record| record.trials));
    let points = run.experiment.points();
    run.trials.sort_by_key(|trial| {
        (
            trial.number,
            points.iter().position(|point| *point == trial.point),
        )
    });
    if given.len() < count {
        run.add_note(&format!(
            "This is not the whole sweep: part {} of {count} only.",
            indexes.format(", ")
        ));
    }
    Ok(run)
}
