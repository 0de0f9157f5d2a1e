//! Where the corpus, checklist and key of each trial come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::manifest::Inputs;
use super::plan::Slot;
use crate::base::text;
use crate::defects::context::{self, Recheck};
use crate::defects::generate;
use crate::defects::plant;
use crate::input::checklist::{Checklist, builtin_notebook};
use crate::input::corpus::{Corpus, refuse_reachable};
use crate::input::gate;
use crate::input::key::{self, Key};
use crate::plan::agent::Gates;
use crate::plan::arm::Shard;
use crate::plan::experiment::{ContextTask, Experiment, Point};

const DEFAULT_DOCS: usize = 64;
const NOTEBOOK_RULES: usize = 9;

/// What the arms of one trial work on.
pub struct Material {
    pub corpus: Arc<Corpus>,
    pub checklist: Checklist,
    pub gates: Gates,
    pub check_options: gate::Options,
    pub key: Option<Key>,
    pub recipe: Option<generate::Spec>,
    pub recheck: Option<Recheck>,
    /// Shards that every arm uses in place of its own.
    pub shards: Option<Vec<Shard>>,
    /// For the user to read.
    pub notices: Vec<String>,
}

pub enum Source {
    Fixed {
        corpus: Corpus,
        checklist: Checklist,
        key: Option<Box<Key>>,
        shards: Option<Vec<Shard>>,
        check_options: gate::Options,
    },
    Planted {
        corpus: Corpus,
        checklist: Checklist,
        edits: plant::Edits,
    },
    Generated,
    Context(ContextTask),
}

impl Source {
    pub fn open(experiment: &Experiment) -> Result<Self> {
        if let Some(task) = experiment.context {
            return Ok(Self::Context(task));
        }
        if experiment.generate {
            return Ok(Self::Generated);
        }
        let (corpus, checklist) = supplied(experiment)?;
        if experiment.plant.is_some() {
            let edits = experiment
                .edits
                .as_deref()
                .map(plant::Edits::load)
                .transpose()?;
            return Ok(Self::Planted {
                corpus,
                checklist,
                edits: edits.unwrap_or_default(),
            });
        }
        let key = match (&experiment.key, &experiment.corpus) {
            (Some(path), Some(root)) => {
                refuse_reachable(root, path).and_then(|()| Key::load(path))?
            }
            (Some(path), None) => Key::load(path)?,
            (None, root) => {
                ensure!(
                    root.is_none() || corpus.hash() == builtin_notebook().hash(),
                    "this corpus needs its --key. Without one, use `run --plant DIR` or `audit DIR`"
                );
                key::builtin()
            }
        };
        Ok(Self::Fixed {
            corpus,
            checklist,
            key: Some(key.into()),
            check_options: gate::Options::default(),
            shards: None,
        })
    }

    pub fn inputs(&self) -> Inputs {
        match self {
            Self::Fixed {
                corpus, checklist, ..
            }
            | Self::Planted {
                corpus, checklist, ..
            } => Inputs::of(corpus, checklist),
            Self::Generated | Self::Context(_) => Inputs::default(),
        }
    }

    pub fn material(&self, experiment: &Experiment, slot: &Slot) -> Result<Material> {
        let mut material = match self {
            Self::Fixed {
                corpus,
                checklist,
                key,
                shards,
                check_options,
            } => Material {
                shards: shards.clone(),
                check_options: check_options.clone(),
                ..Material::new(corpus.clone(), checklist.clone(), key.as_deref().cloned())
            },
            Self::Generated => generated(experiment, slot)?,
            Self::Planted {
                corpus,
                checklist,
                edits,
            } => {
                let spec = slot.plant_spec(experiment);
                let planted = plant::plant(corpus, checklist, &spec, edits)?;
                let mut material = Material::new(
                    planted.corpus,
                    checklist.shuffled(slot.seed),
                    Some(planted.key),
                );
                material
                    .notices
                    .extend(corpus.notices().iter().cloned().chain(planted.warnings));
                material
            }
            Self::Context(task) => {
                let case = context::case(*task, experiment.seed, slot.number)?;
                Material {
                    recheck: Some(case.recheck),
                    ..Material::new(case.corpus, case.checklist, Some(case.key))
                }
            }
        };
        material.check_key()?;
        if let Self::Fixed {
            corpus, checklist, ..
        }
        | Self::Planted {
            corpus, checklist, ..
        } = self
        {
            material
                .notices
                .extend(idle_rules(experiment, corpus, checklist)?);
        }
        for hopeless in experiment
            .arms
            .iter()
            .filter_map(|arm| arm.unreachable_votes(&material.checklist))
        {
            // With no key to miss, it would pass for a clean bill.
            ensure!(material.key.is_some(), hopeless);
            material.notices.push(hopeless);
        }
        if material.recheck.is_none() {
            material.run_gates(experiment.run_checks)?;
        }
        Ok(material)
    }
}

impl Material {
    fn new(corpus: Corpus, checklist: Checklist, key: Option<Key>) -> Self {
        Self {
            notices: corpus.notices().to_vec(),
            corpus: corpus.into(),
            checklist,
            gates: Gates::default(),
            check_options: gate::Options::default(),
            key,
            recipe: None,
            recheck: None,
            shards: None,
        }
    }

    fn check_key(&self) -> Result<()> {
        let Some(key) = &self.key else { return Ok(()) };
        key.validate(&self.corpus, &self.checklist)?;
        let holds_canary = |text: &str| {
            key.canary
                .as_ref()
                .is_some_and(|canary| text.contains(canary))
        };
        match self.corpus.texts().find(|(_, text)| holds_canary(text)) {
            Some((path, _)) => {
                anyhow::bail!("{path} holds the key's canary; take it out of the corpus")
            }
            None => Ok(()),
        }
    }

    fn run_gates(&mut self, run_checks: bool) -> Result<()> {
        self.gates.lint = gate::lint(&self.corpus);
        if run_checks {
            let verification = gate::verify(&self.corpus, &self.check_options)?;
            let lines = verification
                .checks
                .iter()
                .map(|check| (check.file.clone(), check.summary()));
            self.gates.verify = Some(lines.collect());
            self.notices.extend(verification.sandbox_gap);
        }
        Ok(())
    }
}

impl Inputs {
    fn of(corpus: &Corpus, checklist: &Checklist) -> Self {
        let lenses = text::sha256(serde_json::json!(checklist).to_string());
        Self {
            corpus: Some(corpus.hash()),
            lenses: Some(lenses),
        }
    }

    /// Refuses a corpus or lenses that differ from what the run started with.
    pub fn check_unchanged(&self, experiment: &Experiment) -> Result<()> {
        if self.corpus.is_none() {
            return Ok(());
        }
        // What is gone has not changed, and the run folder has its own copy.
        let mut experiment = experiment.clone();
        let is_there = |spec: &String| spec.starts_with("builtin:") || Path::new(spec).exists();
        let has_lenses = experiment.lenses.iter().all(is_there);
        let has_corpus = experiment.root().is_none_or(|root| root.exists());
        if !has_lenses {
            experiment.lenses.clear();
        }
        if !has_corpus {
            (experiment.corpus, experiment.plant) = (None, None);
        }
        let (corpus, checklist) = supplied(&experiment)?;
        let now = Self::of(&corpus, &checklist);
        let advice = "since this run began; restore the old state, or start a new run";
        ensure!(
            !has_corpus || now.corpus == self.corpus,
            "the corpus changed {advice}"
        );
        ensure!(
            !has_lenses || now.lenses == self.lenses,
            "the lenses changed {advice}"
        );
        Ok(())
    }
}

impl Experiment {
    /// The user's folder of notes, if there is one.
    pub fn root(&self) -> Option<&PathBuf> {
        self.corpus.as_ref().or(self.plant.as_ref())
    }

    pub fn verdicts_file(&self) -> &Path {
        (self.verdicts.as_deref()).unwrap_or(Path::new(crate::workflow::review::DEFAULT_FILE))
    }
}

fn supplied(experiment: &Experiment) -> Result<(Corpus, Checklist)> {
    let corpus = match experiment.root() {
        Some(root) => Corpus::load(root)?,
        None => builtin_notebook(),
    };
    ensure!(
        corpus.documents().next().is_some(),
        "the corpus holds no Markdown document"
    );
    let lenses = match &experiment.plant {
        Some(_) if experiment.lenses.is_empty() => plant::default_lenses(&corpus),
        _ => experiment.lenses.clone(),
    };
    Ok((corpus, Checklist::load(&lenses)?))
}

/// A notice for each of the user's own rules that applies to no document.
fn idle_rules(
    experiment: &Experiment,
    corpus: &Corpus,
    checklist: &Checklist,
) -> Result<Vec<String>> {
    let (builtin, own): (Vec<_>, Vec<_>) =
        (experiment.lenses.iter().cloned()).partition(|spec| spec.starts_with("builtin:"));
    if own.is_empty() {
        return Ok(Vec::new());
    }
    let builtin = match builtin.is_empty() {
        true => Checklist::default(),
        false => Checklist::load(&builtin)?,
    };
    let idle = checklist.rules().filter(|rule| {
        builtin.rule(&rule.id).is_none() && !corpus.documents().any(|path| rule.can_apply_to(path))
    });
    let notices = idle.map(|rule| {
        format!(
            "the rule `{}` applies to no document: no path starts with {}",
            rule.id,
            rule.applies_to.join(" or ")
        )
    });
    Ok(notices.collect())
}

impl Slot {
    pub fn plant_spec(&self, experiment: &Experiment) -> plant::Spec {
        plant::Spec {
            seed: self.seed,
            defects: experiment.defects,
            docs: docs(experiment, self),
            core_docs: smallest_size(experiment),
        }
    }
}

fn docs(experiment: &Experiment, slot: &Slot) -> Option<usize> {
    match slot.point {
        Some(Point::Size(docs)) => Some(docs),
        _ => experiment.docs,
    }
}

fn smallest_size(experiment: &Experiment) -> Option<usize> {
    experiment.sweep.as_ref()?.sizes.first().copied()
}

fn generated(experiment: &Experiment, slot: &Slot) -> Result<Material> {
    let docs = docs(experiment, slot).unwrap_or(DEFAULT_DOCS);
    let default_defects = generate::default_defects(smallest_size(experiment).unwrap_or(docs));
    let spec = generate::Spec {
        seed: slot.seed,
        size: generate::Size::Docs(docs),
        defects: experiment.defects.unwrap_or(default_defects),
        difficulty: experiment.difficulty.unwrap_or_default(),
        rules: match slot.point {
            Some(Point::Rules(rules)) => rules,
            _ => experiment.rules.unwrap_or(NOTEBOOK_RULES),
        },
    };
    let made =
        generate::notebook(&spec).with_context(|| format!("cannot generate {}", slot.id()))?;
    let checklist = made.checklist.shuffled(slot.seed);
    Ok(Material {
        recipe: Some(spec),
        ..Material::new(made.corpus, checklist, Some(made.key))
    })
}
