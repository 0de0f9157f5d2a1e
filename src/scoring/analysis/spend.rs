//! Sums of calls. What is unknown stays unknown, and a sum that lacks some calls says how many.

use serde::Serialize;

use crate::plan::cost::Tokens;
use crate::record::run::{AgentRecord, CallRecord};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spend {
    /// Every attempt: bounces, retries and lost calls too.
    pub calls: usize,
    pub failed_calls: usize,
    pub lost_calls: usize,
    pub tokens: Option<Tokens>,
    pub tokens_estimated: bool,
    /// Calls that `tokens` lacks.
    pub calls_without_usage: usize,
    pub usd: Option<f64>,
    /// Calls that `usd` lacks.
    pub calls_without_usd: usize,
    /// Covers the same calls as `usd`, or is unknown.
    pub usd_uncached: Option<f64>,
    #[serde(skip)]
    every_reply_has_usage: bool,
    #[serde(skip)]
    every_reply_has_usd: bool,
}

impl Spend {
    pub fn of<'a>(agents: impl IntoIterator<Item = &'a AgentRecord>) -> Self {
        let calls: Vec<&CallRecord> = agents.into_iter().flat_map(|agent| &agent.calls).collect();
        let count = |is: fn(&CallRecord) -> bool| calls.iter().filter(|call| is(call)).count();
        let mut replies = calls.iter().filter(|call| !call.lost && !call.failed);
        let priced = || calls.iter().filter(|call| call.usd.is_some());

        let mut tokens = Tokens::default();
        for usage in calls.iter().filter_map(|call| call.usage) {
            tokens += usage.tokens;
        }
        let calls_without_usage = count(|call| call.usage.is_none());
        let calls_without_usd = count(|call| call.usd.is_none());
        // A refused request costs a known nothing, which must not pass for the whole bill.
        let usd = Some(priced().fold(0.0, |sum, call| sum + call.usd.unwrap_or_default()))
            .filter(|&usd| usd > 0.0 || calls_without_usd == 0);
        Self {
            calls: calls.len(),
            failed_calls: count(|call| call.failed),
            lost_calls: count(|call| call.lost),
            tokens: (tokens.total() > 0 || calls_without_usage == 0).then_some(tokens),
            tokens_estimated: count(|call| call.usage.is_some_and(|usage| usage.estimated)) > 0,
            calls_without_usage,
            usd,
            calls_without_usd,
            usd_uncached: usd
                .and(priced().try_fold(0.0, |sum, call| Some(sum + call.usd_uncached?))),
            every_reply_has_usage: replies.clone().all(|call| call.usage.is_some()),
            every_reply_has_usd: replies.all(|call| call.usd.is_some()),
        }
    }

    /// Tokens fit to set against another arm's. A lost or broken call is an accident of the run
    /// and may be missing, but a reply is part of the arm's own cost.
    pub fn comparable_tokens(&self) -> Option<f64> {
        let tokens = self.tokens.filter(|_| self.every_reply_has_usage)?;
        Some(tokens.total() as f64)
    }

    /// As `comparable_tokens`, for dollars.
    pub fn comparable_usd(&self) -> Option<f64> {
        self.usd.filter(|_| self.every_reply_has_usd)
    }
}

/// Seconds during which at least one call of these agents was in flight, so that neither
/// parallel calls nor the wait before a `resume` count. Unknown unless every reply was timed.
pub fn seconds<'a>(agents: impl IntoIterator<Item = &'a AgentRecord>) -> Option<f64> {
    let mut spans = Vec::new();
    for call in agents.into_iter().flat_map(|agent| &agent.calls) {
        match call.span_ms {
            Some(span) => spans.push(span),
            None if call.lost || call.failed => {}
            None => return None,
        }
    }
    spans.sort_unstable();
    let mut covered_to = spans.first()?[0];
    let mut busy_ms = 0;
    for [start, end] in spans {
        busy_ms += end.saturating_sub(start.max(covered_to));
        covered_to = covered_to.max(end);
    }
    Some(busy_ms as f64 / 1000.0)
}

/// A quotient that is unknown when a part is, or when there is nothing to divide by.
pub fn per(amount: Option<f64>, of: f64) -> Option<f64> {
    amount.filter(|_| of > 0.0).map(|amount| amount / of)
}
