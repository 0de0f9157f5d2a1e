//! Applies verdicts: to the faults of a pool, or as entries of each trial's key.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::matching::Matcher;
use super::{Rulings, pooling};
use crate::input::finding::{Finding, Quotes};
use crate::input::key::{Judged, Key, Place, REVIEW_LABEL};
use crate::input::merge::Identity;
use crate::input::verdicts::{FindingVerdict, Verdicts};
use crate::record::run::{RunRecord, TrialRecord};
use crate::report::number::{percent_range, plural};
use crate::scoring::stats::{Interval, proportion_interval};

/// Returns what a report should say about the review.
pub fn apply(verdicts: &Verdicts, run: &mut RunRecord) -> Result<Vec<String>> {
    let reviewers = match run.trials.iter().any(|it| it.identity == Identity::Fault) {
        true => to_pool(&verdicts.all, run)?,
        false if verdicts.all.is_empty() => return Ok(Vec::new()),
        false => to_keys(&verdicts.all, run),
    };
    let reviewers =
        (!reviewers.is_empty()).then(|| format!("Review: {}.", reviewers.iter().join(", ")));
    let hits = HitChecks::of(verdicts, run).map(|checks| checks.sentence());
    Ok(reviewers.into_iter().chain(hits).collect())
}

/// Returns who gave the verdicts that hold, as far as they said.
fn to_pool(verdicts: &[FindingVerdict], run: &mut RunRecord) -> Result<BTreeSet<String>> {
    let Rulings {
        reused,
        fresh,
        record,
    } = Rulings::of(run)?;
    run.set_pool(pooling::pool(run, &[reused, fresh].concat(), verdicts));
    run.judge = record;
    let mut reviewers = BTreeSet::new();
    for trial in &mut run.trials {
        let mut matcher = Matcher::new(verdicts, &trial.corpus);
        for (_, finding) in trial.arms.iter().flat_map(|arm| arm.raised()) {
            let Some(verdict) = matcher.on(finding) else {
                continue;
            };
            reviewers.extend(verdict.by.clone());
            trial
                .dismissed
                .extend((!verdict.right).then(|| finding.clone()));
        }
    }
    Ok(reviewers)
}

/// As `to_pool`.
fn to_keys(verdicts: &[FindingVerdict], run: &mut RunRecord) -> BTreeSet<String> {
    let mut reviewers = BTreeSet::new();
    // Trials that share a corpus and a checklist share a key.
    let inputs = |trial: &TrialRecord| (Arc::as_ptr(&trial.corpus), Arc::as_ptr(&trial.checklist));
    let keys: HashMap<_, _> = (run
        .trials
        .iter()
        .into_group_map_by(|it| inputs(it))
        .into_iter())
    .map(|(inputs, trials)| {
        let placed = place(verdicts, trials[0]);
        reviewers.extend(placed.iter().filter_map(|(verdict, _)| verdict.by.clone()));
        let placed = placed
            .into_iter()
            .map(|(verdict, place)| (verdict, &verdict.rule, place));
        (
            inputs,
            reviewed_key(
                trials[0],
                placed.chain(refiled(verdicts, &trials)).collect(),
            ),
        )
    })
    .collect();
    for trial in &mut run.trials {
        trial.key = keys[&inputs(trial)].clone();
    }
    reviewers
}

/// A verdict, with the rule and the paragraph under which it enters a key.
type Entry<'a> = (&'a FindingVerdict, &'a String, Place);

/// The findings that name a judged fault under another rule. `trials` share a corpus.
fn refiled<'a>(verdicts: &'a [FindingVerdict], trials: &[&'a TrialRecord]) -> Vec<Entry<'a>> {
    let corpus = &trials[0].corpus;
    let mut matcher = Matcher::new(verdicts, corpus);
    let findings = trials
        .iter()
        .flat_map(|it| &it.arms)
        .flat_map(|arm| arm.raised());
    let entries = findings.filter_map(|(_, finding)| {
        let verdict = matcher.on(finding).filter(|it| it.rule != finding.rule)?;
        let lines = Some(corpus.block_at(&finding.file, finding.line));
        Some((
            verdict,
            &finding.rule,
            Place {
                file: finding.file.clone(),
                lines,
            },
        ))
    });
    entries
        .unique_by(|(_, rule, place)| (*rule, place.file.clone(), place.lines))
        .collect()
}

/// The verdicts that hold in a trial, each with the paragraph that it covers there.
pub(super) fn place<'a>(
    verdicts: &'a [FindingVerdict],
    trial: &TrialRecord,
) -> Vec<(&'a FindingVerdict, Place)> {
    let mut quotes = Quotes::new(&trial.corpus);
    let hash = LazyCell::new(|| trial.corpus.hash());
    let placed = verdicts.iter().filter_map(|verdict| {
        let at = &verdict.at;
        let line = at.locate(&mut quotes)?;
        let holds =
            trial.checklist.rule(&verdict.rule).is_some() && verdict.stands(&mut quotes, || &hash);
        let place = Place {
            file: at.file.clone(),
            lines: Some(trial.corpus.block_at(&at.file, line)),
        };
        holds.then_some((verdict, place))
    });
    placed.collect()
}

fn reviewed_key(trial: &TrialRecord, placed: Vec<Entry>) -> Option<Arc<Key>> {
    if placed.is_empty() {
        return trial.key.clone();
    }
    let mut key = trial.key.as_deref().cloned().unwrap_or_else(|| Key {
        partial: true,
        ..Key::default()
    });
    for (verdict, rule, place) in placed {
        let entries = match verdict.right {
            true => &mut key.accepted,
            false => &mut key.dismissed,
        };
        entries.push(Judged {
            rule: rule.clone(),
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
