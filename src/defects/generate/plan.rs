//! Which note of which study carries which rule, as a defect or as its twin.

use super::Spec;
use super::wording::{DETAILS, Detail, Pen};
use crate::input::checklist::{Checklist, Tier};

/// Finding notes in a study.
pub const FINDINGS: usize = 4;

/// What a single finding note is written to show.
#[derive(Clone, Copy)]
pub enum Role {
    Plain,
    OverScope,
    Overconfidence,
    FalseGreen,
    MissingCheck,
    /// When broken, an experiment takes this note's place.
    Orphan,
    /// Builds on one note of the study's superseded pair.
    Reliance,
    Detail(&'static Detail),
    /// The two notes of a `Pair`.
    Earlier,
    Later,
}

/// Two finding notes that order the same options in opposite ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pair {
    Unmarked,
    DifferentLoads,
    Superseded,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ExperimentFault {
    #[default]
    None,
    RawInterpretation,
    DanglingLink,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub role: Role,
    pub broken: bool,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub pair: Option<Pair>,
    /// The finding notes outside the pair.
    pub singles: Vec<Slot>,
    pub experiments: [ExperimentFault; 2],
    pub unfaithful: bool,
    defects: usize,
}

#[derive(Clone, Copy)]
enum Planter {
    Finding(Role),
    Contradiction,
    Experiment(ExperimentFault),
    Summary,
}

impl Planter {
    fn of(rule: &str) -> Self {
        match rule {
            "dangling-link" => Self::Experiment(ExperimentFault::DanglingLink),
            "missing-check" => Self::Finding(Role::MissingCheck),
            "orphan-experiment" => Self::Finding(Role::Orphan),
            "over-scope" => Self::Finding(Role::OverScope),
            "overconfidence" => Self::Finding(Role::Overconfidence),
            "unfaithful-summary" => Self::Summary,
            "false-green-check" => Self::Finding(Role::FalseGreen),
            "raw-interpretation" => Self::Experiment(ExperimentFault::RawInterpretation),
            "unmarked-contradiction" => Self::Contradiction,
            "superseded-reliance" => Self::Finding(Role::Reliance),
            _ => {
                let detail = DETAILS.iter().find(|detail| detail.rule == rule);
                Self::Finding(Role::Detail(detail.expect("built-in rules have planters")))
            }
        }
    }

    /// How many finding notes it takes.
    fn width(self) -> usize {
        match self {
            Self::Finding(Role::Reliance) => 3,
            Self::Contradiction => 2,
            Self::Finding(_) => 1,
            Self::Experiment(_) | Self::Summary => 0,
        }
    }
}

impl Plan {
    fn free_findings(&self) -> usize {
        FINDINGS - self.singles.len() - if self.pair.is_some() { 2 } else { 0 }
    }

    pub fn has_detail(&self, detail: &Detail) -> bool {
        let mut roles = self.singles.iter().map(|slot| slot.role);
        roles.any(|role| matches!(role, Role::Detail(other) if other.rule == detail.rule))
    }

    fn has_room(&self, planter: Planter) -> bool {
        planter.width() <= self.free_findings()
            && match planter {
                Planter::Contradiction | Planter::Finding(Role::Reliance) => self.pair.is_none(),
                Planter::Finding(Role::Detail(detail)) => !self.has_detail(detail),
                Planter::Finding(_) => true,
                Planter::Experiment(_) => self.experiments.contains(&ExperimentFault::None),
                Planter::Summary => !self.unfaithful,
            }
    }

    fn add(&mut self, planter: Planter, broken: bool, pen: &mut Pen) {
        self.defects += 1;
        match planter {
            Planter::Finding(role) => {
                if matches!(role, Role::Reliance) {
                    self.pair = Some(Pair::Superseded);
                }
                self.singles.push(Slot { role, broken });
            }
            Planter::Contradiction if broken => self.pair = Some(Pair::Unmarked),
            Planter::Contradiction => {
                self.pair = Some(*pen.pick(&[Pair::DifferentLoads, Pair::Superseded]));
            }
            Planter::Experiment(fault) => {
                let first = pen.below(2);
                let taken = self.experiments[first] != ExperimentFault::None;
                self.experiments[first ^ usize::from(taken)] = fault;
            }
            Planter::Summary => self.unfaithful = true,
        }
    }
}

pub struct Planner {
    seed: u64,
    defects: usize,
    semantic: Vec<Planter>,
    mechanical: Vec<Planter>,
}

impl Planner {
    pub fn new(spec: &Spec, checklist: &Checklist) -> Self {
        let planters = |tier| {
            let rules = checklist.rules().filter(|rule| rule.tier == tier);
            rules.map(|rule| Planter::of(&rule.id)).collect::<Vec<_>>()
        };
        Self {
            seed: spec.seed,
            defects: spec.defects,
            semantic: Pen::new(spec.seed, "rule order").shuffled(planters(Tier::Semantic)),
            mechanical: planters(Tier::Mechanical),
        }
    }

    /// The studies that hold the defects.
    pub fn planted(&self) -> Vec<Plan> {
        self.batch(self.defects, true, &mut Pen::new(self.seed, "planted"))
    }

    /// Clean studies without end. They are laid out just as the planted ones are, so that the
    /// company a note keeps does not tell a defect from a twin.
    pub fn clean(&self) -> impl Iterator<Item = Plan> {
        let one_of_each = self.semantic.len() + self.mechanical.len();
        let count = if self.defects == 0 {
            one_of_each
        } else {
            self.defects
        };
        let mut pen = Pen::new(self.seed, "clean");
        std::iter::repeat_with(move || self.batch(count, false, &mut pen)).flatten()
    }

    fn batch(&self, count: usize, broken: bool, pen: &mut Pen) -> Vec<Plan> {
        // Every rule once, then the semantic ones in turn: arms are compared on those.
        let once = self.semantic.iter().chain(&self.mechanical);
        let in_turn = once.chain(self.semantic.iter().cycle());
        let mut planters = pen.shuffled(in_turn.take(count).copied());
        planters.sort_by_key(|planter| std::cmp::Reverse(planter.width()));

        // Five to a study lets the smallest notebook break all nine rules.
        let most = if count <= 10 { 5 } else { 4 };
        let mut plans = vec![Plan::default(); count.div_ceil(most)];
        for planter in planters {
            let roomy = (0..plans.len()).filter(|&index| plans[index].has_room(planter));
            let emptiest = roomy.min_by_key(|&index| plans[index].defects);
            let index = emptiest.unwrap_or_else(|| {
                plans.push(Plan::default());
                plans.len() - 1
            });
            plans[index].add(planter, broken, pen);
        }
        for plan in &mut plans {
            if !broken {
                plan.experiments = Default::default();
                plan.unfaithful = false;
            }
            self.fill(plan, pen);
        }
        pen.shuffled(plans)
    }

    /// Gives the free finding notes to twins and plain notes.
    fn fill(&self, plan: &mut Plan, pen: &mut Pen) {
        while plan.free_findings() > 0 {
            let twin = *pen.pick(&self.semantic);
            let fits = twin.width() > 0 && plan.has_room(twin);
            let plain = Planter::Finding(Role::Plain);
            plan.add(if fits { twin } else { plain }, false, pen);
        }
        plan.singles = pen.shuffled(std::mem::take(&mut plan.singles));
        // The first two finding notes keep the study's own experiments from being orphans.
        plan.singles
            .sort_by_key(|slot| matches!(slot.role, Role::Orphan));
    }
}
