//! The probe's result, as JSON and as text.

use std::fmt::{self, Display, Formatter};

use comfy_table::{Table, presets};
use serde::Serialize;

use super::ALPHA;
use super::features::Channel;
use crate::base::text::printable;

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LeakResult {
    Leak,
    NoneFound,
    /// Not tested: so few cases could hide any leak.
    TooFew,
}

/// `Display` renders it for a terminal.
#[derive(Debug, PartialEq, Serialize)]
pub struct ProbeReport {
    version: u32,
    verdict: LeakResult,
    corpora: usize,
    seed: u64,
    alpha: f64,
    pub rules: Vec<RuleResult>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct RuleResult {
    /// `None` is every rule together.
    pub rule: Option<String>,
    pub verdict: LeakResult,
    /// The least `p_adjusted` of the channels.
    pub p_value: Option<f64>,
    pub defects: usize,
    pub clean: usize,
    pub against_twins: bool,
    pub channels: Vec<ChannelResult>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct ChannelResult {
    pub channel: Channel,
    pub p_value: f64,
    /// Corrected for every test in the report.
    pub p_adjusted: f64,
    pub auc: f64,
    /// Empty unless the channel leaks.
    pub tells: Vec<Tell>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Tell {
    pub feature: String,
    pub defects: usize,
    pub clean: usize,
    pub example: String,
}

impl ProbeReport {
    pub(super) fn new(corpora: usize, seed: u64, rules: Vec<RuleResult>) -> Self {
        let verdict = [LeakResult::Leak, LeakResult::NoneFound]
            .into_iter()
            .find(|verdict| rules.iter().any(|rule| rule.verdict == *verdict))
            .unwrap_or(LeakResult::TooFew);
        Self {
            version: VERSION,
            verdict,
            corpora,
            seed,
            alpha: ALPHA,
            rules,
        }
    }

    pub fn has_leak(&self) -> bool {
        self.verdict == LeakResult::Leak
    }

    /// Whether any test could be made. If not, the lack of a leak means nothing.
    pub fn tested_anything(&self) -> bool {
        self.verdict != LeakResult::TooFew
    }

    /// One line on whether the defects can be trusted, and what to do about it.
    pub fn advice(&self) -> String {
        let named = |verdict: LeakResult| {
            let rules = self.rules.iter().filter(|it| it.verdict == verdict);
            let rules: Vec<_> = rules.filter_map(|it| it.rule.as_deref()).collect();
            (!rules.is_empty()).then_some(rules)
        };
        let which = named(LeakResult::Leak).map_or("some plants".to_owned(), |rules| {
            format!("the {} plants", rules.join(" and "))
        });
        let untested = named(LeakResult::TooFew).map_or(String::new(), |rules| {
            format!(" (too few to test alone: {})", rules.join(", "))
        });
        match self.verdict {
            LeakResult::NoneFound => format!(
                "The plants can be used: no surface clue gives them away{untested}. \
                 Skim the diffs, then run."
            ),
            LeakResult::Leak => format!(
                "Use with care: surface clues give {which} away, so recall may be too high. \
                 Confirm with `fanaudit compare`."
            ),
            LeakResult::TooFew => {
                "Not tested: there are too few plants to tell whether surface clues give them away. \
                 Read the diffs first.".to_owned()
            }
        }
    }

    fn table(&self) -> Table {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        table.set_header([
            "rule",
            "defects",
            "against",
            "best channel",
            "AUC",
            "p",
            "corrected",
            "verdict",
        ]);
        for rule in &self.rules {
            let against = if rule.against_twins { "twins" } else { "clean" };
            let mut row = vec![
                rule.name(),
                rule.defects.to_string(),
                format!("{} {against}", rule.clean),
            ];
            let best = (rule.channels.iter()).min_by(|a, b| {
                a.p_value
                    .total_cmp(&b.p_value)
                    .then(b.auc.total_cmp(&a.auc))
            });
            row.extend(match best {
                Some(best) => [
                    format!("{:?}", best.channel).to_lowercase(),
                    format!("{:.2}", best.auc),
                    format!("{:.5}", best.p_value),
                    format!("{:.3}", best.p_adjusted),
                ],
                None => ["-"; 4].map(str::to_owned),
            });
            let verdict = match rule.verdict {
                LeakResult::Leak => "LEAK",
                LeakResult::NoneFound => "none found",
                LeakResult::TooFew => "too few",
            };
            row.push(verdict.to_owned());
            table.add_row(row);
        }
        table
    }
}

impl RuleResult {
    fn name(&self) -> String {
        self.rule
            .as_deref()
            .map_or_else(|| "(all rules)".to_owned(), printable)
    }
}

impl Display for ProbeReport {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        if self.rules.is_empty() {
            return writeln!(out, "Nothing was tested: there is no semantic defect.");
        }
        writeln!(out, "{}\n", self.table().trim_fmt())?;
        for rule in self
            .rules
            .iter()
            .filter(|rule| rule.verdict == LeakResult::Leak)
        {
            writeln!(out, "{} is given away:", rule.name())?;
            for tell in rule.channels.iter().flat_map(|channel| &channel.tells) {
                let line = format!(
                    "  {}: {} of {} defects, {} of {} clean (as in {})",
                    tell.feature, tell.defects, rule.defects, tell.clean, rule.clean, tell.example
                );
                writeln!(out, "{}", printable(&line))?;
            }
        }
        let corpora = match self.corpora {
            1 => "1 corpus".to_owned(),
            count => format!("{count} corpora"),
        };
        match self.verdict {
            LeakResult::Leak => writeln!(
                out,
                "\nLeak found in {corpora} (corrected p at most {ALPHA})."
            ),
            LeakResult::NoneFound => writeln!(
                out,
                "No leak found in {corpora} (corrected p above {ALPHA})."
            ),
            LeakResult::TooFew => writeln!(out, "Nothing was tested in {corpora}."),
        }?;
        if self
            .rules
            .iter()
            .any(|rule| rule.verdict == LeakResult::TooFew)
        {
            writeln!(
                out,
                "A rule with too few cases was not tested; add corpora or defects."
            )?;
        }
        Ok(())
    }
}
