//! Each trial and each agent on its own, for those who want to do their own sums.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

use super::breakdown::finders;
use super::miss::Miss;
use super::spend::{self, Spend, per};
use super::summary::Status;
use super::trial::{ArmInTrial, ScoredTrial};
use crate::plan::experiment::Point;
use crate::record::run::{AgentRecord, Ending, Standing};
use crate::scoring::score::Counts;

#[derive(Serialize)]
pub struct TrialSummary<'a> {
    pub number: u32,
    pub seed: u64,
    pub point: Option<&'a Point>,
    pub arms: Vec<ArmTrialSummary<'a>>,
}

#[derive(Serialize)]
pub struct ArmTrialSummary<'a> {
    pub name: &'a str,
    pub model: Option<&'a str>,
    pub status: Status,
    /// Whether it counts in recall and in comparisons.
    pub finished: bool,
    #[serde(flatten)]
    pub counts: Counts,
    pub semantic_defects: usize,
    pub semantic_hits: usize,
    /// The semantic hits expected of findings that fall at random.
    pub semantic_chance_hits: f64,
    pub missed: Vec<Missed<'a>>,
    #[serde(flatten)]
    pub spend: Spend,
    pub seconds: Option<f64>,
    pub agents: Vec<AgentSummary<'a>>,
}

#[derive(Serialize)]
pub struct Missed<'a> {
    id: &'a str,
    why: Miss,
}

#[derive(Serialize)]
pub struct AgentSummary<'a> {
    pub id: &'a str,
    pub task: &'a str,
    pub verifier: bool,
    pub ending: Ending,
    pub reports: usize,
    pub hits: usize,
    pub bounced: usize,
    pub rejected: usize,
    /// Unknown where reading is not observed.
    pub files_read: Option<usize>,
    pub compactions: u32,
    #[serde(flatten)]
    pub spend: Spend,
    pub usd_per_hit: Option<f64>,
}

impl<'a> TrialSummary<'a> {
    pub fn new(trial: &ScoredTrial<'a>) -> Self {
        let arms = (0..trial.arms.len()).map(|index| ArmTrialSummary::new(trial, index));
        Self {
            number: trial.record.number,
            seed: trial.record.seed,
            point: trial.record.point.as_ref(),
            arms: arms.collect(),
        }
    }
}

impl<'a> ArmTrialSummary<'a> {
    fn new(trial: &ScoredTrial<'a>, index: usize) -> Self {
        let arm = &trial.arms[index];
        let in_trial = ArmInTrial { trial, arm };
        let hits_by_agent: HashMap<&str, usize> = (in_trial.results())
            .flat_map(|(target, result)| finders(in_trial, target, result).unique())
            .counts();
        let summary = |agent: &'a AgentRecord, verifier| {
            let hits = hits_by_agent.get(&*agent.id).copied().unwrap_or_default();
            let spend = Spend::of([agent]);
            AgentSummary {
                id: &agent.id,
                task: &agent.task.id,
                verifier,
                ending: agent.ending,
                reports: agent.findings.len(),
                hits,
                bounced: agent.bounced,
                rejected: agent.rejected,
                files_read: agent.seen.as_ref().map(|seen| seen.len()),
                compactions: agent.compactions,
                spend,
                usd_per_hit: per(spend.comparable_usd(), hits as f64),
            }
        };
        let agents = arm.record.agents.iter().map(|agent| summary(agent, false));
        let verifiers = arm
            .record
            .verifiers
            .iter()
            .map(|agent| summary(agent, true));
        let missed = (trial.defects.iter().zip(&arm.results)).filter_map(|(target, result)| {
            let id = target.defect.id.as_str();
            result.miss.map(|why| Missed { id, why })
        });
        let semantic = || in_trial.semantic_results().map(|(_, result)| result);
        Self {
            name: &arm.record.arm.name,
            model: arm.record.model.as_deref(),
            status: Status::of(arm.standing == Standing::Valid),
            finished: arm.is_finished(),
            counts: arm.counts,
            semantic_defects: semantic().count(),
            semantic_hits: semantic().filter(|result| result.is_hit()).count(),
            semantic_chance_hits: semantic().fold(0.0, |sum, result| sum + result.chance),
            missed: missed.collect(),
            spend: Spend::of(arm.agents_and_verifiers()),
            seconds: spend::seconds(arm.agents_and_verifiers()),
            agents: agents.chain(verifiers).collect(),
        }
    }
}
