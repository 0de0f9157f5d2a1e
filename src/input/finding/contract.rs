//! What makes a finding valid, and why one is bounced.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::reply::{self, Answer, pattern};
use super::{FailureScenario, Finding, Quotes, Related};
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;

pub const MAX_QUOTE_CHARS: usize = 500;

/// A field that every finding has once, however its JSON is broken.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"["'](rule|quote|claim)["']\s*:|(failure_scenario|observed_break)"#)
});
/// The end of a list or an object that began elsewhere.
static STRAY_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^\s*[}\]]"));
static NOTHING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\{\s*["']?findings["']?\s*:\s*(\[\s*\]|null)\s*,?\s*\}"#));

#[derive(Debug, Default)]
pub struct Checked {
    pub valid: Vec<Finding>,
    /// One reason for each invalid finding.
    pub bounced: Vec<String>,
    pub(super) invalid: Vec<Invalid>,
}

/// The sound parts of an invalid finding, by which its correction is known.
#[derive(Debug)]
pub(super) struct Invalid {
    pub rule: Option<String>,
    pub file: Option<String>,
    pub quote: Option<String>,
    pub claim: Option<String>,
}

pub(super) struct Unreadable {
    reason: String,
    /// How many it seems to hold.
    pub findings: usize,
}

/// Sorts a reply's findings into valid and bounced. The error says why it cannot be read.
pub fn check(reply: &str, allowed: &Checklist, corpus: &Corpus) -> Result<Checked, String> {
    read(reply, allowed, corpus).map_err(|unreadable| unreadable.reason)
}

/// As `check`, for a file of findings. It may be a bare list, or have any other fields.
pub fn check_file(text: &str, allowed: &Checklist, corpus: &Corpus) -> Result<Checked, String> {
    let whole = reply::leading_value(text, 0);
    if let Ok((value, length)) = &whole
        && text[*length..].trim().is_empty()
        && let Some(findings) = value.as_array().or(value["findings"].as_array())
    {
        return Ok(sort(findings, allowed, corpus));
    }
    match whole {
        Err(reason) if text.trim_start().starts_with('[') => Err(reason),
        _ => check(text, allowed, corpus),
    }
}

pub(super) fn read(
    reply: &str,
    allowed: &Checklist,
    corpus: &Corpus,
) -> Result<Checked, Unreadable> {
    let unreadable = |reason: &str| Unreadable {
        reason: reason.to_owned(),
        findings: findings_in_unreadable(reply, allowed, corpus),
    };
    let answer = Answer::of(reply).map_err(|reason| unreadable(&reason))?;
    let findings = answer.object["findings"].as_array();
    let findings = findings.ok_or_else(|| unreadable("it has no `findings` list"))?;
    let fields = answer.object.as_object().into_iter().flatten();
    let others = fields.filter(|(name, _)| *name != "findings");
    let others = others
        .map(|(name, value)| format!("{name:?}: {value}"))
        .join("\n");
    let rest = [answer.before, answer.after, &others];
    let is_broken = findings.is_empty() && answer.words().iter().any(|it| STRAY_END.is_match(it));
    if is_broken || rest.iter().any(|words| FIELD.is_match(words)) {
        return Err(unreadable(
            "part of a finding stands outside its `findings` list",
        ));
    }
    if findings.is_empty()
        && (answer.is_inside_a_sentence() || rest.into_iter().any(reply::declines))
    {
        return Err(Unreadable {
            reason: "the words around its empty list leave open whether the audit was done; \
                     if it was not, say so and give no JSON"
                .to_owned(),
            findings: 0,
        });
    }
    Ok(sort(findings, allowed, corpus))
}

/// Broken JSON, or prose that names a rule or a file, is taken to hold at least one. Those in its
/// thinking count if it has no others, since no answer withdrew them.
fn findings_in_unreadable(reply: &str, allowed: &Checklist, corpus: &Corpus) -> usize {
    let text = NOTHING.replace_all(reply::after_thinking(reply).unwrap_or(reply), "");
    let by_fields = |text: &str| {
        let fields = FIELD.find_iter(text).map(|field| field.as_str());
        fields.counts().into_values().max()
    };
    let mut words = text.split(|c: char| c.is_whitespace() || "`'\"*,;:()[]".contains(c));
    let is_name = |word: &str| {
        let word = word.trim_end_matches('.');
        allowed.rule(word).is_some() || file_named(word, corpus).is_some()
    };
    let may_hold_one = text.contains('{') || text.contains("\":") || words.any(is_name);
    (by_fields(&text).or_else(|| by_fields(reply))).unwrap_or(usize::from(may_hold_one))
}

fn sort(findings: &[Value], allowed: &Checklist, corpus: &Corpus) -> Checked {
    let mut quotes = Quotes::new(corpus);
    let mut checked = Checked::default();
    for (number, raw) in (1..).zip(findings) {
        match validate(raw, allowed, corpus, &mut quotes) {
            Ok(finding) => checked.valid.push(finding),
            Err(reason) => {
                let field = |name| words(raw, name).ok();
                let rule = field("rule").and_then(|id| allowed.rule(id.trim()));
                let file = field("file").and_then(|path| file_named(path, corpus));
                checked.bounced.push(format!("finding {number}: {reason}"));
                checked.invalid.push(Invalid {
                    rule: rule.map(|rule| rule.id.clone()),
                    file: file.map(Into::into),
                    quote: field("quote").map(Into::into),
                    claim: field("claim").map(Into::into),
                });
            }
        }
    }
    checked
}

fn validate(
    raw: &Value,
    allowed: &Checklist,
    corpus: &Corpus,
    quotes: &mut Quotes,
) -> Result<Finding, String> {
    let rule = words(raw, "rule")?.trim();
    let file = words(raw, "file")?.trim();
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
    let file = file_named(file, corpus)
        .ok_or_else(|| format!("the file `{file}` is not in the corpus"))?;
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
            let file = file_named(entry["file"].as_str()?, corpus)?;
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

/// The text file that `written` names, which may start with `./` or have Windows' separators.
fn file_named<'a>(written: &str, corpus: &'a Corpus) -> Option<&'a str> {
    let find = |path: &str| {
        let path = corpus.path(path.trim().trim_start_matches("./"));
        path.filter(|path| corpus.text(path).is_some())
    };
    find(written).or_else(|| find(&written.replace('\\', "/")))
}

/// Also written as `"3"` or `3.0`.
fn line(object: &Value) -> Option<u32> {
    let line = &object["line"];
    let number = line.as_f64().or_else(|| line.as_str()?.parse().ok())?;
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::json;

    use super::*;

    pub fn setting() -> (Checklist, Corpus) {
        let lens = "version = 1\nname = 'scope'\n[[rule]]\nid = 'over-scope'\nholds = 'x'";
        let text = format!("# Title\n\nscope: general\n{}\n", "x".repeat(600));
        (
            Checklist {
                lenses: vec![toml::from_str(lens).unwrap()],
            },
            Corpus::from_texts(["a.md", "b/c.md"].map(|path| (path.to_owned(), text.clone()))),
        )
    }

    pub fn finding(change: Value) -> Value {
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

    pub fn reply(findings: &[Value]) -> String {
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
            "{\"findings\": [{\"claim\": \"c\"</think>\n}]\n{\"findings\": []}\n}",
            r#"I cannot audit this. I will not reply {"findings": []}"#,
            r#"Je ne répondrai pas {"findings": []}"#,
            "I was unable to open the files.\n```json\n{\"findings\": []}\n```",
            r#"{"findings": [], "error": "I can’t read these files."}"#,
            r#"<think>{"findings": []}</think>"#,
            r#"{"findings": [{"rule": "x"}], "findings": []}"#,
            r#"{"findings": [], "issues": [{"rule": "x"}]}"#,
            r#"{"findings": []}, {"rule": "x"}]}"#,
            "```json\n{\"findings\": []}\n```\n```json\n{\"findings\": [1]}\n```",
        ] {
            assert!(check(text, &checklist, &corpus).is_err(), "{text}");
        }
    }

    #[test]
    fn a_clean_bill_may_have_words_around_it() {
        let (checklist, corpus) = setting();
        for text in [
            "I read every note and no rule is broken.\n\n```json\n{\"findings\": []}\n```\nThat is all.",
            r#"Here is the result: {"findings": []}"#,
            r#"```json {"findings": [], "summary": "Clean."} ```"#,
            r#"<think>I cannot be sure of {"findings": [{"rule": "x"}]}</think>{"findings": []}"#,
        ] {
            assert!(check(text, &checklist, &corpus).is_ok(), "{text}");
        }
    }

    #[test]
    fn a_file_may_be_a_bare_list_and_spell_paths_as_windows_does() {
        let (checklist, corpus) = setting();
        let list = json!([".\\a.md", "b\\c.md"].map(|file| finding(json!({"file": file}))));
        let checked = check_file(&format!("\n{list:#}\n"), &checklist, &corpus).unwrap();
        let files = checked.valid.iter().map(|it| &it.file).collect_vec();
        assert_eq!(files, ["a.md", "b/c.md"]);
        let broken = check_file("[\n{\"rule\": \"x\"},\n]", &checklist, &corpus);
        assert!(broken.unwrap_err().contains("trailing comma at line 3"));
    }
}
