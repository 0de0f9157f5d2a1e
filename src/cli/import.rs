use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use super::Exit;
use super::output::{self, Format};
use crate::base::text;
use crate::defects::import::scitab;
use crate::defects::probe;
use crate::input::checklist::Checklist;
use crate::input::key;

/// Makes a corpus and its key from public labelled data
///
/// The result is probed for leaks, and a warning names any that is found.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit import scitab sci_tab.json --out tables --key tables.toml
  fanaudit import scitab sci_tab.json --claims 60 --defects 10 --seed 2 --out few --key few.toml")]
pub struct Args {
    /// The data set that FILE holds
    #[arg(value_name = "FORMAT")]
    data_set: DataSet,
    /// Your copy of the data
    file: PathBuf,
    /// A new or empty folder for the corpus
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A new file for the key, outside the corpus
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Decides which claims are used, and their order
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many refuted claims to include
    #[arg(long, value_name = "N", default_value_t = 30)]
    defects: usize,
    /// Keep at most this many claims, defects included [default: all]
    #[arg(long, value_name = "N")]
    claims: Option<usize>,
    /// How to print the summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DataSet {
    /// sci_tab.json from github.com/XinyuanLu00/SciTab: claims about tables in papers
    Scitab,
}

pub fn execute(args: Args) -> Result<Exit> {
    let DataSet::Scitab = args.data_set;
    let spec = scitab::Spec {
        seed: args.seed,
        defects: args.defects,
        claims: args.claims,
    };
    let origin = args.file.display().to_string();
    let imported = [scitab::import(&text::read(&args.file)?, &origin, &spec)?];
    let [(corpus, key)] = &imported;
    let checklist = Checklist::load(&[scitab::LENSES.to_owned()])?;
    key.validate(corpus, &checklist)
        .context("the imported key is faulty")?;
    key::save_with_corpus(corpus, key, &args.out, &args.key)?;

    let probed = probe::run(&imported, &checklist, args.seed);
    if probed.has_leak() {
        output::notice("the wording of these defects gives some away, which may raise recall");
    }
    let count = |folder| {
        corpus
            .documents()
            .filter(|path| path.starts_with(folder))
            .count()
    };
    let (tables, claims, defects) = (count("experiments/"), count("findings/"), key.defects.len());
    let (out, key_path) = (args.out.to_string_lossy(), args.key.to_string_lossy());
    match args.format {
        Format::Json => output::print_json(&json!({
            "corpus": out,
            "key": key_path,
            "lenses": scitab::LENSES,
            "documents": tables + claims,
            "tables": tables,
            "claims": claims,
            "defects": defects,
            "credit": scitab::CREDIT,
            "probe": probed,
        })),
        Format::Text => output::print(&text::printable(&format!(
            "Wrote {tables} tables and {claims} claims, {defects} of them refuted, to {out}.\n\
             Text and labels: {}.\n\n{probed}\n\
             Next: fanaudit run {} --model PROVIDER/NAME\n",
            scitab::CREDIT,
            shlex::try_join([
                "--corpus",
                &out,
                "--key",
                &key_path,
                "--lenses",
                scitab::LENSES
            ])?,
        ))),
    }?;
    Ok(Exit::Done)
}
