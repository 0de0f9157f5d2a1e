//! Lets one request write a shared prefix to the provider's cache before the others go out.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::throttle::{Permit, Throttle};

/// A cache entry lasts five minutes from its last use.
const SURELY_CACHED_FOR: Duration = Duration::from_secs(270);

#[derive(Default)]
pub struct PrefixCache {
    /// Held by the request that writes the entry, until its reply starts.
    lead: tokio::sync::Mutex<()>,
    last_used: Mutex<Option<Instant>>,
}

/// One request's use of the prefix. If a leader's is dropped before its reply, another leads.
pub struct PrefixUse<'a> {
    cache: &'a PrefixCache,
    lead: Mutex<Option<tokio::sync::MutexGuard<'a, ()>>>,
}

impl PrefixCache {
    /// The entry may expire while a request waits for its permit, so it is checked after that too.
    pub async fn enter<'a>(
        &'a self,
        throttle: &'a Throttle,
        rank: usize,
    ) -> (Permit<'a>, PrefixUse<'a>) {
        loop {
            let lead = Some(self.lead.lock().await).filter(|_| !self.is_warm());
            let permit = throttle.enter(rank).await;
            if lead.is_some() || self.is_warm() {
                let lead = Mutex::new(lead);
                return (permit, PrefixUse { cache: self, lead });
            }
        }
    }

    fn is_warm(&self) -> bool {
        let last_used = self.last_used.lock().expect("no holder panics");
        last_used.is_some_and(|time| time.elapsed() < SURELY_CACHED_FOR)
    }

    fn used_at(&self, time: Option<Instant>) {
        *self.last_used.lock().expect("no holder panics") = time;
    }
}

impl PrefixUse<'_> {
    pub fn reply_started(&self) {
        self.cache.used_at(Some(Instant::now()));
        self.lead.lock().expect("no holder panics").take();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn the_rest_wait_for_a_leaders_reply_and_replace_a_leader_that_fails() {
        let (cache, throttle) = (PrefixCache::default(), Throttle::new(8));
        let enter = || Box::pin(cache.enter(&throttle, 0));
        let failing = enter().now_or_never().unwrap();
        let (mut second, mut third) = (enter(), enter());
        assert!((&mut second).now_or_never().is_none());
        drop(failing);
        let (_permit, leader) = second.now_or_never().unwrap();
        assert!((&mut third).now_or_never().is_none());
        leader.reply_started();
        assert!(third.now_or_never().is_some());
    }

    #[test]
    fn an_entry_that_expires_in_the_queue_is_written_by_one_request_again() {
        let (cache, throttle) = (PrefixCache::default(), Throttle::new(2));
        let enter = || Box::pin(cache.enter(&throttle, 0));
        cache.used_at(Some(Instant::now()));
        let busy = [enter(), enter()].map(|it| it.now_or_never().unwrap());
        let mut queued = [enter(), enter()];
        assert!(queued.iter_mut().all(|it| it.now_or_never().is_none()));
        cache.used_at(Instant::now().checked_sub(SURELY_CACHED_FOR));
        drop(busy);
        assert_eq!(
            queued
                .each_mut()
                .map(|it| it.now_or_never())
                .iter()
                .flatten()
                .count(),
            1
        );
    }
}
