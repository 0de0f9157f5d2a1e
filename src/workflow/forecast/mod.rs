//! `--dry-run`: what a run would send and cost, and what it could detect.

mod advice;
mod agents;
mod ruling_out;
mod sample;
mod stages;
mod text;

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::base::progress;
use crate::plan::cost::{Prices, Tokens};
use crate::plan::experiment::{Experiment, Sweep};
use crate::plan::slot::{Part, Slot};
use crate::plan::source::OpenSource;
use advice::Power;
use sample::Sample;
pub use stages::of_stages;

/// Later trials are taken to be like these.
const MOST_SAMPLES: u32 = 200;

#[derive(Serialize)]
pub struct Forecast {
    dry_run: bool,
    /// Every figure comes from the length of the text, not from a provider.
    estimated: bool,
    prices_date: String,
    arms: Vec<ArmForecast>,
    #[serde(skip_serializing_if = "Option::is_none")]
    judge: Option<Bill>,
    pub total: Bill,
    power: Option<Power>,
    assumptions: Vec<String>,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct ArmForecast {
    name: String,
    #[serde(flatten)]
    bill: Bill,
}

#[derive(Clone, Copy, Serialize)]
pub struct Bill {
    agents: u64,
    /// Agents whose prompt cannot fit. They are sent nothing.
    too_long: u64,
    /// Agents with tools whose window would fill before they have read everything.
    window_filled: u64,
    pub calls: u64,
    pub tokens: Tokens,
    pub usd: Option<f64>,
    /// With the largest tokens, and replies of next to nothing.
    pub low_usd: Option<f64>,
    /// With the smallest tokens, no cache, and every reply at its limit.
    pub high_usd: Option<f64>,
    /// The most tokens and dollars that a cap sets aside for any one call.
    #[serde(skip)]
    reserve: (u64, f64),
}

impl Bill {
    pub const NOTHING: Self = Self {
        agents: 0,
        too_long: 0,
        window_filled: 0,
        reserve: (0, 0.0),
        calls: 0,
        tokens: Tokens {
            input: 0,
            cache_write: 0,
            cache_read: 0,
            output: 0,
        },
        usd: Some(0.0),
        low_usd: Some(0.0),
        high_usd: Some(0.0),
    };

    pub fn add(&mut self, other: &Self) {
        let sum = |a: Option<f64>, b: Option<f64>| Some(a? + b?);
        self.agents += other.agents;
        self.too_long += other.too_long;
        self.window_filled += other.window_filled;
        self.reserve = (
            self.reserve.0.max(other.reserve.0),
            self.reserve.1.max(other.reserve.1),
        );
        self.calls += other.calls;
        self.tokens += other.tokens;
        self.usd = sum(self.usd, other.usd);
        self.low_usd = sum(self.low_usd, other.low_usd);
        self.high_usd = sum(self.high_usd, other.high_usd);
    }
}

/// One trial at every point.
struct Round {
    bill: Bill,
    /// For each point, each arm's part of `bill`.
    parts: Vec<Vec<Bill>>,
    /// That of the last point, whose corpus is the largest.
    judge: Option<Bill>,
    sample: Option<Sample>,
    warnings: Vec<String>,
}

impl Round {
    fn first(experiment: &Experiment, source: &OpenSource, prices: &Prices) -> Result<Self> {
        Self::numbered(1, experiment, source, prices)
    }

    fn numbered(
        number: u32,
        experiment: &Experiment,
        source: &OpenSource,
        prices: &Prices,
    ) -> Result<Self> {
        let mut round = Self {
            bill: Bill::NOTHING,
            parts: Vec::new(),
            judge: None,
            sample: None,
            warnings: Vec::new(),
        };
        for slot in Slot::round(experiment, number) {
            let material = source.material(experiment, &slot)?;
            round.warnings.extend(material.notices.iter().cloned());
            let mut parts = vec![Bill::NOTHING; experiment.arms.len()];
            let mut fitting = HashMap::new();
            for (arm, bill) in experiment.arms.iter().zip(&mut parts) {
                let Some(model) = experiment.model_for(arm, slot.point.as_ref()) else {
                    continue;
                };
                let forecaster =
                    agents::Forecaster::new(experiment, &material, model, prices.get(model))?;
                *bill = forecaster.bill(arm);
                if bill.too_long > 0 {
                    let shards = *(fitting.entry(model))
                        .or_insert_with(|| advice::fitting_shards(&forecaster));
                    round
                        .warnings
                        .push(advice::on_overflow(&forecaster, arm, &slot, bill, shards));
                }
                if bill.window_filled > 0 {
                    round.warnings.push(format!(
                        "{}: an agent that reads all its files would fill its window and fail; \
                         use --on-full-window compact, or shards",
                        arm.name
                    ));
                }
                round.bill.add(bill);
            }
            if let Some(model) = experiment.source.judge() {
                let forecaster =
                    agents::Forecaster::new(experiment, &material, model, prices.get(model))?;
                round.judge = Some(forecaster.judge_bill());
            }
            round.parts.push(parts);
            round.sample.get_or_insert_with(|| Sample::of(&material));
        }
        Ok(round)
    }
}

/// The trials after the first whose size is their own, which is so for samples of a folder.
fn later_rounds(
    experiment: &Experiment,
    source: &OpenSource,
    prices: &Prices,
) -> Result<Vec<Round>> {
    let is_sampled = matches!(source, OpenSource::Planted { amounts, .. }
        if amounts.docs.is_some() || matches!(experiment.sweep, Some(Sweep::Sizes { .. })));
    // What checks print is a line for each, and running them again would be slow.
    let unchecked = Experiment {
        run_checks: false,
        ..experiment.clone()
    };
    let numbers = (2..=experiment.trials.min(MOST_SAMPLES)).filter(|_| is_sampled);
    (numbers.map(|number| Round::numbered(number, &unchecked, source, prices))).collect()
}

pub fn of(experiment: &Experiment, source: &OpenSource, part: Option<Part>) -> Result<Forecast> {
    let prices = experiment.prices()?;
    let mut warnings = prices.warnings(&experiment.models());
    for model in experiment.models() {
        let price = prices.get(&model);
        experiment.spending.refuse_unpriced_cap(&model, price)?;
        if price.is_none() {
            warnings.push(format!(
                "the price of {model} is unknown; give it with --prices FILE"
            ));
        }
        if experiment.agents.limits(&model, price)?.window.is_none() {
            warnings.push(format!(
                "the window of {model} is unknown, so a prompt may not fit; give it with --window"
            ));
        }
    }
    let _shown = progress::spinner("forecasting");
    let mut rounds = vec![Round::first(experiment, source, &prices)?];
    rounds.extend(later_rounds(experiment, source, &prices)?);
    let overflowing = rounds.iter().find(|round| round.bill.too_long > 0);
    for round in rounds.first().into_iter().chain(overflowing) {
        warnings.extend(round.warnings.iter().cloned());
    }
    let mut bills = vec![Bill::NOTHING; experiment.arms.len()];
    for slot in Slot::all(experiment, part) {
        let round = &rounds[(slot.number as usize - 1) % rounds.len()];
        for (total, bill) in bills.iter_mut().zip(&round.parts[slot.position]) {
            total.add(bill);
        }
    }
    let mut total = Bill::NOTHING;
    let judge = rounds[0].judge;
    bills.iter().chain(&judge).for_each(|bill| total.add(bill));
    warnings.extend(advice::on_budget(experiment, &total));
    let arms = experiment.arms.iter().zip(bills);
    Ok(Forecast {
        dry_run: true,
        estimated: true,
        prices_date: prices.date_for(&experiment.models()),
        arms: arms
            .map(|(arm, bill)| ArmForecast {
                name: arm.name.clone(),
                bill,
            })
            .collect(),
        judge,
        total,
        power: Power::of(experiment, source, &prices, &rounds),
        assumptions: agents::assumptions(experiment, &prices)?,
        warnings: warnings.into_iter().unique().collect(),
    })
}
