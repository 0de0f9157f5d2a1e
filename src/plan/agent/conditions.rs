//! What an agent works under, apart from its task.

use serde::{Deserialize, Serialize};

use super::Gates;
use crate::plan::model::Tokenizer;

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
