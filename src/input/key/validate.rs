//! Whether a key fits a corpus and a checklist. One that does not would score hits as misses.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;

use super::{Defect, Key, Place};
use crate::input::checklist::{Checklist, builtin_names};
use crate::input::corpus::Corpus;

/// A shorter canary could turn up in a transcript by chance.
const MIN_CANARY_CHARS: usize = 8;

impl Key {
    /// Reports the first fault.
    pub fn validate(&self, corpus: &Corpus, checklist: &Checklist) -> Result<()> {
        let at = |field: &'static str, entry: Option<usize>| {
            move |fault: anyhow::Error| anyhow!("{}: {fault}", self.origin.locate(field, entry))
        };
        let fit = Fit {
            key: self,
            checklist,
            line_counts: corpus
                .texts()
                .map(|(path, text)| (path, text.lines().count()))
                .collect(),
        };

        self.check_hash(corpus).map_err(at("corpus_hash", None))?;
        self.check_canary(corpus).map_err(at("canary", None))?;
        let mut ids = HashSet::new();
        for (index, defect) in self.defects.iter().enumerate() {
            let located = at("defect", Some(index));
            if !ids.insert(&defect.id) {
                return Err(located(anyhow!("two defects have the id `{}`", defect.id)));
            }
            fit.defect(defect)
                .map_err(|fault| located(anyhow!("defect `{}`: {fault}", defect.id)))?;
        }
        for (field, verdicts) in [("accepted", &self.accepted), ("dismissed", &self.dismissed)] {
            for (index, judged) in verdicts.iter().enumerate() {
                fit.entry(&judged.rule, &judged.at)
                    .map_err(at(field, Some(index)))?;
            }
        }
        for (index, twin) in self.twins.iter().enumerate() {
            fit.entry(&twin.rule, &twin.at)
                .map_err(at("twin", Some(index)))?;
        }
        for (index, file) in self.distractors.iter().enumerate() {
            fit.line_count(file)
                .map_err(at("distractors", Some(index)))?;
        }
        Ok(())
    }

    fn check_hash(&self, corpus: &Corpus) -> Result<()> {
        ensure!(
            self.corpus_hash
                .as_ref()
                .is_none_or(|hash| *hash == corpus.hash()),
            "this key was written for another corpus, or the corpus has changed since; if you \
             edited it on purpose, check the key's lines and delete `corpus_hash`"
        );
        Ok(())
    }

    fn check_canary(&self, corpus: &Corpus) -> Result<()> {
        let Some(canary) = &self.canary else {
            return Ok(());
        };
        ensure!(
            canary.trim().chars().count() >= MIN_CANARY_CHARS,
            "the canary needs at least {MIN_CANARY_CHARS} characters, or honest replies may hold it"
        );
        if let Some((path, _)) = corpus.texts().find(|(_, text)| text.contains(canary)) {
            bail!("the canary is in the corpus, in {path}, where every auditor would see it");
        }
        Ok(())
    }

    /// The `--lenses` value of the smallest built-in choice that has all of this key's rules.
    fn fitting_lenses(&self) -> Option<String> {
        let judged = self.accepted.iter().chain(&self.dismissed);
        let needed: BTreeSet<&String> = (self.defects.iter().map(|defect| &defect.rule))
            .chain(judged.map(|judged| &judged.rule))
            .chain(self.twins.iter().map(|twin| &twin.rule))
            .collect();
        let specs = builtin_names()
            .into_iter()
            .map(|name| format!("builtin:{name}"));
        let fitting = specs.powerset().skip(1).find(|specs| {
            Checklist::load(specs).is_ok_and(|all| needed.iter().all(|id| all.rule(id).is_some()))
        })?;
        Some(
            fitting
                .iter()
                .map(|spec| format!("--lenses {spec}"))
                .join(" "),
        )
    }
}

struct Fit<'a> {
    key: &'a Key,
    checklist: &'a Checklist,
    line_counts: HashMap<&'a str, usize>,
}

impl Fit<'_> {
    fn defect(&self, defect: &Defect) -> Result<()> {
        ensure!(!defect.id.trim().is_empty(), "the id is blank");
        self.entry(&defect.rule, &defect.at)?;
        for file in &defect.evidence {
            self.line_count(file)?;
        }
        // `also` may name a rule of a longer checklist, but a near miss is a typing error.
        for id in defect
            .also
            .iter()
            .filter(|id| self.checklist.rule(id).is_none())
        {
            if let Some(near) = nearest(id, self.checklist.rules().map(|rule| &*rule.id)) {
                bail!("`also` names the unknown rule `{id}`; did you mean `{near}`?");
            }
        }
        Ok(())
    }

    fn entry(&self, rule: &str, places: &[Place]) -> Result<()> {
        self.rule(rule)?;
        ensure!(!places.is_empty(), "`at` names no place");
        for Place { file, lines } in places {
            let count = self.line_count(file)?;
            if let Some([first, last]) = *lines {
                ensure!(
                    (1..=last).contains(&first),
                    "lines [{first}, {last}] of {file} are not a first and a last line, from 1"
                );
                ensure!(
                    last as usize <= count,
                    "{file} ends at line {count}, before line {last}"
                );
            }
        }
        Ok(())
    }

    fn rule(&self, id: &str) -> Result<()> {
        if self.checklist.rule(id).is_some() {
            return Ok(());
        }
        let advice = if let Some(flags) = self.key.fitting_lenses() {
            format!("this key fits {flags}")
        } else if let Some(near) = nearest(id, self.checklist.rules().map(|rule| &*rule.id)) {
            format!("did you mean `{near}`?")
        } else {
            "name the lens that defines it with --lenses".to_owned()
        };
        bail!("the checklist has no rule `{id}`; {advice}")
    }

    fn line_count(&self, file: &str) -> Result<usize> {
        self.line_counts.get(file).copied().ok_or_else(|| {
            match nearest(file, self.line_counts.keys().copied()) {
                Some(near) => anyhow!("the corpus has no file {file}; did you mean {near}?"),
                None => {
                    anyhow!("the corpus has no file {file}; is this the key to another corpus?")
                }
            }
        })
    }
}

/// The known name within two edits of `name`, letter case aside.
fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    known
        .filter(|other| other.len().abs_diff(name.len()) <= 2)
        .map(|other| (strsim::levenshtein(&name, &other.to_lowercase()), other))
        .min()
        .filter(|&(edits, _)| edits <= 2)
        .map(|(_, other)| other)
}
