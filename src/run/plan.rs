//! The plan of a trial: its corpus, checklist and tasks, fixed before anything is spent.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::folder::{Blob, Folder};
use super::manifest::Part;
use super::source::Material;
use crate::base::random::Random;
use crate::defects::generate;
use crate::input::gate;
use crate::plan::arm::{Arm, Kind, Shard, Task};
use crate::plan::experiment::{Experiment, Point};
use crate::workflow::audit::FALSE_GREEN_CHECK;

/// A trial's place in the plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub number: u32,
    pub seed: u64,
    pub point: Option<Point>,
    /// Of `point` on the axis, from 0.
    pub position: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrialPlan {
    pub slot: Slot,
    pub corpus: Blob,
    pub checklist: Blob,
    pub gates: Blob,
    /// The edit that the verifiers of the context experiment check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recheck: Option<Blob>,
    pub key: KeySource,
    /// In the order of the experiment's arms.
    pub arms: Vec<ArmPlan>,
}

/// How to find a trial's key, which is never in the run folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeySource {
    None,
    Builtin,
    File {
        path: PathBuf,
        hash: String,
        /// Makes the key again if the file is gone.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        recipe: Option<generate::Spec>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArmPlan {
    /// Unique in the run; the ids of its agents start with it.
    pub id: String,
    pub nonce: String,
    pub tasks: Vec<TaskPlan>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate_findings: Option<Blob>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskPlan {
    pub id: String,
    pub lenses: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Blob>,
}

impl Slot {
    /// Every point of one trial number shares a seed, so that sizes compare like with like.
    pub fn round(experiment: &Experiment, number: u32) -> Vec<Self> {
        let seed = match experiment.has_fresh_corpora() {
            // Within 53 bits, which every JSON reader keeps exact.
            true => Random::new(experiment.seed, &format!("trial {number}")).bits() >> 11,
            false => experiment.seed,
        };
        let points = experiment.points().into_iter().enumerate();
        points
            .map(|(position, point)| Self {
                number,
                seed,
                point,
                position,
            })
            .collect()
    }

    /// Trial by trial, so that a sweep stopped early is balanced.
    pub fn all(experiment: &Experiment, part: Option<Part>) -> Vec<Self> {
        let slots = (1..=experiment.trials).flat_map(|number| {
            let mut round = Self::round(experiment, number);
            // Otherwise one part of four could get every trial at the largest of four sizes.
            let turn = part.map_or(0, |_| (number as usize - 1) % round.len());
            round.rotate_left(turn);
            round
        });
        let Part { index, count } = part.unwrap_or(Part { index: 1, count: 1 });
        slots.skip(index - 1).step_by(count).collect()
    }

    pub fn id(&self) -> String {
        match &self.point {
            None => format!("trial-{}", self.number),
            Some(Point::Size(docs)) => format!("trial-{}-size-{docs}", self.number),
            Some(Point::Rules(rules)) => format!("trial-{}-rules-{rules}", self.number),
            Some(Point::Model(_)) => format!("trial-{}-model-{}", self.number, self.position + 1),
        }
    }
}

impl Material {
    pub fn tasks(&self, arm: &Arm) -> Vec<Task> {
        match &self.shards {
            Some(shards) => arm.tasks_over(Some(shards.clone()), &self.checklist),
            None => arm.tasks(&self.corpus, &self.checklist),
        }
    }
}

impl TrialPlan {
    /// Stores the material, and leaves the slot, key and nonces to `for_slot`.
    pub fn store(folder: &Folder, arms: &[Arm], material: &Material, slot: &Slot) -> Result<Self> {
        let arms = arms.iter().map(|arm| {
            let gate_findings = match arm.kind {
                Kind::Lint => Some(material.gates.lint.clone()),
                Kind::Prove => Some(gate::prove_findings(
                    &material.corpus,
                    &material.check_options,
                )?),
                _ => None,
            };
            let listed = |finding: &crate::input::finding::Finding| {
                // A measurement scores only its checklist; an audit reports all that was proved.
                material.checklist.rule(&finding.rule).is_some()
                    || (material.key.is_none() && finding.rule == FALSE_GREEN_CHECK.0)
            };
            let gate_findings =
                gate_findings.map(|all| all.into_iter().filter(listed).collect::<Vec<_>>());
            let tasks = material.tasks(arm).into_iter().map(|task| {
                let shard = task.shard.map(|shard| folder.put(&shard)).transpose()?;
                Ok(TaskPlan {
                    id: task.id,
                    lenses: task.lenses,
                    shard,
                })
            });
            Ok(ArmPlan {
                id: String::new(),
                nonce: String::new(),
                tasks: tasks.collect::<Result<_>>()?,
                gate_findings: gate_findings
                    .map(|findings| folder.put(&findings))
                    .transpose()?,
            })
        });
        Ok(Self {
            slot: slot.clone(),
            corpus: folder.put(&material.corpus)?,
            checklist: folder.put(&material.checklist)?,
            gates: folder.put(&material.gates)?,
            recheck: material
                .recheck
                .as_ref()
                .map(|recheck| folder.put(recheck))
                .transpose()?,
            key: KeySource::None,
            arms: arms.collect::<Result<_>>()?,
        })
    }

    pub fn for_slot(&self, slot: &Slot, arms: &[Arm], key: KeySource) -> Result<Self> {
        let mut plan = Self {
            slot: slot.clone(),
            key,
            ..self.clone()
        };
        for (planned, arm) in plan.arms.iter_mut().zip(arms) {
            planned.id = format!("{}/{}", slot.id(), arm.name);
            planned.nonce = format!("{:016x}", getrandom::u64().map_err(anyhow::Error::msg)?);
        }
        Ok(plan)
    }
}

impl ArmPlan {
    pub fn agent_id(&self, task_id: &str) -> String {
        format!("{}/{task_id}", self.id)
    }

    pub fn tasks(&self, folder: &Folder) -> Result<Vec<Task>> {
        let mut shards: HashMap<&Blob, Arc<Shard>> = HashMap::new();
        let mut tasks = Vec::new();
        for task in &self.tasks {
            if let Some(blob) = task
                .shard
                .as_ref()
                .filter(|blob| !shards.contains_key(blob))
            {
                shards.insert(blob, folder.get(blob)?);
            }
            let shard = task.shard.as_ref().map(|blob| shards[blob].clone());
            tasks.push(Task {
                id: task.id.clone(),
                lenses: task.lenses.clone(),
                shard,
            });
        }
        Ok(tasks)
    }
}

/// The `:` keeps it apart from any lens's name.
pub fn verifier_task_id(index: usize) -> String {
    format!("verifier:{}", index + 1)
}
