//! Reading run folders back, offline. Findings are validated again from the saved replies.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::folder::{Blob, Folder};
use super::index::{AgentLog, Attempt, Index};
use super::manifest::Manifest;
use super::run::{AgentRecord, ArmRecord, CallRecord, RunRecord, StageRecord, TrialRecord};
use super::trial_plan::{ArmPlan, KeySource, StagePlan, TrialPlan};
use crate::base::text;
use crate::defects::generate;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::key::{self, Key};
use crate::plan::agent::{Ending, Standing};
use crate::plan::arm::{Arm, Task};
use crate::plan::cost::Day;
use crate::plan::experiment::{Experiment, Purpose};
use crate::plan::model;
use crate::plan::stage::{self, Inputs, Role};

/// `key` replaces the recorded key: a file, or a folder of the keys of fresh corpora.
pub fn load(folder: &Folder, manifest: &Manifest, key: Option<&Path>) -> Result<RunRecord> {
    let loader = Loader {
        folder,
        manifest,
        experiment: &manifest.located_experiment(&folder.path)?,
        key_override: key,
        index: Index::read(folder)?,
        corpora: HashMap::new(),
        checklists: HashMap::new(),
        keys: HashMap::new(),
    };
    loader.run()
}

struct Loader<'a> {
    folder: &'a Folder,
    manifest: &'a Manifest,
    experiment: &'a Experiment,
    key_override: Option<&'a Path>,
    index: Index,
    corpora: HashMap<Blob, Arc<Corpus>>,
    checklists: HashMap<Blob, Arc<Checklist>>,
    /// By the corpus's blob: a fixed corpus has one key for all its trials.
    keys: HashMap<(Blob, Blob), Arc<Key>>,
}

fn once<T: DeserializeOwned>(
    folder: &Folder,
    cache: &mut HashMap<Blob, Arc<T>>,
    blob: &Blob,
) -> Result<Arc<T>> {
    if !cache.contains_key(blob) {
        cache.insert(blob.clone(), Arc::new(folder.get(blob)?));
    }
    Ok(cache[blob].clone())
}

impl Loader<'_> {
    fn run(mut self) -> Result<RunRecord> {
        super::refuse_damaged(self.folder, self.manifest, &self.index)?;
        let (planned, asked) = (self.index.planned_trials, self.experiment.trials);
        let shown = self.folder.path.display();
        ensure!(
            planned > 0,
            "{shown} was stopped while it was planned; run `fanaudit resume {shown}`"
        );
        let plans = std::mem::take(&mut self.index.trials);
        let stages = std::mem::take(&mut self.index.stages);
        let mut run = RunRecord {
            judge: None,
            stages: stages.iter().map(|plan| self.stage(plan)).try_collect()?,
            experiment: self.experiment.clone(),
            date: self.manifest.date.clone(),
            trials: plans.iter().map(|plan| self.trial(plan)).try_collect()?,
        };
        let defaults = self.manifest.model_defaults.values();
        let common = defaults
            .map(|it| it.max_output_tokens)
            .all_equal_value()
            .ok();
        let limit = &mut run.experiment.agents.max_output_tokens;
        *limit = limit.or(common);
        self.index.raised.apply(&mut run.experiment);
        self.index
            .notes
            .iter()
            .unique()
            .for_each(|note| run.add_note(note));
        if planned < asked {
            run.add_note(&format!(
                "This adaptive sweep stopped in round {planned} of {asked}."
            ));
        }
        Ok(run)
    }

    fn stage(&mut self, plan: &StagePlan) -> Result<StageRecord> {
        let tasks = plan.agents.tasks(self.folder)?.into_iter();
        let agents = tasks.map(|task| self.agent(None, &plan.agents, &plan.model, task));
        Ok(StageRecord {
            agents: agents.map_ok(|(agent, _)| agent).try_collect()?,
            id: plan.agents.id.clone(),
            model: plan.model.clone(),
            handover: self.folder.get(&plan.handover)?,
        })
    }

    fn trial(&mut self, plan: &TrialPlan) -> Result<TrialRecord> {
        let corpus = once(self.folder, &mut self.corpora, &plan.corpus)?;
        let checklist = once(self.folder, &mut self.checklists, &plan.checklist)?;
        let key = self.key(plan, &corpus, &checklist)?;
        let mut trial = TrialRecord {
            shared_hash: None,
            number: plan.slot.number,
            seed: plan.slot.seed,
            point: plan.slot.point.clone(),
            identity: self
                .key_override
                .map_or(self.manifest.purpose, |_| Purpose::Measure)
                .identity(),
            pool: None,
            dismissed: BTreeSet::new(),
            key,
            corpus,
            checklist,
            arms: Vec::new(),
            recheck: plan
                .recheck
                .as_ref()
                .map(|blob| self.folder.get(blob))
                .transpose()?,
        };
        for (arm, plan) in self.experiment.arms.iter().zip(&plan.arms) {
            let arm = self.arm(&trial, arm, plan)?;
            trial.arms.push(arm);
        }
        Ok(trial)
    }

    fn key(
        &mut self,
        plan: &TrialPlan,
        corpus: &Corpus,
        checklist: &Checklist,
    ) -> Result<Option<Arc<Key>>> {
        let inputs = (plan.corpus.clone(), plan.checklist.clone());
        if let Some(key) = self.keys.get(&inputs) {
            return Ok(Some(key.clone()));
        }
        let key = match (self.key_override, &plan.key) {
            (Some(folder), _) if folder.is_dir() => {
                Key::load(&folder.join(plan.slot.id() + ".toml"))?
            }
            (Some(file), _) => Key::load(file)?,
            (None, KeySource::None) => return Ok(None),
            (None, KeySource::Builtin) => key::builtin(),
            (None, KeySource::File { path, hash, recipe }) => {
                let path = self.manifest.locate(&self.folder.path, path);
                let key = match recipe.as_ref().filter(|_| !path.exists()) {
                    Some(recipe) => generate::notebook(recipe)?.key,
                    None => Key::load(&path).context("give this run's key with --key")?,
                };
                if text::sha256(key.to_toml()) != *hash {
                    let path = path.display();
                    text::notice(&format!(
                        "{path} has changed since the run; scoring with it as it is now"
                    ));
                }
                key
            }
        };
        key.validate(corpus, checklist)?;
        Ok(Some(
            self.keys.entry(inputs).or_insert(Arc::new(key)).clone(),
        ))
    }

    fn arm(&mut self, trial: &TrialRecord, arm: &Arm, plan: &ArmPlan) -> Result<ArmRecord> {
        let model = self.experiment.model_for(arm, trial.point.as_ref());
        let gate_findings = plan
            .gate_findings
            .as_ref()
            .map(|blob| self.folder.get(blob))
            .transpose()?;
        let mut record = ArmRecord {
            arm: arm.clone(),
            model: model.map(Into::into),
            gate_findings: gate_findings.unwrap_or_default(),
            agents: Vec::new(),
            verifiers: Vec::new(),
            refuted: BTreeSet::new(),
        };
        let Some(model) = model else {
            return Ok(record);
        };
        let inputs = Inputs {
            corpus: &trial.corpus,
            checklist: &trial.checklist,
            identity: trial.identity,
        };
        let planned = plan.tasks(self.folder)?;
        for stage in stage::of(arm, trial.recheck.as_ref()) {
            let handover = (stage.name())
                .and_then(|name| self.index.handovers.remove(&(plan.id.clone(), name)))
                .unwrap_or_else(stage::awaited_handover);
            for task in stage.tasks(&planned, &handover, inputs) {
                let (agent, replies) = self.agent(trial.key.as_deref(), plan, model, task)?;
                let reading = stage.read(&agent.task, &replies, inputs);
                record.refuted.extend(reading.refuted);
                let agents = match stage.role() {
                    Role::Auditor => &mut record.agents,
                    Role::Verifier => &mut record.verifiers,
                };
                agents.push(AgentRecord {
                    findings: reading.findings,
                    bounced: reading.bounced,
                    rejected: reading.rejected,
                    tally: reading.tally,
                    ..agent
                });
            }
        }
        self.bill_replaced(&mut record, plan, model)?;
        Ok(record)
    }

    /// What an agent spent on a task that was then replaced counts for the arm's first.
    fn bill_replaced(&mut self, record: &mut ArmRecord, plan: &ArmPlan, model: &str) -> Result<()> {
        let is_timed = model::traits(model)?.timed;
        for id in self.index.reopened.remove(&plan.id).unwrap_or_default() {
            if let Some((log, first)) = self.index.agents.remove(&id).zip(record.agents.first_mut())
            {
                let calls = log.attempts.iter();
                (first.calls).extend(calls.map(|attempt| self.call(attempt, model, is_timed)));
            }
        }
        Ok(())
    }

    /// The agent without its findings, and the last messages that count.
    fn agent(
        &mut self,
        key: Option<&Key>,
        plan: &ArmPlan,
        model: &str,
        task: Task,
    ) -> Result<(AgentRecord, Vec<String>)> {
        let id = plan.agent_id(&task.id);
        let mut log = self.index.agents.remove(&id).unwrap_or_default();
        let canary = key.and_then(|key| key.canary.as_deref());
        let ending = match canary {
            Some(canary) if log.mentions(canary)? => Ending::Voided,
            _ => log
                .outcome
                .as_ref()
                .map_or(Ending::Unfinished, |outcome| outcome.ending),
        };
        let replies = if ending.standing() == Standing::Valid {
            log.finals()?
        } else {
            Vec::new()
        };
        let is_timed = model::traits(model)?.timed;
        let agent = AgentRecord {
            id,
            task,
            ending,
            findings: Vec::new(),
            bounced: 0,
            rejected: 0,
            tally: None,
            seen: log.outcome.as_mut().and_then(|outcome| outcome.seen.take()),
            compactions: log
                .outcome
                .as_ref()
                .map_or(0, |outcome| outcome.compactions),
            calls: log
                .attempts
                .iter()
                .map(|attempt| self.call(attempt, model, is_timed))
                .collect(),
            log,
        };
        Ok((agent, replies))
    }

    fn call(&self, attempt: &Attempt, model: &str, is_timed: bool) -> CallRecord {
        let Some(answer) = attempt.answer else {
            return CallRecord {
                lost: true,
                ..CallRecord::default()
            };
        };
        let price = self.manifest.prices.get(model);
        let price = price.map(|price| price.on(Day::at_ms(attempt.sent_ms)));
        let price = price.as_ref();
        let usd = answer.usage.and_then(|usage| usage.usd(price));
        // Only a bill from the price file can be worked out again at other rates.
        let usd_uncached = answer.usage.and_then(|usage| {
            match usage.tokens.cache_read + usage.tokens.cache_write {
                0 => usd,
                _ => price.map(|price| price.usd_uncached(&usage.tokens)),
            }
        });
        CallRecord {
            usage: answer.usage,
            usd,
            usd_uncached,
            lost: false,
            failed: answer.failure.is_some(),
            span_ms: (is_timed && !answer.is_reused).then_some([attempt.sent_ms, answer.at_ms]),
        }
    }
}

impl AgentLog {
    fn mentions(&self, canary: &str) -> Result<bool> {
        let Some(store) = &self.store else {
            return Ok(false);
        };
        let quoted = serde_json::to_string(canary)?;
        let as_saved = &quoted[1..quoted.len() - 1];
        let spans = self
            .attempts
            .iter()
            .flat_map(|attempt| [Some(attempt.sent), attempt.answer.map(|answer| answer.span)]);
        for span in spans.flatten() {
            if memchr::memmem::find(&store.1.line(span)?, as_saved.as_bytes()).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
