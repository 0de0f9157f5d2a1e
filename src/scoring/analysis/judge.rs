//! How a run's judge did: on its controls, against a review, and at what cost.

use serde::Serialize;

use super::{Spend, Unreplied};
use crate::base::number::{percent, plural};
use crate::input::pool::MODEL_LABEL;
use crate::plan::stage::judge::controls::ControlScore;
use crate::record::run::{Ending, RunRecord};
use crate::scoring::stats::{Interval, proportion_interval};

#[derive(Serialize)]
pub struct JudgeSummary<'a> {
    pub model: &'a str,
    pub label: &'static str,
    pub controls: ControlScore,
    /// If not, none of its verdicts from this run is used.
    pub passed: bool,
    pub reused: usize,
    pub unanswered: usize,
    pub agents: usize,
    /// Agents that have not ended with a valid reply.
    pub failed: usize,
    #[serde(skip)]
    pub unreplied: Unreplied,
    pub agreement: Option<Agreement>,
    /// No part of any arm's.
    #[serde(flatten)]
    pub spend: Spend,
}

/// Over the faults that both the judge and `review` ruled on.
#[derive(Clone, Copy, Serialize)]
pub struct Agreement {
    pub checked: usize,
    pub agreed: usize,
    pub interval: Interval,
}

impl<'a> JudgeSummary<'a> {
    pub fn of(run: &'a RunRecord) -> Option<Self> {
        let judge = run.judge.as_ref()?;
        let faults = run.pool()?.faults.iter();
        let agrees: Vec<bool> = faults
            .filter_map(|it| Some(it.reviewed? == it.ruling.as_ref()?.right))
            .collect();
        let (checked, agreed) = (agrees.len(), agrees.iter().filter(|&&it| it).count());
        let unreplied = Unreplied::of(
            judge
                .agents
                .iter()
                .filter(|it| it.ending != Ending::Replied),
        );
        Some(Self {
            model: &judge.model,
            label: MODEL_LABEL,
            controls: judge.controls,
            passed: judge.controls.is_passed(),
            reused: judge.reused,
            unanswered: judge.unanswered,
            agents: judge.agents.len(),
            failed: unreplied.count(),
            unreplied,
            agreement: (checked > 0).then(|| Agreement {
                checked,
                agreed,
                interval: proportion_interval(agreed, checked),
            }),
            spend: Spend::of(&judge.agents),
        })
    }

    pub fn is_complete(&self) -> bool {
        self.passed && self.failed + self.unanswered == 0
    }

    /// What a reader must know of it.
    pub fn sentences(&self) -> Vec<String> {
        let ControlScore {
            true_claims,
            confirmed,
            false_claims,
            dismissed,
        } = self.controls;
        let controls = format!(
            "confirmed {confirmed} of {true_claims} true controls and dismissed {dismissed} of {false_claims} false ones"
        );
        let on_controls = match self.passed {
            true => format!("The judge {controls}."),
            false => format!(
                "The judge failed its controls, so its verdicts are not used: it {controls}."
            ),
        };
        [
            Some(format!(
                "The verdicts of the judge, {}, are {MODEL_LABEL}.",
                self.model
            )),
            (true_claims + false_claims > 0).then_some(on_controls),
            (self.reused > 0)
                .then(|| format!("{} come from earlier runs.", plural(self.reused, "verdict"))),
            (self.failed > 0).then(|| {
                let all = format!("the judge's {}", plural(self.agents, "agent"));
                self.unreplied.clause(&all) + "."
            }),
            (self.unanswered > 0).then(|| {
                format!(
                    "The judge gave no valid verdict on {}.",
                    plural(self.unanswered, "fault")
                )
            }),
            self.agreement.map(Agreement::sentence),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

impl Agreement {
    pub fn sentence(self) -> String {
        format!(
            "The review agreed with the judge on {} of {} (95% interval {} to {}).",
            self.agreed,
            plural(self.checked, "fault"),
            percent(self.interval.low),
            percent(self.interval.high)
        )
    }
}
