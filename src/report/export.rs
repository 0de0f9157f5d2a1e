//! One arm of a run as an experiment file, for `audit`.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::table::one_line;
use crate::plan::arm::Arm;
use crate::plan::experiment::Experiment;
use crate::run::way_between;
use crate::scoring::analysis::Analysis;

/// Keeps how the arm audits, and nothing of what it was measured on. Relative paths lead from
/// `folder`, where the file goes.
pub fn arm(analysis: &Analysis, name: &str, folder: &Path) -> Result<String> {
    let (verdict, measured) = (&analysis.verdict, &analysis.run.experiment);
    let mut arms = measured.arms.iter();
    let names = arms.clone().map(|arm| &arm.name).join(", ");
    let arm = (arms.find(|arm| arm.name == name))
        .with_context(|| format!("the run has no arm `{name}`, only {names}"))?;
    let models = [&arm.model, &verdict.model, &measured.model];
    let mut exported = Experiment {
        lenses: measured.lenses.clone(),
        model: models.into_iter().find_map(Clone::clone),
        base_url: measured.base_url.clone(),
        effort: measured.effort.clone(),
        access: measured.access,
        stance: measured.stance.clone(),
        window: measured.window,
        max_output_tokens: measured.max_output_tokens,
        max_turns: measured.max_turns,
        max_findings: measured.max_findings,
        on_full_window: measured.on_full_window,
        jobs: measured.jobs,
        retries: measured.retries,
        timeout_seconds: measured.timeout_seconds,
        max_usd: measured.max_usd,
        max_tokens: measured.max_tokens,
        prices: measured.prices.clone(),
        arms: vec![Arm {
            model: None,
            ..arm.clone()
        }],
        ..Experiment::default()
    };
    exported.map_paths(|path| {
        let moved = way_between(folder, path)
            .ok()
            .filter(|_| path.is_relative());
        moved.map_or(path.to_owned(), |way| {
            if way.as_os_str().is_empty() {
                ".".into()
            } else {
                way
            }
        })
    });
    // Limits are written even at their defaults, which a later release may change.
    let always = [
        "version",
        "access",
        "max_output_tokens",
        "max_turns",
        "on_full_window",
    ];
    let defaults = toml::Table::try_from(Experiment::default())?;
    let mut settings = toml::Table::try_from(exported)?;
    settings.retain(|name, value| always.contains(&name) || defaults.get(name) != Some(value));
    Ok(format!("# {}\n{settings}", one_line(&verdict.sentence)))
}
