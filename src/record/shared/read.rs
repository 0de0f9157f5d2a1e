//! From a shared file to a record whose notes are empty and whose findings say nothing, so that the
//! same code works out the same figures.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::*;
use crate::base::text;
use crate::input::checklist::{Checklist, Lens, Rule};
use crate::input::corpus::Corpus;
use crate::input::finding::{Finding, Related};
use crate::input::merge::Identity;
use crate::input::pool::{Fault, Pool, Ruling};
use crate::plan::arm::{Shard, Task};
use crate::plan::experiment::Purpose;
use crate::record::pooled::JudgeRecord;
use crate::record::run::{AgentRecord, ArmRecord, RunRecord, TrialRecord};

pub fn read(path: &Path) -> Result<RunRecord> {
    let shared: Result<Shared> = text::read_versioned_json(path, VERSION);
    (shared.and_then(Shared::into_record)).with_context(|| {
        format!(
            "{} is neither a run folder nor a whole file of `report --share`",
            path.display()
        )
    })
}

fn note(number: usize) -> String {
    format!("note-{number}.md")
}

fn notes(numbers: Vec<usize>) -> BTreeSet<String> {
    numbers.into_iter().map(note).collect()
}

impl Shared {
    pub(super) fn into_record(self) -> Result<RunRecord> {
        let experiment = self.settings.parse(Purpose::Compare)?;
        experiment.arms.iter().try_for_each(|arm| arm.validate())?;
        let checklist = Arc::new(Checklist {
            lenses: self.lenses.into_iter().map(SharedLens::into_lens).collect(),
        });
        let empty = |it: SharedCorpus| {
            let texts = notes(it.notes)
                .into_iter()
                .map(|path| (path, String::new()));
            (Arc::new(Corpus::from_texts(texts)), it.hash)
        };
        let corpora = self.corpora.into_iter().map(empty).collect_vec();
        let faults: Vec<Fault> = (1..)
            .zip(self.faults)
            .map(|(number, it)| it.into_fault(number))
            .try_collect()?;
        let findings = Findings(faults.iter().flat_map(|it| it.findings.clone()).collect());
        let trials = self.trials.into_iter().map(|trial| {
            ensure!(
                trial.arms.len() == experiment.arms.len(),
                "trial {} has other arms than the settings",
                trial.number
            );
            let arms = experiment.arms.iter().zip(trial.arms).map(|(arm, shared)| {
                anyhow::Ok(ArmRecord {
                    arm: arm.clone(),
                    model: shared.model,
                    gate_findings: Vec::new(),
                    agents: findings.agents(shared.agents)?,
                    verifiers: findings.agents(shared.verifiers)?,
                    refuted: findings.named(&shared.refuted)?.into_iter().collect(),
                })
            });
            let (corpus, hash) = (corpora.get(trial.corpus).cloned())
                .context("a trial names a corpus that is not there")?;
            Ok(TrialRecord {
                number: trial.number,
                seed: trial.seed,
                point: trial.point,
                corpus,
                shared_hash: Some(hash),
                checklist: checklist.clone(),
                key: None,
                identity: Identity::Fault,
                pool: None,
                dismissed: BTreeSet::new(),
                arms: arms.try_collect()?,
                recheck: None,
            })
        });
        let trials: Vec<_> = trials.try_collect()?;
        ensure!(
            !trials.is_empty() && !experiment.arms.is_empty(),
            "it has no trial"
        );
        let judge = self.judge.map(|judge| {
            anyhow::Ok(JudgeRecord {
                model: judge.model,
                controls: judge.controls,
                reused: judge.reused,
                unanswered: judge.unanswered,
                agents: findings.agents(judge.agents)?,
            })
        });
        let mut run = RunRecord {
            judge: judge.transpose()?,
            experiment,
            date: self.date,
            trials,
            stages: Vec::new(),
        };
        run.set_pool(Pool::new(faults));
        Ok(run)
    }
}

impl SharedLens {
    fn into_lens(self) -> Lens {
        let rules = self.rules.into_iter().map(|id| Rule {
            id,
            ..Rule::default()
        });
        Lens {
            name: self.name,
            rules: rules.collect(),
            ..Lens::default()
        }
    }
}

impl SharedFault {
    /// Its number stands for its line, and keeps its findings apart from those of other faults.
    fn into_fault(self, number: u32) -> Result<Fault> {
        ensure!(!self.findings.is_empty(), "fault {number} has no finding");
        let findings = (1..)
            .zip(self.findings)
            .map(|(wording, it): (u32, _)| Finding {
                rule: it.rule,
                file: note(it.note),
                line: number,
                quote: format!("wording {wording}"),
                related: Vec::from_iter(it.cites.map(|it| Related {
                    file: note(it),
                    line: None,
                })),
                ..Finding::default()
            });
        Ok(Fault {
            id: String::new(),
            findings: findings.collect(),
            ruling: self.judged.map(|right| Ruling {
                right,
                harm: self.harm,
                reason: String::new(),
                evidence: None,
                same: None,
            }),
            reviewed: self.reviewed,
        })
    }
}

struct Findings(Vec<Finding>);

impl Findings {
    fn named(&self, numbers: &[usize]) -> Result<Vec<Finding>> {
        let finding = |&it: &usize| {
            self.0
                .get(it)
                .cloned()
                .with_context(|| format!("there is no finding {it}"))
        };
        numbers.iter().map(finding).collect()
    }

    fn agents(&self, agents: Vec<SharedAgent>) -> Result<Vec<AgentRecord>> {
        let record = |agent: SharedAgent| {
            ensure!(
                agent.follows.as_ref().is_none_or(|it| it.1 > 1),
                "{} follows in no later round",
                agent.id
            );
            let shard = agent.shard.map(|judge| Shard {
                judge: notes(judge),
                ..Shard::default()
            });
            Ok(AgentRecord {
                id: agent.id,
                task: Task {
                    id: agent.task,
                    lenses: agent.lenses,
                    shard: shard.map(Arc::new),
                    follows: agent.follows,
                    ..Task::default()
                },
                ending: agent.ending,
                findings: self.named(&agent.findings)?,
                bounced: agent.bounced,
                rejected: agent.rejected,
                seen: agent.opened.map(notes),
                tally: None,
                compactions: agent.compactions,
                calls: agent.calls,
                log: Default::default(),
            })
        };
        agents.into_iter().map(record).collect()
    }
}
