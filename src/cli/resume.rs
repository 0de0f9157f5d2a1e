use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::flags::LimitFlags;
use super::{Exit, launch};
use crate::record::reopening::Raised;
use crate::report::Format;
use crate::workflow::audit::Terms;
use crate::workflow::run::ActiveRun;

/// Finishes a stopped audit, comparison, fix or experiment, without paying twice
///
/// Only calls that have no saved answer are sent. Limits cover the whole run, earlier spending
/// included, and those given here hold for this one command. It refuses if the corpus or the lenses
/// changed, or if the run folder is damaged.
///
/// A higher --max-output-tokens, --max-turns or --timeout of a program holds from then on, and runs
/// again, in every arm, the agents that the old one stopped.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit resume runs/pilot
  fanaudit resume runs/pilot --max-usd 80
  fanaudit resume runs/pilot --max-output-tokens 100000")]
pub struct Args {
    /// The run folder
    #[arg(value_name = "RUN")]
    run: PathBuf,
    /// The run's key, or its folder of keys, if that has moved
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Raises the longest reply, for every arm
    #[arg(long, value_name = "TOKENS")]
    max_output_tokens: Option<u64>,
    /// Raises the most turns of an agent with tools, for every arm
    #[arg(long, value_name = "N")]
    max_turns: Option<u32>,
    #[command(flatten)]
    limits: LimitFlags,
}

pub fn execute(args: Args) -> Result<Exit> {
    if super::fix::is_fix(&args.run)? {
        ensure!(
            args.key.is_none() && args.max_output_tokens.is_none() && args.max_turns.is_none(),
            "a fix keeps the limits of its agents and has no key; give `fanaudit fix` another --out"
        );
        return super::fix::resume(&args.run, args.limits, args.format);
    }
    let terms = Terms::load(&args.run)?;
    ensure!(
        terms.is_none() || args.key.is_none(),
        "an audit has no key; to score it against one, use `fanaudit report --key`"
    );
    let raised = Raised {
        max_output_tokens: args.max_output_tokens,
        max_turns: args.max_turns,
        timeout_seconds: args.limits.timeout_seconds,
    };
    let mut active = ActiveRun::resume(&args.run, raised, |spending| args.limits.apply(spending))?;
    active.check_readable(args.key.as_deref())?;
    if let Some(terms) = terms {
        return super::audit::resume(active, &terms, args.format);
    }
    launch::finish(active, args.key.as_deref(), args.format)
}
