//! Packets in a folder, for anyone or any agent to answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::packet::{self, Delivery};
use super::{
    Attempt, Connection, Failure, FailureKind, FirstOutput, Provider, Reply, Request, usage,
    workspace,
};
use crate::base::file::{create_folder, write_whole};
use crate::base::text;

struct Inbox {
    folder: PathBuf,
}

pub(super) fn connect(_label: &str, connection: &Connection) -> Result<Arc<dyn Provider>> {
    let folder = connection.inbox.clone();
    Ok(Arc::new(Inbox { folder }))
}

impl Provider for Inbox {
    fn call<'a>(&'a self, request: &'a Request, _first_output: &'a FirstOutput) -> Attempt<'a> {
        let (folder, request) = (self.folder.clone(), request.clone());
        Box::pin(async { workspace::on_disk(move || exchange(&folder, &request)).await? })
    }
}

/// Reads the reply if there is one, and otherwise leaves the packet out.
fn exchange(folder: &Path, request: &Request) -> Result<Result<Reply, Failure>> {
    let id = &request.id;
    let delivery = Delivery {
        files: &format!("the folder `{id}.files` beside this packet"),
        reply: &format!(
            "Save it beside this packet as `{id}.reply.json`. Open no other packet or reply."
        ),
    };
    let packet = packet::render(request, &delivery);
    let packet_path = folder.join(format!("{id}.md"));
    let reply_path = folder.join(format!("{id}.reply.json"));
    let files = folder.join(format!("{id}.files"));
    let awaiting = |message: String| Ok(Err(Failure::unbilled(FailureKind::Awaiting, message)));

    if reply_path.exists() {
        match text::read(&reply_path) {
            // Saving it again mends it, so it does not use up the agent's retry.
            Err(error) => return awaiting(format!("{error:#}")),
            Ok(text) if text.trim().is_empty() => {}
            Ok(text) => {
                return Ok(Ok(Reply {
                    usage: usage::estimated(request, &packet, &text),
                    workspace_hash: (request.explore && files.is_dir())
                        .then(|| workspace::hash_of_copy(&request.workspace, &files)),
                    text,
                    ..Reply::default()
                }));
            }
        }
    }
    // The packet comes last, so whoever sees it sees all of its files.
    let is_out = packet_path.exists();
    if request.explore && !(is_out && files.exists()) {
        workspace::write_copy(&request.workspace, &files)?;
    }
    if !is_out {
        create_folder(folder)?;
        write_whole(&packet_path, &packet)?;
    }
    awaiting(format!("awaiting {}", reply_path.display()))
}
