//! An audit as a list of work: its result, its totals, and its faults with the worst first.

mod columns;
mod csv;
mod github;
mod markdown;
mod text;

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use url::Url;

use super::number::{plural, whole};
use super::table::{Tone, one_line};
use crate::base::text::first_few;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::passage::source_line;
use crate::input::pool::Harm;

/// Of the places that one finding cites.
const MOST_RELATED: usize = 3;
const MOST_PASSAGE_CHARACTERS: usize = 500;

pub struct WorkList<'a> {
    pub corpus: &'a Corpus,
    /// Of the corpus in its repository.
    pub prefix: &'a str,
    /// One sentence that agrees with the exit status.
    pub result: String,
    pub tone: Tone,
    /// What was read, and what was not.
    pub notes: Vec<String>,
    pub faults: Vec<Fault<'a>>,
    pub origins: &'a Origins,
}

pub struct Fault<'a> {
    pub finding: &'a Finding,
    /// Other links to the same missing target.
    pub repeats: Vec<&'a Finding>,
    pub fails: bool,
    pub weight: Weight,
}

/// The worst comes first. A finding that no judge has rated may well mislead.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Weight {
    High,
    Medium,
    Unrated,
    Low,
    Mechanical,
}

/// Who looks after the faulty notes, and when their lines last changed.
#[derive(Default, Serialize, Deserialize)]
pub struct Origins {
    /// By file and line: a date, or words where there is none.
    pub changed: BTreeMap<String, BTreeMap<u32, String>>,
    pub owners: BTreeMap<String, Vec<String>>,
}

/// One side of a fault.
pub struct Side<'a> {
    pub file: &'a str,
    pub line: Option<u32>,
    pub text: String,
    pub changed: Option<&'a str>,
}

impl Weight {
    pub fn of(harm: Option<Harm>) -> Self {
        match harm {
            Some(Harm::High) => Self::High,
            Some(Harm::Medium) => Self::Medium,
            Some(Harm::Low) => Self::Low,
            None => Self::Unrated,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::High => "high",
            Self::Medium => "medium",
            Self::Unrated => "not rated",
            Self::Low => "low",
            Self::Mechanical => "mechanical",
        }
    }
}

impl<'a> Fault<'a> {
    pub fn new(finding: &'a Finding, fails: bool, weight: Weight) -> Self {
        Self {
            finding,
            repeats: Vec::new(),
            fails,
            weight,
        }
    }

    /// Joins links to one target, and puts the worst first. Equals keep their order.
    pub fn arranged(found: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut faults: Vec<Self> = Vec::new();
        let mut by_target = HashMap::new();
        for fault in found {
            let first = missing_target(fault.finding).map_or(faults.len(), |it| {
                *by_target.entry(it).or_insert(faults.len())
            });
            match faults.get_mut(first) {
                Some(first) => first.repeats.push(fault.finding),
                None => faults.push(fault),
            }
        }
        faults.sort_by_key(|it| (it.weight, !it.fails, std::cmp::Reverse(it.repeats.len())));
        faults
    }

    pub fn findings(&self) -> impl Iterator<Item = &'a Finding> {
        std::iter::once(self.finding).chain(self.repeats.iter().copied())
    }

    /// Its rule, its claim and its first places, in one line.
    pub fn in_brief(&self, most_repeats: usize) -> String {
        let Finding {
            rule,
            claim,
            file,
            line,
            ..
        } = self.finding;
        let places = [place(file, Some(*line)), self.also_at(most_repeats)];
        let places = places.iter().filter(|it| !it.is_empty()).join(", ");
        one_line(&format!("{}[{rule}]: {claim} At {places}", self.level()))
    }

    pub fn level(&self) -> &'static str {
        if self.fails { "error" } else { "warning" }
    }

    pub fn scenario(&self) -> String {
        let scenario = &self.finding.failure_scenario;
        format!("{} {}", scenario.input, scenario.observed_break)
    }

    /// The places of the first `most` repeats, and how many more there are.
    pub fn also_at(&self, most: usize) -> String {
        let places = self.repeats.iter().map(|it| place(&it.file, Some(it.line)));
        first_few(places, most)
    }
}

/// Where a dangling link leads, the same from whichever note and folder it is written.
fn missing_target(finding: &Finding) -> Option<String> {
    let followed =
        Some(&finding.failure_scenario.input).filter(|_| finding.rule == "dangling-link");
    let (target, _) = followed?.split_once('`')?.1.rsplit_once('`')?;
    if finding.quote.contains("[[") && !target.starts_with(['#', '.']) {
        return Some(target.to_owned());
    }
    let mut note = Url::parse("file:///").ok()?;
    note.set_path(&finding.file);
    Some(note.join(target).ok()?.into())
}

fn place(file: &str, line: Option<u32>) -> String {
    one_line(&line.map_or(file.to_owned(), |line| format!("{file}:{line}")))
}

impl Side<'_> {
    /// Such as `a.md:3, last changed 2026-01-31`.
    pub fn caption(&self) -> String {
        let changed = self
            .changed
            .map(|it| format!(", last changed {}", one_line(it)));
        place(self.file, self.line) + &changed.unwrap_or_default()
    }
}

impl<'a> WorkList<'a> {
    /// The totals, then the notes, each a printable line.
    pub fn summary(&self) -> Vec<String> {
        let all = || (self.faults.iter()).flat_map(|fault| fault.findings().map(move |_| fault));
        let counted = |name: &str, count: usize| format!("{} {name}", whole(count as f64));
        let mut lines = Vec::new();
        if !self.faults.is_empty() {
            let by_harm = all().counts_by(|it| it.weight).into_iter().sorted();
            let mut by_harm = by_harm.map(|(weight, count)| counted(weight.label(), count));
            lines.push(format!("By harm: {}.", by_harm.join(", ")));
            let by_rule = all().counts_by(|it| &it.finding.rule);
            let rules = self.faults.iter().map(|it| &it.finding.rule).unique();
            let mut by_rule = rules.map(|rule| counted(rule, by_rule[rule]));
            lines.push(format!("By rule: {}.", by_rule.join(", ")));
        }
        if all().count() > self.faults.len() {
            let faults = plural(self.faults.len(), "fault");
            lines.push(format!(
                "Links to one target are listed together, which leaves {faults}."
            ));
        }
        lines
            .iter()
            .chain(&self.notes)
            .map(|it| one_line(it))
            .collect()
    }

    /// Where it stands, then what it cites.
    pub fn sides(&self, fault: &Fault<'a>) -> Vec<Side<'a>> {
        let (finding, origins) = (fault.finding, self.origins);
        let side = |file: &'a str, line: Option<u32>, text: &str| {
            let mut characters = text.trim().chars();
            let start: String = characters.by_ref().take(MOST_PASSAGE_CHARACTERS).collect();
            Side {
                file,
                line,
                text: one_line(&start) + characters.next().map_or("", |_| " …"),
                changed: line.and_then(|line| Some(&**origins.changed.get(file)?.get(&line)?)),
            }
        };
        let cited = finding.related.iter().take(MOST_RELATED).map(|it| {
            let text = it.line.map(|line| source_line(self.corpus, &it.file, line));
            side(&it.file, it.line, text.unwrap_or_default())
        });
        let own = side(&finding.file, Some(finding.line), &finding.quote);
        std::iter::once(own).chain(cited).collect()
    }

    pub fn owners(&self, fault: &Fault) -> Vec<String> {
        let owners = (fault.findings()).filter_map(|it| self.origins.owners.get(&it.file));
        owners.flatten().unique().map(|it| one_line(it)).collect()
    }

    /// Such as `Harm: high. Owner: @docs.`; empty where neither is known.
    pub fn labels(&self, fault: &Fault) -> String {
        let is_rated = !matches!(fault.weight, Weight::Unrated | Weight::Mechanical);
        let harm = is_rated.then(|| format!("Harm: {}.", fault.weight.label()));
        let owners = Some(self.owners(fault)).filter(|it| !it.is_empty());
        let owners = owners.map(|it| format!("Owner: {}.", it.join(", ")));
        harm.into_iter().chain(owners).join(" ")
    }
}
