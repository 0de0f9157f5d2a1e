//! Tables with a column for each arm.

use crate::plan::cost::Tokens;
use crate::report::number::{
    NOT_APPLICABLE, UNKNOWN, dollars_of, dollars_per_hit, duration, marked, percent, percent_range,
    share, times, tokens_of, total_tokens,
};
use crate::report::table::{Cell, Table, Tone};
use crate::scoring::analysis::{Analysis, ArmSummary, Price, Recall, Status, VerifierSummary};

pub struct ByArm<'a> {
    arms: Vec<&'a ArmSummary>,
    pub table: Table,
}

impl<'a> ByArm<'a> {
    pub fn new(title: &str, corner: &str, analysis: &'a Analysis) -> Self {
        Self::of(title, corner, analysis.arms.iter().collect())
    }

    fn of(title: &str, corner: &str, arms: Vec<&'a ArmSummary>) -> Self {
        let table = Table::new(title, &[corner], arms.iter().map(|arm| &arm.name));
        Self { arms, table }
    }

    pub fn row<C: Into<Cell>>(&mut self, name: &str, cell: impl Fn(&ArmSummary) -> C) {
        let cells = self.arms.iter().map(|arm| cell(arm).into());
        self.table.push(std::iter::once(name.into()).chain(cells));
    }

    /// A row that is left out unless it applies to some arm.
    pub fn row_if_any(&mut self, name: &str, cell: impl Fn(&ArmSummary) -> Option<String>) {
        if self.arms.iter().any(|arm| cell(arm).is_some()) {
            self.row(name, |arm| cell(arm).unwrap_or(NOT_APPLICABLE.to_owned()));
        }
    }

    /// A row that is left out when it is all zeros.
    pub fn count_if_any(&mut self, name: &str, count: impl Fn(&ArmSummary) -> usize) {
        if self.arms.iter().any(|arm| count(arm) > 0) {
            self.row(name, count);
        }
    }
}

/// A terminal has room only for what a decision rests on.
#[derive(Clone, Copy, PartialEq)]
enum Length {
    Brief,
    Full,
}

pub fn results(analysis: &Analysis) -> Table {
    let mut rows = ByArm::new("Results", "Over all trials", analysis);
    add_recall(&mut rows, Length::Full);
    add_findings(&mut rows, Length::Full);
    rows.table
        .with_legend("Chance is the recall of as many findings placed at random.")
}

pub fn costs(analysis: &Analysis) -> Table {
    let mut rows = ByArm::new("Cost", "Over all trials", analysis);
    add_costs(&mut rows, analysis, Length::Full);
    rows.table.with_legend(
        "Bounces, retries and verifiers count. ~ is an estimate; ≥ is a sum that lacks some calls. \
         Ratios cover the trials that both arms finished.",
    )
}

pub fn in_brief(analysis: &Analysis) -> Table {
    let mut rows = ByArm::new("Arms", "Over all trials", analysis);
    add_recall(&mut rows, Length::Brief);
    add_findings(&mut rows, Length::Brief);
    add_costs(&mut rows, analysis, Length::Brief);
    rows.table
}

fn add_recall(rows: &mut ByArm, length: Length) {
    let (arms, is_full) = (rows.arms.clone(), length == Length::Full);
    rows.row("Status", |arm| {
        let tone = if arm.status == Status::Complete {
            Tone::Plain
        } else {
            Tone::Bad
        };
        Cell::from(arm.status.label()).toned(tone)
    });
    if is_full
        || arms
            .iter()
            .any(|arm| arm.trials.finished < arm.trials.planned)
    {
        rows.row("Trials finished", |arm| {
            format!("{}/{}", arm.trials.finished, arm.trials.planned)
        });
    }
    rows.row("Semantic recall", |arm| recall(arm, &arm.semantic));
    if is_full {
        rows.row_if_any("  95% interval", |arm| {
            arm.semantic.interval.map(percent_range)
        });
    }
    rows.row_if_any("  by chance", |arm| arm.semantic.chance.map(percent));
    rows.row_if_any("  without failed trials", |arm| {
        arm.semantic_without_failures
            .map(|it| share(it.hits, it.defects))
    });
    if is_full
        || arms
            .iter()
            .any(|arm| arm.attainable_recall.is_some_and(|share| share < 1.0))
    {
        rows.row_if_any("  attainable", |arm| arm.attainable_recall.map(percent));
    }
    rows.row_if_any("Mechanical recall", |arm| {
        (arm.mechanical.defects > 0).then(|| recall(arm, &arm.mechanical))
    });
}

fn add_findings(rows: &mut ByArm, length: Length) {
    let is_reviewed = |arm: &ArmSummary| arm.precision.reviewed > 0;
    rows.row("Precision", precision);
    if length == Length::Full || rows.arms.iter().copied().any(is_reviewed) {
        rows.row_if_any("  95% interval", |arm| {
            arm.precision
                .precision
                .and(arm.precision.precision_interval)
                .map(percent_range)
        });
    }
    rows.row_if_any("  before review", |arm| {
        (arm.precision
            .precision_before_review
            .filter(|_| is_reviewed(arm)))
        .map(percent_range)
    });
    rows.row("False positives", |arm| arm.counts.false_positives);
    rows.count_if_any("  on distractors", |arm| arm.counts.on_distractors);
    rows.count_if_any("Unjudged", |arm| arm.counts.unjudged);
    rows.count_if_any("Accepted", |arm| arm.counts.accepted);
    rows.count_if_any("Misfiled", |arm| arm.counts.misfiled);
    rows.count_if_any("Rejected", |arm| arm.counts.rejected);
    if length == Length::Full {
        rows.count_if_any("Bounced", |arm| arm.bounced);
        rows.count_if_any("Duplicates", |arm| arm.counts.duplicates);
        rows.row("Hits", |arm| arm.counts.hits);
    }
    rows.row("Reports before the merge", |arm| arm.reports);
    rows.row("  after the merge", |arm| arm.merged);
    if rows.arms.iter().any(|arm| arm.kept < arm.merged) {
        rows.row("  after votes and verifiers", |arm| arm.kept);
    }
}

pub fn recall(arm: &ArmSummary, recall: &Recall) -> String {
    if arm.trials.finished > 0 {
        share(recall.hits, recall.defects)
    } else if arm.trials.did_not_fit > 0 {
        "does not fit".to_owned()
    } else {
        UNKNOWN.to_owned()
    }
}

/// A range while findings are unjudged.
pub fn precision(arm: &ArmSummary) -> String {
    let precision = &arm.precision;
    match (precision.precision, precision.precision_before_review) {
        (None, Some(bounds)) => percent_range(bounds),
        (None, None) => NOT_APPLICABLE.to_owned(),
        (known, _) => marked(known, percent, precision.precision_estimated, false),
    }
}

fn add_costs(rows: &mut ByArm, analysis: &Analysis, length: Length) {
    let is_full = length == Length::Full;
    let base = analysis.baseline.unwrap_or_default();
    let ratio = |of: fn(&Price) -> Option<f64>| {
        move |arm: &ArmSummary| {
            let price = (analysis.comparisons.iter())
                .find(|it| it.arm == arm.name && it.against == base)?
                .price;
            of(&price).map(|ratio| marked(Some(ratio), times, price.tokens_estimated, false))
        }
    };
    let ratio_name = format!("  ratio to {base}");
    let class = |of: fn(Tokens) -> u64| {
        move |arm: &ArmSummary| {
            let count = arm.spend.tokens.map(of).filter(|&count| count > 0)?;
            Some(tokens_of(&arm.spend, Some(count as f64)))
        }
    };

    if is_full {
        rows.row("Calls", |arm| arm.spend.calls);
        rows.count_if_any("  failed", |arm| arm.spend.failed_calls);
        rows.count_if_any("  lost", |arm| arm.spend.lost_calls);
    }
    rows.count_if_any("Compactions", |arm| arm.compactions as usize);
    rows.row("Tokens", |arm| total_tokens(&arm.spend));
    if is_full {
        rows.row_if_any("  input", class(|tokens| tokens.input));
        rows.row_if_any("  cache write", class(|tokens| tokens.cache_write));
        rows.row_if_any("  cache read", class(|tokens| tokens.cache_read));
        rows.row_if_any("  output", class(|tokens| tokens.output));
    }
    rows.row_if_any(&ratio_name, ratio(|price| price.token_ratio));
    rows.row("Dollars", |arm| dollars_of(&arm.spend, arm.spend.usd));
    if analysis.has_a_bill() {
        if is_full
            || rows
                .arms
                .iter()
                .any(|arm| arm.spend.usd_uncached != arm.spend.usd)
        {
            rows.row("  without caching", |arm| {
                dollars_of(&arm.spend, arm.spend.usd_uncached)
            });
        }
        rows.row("  per hit", |arm| {
            dollars_per_hit(&arm.spend, arm.usd_per_hit, arm.counts.hits)
        });
        rows.row_if_any(&ratio_name, ratio(|price| price.usd_ratio));
    }
    rows.row_if_any("Time", |arm| arm.seconds.map(duration));
    rows.row_if_any(&ratio_name, |arm| {
        ratio(|price| price.time_ratio)(arm).map(|text| text.replace('~', ""))
    });
}

pub fn verifiers(analysis: &Analysis) -> Table {
    let arms = analysis.arms.iter().filter(|arm| arm.verifier.is_some());
    let mut rows = ByArm::of("Verifiers", "Over all trials", arms.collect());
    type Count = fn(&VerifierSummary) -> usize;
    let counts: [(&str, Count, bool); 7] = [
        ("Agents", |it| it.agents, true),
        ("  failed, removing nothing", |it| it.failed, false),
        (
            "False positives removed",
            |it| it.false_positives_removed,
            true,
        ),
        ("Misfiled removed", |it| it.misfiled_removed, false),
        ("Unjudged removed", |it| it.unjudged_removed, false),
        ("Hits lost", |it| it.hits_lost, true),
        ("Accepted lost", |it| it.accepted_lost, false),
    ];
    let verifiers = || analysis.arms.iter().filter_map(|arm| arm.verifier.as_ref());
    for (name, count, is_shown_at_zero) in counts {
        if is_shown_at_zero || verifiers().any(|it| count(it) > 0) {
            rows.row_if_any(name, |arm| Some(count(arm.verifier.as_ref()?).to_string()));
        }
    }
    let spend = |arm: &ArmSummary| Some(arm.verifier.as_ref()?.spend);
    rows.row_if_any("Tokens", |arm| spend(arm).map(|it| total_tokens(&it)));
    rows.row_if_any("Dollars", |arm| {
        spend(arm).map(|it| dollars_of(&it, it.usd))
    });
    rows.table
}
