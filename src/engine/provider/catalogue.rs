//! The providers by name.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::program::{claude_code, codex, command};
use super::{Connection, Provider, anthropic, compat, inbox, ollama, openai};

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
}

const SERVER: Traits = Traits {
    own_tools: false,
    caches: true,
    timed: true,
    default_jobs: 8,
    default_window: None,
};

/// Ollama answers one request at a time unless told otherwise, and a queued one is silent.
const OLLAMA: Traits = Traits {
    default_jobs: 1,
    default_window: Some(ollama::DEFAULT_WINDOW),
    ..SERVER
};

const PROGRAM: Traits = Traits {
    own_tools: true,
    caches: false,
    default_jobs: 5,
    ..SERVER
};

const INBOX: Traits = Traits {
    timed: false,
    ..PROGRAM
};

/// Takes the model's name without its provider.
type Connect = fn(&str, &Connection) -> Result<Arc<dyn Provider>>;

const PROVIDERS: &[(&str, Traits, Connect)] = &[
    ("anthropic", SERVER, anthropic::connect),
    ("openai", SERVER, openai::connect),
    ("compat", SERVER, compat::connect),
    ("ollama", OLLAMA, ollama::connect),
    ("claude-code", PROGRAM, claude_code::connect),
    ("codex", PROGRAM, codex::connect),
    ("command", PROGRAM, command::connect),
    ("inbox", INBOX, inbox::connect),
];

/// Checks `PROVIDER/NAME`. Needs no key and no I/O.
pub fn traits(model: &str) -> Result<Traits> {
    look_up(model).map(|(_, traits, _)| traits)
}

/// Checks the settings and reads the provider's key. Sends nothing.
pub fn connect(connection: &Connection) -> Result<Arc<dyn Provider>> {
    let (name, _, connect) = look_up(&connection.model)?;
    connect(name, connection)
}

fn look_up(model: &str) -> Result<(&str, Traits, Connect)> {
    let (provider, name) = model.split_once('/').unwrap_or((model, ""));
    let &(_, traits, connect) = PROVIDERS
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
    Ok((name, traits, connect))
}
