//! Precision where some findings are unjudged, before and after a person has reviewed them.

use serde::Serialize;

use crate::scoring::score::Counts;
use crate::scoring::stats::{Interval, proportion_interval};

#[derive(Serialize)]
pub struct Precision {
    /// Unknown while findings are unjudged and none is reviewed. After a partial review it
    /// supposes that the rest are true as often as the reviewed ones.
    pub precision: Option<f64>,
    pub precision_estimated: bool,
    /// Allows for the number of findings and for what the unjudged ones may turn out to be.
    pub precision_interval: Option<Interval>,
    /// If every finding that was then unjudged is false, and if every one is true.
    pub precision_before_review: Option<Interval>,
    pub reviewed: usize,
}

impl Precision {
    pub fn new(before: Counts, after: Counts) -> Self {
        let reviewed_true = after.accepted.saturating_sub(before.accepted);
        let reviewed = (before.unjudged.saturating_sub(after.unjudged)).max(reviewed_true);
        let right_if = |true_share: f64| after.right() as f64 + true_share * after.unjudged as f64;
        let claims = after.claims();
        let precision_estimated = after.unjudged > 0 && reviewed > 0;
        let estimate = precision_estimated
            .then(|| right_if(reviewed_true as f64 / reviewed as f64) / claims as f64);
        let true_share = proportion_interval(reviewed_true, reviewed);
        Self {
            precision: after.precision().or(estimate),
            precision_estimated,
            precision_interval: (claims > 0).then(|| Interval {
                low: proportion_interval(right_if(true_share.low).floor() as usize, claims).low,
                high: proportion_interval(right_if(true_share.high).ceil() as usize, claims).high,
            }),
            precision_before_review: (before.precision_bounds())
                .map(|[low, high]| Interval { low, high }),
            reviewed,
        }
    }
}
