//! The three mechanical rules.

use std::collections::HashSet;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::input::corpus::{Corpus, Document, Link, Selection, Target};
use crate::input::finding::{FailureScenario, Finding};

pub const BUILT_IN_RULES: [&str; 3] = ["dangling-link", "missing-check", "orphan-experiment"];
/// The rule that a `Problem` breaks.
pub const UNREADABLE_NOTE: &str = "unreadable-note";

/// Well inside the finding contract's 500.
const MAX_QUOTE_CHARS: usize = 300;

/// A part of a document that could not be read, and so was not linted.
#[derive(Debug, Serialize)]
pub struct Problem {
    pub file: String,
    pub line: u32,
    pub message: String,
}

/// A link that only a site's build can follow, or that the settings ignore.
#[derive(Debug, Serialize)]
pub struct Unchecked<'a> {
    pub file: &'a str,
    pub line: u32,
    pub target: &'a str,
}

pub fn unchecked_links<'a>(corpus: &'a Corpus, selection: &Selection) -> Vec<Unchecked<'a>> {
    // This spares a folder of plain Markdown a second pass over its links.
    if corpus.is_plain() {
        return Vec::new();
    }
    let documents = parse_all(corpus).into_par_iter();
    let chosen = documents.filter(|(file, _)| selection.holds(file));
    let unchecked = chosen.flat_map_iter(|(file, document)| {
        let is_unchecked =
            move |link: &&Link| matches!(corpus.resolve(file, link), Target::Unchecked(_));
        let links = document.links.iter().filter(is_unchecked);
        links.map(move |link| Unchecked {
            file,
            line: link.line,
            target: &link.target,
        })
    });
    unchecked.collect()
}

/// Findings in order of file and line.
pub fn lint(corpus: &Corpus) -> Vec<Finding> {
    let documents = parse_all(corpus);
    let derived = derived_from(corpus, &documents);
    let per_document = documents.par_iter().flat_map_iter(|&(path, document)| {
        let text = corpus.text(path).unwrap_or_default();
        let links = document.links.iter();
        let mut findings: Vec<_> = links
            .filter_map(|link| dangling_link(corpus, path, text, link))
            .collect();
        if corpus.is_finding_note(path) {
            findings.extend(missing_check(path, text, document));
        }
        if corpus.is_experiment(path) && !derived.contains(path) {
            findings.push(orphan_experiment(path, text, document));
        }
        findings.sort_by_key(|finding| finding.line);
        findings.dedup();
        findings
    });
    per_document.collect()
}

/// Where naming a page makes it, only an earlier state shows that a link has lost its page.
pub fn links_to_removed_pages(corpus: &Corpus, earlier: &Corpus) -> Vec<Finding> {
    let per_document = parse_all(corpus).into_iter().flat_map(|(path, document)| {
        let text = corpus.text(path).unwrap_or_default();
        let links = document.links.iter();
        let lost = links.filter(move |link| corpus.has_lost_its_page(path, link, earlier));
        let why = "The change removed or renamed the page of that name, so an empty one opens.";
        lost.map(move |link| broken_link(path, text, link, why.to_owned()))
    });
    per_document.dedup().collect()
}

pub fn problems(corpus: &Corpus) -> Vec<Problem> {
    let unread = corpus.unread_documents().map(|path| Problem {
        file: path.to_owned(),
        line: 1,
        message: format!("{}, so it was not linted", corpus.why_unread(path)),
    });
    let unparsed = corpus.documents().filter_map(|path| {
        let problem = corpus.document(path)?.problem.as_ref()?;
        Some(Problem {
            file: path.to_owned(),
            line: problem.line,
            message: problem.message.clone(),
        })
    });
    unread.chain(unparsed).collect()
}

/// One line per finding, for an agent's prompt.
pub fn lint_summary(findings: &[Finding]) -> String {
    if findings.is_empty() {
        return "lint found nothing.\n".to_owned();
    }
    let line = |f: &Finding| format!("{}:{}: {}: {}\n", f.file, f.line, f.rule, f.claim);
    findings.iter().map(line).collect()
}

fn parse_all(corpus: &Corpus) -> Vec<(&str, &Document)> {
    let paths: Vec<_> = corpus.documents().collect();
    let parsed = paths.into_par_iter();
    parsed
        .filter_map(|path| Some((path, corpus.document(path)?)))
        .collect()
}

/// The files that some finding note derives from.
fn derived_from<'a>(corpus: &'a Corpus, documents: &[(&'a str, &Document)]) -> HashSet<&'a str> {
    let mut derived = HashSet::new();
    let mut words_in_invalid_yaml = HashSet::new();
    for &(path, document) in documents {
        if !corpus.is_finding_note(path) {
            continue;
        }
        let links = document.links.iter();
        let references = links.filter(|link| link.field == Some("derived-from"));
        derived.extend(references.filter_map(|link| corpus.resolve(path, link).file()));
        if document.problem.is_some() {
            let yaml = &corpus.text(path).unwrap_or_default()[..document.body_start];
            words_in_invalid_yaml.extend(stems(yaml));
        }
    }
    // One slip in a note's YAML is reported once, not again as an orphan.
    if !words_in_invalid_yaml.is_empty() {
        let is_named = |path: &&str| {
            let stem = stems(path).last();
            stem.is_some_and(|stem| words_in_invalid_yaml.contains(stem))
        };
        derived.extend(documents.iter().map(|(path, _)| *path).filter(is_named));
    }
    derived
}

fn stems(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "/[],'\"|#".contains(c));
    words.map(|word| word.trim_end_matches(".md"))
}

fn dangling_link(corpus: &Corpus, path: &str, text: &str, link: &Link) -> Option<Finding> {
    let mut observed_break = match corpus.resolve(path, link) {
        Target::Missing if corpus.must_resolve(path, link) => {
            match corpus.folder_for_stem(path, link) {
                Some(folder) => format!(
                    "No other note in {folder} has that name; a note elsewhere needs its path."
                ),
                None if link.field.is_some() => "No other file has that name.".to_owned(),
                None if corpus.makes_its_page(path, link) => {
                    "An empty page opens, which nothing else names.".to_owned()
                }
                None if corpus.site().is_some() => {
                    "The site has no such page, file or label.".to_owned()
                }
                None => "No file has that name.".to_owned(),
            }
        }
        Target::NoAnchor(file) => format!("{file} has no such heading or anchor."),
        Target::NoAnchorElsewhere => "That page has no such heading or anchor.".to_owned(),
        _ => return None,
    };
    if let Some(meant) = corpus.probably_meant(path, link) {
        observed_break += &format!(" Is `{}` meant?", clip(&meant));
    }
    Some(broken_link(path, text, link, observed_break))
}

fn broken_link(path: &str, text: &str, link: &Link, observed_break: String) -> Finding {
    let target = clip(&link.target);
    let written = text.get(link.span.clone()).unwrap_or_default();
    let written = clip(written.lines().next().unwrap_or_default());
    Finding {
        rule: "dangling-link".to_owned(),
        file: path.to_owned(),
        line: link.line,
        quote: written.to_owned(),
        claim: match link.field {
            Some(field) => format!("`{field}` names `{target}`, which does not exist."),
            None => format!("The link to `{target}` leads nowhere."),
        },
        failure_scenario: FailureScenario {
            input: format!("A reader follows `{target}`."),
            observed_break,
        },
        related: Vec::new(),
    }
}

fn missing_check(path: &str, text: &str, document: &Document) -> Option<Finding> {
    if document.check().is_some() || document.problem.is_some() {
        return None;
    }
    let (line, claim) = match document.field("check") {
        None => (document.title_line(), "The finding note has no `check`."),
        Some(field) if field.is_collection => (
            field.lines[0],
            "YAML reads this `check` as a list or mapping, not a command; put it in quotes.",
        ),
        Some(field) => (field.lines[0], "The finding note's `check` is empty."),
    };
    let scenario = [
        "The evidence changes, and someone runs `fanaudit verify`.",
        "The note is skipped, so nothing shows whether its claim still holds.",
    ];
    Some(finding_at(
        "missing-check",
        path,
        text,
        line,
        claim,
        scenario,
    ))
}

fn orphan_experiment(path: &str, text: &str, document: &Document) -> Finding {
    let claim = "No finding note derives from this experiment.";
    let scenario = [
        "A reader looks for what this experiment showed.",
        "No note in findings/ names it under `derived-from`.",
    ];
    let line = document.title_line();
    finding_at("orphan-experiment", path, text, line, claim, scenario)
}

/// A finding that quotes a whole line. A blank file has nothing to quote, so its name stands in.
pub(super) fn finding_at(
    rule: &str,
    path: &str,
    text: &str,
    line: u32,
    claim: &str,
    [input, observed_break]: [&str; 2],
) -> Finding {
    let quote = text.lines().nth(line as usize - 1).map(clip);
    Finding {
        rule: rule.to_owned(),
        file: path.to_owned(),
        line,
        quote: quote.filter(|q| !q.is_empty()).unwrap_or(path).to_owned(),
        claim: claim.to_owned(),
        failure_scenario: FailureScenario {
            input: input.to_owned(),
            observed_break: observed_break.to_owned(),
        },
        related: Vec::new(),
    }
}

pub(super) fn clip(text: &str) -> &str {
    let text = text.trim();
    let end = text.char_indices().nth(MAX_QUOTE_CHARS);
    end.map_or(text, |(end, _)| &text[..end])
}
