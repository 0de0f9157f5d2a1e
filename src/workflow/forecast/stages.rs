//! The forecast of a run whose stages a workflow makes.

use anyhow::Result;

use super::agents::Forecaster;
use super::{ArmForecast, Forecast, advice};
use crate::plan::experiment::Experiment;
use crate::plan::slot::Slot;
use crate::plan::source::OpenSource;
use crate::plan::stage::Stage;

/// Each of `stages` has a row under its name. The experiment's one arm has no task of its own.
pub fn of_stages(
    experiment: &Experiment,
    source: &OpenSource,
    stages: &[(&str, &dyn Stage)],
    assumption: &str,
) -> Result<Forecast> {
    let (mut forecast, arm) = (super::of(experiment, source, None)?, &experiment.arms[0]);
    let Some(model) = experiment.model_for(arm, None) else {
        return Ok(forecast);
    };
    let prices = experiment.prices()?;
    let material = source.material(experiment, &Slot::round(experiment, 1)[0])?;
    let forecaster = Forecaster::new(experiment, &material, model, prices.get(model))?;
    forecast.arms.clear();
    for &(name, stage) in stages {
        let (name, bill) = (name.to_owned(), forecaster.briefed(arm, stage));
        forecast.total.add(&bill);
        forecast.arms.push(ArmForecast { name, bill });
    }
    forecast.assumptions.push(assumption.to_owned());
    (forecast.warnings).extend(advice::on_budget(experiment, &forecast.total));
    Ok(forecast)
}
