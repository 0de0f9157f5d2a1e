//! Any program: the packet on standard input, the reply on standard output.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::process::Command;

use super::{Finished, Program};
use crate::base::{platform, text};
use crate::engine::provider::{
    Connection, Failure, FailureKind, Provider, Reply, Request, Stop, usage,
};

/// `EX_TEMPFAIL` of `sysexits.h`.
const TRY_AGAIN: i32 = 75;

struct Argument {
    written: String,
    /// The file that it names in the user's folder, as in `python3 agent.py`.
    users_file: Option<PathBuf>,
}

struct AnyProgram {
    arguments: Vec<Argument>,
}

pub fn connect(line: &str, connection: &Connection) -> Result<Arc<dyn Provider>> {
    let words = platform::split_command(line).context("the command has an unclosed quote")?;
    let (name, arguments) = words
        .split_first()
        .context("the command names no program")?;
    let arguments = arguments.iter().map(|word| Argument {
        written: word.clone(),
        users_file: (std::path::absolute(word).ok())
            .filter(|path| word.contains(['.', '/']) && path.is_file()),
    });
    let arguments = arguments.collect();
    super::connect(AnyProgram { arguments }, name, connection)
}

impl Program for AnyProgram {
    const REPLY: &'static str = "Print it on standard output.";

    fn prepare(&self, command: &mut Command, request: &Request, schema: &Path) {
        command.env("FANAUDIT_SCHEMA", schema);
        for Argument {
            written,
            users_file,
        } in &self.arguments
        {
            match users_file {
                Some(path) if request.workspace.text(written).is_none() => command.arg(path),
                _ => command.arg(written),
            };
        }
    }

    fn read(&self, finished: &Finished, request: &Request, packet: &str) -> Result<Reply, Failure> {
        let failure = |kind| Err(finished.failure(kind, "the command failed"));
        match finished.status.code() {
            Some(0) => {}
            Some(TRY_AGAIN) => return failure(FailureKind::Transient),
            // A shell's codes for a program that it cannot run or find.
            Some(126 | 127) => return failure(FailureKind::Fatal),
            _ => return failure(FailureKind::Rejected),
        }
        let (text, stop) = match text::decode(&finished.stdout) {
            Some(text) => (text, Stop::Done),
            None => (
                String::from_utf8_lossy(&finished.stdout).into(),
                Stop::Unusable,
            ),
        };
        Ok(Reply {
            usage: usage::estimated(request, packet, &text),
            text,
            stop,
            ..Reply::default()
        })
    }
}
