//! What tokens cost, from the built-in price file and the user's own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Day, Tokens};
use crate::base::text;

const BUILT_IN: &str = include_str!("../../../prices.toml");
const FORMAT_VERSION: u32 = 1;

/// Programs that bill at another provider's rates.
const BILLED_AS: [(&str, &str); 2] = [("claude-code/", "anthropic/"), ("codex/", "openai/")];
/// OpenRouter's names for models whose makers' rates it passes on.
const PASSED_ON: [(&str, &str); 3] = [
    ("compat/anthropic/", "anthropic/"),
    ("compat/openai/", "openai/"),
    ("compat/google/", "compat/"),
];

const STALE_AFTER_DAYS: i64 = 90;
const CHANGES_SOON_DAYS: i64 = 30;

#[derive(Clone, Debug)]
pub struct Prices {
    today: Day,
    /// The user's file's date where it has one, else the built-in file's.
    date: Day,
    /// Each as it stands today, with the date of its file.
    models: BTreeMap<String, (Price, Day)>,
}

/// Dollars per million tokens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// The input rate applies where this is absent.
    pub cache_read: Option<f64>,
    /// The input rate applies where this is absent.
    pub cache_write: Option<f64>,
    pub window: Option<u64>,
    /// A shorter prefix goes uncached.
    pub min_cache_tokens: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<Tier>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes_per_token: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
}

/// Rates from a day on. One that is absent stays as it was.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Change {
    from: Day,
    input: Option<f64>,
    output: Option<f64>,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
}

/// Rates for the whole of a call whose prompt is longer than `over` tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tier {
    over: u64,
    prompt_factor: f64,
    output_factor: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PriceFile {
    version: u32,
    date: Option<Day>,
    #[serde(default)]
    models: BTreeMap<String, Price>,
}

impl Prices {
    /// The built-in prices. An entry in `override_file` adds a model or replaces its whole entry.
    pub fn load(override_file: Option<&Path>) -> Result<Self> {
        Self::load_on(Day::today(), override_file)
    }

    fn load_on(today: Day, override_file: Option<&Path>) -> Result<Self> {
        let mut prices = Self {
            today,
            date: today,
            models: BTreeMap::new(),
        };
        prices.add(BUILT_IN, "the built-in prices.toml")?;
        if let Some(path) = override_file {
            prices.add(&text::read(path)?, &path.display().to_string())?;
        }
        prices.add_programs();
        Ok(prices)
    }

    /// The price of `PROVIDER/NAME`. A dated snapshot costs what its undated name does.
    pub fn get(&self, model: &str) -> Option<&Price> {
        self.entry(model).map(|(price, _)| price)
    }

    /// The date of the oldest price among those of `models`.
    pub fn date_for(&self, models: &BTreeSet<String>) -> String {
        let entries = models.iter().filter_map(|model| self.entry(model));
        entries
            .map(|(_, date)| date)
            .min()
            .unwrap_or(&self.date)
            .to_string()
    }

    /// On those prices of `models` that are old, or about to change.
    pub fn warnings(&self, models: &BTreeSet<String>) -> Vec<String> {
        let warning = |model: &String| {
            let (price, date) = self.entry(model)?;
            let (age, next) = (date.days_until(self.today), price.changes.first());
            if age > STALE_AFTER_DAYS && price.rates().any(|rate| rate > 0.0) {
                return Some(format!(
                    "the price of {model} is of {date}, {age} days ago, and may be stale; \
                     give today's with --prices FILE"
                ));
            }
            let next = next.filter(|it| self.today.days_until(it.from) <= CHANGES_SOON_DAYS)?;
            let later = price.on(next.from);
            Some(format!(
                "the price of {model} changes on {}, to ${} in and ${} out for a million tokens",
                next.from, later.input, later.output
            ))
        };
        models.iter().filter_map(warning).collect()
    }

    fn entry(&self, model: &str) -> Option<&(Price, Day)> {
        let by_name =
            |name: &str| (self.models.get(name)).or_else(|| self.models.get(undated(name)));
        by_name(model).or_else(|| {
            let own = PASSED_ON.iter().find_map(|(gateway, provider)| {
                Some(format!("{provider}{}", model.strip_prefix(gateway)?))
            })?;
            // It writes `claude-sonnet-5.6` for `claude-sonnet-5-6`.
            by_name(&own).or_else(|| by_name(&own.replace('.', "-")))
        })
    }

    /// A program reports one sum for many calls, which says nothing of tiers or of a window.
    fn add_programs(&mut self) {
        for (model, (price, date)) in self.models.clone() {
            let on_program = BILLED_AS.iter().find_map(|(program, provider)| {
                Some(format!("{program}{}", model.strip_prefix(provider)?))
            });
            if let Some(model) = on_program {
                self.models.entry(model).or_insert((
                    Price {
                        window: None,
                        tiers: Vec::new(),
                        ..price
                    },
                    date,
                ));
            }
        }
    }

    fn add(&mut self, source: &str, origin: &str) -> Result<()> {
        let file: PriceFile = text::parse_toml(source, origin)?;
        text::check_version(file.version, FORMAT_VERSION, origin)?;
        self.date = file.date.unwrap_or(self.date);
        for (model, mut price) in file.models {
            ensure!(
                model.contains('/'),
                "{origin}: name the model {model:?} as PROVIDER/NAME"
            );
            ensure!(
                price.rates().all(|rate| rate.is_finite() && rate >= 0.0),
                "{origin}: {model:?} has a rate that is negative or not a number"
            );
            ensure!(
                price.window != Some(0),
                "{origin}: {model:?} has a window of 0 tokens"
            );
            ensure!(
                price
                    .max_output_tokens
                    .is_none_or(|most| (1..=1 << 31).contains(&most)),
                "{origin}: max_output_tokens of {model:?} must be from 1 to 2^31"
            );
            ensure!(
                price.bytes_per_token.is_none_or(super::is_token_size),
                "{origin}: bytes_per_token of {model:?} must be from 0.5 to 10"
            );
            price.changes.sort_by_key(|change| change.from);
            self.models.insert(model, (price.on(self.today), self.date));
        }
        Ok(())
    }
}

/// `name` without a last `-YYYYMMDD` or `-YYYY-MM-DD`.
fn undated(name: &str) -> &str {
    name.match_indices("-20")
        .find(|(at, _)| name[at + 1..].parse::<jiff::civil::Date>().is_ok())
        .map_or(name, |(at, _)| &name[..at])
}

impl Price {
    /// With the changes up to `day` made, and the later ones kept.
    pub fn on(&self, day: Day) -> Self {
        let mut price = self.clone();
        for change in price.changes.extract_if(.., |change| change.from <= day) {
            price.input = change.input.unwrap_or(price.input);
            price.output = change.output.unwrap_or(price.output);
            price.cache_read = change.cache_read.or(price.cache_read);
            price.cache_write = change.cache_write.or(price.cache_write);
        }
        price
    }

    /// The cost of one call. Tiers go by the call, so never pass a sum of calls.
    pub fn usd(&self, tokens: &Tokens) -> f64 {
        let prompt = tokens.input as f64 * self.input
            + tokens.cache_write as f64 * self.cache_write.unwrap_or(self.input)
            + tokens.cache_read as f64 * self.cache_read.unwrap_or(self.input);
        let output = tokens.output as f64 * self.output;
        let (prompt_factor, output_factor) = self
            .tiers_reached(tokens.prompt())
            .max_by_key(|tier| tier.over)
            .map_or((1.0, 1.0), |tier| (tier.prompt_factor, tier.output_factor));
        (prompt * prompt_factor + output * output_factor) / 1e6
    }

    /// The cost of the same call with no cache.
    pub fn usd_uncached(&self, tokens: &Tokens) -> f64 {
        self.usd(&Tokens {
            input: tokens.prompt(),
            output: tokens.output,
            ..Tokens::default()
        })
    }

    /// The most that a call within these sizes can cost, however its prompt is cached.
    pub fn ceiling(&self, prompt_tokens: u64, output_tokens: u64) -> f64 {
        let cache_rates = [self.cache_write, self.cache_read].into_iter().flatten();
        let prompt = prompt_tokens as f64 * cache_rates.fold(self.input, f64::max);
        let output = output_tokens as f64 * self.output;
        self.tiers_reached(prompt_tokens)
            .map(|tier| prompt * tier.prompt_factor + output * tier.output_factor)
            .fold(prompt + output, f64::max)
            / 1e6
    }

    fn tiers_reached(&self, prompt_tokens: u64) -> impl Iterator<Item = &Tier> {
        self.tiers
            .iter()
            .filter(move |tier| prompt_tokens > tier.over)
    }

    fn rates(&self) -> impl Iterator<Item = f64> {
        let factors = self.tiers.iter();
        let changed = (self.changes.iter())
            .flat_map(|it| [it.input, it.output, it.cache_read, it.cache_write]);
        [self.input, self.output]
            .into_iter()
            .chain(self.cache_read)
            .chain(self.cache_write)
            .chain(changed.flatten())
            .chain(factors.flat_map(|tier| [tier.prompt_factor, tier.output_factor]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built_in(model: &str) -> Option<Price> {
        Prices::load(None).unwrap().get(model).cloned()
    }

    fn with_file(source: &str) -> Result<Prices> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, source).unwrap();
        Prices::load(Some(file.path()))
    }

    fn tokens([input, cache_write, cache_read, output]: [u64; 4]) -> Tokens {
        Tokens {
            input,
            cache_write,
            cache_read,
            output,
        }
    }

    #[track_caller]
    fn assert_usd(found: f64, expected: f64) {
        assert!((found - expected).abs() < 1e-12, "{found} != {expected}");
    }

    #[test]
    fn each_token_class_has_its_own_rate() {
        let price = built_in("anthropic/claude-opus-5-5").unwrap();
        let used = tokens([1_000, 10_000, 100_000, 500]);
        assert_usd(price.usd(&used), 0.004 + 0.05 + 0.02 + 0.01);
        assert_usd(price.usd_uncached(&used), 0.444 + 0.01);
        assert_usd(price.ceiling(111_000, 500), 0.555 + 0.01);
    }

    #[test]
    fn a_tier_counts_cached_tokens_and_reprices_the_whole_call() {
        let price = built_in("openai/gpt-6.2-sol").unwrap();
        let below = tokens([2_000, 0, 270_000, 1_000]);
        assert_usd(price.usd(&below), 0.004 + 0.027 + 0.01);
        let above = tokens([3_000, 0, 270_000, 1_000]);
        assert_usd(price.usd(&above), (0.006 + 0.027) * 2.0 + 0.015);
        assert_usd(price.ceiling(273_000, 1_000), 0.6825 * 2.0 + 0.015);
    }

    #[test]
    fn an_unknown_or_local_model_has_no_price() {
        for model in [
            "openai/gpt-6.3-astra",
            "anthropic/claude-opus-5-5-fast",
            "ollama/qwen3",
            "compat/gpt-6-luna",
            "inbox/claude-opus-5-5",
            "claude-opus-5-5",
        ] {
            assert_eq!(built_in(model), None, "{model}");
        }
    }

    #[test]
    fn snapshots_and_agent_programs_cost_what_their_model_does() {
        for (model, same_as) in [
            (
                "anthropic/claude-haiku-4-5-20251001",
                "anthropic/claude-haiku-4-5",
            ),
            ("claude-code/claude-haiku-4-5", "anthropic/claude-haiku-4-5"),
            (
                "compat/anthropic/claude-haiku-4.5",
                "anthropic/claude-haiku-4-5",
            ),
            ("compat/openai/gpt-6.2-sol", "openai/gpt-6.2-sol"),
            ("codex/gpt-6-luna-2026-09-01", "openai/gpt-6-luna"),
        ] {
            let usd = |model| built_in(model).unwrap().usd(&tokens([1, 20, 300, 4_000]));
            assert_usd(usd(model), usd(same_as));
        }
    }

    #[test]
    fn a_programs_sum_of_many_calls_reaches_no_tier() {
        let price = built_in("codex/gpt-6.2-sol").unwrap();
        assert_usd(price.usd(&tokens([1_000_000, 0, 0, 0])), 2.0);
    }

    #[test]
    fn a_users_file_adds_and_replaces_models() {
        let prices = with_file(
            "\u{feff}version = 1\r\ndate = 2027-01-02\r\n\
             [models.\"ollama/mine\"]\r\ninput = 0\r\noutput = 0\r\n\
             [models.\"openai/gpt-6-luna\"]\r\ninput = 7\r\noutput = 9\r\n",
        )
        .unwrap();
        let used = tokens([0, 0, 1_000_000, 0]);
        let date = |model: &str| prices.date_for(&[model.to_owned()].into());
        assert_eq!(date("openai/gpt-6-luna"), "2027-01-02");
        assert_eq!(
            date("openai/gpt-6.2-sol"),
            Prices::load(None).unwrap().date.to_string()
        );
        assert_usd(prices.get("ollama/mine").unwrap().usd(&used), 0.0);
        assert_usd(prices.get("openai/gpt-6-luna").unwrap().usd(&used), 7.0);
        assert!(prices.get("openai/gpt-6.2-sol").is_some());
    }

    #[test]
    fn a_price_changes_on_its_day_and_an_old_one_says_so() {
        let model = "compat/gemini-3.8-flash";
        for (today, usd, warning) in [
            ("2026-11-30", 4.5, None),
            ("2026-12-31", 4.5, Some("changes on 2027-01-01, to $1.5 in")),
            ("2027-01-01", 9.0, None),
            ("2030-01-01", 9.0, Some("may be stale")),
        ] {
            let today = Day::try_from(toml::Value::from(today)).unwrap();
            let prices = Prices::load_on(today, None).unwrap();
            let used = tokens([1_000_000, 0, 0, 1_000_000]);
            assert_usd(prices.get(model).unwrap().usd(&used), usd);
            let said = prices.warnings(&[model.to_owned()].into());
            assert_eq!(said.len(), usize::from(warning.is_some()), "{said:?}");
            assert!(said.concat().contains(warning.unwrap_or_default()));
        }
    }

    #[test]
    fn a_bad_price_file_is_refused_with_its_cause() {
        let entry = |fields| format!("version = 1\n[models.\"a/b\"]\n{fields}");
        for (source, cause) in [
            ("version = 2".into(), "version 2"),
            ("version = 1\ndate = \"soon\"".into(), "YYYY-MM-DD"),
            (
                "version = 1\n[models.b]\ninput = 1\noutput = 1".into(),
                "PROVIDER/NAME",
            ),
            (entry("input = 1"), "output"),
            (entry("input = -1\noutput = 1"), "negative"),
            (entry("input = nan\noutput = 1"), "not a number"),
            (entry("input = 1\noutput = 1\nwindow = 0"), "window"),
            (entry("input = 1\noutput = 1\nbytes_per_token = 0"), "0.5"),
            (
                entry("input = 1\noutput = 1\nchanges = [{ from = 'May' }]"),
                "YYYY",
            ),
            (
                entry("input = 1\noutput = 1\nchanges = [{ from = 2030-01-01, input = -1 }]"),
                "negative",
            ),
            (entry("input = 1\noutput = 1\ncache-read = 1"), "line 5"),
        ] {
            let error = with_file(&source).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
