//! Details that a finding note mentions in passing, and the facts that they answer to.

use super::{Confidence, Finding, Paper, Series};
use crate::defects::generate::plan::{Plan, Role};
use crate::defects::generate::wording::{DETAILS, Detail, Pen, Record, pool, tenths};

/// Details that each finding note mentions.
const MENTIONS: usize = 2;

#[derive(Clone)]
pub struct Fact {
    pub detail: &'static Detail,
    pub value: String,
    /// The record refutes the detail's claim.
    pub denied: bool,
}

impl Fact {
    fn new(detail: &'static Detail, denied: bool, pen: &mut Pen) -> Self {
        Self {
            detail,
            value: pen.fill(&detail.value),
            denied: denied && !detail.denials.is_empty(),
        }
    }

    pub fn sentence(&self, pen: &mut Pen) -> String {
        let Detail { facts, denials, .. } = self.detail;
        pen.set("value", &self.value)
            .sentence(if self.denied { denials } else { facts })
    }
}

pub struct Mention {
    /// The value that the note gives.
    pub said: String,
    pub fact: Fact,
}

pub fn paper_facts(pen: &mut Pen) -> Vec<Fact> {
    let details = DETAILS.iter().filter(|it| it.record == Record::Paper);
    details
        .map(|detail| Fact::new(detail, pen.one_in(2), pen))
        .collect()
}

/// Gives a finding note its mentions, and records the facts behind them.
pub fn add(finding: &mut Finding, paper: &mut Paper, plan: &Plan, pen: &mut Pen) {
    let series = &mut finding.series;
    let mut mentions = Vec::new();
    if let Role::Detail(detail) = finding.slot.role {
        if let Some(fact) = paper.fact_mut(detail) {
            fact.denied = finding.slot.broken && !detail.denials.is_empty();
        }
        mentions.push(mention(detail, finding.slot.broken, series, paper, pen));
    }
    let unassuming = matches!(finding.slot.role, Role::Plain)
        && !finding.general
        && finding.confidence != Confidence::High;
    // A weakness that the note claims nothing about, so that a denial alone proves no defect.
    let admits = unassuming && !series.is_noisy() && pen.one_in(2);
    let says_more = unassuming && !admits && !series.is_noisy();
    for detail in pen.shuffled(DETAILS.iter()) {
        let second_figure = detail.figure && mentions.iter().any(|it| it.fact.detail.figure);
        let refuted = paper.fact_mut(detail).is_some_and(|fact| fact.denied);
        let fits = (detail.neutral || says_more) && !plan.has_detail(detail);
        if mentions.len() < MENTIONS && fits && !second_figure && !refuted {
            mentions.push(mention(detail, false, series, paper, pen));
        }
    }
    if admits {
        let unmentioned = |detail: &Detail| {
            let mut facts = series.facts.iter();
            facts.all(|fact| fact.detail.rule != detail.rule)
        };
        let weaknesses: Vec<_> = (DETAILS.iter())
            .filter(|it| it.record == Record::Series && !it.denials.is_empty() && unmentioned(it))
            .collect();
        let weakness = *pen.pick(&weaknesses);
        series.facts.push(Fact::new(weakness, true, pen));
    }
    finding.mentions = mentions;
}

impl Paper {
    fn fact_mut(&mut self, detail: &Detail) -> Option<&mut Fact> {
        let mut facts = self.facts.iter_mut();
        facts.find(|fact| fact.detail.rule == detail.rule)
    }
}

fn mention(
    detail: &'static Detail,
    broken: bool,
    series: &mut Series,
    paper: &mut Paper,
    pen: &mut Pen,
) -> Mention {
    let mut fact = match paper.fact_mut(detail) {
        Some(fact) => fact.clone(),
        None => Fact::new(detail, broken, pen),
    };
    let (right, wrong) = values(&fact, series, pen);
    // The fact behind a stale number is the figure that was withdrawn.
    fact.value = match detail.rule.as_str() {
        "stale-number" => wrong.clone(),
        _ => right.clone(),
    };
    if detail.record == Record::Series {
        series.facts.push(fact.clone());
    }
    let said = if broken { wrong } else { right };
    Mention { said, fact }
}

/// The true value of a detail, and a false one that looks no different.
fn values(fact: &Fact, series: &Series, pen: &mut Pen) -> (String, String) {
    let first = series.passes[0];
    let mut near = |figure: u32, least: u32, most: u32| {
        let slip = figure * pen.between(least, most) / 100;
        let wrong = *pen.pick(&[figure - slip, figure + slip]);
        (tenths(figure), tenths(wrong))
    };
    match fact.detail.rule.as_str() {
        "stale-number" | "miscopied-figure" => near(first.high, 2, 4),
        "wrong-arithmetic" => near(first.high - first.low, 12, 25),
        "unit-slip" => {
            let units = &series.metric.units;
            (units[series.unit].clone(), units[1 - series.unit].clone())
        }
        "wrong-run-count" => {
            let other = 10 + (series.runs - 10 + pen.between(4, 27)) % 31;
            (series.runs.to_string(), other.to_string())
        }
        "wrong-machine" => {
            let used = series.passes.map(|pass| pass.machine);
            let idle: Vec<_> = (pool("machine").iter())
                .filter(|name| !used.contains(&name.as_str()))
                .collect();
            (first.machine.to_owned(), pen.pick(&idle).to_string())
        }
        _ if !fact.detail.denials.is_empty() => (fact.value.clone(), fact.value.clone()),
        rule => loop {
            let other = pen.fill(&fact.detail.value);
            let same_opening = other.split(' ').next() == fact.value.split(' ').next();
            if other != fact.value && (same_opening || rule != "misquote") {
                break (fact.value.clone(), other);
            }
        },
    }
}
