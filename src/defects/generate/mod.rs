//! Seeded notebooks with planted defects.
//!
//! A notebook is a run of studies that never refer to each other. `plan` gives each note of a
//! study a role, `facts` invents measurements that suit the roles, and `render` writes them down.
//! The first studies hold every defect and the rest are clean, so size moves no defect.

mod facts;
mod plan;
mod render;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::key::{self, Defect, Difficulty, Key, Twin};
use facts::{Names, Study};
use plan::Planner;
use render::{Note, STUDY_DOCS, State};

const MIN_DOCS: usize = 16;
const MAX_DOCS: usize = 10_000;
/// The notebook's own rules, which every checklist starts with.
pub const MIN_RULES: usize = 9;
/// About what a document and its share of the raw texts come to.
const TOKENS_PER_DOC: u64 = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    Docs(usize),
    /// Estimated tokens of all files, raw texts included.
    Tokens(u64),
}

impl Size {
    /// The number of documents, roughly so for a size in tokens.
    pub fn approximate_docs(self) -> usize {
        match self {
            Self::Docs(docs) => docs,
            Self::Tokens(tokens) => usize::try_from(tokens / TOKENS_PER_DOC).unwrap_or(usize::MAX),
        }
    }
}

/// Everything that decides a notebook's bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub seed: u64,
    pub size: Size,
    pub defects: usize,
    pub difficulty: Difficulty,
    /// How many of the built-in rules the checklist has.
    pub rules: usize,
}

pub struct Generated {
    pub corpus: Corpus,
    pub key: Key,
    pub checklist: Checklist,
}

/// A number of defects that fits in `docs` documents and leaves room for twins.
pub fn default_defects(docs: usize) -> usize {
    (docs / 4).clamp(9, 30)
}

pub fn notebook(spec: &Spec) -> Result<Generated> {
    let checklist = first_rules(spec.rules)?;
    ensure!(
        spec.defects <= MAX_DOCS,
        "{} defects do not fit in the largest notebook, of {MAX_DOCS} documents",
        spec.defects
    );
    let planner = Planner::new(spec, &checklist);
    let planted = planner.planted();
    let needed = planted.len() * STUDY_DOCS;
    ensure!(
        needed <= MAX_DOCS,
        "{} defects need {needed} documents; the most is {MAX_DOCS}",
        spec.defects
    );
    let names = Names::new(spec.seed);
    let mut studies = planted
        .into_iter()
        .chain(planner.clean())
        .enumerate()
        .map(|(index, plan)| render::study(&Study::new(spec, &names, index, &plan)));

    let mut written = Vec::new();
    let docs = match spec.size {
        Size::Docs(docs) => docs,
        Size::Tokens(tokens) => docs_for_tokens(spec, tokens, needed, &mut studies, &mut written)?,
    };
    ensure!(
        (MIN_DOCS..=MAX_DOCS).contains(&docs),
        "a notebook has {MIN_DOCS} to {MAX_DOCS} documents, not {docs}"
    );
    ensure!(
        needed <= docs,
        "{} defects need at least {needed} documents, not {docs}; ask for more documents or \
         fewer defects",
        spec.defects
    );
    let notes = first_notes(written.into_iter().chain(studies), docs);
    let corpus = Corpus::from_texts(notes.iter().flat_map(|note| note.files.iter().cloned()));
    let key = answer_key(spec, &notes, &corpus, &checklist);
    Ok(Generated {
        corpus,
        key,
        checklist,
    })
}

/// The checklist of a notebook with `count` rules.
pub fn first_rules(count: usize) -> Result<Checklist> {
    let all = Checklist::load(&["builtin:notebook", "builtin:extended"].map(String::from))?;
    let ids: Vec<_> = all.rules().map(|rule| &rule.id).collect();
    ensure!(
        (MIN_RULES..=ids.len()).contains(&count),
        "a generated notebook has {MIN_RULES} to {} rules, not {count}",
        ids.len()
    );
    Ok(all.filtered(|rule| ids[..count].contains(&&rule.id)))
}

/// How many documents it takes to reach `target` tokens. The studies read go to `written`.
fn docs_for_tokens(
    spec: &Spec,
    target: u64,
    needed: usize,
    studies: &mut impl Iterator<Item = Vec<Note>>,
    written: &mut Vec<Vec<Note>>,
) -> Result<usize> {
    let fewest = needed.max(MIN_DOCS);
    let (mut docs, mut tokens) = (0, 0);
    for study in studies.take(MAX_DOCS / STUDY_DOCS) {
        let sizes: Vec<u64> = study.iter().map(Note::tokens).collect();
        written.push(study);
        for size in sizes {
            docs += 1;
            tokens += size;
            ensure!(
                docs != fewest || tokens <= target,
                "a notebook with {} defects needs at least {tokens} tokens, not {target}",
                spec.defects
            );
            if docs >= fewest && tokens >= target {
                return Ok(docs);
            }
        }
    }
    bail!("the largest notebook, of {MAX_DOCS} documents, has {tokens} tokens, not {target}")
}

/// Exactly `docs` notes. Where a cut would orphan an experiment, sources make up the number.
fn first_notes(studies: impl Iterator<Item = Vec<Note>>, docs: usize) -> Vec<Note> {
    let mut notes = Vec::with_capacity(docs);
    for mut study in studies {
        study.truncate(render::whole_prefix(docs - notes.len()));
        notes.append(&mut study);
        if notes.len() == docs {
            break;
        }
    }
    notes
}

fn answer_key(spec: &Spec, notes: &[Note], corpus: &Corpus, checklist: &Checklist) -> Key {
    let listed = |rule: &str| checklist.rule(rule).is_some();
    let (mut defects, mut twins, mut distractors) = (Vec::new(), Vec::new(), BTreeSet::new());
    let sites = notes.iter().flat_map(|note| &note.sites);
    for site in sites.filter(|site| listed(site.rule)) {
        if site.state == State::Broken {
            defects.push(Defect {
                id: format!("D{}", defects.len() + 1),
                rule: site.rule.to_owned(),
                note: site.note.clone(),
                also: site.also.iter().filter(|id| listed(id)).cloned().collect(),
                evidence: site.evidence.clone(),
                difficulty: Some(site.difficulty),
                at: site.at.clone(),
            });
            continue;
        }
        // Nearly every source and experiment is a twin, so listing those would single out nothing.
        let files = site.at.iter().map(|place| place.file.clone());
        distractors.extend(files.filter(|file| file.starts_with("findings/")));
        if site.state == State::Twin {
            twins.push(Twin {
                rule: site.rule.to_owned(),
                at: site.at.clone(),
            });
        }
    }
    Key {
        canary: Some(key::new_canary(spec.seed, "generate")),
        corpus_hash: Some(corpus.hash()),
        distractors: distractors.into_iter().collect(),
        defects,
        twins,
        ..Key::default()
    }
}
