//! The run folder on disk: its manifest, and content stored once under its hash.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::journal::{Event, Reader};
use super::manifest::{FILE as MANIFEST, Manifest, VERSION};
use super::trial_plan::KeySource;
use crate::base::file::write_whole;
use crate::base::text;
use crate::plan::experiment::Purpose;

/// What an audit adds to its run folder.
pub const AUDIT_FILE: &str = "audit.json";

#[derive(Clone, Debug, Default)]
pub struct Folder {
    pub path: PathBuf,
}

/// The SHA-256 of a file in `blobs/`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Blob(String);

impl Blob {
    pub fn path(&self) -> String {
        format!("blobs/{}", self.0)
    }
}

impl Folder {
    pub fn ensure_unused(path: &Path, flag: &str) -> Result<()> {
        let is_empty = std::fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        ensure!(
            is_empty || path.symlink_metadata().is_err(),
            "{} already exists and is never overwritten; choose another {flag}, or `fanaudit resume` the run",
            path.display()
        );
        Ok(())
    }

    pub fn create(path: &Path) -> Result<Self> {
        Self::ensure_unused(path, "--out")?;
        // Of two runs that race for one folder, only one can make `blobs`.
        std::fs::create_dir_all(path)
            .and_then(|()| std::fs::create_dir(path.join("blobs")))
            .with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self {
            path: path.to_owned(),
        })
    }

    pub fn open(path: &Path) -> Result<(Self, Manifest)> {
        let file = path.join(MANIFEST);
        ensure!(
            file.exists(),
            "{} is not a run folder: it has no {MANIFEST}",
            path.display()
        );
        let folder = Self {
            path: path.to_owned(),
        };
        let mut manifest: Manifest = text::read_versioned_json(&file, VERSION)?;
        ensure!(
            folder.journal().is_file(),
            "{} is damaged: {} is missing, and with it every reply",
            path.display(),
            folder.journal().display()
        );
        if manifest.version == 1 {
            manifest.purpose = folder.purpose_in_version_1();
        }
        Ok((folder, manifest))
    }

    /// Its manifest does not say. Only an audit has that file, or a trial without a key.
    fn purpose_in_version_1(&self) -> Purpose {
        let has_no_key =
            |event| matches!(event, Event::Trial(plan) if matches!(plan.key, KeySource::None));
        match self.path.join(AUDIT_FILE).exists()
            || Reader::first(&self.journal()).is_some_and(has_no_key)
        {
            true => Purpose::Audit,
            false => Purpose::Measure,
        }
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        write_whole(
            &self.path.join(MANIFEST),
            &(serde_json::to_string_pretty(manifest)? + "\n"),
        )
    }

    pub fn journal(&self) -> PathBuf {
        self.path.join("journal.jsonl")
    }

    /// A plan stores only JSON, so any other blob is part of a prompt.
    pub(super) fn holds_a_prompt(&self) -> bool {
        let blobs = std::fs::read_dir(self.path.join("blobs")).into_iter();
        (blobs.flatten().flatten())
            .filter_map(|blob| std::fs::read(blob.path()).ok())
            .any(|content| content.first().is_some_and(|first| !b"{[".contains(first)))
    }

    pub fn put_text(&self, content: &str) -> Result<Blob> {
        let blob = Blob(text::sha256(content));
        let path = self.path.join(blob.path());
        if !path.exists() {
            write_whole(&path, content)?;
        }
        Ok(blob)
    }

    pub fn put(&self, value: &impl Serialize) -> Result<Blob> {
        self.put_text(&serde_json::to_string(value)?)
    }

    pub fn get_text(&self, blob: &Blob) -> Result<String> {
        ensure!(
            hex::decode(&blob.0).is_ok(),
            "the journal names a blob by something other than a hash"
        );
        let path = self.path.join(blob.path());
        let content = std::fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(
            text::sha256(&content) == blob.0,
            "{} was changed after the run",
            path.display()
        );
        Ok(content)
    }

    pub fn get<T: DeserializeOwned>(&self, blob: &Blob) -> Result<T> {
        serde_json::from_str(&self.get_text(blob)?).with_context(|| format!("blob {}", blob.0))
    }
}
