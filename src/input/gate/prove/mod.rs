//! Tries to turn each passing check red by breaking its evidence in a scratch copy.

mod edits;
mod evidence;
mod pattern;

use std::sync::LazyLock;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;
use serde::Serialize;

use super::lint::finding_at;
use super::sandbox::CommandOutput;
use super::scratch::{self, Scratch};
use super::{Check, Options, Status, Verification, lint_by, verify};
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use evidence::Evidence;

const MAX_FILES: usize = 16;
/// The search for one check may take as long as this many timeouts.
const TIMEOUTS_PER_SEARCH: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    Proven,
    CannotFail,
    SelfSatisfying,
    Unproven,
}

impl Proof {
    pub fn name(self) -> &'static str {
        match self {
            Self::Proven => "proven",
            Self::CannotFail => "cannot-fail",
            Self::SelfSatisfying => "self-satisfying",
            Self::Unproven => "unproven",
        }
    }

    pub fn is_false_green(self) -> bool {
        matches!(self, Self::CannotFail | Self::SelfSatisfying)
    }

    fn because(self, detail: impl Into<String>) -> ProofResult {
        ProofResult {
            proof: self,
            detail: detail.into(),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ProofResult {
    pub proof: Proof,
    /// The edit that shows it, or the reason. It gives places and never the text there, so that
    /// pasting a report into the corpus cannot satisfy a check.
    pub detail: String,
}

/// `verify`, with a verdict on every check.
pub fn prove(corpus: &Corpus, options: &Options) -> Result<Verification> {
    let mut verification = verify(corpus, options)?;
    let (passing, others): (Vec<_>, Vec<_>) =
        (verification.checks.iter_mut()).partition(|check| check.status == Status::Pass);
    let verdicts = scratch::map(corpus, options, &passing, |scratch, check| {
        prove_one(corpus, options, scratch, check)
    })?;
    for (check, verdict) in passing.into_iter().zip(verdicts) {
        check.verdict = Some(verdict);
    }
    for check in others {
        check.verdict = Some(Proof::Unproven.because("only a green check can be turned red"));
    }
    Ok(verification)
}

pub const FALSE_GREEN_CHECK: &str = "false-green-check";

/// What `lint` finds, and a `false-green-check` for each check that proving exposes.
pub fn prove_findings(
    corpus: &Corpus,
    checklist: &Checklist,
    options: &Options,
) -> Result<Vec<Finding>> {
    let checks = prove(corpus, options)?.checks;
    let false_greens = checks.iter().filter_map(|check| {
        let verdict = check.verdict.as_ref()?;
        let claim = match verdict.proof {
            Proof::CannotFail => "The check cannot fail.",
            Proof::SelfSatisfying => "The check is satisfied by its own output.",
            Proof::Proven | Proof::Unproven => return None,
        };
        let observed = format!("The check is green all the same: {}.", verdict.detail);
        let scenario = ["The evidence stops supporting the claim.", &observed];
        let (path, line) = (&check.file, check.line);
        let text = corpus.text(path)?;
        Some(finding_at(
            FALSE_GREEN_CHECK,
            path,
            text,
            line,
            claim,
            scenario,
        ))
    });
    Ok(lint_by(corpus, checklist)
        .into_iter()
        .chain(false_greens)
        .collect())
}

fn prove_one(
    corpus: &Corpus,
    options: &Options,
    scratch: &mut Scratch,
    check: &Check,
) -> Result<ProofResult> {
    let field = |name| corpus.document(&check.file)?.field(name)?.text();
    let command = field("check").unwrap_or_default();
    scratch.reset()?;
    let (green, opened) = scratch.run_traced(command)?;
    if !green.passed() {
        return Ok(Proof::Unproven.because("it is not green every time"));
    }
    let mut prover = Prover {
        evidence: Evidence::of(corpus, &check.file, command, opened),
        scratch,
        command,
        green,
    };
    match field("control") {
        Some(control) => prover.by_control(control),
        None => prover.by_edits(options),
    }
}

/// A way to break the evidence.
enum Damage<'a> {
    Control(&'a str),
    Edit { path: &'a str, text: &'a str },
}

struct Prover<'a, 'corpus> {
    scratch: &'a mut Scratch<'corpus>,
    evidence: Evidence<'a>,
    command: &'a str,
    green: CommandOutput,
}

impl Prover<'_, '_> {
    fn by_control(&mut self, control: &str) -> Result<ProofResult> {
        self.scratch.reset()?;
        if control.contains('\0') || !self.scratch.run(control)?.passed() {
            return Ok(Proof::Unproven.because("its control command failed"));
        }
        if !self.scratch.reset()? {
            return Ok(Proof::Unproven.because("its control command changed no file"));
        }
        let damage = Damage::Control(control);
        let outcome = self.run_after(&damage, None)?;
        Ok(if outcome.timed_out {
            Proof::Unproven.because("it timed out after its control command")
        } else if outcome.passed() {
            Proof::CannotFail.because("it stayed green after its control command")
        } else {
            let red = "red after its control command";
            let cure = self.cure(&damage, &outcome, red)?;
            cure.unwrap_or(Proof::Proven.because(red))
        })
    }

    fn by_edits(&mut self, options: &Options) -> Result<ProofResult> {
        let (started, evidence) = (Instant::now(), self.evidence.clone());
        let mut obstacle = evidence.obstacle(MAX_FILES);
        let (mut proven, mut tried, mut crashed) = (None, 0, false);
        'files: for file in evidence.files.iter().take(MAX_FILES) {
            for edit in edits::of(file.text, file.protected, &evidence.literals) {
                if started.elapsed() / TIMEOUTS_PER_SEARCH > options.timeout {
                    obstacle = Some(format!("time ran out after {tried} edits"));
                    break 'files;
                }
                let (path, text) = (file.path, &*edit.text);
                let damage = Damage::Edit { path, text };
                let outcome = self.run_after(&damage, None)?;
                tried += 1;
                if outcome.timed_out {
                    obstacle = Some(format!("it timed out after {}", edit.describe(path)));
                } else if outcome.passed() {
                    continue;
                } else if evidence.compares && is_crash(&outcome) {
                    crashed = true;
                } else {
                    let red = format!("red after {}", edit.describe(path));
                    if let Some(verdict) = self.cure(&damage, &outcome, &red)? {
                        return Ok(verdict);
                    }
                    proven.get_or_insert(red);
                    // Only a check that prints can be cured of damage to another file.
                    if printed(&self.green).is_empty() && printed(&outcome).is_empty() {
                        break 'files;
                    }
                    continue 'files;
                }
            }
        }
        let files = evidence.files.iter().map(|file| file.path).join(", ");
        Ok(match (proven, obstacle) {
            (Some(red), _) => Proof::Proven.because(red),
            (None, Some(why)) => Proof::Unproven.because(why + "; give the note a `control`"),
            _ if tried == 0 => Proof::CannotFail.because("it reads no evidence"),
            _ if crashed => Proof::CannotFail.because(format!(
                "{tried} edits to {files} left it green or only made it crash"
            )),
            _ => Proof::CannotFail.because(format!("{tried} edits to {files} left it green")),
        })
    }

    /// Whether pasting output into a file that the check reads turns it green again.
    fn cure(
        &mut self,
        damage: &Damage,
        red: &CommandOutput,
        how: &str,
    ) -> Result<Option<ProofResult>> {
        const STOP_PRINTING: &str = "stop printing what it looks for";
        let outputs = [
            (
                printed(&self.green),
                "what it prints when green",
                STOP_PRINTING,
            ),
            (printed(red), "what it prints when red", STOP_PRINTING),
            (
                "PASS".to_owned(),
                "fanaudit's own output",
                "look for something more exact",
            ),
        ];
        let damaged = match damage {
            Damage::Edit { path, .. } => Some((*path).to_owned()),
            Damage::Control(_) => None,
        };
        let files = self.evidence.files.iter().map(|file| file.path.to_owned());
        let paths = damaged.into_iter().chain(files).unique().take(MAX_FILES);
        let outputs = outputs.iter().filter(|(output, ..)| !output.is_empty());
        for (path, (output, what, advice)) in paths.collect_vec().iter().cartesian_product(outputs)
        {
            // If any text of that shape will do, the check counts lines and reads no token.
            if self.run_after(damage, Some((path, output)))?.passed()
                && !self
                    .run_after(damage, Some((path, &edits::garble(output))))?
                    .passed()
            {
                let detail = format!("{how}, then green with {what} pasted into {path}; {advice}");
                return Ok(Some(Proof::SelfSatisfying.because(detail)));
            }
        }
        Ok(None)
    }

    /// Runs the check on damaged evidence, perhaps with some output pasted at the end of a file.
    fn run_after(&mut self, damage: &Damage, paste: Option<(&str, &str)>) -> Result<CommandOutput> {
        self.scratch.reset()?;
        match damage {
            Damage::Control(control) => drop(self.scratch.run(control)?),
            Damage::Edit { path, text } => self.scratch.edit(path, |_| (*text).to_owned())?,
        }
        if let Some((path, output)) = paste {
            self.scratch
                .edit(path, |text| edits::append(text, output))?;
        }
        self.scratch.run(self.command)
    }
}

fn printed(outcome: &CommandOutput) -> String {
    let both = [&outcome.stdout, &outcome.stderr].map(|text| text.trim_end());
    both.iter().filter(|text| !text.is_empty()).join("\n")
}

/// An interpreter gave up on malformed input, so the check never came to its comparison.
fn is_crash(outcome: &CommandOutput) -> bool {
    static CRASH: LazyLock<Regex> = LazyLock::new(|| {
        let signs = [
            "integer (expression )?expected|operator expected|Illegal number|too many arguments",
            "syntax error|parse error|division by (zero|0)|jq: error",
            "(Key|Index|Type|Name|Attribute|ZeroDivision|JSONDecode|Statistics|Syntax)Error",
            "StopIteration|ValueError: (invalid literal|could not convert|.* unpack|.* empty)",
        ];
        Regex::new(&signs.join("|")).unwrap()
    });
    !outcome.stderr.is_empty() && CRASH.is_match(&outcome.stderr)
}
