//! OpenAI's Responses API, which its current models need for tools together with reasoning.

use std::ops::ControlFlow;
use std::sync::Arc;

use serde_json::{Value, json};

use super::cache_marks::{mark_for_gpt, set_gpt_options};
use super::endpoint::{BEARER, Endpoint, Service, v1_by_default};
use super::optional::{self, Optional};
use super::response::{Response, answer_in, items_of, take, text_of};
use super::{
    Attempt, Connection, Failure, Family, FirstOutput, Provider, Reply, Request, Stop, ToolCall,
    Turn, compat, fault, secret, usage, window,
};

const SERVICE: Service = Service {
    default_url: Some("https://api.openai.com/v1"),
    root: v1_by_default,
    route: "/responses",
    key_variable: "OPENAI_API_KEY",
    needs_key: true,
    key_header: BEARER,
    headers: &[],
};

struct OpenAi {
    endpoint: Endpoint,
    model: String,
    effort: Option<String>,
    window: Option<u64>,
    cache_marks: Optional,
    /// A name that tells nothing, such as that of an Azure deployment, may be a current model's.
    may_need_marks: bool,
}

pub(super) fn connect(model: &str, connection: &Connection) -> anyhow::Result<Arc<dyn Provider>> {
    let endpoint = Endpoint::new(&SERVICE, connection)?;
    let secrets = endpoint.secrets.clone();
    let family = Family::of(model);
    let openai = OpenAi {
        endpoint,
        model: model.to_owned(),
        effort: connection.effort.clone(),
        window: connection.window,
        cache_marks: Optional::cache_marks(),
        may_need_marks: family.has_cache_breakpoints() || family == Family::Unknown,
    };
    Ok(secret::guard(openai, secrets))
}

impl OpenAi {
    fn body(&self, request: &Request, marks_cache: bool) -> Value {
        let mut body = json!({
            "model": self.model,
            "stream": true,
            // The default keeps the user's corpus on OpenAI's side for at least 30 days.
            "store": false,
            "include": ["reasoning.encrypted_content"],
            "max_output_tokens": request.max_output_tokens,
            "instructions": request.system,
        });
        body["input"] = input(request, marks_cache && request.cache_shared).into();
        if marks_cache {
            set_gpt_options(&mut body, request);
        }
        if !request.tools.is_empty() {
            // Strict mode would make every optional parameter required.
            let tools = request.tools.iter().map(|tool| {
                json!({
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                    "strict": false,
                })
            });
            body["tools"] = tools.collect();
        }
        if self.endpoint.takes_schema(request) {
            let schema = &request.schema.portable;
            body["text"]["format"] =
                json!({"type": "json_schema", "name": "reply", "strict": true, "schema": schema});
        }
        if let Some(effort) = &self.effort {
            body["reasoning"]["effort"] = json!(effort);
        }
        body
    }
}

impl Provider for OpenAi {
    fn call<'a>(&'a self, request: &'a Request, first_output: &'a FirstOutput) -> Attempt<'a> {
        Box::pin(async move {
            let marks = self.cache_marks.offer_if(self.may_need_marks);
            let body = self.body(request, marks.is_made);
            let sent = self.endpoint.post(SERVICE.route, &body).await;
            let response = sent.map_err(|failure| optional::learn_from(failure, &[marks]))?;
            drop(body);
            let whole = if response.is_event_stream() {
                read_stream(response, first_output).await?
            } else {
                response.json().await?
            };
            let reply = into_reply(whole)?;
            first_output.announce();
            window::refuse_if_cut(reply, request, self.window, false)
        })
    }
}

fn input(request: &Request, marks_shared: bool) -> Vec<Value> {
    // The shared part is a message of its own, since cache entries end where messages do.
    let opening = [&request.shared, &request.task].into_iter();
    let mut items: Vec<_> = (opening.filter(|text| !text.is_empty()))
        .map(|text| json!({"role": "user", "content": text}))
        .collect();
    if marks_shared && !request.shared.is_empty() {
        items[0]["content"] = json!([{"type": "input_text", "text": request.shared}]);
        mark_for_gpt(&mut items[0]["content"][0]);
    }
    for turn in &request.turns {
        match turn {
            Turn::Assistant { text, raw } => match items_of(raw) {
                [] => items.push(json!({"role": "assistant", "content": text})),
                output => items.extend_from_slice(output),
            },
            Turn::User(text) => items.push(json!({"role": "user", "content": text})),
            Turn::ToolResults(results) => items.extend(results.iter().map(|result| {
                let output = compat::marked(result);
                json!({"type": "function_call_output", "call_id": result.id, "output": output})
            })),
        }
    }
    items
}

/// The response object of the last event, which repeats all that the deltas said.
async fn read_stream(response: Response, first_output: &FirstOutput<'_>) -> Result<Value, Failure> {
    let (mut last, mut items) = (Value::Null, Vec::new());
    let read = response.events(|mut event| {
        match text_of(&take(&mut event, "type")) {
            "response.output_item.added" => {
                first_output.announce();
            }
            "response.output_item.done" => items.push(take(&mut event, "item")),
            "response.completed" | "response.incomplete" | "response.failed" => {
                last = take(&mut event, "response");
                return Ok(ControlFlow::Break(()));
            }
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    });
    read.await?;
    if !last.is_object() {
        return Err(fault::ended_early());
    }
    // Some gateways do not repeat the items.
    if items_of(&last["output"]).is_empty() {
        last["output"] = items.into();
    }
    Ok(last)
}

fn into_reply(mut response: Value) -> Result<Reply, Failure> {
    let raw_usage = take(&mut response, "usage");
    let usage = usage::of_responses(&raw_usage);
    let reason = text_of(&response["incomplete_details"]["reason"]);
    let mut stop = match (text_of(&response["status"]), reason) {
        ("completed", _) => Stop::Done,
        ("incomplete", "content_filter") => Stop::Refusal,
        ("incomplete", _) => Stop::CutOff,
        (status, _) => {
            let failure = fault::garbled(format!("the response has the status {status:?}"));
            return Err(Failure { usage, ..failure });
        }
    };
    let mut output = items_of(&response["output"]).to_vec();
    // Earlier messages are commentary on the way to the last.
    let last_message = output.iter().rfind(|item| item["type"] == "message");
    let last_message = last_message.filter(|message| message["phase"] != "commentary");
    let mut text = String::new();
    for part in last_message.map_or(&[][..], |message| items_of(&message["content"])) {
        if part["type"] == "refusal" {
            stop = Stop::Refusal;
        }
        text.extend([
            answer_in(part).unwrap_or_default(),
            text_of(&part["refusal"]),
        ]);
    }
    let is_call = |item: &Value| item["type"] == "function_call";
    // The calls of a reply that did not finish may be partial, and are never run.
    output.retain(|item| stop == Stop::Done || !is_call(item));
    // The API refuses replayed reasoning that led to nothing.
    while output.pop_if(|item| item["type"] == "reasoning").is_some() {}
    let calls = output.iter().filter(|item| is_call(item));
    let tool_calls = calls.map(|call| ToolCall {
        id: text_of(&call["call_id"]).to_owned(),
        name: text_of(&call["name"]).to_owned(),
        arguments: text_of(&call["arguments"]).to_owned(),
    });
    Ok(Reply {
        text,
        tool_calls: tool_calls.collect(),
        raw: output.into(),
        stop,
        usage,
        raw_usage,
        workspace_hash: None,
    })
}
