use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::Exit;
use super::output::{self, Format};
use crate::base::text::printable;
use crate::input::verdicts::{Ledger, Verdicts};
use crate::record::run::RunRecord;
use crate::report::number::{or_unknown, percent, percent_range, plural};
use crate::report::table::Table;
use crate::report::terminal;
use crate::scoring::analysis::{Agreement, ArmSummary, analyse};
use crate::scoring::stats::Interval;
use crate::workflow::review::{self, HitChecks, Keyboard, Sampling};
use crate::workflow::run;

/// Of the JSON output.
const VERSION: u32 = 1;

/// Asks you whether findings are right, without saying who raised them
///
/// Shows each beside its source lines, in random order, and takes one key press: y, n, s to skip,
/// m for more lines, u to undo, q to quit. Piped input gives one answer a line. Each verdict is
/// saved at once, and holds in every later run and audit while the quoted text stands.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit review runs/audit
  fanaudit review runs/pilot --hits 10
  fanaudit review runs/pilot --list > findings.txt
  fanaudit review runs/pilot --by model-labelled < answers.txt")]
pub struct Args {
    /// The run folder, or the parts of one sweep
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Mixes in a sample of this many hits, to check their reasoning
    #[arg(long, value_name = "N", default_value_t = 0)]
    hits: usize,
    /// Mixes in a sample of this many faults that a judge ruled on, to check it; your verdict stands
    #[arg(long, value_name = "N", default_value_t = 20)]
    sample: usize,
    /// Prints what would be asked, in the same order, and asks nothing
    #[arg(long, conflicts_with = "format")]
    list: bool,
    /// Who judges, such as model-labelled; reports show it
    #[arg(long, value_name = "TEXT")]
    by: Option<String>,
    /// Decides the order and the samples
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The file of verdicts [default: the run's, .fanaudit/verdicts.toml where it was started]
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
    /// The key, in place of the one that the run names
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// How to print the summary; with json, the questions go to stderr
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Summary<'a> {
    version: u32,
    verdicts: &'a Path,
    saved: usize,
    left: usize,
    hits: Option<HitChecks>,
    /// With the judge.
    agreement: Option<Agreement>,
    /// Absent until nothing is left, since figures by arm would show who raised what.
    #[serde(skip_serializing_if = "Option::is_none")]
    arms: Option<&'a [ArmSummary]>,
}

impl Args {
    fn load(&self, file: &Path) -> Result<(RunRecord, Verdicts)> {
        let mut runs = run::read(&self.runs, self.key.as_deref(), Some(file))?;
        ensure!(
            runs.len() == 1,
            "review takes one run, or the parts of one sweep"
        );
        Ok((runs.remove(0), Verdicts::load(file)?))
    }
}

pub fn execute(args: Args) -> Result<Exit> {
    let sampling = Sampling {
        hits: args.hits,
        judged: args.sample,
        seed: args.seed,
    };
    let own_file = run::verdicts_file(&args.runs[0])?;
    let file = args.verdicts.as_ref().unwrap_or(&own_file);
    let (run, verdicts) = args.load(file)?;
    let analysis = analyse(&run);
    let questions = review::questions(&analysis, &verdicts, sampling);
    if args.list {
        for (number, question) in (1..).zip(&questions) {
            output::print(&(review::card(question, number, questions.len()) + "\n"))?;
        }
        return Ok(Exit::Done);
    }
    let mut saved = 0;
    if !questions.is_empty() {
        let screen: &mut dyn std::io::Write = match args.format {
            Format::Text => &mut std::io::stdout(),
            Format::Json => &mut std::io::stderr(),
        };
        let (mut ledger, by) = (Ledger::open(file)?, args.by.as_deref());
        saved = review::conduct(&questions, &mut ledger, by, Keyboard::detect(), screen)?;
    }
    if *file != own_file {
        output::notice(&format!(
            "give `report` and later runs --verdicts {}",
            file.display()
        ));
    }

    let (run, verdicts) = args.load(file)?;
    let analysis = analyse(&run);
    let left = review::questions(&analysis, &verdicts, sampling).len();
    let summary = Summary {
        version: VERSION,
        verdicts: file,
        saved,
        left,
        hits: HitChecks::of(&verdicts, &run),
        agreement: analysis.judge.as_ref().and_then(|judge| judge.agreement),
        arms: (left == 0).then_some(&analysis.arms),
    };
    match args.format {
        Format::Json => output::print_json(&summary)?,
        Format::Text => output::print(&summary.to_text())?,
    }
    Ok(Exit::Done)
}

impl Summary<'_> {
    fn to_text(&self) -> String {
        let mut text = String::new();
        if self.saved > 0 {
            let file = printable(&self.verdicts.display().to_string());
            let _ = write!(text, "Saved {} in {file}. ", plural(self.saved, "verdict"));
        }
        let _ = match self.left {
            0 => writeln!(text, "Nothing is left to judge."),
            left => writeln!(
                text,
                "{} left; `fanaudit report` applies the verdicts so far.",
                plural(left, "finding")
            ),
        };
        if let Some(hits) = &self.hits {
            let _ = writeln!(text, "{}", hits.sentence());
        }
        if let Some(agreement) = self.agreement {
            let _ = writeln!(text, "{}", agreement.sentence());
        }
        text + &self.arms.map(precision_table).unwrap_or_default()
    }
}

fn precision_table(arms: &[ArmSummary]) -> String {
    let range = |interval: Option<Interval>| interval.map_or("unknown".to_owned(), percent_range);
    let figures = ["before review", "after", "95% interval"];
    let mut table = Table::new("Precision", &["arm"], figures);
    for ArmSummary {
        name, precision, ..
    } in arms
    {
        table.push([
            name.clone(),
            range(precision.precision_before_review),
            or_unknown(precision.precision, percent),
            range(precision.precision_interval),
        ]);
    }
    format!("\n{}\n", terminal::table(&table).trim())
}
