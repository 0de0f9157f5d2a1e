//! The limits of a model that the user has not set. A run records them when it starts.

use serde::{Deserialize, Serialize};

use super::{Family, Tokenizer};
use crate::plan::cost::Price;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelDefaults {
    pub max_output_tokens: u64,
    #[serde(flatten)]
    pub tokenizer: Tokenizer,
}

impl ModelDefaults {
    /// Those of every model in a run that recorded none.
    pub const UNRECORDED: Self = Self {
        max_output_tokens: 16_000,
        tokenizer: Tokenizer::USUAL,
    };

    /// From the price file, or else from the maker's documentation.
    pub fn of(model: &str, price: Option<&Price>) -> Self {
        let family = Family::of(model);
        // Anthropic advises 64,000. OpenAI advises 25,000 for reasoning, and 100 findings take as
        // much again. Older models allow less.
        let max_output_tokens = match family {
            Family::Claude(version) if version >= (4, 5) => 64_000,
            Family::Gpt(version) if version >= (5, 0) => 64_000,
            Family::Gpt(version) if version < (4, 1) => 16_000,
            Family::Gemini => 64_000,
            _ => 32_000,
        };
        let tokenizer = match family {
            Family::Claude(version) if version >= (4, 7) => Tokenizer::new(2.5),
            Family::Claude(_) => Tokenizer::new(3.4),
            Family::Gpt(_) => Tokenizer::new(3.5),
            Family::Gemini | Family::Unknown => Tokenizer::USUAL,
        };
        Self {
            max_output_tokens: (price.and_then(|price| price.max_output_tokens))
                .unwrap_or(max_output_tokens),
            tokenizer: (price.and_then(|price| price.bytes_per_token))
                .map_or(tokenizer, Tokenizer::new),
        }
    }
}
