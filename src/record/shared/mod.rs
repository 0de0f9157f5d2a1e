//! The file of `report --share`: who found which fault, the verdicts, the usage and the settings of
//! a comparison. Notes and findings are numbers in it, so it holds no text, path or claim.

mod read;
mod together;
mod write;

use serde::{Deserialize, Serialize};

pub use read::read;
pub use together::together;
pub use write::to_json;

use super::run::{CallRecord, Ending};
use crate::input::pool::Harm;
use crate::plan::experiment::{Point, Settings};
use crate::plan::stage::judge::controls::ControlScore;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Shared {
    version: u32,
    fanaudit: String,
    date: String,
    settings: Settings,
    lenses: Vec<SharedLens>,
    corpora: Vec<SharedCorpus>,
    faults: Vec<SharedFault>,
    trials: Vec<SharedTrial>,
    judge: Option<SharedJudge>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct SharedLens {
    name: String,
    rules: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct SharedCorpus {
    hash: String,
    notes: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct SharedFault {
    /// The judge's verdict, and the review's.
    judged: Option<bool>,
    reviewed: Option<bool>,
    harm: Option<Harm>,
    /// They are numbered from 0, across all faults.
    findings: Vec<SharedFinding>,
}

#[derive(Serialize, Deserialize)]
struct SharedFinding {
    rule: String,
    note: usize,
    cites: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct SharedTrial {
    number: u32,
    seed: u64,
    point: Option<Point>,
    corpus: usize,
    arms: Vec<SharedArm>,
}

#[derive(Serialize, Deserialize)]
struct SharedArm {
    model: Option<String>,
    agents: Vec<SharedAgent>,
    verifiers: Vec<SharedAgent>,
    refuted: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct SharedAgent {
    id: String,
    task: String,
    lenses: Vec<String>,
    follows: Option<(String, u32)>,
    /// The notes that it judged, unless it judged all.
    shard: Option<Vec<usize>>,
    opened: Option<Vec<usize>>,
    ending: Ending,
    findings: Vec<usize>,
    bounced: usize,
    rejected: usize,
    compactions: u32,
    calls: Vec<CallRecord>,
}

#[derive(Serialize, Deserialize)]
struct SharedJudge {
    model: String,
    controls: ControlScore,
    reused: usize,
    unanswered: usize,
    agents: Vec<SharedAgent>,
}
