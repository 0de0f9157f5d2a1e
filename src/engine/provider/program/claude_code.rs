//! Claude Code, headless.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Finished, Program};
use crate::engine::provider::response::{items_of, text_of};
use crate::engine::provider::{
    Connection, Failure, FailureKind, Provider, Reply, Request, Stop, endpoint, fault, usage,
};

struct ClaudeCode {
    model: String,
    connection: Connection,
    /// `--bare` loads the least, but cannot use a login.
    has_api_key: bool,
}

pub fn connect(model: &str, connection: &Connection) -> Result<Arc<dyn Provider>> {
    if let Some(url) = &connection.base_url {
        endpoint::parse_url(url)?;
    }
    let program = ClaudeCode {
        model: model.to_owned(),
        connection: connection.clone(),
        has_api_key: std::env::var_os("ANTHROPIC_API_KEY").is_some_and(|key| !key.is_empty()),
    };
    super::connect(program, "claude", connection)
}

impl Program for ClaudeCode {
    const MAX_PACKET_BYTES: usize = 10_000_000;

    fn prepare(&self, command: &mut Command, request: &Request, _: &Path) {
        // `--tools` restricts. `--allowedTools` would only approve, reads outside the copy too.
        let tools = if request.explore {
            "Read,Grep,Glob"
        } else {
            ""
        };
        command
            .args(["-p", "--output-format", "json", "--model", &self.model])
            .args(["--tools", tools])
            // In its `auto` mode it would read outside the copy without asking.
            .args(["--permission-mode", "dontAsk"])
            // Otherwise the corpus's hooks and MCP servers would run.
            .args(["--setting-sources", "", "--strict-mcp-config"])
            .args(["--disable-slash-commands", "--no-session-persistence"])
            .args(["--max-turns", &self.connection.max_turns.to_string()])
            .args(["--json-schema", &request.schema.portable.to_string()])
            .args(self.has_api_key.then_some("--bare"))
            .args(
                self.connection
                    .effort
                    .iter()
                    .flat_map(|effort| ["--effort", effort]),
            )
            .env(
                "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
                request.max_output_tokens.to_string(),
            )
            .envs(
                self.connection
                    .base_url
                    .iter()
                    .map(|url| ("ANTHROPIC_BASE_URL", url)),
            )
            .env_remove("OPENAI_API_KEY")
            .env_remove("FANAUDIT_API_KEY");
    }

    fn read(&self, finished: &Finished, request: &Request, _: &str) -> Result<Reply, Failure> {
        let printed: Value = serde_json::from_slice(&finished.stdout).unwrap_or_default();
        // In verbose mode the result is the last of a list of events.
        let result = items_of(&printed).last().unwrap_or(&printed);
        if result["type"] != "result" {
            return Err(finished.without_result("claude"));
        }
        let usage = usage::of_claude_code(result);
        let failed = result["is_error"] == true || !finished.status.success();
        let stop = match (text_of(&result["subtype"]), text_of(&result["stop_reason"])) {
            (_, "refusal") => Stop::Refusal,
            ("error_max_turns", _) => Stop::TurnLimit,
            ("error_max_structured_output_retries", _) => Stop::Unusable,
            (_, "max_tokens") => Stop::CutOff,
            ("success", _) if !failed => Stop::Done,
            _ => match failure_of(result) {
                failure if failure.kind == FailureKind::TooLong && request.explore => {
                    Stop::WindowFull
                }
                failure => return Err(Failure { usage, ..failure }),
            },
        };
        Ok(Reply {
            text: match &result["structured_output"] {
                Value::Null => text_of(&result["result"]).to_owned(),
                object => object.to_string(),
            },
            stop,
            usage,
            raw_usage: json!({
                "usage": result["usage"],
                "modelUsage": result["modelUsage"],
                "total_cost_usd": result["total_cost_usd"],
                "num_turns": result["num_turns"],
            }),
            ..Reply::default()
        })
    }
}

fn failure_of(result: &Value) -> Failure {
    let said = std::iter::once(&result["result"]).chain(items_of(&result["errors"]));
    let said = said.filter_map(Value::as_str).join("; ");
    let status = result["api_error_status"].as_u64();
    let subtype = text_of(&result["subtype"]);
    let kind = match subtype {
        "error_max_budget_usd" => FailureKind::Rejected,
        _ => fault::classify_for_program(status.and_then(|status| status.try_into().ok()), &said),
    };
    let said = if said.is_empty() { subtype } else { &said };
    Failure::perhaps_billed(kind, format!("claude failed: {said}"))
}
