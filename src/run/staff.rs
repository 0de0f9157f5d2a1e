//! The models of a run, each with its provider, price and limits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::engine::provider::{self, Connection, Provider, Traits};
use crate::plan::agent::Limits;
use crate::plan::cost::Price;
use crate::plan::experiment::Experiment;

pub struct Staff {
    pub models: BTreeMap<String, Model>,
    pub inbox: PathBuf,
}

pub struct Model {
    /// Every setting that shapes a reply, beside the prompt.
    pub fingerprint: serde_json::Value,
    pub provider: Arc<dyn Provider>,
    pub traits: Traits,
    pub price: Option<Price>,
    pub limits: Limits,
}

impl Staff {
    pub fn hire(
        experiment: &Experiment,
        prices: &BTreeMap<String, Price>,
        inbox: &Path,
    ) -> Result<Self> {
        let mut models = BTreeMap::new();
        for name in experiment.models() {
            let (traits, price) = (provider::traits(&name)?, prices.get(&name).cloned());
            refuse_unpriced_cap(experiment, &name, price.as_ref())?;
            let provider = provider::connect(&Connection {
                model: name.clone(),
                base_url: experiment.base_url.clone(),
                effort: experiment.effort.clone(),
                window: experiment.window,
                timeout: Duration::from_secs(experiment.timeout_seconds),
                max_turns: experiment.max_turns,
                inbox: inbox.to_owned(),
            })?;
            let limits = experiment.limits(&traits, price.as_ref());
            // Some such servers ignore the model's name, so only the address tells them apart.
            let server = experiment
                .base_url
                .as_ref()
                .filter(|_| name.starts_with("compat/"));
            let fingerprint = serde_json::json!([
                name,
                server,
                experiment.effort,
                experiment.max_output_tokens
            ]);
            models.insert(
                name,
                Model {
                    fingerprint,
                    provider,
                    traits,
                    price,
                    limits,
                },
            );
        }
        Ok(Self {
            models,
            inbox: inbox.to_owned(),
        })
    }

    pub fn default_jobs(&self) -> usize {
        self.models
            .values()
            .map(|model| model.traits.default_jobs)
            .min()
            .unwrap_or(1)
    }
}

pub fn refuse_unpriced_cap(
    experiment: &Experiment,
    model: &str,
    price: Option<&Price>,
) -> Result<()> {
    if experiment.max_usd.is_some() && price.is_none() {
        bail!(
            "--max-usd (or `max_usd` in a file) cannot be kept, since the price of {model} is unknown; \
             give it with --prices FILE, or use --max-tokens"
        );
    }
    Ok(())
}

impl Experiment {
    pub fn limits(&self, traits: &Traits, price: Option<&Price>) -> Limits {
        Limits {
            window: self
                .window
                .or(price.and_then(|price| price.window))
                .or(traits.default_window),
            max_output_tokens: self.max_output_tokens,
            max_turns: self.max_turns,
            max_findings: self.max_findings,
            on_full_window: self.on_full_window,
        }
    }
}
