//! How a series was run, in words.

use itertools::Itertools;

use crate::defects::generate::facts::Series;
use crate::defects::generate::wording::{Pen, tenths};
use crate::input::key::Difficulty;

/// Sets the variables that sentences about a series use.
pub fn introduce(series: &Series, pen: &mut Pen) {
    let [first, second, third] = series.passes;
    pen.set("series", &series.label)
        .set("a", series.option(0))
        .set("b", series.option(1))
        .set("winner", series.option(series.winner))
        .set("loser", series.option(1 - series.winner))
        .set("metric", series.metric_name())
        .set("unit", &series.metric.units[series.unit])
        .set("load", &series.load[series.voice])
        .set("margin", series.margin)
        .set("runs", series.runs)
        .set("machine", first.machine)
        .set("machine2", second.machine)
        .set("machine3", third.machine)
        .set("low", tenths(first.low))
        .set("high", tenths(first.high));
}

/// Chooses how to give the noise: as a share, or beyond blunt also in the metric's own unit.
pub fn set_noise(series: &Series, difficulty: Difficulty, pen: &mut Pen) {
    let noise = if difficulty == Difficulty::Blunt || pen.one_in(2) {
        format!("{}%", tenths(series.noise))
    } else {
        let largest = series.passes.iter().fold(0, |most, it| it.high.max(most));
        let unit = &series.metric.units[series.unit];
        format!("{} {unit}", tenths(largest * series.noise / 1000))
    };
    pen.set("noise", noise);
}

/// Gives both names of every load that these series ran.
pub fn load_names(all: &[&Series], pen: &mut Pen) -> String {
    let loads = all.iter().map(|series| series.load).unique();
    let pairs = loads
        .map(|[load, other]| {
            pen.set("load", load)
                .set("load2", other)
                .fill("{@load-pair}")
        })
        .join("; ");
    pen.set("pairs", pairs).say("load-names")
}

pub fn machines(series: &Series, pen: &mut Pen) -> String {
    pen.say(if series.is_on_one_machine() {
        "one-machine"
    } else {
        "three-machines"
    })
}

pub fn repeats(series: &Series, pen: &mut Pen) -> String {
    let runs = pen.say(if series.is_noisy() {
        "one-run"
    } else {
        "many-runs"
    });
    format!("{runs} {}", pen.say("noise"))
}

pub fn facts(series: &Series, pen: &mut Pen) -> Vec<String> {
    series.facts.iter().map(|fact| fact.sentence(pen)).collect()
}

/// Everything known of a series but its figures. `opening` names the pool of its first sentence.
pub fn describe(series: &Series, opening: &str, facts: &[String], pen: &mut Pen) -> String {
    let mut parts = vec![machines(series, pen), repeats(series, pen)];
    parts.extend_from_slice(facts);
    format!("{} {}", pen.say(opening), pen.shuffled(parts).join(" "))
}
