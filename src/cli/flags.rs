//! Flags that several commands share. Each overrides the same setting of an experiment file.

use std::path::PathBuf;

use crate::input::key::Difficulty;
use crate::plan::agent::{Access, OnFullWindow};
use crate::plan::arm::Arm;
use crate::plan::experiment::{Settings, Spending, Thresholds};

/// Copies each flag that was given to the setting of the same name.
macro_rules! override_settings {
    ($flags:ident => $settings:expr; $($name:ident),+) => {
        $(if let Some(value) = $flags.$name {
            $settings.$name = value.into();
        })+
    };
}

#[derive(clap::Args)]
#[command(next_help_heading = "Corpus")]
pub struct CorpusFlags {
    /// A folder of Markdown documents [default: the built-in notebook]
    #[arg(long, value_name = "DIR", conflicts_with_all = ["plant", "generate"])]
    corpus: Option<PathBuf>,
    /// The hidden list of the corpus's defects
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Lens files, folders of them, or builtin:NAME
    #[arg(long, value_name = "LENSES", value_delimiter = ',')]
    lenses: Vec<String>,
    /// Plants defects afresh in a copy of this folder for each trial
    #[arg(long, value_name = "DIR", conflicts_with = "generate")]
    plant: Option<PathBuf>,
    /// Your own edits, for --plant
    #[arg(long, value_name = "FILE")]
    edits: Option<PathBuf>,
    /// Generates a notebook for each trial
    #[arg(long)]
    generate: bool,
    /// Documents in a generated notebook, or in a linked sample of the planted folder
    #[arg(long, value_name = "N")]
    docs: Option<usize>,
    /// Defects in each generated or planted corpus
    #[arg(long, value_name = "N")]
    defects: Option<usize>,
    /// How hard generated defects are to see
    #[arg(long, value_enum)]
    difficulty: Option<Difficulty>,
    /// Rules in a generated notebook's checklist
    #[arg(long, value_name = "N")]
    rules: Option<usize>,
    /// Does not run the corpus's `check` commands
    #[arg(long)]
    no_checks: bool,
}

impl CorpusFlags {
    pub fn apply(self, settings: &mut Settings) {
        let source = &mut settings.source;
        if self.corpus.is_some() || self.plant.is_some() || self.generate {
            (source.corpus, source.plant, source.key) = (None, None, None);
            source.generate = self.generate;
        }
        if !self.lenses.is_empty() {
            source.lenses = self.lenses;
        }
        settings.run_checks &= !self.no_checks;
        override_settings!(self => source; corpus, key, plant, edits, docs, defects, difficulty, rules);
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Comparison")]
pub struct ComparisonFlags {
    /// Each is KIND[:N][+rounds=R][+hops=H][+votes=M][+verifier]; the kinds are solo, panel, repeat, shard, grid, lint
    /// and prove [default: solo,panel]
    #[arg(long, value_name = "ARMS", value_delimiter = ',')]
    arms: Vec<Arm>,
    /// How often every arm is run [default: 1]
    #[arg(long, value_name = "N")]
    trials: Option<u32>,
    /// Decides every sample, and every generated or planted corpus [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The gain in semantic recall that would be worth having [default: 0.1]
    #[arg(long, value_name = "SHARE")]
    margin: Option<f64>,
    /// The share of what an arm adds to the baseline's findings that must be right [default: 0.5]
    #[arg(long, value_name = "SHARE", value_parser = min_precision)]
    min_precision: Option<f64>,
    /// The most that an extra hit may cost for fan-out to pay
    #[arg(long, value_name = "USD")]
    max_usd_per_hit: Option<f64>,
}

fn min_precision(text: &str) -> anyhow::Result<f64> {
    Thresholds::check_min_precision(text.parse()?)
}

impl ComparisonFlags {
    pub fn apply(self, settings: &mut Settings) {
        if !self.arms.is_empty() {
            settings.arms = self.arms;
        }
        override_settings!(self => settings; trials, seed);
        override_settings!(self => settings.thresholds; margin, min_precision, max_usd_per_hit);
    }
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Agents")]
pub struct AgentFlags {
    /// The provider is anthropic, openai, compat, ollama, claude-code, codex, command or inbox
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// Reasoning effort, in the provider's own words, such as low or high
    #[arg(long, value_name = "LEVEL")]
    effort: Option<String>,
    /// How agents read the corpus [default: inline]
    #[arg(long, value_enum)]
    access: Option<Access>,
    /// A sentence for every agent, or "" for none [default: one that asks it to be exhaustive]
    #[arg(long, value_name = "TEXT")]
    stance: Option<String>,
    /// The model's context window [default: from the price file]
    #[arg(long, value_name = "TOKENS")]
    window: Option<u64>,
    /// The longest reply, reasoning included [default: 64000 for Claude, GPT and Gemini, else 32000]
    #[arg(long, value_name = "TOKENS")]
    max_output_tokens: Option<u64>,
    /// The size of the model's tokens, as `doctor` measures it [default: by model, from 2.5 to 4]
    #[arg(long, value_name = "BYTES")]
    bytes_per_token: Option<f64>,
    /// The most turns of an agent with tools [default: 60]
    #[arg(long, value_name = "N")]
    max_turns: Option<u32>,
    /// Asks for at most this many findings for each rule, which keeps a tiny model brief
    #[arg(long, value_name = "N")]
    max_findings: Option<usize>,
    /// What an agent with tools does when its window fills [default: fail]
    #[arg(long, value_enum)]
    on_full_window: Option<OnFullWindow>,
    /// Adds to and overrides the built-in prices
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitFlags,
}

impl AgentFlags {
    pub fn apply(self, settings: &mut Settings) {
        override_settings!(self => settings.agents; model, effort, access, stance, window, prices);
        override_settings!(self => settings.agents; max_output_tokens, bytes_per_token, max_turns, max_findings, on_full_window);
        self.limits.apply(&mut settings.spending);
    }
}

/// What may change when a run is resumed, since it does not bear on what is measured.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Spending")]
pub struct LimitFlags {
    /// The provider's address, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Sends a header whose value is in that environment variable; may be repeated
    #[arg(long = "header", value_name = "NAME=VARIABLE")]
    headers: Vec<String>,
    /// The most calls at a time [default: by provider]
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    /// Caps the dollars of the whole run, calls in flight included
    #[arg(long, value_name = "USD")]
    max_usd: Option<f64>,
    /// Caps the tokens of the whole run, calls in flight included
    #[arg(long, value_name = "TOKENS")]
    max_tokens: Option<u64>,
    /// How often a call that the service failed is sent again [default: 6]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// The longest silence from a server, or run of a program [default: 900]
    #[arg(long = "timeout", value_name = "SECONDS")]
    pub timeout_seconds: Option<u64>,
}

impl LimitFlags {
    pub fn apply(self, spending: &mut Spending) {
        if !self.headers.is_empty() {
            spending.headers = self.headers;
        }
        override_settings!(self => spending; base_url, jobs, max_usd, max_tokens, retries, timeout_seconds);
    }
}
