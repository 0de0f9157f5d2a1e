//! What makes a merged finding that hits no defect the same one in another trial.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;

use crate::base::random::Random;
use crate::input::corpus::Corpus;
use crate::input::key::{Judged, Key, REVIEW_LABEL};
use crate::input::merge::Group;
use crate::input::pool::{FaultStatus, Pool};
use crate::record::run::TrialRecord;
use crate::scoring::score::KeyIndex;

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    /// That of the key's verdict on it, or else of its rule and paragraph.
    pub identity: u64,
    pub verdict: Option<&'a Judged>,
    is_judged_in_pool: bool,
}

impl Claim<'_> {
    pub fn is_reviewed(&self) -> bool {
        self.is_judged_in_pool
            || self
                .verdict
                .is_some_and(|judged| judged.label.as_deref() == Some(REVIEW_LABEL))
    }
}

pub struct Claims<'a> {
    corpus: &'a Corpus,
    pool: Option<&'a Pool>,
    index: KeyIndex<'a>,
    accepted: Vec<(u64, &'a Judged)>,
    dismissed: Vec<(u64, &'a Judged)>,
}

impl<'a> Claims<'a> {
    pub fn new(trial: &'a TrialRecord) -> Self {
        static NO_KEY: LazyLock<Key> = LazyLock::new(Key::default);
        let key = trial.key.as_deref().unwrap_or(&NO_KEY);
        Self {
            corpus: &trial.corpus,
            pool: trial.pool.as_deref(),
            index: KeyIndex::new(key),
            accepted: identified(&key.accepted, "accepted"),
            dismissed: identified(&key.dismissed, "dismissed"),
        }
    }

    pub fn of(&self, group: &Group) -> Claim<'a> {
        if let Some(fault) = self
            .pool
            .and_then(|pool| pool.fault(group.representative()))
        {
            return Claim {
                identity: hash(&fault.id),
                verdict: None,
                is_judged_in_pool: fault.status() != FaultStatus::Unjudged,
            };
        }
        let accepted = self
            .index
            .accepting(group)
            .map(|entry| self.accepted[entry]);
        let judged = accepted.or_else(|| Some(self.dismissed[self.index.dismissing(group)?]));
        let by_place = || {
            let first = group.representative();
            hash((
                &first.rule,
                &first.file,
                self.corpus.block_at(&first.file, first.line),
            ))
        };
        Claim {
            identity: judged.map_or_else(by_place, |(identity, _)| identity),
            verdict: judged.map(|(_, verdict)| verdict),
            is_judged_in_pool: false,
        }
    }
}

/// Lines are no part of a verdict's identity, since each planting moves them.
fn identified<'a>(entries: &'a [Judged], list: &str) -> Vec<(u64, &'a Judged)> {
    let mut alike = HashMap::<_, usize>::new();
    let identify = |judged: &'a Judged| {
        let files = judged.at.iter().map(|place| &place.file).collect_vec();
        let wording = hash((list, &judged.rule, &judged.note, files));
        let count = alike.entry(wording).or_default();
        *count += 1;
        (hash((wording, *count)), judged)
    };
    entries.iter().map(identify).collect()
}

/// The same on every platform.
pub fn hash(value: impl std::fmt::Debug) -> u64 {
    Random::new(0, &format!("{value:?}")).bits()
}
