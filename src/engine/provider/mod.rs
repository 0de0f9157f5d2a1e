//! One call to a model, whoever serves it. Providers keep no conversation and never retry.

mod anthropic;
mod cache_marks;
mod catalogue;
mod compat;
mod endpoint;
mod fault;
mod first_output;
mod inbox;
mod ollama;
mod openai;
mod optional;
mod packet;
mod program;
mod response;
mod secret;
#[cfg(test)]
mod tests;
mod usage;
mod window;
mod workspace;

pub use catalogue::connect;
pub use first_output::FirstOutput;

use std::path::PathBuf;

use futures::future::BoxFuture;

use crate::plan::model::*;

pub type Attempt<'a> = BoxFuture<'a, Result<Reply, Failure>>;

pub trait Provider: Send + Sync {
    /// Makes exactly one attempt.
    fn call<'a>(&'a self, request: &'a Request, first_output: &'a FirstOutput) -> Attempt<'a>;
}

/// What `connect` needs. It holds no secret: API keys are read from the environment.
#[derive(Clone, Debug)]
pub struct Connection {
    /// `PROVIDER/NAME`.
    pub model: String,
    pub base_url: Option<String>,
    /// Each is `NAME=VARIABLE`.
    pub headers: Vec<String>,
    pub effort: Option<String>,
    /// The context window in tokens, where the user set one.
    pub window: Option<u64>,
    /// Limit on silence from a server, and on the whole run of a program.
    pub timeout: std::time::Duration,
    /// Limit on the turns of a program that runs its own loop.
    pub max_turns: u32,
    /// Where `inbox` keeps its packets.
    pub inbox: PathBuf,
}
