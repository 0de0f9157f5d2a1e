use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::Exit;
use super::notes::{self, NotesFlags};
use super::output;
use crate::input::corpus::{Chosen, Corpus};
use crate::input::finding::Finding;
use crate::input::gate::{self, Problem, Unchecked};
use crate::input::git;
use crate::plan::source::{checklist_for, idle_rules, lenses_for};
use crate::report::number::plural;
use crate::report::table::Tone;
use crate::report::work::{Fault, Origins, Weight, WorkList};
use crate::workflow::audit::{Level, warned_by};

/// JSON output lists every page.
const MAX_PAGES_NAMED: usize = 3;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// For a job summary or a comment
    Markdown,
    /// Annotations, in GitHub Actions
    Github,
    /// One row for each fault
    Csv,
}

/// Finds broken links, and other faults that need no model
///
/// Finds dangling links in any folder of Markdown, and reads a documentation site as its generator
/// does. In a notebook it also finds finding notes without a check, and experiments that no finding
/// note derives from. Exits 1 if it finds any, or a document that it cannot read.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit lint docs
  fanaudit lint docs/guide docs/index.md
  fanaudit lint corpora/notebook --format json > findings.json")]
pub struct Args {
    /// Lens files or folders whose mechanical rules are checked too
    #[arg(long, value_name = "LENSES", value_delimiter = ',')]
    lenses: Vec<String>,
    /// Rules or lenses that only warn; also mechanical or all
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    warn: Vec<String>,
    /// Exceptions to a wider --warn
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    fail: Vec<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    corpus: NotesFlags,
}

#[derive(Serialize)]
struct Item<'a> {
    #[serde(flatten)]
    finding: Finding,
    level: Level,
    /// What the comment that ignores it says.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    documents: usize,
    generator: Option<&'static str>,
    findings: Vec<Item<'a>>,
    ignored: Vec<Item<'a>>,
    problems: Vec<Problem>,
    not_checked: Vec<Unchecked<'a>>,
    /// Pages in other formats.
    not_read: Vec<&'a str>,
    excluded: &'a [String],
    notices: &'a [String],
}

pub fn execute(args: Args) -> Result<Exit> {
    let chosen = args.corpus.choose()?;
    let Chosen {
        corpus,
        selection,
        root,
    } = &chosen;
    let settings = corpus.settings();
    selection.check(corpus)?;
    notes::announce(corpus, root)?;
    let lenses = lenses_for(corpus, &args.lenses);
    let checklist = checklist_for(corpus, &lenses)?;
    gate::refuse_unstated_rules(&checklist)?;
    let idle = idle_rules(&lenses, corpus, &checklist)?;
    idle.iter().for_each(|notice| output::notice(notice));
    let warned = warned_by(
        &args.warn,
        &args.fail,
        settings,
        !args.lenses.is_empty(),
        &checklist,
    )?;

    let found = gate::lint_by(corpus, &checklist).into_iter();
    let items = found
        .filter(|finding| selection.holds(&finding.file))
        .map(|finding| Item {
            level: Level::of(&finding.rule, &warned),
            reason: corpus.reason_to_ignore(&finding.file, finding.line, &finding.rule),
            finding,
        });
    let (findings, ignored) = items.partition(|item| item.reason.is_none());
    let mut problems = gate::problems(corpus);
    problems.retain(|problem| selection.holds(&problem.file));
    let report = Report {
        version: 1,
        documents: corpus
            .documents()
            .filter(|path| selection.holds(path))
            .count(),
        generator: corpus.site().map(|site| site.generator()),
        findings,
        ignored,
        problems,
        not_checked: gate::unchecked_links(corpus, selection),
        not_read: corpus
            .other_pages()
            .filter(|path| selection.holds(path))
            .collect(),
        excluded: corpus.excluded(),
        notices: corpus.notices(),
    };
    let problems_fail = !warned.contains(gate::UNREADABLE_NOTE);
    for Problem {
        file,
        line,
        message,
    } in &report.problems
    {
        let level = if problems_fail { "error" } else { "warning" };
        crate::base::text::tell(&format!("{level}: {file}:{line}: {message}"));
    }
    let fails = report.findings.iter().any(|item| item.level == Level::Fail)
        || (problems_fail && !report.problems.is_empty());
    let listed = |show: fn(&WorkList) -> Result<String>| {
        let (prefix, origins) = (git::prefix(root), Origins::default());
        output::print(&show(&work_list(
            corpus, &report, fails, &prefix, &origins,
        ))?)
    };
    match args.format {
        Format::Json => output::print_json(&report)?,
        Format::Text => output::print(&render(corpus, &report))?,
        Format::Markdown => listed(|list| Ok(list.to_markdown()))?,
        Format::Github => listed(|list| Ok(list.to_github()))?,
        Format::Csv => listed(|list| list.to_csv())?,
    }
    // The process is about to end, and freeing a large corpus takes a tenth of its time.
    std::mem::forget(chosen);
    Ok(if fails { Exit::Found } else { Exit::Done })
}

fn render(corpus: &Corpus, report: &Report) -> String {
    let findings =
        (report.findings.iter()).map(|it| (&it.finding, matches!(it.level, Level::Warn)));
    let snippets = gate::snippets(corpus, findings).into_iter();
    snippets.map(|snippet| snippet + "\n").collect::<String>() + &summary(report)
}

fn work_list<'a>(
    corpus: &'a Corpus,
    report: &'a Report,
    fails: bool,
    prefix: &'a str,
    origins: &'a Origins,
) -> WorkList<'a> {
    let problems =
        (report.problems.iter()).map(|it| format!("{}:{}: {}", it.file, it.line, it.message));
    let mut notes = problems
        .chain(summary(report).lines().map(String::from))
        .collect_vec();
    let faults = (report.findings.iter())
        .map(|it| Fault::new(&it.finding, it.level == Level::Fail, Weight::Mechanical));
    WorkList {
        corpus,
        prefix,
        result: notes.pop().unwrap_or_default(),
        tone: if fails { Tone::Bad } else { Tone::Good },
        notes,
        faults: Fault::arranged(faults),
        origins,
    }
}

/// What was left out, and in the last line the result.
fn summary(report: &Report) -> String {
    let mut text = String::new();
    if !report.not_read.is_empty() {
        let named = report.not_read.iter().take(MAX_PAGES_NAMED).join(", ");
        let more = if report.not_read.len() > MAX_PAGES_NAMED {
            ", …"
        } else {
            ""
        };
        let pages = plural(report.not_read.len(), "page");
        text += &crate::base::text::printable(&format!(
            "Not read: {pages} in other formats ({named}{more}).\n"
        ));
    }
    if !report.not_checked.is_empty() {
        let links = plural(report.not_checked.len(), "link");
        text += &format!(
            "Not checked: {links}, ignored or left to the site's build; --format json lists them.\n"
        );
    }
    let warnings = report
        .findings
        .iter()
        .filter(|it| it.level == Level::Warn)
        .count();
    text += &plural(report.findings.len() - warnings, "finding");
    if warnings > 0 {
        text += &format!(" and {}", plural(warnings, "warning"));
    }
    text += &format!(" in {}", plural(report.documents, "document"));
    text.extend(report.generator.map(|name| format!(", read as {name}")));
    for (count, noun, what) in [
        (report.problems.len(), "file", "not read in full"),
        (report.ignored.len(), "finding", "ignored by comments"),
        (report.excluded.len(), "path", "excluded"),
    ] {
        if count > 0 {
            text += &format!("; {} {what}", plural(count, noun));
        }
    }
    text + ".\n"
}
