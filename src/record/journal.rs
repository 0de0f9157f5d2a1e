//! `journal.jsonl`: one event to a line, only ever appended.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::folder::Blob;
use super::reopening::Reopening;
use super::trial_plan::{StagePlan, TrialPlan};
use crate::base::file::truncate;
use crate::base::platform;
use crate::plan::agent::AgentEnd;
use crate::plan::cost::Tokens;
use crate::plan::model::{Failure, Reply, Turn};
use crate::plan::stage::{self, Handover};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Trial(TrialPlan),
    /// Every trial up to this number is in the journal.
    Planned {
        trials: u32,
    },
    /// What a later stage of an arm takes over from those before it.
    #[serde(alias = "verifiers")]
    Handover {
        arm: String,
        #[serde(default = "only_stage_of_version_1")]
        stage: String,
        batches: Handover,
    },
    Stage(StagePlan),
    /// Something that every report of the run must say.
    Note(String),
    Reopened(Reopening),
    Sent(Sent),
    /// Answers the agent's latest `Sent`.
    Answered(Answered),
    Ended {
        agent: String,
        outcome: AgentEnd,
    },
}

fn only_stage_of_version_1() -> String {
    stage::VERIFIER.to_owned()
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Sent {
    pub agent: String,
    pub turn: u32,
    pub at_ms: u64,
    /// The most that the call may use, which the budget keeps charged if its usage stays unknown.
    pub reserved: Tokens,
    /// Present when the turn opens a context.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<PromptParts>,
    /// What follows the agent's last reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added: Option<Turn>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PromptParts {
    /// Sent after the arm's nonce.
    pub system: Blob,
    pub shared: Blob,
    pub task: Blob,
    /// The tools and the reply schema.
    pub form: Blob,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Answered {
    pub agent: String,
    pub at_ms: u64,
    #[serde(flatten)]
    pub answer: Answer,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Reply(Reply),
    /// The reply that an earlier run got for the same task. It cost nothing.
    Reused(Reply),
    Failure(Failure),
}

/// Where one event lies in the file.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    offset: u64,
    length: usize,
}

#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    file: File,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self {
            path: path.to_owned(),
            file,
        })
    }

    /// `None` where there is none that can be read; `scan` says why.
    pub fn first(path: &Path) -> Option<Event> {
        let mut events =
            serde_json::Deserializer::from_reader(BufReader::new(File::open(path).ok()?))
                .into_iter();
        events.next()?.ok()
    }

    /// Visits every whole event and returns their length. A last line with no end was torn by a
    /// crash or a full disk, and counts as never written.
    pub fn scan(&self, mut visit: impl FnMut(Event, Span) -> Result<()>) -> Result<u64> {
        let mut lines = BufReader::with_capacity(1 << 16, File::open(&self.path)?);
        let (mut line, mut offset) = (Vec::new(), 0);
        for number in 1.. {
            line.clear();
            let length = lines.read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                break;
            }
            if !line.trim_ascii().is_empty() {
                serde_json::from_slice(&line)
                    .map_err(anyhow::Error::from)
                    .and_then(|event| visit(event, Span { offset, length }))
                    .with_context(|| format!("{}:{number} is damaged", self.path.display()))?;
            }
            offset += length as u64;
        }
        Ok(offset)
    }

    pub fn line(&self, span: Span) -> Result<Vec<u8>> {
        let mut line = vec![0; span.length];
        platform::read_exact_at(&self.file, &mut line, span.offset)
            .with_context(|| format!("cannot read {}", self.path.display()))?;
        Ok(line)
    }

    pub fn event(&self, span: Span) -> Result<Event> {
        Ok(serde_json::from_slice(&self.line(span)?)?)
    }
}

/// Holds the run folder's lock until it is dropped or the process dies.
pub struct Journal {
    path: PathBuf,
    file: File,
    /// Nothing may follow a write that failed, or a torn line would end up in the middle.
    is_torn: Mutex<bool>,
}

impl Journal {
    pub fn lock(path: &Path) -> Result<Self> {
        let cannot = || format!("cannot open {}", path.display());
        let file = match platform::open_locked(path) {
            Err(TryLockError::WouldBlock) => {
                bail!(
                    "{} is locked: another fanaudit is using this run",
                    path.display()
                )
            }
            locked => locked.map_err(io::Error::from).with_context(cannot)?,
        };
        Ok(Self {
            path: path.to_owned(),
            file,
            is_torn: Mutex::new(false),
        })
    }

    pub fn drop_torn_end(&self, whole_length: u64) -> Result<()> {
        Ok(truncate(&self.file, whole_length)?)
    }

    pub fn append(&self, event: &Event) -> Result<()> {
        let mut line = serde_json::to_vec(event)?;
        line.push(b'\n');
        let mut is_torn = self.is_torn.lock().expect("no append panics");
        let cannot = || format!("cannot write {}", self.path.display());
        if *is_torn {
            bail!(cannot());
        }
        let written = (&self.file).write_all(&line);
        *is_torn = written.is_err();
        written.with_context(cannot)
    }

    /// An append survives the process at once; this makes it survive the machine.
    pub async fn sync(&self) -> Result<()> {
        let file = self.file.try_clone()?;
        let synced = tokio::task::spawn_blocking(move || file.sync_data()).await?;
        synced.with_context(|| format!("cannot write {}", self.path.display()))
    }
}
