//! Agents without a valid reply: those that still await one, and those that gave none.

use itertools::Itertools;

use crate::record::run::{AgentRecord, Ending};

#[derive(Clone, Copy)]
pub struct Unreplied {
    pub awaiting: usize,
    others: usize,
}

impl Unreplied {
    /// Where a packet is out, the agents of later stages wait for it too.
    pub fn of<'a>(agents: impl Iterator<Item = &'a AgentRecord>) -> Self {
        let endings = agents.map(|agent| agent.ending).collect_vec();
        let has_packet = endings.contains(&Ending::Awaited);
        let waits = |it: &&Ending| has_packet && matches!(it, Ending::Awaited | Ending::Unfinished);
        let awaiting = endings.iter().filter(waits).count();
        Self {
            awaiting,
            others: endings.len() - awaiting,
        }
    }

    pub fn count(self) -> usize {
        self.awaiting + self.others
    }

    /// `all` says what they are among, such as `3 agents`.
    pub fn clause(self, all: &str) -> String {
        let Self { awaiting, others } = self;
        let verb = if awaiting == 1 { "awaits" } else { "await" };
        match (awaiting, others) {
            (0, _) => format!("{others} of {all} gave no valid reply"),
            (_, 0) => format!("{awaiting} of {all} {verb} a reply"),
            _ => format!("{awaiting} of {all} {verb} a reply, and {others} gave no valid one"),
        }
    }
}
