//! `doctor`: a few small calls that try what a run relies on.

mod checks;
mod requests;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::budget::most_tokens;
use super::models::{Model, Models};
use super::provider::FirstOutput;
use crate::base::number::dollars;
use crate::plan::cost::{Day, Price, Tokens, Usage};
use crate::plan::experiment::Experiment;
use crate::plan::model::{self, Failure, FailureKind, ModelDefaults, Reply, Request};
use crate::plan::model::{Service, ToolResult, Traits, Turn};
pub use checks::{Check, Status};
use requests::Requests;

/// The least that OpenAI caches, and enough for most others.
const USUAL_CACHED_TOKENS: u64 = 1_024;
const EXPECTED_REPLY_TOKENS: u64 = 150;
/// One for each optional field that a server may refuse.
const RETRIES: u32 = 4;
const LONGEST_WAIT_MS: u64 = 5_000;

/// The calls to make. Quoting them needs no key.
pub struct Doctor {
    name: String,
    traits: Traits,
    price: Option<Price>,
    requests: Requests,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Quote {
    pub calls: usize,
    pub prompt_tokens: u64,
    pub usd: Option<f64>,
    /// With no cache, and every reply at its limit.
    pub high_usd: Option<f64>,
}

#[derive(Serialize)]
pub struct Examined {
    pub checks: Vec<Check>,
    /// `None` where some call's are unknown.
    pub tokens: Option<Tokens>,
    pub usd: Option<f64>,
}

impl Doctor {
    pub fn new(experiment: &Experiment) -> Result<Self> {
        let name = (experiment.agents.model.clone()).context("name a model with --model")?;
        ensure!(
            model::look_up(&name)?.1 != Service::Inbox,
            "the inbox has no service to try"
        );
        let prices = experiment.prices()?;
        let price = prices.get(&name).cloned();
        experiment
            .spending
            .refuse_unpriced_cap(&name, price.as_ref())?;
        let cached = price.as_ref().and_then(|price| price.min_cache_tokens);
        let limits = experiment.agents.limits(&name, price.as_ref())?;
        let doctor = Self {
            traits: model::traits(&name)?,
            requests: Requests::new(&limits, cached.unwrap_or(USUAL_CACHED_TOKENS))?,
            warnings: prices.warnings(&experiment.models()),
            price: price.map(|price| price.on(Day::today())),
            name,
        };
        if let Some((most, cap)) = doctor.quote().high_usd.zip(experiment.spending.max_usd) {
            ensure!(
                most <= cap,
                "these calls may cost {}, which is over --max-usd",
                dollars(most)
            );
        }
        Ok(doctor)
    }

    /// Sends nothing.
    pub fn connect(&self, experiment: &Experiment) -> Result<Models> {
        let (name, price) = (&self.name, self.price.as_ref());
        let priced = BTreeMap::from_iter(price.map(|price| (name.clone(), price.clone())));
        let defaults = [(name.clone(), ModelDefaults::of(name, price))].into();
        Models::connect(experiment, &priced, &defaults, Path::new(""))
    }

    pub fn quote(&self) -> Quote {
        let Requests { sharing, with_tool } = &self.requests;
        let calls = match self.traits.own_tools {
            true => vec![&sharing[0]],
            false => vec![&sharing[0], &sharing[1], with_tool, with_tool],
        };
        let prompt = |request: &Request| request.tokenizer.tokens_in(request.bytes());
        let sum = |cost: &dyn Fn(&Price, &Request) -> f64| {
            let price = self.price.as_ref()?;
            Some(calls.iter().map(|request| cost(price, request)).sum())
        };
        Quote {
            calls: calls.len(),
            prompt_tokens: calls.iter().map(|request| prompt(request)).sum(),
            usd: sum(&|price, request| {
                price.usd(&Tokens {
                    input: prompt(request),
                    output: EXPECTED_REPLY_TOKENS,
                    ..Tokens::default()
                })
            }),
            high_usd: sum(&|price, request| {
                let most = most_tokens(request);
                // A later turn sends the first reply again.
                let echo = if request.cache_turns { most.output } else { 0 };
                price.ceiling(most.input + echo, most.output)
            }),
        }
    }

    pub fn examine(&self, models: &Models) -> Result<Examined> {
        let model = models.get(&self.name).expect("it was connected");
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let mut billed = Vec::new();
        let checks = runtime.block_on(self.checks(model, &mut billed));
        let mut sum = Tokens::default();
        let is_known = (billed.iter()).all(|usage| usage.inspect(|it| sum += it.tokens).is_some());
        Ok(Examined {
            checks,
            tokens: is_known.then_some(sum),
            usd: (billed.iter())
                .map(|usage| usage.as_ref()?.usd(self.price.as_ref()))
                .sum(),
        })
    }

    async fn checks(&self, model: &Model, billed: &mut Vec<Option<Usage>>) -> Vec<Check> {
        let [first, second] = &self.requests.sharing;
        let reply = match self.call(model, first, billed).await {
            Ok(reply) => reply,
            Err(failure) => return checks::without_a_reply(&failure),
        };
        let mut checks = vec![checks::key(), checks::schema(&reply)];
        if self.traits.own_tools {
            checks.extend(checks::of_a_program());
            return checks;
        }
        let again = self.call(model, second, billed).await;
        let expects_cache = model::Family::of(&self.name) != model::Family::Unknown
            || (self.price.as_ref()).is_some_and(|price| price.cache_read.is_some());
        checks.extend([
            self.try_a_tool(model, billed).await,
            checks::tokens(first, &reply),
            checks::cache(&again, expects_cache),
        ]);
        checks
    }

    async fn try_a_tool(&self, model: &Model, billed: &mut Vec<Option<Usage>>) -> Check {
        let mut request = self.requests.with_tool.clone();
        let asked = self.call(model, &request, billed).await;
        let Some(reply) = asked.as_ref().ok().filter(|it| !it.tool_calls.is_empty()) else {
            return checks::tool_call(&asked, None);
        };
        let results = reply.tool_calls.iter().map(|call| ToolResult {
            id: call.id.clone(),
            name: call.name.clone(),
            content: requests::FILE_TEXT.to_owned(),
            is_error: false,
        });
        let (text, raw) = (reply.text.clone(), reply.raw.clone());
        request.turns = vec![
            Turn::Assistant { text, raw },
            Turn::ToolResults(results.collect()),
        ];
        checks::tool_call(&asked, Some(&self.call(model, &request, billed).await))
    }

    /// Only a call that cost nothing is sent again, so that the quote holds.
    async fn call(
        &self,
        model: &Model,
        request: &Request,
        billed: &mut Vec<Option<Usage>>,
    ) -> Result<Reply, Failure> {
        let mut retries = 0..RETRIES;
        loop {
            let result = model.provider.call(request, &FirstOutput::ignored()).await;
            billed.push(result.as_ref().map_or_else(|it| it.usage, |it| it.usage));
            let wait = match &result {
                Err(failure)
                    if matches!(
                        failure.kind,
                        FailureKind::Transient | FailureKind::Throttled
                    ) && failure.usage == Some(Usage::default()) =>
                {
                    failure.retry_after_ms.unwrap_or(500)
                }
                _ => return result,
            };
            if wait > LONGEST_WAIT_MS || retries.next().is_none() {
                return result;
            }
            tokio::time::sleep(Duration::from_millis(wait)).await;
        }
    }
}
