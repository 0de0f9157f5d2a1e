use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::Exit;
use super::output::{self, Format};
use crate::defects::generate::{self, Size, Spec};
use crate::defects::probe::{self, ProbeReport, Timestamps};
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::key::{Difficulty, Key};

/// Generated notebooks are all held in memory at once.
const MAX_POOLED_DOCS: usize = 200_000;

/// Tests whether defects can be picked out without understanding them
///
/// A learner sees only file names, positions, lengths, times, words and line shapes. For each
/// semantic rule it tries to tell defects from their clean twins in corpora that it was not
/// trained on. Without --corpus it probes generated notebooks. Exits 1 if it can, and 3 if there are too few defects to test.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit probe --difficulty distant --rules 30 --docs 200
  fanaudit probe --corpus a --key a.toml --corpus b --key b.toml --lenses builtin:general")]
pub struct Args {
    /// A corpus to probe; repeat it, with --key, to pool several
    #[arg(long, value_name = "DIR", requires = "key")]
    corpus: Vec<PathBuf>,
    /// The key to each corpus, in the same order
    #[arg(long, value_name = "FILE", requires = "corpus")]
    key: Vec<PathBuf>,
    /// The keys' lenses: a file, a folder or builtin:NAME [default: builtin:notebook]
    #[arg(long, value_name = "SPEC", requires = "corpus", value_delimiter = ',')]
    lenses: Vec<String>,
    /// Seeds the shuffles, and is the first seed of generated notebooks
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    notebooks: Notebooks,
}

#[derive(clap::Args)]
#[group(conflicts_with = "corpus")]
#[command(next_help_heading = "Generated notebooks")]
struct Notebooks {
    /// How many notebooks to generate and pool
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=1000))]
    seeds: u32,
    /// Documents in each
    #[arg(long, value_name = "N", default_value_t = 200)]
    docs: usize,
    /// Defects in each [default: one per four documents, from 9 to 30]
    #[arg(long, value_name = "N")]
    defects: Option<usize>,
    /// How well the defects are hidden
    #[arg(long, value_enum, default_value_t)]
    difficulty: Difficulty,
    /// Length of the checklist, from 9 to 30
    #[arg(long, value_name = "N", default_value_t = generate::MIN_RULES)]
    rules: usize,
}

pub fn execute(args: Args) -> Result<Exit> {
    let report = if args.corpus.is_empty() {
        probe_notebooks(&args.notebooks, args.seed)?
    } else {
        probe_folders(&args)?
    };
    match args.format {
        Format::Json => output::print_json(&report),
        Format::Text => output::print(&report.to_string()),
    }?;
    Ok(if report.has_leak() {
        Exit::Found
    } else if report.tested_anything() {
        Exit::Done
    } else {
        Exit::Incomplete
    })
}

fn probe_notebooks(wanted: &Notebooks, first_seed: u64) -> Result<ProbeReport> {
    ensure!(
        wanted.docs.saturating_mul(wanted.seeds as usize) <= MAX_POOLED_DOCS,
        "{} notebooks of {} documents are over the limit of {MAX_POOLED_DOCS} documents in all",
        wanted.seeds,
        wanted.docs
    );
    let checklist = generate::first_rules(wanted.rules)?;
    let samples = (0..wanted.seeds).into_par_iter().map(|offset| {
        let made = generate::notebook(&Spec {
            seed: first_seed.wrapping_add(offset.into()),
            size: Size::Docs(wanted.docs),
            defects: (wanted.defects).unwrap_or(generate::default_defects(wanted.docs)),
            difficulty: wanted.difficulty,
            rules: wanted.rules,
        })?;
        Ok((made.corpus, made.key))
    });
    let samples: Vec<_> = samples.collect::<Result<_>>()?;
    Ok(probe::run(&samples, &checklist, first_seed))
}

fn probe_folders(args: &Args) -> Result<ProbeReport> {
    ensure!(
        args.corpus.len() == args.key.len(),
        "give one --key for each --corpus, not {} for {}",
        args.key.len(),
        args.corpus.len()
    );
    let checklist = Checklist::load(&args.lenses)?;
    let (mut samples, mut timestamps) = (Vec::new(), Vec::new());
    for (dir, key_path) in args.corpus.iter().zip(&args.key) {
        crate::input::corpus::refuse_reachable(dir, key_path)?;
        let (corpus, key) = (Corpus::load(dir)?, Key::load(key_path)?);
        corpus
            .notices()
            .iter()
            .for_each(|notice| output::notice(notice));
        key.validate(&corpus, &checklist)?;
        let times = corpus.texts().map(|(path, _)| {
            let file = dir.join(path);
            let modified = file.metadata().and_then(|metadata| metadata.modified());
            let time =
                modified.with_context(|| format!("cannot read the time of {}", file.display()))?;
            Ok((path.to_owned(), time))
        });
        timestamps.push(times.collect::<Result<Timestamps>>()?);
        samples.push((corpus, key));
    }
    Ok(probe::run_with_timestamps(
        &samples,
        &timestamps,
        &checklist,
        args.seed,
    ))
}
