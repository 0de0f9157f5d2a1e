//! Runs a program within limits of time and output, and leaves none of its processes behind.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use crate::base::platform::ProcessTree;
use crate::engine::provider::{Failure, FailureKind, fault};

const MAX_STDOUT_BYTES: usize = 64 << 20;
const STDERR_KEPT_BYTES: usize = 64 << 10;
const STDERR_LINES_SHOWN: usize = 4;

pub(super) struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Finished {
    /// A failure that shows the exit status and the program's last words.
    pub fn failure(&self, kind: FailureKind, what: &str) -> Failure {
        let stderr = String::from_utf8_lossy(&self.stderr);
        let lines: Vec<_> = stderr.lines().filter(|it| !it.trim().is_empty()).collect();
        let last = lines[lines.len().saturating_sub(STDERR_LINES_SHOWN)..].join(" ");
        Failure::perhaps_billed(kind, format!("{what} ({}). {last}", self.status))
    }

    /// The failure of an agent CLI that ended without its usual account of the run.
    pub fn without_result(&self, name: &str) -> Failure {
        let failure = self.failure(FailureKind::Rejected, &format!("{name} gave no result"));
        match fault::classify_for_program(None, &failure.message) {
            FailureKind::Transient => failure,
            kind => Failure { kind, ..failure },
        }
    }
}

/// `None` if it ran past `timeout`.
pub(super) async fn run(
    mut command: Command,
    timeout: Duration,
) -> Result<Option<Finished>, Failure> {
    let name = command.as_std().get_program().display().to_string();
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    // The tree is also dropped when the call is cancelled.
    let (mut child, tree) = ProcessTree::spawn(&mut command).map_err(|error| {
        let kind = match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::ExecutableFileBusy => FailureKind::Transient,
            _ => FailureKind::Fatal,
        };
        Failure::unbilled(kind, format!("cannot start {name}: {error}"))
    })?;
    let stdout = read_all(child.stdout.take().expect("stdout is piped"));
    let stderr = read_end(child.stderr.take().expect("stderr is piped"));
    let exit = async {
        let status = child.wait().await;
        // A process left in the background would hold the pipes open.
        drop(tree);
        status
    };
    let ran = tokio::time::timeout(timeout, async { tokio::try_join!(exit, stdout, stderr) });
    match ran.await {
        Ok(Ok((status, stdout, stderr))) => Ok(Some(Finished {
            status,
            stdout,
            stderr,
        })),
        // Not worth a retry: it would most likely spend as much again, to the same end.
        Ok(Err(error)) => Err(Failure::perhaps_billed(
            FailureKind::Rejected,
            format!("{name} was stopped: {error}"),
        )),
        Err(_) => Ok(None),
    }
}

async fn read_all(pipe: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut limited = pipe.take(MAX_STDOUT_BYTES as u64 + 1);
    if limited.read_to_end(&mut bytes).await? > MAX_STDOUT_BYTES {
        let limit = MAX_STDOUT_BYTES >> 20;
        return Err(io::Error::other(format!("it printed over {limit} MiB")));
    }
    Ok(bytes)
}

async fn read_end(mut pipe: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while pipe.read_buf(&mut bytes).await? > 0 {
        if bytes.len() > 2 * STDERR_KEPT_BYTES {
            bytes.drain(..bytes.len() - STDERR_KEPT_BYTES);
        }
    }
    Ok(bytes)
}
