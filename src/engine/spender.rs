//! What all calls of a run share: the journal, the budget, the throttle and the decision to stop.

use std::cell::Cell;
use std::path::Path;

use anyhow::Result;
use tokio::sync::watch;

use super::budget::Budget;
use super::progress::Progress;
use super::throttle::Throttle;
use crate::plan::agent::Ending;
use crate::record::folder::Folder;
use crate::record::journal::Journal;

/// When this many agents in a row fail by the service, the rest would too.
const MAX_FAILED_IN_A_ROW: u32 = 8;

/// Why a run has work left.
#[derive(Clone, Debug)]
pub enum Halt {
    Interrupted,
    Budget(String),
    Failed(String),
    Awaiting(usize),
}

pub struct Spender<'a> {
    pub folder: &'a Folder,
    pub journal: &'a Journal,
    pub reuse: Option<&'a Path>,
    pub budget: Budget,
    pub throttle: Throttle,
    pub progress: Progress,
    pub retries: u32,
    pub halt: watch::Sender<Option<Halt>>,
    pub endings: Endings,
}

#[derive(Default)]
pub struct Endings {
    awaited: Cell<usize>,
    failed: Cell<usize>,
    failed_in_a_row: Cell<u32>,
}

impl Spender<'_> {
    /// Calls in flight still finish and are saved. The first reason stands.
    pub fn stop(&self, halt: Halt) {
        self.halt
            .send_if_modified(|current| current.is_none() && current.replace(halt).is_none());
    }

    /// The ending of an agent that may not go on, if the run has stopped.
    pub fn stopped(&self) -> Option<Ending> {
        self.halt.borrow().as_ref().map(|halt| match halt {
            Halt::Budget(_) => Ending::BudgetSpent,
            _ => Ending::Unfinished,
        })
    }

    /// Nothing more is spent once something cannot be saved or read.
    pub fn or_stop<T>(&self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| self.stop(Halt::Failed(format!("{error:#}"))))
            .ok()
    }

    pub fn count(&self, ending: Ending) {
        let endings = &self.endings;
        match ending {
            Ending::Awaited => endings.awaited.update(|count| count + 1),
            Ending::ServiceFailed => {
                endings.failed.update(|count| count + 1);
                endings.failed_in_a_row.update(|count| count + 1);
            }
            _ => endings.failed_in_a_row.set(0),
        }
        if endings.failed_in_a_row.get() >= MAX_FAILED_IN_A_ROW {
            self.stop(Halt::Failed(format!(
                "the service failed {MAX_FAILED_IN_A_ROW} agents in a row"
            )));
        }
    }

    /// Why work is left for `resume`, if any is.
    pub fn why_unfinished(&self) -> Option<Halt> {
        let (awaited, failed) = (self.endings.awaited.get(), self.endings.failed.get());
        let failed = (failed > 0)
            .then(|| Halt::Failed(format!("the service failed {failed} of the agents")));
        self.halt
            .borrow()
            .clone()
            .or(failed)
            .or((awaited > 0).then_some(Halt::Awaiting(awaited)))
    }
}
