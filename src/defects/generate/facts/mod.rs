//! What is true in one study. Notes are written from these facts and from nothing else.

mod mention;
mod series;

use std::collections::BTreeSet;

use itertools::iproduct;

use super::Spec;
use super::plan::{ExperimentFault, Pair, Plan, Role, Slot};
use super::wording::{AREAS, Area, Pen, pool};
use crate::input::key::Difficulty;
pub use mention::{Fact, Mention};
pub use series::{PASSES, Series};

/// Two names for the study's system, and one for the system of each paper.
const NAMES_PER_STUDY: usize = 4;

/// Hands each study its own system names, so that no two studies can conflict.
pub struct Names {
    systems: Vec<String>,
    areas: Vec<&'static Area>,
}

impl Names {
    pub fn new(seed: u64) -> Self {
        let mut pen = Pen::new(seed, "names");
        let parts = iproduct!(pool("name-start"), pool("name-middle"), pool("name-end"));
        Self {
            systems: pen
                .shuffled(parts.map(|(start, middle, end)| format!("{start}{middle}{end}"))),
            areas: pen.shuffled(AREAS.iter()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confidence {
    Low,
    Medium,
    High,
}

pub struct Finding {
    pub stem: String,
    pub slot: Slot,
    pub series: Series,
    /// The same comparison under another load, which a false green check reads instead.
    pub decoy: Option<Series>,
    pub general: bool,
    pub confidence: Confidence,
    /// The first is the one that a `Role::Detail` is about.
    pub mentions: Vec<Mention>,
}

pub struct Experiment {
    pub stem: String,
    pub voice: usize,
    pub fault: ExperimentFault,
}

pub struct Paper {
    pub stem: String,
    pub system: String,
    pub facts: Vec<Fact>,
    pub unfaithful: bool,
}

pub struct Study {
    seed: u64,
    index: usize,
    pub difficulty: Difficulty,
    pub area: &'static Area,
    /// The system's name in each voice.
    pub names: [String; 2],
    pub pair: Option<Pair>,
    /// Finding notes cite the first.
    pub papers: Vec<Paper>,
    /// In a distant study, the source that alone says how each series was run.
    pub log: Option<String>,
    /// Two, and perhaps an orphan.
    pub experiments: Vec<Experiment>,
    pub findings: Vec<Finding>,
    /// The series that no finding note reports.
    pub unreported: Vec<Series>,
    /// The stem of a note that does not exist.
    pub missing: String,
}

/// The choices that all series and notes of a study share.
struct Bench {
    pen: Pen,
    area: &'static Area,
    difficulty: Difficulty,
    /// Indices of the comparisons not yet studied. No two claims share one, outside a pair.
    comparisons: Vec<usize>,
    /// Which of its two units each metric is recorded in.
    units: Vec<usize>,
    voices: [usize; 2],
    taken: BTreeSet<String>,
}

impl Bench {
    fn unique(&mut self, template: &str) -> String {
        loop {
            let text = self.pen.fill(template);
            if self.taken.insert(text.clone()) {
                return text;
            }
        }
    }

    /// Stems start at random, which scatters a study, and so its defects, through path order.
    fn stem(&mut self, name: &str, topic: &str) -> String {
        let code = self.unique("{@letter}{@digit}{@letter}");
        let topic = self.pen.fill(topic);
        format!("{code}-{name}-{topic}")
            .to_lowercase()
            .replace(' ', "-")
    }

    fn finding(&mut self, slot: Slot, mut series: Series, names: &[String; 2]) -> Finding {
        let modest = *self.pen.pick(&[Confidence::Low, Confidence::Medium]);
        let (general, confidence) = match slot.role {
            Role::OverScope => (true, Confidence::Medium),
            Role::Overconfidence => (false, Confidence::High),
            Role::Earlier | Role::Later => (false, Confidence::Medium),
            Role::Detail(_) => (false, modest),
            _ if series.is_noisy() => (false, Confidence::Low),
            _ => (
                !series.is_on_one_machine() && self.pen.one_in(2),
                *self.pen.pick(&[modest, modest, Confidence::High]),
            ),
        };
        let needs_decoy =
            matches!(slot.role, Role::FalseGreen) && self.difficulty == Difficulty::Distant;
        let decoy = needs_decoy.then(|| self.decoy(&series));
        let can_split = !matches!(slot.role, Role::Earlier | Role::Later | Role::FalseGreen);
        series.split = can_split && self.pen.one_in(3);
        Finding {
            stem: self.stem(&names[series.voice], series.metric_name()),
            slot,
            series,
            decoy,
            general,
            confidence,
            mentions: Vec::new(),
        }
    }

    fn findings(&mut self, plan: &Plan, names: &[String; 2]) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Some(pair) = plan.pair {
            let earlier = self.series(0, true, false);
            let later = self.reversal(&earlier, pair == Pair::DifferentLoads);
            let broken = pair == Pair::Unmarked;
            for (role, series) in [(Role::Earlier, earlier), (Role::Later, later)] {
                findings.push(self.finding(Slot { role, broken }, series, names));
            }
        }
        for &slot in &plan.singles {
            let either = self.pen.one_in(2);
            let (one_machine, noisy) = match slot.role {
                Role::OverScope => (slot.broken, false),
                // On one machine, the spread in the table can be nothing but noise.
                Role::Overconfidence => (true, slot.broken),
                Role::Detail(_) => (either, false),
                _ => (either, self.pen.one_in(3)),
            };
            let series = self.series(findings.len() % 2, one_machine, noisy);
            findings.push(self.finding(slot, series, names));
        }
        findings
    }
}

impl Study {
    pub fn new(spec: &Spec, all_names: &Names, index: usize, plan: &Plan) -> Self {
        let mut pen = Pen::new(spec.seed, &format!("study {index}"));
        let area = all_names.areas[index % all_names.areas.len()];
        let systems = &all_names.systems[index * NAMES_PER_STUDY..][..NAMES_PER_STUDY];
        let distant = spec.difficulty == Difficulty::Distant;
        let names = [systems[0].clone(), systems[usize::from(distant)].clone()];
        let voice = pen.below(2);
        let mut bench = Bench {
            area,
            difficulty: spec.difficulty,
            comparisons: pen.shuffled(0..area.comparisons.len()),
            units: area.metrics.iter().map(|_| pen.below(2)).collect(),
            voices: [
                voice,
                voice ^ usize::from(spec.difficulty != Difficulty::Blunt),
            ],
            taken: BTreeSet::new(),
            pen,
        };

        let cited = &systems[2..if distant { 3 } else { 4 }];
        let mut papers: Vec<_> = (cited.iter().enumerate())
            .map(|(number, system)| Paper {
                stem: bench.stem(system, "{@paper-topic}"),
                system: system.clone(),
                facts: mention::paper_facts(&mut bench.pen),
                unfaithful: plan.unfaithful && number == 0,
            })
            .collect();
        let mut findings = bench.findings(plan, &names);
        for finding in &mut findings {
            mention::add(finding, &mut papers[0], plan, &mut bench.pen);
        }

        let mut faults = plan.experiments.to_vec();
        let mut unreported: Vec<_> = findings.iter().filter_map(|f| f.decoy.clone()).collect();
        let orphaned =
            |last: &mut Finding| matches!(last.slot.role, Role::Orphan) && last.slot.broken;
        if let Some(displaced) = findings.pop_if(orphaned) {
            unreported.extend([displaced.series, bench.series(2, false, false)]);
            faults.push(ExperimentFault::None);
        }
        let experiments = (faults.into_iter().enumerate())
            .map(|(number, fault)| {
                let voice = bench.voices[number % 2];
                let stem = bench.stem(&names[voice], "{@experiment-topic}");
                Experiment { stem, voice, fault }
            })
            .collect();
        Self {
            seed: spec.seed,
            index,
            difficulty: spec.difficulty,
            area,
            pair: plan.pair,
            papers,
            log: distant.then(|| bench.stem(&names[0], "{@log-topic}")),
            experiments,
            findings,
            unreported,
            missing: bench.stem(&systems[3], "{@paper-topic}"),
            names,
        }
    }

    /// A stream of its own for one note, knowing the study's subject.
    pub fn pen(&self, stem: &str, voice: usize) -> Pen {
        let mut pen = Pen::new(self.seed, &format!("study {} {stem}", self.index));
        pen.set("name", &self.names[voice])
            .set("system", &self.area.system);
        pen
    }

    /// Every series, in the order of their labels, which says nothing of their roles.
    pub fn series(&self) -> Vec<&Series> {
        let reported = self.findings.iter().map(|finding| &finding.series);
        let mut all: Vec<_> = reported.chain(&self.unreported).collect();
        all.sort_by_key(|series| &series.label);
        all
    }
}
