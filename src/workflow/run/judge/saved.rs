//! A judge's rulings, kept for later runs. They have a file of their own, so that a model's
//! dismissal never hides a finding from an audit that did not ask for that judge.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::input::corpus::Corpus;
use crate::input::pool::{MODEL_LABEL, Ruling};
use crate::input::verdicts::{FindingVerdict, JudgeMark, Ledger, Verdicts};
use crate::plan::arm::Claim;
use crate::workflow::review::{Matcher, verdicts_on};

/// Claims with their rulings, and claims without.
type Sorted = (Vec<(Claim, Ruling)>, Vec<Claim>);

pub struct Saved {
    file: PathBuf,
    model: String,
}

impl Saved {
    pub fn beside(verdicts: &Path, model: &str) -> Self {
        Self {
            file: verdicts.with_extension("judged.toml"),
            model: model.to_owned(),
        }
    }

    fn load(&self) -> Result<Vec<FindingVerdict>> {
        let mut all = Verdicts::load(&self.file)?.all;
        all.retain(|verdict| {
            verdict
                .judge
                .as_ref()
                .is_some_and(|it| it.model == self.model)
        });
        Ok(all)
    }

    /// The claims that this judge has ruled on while their text stands, and the others.
    pub fn sort_out(&self, claims: Vec<Claim>, corpus: &Corpus) -> Result<Sorted> {
        let saved = self.load()?;
        let mut matcher = Matcher::new(&saved, corpus);
        let (mut reused, mut open) = (Vec::new(), Vec::new());
        for claim in claims {
            match matcher
                .on_fault(&claim)
                .and_then(|it| Some((it.right, it.judge.clone()?)))
            {
                Some((
                    right,
                    JudgeMark {
                        harm,
                        reason,
                        quoted,
                        same,
                        ..
                    },
                )) => {
                    reused.push((
                        claim,
                        Ruling {
                            right,
                            harm,
                            reason,
                            evidence: quoted,
                            same,
                        },
                    ));
                }
                None => open.push(claim),
            }
        }
        Ok((reused, open))
    }

    /// Saves the rulings that the file does not hold yet.
    pub fn add(&self, rulings: &[(Claim, Ruling)], corpus: &Corpus) -> Result<()> {
        let saved = self.load()?;
        let mut matcher = Matcher::new(&saved, corpus);
        let new = rulings
            .iter()
            .filter(|(claim, _)| matcher.on_fault(claim).is_none());
        let verdicts = new.flat_map(|(claim, ruling)| {
            let judge = JudgeMark {
                model: self.model.clone(),
                harm: ruling.harm,
                reason: ruling.reason.clone(),
                same: ruling.same.clone(),
                quoted: ruling.evidence.clone(),
            };
            let verdicts = verdicts_on(claim, ruling.right, Some(MODEL_LABEL), corpus);
            verdicts.into_iter().map(move |it| FindingVerdict {
                judge: Some(judge.clone()),
                ..it
            })
        });
        let verdicts: Vec<_> = verdicts.collect();
        match verdicts.is_empty() {
            true => Ok(()),
            false => Ledger::open(&self.file)?.add(&verdicts),
        }
    }
}
