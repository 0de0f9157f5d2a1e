//! Tokens and dollars.

mod dates;
mod price;

pub use dates::Day;
pub use price::{Price, Prices};

use serde::{Deserialize, Serialize};

pub fn is_token_size(bytes: f64) -> bool {
    (0.5..=10.0).contains(&bytes)
}

/// The four disjoint token classes of one call, or a sum of calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub cache_write: u64,
    pub cache_read: u64,
    pub output: u64,
}

impl Tokens {
    pub fn prompt(&self) -> u64 {
        self.input
            .saturating_add(self.cache_write)
            .saturating_add(self.cache_read)
    }

    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output)
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.output = self.output.saturating_add(other.output);
    }
}

/// What one call used. Unknown usage is `None`, never a zeroed `Usage`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub tokens: Tokens,
    /// Counted from the length of the text, not by the provider.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
    /// Dollars, where the provider itself names them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported_usd: Option<f64>,
}

impl Usage {
    /// The provider's own figure where it gives one. No tokens cost nothing, whatever the price.
    pub fn usd(&self, price: Option<&Price>) -> Option<f64> {
        let priced = || price.map(|price| price.usd(&self.tokens));
        self.reported_usd
            .or_else(priced)
            .or((self.tokens.total() == 0).then_some(0.0))
    }
}
