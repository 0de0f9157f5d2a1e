//! A bar for work that turns out to be long. It is drawn on a terminal only.

use std::io::IsTerminal;
use std::sync::LazyLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Shorter work would only make the terminal flicker.
const DELAY: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// Work within other work is drawn on a line of its own.
static LINES: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The bar is cleared when this is dropped.
pub struct Shown {
    bar: ProgressBar,
    drawer: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

pub fn bar(doing: &'static str, steps: usize) -> Shown {
    Shown::new(doing, Some(steps), "{msg} {bar:30} {pos}/{len} {elapsed}")
}

/// For work whose steps are not known.
pub fn spinner(doing: &'static str) -> Shown {
    Shown::new(doing, None, "{msg} {spinner} {elapsed}")
}

impl Shown {
    fn new(doing: &'static str, steps: Option<usize>, template: &str) -> Self {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let steps = steps.map(|steps| steps as u64);
        let bar = ProgressBar::with_draw_target(steps, ProgressDrawTarget::hidden())
            .with_style(style)
            .with_message(doing);
        let drawer = std::io::stderr().is_terminal().then(|| {
            let (running, dropped) = mpsc::channel();
            let bar = bar.clone();
            let lasts = move |time| dropped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            let draw = move || {
                if lasts(DELAY) {
                    LINES.add(bar.clone());
                    while lasts(TICK) {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                    LINES.remove(&bar);
                }
            };
            (running, thread::spawn(draw))
        });
        Self { bar, drawer }
    }

    pub fn step(&self) {
        self.bar.inc(1);
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        if let Some((running, drawer)) = self.drawer.take() {
            drop(running);
            let _ = drawer.join();
        }
    }
}
