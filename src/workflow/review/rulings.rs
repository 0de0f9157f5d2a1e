//! What a run's judges were asked, and what they ruled.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::input::corpus::Corpus;
use crate::input::pool::Ruling;
use crate::plan::arm::Claim;
use crate::plan::stage::judge;
use crate::plan::stage::judge::Batches;
use crate::plan::stage::judge::controls::{ControlNote, ControlScore};
use crate::record::pooled::JudgeRecord;
use crate::record::run::{Ending, RunRecord, StageRecord};

/// The id of a judging is this and its number. A later one takes faults that a resumed run added.
pub const STAGE_PREFIX: &str = "judge-";

/// The handover of one judging.
#[derive(Default, Serialize, Deserialize)]
pub struct Judging {
    /// Controls included.
    pub batches: Batches,
    /// By path.
    pub controls: BTreeMap<String, ControlNote>,
    /// Copied from earlier runs, so that the run folder stands alone.
    pub reused: Vec<(Claim, Ruling)>,
}

impl Judging {
    pub fn all_of(run: &RunRecord) -> Result<Vec<(&StageRecord, Self)>> {
        let stages = run
            .stages
            .iter()
            .filter(|it| it.id.starts_with(STAGE_PREFIX));
        let read = stages.map(|stage| {
            let judging = Self::deserialize(&stage.handover);
            Ok((
                stage,
                judging.with_context(|| format!("the handover of {} is damaged", stage.id))?,
            ))
        });
        read.collect()
    }

    /// What its judges see: the run's largest corpus, with the notes of the controls.
    pub fn corpus(&self, run: &RunRecord) -> Arc<Corpus> {
        let whole = run
            .largest_trial()
            .map(|it| (*it.corpus).clone())
            .unwrap_or_default();
        let notes = self.controls.iter();
        notes
            .fold(whole, |corpus, (path, note)| {
                corpus.with_text(path, note.text.clone())
            })
            .into()
    }
}

#[derive(Default)]
pub struct Rulings {
    pub reused: Vec<(Claim, Ruling)>,
    /// None at all if the judge failed its controls.
    pub fresh: Vec<(Claim, Ruling)>,
    pub record: Option<JudgeRecord>,
}

impl Rulings {
    pub fn of(run: &RunRecord) -> Result<Self> {
        let Some(model) = run.experiment.source.judge() else {
            return Ok(Self::default());
        };
        let mut all = Self::default();
        let (mut controls, mut agents, mut unanswered) = (ControlScore::default(), Vec::new(), 0);
        let mut earlier_parts = ControlScore::default();
        for (stage, judging) in Judging::all_of(run)? {
            // Each part of an audit numbers its judgings from 1.
            if stage.id.strip_prefix(STAGE_PREFIX) == Some("1") {
                earlier_parts = earlier_parts.joined(std::mem::take(&mut controls));
            }
            let corpus = judging.corpus(run);
            let batches = stage.agents.iter().zip(&judging.batches);
            for (agent, claims) in batches.filter(|(agent, _)| agent.ending == Ending::Replied) {
                for (claim, ruling) in
                    claims
                        .iter()
                        .zip(judge::rulings(&agent.log.finals()?, claims, &corpus))
                {
                    match (
                        claim.first().and_then(|it| judging.controls.get(&it.file)),
                        ruling,
                    ) {
                        (Some(note), ruling) => {
                            controls.add(note.is_true, ruling.map(|it| it.right))
                        }
                        (None, Some(ruling)) => all.fresh.push((claim.clone(), ruling)),
                        (None, None) => unanswered += 1,
                    }
                }
            }
            all.reused.extend(judging.reused);
            agents.extend(stage.agents.iter().cloned());
        }
        let controls = earlier_parts.joined(controls);
        if !controls.is_passed() {
            all.fresh.clear();
        }
        all.record = Some(JudgeRecord {
            model: model.to_owned(),
            controls,
            reused: all.reused.len(),
            unanswered,
            agents,
        });
        Ok(all)
    }
}
