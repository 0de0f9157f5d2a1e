//! The turns of one agent. Given the same replies it makes the same requests, which is what lets
//! `resume` replay saved replies in place of paying for them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Brief, Ending, Limits, OnFullWindow, prompt};
use crate::input::finding::MAX_BOUNCED;
use crate::plan::model::{Reply, Request, Stop, Tokenizer, ToolCall, ToolResult, ToolSpec, Turn};

const SAVE_NOTES: &str = "save_notes";
/// The rest of the window is kept for the agent's notes and for error in the estimate.
const COMPACT_AT_PERCENT: u64 = 75;

/// Why a call gave no reply.
pub enum Stopped {
    TooLong,
    /// By the service, the budget or an interruption.
    Open(Ending),
}

/// Gets the reply for a turn. It fills in the request's id and nonce.
pub trait Caller {
    async fn call(&mut self, turn: u32, request: &Request) -> Result<Reply, Stopped>;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentEnd {
    pub ending: Ending,
    /// The turns of its last messages, parsable or not: one, or two after a bounce.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub finals: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<BTreeSet<String>>,
    #[serde(default)]
    pub compactions: u32,
}

/// `cache_shared` says that other agents send the same prefix.
pub async fn work(
    brief: Brief,
    limits: Limits,
    cache_shared: bool,
    caller: &mut impl Caller,
) -> AgentEnd {
    let mut conversation = Conversation::new(brief, limits, cache_shared);
    let mut ending = conversation.converse(caller).await;
    // A retry only adds: if it fails by the agent's own doing, the first reply stands.
    if !conversation.has_replied {
        conversation.finals.clear();
    } else if ending.standing() == super::Standing::OwnFailure {
        ending = Ending::Replied;
    }
    AgentEnd {
        ending,
        finals: conversation.finals,
        seen: conversation.brief.tools.and_then(|tools| tools.seen()),
        compactions: conversation.compactions,
    }
}

struct Conversation {
    brief: Brief,
    limits: Limits,
    request: Request,
    finals: Vec<u32>,
    compactions: u32,
    /// One of its last messages was parsable.
    has_replied: bool,
    has_retried: bool,
    notes_are_due: bool,
}

impl Conversation {
    fn new(brief: Brief, limits: Limits, cache_shared: bool) -> Self {
        let mut tools = brief
            .tools
            .as_ref()
            .map(|tools| tools.specs())
            .unwrap_or_default();
        if !tools.is_empty() && limits.on_full_window == OnFullWindow::Compact {
            tools.push(save_notes_spec());
        }
        let request = Request {
            id: String::new(),
            system: brief.prompt.system.clone(),
            shared: brief.prompt.shared.clone(),
            task: brief.prompt.task.clone(),
            turns: Vec::new(),
            cache_turns: !tools.is_empty(),
            tools,
            schema: brief.schema.clone(),
            max_output_tokens: limits.max_output_tokens,
            tokenizer: limits.tokenizer,
            cache_shared,
            workspace: brief.workspace.clone(),
            explore: brief.explore,
        };
        Self {
            brief,
            limits,
            request,
            finals: Vec::new(),
            compactions: 0,
            has_replied: false,
            has_retried: false,
            notes_are_due: false,
        }
    }

    async fn converse(&mut self, caller: &mut impl Caller) -> Ending {
        if self
            .limits
            .window
            .is_some_and(|window| self.brief.prompt.estimate_tokens(self.limits.tokenizer) > window)
        {
            return Ending::PromptTooLong;
        }
        let mut turn = 0;
        while turn < self.limits.max_turns + u32::from(self.has_retried) {
            let answer = caller.call(turn, &self.request).await;
            if let Some(tools) = &mut self.brief.tools {
                tools.delivered(answer.is_ok());
            }
            let ending = match answer {
                Ok(reply) => self.hear(turn, reply),
                Err(Stopped::Open(ending)) => Some(ending),
                Err(Stopped::TooLong) if turn == 0 => Some(Ending::PromptTooLong),
                Err(Stopped::TooLong) => (!self.ask_for_notes()).then_some(Ending::WindowFilled),
            };
            if let Some(ending) = ending {
                return ending;
            }
            turn += 1;
        }
        Ending::TurnLimit
    }

    /// Takes in a reply and prepares the next request, unless the agent has ended.
    fn hear(&mut self, turn: u32, reply: Reply) -> Option<Ending> {
        if reply
            .workspace_hash
            .as_ref()
            .is_some_and(|hash| *hash != self.brief.workspace.hash())
        {
            return Some(Ending::ChangedWorkspace);
        }
        match reply.stop {
            Stop::Refusal => return Some(Ending::Refused),
            Stop::CutOff => return Some(Ending::CutOff),
            Stop::WindowFull => return (!self.ask_for_notes()).then_some(Ending::WindowFilled),
            Stop::TurnLimit => return Some(Ending::TurnLimit),
            Stop::TimedOut => return Some(Ending::TimedOut),
            // Nothing of it may be echoed, so the retry repeats the request.
            Stop::Unusable => {
                self.finals.push(turn);
                return (!self.take_retry()).then_some(Ending::NoParsableReply);
            }
            Stop::Done | Stop::Paused => {}
        }
        let assistant = Turn::Assistant {
            text: reply.text.clone(),
            raw: reply.raw.clone(),
        };
        self.request.turns.push(assistant);
        if !reply.tool_calls.is_empty() {
            self.run_tools(&reply)
        } else if reply.stop == Stop::Paused {
            None
        } else {
            self.judge_last_message(turn, &reply.text)
        }
    }

    fn judge_last_message(&mut self, turn: u32, text: &str) -> Option<Ending> {
        self.finals.push(turn);
        let (complaint, otherwise) = match (self.brief.contract)(text) {
            Ok(mut bounced) => {
                self.has_replied = true;
                bounced.truncate(MAX_BOUNCED);
                (
                    (!bounced.is_empty()).then(|| prompt::bounce(&bounced)),
                    Ending::Replied,
                )
            }
            Err(reason) => (Some(prompt::unparsable(&reason)), Ending::NoParsableReply),
        };
        match complaint {
            Some(complaint) if self.take_retry() => {
                self.request.turns.push(Turn::User(complaint));
                None
            }
            _ => Some(otherwise),
        }
    }

    fn take_retry(&mut self) -> bool {
        !std::mem::replace(&mut self.has_retried, true)
    }

    fn run_tools(&mut self, reply: &Reply) -> Option<Ending> {
        if let Some(notes) = reply.tool_calls.iter().find_map(|call| self.notes_in(call)) {
            self.request.task = prompt::with_notes(&self.brief.prompt.task, &notes).into();
            self.request.turns.clear();
            self.compactions += 1;
            self.notes_are_due = false;
            return None;
        }
        if self.notes_are_due {
            return Some(Ending::WindowFilled);
        }
        let results: Vec<_> = reply
            .tool_calls
            .iter()
            .map(|call| self.run_tool(call))
            .collect();
        let tokenizer = self.corrected_tokenizer(reply);
        let added: u64 = results
            .iter()
            .map(|result| tokenizer.estimate(&result.content))
            .sum();
        self.request.turns.push(Turn::ToolResults(results));
        let used = reply.usage.map_or_else(
            || tokenizer.tokens_in(self.request.bytes()),
            |usage| usage.tokens.total().saturating_add(added),
        );
        let window = self.limits.window?;
        let is_saving = used > window * COMPACT_AT_PERCENT / 100 && self.ask_for_notes();
        (!is_saving && used > window).then_some(Ending::WindowFilled)
    }

    /// By the server's count of the conversation so far, where that is higher than the estimate.
    fn corrected_tokenizer(&self, reply: &Reply) -> Tokenizer {
        let (bytes, expected) = (self.request.bytes(), self.limits.tokenizer);
        let usage = reply.usage.filter(|_| bytes >= Tokenizer::MEASURABLE_BYTES);
        let measured = usage.map(|usage| Tokenizer::measured(bytes, usage.tokens.prompt()));
        (measured.filter(|&measured| expected.falls_short_of(measured))).unwrap_or(expected)
    }

    fn run_tool(&mut self, call: &ToolCall) -> ToolResult {
        let output = match &mut self.brief.tools {
            Some(tools) => tools.run(call),
            None => Err("there are no tools in this task".to_owned()),
        };
        ToolResult {
            id: call.id.clone(),
            name: call.name.clone(),
            is_error: output.is_err(),
            content: output.unwrap_or_else(|error| error),
        }
    }

    fn can_compact(&self) -> bool {
        self.request
            .tools
            .iter()
            .any(|tool| tool.name == SAVE_NOTES)
    }

    fn notes_in(&self, call: &ToolCall) -> Option<String> {
        let arguments: Value = serde_json::from_str(&call.arguments).ok()?;
        let notes = arguments["notes"].as_str()?;
        (call.name == SAVE_NOTES && self.can_compact()).then(|| notes.to_owned())
    }

    /// Swaps the latest tool results, to which no reply is kept, for a request to save notes.
    fn ask_for_notes(&mut self) -> bool {
        let can_ask = self.can_compact() && !self.notes_are_due;
        let (true, Some(Turn::ToolResults(results))) = (can_ask, self.request.turns.last_mut())
        else {
            return false;
        };
        for result in results {
            (result.content, result.is_error) = (prompt::WINDOW_FULL.to_owned(), true);
        }
        if let Some(tools) = &mut self.brief.tools {
            tools.delivered(false);
        }
        self.notes_are_due = true;
        true
    }
}

fn save_notes_spec() -> ToolSpec {
    ToolSpec {
        name: SAVE_NOTES.into(),
        description: "Starts a fresh context that holds only your task and these notes. Write down \
                      every finding so far with its exact quote, what you have read and what is left."
            .into(),
        parameters: json!({
            "type": "object",
            "properties": {"notes": {"type": "string"}},
            "required": ["notes"],
        }),
    }
}

impl Request {
    /// All the text that the model reads.
    pub fn bytes(&self) -> u64 {
        let turns = self.turns.iter().map(|turn| match turn {
            Turn::Assistant { text, raw } => text.len().max(raw.to_string().len()),
            Turn::ToolResults(results) => results.iter().map(|result| result.content.len()).sum(),
            Turn::User(text) => text.len(),
        });
        let tools = self
            .tools
            .iter()
            .map(|tool| tool.description.len() + tool.parameters.to_string().len());
        (self.system.len()
            + self.shared.len()
            + self.task.len()
            + turns.chain(tools).sum::<usize>()) as u64
    }
}
