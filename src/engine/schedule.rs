//! Takes each arm of each trial through its stages, or runs one stage of the whole run.

use std::cell::{LazyCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;
use futures::{StreamExt, stream};
use itertools::Itertools;

use super::budget::{Budget, Charge};
use super::calls::AgentCalls;
use super::models::{Model, Models};
use super::prefix_cache::PrefixCache;
use super::progress::Progress;
use super::spender::{Endings, Halt, Spender};
use super::throttle::Throttle;
use crate::base::platform;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::recheck::Recheck;
use crate::plan::agent::{self, Brief, Conditions, Ending, Gates, Standing};
use crate::plan::arm::{Arm, Kind, Task};
use crate::plan::cost::Day;
use crate::plan::experiment::Experiment;
use crate::plan::stage::{self, Handover, Inputs, Raised, Role, Stage};
use crate::record::folder::{Blob, Folder};
use crate::record::index::Index;
use crate::record::journal::{Event, Journal};
use crate::record::trial_plan::{ArmPlan, RunStage, TrialPlan};

/// Runs the open agents of `stage` or, without one, those of the arms.
pub fn spend(
    folder: &Folder,
    journal: &Journal,
    experiment: &Experiment,
    models: &Models,
    reuse: Option<&Path>,
    index: Index,
    stage: Option<RunStage>,
) -> Result<Option<Halt>> {
    let jobs = experiment.spending.jobs.unwrap_or(models.default_jobs());
    let agents_in = |arm: usize| {
        index
            .trials
            .iter()
            .map(|trial| trial.arms[arm].tasks.len())
            .sum()
    };
    let arms = experiment.arms.iter().enumerate();
    let bars = match &stage {
        Some(stage) => vec![(stage.id, stage.tasks.len())],
        None => arms
            .map(|(position, arm)| (&*arm.name, agents_in(position)))
            .collect(),
    };
    let spender = Spender {
        folder,
        journal,
        reuse,
        budget: Budget::new(experiment.spending.max_tokens, experiment.spending.max_usd),
        throttle: Throttle::new(jobs),
        progress: Progress::new(bars.into_iter()),
        retries: experiment.spending.retries,
        halt: tokio::sync::watch::Sender::new(None),
        endings: Endings::default(),
    };
    let engine = Engine {
        spender,
        experiment,
        models,
        index: &index,
        loaded: RefCell::default(),
    };
    engine.charge_earlier_calls();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(engine.run(jobs, stage))?;
    Ok(engine.spender.why_unfinished())
}

struct Engine<'a> {
    spender: Spender<'a>,
    experiment: &'a Experiment,
    models: &'a Models,
    index: &'a Index,
    /// The latest trial's inputs, which the next arm or trial most likely shares.
    loaded: RefCell<Option<Rc<Loaded>>>,
}

struct Loaded {
    blobs: [Blob; 3],
    corpus: Arc<Corpus>,
    checklist: Checklist,
    gates: Gates,
}

/// Agents that share a model and a nonce.
#[derive(Clone, Copy)]
struct AgentGroup<'a> {
    /// Calls of a lower rank go first.
    rank: usize,
    /// Of its progress bar.
    position: usize,
    plan: &'a ArmPlan,
    model: &'a Model,
}

/// One arm in one trial.
struct PlannedArm<'a> {
    trial: &'a TrialPlan,
    arm: &'a Arm,
    agents: AgentGroup<'a>,
}

/// One stage at work.
struct Step<'a> {
    agents: AgentGroup<'a>,
    /// `None` for a stage of the whole run.
    arm: Option<&'a Arm>,
    stage: &'a dyn Stage,
    inputs: Inputs<'a>,
    gates: &'a Gates,
    /// No later stage needs its replies.
    is_last: bool,
}

/// An agent's last messages: none after its own failure, and `None` while it is open.
type Finals = Option<Vec<String>>;

impl<'a> Engine<'a> {
    fn arms(&self) -> impl Iterator<Item = PlannedArm<'a>> + use<'a> {
        let (experiment, models) = (self.experiment, self.models);
        let pairs = self
            .index
            .trials
            .iter()
            .cartesian_product(experiment.arms.iter().enumerate());
        pairs
            .enumerate()
            .filter_map(move |(rank, (trial, (position, arm)))| {
                let model = models.get(experiment.model_for(arm, trial.slot.point.as_ref())?)?;
                let plan = &trial.arms[position];
                Some(PlannedArm {
                    trial,
                    arm,
                    agents: AgentGroup {
                        rank,
                        position,
                        plan,
                        model,
                    },
                })
            })
    }

    fn stages(&self) -> impl Iterator<Item = AgentGroup<'a>> + use<'a> {
        let models = self.models;
        self.index.stages.iter().filter_map(move |stage| {
            Some(AgentGroup {
                rank: 0,
                position: 0,
                plan: &stage.agents,
                model: models.get(&stage.model)?,
            })
        })
    }

    fn charge_earlier_calls(&self) {
        let groups = self.arms().map(|it| it.agents).chain(self.stages());
        let models: HashMap<&str, &Model> = groups.map(|it| (&*it.plan.id, it.model)).collect();
        for (agent, log) in &self.index.agents {
            let model = (agent.rmatch_indices('/')).find_map(|(end, _)| models.get(&agent[..end]));
            for attempt in &log.attempts {
                let price = model.and_then(|model| model.price_on(Day::at_ms(attempt.sent_ms)));
                let usage = attempt.answer.and_then(|answer| answer.usage);
                let (most, price) = (&attempt.reserved, price.as_ref());
                (self.spender.budget).charge(Charge::of(most, usage.as_ref(), price));
                if let Some((model, usage)) = model.filter(|it| !it.traits.own_tools).zip(usage) {
                    model.excess.observe(most, &usage, price);
                }
            }
        }
    }

    async fn run(&self, jobs: usize, stage: Option<RunStage<'_>>) -> Result<()> {
        let spender = &self.spender;
        let interruption = platform::interruption()?;
        // An arm that is warming its cache fills one job only, so as many arms are open as jobs.
        let arms = stream::iter(self.arms())
            .take_while(|_| std::future::ready(spender.stopped().is_none()))
            .for_each_concurrent(jobs, async |planned| {
                spender.or_stop(self.work(&planned).await);
            });
        let work = async {
            match stage {
                Some(stage) => drop(spender.or_stop(self.run_stage(stage).await)),
                None => arms.await,
            }
        };
        let upkeep = async {
            loop {
                tokio::time::sleep(Duration::from_secs(1)).await;
                spender.progress.tick();
                spender.or_stop(spender.journal.sync().await);
            }
        };
        tokio::select! {
            () = work => {}
            () = upkeep => {}
            () = interruption => spender.stop(Halt::Interrupted),
        }
        spender.or_stop(spender.journal.sync().await);
        Ok(())
    }

    fn load(&self, trial: &TrialPlan) -> Result<Rc<Loaded>> {
        let blobs = [&trial.corpus, &trial.checklist, &trial.gates].map(Blob::clone);
        let mut loaded = self.loaded.borrow_mut();
        if let Some(inputs) = loaded.as_ref().filter(|inputs| inputs.blobs == blobs) {
            return Ok(inputs.clone());
        }
        let folder = self.spender.folder;
        let (corpus, checklist, gates) = (
            folder.get(&blobs[0])?,
            folder.get(&blobs[1])?,
            folder.get(&blobs[2])?,
        );
        Ok(loaded
            .insert(Rc::new(Loaded {
                blobs,
                corpus,
                checklist,
                gates,
            }))
            .clone())
    }

    fn is_open(&self, planned: AgentGroup, task_id: &str) -> bool {
        let log = self.index.agents.get(&planned.plan.agent_id(task_id));
        log.is_none_or(|log| log.closed().is_none())
    }

    async fn run_stage(&self, stage: RunStage<'_>) -> Result<()> {
        let agents = self.stages().find(|it| it.plan.id == stage.id);
        let step = Step {
            agents: agents.with_context(|| format!("the run has no model for {}", stage.id))?,
            arm: None,
            stage: stage.stage,
            inputs: stage.inputs,
            gates: &Gates::default(),
            is_last: true,
        };
        self.run_tasks(&step, stage.tasks).await.map(drop)
    }

    async fn run_tasks(&self, step: &Step<'_>, tasks: &[Task]) -> Result<Vec<Finals>> {
        let sharing = tasks.chunk_by(Task::shares_documents);
        let finals = join_all(sharing.map(|tasks| self.run_together(step, tasks))).await;
        finals.into_iter().flatten_ok().collect()
    }

    async fn work(&self, planned: &PlannedArm<'_>) -> Result<()> {
        let (folder, loaded) = (self.spender.folder, self.load(planned.trial)?);
        let inputs = Inputs {
            corpus: &loaded.corpus,
            checklist: &loaded.checklist,
            identity: self.experiment.source.purpose().identity(),
        };
        let edit: Option<Recheck> = (planned.trial.recheck.as_ref())
            .map(|blob| folder.get(blob))
            .transpose()?;
        let (division, stages) = (
            planned.agents.plan.tasks(folder)?,
            stage::of(planned.arm, edit.as_ref()),
        );
        let mut earlier: Vec<Raised> = Vec::new();
        for stage in &stages {
            let step = Step {
                agents: planned.agents,
                arm: Some(planned.arm),
                stage: &**stage,
                inputs,
                gates: &loaded.gates,
                is_last: earlier.len() + 1 == stages.len(),
            };
            let tasks = stage.tasks(&division, &self.hand_over(&step, &earlier)?, inputs);
            if !earlier.is_empty() {
                (self.spender.progress).more_agents(planned.agents.position, tasks.len());
            }
            let finals = self.run_tasks(&step, &tasks).await?;
            if step.is_last || finals.contains(&None) {
                break;
            }
            let raised = (tasks.iter().zip(finals.iter().flatten())).flat_map(|(task, replies)| {
                let findings = stage.read(task, replies, inputs).findings.into_iter();
                findings.map(|finding| (task.id.clone(), finding))
            });
            earlier.push(raised.collect());
        }
        Ok(())
    }

    /// What the journal holds for the stage, or else what it takes over now.
    fn hand_over(&self, step: &Step, earlier: &[Raised]) -> Result<Handover> {
        let Some(stage) = step.stage.name() else {
            return Ok(Handover::new());
        };
        let arm = step.agents.plan.id.clone();
        if let Some(saved) = self.index.handovers.get(&(arm.clone(), stage.clone())) {
            return Ok(saved.clone());
        }
        let batches = step
            .stage
            .take_over(earlier, step.inputs, step.agents.model.limits);
        self.spender.journal.append(&Event::Handover {
            arm,
            stage,
            batches: batches.clone(),
        })?;
        Ok(batches)
    }

    /// Runs the agents that are shown the same documents, and so can share a cached prefix.
    async fn run_together(&self, step: &Step<'_>, tasks: &[Task]) -> Result<Vec<Finals>> {
        let model = step.agents.model;
        let conditions = Conditions {
            gates: step.gates,
            access: self.experiment.agents.access,
            stance: step.arm.and_then(|arm| self.experiment.stance_for(arm)),
            own_tools: model.traits.own_tools,
            limits: model.limits,
        };
        let briefing = LazyCell::new(|| step.stage.briefing(&tasks[0], step.inputs, conditions));
        let open = (tasks.iter())
            .filter(|task| self.is_open(step.agents, &task.id))
            .count();
        let auditing = step.arm.filter(|_| step.stage.role() == Role::Auditor);
        let is_prefix_shared = open > 1 || auditing.is_some_and(|arm| arm.rounds() > 1);
        let cache = (is_prefix_shared && model.traits.caches).then(PrefixCache::default);
        let are_copies = auditing.is_some_and(|arm| arm.kind == Kind::Repeat);
        let agents = (1..).zip(tasks).map(|(number, task)| {
            let copy = are_copies.then_some(number);
            self.run_agent(step, task, copy, cache.as_ref(), || briefing(task))
        });
        let finals: Vec<Finals> = join_all(agents).await.into_iter().try_collect()?;
        if open > 0 && !finals.contains(&None) {
            step.stage.confirm(step.inputs)?;
        }
        Ok(finals)
    }

    async fn run_agent(
        &self,
        step: &Step<'_>,
        task: &Task,
        copy: Option<usize>,
        cache: Option<&PrefixCache>,
        brief: impl FnOnce() -> Brief,
    ) -> Result<Finals> {
        let (spender, planned) = (&self.spender, step.agents);
        let agent = planned.plan.agent_id(&task.id);
        let log = self.index.agents.get(&agent);
        if let Some(log) = log.filter(|log| log.closed().is_some()) {
            spender.progress.agent_ended(planned.position);
            return Ok(Some(if step.is_last {
                Vec::new()
            } else {
                log.finals()?
            }));
        }
        let mut calls = AgentCalls {
            spender,
            model: planned.model,
            agent: &agent,
            nonce: &planned.plan.nonce,
            rank: planned.rank,
            copy,
            log,
            cache,
            texts: Vec::new(),
            fresh: Vec::new(),
            reused: Vec::new(),
        };
        let outcome = agent::work(brief(), planned.model.limits, cache.is_some(), &mut calls).await;
        let ending = outcome.ending;
        let has_read_all = (task.unopened(outcome.seen.as_ref(), step.inputs.corpus)).is_empty();
        let mut texts: HashMap<u32, String> = calls.texts.drain(..).collect();
        let finals: Vec<String> = outcome
            .finals
            .iter()
            .filter_map(|turn| texts.remove(turn))
            .collect();
        spender.journal.append(&Event::Ended {
            agent: agent.clone(),
            outcome,
        })?;
        spender.count(ending);
        spender.progress.agent_ended(planned.position);
        if ending == Ending::Replied && spender.reuse.is_some() {
            match step.stage.read(task, &finals, step.inputs).rejected {
                0 if has_read_all => calls
                    .keep_for_reuse()
                    .context("cannot keep a reply for later runs")?,
                _ => calls.forget_reused(),
            }
        }
        Ok((ending.standing() != Standing::Open).then_some(finals))
    }
}
