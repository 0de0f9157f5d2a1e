//! Findings that are known, and fail no audit. It holds no line numbers.

mod fixed;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Change;
use super::result::{AuditResult, Item, Suppression};
use crate::base::file::{create_folder_for, write_whole};
use crate::base::text;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::{Finding, Quotes};
use crate::input::git;
use crate::input::passage::{Passage, is_within, source_line};
use crate::record::run::TrialRecord;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: u32,
    /// Where its paths start, from the top of the repository. Earlier releases did not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
    known: Vec<Entry>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub file: String,
    pub rule: String,
    quote: String,
    /// The note at the fault's other end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    with: Option<String>,
    /// Marks an entry that stands for exactly one finding of a gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
}

/// The same wherever the finding's line moves, and whichever words of it are quoted.
pub fn fingerprint(finding: &Finding, corpus: &Corpus) -> String {
    let words = source_line(corpus, &finding.file, finding.line)
        .split_whitespace()
        .join(" ");
    text::sha256(format!("{}\0{}\0{words}", finding.rule, finding.file))[..16].to_owned()
}

/// Of findings in order of place. A line that holds many of them is read once.
pub fn fingerprints<'a>(
    findings: &'a [Finding],
    corpus: &'a Corpus,
) -> impl Iterator<Item = String> {
    let alike = findings.chunk_by(|a, b| (&a.file, a.line, &a.rule) == (&b.file, b.line, &b.rule));
    alike.flat_map(|all| std::iter::repeat_n(fingerprint(&all[0], corpus), all.len()))
}

impl Baseline {
    pub fn load(path: &Path) -> Result<Self> {
        text::read_versioned_json(path, VERSION).context("cannot use the baseline")
    }

    /// What `save` would replace. Any other file is refused.
    pub fn replaced_at(path: &Path) -> Result<Option<Self>> {
        let earlier = path
            .exists()
            .then(|| text::read_versioned_json(path, VERSION));
        (earlier.transpose()).context("--write-baseline replaces only a baseline")
    }

    /// The folder that it was written for, unless that is `dir` or has been renamed since.
    pub fn other_folder(&self, dir: &Path) -> Option<&str> {
        let (folder, prefix) = (self.folder.as_deref()?, git::prefix(dir));
        let top = dir.join("../".repeat(prefix.matches('/').count()));
        let shown = if folder.is_empty() { "./" } else { folder };
        (folder != prefix && top.join(folder).is_dir()).then_some(shown)
    }

    /// An earlier entry stays if the audit could not have seen its fault. An agent's stays while its
    /// quote does, since another roll may raise it again.
    pub fn of(result: &AuditResult, earlier: Option<Self>) -> Self {
        let (corpus, checklist) = (&result.trial.corpus, &result.trial.checklist);
        let mut quotes = Quotes::new(corpus);
        let kept = earlier.into_iter().flat_map(|it| it.known).filter(|it| {
            !fixed::was_looked_at(it, result)
                || (it.fingerprint.is_none() && quotes.locate(&it.file, 1, &it.quote).is_some())
        });
        let (mut unseen, of_agents): (Vec<_>, Vec<_>) =
            kept.partition(|it| it.fingerprint.is_some());
        let mut of_agents = BTreeSet::from_iter(of_agents);
        let mut known = Vec::new();
        // A dismissed finding is left to its verdict, which lapses when the evidence changes.
        for item in unignored(result).filter(|it| it.suppressed != Some(Suppression::Dismissed)) {
            match &item.group {
                Some(group) => of_agents.extend(
                    group
                        .findings()
                        .flat_map(|it| Entry::of_agent(it, corpus, checklist)),
                ),
                None => {
                    let entry = Entry::of_gate(item);
                    unseen.retain(|it| *it != entry);
                    known.push(entry);
                }
            }
        }
        known.extend(unseen.into_iter().chain(of_agents));
        known.sort();
        Self {
            version: VERSION,
            folder: Some(result.terms.prefix.clone()),
            known,
        }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        create_folder_for(path)?;
        write_whole(path, &(serde_json::to_string_pretty(self)? + "\n"))
    }

    /// Suppresses the items that are known.
    pub fn apply(&self, items: &mut [Item], trial: &TrialRecord, change: Option<&Change>) {
        let corpus = &*trial.corpus;
        let of_agents = self.known.iter().filter(|it| it.fingerprint.is_none());
        let by_file = of_agents.into_group_map_by(|entry| &*entry.file);
        let near = |file: &str| by_file.get(file).map_or(&[][..], Vec::as_slice);
        let mut quotes = Quotes::new(corpus);
        for item in items.iter_mut() {
            let Some(group) = item.group else { continue };
            let is_known = group.findings().any(|finding| {
                let mut entries = near(&finding.file).iter();
                entries.any(|it| {
                    it.covers(
                        finding,
                        near(it.with.as_deref().unwrap_or_default()),
                        &mut quotes,
                    )
                })
            });
            if !is_known {
                continue;
            }
            // No entry covers a line that the change adds. Beside a removed line it covers its own
            // words, and no others that are quoted with them.
            let is_on_new_text = |finding: &&Finding| {
                let mut sides = sides(finding, corpus, &trial.checklist)
                    .into_iter()
                    .take(1 + usize::from(is_pair(finding, &trial.checklist)));
                sides.any(|(side, _)| {
                    let mut near = near(&side.file).iter();
                    change.is_some_and(|change| {
                        change.adds(&side)
                            || (change.has_changed(&side)
                                && !near.any(|entry| is_within(&side.quote, &entry.quote)))
                    })
                })
            };
            let mut standing = group.findings().filter(|it| !trial.dismissed.contains(it));
            match standing.find(is_on_new_text) {
                Some(new) => (item.finding, item.fingerprint) = (new, fingerprint(new, corpus)),
                None => item.suppressed = Some(Suppression::Baseline),
            }
        }
        // Each entry of a gate is spent once: on findings that are older than the change before
        // the rest, and on a line as it was before an edited one.
        let of_gates = self.known.iter().filter(|it| it.fingerprint.is_some());
        let mut unspent = of_gates.into_group_map_by(|it| (&it.file, &it.rule, &it.quote));
        let outside = Some(Suppression::OutsideChange);
        let passes = [
            (outside, true),
            (outside, false),
            (None, true),
            (None, change.is_some()),
        ];
        for (state, on_same_line) in passes {
            let of_gates = items.iter_mut().filter(|item| {
                item.group.is_none() && !change.is_some_and(|change| change.brings(item.finding))
            });
            for item in of_gates.filter(|item| item.suppressed == state) {
                let Finding {
                    file, rule, quote, ..
                } = item.finding;
                let near = unspent.entry((file, rule, quote)).or_default();
                let spent = near.iter().position(|entry| {
                    !on_same_line || entry.fingerprint.as_ref() == Some(&item.fingerprint)
                });
                if let Some(position) = spent {
                    near.swap_remove(position);
                    item.suppressed = Some(Suppression::Baseline);
                }
            }
        }
    }
}

/// A finding that a comment ignores spends no entry, so one made for it would cover another.
fn unignored<'a>(result: &'a AuditResult) -> impl Iterator<Item = &'a Item<'a>> {
    let items = result.findings.iter().chain(&result.suppressed);
    items.filter(|item| item.suppressed != Some(Suppression::Ignored))
}

fn is_pair(finding: &Finding, checklist: &Checklist) -> bool {
    checklist.rule(&finding.rule).is_some_and(|rule| rule.pair)
}

/// Where a finding stands, and the first line that it cites; each with the file that must be cited
/// from there for it to be the same fault.
fn sides<'a>(
    finding: &'a Finding,
    corpus: &Corpus,
    checklist: &Checklist,
) -> Vec<(Passage, Option<&'a String>)> {
    let other = finding.related.first();
    let with = other
        .filter(|_| is_pair(finding, checklist))
        .map(|other| &other.file);
    let this_side = (Passage::of(finding, corpus), with);
    let other_side = (other.and_then(|it| Passage::of_line(corpus, &it.file, it.line?)))
        .map(|passage| (passage, Some(&finding.file)));
    [this_side].into_iter().chain(other_side).collect()
}

impl Entry {
    fn of_gate(item: &Item) -> Self {
        let finding = item.finding;
        Self {
            file: finding.file.clone(),
            rule: finding.rule.clone(),
            quote: finding.quote.clone(),
            with: None,
            fingerprint: Some(item.fingerprint.clone()),
        }
    }

    /// A fault is entered from both ends, since an agent may report either.
    fn of_agent(finding: &Finding, corpus: &Corpus, checklist: &Checklist) -> Vec<Self> {
        let entry = |(side, with): (Passage, Option<&String>)| Self {
            file: side.file,
            rule: finding.rule.clone(),
            quote: side.quote,
            with: with.cloned(),
            fingerprint: None,
        };
        sides(finding, corpus, checklist)
            .into_iter()
            .map(entry)
            .collect()
    }

    /// Whether a finding points at the same words, under any rule. Where the entry is one end of a
    /// fault, the finding must not cite something else than the other, which is among `other_ends`.
    fn covers(&self, finding: &Finding, other_ends: &[&Entry], quotes: &mut Quotes) -> bool {
        let own = quotes.words_or_line(&finding.file, finding.line, &finding.quote);
        let entered = quotes.words(&self.file, finding.line, &self.quote);
        if !entered.is_some_and(|words| words.overlap(&own)) {
            return false;
        }
        let Some(with) = &self.with else { return true };
        if finding.related.is_empty() {
            return finding.rule == self.rule;
        }
        let mut cited = finding.related.iter().filter(|it| it.file == *with);
        cited.any(|cited| {
            cited.line.is_none_or(|line| {
                let [first, last] = quotes.corpus().block_at(with, line);
                let ends = other_ends
                    .iter()
                    .filter_map(|end| quotes.locate(with, line, &end.quote))
                    .collect_vec();
                // Where the other end has been reworded since, its note has to do.
                ends.is_empty() || ends.iter().any(|end| (first..=last).contains(end))
            })
        })
    }
}
