//! Running the real shellcheck on a scratch copy.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::input::corpus::Corpus;
use crate::input::gate::{Options, sandbox};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// How many problems shellcheck reports after the edit.
    pub after: u64,
    #[serde(alias = "exitCode")]
    pub exit_code: i64,
}

fn run(corpus: &Corpus, arguments: &str) -> Result<sandbox::CommandOutput> {
    let found = which::which_all_global("shellcheck").into_iter().flatten();
    let folder = (found.filter(|program| program.is_absolute()))
        .find_map(|program| Some(program.parent()?.to_owned()))
        .context("the command task needs shellcheck on the PATH; see https://www.shellcheck.net")?;
    let scratch = tempfile::tempdir().context("cannot create a scratch folder")?;
    corpus.write_to(scratch.path())?;
    let options = Options {
        tools: vec![folder],
        ..Options::default()
    };
    sandbox::run(scratch.path(), &format!("shellcheck {arguments}"), &options)
}

pub fn tally(corpus: &Corpus, file: &str) -> Result<Tally> {
    let outcome = run(
        corpus,
        &format!("--format=json {}", shlex::try_quote(file)?),
    )?;
    let problems: Vec<serde_json::Value> = serde_json::from_str(&outcome.stdout)
        .with_context(|| format!("shellcheck failed: {}", outcome.stderr))?;
    let exit_code = outcome.exit_code.context("shellcheck did not finish")?;
    Ok(Tally {
        after: problems.len() as u64,
        exit_code: exit_code.into(),
    })
}

/// What a person would see in a terminal.
pub fn transcript(corpus: &Corpus, file: &str) -> Result<String> {
    let outcome = run(corpus, &shlex::try_quote(file)?)?;
    let exit_code = outcome.exit_code.context("shellcheck did not finish")?;
    Ok(format!(
        "{}{}\nexit code {exit_code}\n",
        outcome.stdout, outcome.stderr
    ))
}
