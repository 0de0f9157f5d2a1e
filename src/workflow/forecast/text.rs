//! A forecast for a terminal.

use std::fmt::Write;

use super::advice::Power;
use super::ruling_out::RulingOut;
use super::{Bill, Forecast};
use crate::report::number::{dollars, or_unknown, plural, whole};
use crate::report::table::{Table, one_line};
use crate::report::terminal;

const NOTABLE_RECURRENCE: f64 = 0.05;

impl Forecast {
    pub fn to_text(&self) -> String {
        let figures = [
            "agents",
            "calls",
            "prompt tokens",
            "read from cache",
            "output tokens",
            "dollars",
            "low",
            "high",
        ];
        let legend = format!(
            "Estimates, at the prices of {}. Low is with large tokens and empty replies. High is with \
             small tokens, no cache and every reply at its limit. Assumptions: {}",
            self.prices_date,
            self.assumptions.join(" ")
        );
        let mut table = Table::new("Dry run: nothing was sent", &["arm"], figures)
            .with_legend(&one_line(&legend));
        for arm in &self.arms {
            table.push(row(&arm.name, &arm.bill));
        }
        if let Some(judge) = &self.judge {
            table.push(row("the judge", judge));
        }
        table.push(row("total", &self.total));
        let mut text = terminal::table(&table).trim().to_owned() + "\n";
        if let Some(power) = &self.power {
            let _ = writeln!(text, "\n{}", power.sentences().join("\n"));
        }
        for warning in &self.warnings {
            let _ = writeln!(text, "\nwarning: {}", one_line(warning));
        }
        text
    }
}

fn row(name: &str, bill: &Bill) -> Vec<String> {
    let Bill {
        agents,
        calls,
        tokens,
        ..
    } = *bill;
    let counts = [
        agents,
        calls,
        tokens.prompt(),
        tokens.cache_read,
        tokens.output,
    ]
    .map(|count| whole(count as f64));
    let usd = [bill.usd, bill.low_usd, bill.high_usd].map(|usd| or_unknown(usd, dollars));
    std::iter::once(name.to_owned())
        .chain(counts)
        .chain(usd)
        .collect()
}

impl Power {
    fn sentences(&self) -> Vec<String> {
        let trials = |count: u32| plural(count as usize, "trial");
        let points = |gain: f64| format!("{:.0} points", gain * 100.0);
        let detects = |gain: f64| match gain < 1.0 {
            true => format!("a gain in recall of {} or more", points(gain)),
            false => "no gain of any size".to_owned(),
        };
        let defects = plural(self.semantic_defects, "semantic defect");
        let mut sentences = vec![format!(
            "{} of {defects} can detect {}.",
            trials(self.trials),
            detects(self.detectable_gain)
        )];
        let RulingOut {
            gain_if_arms_agree,
            gain_if_arms_differ,
            trials_for_margin,
        } = self.rules_out;
        let margin = points(self.margin);
        sentences.push(format!(
            "If the arms find the same defects, the plan rules out a gain of over {}; if they find as \
             many but differ on a third, of over {}.",
            points(gain_if_arms_agree),
            points(gain_if_arms_differ)
        ));
        if gain_if_arms_agree <= self.margin {
            sentences.push(format!(
                "So it can show that fan-out does not pay, at the margin of {margin}."
            ));
        } else if let Some(count) = trials_for_margin {
            sentences.push(format!(
                "To show that fan-out does not pay, at the margin of {margin}, takes {} or more.",
                trials(count)
            ));
        }
        if let Some((count, gain)) = self.budget_trials.zip(self.budget_detectable_gain) {
            sentences.push(format!(
                "The budget pays for {}, which can detect {}.",
                trials(count),
                detects(gain)
            ));
        }
        if !self.fixed_corpus && self.recurring_share >= NOTABLE_RECURRENCE {
            sentences.push(format!(
                "Any two trials share {:.0}% of their defects, so no number of trials is worth more than \
                 about {:.0} distinct ones. Your own --edits would add more.",
                self.recurring_share * 100.0,
                self.semantic_defects as f64 / self.recurring_share
            ));
        }
        sentences.push(match &self.suggestion {
            Some(plan) => format!(
                "To detect the margin of {margin}: {} of {} defects in {} documents{}.",
                trials(plan.trials),
                plan.defects,
                plan.docs,
                plan.usd
                    .map(|usd| format!(", for about {}", dollars(usd)))
                    .unwrap_or_default()
            ),
            None if self.fixed_corpus => {
                "Every trial has the same defects, so more of them say little about other \
                                          defects. --plant and --generate make fresh ones."
                    .to_owned()
            }
            None => format!(
                "No plan that this corpus{} can detect a gain as small as the margin of {margin}.",
                if self.budget_trials.is_some() {
                    " and budget allow"
                } else {
                    " allows"
                }
            ),
        });
        sentences
    }
}
