//! Reading an experiment file.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::settings::VERSION;
use super::{AgentSettings, Settings, SourceSettings, Spending, Thresholds};
use crate::base::text;

/// A name that `Settings` has.
#[derive(PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
struct SettingName(String);

impl TryFrom<String> for SettingName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let defaults = serde_json::json!(Settings::default());
        let mut known = defaults.as_object().into_iter().flat_map(|it| it.keys());
        match defaults.get(&name) {
            Some(_) => Ok(Self(name)),
            None => Err(format!(
                "unknown field `{name}`, expected one of `{}`",
                known.join("`, `")
            )),
        }
    }
}

impl Settings {
    /// Paths in the file are relative to the file.
    pub fn load(path: &Path) -> Result<Self> {
        let (source, origin) = (text::read(path)?, path.display().to_string());
        // A flattened group takes any name and reports no line, so each is read by itself first.
        text::parse_versioned_toml::<HashMap<SettingName, IgnoredAny>>(&source, VERSION, &origin)?;
        text::parse_toml::<SourceSettings>(&source, &origin)?;
        text::parse_toml::<AgentSettings>(&source, &origin)?;
        text::parse_toml::<Spending>(&source, &origin)?;
        text::parse_toml::<Thresholds>(&source, &origin)?;
        let mut settings: Self = text::parse_toml(&source, &origin)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        settings.map_paths(|path| folder.join(path));
        Ok(settings)
    }

    pub fn load_or_default(path: Option<&Path>) -> Result<Self> {
        path.map_or_else(|| Ok(Self::default()), Self::load)
    }

    pub fn map_paths(&mut self, map: impl Fn(&Path) -> std::path::PathBuf) {
        let paths = [
            &mut self.source.corpus,
            &mut self.source.key,
            &mut self.source.plant,
            &mut self.source.edits,
            &mut self.verdicts,
            &mut self.agents.prices,
        ];
        for path in paths.into_iter().flatten() {
            *path = map(path);
        }
        for lens in self
            .source
            .lenses
            .iter_mut()
            .filter(|lens| !lens.starts_with("builtin:"))
        {
            *lens = map(Path::new(lens)).to_string_lossy().into_owned();
        }
    }
}
