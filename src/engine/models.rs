//! The models of a run, each with its provider, price and limits.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::excess::{Excess, GATEWAY_FEE};
use super::provider::{self, Connection, Provider};
use crate::plan::agent::Limits;
use crate::plan::cost::{Day, Price};
use crate::plan::experiment::Experiment;
use crate::plan::model::{self, ModelDefaults, Traits};

pub struct Models {
    by_name: BTreeMap<String, Model>,
    pub inbox: PathBuf,
}

pub struct Model {
    /// Every setting that shapes a reply, beside the prompt.
    pub fingerprint: serde_json::Value,
    pub provider: Arc<dyn Provider>,
    pub traits: Traits,
    price: Option<Price>,
    pub limits: Limits,
    pub(super) excess: Excess,
    /// The user has been told that its tokens are smaller than estimated.
    pub(super) is_estimate_corrected: Cell<bool>,
}

impl Model {
    pub fn price_on(&self, day: Day) -> Option<Price> {
        self.price.as_ref().map(|price| price.on(day))
    }
}

impl Models {
    pub fn connect(
        experiment: &Experiment,
        prices: &BTreeMap<String, Price>,
        defaults: &BTreeMap<String, ModelDefaults>,
        inbox: &Path,
    ) -> Result<Self> {
        let mut models = BTreeMap::new();
        for name in experiment.models() {
            let (traits, price) = (model::traits(&name)?, prices.get(&name).cloned());
            experiment
                .spending
                .refuse_unpriced_cap(&name, price.as_ref())?;
            let provider = provider::connect(&Connection {
                model: name.clone(),
                base_url: experiment.spending.base_url.clone(),
                headers: experiment.spending.headers.clone(),
                effort: experiment.agents.effort.clone(),
                window: experiment.agents.window,
                timeout: Duration::from_secs(experiment.spending.timeout_seconds),
                max_turns: experiment.agents.max_turns,
                inbox: inbox.to_owned(),
            })?;
            let defaults = *defaults.get(&name).unwrap_or(&ModelDefaults::UNRECORDED);
            let limits = (experiment.agents).limits_over(defaults, &traits, price.as_ref());
            // Some such servers ignore the model's name, so only the address tells them apart.
            let server = experiment
                .spending
                .base_url
                .as_ref()
                .filter(|_| name.starts_with("compat/"));
            let fingerprint = serde_json::json!([
                name,
                server,
                experiment.agents.effort,
                limits.max_output_tokens
            ]);
            let excess = Excess::new(server.map_or(1.0, |_| GATEWAY_FEE));
            models.insert(
                name,
                Model {
                    fingerprint,
                    provider,
                    traits,
                    price,
                    limits,
                    excess,
                    is_estimate_corrected: Cell::new(false),
                },
            );
        }
        Ok(Self {
            by_name: models,
            inbox: inbox.to_owned(),
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Model> {
        self.by_name.values()
    }

    pub fn get(&self, name: &str) -> Option<&Model> {
        self.by_name.get(name)
    }

    pub fn limits(&self, name: &str) -> Result<Limits> {
        let model = self
            .get(name)
            .ok_or_else(|| anyhow::anyhow!("the run has no model {name}"))?;
        Ok(model.limits)
    }

    pub fn default_jobs(&self) -> usize {
        self.by_name
            .values()
            .map(|model| model.traits.default_jobs)
            .min()
            .unwrap_or(1)
    }
}
