//! From a comparison to its shared form. Each field is named here, so nothing is shared by default.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::*;
use crate::input::finding::Finding;
use crate::plan::experiment::{AgentSettings, SourceSettings, Spending};
use crate::record::run::{AgentRecord, RunRecord};

pub fn to_json(run: &RunRecord) -> Result<String> {
    let shared = shared(run, FirstNumbers::default());
    Ok(
        serde_json::to_string(&shared.context("only the result of `compare` can be shared")?)?
            + "\n",
    )
}

/// Where the numbering starts, so that several comparisons can stand in one record.
#[derive(Clone, Copy, Default)]
pub(super) struct FirstNumbers {
    pub note: usize,
    pub finding: usize,
    pub corpus: usize,
}

/// The files that get a number. A shared run's corpus lacks the evidence files that its findings name.
pub(super) fn note_paths(run: &RunRecord) -> impl Iterator<Item = &str> {
    let corpus = run.largest_trial().map(|it| &it.corpus);
    let texts = corpus.into_iter().flat_map(|it| it.texts());
    let faults = run.pool().into_iter().flat_map(|it| &it.faults);
    let findings = faults.flat_map(|it| &it.findings);
    let named = findings.flat_map(|it| it.places().take(2).map(|(path, _)| path));
    texts.map(|(path, _)| path).chain(named).unique()
}

/// `None` unless the run is a comparison.
pub(super) fn shared(run: &RunRecord, first: FirstNumbers) -> Option<Shared> {
    let (pool, whole) = run.compared_pool().zip(run.largest_trial())?;
    let all_findings = pool.faults.iter().flat_map(|it| &it.findings);
    let numbers = Numbers {
        notes: note_paths(run).zip(first.note..).collect(),
        findings: all_findings.zip(first.finding..).collect(),
    };
    let corpora = run
        .trials
        .iter()
        .unique_by(|it| Arc::as_ptr(&it.corpus))
        .collect_vec();
    Some(Shared {
        version: VERSION,
        fanaudit: env!("CARGO_PKG_VERSION").to_owned(),
        date: run.date.clone(),
        settings: without_paths(run.experiment.clone().into()),
        lenses: (whole.checklist.lenses.iter())
            .map(|lens| SharedLens {
                name: lens.name.clone(),
                rules: lens.rules.iter().map(|it| it.id.clone()).collect(),
            })
            .collect(),
        corpora: (corpora.iter())
            .map(|trial| SharedCorpus {
                hash: (trial.shared_hash.clone()).unwrap_or_else(|| trial.corpus.hash()),
                notes: numbers.notes(trial.corpus.documents()),
            })
            .collect(),
        faults: (pool.faults.iter())
            .map(|fault| SharedFault {
                judged: fault.ruling.as_ref().map(|it| it.right),
                reviewed: fault.reviewed,
                harm: fault.ruling.as_ref().and_then(|it| it.harm),
                findings: fault
                    .findings
                    .iter()
                    .map(|it| numbers.finding(it))
                    .collect(),
            })
            .collect(),
        trials: (run.trials.iter())
            .map(|trial| SharedTrial {
                number: trial.number,
                seed: trial.seed,
                point: trial.point.clone(),
                corpus: first.corpus
                    + corpora
                        .iter()
                        .position(|it| Arc::ptr_eq(&it.corpus, &trial.corpus))
                        .unwrap_or_default(),
                arms: (trial.arms.iter())
                    .map(|arm| SharedArm {
                        model: arm.model.as_deref().map(model_name),
                        agents: numbers.agents(&arm.agents),
                        verifiers: numbers.agents(&arm.verifiers),
                        refuted: numbers.findings(&arm.refuted),
                    })
                    .collect(),
            })
            .collect(),
        judge: run.judge.as_ref().map(|judge| SharedJudge {
            model: model_name(&judge.model),
            controls: judge.controls,
            reused: judge.reused,
            unanswered: judge.unanswered,
            agents: numbers.agents(&judge.agents),
        }),
    })
}

/// The name of a `command` model is a command line, which may hold paths.
fn model_name(model: &str) -> String {
    if model.starts_with("command/") {
        "command/program"
    } else {
        model
    }
    .to_owned()
}

fn without_paths(mut settings: Settings) -> Settings {
    for arm in &mut settings.arms {
        arm.model = arm.model.as_deref().map(model_name);
    }
    let builtin = settings
        .source
        .lenses
        .iter()
        .filter(|it| it.starts_with("builtin:"));
    Settings {
        source: SourceSettings {
            corpus: Some("corpus".into()),
            lenses: builtin.cloned().collect(),
            docs: settings.source.docs,
            judge: settings.source.judge.as_deref().map(model_name),
            ..SourceSettings::default()
        },
        verdicts: None,
        agents: AgentSettings {
            model: settings.agents.model.as_deref().map(model_name),
            prices: None,
            ..settings.agents
        },
        spending: Spending::default(),
        ..settings
    }
}

struct Numbers<'a> {
    notes: HashMap<&'a str, usize>,
    findings: HashMap<&'a Finding, usize>,
}

impl Numbers<'_> {
    fn notes<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Vec<usize> {
        paths
            .into_iter()
            .filter_map(|it| self.notes.get(it).copied())
            .collect()
    }

    fn findings<'f>(&self, findings: impl IntoIterator<Item = &'f Finding>) -> Vec<usize> {
        findings
            .into_iter()
            .filter_map(|it| self.findings.get(it).copied())
            .collect()
    }

    fn finding(&self, finding: &Finding) -> SharedFinding {
        SharedFinding {
            rule: finding.rule.clone(),
            note: self.notes[&*finding.file],
            cites: finding.related.first().map(|it| self.notes[&*it.file]),
        }
    }

    fn agents(&self, agents: &[AgentRecord]) -> Vec<SharedAgent> {
        let shared = |agent: &AgentRecord| SharedAgent {
            id: agent.id.clone(),
            task: agent.task.id.clone(),
            lenses: agent.task.lenses.clone(),
            follows: agent.task.follows.clone(),
            shard: (agent.task.shard.as_ref())
                .map(|shard| self.notes(shard.judge.iter().map(String::as_str))),
            opened: agent
                .seen
                .as_ref()
                .map(|seen| self.notes(seen.iter().map(String::as_str))),
            ending: agent.ending,
            findings: self.findings(&agent.findings),
            bounced: agent.bounced,
            rejected: agent.rejected,
            compactions: agent.compactions,
            calls: agent.calls.clone(),
        };
        agents.iter().map(shared).collect()
    }
}
