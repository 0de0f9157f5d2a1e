//! The file of verdicts.

use std::fs::{File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::finding::Quotes;
use super::passage::Passage;
use super::pool::Harm;
use crate::base::file::truncate;
use crate::base::{platform, text};

/// From the folder in which a run was started. It is hidden, and so never part of a corpus.
const DEFAULT_FILE: &str = ".fanaudit/verdicts.toml";
const VERSION: u32 = 1;

pub fn file_or_default(named: Option<&Path>) -> &Path {
    named.unwrap_or(Path::new(DEFAULT_FILE))
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verdicts {
    #[serde(rename = "version")]
    _version: u32,
    #[serde(default, rename = "verdict")]
    pub all: Vec<FindingVerdict>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FindingVerdict {
    /// Whether the finding is right.
    pub right: bool,
    /// The finding was a hit, so the verdict is on its reasoning and changes no score.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hit: bool,
    pub rule: String,
    #[serde(default)]
    pub claim: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Ties it to one generated corpus, since others repeat its file names and phrases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corpus_hash: Option<String>,
    pub at: Passage,
    /// The verdict lapses when one of these is no longer there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Passage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge: Option<JudgeMark>,
}

/// What a judge adds to a verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JudgeMark {
    pub model: String,
    pub harm: Option<Harm>,
    pub reason: String,
    /// Equal in the verdicts on one fault.
    pub same: Option<String>,
    pub quoted: Option<Passage>,
}

impl FindingVerdict {
    /// Where it stands, and then its evidence.
    pub fn passages(&self) -> impl Iterator<Item = &Passage> {
        std::iter::once(&self.at).chain(&self.evidence)
    }

    /// Whether it settles findings in the corpus of `quotes`, which has the hash that `hash` gives.
    pub fn stands<'a>(&self, quotes: &mut Quotes, hash: impl FnOnce() -> &'a String) -> bool {
        let by_judge = self.judge.iter().flat_map(|it| &it.quoted);
        !self.hit
            && self.corpus_hash.as_ref().is_none_or(|tied| tied == hash())
            && (self.passages().chain(by_judge)).all(|it| it.locate(quotes).is_some())
    }
}

impl Verdicts {
    /// A file that is absent or blank holds none.
    pub fn load(path: &Path) -> Result<Self> {
        let source = match path.exists() {
            true => text::read(path)?,
            false => String::new(),
        };
        if source.trim().is_empty() {
            return Ok(Self::default());
        }
        let origin = path.display().to_string();
        text::parse_versioned_toml(&source, VERSION, &origin)
    }
}

/// The file, locked for one review. It is only added to, so comments in it last.
pub struct Ledger {
    file: File,
    path: PathBuf,
    /// The length of the file before each verdict of this review.
    lengths: Vec<u64>,
}

impl Ledger {
    pub fn open(path: &Path) -> Result<Self> {
        let shown = path.display();
        let opened = std::fs::create_dir_all(path.parent().unwrap_or(Path::new("")))
            .map_err(TryLockError::Error)
            .and_then(|()| platform::open_locked(path));
        let mut file = match opened {
            Err(TryLockError::WouldBlock) => bail!("another review is using {shown}"),
            opened => (opened.map_err(std::io::Error::from))
                .with_context(|| format!("cannot write {shown}; name a file with --verdicts"))?,
        };
        let mut source = String::new();
        (file
            .rewind()
            .and_then(|()| file.read_to_string(&mut source)))
        .with_context(|| format!("cannot add to {shown}; save it as UTF-8"))?;
        if source.trim_start_matches('\u{feff}').trim().is_empty() {
            writeln!(file, "version = {VERSION}")
                .with_context(|| format!("cannot write {shown}"))?;
        }
        Ok(Self {
            file,
            path: path.to_owned(),
            lengths: Vec::new(),
        })
    }

    /// The verdicts of one answer, which `take_back` removes together.
    pub fn add(&mut self, verdicts: &[FindingVerdict]) -> Result<()> {
        #[derive(Serialize)]
        struct Entry<'a> {
            verdict: &'a [FindingVerdict],
        }
        let entry = format!("\n{}", toml::to_string(&Entry { verdict: verdicts })?);
        self.lengths.push(self.file.metadata()?.len());
        let written = (self.file.write_all(entry.as_bytes())).and_then(|()| self.file.sync_data());
        if written.is_err() {
            self.take_back()?;
        }
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn take_back(&mut self) -> Result<()> {
        let length = self.lengths.pop();
        (length.map_or(Ok(()), |length| truncate(&self.file, length)))
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}
