//! Tells the engine when a reply starts, since a cache entry that the call wrote is readable from then.

use std::sync::Once;

pub struct FirstOutput<'a> {
    notify: &'a (dyn Fn() + Sync),
    once: Once,
}

impl<'a> FirstOutput<'a> {
    pub fn new(notify: &'a (dyn Fn() + Sync)) -> Self {
        Self {
            notify,
            once: Once::new(),
        }
    }

    pub fn ignored() -> Self {
        Self::new(&|| ())
    }

    /// Only the first call notifies.
    pub(super) fn announce(&self) {
        self.once.call_once(self.notify);
    }
}
