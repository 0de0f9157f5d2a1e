//! One bar for each arm, on a terminal only. Notices are shown everywhere.

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::base::text::printable;

pub struct Progress {
    all: MultiProgress,
    bars: Vec<ProgressBar>,
}

impl Progress {
    /// Takes each arm's name and its number of agents.
    pub fn new<'a>(arms: impl Iterator<Item = (&'a str, usize)>) -> Self {
        let all = MultiProgress::new();
        let style =
            ProgressStyle::with_template("{prefix:>12} {bar:30} {pos}/{len} agents {elapsed}")
                .expect("the template is valid");
        let bars = arms.map(|(name, agents)| {
            let bar = all.add(ProgressBar::new(agents as u64));
            bar.with_style(style.clone())
                .with_prefix(printable(name))
                .with_finish(ProgressFinish::AndClear)
        });
        Self {
            bars: bars.collect(),
            all,
        }
    }

    pub fn more_agents(&self, arm: usize, agents: usize) {
        self.bars[arm].inc_length(agents as u64);
    }

    pub fn agent_ended(&self, arm: usize) {
        self.bars[arm].inc(1);
    }

    pub fn tick(&self) {
        self.bars.iter().for_each(ProgressBar::tick);
    }

    pub fn notice(&self, text: &str) {
        self.all.suspend(|| crate::base::text::tell(text));
    }
}
