//! Filling in defaults, and refusing settings that contradict each other, before anything is spent.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{Access, Experiment, Sweep};
use crate::engine::provider;
use crate::plan::arm::{Arm, Kind};

const MAX_TRIALS: u32 = 10_000;
const MAX_JOBS: usize = 1024;
const MAX_POINTS: usize = 64;

impl Experiment {
    pub fn settle(mut self) -> Result<Self> {
        if self.arms.is_empty() {
            self.arms = match self.context {
                Some(_) => crate::defects::context::arms(),
                None => vec![Arm::of(Kind::Solo), Arm::of(Kind::Panel)],
            };
        }
        for arm in self.arms.iter_mut().filter(|arm| arm.name.is_empty()) {
            arm.name = arm.kind.name();
        }
        if let Some(sweep) = &mut self.sweep {
            sweep.settle()?;
            self.generate |= self.plant.is_none() && self.corpus.is_none();
        }
        self.check_arms()?;
        self.check_source()?;
        self.check_limits()?;
        self.check_base_url()?;
        Ok(self)
    }

    fn check_arms(&self) -> Result<()> {
        if let Some(name) = self.arms.iter().map(|arm| &arm.name).duplicates().next() {
            bail!("two arms are named `{name}`; give each its own `name`");
        }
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
                arm.policy.is_some() == self.context.is_some(),
                "arm `{}`: every arm of the context experiment has a `policy`, and no other does",
                arm.name
            );
        }
        self.models()
            .iter()
            .try_for_each(|model| provider::traits(model).map(drop))
    }

    fn check_source(&self) -> Result<()> {
        let sources = [
            self.corpus.is_some(),
            self.plant.is_some(),
            self.generate,
            self.context.is_some(),
        ];
        ensure!(
            sources.iter().filter(|&&chosen| chosen).count() <= 1,
            "choose one of `corpus`, `plant`, `generate` and `context`"
        );
        ensure!(
            self.context.is_none() || (self.access == Access::Inline && self.stance.is_none()),
            "the context experiment has its own prompts and tools, so it takes no `access` or `stance`"
        );
        let plants = self.plant.is_some();
        let sweep = self.sweep.clone().unwrap_or_default();
        for (setting, is_set, fits, needs) in [
            (
                "key",
                self.key.is_some(),
                !self.has_fresh_corpora(),
                "a fixed corpus",
            ),
            (
                "docs",
                self.docs.is_some(),
                self.generate || plants,
                "`generate` or `plant`",
            ),
            (
                "defects",
                self.defects.is_some(),
                self.generate || plants,
                "`generate` or `plant`",
            ),
            (
                "sizes",
                !sweep.sizes.is_empty(),
                self.generate || plants,
                "`generate` or `plant`",
            ),
            (
                "difficulty",
                self.difficulty.is_some(),
                self.generate,
                "`generate`",
            ),
            (
                "rules",
                self.rules.is_some() || !sweep.rules.is_empty(),
                self.generate,
                "`generate`",
            ),
            ("edits", self.edits.is_some(), plants, "`plant`"),
            (
                "lenses",
                !self.lenses.is_empty(),
                !self.generate,
                "a corpus that is not generated",
            ),
            (
                "docs",
                self.docs.is_some(),
                sweep.sizes.is_empty(),
                "another axis than `sizes`",
            ),
            (
                "rules",
                self.rules.is_some(),
                sweep.rules.is_empty(),
                "another axis than `rules`",
            ),
        ] {
            ensure!(!is_set || fits, "`{setting}` applies only with {needs}");
        }
        Ok(())
    }

    pub fn check_limits(&self) -> Result<()> {
        ensure!(
            (1..=MAX_TRIALS).contains(&self.trials),
            "trials must be from 1 to {MAX_TRIALS}"
        );
        ensure!(
            self.jobs.is_none_or(|jobs| (1..=MAX_JOBS).contains(&jobs)),
            "jobs must be from 1 to {MAX_JOBS}"
        );
        ensure!(
            (0.0..1.0).contains(&self.margin),
            "margin is a share of recall, from 0 to below 1"
        );
        for (setting, usd) in [
            ("max_usd", self.max_usd),
            ("max_usd_per_hit", self.max_usd_per_hit),
        ] {
            ensure!(
                usd.is_none_or(|usd| usd.is_finite() && usd >= 0.0),
                "{setting} must be a number of dollars, not below 0"
            );
        }
        for (setting, value) in [
            ("max_turns", self.max_turns.into()),
            ("max_output_tokens", self.max_output_tokens),
            ("timeout_seconds", self.timeout_seconds),
            ("max_findings", self.max_findings.unwrap_or(1) as u64),
            ("window", self.window.unwrap_or(1)),
        ] {
            ensure!(
                (1..=1 << 31).contains(&value),
                "{setting} must be from 1 to 2^31"
            );
        }
        Ok(())
    }

    /// The URL is saved in the run folder, so it may hold no secret.
    pub fn check_base_url(&self) -> Result<()> {
        let Some(url) = &self.base_url else {
            return Ok(());
        };
        let url = reqwest::Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("the base URL must start with http:// or https://")?;
        let models = self.models();
        let servers = models
            .iter()
            .filter(|model| provider::traits(model).is_ok_and(|traits| !traits.own_tools));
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

impl Sweep {
    fn settle(&mut self) -> Result<()> {
        let lengths = [self.sizes.len(), self.rules.len(), self.models.len()];
        ensure!(
            lengths.iter().filter(|&&length| length > 0).count() == 1,
            "a sweep has one axis: give --sizes, --rule-counts or --models"
        );
        self.sizes.sort_unstable();
        self.rules.sort_unstable();
        let points = self.points();
        ensure!(
            points.len() <= MAX_POINTS,
            "a sweep has at most {MAX_POINTS} points"
        );
        ensure!(
            points
                .iter()
                .duplicates_by(|point| format!("{point:?}"))
                .next()
                .is_none(),
            "the sweep lists a point twice"
        );
        ensure!(
            !self.adaptive || self.models.is_empty(),
            "models have no order, so a sweep over them cannot be adaptive"
        );
        Ok(())
    }
}
