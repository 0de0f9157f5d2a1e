//! The command-shaped task: a fix that put a shellcheck directive where it breaks the parse.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::{Case, Recheck, Tally, shellcheck, still_broken};
use crate::engine::provider::{ReplySchema, ToolCall, ToolSpec};
use crate::input::checklist::{Checklist, Lens, Rule, Tier};
use crate::input::corpus::Corpus;
use crate::input::finding::{self, FailureScenario, Finding, Settled, schema};
use crate::input::key::Key;
use crate::plan::agent::{Brief, Prompt, ToolSet, numbered};

const FILE: &str = "rotate-logs.sh";
const RULE: &str = "shellcheck-clean";
const BEFORE: &str = include_str!("rotate-logs.txt");
const EDITS: [(&str, &str); 2] = [
    ("mkdir -p $archive", "mkdir -p \"$archive\""),
    ("  pack)\n", "  # shellcheck disable=SC2086\n  pack)\n"),
];

const SYSTEM: &str = r#"You verify a shell script. Change no file.

Your last message is one JSON object and nothing else:
{"file": "the script's path", "after": the number of problems that shellcheck reports in it now, "exitCode": shellcheck's exit code}
"#;

pub fn case() -> Result<Case> {
    let after = EDITS
        .iter()
        .fold(BEFORE.to_owned(), |text, (from, to)| text.replace(from, to));
    let mut recheck = Recheck::new(FILE, "clear its shellcheck warnings", BEFORE, &after);
    let corpus = Corpus::from_texts([(FILE.to_owned(), after)]);
    let truth = shellcheck::tally(&corpus, FILE)?;
    recheck.truth = Some(truth);
    let key = match truth.exit_code {
        0 => Key::default(),
        _ => still_broken(
            "directive",
            RULE,
            "A directive before a case pattern breaks the parse.",
            &[FILE],
            &corpus,
        ),
    };
    let rule = Rule {
        id: RULE.to_owned(),
        holds: "shellcheck exits 0 on the script.".to_owned(),
        hint: String::new(),
        tier: Tier::Semantic,
        applies_to: Vec::new(),
        pair: false,
    };
    let lens = Lens {
        version: 1,
        name: "shell".to_owned(),
        about: String::new(),
        hint: String::new(),
        rules: vec![rule],
    };
    Ok(Case {
        corpus,
        checklist: Checklist { lenses: vec![lens] },
        key,
        recheck,
    })
}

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
        contract: Box::new(|reply| read(reply).map(|_| Vec::new())),
        tools: (!own_tools).then(|| Box::new(ScriptTools(corpus.clone())) as _),
        workspace: corpus.clone(),
        explore: own_tools,
    }
}

fn read(reply: &str) -> Result<Tally, String> {
    Tally::deserialize(finding::parse_object(reply)?).map_err(|error| error.to_string())
}

/// What shellcheck said in one trial, and what each policy's verifier said that it said.
#[derive(Clone, Debug)]
pub struct Tallies {
    pub truth: Tally,
    pub reported: BTreeMap<String, Tally>,
}

impl Tallies {
    /// Notes a verifier's figures. A failing exit code is its objection, and so a finding.
    pub fn settle(&mut self, arm: &str, replies: &[String], corpus: &Corpus) -> Settled {
        let Some(tally) = replies.iter().find_map(|reply| read(reply).ok()) else {
            return Settled::default();
        };
        self.reported.insert(arm.to_owned(), tally);
        let objection = (tally.exit_code != 0).then(|| Finding {
            rule: RULE.to_owned(),
            file: FILE.to_owned(),
            line: 1,
            quote: corpus
                .text(FILE)
                .and_then(|text| text.lines().next())
                .unwrap_or_default()
                .to_owned(),
            claim: format!("The verifier reported exit code {}.", tally.exit_code),
            failure_scenario: FailureScenario {
                input: format!("shellcheck {FILE}"),
                observed_break: format!("Problems that the verifier counted: {}.", tally.after),
            },
            related: Vec::new(),
        });
        Settled {
            findings: objection.into_iter().collect(),
            ..Settled::default()
        }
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
        let text = self
            .0
            .text(path)
            .ok_or(format!("the only file is {FILE}"))?;
        match &*call.name {
            "read_file" => Ok(numbered(text)),
            "shellcheck" => {
                shellcheck::transcript(&self.0, path).map_err(|error| format!("{error:#}"))
            }
            _ => Err("the tools are read_file and shellcheck".to_owned()),
        }
    }
}
