//! The result of an audit, from its run folder alone. It is also the JSON output.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::baseline::{Entry, fingerprint, fingerprints};
use super::coverage::Coverage;
use super::gates::is_linted;
use super::levels::Level;
use super::{Terms, origins};
use crate::input::finding::Finding;
use crate::input::merge::Group;
use crate::input::pool::Harm;
use crate::plan::agent::Access;
use crate::plan::slot::Part;
use crate::record::run::{Ending, TrialRecord};
use crate::report::work::Origins;
use crate::scoring::analysis::{Analysis, ArmSummary, JudgeSummary, Raised, Unreplied};

/// Of the JSON output.
const VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Every agent read its documents and replied, and no finding fails or was rejected.
    Passed,
    Failed,
    /// The findings were written to a baseline.
    Recorded,
    /// Some agent gave no valid reply or left a document unopened, or only a rejected finding could
    /// have failed the audit.
    Incomplete,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Suppression {
    Baseline,
    Dismissed,
    OutsideChange,
    /// By a comment in the page.
    Ignored,
    /// In none of the files and folders that the audit was given.
    OutsidePaths,
}

#[derive(Serialize)]
pub struct Item<'a> {
    #[serde(flatten)]
    pub finding: &'a Finding,
    pub level: Level,
    /// Where a judge confirmed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub harm: Option<Harm>,
    pub fingerprint: String,
    /// The agents that raised it; none for a finding of a gate.
    pub votes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suppressed: Option<Suppression>,
    #[serde(skip)]
    pub group: Option<&'a Group>,
}

#[derive(Serialize)]
pub struct Agents {
    pub total: usize,
    pub replied: usize,
    pub reused: usize,
    #[serde(skip)]
    pub unreplied: Unreplied,
}

#[derive(Serialize)]
pub struct Since<'a> {
    pub revision: &'a str,
    pub commit: &'a str,
    pub changed: Vec<&'a String>,
    pub settings_changed: bool,
}

#[derive(Serialize)]
pub struct AuditResult<'a> {
    version: u32,
    pub status: Status,
    pub findings: Vec<Item<'a>>,
    pub suppressed: Vec<Item<'a>>,
    /// Outvoted, or refuted by a verifier.
    pub removed: usize,
    /// The entries of the baseline whose faults are gone.
    pub baseline_fixed: Vec<Entry>,
    pub coverage: Coverage<'a>,
    /// The status is that of this part alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub missing_parts: &'a [usize],
    pub since: Option<Since<'a>>,
    /// Verifiers included.
    pub agents: Agents,
    pub arms: &'a [ArmSummary],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<&'a JudgeSummary<'a>>,
    #[serde(skip)]
    pub trial: &'a TrialRecord,
    #[serde(skip)]
    pub terms: &'a Terms,
    #[serde(skip)]
    pub origins: Origins,
}

impl<'a> AuditResult<'a> {
    /// With the dates and owners that its run folders hold.
    pub fn saved(analysis: &'a Analysis, terms: &'a Terms, folders: &[PathBuf]) -> Result<Self> {
        Ok(Self {
            origins: origins::load(folders)?,
            ..Self::new(analysis, terms)
        })
    }

    pub fn new(analysis: &'a Analysis, terms: &'a Terms) -> Self {
        let (experiment, scored) = (&analysis.run.experiment, &analysis.scored[0]);
        let (trial, arm) = (scored.record, &scored.arms[0]);
        // `lint` decides its rules, whatever an agent says of them.
        let raised = (arm.reported())
            .filter(|it| !is_linted(&it.group.representative().rule, &trial.checklist));
        let mut items = (terms.gate_findings.iter())
            .zip(fingerprints(&terms.gate_findings, &trial.corpus))
            .map(|(finding, fingerprint)| Item::of_gate(finding, fingerprint, trial, terms))
            .chain(raised.map(|raised| Item::of_agents(raised, trial, terms)))
            .collect_vec();
        items.sort_by_key(|item| {
            (
                std::cmp::Reverse(item.harm),
                &item.finding.file,
                item.finding.line,
            )
        });
        if let Some(baseline) = &terms.baseline {
            baseline.apply(&mut items, trial, terms.change.as_ref());
        }
        let (findings, suppressed): (Vec<_>, _) =
            items.into_iter().partition(|it| it.suppressed.is_none());

        let all = || arm.agents_and_verifiers();
        let unreplied = Unreplied::of(
            all().filter(|agent| agent.ending != Ending::Replied || agent.is_wholly_rejected()),
        );
        let agents = Agents {
            total: all().count(),
            replied: all().count() - unreplied.count(),
            unreplied,
            reused: all().filter(|agent| agent.log.is_reused()).count(),
        };
        let explores = experiment.agents.access == Access::Tools;
        let coverage = Coverage::new(trial, terms, explores, experiment.run_checks);
        let lacks_a_part = !terms.missing_parts.is_empty()
            || (terms.part.is_none() && coverage.in_other_parts > 0);
        let mut result = Self {
            version: VERSION,
            part: terms.part,
            missing_parts: &terms.missing_parts,
            status: if agents.replied < agents.total
                || coverage.unopened() > 0
                || lacks_a_part
                || analysis.judge.as_ref().is_some_and(|it| !it.is_complete())
            {
                Status::Incomplete
            } else if findings.iter().any(|item| item.level == Level::Fail) {
                Status::Failed
            } else if all().any(|agent| agent.rejected > 0) {
                Status::Incomplete
            } else {
                Status::Passed
            },
            findings,
            suppressed,
            removed: arm.raised.len() - arm.reported().count(),
            coverage,
            since: terms.change.as_ref().map(|change| Since {
                revision: &change.revision,
                commit: &change.commit,
                settings_changed: change.settings_changed,
                changed: change.lines.keys().merge(&change.removed).collect(),
            }),
            agents,
            arms: &analysis.arms,
            judge: analysis.judge.as_ref(),
            trial,
            terms,
            baseline_fixed: Vec::new(),
            origins: Origins::default(),
        };
        if let Some(baseline) = &terms.baseline {
            result.baseline_fixed = baseline.pruned(&result).0;
        }
        result
    }
}

fn exemption(finding: &Finding, trial: &TrialRecord, terms: &Terms) -> Option<Suppression> {
    let mut files = finding
        .related
        .iter()
        .map(|it| &it.file)
        .chain([&finding.file]);
    let reason = (trial.corpus).reason_to_ignore(&finding.file, finding.line, &finding.rule);
    match files.any(|file| terms.selection.holds(file)) {
        true => reason.map(|_| Suppression::Ignored),
        false => Some(Suppression::OutsidePaths),
    }
}

impl<'a> Item<'a> {
    fn new(
        finding: &'a Finding,
        fingerprint: String,
        in_change: bool,
        trial: &TrialRecord,
        terms: &Terms,
    ) -> Self {
        Self {
            finding,
            level: Level::of(&finding.rule, &terms.warned),
            fingerprint,
            harm: None,
            votes: 0,
            suppressed: exemption(finding, trial, terms)
                .or((!in_change).then_some(Suppression::OutsideChange)),
            group: None,
        }
    }

    fn of_gate(
        finding: &'a Finding,
        fingerprint: String,
        trial: &TrialRecord,
        terms: &Terms,
    ) -> Self {
        let in_change = terms
            .change
            .as_ref()
            .is_none_or(|change| change.explains(finding, &trial.checklist));
        Self::new(finding, fingerprint, in_change, trial, terms)
    }

    /// Shows a member that is not dismissed and touches the change, and one that fails, if there is one.
    fn of_agents(raised: &'a Raised, trial: &TrialRecord, terms: &Terms) -> Self {
        let group = &raised.group;
        let is_proved = trial.arms[0].model.is_none();
        let standing = || group.findings().filter(|it| !trial.dismissed.contains(it));
        let candidates = match standing().next() {
            Some(_) => standing().collect_vec(),
            None => group.findings().collect(),
        };
        let by_standing = (candidates.iter().copied()).sorted_by_key(|it| {
            (
                exemption(it, trial, terms).is_some(),
                terms.warned.contains(&it.rule),
            )
        });
        let touching = by_standing.into_iter().find(|finding| {
            (terms.change.as_ref()).is_none_or(|change| match is_proved {
                true => change.explains(finding, &trial.checklist),
                false => change.touches(finding, &trial.corpus),
            })
        });
        let shown = touching.unwrap_or(candidates[0]);
        let fingerprint = fingerprint(shown, &trial.corpus);
        let item = Self::new(shown, fingerprint, touching.is_some(), trial, terms);
        let dismissed = raised
            .outcome
            .is_false_positive()
            .then_some(Suppression::Dismissed);
        let harm = trial
            .pool
            .as_ref()
            .and_then(|pool| pool.fault(shown)?.harm());
        Self {
            harm,
            level: if harm.is_some() && harm < terms.min_harm {
                Level::Warn
            } else {
                item.level
            },
            votes: group.votes(),
            suppressed: dismissed.or(item.suppressed),
            group: Some(group),
            ..item
        }
    }
}
