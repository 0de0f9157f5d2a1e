//! Runs every note's `check`.

use anyhow::Result;
use serde::Serialize;

use super::Options;
use super::prove::ProofResult;
use super::sandbox::{self, CommandOutput};
use super::scratch::{self, Scratch};
use crate::input::corpus::{Corpus, Document};

/// Longer commands exceed what a system passes to a program.
const MAX_COMMAND_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Serialize)]
pub struct Verification {
    /// One for every finding note and every other document that has or may hide a `check`, in path
    /// order.
    pub checks: Vec<Check>,
    /// What the system could not keep the checks from doing, if anything.
    pub sandbox_gap: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub file: String,
    /// The line of the `check` field, or else of the title.
    pub line: u32,
    pub status: Status,
    /// Why it did not pass. It never repeats the command or its output, which could hold the
    /// very words that the check looks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Set by `prove`.
    #[serde(flatten)]
    pub verdict: Option<ProofResult>,
    #[serde(skip)]
    pub outcome: Option<CommandOutput>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Skip,
    Timeout,
}

impl Verification {
    /// One line per note, the same on every run.
    pub fn summary(&self) -> String {
        if self.checks.is_empty() {
            return "No note has a check.\n".to_owned();
        }
        let lines = self.checks.iter();
        lines.map(|check| check.summary() + "\n").collect()
    }
}

impl Check {
    pub fn has_failed(&self) -> bool {
        matches!(self.status, Status::Fail | Status::Timeout)
    }

    pub fn summary(&self) -> String {
        let status = match self.status {
            Status::Pass => "PASS",
            Status::Fail | Status::Timeout => "FAIL",
            Status::Skip => "SKIP",
        };
        match &self.reason {
            Some(reason) => format!("{status} {} ({reason})", self.file),
            None => format!("{status} {}", self.file),
        }
    }
}

pub fn verify(corpus: &Corpus, options: &Options) -> Result<Verification> {
    let documents = corpus.documents();
    let mut checks: Vec<_> = documents.filter_map(|p| not_yet_run(corpus, p)).collect();
    checks.extend(corpus.unread_documents().map(|path| unread(corpus, path)));
    checks.sort_by(|a, b| a.file.cmp(&b.file));
    let pending: Vec<_> = checks.iter_mut().filter(|c| c.reason.is_none()).collect();
    let run = |scratch: &mut Scratch, check: &&mut Check| {
        scratch.reset()?;
        let command = corpus.document(&check.file).and_then(Document::check);
        let command = command.unwrap_or_default();
        let outcome = scratch.run(command)?;
        // A check may write such a file itself before it reads it.
        let mut left_out = corpus.left_out_of(command).into_iter();
        Ok((outcome, left_out.find(|path| !scratch.has(path))))
    };
    let outcomes = scratch::map(corpus, options, &pending, run)?;
    let sandbox_gap = sandbox::gap().filter(|_| !pending.is_empty());
    for (check, (outcome, lacking)) in pending.into_iter().zip(outcomes) {
        (check.status, check.reason) = judge(&outcome, options);
        if let Some(path) = lacking.filter(|_| !outcome.timed_out) {
            let cause = format!(
                "it needs {path}, which the scratch copy leaves out as hidden, ignored or outside the corpus"
            );
            *check = refused(&check.file, check.line, &cause);
        }
        check.outcome = Some(outcome);
    }
    Ok(Verification {
        checks,
        sandbox_gap,
    })
}

/// A note's entry, which has a reason already if its check cannot be run.
fn not_yet_run(corpus: &Corpus, path: &str) -> Option<Check> {
    let document = corpus.document(path)?;
    let field = document.field("check");
    if let Some(problem) = &document.problem {
        let line = field.map_or(problem.line, |field| field.lines[0]);
        return Some(Check {
            line,
            ..refused(path, problem.line, &problem.message)
        });
    }
    if field.is_none() && !corpus.is_finding_note(path) {
        return None;
    }
    let line = field.map_or(document.title_line(), |field| field.lines[0]);
    Some(match document.check() {
        Some(command) if command.len() > MAX_COMMAND_BYTES || command.contains('\0') => {
            let limit = MAX_COMMAND_BYTES >> 10;
            refused(
                path,
                line,
                &format!("the check is over {limit} KiB or holds a NUL"),
            )
        }
        Some(_) => skipped(path, line, None),
        None if field.is_some_and(|field| field.is_collection) => refused(
            path,
            line,
            "YAML reads the check as a list or mapping; put it in quotes",
        ),
        None => skipped(path, line, Some("no check".to_owned())),
    })
}

fn unread(corpus: &Corpus, path: &str) -> Check {
    let cause = corpus.why_unread(path);
    refused(path, 1, &format!("{cause}, so no check in it was run"))
}

fn refused(path: &str, line: u32, cause: &str) -> Check {
    Check {
        status: Status::Fail,
        ..skipped(path, line, Some(format!("line {line}: {cause}")))
    }
}

fn skipped(path: &str, line: u32, reason: Option<String>) -> Check {
    Check {
        file: path.to_owned(),
        line,
        status: Status::Skip,
        reason,
        verdict: None,
        outcome: None,
    }
}

fn judge(outcome: &CommandOutput, options: &Options) -> (Status, Option<String>) {
    let reason = match outcome.exit_code {
        Some(0) => return (Status::Pass, None),
        None if outcome.timed_out => {
            let reason = format!("timed out after {} s", options.timeout.as_secs_f64());
            return (Status::Timeout, Some(reason));
        }
        None => "killed by a signal".to_owned(),
        Some(127) => "exit 127: a program was not found".to_owned(),
        Some(code) => format!("exit {code}"),
    };
    (Status::Fail, Some(reason))
}
