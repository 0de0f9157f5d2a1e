use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Exit;
use super::flags::LimitFlags;
use super::output::{self, Format};
use crate::plan::experiment::{Purpose, Settings};
use crate::record::folder::Folder;
use crate::report;
use crate::scoring::analysis::Status;
use crate::workflow::fix::{self, Prepared};
use crate::workflow::run::{ActiveRun, Setup};

/// In the folder of the run whose faults it mends.
const DEFAULT_FOLDER: &str = "fix";

/// Writes a checked patch for the faults of an audit or a comparison
///
/// A link with one obvious target needs no model. For any other fault an agent proposes the smallest
/// edit, or asks where the notes do not show what is right, and a fresh agent checks the edited text.
/// Run again, it goes on where it stopped and pays for nothing twice. Exits 3 if an agent is open or
/// gave no valid answer.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit fix audited --dry-run
  fanaudit fix audited --max-usd 2
  fanaudit fix audited --apply")]
pub struct Args {
    /// The run folder of `audit` or `compare`, or that of an earlier fix
    #[arg(value_name = "RUN")]
    run: PathBuf,
    /// Makes the patch's edits, in notes that have not changed since the audit
    #[arg(long, conflicts_with = "dry_run")]
    apply: bool,
    #[command(flatten)]
    agents: AgentFlags,
    #[command(flatten)]
    limits: LimitFlags,
    /// The fix's own run folder [default: fix in RUN]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// Where the inbox provider puts its packets [default: inbox in the fix's folder]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    inbox: Option<PathBuf>,
    /// Prints the calls, tokens and dollars expected of the whole fix; sends nothing
    #[arg(long, help_heading = "Output")]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
}

#[derive(clap::Args)]
#[group(id = "agents")]
#[command(next_help_heading = "Agents")]
struct AgentFlags {
    /// The model of fixers and checkers [default: that of RUN]
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// Mends only the links that need no model
    #[arg(long, conflicts_with = "model")]
    no_model: bool,
    /// Reasoning effort, in the provider's own words, such as low or high
    #[arg(long, value_name = "LEVEL")]
    effort: Option<String>,
    /// The model's context window [default: from the price file]
    #[arg(long, value_name = "TOKENS")]
    window: Option<u64>,
    /// The longest reply, reasoning included
    #[arg(long, value_name = "TOKENS")]
    max_output_tokens: Option<u64>,
    /// Adds to and overrides the built-in prices
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
}

impl AgentFlags {
    fn apply(self, settings: &mut Settings) {
        let agents = &mut settings.agents;
        if self.no_model || (self.model.is_some() && self.model != agents.model) {
            // What was set for one model fits no other, and no key may go to another's address.
            let prices = agents.prices.take();
            *agents = Default::default();
            (agents.model, agents.prices) = (self.model, prices);
            settings.spending.base_url = None;
            settings.spending.headers.clear();
        }
        agents.effort = self.effort.or(agents.effort.take());
        agents.window = self.window.or(agents.window);
        agents.max_output_tokens = self.max_output_tokens.or(agents.max_output_tokens);
        agents.prices = self.prices.or(agents.prices.take());
    }
}

pub fn is_fix(run: &Path) -> Result<bool> {
    Ok(Folder::open(run)?.1.purpose == Purpose::Fix)
}

pub fn execute(args: Args) -> Result<Exit> {
    let out = match is_fix(&args.run)? {
        true => {
            ensure!(
                !args.dry_run && args.out.is_none(),
                "{} is a fix already; give --dry-run and --out the run that found its faults",
                args.run.display()
            );
            args.run.clone()
        }
        false => (args.out.clone()).unwrap_or_else(|| args.run.join(DEFAULT_FOLDER)),
    };
    if !args.dry_run
        && Folder::ensure_unused(&out, "--out").is_err()
        && is_fix(&out).unwrap_or(false)
    {
        ensure_same_fix(&out, &args)?;
        return go_on(&out, args.limits, args.apply, args.format);
    }
    let prepared = Prepared::new(&args.run, |settings| {
        args.agents.apply(settings);
        args.limits.apply(&mut settings.spending);
    })?;
    if args.dry_run {
        let forecast = prepared.forecast()?;
        match args.format {
            Format::Text => output::print(&forecast.to_text())?,
            Format::Json => output::print_json(&forecast)?,
        }
        return Ok(Exit::Done);
    }
    let active = prepared.start(Setup {
        out,
        inbox: args.inbox,
        keys: None,
        part: None,
        reuse: None,
    })?;
    output::notice(&format!("saving the fix in {}", active.path().display()));
    finish(active, &BTreeSet::new(), args.apply, args.format)
}

/// Refuses a command that asks for another fix than the one that was begun in `out`.
fn ensure_same_fix(out: &Path, args: &Args) -> Result<()> {
    let (manifest, flags) = (Folder::open(out)?.1, &args.agents);
    let began = &manifest.experiment.agents;
    fn fits<T: PartialEq>(asked: &Option<T>, began: &Option<T>) -> bool {
        asked.is_none() || asked == began
    }
    ensure!(
        fits(&flags.model, &began.model)
            && !(flags.no_model && began.model.is_some())
            && fits(&flags.effort, &began.effort)
            && fits(&flags.window, &began.window)
            && fits(&flags.max_output_tokens, &began.max_output_tokens)
            && fits(&args.inbox, &manifest.inbox),
        "{} holds a fix with another model or other settings; give a new one its own --out",
        out.display()
    );
    ensure!(
        fix::is_of(out, &args.run)?,
        "{} holds the fix of another run; choose another --out",
        out.display()
    );
    Ok(())
}

/// No limit is raised: a fixer that ran again would reply after the checkers had their edits.
fn go_on(run: &Path, limits: LimitFlags, apply: bool, format: Format) -> Result<Exit> {
    let mut active = ActiveRun::resume(run, Default::default(), |spending| limits.apply(spending))?;
    active.check_readable(None)?;
    finish(active, &fix::dismissed_since(run)?, apply, format)
}

fn finish(
    active: ActiveRun,
    dismissed: &BTreeSet<usize>,
    apply: bool,
    format: Format,
) -> Result<Exit> {
    let result = fix::finish(active, dismissed, apply)?;
    match format {
        Format::Text => output::print(&result.to_text())?,
        Format::Json => output::print_json(&result)?,
    }
    Ok(match result.status {
        Status::Complete => Exit::Done,
        Status::Incomplete => Exit::Incomplete,
    })
}

/// Finishes a fix for `resume`, which changes no note.
pub fn resume(run: &Path, limits: LimitFlags, format: report::Format) -> Result<Exit> {
    let format = match format {
        report::Format::Text => Some(Format::Text),
        report::Format::Json => Some(Format::Json),
        _ => None,
    };
    let format = format.context("a fix resumes with --format text or json")?;
    go_on(run, limits, false, format)
}
