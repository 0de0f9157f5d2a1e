//! Turns verdicts into entries of each trial's key.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::dismissal;
use crate::input::finding::{Finding, Quotes};
use crate::input::key::{Judged, Key, Place, REVIEW_LABEL};
use crate::input::verdicts::{FindingVerdict, Verdicts};
use crate::record::run::{RunRecord, TrialRecord};
use crate::report::number::{percent_range, plural};
use crate::scoring::stats::{Interval, proportion_interval};

/// Returns what a report should say about the review.
pub fn apply(verdicts: &Verdicts, run: &mut RunRecord) -> Vec<String> {
    if verdicts.all.is_empty() {
        return Vec::new();
    }
    let mut judges = BTreeSet::new();
    // Trials that share a corpus and a checklist share a key.
    let mut keys = HashMap::new();
    for trial in &mut run.trials {
        let inputs = (Arc::as_ptr(&trial.corpus), Arc::as_ptr(&trial.checklist));
        let key = keys.entry(inputs).or_insert_with(|| {
            let mut placed = place(&verdicts.all, trial);
            judges.extend(placed.iter().flat_map(|(verdict, _)| &verdict.by));
            if trial.is_audit {
                trial.dismissed = dismissal::narrow(&mut placed, trial);
            }
            reviewed_key(trial, placed)
        });
        trial.key = key.clone();
    }
    let judges = (!judges.is_empty()).then(|| format!("Review: {}.", judges.iter().join(", ")));
    let hits = HitChecks::of(verdicts, run).map(|checks| checks.sentence());
    judges.into_iter().chain(hits).collect()
}

/// The verdicts that hold in a trial, each with the paragraph that it covers there.
pub(super) fn place<'a>(
    verdicts: &'a [FindingVerdict],
    trial: &TrialRecord,
) -> Vec<(&'a FindingVerdict, Place)> {
    let mut quotes = Quotes::new(&trial.corpus);
    let hash = LazyCell::new(|| trial.corpus.hash());
    let placed = verdicts.iter().filter_map(|verdict| {
        let FindingVerdict { at, evidence, .. } = verdict;
        let line = at.locate(&mut quotes)?;
        let holds = !verdict.hit
            && (trial.is_audit || trial.checklist.rule(&verdict.rule).is_some())
            && (verdict.corpus_hash.as_ref()).is_none_or(|tied| *tied == *hash)
            && (evidence.iter()).all(|passage| passage.locate(&mut quotes).is_some());
        let place = Place {
            file: at.file.clone(),
            lines: Some(trial.corpus.block_at(&at.file, line)),
        };
        holds.then_some((verdict, place))
    });
    placed.collect()
}

fn reviewed_key(trial: &TrialRecord, placed: Vec<(&FindingVerdict, Place)>) -> Option<Arc<Key>> {
    if placed.is_empty() {
        return trial.key.clone();
    }
    let mut key = trial.key.as_deref().cloned().unwrap_or_else(|| Key {
        partial: true,
        ..Key::default()
    });
    for (verdict, place) in placed {
        let entries = match verdict.right {
            true => &mut key.accepted,
            false => &mut key.dismissed,
        };
        entries.push(Judged {
            rule: verdict.rule.clone(),
            note: verdict.claim.clone(),
            label: Some(REVIEW_LABEL.to_owned()),
            at: vec![place],
        });
    }
    Some(Arc::new(key))
}

impl FindingVerdict {
    /// Reasoning belongs to one reply, so it is matched by the claim as well.
    pub(super) fn checks_hit(&self, finding: &Finding) -> bool {
        self.hit
            && (&self.rule, &self.at.file, &self.claim)
                == (&finding.rule, &finding.file, &finding.claim)
    }
}

/// The sampled hits of one run whose reasoning was judged.
#[derive(Serialize)]
pub struct HitChecks {
    checked: usize,
    right: usize,
    interval: Interval,
}

impl HitChecks {
    pub fn of(verdicts: &Verdicts, run: &RunRecord) -> Option<Self> {
        let arms = run.trials.iter().flat_map(|trial| &trial.arms);
        let agents = arms.flat_map(|arm| &arm.agents);
        let findings: HashSet<&Finding> = agents.flat_map(|agent| &agent.findings).collect();
        let checks = (verdicts.all.iter())
            .filter(|verdict| verdict.hit && findings.iter().any(|it| verdict.checks_hit(it)))
            .collect_vec();
        let right = checks.iter().filter(|verdict| verdict.right).count();
        (!checks.is_empty()).then(|| Self {
            checked: checks.len(),
            right,
            interval: proportion_interval(right, checks.len()),
        })
    }

    pub fn sentence(&self) -> String {
        format!(
            "The reasoning held in {} of {} (95% interval {}).",
            self.right,
            plural(self.checked, "sampled hit"),
            percent_range(self.interval)
        )
    }
}
