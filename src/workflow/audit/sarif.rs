//! An audit as SARIF 2.1.0. Suppressed findings are left out, since not every viewer hides them.

use std::collections::HashMap;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::gates;
use super::levels::Level;
use super::result::{AuditResult, Status};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

impl AuditResult<'_> {
    pub fn to_sarif(&self) -> Value {
        let of_lenses = self
            .trial
            .checklist
            .rules()
            .map(|rule| (&*rule.id, rule.holds.trim()));
        let rules = of_lenses
            .chain(gates::RULES)
            .chain([gates::FALSE_GREEN_CHECK])
            .unique_by(|&(id, _)| id)
            .collect_vec();
        let name = |level| match level {
            Level::Fail => "error",
            Level::Warn => "warning",
        };
        let mut seen = HashMap::new();
        let results = self.findings.iter().map(|item| {
            let (finding, scenario) = (item.finding, &item.finding.failure_scenario);
            let occurrence = seen.entry(&item.fingerprint).and_modify(|it| *it += 1).or_insert(1);
            let related = (1..).zip(&finding.related).map(|(id, related)| {
                json!({"id": id, "physicalLocation": self.place(&related.file, related.line)})
            });
            json!({
                "ruleId": finding.rule,
                "ruleIndex": rules.iter().position(|(id, _)| *id == finding.rule),
                "level": name(item.level),
                "message": message(&format!("{} {} {}", finding.claim, scenario.input, scenario.observed_break)),
                "locations": [{"physicalLocation": self.place(&finding.file, Some(finding.line))}],
                "relatedLocations": related.collect_vec(),
                "partialFingerprints": {"fanaudit/v1": format!("{}:{occurrence}", item.fingerprint)},
            })
        });
        let results = results.collect_vec();
        let rules = rules.iter().map(|(id, holds)| {
            json!({
                "id": id,
                "shortDescription": message(&id.replace('-', " ")),
                "fullDescription": message(holds),
                "help": message(&format!("Required: {holds}")),
                "defaultConfiguration": {"level": name(Level::of(id, &self.terms.warned))},
            })
        });
        let is_complete = self.status != Status::Incomplete;
        let notices = (self.gaps().into_iter().map(|gap| ("warning", gap)))
            .chain([(if is_complete { "note" } else { "error" }, self.result())])
            .map(|(level, text)| json!({"level": level, "message": message(&text)}));
        json!({
            "$schema": SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "fanaudit",
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": rules.collect_vec(),
                }},
                "invocations": [{
                    "executionSuccessful": is_complete,
                    "toolExecutionNotifications": notices.collect_vec(),
                }],
                "results": results,
            }],
        })
    }

    fn place(&self, file: &str, line: Option<u32>) -> Value {
        let mut place = json!({"artifactLocation": artifact(&self.terms.prefix, file)});
        if let Some(line) = line.filter(|&line| line > 0) {
            place["region"] = json!({"startLine": line});
        }
        place
    }
}

/// `prefix` is that of the corpus in its repository.
pub fn artifact(prefix: &str, file: &str) -> Value {
    let uri = utf8_percent_encode(&format!("{prefix}{file}"), ESCAPED_IN_PATHS).to_string();
    json!({"uri": uri, "uriBaseId": "%SRCROOT%"})
}

/// Text in which a viewer finds no placeholder and no link.
pub fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]");
    }
    json!({"text": text})
}
