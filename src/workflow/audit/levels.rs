//! Which rules fail an audit, and which only warn.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::gates;
use crate::input::checklist::Checklist;

/// A name is a rule, a lens, `mechanical`, `semantic` or `all`. The narrowest that fits decides.
pub fn warned_rules(
    warn: &[String],
    fail: &[String],
    checklist: &Checklist,
) -> Result<BTreeSet<String>> {
    let lens_of = |id: &str| {
        let mut lenses = checklist.lenses.iter();
        Some(
            &*lenses
                .find(|lens| lens.rules.iter().any(|rule| rule.id == id))?
                .name,
        )
    };
    let mechanical = gates::RULES.iter().map(|&(id, _)| (id, "mechanical"));
    let listed = checklist.rules().map(|rule| &*rule.id);
    let semantic = (listed.chain([gates::FALSE_GREEN_CHECK.0])).map(|id| (id, "semantic"));
    let rules = (mechanical.chain(semantic).unique_by(|&(id, _)| id))
        .map(|(id, tier)| [id, lens_of(id).unwrap_or(id), tier, "all"])
        .collect_vec();
    let is_in = |names: &[String], name: &str| {
        (names.iter()).any(|given| given.trim().eq_ignore_ascii_case(name))
    };
    for given in warn.iter().chain(fail) {
        let mut known = rules.iter().flatten();
        ensure!(
            known.any(|name| given.trim().eq_ignore_ascii_case(name)),
            "`{given}` is not a rule, a lens, mechanical, semantic or all; the rules are {}",
            rules.iter().map(|[id, ..]| id).join(", ")
        );
        ensure!(
            !(is_in(warn, given.trim()) && is_in(fail, given.trim())),
            "`{given}` is given to both --warn and --fail"
        );
    }
    let warned = rules.iter().filter(|names| {
        let narrowest = names
            .iter()
            .find(|name| is_in(warn, name) || is_in(fail, name));
        narrowest.is_some_and(|name| is_in(warn, name))
    });
    Ok(warned.map(|[id, ..]| (*id).to_owned()).collect())
}
