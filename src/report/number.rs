//! Intervals and sums of calls as a reader sees them.

pub use crate::base::number::*;
use crate::scoring::analysis::Spend;
use crate::scoring::stats::Interval;

/// Rounded outwards.
pub fn percent_range(Interval { low, high }: Interval) -> String {
    let (low, high) = (low * 100.0 + 1e-9, high * 100.0 - 1e-9);
    format!("{:.0}-{:.0}%", low.floor(), high.ceil().abs())
}

/// A count of tokens that comes from `spend`.
pub fn tokens_of(spend: &Spend, count: Option<f64>) -> String {
    marked(
        count,
        whole,
        spend.tokens_estimated,
        spend.calls_without_usage > 0,
    )
}

pub fn total_tokens(spend: &Spend) -> String {
    tokens_of(spend, spend.tokens.map(|tokens| tokens.total() as f64))
}

/// An amount of dollars that comes from `spend`.
pub fn dollars_of(spend: &Spend, usd: Option<f64>) -> String {
    marked(
        usd,
        dollars,
        spend.tokens_estimated,
        spend.calls_without_usd > 0,
    )
}

pub fn dollars_per_hit(spend: &Spend, usd: Option<f64>, hits: usize) -> String {
    if hits == 0 {
        return NOT_APPLICABLE.to_owned();
    }
    dollars_of(spend, usd)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_never_shown_narrower_than_it_is() {
        assert_eq!(
            percent_range(Interval {
                low: 0.549,
                high: 0.991
            }),
            "54-100%"
        );
    }
}
