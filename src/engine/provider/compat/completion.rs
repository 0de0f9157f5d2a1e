//! Puts a chat completion together, from a stream of chunks or from one whole object.

use serde_json::{Map, Value, json};

use crate::engine::provider::response::{answer_in, append, items_of, objects_in, take, text_of};
use crate::engine::provider::{Failure, Reply, Stop, ToolCall, fault, usage};

/// Fields that arrive in fragments. Any other is whole, and its last value stands.
const FRAGMENTED: [&str; 7] = [
    "content",
    "refusal",
    "reasoning",
    "reasoning_content",
    "arguments",
    "text",
    "summary",
];

#[derive(Default)]
pub(super) struct Completion {
    /// Unknown fields are kept: some are signatures that the server wants back.
    message: Map<String, Value>,
    calls: Vec<Map<String, Value>>,
    reasoning_details: Vec<Map<String, Value>>,
    /// The parts of a content list that are not the answer, such as Mistral's thinking.
    thoughts: Vec<Value>,
    finish_reason: Option<String>,
    usage: Value,
    pub is_from_ollama: bool,
}

impl Completion {
    pub fn add(&mut self, mut chunk: Value) {
        self.is_from_ollama |= chunk["system_fingerprint"] == "fp_ollama";
        if chunk["usage"].is_object() {
            self.usage = take(&mut chunk, "usage");
        }
        let Some(choice) = chunk.get_mut("choices").and_then(|all| all.get_mut(0)) else {
            return;
        };
        if let Some(reason) = choice["finish_reason"].as_str().filter(|it| !it.is_empty()) {
            self.finish_reason = Some(reason.to_owned());
        }
        let is_fragment = choice["delta"].is_object();
        let mut part = take(choice, if is_fragment { "delta" } else { "message" });
        for call in objects_in(take(&mut part, "tool_calls")) {
            self.add_call(call, is_fragment);
        }
        for detail in objects_in(take(&mut part, "reasoning_details")) {
            self.add_reasoning_detail(detail, is_fragment);
        }
        if part["content"].is_array() {
            let pieces = take(&mut part, "content");
            items_of(&pieces).iter().for_each(|it| self.add_piece(it));
        }
        if let Value::Object(part) = part {
            merge(&mut self.message, part);
        }
    }

    fn add_piece(&mut self, piece: &Value) {
        if let Some(text) = answer_in(piece) {
            return append(&mut self.message, "content", text);
        }
        let earlier = self
            .thoughts
            .last_mut()
            .and_then(|it| it.get_mut("thinking"));
        match (earlier, &piece["thinking"]) {
            (Some(Value::Array(earlier)), Value::Array(more)) => earlier.extend_from_slice(more),
            (Some(Value::String(earlier)), Value::String(more)) => earlier.push_str(more),
            _ => self.thoughts.push(piece.clone()),
        }
    }

    /// A first chunk with only a role may come before the prompt has been read.
    pub fn has_output(&self) -> bool {
        let has_text = |field: &&str| self.message.get(*field).is_some_and(|text| text != "");
        !self.calls.is_empty() || !self.thoughts.is_empty() || FRAGMENTED.iter().any(has_text)
    }

    pub fn is_finished(&self) -> bool {
        self.finish_reason.is_some()
    }

    /// Gemini gives no `index`, or the same one to every call, so a new id also starts a call.
    fn add_call(&mut self, part: Map<String, Value>, is_fragment: bool) {
        let id = part.get("id").filter(|id| !text_of(id).is_empty());
        let index = part.get("index").filter(|index| !index.is_null());
        let is_named = part
            .get("function")
            .is_some_and(|it| !text_of(&it["name"]).is_empty());
        let continued = self.calls.iter_mut().rev().find(|call| match (id, index) {
            (Some(_), _) => call.get("id") == id && call.get("index") == part.get("index"),
            (None, Some(_)) => call.get("index") == index,
            (None, None) => !is_named,
        });
        match continued.filter(|_| is_fragment) {
            Some(call) => merge(call, part),
            None => self.calls.push(part),
        }
    }

    fn add_reasoning_detail(&mut self, part: Map<String, Value>, is_fragment: bool) {
        let continued = self.reasoning_details.last_mut().filter(|last| {
            let agree = |field| last.get(field) == part.get(field);
            is_fragment && agree("type") && agree("index") && !part.contains_key("data")
        });
        match continued {
            Some(detail) => merge(detail, part),
            None => self.reasoning_details.push(part),
        }
    }

    /// `turn` makes up ids for calls that have none.
    pub fn into_reply(self, turn: usize) -> Result<Reply, Failure> {
        let usage = usage::of_chat_completions(&self.usage);
        let failure = |message| Failure {
            usage,
            ..fault::garbled(message)
        };
        if !self.has_output() && !self.is_finished() {
            return Err(failure("the response holds no reply"));
        }
        let mut raw = Value::Object(self.message);
        let refusal = text_of(&raw["refusal"]).to_owned();
        let stop = match self.finish_reason.as_deref() {
            Some("error" | "abort") => return Err(failure("the server failed during the reply")),
            // Gemini adds the filter's name.
            Some(reason) if reason.starts_with("content_filter") => Stop::Refusal,
            _ if !refusal.is_empty() => Stop::Refusal,
            Some("length") => Stop::CutOff,
            Some("model_length") => Stop::WindowFull,
            _ => Stop::Done,
        };
        let text = text_of(&raw["content"]).to_owned();
        let mut calls = self.calls;
        if let Value::Object(function) = take(&mut raw, "function_call") {
            calls.push(Map::from_iter([("function".into(), function.into())]));
        }
        // The calls of a reply that did not finish may be partial, and are never run.
        calls.retain(|_| stop == Stop::Done);
        let (tool_calls, echoes): (Vec<_>, Vec<_>) = (calls.into_iter().enumerate())
            .map(|(number, call)| finish_call(call, format!("call_{turn}_{number}")))
            .unzip();
        raw["role"] = json!("assistant");
        if !self.thoughts.is_empty() {
            let answer = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
            raw["content"] = self.thoughts.into_iter().chain(answer).collect();
        } else if raw["content"].is_null() {
            raw["content"] = json!("");
        }
        if !echoes.is_empty() {
            raw["tool_calls"] = echoes.into();
        }
        if !self.reasoning_details.is_empty() {
            raw["reasoning_details"] = self.reasoning_details.into();
        }
        if let Value::Object(fields) = &mut raw {
            fields.retain(|_, value| !value.is_null());
        }
        Ok(Reply {
            text: if text.is_empty() { refusal } else { text },
            tool_calls,
            raw,
            stop,
            usage,
            raw_usage: self.usage,
            workspace_hash: None,
        })
    }
}

/// The call, and the form in which it goes back to the server.
fn finish_call(mut call: Map<String, Value>, spare_id: String) -> (ToolCall, Value) {
    call.shift_remove("index");
    let mut echo = Value::Object(call);
    if text_of(&echo["id"]).is_empty() {
        echo["id"] = spare_id.into();
    }
    let name = text_of(&echo["function"]["name"]).to_owned();
    let arguments = match &echo["function"]["arguments"] {
        Value::String(text) if !text.trim().is_empty() => text.clone(),
        Value::String(_) | Value::Null => "{}".to_owned(),
        parsed => parsed.to_string(),
    };
    // Servers parse the history's arguments, and would refuse every later turn over broken ones.
    let is_valid = serde_json::from_str::<Map<String, Value>>(&arguments).is_ok();
    if !echo["function"].is_object() {
        echo["function"] = json!({"name": name});
    }
    echo["function"]["arguments"] = json!(if is_valid { &arguments } else { "{}" });
    echo["type"] = json!("function");
    let id = text_of(&echo["id"]).to_owned();
    (
        ToolCall {
            id,
            name,
            arguments,
        },
        echo,
    )
}

fn merge(whole: &mut Map<String, Value>, part: Map<String, Value>) {
    for (field, value) in part {
        match (whole.get_mut(&field), value) {
            (_, Value::Null) => {}
            (_, Value::String(fragment)) if FRAGMENTED.contains(&&*field) => {
                append(whole, &field, &fragment);
            }
            (_, Value::String(text)) if text.is_empty() => {}
            (Some(Value::Object(inner)), Value::Object(part)) => merge(inner, part),
            (_, value) => drop(whole.insert(field, value)),
        }
    }
}
