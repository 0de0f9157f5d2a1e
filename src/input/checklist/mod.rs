//! Rules, lenses and the checklist of a run.

mod builtin;
mod load;
#[cfg(test)]
mod tests;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::base::random::Random;

pub use builtin::{builtin_files, builtin_names, builtin_notebook};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// `lint` decides it.
    Mechanical,
    #[default]
    Semantic,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    /// The invariant, worded as what is true of a clean corpus.
    pub holds: String,
    #[serde(default)]
    pub hint: String,
    #[serde(default)]
    pub tier: Tier,
    /// Path prefixes of the documents that can break the rule; none means every document.
    #[serde(default)]
    pub applies_to: Vec<String>,
    /// The rule is broken by two documents together.
    #[serde(default)]
    pub pair: bool,
    /// A front matter field that every document has, and does not leave empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub require_field: Option<String>,
    /// A regular expression that no line matches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forbid: Option<String>,
}

impl Rule {
    /// Whether the lens gives `lint` the data to decide it.
    pub fn is_stated(&self) -> bool {
        self.require_field.is_some() || self.forbid.is_some()
    }

    pub fn forbidden(&self) -> Result<Option<Regex>, regex::Error> {
        self.forbid.as_deref().map(Regex::new).transpose()
    }

    pub fn can_apply_to(&self, path: &str) -> bool {
        self.applies_to.is_empty() || self.applies_to.iter().any(|start| path.starts_with(start))
    }
}

/// One lens file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lens {
    pub version: u32,
    pub name: String,
    /// What the documents are, for an auditor. Lenses that share a text show it once.
    #[serde(default)]
    pub about: String,
    #[serde(default)]
    pub hint: String,
    #[serde(rename = "rule")]
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checklist {
    pub lenses: Vec<Lens>,
}

impl Checklist {
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.lenses.iter().flat_map(|lens| &lens.rules)
    }

    pub fn rule(&self, id: &str) -> Option<&Rule> {
        self.rules().find(|rule| rule.id == id)
    }

    /// Only the rules that `keep` accepts, without the lenses that this empties.
    pub fn filtered(&self, keep: impl Fn(&Rule) -> bool) -> Self {
        let mut lenses = self.lenses.clone();
        lenses.retain_mut(|lens| {
            lens.rules.retain(&keep);
            !lens.rules.is_empty()
        });
        Self { lenses }
    }

    /// For a corpus that is a subfolder, so that `applies_to` may also start at a root above it.
    /// `folders` are its paths from such roots.
    pub fn within(mut self, folders: &[&str]) -> Self {
        for rule in self.lenses.iter_mut().flat_map(|lens| &mut lens.rules) {
            let starts = rule.applies_to.clone();
            for folder in folders.iter().map(|folder| format!("{folder}/")) {
                if starts.iter().any(|start| folder.starts_with(start)) {
                    rule.applies_to.clear();
                    break;
                }
                let inside = starts.iter().filter_map(|it| it.strip_prefix(&folder));
                rule.applies_to.extend(inside.map(str::to_owned));
            }
        }
        self
    }

    /// The same lenses and rules in a seeded order.
    pub fn shuffled(&self, seed: u64) -> Self {
        let mut random = Random::new(seed, "checklist order");
        let mut lenses = self.lenses.clone();
        random.shuffle(&mut lenses);
        for lens in &mut lenses {
            random.shuffle(&mut lens.rules);
        }
        Self { lenses }
    }
}
