//! Joining the run folders that `--part` made into one record.

use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::manifest::Manifest;
use super::run::RunRecord;
use crate::plan::experiment::{Purpose, Settings, Spending};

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
    let is_audit = (parts.iter()).any(|(manifest, _)| manifest.purpose == Purpose::Audit);
    let mut records = parts.into_iter().map(|(_, record)| record);
    let mut run = records.next().context("no run folder was given")?;
    let Some(count) = given.first().map(|part| part.count) else {
        return Ok(run);
    };
    let indexes = given.iter().map(|part| part.index);
    if let Some(index) = indexes.clone().duplicates().next() {
        anyhow::bail!("part {index}/{count} is given twice");
    }
    for (part, record) in given[1..].iter().zip(records) {
        match is_audit {
            true => add_shards(&mut run, record, part.index),
            false => run.trials.extend(record.trials),
        }
    }
    let points = run.experiment.points();
    run.trials.sort_by_key(|trial| {
        (
            trial.number,
            points.iter().position(|point| *point == trial.point),
        )
    });
    if given.len() < count {
        run.add_note(&format!(
            "This is not the whole {}: part {} of {count} only.",
            if is_audit { "audit" } else { "sweep" },
            indexes.format(", ")
        ));
    }
    Ok(run)
}

/// An audit has one trial and one arm, whose agents the parts share out.
fn add_shards(run: &mut RunRecord, part: RunRecord, index: usize) {
    run.stages.extend(part.stages);
    let arms = run.trials.iter_mut().flat_map(|trial| &mut trial.arms);
    for (arm, mut more) in arms.zip(part.trials.into_iter().flat_map(|trial| trial.arms)) {
        // Each part numbers its verifiers from 1.
        for verifier in &mut more.verifiers {
            verifier.id = format!("{}/part-{index}", verifier.id);
        }
        arm.agents.extend(more.agents);
        arm.verifiers.extend(more.verifiers);
        arm.refuted.extend(more.refuted);
    }
}
