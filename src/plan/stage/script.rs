//! The context experiment's command task: a verifier with shellcheck as its tool.

use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use super::{Inputs, Reading};
use crate::input::corpus::Corpus;
use crate::input::finding::{self, FailureScenario, Finding, schema};
use crate::input::passage::source_line;
use crate::input::recheck::shellcheck::{self, Tally};
use crate::plan::agent::{Brief, Prompt, ToolSet, numbered};
use crate::plan::model::{ReplySchema, ToolCall, ToolSpec};

const SYSTEM: &str = r#"You verify a shell script. Change no file.

Your last message is one JSON object and nothing else:
{"file": "the script's path", "after": the number of problems that shellcheck reports in it now, "exitCode": shellcheck's exit code}
"#;

pub fn brief(file: &str, corpus: &Arc<Corpus>, own_tools: bool) -> Brief {
    let form = Arc::new(schema::object([
        ("file", schema::string()),
        ("after", schema::integer()),
        ("exitCode", schema::integer()),
    ]));
    Brief {
        prompt: Prompt {
            system: SYSTEM.into(),
            shared: format!("# Script\n\n{file}\n").into(),
            task: format!("\n# Task\n\nVerify with shellcheck whether {file} is clean, then reply with the JSON object.\n").into(),
        },
        schema: ReplySchema { portable: form.clone(), tight: form },
        contract: Box::new(|reply| tally_in(reply).map(|_| Vec::new())),
        tools: (!own_tools).then(|| Box::new(ScriptTools(corpus.clone())) as _),
        workspace: corpus.clone(),
        explore: own_tools,
    }
}

fn tally_in(reply: &str) -> Result<Tally, String> {
    Tally::deserialize(finding::parse_object(reply)?).map_err(|error| error.to_string())
}

/// A failing exit code is the verifier's objection, and so a finding.
pub fn read(file: &str, replies: &[String], inputs: Inputs) -> Reading {
    let Some(tally) = replies.iter().find_map(|reply| tally_in(reply).ok()) else {
        return Reading::default();
    };
    let broken = inputs.checklist.rules().filter(|_| tally.exit_code != 0);
    let objections = broken.map(|rule| Finding {
        rule: rule.id.clone(),
        file: file.to_owned(),
        line: 1,
        quote: source_line(inputs.corpus, file, 1).to_owned(),
        claim: format!("The verifier reported exit code {}.", tally.exit_code),
        failure_scenario: FailureScenario {
            input: format!("shellcheck {file}"),
            observed_break: format!("Problems that the verifier counted: {}.", tally.after),
        },
        related: Vec::new(),
    });
    Reading {
        findings: objections.collect(),
        tally: Some(tally),
        ..Reading::default()
    }
}

struct ScriptTools(Arc<Corpus>);

impl ToolSet for ScriptTools {
    fn specs(&self) -> Vec<ToolSpec> {
        let tools = [
            ("read_file", "Shows a file with line numbers."),
            ("shellcheck", "Runs shellcheck on a file."),
        ];
        let spec = |(name, description): (&str, &str)| ToolSpec {
            name: name.to_owned(),
            description: description.to_owned(),
            parameters: json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}),
        };
        tools.map(spec).into()
    }

    fn run(&mut self, call: &ToolCall) -> Result<String, String> {
        let arguments: serde_json::Value =
            serde_json::from_str(&call.arguments).map_err(|error| error.to_string())?;
        let path = arguments["path"]
            .as_str()
            .unwrap_or_default()
            .trim_start_matches("./");
        let text = self.0.text(path).ok_or_else(|| {
            format!(
                "the only file is {}",
                self.0.texts().map(|(path, _)| path).join(", ")
            )
        })?;
        match &*call.name {
            "read_file" => Ok(numbered(text)),
            "shellcheck" => {
                shellcheck::transcript(&self.0, path).map_err(|error| format!("{error:#}"))
            }
            _ => Err("the tools are read_file and shellcheck".to_owned()),
        }
    }
}
