//! Reading an experiment file.

use std::path::Path;

use anyhow::Result;

use super::{Experiment, VERSION};
use crate::base::text;

impl Experiment {
    /// Paths in the file are relative to the file.
    pub fn load(path: &Path) -> Result<Self> {
        let (source, origin) = (text::read(path)?, path.display().to_string());
        let mut experiment: Self = text::parse_versioned_toml(&source, VERSION, &origin)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        experiment.map_paths(|path| folder.join(path));
        Ok(experiment)
    }

    pub fn map_paths(&mut self, map: impl Fn(&Path) -> std::path::PathBuf) {
        let paths = [
            &mut self.corpus,
            &mut self.key,
            &mut self.plant,
            &mut self.edits,
            &mut self.verdicts,
            &mut self.prices,
        ];
        for path in paths.into_iter().flatten() {
            *path = map(path);
        }
        for lens in self
            .lenses
            .iter_mut()
            .filter(|lens| !lens.starts_with("builtin:"))
        {
            *lens = map(Path::new(lens)).to_string_lossy().into_owned();
        }
    }
}
