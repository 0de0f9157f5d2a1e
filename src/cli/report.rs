use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::{Exit, output};
use crate::base::file::write_new;
use crate::record::run::RunRecord;
use crate::record::shared;
use crate::report::{self, Format, export, file, html, plot};
use crate::scoring::analysis::{Analysis, analyse};

const PAGE: &str = "report.html";

/// Scores a run again and reports on it, offline
///
/// The key is read afresh, so a corrected key changes the score at no cost. The parts of one sweep
/// or audit combine; other runs stand side by side. Exits 3 if an arm is incomplete, and 1 if an
/// audit that is joined from parts fails.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit report runs/pilot
  fanaudit report runs/pilot --key corrected.toml --format json
  fanaudit report runs/part-1 runs/part-2 --html sweep.html --svg plots
  fanaudit report runs/wiki runs/handbook --together
  fanaudit report runs/pilot --export-arm winner.toml")]
pub struct Args {
    /// Run folders, or files that --share wrote
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Scores against this key, in place of the one that the run names
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Applies these verdicts of `review`, in place of those that the run names
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Writes the page here [default: report.html in the run folder, if there is one folder]
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Writes no page
    #[arg(long, conflicts_with = "html")]
    no_html: bool,
    /// Writes each plot to this folder
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
    /// Writes the arm that finds most for its cost as a new experiment file, for `audit`
    #[arg(long, value_name = "FILE")]
    export_arm: Option<PathBuf>,
    /// The arm to export, in place of that one
    #[arg(long, value_name = "NAME", requires = "export_arm")]
    arm: Option<String>,
    /// Writes the judged faults of a `compare` as a new key, to score other models with `run`
    #[arg(long, value_name = "FILE")]
    export_key: Option<PathBuf>,
    /// Writes the result of a `compare` to a new file that holds nothing of the corpus; `report`
    /// reads it
    #[arg(long, value_name = "FILE")]
    share: Option<PathBuf>,
    /// Reports on comparisons of the same arms on different corpora as one, with a trial for each
    #[arg(long, conflicts_with_all = ["key", "share", "export_key"])]
    together: bool,
}

pub fn execute(args: Args) -> Result<Exit> {
    if let Some(path) = &args.verdicts {
        ensure!(path.is_file(), "{} is not a file", path.display());
    }
    let mut runs =
        crate::workflow::run::read(&args.runs, args.key.as_deref(), args.verdicts.as_deref())?;
    if args.together {
        runs = vec![shared::together(&runs).context("--together cannot join these runs")?];
    }
    let analyses = runs.iter().map(analyse).collect_vec();
    if let Some(path) = &args.export_arm {
        export_arm(&analyses, args.arm.as_deref(), path)?;
    }
    if let Some(path) = &args.export_key {
        ensure!(
            args.runs.iter().all(|it| it.is_dir()),
            "a shared result holds no places to make a key of"
        );
        write_new(
            path,
            &export::key(only_run(&analyses, "--export-key")?.run)?,
        )?;
        output::notice(&format!(
            "score another model with `fanaudit run --corpus DIR --key {} --lenses LENSES`",
            path.display()
        ));
    }
    if let Some(path) = &args.share {
        write_new(path, &shared::to_json(only_run(&analyses, "--share")?.run)?)?;
        output::notice(&format!(
            "wrote {}, which holds no text, path or claim of the corpus",
            path.display()
        ));
    }
    if let Some(folder) = &args.svg {
        write_plots(&analyses, folder)?;
    }
    let of_audit = match args.key.is_none() && !args.no_html {
        true => super::audit::saved_page(&args.runs, &analyses)?,
        false => None,
    };
    match (&args.html, args.runs.as_slice()) {
        _ if args.no_html => {}
        (Some(path), _) => {
            write_page(&of_audit.map_or_else(|| html::render(&analyses), Ok)?, path)?
        }
        (None, [folder]) if folder.is_dir() => match of_audit {
            Some(page) => offer(folder, || Ok(page)),
            None => offer_page(&analyses, folder),
        },
        (None, _) => {
            output::notice("for a page of several folders or of a shared file, give --html FILE")
        }
    }
    if args.key.is_none()
        && let Some(exit) = super::audit::show_saved(&args.runs, &analyses, args.format)?
    {
        return Ok(exit);
    }
    print(&analyses, args.format)
}

/// Prints the report of a run, and writes its page in `folder`.
pub fn show(run: &RunRecord, folder: &Path, format: Format) -> Result<Exit> {
    let analyses = [analyse(run)];
    let exit = print(&analyses, format)?;
    offer_page(&analyses, folder);
    Ok(exit)
}

fn print(analyses: &[Analysis], format: Format) -> Result<Exit> {
    output::print(&report::render(analyses, format)?)?;
    Ok(if analyses.iter().all(Analysis::is_complete) {
        Exit::Done
    } else {
        Exit::Incomplete
    })
}

fn offer_page(analyses: &[Analysis], folder: &Path) {
    if analyses
        .iter()
        .any(|analysis| analysis.run.has_open_packets())
    {
        output::notice("no page is left in the run folder until every packet is answered");
    } else {
        offer(folder, || html::render(analyses));
    }
}

/// A folder that cannot be written to can still be reported on.
pub fn offer(folder: &Path, page: impl FnOnce() -> Result<String>) {
    if let Err(error) = page().and_then(|page| write_page(&page, &folder.join(PAGE))) {
        output::notice(&format!("no page was written: {error:#}"));
    }
}

fn write_page(page: &str, path: &Path) -> Result<()> {
    file::write(path, page)?;
    output::notice(&format!("the full report is in {}", path.display()));
    Ok(())
}

fn write_plots(analyses: &[Analysis], folder: &Path) -> Result<()> {
    for (index, analysis) in analyses.iter().enumerate() {
        let prefix = match analyses.len() {
            1 => String::new(),
            _ => format!("run-{}-", index + 1),
        };
        let plots = plot::of_run(analysis)?;
        if plots.is_empty() {
            output::notice("nothing to plot: no finished trial has a semantic defect");
        }
        for plot in plots {
            file::write(
                &folder.join(format!("{prefix}{}.svg", plot.name)),
                &plot.svg,
            )?;
        }
    }
    Ok(())
}

fn only_run<'a, 'r>(analyses: &'a [Analysis<'r>], flag: &str) -> Result<&'a Analysis<'r>> {
    let count = analyses.len();
    ensure!(
        count == 1,
        "{flag} takes one run, or the parts of one sweep; these are {count} different runs"
    );
    Ok(&analyses[0])
}

fn export_arm(analyses: &[Analysis], chosen: Option<&str>, path: &Path) -> Result<()> {
    let analysis = only_run(analyses, "--export-arm")?;
    let choice = analysis.verdict.export.as_ref();
    let name = (chosen.or(choice.map(|choice| choice.arm.as_str())))
        .context("the run has no arm with a model to export")?;
    let folder = Path::new(".").join(path.with_file_name(""));
    let reason = match choice {
        _ if chosen.is_some() => "as asked",
        Some(choice) if choice.is_default => {
            "only as the default: the run could not tell whether another arm pays"
        }
        _ if Some(name) == analysis.baseline => "since no other arm pays",
        _ => "since it pays",
    };
    let toml = format!(
        "# This arm is exported {reason}.\n{}",
        export::arm(analysis, name, &folder)?
    );
    write_new(path, &toml)?;
    if analysis.run.is_shared() {
        output::notice("shared and joined results name no lens file, program or server; add yours");
    }
    let model = analysis
        .model_for(name)
        .map(|model| format!(" with {model}"));
    output::notice(&format!(
        "exported {name}{} to {}, {reason}",
        model.unwrap_or_default(),
        path.display()
    ));
    Ok(())
}
