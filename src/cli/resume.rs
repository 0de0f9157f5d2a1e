use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::flags::LimitFlags;
use super::{Exit, launch};
use crate::report::Format;
use crate::workflow::audit::Terms;
use crate::workflow::run::ActiveRun;

/// Finishes a run or sweep without paying twice
///
/// Only calls that have no saved answer are sent. Limits cover the whole run, earlier spending
/// included, and those given here hold for this one command. It refuses if the corpus or the lenses
/// changed, or if the run folder is damaged.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit resume runs/pilot
  fanaudit resume runs/pilot --max-usd 80")]
pub struct Args {
    /// The run folder
    #[arg(value_name = "RUN")]
    run: PathBuf,
    /// The run's key, or its folder of keys, if that has moved
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    limits: LimitFlags,
}

pub fn execute(args: Args) -> Result<Exit> {
    let terms = Terms::load(&args.run)?;
    ensure!(
        terms.is_none() || args.key.is_none(),
        "an audit has no key; to score it against one, use `fanaudit report --key`"
    );
    let active = ActiveRun::resume(&args.run, |spending| args.limits.apply(spending))?;
    active.check_readable(args.key.as_deref())?;
    if let Some(terms) = terms {
        return super::audit::resume(active, &terms, args.format);
    }
    launch::finish(active, args.key.as_deref(), args.format)
}
