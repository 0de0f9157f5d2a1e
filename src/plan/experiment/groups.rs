//! Settings that belong together. In a file they all stand at the top level.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::plan::agent::{Access, Limits, OnFullWindow};
use crate::plan::cost::Price;
use crate::plan::model::{ModelDefaults, Tokenizer, Traits};

/// How the agents of every arm work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentSettings {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub access: Access,
    pub stance: Option<String>,
    pub window: Option<u64>,
    pub max_output_tokens: Option<u64>,
    pub bytes_per_token: Option<f64>,
    pub max_turns: u32,
    /// The most findings that an agent is asked to report for each rule.
    pub max_findings: Option<usize>,
    pub on_full_window: OnFullWindow,
    /// Adds to and overrides the built-in prices.
    pub prices: Option<PathBuf>,
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self {
            model: None,
            effort: None,
            access: Access::Inline,
            stance: None,
            window: None,
            max_output_tokens: None,
            bytes_per_token: None,
            max_turns: 60,
            max_findings: None,
            on_full_window: OnFullWindow::Fail,
            prices: None,
        }
    }
}

impl AgentSettings {
    pub fn limits(&self, model: &str, price: Option<&Price>) -> anyhow::Result<Limits> {
        let defaults = ModelDefaults::of(model, price);
        Ok(self.limits_over(defaults, &crate::plan::model::traits(model)?, price))
    }

    pub fn limits_over(
        &self,
        defaults: ModelDefaults,
        traits: &Traits,
        price: Option<&Price>,
    ) -> Limits {
        let tokenizer = (self.bytes_per_token).map_or(defaults.tokenizer, Tokenizer::new);
        let window =
            (self.window.or(price.and_then(|price| price.window))).or(traits.default_window);
        let longest_prompt = (traits.max_prompt_bytes)
            .filter(|_| self.access == Access::Inline)
            .map(|bytes| tokenizer.tokens_in(bytes));
        Limits {
            window: window.into_iter().chain(longest_prompt).min(),
            max_output_tokens: (self.max_output_tokens).unwrap_or(defaults.max_output_tokens),
            tokenizer,
            max_turns: self.max_turns,
            max_findings: self.max_findings,
            on_full_window: self.on_full_window,
        }
    }
}

/// How calls are made. It does not bear on what is measured, so `resume` may change it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    pub base_url: Option<String>,
    /// Each is `NAME=VARIABLE`.
    pub headers: Vec<String>,
    pub jobs: Option<usize>,
    pub retries: u32,
    pub timeout_seconds: u64,
    pub max_usd: Option<f64>,
    pub max_tokens: Option<u64>,
}

impl Default for Spending {
    fn default() -> Self {
        Self {
            base_url: None,
            headers: Vec::new(),
            jobs: None,
            retries: 6,
            timeout_seconds: 900,
            max_usd: None,
            max_tokens: None,
        }
    }
}

impl Spending {
    pub fn refuse_unpriced_cap(&self, model: &str, price: Option<&Price>) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.max_usd.is_none() || price.is_some(),
            "--max-usd (or `max_usd` in a file) cannot be kept, since the price of {model} is unknown; \
             leave the cap out, use --max-tokens, or give the price with --prices FILE"
        );
        Ok(())
    }
}

/// What an arm must do to pay. It is set before the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Thresholds {
    /// The gain in semantic recall that would be worth having.
    pub margin: f64,
    /// The share of what an arm adds to the baseline's findings that must be right.
    #[serde(deserialize_with = "read_min_precision")]
    pub min_precision: f64,
    /// The most that an extra hit may cost.
    pub max_usd_per_hit: Option<f64>,
}

impl Thresholds {
    pub fn check_min_precision(share: f64) -> anyhow::Result<f64> {
        anyhow::ensure!(
            (0.0..=1.0).contains(&share),
            "min_precision is a share of findings, from 0 to 1"
        );
        Ok(share)
    }
}

fn read_min_precision<'de, D: serde::Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    Thresholds::check_min_precision(f64::deserialize(from)?).map_err(serde::de::Error::custom)
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            margin: 0.1,
            min_precision: 0.5,
            max_usd_per_hit: None,
        }
    }
}
