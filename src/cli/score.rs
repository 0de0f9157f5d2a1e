use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use serde::Serialize;

use super::Exit;
use super::output::{self, Format};
use crate::base::text;
use crate::input::checklist::{Checklist, builtin_notebook};
use crate::input::corpus::Corpus;
use crate::input::finding::{self, Finding};
use crate::input::key::{self, Key};
use crate::input::merge::{Identity, merge};
use crate::report::number::{NOT_APPLICABLE, percent, percent_range, share};
use crate::report::table::{Cell, Table};
use crate::report::terminal;
use crate::scoring::score::{Counts, Outcome, score};
use crate::scoring::stats::Interval;

/// Of the JSON output.
const VERSION: u32 = 1;

/// Validates, merges and scores anyone's findings against a key
///
/// Each file holds one auditor's `{"findings": [...]}`, as `lint` and `audit` print with
/// `--format json`, or the bare list. An invalid finding is counted as rejected, with its reason on stderr.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit score --corpus notes --key key.toml first.json second.json
  fanaudit score --format json findings.json    # against the built-in notebook")]
pub struct Args {
    /// One file for each auditor
    #[arg(required = true, value_name = "FINDINGS.json")]
    findings: Vec<PathBuf>,
    /// The folder that was audited [default: the built-in notebook]
    #[arg(long, value_name = "DIR", requires = "key")]
    corpus: Option<PathBuf>,
    /// Its key [default: the built-in notebook's]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// A lens file, a folder of them, or builtin:NAME; may be repeated [default: builtin:notebook]
    #[arg(long, value_name = "LENSES", value_delimiter = ',')]
    lenses: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Scored<'a> {
    version: u32,
    #[serde(flatten)]
    counts: Counts,
    missed: Vec<&'a str>,
    recall: Option<f64>,
    precision: Option<f64>,
    /// The hits expected of findings that fall at random.
    chance_hits: f64,
    merged: Vec<Merged<'a>>,
}

#[derive(Serialize)]
struct Merged<'a> {
    outcome: Outcome,
    votes: usize,
    #[serde(flatten)]
    finding: &'a Finding,
}

pub fn execute(args: Args) -> Result<Exit> {
    let corpus = (args.corpus.as_deref()).map_or_else(|| Ok(builtin_notebook()), Corpus::load)?;
    let key = (args.key.as_deref()).map_or_else(|| Ok(key::builtin()), Key::load)?;
    let checklist = Checklist::load(&args.lenses)?;
    key.validate(&corpus, &checklist)?;

    let mut findings = Vec::new();
    let mut rejected = 0;
    for path in distinct(&args.findings)? {
        let name = path.display().to_string();
        let checked = finding::check_file(&text::read(path)?, &checklist, &corpus)
            .map_err(|reason| anyhow!("{name}: {reason}"))?;
        for reason in &checked.bounced {
            output::notice(&format!("{name}: rejected {reason}"));
        }
        rejected += checked.bounced.len();
        findings.extend(checked.valid.into_iter().map(|found| (name.clone(), found)));
    }

    let groups = merge(findings, Identity::RuleAndPlace, &corpus, &checklist);
    let score = score(&groups, &key, &corpus, &checklist);
    let counts = Counts::new(&score.outcomes, &score.defects, rejected);
    let missed = (key.defects.iter().zip(&score.defects)).filter(|(_, result)| !result.is_hit());
    let merged = (groups.iter().zip(&score.outcomes)).map(|(group, &outcome)| Merged {
        outcome,
        votes: group.votes(),
        finding: group.representative(),
    });
    let scored = Scored {
        version: VERSION,
        counts,
        missed: missed.map(|(defect, _)| defect.id.as_str()).collect(),
        recall: (counts.defects > 0).then(|| counts.hits as f64 / counts.defects as f64),
        precision: counts.precision(),
        chance_hits: (score.defects.iter()).fold(0.0, |sum, result| sum + result.chance),
        merged: merged.collect(),
    };
    match args.format {
        Format::Json => output::print_json(&scored)?,
        Format::Text => output::print(&as_text(&scored))?,
    }
    Ok(Exit::Done)
}

/// A file named twice is still one auditor.
fn distinct(paths: &[PathBuf]) -> Result<Vec<&Path>> {
    let resolved = paths.iter().map(|path| {
        // A pipe, as from `<(...)`, exists and yet has no canonical path.
        path.metadata()
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok((path.canonicalize().unwrap_or(path.clone()), path.as_path()))
    });
    let resolved: Vec<_> = resolved.collect::<Result<_>>()?;
    let distinct = resolved.into_iter().unique_by(|(real, _)| real.clone());
    Ok(distinct.map(|(_, path)| path).collect())
}

fn as_text(scored: &Scored) -> String {
    let mut findings = Table::new("Merged findings", &["Outcome", "Rule", "Place"], ["Votes"]);
    for Merged {
        outcome,
        votes,
        finding,
    } in &scored.merged
    {
        let place = format!("{}:{}", finding.file, finding.line);
        findings.push([
            Cell::from(outcome.label()),
            (&finding.rule).into(),
            place.into(),
            votes.into(),
        ]);
    }

    let counts = scored.counts;
    let precision = match (scored.precision, counts.precision_bounds()) {
        (Some(precision), _) => percent(precision),
        (None, Some([low, high])) => percent_range(Interval { low, high }),
        (None, None) => NOT_APPLICABLE.to_owned(),
    };
    let mut totals = Table::new("Score", &["Measure"], ["Value"]);
    for (name, value) in [
        ("Recall", share(counts.hits, counts.defects)),
        ("  hits by chance", format!("{:.1}", scored.chance_hits)),
        ("Precision", precision),
        ("False positives", counts.false_positives.to_string()),
        ("  on distractors", counts.on_distractors.to_string()),
        ("Misfiled", counts.misfiled.to_string()),
        ("Unjudged", counts.unjudged.to_string()),
        ("Accepted", counts.accepted.to_string()),
        ("Duplicates", counts.duplicates.to_string()),
        ("Rejected", counts.rejected.to_string()),
    ] {
        totals.push([name, &value]);
    }
    if !scored.missed.is_empty() {
        totals.legend = text::printable(&format!("Missed: {}", scored.missed.join(", ")));
    }
    let tables = [findings, totals]
        .into_iter()
        .filter(|table| !table.rows.is_empty());
    tables
        .map(|table| terminal::table(&table) + "\n")
        .join("\n")
}
