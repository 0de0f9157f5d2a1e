use std::path::PathBuf;

use anyhow::Result;

use super::flags::LimitFlags;
use super::{Exit, launch};
use crate::report::Format;
use crate::workflow::run::ActiveRun;

/// Finishes a run or sweep without paying twice
///
/// Only calls that have no saved answer are sent. Limits cover the whole run, earlier spending
/// included, and those given here hold for this one command. It refuses if the corpus or the lenses
/// changed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit resume runs/pilot
  fanaudit resume runs/pilot --max-usd 80")]
pub struct Args {
    /// The run folder
    #[arg(value_name = "RUN")]
    run: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    limits: LimitFlags,
}

pub fn execute(args: Args) -> Result<Exit> {
    let active = ActiveRun::resume(&args.run, |spending| args.limits.apply(spending))?;
    if let Some(terms) = crate::workflow::audit::Terms::load(&args.run)? {
        return super::audit::resume(active, &terms, args.format);
    }
    launch::finish(active, args.format)
}
