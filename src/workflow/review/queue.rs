//! What is left to judge in a run, in an order that says nothing of arms or outcomes.

use itertools::Itertools;

use super::apply::place;
use super::matching::{verdict_on, verdicts_on};
use crate::base::random::Random;
use crate::input::finding::Finding;
use crate::input::key::Judged;
use crate::input::merge::Group;
use crate::input::passage::Passage;
use crate::input::pool::{Fault, Pool};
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

#[derive(Clone)]
pub enum Question<'a> {
    /// A fault of a pool, with a trial whose corpus holds it.
    Fault(&'a Fault, &'a TrialRecord),
    /// Occurrences that one answer is likely to settle. There is at least one, and the first is shown.
    Occurrences(Vec<Occurrence<'a>>),
}

/// What is asked although it has an outcome, in order to check it.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub hits: usize,
    /// Faults that a judge has ruled on.
    pub judged: usize,
    pub seed: u64,
}

/// Every finding without a verdict, and the unchecked ones of the samples. Each has its own draw, so
/// answering some leaves the rest in order.
pub fn questions<'a>(
    analysis: &'a Analysis,
    verdicts: &Verdicts,
    sampling: Sampling,
) -> Vec<Question<'a>> {
    match analysis.run.pool().zip(analysis.run.largest_trial()) {
        Some((pool, trial)) => on_faults(pool, trial, sampling),
        None => on_findings(analysis, verdicts, sampling),
    }
}

fn on_faults<'a>(pool: &'a Pool, trial: &'a TrialRecord, sampling: Sampling) -> Vec<Question<'a>> {
    let draw = |purpose: &str, fault: &Fault| {
        Random::new(sampling.seed, &format!("{purpose} {:?}", fault.findings[0])).bits()
    };
    let (judged, open): (Vec<_>, Vec<_>) = pool.faults.iter().partition(|it| it.ruling.is_some());
    let sample = judged
        .into_iter()
        .sorted_by_cached_key(|it| draw("sample", it))
        .take(sampling.judged);
    (open
        .into_iter()
        .chain(sample)
        .filter(|it| it.reviewed.is_none()))
    .sorted_by_cached_key(|it| draw("order", it))
    .map(|fault| Question::Fault(fault, trial))
    .collect()
}

fn on_findings<'a>(
    analysis: &'a Analysis,
    verdicts: &Verdicts,
    Sampling { hits, seed, .. }: Sampling,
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
                let asked = members.min_by_key(|it| of_wording(it));
                occurrences.extend(asked.map(|finding| Occurrence {
                    trial,
                    finding,
                    group,
                    is_hit,
                    is_generated: experiment.source.is_made_up(),
                }));
            }
        }
    }
    occurrences.sort_by_cached_key(|occurrence| of_wording(occurrence.finding));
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
        .map(|(_, occurrences)| Question::Occurrences(occurrences))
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
    pub fn shown(&self) -> (&'a Finding, &'a TrialRecord) {
        match self {
            Self::Fault(fault, trial) => (&fault.findings[0], trial),
            Self::Occurrences(all) => (all[0].finding, all[0].trial),
        }
    }

    /// What an answer saves. The first is on the finding that is shown.
    pub fn verdicts(&self, right: bool, by: Option<&str>) -> Vec<FindingVerdict> {
        match self {
            Self::Fault(fault, trial) => verdicts_on(&fault.findings, right, by, &trial.corpus),
            Self::Occurrences(all) => vec![all[0].verdict(right, by)],
        }
    }

    /// Those in which a verdict on another question could settle it.
    pub fn files(&self) -> Vec<&'a str> {
        let Self::Occurrences(all) = self else {
            return Vec::new();
        };
        let members = all
            .iter()
            .flat_map(|occurrence| occurrence.group.findings());
        members.map(|finding| &*finding.file).unique().collect()
    }

    /// Drops the occurrences that `verdict` settles, and says whether any is left.
    pub fn stays_open_after(&mut self, verdict: &FindingVerdict) -> bool {
        let Self::Occurrences(all) = self else {
            return true;
        };
        all.retain(|occurrence| !occurrence.is_settled_by(verdict));
        !all.is_empty()
    }
}

impl Occurrence<'_> {
    /// The same in every trial for one fault of the notes, and for one reasoning of a hit.
    fn subject(&self) -> String {
        let Finding {
            rule, file, line, ..
        } = self.finding;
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
        let mut members = self.group.findings();
        members.any(|finding| {
            (&finding.rule, &finding.file) == (&verdict.rule, &verdict.at.file)
                && (place(std::slice::from_ref(verdict), self.trial).iter())
                    .any(|(_, place)| place.covers(&finding.file, finding.line))
        })
    }

    fn verdict(&self, right: bool, by: Option<&str>) -> FindingVerdict {
        let corpus = &self.trial.corpus;
        FindingVerdict {
            hit: self.is_hit,
            corpus_hash: self.is_generated.then(|| corpus.hash()),
            evidence: self.evidence(),
            ..verdict_on(self.finding, right, by, corpus)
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
