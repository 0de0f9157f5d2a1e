//! A simulated auditor of the built-in notebook, for a scripted Chat Completions server.

use std::path::Path;

use serde_json::{Value, json};

use super::server::{Billed, Received, Response, Server};
use super::{Ran, run_line, shipped};

/// A finding that quotes a line of the built-in notebook.
pub fn finding(rule: &str, file: &str, line: usize) -> Value {
    let text = std::fs::read_to_string(shipped("corpora/notebook").join(file)).unwrap();
    json!({
        "rule": rule, "file": file, "line": line, "quote": text.lines().nth(line - 1).unwrap(),
        "claim": "It is wrong.", "failure_scenario": {"input": "Read it.", "observed_break": "Misled."},
    })
}

/// One finding for each defect of the key.
pub fn defects() -> Vec<Value> {
    let key = std::fs::read_to_string(shipped("answer-keys/notebook.toml")).unwrap();
    let key: Value = toml::from_str(&key).unwrap();
    let at_its_place = |defect: &Value| {
        let place = &defect["at"][0];
        let line = place["lines"][1].as_u64().unwrap_or(2) as usize;
        finding(
            defect["rule"].as_str().unwrap(),
            place["file"].as_str().unwrap(),
            line,
        )
    };
    key["defect"]
        .as_array()
        .unwrap()
        .iter()
        .map(at_its_place)
        .collect()
}

pub fn messages(request: &Received) -> &[Value] {
    request.json["messages"].as_array().unwrap()
}

/// The text of all of a request's messages.
pub fn prompt(request: &Received) -> String {
    let texts = messages(request)
        .iter()
        .map(|message| message["content"].as_str().unwrap_or_default());
    texts.collect::<Vec<_>>().join("\n")
}

/// Those of `findings` whose rule is in the request, and whose file is there to be judged.
pub fn in_task(request: &Received, findings: Vec<Value>) -> Vec<Value> {
    let prompt = prompt(request);
    let judged = prompt.split("# Files for context only").next().unwrap();
    let is_asked = |finding: &Value| {
        let (rule, file) = (
            finding["rule"].as_str().unwrap(),
            finding["file"].as_str().unwrap(),
        );
        prompt.contains(&format!("breach as `{rule}`"))
            && judged.contains(&format!("=== {file} ==="))
    };
    findings.into_iter().filter(is_asked).collect()
}

pub fn says(reply: &Value) -> Response {
    Response::chat(&reply.to_string(), &[], Billed::uncached(1000, 100))
}

pub fn reports(findings: Vec<Value>) -> Response {
    says(&json!({"findings": findings}))
}

pub fn perfect(request: &Received) -> Response {
    reports(in_task(request, defects()))
}

/// `fanaudit COMMAND…` against `server`, into the folder `out`, as JSON.
pub fn against(server: &Server, dir: &Path, command: &str) -> Ran {
    let flags = format!(
        "{command} --model compat/scripted --base-url {} --out out --format json",
        server.url()
    );
    run_line(dir, &flags)
}

#[track_caller]
pub fn arm<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["arms"]
        .as_array()
        .unwrap()
        .iter()
        .find(|arm| arm["name"] == name)
        .unwrap()
}
