use anyhow::Result;

use super::Exit;
use super::run::RunFlags;
use crate::plan::experiment::SweepSettings;

/// Finds where fan-out starts to pay, along corpus size, checklist length or model
///
/// Each trial is a fresh seeded corpus, generated or planted, that all arms share. Trials are
/// interleaved, so a sweep that stops early is still balanced.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit sweep --sizes 64,128,256,512 --trials 10 --model openai/gpt-6.2-sol --dry-run
  fanaudit sweep --plant ~/wiki --sizes 50,200 --arms solo,panel,repeat --model openai/gpt-6.2-sol
  fanaudit sweep experiments/sweep-size.toml --model openai/gpt-6.2-sol --part 2/4 --out runs/part-2")]
pub struct Args {
    /// Documents in the corpus at each point
    #[arg(long, value_name = "N,...", value_delimiter = ',', group = "axis")]
    sizes: Vec<usize>,
    /// Rules in the checklist at each point, from 9 to 30
    #[arg(long, value_name = "N,...", value_delimiter = ',', group = "axis")]
    rule_counts: Vec<usize>,
    /// The model at each point
    #[arg(
        long,
        value_name = "PROVIDER/NAME,...",
        value_delimiter = ',',
        group = "axis"
    )]
    models: Vec<String>,
    /// Spends each further trial where the crossover is least certain
    #[arg(long)]
    adaptive: bool,
    #[command(flatten)]
    flags: RunFlags,
}

pub fn execute(args: Args) -> Result<Exit> {
    let typed = SweepSettings {
        sizes: args.sizes,
        rules: args.rule_counts,
        models: args.models,
        adaptive: false,
    };
    args.flags.launch(|settings| {
        let sweep = settings.sweep.get_or_insert_default();
        let adaptive = sweep.adaptive || args.adaptive;
        if typed.has_axis() {
            *sweep = typed;
        }
        sweep.adaptive = adaptive;
    })
}
