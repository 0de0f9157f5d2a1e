//! A user's mechanical rules, which a lens states as data.

use anyhow::{Result, bail};
use rayon::prelude::*;
use regex::Regex;

use super::lint::{BUILT_IN_RULES, clip, finding_at, lint};
use crate::input::checklist::{Checklist, Rule, Tier};
use crate::input::corpus::{Corpus, Document};
use crate::input::finding::Finding;

/// What `lint` finds, and the breaches of the checklist's stated rules, in order of file and line.
pub fn lint_by(corpus: &Corpus, checklist: &Checklist) -> Vec<Finding> {
    let mut findings = lint(corpus);
    let paths: Vec<_> = corpus.documents().collect();
    for rule in checklist.rules().filter(|rule| rule.is_stated()) {
        let forbidden = rule.forbidden().ok().flatten();
        let applying = paths.par_iter().filter(|path| rule.can_apply_to(path));
        findings.par_extend(applying.flat_map_iter(|path| {
            let text = corpus.text(path).unwrap_or_default();
            let missing = corpus
                .document(path)
                .and_then(|it| missing_field(rule, path, text, it));
            let matches = forbidden
                .iter()
                .flat_map(|pattern| matches(rule, pattern, path, text));
            missing.into_iter().chain(matches).collect::<Vec<_>>()
        }));
    }
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    findings
}

/// Without an agent, such a rule would pass unchecked.
pub fn refuse_unstated_rules(checklist: &Checklist) -> Result<()> {
    let is_unstated = |rule: &&Rule| {
        rule.tier == Tier::Mechanical && !rule.is_stated() && !BUILT_IN_RULES.contains(&&*rule.id)
    };
    if let Some(rule) = checklist.rules().find(is_unstated) {
        bail!(
            "rule `{}` is mechanical, but lint cannot decide it; give it `require_field` or \
             `forbid`, or make it semantic and leave it to a model",
            rule.id
        );
    }
    Ok(())
}

fn missing_field(rule: &Rule, path: &str, text: &str, document: &Document) -> Option<Finding> {
    let name = rule.require_field.as_deref()?;
    let (line, claim) = match document.field(name) {
        None => (
            document.title_line(),
            format!("The front matter has no `{name}`."),
        ),
        Some(field) if field.is_blank(text) => (field.lines[0], format!("`{name}` is empty.")),
        Some(_) => return None,
    };
    let scenario = [
        &*format!("A reader or a tool looks for `{name}`."),
        &broken(rule),
    ];
    Some(finding_at(&rule.id, path, text, line, &claim, scenario))
}

/// The first match on each line.
fn matches(rule: &Rule, pattern: &Regex, path: &str, text: &str) -> Vec<Finding> {
    let found = (1..).zip(text.lines()).filter_map(|(number, line)| {
        let words = clip(pattern.find(line)?.as_str());
        let claim = format!("`{words}` is forbidden here.");
        let scenario = ["A reader comes to this line.", &broken(rule)];
        let whole = finding_at(&rule.id, path, line, 1, &claim, scenario);
        let quote = if words.is_empty() {
            whole.quote.clone()
        } else {
            words.to_owned()
        };
        Some(Finding {
            line: number,
            quote,
            ..whole
        })
    });
    found.collect()
}

fn broken(rule: &Rule) -> String {
    format!("It breaks the rule: {}", rule.holds.trim())
}
