//! A series: one comparison of two options, measured in three passes.

use super::{Bench, Fact};
use crate::defects::generate::wording::{Metric, Pen, Voices, pool};

pub const PASSES: usize = 3;

/// Figures are in tenths of the series' unit.
#[derive(Clone, Copy, Default)]
pub struct Pass {
    pub machine: &'static str,
    pub low: u32,
    pub high: u32,
}

#[derive(Clone)]
pub struct Series {
    pub label: String,
    /// The experiment that records it.
    pub home: usize,
    /// The last pass is recorded in the study's other experiment.
    pub split: bool,
    pub voice: usize,
    /// In the order of the table's columns.
    pub options: [&'static Voices; 2],
    /// The column with the lower figures.
    pub winner: usize,
    pub metric: &'static Metric,
    pub unit: usize,
    pub load: &'static Voices,
    /// In every pass the winner is more than this many per cent lower.
    pub margin: u32,
    /// Timed runs behind each figure.
    pub runs: u32,
    /// How far a figure moves when it is measured again, in thousandths.
    pub noise: u32,
    pub passes: [Pass; PASSES],
    pub facts: Vec<Fact>,
}

/// The widest that a noisy pass's gap goes beyond the margin, in per cent.
const NOISY_SLACK: u32 = 5;
const WHOLE: u32 = 10_000;

impl Series {
    /// The noise is well over the gap, and nothing was repeated.
    pub fn is_noisy(&self) -> bool {
        self.runs == 1
    }

    pub fn is_on_one_machine(&self) -> bool {
        self.passes[0].machine == self.passes[1].machine
    }

    pub fn metric_name(&self) -> &'static str {
        &self.metric.names[self.voice]
    }

    pub fn option(&self, column: usize) -> &'static str {
        &self.options[column][self.voice]
    }

    /// The experiment that records a pass.
    pub fn experiment_of(&self, pass: usize) -> usize {
        self.home ^ usize::from(self.split && pass == PASSES - 1)
    }

    /// Shares here are in ten-thousandths, so that no two tables come out with the same digits.
    fn measure(&mut self, pen: &mut Pen) {
        let (one_machine, noisy) = (self.is_on_one_machine(), self.is_noisy());
        let level = pen.between(1200, 7500);
        let share = |figure: u32, share: u32| figure * share / WHOLE;
        // A quiet gap clears the margin by more than the noise can take away.
        let quiet_gap = self.margin * 100 + pen.between(200, 400);
        let reach = self.noise * 4;
        // One pass falls in each third of the range, so that the table shows the noise.
        for (pass, third) in self.passes.iter_mut().zip(pen.shuffled(0..3)) {
            let drift = WHOLE - reach + third * reach * 7 / 8 + pen.between(0, reach / 4);
            let speed = if one_machine {
                WHOLE
            } else {
                pen.between(8200, 11_800)
            };
            let gap = if noisy {
                self.margin * 100 + pen.between(100, NOISY_SLACK * 100)
            } else {
                quiet_gap + pen.between(0, reach / 4)
            };
            pass.high = share(share(level, speed), drift);
            pass.low = share(pass.high, WHOLE - gap);
        }
    }
}

impl Bench {
    fn label(&mut self) -> String {
        self.unique("{@letter}{@digit}{@digit}").to_uppercase()
    }

    fn another_load(&mut self, load: &Voices) -> &'static Voices {
        let others: Vec<_> = self.area.loads.iter().filter(|it| *it != load).collect();
        others[self.pen.below(others.len())]
    }

    /// A series on a comparison that the study has not yet made.
    pub(super) fn series(&mut self, home: usize, one_machine: bool, noisy: bool) -> Series {
        let label = self.label();
        let (area, pen) = (self.area, &mut self.pen);
        let comparison = self.comparisons.pop().expect("areas have five comparisons");
        let (first, metric) = (pen.below(2), pen.below(area.metrics.len()));
        let machines = pen.shuffled(pool("machine"));
        let margin = pen.between(4, 14);
        let (runs, noise) = if noisy {
            (1, (margin + NOISY_SLACK) * pen.between(20, 23))
        } else {
            (pen.between(10, 40), pen.between(5, 12))
        };
        let mut series = Series {
            label,
            home,
            split: false,
            voice: self.voices[home % 2],
            options: [first, 1 - first].map(|side| &area.comparisons[comparison][side]),
            winner: pen.below(2),
            metric: &area.metrics[metric],
            unit: self.units[metric],
            load: pen.pick(&area.loads),
            margin,
            runs,
            noise,
            passes: std::array::from_fn(|pass| Pass {
                machine: machines[if one_machine { 0 } else { pass }],
                ..Pass::default()
            }),
            facts: Vec::new(),
        };
        series.measure(pen);
        series
    }

    /// The same comparison on the same machine, in the other experiment, with the other winner.
    pub(super) fn reversal(&mut self, earlier: &Series, change_load: bool) -> Series {
        let mut later = Series {
            label: self.label(),
            home: 1,
            voice: self.voices[1],
            winner: 1 - earlier.winner,
            margin: self.pen.between(4, 14),
            runs: self.pen.between(10, 40),
            ..earlier.clone()
        };
        if change_load {
            later.load = self.another_load(earlier.load);
        }
        later.measure(&mut self.pen);
        later
    }

    /// A series under another load that would pass the same check.
    pub(super) fn decoy(&mut self, series: &Series) -> Series {
        let mut decoy = Series {
            label: self.label(),
            load: self.another_load(series.load),
            ..series.clone()
        };
        decoy.measure(&mut self.pen);
        decoy
    }
}
