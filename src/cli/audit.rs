use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::flags::AgentFlags;
use super::{Exit, launch, output, verify};
use crate::defects::plant;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::gate;
use crate::plan::arm::{Arm, Kind};
use crate::plan::experiment::Experiment;
use crate::report;
use crate::run::{self, Setup, Source, Writer};
use crate::scoring::analysis::{Analysis, analyse};
use crate::workflow::audit::{self, Baseline, Change, Outcome, Status, Terms};

const DEFAULT_PARENT: &str = ".fanaudit/runs";
const SARIF_FILE: &str = "audit.sarif";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Sarif,
}

/// Audits a corpus that has no key
///
/// Lints, runs one arm, merges, and prints each finding beside its source lines, then what was read
/// and what was not. It shards a corpus that outgrows the window, and pays again only for tasks
/// whose text changed. Exits 1 if a finding fails, and 3 if an agent gave no valid reply.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit audit . --model ollama/qwen3:4b
  fanaudit audit docs --arm winner.toml --dry-run
  fanaudit audit docs --arm winner.toml --write-baseline .fanaudit/baseline.json
  fanaudit audit docs --arm winner.toml --baseline .fanaudit/baseline.json --since origin/main
  fanaudit audit docs --arm winner.toml --warn semantic --fail contradiction --format sarif")]
pub struct Args {
    /// The corpus
    dir: PathBuf,
    /// The arm and its settings, as `report --export-arm` writes them; flags override it
    #[arg(long, value_name = "FILE")]
    arm: Option<PathBuf>,
    /// One arm, as KIND[:N][+votes=M][+verifier]; lint needs no model [default: solo]
    #[arg(long, value_name = "ARM", value_delimiter = ',')]
    arms: Vec<Arm>,
    /// Lens files, folders of them, or builtin:NAME [default: builtin:notebook or builtin:general,
    /// by the layout]
    #[arg(long, value_name = "LENSES", value_delimiter = ',')]
    lenses: Vec<String>,
    /// Runs the corpus's `check` commands; one that fails is a finding
    #[arg(long)]
    run_checks: bool,
    /// Time that one check may take
    #[arg(long, value_name = "SECONDS", requires = "run_checks",
          default_value_t = gate::Options::default().timeout.as_secs(),
          value_parser = clap::value_parser!(u64).range(1..=86_400))]
    check_timeout: u64,
    /// A folder of programs that checks may read and run, besides the system's; repeatable
    #[arg(long, value_name = "DIR", requires = "run_checks")]
    tools: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    agents: AgentFlags,
    #[command(flatten)]
    output: OutputFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What fails")]
struct PolicyFlags {
    /// Audits the notes changed since this git revision, with their neighbours, and reports only
    /// findings that touch the change
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Leaves out the findings that this file knows
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Records every finding as known, and exits 0
    #[arg(long, value_name = "FILE", conflicts_with_all = ["since", "dry_run"])]
    write_baseline: Option<PathBuf>,
    /// Rules or lenses that only warn; also mechanical, semantic or all
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    warn: Vec<String>,
    /// Exceptions to a wider --warn
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    fail: Vec<String>,
    /// Leaves out the findings that `review` dismissed here [default: .fanaudit/verdicts.toml]
    #[arg(long, value_name = "FILE")]
    verdicts: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct OutputFlags {
    /// The run folder, which must not exist [default: .fanaudit/runs/DATE-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where the inbox provider puts its packets [default: inbox in the run folder]
    #[arg(long, value_name = "DIR")]
    inbox: Option<PathBuf>,
    /// Where replies are kept, to be used again for unchanged tasks
    #[arg(long, value_name = "DIR", default_value = ".fanaudit/replies")]
    reuse: PathBuf,
    /// Asks every agent afresh, and keeps no reply
    #[arg(long, conflicts_with = "reuse")]
    no_reuse: bool,
    /// Prints the calls, tokens and dollars expected if no reply is reused; sends nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn execute(args: Args) -> Result<Exit> {
    let Args {
        dir,
        policy,
        output: flags,
        ..
    } = &args;
    let corpus = Corpus::load(dir)?;
    ensure!(
        corpus.documents().next().is_some(),
        "{} holds no Markdown document that is readable and not hidden or ignored",
        dir.display()
    );
    if let Some(path) = &policy.verdicts {
        ensure!(
            path.exists(),
            "--verdicts {} does not exist",
            path.display()
        );
    }
    let experiment = args.experiment(&corpus)?;
    let checklist = Checklist::load(&experiment.lenses)?;
    let warned = audit::warned_rules(&policy.warn, &policy.fail, &checklist)?;
    let baseline = policy.baseline.as_deref().map(Baseline::load).transpose()?;
    policy
        .write_baseline
        .as_deref()
        .map(Baseline::replaced_at)
        .transpose()?;

    let check_options = gate::Options {
        timeout: Duration::from_secs(args.check_timeout),
        tools: verify::tool_folders(&args.tools)?,
        ..gate::Options::default()
    };

    let lint = gate::lint(&corpus);
    let checks = (args.run_checks && !flags.dry_run).then_some(&check_options);
    let since = |revision| Change::since(revision, dir, &corpus, &lint, checks);
    let change = policy.since.as_deref().map(since).transpose()?;
    let scope = change.as_ref().map(|change| &change.scope);
    let source = Source::Fixed {
        shards: audit::divide(&experiment, &corpus, &checklist, &lint, scope)?,
        corpus: corpus.clone(),
        checklist,
        key: None,
        check_options,
    };
    if flags.dry_run {
        ensure!(flags.format != Format::Sarif, "a dry run has no SARIF form");
        return launch::print_forecast(&experiment, &source, None, flags.format == Format::Json);
    }

    let (writer, folder) = flags.start(experiment, source, dir)?;
    let terms = Terms {
        version: Terms::VERSION,
        prefix: audit::path_in_repository(dir),
        warned,
        baseline,
        change,
        gate_findings: audit::gate_findings(
            &corpus,
            writer.gates().context("the run has no corpus")?,
        ),
        notices: corpus.notices().to_vec(),
    };
    terms.save(&folder)?;
    output::notice(&format!("saving the audit in {}", folder.display()));
    finish(
        writer,
        &folder,
        &terms,
        flags.format,
        policy.write_baseline.as_deref(),
    )
}

impl Args {
    /// Takes from the arm's file how to audit, and nothing of what it was measured on.
    fn experiment(&self, corpus: &Corpus) -> Result<Experiment> {
        let file = self
            .arm
            .as_deref()
            .map(Experiment::load)
            .transpose()?
            .unwrap_or_default();
        let or_else = |given: &[String], otherwise| {
            if given.is_empty() {
                otherwise
            } else {
                given.to_vec()
            }
        };
        let mut experiment = Experiment {
            corpus: Some(self.dir.clone()),
            lenses: or_else(
                &self.lenses,
                or_else(&file.lenses, plant::default_lenses(corpus)),
            ),
            run_checks: self.run_checks,
            verdicts: self.policy.verdicts.clone().or(file.verdicts),
            trials: 1,
            generate: false,
            key: None,
            plant: None,
            docs: None,
            defects: None,
            difficulty: None,
            rules: None,
            sweep: None,
            edits: None,
            context: None,
            ..file
        };
        self.agents.clone().apply(&mut experiment);
        if !self.arms.is_empty() {
            experiment.arms = self.arms.clone();
        } else if experiment.arms.is_empty() {
            experiment.arms = vec![Arm::of(Kind::Solo)];
        }
        ensure!(
            experiment.arms.len() == 1,
            "an audit runs one arm, not {}; choose it with --arms, or `report --export-arm`",
            experiment.arms.len()
        );
        experiment.settle()
    }
}

impl OutputFlags {
    fn start(
        &self,
        experiment: Experiment,
        source: Source,
        dir: &Path,
    ) -> Result<(Writer, PathBuf)> {
        let reuse = (!self.no_reuse).then(|| self.reuse.clone());
        let mut new_stores = Vec::new();
        for folder in reuse.iter().chain(&self.inbox) {
            match std::fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
                true => refuse_among_notes(folder, dir)?,
                false => new_stores.push(folder.clone()),
            }
        }
        let fresh = || launch::fresh_folder(Path::new(DEFAULT_PARENT));
        let out = self.out.clone().map_or_else(fresh, Ok)?;
        let setup = Setup {
            out: out.clone(),
            inbox: self.inbox.clone(),
            keys: None,
            part: None,
            reuse,
        };
        let writer = Writer::create(experiment, source, setup)?;
        for folder in new_stores {
            ignore_all_in(&folder).context("name another folder with --reuse or --inbox")?;
        }
        if is_part_of_corpus(&out, dir)? {
            ignore_all_in(&out)?;
        }
        Ok((writer, out))
    }
}

fn refuse_among_notes(folder: &Path, corpus: &Path) -> Result<()> {
    let is_ignored =
        crate::base::text::read(&folder.join(".gitignore")).is_ok_and(|it| it.trim() == "*");
    ensure!(
        is_ignored || !is_part_of_corpus(folder, corpus)?,
        "{} is part of the corpus, so the audit would change it; choose a new folder",
        folder.display()
    );
    Ok(())
}

fn is_part_of_corpus(folder: &Path, corpus: &Path) -> Result<bool> {
    let (folder, corpus) = (folder.canonicalize()?, corpus.canonicalize()?);
    let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
    Ok(folder
        .strip_prefix(corpus)
        .is_ok_and(|inside| !inside.iter().any(is_hidden)))
}

/// Makes a folder that neither git nor the next audit takes for notes.
fn ignore_all_in(folder: &Path) -> Result<()> {
    (std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(folder.join(".gitignore"), "*\n")))
    .with_context(|| format!("cannot create {}", folder.display()))
}

fn finish(
    writer: Writer,
    folder: &Path,
    terms: &Terms,
    format: Format,
    new_baseline: Option<&Path>,
) -> Result<Exit> {
    writer.finish()?;
    let run = run::load(&[folder.to_owned()], None)?.remove(0);
    let analysis = analyse(&run);
    let mut outcome = Outcome::new(&analysis, terms);
    match new_baseline {
        Some(_) if outcome.status == Status::Incomplete => {
            output::notice("no baseline was written; ask for it again once the audit is complete");
        }
        Some(path) => {
            Baseline::of(&outcome, Baseline::replaced_at(path)?).save(path)?;
            output::notice(&format!("give later audits --baseline {}", path.display()));
            outcome.status = Status::Recorded;
        }
        None => {}
    }
    let sarif = serde_json::to_string_pretty(&outcome.to_sarif())? + "\n";
    run::write_whole(&folder.join(SARIF_FILE), &sarif)?;
    print(&outcome, format)
}

fn print(outcome: &Outcome, format: Format) -> Result<Exit> {
    match format {
        Format::Text => output::print(&outcome.to_text())?,
        Format::Json => output::print_json(outcome)?,
        Format::Sarif => output::print_json(&outcome.to_sarif())?,
    }
    Ok(match outcome.status {
        Status::Passed | Status::Recorded => Exit::Done,
        Status::Failed => Exit::Found,
        Status::Incomplete => Exit::Incomplete,
    })
}

impl Format {
    fn like(format: report::Format) -> Option<Self> {
        match format {
            report::Format::Text => Some(Self::Text),
            report::Format::Json => Some(Self::Json),
            _ => None,
        }
    }
}

/// Finishes an audit for `resume`, with the exit status of `audit`.
pub fn resume(
    writer: Writer,
    folder: &Path,
    terms: &Terms,
    format: report::Format,
) -> Result<Exit> {
    let format = Format::like(format).context("an audit resumes with --format text or json")?;
    finish(writer, folder, terms, format, None)
}

/// Prints an audit again for `report`. `None` where the run is no audit, or the format is one that
/// only runs have.
pub fn show_saved(
    folder: &Path,
    analysis: &Analysis,
    format: report::Format,
) -> Result<Option<Exit>> {
    let saved = Terms::load(folder)?.zip(Format::like(format));
    saved
        .map(|(terms, format)| print(&Outcome::new(analysis, &terms), format))
        .transpose()
}
