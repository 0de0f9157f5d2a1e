use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::flags::AgentFlags;
use super::notes::NotesFlags;
use super::{Exit, launch, output, verify};
use crate::input::gate;
use crate::input::pool::Harm;
use crate::plan::arm::Arm;
use crate::plan::experiment::Settings;
use crate::plan::slot::Part;
use crate::report;
use crate::scoring::analysis::{Analysis, analyse};
use crate::workflow::audit::{self, AuditResult, Policy, Prepared, Status, Terms};
use crate::workflow::history::{self, Period};
use crate::workflow::run::{self, ActiveRun, Setup};

const DEFAULT_PARENT: &str = ".fanaudit/runs";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    /// For a job summary or a comment
    Markdown,
    /// Annotations, in GitHub Actions
    Github,
    /// One row for each fault
    Csv,
}

/// Has a model find contradictions, stale statements and other faults
///
/// Lints, runs one arm, merges, and prints the result, what was not read, and the faults,
/// worst first. It shards a corpus that outgrows the window, and pays again only for tasks
/// whose text changed. Exits 1 if a finding fails, and 3 if the audit is incomplete.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit audit . --model ollama/qwen3:4b
  fanaudit audit docs --arm winner.toml --dry-run
  fanaudit audit docs --arm winner.toml --write-baseline .fanaudit/baseline.json
  fanaudit audit docs --arm winner.toml --baseline .fanaudit/baseline.json --since origin/main
  fanaudit audit docs --arm winner.toml --warn semantic --fail contradiction --format sarif")]
pub struct Args {
    /// The arm and its settings, as `report --export-arm` writes them; flags override it
    #[arg(long, value_name = "FILE")]
    arm: Option<PathBuf>,
    /// One arm, as KIND[:N][+rounds=R][+hops=H][+votes=M][+verifier]; lint needs no model [default: solo]
    #[arg(long, value_name = "ARM", value_delimiter = ',')]
    arms: Vec<Arm>,
    /// Lens files, folders of them, or builtin:NAME [default: those of fanaudit.toml, else
    /// builtin:notebook or builtin:general, by the layout]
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
    corpus: NotesFlags,
    /// Takes share I of N of the shards, for a CI matrix or a job array; `report` joins the parts
    #[arg(long, value_name = "I/N", conflicts_with = "write_baseline")]
    part: Option<Part>,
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
    /// Takes what is fixed out of the --baseline file, and adds nothing
    #[arg(long, requires = "baseline", conflicts_with_all = ["write_baseline", "dry_run", "part"])]
    prune_baseline: bool,
    /// Records every finding as known, and exits 0
    #[arg(long, value_name = "FILE", conflicts_with_all = ["since", "dry_run"])]
    write_baseline: Option<PathBuf>,
    /// Rules or lenses that only warn; also mechanical, semantic or all
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    warn: Vec<String>,
    /// Exceptions to a wider --warn
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    fail: Vec<String>,
    /// Has this model judge each finding: those that it dismisses are left out, and the rest are
    /// ranked by harm
    #[arg(long, value_name = "PROVIDER/NAME")]
    judge: Option<String>,
    /// A finding that the judge rates lower only warns
    #[arg(long, value_enum, value_name = "HARM")]
    min_harm: Option<Harm>,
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
    /// Also replays the merges of this period, such as 90d, and prints what --since would have
    /// cost a month
    #[arg(
        long,
        value_name = "PERIOD",
        requires = "dry_run",
        conflicts_with_all = ["since", "part"]
    )]
    history: Option<Period>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn execute(args: Args) -> Result<Exit> {
    let Args {
        policy,
        output: flags,
        ..
    } = args;
    if let Some(name) = args
        .arm
        .as_deref()
        .filter(|it| !it.exists())
        .and_then(Path::to_str)
    {
        ensure!(
            name.parse::<Arm>().is_err(),
            "--arm takes a file; to name an arm, write --arms {name}"
        );
    }
    let mut settings = Settings::load_or_default(args.arm.as_deref())?;
    if let Some(path) = policy.verdicts {
        ensure!(
            path.exists(),
            "--verdicts {} does not exist",
            path.display()
        );
        settings.verdicts = Some(path);
    }
    if !args.lenses.is_empty() {
        settings.source.lenses = args.lenses;
    }
    if !args.arms.is_empty() {
        settings.arms = args.arms;
    }
    settings.source.judge = policy.judge.or(settings.source.judge);
    settings.run_checks = args.run_checks;
    args.agents.apply(&mut settings);
    let check_options = gate::Options {
        timeout: Duration::from_secs(args.check_timeout),
        tools: verify::tool_folders(&args.tools)?,
        ..gate::Options::default()
    };
    let policy = Policy {
        since: policy.since,
        baseline: policy.baseline,
        write_baseline: policy.write_baseline,
        prune_baseline: policy.prune_baseline,
        warn: policy.warn,
        fail: policy.fail,
        min_harm: policy.min_harm,
    };
    launch::note_cap_of_part(args.part, &settings.spending);
    ensure!(
        !flags.dry_run || matches!(flags.format, Format::Text | Format::Json),
        "a dry run prints text or JSON, and has no SARIF or other form"
    );
    if let Some(period) = flags.history {
        let forecast = history::replay(args.corpus.choose()?, settings, period)?;
        match flags.format {
            Format::Json => output::print_json(&forecast)?,
            _ => output::print(&forecast.to_text())?,
        }
        return Ok(Exit::Done);
    }
    let reuse = (!flags.no_reuse).then_some(flags.reuse);
    let audit = Prepared::new(
        args.corpus.choose()?,
        settings,
        &policy,
        check_options,
        args.part,
        reuse.as_deref(),
        flags.dry_run,
    )?;
    if flags.dry_run {
        return launch::print_forecast(
            &audit.experiment,
            &audit.source,
            None,
            flags.format == Format::Json,
        );
    }
    let fresh = || run::fresh_folder(Path::new(DEFAULT_PARENT));
    let (active, terms) = audit.start(Setup {
        out: flags.out.map_or_else(fresh, Ok)?,
        inbox: flags.inbox,
        keys: None,
        part: args.part,
        reuse,
    })?;
    output::notice(&format!("saving the audit in {}", active.path().display()));
    finish(active, &terms, flags.format)
}

fn finish(mut active: ActiveRun, terms: &Terms, format: Format) -> Result<Exit> {
    let folder = active.path().to_owned();
    audit::spend(&mut active, terms)?;
    let record = run::read_one(&folder)?;
    let analysis = analyse(&record);
    let result = audit::conclude(&analysis, terms, &folder)?;
    let exit = print(&result, format)?;
    super::report::offer(&folder, || result.work_list().to_html());
    Ok(exit)
}

fn print(result: &AuditResult, format: Format) -> Result<Exit> {
    match format {
        Format::Text => output::print(&result.work_list().to_text())?,
        Format::Markdown => output::print(&result.work_list().to_markdown())?,
        Format::Github => output::print(&result.work_list().to_github())?,
        Format::Csv => output::print(&result.work_list().to_csv()?)?,
        Format::Json => output::print_json(result)?,
        Format::Sarif => output::print_json(&result.to_sarif())?,
    }
    Ok(exit_of(result))
}

fn exit_of(result: &AuditResult) -> Exit {
    match result.status {
        Status::Passed | Status::Recorded => Exit::Done,
        Status::Failed => Exit::Found,
        Status::Incomplete => Exit::Incomplete,
    }
}

impl Format {
    fn like(format: report::Format) -> Option<Self> {
        match format {
            report::Format::Text => Some(Self::Text),
            report::Format::Json => Some(Self::Json),
            report::Format::Markdown => Some(Self::Markdown),
            report::Format::Csv => Some(Self::Csv),
            report::Format::Full => None,
        }
    }
}

/// Finishes an audit for `resume`, with the exit status of `audit`.
pub fn resume(active: ActiveRun, terms: &Terms, format: report::Format) -> Result<Exit> {
    let format = Format::like(format)
        .context("an audit resumes with --format text, json, markdown or csv")?;
    finish(active, terms, format)
}

/// Prints an audit again for `report`, its parts joined. `None` where the folders hold no one audit.
pub fn show_saved(
    folders: &[PathBuf],
    analyses: &[Analysis],
    format: report::Format,
) -> Result<Option<Exit>> {
    let Some(terms) = Terms::of_whole(folders, analyses.len())? else {
        return Ok(None);
    };
    // An audit that ran whole has given its verdict. For parts, this is the only one.
    let is_joined = Terms::are_of_parts(folders)?;
    let result = || AuditResult::saved(&analyses[0], &terms, folders);
    let exit = match Format::like(format) {
        Some(format) => print(&result()?, format)?,
        None if is_joined => {
            output::print(&report::render(analyses, format)?)?;
            exit_of(&result()?)
        }
        None => return Ok(None),
    };
    Ok(Some(match exit {
        Exit::Found if !is_joined => Exit::Done,
        _ => exit,
    }))
}

/// The page of a saved audit. `None` where the folders hold no one audit.
pub fn saved_page(folders: &[PathBuf], analyses: &[Analysis]) -> Result<Option<String>> {
    let page = |terms| {
        AuditResult::saved(&analyses[0], &terms, folders)?
            .work_list()
            .to_html()
    };
    Terms::of_whole(folders, analyses.len())?
        .map(page)
        .transpose()
}
