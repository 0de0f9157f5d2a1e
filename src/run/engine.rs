//! Runs every agent of the plan that is still open. It never sees a key.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::IsTerminal;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;
use futures::{StreamExt, stream};
use itertools::Itertools;
use tokio::signal::unix::{SignalKind, signal};

use super::budget::{Budget, Charge};
use super::folder::{Blob, Folder};
use super::index::Index;
use super::journal::{Event, Journal};
use super::line::Line;
use super::plan::{ArmPlan, TrialPlan, verifier_task_id};
use super::progress::Progress;
use super::spender::{Spender, Tally};
use super::staff::{Model, Staff};
use super::throttle::Throttle;
use super::warmth::Warmth;
use crate::defects::context::Recheck;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding;
use crate::input::merge;
use crate::plan::agent::{self, Brief, Desk, Ending, Gates, Standing, verifier};
use crate::plan::arm::{Arm, Task};
use crate::plan::experiment::Experiment;

/// Why a run has work left.
#[derive(Clone, Debug)]
pub enum Halt {
    Interrupted,
    Budget(String),
    Failed(String),
    Awaiting(usize),
}

pub fn spend(
    folder: &Folder,
    journal: &Journal,
    experiment: &Experiment,
    staff: &Staff,
    reuse: Option<&Path>,
    index: Index,
) -> Result<Option<Halt>> {
    let jobs = experiment.jobs.unwrap_or(staff.default_jobs());
    let agents_in = |arm: usize| {
        index
            .trials
            .iter()
            .map(|trial| trial.arms[arm].tasks.len())
            .sum()
    };
    let arms = experiment.arms.iter().enumerate();
    let spender = Spender {
        folder,
        journal,
        reuse,
        budget: Budget::new(experiment.max_tokens, experiment.max_usd),
        throttle: Throttle::new(jobs),
        progress: Progress::new(arms.map(|(position, arm)| (&*arm.name, agents_in(position)))),
        retries: experiment.retries,
        halt: tokio::sync::watch::Sender::new(None),
        tally: Tally::default(),
    };
    let engine = Engine {
        spender,
        experiment,
        staff,
        index: &index,
        loaded: RefCell::default(),
    };
    engine.charge_earlier_calls();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(engine.run(jobs))?;
    Ok(engine.spender.verdict())
}

struct Engine<'a> {
    spender: Spender<'a>,
    experiment: &'a Experiment,
    staff: &'a Staff,
    index: &'a Index,
    /// The latest trial's inputs, which the next arm or trial most likely shares.
    loaded: RefCell<Option<Rc<Inputs>>>,
}

struct Inputs {
    blobs: [Blob; 3],
    corpus: Arc<Corpus>,
    checklist: Checklist,
    gates: Gates,
}

/// One arm in one trial.
struct Shift<'a> {
    rank: usize,
    position: usize,
    trial: &'a TrialPlan,
    arm: &'a Arm,
    plan: &'a ArmPlan,
    model: &'a Model,
}

/// An agent's last messages: none after its own failure, and `None` while it is open.
type Finals = Option<Vec<String>>;

impl<'a> Engine<'a> {
    fn shifts(&self) -> impl Iterator<Item = Shift<'a>> + use<'a> {
        let (experiment, staff) = (self.experiment, self.staff);
        let pairs = self
            .index
            .trials
            .iter()
            .cartesian_product(experiment.arms.iter().enumerate());
        pairs
            .enumerate()
            .filter_map(move |(rank, (trial, (position, arm)))| {
                let model = staff
                    .models
                    .get(experiment.model_for(arm, trial.slot.point.as_ref())?)?;
                Some(Shift {
                    rank,
                    position,
                    trial,
                    arm,
                    plan: &trial.arms[position],
                    model,
                })
            })
    }

    fn charge_earlier_calls(&self) {
        for shift in self.shifts() {
            let verifiers = self.index.verifiers.get(&shift.plan.id).map_or(0, Vec::len);
            let tasks = shift.plan.tasks.iter().map(|task| task.id.clone());
            let logs = tasks
                .chain((0..verifiers).map(verifier_task_id))
                .filter_map(|task| self.index.agents.get(&shift.plan.agent_id(&task)));
            for attempt in logs.flat_map(|log| &log.attempts) {
                let usage = attempt.answer.and_then(|heard| heard.usage);
                let charge = Charge::of(
                    &attempt.reserved,
                    usage.as_ref(),
                    shift.model.price.as_ref(),
                );
                self.spender.budget.charge(charge);
            }
        }
    }

    async fn run(&self, jobs: usize) -> Result<()> {
        let spender = &self.spender;
        let (mut interrupt, mut terminate) = (
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        );
        // Listening would undo `nohup`, which also takes stderr off the terminal.
        let mut hangup = std::io::stderr()
            .is_terminal()
            .then(|| signal(SignalKind::hangup()))
            .transpose()?;
        // An arm that is warming its cache fills one job only, so as many arms are open as jobs.
        let work = stream::iter(self.shifts())
            .take_while(|_| std::future::ready(spender.stopped().is_none()))
            .for_each_concurrent(jobs, async |shift| {
                spender.or_stop(self.work(&shift).await);
            });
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
            _ = interrupt.recv() => spender.stop(Halt::Interrupted),
            _ = terminate.recv() => spender.stop(Halt::Interrupted),
            Some(()) = async { hangup.as_mut()?.recv().await } => spender.stop(Halt::Interrupted),
        }
        spender.or_stop(spender.journal.sync().await);
        Ok(())
    }

    fn inputs(&self, trial: &TrialPlan) -> Result<Rc<Inputs>> {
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
            .insert(Rc::new(Inputs {
                blobs,
                corpus,
                checklist,
                gates,
            }))
            .clone())
    }

    fn is_open(&self, shift: &Shift, task_id: &str) -> bool {
        let log = self.index.agents.get(&shift.plan.agent_id(task_id));
        log.is_none_or(|log| log.closed().is_none())
    }

    async fn work(&self, shift: &Shift<'_>) -> Result<()> {
        let inputs = self.inputs(shift.trial)?;
        let tasks = shift.plan.tasks(self.spender.folder)?;
        let desks = tasks.chunk_by(Task::shares_documents);
        let finals = join_all(desks.map(|tasks| self.work_at_desk(shift, &inputs, tasks))).await;
        let finals: Vec<Finals> = finals.into_iter().flatten_ok().try_collect()?;
        match finals.into_iter().collect::<Option<Vec<_>>>() {
            Some(finals) if shift.arm.verifier => self.verify(shift, &inputs, &tasks, finals).await,
            _ => Ok(()),
        }
    }

    /// Runs the agents that are shown the same documents, and so can share a cached prefix.
    async fn work_at_desk(
        &self,
        shift: &Shift<'_>,
        inputs: &Inputs,
        tasks: &[Task],
    ) -> Result<Vec<Finals>> {
        let Shift { model, arm, .. } = shift;
        let recheck: Option<Recheck> = shift
            .trial
            .recheck
            .as_ref()
            .map(|blob| self.spender.folder.get(blob))
            .transpose()?;
        let desk = std::cell::LazyCell::new(|| {
            let (shard, access) = (tasks[0].shard.as_deref(), self.experiment.access);
            Desk::new(
                &inputs.corpus,
                &inputs.gates,
                shard,
                access,
                model.traits.own_tools,
                &model.limits,
            )
        });
        let stance = self.experiment.stance_for(arm);
        let open = tasks
            .iter()
            .filter(|task| self.is_open(shift, &task.id))
            .count();
        let warmth = (open > 1 && model.traits.caches).then(Warmth::default);
        let agents = tasks.iter().map(|task| {
            let brief = || match recheck.as_ref().zip(arm.policy) {
                Some((recheck, policy)) => recheck.brief(
                    policy,
                    &inputs.corpus,
                    &inputs.checklist,
                    model.traits.own_tools,
                ),
                None => desk.brief(task, &inputs.checklist, stance),
            };
            let is_reusable = |finals: &[String]| {
                let (replies, allowed) = (
                    finals.iter().map(String::as_str),
                    task.checklist(&inputs.checklist),
                );
                finding::settle(replies, &allowed, &inputs.corpus).rejected == 0
            };
            self.run_agent(shift, &task.id, warmth.as_ref(), brief, is_reusable)
        });
        let finals: Vec<Finals> = join_all(agents).await.into_iter().try_collect()?;
        if let Some(recheck) = recheck
            .as_ref()
            .filter(|_| open > 0 && finals.iter().all(Option::is_some))
        {
            recheck.confirm(&inputs.corpus)?;
        }
        Ok(finals)
    }

    async fn verify(
        &self,
        shift: &Shift<'_>,
        inputs: &Inputs,
        tasks: &[Task],
        finals: Vec<Vec<String>>,
    ) -> Result<()> {
        let Inputs {
            corpus, checklist, ..
        } = inputs;
        let batches = match self.index.verifiers.get(&shift.plan.id) {
            Some(batches) => batches.clone(),
            None => {
                let findings = tasks.iter().zip(&finals).flat_map(|(task, replies)| {
                    let replies = replies.iter().map(String::as_str);
                    let settled = finding::settle(replies, &task.checklist(checklist), corpus);
                    settled
                        .findings
                        .into_iter()
                        .map(|finding| (task.id.clone(), finding))
                });
                let groups = merge::merge(findings, corpus, checklist);
                let claims = groups
                    .iter()
                    .filter(|group| group.votes() >= shift.arm.min_votes.unwrap_or(1))
                    .map(|group| group.findings().cloned().unique().collect_vec())
                    .collect_vec();
                let batches = claims
                    .chunks(verifier::BATCH)
                    .map(<[_]>::to_vec)
                    .collect_vec();
                let event = Event::Verifiers {
                    arm: shift.plan.id.clone(),
                    batches: batches.clone(),
                };
                self.spender.journal.append(&event)?;
                batches
            }
        };
        self.spender
            .progress
            .more_agents(shift.position, batches.len());
        let verifiers = batches.iter().enumerate().map(async |(index, claims)| {
            let brief = || verifier::brief(corpus, checklist, claims);
            self.run_agent(shift, &verifier_task_id(index), None, brief, |_| true)
                .await
        });
        join_all(verifiers)
            .await
            .into_iter()
            .try_for_each(|finals| finals.map(drop))
    }

    async fn run_agent(
        &self,
        shift: &Shift<'_>,
        task_id: &str,
        warmth: Option<&Warmth>,
        brief: impl FnOnce() -> Brief,
        is_reusable: impl FnOnce(&[String]) -> bool,
    ) -> Result<Finals> {
        let (spender, agent) = (&self.spender, shift.plan.agent_id(task_id));
        let log = self.index.agents.get(&agent);
        if let Some(log) = log.filter(|log| log.closed().is_some()) {
            spender.progress.agent_ended(shift.position);
            return Ok(Some(if shift.arm.verifier {
                log.finals()?
            } else {
                Vec::new()
            }));
        }
        let mut line = Line {
            spender,
            model: shift.model,
            agent: &agent,
            nonce: &shift.plan.nonce,
            rank: shift.rank,
            log,
            warmth,
            texts: Vec::new(),
            fresh: Vec::new(),
            reused: Vec::new(),
        };
        let outcome = agent::work(brief(), shift.model.limits, warmth.is_some(), &mut line).await;
        let ending = outcome.ending;
        let mut texts: HashMap<u32, String> = line.texts.drain(..).collect();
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
        spender.progress.agent_ended(shift.position);
        if ending == Ending::Replied && spender.reuse.is_some() {
            match is_reusable(&finals) {
                true => line
                    .keep_for_reuse()
                    .context("cannot keep a reply for later runs")?,
                false => line.forget_reused(),
            }
        }
        Ok((ending.standing() != Standing::Open).then_some(finals))
    }
}
