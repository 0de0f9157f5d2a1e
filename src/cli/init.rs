use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use super::{Exit, output};
use crate::base::file::{create_folder_for, write_new};
use crate::base::path::slashed;
use crate::input::checklist::{builtin_files, builtin_names};
use crate::input::corpus::{Settings, real_path};

const EXPERIMENT: &str = "experiment.toml";
const ARM: &str = "arm.toml";

/// Writes a starter experiment, the recommended arm, lenses and fanaudit.toml to edit
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit init --settings-only
  fanaudit init study
  fanaudit init study --plant ~/wiki")]
pub struct Args {
    /// Where to write them; no file is overwritten
    #[arg(value_name = "DIR", default_value = ".")]
    dir: PathBuf,
    /// Sets the experiment up for your own notes in this folder
    #[arg(long, value_name = "DIR")]
    plant: Option<PathBuf>,
    /// The built-in lenses to copy [default: notebook, or general with --plant]
    #[arg(long, value_name = "SET", value_parser = PossibleValuesParser::new(builtin_names()))]
    lenses: Option<String>,
    /// Writes fanaudit.toml and nothing else
    #[arg(long, conflicts_with_all = ["plant", "lenses"])]
    settings_only: bool,
}

pub fn execute(args: Args) -> Result<Exit> {
    let settings = args.dir.join(Settings::FILE);
    if args.settings_only {
        let text = Settings::starter(&args.dir)?;
        return write_all(&[(settings, text)]).map(|()| Exit::Done);
    }
    let source = match &args.plant {
        Some(notes) => {
            let notes = dunce::canonicalize(notes)
                .with_context(|| format!("cannot read {}", notes.display()))?;
            format!(
                "plant = {}",
                toml::Value::from(slashed(&notes))
            )
        }
        None => "# For a wiki or docs, which need other lenses, start from `fanaudit init --plant DIR`.\n\
                 # plant = \"path/to/notebook\"".to_owned(),
    };
    let default_set = if args.plant.is_some() {
        "general"
    } else {
        "notebook"
    };
    let lenses = builtin_files(args.lenses.as_deref().unwrap_or(default_set)).into_iter();
    let mut files: Vec<(PathBuf, String)> = lenses
        .map(|(name, text)| (args.dir.join("lenses").join(name), text))
        .chain([
            (
                args.dir.join(EXPERIMENT),
                include_str!("starter.toml").replace("SOURCE", &source),
            ),
            (
                args.dir.join(ARM),
                include_str!("recommended.toml").to_owned(),
            ),
        ])
        .collect();
    // Settings apply only to notes in or below their own folder.
    let notes = real_path(args.plant.as_ref().unwrap_or(&args.dir))?;
    if notes.starts_with(real_path(&args.dir)?) && settings.symlink_metadata().is_err() {
        files.push((settings, Settings::starter(&args.dir)?));
    }
    write_all(&files)?;
    let experiment = args.dir.join(EXPERIMENT);
    output::notice(&format!(
        "next: fanaudit run {} --model PROVIDER/NAME --dry-run",
        experiment.display()
    ));
    Ok(Exit::Done)
}

fn write_all(files: &[(PathBuf, String)]) -> Result<()> {
    for (path, _) in files {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} already exists; nothing was written",
            path.display()
        );
    }
    for (path, text) in files {
        create_folder_for(path)?;
        write_new(path, text)?;
        output::print(&format!("{}\n", path.display()))?;
    }
    Ok(())
}
