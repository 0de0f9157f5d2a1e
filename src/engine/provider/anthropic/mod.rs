//! Anthropic's Messages API.

mod message;

use std::sync::Arc;

use serde_json::{Value, json};

use super::cache_marks::mark_for_claude;
use super::endpoint::{Endpoint, Service};
use super::response::items_of;
use super::{
    Attempt, Connection, Family, FirstOutput, Provider, Request, Turn, fault, secret, window,
};
use message::Message;

const SERVICE: Service = Service {
    default_url: Some("https://api.anthropic.com"),
    // Anthropic's own clients take a base URL without `/v1`, and many others one with it.
    root: |path| format!("{}/v1", path.trim_end_matches("/v1")),
    route: "/messages",
    key_variable: "ANTHROPIC_API_KEY",
    needs_key: true,
    key_header: ("x-api-key", ""),
    // The version that gateways and local servers know too.
    headers: &[("anthropic-version", "2023-06-01")],
};

struct Anthropic {
    endpoint: Endpoint,
    model: String,
    thinking: Option<Thinking>,
    window: Option<u64>,
}

enum Thinking {
    Adaptive { effort: String },
    Budget { tokens: u64 },
}

const LEAST_THINKING_TOKENS: u64 = 1_024;

impl Thinking {
    fn new(model: &str, effort: &str) -> anyhow::Result<Self> {
        if !Family::of(model).needs_thinking_budget() {
            let effort = effort.to_owned();
            return Ok(Self::Adaptive { effort });
        }
        let tokens = match effort {
            "low" => 2_048,
            "medium" => 8_192,
            "high" | "xhigh" | "max" => 32_000,
            _ => anyhow::bail!("{model} takes --effort low, medium or high, not {effort:?}"),
        };
        Ok(Self::Budget { tokens })
    }
}

pub(super) fn connect(model: &str, connection: &Connection) -> anyhow::Result<Arc<dyn Provider>> {
    let endpoint = Endpoint::new(&SERVICE, connection)?;
    let secrets = endpoint.secrets.clone();
    let anthropic = Anthropic {
        endpoint,
        model: model.to_owned(),
        thinking: (connection.effort.as_deref())
            .map(|effort| Thinking::new(model, effort))
            .transpose()?,
        window: connection.window,
    };
    Ok(secret::guard(anthropic, secrets))
}

impl Anthropic {
    /// Current models refuse sampling settings, a forced tool and a prefill, so none is sent.
    fn body(&self, request: &Request) -> Value {
        let mut body = json!({
            "model": self.model,
            "stream": true,
            "max_tokens": request.max_output_tokens,
            "system": request.system,
        });
        body["messages"] = messages(request);
        if !request.tools.is_empty() {
            let tools = request.tools.iter().map(|tool| {
                json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters})
            });
            body["tools"] = tools.collect();
        }
        if self.endpoint.takes_schema(request) {
            let format = json!({"type": "json_schema", "schema": request.schema.portable});
            body["output_config"]["format"] = format;
        }
        match &self.thinking {
            Some(Thinking::Adaptive { effort }) => {
                body["thinking"] = json!({"type": "adaptive"});
                body["output_config"]["effort"] = json!(effort);
            }
            Some(Thinking::Budget { tokens }) => {
                // Half of the output limit is kept for the answer.
                let most = (request.max_output_tokens / 2).max(LEAST_THINKING_TOKENS);
                body["thinking"] = json!({"type": "enabled", "budget_tokens": most.min(*tokens)});
            }
            None => {}
        }
        body
    }
}

impl Provider for Anthropic {
    fn call<'a>(&'a self, request: &'a Request, first_output: &'a FirstOutput) -> Attempt<'a> {
        Box::pin(async move {
            let response = self
                .endpoint
                .post(SERVICE.route, &self.body(request))
                .await?;
            let mut message = Message::default();
            if response.is_event_stream() {
                let ended = response.events(|event| {
                    if event["type"] == "content_block_start" {
                        first_output.announce();
                    }
                    message.add(event)
                });
                if !ended.await? {
                    return Err(fault::ended_early());
                }
            } else {
                message.start(response.json().await?);
            }
            let reply = message.into_reply()?;
            first_output.announce();
            window::refuse_if_cut(reply, request, self.window, false)
        })
    }
}

/// The API refuses a text block that is blank.
fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn messages(request: &Request) -> Value {
    let mut opening = Vec::from_iter(text_block(&request.shared));
    if request.cache_shared {
        opening.iter_mut().for_each(mark_for_claude);
    }
    opening.extend(text_block(&request.task));
    let mut messages = vec![("user", opening)];
    for turn in &request.turns {
        let (role, blocks) = match turn {
            Turn::Assistant { text, raw } => ("assistant", assistant_blocks(text, raw)),
            Turn::User(text) => ("user", Vec::from_iter(text_block(text))),
            Turn::ToolResults(results) => {
                let blocks = results.iter().map(|result| {
                    json!({
                        "type": "tool_result",
                        "tool_use_id": result.id,
                        "content": result.content,
                        "is_error": result.is_error,
                    })
                });
                ("user", blocks.collect())
            }
        };
        match messages.last_mut() {
            Some((last_role, last_blocks)) if *last_role == role => last_blocks.extend(blocks),
            _ => messages.push((role, blocks)),
        }
    }
    if request.cache_turns {
        // A breakpoint finds earlier entries only within 20 blocks, which parallel tool calls can
        // exceed. So the end of the previous request is marked as well.
        let from_user = messages.iter_mut().filter(|(role, _)| *role == "user");
        for (_, blocks) in from_user.rev().take(2) {
            blocks.last_mut().into_iter().for_each(mark_for_claude);
        }
    }
    let messages = messages.into_iter().map(|(role, blocks)| {
        Value::from_iter([("role", Value::from(role)), ("content", blocks.into())])
    });
    messages.collect()
}

/// The blocks as they came, signatures included. The API refuses a turn with none.
fn assistant_blocks(text: &str, raw: &Value) -> Vec<Value> {
    match items_of(raw) {
        [] => Vec::from_iter(text_block(text).or_else(|| text_block("(empty reply)"))),
        blocks => blocks.to_vec(),
    }
}
