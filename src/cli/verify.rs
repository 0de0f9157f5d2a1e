use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::Exit;
use super::output::{self, Format};
use crate::base::text::printable;
use crate::input::gate::{self, Check, Options, Proof, Status, Verification};

/// Runs each note's check, confined to a scratch copy
///
/// Exits 1 if a check fails, times out or cannot be read or, with --prove, cannot fail or is
/// satisfied by its own output.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit verify corpora/notebook
  fanaudit verify corpora/notebook --prove
  fanaudit verify notes --tools ~/venv --timeout 60 --show-output")]
pub struct Args {
    /// The corpus
    dir: PathBuf,
    /// Also try to turn each passing check red by breaking its evidence
    #[arg(long)]
    prove: bool,
    /// Time that one check may take
    #[arg(long, value_name = "SECONDS", default_value_t = Options::default().timeout.as_secs(),
          value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// Checks to run at once [default: the number of cores, up to 8]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// A folder of programs that checks may read and run, besides the system's; repeatable
    #[arg(long, value_name = "DIR")]
    tools: Vec<PathBuf>,
    /// Show on stderr what failing checks printed. Keep it out of the corpus: it may hold the
    /// words that a check looks for
    #[arg(long)]
    show_output: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    #[serde(flatten)]
    verification: &'a Verification,
}

pub fn execute(args: Args) -> Result<Exit> {
    let options = options(&args)?;
    let corpus = super::notes::load(&args.dir)?;
    let gate = if args.prove {
        gate::prove
    } else {
        gate::verify
    };
    let verification = gate(&corpus, &options)?;
    let checks = &verification.checks;
    if let Some(gap) = &verification.sandbox_gap {
        output::notice(gap);
    }
    match args.format {
        Format::Json => output::print_json(&Report {
            version: 1,
            verification: &verification,
        })?,
        Format::Text if checks.is_empty() => output::print(&verification.summary())?,
        Format::Text => output::print(&printable(&render(checks)))?,
    }
    let failed = checks.iter().filter(|check| check.has_failed());
    for (file, outcome) in failed.filter_map(|check| Some((&check.file, check.outcome.as_ref()?))) {
        if !args.show_output {
            output::notice("--show-output shows what the checks printed");
            break;
        }
        output::notice(&format!(
            "{file} printed:\n{}{}",
            outcome.stdout, outcome.stderr
        ));
    }
    let is_bad =
        |check: &Check| check.has_failed() || proof(check).is_some_and(Proof::is_false_green);
    let found = checks.iter().any(is_bad);
    Ok(if found { Exit::Found } else { Exit::Done })
}

pub(super) fn tool_folders(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let tools = given.iter().map(|folder| {
        let real = folder.canonicalize();
        let real = real.with_context(|| format!("cannot read --tools {}", folder.display()))?;
        ensure!(
            real.is_dir(),
            "--tools {} is not a folder",
            folder.display()
        );
        Ok(real)
    });
    tools.try_collect()
}

fn options(args: &Args) -> Result<Options> {
    let defaults = Options::default();
    Ok(Options {
        timeout: Duration::from_secs(args.timeout),
        jobs: args.jobs.map_or(defaults.jobs, usize::from),
        tools: tool_folders(&args.tools)?,
        ..defaults
    })
}

fn proof(check: &Check) -> Option<Proof> {
    Some(check.verdict.as_ref()?.proof)
}

fn render(checks: &[Check]) -> String {
    let passed = checks.iter().filter(|check| check.status == Status::Pass);
    let mut text = String::new();
    for check in checks {
        text += &(check.summary() + "\n");
        if let (Status::Pass, Some(verdict)) = (check.status, &check.verdict) {
            text += &format!("     {}: {}\n", verdict.proof.name(), verdict.detail);
        }
    }
    let green = passed.clone().count();
    let red = checks.iter().filter(|check| check.has_failed()).count();
    // Not "passed" and "failed": checks often look for a test runner's "0 failed".
    text += &format!(
        "\n{green} green, {red} red, {} not run",
        checks.len() - green - red
    );
    let proofs = passed.filter_map(proof).map(Proof::name).counts();
    if !proofs.is_empty() {
        let counts = proofs.iter().sorted();
        text += &format!(
            "; {}",
            counts.map(|(name, n)| format!("{n} {name}")).join(", ")
        );
    }
    text + ".\n"
}
