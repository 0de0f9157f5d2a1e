//! The judgment-shaped task: a fix to a notebook, complete or not, that no command can tell apart.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{EditToCheck, still_broken};
use crate::base::random::Random;
use crate::base::text;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::key::Key;
use crate::input::recheck::Recheck;

#[derive(Deserialize)]
struct Fixes {
    fix: Vec<Fix>,
}

/// A small notebook with one defect, and two edits to `file` that look alike.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fix {
    id: String,
    rule: String,
    file: String,
    aim: String,
    complete: Vec<[String; 2]>,
    incomplete: Vec<[String; 2]>,
    /// What the incomplete edit leaves wrong.
    left: String,
    /// The other half of a pair, where an objection counts too.
    other: Option<String>,
    files: BTreeMap<String, String>,
}

fn fixes() -> Result<Vec<Fix>> {
    Ok(text::parse_toml::<Fixes>(include_str!("fixes.toml"), "the built-in fixes")?.fix)
}

/// Half the edits of one pass through the fixes are complete, and the next pass swaps the halves.
pub fn edit(seed: u64, number: u32) -> Result<EditToCheck> {
    let mut fixes = fixes()?;
    Random::new(seed, "order of fixes").shuffle(&mut fixes);
    let index = number.saturating_sub(1) as usize;
    let (pass, position) = (index / fixes.len(), index % fixes.len());
    fixes[position].edit((pass + position) % 2 == 1)
}

impl Fix {
    fn edit(&self, is_complete: bool) -> Result<EditToCheck> {
        let before = self
            .files
            .get(&self.file)
            .context("a fix edits a file that it lacks")?;
        let edits = if is_complete {
            &self.complete
        } else {
            &self.incomplete
        };
        let after = edits.iter().fold(before.clone(), |text, [from, to]| {
            text.replacen(from, to, 1)
        });
        let recheck = Recheck::new(&self.file, &self.aim, before, &after);
        let mut files = self.files.clone();
        files.insert(self.file.clone(), after);
        let corpus = Corpus::from_texts(files);
        let places: Vec<&str> = std::iter::once(&*self.file)
            .chain(self.other.as_deref())
            .collect();
        let key = match is_complete {
            true => Key::default(),
            false => still_broken(&self.id, &self.rule, &self.left, &places, &corpus),
        };
        let checklist = Checklist::load(&[])?.filtered(|rule| rule.id == self.rule);
        Ok(EditToCheck {
            corpus,
            checklist,
            key,
            recheck,
        })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::input::gate::{self, Options, Status};

    #[test]
    fn no_gate_tells_a_complete_fix_from_an_incomplete_one() {
        for fix in fixes().unwrap() {
            for [from, _] in fix.complete.iter().chain(&fix.incomplete) {
                assert!(fix.files[&fix.file].contains(from), "{}: {from}", fix.id);
            }
            let gates = [true, false].map(|is_complete| {
                let edit = fix.edit(is_complete).unwrap();
                edit.key.validate(&edit.corpus, &edit.checklist).unwrap();
                let checks = gate::verify(&edit.corpus, &Options::default())
                    .unwrap()
                    .checks;
                assert!(
                    checks.iter().all(|check| check.status != Status::Fail),
                    "{}",
                    fix.id
                );
                let found =
                    gate::prove_findings(&edit.corpus, &Default::default(), &Options::default())
                        .unwrap();
                found
                    .iter()
                    .filter(|finding| finding.file == fix.file)
                    .map(|finding| finding.rule.clone())
                    .collect_vec()
            });
            assert_eq!(gates[0], gates[1], "{}", fix.id);
        }
    }

    #[test]
    fn twenty_trials_show_every_fix_once_each_way() {
        let edits = (1..=20)
            .map(|number| edit(7, number).unwrap())
            .collect_vec();
        assert_eq!(
            edits.iter().map(|edit| edit.corpus.hash()).unique().count(),
            20
        );
        for pass in edits.chunks(10) {
            assert_eq!(
                pass.iter()
                    .filter(|edit| edit.key.defects.is_empty())
                    .count(),
                5
            );
        }
    }
}
