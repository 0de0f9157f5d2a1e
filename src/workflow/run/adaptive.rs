//! Choosing the points of an adaptive sweep's next round.

use crate::plan::slot::Slot;
use crate::record::run::{Ending, RunRecord};
use crate::scoring::{analysis, stats};

/// Of `slots`, the points at which the crossover of some arm is least certain.
pub fn least_certain(mut slots: Vec<Slot>, run: &RunRecord) -> Vec<Slot> {
    let value = |slot: &Slot| (slot.point.as_ref().and_then(analysis::axis_value)).unwrap_or(1.0);
    let Some(base) = analysis::baseline(&run.experiment) else {
        return slots;
    };
    let comparable = slots
        .iter()
        .filter(|slot| can_compare_at(run, slot, &base.name));
    let axis: Vec<f64> = comparable.map(value).collect();
    let rivals = run
        .experiment
        .arms
        .iter()
        .filter(|arm| arm.uses_model() && arm.name != base.name);
    let wanted: Vec<f64> = rivals
        .map(|rival| analysis::paired_trials(run, &rival.name, &base.name))
        .flat_map(|trials| {
            stats::next_points(&trials, &axis, analysis::sweep_thresholds(&run.experiment))
        })
        .collect();
    let chosen = if wanted.is_empty() { axis } else { wanted };
    slots.retain(|slot| chosen.contains(&value(slot)));
    slots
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
