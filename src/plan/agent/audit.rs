//! Briefing auditors.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Access, Brief, Conditions, Prompt, Toolbox, excerpts, prompt};
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::{self, Finding, schema};
use crate::input::gate;
use crate::plan::arm::{Shard, Task};
use crate::plan::model::ReplySchema;

/// The output of `lint` and `verify`, taken once for all arms of a trial.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gates {
    pub lint: Vec<Finding>,
    /// Each note with its line of `verify` output. `None` when checks were not run.
    pub verify: Option<Vec<(String, String)>>,
}

impl Gates {
    fn lint_output(&self, shard: &Shard) -> String {
        let findings = self
            .lint
            .iter()
            .filter(|finding| shard.judge.contains(&finding.file));
        gate::lint_summary(&findings.cloned().collect_vec())
    }

    fn verify_output(&self, shard: &Shard) -> String {
        let Some(lines) = &self.verify else {
            return "Checks were not run.\n".to_owned();
        };
        let lines = lines.iter().filter(|(file, _)| shard.judge.contains(file));
        let output: String = lines.map(|(_, line)| format!("{line}\n")).collect();
        if output.is_empty() {
            "No note has a check.\n".to_owned()
        } else {
            output
        }
    }
}

/// What the agents of one arm that work on the same documents have in common.
pub struct SharedBrief {
    corpus: Arc<Corpus>,
    visible: Arc<Corpus>,
    system: Arc<str>,
    shared: Arc<str>,
    tools: Option<Toolbox>,
    explore: bool,
    max_findings: Option<usize>,
}

impl SharedBrief {
    pub fn new(corpus: &Arc<Corpus>, shard: Option<&Shard>, conditions: Conditions) -> Self {
        let Conditions {
            gates,
            access,
            own_tools,
            limits,
            ..
        } = conditions;
        let visible = match shard {
            None => corpus.clone(),
            Some(shard) => {
                let whole = (shard.files())
                    .filter_map(|path| Some((path.into(), corpus.text(path)?.into())));
                let in_part: Vec<_> = (shard.excerpts.each(corpus))
                    .map(|excerpt| (excerpt.path.into(), excerpt.blanked()))
                    .collect();
                Arc::new(Corpus::from_texts(whole.chain(in_part)))
            }
        };
        let is_part = shard.is_some();
        let shard = shard.map_or_else(|| Cow::Owned(Shard::whole(corpus)), Cow::Borrowed);
        let (lint, verify) = (gates.lint_output(&shard), gates.verify_output(&shard));
        let gate_output = format!("\n# Output of lint\n\n{lint}\n# Output of verify\n\n{verify}");
        let explore = access == Access::Tools && own_tools;
        let (shared, tools) = match access {
            Access::Inline => (inline(corpus, &shard, is_part) + &gate_output, None),
            Access::Tools if explore => {
                let how = "The corpus is the folder that you were given. Read it with your tools.";
                (explored(how, &shard, is_part) + &gate_output, None)
            }
            Access::Tools => {
                let how = format!(
                    "Explore the corpus with your tools. You have {} turns, your last message \
                     included, and may make several calls in each.",
                    limits.max_turns
                );
                let tools = Toolbox::new(visible.clone(), lint, verify, limits.window);
                (explored(&how, &shard, is_part), Some(tools))
            }
        };
        Self {
            corpus: corpus.clone(),
            visible,
            system: [prompt::AUDITOR, prompt::FINDINGS_FORMAT].concat().into(),
            shared: shared.into(),
            tools,
            explore,
            max_findings: limits.max_findings,
        }
    }

    pub fn brief(&self, task: &Task, checklist: &Checklist, stance: Option<&str>) -> Brief {
        let allowed = task.checklist(checklist);
        let stance = stance
            .map(|stance| format!("\n{stance}\n"))
            .unwrap_or_default();
        let cap = self
            .max_findings
            .map(|most| format!("\nReport at most {most} for each rule.\n"));
        let cap = cap.unwrap_or_default();
        let text = format!(
            "{}{stance}{cap}{}\nAudit the documents against these rules, then reply with the JSON object.\n",
            prompt::rules(&allowed),
            prompt::found_so_far(task.claims.iter().flatten())
        );
        self.brief_with(text, allowed)
    }

    fn brief_with(&self, text: String, allowed: Checklist) -> Brief {
        let rules = allowed.rules().map(|rule| &*rule.id).collect_vec();
        let schema = ReplySchema {
            portable: schema::portable().into(),
            tight: schema::tight(&rules, &self.visible, self.max_findings).into(),
        };
        let corpus = self.corpus.clone();
        Brief {
            prompt: Prompt {
                system: self.system.clone(),
                shared: self.shared.clone(),
                task: text.into(),
            },
            schema,
            contract: Box::new(move |reply| Ok(finding::check(reply, &allowed, &corpus)?.bounced)),
            tools: self.tools.clone().map(|tools| Box::new(tools) as _),
            workspace: self.visible.clone(),
            explore: self.explore,
        }
    }
}

/// The whole corpus inline, with no gate output, and one file to judge.
pub fn audit_of_one_file(file: &str, corpus: &Arc<Corpus>, checklist: &Checklist) -> Brief {
    let shared = SharedBrief {
        corpus: corpus.clone(),
        visible: corpus.clone(),
        system: [prompt::AUDITOR, prompt::FINDINGS_FORMAT].concat().into(),
        shared: inline(corpus, &Shard::whole(corpus), false).into(),
        tools: None,
        explore: false,
        max_findings: None,
    };
    let rules = prompt::rules(checklist);
    let text = format!(
        "{rules}\nVerify whether {file} keeps to these rules, then reply with the JSON object.\n"
    );
    shared.brief_with(text, checklist.clone())
}

const PART: &str = "You see part of a larger corpus, so a file that you cannot see may still exist \
                    and may still refer to these.";

fn inline(corpus: &Corpus, shard: &Shard, is_part: bool) -> String {
    if !is_part {
        return format!("# Corpus\n{}", prompt::files(corpus, shard.files()));
    }
    format!(
        "{PART}\n\n# Documents to judge\n{}{}{}",
        prompt::files(corpus, shard.judge.iter().map(String::as_str)),
        excerpts::CONTEXT_HEADING,
        excerpts::context(corpus, shard),
    )
}

fn explored(how: &str, shard: &Shard, is_part: bool) -> String {
    let scope = match is_part {
        true => format!(
            "{PART} Judge these documents; other files are context:\n{}",
            shard.judge.iter().join("\n")
        ),
        false => format!("Judge all of its {} documents.", shard.judge.len()),
    };
    let in_part = match shard.excerpts.is_empty() {
        true => String::new(),
        false => format!(
            "\nThese files are excerpts, with their other lines left blank, so what they seem to \
             lack may still be there:\n{}\n",
            shard.excerpts.files().join("\n")
        ),
    };
    format!("# Corpus\n\n{how} {scope}\n{in_part}")
}
