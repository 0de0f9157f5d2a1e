//! Ollama's own API, the only one of its APIs that can set the window.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;

use super::endpoint::{BEARER, Endpoint, Service};
use super::response::{append, items_of, text_of};
use super::{
    Attempt, Connection, Failure, FailureKind, FirstOutput, Provider, Reply, Request, Stop,
    ToolCall, ToolResult, compat, fault, secret, usage, window,
};
use crate::plan::model::OLLAMA_WINDOW;

const DEFAULT_PORT: u16 = 11_434;
const CHAT: &str = "/api/chat";

struct Ollama {
    endpoint: Endpoint,
    model: String,
    effort: Option<String>,
    /// One value for the whole run: every change makes the server load the model again.
    window: OnceCell<u64>,
}

pub(super) fn connect(model: &str, connection: &Connection) -> anyhow::Result<Arc<dyn Provider>> {
    let default_url = host_url(&std::env::var("OLLAMA_HOST").unwrap_or_default());
    let service = Service {
        default_url: Some(&default_url),
        root: |path| path.trim_end_matches("/v1").trim_end_matches("/api").into(),
        route: CHAT,
        key_variable: "OLLAMA_API_KEY",
        needs_key: false,
        key_header: BEARER,
        headers: &[],
    };
    let endpoint = Endpoint::new(&service, connection)?;
    let secrets = endpoint.secrets.clone();
    let ollama = Ollama {
        endpoint,
        model: model.to_owned(),
        effort: connection.effort.clone(),
        window: OnceCell::new_with(connection.window),
    };
    Ok(secret::guard(ollama, secrets))
}

/// `OLLAMA_HOST` may leave out the scheme, the host or the port.
pub(super) fn host_url(setting: &str) -> String {
    let setting = setting.trim().trim_end_matches('/');
    if setting.contains("://") {
        return setting.to_owned();
    }
    let (host, port) = (setting.rsplit_once(':'))
        .and_then(|(host, port)| Some((host, port.parse().ok()?)))
        .unwrap_or((setting, DEFAULT_PORT));
    let host = if host.is_empty() { "127.0.0.1" } else { host };
    format!("http://{host}:{port}")
}

impl Ollama {
    async fn choose_window(&self) -> Result<u64, Failure> {
        let question = json!({"model": self.model});
        let shown = match self.endpoint.post("/api/show", &question).await {
            Ok(response) => response.json().await.unwrap_or_default(),
            Err(failure) if failure.kind == FailureKind::Transient => return Err(failure),
            // A proxy may serve chat alone. If the model is missing, chat says so.
            Err(_) => Value::Null,
        };
        let mut facts = shown["model_info"].as_object().into_iter().flatten();
        let length = facts.find_map(|(name, value)| {
            let is_length = name.split_once('.')?.1 == "context_length";
            value.as_u64().filter(|length| is_length && *length > 0)
        });
        Ok(length.map_or(OLLAMA_WINDOW, |length| length.min(OLLAMA_WINDOW)))
    }

    fn body(&self, request: &Request, window: u64, output_tokens: u64) -> Value {
        let tool_result = |result: &ToolResult| {
            let content = compat::marked(result);
            json!({"role": "tool", "tool_call_id": result.id, "tool_name": result.name, "content": content})
        };
        let mut body = json!({
            "model": self.model,
            "stream": true,
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": window, "num_predict": output_tokens},
        });
        body["messages"] = compat::messages(request, tool_result);
        // A grammar for the last message would forbid the tool calls before it.
        if request.tools.is_empty() {
            body["format"] = json!(request.schema.tight);
        } else {
            body["tools"] = compat::tools(request);
        }
        match self.effort.as_deref() {
            Some("none") => body["think"] = json!(false),
            Some(effort) => body["think"] = json!(effort),
            None => {}
        }
        body
    }
}

impl Provider for Ollama {
    fn call<'a>(&'a self, request: &'a Request, first_output: &'a FirstOutput) -> Attempt<'a> {
        Box::pin(async move {
            let window = *self.window.get_or_try_init(|| self.choose_window()).await?;
            let prompt_tokens = window::estimate_prompt(request);
            if prompt_tokens >= window {
                return Err(Failure::unbilled(
                    FailureKind::TooLong,
                    format!(
                        "a prompt of about {prompt_tokens} tokens does not fit the window of \
                         {window}; raise --window if the model allows"
                    ),
                ));
            }
            let output_tokens = request.max_output_tokens.min(window - prompt_tokens);
            let body = self.body(request, window, output_tokens);
            let response = self.endpoint.post(CHAT, &body).await?;
            let mut reply = assemble(
                &response.bytes(&|| first_output.announce()).await?,
                request.turns.len(),
            )?;
            let written = reply.usage.map_or(output_tokens, |it| it.tokens.output);
            if reply.stop == Stop::CutOff && written < request.max_output_tokens {
                reply.stop = Stop::WindowFull;
            }
            // Servers that predate `truncate` ignore it.
            window::refuse_if_cut(reply, request, Some(window), false)
        })
    }
}

/// Joins the objects of a response. `turn` makes up ids for calls that have none.
fn assemble(body: &[u8], turn: usize) -> Result<Reply, Failure> {
    let mut message = Map::from_iter([("role".into(), json!("assistant"))]);
    let mut calls = Vec::new();
    for part in serde_json::Deserializer::from_slice(body).into_iter::<Value>() {
        let part =
            part.map_err(|error| fault::garbled(format!("the response is not JSON: {error}")))?;
        fault::check(&part)?;
        for field in ["content", "thinking"] {
            append(&mut message, field, text_of(&part["message"][field]));
        }
        calls.extend_from_slice(items_of(&part["message"]["tool_calls"]));
        if part["done"] != true {
            continue;
        }
        let stop = match text_of(&part["done_reason"]) {
            "length" => Stop::CutOff,
            _ => Stop::Done,
        };
        calls.retain(|_| stop == Stop::Done);
        let tool_calls = calls.iter().enumerate().map(|(number, call)| ToolCall {
            id: (call["id"].as_str()).map_or_else(|| format!("call_{turn}_{number}"), Into::into),
            name: text_of(&call["function"]["name"]).to_owned(),
            arguments: call["function"]["arguments"].to_string(),
        });
        let tool_calls = tool_calls.collect();
        if !calls.is_empty() {
            message.insert("tool_calls".into(), calls.into());
        }
        let (prompt, output) = (&part["prompt_eval_count"], part["eval_count"].as_u64());
        let mut raw_usage = part.as_object().cloned().unwrap_or_default();
        raw_usage.retain(|field, _| field.ends_with("_count") || field.ends_with("_duration"));
        return Ok(Reply {
            text: text_of(&message["content"]).to_owned(),
            tool_calls,
            raw: message.into(),
            stop,
            usage: usage::from_subsets(prompt, &Value::Null, &Value::Null, output),
            raw_usage: raw_usage.into(),
            workspace_hash: None,
        });
    }
    Err(fault::ended_early())
}
