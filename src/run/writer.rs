//! A run folder that is locked for planning and spending.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::engine::{self, Halt};
use super::folder::{Folder, write_whole};
use super::index::Index;
use super::journal::{Event, Journal};
use super::manifest::{self, Manifest, Part};
use super::plan::{KeySource, Slot, TrialPlan};
use super::record::{Ending, RunRecord};
use super::source::{Material, Source};
use super::staff::Staff;
use crate::base::text;
use crate::input::corpus::refuse_reachable;
use crate::plan::cost::Prices;
use crate::plan::experiment::{Experiment, Point};
use crate::scoring::analysis;
use crate::scoring::stats;

/// Where a new run puts things.
pub struct Setup {
    pub out: PathBuf,
    pub inbox: Option<PathBuf>,
    pub keys: Option<PathBuf>,
    pub part: Option<Part>,
    /// A folder of replies that are used again for unchanged tasks.
    pub reuse: Option<PathBuf>,
}

pub struct Writer {
    folder: Folder,
    manifest: Manifest,
    /// The manifest's experiment, with its paths located and this invocation's limits.
    experiment: Experiment,
    journal: Journal,
    staff: Staff,
    source: Option<Source>,
    reuse: Option<PathBuf>,
    noticed: HashSet<String>,
    /// The material of the next trial, and its stored form once every trial can share that.
    next: Option<Material>,
    shared: Option<TrialPlan>,
}

impl Writer {
    /// Checks everything that can be checked before it makes the folder.
    pub fn create(experiment: Experiment, source: Source, setup: Setup) -> Result<Self> {
        Folder::ensure_unused(&setup.out, "--out")?;
        let slots = Slot::all(&experiment, setup.part);
        let first = slots
            .first()
            .context("this part has no trial; use fewer parts")?;
        let keys = experiment
            .has_fresh_corpora()
            .then(|| setup.keys.clone().unwrap_or_else(|| beside(&setup.out)));
        let inbox = setup
            .inbox
            .clone()
            .unwrap_or_else(|| setup.out.join("inbox"));
        check_places(&experiment, &setup.out, &inbox, keys.as_deref())?;
        crate::workflow::review::Verdicts::load(experiment.verdicts_file())?;
        let prices = Prices::load(experiment.prices.as_deref())?;
        let priced = experiment.models().into_iter();
        let priced: BTreeMap<_, _> = priced
            .filter_map(|model| Some((model.clone(), prices.get(&model)?.clone())))
            .collect();
        let staff = Staff::hire(&experiment, &priced, &inbox)?;
        let next = Some(source.material(&experiment, first)?);

        let folder = Folder::create(&setup.out)?;
        let journal = Journal::lock(&folder.journal())?;
        let manifest = Manifest {
            version: manifest::VERSION,
            fanaudit: env!("CARGO_PKG_VERSION").to_owned(),
            date: jiff::Timestamp::now().strftime("%Y-%m-%d").to_string(),
            started_in: manifest::way_between(&folder.path, Path::new("."))?,
            experiment: experiment.clone(),
            part: setup.part,
            inbox: setup.inbox,
            keys,
            reuse: setup.reuse.clone(),
            inputs: source.inputs(),
            prices_date: prices.date_for(&experiment.models()),
            prices: priced,
        };
        folder.write_manifest(&manifest)?;
        Ok(Self {
            folder,
            manifest,
            experiment,
            journal,
            staff,
            source: Some(source),
            reuse: setup.reuse,
            noticed: HashSet::new(),
            next,
            shared: None,
        })
    }

    /// `adjust` may change limits and the server's address, for this invocation only.
    pub fn resume(path: &Path, adjust: impl FnOnce(&mut Experiment)) -> Result<Self> {
        let (folder, manifest) = Folder::open(path)?;
        let journal = Journal::lock(&folder.journal())?;
        journal.drop_torn_end(Index::read(&folder)?.whole_length)?;
        let mut experiment = manifest.located_experiment(path);
        adjust(&mut experiment);
        experiment.check_limits()?;
        experiment.check_base_url()?;
        manifest.inputs.check_unchanged(&experiment)?;
        let inbox = manifest
            .inbox
            .as_ref()
            .map(|typed| manifest.locate(path, typed));
        let staff = Staff::hire(
            &experiment,
            &manifest.prices,
            &inbox.unwrap_or(path.join("inbox")),
        )?;
        let reuse = (manifest.reuse.as_ref()).map(|typed| manifest.locate_output(path, typed));
        Ok(Self {
            folder,
            manifest,
            experiment,
            journal,
            staff,
            source: None,
            reuse,
            noticed: HashSet::new(),
            next: None,
            shared: None,
        })
    }

    /// What `lint` and `verify` said of a new run's first corpus.
    pub fn gates(&self) -> Option<&crate::plan::agent::Gates> {
        Some(&self.next.as_ref()?.gates)
    }

    /// Plans and spends until the run is done or cannot go on, and says which.
    pub fn finish(mut self) -> Result<bool> {
        let mut index = Index::read(&self.folder)?;
        if !self.experiment.is_adaptive() && index.planned_trials == 0 {
            self.plan(
                &index,
                Slot::all(&self.experiment, self.manifest.part),
                self.experiment.trials,
            )?;
            index = Index::read(&self.folder)?;
        }
        loop {
            let planned = index.planned_trials;
            let stop = engine::spend(
                &self.folder,
                &self.journal,
                &self.experiment,
                &self.staff,
                self.reuse.as_deref(),
                index,
            )?;
            if let Some(halt) = stop {
                self.explain(&halt);
                return Ok(false);
            }
            if planned >= self.experiment.trials {
                return Ok(true);
            }
            let round = self.adaptive_round(planned + 1)?;
            self.plan(&Index::read(&self.folder)?, round, planned + 1)?;
            index = Index::read(&self.folder)?;
        }
    }

    fn explain(&self, halt: &Halt) {
        let resume = format!("fanaudit resume {}", self.folder.path.display());
        let message = match halt {
            Halt::Interrupted => format!("interrupted; go on with `{resume}`"),
            Halt::Budget(why) => {
                format!("{why}; raise the limit with `{resume}` and --max-usd or --max-tokens")
            }
            Halt::Failed(why) => format!("{why}\nMend that, then go on with `{resume}`"),
            Halt::Awaiting(count) => format!(
                "{count} packets await a reply in {}; save one beside each, then run `{resume}`",
                self.staff.inbox.display()
            ),
        };
        text::tell(&format!("stopped: {message}"));
    }

    /// The points at which the crossover of some arm is least certain.
    fn adaptive_round(&self, number: u32) -> Result<Vec<Slot>> {
        let mut slots = Slot::round(&self.experiment, number);
        if number == 1 {
            return Ok(slots);
        }
        let run = super::load(std::slice::from_ref(&self.folder.path), None)?.remove(0);
        let value = |slot: &Slot| match slot.point {
            Some(Point::Size(value) | Point::Rules(value)) => value as f64,
            _ => 1.0,
        };
        let Some(base) = analysis::baseline(&run.experiment) else {
            return Ok(slots);
        };
        let comparable = slots
            .iter()
            .filter(|slot| can_compare_at(&run, slot, &base.name));
        let axis: Vec<f64> = comparable.map(value).collect();
        let rivals = run
            .experiment
            .arms
            .iter()
            .filter(|arm| arm.uses_model() && arm.name != base.name);
        let wanted: Vec<f64> = rivals
            .map(|rival| analysis::paired_trials(&run, &rival.name, &base.name))
            .flat_map(|trials| stats::next_points(&trials, &axis, run.experiment.margin))
            .collect();
        let chosen = if wanted.is_empty() { axis } else { wanted };
        slots.retain(|slot| chosen.contains(&value(slot)));
        Ok(slots)
    }

    fn plan(&mut self, index: &Index, slots: Vec<Slot>, up_to: u32) -> Result<()> {
        let done: HashSet<String> = index.trials.iter().map(|trial| trial.slot.id()).collect();
        for slot in slots.iter().filter(|slot| !done.contains(&slot.id())) {
            let plan = self.plan_trial(slot)?;
            self.journal.append(&Event::Trial(plan))?;
        }
        self.journal.append(&Event::Planned { trials: up_to })
    }

    fn plan_trial(&mut self, slot: &Slot) -> Result<TrialPlan> {
        let arms = &self.experiment.arms;
        if let Some(shared) = &self.shared {
            return shared.for_slot(slot, arms, shared.key.clone());
        }
        let material = match (self.next.take(), &mut self.source) {
            (Some(material), _) => material,
            (None, Some(source)) => source.material(&self.experiment, slot)?,
            (None, source) => source
                .insert(Source::open(&self.experiment)?)
                .material(&self.experiment, slot)?,
        };
        for notice in material
            .notices
            .iter()
            .filter(|&notice| self.noticed.insert(notice.clone()))
        {
            text::tell(&format!("note: {notice}"));
        }
        let key = self.keep_key(&material, slot)?;
        let plan =
            TrialPlan::store(&self.folder, arms, &material, slot)?.for_slot(slot, arms, key)?;
        self.shared = (!self.experiment.has_fresh_corpora()).then(|| plan.clone());
        Ok(plan)
    }

    fn keep_key(&self, material: &Material, slot: &Slot) -> Result<KeySource> {
        let Some(key) = &material.key else {
            return Ok(KeySource::None);
        };
        let toml = key.to_toml();
        let path = match (&self.manifest.keys, &self.manifest.experiment.key) {
            (Some(typed), _) => {
                let (keys, name) = (
                    self.manifest.locate(&self.folder.path, typed),
                    slot.id() + ".toml",
                );
                std::fs::create_dir_all(&keys)
                    .with_context(|| format!("cannot create {}", keys.display()))?;
                write_whole(&keys.join(&name), &toml)?;
                typed.join(name)
            }
            (None, Some(typed)) => typed.clone(),
            (None, None) => return Ok(KeySource::Builtin),
        };
        Ok(KeySource::File {
            path,
            hash: text::sha256(toml),
            recipe: material.recipe.clone(),
        })
    }
}

/// Whether the prompts of the baseline and of some rival have ever both fitted at this point.
fn can_compare_at(run: &RunRecord, slot: &Slot, base: &str) -> bool {
    run.trials
        .iter()
        .filter(|trial| trial.point == slot.point)
        .any(|trial| {
            let fitted = trial.arms.iter().filter(|arm| {
                arm.model.is_some()
                    && arm
                        .agents
                        .iter()
                        .all(|agent| agent.ending != Ending::PromptTooLong)
            });
            let (bases, rivals): (Vec<_>, Vec<_>) = fitted.partition(|arm| arm.arm.name == base);
            !bases.is_empty() && !rivals.is_empty()
        })
}

/// `RUN.keys`, next to the run folder.
fn beside(out: &Path) -> PathBuf {
    let mut path = out.components().collect::<PathBuf>().into_os_string();
    path.push(".keys");
    path.into()
}

/// Keeps keys out of every folder that an auditor or a reader of the run is handed.
fn check_places(
    experiment: &Experiment,
    out: &Path,
    inbox: &Path,
    keys: Option<&Path>,
) -> Result<()> {
    if let Some(keys) = keys {
        Folder::ensure_unused(keys, "--keys")?;
        experiment
            .root()
            .map_or(Ok(()), |root| refuse_reachable(root, keys))?;
    }
    let Some(secret) = keys.or(experiment.key.as_deref()) else {
        return Ok(());
    };
    for (folder, name) in [(out, "the run folder"), (inbox, "the inbox")] {
        let is_inside = std::path::absolute(secret)?.starts_with(std::path::absolute(folder)?);
        ensure!(
            !is_inside && (!folder.exists() || refuse_reachable(folder, secret).is_ok()),
            "{} is inside {name}, where an auditor could read it",
            secret.display()
        );
    }
    if let Some(root) = experiment.root() {
        for folder in [out, inbox] {
            ensure!(
                refuse_reachable(root, folder).is_ok(),
                "{} is inside the corpus, so the run would change it; choose another folder",
                folder.display()
            );
        }
    }
    Ok(())
}
