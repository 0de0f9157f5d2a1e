//! Codex, headless.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::Value;
use tokio::process::Command;

use super::{Finished, Program};
use crate::engine::provider::response::{take, text_of};
use crate::engine::provider::{
    Connection, Failure, FailureKind, Provider, Reply, Request, Stop, fault, usage,
};

struct Codex {
    model: String,
    effort: Option<String>,
}

pub fn connect(model: &str, connection: &Connection) -> Result<Arc<dyn Provider>> {
    // Ignoring it would spend money where the user meant to reach a server of their own.
    ensure!(
        connection.base_url.is_none(),
        "codex takes no --base-url; use openai/{model} to reach another server"
    );
    let program = Codex {
        model: model.to_owned(),
        effort: connection.effort.clone(),
    };
    super::connect(program, "codex", connection)
}

impl Program for Codex {
    fn prepare(&self, command: &mut Command, _: &Request, schema: &Path) {
        command
            .args(["exec", "--json", "--model", &self.model])
            .args([
                "--sandbox",
                "read-only",
                "--ephemeral",
                "--skip-git-repo-check",
            ])
            // With no user configuration no folder is trusted, so the corpus's is not loaded.
            .args(["--ignore-user-config", "--ignore-rules"])
            // An AGENTS.md in the corpus is a document to judge, not an instruction.
            .args(["-c", "project_doc_max_bytes=0"])
            // A search could find a published key.
            .args(["-c", "web_search=\"disabled\""])
            .arg("--output-schema")
            .arg(schema)
            .env_remove("ANTHROPIC_API_KEY")
            .env_remove("FANAUDIT_API_KEY");
        if let Some(effort) = self.effort.as_deref().map(Value::from) {
            command.args(["-c", &format!("model_reasoning_effort={effort}")]);
        }
        command.arg("-");
    }

    fn read(&self, finished: &Finished, request: &Request, _: &str) -> Result<Reply, Failure> {
        let (mut reply, mut completed, mut error) = (Reply::default(), false, None);
        let lines = finished.stdout.split(|byte| *byte == b'\n');
        for mut event in lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok()) {
            match text_of(&take(&mut event, "type")) {
                "item.completed" if event["item"]["type"] == "agent_message" => {
                    reply.text = text_of(&event["item"]["text"]).to_owned();
                }
                // Totals are cumulative, and an `error` before this was only a notice.
                "turn.completed" => {
                    (completed, error) = (true, None);
                    reply.raw_usage = take(&mut event, "usage");
                }
                "turn.failed" => {
                    completed = false;
                    error = Some(text_of(&event["error"]["message"]).to_owned());
                }
                "error" if !completed => error = Some(text_of(&event["message"]).to_owned()),
                _ => {}
            }
        }
        let counts = &reply.raw_usage;
        let (read, write) = (
            &counts["cached_input_tokens"],
            &counts["cache_write_input_tokens"],
        );
        let output = counts["output_tokens"].as_u64();
        reply.usage = usage::from_subsets(&counts["input_tokens"], read, write, output);
        if completed && finished.status.success() {
            return Ok(reply);
        }
        let failure = match error {
            Some(said) => Failure::perhaps_billed(
                fault::classify_for_program(None, &said),
                format!("codex failed: {said}"),
            ),
            None => finished.without_result("codex"),
        };
        if failure.kind == FailureKind::TooLong && request.explore {
            return Ok(Reply {
                stop: Stop::WindowFull,
                ..reply
            });
        }
        Err(Failure {
            usage: reply.usage,
            ..failure
        })
    }
}
