//! How far a server's own figures have run above what was set aside, so that later calls allow for it.

use std::cell::Cell;

use crate::plan::cost::{Price, Tokens, Usage};

/// OpenRouter's fee on a call that is paid with the user's own provider key.
pub const GATEWAY_FEE: f64 = 1.05;
/// The next prompt may be denser still.
const HEADROOM: f64 = 1.1;

/// Factors of at least 1.
pub struct Excess {
    prompt: Cell<f64>,
    usd: Cell<f64>,
}

impl Excess {
    pub fn new(usd: f64) -> Self {
        Self {
            prompt: Cell::new(1.0),
            usd: Cell::new(usd),
        }
    }

    /// `most` is what the length of the call's text allowed for.
    pub fn observe(&self, most: &Tokens, usage: &Usage, price: Option<&Price>) {
        let raise = |factor: &Cell<f64>, seen: f64| {
            if seen.is_finite() {
                factor.update(|factor| factor.max(seen));
            }
        };
        if usage.tokens.prompt() > most.input {
            let seen = usage.tokens.prompt() as f64 / most.input as f64;
            raise(&self.prompt, seen * HEADROOM);
        }
        if let Some((reported, price)) = usage.reported_usd.zip(price) {
            raise(&self.usd, reported / price.usd(&usage.tokens));
        }
    }

    pub fn of_tokens(&self, most: Tokens) -> Tokens {
        Tokens {
            input: (most.input as f64 * self.prompt.get()) as u64,
            ..most
        }
    }

    pub fn of_usd(&self) -> f64 {
        self.usd.get()
    }
}
