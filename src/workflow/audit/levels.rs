//! Which rules fail an audit, and which only warn.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::gates;
use crate::input::checklist::Checklist;
use crate::input::corpus::Settings;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Fail,
    Warn,
}

impl Level {
    pub fn of(rule: &str, warned: &BTreeSet<String>) -> Self {
        match warned.contains(rule) {
            true => Self::Warn,
            false => Self::Fail,
        }
    }
}

/// Either flag takes the place of both settings, so that `--fail all` holds whatever the file says.
/// Where flags chose other lenses, the file may name rules that are not among them.
pub fn warned_by(
    warn: &[String],
    fail: &[String],
    settings: &Settings,
    has_other_lenses: bool,
    checklist: &Checklist,
) -> Result<BTreeSet<String>> {
    if !warn.is_empty() || !fail.is_empty() {
        return warned_rules(warn, fail, checklist);
    }
    let known = names_of_rules(checklist).concat();
    let [warn, fail] = [&settings.warn, &settings.fail].map(|names| {
        let is_known = |given: &&String| {
            known
                .iter()
                .any(|name| given.trim().eq_ignore_ascii_case(name))
        };
        names
            .iter()
            .filter(|given| !has_other_lenses || is_known(given))
            .cloned()
            .collect_vec()
    });
    warned_rules(&warn, &fail, checklist).context(Settings::FILE)
}

/// For each rule: its id, its lens, its tier and `all`.
fn names_of_rules(checklist: &Checklist) -> Vec<[&str; 4]> {
    let lens_of = |id: &str| {
        let mut lenses = checklist.lenses.iter();
        Some(
            &*lenses
                .find(|lens| lens.rules.iter().any(|rule| rule.id == id))?
                .name,
        )
    };
    let stated = checklist.rules().filter(|rule| rule.is_stated());
    let linted = (gates::RULES.iter().map(|&(id, _)| id)).chain(stated.map(|rule| &*rule.id));
    let mechanical = linted.map(|id| (id, "mechanical"));
    let listed = checklist.rules().map(|rule| &*rule.id);
    let semantic = (listed.chain([gates::FALSE_GREEN_CHECK.0])).map(|id| (id, "semantic"));
    (mechanical.chain(semantic).unique_by(|&(id, _)| id))
        .map(|(id, tier)| [id, lens_of(id).unwrap_or(id), tier, "all"])
        .collect()
}

/// A name is a rule, a lens, `mechanical`, `semantic` or `all`. The narrowest that fits decides.
fn warned_rules(
    warn: &[String],
    fail: &[String],
    checklist: &Checklist,
) -> Result<BTreeSet<String>> {
    let rules = names_of_rules(checklist);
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
