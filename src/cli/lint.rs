use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use super::Exit;
use super::output::{self, Format};
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::gate::{self, Problem};
use crate::report::number::plural;

/// Checks the mechanical rules, with no model
///
/// Finds dangling links in any folder of Markdown and, in a notebook, finding notes without a
/// check and experiments that no finding note derives from. Exits 1 if it finds any, or a
/// document that it cannot read.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit lint docs
  fanaudit lint corpora/notebook --format json > findings.json")]
pub struct Args {
    /// The corpus
    dir: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    documents: usize,
    findings: Vec<Finding>,
    problems: Vec<Problem>,
    notices: &'a [String],
}

pub fn execute(args: Args) -> Result<Exit> {
    let corpus = load_notes(&args.dir)?;
    let report = Report {
        version: 1,
        findings: gate::lint(&corpus),
        problems: gate::problems(&corpus),
        documents: corpus.documents().count(),
        notices: corpus.notices(),
    };
    for Problem {
        file,
        line,
        message,
    } in &report.problems
    {
        crate::base::text::tell(&format!("error: {file}:{line}: {message}"));
    }
    match args.format {
        Format::Json => output::print_json(&report)?,
        Format::Text => output::print(&render(&corpus, &report))?,
    }
    let is_clean = report.findings.is_empty() && report.problems.is_empty();
    // The process is about to end, and freeing a large corpus takes a tenth of its time.
    std::mem::forget(corpus);
    Ok(if is_clean { Exit::Done } else { Exit::Found })
}

/// Refuses a folder with no note, readable or not, since it would pass any gate.
pub(super) fn load_notes(dir: &Path) -> Result<Corpus> {
    let corpus = Corpus::load(dir)?;
    corpus.notices().iter().for_each(|n| output::notice(n));
    ensure!(
        (corpus.documents().chain(corpus.unread_documents()))
            .next()
            .is_some(),
        "{} holds no Markdown document that is not hidden or ignored",
        dir.display()
    );
    Ok(corpus)
}

fn render(corpus: &Corpus, report: &Report) -> String {
    let findings = report.findings.par_iter();
    let mut text: String = findings.map(|f| gate::snippet(corpus, f) + "\n").collect();
    text += &plural(report.findings.len(), "finding");
    text += &format!(" in {}", plural(report.documents, "document"));
    if !report.problems.is_empty() {
        text += &format!(
            "; {} not read in full",
            plural(report.problems.len(), "file")
        );
    }
    text + ".\n"
}
