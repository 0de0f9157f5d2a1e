//! Everything that an agent is given.

use std::sync::Arc;

use super::ToolSet;
use crate::input::corpus::Corpus;
use crate::plan::model::{ReplySchema, Tokenizer};

/// In the order sent, after the nonce: what is common to most agents comes first.
#[derive(Clone)]
pub struct Prompt {
    pub system: Arc<str>,
    pub shared: Arc<str>,
    pub task: Arc<str>,
}

impl Prompt {
    pub fn estimate_tokens(&self, tokenizer: Tokenizer) -> u64 {
        [&self.system, &self.shared, &self.task]
            .into_iter()
            .map(|part| tokenizer.estimate(part))
            .sum()
    }
}

/// Says what is wrong with a last message: the parts to bounce, or why it cannot be parsed.
pub type Contract = Box<dyn Fn(&str) -> Result<Vec<String>, String>>;

pub struct Brief {
    pub prompt: Prompt,
    pub schema: ReplySchema,
    pub contract: Contract,
    /// Tools that fanaudit runs for the agent.
    pub tools: Option<Box<dyn ToolSet>>,
    /// The files that the agent may see.
    pub workspace: Arc<Corpus>,
    /// The agent reads `workspace` with its provider's own tools.
    pub explore: bool,
}
