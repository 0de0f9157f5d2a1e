use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Exit;
use super::flags::{AgentFlags, ComparisonFlags};
use super::launch::LaunchFlags;
use crate::plan::experiment::{Purpose, Settings, SourceSettings, SweepSettings};

/// Measures whether several agents find more in your notes than one
///
/// Runs each arm on the notes as they are, pools the findings into faults, and has a judge confirm
/// or dismiss each without knowing who raised it. Exits 3 if an arm or the judge is incomplete.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit compare ~/wiki --model anthropic/claude-sonnet-5-6 --dry-run
  fanaudit compare ~/wiki --model anthropic/claude-sonnet-5-6 --arms solo,panel,shard --max-usd 10
  fanaudit compare ~/wiki --model ollama/qwen3:4b --sizes 10,40,150 --no-judge")]
pub struct Args {
    /// The corpus
    dir: PathBuf,
    /// An experiment file, for its arms, lenses and limits; flags override it
    #[arg(long, value_name = "FILE")]
    experiment: Option<PathBuf>,
    /// Lens files, folders of them, or builtin:NAME [default: builtin:notebook or builtin:general,
    /// by the layout]
    #[arg(long, value_name = "LENSES", value_delimiter = ',')]
    lenses: Vec<String>,
    /// Sweeps nested samples of this many documents, and finds the crossover
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    sizes: Vec<usize>,
    /// Takes one linked sample of this many documents
    #[arg(long, value_name = "N", conflicts_with = "sizes")]
    docs: Option<usize>,
    /// The model that confirms or dismisses each fault [default: that of --model]
    #[arg(long, value_name = "PROVIDER/NAME")]
    judge: Option<String>,
    /// Leaves the faults unjudged, for `fanaudit review`
    #[arg(long, conflicts_with = "judge")]
    no_judge: bool,
    /// Runs the corpus's `check` commands, and shows agents the results
    #[arg(long)]
    run_checks: bool,
    #[command(flatten)]
    comparison: ComparisonFlags,
    #[command(flatten)]
    agents: AgentFlags,
    #[command(flatten)]
    launch: LaunchFlags,
}

pub fn execute(args: Args) -> Result<Exit> {
    let mut settings = Settings::load_or_default(args.experiment.as_deref())?;
    args.comparison.apply(&mut settings);
    args.agents.apply(&mut settings);
    let judge = (args.judge.or(settings.source.judge)).or(settings.agents.model.clone());
    let no_model = "name a model with --model PROVIDER/NAME or, if each arm has its own, give --judge or --no-judge";
    settings.source = SourceSettings {
        corpus: Some(args.dir),
        lenses: if args.lenses.is_empty() {
            settings.source.lenses
        } else {
            args.lenses
        },
        docs: args.docs,
        judge: (!args.no_judge)
            .then(|| judge.context(no_model))
            .transpose()?,
        ..SourceSettings::default()
    };
    if !args.sizes.is_empty() {
        settings.sweep = Some(SweepSettings {
            sizes: args.sizes,
            ..SweepSettings::default()
        });
    }
    settings.run_checks = args.run_checks;
    args.launch.launch(settings, Purpose::Compare, None)
}
