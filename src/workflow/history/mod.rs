//! `audit --dry-run --history`: what `--since` would have cost on each merge of the recent past.

mod period;
mod text;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

pub use period::Period;

use super::audit::{Policy, Prepared};
use super::forecast::{self, Bill, Forecast};
use crate::base::platform;
use crate::input::corpus::{Chosen, Corpus};
use crate::input::{gate, git};
use crate::plan::experiment::Settings;

const DAYS_IN_A_MONTH: f64 = 30.0;
/// Of more merges, as many are replayed, evenly spread.
const MOST_REPLAYED: usize = 200;

#[derive(Serialize)]
pub struct History {
    days: u32,
    /// Commits of the branch's own line that changed the corpus. Most are merges or squashes.
    merges: usize,
    /// Newest first.
    replayed: Vec<Merge>,
    per_month: Monthly,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Merge {
    commit: String,
    date: String,
    #[serde(flatten)]
    bill: Bill,
}

#[derive(Serialize)]
struct Monthly {
    merges: f64,
    calls: f64,
    tokens: f64,
    usd: Option<f64>,
    low_usd: Option<f64>,
    high_usd: Option<f64>,
}

/// The forecast of one audit of everything, and beside it the history.
#[derive(Serialize)]
pub struct WithHistory {
    #[serde(flatten)]
    whole: Forecast,
    history: History,
}

/// The arm and lenses of today's audit hold for every merge.
pub fn replay(chosen: Chosen, settings: Settings, period: Period) -> Result<WithHistory> {
    let prepare = |chosen, settings, since| {
        let policy = Policy {
            since,
            ..Policy::default()
        };
        Prepared::new(
            chosen,
            settings,
            &policy,
            gate::Options::default(),
            None,
            None,
            true,
        )
    };
    let (dir, corpus) = (&chosen.root.clone(), chosen.corpus.clone());
    let selection = chosen.selection.clone();
    let present = prepare(chosen, settings, None)?;
    let experiment = &present.experiment;
    ensure!(
        !experiment.models().is_empty(),
        "--history needs an arm with a model; the others cost nothing"
    );
    let since = jiff::Timestamp::now().as_second() - i64::from(period.days) * 86_400;
    let commits = git::merges_since(dir, since).with_context(|| {
        format!(
            "--history needs {} to be in a git repository",
            dir.display()
        )
    })?;
    let mut warnings = Vec::new();
    if !git::reaches_back_to(dir, since)? {
        warnings.push(format!(
            "this clone's history is shorter than {} days, so the monthly figures may be too low; \
             fetch more of it, or give a shorter period",
            period.days
        ));
    }
    let scratch = platform::private_folder("history-").context("cannot create a scratch folder")?;
    git::clone_shared(dir, scratch.path())?;
    let copy = scratch.path().join(git::prefix(dir));
    // An old commit's checks are never run.
    let settings = Settings {
        run_checks: false,
        ..experiment.clone().into()
    };
    let bill_of = |commit: &str| -> Result<Bill> {
        git::check_out(scratch.path(), commit)?;
        std::fs::create_dir_all(&copy)?;
        corpus.mark_vault(&copy)?;
        let chosen = Chosen {
            root: copy.clone(),
            corpus: Corpus::load_with(&copy, &corpus.settings().flags)?,
            selection: selection.clone(),
        };
        let then = prepare(chosen, settings.clone(), Some(format!("{commit}^")))?;
        Ok(forecast::of(&then.experiment, &then.source, None)?.total)
    };
    let count = commits.len().min(MOST_REPLAYED);
    let mut replayed = Vec::new();
    for number in 0..count {
        let (commit, date) = commits[number * commits.len() / count].clone();
        match bill_of(&commit) {
            Ok(bill) => replayed.push(Merge { commit, date, bill }),
            Err(error) => warnings.push(format!("{commit:.10} counts as a mean merge: {error:#}")),
        }
    }
    ensure!(
        count == 0 || !replayed.is_empty(),
        "no merge could be replayed; {}",
        warnings.last().map_or("", |it| it)
    );
    Ok(WithHistory {
        whole: forecast::of(experiment, &present.source, None)?,
        history: History {
            days: period.days,
            merges: commits.len(),
            per_month: Monthly::of(&replayed, commits.len(), period),
            replayed,
            warnings,
        },
    })
}

impl Monthly {
    fn of(replayed: &[Merge], merges: usize, period: Period) -> Self {
        let merges = merges as f64 * DAYS_IN_A_MONTH / f64::from(period.days);
        let mut sum = Bill::NOTHING;
        replayed.iter().for_each(|merge| sum.add(&merge.bill));
        let monthly = |total: f64| total / replayed.len().max(1) as f64 * merges;
        Self {
            merges,
            calls: monthly(sum.calls as f64),
            tokens: monthly(sum.tokens.total() as f64),
            usd: sum.usd.map(monthly),
            low_usd: sum.low_usd.map(monthly),
            high_usd: sum.high_usd.map(monthly),
        }
    }
}
