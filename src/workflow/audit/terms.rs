//! `audit.json`: what an audit adds to its run folder, so that `resume` and `report` judge the
//! findings as it would have.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Baseline, Change};
use crate::base::file::write_whole;
use crate::base::text;
use crate::input::corpus::Selection;
use crate::input::finding::Finding;
use crate::input::pool::Harm;
use crate::plan::experiment::Purpose;
use crate::plan::slot::Part;
use crate::record::folder::{AUDIT_FILE, Folder};

#[derive(Serialize, Deserialize)]
pub struct Terms {
    pub version: u32,
    /// Of the corpus in its repository.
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
    /// The baseline's file, as it was typed, if what is fixed is to be taken out of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prune_baseline: Option<PathBuf>,
    pub change: Option<Change>,
    /// The files and folders that the audit was asked about.
    #[serde(default, skip_serializing_if = "Selection::is_whole")]
    pub selection: Selection,
    /// How many documents the change, the selection or the rules leave out.
    #[serde(default)]
    pub out_of_scope: Option<usize>,
    #[serde(default)]
    pub unchecked_links: usize,
    /// The share of the shards that it took. Parts that are joined have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    /// Of parts that are joined, those that were not given.
    #[serde(skip)]
    pub missing_parts: Vec<usize>,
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
        terms.prune_baseline = terms.prune_baseline.map(located);
        Ok(Some(terms))
    }

    fn of_each(folders: &[PathBuf]) -> Result<Vec<Self>> {
        let folders = folders.iter().filter(|folder| folder.is_dir());
        folders
            .filter_map(|it| Self::load(it).transpose())
            .collect()
    }

    pub fn are_of_parts(folders: &[PathBuf]) -> Result<bool> {
        Ok(Self::of_each(folders)?.iter().any(|it| it.part.is_some()))
    }

    /// Those of one whole audit, from its folder or the folders of its parts. `runs` is how many
    /// different runs the folders turned out to hold.
    pub fn of_whole(folders: &[PathBuf], runs: usize) -> Result<Option<Self>> {
        let mut all = Self::of_each(folders)?;
        let Some(count) = all.iter().find_map(|terms| Some(terms.part?.count)) else {
            return Ok(all.pop().filter(|_| runs == 1));
        };
        let asked = |terms: &Self| {
            let change = terms
                .change
                .as_ref()
                .map(|change| (&change.commit, &change.scope));
            json!([
                terms.warned,
                terms.min_harm,
                terms.baseline,
                terms.selection,
                change
            ])
        };
        ensure!(
            runs == 1 && all.iter().map(asked).all_equal(),
            "these are not the parts of one audit; every part needs the same notes, lenses and flags"
        );
        let given: BTreeSet<usize> = all.iter().filter_map(|it| Some(it.part?.index)).collect();
        let mut whole = all.swap_remove(0);
        // A check may fail in one part alone.
        let known: BTreeSet<Finding> = whole.gate_findings.iter().cloned().collect();
        let others = all.into_iter().flat_map(|terms| terms.gate_findings);
        (whole.gate_findings).extend(others.filter(|it| !known.contains(it)).unique());
        Ok(Some(Self {
            part: None,
            missing_parts: (1..=count).filter(|it| !given.contains(it)).collect(),
            ..whole
        }))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        write_whole(&folder.join(AUDIT_FILE), &serde_json::to_string(self)?)
    }
}
