//! Reading run folders back, offline. Findings are validated again from the saved replies.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::budget;
use super::folder::{Blob, Folder};
use super::index::{AgentLog, Attempt, Index};
use super::manifest::Manifest;
use super::plan::{ArmPlan, KeySource, TrialPlan, verifier_task_id};
use super::record::{AgentRecord, ArmRecord, CallRecord, RunRecord, TrialRecord};
use crate::base::text;
use crate::defects::context::Recheck;
use crate::defects::generate;
use crate::engine::provider;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding;
use crate::input::key::{self, Key};
use crate::plan::agent::{Ending, Standing, verifier};
use crate::plan::arm::{Arm, Task};
use crate::plan::experiment::Experiment;
use crate::workflow::review;

/// One record for each run; the parts of one sweep make one record. `key` replaces the recorded
/// key: a file, or a folder of the keys of fresh corpora.
pub fn load(folders: &[PathBuf], key: Option<&Path>) -> Result<Vec<RunRecord>> {
    load_reviewed(folders, key, None)
}

/// Where the verdicts on a run's findings are kept. The file need not exist.
pub fn verdicts_file(folder: &Path) -> Result<PathBuf> {
    let (_, manifest) = Folder::open(folder)?;
    let typed = manifest.experiment.verdicts_file();
    Ok(manifest.locate_output(folder, typed))
}

/// As `load`, with `verdicts` in place of each run's own file of them.
pub fn load_reviewed(
    folders: &[PathBuf],
    key: Option<&Path>,
    verdicts: Option<&Path>,
) -> Result<Vec<RunRecord>> {
    let mut files = Vec::new();
    let mut runs: Vec<Vec<(Manifest, RunRecord)>> = Vec::new();
    for path in folders {
        let (folder, manifest) = Folder::open(path)?;
        let record = Loader::new(&folder, &manifest, key)?.run()?;
        match runs
            .iter_mut()
            .find(|parts| are_parts_of_one_sweep(&parts[0].0, &manifest))
        {
            Some(parts) => parts.push((manifest, record)),
            None => {
                files.push(verdicts.map_or_else(|| verdicts_file(path), |it| Ok(it.into()))?);
                runs.push(vec![(manifest, record)]);
            }
        }
    }
    let reviewed = runs.into_iter().zip(files).map(|(parts, file)| {
        let mut run = combine(parts)?;
        for note in review::apply(&review::Verdicts::load(&file)?, &mut run) {
            run.add_note(&note);
        }
        Ok(run)
    });
    reviewed.collect()
}

/// Parts may differ in how they were run, but not in what was measured.
fn are_parts_of_one_sweep(a: &Manifest, b: &Manifest) -> bool {
    let measured = |manifest: &Manifest| {
        let mut experiment = Experiment {
            base_url: None,
            jobs: None,
            retries: 0,
            timeout_seconds: 0,
            max_usd: None,
            max_tokens: None,
            ..manifest.experiment.clone()
        };
        experiment.map_paths(|_| PathBuf::new());
        (
            experiment,
            manifest.inputs.clone(),
            manifest.part.map(|part| part.count),
        )
    };
    a.part.is_some() && measured(a) == measured(b)
}

fn combine(mut parts: Vec<(Manifest, RunRecord)>) -> Result<RunRecord> {
    parts.sort_by_key(|(manifest, _)| manifest.part.map(|part| part.index));
    let given = parts
        .iter()
        .filter_map(|(manifest, _)| manifest.part)
        .collect_vec();
    let mut records = parts.into_iter().map(|(_, record)| record);
    let mut run = records.next().context("no run folder was given")?;
    let Some(count) = given.first().map(|part| part.count) else {
        return Ok(run);
    };
    let indexes = given.iter().map(|part| part.index);
    if let Some(index) = indexes.clone().duplicates().next() {
        anyhow::bail!("part {index}/{count} is given twice");
    }
    run.trials.extend(records.flat_map(|record| record.trials));
    let points = run.experiment.points();
    run.trials.sort_by_key(|trial| {
        (
            trial.number,
            points.iter().position(|point| *point == trial.point),
        )
    });
    if given.len() < count {
        run.add_note(&format!(
            "This is not the whole sweep: part {} of {count} only.",
            indexes.format(", ")
        ));
    }
    Ok(run)
}

impl RunRecord {
    fn add_note(&mut self, note: &str) {
        let earlier = self.experiment.note.take();
        self.experiment.note = Some(earlier.as_deref().into_iter().chain([note]).join(" "));
    }
}

struct Loader<'a> {
    folder: &'a Folder,
    manifest: &'a Manifest,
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

impl<'a> Loader<'a> {
    fn new(
        folder: &'a Folder,
        manifest: &'a Manifest,
        key_override: Option<&'a Path>,
    ) -> Result<Self> {
        Ok(Self {
            folder,
            manifest,
            key_override,
            index: Index::read(folder)?,
            corpora: HashMap::new(),
            checklists: HashMap::new(),
            keys: HashMap::new(),
        })
    }

    fn run(mut self) -> Result<RunRecord> {
        let (planned, asked) = (self.index.planned_trials, self.manifest.experiment.trials);
        let shown = self.folder.path.display();
        ensure!(
            planned > 0,
            "{shown} was stopped while it was planned; run `fanaudit resume {shown}`"
        );
        let plans = std::mem::take(&mut self.index.trials);
        let mut run = RunRecord {
            experiment: self.manifest.located_experiment(&self.folder.path),
            date: self.manifest.date.clone(),
            trials: plans.iter().map(|plan| self.trial(plan)).try_collect()?,
        };
        if planned < asked {
            run.add_note(&format!(
                "This adaptive sweep stopped in round {planned} of {asked}."
            ));
        }
        Ok(run)
    }

    fn trial(&mut self, plan: &TrialPlan) -> Result<TrialRecord> {
        let corpus = once(self.folder, &mut self.corpora, &plan.corpus)?;
        let checklist = once(self.folder, &mut self.checklists, &plan.checklist)?;
        let key = self.key(plan, &corpus, &checklist)?;
        let mut trial = TrialRecord {
            number: plan.slot.number,
            seed: plan.slot.seed,
            point: plan.slot.point.clone(),
            is_audit: key.is_none(),
            dismissed: BTreeSet::new(),
            key,
            corpus,
            checklist,
            arms: Vec::new(),
            tallies: None,
        };
        let recheck: Option<Recheck> = plan
            .recheck
            .as_ref()
            .map(|blob| self.folder.get(blob))
            .transpose()?;
        trial.tallies = recheck.as_ref().and_then(Recheck::tallies);
        let arms = &self.manifest.experiment.arms;
        ensure!(
            arms.len() == plan.arms.len(),
            "run.json and the journal list different arms"
        );
        for (arm, plan) in arms.iter().zip(&plan.arms) {
            let arm = self.arm(&mut trial, arm, plan)?;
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
                    text::tell(&format!(
                        "note: {path} has changed since the run; scoring with it as it is now"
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

    fn arm(&mut self, trial: &mut TrialRecord, arm: &Arm, plan: &ArmPlan) -> Result<ArmRecord> {
        let model = self
            .manifest
            .experiment
            .model_for(arm, trial.point.as_ref());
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
        for task in plan.tasks(self.folder)? {
            let (mut agent, replies) = self.agent(trial, plan, model, task)?;
            let allowed = agent.task.checklist(&trial.checklist);
            let settled = match &mut trial.tallies {
                Some(tallies) => tallies.settle(&arm.name, &replies, &trial.corpus),
                None => {
                    finding::settle(replies.iter().map(String::as_str), &allowed, &trial.corpus)
                }
            };
            (agent.findings, agent.bounced, agent.rejected) =
                (settled.findings, settled.bounced, settled.rejected);
            record.agents.push(agent);
        }
        if arm.verifier {
            // Until its findings are handed over, the arm has one verifier that never started.
            let batches = self
                .index
                .verifiers
                .remove(&plan.id)
                .unwrap_or_else(|| vec![Vec::new()]);
            for (index, claims) in batches.iter().enumerate() {
                let task = Task {
                    id: verifier_task_id(index),
                    lenses: Vec::new(),
                    shard: Some(verifier::shown(&trial.corpus, claims).into()),
                };
                let (agent, replies) = self.agent(trial, plan, model, task)?;
                record.refuted.extend(
                    verifier::refuted(&replies, claims, &trial.corpus)
                        .into_iter()
                        .cloned(),
                );
                record.verifiers.push(agent);
            }
        }
        Ok(record)
    }

    /// The agent without its findings, and the last messages that count.
    fn agent(
        &mut self,
        trial: &TrialRecord,
        plan: &ArmPlan,
        model: &str,
        task: Task,
    ) -> Result<(AgentRecord, Vec<String>)> {
        let id = plan.agent_id(&task.id);
        let mut log = self.index.agents.remove(&id).unwrap_or_default();
        let canary = trial.key.as_ref().and_then(|key| key.canary.as_deref());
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
        let is_timed = provider::traits(model)?.timed;
        let agent = AgentRecord {
            id,
            task,
            ending,
            findings: Vec::new(),
            bounced: 0,
            rejected: 0,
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
        let Some(heard) = attempt.answer else {
            return CallRecord {
                lost: true,
                ..CallRecord::default()
            };
        };
        let price = self.manifest.prices.get(model);
        let usd = heard.usage.and_then(|usage| budget::usd(&usage, price));
        // Only a bill from the price file can be worked out again at other rates.
        let usd_uncached = heard.usage.and_then(|usage| {
            match usage.tokens.cache_read + usage.tokens.cache_write {
                0 => usd,
                _ => price.map(|price| price.usd_uncached(&usage.tokens)),
            }
        });
        CallRecord {
            usage: heard.usage,
            usd,
            usd_uncached,
            lost: false,
            failed: heard.failure.is_some(),
            span_ms: (is_timed && !heard.is_reused).then_some([attempt.sent_ms, heard.at_ms]),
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
            .flat_map(|attempt| [Some(attempt.sent), attempt.answer.map(|heard| heard.span)]);
        for span in spans.flatten() {
            if memchr::memmem::find(&store.1.line(span)?, as_saved.as_bytes()).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
