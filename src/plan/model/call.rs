//! Requests and replies, in no provider's wire format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Tokenizer;
use crate::input::corpus::Corpus;
use crate::plan::cost::Usage;

#[derive(Clone, Debug)]
pub struct Request {
    /// Opaque, and the same whenever this turn of this agent is sent. Names no arm.
    pub id: String,
    /// Starts with the nonce of the arm and trial.
    pub system: Arc<str>,
    /// The first part of the first user message, common to the agents of one arm.
    pub shared: Arc<str>,
    /// The rest of that message: the lens.
    pub task: Arc<str>,
    /// Everything since, append-only.
    pub turns: Vec<Turn>,
    pub tools: Vec<ToolSpec>,
    pub schema: ReplySchema,
    pub max_output_tokens: u64,
    pub tokenizer: Tokenizer,
    /// Other agents send the same `system` and `shared`, so a cache write there pays off.
    pub cache_shared: bool,
    /// This agent will send its history again, so a cache write at its end pays off.
    pub cache_turns: bool,
    /// The files to copy for a provider that brings its own tools.
    pub workspace: Arc<Corpus>,
    /// The prompt holds no corpus: such a provider must let its agent explore `workspace`.
    pub explore: bool,
}

impl Request {
    /// The whole of the first user message.
    pub fn opening(&self) -> String {
        let apart = self.shared.is_empty() || self.shared.ends_with("\n\n");
        [&*self.shared, if apart { "" } else { "\n\n" }, &*self.task].concat()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    /// An earlier `Reply`: its `text`, and its `raw` to be echoed unchanged.
    Assistant {
        text: String,
        raw: Value,
    },
    /// One result for every call of the turn before.
    ToolResults(Vec<ToolResult>),
    User(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON text as the model wrote it, perhaps invalid.
    pub arguments: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub id: String,
    pub name: String,
    pub content: String,
    pub is_error: bool,
}

/// The JSON Schema of an agent's last message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplySchema {
    /// Fits every strict mode, and is the same for every lens so that it breaks no cache.
    pub portable: Arc<Value>,
    /// With enums and length bounds, which keep a small local model on track.
    pub tight: Arc<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// The assistant turn in the provider's own form, signatures and unknown fields included.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub raw: Value,
    pub stop: Stop,
    pub usage: Option<Usage>,
    /// The usage object as the provider sent it.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub raw_usage: Value,
    /// `Corpus::hash` of the workspace copy afterwards, where the provider made one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace_hash: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The turn ended normally, with a final message or with tool calls.
    #[default]
    Done,
    /// Append the reply and call again.
    Paused,
    /// The output limit ended the reply.
    CutOff,
    /// The window filled during the reply.
    WindowFull,
    Refusal,
    /// The provider could not make the reply fit the schema, so it is never a whole answer.
    Unusable,
    /// A program with its own loop ran out of turns.
    TurnLimit,
    /// A program ran past its time.
    TimedOut,
}

/// An attempt that gave no reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// For a person to read. Holds no secret.
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
    /// Zero tokens when the service turned the request away; `None` when it may have billed an
    /// unknown amount, as for a broken stream.
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// Worth retrying.
    Transient,
    /// Worth retrying, with fewer calls at a time.
    Throttled,
    /// The prompt does not fit the window.
    TooLong,
    /// This request is refused, and would be again.
    Rejected,
    /// No request can succeed: a bad key, spent quota, unknown model or missing program.
    Fatal,
    /// `inbox` has written the packet and no reply is beside it yet.
    Awaiting,
}
