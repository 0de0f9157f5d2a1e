use anyhow::Result;

use super::Exit;
use super::flags::AgentFlags;
use super::launch::LaunchFlags;
use crate::defects::context::ContextTask;
use crate::plan::experiment::{Purpose, Settings, SourceSettings};

/// Measures whether what a verifier was told changes what it catches
///
/// Each trial has a verifier check one edit under three policies: fresh (only the file and the
/// task), self (framed as the edit's author) and contaminated (handed the diff and a report that
/// all is fixed).
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit context command --model anthropic/claude-sonnet-5-6 --max-usd 5
  fanaudit context judgment --trials 20 --model inbox/reviewer --inbox packets")]
pub struct Args {
    #[arg(value_enum)]
    task: ContextTask,
    /// How often each policy is tried
    #[arg(long, value_name = "N", default_value_t = 10)]
    trials: u32,
    /// Decides the order of the judgment task's edits, and which are complete
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    agents: AgentFlags,
    #[command(flatten)]
    launch: LaunchFlags,
}

pub fn execute(args: Args) -> Result<Exit> {
    let mut settings = Settings {
        source: SourceSettings {
            context: Some(args.task),
            ..SourceSettings::default()
        },
        trials: args.trials,
        seed: args.seed,
        ..Settings::default()
    };
    args.agents.apply(&mut settings);
    args.launch.launch(settings, Purpose::Measure, None)
}
