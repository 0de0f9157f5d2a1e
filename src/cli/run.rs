use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::flags::{AgentFlags, ComparisonFlags, CorpusFlags};
use super::launch::LaunchFlags;
use crate::plan::experiment::{Purpose, Settings};
use crate::plan::slot::Part;

/// Runs arms on a corpus with known defects, then merges, scores and reports
///
/// Flags override the experiment file. Every request and reply is saved as it arrives. Exits 3 if
/// an arm is incomplete.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit run --model ollama/qwen3:4b
  fanaudit run experiments/published.toml --model anthropic/claude-sonnet-5-6 --max-usd 5
  fanaudit run --plant ~/wiki --docs 200 --trials 8 --model openai/gpt-6.2-sol --dry-run
  fanaudit run --model inbox/reviewer --inbox packets --out runs/by-inbox")]
pub struct Args {
    #[command(flatten)]
    flags: RunFlags,
}

/// What `run` and `sweep` both take.
#[derive(clap::Args)]
pub struct RunFlags {
    /// An experiment file; `fanaudit init` writes one
    #[arg(value_name = "EXPERIMENT.toml")]
    experiment: Option<PathBuf>,
    /// Runs share I of N of the trials; `report` combines the parts, and each has its own cap
    #[arg(long, value_name = "I/N")]
    part: Option<Part>,
    #[command(flatten)]
    corpus: CorpusFlags,
    #[command(flatten)]
    comparison: ComparisonFlags,
    #[command(flatten)]
    agents: AgentFlags,
    #[command(flatten)]
    launch: LaunchFlags,
}

impl RunFlags {
    pub fn launch(self, adjust: impl FnOnce(&mut Settings)) -> Result<Exit> {
        let mut settings = Settings::load_or_default(self.experiment.as_deref())?;
        self.corpus.apply(&mut settings);
        self.comparison.apply(&mut settings);
        self.agents.apply(&mut settings);
        adjust(&mut settings);
        self.launch.launch(settings, Purpose::Measure, self.part)
    }
}

pub fn execute(args: Args) -> Result<Exit> {
    args.flags.launch(|_| {})
}
