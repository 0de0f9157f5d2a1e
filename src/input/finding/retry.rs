//! What an agent's reply and its retry add up to. Whatever is lost between them is rejected.

use std::collections::HashSet;

use itertools::Itertools;

use super::Finding;
use super::contract::{self, Checked, Invalid};
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;

/// The most invalid findings that an agent is told of, and so can mend.
pub const MAX_BOUNCED: usize = 50;

#[derive(Debug, Default, PartialEq)]
pub struct Settled {
    pub findings: Vec<Finding>,
    pub bounced: usize,
    pub rejected: usize,
}

/// A finding that bounced, or stood in a reply that could not be read, is rejected unless the retry
/// brings a valid one in its place. So an agent cannot clear its count by saying nothing.
pub fn settle<'a>(
    replies: impl IntoIterator<Item = &'a str>,
    allowed: &Checklist,
    corpus: &Corpus,
) -> Settled {
    let mut replies = replies
        .into_iter()
        .map(|reply| contract::read(reply, allowed, corpus));
    let [(first, unread), (retry, unread_in_retry)] = [(); 2].map(|()| match replies.next() {
        Some(Ok(checked)) => (checked, 0),
        Some(Err(unreadable)) => (Checked::default(), unreadable.findings),
        None => (Checked::default(), 0),
    });
    let kept: HashSet<&Finding> = first.valid.iter().collect();
    let added = (retry.valid.into_iter())
        .filter(|finding| !kept.contains(finding))
        .collect_vec();
    let bounced = first.invalid.len() + unread;
    let mended = match unread {
        0 => mended(&first, &added),
        _ => added.iter().map(place).unique().count(),
    };
    Settled {
        findings: [first.valid, added].concat(),
        bounced,
        rejected: (bounced.saturating_sub(mended)).max(retry.invalid.len() + unread_in_retry),
    }
}

fn place(finding: &Finding) -> (&str, &str, u32) {
    (&finding.rule, &finding.file, finding.line)
}

/// How many of the first reply's invalid findings have a finding of their own among `added`.
fn mended(first: &Checked, added: &[Finding]) -> usize {
    let places: HashSet<_> = first.valid.iter().map(place).collect();
    let claims: HashSet<_> = first.valid.iter().map(|it| (&it.file, &it.claim)).collect();
    let mends = |new: &Finding, invalid: &Invalid| {
        let has_its_claim = invalid.claim.as_ref() == Some(&new.claim);
        let has_kept_claim = claims.contains(&(&new.file, &new.claim));
        let rewords_a_kept_one = match places.contains(&place(new)) {
            true => has_kept_claim || !has_its_claim,
            false => has_kept_claim && !has_its_claim,
        };
        let agrees = |sound: &Option<String>, now| sound.as_ref().is_none_or(|it| it == now);
        let is_about_it = has_its_claim
            || invalid.quote.as_ref() == Some(&new.quote)
            || (agrees(&invalid.rule, &new.rule) && agrees(&invalid.file, &new.file));
        is_about_it && !rewords_a_kept_one
    };
    let mut used = HashSet::new();
    let told = first.invalid.iter().take(MAX_BOUNCED);
    told.filter(|invalid| (added.iter()).any(|new| mends(new, invalid) && used.insert(place(new))))
        .count()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::contract::tests::{finding, reply, setting};
    use super::*;

    /// Valid, bounced and rejected.
    fn counts(first: &str, retry: &str) -> (usize, usize, usize) {
        let (checklist, corpus) = setting();
        let settled = settle([first, retry], &checklist, &corpus);
        (settled.findings.len(), settled.bounced, settled.rejected)
    }

    #[test]
    fn a_retry_adds_to_the_valid_findings_and_the_rest_is_rejected() {
        let (good, bad) = (finding(json!({})), finding(json!({"quote": "absent"})));
        let mended = finding(json!({"quote": "Title"}));
        let first = reply(&[good.clone(), bad.clone()]);
        assert_eq!(counts(&first, &reply(&[good.clone(), mended])), (2, 1, 0));
        assert_eq!(counts(&first, &reply(&[bad])), (1, 1, 1));
        assert_eq!(counts(&first, &reply(&[good])), (1, 1, 1));
        assert_eq!(counts(&first, "sorry"), (1, 1, 1));
    }

    #[test]
    fn only_its_own_correction_mends_a_bounced_finding() {
        let bad = finding(json!({"quote": "absent", "claim": "Untitled."}));
        let first = reply(&[finding(json!({})), bad]);
        for (retry, rejected) in [
            (json!({"claim": "Just one laptop."}), 1),
            (json!({"claim": "Just one laptop.", "quote": "general"}), 1),
            (json!({"quote": "xxx"}), 1),
            (json!({"file": "b/c.md", "claim": "Another fault."}), 1),
            (json!({"quote": "Title", "claim": "In other words."}), 0),
            (json!({"claim": "Untitled."}), 0),
            (json!({"file": "b/c.md", "claim": "Untitled."}), 0),
        ] {
            let counts = counts(&first, &reply(&[finding(retry.clone())]));
            assert_eq!(counts, (2, 1, rejected), "{retry}");
        }
    }

    #[test]
    fn the_findings_of_an_unreadable_reply_are_rejected_unless_the_retry_brings_them() {
        let both = [finding(json!({})), finding(json!({"quote": "Title"}))];
        let broken = reply(&both).replace("}]}", "},]}");
        assert_eq!(counts(&broken, &reply(&[])), (0, 2, 2));
        assert_eq!(counts(&broken, &reply(&both[..1])), (1, 2, 1));
        assert_eq!(counts(&broken, &reply(&both)), (2, 2, 0));
        for (first, rejected) in [
            ("{\"find", 1),
            ("<\"findings\": []claim\": \"One", 1),
            ("Line 3 of `a.md` is wrong.", 1),
            ("One note breaks over-scope.", 1),
            ("All is well.", 0),
            ("{\"findings\": [],}", 0),
            ("I could not fault a.md.\n{\"findings\": []}", 0),
            (&format!("<think>{broken}</think>\n"), 2),
            (&format!("```json\n{}\n```\nDone.</think>", reply(&both)), 2),
        ] {
            assert_eq!(counts(first, &reply(&[])).2, rejected, "{first}");
        }
    }
}
