//! `audit.json`: what an audit adds to its run folder, so that `resume` and `report` judge the
//! findings as it would have.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Baseline, Change};
use crate::base::file::write_whole;
use crate::base::text;
use crate::input::finding::Finding;
use crate::record::folder::AUDIT_FILE;

#[derive(Serialize, Deserialize)]
pub struct Terms {
    pub version: u32,
    /// Of the corpus in its repository, for SARIF.
    pub prefix: String,
    /// The rules that fail nothing.
    pub warned: BTreeSet<String>,
    pub baseline: Option<Baseline>,
    pub change: Option<Change>,
    pub gate_findings: Vec<Finding>,
    /// What loading the corpus passed over.
    pub notices: Vec<String>,
}

impl Terms {
    pub const VERSION: u32 = 1;

    /// `None` for a run that is no audit.
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(AUDIT_FILE);
        (path
            .exists()
            .then(|| text::read_versioned_json(&path, Self::VERSION)))
        .transpose()
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        write_whole(&folder.join(AUDIT_FILE), &serde_json::to_string(self)?)
    }
}
