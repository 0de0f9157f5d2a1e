//! Claims that are known to be true or false, which a judge gets among the real ones.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::random::Random;
use crate::base::text;
use crate::input::corpus::Corpus;
use crate::input::finding::{FailureScenario, Finding, Related};
use crate::plan::stage::judge::Batches;

const RULE: &str = "contradiction";
pub const HOLDS: &str =
    "No two statements, in one note or in two, say opposite things about the same subject.";

/// Of each kind in one judging. With this pass mark, a judge that guesses passes 4 times in 100.
const FEWEST: usize = 5;
const PASS_PERCENT: usize = 80;

#[derive(Deserialize)]
struct Controls {
    control: Vec<Control>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Control {
    title: String,
    opening: String,
    middle: String,
    conflicting: String,
    consistent: String,
    claim: String,
}

/// How many there are in a judging of so many batches.
pub fn count(batches: usize) -> usize {
    if batches == 0 {
        0
    } else {
        2 * batches.max(FEWEST)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ControlNote {
    pub text: String,
    pub is_true: bool,
}

/// Adds controls to every batch, and returns their notes by path. No batch is empty.
pub fn mix_in(
    batches: &mut Batches,
    corpus: &Corpus,
    random: &mut Random,
) -> Result<BTreeMap<String, ControlNote>> {
    let mut controls =
        text::parse_toml::<Controls>(include_str!("controls.toml"), "the controls")?.control;
    random.shuffle(&mut controls);
    let mut notes = BTreeMap::new();
    for (index, control) in controls
        .iter()
        .cycle()
        .take(count(batches.len()))
        .enumerate()
    {
        // Each note takes turns at being true and false, and each batch gets both kinds.
        let is_true = (index + index / controls.len()).is_multiple_of(2);
        let position = index / 2 % batches.len();
        let batch = &mut batches[position];
        let beside = &batch[random.below(batch.len())][0].file;
        let path = control.unused_path(beside, |path| {
            corpus.path(path).is_some() || notes.contains_key(path)
        });
        batch.insert(
            random.below(batch.len() + 1),
            vec![control.finding(&path, is_true)],
        );
        notes.insert(
            path,
            ControlNote {
                text: control.note(is_true),
                is_true,
            },
        );
    }
    Ok(notes)
}

impl Control {
    fn last_line(&self, is_true: bool) -> &str {
        if is_true {
            &self.conflicting
        } else {
            &self.consistent
        }
    }

    fn note(&self, is_true: bool) -> String {
        let Self {
            title,
            opening,
            middle,
            ..
        } = self;
        format!(
            "# {title}\n\n{opening}\n\n{middle}\n\n{}\n",
            self.last_line(is_true)
        )
    }

    fn unused_path(&self, beside: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let folder = &beside[..beside.rfind('/').map_or(0, |end| end + 1)];
        let mut stem = format!("{folder}{}", self.title.to_lowercase().replace(' ', "-"));
        while is_taken(&format!("{stem}.md")) {
            stem += "-2";
        }
        stem + ".md"
    }

    fn finding(&self, path: &str, is_true: bool) -> Finding {
        Finding {
            rule: RULE.to_owned(),
            file: path.to_owned(),
            line: 7,
            quote: self.last_line(is_true).trim().to_owned(),
            claim: self.claim.clone(),
            failure_scenario: FailureScenario {
                input: "A reader relies on this line.".to_owned(),
                observed_break: "Line 3 says otherwise.".to_owned(),
            },
            related: vec![Related {
                file: path.to_owned(),
                line: Some(3),
            }],
        }
    }
}

/// How a judge did on the controls that it answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ControlScore {
    pub true_claims: usize,
    pub confirmed: usize,
    pub false_claims: usize,
    pub dismissed: usize,
}

impl ControlScore {
    /// Of two parts or runs. A failure stands alone, since a sum could hide it.
    pub fn joined(self, other: Self) -> Self {
        match (self.is_passed(), other.is_passed()) {
            (false, true) => self,
            (true, false) => other,
            _ => Self {
                true_claims: self.true_claims + other.true_claims,
                confirmed: self.confirmed + other.confirmed,
                false_claims: self.false_claims + other.false_claims,
                dismissed: self.dismissed + other.dismissed,
            },
        }
    }

    /// A control that gets no ruling counts against the judge.
    pub fn add(&mut self, is_true: bool, ruled: Option<bool>) {
        let (claims, right) = match is_true {
            true => (&mut self.true_claims, &mut self.confirmed),
            false => (&mut self.false_claims, &mut self.dismissed),
        };
        *claims += 1;
        *right += usize::from(ruled == Some(is_true));
    }

    /// A judge that has had none has not failed.
    pub fn is_passed(&self) -> bool {
        self.confirmed * 100 >= self.true_claims * PASS_PERCENT
            && self.dismissed * 100 >= self.false_claims * PASS_PERCENT
    }
}
