//! Opens an experiment's source, and makes the material of each trial from it.

mod material;
mod supplied;

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};

pub use material::Material;
pub use supplied::{InputHashes, checklist_for, idle_rules, lenses_for};

use super::division;
use super::experiment::{Experiment, Point, Purpose, Source, Sweep};
use super::slot::Slot;
use crate::defects::context::{self, ContextTask};
use crate::defects::{generate, plant};
use crate::input::checklist::builtin_notebook;
use crate::input::corpus::refuse_reachable;
use crate::input::gate;
use crate::input::key::{self, Difficulty, Key};

const DEFAULT_DOCS: usize = 64;

/// How many documents and defects a fresh corpus has, unless a sweep or a default says.
#[derive(Clone, Copy)]
pub struct Amounts {
    pub docs: Option<usize>,
    pub defects: Option<usize>,
}

/// A `Source` whose files are read.
#[derive(Clone)]
pub enum OpenSource {
    /// The same in every trial.
    Fixed(Box<Material>),
    Planted {
        clean: Box<Material>,
        edits: plant::Edits,
        amounts: Amounts,
    },
    Generated {
        amounts: Amounts,
        difficulty: Difficulty,
        rules: usize,
    },
    Context(ContextTask),
    /// Nested samples of one corpus, with no word of a note changed.
    Sampled {
        whole: Box<Material>,
        docs: Option<usize>,
    },
}

impl OpenSource {
    pub fn open(source: &Source) -> Result<Self> {
        Ok(match *source {
            Source::Keyed {
                ref root, ref key, ..
            } => {
                let material = supplied::load(source)?;
                let key = match key {
                    Some(path) => {
                        (root.as_ref()).map_or(Ok(()), |root| refuse_reachable(root, path))?;
                        Key::load(path)?
                    }
                    None => {
                        ensure!(
                            root.is_none() || material.corpus.hash() == builtin_notebook().hash(),
                            "this corpus needs its --key. Without one, use `run --plant DIR` or `audit DIR`"
                        );
                        key::builtin()
                    }
                };
                Self::Fixed(material.with_key(key)?.into())
            }
            Source::Planted {
                docs,
                defects,
                ref edits,
                ..
            } => Self::Planted {
                clean: supplied::load(source)?.into(),
                edits: (edits.as_deref().map(plant::Edits::load).transpose()?).unwrap_or_default(),
                amounts: Amounts { docs, defects },
            },
            Source::Generated {
                docs,
                defects,
                difficulty,
                rules,
            } => Self::Generated {
                amounts: Amounts { docs, defects },
                difficulty: difficulty.unwrap_or_default(),
                rules: rules.unwrap_or(generate::MIN_RULES),
            },
            Source::Context(task) => Self::Context(task),
            Source::Compared { docs, .. } => Self::Sampled {
                whole: supplied::load(source)?.into(),
                docs,
            },
            // Their flags decide what is read and asked, and only their first trial records that.
            Source::Audited { .. } | Source::Mended { .. } => {
                bail!("it was stopped before it began, and has spent nothing; start it again")
            }
        })
    }

    pub fn hashes(&self) -> InputHashes {
        match self {
            Self::Fixed(material)
            | Self::Sampled {
                whole: material, ..
            }
            | Self::Planted {
                clean: material, ..
            } => InputHashes::of(material),
            Self::Generated { .. } | Self::Context(_) => InputHashes::default(),
        }
    }

    /// `None` where the user has no say in them.
    pub fn amounts_mut(&mut self) -> Option<&mut Amounts> {
        match self {
            Self::Planted { amounts, .. } | Self::Generated { amounts, .. } => Some(amounts),
            Self::Fixed(_) | Self::Context(_) | Self::Sampled { .. } => None,
        }
    }

    pub fn material(&self, experiment: &Experiment, slot: &Slot) -> Result<Material> {
        let mut material = match *self {
            Self::Fixed(ref material) => (**material).clone(),
            Self::Planted {
                ref clean,
                ref edits,
                amounts,
            } => {
                let spec = amounts.plant_spec(experiment, slot);
                let planted = plant::plant(&clean.corpus, &clean.checklist, &spec, edits)?;
                let mut material =
                    Material::new(planted.corpus, clean.checklist.shuffled(slot.seed));
                material
                    .notices
                    .extend(clean.notices.iter().cloned().chain(planted.warnings));
                material.with_key(planted.key)?
            }
            Self::Generated {
                amounts,
                difficulty,
                rules,
            } => {
                let spec = amounts.generate_spec(experiment, slot, difficulty, rules);
                let made = generate::notebook(&spec)
                    .with_context(|| format!("cannot generate {}", slot.id()))?;
                let mut material = Material::new(made.corpus, made.checklist.shuffled(slot.seed));
                material.recipe = Some(spec);
                material.with_key(made.key)?
            }
            Self::Sampled { ref whole, docs } => match slot.size().or(docs) {
                Some(docs) => Material {
                    corpus: plant::sample_as_it_is(&whole.corpus, docs, slot.seed)?.into(),
                    ..(**whole).clone()
                },
                None => (**whole).clone(),
            },
            Self::Context(task) => {
                let edit = context::edit(task, experiment.seed, slot.number)?;
                let mut material = Material::new(edit.corpus, edit.checklist);
                material.recheck = Some(edit.recheck);
                // Its verifiers are shown no gate's output.
                return material.with_key(edit.key);
            }
        };
        material.identity = experiment.source.purpose().identity();
        let arms = experiment.arms.iter();
        for hopeless in arms.filter_map(|arm| arm.unreachable_votes(&material.checklist)) {
            // With no key to miss, it would pass for a clean bill.
            ensure!(experiment.source.purpose() != Purpose::Audit, hopeless);
            material.notices.push(hopeless);
        }
        material.room = division::room(experiment, &material.checklist)?;
        material.run_gates(experiment.run_checks)?;
        if let Self::Sampled { whole, .. } = self {
            // A link to a note outside the sample is not broken.
            let broken: HashSet<_> = gate::lint_by(&whole.corpus, &whole.checklist)
                .into_iter()
                .collect();
            material
                .gates
                .lint
                .retain(|finding| broken.contains(finding));
        }
        Ok(material)
    }
}

impl Amounts {
    pub fn plant_spec(self, experiment: &Experiment, slot: &Slot) -> plant::Spec {
        plant::Spec {
            seed: slot.seed,
            defects: self.defects,
            docs: slot.size().or(self.docs),
            core_docs: smallest_size(experiment),
        }
    }

    fn generate_spec(
        self,
        experiment: &Experiment,
        slot: &Slot,
        difficulty: Difficulty,
        rules: usize,
    ) -> generate::Spec {
        let docs = slot.size().or(self.docs).unwrap_or(DEFAULT_DOCS);
        let default_defects = generate::default_defects(smallest_size(experiment).unwrap_or(docs));
        generate::Spec {
            seed: slot.seed,
            size: generate::Size::Docs(docs),
            defects: self.defects.unwrap_or(default_defects),
            difficulty,
            rules: match slot.point {
                Some(Point::Rules(rules)) => rules,
                _ => rules,
            },
        }
    }
}

fn smallest_size(experiment: &Experiment) -> Option<usize> {
    experiment.sweep.as_ref().and_then(Sweep::smallest_size)
}
