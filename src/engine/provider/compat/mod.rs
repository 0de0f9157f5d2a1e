//! Any Chat Completions server: llama-server, vLLM, OpenRouter, Gemini and the like.

mod caching;
mod completion;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::endpoint::{BEARER, Endpoint, Service, v1_by_default};
use super::optional::{self, Offer, Optional};
use super::{
    Attempt, Connection, Failure, FailureKind, Family, FirstOutput, Provider, Request, Stop,
    ToolResult, Turn, fault, secret, window,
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

struct Compat {
    endpoint: Endpoint,
    model: String,
    effort: Option<String>,
    window: Option<u64>,
    family: Family,
    /// Ollama ignores the newer name of this field, and OpenAI's reasoning models refuse the older.
    max_tokens: Optional,
    response_format: Optional,
    stream_options: Optional,
    cache_marks: Optional,
    /// Ids of the requests whose prompt left less of the window than their output limit.
    cramped: Mutex<HashSet<String>>,
}

pub(super) fn connect(model: &str, connection: &Connection) -> anyhow::Result<Arc<dyn Provider>> {
    let endpoint = Endpoint::new(&SERVICE, connection)?;
    let secrets = endpoint.secrets.clone();
    let compat = Compat {
        endpoint,
        model: model.to_owned(),
        effort: connection.effort.clone(),
        window: connection.window,
        family: Family::of(model),
        max_tokens: Optional::new("max_tokens", &["max_completion_tokens"]),
        response_format: Optional::new("response_format", &["response_format"]),
        stream_options: Optional::new("stream_options", &["stream_options"]),
        cache_marks: Optional::cache_marks(),
        cramped: Mutex::default(),
    };
    Ok(secret::guard(compat, secrets))
}

impl Compat {
    fn cramped(&self) -> MutexGuard<'_, HashSet<String>> {
        self.cramped.lock().expect("no holder panics")
    }

    fn body(&self, request: &Request, is_cramped: bool) -> (Value, [Offer<'_>; 4]) {
        let offers @ [max_tokens, response_format, stream_options, cache_marks] = [
            self.max_tokens.offer_if(!is_cramped),
            // A grammar for the last message would forbid the tool calls before it.
            self.response_format.offer_if(request.tools.is_empty()),
            self.stream_options.offer_if(true),
            self.cache_marks.offer_if(caching::needs_marks(self.family)),
        ];
        let tool_result = |result: &ToolResult| json!({"role": "tool", "tool_call_id": result.id, "content": marked(result)});
        let mut body = json!({"model": self.model, "stream": true});
        if stream_options.is_made {
            body["stream_options"] = json!({"include_usage": true});
        }
        // Without a limit the reply may fill the window, which here is the lower limit.
        if max_tokens.is_made {
            body["max_tokens"] = request.max_output_tokens.into();
        } else if !is_cramped {
            body["max_completion_tokens"] = request.max_output_tokens.into();
        }
        body["messages"] = messages(request, tool_result);
        if cache_marks.is_made {
            caching::mark(&mut body, request, self.family);
        }
        if let Some(effort) = &self.effort {
            body["reasoning_effort"] = json!(effort);
        }
        if response_format.is_made {
            let schema = if self.endpoint.is_local {
                json!({"name": "reply", "schema": request.schema.tight})
            } else {
                json!({"name": "reply", "strict": true, "schema": request.schema.portable})
            };
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        if !request.tools.is_empty() {
            body["tools"] = tools(request);
        }
        (body, offers)
    }

    /// Makes the refusal of a field that the request can do without worth a retry.
    fn learn_from(&self, failure: Failure, request: &Request, offers: &[Offer]) -> Failure {
        // vLLM and OpenRouter count the output limit against the window, and name it if they do.
        let limit = request.max_output_tokens.to_string();
        let (_status, said) = failure.message.split_once(':').unwrap_or_default();
        let mut numbers = said.split(|c: char| !c.is_ascii_digit());
        if failure.kind == FailureKind::TooLong
            && numbers.any(|number| number == limit)
            && self.cramped().insert(request.id.clone())
        {
            return optional::retry_without("max_tokens", failure);
        }
        optional::learn_from(failure, offers)
    }
}

impl Provider for Compat {
    fn call<'a>(&'a self, request: &'a Request, first_output: &'a FirstOutput) -> Attempt<'a> {
        Box::pin(async move {
            let is_cramped = self.cramped().contains(&request.id);
            let (body, offers) = self.body(request, is_cramped);
            let sent = self.endpoint.post(SERVICE.route, &body).await;
            let response = sent.map_err(|failure| self.learn_from(failure, request, &offers))?;
            drop(body);
            let mut completion = Completion::default();
            if response.is_event_stream() {
                let ended = response.events(|chunk| {
                    completion.add(chunk);
                    if completion.has_output() {
                        first_output.announce();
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
            first_output.announce();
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
