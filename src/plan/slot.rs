//! The trials of a run, in the order in which they are planned.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::experiment::{Experiment, Point, Purpose};
use crate::base::random::Random;

/// A trial's place in the plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub number: u32,
    pub seed: u64,
    pub point: Option<Point>,
    /// Of `point` on the axis, from 0.
    pub position: usize,
}

impl Slot {
    /// Every point of one trial number shares a seed, so that sizes compare like with like.
    pub fn round(experiment: &Experiment, number: u32) -> Vec<Self> {
        let seed = match experiment.source.is_fresh_in_each_trial() {
            // Within 53 bits, which every JSON reader keeps exact.
            true => Random::new(experiment.seed, &format!("trial {number}")).bits() >> 11,
            false => experiment.seed,
        };
        let points = experiment.points().into_iter().enumerate();
        points
            .map(|(position, point)| Self {
                number,
                seed,
                point,
                position,
            })
            .collect()
    }

    /// Trial by trial, so that a sweep stopped early is balanced.
    pub fn all(experiment: &Experiment, part: Option<Part>) -> Vec<Self> {
        // An audit has one trial, and its parts share out the shards.
        let part = part.filter(|_| experiment.source.purpose() != Purpose::Audit);
        let slots = (1..=experiment.trials).flat_map(|number| {
            let mut round = Self::round(experiment, number);
            // Otherwise one part of four could get every trial at the largest of four sizes.
            let turn = part.map_or(0, |_| (number as usize - 1) % round.len());
            round.rotate_left(turn);
            round
        });
        Part::share(part, slots).collect()
    }

    /// In a sweep of sizes, its number of documents.
    pub fn size(&self) -> Option<usize> {
        match self.point {
            Some(Point::Size(docs)) => Some(docs),
            _ => None,
        }
    }

    pub fn id(&self) -> String {
        match &self.point {
            None => format!("trial-{}", self.number),
            Some(Point::Size(size) | Point::Tokens(size)) => {
                format!("trial-{}-size-{size}", self.number)
            }
            Some(Point::Rules(rules)) => format!("trial-{}-rules-{rules}", self.number),
            Some(Point::Model(_)) => format!("trial-{}-model-{}", self.number, self.position + 1),
        }
    }
}

/// Share `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub index: usize,
    pub count: usize,
}

impl Part {
    /// Items are dealt out in turn. Without a part, all of them.
    pub fn share<T>(part: Option<Self>, all: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        let Self { index, count } = part.unwrap_or(Self { index: 1, count: 1 });
        all.skip(index - 1).step_by(count)
    }
}

impl FromStr for Part {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
        let (index, count) = numbers
            .filter(|&(index, count)| (1..=count).contains(&index))
            .ok_or("expected I/N with I from 1 to N, such as 2/4")?;
        Ok(Self { index, count })
    }
}
