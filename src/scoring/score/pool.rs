//! Scores against a pool, which knows the fault of every finding, so that no lines are matched.

use std::collections::HashMap;

use super::{DefectScore, Outcome, Score};
use crate::input::key::Key;
use crate::input::merge::Group;
use crate::input::pool::{Fault, FaultStatus, Pool};

/// A confirmed fault is a hit where it is a defect of `key`, and otherwise accepted. Each was judged
/// by itself, so none is hit by chance.
pub fn against_pool(
    groups: &[Group],
    pool: &Pool,
    key: &Key,
    status: fn(&Fault) -> FaultStatus,
) -> Score {
    let positions: HashMap<&str, usize> = (key.defects.iter().map(|it| &*it.id)).zip(0..).collect();
    let mut defects = vec![
        DefectScore {
            groups: Vec::new(),
            chance: 0.0
        };
        key.defects.len()
    ];
    let outcomes = groups.iter().enumerate().map(|(index, group)| {
        let Some(fault) = pool.fault(group.representative()) else {
            return Outcome::Unjudged;
        };
        match (positions.get(&*fault.id), status(fault)) {
            (Some(&defect), _) => {
                defects[defect].groups.push(index);
                Outcome::Hit
            }
            (None, FaultStatus::Confirmed) => Outcome::Accepted,
            (None, FaultStatus::Dismissed) => Outcome::FalsePositive,
            (None, FaultStatus::Unjudged) => Outcome::Unjudged,
        }
    });
    Score {
        outcomes: outcomes.collect(),
        defects,
    }
}
