//! The faults of a finished run, as a fix takes them over.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;

use super::fault::{Fault, Outcome};
use super::work::{self, Fixing};
use crate::base::number::plural;
use crate::base::text;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::pool::FaultStatus;
use crate::plan::experiment::Experiment;
use crate::record::run::RunRecord;
use crate::scoring::analysis::analyse;
use crate::workflow::audit::{AuditResult, Status, Terms};
use crate::workflow::run;

/// More findings of one fault would only repeat these.
const MAX_OTHER_FINDINGS: usize = 2;

pub struct Found {
    pub experiment: Experiment,
    pub corpus: Arc<Corpus>,
    pub checklist: Arc<Checklist>,
    pub faults: Vec<Fault>,
    pub sarif: Option<Value>,
}

impl Found {
    pub fn in_run(folder: &Path) -> Result<Self> {
        let record = run::read_one(folder)?;
        match Terms::load(folder)? {
            Some(terms) => Ok(Self::in_audit(&record, &terms)),
            None => Self::in_pool(&record).with_context(|| {
                format!(
                    "{} is scored against a key; `fix` takes a run of `audit` or `compare`",
                    folder.display()
                )
            }),
        }
    }

    /// The confirmed faults of a comparison, but for those that an audit would not show.
    fn in_pool(record: &RunRecord) -> Option<Self> {
        let (pool, trial) = (record.pool()?, record.largest_trial()?);
        let with = |status| pool.faults.iter().filter(move |it| it.status() == status);
        let unjudged = with(FaultStatus::Unjudged).count();
        if unjudged > 0 {
            let faults = plural(unjudged, "unjudged fault");
            text::notice(&format!(
                "this leaves out {faults}; `fanaudit review` asks about each"
            ));
        }
        let is_unignored =
            |it: &&Finding| (trial.corpus.reason_to_ignore(&it.file, it.line, &it.rule)).is_none();
        let (confirmed, ignored): (Vec<_>, Vec<_>) = with(FaultStatus::Confirmed)
            .map(|it| it.findings.iter().filter(is_unignored).collect_vec())
            .partition(|it| !it.is_empty());
        if !ignored.is_empty() {
            let faults = plural(ignored.len(), "fault");
            text::notice(&format!("this leaves out {faults} that comments ignore"));
        }
        let in_order = (confirmed.into_iter()).sorted_by_key(|it| (&it[0].file, it[0].line));
        Some(Self {
            faults: ((1..).zip(in_order))
                .map(|(number, it)| fault(number, it[0], it.into_iter()))
                .collect(),
            sarif: None,
            corpus: trial.corpus.clone(),
            checklist: trial.checklist.clone(),
            experiment: record.experiment.clone(),
        })
    }

    fn in_audit(record: &RunRecord, terms: &Terms) -> Self {
        let analysis = analyse(record);
        let audit = AuditResult::new(&analysis, terms);
        if audit.status == Status::Incomplete {
            text::notice("the audit is incomplete, so these are not all of its faults");
        }
        let faults = (1..).zip(&audit.findings).map(|(number, item)| {
            let members = item.group.into_iter().flat_map(|group| group.findings());
            let standing = members.filter(|it| !audit.trial.dismissed.contains(it));
            fault(number, item.finding, standing)
        });
        Self {
            faults: faults.collect(),
            sarif: Some(audit.to_sarif()),
            corpus: audit.trial.corpus.clone(),
            checklist: audit.trial.checklist.clone(),
            experiment: record.experiment.clone(),
        }
    }
}

/// The numbers of the faults of the fix in `folder` that its run no longer shows. A review or a
/// `resume` may have changed that run, so this also tells of faults that it has gained.
pub fn dismissed_since(folder: &Path) -> Result<BTreeSet<usize>> {
    let fixing = Fixing::of(&work::read(folder)?)?;
    let Some(run) = fixing.find_source(folder) else {
        text::notice(
            "the run of these faults cannot be found, so no later review of it is taken into account",
        );
        return Ok(BTreeSet::new());
    };
    let now = Found::in_run(&run)?.faults;
    let gained = missing_from(&fixing.faults, &now).len();
    if gained > 0 {
        text::warn(&format!(
            "this fix lacks {} that its run has gained since; start a new one with another --out",
            plural(gained, "fault")
        ));
    }
    Ok(missing_from(&now, &fixing.faults))
}

/// The numbers of the `faults` that share no finding with any of `others`.
fn missing_from(others: &[Fault], faults: &[Fault]) -> BTreeSet<usize> {
    fn quoted(it: &Finding) -> (&str, u32, &str) {
        (&it.file, it.line, &it.quote)
    }
    let known: BTreeSet<_> = others
        .iter()
        .flat_map(Fault::findings)
        .map(quoted)
        .collect();
    let is_missing = |fault: &&Fault| !fault.findings().any(|it| known.contains(&quoted(it)));
    faults
        .iter()
        .filter(is_missing)
        .map(|it| it.number)
        .collect()
}

fn fault<'a>(
    number: usize,
    shown: &'a Finding,
    members: impl Iterator<Item = &'a Finding>,
) -> Fault {
    let distinct =
        (std::iter::once(shown).chain(members)).unique_by(|it| (&it.rule, &it.file, it.line));
    Fault {
        number,
        finding: shown.clone(),
        also: distinct.skip(1).take(MAX_OTHER_FINDINGS).cloned().collect(),
        outcome: Outcome::Open,
    }
}
