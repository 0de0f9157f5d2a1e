//! Arms against each other, along an axis, and across runs.

use super::arms::{precision, recall};
use crate::report::number::{
    NOT_APPLICABLE, dollars, dollars_of, marked, percent, points, times, tokens_of, whole,
};
use crate::report::table::{Cell, Table};
use crate::scoring::analysis::{Analysis, Answer, ArmSummary, Comparison, Price, point_label};
use crate::scoring::stats::{self, Reason};

const PRICE_COLUMNS: [&str; 4] = ["Hits", "FP", "Tokens", "Per extra hit"];

pub fn paired(analysis: &Analysis) -> Table {
    let figures = ["Trials", "Gain (95%)", "p"]
        .into_iter()
        .chain(PRICE_COLUMNS);
    let mut table = Table::new("Paired comparisons", &["Arms", "At", "Answer"], figures).with_legend(
        "Differences over the trials that both arms finished. Gain is in points of semantic recall, \
         with confirmed faults. Adds: findings that only the first arm has, unless all are right. \
         FP: false positives.",
    );
    for (index, overall) in analysis.comparisons.iter().enumerate() {
        for at in &analysis.points {
            add_comparison(&mut table, &at.comparisons[index], &point_label(&at.point));
        }
        add_comparison(
            &mut table,
            overall,
            if analysis.axis.is_some() { "all" } else { "" },
        );
    }
    table
}

fn add_comparison(table: &mut Table, comparison: &Comparison, at: &str) {
    let mut row = vec![
        arms(comparison),
        at.into(),
        answer(comparison.answer),
        comparison.trials.into(),
    ];
    row.extend(gain_cells(comparison.paired.as_ref()));
    row.extend(price_cells(
        (comparison.trials > 0).then_some(&comparison.price),
    ));
    table.push(row);
    let added = comparison.added;
    if added.right < added.count() {
        let share = format!("{} right of {}", added.right, added.count());
        let mut row = vec![
            "  adds".into(),
            at.into(),
            Cell::default(),
            Cell::default(),
            share.into(),
            Cell::default(),
        ];
        row.extend(price_cells(None));
        table.push(row);
    }
    if let Some(without) = &comparison.paired_without_failures {
        let trials = comparison.trials - comparison.trials_with_failures;
        let mut row = vec![
            "  without failed trials".into(),
            at.into(),
            Cell::default(),
            trials.into(),
        ];
        row.extend(gain_cells(Some(without)));
        row.extend(price_cells(None));
        table.push(row);
    }
}

fn arms(comparison: &Comparison) -> Cell {
    let mark = if comparison.confounded_by.is_empty() {
        ""
    } else {
        " (confounded)"
    };
    format!("{} vs {}{mark}", comparison.arm, comparison.against).into()
}

fn answer(answer: Answer) -> Cell {
    Cell::from(answer.label()).toned(answer.into())
}

pub fn gain_cells(paired: Option<&stats::Comparison>) -> [Cell; 2] {
    let Some(paired) = paired else {
        return [NOT_APPLICABLE.into(), Cell::default()];
    };
    let gain = if paired.tie {
        "tie".to_owned()
    } else {
        points(paired.gain)
    };
    let p_value = paired.p_value.map(|p| {
        if p < 0.001 {
            "<0.001".to_owned()
        } else {
            format!("{p:.3}")
        }
    });
    [
        format!("{gain} ({} to {})", points(paired.low), points(paired.high)).into(),
        p_value.unwrap_or_default().into(),
    ]
}

fn price_cells(price: Option<&Price>) -> [Cell; 4] {
    let Some(price) = price else {
        return Default::default();
    };
    let show = |value, show| marked(value, show, price.tokens_estimated, false);
    let per_extra_hit = match (price.usd_per_extra_hit, price.tokens_per_extra_hit) {
        _ if price.extra_hits + price.extra_confirmed <= 0 => String::new(),
        (Some(..0.0), _) | (None | Some(0.0), Some(..0.0)) => "cheaper".to_owned(),
        (None | Some(0.0), Some(tokens)) => show(Some(tokens), whole) + " tokens",
        (usd, _) => show(usd, dollars),
    };
    let unjudged = match price.extra_unjudged {
        0 => String::new(),
        extra => format!(" ({extra:+} unjudged)"),
    };
    let confirmed = match price.extra_confirmed {
        0 => String::new(),
        extra => format!(" ({extra:+} confirmed)"),
    };
    [
        format!("{}{confirmed}", signed(price.extra_hits)).into(),
        format!("{}{unjudged}", signed(price.extra_false_positives)).into(),
        show(price.token_ratio, times).into(),
        per_extra_hit.into(),
    ]
}

fn signed(difference: i64) -> String {
    match difference {
        0 => "0".to_owned(),
        _ => format!("{difference:+}"),
    }
}

pub fn crossovers(analysis: &Analysis) -> Table {
    let unit = analysis.axis.map(|axis| axis.unit()).unwrap_or_default();
    let legend = format!(
        "The fewest {unit} at which the gain exceeds the margin and enough of what the arm adds is right."
    );
    let mut table = Table::new(
        "Crossovers",
        &["Arms", "Crossover (95%)", "Answer"],
        [""; 0],
    )
    .with_legend(&legend);
    // The crossovers are those of the comparisons, in their order.
    for (crossover, overall) in analysis.crossovers.iter().zip(&analysis.comparisons) {
        table.push([
            arms(overall),
            place(&crossover.found).into(),
            answer(crossover.answer),
        ]);
        if let Some(without) = &crossover.without_failures {
            table.push(["  without failed trials", &place(without), ""]);
        }
    }
    table
}

pub fn cost_at_crossovers(analysis: &Analysis) -> Table {
    let figures = ["Trials"].into_iter().chain(PRICE_COLUMNS);
    let mut table = Table::new("Cost at the crossover", &["Arms", "At"], figures).with_legend(
        "Differences over the trials at the next point measured. FP: false positives.",
    );
    for (crossover, overall) in analysis.crossovers.iter().zip(&analysis.comparisons) {
        if let Some(cost) = &crossover.cost {
            let place = [
                arms(overall),
                point_label(&cost.point).into(),
                cost.trials.into(),
            ];
            table.push(place.into_iter().chain(price_cells(Some(&cost.price))));
        }
    }
    table
}

fn place(found: &stats::Crossover) -> String {
    let estimate = found.estimate_in_figures().unwrap_or_default();
    let [low, high] = found.interval_in_figures();
    let place = match found.reason {
        Reason::Found => format!(
            "{estimate} ({} to {})",
            low.as_deref().unwrap_or("below the range"),
            high.as_deref().unwrap_or("above the range")
        ),
        Reason::AtOrBelowSmallest => format!("at or below {estimate}"),
        Reason::NoneInRange => "none in this range".to_owned(),
        Reason::TooFewTrials => match found.more_trials {
            Some(more) => format!("too few trials, about {more} more needed"),
            None => "too few trials or known faults".to_owned(),
        },
        Reason::PrecisionUnsettled => "too few additions known to be right".to_owned(),
        Reason::NoTrials => "no trial to compare".to_owned(),
    };
    let place = place + if found.imprecise { "; imprecise" } else { "" };
    place + if found.poor_fit { "; poor fit" } else { "" }
}

const ARM_COLUMNS: [&str; 7] = [
    "Trials",
    "Semantic recall",
    "Chance",
    "Precision",
    "FP",
    "Tokens/trial",
    "$/trial",
];

fn arm_cells(arm: &ArmSummary) -> [String; 7] {
    [
        format!("{}/{}", arm.trials.finished, arm.trials.planned),
        recall(arm, &arm.semantic),
        arm.semantic.chance.map(percent).unwrap_or_default(),
        precision(arm),
        arm.counts.false_positives.to_string(),
        tokens_of(&arm.spend, arm.tokens_per_trial),
        dollars_of(&arm.spend, arm.usd_per_trial),
    ]
}

pub fn along_the_axis(analysis: &Analysis) -> Table {
    let mut table = Table::new("Along the axis", &["At", "Arm"], ARM_COLUMNS);
    for at in &analysis.points {
        for arm in &at.arms {
            table.push(
                [point_label(&at.point), arm.name.clone()]
                    .into_iter()
                    .chain(arm_cells(arm)),
            );
        }
    }
    table
}

pub fn side_by_side(analyses: &[Analysis]) -> Table {
    let words = ["Run", "Arm", "Model", "Status"];
    let mut table = Table::new("Runs side by side", &words, ARM_COLUMNS).with_legend(
        "Runs are not paired: they may differ in corpus, checklist and settings. FP: false positives.",
    );
    for (index, analysis) in analyses.iter().enumerate() {
        for arm in &analysis.arms {
            let run = format!("{} {}", index + 1, analysis.name.unwrap_or_default());
            let words = [
                run.trim_end(),
                &arm.name,
                &arm.models.join(", "),
                arm.status.label(),
            ];
            table.push(words.map(str::to_owned).into_iter().chain(arm_cells(arm)));
        }
    }
    table
}
