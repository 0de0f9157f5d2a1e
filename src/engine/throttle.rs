//! How many calls are in flight. The limit halves when the service throttles and creeps back up.

use std::cell::RefCell;
use std::collections::BTreeMap;

use tokio::sync::oneshot;

pub struct Throttle(RefCell<State>);

struct State {
    most: usize,
    limit: usize,
    in_flight: usize,
    successes: usize,
    /// Counts the cuts, so that a burst of 429s for calls sent together cuts once.
    cuts: u64,
    tickets: u64,
    waiting: BTreeMap<(usize, u64), oneshot::Sender<()>>,
}

pub struct Permit<'a> {
    throttle: &'a Throttle,
    cuts: u64,
}

impl Throttle {
    pub fn new(jobs: usize) -> Self {
        Self(RefCell::new(State {
            most: jobs,
            limit: jobs,
            in_flight: 0,
            successes: 0,
            cuts: 0,
            tickets: 0,
            waiting: BTreeMap::new(),
        }))
    }

    /// The lowest `rank` goes first, so an arm finishes while its cache is warm and trials finish
    /// in order.
    pub async fn enter(&self, rank: usize) -> Permit<'_> {
        let (sender, turn) = oneshot::channel();
        {
            let mut state = self.0.borrow_mut();
            state.tickets += 1;
            let ticket = state.tickets;
            state.waiting.insert((rank, ticket), sender);
            state.admit();
        }
        let _ = turn.await;
        Permit {
            throttle: self,
            cuts: self.0.borrow().cuts,
        }
    }
}

impl State {
    fn admit(&mut self) {
        while self.in_flight < self.limit
            && let Some((_, sender)) = self.waiting.pop_first()
        {
            self.in_flight += usize::from(sender.send(()).is_ok());
        }
    }
}

impl Permit<'_> {
    pub fn succeeded(&self) {
        let mut state = self.throttle.0.borrow_mut();
        state.successes += 1;
        if state.successes >= state.limit {
            (state.limit, state.successes) = (state.most.min(state.limit + 1), 0);
        }
    }

    pub fn throttled(&self) {
        let mut state = self.throttle.0.borrow_mut();
        if state.cuts == self.cuts {
            (state.limit, state.successes) = (state.limit.div_ceil(2), 0);
            state.cuts += 1;
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.throttle.0.borrow_mut();
        state.in_flight -= 1;
        state.admit();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn all_permits(throttle: &Throttle) -> Vec<Permit<'_>> {
        std::iter::from_fn(|| throttle.enter(0).now_or_never()).collect()
    }

    #[test]
    fn a_burst_of_throttling_halves_the_limit_once_and_successes_restore_it() {
        let throttle = Throttle::new(8);
        let mut limits = Vec::new();
        for is_throttled in [
            true, true, false, false, false, false, false, false, false, false,
        ] {
            let permits = all_permits(&throttle);
            limits.push(permits.len());
            permits.iter().for_each(if is_throttled {
                Permit::throttled
            } else {
                Permit::succeeded
            });
        }
        assert_eq!(limits, [8, 4, 2, 3, 4, 5, 6, 7, 8, 8]);
    }

    #[test]
    fn the_lowest_rank_goes_first() {
        let throttle = Throttle::new(1);
        let held = all_permits(&throttle);
        let (mut late, mut early) = (Box::pin(throttle.enter(2)), Box::pin(throttle.enter(1)));
        assert!((&mut late).now_or_never().is_none() && (&mut early).now_or_never().is_none());
        drop(held);
        assert!((&mut late).now_or_never().is_none());
        assert!(early.now_or_never().is_some());
    }
}
