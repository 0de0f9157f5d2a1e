//! The corpus and lenses that the user supplied.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Material;
use crate::base::text;
use crate::defects::plant;
use crate::input::checklist::{Checklist, Lens, builtin_notebook};
use crate::input::corpus::{Corpus, Overrides};
use crate::plan::experiment::Source;

/// Hashes of what the user supplied, which `resume` compares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputHashes {
    pub corpus: Option<String>,
    pub lenses: Option<String>,
    /// The flags with which the corpus was loaded, and is loaded again to be compared.
    #[serde(default, skip_serializing_if = "is_default")]
    pub flags: Overrides,
}

fn is_default(flags: &Overrides) -> bool {
    *flags == Overrides::default()
}

impl InputHashes {
    pub(super) fn of(material: &Material) -> Self {
        Self {
            corpus: Some(material.corpus.hash()),
            lenses: Some(hash_of(&material.checklist)),
            flags: material.corpus.settings().flags.clone(),
        }
    }

    /// Refuses a corpus or lenses that differ from what the run started with. What is gone has not
    /// changed, and the run folder has its own copy. `recorded` is its checklist, once it has one.
    pub fn check_unchanged(&self, source: &Source, recorded: Option<&Checklist>) -> Result<()> {
        if self.corpus.is_none() {
            return Ok(());
        }
        let advice = "since this run began; restore the old state, or start a new run";
        let has_corpus = source.root().is_none_or(Path::exists);
        let now = (has_corpus.then(|| corpus(source, &self.flags))).transpose()?;
        ensure!(
            now.as_ref().is_none_or(|it| Some(it.hash()) == self.corpus),
            "the corpus changed {advice}"
        );

        let is_builtin = |spec: &String| spec.starts_with("builtin:");
        let (builtin, own): (Vec<_>, Vec<_>) =
            source.lenses().iter().cloned().partition(is_builtin);
        if own.is_empty() || !own.iter().all(|spec| Path::new(spec).exists()) {
            return Ok(());
        }
        let audited = match (source, &now) {
            // An audit's `applies_to` depends on where the corpus lay.
            (Source::Audited { .. }, None) => return Ok(()),
            (Source::Audited { .. }, corpus) => corpus.as_ref(),
            _ => None,
        };
        let load = |lenses: &[String]| match audited {
            Some(corpus) => checklist_for(corpus, lenses),
            None => Checklist::load(lenses),
        };
        // A later release may reword a built-in lens, which is no change of the user's.
        let is_unchanged = match recorded.filter(|_| !builtin.is_empty()) {
            Some(recorded) => (load(&own)?.lenses.iter())
                .all(|lens| recorded.lenses.iter().any(|it| is_same_lens(it, lens))),
            None => Some(hash_of(&load(source.lenses())?)) == self.lenses,
        };
        ensure!(is_unchanged, "the lenses changed {advice}");
        Ok(())
    }
}

/// A trial may have shuffled the rules.
fn is_same_lens(one: &Lens, other: &Lens) -> bool {
    (&one.name, &one.about, &one.hint, one.rules.len())
        == (&other.name, &other.about, &other.hint, other.rules.len())
        && one.rules.iter().all(|rule| other.rules.contains(rule))
}

fn hash_of(checklist: &Checklist) -> String {
    text::sha256(serde_json::json!(checklist).to_string())
}

/// With no key yet, and no gate run.
pub fn load(source: &Source) -> Result<Material> {
    let corpus = corpus(source, &Overrides::default())?;
    let checklist = Checklist::load(&lenses(source, &corpus))?;
    Material::supplied(corpus, checklist, source.lenses())
}

impl Material {
    /// `lenses` are what the checklist was loaded from.
    pub fn supplied(corpus: Corpus, checklist: Checklist, lenses: &[String]) -> Result<Self> {
        let idle = idle_rules(lenses, &corpus, &checklist)?;
        let mut material = Self::new(corpus, checklist);
        material.notices.extend(idle);
        Ok(material)
    }
}

fn corpus(source: &Source, flags: &Overrides) -> Result<Corpus> {
    let corpus = match source.root() {
        Some(root) => Corpus::load_with(root, flags)?,
        None => builtin_notebook(),
    };
    ensure!(
        corpus.documents().next().is_some(),
        "the corpus holds no Markdown document"
    );
    Ok(corpus)
}

/// For `lint` and `audit`: those that flags name, else those of the corpus's settings, else the
/// built-in ones for its layout.
pub fn lenses_for(corpus: &Corpus, named: &[String]) -> Vec<String> {
    let mut given = [named, &corpus.settings().lenses].into_iter();
    (given.find(|it| !it.is_empty())).map_or_else(|| plant::default_lenses(corpus), Vec::from)
}

/// For `lint` and `audit`, where `applies_to` may also start at a root above the corpus.
pub fn checklist_for(corpus: &Corpus, lenses: &[String]) -> Result<Checklist> {
    Ok(Checklist::load(lenses)?.within(&corpus.paths_from_outer_roots()))
}

fn lenses(source: &Source, corpus: &Corpus) -> Vec<String> {
    match source {
        Source::Planted { lenses, .. } | Source::Compared { lenses, .. } if lenses.is_empty() => {
            plant::default_lenses(corpus)
        }
        _ => source.lenses().to_vec(),
    }
}

/// A notice for each of the user's own rules that applies to no document.
pub fn idle_rules(
    lenses: &[String],
    corpus: &Corpus,
    checklist: &Checklist,
) -> Result<Vec<String>> {
    let (builtin, own): (Vec<_>, Vec<_>) =
        (lenses.iter().cloned()).partition(|spec| spec.starts_with("builtin:"));
    if own.is_empty() {
        return Ok(Vec::new());
    }
    let builtin = match builtin.is_empty() {
        true => Checklist::default(),
        false => Checklist::load(&builtin)?,
    };
    let idle = checklist.rules().filter(|rule| {
        builtin.rule(&rule.id).is_none() && !corpus.documents().any(|path| rule.can_apply_to(path))
    });
    let notices = idle.map(|rule| {
        format!(
            "the rule `{}` applies to no document: no path starts with {}",
            rule.id,
            rule.applies_to.join(" or ")
        )
    });
    Ok(notices.collect())
}
