//! Creating a run folder, or opening one to go on with it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{ActiveRun, places, raise, reopen};
use crate::base::text;
use crate::engine::Models;
use crate::input::gate;
use crate::input::verdicts::{self, Verdicts};
use crate::plan::experiment::{Experiment, Purpose, Spending};
use crate::plan::model::ModelDefaults;
use crate::plan::slot::{Part, Slot};
use crate::plan::source::OpenSource;
use crate::record::folder::Folder;
use crate::record::index::Index;
use crate::record::journal::Journal;
use crate::record::manifest::{self, Manifest};
use crate::record::reopening::Raised;

/// Where a new run puts things.
pub struct Setup {
    pub out: PathBuf,
    pub inbox: Option<PathBuf>,
    pub keys: Option<PathBuf>,
    pub part: Option<Part>,
    /// A folder of replies that are used again for unchanged tasks.
    pub reuse: Option<PathBuf>,
}

impl ActiveRun {
    /// Checks everything that can be checked before it makes the folder.
    pub fn create(experiment: Experiment, source: OpenSource, setup: Setup) -> Result<Self> {
        Folder::ensure_unused(&setup.out, "--out")?;
        let slots = Slot::all(&experiment, setup.part);
        let first = slots
            .first()
            .context("this part has no trial; use fewer parts")?;
        let keys = experiment.source.is_fresh_in_each_trial().then(|| {
            setup
                .keys
                .clone()
                .unwrap_or_else(|| manifest::keys_beside(&setup.out))
        });
        let inbox = setup
            .inbox
            .clone()
            .unwrap_or_else(|| setup.out.join("inbox"));
        places::check(&experiment, &setup.out, &inbox, keys.as_deref())?;
        Verdicts::load(verdicts::file_or_default(experiment.verdicts.as_deref()))?;
        let prices = experiment.prices()?;
        let priced = experiment.models().into_iter();
        let priced: BTreeMap<_, _> = priced
            .filter_map(|model| Some((model.clone(), prices.get(&model)?.clone())))
            .collect();
        let defaults =
            |model: String| (model.clone(), ModelDefaults::of(&model, priced.get(&model)));
        let model_defaults = experiment.models().into_iter().map(defaults).collect();
        let models = Models::connect(&experiment, &priced, &model_defaults, &inbox)?;
        for warning in prices.warnings(&experiment.models()) {
            text::warn(&warning);
        }
        let material = source.material(&experiment, first)?;
        if experiment.arms.iter().any(|arm| !arm.uses_model()) {
            gate::refuse_unstated_rules(&material.checklist)?;
        }
        let next = Some(material);

        let folder = Folder::create(&setup.out)?;
        let journal = Journal::lock(&folder.journal())?;
        let manifest = Manifest {
            version: manifest::VERSION,
            fanaudit: env!("CARGO_PKG_VERSION").to_owned(),
            date: jiff::Timestamp::now().strftime("%Y-%m-%d").to_string(),
            started_in: manifest::way_between(&folder.path, Path::new("."))?,
            experiment: experiment.clone().into(),
            purpose: experiment.source.purpose(),
            part: setup.part,
            inbox: setup.inbox,
            keys,
            reuse: setup.reuse.clone(),
            // A fix goes on when notes change, and leaves the faults in them.
            inputs: match experiment.source.purpose() {
                Purpose::Fix => Default::default(),
                _ => source.hashes(),
            },
            prices_date: prices.date_for(&experiment.models()),
            prices: priced,
            model_defaults,
        };
        folder.write_manifest(&manifest)?;
        Ok(Self {
            folder,
            manifest,
            experiment,
            journal,
            models,
            source: Some(source),
            reuse: setup.reuse,
            key: None,
            noticed: HashSet::new(),
            next,
            shared: None,
        })
    }

    /// What `adjust` changes holds for this invocation only, and what `asked` raises from now on.
    pub fn resume(path: &Path, asked: Raised, adjust: impl FnOnce(&mut Spending)) -> Result<Self> {
        let (folder, manifest) = Folder::open(path)?;
        let journal = Journal::lock(&folder.journal())?;
        let index = Index::read(&folder)?;
        journal.drop_torn_end(index.whole_length)?;
        let mut experiment = manifest.located_experiment(path)?;
        index.raised.apply(&mut experiment);
        let timeout_so_far = experiment.spending.timeout_seconds;
        adjust(&mut experiment.spending);
        let mut so_far = experiment.clone();
        so_far.spending.timeout_seconds = timeout_so_far;
        asked.apply(&mut experiment);
        experiment.check_limits()?;
        experiment.check_base_url()?;
        let first = index.trials.first();
        let checklist = first
            .map(|trial| folder.get(&trial.checklist))
            .transpose()?;
        (manifest.inputs).check_unchanged(&experiment.source, checklist.as_ref())?;
        let inbox = manifest
            .inbox
            .as_ref()
            .map(|typed| manifest.locate(path, typed));
        let inbox = inbox.unwrap_or(path.join("inbox"));
        let connect = |experiment| {
            Models::connect(
                experiment,
                &manifest.prices,
                &manifest.model_defaults,
                &inbox,
            )
        };
        let models = connect(&experiment)?;
        if asked != Raised::default()
            && let Some(reopening) = raise::of_limits(asked, &so_far, &connect(&so_far)?, &index)?
        {
            reopen(&journal, reopening)?;
        }
        let reuse = (manifest.reuse.as_ref()).map(|typed| manifest.locate_output(path, typed));
        Ok(Self {
            folder,
            manifest,
            experiment,
            journal,
            models,
            source: None,
            reuse,
            key: None,
            noticed: HashSet::new(),
            next: None,
            shared: None,
        })
    }
}
