//! The edit that the verifiers of the context experiment check.

pub mod shellcheck;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::corpus::Corpus;
use shellcheck::Tally;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recheck {
    pub file: String,
    /// What the edit set out to mend.
    pub aim: String,
    pub diff: String,
    /// What shellcheck says of the edited file, in the command task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truth: Option<Tally>,
}

impl Recheck {
    pub fn new(file: &str, aim: &str, before: &str, after: &str) -> Self {
        let diff = similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(file, file)
            .to_string();
        Self {
            file: file.to_owned(),
            aim: aim.to_owned(),
            diff,
            truth: None,
        }
    }

    /// Runs the command again once a verifier is done, so that the truth is not taken on trust.
    pub fn confirm(&self, corpus: &Corpus) -> Result<()> {
        let Some(planned) = self.truth else {
            return Ok(());
        };
        ensure!(
            shellcheck::tally(corpus, &self.file)? == planned,
            "shellcheck no longer says what it said when this run was planned; use the same version"
        );
        Ok(())
    }
}
