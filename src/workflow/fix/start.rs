//! All that a fix decides before it asks a model.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::fault::{Cause, Fault, Outcome, Remedy};
use super::links::{Relink, Relinker};
use super::notes::Notes;
use super::source::Found;
use super::work::{self, CHECKERS, FIXERS, Fixing};
use super::{agents, screen};
use crate::input::edit::Edits;
use crate::plan::arm::{Arm, Kind};
use crate::plan::experiment::{Experiment, Purpose, Settings, SourceSettings};
use crate::plan::fix::batch::{self, DANGLING_LINK, Room};
use crate::plan::fix::fixer::Fix;
use crate::plan::source::{Material, OpenSource};
use crate::record::folder::Folder;
use crate::workflow::audit::create_run;
use crate::workflow::forecast::{self, Forecast};
use crate::workflow::run::{ActiveRun, Setup};

/// Rules whose faults no agent may edit away, and what each needs instead.
const FOR_A_PERSON: [(&str, &str); 5] = [
    ("missing-check", COMMAND),
    ("failing-check", COMMAND),
    ("false-green-check", COMMAND),
    ("orphan-experiment", "It needs a finding note of its own."),
    ("unreadable-note", "The note must first be readable."),
];
const COMMAND: &str = "Only a person writes or changes a check's command.";

/// A fix that is divided, and has sent nothing.
pub struct Prepared {
    experiment: Experiment,
    source: OpenSource,
    fixing: Fixing,
    notes: Notes,
}

impl Prepared {
    /// `adjust` is given the model and spending of `run`. Without a model, only links are mended.
    pub fn new(run: &Path, adjust: impl FnOnce(&mut Settings)) -> Result<Self> {
        let mut found = Found::in_run(run)?;
        let root = (found.experiment.source.root()).context("the run names no corpus")?;
        let flags = Folder::open(run)?.1.inputs.flags;
        let notes = Notes::load(root, &flags, &found.corpus, found.checklist.clone())?;
        let experiment = experiment(&found.experiment, root, adjust)?;
        let prices = experiment.prices()?;
        let limits = (experiment.agents.model.as_ref())
            .map(|model| experiment.agents.limits(model, prices.get(model)));
        let room = limits.transpose()?.as_ref().map(Room::of);

        screen::leave_changed(&mut found.faults, &notes.changed(&Edits::default()));
        screen::leave_settled(&mut found.faults, &notes);
        let relinker = Relinker::new(&notes.audited, root);
        for fault in found.faults.iter_mut().filter(|it| !it.is_left()) {
            decide_without_model(fault, &relinker);
            if room.is_none() && matches!(fault.outcome, Outcome::Open) {
                fault.leave(Cause::NeedsModel, "Give --model, and another --out.");
            }
        }
        screen::leave_overlaps(&mut found.faults);
        let fixers = room.map(|room| agents::for_fixers(&found.faults, &found.corpus, room));
        let material = Material {
            // Its stages make all of its tasks.
            tasks: Some(Vec::new()),
            ..Material::new((*found.corpus).clone(), (*found.checklist).clone())
        };
        Ok(Self {
            experiment,
            source: OpenSource::Fixed(material.into()),
            fixing: Fixing {
                source: work::source_hash(run)?,
                source_folder: dunce::canonicalize(run)?.to_str().map(str::to_owned),
                flags,
                faults: found.faults,
                room,
                batches: fixers.unwrap_or_default(),
                sarif: found.sarif,
            },
            notes,
        })
    }

    pub fn forecast(&self) -> Result<Forecast> {
        let fix = Fix(&self.fixing.batches);
        let assumption = "Every fault gets an edit, and a checker costs what its fixer does.";
        let stages = [(FIXERS, &fix as _), (CHECKERS, &fix as _)];
        forecast::of_stages(&self.experiment, &self.source, &stages, assumption)
    }

    pub fn start(self, setup: Setup) -> Result<ActiveRun> {
        let model = self.experiment.agents.model.clone().unwrap_or_default();
        let mut run = create_run(self.experiment, self.source, setup, &self.notes.root)?;
        // Its one arm has no task, so this only stores the notes and the rules.
        run.finish()?;
        run.plan_stage(
            FIXERS,
            &model,
            &batch::tasks(&self.fixing.batches),
            &self.fixing,
        )?;
        Ok(run)
    }
}

fn experiment(
    earlier: &Experiment,
    root: &Path,
    adjust: impl FnOnce(&mut Settings),
) -> Result<Experiment> {
    let mut settings = Settings {
        source: SourceSettings {
            corpus: Some(root.to_owned()),
            ..SourceSettings::default()
        },
        run_checks: false,
        agents: earlier.agents.clone(),
        spending: earlier.spending.clone(),
        ..Settings::default()
    };
    let models = earlier.arms.iter().map(|arm| earlier.model_for(arm, None));
    settings.agents.model = models.flatten().next().map(str::to_owned);
    adjust(&mut settings);
    let kind = match settings.agents.model {
        Some(_) => Kind::Solo,
        None => Kind::Lint,
    };
    settings.arms = vec![Arm {
        name: "fix".to_owned(),
        ..Arm::of(kind)
    }];
    settings.settle(Purpose::Fix)
}

fn decide_without_model(fault: &mut Fault, relinker: &Relinker) {
    let rule = &*fault.finding.rule;
    if let Some((_, needs)) = FOR_A_PERSON.iter().find(|(id, _)| *id == rule) {
        return fault.leave(Cause::NotAnEdit, *needs);
    } else if rule != DANGLING_LINK {
        return;
    }
    match relinker.relink(&fault.finding) {
        Relink::Obvious(edits, why) => {
            fault.outcome = Outcome::Mended(Remedy {
                edits,
                reason: why.to_owned(),
                evidence: Vec::new(),
            });
        }
        Relink::Near(places) if places.is_empty() => {
            let why = fault.finding.failure_scenario.observed_break.clone();
            fault.leave(Cause::NoTarget, why);
        }
        Relink::Near(places) => {
            let names = places
                .iter()
                .map(|it| format!("{}:{}", it.file, it.line.unwrap_or(1)));
            let hint = format!(
                " Of a like name, and perhaps not meant: {}.",
                names.format(", ")
            );
            fault.finding.failure_scenario.observed_break += &hint;
            fault.finding.related = places;
        }
    }
}
