//! What a run hands on: an arm as an experiment file for `audit`, and a pool as a key for `run`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::table::one_line;
use crate::base::path::slashed;
use crate::input::checklist::Tier;
use crate::input::key::Key;
use crate::input::pool::MODEL_LABEL;
use crate::plan::arm::Arm;
use crate::plan::experiment::{AgentSettings, Settings, Source, SourceSettings};
use crate::record::manifest::way_between;
use crate::record::run::RunRecord;
use crate::scoring::analysis::Analysis;

/// Keeps how the arm audits, and nothing of what it was measured on. Relative paths lead from
/// `folder`, where the file goes.
pub fn arm(analysis: &Analysis, name: &str, folder: &Path) -> Result<String> {
    let (verdict, measured) = (&analysis.verdict, &analysis.run.experiment);
    let mut arms = measured.arms.iter();
    let names = arms.clone().map(|arm| &arm.name).join(", ");
    let arm = (arms.find(|arm| arm.name == name))
        .with_context(|| format!("the run has no arm `{name}`, only {names}"))?;
    let models = [
        &arm.model,
        &analysis.model_for(name).cloned(),
        &measured.agents.model,
    ];
    let mut exported = Settings {
        source: SourceSettings {
            lenses: measured.source.lenses().to_vec(),
            ..SourceSettings::default()
        },
        agents: AgentSettings {
            model: models.into_iter().find_map(Clone::clone),
            // A file that names no stance gets the default one.
            stance: Some(measured.agents.stance.clone().unwrap_or_default()),
            ..measured.agents.clone()
        },
        spending: measured.spending.clone(),
        arms: vec![Arm {
            model: None,
            ..arm.clone()
        }],
        ..Settings::default()
    };
    exported.map_paths(|path| {
        let moved = way_between(folder, path)
            .ok()
            .filter(|_| path.is_relative());
        match slashed(moved.as_deref().unwrap_or(path)) {
            way if way.is_empty() => ".".into(),
            way => way.into(),
        }
    });
    // Limits are written even at their defaults, which a later release may change.
    let always = [
        "version",
        "access",
        "max_output_tokens",
        "max_turns",
        "on_full_window",
    ];
    let defaults = toml::Table::try_from(Settings::default())?;
    let mut settings = toml::Table::try_from(exported)?;
    settings.retain(|name, value| always.contains(&name) || defaults.get(name) != Some(value));
    Ok(format!("# {}\n{settings}", one_line(&verdict.sentence)))
}

/// The judged faults of a comparison as a partial key, for `run` on the same corpus.
pub fn key(run: &RunRecord) -> Result<String> {
    let (pool, whole) = run
        .compared_pool()
        .zip(run.largest_trial())
        .context("--export-key takes the run folder of a `compare`")?;
    let mut key = Key::of_faults(&pool.faults);
    ensure!(
        !key.defects.is_empty(),
        "no fault is confirmed yet; `fanaudit review` asks about each"
    );
    // The next model may file a fault under any rule.
    let rules = whole
        .checklist
        .rules()
        .filter(|it| it.tier == Tier::Semantic)
        .map(|it| &it.id)
        .collect_vec();
    for defect in &mut key.defects {
        defect.also = rules
            .iter()
            .copied()
            .filter(|id| **id != defect.rule)
            .cloned()
            .collect();
    }
    let is_sample = run.experiment.sweep.is_some()
        || matches!(
            run.experiment.source,
            Source::Compared { docs: Some(_), .. }
        );
    key.corpus_hash = (!is_sample).then(|| whole.corpus.hash());
    let by_judge = pool
        .faults
        .iter()
        .filter(|it| it.reviewed.is_none() && it.ruling.is_some())
        .count();
    Ok(format!(
        "# The known faults of a corpus. {by_judge} of the verdicts are {MODEL_LABEL}.\n{}",
        key.to_toml()
    ))
}
