//! Arms with no skill, which must not pay however much or little they report.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::auditors::trial;
use crate::base::random::Random;
use crate::stats::{PairedDefect, PairedTrial};
use crate::targets::{RARE, Target, Targets, pays, share};

const DEFECTS: usize = 20;

/// One guesser against five. Each flags places at random, blind to which of them hold a defect.
#[derive(Clone, Copy)]
pub struct Guessers {
    /// How many places there are to choose from, in a corpus of this size.
    places: fn(f64) -> usize,
    /// How many a guesser flags.
    guesses: usize,
    /// How many of the five must agree.
    votes: usize,
}

/// Any of six rules in any document.
const BLIND: Guessers = Guessers {
    places: |documents| 6 * documents as usize,
    guesses: 15,
    votes: 1,
};

/// A quarter of the lines that look like a defect, of which one in seven is one.
const LOOK_ALIKE: Guessers = Guessers {
    places: |_| 7 * DEFECTS,
    guesses: 35,
    votes: 1,
};

pub const NEVER_PAY: [(&str, Guessers); 4] = [
    ("union of guessers", BLIND),
    ("union of look-alike guessers", LOOK_ALIKE),
    (
        "guessers who need 3 votes",
        Guessers {
            votes: 3,
            ..LOOK_ALIKE
        },
    ),
    (
        "a silent arm",
        Guessers {
            votes: 6,
            ..LOOK_ALIKE
        },
    ),
];

impl Guessers {
    pub fn guess(self, size: f64, random: &mut Random) -> PairedTrial {
        let places = (self.places)(size);
        let [base, rival] = [1, 5].map(|guessers| {
            let mut votes = vec![0; places];
            for _ in 0..guessers {
                let mut flagged = BTreeSet::new();
                while flagged.len() < self.guesses {
                    flagged.insert(random.below(places));
                }
                flagged.into_iter().for_each(|place| votes[place] += 1);
            }
            votes
        });
        let seed = random.bits();
        let claim = |place: usize| PairedDefect {
            id: seed.wrapping_add(place as u64),
            note: None,
            base: base[place] > 0,
            rival: rival[place] >= self.votes,
        };
        let wrong: Vec<_> = (DEFECTS..places)
            .map(claim)
            .filter(|claim| claim.rival)
            .collect();
        trial(seed, size, (0..DEFECTS).map(claim).collect(), &wrong)
    }
}

pub fn check(seeds: &Range<u64>, targets: &mut Targets) {
    println!("\nHow often guessing or silence pays in a run on 64 documents, by number of trials");
    // Guessing is then right as often as `min_precision` asks.
    let half = Guessers {
        places: |_| 2 * DEFECTS,
        guesses: 10,
        votes: 1,
    };
    let never = NEVER_PAY.map(|(name, guessers)| (name, guessers, RARE));
    let limit = ("half of the look-alikes are defects", half, Target::None);
    for (name, guessers, target) in never.into_iter().chain([limit]) {
        let figures = [("1 trial", 1), ("3", 3), ("10", 10)].map(|(label, trials)| {
            let run_pays = |&seed: &u64| {
                let random = &mut Random::new(seed, "guess");
                pays(
                    &(0..trials)
                        .map(|_| guessers.guess(64.0, random))
                        .collect::<Vec<_>>(),
                )
            };
            (
                label,
                share(&seeds.clone().collect::<Vec<_>>(), run_pays),
                target,
            )
        });
        targets.row(name, &figures);
    }
}
