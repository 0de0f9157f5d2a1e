//! A simulated corpus with real faults, auditors whose misses are correlated, and a judge who errs.
//!
//! A claim is a real fault or a tempting mistake. An agent makes it when a standard normal
//! difficulty falls below the quantile of its rate, as in `auditors`.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::auditors::{normal, trial};
use crate::base::random::Random;
use crate::stats::{PairedDefect, PairedTrial};

/// Shares of the variance in difficulty. The rest is drawn afresh for each agent, trial and claim.
#[derive(Clone, Copy)]
pub struct Misses {
    /// A claim's own, and its note's: the same for every agent.
    pub fault: f64,
    pub note: f64,
    /// How a claim suits an arm, and how its note does: the same for its copies and in every trial.
    pub fault_for_arm: f64,
    pub note_for_arm: f64,
    /// How closely one agent reads a note in one trial.
    pub attention: f64,
    /// One arm's form in one trial.
    pub form: f64,
}

/// The union of so many copies of one agent.
#[derive(Clone, Copy)]
pub struct Arm {
    pub copies: usize,
    /// One copy's share of all faults, given how many times the corpus is halved.
    pub recall: fn(f64) -> f64,
    /// Its share of the tempting mistakes.
    pub mistakes: f64,
}

/// The shares of the real faults and of the mistakes that the judge confirms. It dismisses hard
/// faults more often than easy ones, and gives each claim one verdict for all trials.
#[derive(Clone, Copy)]
pub struct Judge {
    pub faults: f64,
    pub mistakes: f64,
}

#[derive(Clone, Copy)]
pub struct Wiki {
    pub notes: usize,
    /// The share of notes that can hold claims.
    pub affected: f64,
    /// The mean number of faults in such a note, and of mistakes. Both are geometric.
    pub faults_in_a_note: f64,
    pub misses: Misses,
    pub arms: [Arm; 2],
    /// The arms are the same agent, so whatever suits one suits the other.
    pub same_agent: bool,
    pub judge: Judge,
}

struct Claim {
    id: u64,
    note: usize,
    is_fault: bool,
    is_confirmed: bool,
    /// The lasting part, for the base and the rival.
    difficulty: [f64; 2],
}

/// The claims in one sample, by index, each with whether the base and the rival made it.
struct Audit {
    seed: u64,
    size: usize,
    made: Vec<(usize, [bool; 2])>,
}

pub struct Pool {
    claims: Vec<Claim>,
    audits: Vec<Audit>,
    /// Whether any arm made each claim in any trial.
    is_known: Vec<bool>,
}

/// Which claims count as defects.
#[derive(Clone, Copy)]
pub enum Key {
    /// What fanaudit has: those that some arm made and the judge confirmed.
    Judged,
    /// Those that some arm made and that are real.
    Known,
    AllFaults,
}

fn quantile(share: f64) -> f64 {
    Normal::standard().inverse_cdf(share)
}

impl Wiki {
    /// Audits nested samples of these sizes in each trial: the same samples, or fresh ones.
    pub fn pool(&self, sizes: &[usize], trials: u64, resample: bool, random: &mut Random) -> Pool {
        let claims = self.claims(random);
        let mut rank: Vec<usize> = (0..self.notes).collect();
        let mut audits = Vec::new();
        for trial in 0..trials {
            if resample {
                random.shuffle(&mut rank);
            }
            for &size in sizes {
                let sample: Vec<usize> = (0..claims.len())
                    .filter(|&at| rank[claims[at].note] < size)
                    .collect();
                let [base, rival] = [0, 1]
                    .map(|arm| self.audit(arm, size, sample.iter().map(|&at| &claims[at]), random));
                let made = base.into_iter().zip(rival).map(<[bool; 2]>::from);
                audits.push(Audit {
                    seed: if resample && size < self.notes {
                        trial
                    } else {
                        0
                    },
                    size,
                    made: sample.into_iter().zip(made).collect(),
                });
            }
        }
        let mut is_known = vec![false; claims.len()];
        for &(at, [base, rival]) in audits.iter().flat_map(|audit| &audit.made) {
            is_known[at] |= base || rival;
        }
        Pool {
            claims,
            audits,
            is_known,
        }
    }

    /// In the order of their notes.
    fn claims(&self, random: &mut Random) -> Vec<Claim> {
        let Misses {
            fault,
            note: of_note,
            fault_for_arm,
            note_for_arm,
            ..
        } = self.misses;
        let for_arms = |share: f64, random: &mut Random| {
            let [base, rival] = [(); 2].map(|()| share.sqrt() * normal(random));
            [base, if self.same_agent { base } else { rival }]
        };
        let another = self.faults_in_a_note / (1.0 + self.faults_in_a_note);
        let mut claims = Vec::new();
        for note in 0..self.notes {
            if !random.chance(self.affected) {
                continue;
            }
            let (shared, suits) = (
                of_note.sqrt() * normal(random),
                for_arms(note_for_arm, random),
            );
            for (is_fault, confirmed) in [(true, self.judge.faults), (false, self.judge.mistakes)] {
                let bar = quantile(confirmed);
                while random.chance(another) {
                    let (own, own_suits) = (normal(random), for_arms(fault_for_arm, random));
                    claims.push(Claim {
                        id: random.bits(),
                        note,
                        is_fault,
                        is_confirmed: 0.5 * own + 0.75f64.sqrt() * normal(random) < bar,
                        difficulty: [0, 1]
                            .map(|arm| shared + suits[arm] + fault.sqrt() * own + own_suits[arm]),
                    });
                }
            }
        }
        claims
    }

    fn audit<'a>(
        &self,
        arm: usize,
        size: usize,
        claims: impl Iterator<Item = &'a Claim> + Clone,
        random: &mut Random,
    ) -> Vec<bool> {
        let Misses {
            fault,
            note,
            fault_for_arm,
            note_for_arm,
            attention,
            form,
        } = self.misses;
        let luck = (1.0 - fault - note - fault_for_arm - note_for_arm - attention - form).sqrt();
        let Arm {
            copies,
            recall,
            mistakes,
        } = self.arms[arm];
        let form = form.sqrt() * normal(random);
        let recall = recall((self.notes as f64 / size as f64).log2());
        let bars = [mistakes, recall].map(|rate| quantile(rate) + form);
        let mut made = vec![false; claims.clone().count()];
        for _ in 0..copies {
            let mut reading = (usize::MAX, 0.0);
            for (claim, made) in claims.clone().zip(&mut made) {
                if reading.0 != claim.note {
                    reading = (claim.note, attention.sqrt() * normal(random));
                }
                let difficulty = claim.difficulty[arm] + reading.1 + luck * normal(random);
                *made |= difficulty < bars[usize::from(claim.is_fault)];
            }
        }
        made
    }
}

impl Pool {
    pub fn trials(&self, key: Key) -> Vec<PairedTrial> {
        let paired = |audit: &Audit| {
            let (mut defects, mut wrong) = (Vec::new(), Vec::new());
            for &(at, [base, rival]) in &audit.made {
                let claim = &self.claims[at];
                let is_defect = match key {
                    Key::Judged => self.is_known[at] && claim.is_confirmed,
                    Key::Known => self.is_known[at] && claim.is_fault,
                    Key::AllFaults => claim.is_fault,
                };
                let list = if is_defect { &mut defects } else { &mut wrong };
                list.push(PairedDefect {
                    id: claim.id,
                    note: Some(claim.note as u64),
                    base,
                    rival,
                });
            }
            trial(audit.seed, audit.size as f64, defects, &wrong)
        };
        self.audits.iter().map(paired).collect()
    }
}
