//! What each lens and each agent found, and what it cost.

use super::{MOST_ROWS, trial_label};
use crate::record::run::Ending;
use crate::report::number::{dollars_of, dollars_per_hit, total_tokens};
use crate::report::table::{Cell, Detail, Table, Tone};
use crate::scoring::analysis::{Analysis, Spend};

pub fn by_lens(analysis: &Analysis) -> Table {
    let base = analysis.baseline.unwrap_or_default();
    let beyond = format!("Beyond {base}");
    let figures = [
        "Hits",
        "Unique",
        &beyond,
        "False pos.",
        "Tokens",
        "Dollars",
        "Per hit",
    ];
    let mut table = Table::new("Lenses", &["Arm", "Lens"], figures)
        .with_legend("Unique hits are those that no other lens of the arm made.");
    for arm in &analysis.arms {
        for lens in &arm.breakdown.lenses {
            let credit = lens.credit;
            let mut row = vec![
                arm.name.clone(),
                lens.lens.clone(),
                credit.hits.to_string(),
                credit.unique_hits.to_string(),
                (credit.hits_beyond_baseline.map(|hits| hits.to_string())).unwrap_or_default(),
                credit.false_positives.to_string(),
            ];
            row.extend(spend_cells(
                analysis,
                &lens.spend,
                lens.usd_per_hit,
                credit.hits,
            ));
            table.push(row);
        }
    }
    table
}

pub fn by_agent(analysis: &Analysis) -> Table {
    let figures = [
        "Reports",
        "Hits",
        "Files read",
        "Calls",
        "Tokens",
        "Dollars",
        "Per hit",
    ];
    let mut table = Table::new("Agents", &["Task", "Arm", "Trial", "Ending"], figures)
        .with_legend("Those that did not reply come first.");
    let mut agents = Vec::new();
    for trial in &analysis.trials {
        for arm in &trial.arms {
            agents.extend(arm.agents.iter().map(|agent| (trial, arm.name, agent)));
        }
    }
    agents.sort_by_key(|(_, _, agent)| agent.ending == Ending::Replied);
    table.fill(agents, MOST_ROWS, |(trial, arm, agent)| {
        let tone = if agent.ending == Ending::Replied {
            Tone::Plain
        } else {
            Tone::Bad
        };
        let transcript = Detail::Transcript {
            agent: agent.id.to_owned(),
        };
        let mut row = vec![
            Cell::from(agent.task).opening(transcript),
            arm.into(),
            trial_label(trial.number, trial.point).into(),
            Cell::from(agent.ending.label()).toned(tone),
            agent.reports.into(),
            agent.hits.into(),
            agent.files_read.map(Cell::from).unwrap_or_default(),
            agent.spend.calls.into(),
        ];
        row.extend(
            spend_cells(analysis, &agent.spend, agent.usd_per_hit, agent.hits).map(Cell::from),
        );
        row
    });
    table
}

/// Tokens, dollars and dollars per hit; the last two are empty in a run with no price at all.
fn spend_cells(
    analysis: &Analysis,
    spend: &Spend,
    usd_per_hit: Option<f64>,
    hits: usize,
) -> [String; 3] {
    let mut cells = [total_tokens(spend), String::new(), String::new()];
    if analysis.has_a_bill() {
        cells[1] = dollars_of(spend, spend.usd);
        cells[2] = dollars_per_hit(spend, usd_per_hit, hits);
    }
    cells
}
