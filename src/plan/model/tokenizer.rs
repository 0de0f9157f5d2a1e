//! Estimates of a model's tokens from the length of a text.

use serde::{Deserialize, Serialize};

use crate::plan::cost::Tokens;

/// What a provider adds around the messages: roles, the schema and its notes on tools.
const FRAME_TOKENS: u64 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tokenizer {
    pub bytes_per_token: f64,
}

impl Tokenizer {
    /// For English, where nothing is known of the model.
    pub const USUAL: Self = Self::new(4.0);

    /// In a shorter prompt, what the provider adds outweighs the text.
    pub const MEASURABLE_BYTES: u64 = 20_000;

    pub const fn new(bytes_per_token: f64) -> Self {
        Self { bytes_per_token }
    }

    /// What a server's own count of a prompt comes to.
    pub fn measured(bytes: u64, tokens: u64) -> Self {
        Self::new(bytes as f64 / tokens.max(1) as f64)
    }

    pub fn estimate(self, text: &str) -> u64 {
        self.tokens_in(text.len() as u64)
    }

    pub fn tokens_in(self, bytes: u64) -> u64 {
        (bytes as f64 / self.bytes_per_token).ceil() as u64
    }

    pub fn bytes_in(self, tokens: u64) -> u64 {
        (tokens as f64 * self.bytes_per_token).ceil() as u64
    }

    /// The same model on dense figures or CJK text.
    pub fn densest(self) -> Self {
        Self::new((self.bytes_per_token * 0.7).min(2.0))
    }

    /// Whether a count by `measured` is so far above the estimate that a full shard may not fit.
    pub fn falls_short_of(self, measured: Self) -> bool {
        self.bytes_per_token > measured.bytes_per_token * 1.2
    }

    /// The most that a call may use, which a cap sets aside for it.
    pub fn most_for(self, prompt_bytes: u64, max_output_tokens: u64) -> Tokens {
        Tokens {
            input: self.densest().tokens_in(prompt_bytes) + FRAME_TOKENS,
            output: max_output_tokens,
            ..Tokens::default()
        }
    }
}
