//! A judged pool as a partial key.

use itertools::Itertools;

use super::{Defect, Judged, Key, Place, REVIEW_LABEL};
use crate::input::finding::Finding;
use crate::input::pool::{Fault, FaultStatus, MODEL_LABEL};

impl Key {
    /// Each confirmed fault is a defect at the lines of its findings, and each dismissed one is
    /// dismissed there.
    pub fn of_faults<'a>(faults: impl IntoIterator<Item = &'a Fault>) -> Self {
        let mut key = Self {
            partial: true,
            real_faults: true,
            ..Self::default()
        };
        for fault in faults {
            let (shown, rules) = (
                &fault.findings[0],
                fault.findings.iter().map(|it| &it.rule).unique(),
            );
            let at = fault.findings.iter().map(place).unique().collect_vec();
            match fault.status() {
                FaultStatus::Confirmed => key.defects.push(Defect {
                    id: fault.id.clone(),
                    rule: shown.rule.clone(),
                    note: shown.claim.clone(),
                    also: rules.skip(1).cloned().collect(),
                    evidence: (shown.related.iter().take(1).map(|it| it.file.clone())).collect(),
                    difficulty: None,
                    at,
                }),
                FaultStatus::Dismissed => key.dismissed.extend(rules.map(|rule| {
                    Judged {
                        rule: rule.clone(),
                        note: shown.claim.clone(),
                        label: Some(
                            fault
                                .reviewed
                                .map_or(MODEL_LABEL, |_| REVIEW_LABEL)
                                .to_owned(),
                        ),
                        at: at.clone(),
                    }
                })),
                FaultStatus::Unjudged => {}
            }
        }
        key
    }
}

fn place(finding: &Finding) -> Place {
    Place {
        file: finding.file.clone(),
        lines: Some([finding.line, finding.line]),
    }
}
