//! `audit.json`: what an audit adds to its run folder, so that `resume` and `report` judge the
//! findings as it would have.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Baseline, Change};
use crate::base::file::write_whole;
use crate::base::text;
use crate::input::corpus::Selection;
use crate::input::finding::Finding;
use crate::input::pool::Harm;
use crate::plan::experiment::Purpose;
use crate::record::folder::{AUDIT_FILE, Folder};

#[derive(Serialize, Deserialize)]
pub struct Terms {
    pub version: u32,
    /// Of the corpus in its repository, for SARIF.
    pub prefix: String,
    /// The rules that fail nothing.
    pub warned: BTreeSet<String>,
    /// A fault that a judge rates lower fails nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_harm: Option<Harm>,
    pub baseline: Option<Baseline>,
    /// Where to write a baseline once the audit is complete. The file holds it as it was typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub write_baseline: Option<PathBuf>,
    pub change: Option<Change>,
    /// The files and folders that the audit was asked about.
    #[serde(default, skip_serializing_if = "Selection::is_whole")]
    pub selection: Selection,
    /// How many documents the change, the selection or the rules leave out.
    #[serde(default)]
    pub out_of_scope: Option<usize>,
    #[serde(default)]
    pub unchecked_links: usize,
    pub gate_findings: Vec<Finding>,
    /// What loading the corpus passed over.
    pub notices: Vec<String>,
}

impl Terms {
    pub const VERSION: u32 = 1;

    /// `None` for a run that is no audit.
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let (_, manifest) = Folder::open(folder)?;
        if manifest.purpose != Purpose::Audit {
            return Ok(None);
        }
        let path = folder.join(AUDIT_FILE);
        ensure!(
            path.exists(),
            "{} is damaged: it is an audit, and {AUDIT_FILE}, which says what fails it, is missing; \
             run `fanaudit audit` again",
            folder.display()
        );
        let mut terms: Self = text::read_versioned_json(&path, Self::VERSION)?;
        let located = |typed: PathBuf| manifest.locate_output(folder, &typed);
        terms.write_baseline = terms.write_baseline.map(located);
        Ok(Some(terms))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        write_whole(&folder.join(AUDIT_FILE), &serde_json::to_string(self)?)
    }
}
