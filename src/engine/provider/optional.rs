//! Parts of a request that some servers refuse. After one refusal, later calls do without them.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{Failure, FailureKind};

pub(super) struct Optional {
    name: &'static str,
    /// A refusal of it mentions one of these.
    signs: &'static [&'static str],
    refused: AtomicBool,
}

/// An optional part, and whether one request has it.
#[derive(Clone, Copy)]
pub(super) struct Offer<'a> {
    part: &'a Optional,
    pub is_made: bool,
}

impl Optional {
    pub fn new(name: &'static str, signs: &'static [&'static str]) -> Self {
        Self {
            name,
            signs,
            refused: AtomicBool::new(false),
        }
    }

    pub fn cache_marks() -> Self {
        Self::new("cache marks", &["prompt_cache_", "cache_control"])
    }

    pub fn offer_if(&self, is_wanted: bool) -> Offer<'_> {
        Offer {
            part: self,
            is_made: is_wanted && !self.refused.load(Ordering::Relaxed),
        }
    }
}

/// Makes the refusal of one of `offers` worth a retry.
pub(super) fn learn_from(failure: Failure, offers: &[Offer]) -> Failure {
    let is_blamed = |offer: &&Offer| {
        let mut signs = offer.part.signs.iter();
        offer.is_made && signs.any(|sign| failure.message.contains(sign))
    };
    match offers.iter().find(is_blamed) {
        Some(offer) if failure.kind == FailureKind::Rejected => {
            offer.part.refused.store(true, Ordering::Relaxed);
            retry_without(offer.part.name, failure)
        }
        _ => failure,
    }
}

pub(super) fn retry_without(part: &str, failure: Failure) -> Failure {
    Failure {
        kind: FailureKind::Transient,
        retry_after_ms: Some(0),
        message: format!("going on without {part}: {failure}"),
        usage: failure.usage,
    }
}
