//! The providers by name.

use anyhow::{Result, anyhow};
use itertools::Itertools;

/// Memory grows with the window, so a model that could take more gets this unless the user asks.
pub const OLLAMA_WINDOW: u64 = 32_768;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Anthropic,
    OpenAi,
    Compat,
    Ollama,
    ClaudeCode,
    Codex,
    Command,
    Inbox,
}

/// What can be known of a provider without reaching it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    /// It runs its own loop, so fanaudit's tools are not offered to it.
    pub own_tools: bool,
    /// Warming a shared prefix with one request pays off for the rest.
    pub caches: bool,
    /// The time that a call takes says something about the model.
    pub timed: bool,
    pub default_jobs: usize,
    /// The most that the window is unless the user sets it.
    pub default_window: Option<u64>,
    /// The longest prompt that a program takes, whatever its model's window.
    pub max_prompt_bytes: Option<u64>,
}

const SERVER: Traits = Traits {
    own_tools: false,
    caches: true,
    timed: true,
    default_jobs: 8,
    default_window: None,
    max_prompt_bytes: None,
};

/// Ollama answers one request at a time unless told otherwise, and a queued one is silent.
const OLLAMA: Traits = Traits {
    default_jobs: 1,
    default_window: Some(OLLAMA_WINDOW),
    ..SERVER
};

const PROGRAM: Traits = Traits {
    own_tools: true,
    caches: false,
    default_jobs: 5,
    ..SERVER
};

/// Its limit counts characters, which are never more than the bytes.
const CODEX: Traits = Traits {
    max_prompt_bytes: Some(1 << 20),
    ..PROGRAM
};

const INBOX: Traits = Traits {
    timed: false,
    ..PROGRAM
};

const PROVIDERS: &[(&str, Service, Traits)] = &[
    ("anthropic", Service::Anthropic, SERVER),
    ("openai", Service::OpenAi, SERVER),
    ("compat", Service::Compat, SERVER),
    ("ollama", Service::Ollama, OLLAMA),
    ("claude-code", Service::ClaudeCode, PROGRAM),
    ("codex", Service::Codex, CODEX),
    ("command", Service::Command, PROGRAM),
    ("inbox", Service::Inbox, INBOX),
];

/// Checks `PROVIDER/NAME`. Needs no key and no I/O.
pub fn traits(model: &str) -> Result<Traits> {
    look_up(model).map(|(_, _, traits)| traits)
}

/// Gives the model's name without its provider first.
pub fn look_up(model: &str) -> Result<(&str, Service, Traits)> {
    let (provider, name) = model.split_once('/').unwrap_or((model, ""));
    let &(_, service, traits) = PROVIDERS
        .iter()
        .find(|(known, ..)| *known == provider)
        .ok_or_else(|| {
            let known = PROVIDERS.iter().map(|(name, ..)| name).join(", ");
            anyhow!(
                "unknown provider {provider:?}: name a model as PROVIDER/NAME, with one of {known}"
            )
        })?;
    if name.trim().is_empty() {
        return Err(anyhow!("name a model too, as in {provider}/NAME"));
    }
    Ok((name, service, traits))
}
