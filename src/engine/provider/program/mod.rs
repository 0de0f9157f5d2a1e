//! Providers that are programs: each call runs one in a fresh copy of the corpus.

mod child;
pub(super) mod claude_code;
pub(super) mod codex;
pub(super) mod command;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;
use tokio::process::Command;

use super::packet::{self, Delivery};
use super::{
    Attempt, Connection, Failure, FailureKind, FirstOutput, Provider, Reply, Request, Stop, secret,
    workspace,
};
use crate::base::platform::private_folder;
use child::Finished;

/// What differs between the programs.
trait Program: Send + Sync + 'static {
    /// The packet's sentence on where the reply goes.
    const REPLY: &'static str = "It is your last message.";
    const MAX_PACKET_BYTES: usize = usize::MAX;

    /// Adds arguments and variables. `schema` is a file that holds the reply's schema.
    fn prepare(&self, command: &mut Command, request: &Request, schema: &Path);

    fn read(&self, finished: &Finished, request: &Request, packet: &str) -> Result<Reply, Failure>;
}

struct Runner<P> {
    program: P,
    executable: PathBuf,
    timeout: Duration,
}

fn connect(
    program: impl Program,
    name: &str,
    connection: &Connection,
) -> Result<Arc<dyn Provider>> {
    let runner = Runner {
        program,
        executable: locate(name)?,
        timeout: connection.timeout,
    };
    let mut secrets = secret::in_environment();
    let base_url = connection
        .base_url
        .as_deref()
        .and_then(|url| url.parse().ok());
    secrets.extend(base_url.iter().flat_map(secret::in_url));
    Ok(secret::guard(runner, secrets))
}

/// Finds the program from the user's folder. From the copy, a relative name or `PATH` entry would
/// run the corpus's own file.
fn locate(name: &str) -> Result<PathBuf> {
    let found = which::which(name).map_err(|_| match name.contains(std::path::is_separator) {
        true => anyhow!("{name} is not an executable file"),
        false => anyhow!("the program {name:?} is not on PATH"),
    })?;
    Ok(std::path::absolute(found)?)
}

const COPY: &str = "corpus";
const PACKET: &str = "packet.md";
const SCHEMA: &str = "schema.json";

fn set_up(request: &Request, packet: &str) -> Result<(TempDir, std::fs::File)> {
    let scratch = private_folder("audit-").context("cannot make a scratch folder")?;
    let root = scratch.path();
    workspace::write_copy(&request.workspace, &root.join(COPY))?;
    let write = |name, text: &str| {
        std::fs::write(root.join(name), text)
            .with_context(|| format!("cannot write in {}", root.display()))
    };
    write(SCHEMA, &request.schema.portable.to_string())?;
    write(PACKET, packet)?;
    let input = std::fs::File::open(root.join(PACKET))?;
    Ok((scratch, input))
}

impl<P: Program> Provider for Runner<P> {
    fn call<'a>(&'a self, request: &'a Request, _first_output: &'a FirstOutput) -> Attempt<'a> {
        Box::pin(async move {
            let delivery = Delivery {
                files: "the current folder",
                reply: P::REPLY,
            };
            let packet: Arc<str> = packet::render(request, &delivery).into();
            if packet.len() > P::MAX_PACKET_BYTES {
                let message = format!("the program reads at most {} bytes", P::MAX_PACKET_BYTES);
                return Err(Failure::unbilled(FailureKind::TooLong, message));
            }
            let owned = (request.clone(), packet.clone());
            let (scratch, input) = workspace::on_disk(move || set_up(&owned.0, &owned.1)).await?;
            let copy = scratch.path().join(COPY);

            let mut command = Command::new(&self.executable);
            // These variables would name the user's folder, and the key may be near it.
            command
                .env("PWD", &copy)
                .env_remove("OLDPWD")
                .env_remove("_");
            command.current_dir(&copy).stdin(input);
            self.program
                .prepare(&mut command, request, &scratch.path().join(SCHEMA));
            let Some(finished) = child::run(command, self.timeout).await? else {
                return Ok(Reply {
                    stop: Stop::TimedOut,
                    ..Reply::default()
                });
            };
            let mut reply = self.program.read(&finished, request, &packet)?;

            let corpus = request.workspace.clone();
            let hash = workspace::on_disk(move || {
                Ok(workspace::hash_of_copy(&corpus, &scratch.path().join(COPY)))
            });
            reply.workspace_hash = Some(hash.await?);
            Ok(reply)
        })
    }
}
