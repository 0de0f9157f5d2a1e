use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::flags::{AgentFlags, ComparisonFlags, CorpusFlags};
use super::launch::LaunchFlags;
use crate::plan::experiment::Experiment;
use crate::run::Part;

/// Runs arms on a corpus with known defects, then merges, scores and reports
///
/// Flags override the experiment file. Every request and reply is saved as it arrives. Exits 3 if
/// an arm is incomplete.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit run --model ollama/qwen3:4b
  fanaudit run experiments/published.toml --model anthropic/claude-sonnet-5-6 --max-usd 5
  fanaudit run --plant ~/wiki --docs 200 --trials 8 --model openai/gpt-6.2-sol --max-usd 200 --dry-run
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
    pub fn launch(self, adjust: impl FnOnce(&mut Experiment)) -> Result<Exit> {
        let mut experiment = self
            .experiment
            .as_deref()
            .map(Experiment::load)
            .transpose()?
            .unwrap_or_default();
        self.corpus.apply(&mut experiment);
        self.comparison.apply(&mut experiment);
        self.agents.apply(&mut experiment);
        adjust(&mut experiment);
        anyhow::ensure!(
            self.part.is_none() || !experiment.is_adaptive(),
            "--part shares out a fixed plan, which an adaptive sweep does not have"
        );
        self.launch.launch(experiment, self.part)
    }
}

pub fn execute(args: Args) -> Result<Exit> {
    args.flags.launch(|_| {})
}
