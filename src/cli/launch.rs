//! Starting a run, or only forecasting it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Exit, output, report};
use crate::plan::experiment::{Experiment, Purpose, Settings, Spending};
use crate::plan::slot::Part;
use crate::plan::source::OpenSource;
use crate::report::Format;
use crate::workflow::forecast;
use crate::workflow::run::{self, ActiveRun, Setup, fresh_folder};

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
    /// Prints the calls, tokens and dollars expected and, for known defects, what they can detect;
    /// sends nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl LaunchFlags {
    pub fn launch(
        self,
        mut settings: Settings,
        purpose: Purpose,
        part: Option<Part>,
    ) -> Result<Exit> {
        settings.note = self.note.or(settings.note);
        settings.verdicts = self.verdicts.or(settings.verdicts);
        let experiment = settings.settle(purpose)?;
        anyhow::ensure!(
            part.is_none() || !experiment.is_adaptive(),
            "--part shares out a fixed plan, which an adaptive sweep does not have"
        );
        note_cap_of_part(part, &experiment.spending);
        let source = OpenSource::open(&experiment.source)?;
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
        let active = ActiveRun::create(experiment, source, setup)?;
        output::notice(&format!("saving the run in {}", out.display()));
        finish(active, None, self.format)
    }
}

pub fn note_cap_of_part(part: Option<Part>, spending: &Spending) {
    if part.is_some() && (spending.max_usd.is_some() || spending.max_tokens.is_some()) {
        output::notice("the cap is for this part alone; each other part has its own");
    }
}

pub fn print_forecast(
    experiment: &Experiment,
    source: &OpenSource,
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

/// Spends what is left to spend, then reports from the folder alone, as `report` would. `key`
/// replaces the recorded one.
pub fn finish(mut active: ActiveRun, key: Option<&Path>, format: Format) -> Result<Exit> {
    let folder = &active.path().to_owned();
    let is_done = active.finish()?
        && run::judge(&active, |run| {
            run.pool().iter().flat_map(|it| &it.faults).collect()
        })?;
    let run = run::read(std::slice::from_ref(folder), key, None)?.remove(0);
    if run.has_open_packets() && format == Format::Text {
        return Ok(Exit::Incomplete);
    }
    let exit = report::show(&run, folder, format)?;
    Ok(if is_done { exit } else { Exit::Incomplete })
}
