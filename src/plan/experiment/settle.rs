//! Filling in defaults, and refusing settings that contradict each other, before anything is spent.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{Experiment, Purpose, Settings, Source};
use crate::plan::agent::Access;
use crate::plan::agent::prompt::DEFAULT_STANCE;
use crate::plan::arm::{Arm, Kind};
use crate::plan::model;

const MAX_TRIALS: u32 = 10_000;
const MAX_JOBS: usize = 1024;

impl Settings {
    pub fn settle(mut self, purpose: Purpose) -> Result<Experiment> {
        let source = &mut self.source;
        if self.arms.is_empty() {
            self.arms = match (source.context, purpose) {
                (Some(_), _) => Arm::of_each_policy(),
                (None, Purpose::Audit | Purpose::Fix) => vec![Arm::of(Kind::Solo)],
                (None, Purpose::Measure | Purpose::Compare) => {
                    vec![Arm::of(Kind::Solo), Arm::of(Kind::Panel)]
                }
            };
        }
        Arm::name_all(&mut self.arms);
        source.generate |=
            self.sweep.is_some() && source.plant.is_none() && source.corpus.is_none();
        if source.context.is_none() {
            self.agents
                .stance
                .get_or_insert_with(|| DEFAULT_STANCE.to_owned());
        }
        let experiment = self.parse(purpose)?;
        experiment.check_arms()?;
        experiment.check_limits()?;
        experiment.check_base_url()?;
        Ok(experiment)
    }
}

impl Experiment {
    fn check_arms(&self) -> Result<()> {
        if let Some(name) = self.arms.iter().map(|arm| &arm.name).duplicates().next() {
            bail!("two arms are named `{name}`; give each its own `name`");
        }
        ensure!(
            self.source.purpose() != Purpose::Audit || self.arms.len() == 1,
            "an audit runs one arm, not {}; choose it with --arms, or `report --export-arm`",
            self.arms.len()
        );
        ensure!(
            self.source.purpose() != Purpose::Compare || !self.is_adaptive(),
            "`compare` judges once every trial is done, so its sweep cannot be adaptive"
        );
        let is_context = matches!(self.source, Source::Context(_));
        ensure!(
            !is_context || (self.agents.access == Access::Inline && self.agents.stance.is_none()),
            "the context experiment has its own prompts and tools, so it takes no `access` or `stance`"
        );
        let points = self.points();
        for arm in &self.arms {
            arm.validate()?;
            ensure!(
                self.run_checks || arm.kind != Kind::Prove,
                "the prove arm runs the corpus's commands; leave out --no-checks, or give `audit` --run-checks"
            );
            ensure!(
                !arm.uses_model() || self.model_for(arm, points[0].as_ref()).is_some(),
                "arm `{}` needs a model: name one with --model PROVIDER/NAME",
                arm.name
            );
            ensure!(
                arm.policy.is_some() == is_context,
                "arm `{}`: every arm of the context experiment has a `policy`, and no other does",
                arm.name
            );
        }
        self.models()
            .iter()
            .try_for_each(|model| model::traits(model).map(drop))
    }

    pub fn check_limits(&self) -> Result<()> {
        ensure!(
            (1..=MAX_TRIALS).contains(&self.trials),
            "trials must be from 1 to {MAX_TRIALS}"
        );
        ensure!(
            self.spending
                .jobs
                .is_none_or(|jobs| (1..=MAX_JOBS).contains(&jobs)),
            "jobs must be from 1 to {MAX_JOBS}"
        );
        ensure!(
            (0.0..1.0).contains(&self.thresholds.margin),
            "margin is a share of recall, from 0 to below 1"
        );
        for (setting, usd) in [
            ("max_usd", self.spending.max_usd),
            ("max_usd_per_hit", self.thresholds.max_usd_per_hit),
        ] {
            ensure!(
                usd.is_none_or(|usd| usd.is_finite() && usd >= 0.0),
                "{setting} must be a number of dollars, not below 0"
            );
        }
        ensure!(
            (self.agents.bytes_per_token).is_none_or(crate::plan::cost::is_token_size),
            "bytes_per_token must be from 0.5 to 10"
        );
        self.check_headers()?;
        for (setting, value) in [
            ("max_turns", self.agents.max_turns.into()),
            (
                "max_output_tokens",
                self.agents.max_output_tokens.unwrap_or(1),
            ),
            ("timeout_seconds", self.spending.timeout_seconds),
            ("max_findings", self.agents.max_findings.unwrap_or(1) as u64),
            ("window", self.agents.window.unwrap_or(1)),
        ] {
            ensure!(
                (1..=1 << 31).contains(&value),
                "{setting} must be from 1 to 2^31"
            );
        }
        Ok(())
    }

    fn check_headers(&self) -> Result<()> {
        for header in &self.spending.headers {
            model::split_header(header)?;
        }
        let models = self.models();
        let is_program = |name: &String| model::traits(name).is_ok_and(|traits| traits.own_tools);
        let providers = models.iter().map(|name| name.split('/').next());
        ensure!(
            self.spending.headers.is_empty()
                || (!models.iter().any(is_program) && providers.unique().count() <= 1),
            "a header goes to one server, so every model must be of the same provider: \
             anthropic, openai, compat or ollama"
        );
        Ok(())
    }

    /// The URL is saved in the run folder, so it may hold no secret.
    pub fn check_base_url(&self) -> Result<()> {
        let Some(url) = &self.spending.base_url else {
            return Ok(());
        };
        let url = url::Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("the base URL must start with http:// or https://")?;
        let models = self.models();
        let servers = models
            .iter()
            .filter(|model| model::traits(model).is_ok_and(|traits| !traits.own_tools));
        ensure!(
            servers.map(|model| model.split('/').next()).all_equal(),
            "one base URL would get the API keys of several providers; run each provider on its own, \
             and set the runs side by side with `report`"
        );
        let is_secret = |name: &str| {
            ["key", "token", "secret", "sig", "pass"]
                .iter()
                .any(|word| name.contains(word))
        };
        ensure!(
            url.username().is_empty()
                && url.password().is_none()
                && !url
                    .query_pairs()
                    .any(|(name, _)| is_secret(&name.to_lowercase())),
            "the base URL is saved in the run folder and must hold no credentials; \
             put the API key in the provider's environment variable"
        );
        Ok(())
    }
}
