//! What an agent works under, apart from its task.

use serde::{Deserialize, Serialize};

use super::Gates;
use crate::plan::model::Tokenizer;

/// The rest of a window allows for text that takes more tokens than estimated.
const FILL_PERCENT: u64 = 80;

#[derive(Clone, Copy)]
pub struct Conditions<'a> {
    pub gates: &'a Gates,
    pub access: Access,
    pub stance: Option<&'a str>,
    /// The provider runs its own loop.
    pub own_tools: bool,
    pub limits: Limits,
}

/// The same for every arm.
#[derive(Clone, Copy)]
pub struct Limits {
    pub window: Option<u64>,
    pub max_output_tokens: u64,
    pub tokenizer: Tokenizer,
    pub max_turns: u32,
    pub max_findings: Option<usize>,
    pub on_full_window: OnFullWindow,
}

impl Limits {
    /// The bytes of text that fit beside `taken` tokens of instructions, and the reply.
    pub fn room_beside(&self, taken: u64) -> u64 {
        self.window.map_or(u64::MAX, |window| {
            let free = window.saturating_sub(taken + self.max_output_tokens.min(window / 4));
            self.tokenizer.bytes_in(free) / 100 * FILL_PERCENT
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// The numbered corpus is in the prompt.
    Inline,
    /// The agent explores the corpus with tools.
    Tools,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum OnFullWindow {
    /// The agent fails by name.
    Fail,
    /// The agent carries on in a fresh context from its own notes.
    Compact,
}
