//! One arm of a run as an experiment file, for `audit`.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::table::one_line;
use crate::base::path::slashed;
use crate::plan::arm::Arm;
use crate::plan::experiment::{AgentSettings, Settings, SourceSettings};
use crate::record::manifest::way_between;
use crate::scoring::analysis::Analysis;

/// Keeps how the arm audits, and nothing of what it was measured on. Relative paths lead from
/// `folder`, where the file goes.
pub fn arm(analysis: &Analysis, name: &str, folder: &Path) -> Result<String> {
    let (verdict, measured) = (&analysis.verdict, &analysis.run.experiment);
    let mut arms = measured.arms.iter();
    let names = arms.clone().map(|arm| &arm.name).join(", ");
    let arm = (arms.find(|arm| arm.name == name))
        .with_context(|| format!("the run has no arm `{name}`, only {names}"))?;
    let models = [&arm.model, &verdict.model, &measured.agents.model];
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
