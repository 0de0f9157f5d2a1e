//! Has a run's faults judged, once its arms are done.

mod order;
mod saved;

use std::collections::HashSet;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{ActiveRun, read_one, verdicts_file};
use crate::base::random::Random;
use crate::input::merge::Identity;
use crate::input::pool::Fault;
use crate::plan::stage::Inputs;
use crate::plan::stage::judge::{self, Judge, controls};
use crate::record::run::RunRecord;
use crate::record::trial_plan::RunStage;
use crate::workflow::review::{Judging, Rulings, STAGE_PREFIX};
use saved::Saved;

/// Judges those of the faults that `choose` picks which have no verdict yet, and saves the rulings
/// for later runs. Says whether every judge has ended.
pub fn judge(active: &ActiveRun, choose: impl Fn(&RunRecord) -> Vec<&Fault>) -> Result<bool> {
    let Some(model) = active.experiment.source.judge().map(str::to_owned) else {
        return Ok(true);
    };
    let mut run = read_one(active.path())?;
    let saved = Saved::beside(&verdicts_file(active.path())?, &model);
    if plan(active, &run, choose(&run), &model, &saved)? {
        run = read_one(active.path())?;
    }
    let whole = run.largest_trial().context("the run has no trial")?;
    for (stage, judging) in Judging::all_of(&run)? {
        let corpus = &judging.corpus(&run);
        let inputs = Inputs {
            corpus,
            checklist: &whole.checklist,
            identity: Identity::Fault,
        };
        let tasks = &judge::tasks(&judging.batches);
        if !active.run_stage(RunStage {
            id: &stage.id,
            stage: &Judge::default(),
            tasks,
            inputs,
        })? {
            return Ok(false);
        }
    }
    saved.add(
        &Rulings::of(&read_one(active.path())?)?.fresh,
        &whole.corpus,
    )?;
    Ok(true)
}

/// Plans a judging of the faults that none has had, and says whether there are any.
fn plan(
    active: &ActiveRun,
    run: &RunRecord,
    mut faults: Vec<&Fault>,
    model: &str,
    saved: &Saved,
) -> Result<bool> {
    let earlier = Judging::all_of(run)?;
    let claims = earlier.iter().flat_map(|(_, it)| {
        (it.batches.iter().flatten()).chain(it.reused.iter().map(|(claim, _)| claim))
    });
    let handed_over: HashSet<_> = claims.flatten().collect();
    faults.retain(|fault| {
        fault.reviewed.is_none() && !fault.findings.iter().any(|it| handed_over.contains(it))
    });
    let Some(whole) = run.largest_trial().filter(|_| !faults.is_empty()) else {
        return Ok(false);
    };
    let id = format!("{STAGE_PREFIX}{}", earlier.len() + 1);
    let mut random = Random::new(run.experiment.seed, &id);
    let (reused, open) = saved.sort_out(
        faults.iter().map(|it| it.findings.clone()).collect_vec(),
        &whole.corpus,
    )?;
    let mut batches = order::batches(
        open,
        judge::batch_size(&active.models.limits(model)?),
        &whole.corpus,
        &mut random,
    );
    let controls = controls::mix_in(&mut batches, &whole.corpus, &mut random)?;
    active.plan_stage(
        &id,
        model,
        &judge::tasks(&batches),
        &Judging {
            batches,
            controls,
            reused,
        },
    )?;
    Ok(true)
}
