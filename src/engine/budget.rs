//! `--max-usd` and `--max-tokens`. A call is sent only if the most that it can cost still fits.

use std::cell::Cell;

use tokio::sync::Notify;

use crate::plan::cost::{Price, Tokens, Usage};
use crate::plan::model::Request;

#[derive(Clone, Copy, Debug, Default)]
pub struct Charge {
    tokens: u64,
    usd: f64,
}

/// An agent that explores with its own tools has no bound, and is taken to read everything once.
pub fn most_tokens(request: &Request) -> Tokens {
    let explored = request.workspace.texts().take_while(|_| request.explore);
    let explored: u64 = explored.map(|(_, text)| text.len() as u64).sum();
    (request.tokenizer).most_for(request.bytes() + explored, request.max_output_tokens)
}

impl Charge {
    /// A call whose usage is unknown is charged all that was reserved for it.
    pub fn of(reserved: &Tokens, usage: Option<&Usage>, price: Option<&Price>) -> Self {
        let (tokens, usd) = match usage {
            Some(usage) => (usage.tokens.total(), usage.usd(price)),
            None => (
                reserved.total(),
                price.map(|price| price.ceiling(reserved.input, reserved.output)),
            ),
        };
        Self {
            tokens,
            usd: usd.unwrap_or_default(),
        }
    }

    pub fn dearer_by(self, factor: f64) -> Self {
        Self {
            usd: self.usd * factor,
            ..self
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_add(other.tokens),
            usd: self.usd + other.usd,
        }
    }
}

#[derive(Default)]
pub struct Budget {
    max_tokens: Option<u64>,
    max_usd: Option<f64>,
    spent: Cell<Charge>,
    reserved: Cell<Charge>,
    settled: Notify,
    has_warned: Cell<bool>,
}

impl Budget {
    pub fn new(max_tokens: Option<u64>, max_usd: Option<f64>) -> Self {
        Self {
            max_tokens,
            max_usd,
            ..Self::default()
        }
    }

    /// True once, and only if there is a cap.
    pub fn take_overrun_warning(&self) -> bool {
        (self.max_tokens.is_some() || self.max_usd.is_some()) && !self.has_warned.replace(true)
    }

    pub fn charge(&self, charge: Charge) {
        self.spent.set(self.spent.get().plus(charge));
    }

    /// Waits while calls in flight may leave room. The error says which limit is reached.
    pub async fn reserve(&self, most: Charge) -> Result<(), String> {
        loop {
            let spent = self.spent.get();
            if let Some(limit) = self.exceeded(spent.plus(most)) {
                let usd = self
                    .max_usd
                    .map(|_| format!(" and ${:.2}", spent.usd))
                    .unwrap_or_default();
                let next = self.max_usd.map(|_| format!(" and ${:.2}", most.usd));
                let next = next.unwrap_or_default();
                return Err(format!(
                    "the budget of {limit} is spent: {} tokens{usd} are charged, and the next call may take \
                     {} tokens{next}, with a reply as long as --max-output-tokens allows",
                    spent.tokens, most.tokens
                ));
            }
            let reserved = self.reserved.get().plus(most);
            if self.exceeded(spent.plus(reserved)).is_none() {
                self.reserved.set(reserved);
                return Ok(());
            }
            self.settled.notified().await;
        }
    }

    pub fn settle(&self, most: Charge, actual: Charge) {
        let reserved = self.reserved.get();
        let tokens = reserved.tokens.saturating_sub(most.tokens);
        // Rounding must not leave a remainder that nobody will settle.
        let usd = if tokens == 0 {
            0.0
        } else {
            reserved.usd - most.usd
        };
        self.reserved.set(Charge { tokens, usd });
        self.charge(actual);
        self.settled.notify_waiters();
    }

    fn exceeded(&self, total: Charge) -> Option<String> {
        let tokens = self.max_tokens.filter(|&most| total.tokens > most);
        let usd = self.max_usd.filter(|&most| total.usd > most);
        tokens
            .map(|most| format!("{most} tokens"))
            .or(usd.map(|most| format!("${most}")))
    }
}
