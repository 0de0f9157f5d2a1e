//! Puts a message together, from a stream of events or from one whole object.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde_json::{Map, Value};

use crate::engine::provider::response::{Flow, append, objects_in, take, text_of};
use crate::engine::provider::{Failure, Reply, Stop, ToolCall, fault, usage};

#[derive(Default)]
pub(super) struct Message {
    blocks: BTreeMap<u64, Map<String, Value>>,
    stop_reason: Value,
    stop_details: Value,
    usage: Map<String, Value>,
}

impl Message {
    pub fn add(&mut self, mut event: Value) -> Flow {
        let index = event["index"].as_u64().unwrap_or(0);
        match text_of(&take(&mut event, "type")) {
            "message_start" => self.start(take(&mut event, "message")),
            "content_block_start" => {
                if let Value::Object(block) = take(&mut event, "content_block") {
                    self.blocks.insert(index, block);
                }
            }
            "content_block_delta" => {
                let lost = || fault::garbled("the stream continues a block that it never began");
                let block = self.blocks.get_mut(&index).ok_or_else(lost)?;
                for field in ["text", "thinking", "signature", "partial_json"] {
                    if let Some(fragment) = event["delta"][field].as_str() {
                        append(block, field, fragment);
                    }
                }
            }
            "message_delta" => {
                self.note_stop(&mut take(&mut event, "delta"));
                self.note_usage(take(&mut event, "usage"));
            }
            "message_stop" => return Ok(ControlFlow::Break(())),
            _ => {}
        }
        Ok(ControlFlow::Continue(()))
    }

    pub fn start(&mut self, mut message: Value) {
        self.blocks = (0..)
            .zip(objects_in(take(&mut message, "content")))
            .collect();
        self.note_stop(&mut message);
        self.note_usage(take(&mut message, "usage"));
    }

    fn note_stop(&mut self, holder: &mut Value) {
        if !holder["stop_reason"].is_null() {
            self.stop_reason = take(holder, "stop_reason");
            self.stop_details = take(holder, "stop_details");
        }
    }

    /// Counts are cumulative, so a later one replaces an earlier one.
    fn note_usage(&mut self, usage: Value) {
        if let Value::Object(counts) = usage {
            self.usage
                .extend(counts.into_iter().filter(|(_, count)| !count.is_null()));
        }
    }

    pub fn into_reply(self) -> Result<Reply, Failure> {
        let stop = match text_of(&self.stop_reason) {
            "" => return Err(fault::garbled("the response holds no finished message")),
            "max_tokens" => Stop::CutOff,
            "model_context_window_exceeded" => Stop::WindowFull,
            "pause_turn" => Stop::Paused,
            "refusal" => Stop::Refusal,
            "schema_enforcement_failed" => Stop::Unusable,
            _ => Stop::Done,
        };
        let (mut text, mut tool_calls, mut echo) = (String::new(), Vec::new(), Vec::new());
        for mut block in self.blocks.into_values() {
            let streamed_input = block.shift_remove("partial_json").unwrap_or_default();
            let mut block = Value::Object(block);
            let streamed_input = text_of(&streamed_input);
            if let Ok(input @ Value::Object(_)) = serde_json::from_str(streamed_input) {
                block["input"] = input;
            }
            if block["type"] == "text" {
                text.push_str(text_of(&block["text"]));
                if text_of(&block["text"]).trim().is_empty() {
                    continue;
                }
            } else if block["type"] == "tool_use" {
                // The calls of a reply that did not finish may be partial, and are never run.
                if stop != Stop::Done {
                    continue;
                }
                tool_calls.push(ToolCall {
                    id: text_of(&block["id"]).to_owned(),
                    name: text_of(&block["name"]).to_owned(),
                    arguments: match streamed_input {
                        "" => block["input"].to_string(),
                        written => written.to_owned(),
                    },
                });
            }
            echo.push(block);
        }
        if let Some(category) = self.stop_details["category"].as_str()
            && stop == Stop::Refusal
        {
            text.push_str(&format!("[refusal: {category}]"));
        }
        let raw_usage = Value::Object(self.usage);
        Ok(Reply {
            text,
            tool_calls,
            raw: echo.into(),
            stop,
            usage: usage::of_messages(&raw_usage),
            raw_usage,
            workspace_hash: None,
        })
    }
}
