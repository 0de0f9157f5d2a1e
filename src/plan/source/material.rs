//! What the arms of one trial work on.

use std::sync::Arc;

use anyhow::Result;

use crate::defects::generate;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::gate;
use crate::input::key::Key;
use crate::input::merge::Identity;
use crate::input::recheck::Recheck;
use crate::plan::agent::Gates;
use crate::plan::arm::{Arm, Task};
use crate::plan::division::Divider;
use crate::plan::slot::Part;
use crate::plan::stage::Inputs;

#[derive(Clone)]
pub struct Material {
    pub corpus: Arc<Corpus>,
    pub checklist: Checklist,
    pub identity: Identity,
    pub gates: Gates,
    /// What `verify` said, if it was run.
    pub checks: Vec<gate::Check>,
    pub check_options: gate::Options,
    pub key: Option<Key>,
    pub recipe: Option<generate::Spec>,
    pub recheck: Option<Recheck>,
    /// The bytes of the corpus that one agent can be shown.
    pub room: u64,
    /// The tasks of an audit or a fix, in place of its arm's.
    pub tasks: Option<Vec<Task>>,
    /// The share of its shards that an audit takes.
    pub part: Option<Part>,
    /// For the user to read.
    pub notices: Vec<String>,
}

impl Material {
    pub fn new(corpus: Corpus, checklist: Checklist) -> Self {
        Self {
            notices: corpus.notices().to_vec(),
            corpus: corpus.into(),
            checklist,
            identity: Identity::RuleAndPlace,
            gates: Gates::default(),
            checks: Vec::new(),
            check_options: gate::Options::default(),
            key: None,
            recipe: None,
            recheck: None,
            room: u64::MAX,
            tasks: None,
            part: None,
        }
    }

    pub(super) fn with_key(self, key: Key) -> Result<Self> {
        key.validate(&self.corpus, &self.checklist)?;
        Ok(Self {
            key: Some(key),
            ..self
        })
    }

    pub(super) fn run_gates(&mut self, run_checks: bool) -> Result<()> {
        self.gates.lint = gate::lint_by(&self.corpus, &self.checklist);
        if run_checks {
            let verification = gate::verify(&self.corpus, &self.check_options)?;
            self.checks = verification.checks;
            let lines = (self.checks.iter()).map(|check| (check.file.clone(), check.summary()));
            self.gates.verify = Some(lines.collect());
            self.notices.extend(verification.sandbox_gap);
        }
        Ok(())
    }

    pub fn inputs(&self) -> Inputs<'_> {
        Inputs {
            corpus: &self.corpus,
            checklist: &self.checklist,
            identity: self.identity,
        }
    }

    pub fn tasks(&self, arm: &Arm) -> Vec<Task> {
        let divider = || Divider::new(&self.corpus, &self.gates.lint, arm, self.room);
        let own = || {
            let shards = arm.is_sharded().then(|| divider().of_arm(&self.checklist));
            arm.tasks_over(shards, &self.checklist)
        };
        let tasks = self.tasks.clone().unwrap_or_else(own);
        let by_shard = tasks.chunk_by(Task::shares_documents);
        Part::share(self.part, by_shard)
            .flatten()
            .cloned()
            .collect()
    }
}
