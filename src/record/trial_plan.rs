//! The plan of a trial: its corpus, checklist and tasks, fixed before anything is spent.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::folder::{Blob, Folder};
use crate::defects::generate;
use crate::input::finding::Finding;
use crate::input::gate;
use crate::plan::arm::{Arm, Kind, Shard, Task};
use crate::plan::experiment::{Experiment, Purpose};
use crate::plan::slot::Slot;
use crate::plan::source::Material;
use crate::plan::stage::{Inputs, Stage};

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

impl TrialPlan {
    /// Stores the material, and leaves the slot, key and nonces to `for_slot`.
    pub fn store(
        folder: &Folder,
        experiment: &Experiment,
        material: &Material,
        slot: &Slot,
    ) -> Result<Self> {
        let is_audit = experiment.source.purpose() == Purpose::Audit;
        let arms = experiment.arms.iter().map(|arm| {
            let gate_findings = match arm.kind {
                Kind::Lint => Some(gate::lint_by(&material.corpus, &material.checklist)),
                Kind::Prove => Some(gate::prove_findings(
                    &material.corpus,
                    &material.checklist,
                    &material.check_options,
                )?),
                _ => None,
            };
            // A measurement scores only its checklist; an audit reports all that was proved.
            let listed = |finding: &Finding| {
                material.checklist.rule(&finding.rule).is_some()
                    || (is_audit && finding.rule == gate::FALSE_GREEN_CHECK)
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
            planned.nonce = new_nonce()?;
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
                ..Task::default()
            });
        }
        Ok(tasks)
    }
}

/// A stage that belongs to the whole run and to no arm, such as a judge. A workflow plans it once
/// the results that it needs are in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StagePlan {
    pub model: String,
    /// Its id, nonce and tasks.
    #[serde(flatten)]
    pub agents: ArmPlan,
    /// What its workflow needs to make the tasks again, and to read the replies.
    pub handover: Blob,
}

/// The tasks of a `StagePlan` that is in the journal.
pub struct RunStage<'a> {
    pub id: &'a str,
    pub stage: &'a dyn Stage,
    pub tasks: &'a [Task],
    pub inputs: Inputs<'a>,
}

impl StagePlan {
    pub fn store(
        folder: &Folder,
        id: &str,
        model: &str,
        tasks: &[Task],
        handover: &impl Serialize,
    ) -> Result<Self> {
        let task = |task: &Task| TaskPlan {
            id: task.id.clone(),
            lenses: Vec::new(),
            shard: None,
        };
        Ok(Self {
            model: model.to_owned(),
            agents: ArmPlan {
                id: id.to_owned(),
                nonce: new_nonce()?,
                tasks: tasks.iter().map(task).collect(),
                gate_findings: None,
            },
            handover: folder.put(handover)?,
        })
    }
}

fn new_nonce() -> Result<String> {
    Ok(format!(
        "{:016x}",
        getrandom::u64().map_err(anyhow::Error::msg)?
    ))
}
