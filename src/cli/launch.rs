//! Starting a run, or only forecasting it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Exit, output, report};
use crate::plan::experiment::Experiment;
use crate::report::Format;
use crate::run::{self, Part, Setup, Source, Writer, forecast};

const DEFAULT_PARENT: &str = "runs";

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct LaunchFlags {
    /// The run folder, which must not exist [default: runs/DATE-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where the inbox provider puts its packets [default: inbox in the run folder]
    #[arg(long, value_name = "DIR")]
    inbox: Option<PathBuf>,
    /// Where the keys of generated or planted corpora go [default: RUN.keys, beside the run folder]
    #[arg(long, value_name = "DIR")]
    keys: Option<PathBuf>,
    /// The verdicts that `review` saves and reports apply [default: .fanaudit/verdicts.toml]
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
    /// Shown in reports: how the replies came about
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    /// Prints the calls, tokens and dollars expected and what they can detect; sends nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl LaunchFlags {
    pub fn launch(self, mut experiment: Experiment, part: Option<Part>) -> Result<Exit> {
        experiment.note = self.note.or(experiment.note);
        experiment.verdicts = self.verdicts.or(experiment.verdicts);
        let experiment = experiment.settle()?;
        if part.is_some() && (experiment.max_usd.is_some() || experiment.max_tokens.is_some()) {
            output::notice("the cap is for this part alone; each other part has its own");
        }
        let source = Source::open(&experiment)?;
        if self.dry_run {
            return print_forecast(&experiment, &source, part, self.format == Format::Json);
        }
        let out = self
            .out
            .map_or_else(|| fresh_folder(Path::new(DEFAULT_PARENT)), Ok)?;
        let setup = Setup {
            out: out.clone(),
            inbox: self.inbox,
            keys: self.keys,
            part,
            reuse: None,
        };
        let writer = Writer::create(experiment, source, setup)?;
        output::notice(&format!("saving the run in {}", out.display()));
        finish(writer, &out, self.format)
    }
}

pub fn print_forecast(
    experiment: &Experiment,
    source: &Source,
    part: Option<Part>,
    as_json: bool,
) -> Result<Exit> {
    let forecast = forecast::of(experiment, source, part)?;
    match as_json {
        true => output::print_json(&forecast)?,
        false => output::print(&forecast.to_text())?,
    }
    Ok(Exit::Done)
}

/// Spends what is left to spend, then reports from the folder alone, as `report` would.
pub fn finish(writer: Writer, folder: &Path, format: Format) -> Result<Exit> {
    let is_done = writer.finish()?;
    let run = run::load(&[folder.to_owned()], None)?.remove(0);
    if run.has_open_packets() && format == Format::Text {
        return Ok(Exit::Incomplete);
    }
    let exit = report::show(&run, folder, format)?;
    Ok(if is_done { exit } else { Exit::Incomplete })
}

/// An unused name in `parent`, which git and fanaudit's own reading of a corpus both pass over.
pub fn fresh_folder(parent: &Path) -> Result<PathBuf> {
    if !parent.exists() {
        (std::fs::create_dir_all(parent)
            .and_then(|()| std::fs::write(parent.join(".gitignore"), "*\n")))
        .with_context(|| format!("cannot create {}", parent.display()))?;
    }
    let time = jiff::Timestamp::now()
        .strftime("%Y-%m-%d-%H%M%S")
        .to_string();
    let names = std::iter::once(time.clone()).chain((2..).map(|number| format!("{time}-{number}")));
    names
        .map(|name| parent.join(name))
        .find(|path| !path.exists())
        .context("no name is free")
}
