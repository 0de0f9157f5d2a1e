//! Any Chat Completions server: llama-server, vLLM, OpenRouter, Gemini and the like.

mod completion;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::endpoint::{BEARER, Endpoint, Service, v1_by_default};
use super::{
    Connection, Failure, FailureKind, Provider, Reply, Request, Stop, ToolResult, Turn, fault,
    secret, window,
};
use completion::Completion;

const SERVICE: Service = Service {
    default_url: None,
    root: v1_by_default,
    route: "/chat/completions",
    key_variable: "FANAUDIT_API_KEY",
    needs_key: false,
    key_header: BEARER,
    headers: &[],
};

/// A request field that some servers refuse. After one refusal, later calls do without it.
struct Optional {
    field: &'static str,
    /// What a refusal of it mentions.
    sign: &'static str,
    renamed: Option<&'static str>,
    refused: AtomicBool,
}

struct Compat {
    endpoint: Endpoint,
    model: String,
    effort: Option<String>,
    window: Option<u64>,
    optional: [Optional; 3],
    /// Ids of the requests whose prompt left less of the window than their output limit.
    cramped: Mutex<HashSet<String>>,
}

pub(super) fn connect(model: &str, connection: &Connection) -> anyhow::Result<Arc<dyn Provider>> {
    let endpoint = Endpoint::new(&SERVICE, connection)?;
    let secrets = endpoint.secrets.clone();
    let optional = [
        // Ollama ignores the newer name, and OpenAI's reasoning models refuse the older.
        (
            "max_tokens",
            "max_completion_tokens",
            Some("max_completion_tokens"),
        ),
        ("response_format", "response_format", None),
        ("stream_options", "stream_options", None),
    ];
    let compat = Compat {
        endpoint,
        model: model.to_owned(),
        effort: connection.effort.clone(),
        window: connection.window,
        optional: optional.map(|(field, sign, renamed)| Optional {
            field,
            sign,
            renamed,
            refused: AtomicBool::new(false),
        }),
        cramped: Mutex::default(),
    };
    Ok(secret::guard(compat, secrets))
}

impl Compat {
    fn cramped(&self) -> MutexGuard<'_, HashSet<String>> {
        self.cramped.lock().expect("no holder panics")
    }

    fn body(&self, request: &Request, is_cramped: bool) -> Value {
        let tool_result = |result: &ToolResult| json!({"role": "tool", "tool_call_id": result.id, "content": marked(result)});
        let mut body = json!({
            "model": self.model,
            "stream": true,
            "stream_options": {"include_usage": true},
        });
        // Without a limit the reply may fill the window, which here is the lower limit.
        if !is_cramped {
            body["max_tokens"] = request.max_output_tokens.into();
        }
        body["messages"] = messages(request, tool_result);
        if let Some(effort) = &self.effort {
            body["reasoning_effort"] = json!(effort);
        }
        // A grammar for the last message would forbid the tool calls before it.
        if request.tools.is_empty() {
            let schema = if self.endpoint.is_local() {
                json!({"name": "reply", "schema": request.schema.tight})
            } else {
                json!({"name": "reply", "strict": true, "schema": request.schema.portable})
            };
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        } else {
            body["tools"] = tools(request);
        }
        for option in &self.optional {
            if option.refused.load(Ordering::Relaxed)
                && let Some(value) = body
                    .as_object_mut()
                    .and_then(|body| body.remove(option.field))
                && let Some(renamed) = option.renamed
            {
                body[renamed] = value;
            }
        }
        body
    }

    /// Makes the refusal of a field that `body` can do without worth a retry.
    fn learn_from(&self, failure: Failure, request: &Request, body: &Value) -> Failure {
        let without = |field: &str| Failure {
            kind: FailureKind::Transient,
            retry_after_ms: Some(0),
            message: format!("going on without {field}: {failure}"),
            usage: failure.usage,
        };
        // vLLM and OpenRouter count the output limit against the window, and name it if they do.
        let limit = request.max_output_tokens.to_string();
        let (_status, said) = failure.message.split_once(':').unwrap_or_default();
        let mut numbers = said.split(|c: char| !c.is_ascii_digit());
        if failure.kind == FailureKind::TooLong
            && numbers.any(|number| number == limit)
            && self.cramped().insert(request.id.clone())
        {
            return without("max_tokens");
        }
        let blamed = self.optional.iter().find(|option| {
            body.get(option.field).is_some() && failure.message.contains(option.sign)
        });
        if let Some(option) = blamed.filter(|_| failure.kind == FailureKind::Rejected) {
            option.refused.store(true, Ordering::Relaxed);
            return without(option.field);
        }
        failure
    }
}

impl Provider for Compat {
    fn call<'a>(
        &'a self,
        request: &'a Request,
        on_first_output: &'a (dyn Fn() + Send + Sync),
    ) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(async move {
            let is_cramped = self.cramped().contains(&request.id);
            let body = self.body(request, is_cramped);
            let sent = self.endpoint.post(SERVICE.route, &body).await;
            let response = sent.map_err(|failure| self.learn_from(failure, request, &body))?;
            drop(body);
            let mut on_first_output = Some(on_first_output);
            let mut completion = Completion::default();
            if response.is_event_stream() {
                let ended = response.events(|chunk| {
                    completion.add(chunk);
                    if completion.has_output() {
                        on_first_output.take().inspect(|notify| notify());
                    }
                    Ok(ControlFlow::Continue(()))
                });
                if !ended.await? && !completion.is_finished() {
                    return Err(fault::ended_early());
                }
            } else {
                completion.add(response.json().await?);
            }
            let is_ollama = completion.is_from_ollama;
            let mut reply = completion.into_reply(request.turns.len())?;
            if is_cramped && self.cramped().remove(&request.id) && reply.stop == Stop::CutOff {
                reply.stop = Stop::WindowFull;
            }
            on_first_output.inspect(|notify| notify());
            window::refuse_if_cut(reply, request, self.window, is_ollama)
        })
    }
}

/// The conversation as chat messages, which Ollama's own API takes too.
pub(super) fn messages(request: &Request, tool_result: fn(&ToolResult) -> Value) -> Value {
    let mut messages = vec![
        json!({"role": "system", "content": request.system}),
        json!({"role": "user", "content": request.opening()}),
    ];
    for turn in &request.turns {
        match turn {
            Turn::Assistant { raw, .. } if raw.is_object() => messages.push(raw.clone()),
            Turn::Assistant { text, .. } => {
                messages.push(json!({"role": "assistant", "content": text}));
            }
            Turn::ToolResults(results) => messages.extend(results.iter().map(tool_result)),
            Turn::User(text) => messages.push(json!({"role": "user", "content": text})),
        }
    }
    messages.into()
}

pub(super) fn tools(request: &Request) -> Value {
    let tools = request.tools.iter();
    tools
        .map(|tool| json!({"type": "function", "function": tool}))
        .collect()
}

/// A result's text, for wire formats that have no error flag.
pub(super) fn marked(result: &ToolResult) -> String {
    let mark = if result.is_error { "Error: " } else { "" };
    format!("{mark}{}", result.content)
}
