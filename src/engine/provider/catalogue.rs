//! Connecting to a provider by its name.

use std::sync::Arc;

use anyhow::Result;

use super::program::{claude_code, codex, command};
use super::{Connection, Provider, anthropic, compat, inbox, ollama, openai};
use crate::plan::model::{Service, look_up};

/// Checks the settings and reads the provider's key. Sends nothing.
pub fn connect(connection: &Connection) -> Result<Arc<dyn Provider>> {
    let (name, service, _) = look_up(&connection.model)?;
    let connect = match service {
        Service::Anthropic => anthropic::connect,
        Service::OpenAi => openai::connect,
        Service::Compat => compat::connect,
        Service::Ollama => ollama::connect,
        Service::ClaudeCode => claude_code::connect,
        Service::Codex => codex::connect,
        Service::Command => command::connect,
        Service::Inbox => inbox::connect,
    };
    connect(name, connection)
}
