//! What is left to judge in a run, in an order that says nothing of arms or outcomes.

use std::cmp::Reverse;

use itertools::Itertools;

use super::apply::place;
use super::dismissal;
use crate::base::random::Random;
use crate::input::finding::Finding;
use crate::input::key::Judged;
use crate::input::merge::Group;
use crate::input::passage::Passage;
use crate::input::verdicts::{FindingVerdict, Verdicts};
use crate::record::run::TrialRecord;
use crate::scoring::analysis::{Analysis, Raised};
use crate::scoring::score::{Outcome, names};

/// One merged finding of one arm in one trial.
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    pub trial: &'a TrialRecord,
    /// The member that is shown.
    pub finding: &'a Finding,
    group: &'a Group,
    is_hit: bool,
    is_generated: bool,
}

/// Occurrences that one answer is likely to settle. There is at least one, and the first is shown.
#[derive(Clone)]
pub struct Question<'a>(Vec<Occurrence<'a>>);

/// Every unkeyed finding without a verdict, and the unchecked ones of a sample of `hits` hits.
/// Each has its own draw, so answering some leaves the rest in order.
pub fn questions<'a>(
    analysis: &'a Analysis,
    verdicts: &Verdicts,
    hits: usize,
    seed: u64,
) -> Vec<Question<'a>> {
    let draw = |label: &str| Random::new(seed, label).bits();
    let of_wording = |finding: &Finding| draw(&format!("wording {finding:?}"));
    let experiment = &analysis.run.experiment;
    let mut occurrences = Vec::new();
    for scored in &analysis.scored {
        let trial = scored.record;
        let dismissed = trial.key.as_ref().map_or(&[][..], |key| &key.dismissed);
        for arm in &scored.arms {
            for Raised {
                group,
                outcome,
                removed,
            } in &arm.raised
            {
                let is_hit = *outcome == Outcome::Hit;
                let is_wanted = match outcome {
                    Outcome::Hit => arm.record.model.is_some() && removed.is_none(),
                    Outcome::Unjudged | Outcome::FalsePositive | Outcome::OnDistractor => {
                        !dismissed.iter().any(|judged| covers(judged, group))
                    }
                    _ => false,
                };
                let members = (group.findings())
                    .filter(|finding| is_wanted && (!is_hit || names_a_defect(finding, trial)));
                // An audit hides a merged finding only once every member is dismissed.
                let asked = match trial.is_audit {
                    true => members.filter(|it| !trial.dismissed.contains(it)).collect(),
                    false => Vec::from_iter(members.min_by_key(|it| of_wording(it))),
                };
                occurrences.extend(asked.into_iter().map(|finding| Occurrence {
                    trial,
                    finding,
                    group,
                    is_hit,
                    is_generated: experiment.source.is_made_up(),
                }));
            }
        }
    }
    // In an audit the longest quote comes first, since its verdict settles those within it.
    occurrences.sort_by_cached_key(|occurrence| {
        let length = occurrence
            .trial
            .is_audit
            .then_some(occurrence.finding.quote.len());
        (Reverse(length), of_wording(occurrence.finding))
    });
    let by_subject = occurrences
        .into_iter()
        .into_group_map_by(Occurrence::subject);
    let drawn = (by_subject.into_iter())
        .sorted_by_cached_key(|(subject, _)| (draw(&format!("sample {subject}")), subject.clone()));
    let (sample, unkeyed): (Vec<_>, Vec<_>) =
        drawn.partition(|(_, occurrences)| occurrences[0].is_hit);
    let unchecked = (sample.into_iter().take(hits)).filter(|(_, occurrences)| {
        !verdicts
            .all
            .iter()
            .any(|it| it.checks_hit(occurrences[0].finding))
    });
    (unkeyed.into_iter().chain(unchecked))
        .sorted_by_cached_key(|(subject, _)| draw(&format!("order {subject}")))
        .map(|(_, occurrences)| Question(occurrences))
        .collect()
}

fn covers(judged: &Judged, group: &Group) -> bool {
    group.findings().any(|finding| {
        finding.rule == judged.rule
            && (judged.at.iter()).any(|place| place.covers(&finding.file, finding.line))
    })
}

fn names_a_defect(finding: &Finding, trial: &TrialRecord) -> bool {
    let mut defects = trial.key.iter().flat_map(|key| &key.defects);
    defects.any(|defect| names(finding, defect))
}

impl<'a> Question<'a> {
    pub fn shown(&self) -> Occurrence<'a> {
        self.0[0]
    }

    /// Drops the occurrences that `verdict` settles, and says whether any is left.
    pub fn stays_open_after(&mut self, verdict: &FindingVerdict) -> bool {
        self.0
            .retain(|occurrence| !occurrence.is_settled_by(verdict));
        !self.0.is_empty()
    }
}

impl Occurrence<'_> {
    /// The same in every trial for one fault of the notes, and for one reasoning of a hit.
    fn subject(&self) -> String {
        let Finding {
            rule, file, line, ..
        } = match self.trial.is_audit {
            true => self.group.representative(),
            false => self.finding,
        };
        if self.is_hit {
            return format!("hit {rule} {file} {}", self.finding.claim);
        }
        let [first, last] = self.trial.corpus.block_at(file, *line);
        let lines = self.trial.corpus.text(file).unwrap_or_default().lines();
        let mut paragraph = lines
            .take(last as usize)
            .skip((first as usize).saturating_sub(1));
        format!("unkeyed {rule} {file} {}", paragraph.join(" "))
    }

    fn is_settled_by(&self, verdict: &FindingVerdict) -> bool {
        if self.is_hit {
            return verdict.checks_hit(self.finding);
        }
        if self.trial.is_audit && !verdict.right {
            return (place(std::slice::from_ref(verdict), self.trial).iter())
                .any(|(_, place)| dismissal::is_about(verdict, place, self.finding, self.trial));
        }
        let mut members = self.group.findings();
        members.any(|finding| {
            (&finding.rule, &finding.file) == (&verdict.rule, &verdict.at.file)
                && (place(std::slice::from_ref(verdict), self.trial).iter())
                    .any(|(_, place)| place.covers(&finding.file, finding.line))
        })
    }

    pub fn verdict(&self, right: bool, by: Option<&str>) -> FindingVerdict {
        let corpus = &self.trial.corpus;
        FindingVerdict {
            right,
            hit: self.is_hit,
            rule: self.finding.rule.clone(),
            claim: self.finding.claim.clone(),
            by: by.map(Into::into),
            corpus_hash: self.is_generated.then(|| corpus.hash()),
            at: Passage::of(self.finding, corpus),
            evidence: self.evidence(),
        }
    }

    /// The lines that the finding cites. Where it cites a whole file, any line planted there,
    /// since a fault that a planting caused must not outlive it.
    fn evidence(&self) -> Vec<Passage> {
        let defects = self.trial.key.iter().flat_map(|key| &key.defects);
        let planted = defects.flat_map(|defect| &defect.at);
        let cited = self.finding.related.iter().flat_map(|related| {
            let in_file = planted.clone().filter(|place| place.file == related.file);
            let lines = match related.line {
                Some(line) => vec![line],
                None => (in_file.filter_map(|place| place.lines))
                    .flat_map(|[first, last]| first..=last)
                    .collect(),
            };
            (lines.into_iter())
                .filter_map(|line| Passage::of_line(&self.trial.corpus, &related.file, line))
        });
        cited.collect()
    }
}
