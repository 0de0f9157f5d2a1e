//! Pages that a step before the build writes. They are known by being kept out of git.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use ignore::gitignore::Gitignore;

use crate::input::corpus::listing::gitignore;

/// The `.gitignore` of each folder that was asked about, by path from the top.
#[derive(Debug, Default)]
pub struct Built(Mutex<HashMap<String, Option<Gitignore>>>);

impl Built {
    pub fn has(&self, top: &Path, source: &str) -> bool {
        let Ok(mut known) = self.0.lock() else {
            return false;
        };
        let folders = source.rmatch_indices('/').map(|(end, _)| &source[..end]);
        let nearest = folders.chain([""]).find_map(|folder| {
            let rules = known.entry(folder.to_owned());
            let rules = rules
                .or_insert_with(|| gitignore(&top.join(folder)).ok())
                .as_ref()?;
            let found = rules.matched_path_or_any_parents(top.join(source), false);
            (!found.is_none()).then(|| found.is_ignore())
        });
        nearest == Some(true)
    }
}
