//! Runs made by hand, for the tests of merge, score, analysis and report.

use std::sync::Arc;

use crate::input::checklist::{Checklist, builtin_notebook};
use crate::input::corpus::Corpus;
use crate::input::finding::{FailureScenario, Finding, Related};
use crate::input::key::{self, Defect, Judged, Key, Place};
use crate::plan::arm::{Arm, Kind, Task};
use crate::plan::cost::{Tokens, Usage};
use crate::plan::experiment::{Experiment, Purpose, Settings};
use crate::record::run::{AgentRecord, ArmRecord, CallRecord, Ending, RunRecord, TrialRecord};

pub fn checklist() -> Checklist {
    Checklist::load(&[]).unwrap()
}

pub fn finding(rule: &str, file: &str, line: u32) -> Finding {
    Finding {
        rule: rule.into(),
        file: file.into(),
        line,
        quote: "quote".into(),
        claim: "claim".into(),
        failure_scenario: FailureScenario {
            input: "input".into(),
            observed_break: "break".into(),
        },
        related: Vec::new(),
    }
}

pub fn related_to(files: &[&str], finding: Finding) -> Finding {
    let related = files.iter().map(|&file| Related {
        file: file.into(),
        line: None,
    });
    Finding {
        related: related.collect(),
        ..finding
    }
}

pub fn place(file: &str, first: u32, last: u32) -> Place {
    Place {
        file: file.into(),
        lines: Some([first, last]),
    }
}

pub fn defect(id: &str, rule: &str, at: &[Place]) -> Defect {
    Defect {
        id: id.into(),
        rule: rule.into(),
        note: String::new(),
        also: Vec::new(),
        evidence: Vec::new(),
        difficulty: None,
        at: at.to_vec(),
    }
}

/// A verdict on exactly this finding.
pub fn judged(finding: &Finding, label: Option<&str>) -> Judged {
    Judged {
        rule: finding.rule.clone(),
        note: String::new(),
        label: label.map(Into::into),
        at: vec![place(&finding.file, finding.line, finding.line)],
    }
}

/// Findings that hit these defects of the built-in notebook, where 1 to 3 are mechanical.
pub fn hits(numbers: impl IntoIterator<Item = usize>) -> Vec<Finding> {
    let defects = key::builtin().defects;
    let hit = |number: usize| {
        let Defect { rule, at, .. } = &defects[number - 1];
        finding(rule, &at[0].file, at[0].lines.map_or(2, |[first, _]| first))
    };
    numbers.into_iter().map(hit).collect()
}

/// A false positive on a distractor of the built-in notebook, for a `line` of 2 to 5.
pub fn false_alarm(line: u32) -> Finding {
    finding("over-scope", "findings/large-reads.md", line)
}

/// A call of one second, at a dollar for 1,000 tokens.
pub fn call(tokens: u64) -> CallRecord {
    let usd = Some(tokens as f64 / 1000.0);
    let tokens = Tokens {
        input: tokens,
        ..Tokens::default()
    };
    CallRecord {
        usage: Some(Usage {
            tokens,
            ..Usage::default()
        }),
        usd,
        usd_uncached: usd,
        span_ms: Some([0, 1000]),
        ..CallRecord::default()
    }
}

/// An agent with every lens, which replied in one call of 1,000 tokens.
pub fn agent(findings: Vec<Finding>) -> AgentRecord {
    let lenses = checklist()
        .lenses
        .into_iter()
        .map(|lens| lens.name)
        .collect();
    AgentRecord {
        id: String::new(),
        task: Task {
            id: "all".into(),
            lenses,
            ..Task::default()
        },
        ending: Ending::Replied,
        findings,
        bounced: 0,
        rejected: 0,
        seen: None,
        tally: None,
        compactions: 0,
        calls: vec![call(1000)],
        log: Default::default(),
    }
}

pub fn failed(ending: Ending) -> AgentRecord {
    AgentRecord {
        ending,
        ..agent(Vec::new())
    }
}

pub fn arm(kind: Kind, agents: Vec<AgentRecord>) -> ArmRecord {
    let name = format!("{kind:?}").to_lowercase();
    ArmRecord {
        arm: Arm {
            name,
            kind,
            ..Arm::default()
        },
        model: (kind != Kind::Lint).then(|| "compat/scripted".into()),
        gate_findings: Vec::new(),
        agents,
        verifiers: Vec::new(),
        refuted: Default::default(),
    }
}

pub fn solo(findings: Vec<Finding>) -> ArmRecord {
    arm(Kind::Solo, vec![agent(findings)])
}

/// One agent for each lens, in the checklist's order, with the findings under its rules.
pub fn panel(findings: Vec<Finding>) -> ArmRecord {
    let agents = checklist().lenses.into_iter().map(|lens| {
        let mut own = findings.clone();
        own.retain(|found| lens.rules.iter().any(|rule| rule.id == found.rule));
        let task = Task {
            id: lens.name.clone(),
            lenses: vec![lens.name],
            ..Task::default()
        };
        AgentRecord { task, ..agent(own) }
    });
    arm(Kind::Panel, agents.collect())
}

pub fn on_notebook(arms: Vec<ArmRecord>) -> TrialRecord {
    TrialRecord {
        number: 1,
        shared_hash: None,
        seed: 1,
        point: None,
        corpus: Arc::new(builtin_notebook()),
        checklist: Arc::new(checklist()),
        key: Some(Arc::new(key::builtin())),
        identity: crate::input::merge::Identity::RuleAndPlace,
        pool: None,
        dismissed: Default::default(),
        recheck: None,
        arms,
    }
}

/// Solo against a panel on 200 notes that no other seed has. The first 20 hold a defect, and each
/// arm hits so many of those.
pub fn fresh(seed: u64, solo_hits: usize, panel_hits: usize) -> TrialRecord {
    let path = |index| format!("findings/{index:03}-of-{seed}.md");
    let notes = (0..200).map(|index| (path(index), format!("# Note {index} of {seed}\n")));
    let defects = (0..20).map(|index| {
        defect(
            &format!("D{index}"),
            "over-scope",
            &[place(&path(index), 1, 1)],
        )
    });
    let found = |count| {
        (0..count)
            .map(|index| finding("over-scope", &path(index), 1))
            .collect()
    };
    TrialRecord {
        number: seed as u32,
        seed,
        corpus: Arc::new(Corpus::from_texts(notes)),
        key: Some(Arc::new(Key {
            defects: defects.collect(),
            ..Key::default()
        })),
        ..on_notebook(vec![solo(found(solo_hits)), panel(found(panel_hits))])
    }
}

/// Numbers the trials of a plain run, and gives every agent an id.
pub fn run(trials: impl IntoIterator<Item = TrialRecord>) -> RunRecord {
    let mut trials: Vec<_> = trials.into_iter().collect();
    for (number, trial) in (1..).zip(&mut trials) {
        if trial.point.is_none() {
            (trial.number, trial.seed) = (number, number.into());
        }
        for arm in &mut trial.arms {
            for (index, agent) in arm.agents.iter_mut().chain(&mut arm.verifiers).enumerate() {
                agent.id = format!("{number}/{}/{index}", arm.arm.name);
            }
        }
    }
    let arms = trials[0].arms.iter().map(|arm| arm.arm.clone()).collect();
    RunRecord {
        experiment: Experiment {
            arms,
            ..Settings::default().parse(Purpose::Measure).unwrap()
        },
        date: "2026-01-31".into(),
        stages: Vec::new(),
        judge: None,
        trials,
    }
}

/// Ten seeds at each size, where the panel hits 18 defects of 20 and solo as many as given.
pub fn sweep(solo_hits_by_size: &[(usize, usize)]) -> RunRecord {
    run((1..=10).flat_map(|seed| {
        solo_hits_by_size
            .iter()
            .map(move |&(size, solo_hits)| TrialRecord {
                point: Some(crate::plan::experiment::Point::Size(size)),
                ..fresh(seed, solo_hits, 18)
            })
    }))
}

/// The same cases on every run, and no file of failures.
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 128,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
