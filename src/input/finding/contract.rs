//! What makes a finding valid, and why one is bounced.

use itertools::Itertools;
use serde_json::Value;

use super::{FailureScenario, Finding, Quotes, Related};
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;

pub const MAX_QUOTE_CHARS: usize = 500;

#[derive(Debug, Default)]
pub struct Checked {
    pub valid: Vec<Finding>,
    /// One reason for each invalid finding.
    pub bounced: Vec<String>,
}

/// The JSON object in a reply, which may stand in a code fence or between sentences.
pub fn parse_object(reply: &str) -> Result<Value, String> {
    between_outer_braces(reply).or_else(|reason| in_only_fence(reply).ok_or(reason))
}

/// Sentences around the fence may have braces of their own, as when they quote a shell command.
fn in_only_fence(reply: &str) -> Option<Value> {
    let fenced = reply.split("```json\n").skip(1).exactly_one().ok()?;
    serde_json::from_str(fenced.split_once("\n```")?.0).ok()
}

fn between_outer_braces(reply: &str) -> Result<Value, String> {
    let start = reply.find('{').ok_or("it holds no JSON object")?;
    let end = reply
        .rfind('}')
        .filter(|&end| end > start)
        .map_or(reply.len(), |end| end + 1);
    // Leading blank lines keep the parser's line numbers true to the whole reply.
    let padded = "\n".repeat(reply[..start].matches('\n').count()) + &reply[start..end];
    serde_json::from_str(&padded).map_err(|error| format!("it is not valid JSON: {error}"))
}

/// Sorts a reply's findings into valid and bounced. The error says why it cannot be parsed.
pub fn check(reply: &str, allowed: &Checklist, corpus: &Corpus) -> Result<Checked, String> {
    let object = parse_object(reply)?;
    let findings = object["findings"]
        .as_array()
        .ok_or("it has no `findings` list")?;
    let mut quotes = Quotes::new(corpus);
    let mut checked = Checked::default();
    for (index, raw) in findings.iter().enumerate() {
        match validate(raw, allowed, corpus, &mut quotes) {
            Ok(finding) => checked.valid.push(finding),
            Err(reason) => checked
                .bounced
                .push(format!("finding {}: {reason}", index + 1)),
        }
    }
    Ok(checked)
}

/// What an agent's reply and its retry add up to.
#[derive(Debug, Default, PartialEq)]
pub struct Settled {
    pub findings: Vec<Finding>,
    pub bounced: usize,
    pub rejected: usize,
}

/// A bounced finding is rejected unless the retry brings a new valid one in its place, so an agent
/// cannot clear its count by saying nothing.
pub fn settle<'a>(
    replies: impl IntoIterator<Item = &'a str>,
    allowed: &Checklist,
    corpus: &Corpus,
) -> Settled {
    let mut parsed = replies
        .into_iter()
        .filter_map(|reply| check(reply, allowed, corpus).ok());
    let Checked {
        valid: mut findings,
        bounced,
    } = parsed.next().unwrap_or_default();
    let retry = parsed.next().unwrap_or_default();
    let first: std::collections::HashSet<Finding> = findings.iter().cloned().collect();
    let kept = findings.len();
    findings.extend(
        retry
            .valid
            .into_iter()
            .filter(|finding| !first.contains(finding)),
    );
    let unmended = bounced.len().saturating_sub(findings.len() - kept);
    Settled {
        findings,
        bounced: bounced.len(),
        rejected: unmended.max(retry.bounced.len()),
    }
}

fn validate(
    raw: &Value,
    allowed: &Checklist,
    corpus: &Corpus,
    quotes: &mut Quotes,
) -> Result<Finding, String> {
    let rule = words(raw, "rule")?.trim();
    let file = path(raw)?;
    let line = line(raw).ok_or("`line` is missing or not a line number")?;
    let quote = words(raw, "quote")?;
    let claim = words(raw, "claim")?.to_owned();
    let scenario = &raw["failure_scenario"];
    let in_scenario = |reason| format!("in `failure_scenario`, {reason}");
    let failure_scenario = FailureScenario {
        input: words(scenario, "input").map_err(in_scenario)?.to_owned(),
        observed_break: words(scenario, "observed_break")
            .map_err(in_scenario)?
            .to_owned(),
    };
    if allowed.rule(rule).is_none() {
        return Err(format!("the rule `{rule}` is not in this task"));
    }
    if corpus.text(file).is_none() {
        return Err(format!("the file `{file}` is not in the corpus"));
    }
    if quote.chars().count() > MAX_QUOTE_CHARS {
        return Err(format!("the quote is over {MAX_QUOTE_CHARS} characters"));
    }
    let line = quotes
        .locate(file, line, quote)
        .ok_or_else(|| format!("the quote is not in `{file}`; copy it exactly"))?;
    Ok(Finding {
        rule: rule.to_owned(),
        file: file.to_owned(),
        line,
        quote: quote.to_owned(),
        claim,
        failure_scenario,
        related: related(raw, corpus),
    })
}

/// A related file that does not exist, such as a dangling link's target, is dropped.
fn related(raw: &Value, corpus: &Corpus) -> Vec<Related> {
    let entries = raw["related"].as_array().into_iter().flatten();
    entries
        .filter_map(|entry| {
            let file = path(entry)
                .ok()
                .filter(|file| corpus.text(file).is_some())?;
            Some(Related {
                file: file.to_owned(),
                line: line(entry).filter(|&line| line > 0),
            })
        })
        .collect()
}

fn words<'a>(object: &'a Value, field: &str) -> Result<&'a str, String> {
    let text = object[field]
        .as_str()
        .filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| format!("`{field}` is missing or blank"))
}

fn path(object: &Value) -> Result<&str, String> {
    Ok(words(object, "file")?.trim().trim_start_matches("./"))
}

/// Also written as `"3"` or `3.0`.
fn line(object: &Value) -> Option<u32> {
    let line = &object["line"];
    let number = line.as_f64().or_else(|| line.as_str()?.parse().ok())?;
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn setting() -> (Checklist, Corpus) {
        let lens = "version = 1\nname = 'scope'\n[[rule]]\nid = 'over-scope'\nholds = 'x'";
        let text = format!("# Title\n\nscope: general\n{}\n", "x".repeat(600));
        (
            Checklist {
                lenses: vec![toml::from_str(lens).unwrap()],
            },
            Corpus::from_texts([("a.md".to_owned(), text)]),
        )
    }

    fn finding(change: Value) -> Value {
        let mut finding = json!({
            "rule": "over-scope", "file": "a.md", "line": 1, "quote": "scope:  general",
            "claim": "One laptop.", "failure_scenario": {"input": "i", "observed_break": "b"},
        });
        finding
            .as_object_mut()
            .unwrap()
            .extend(change.as_object().unwrap().clone());
        finding
    }

    fn reply(findings: &[Value]) -> String {
        json!({ "findings": findings }).to_string()
    }

    #[test]
    fn a_fenced_reply_is_read_and_its_line_corrected() {
        let (checklist, corpus) = setting();
        let related = json!({"related": [{"file": "gone.md"}, {"file": "./a.md", "line": 1}]});
        let text = format!(
            "It runs `awk '{{print}}'`:\n```json\n{}\n```",
            reply(&[finding(related)])
        );
        let valid = check(&text, &checklist, &corpus).unwrap().valid;
        assert_eq!(valid[0].line, 3);
        assert_eq!(
            valid[0].related,
            [Related {
                file: "a.md".into(),
                line: Some(1)
            }]
        );
    }

    #[test]
    fn a_line_may_be_written_as_text_or_with_a_point() {
        assert_eq!(
            [json!("3"), json!(3.0)].map(|it| line(&json!({"line": it}))),
            [Some(3); 2]
        );
    }

    #[test]
    fn each_breach_of_the_contract_bounces_with_its_reason() {
        let (checklist, corpus) = setting();
        for (change, reason) in [
            (json!({"claim": " "}), "`claim` is missing or blank"),
            (json!({"line": null}), "`line` is missing"),
            (json!({"line": 2.5}), "not a line number"),
            (json!({"line": -1}), "not a line number"),
            (
                json!({"failure_scenario": {"input": "i"}}),
                "`observed_break` is missing",
            ),
            (json!({"rule": "other"}), "not in this task"),
            (json!({"file": "../key.toml"}), "not in the corpus"),
            (json!({"quote": "scope: local"}), "not in `a.md`"),
            (json!({"quote": "x".repeat(501)}), "over 500"),
        ] {
            let text = reply(&[finding(change), finding(json!({"quote": "x".repeat(500)}))]);
            let checked = check(&text, &checklist, &corpus).unwrap();
            assert_eq!((checked.valid.len(), checked.bounced.len()), (1, 1));
            assert!(checked.bounced[0].contains(reason), "{checked:?}");
        }
    }

    #[test]
    fn an_unparsable_reply_is_never_a_clean_bill() {
        let (checklist, corpus) = setting();
        for text in [
            "",
            "No findings.",
            "{}",
            r#"{"findings": null}"#,
            r#"{"findings": [{"rule": "x"}, {"ru"#,
            r#"Not {"findings": []} but {"findings": [1]}"#,
            "} {",
            "```json\n{\"findings\": []}\n```\n```json\n{\"findings\": [1]}\n```",
        ] {
            assert!(check(text, &checklist, &corpus).is_err(), "{text}");
        }
    }

    #[test]
    fn a_retry_adds_to_the_valid_findings_and_the_rest_is_rejected() {
        let (checklist, corpus) = setting();
        let (good, bad) = (finding(json!({})), finding(json!({"quote": "absent"})));
        let mended = finding(json!({"quote": "Title"}));
        let first = reply(&[good.clone(), bad.clone()]);
        let counts = |retry: &str| {
            let settled = settle([&*first, retry], &checklist, &corpus);
            (settled.findings.len(), settled.bounced, settled.rejected)
        };
        assert_eq!(counts(&reply(&[good.clone(), mended])), (2, 1, 0));
        assert_eq!(counts(&reply(&[bad])), (1, 1, 1));
        assert_eq!(counts(&reply(&[good])), (1, 1, 1));
        assert_eq!(counts("sorry"), (1, 1, 1));
    }
}
