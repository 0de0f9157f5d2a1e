//! Precision where some findings are unjudged, before and after a person has reviewed them.

use serde::Serialize;

use super::claim::Claims;
use super::trial::ArmInTrial;
use crate::scoring::score::{Counts, Outcome};
use crate::scoring::stats::{Interval, recurring_interval};

#[derive(Serialize)]
pub struct Precision {
    /// Unknown while findings are unjudged and none is reviewed. After a partial review it
    /// supposes that the rest are true as often as the reviewed ones.
    pub precision: Option<f64>,
    pub precision_estimated: bool,
    /// Allows for the number of distinct findings and for what the unjudged ones may turn out to be.
    pub precision_interval: Option<Interval>,
    /// If every finding that was then unjudged is false, and if every one is true.
    pub precision_before_review: Option<Interval>,
    pub reviewed: usize,
}

impl Precision {
    pub fn new(trials: &[ArmInTrial]) -> Self {
        let before: Counts = trials.iter().map(|trial| trial.arm.before_review).sum();
        let after: Counts = trials.iter().map(|trial| trial.arm.counts).sum();
        let reviewed_true = after.accepted.saturating_sub(before.accepted);
        let reviewed = (before.unjudged.saturating_sub(after.unjudged)).max(reviewed_true);
        let hits = (trials.iter().flat_map(|trial| trial.results()))
            .filter(|(_, result)| result.is_hit())
            .map(|(target, _)| target.identity);
        let (mut identities, mut verdicts) = (Vec::from_iter(hits), Vec::new());
        for ArmInTrial { trial, arm } in trials {
            let claims = Claims::new(trial.record);
            for raised in arm.reported() {
                if matches!(raised.outcome, Outcome::Hit | Outcome::Duplicate) {
                    continue;
                }
                let claim = claims.of(&raised.group);
                identities.push(claim.identity);
                if reviewed > 0 && claim.is_reviewed() && raised.outcome != Outcome::Misfiled {
                    verdicts.push(claim.identity);
                }
            }
        }

        let claims = after.claims() as f64;
        let precision_if =
            |true_share: f64| (after.right() as f64 + true_share * after.unjudged as f64) / claims;
        let seen_true = reviewed_true as f64 / reviewed as f64;
        let Interval { low, high } = recurring_interval([seen_true; 2], verdicts);
        let precision_estimated = after.unjudged > 0 && reviewed > 0;
        Self {
            precision: (after.precision()).or(precision_estimated.then(|| precision_if(seen_true))),
            precision_estimated,
            precision_interval: (claims > 0.0)
                .then(|| recurring_interval([low, high].map(precision_if), identities)),
            precision_before_review: (before.precision_bounds())
                .map(|[low, high]| Interval { low, high }),
            reviewed,
        }
    }
}
