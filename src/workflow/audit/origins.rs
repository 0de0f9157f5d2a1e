//! Who looks after the faulty notes, and when their lines last changed. Both are saved in the run
//! folder, so that it reports the same anywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::AuditResult;
use crate::base::file::write_whole;
use crate::base::text;
use crate::input::corpus::Corpus;
use crate::input::git::Blame;
use crate::record::folder::Folder;
use crate::report::work::Origins;

const FILE: &str = "origins.json";
const VERSION: u32 = 1;
/// Git takes a moment for each file. Those with the worst faults come first.
const MOST_DATED_FILES: usize = 200;
/// In the order in which GitHub looks.
const CODEOWNERS: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
const MOST_OWNER_RULES: usize = 10_000;

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    version: u32,
    origins: T,
}

/// Of an audit's parts together. Empty for an audit that saved none.
pub fn load(folders: &[PathBuf]) -> Result<Origins> {
    let mut all = Origins::default();
    for path in (folders.iter().map(|it| it.join(FILE))).filter(|it| it.exists()) {
        let part = text::read_versioned_json::<Saved<Origins>>(&path, VERSION)?.origins;
        all.owners.extend(part.owners);
        for (file, dates) in part.changed {
            all.changed.entry(file).or_default().extend(dates);
        }
    }
    Ok(all)
}

pub fn gather_and_save(result: &AuditResult, folder: &Path) -> Result<Origins> {
    let experiment = Folder::open(folder)?.1.located_experiment(folder)?;
    let Some(dir) = experiment.source.root() else {
        return Ok(Origins::default());
    };
    let (list, corpus) = (result.work_list(), &*result.trial.corpus);
    let mut lines = BTreeMap::<&str, BTreeSet<u32>>::new();
    for side in list.faults.iter().flat_map(|fault| list.sides(fault)) {
        if lines.len() < MOST_DATED_FILES || lines.contains_key(side.file) {
            lines.entry(side.file).or_default().extend(side.line);
        }
    }
    let blame = Blame::of(dir);
    let changed = lines.into_par_iter().filter_map(|(file, lines)| {
        let dates = blame.as_ref()?.last_changed(file, corpus.text(file)?);
        let wanted = dates.into_iter().filter(|(line, _)| lines.contains(line));
        Some((file.to_owned(), wanted.collect()))
    });
    let rules = owner_rules(blame.as_ref().map_or(dir, |it| &it.top));
    let files = result.findings.iter().map(|it| &it.finding.file).unique();
    let owners = files.map(|file| {
        let by_rule = || owners_by_rule(&rules, &format!("{}{file}", result.terms.prefix));
        (
            file.clone(),
            owners_in_note(corpus, file).unwrap_or_else(by_rule),
        )
    });
    let origins = Origins {
        changed: changed.collect(),
        owners: owners.collect(),
    };
    let saved = Saved {
        version: VERSION,
        origins: &origins,
    };
    write_whole(&folder.join(FILE), &serde_json::to_string(&saved)?)?;
    Ok(origins)
}

/// From the first field such as `owner`, `owners`, `owner_slack` or `maintainer`.
fn owners_in_note(corpus: &Corpus, file: &str) -> Option<Vec<String>> {
    let named = corpus.document(file)?.fields.iter().filter(|field| {
        let name = field.name.to_lowercase();
        let word = name.split(['_', '-']).next().unwrap_or_default();
        matches!(word.trim_end_matches('s'), "owner" | "maintainer")
    });
    let mut owners = named.map(|field| {
        let values = field.values.iter().map(|it| it.text.trim().to_owned());
        values.filter(|it| !it.is_empty()).collect_vec()
    });
    owners.find(|it| !it.is_empty())
}

struct OwnerRule {
    pattern: Gitignore,
    /// Unlike in a .gitignore, `docs/*` stops at the folder's own files.
    covers_folders: bool,
    owners: Vec<String>,
}

fn owner_rules(top: &Path) -> Vec<OwnerRule> {
    // A link could lead to any file of the machine, whose words would be shown as owners.
    let is_plain = |path: &PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_file());
    let path = CODEOWNERS.iter().map(|it| top.join(it)).find(is_plain);
    match path.map(|path| text::read(&path)) {
        Some(Ok(text)) => parse(&text),
        Some(Err(error)) => {
            text::warn(&format!("no owners are taken from CODEOWNERS: {error:#}"));
            Vec::new()
        }
        None => Vec::new(),
    }
}

/// Passes over a line that is no rule, as GitHub does.
fn parse(text: &str) -> Vec<OwnerRule> {
    let rule = |line: &str| {
        let line = line.replace("\\ ", "?");
        let mut words = line
            .split_whitespace()
            .take_while(|it| !it.starts_with('#'));
        let pattern = words.next().filter(|it| !it.starts_with(['!', '[']))?;
        Some(OwnerRule {
            pattern: GitignoreBuilder::new("")
                .add_line(None, pattern)
                .ok()?
                .build()
                .ok()?,
            covers_folders: !pattern.ends_with("/*"),
            owners: words.map(str::to_owned).collect(),
        })
    };
    text.lines()
        .filter_map(rule)
        .take(MOST_OWNER_RULES)
        .collect()
}

/// The last rule that matches decides.
fn owners_by_rule(rules: &[OwnerRule], path: &str) -> Vec<String> {
    let matches = |rule: &&OwnerRule| match rule.covers_folders {
        true => rule
            .pattern
            .matched_path_or_any_parents(path, false)
            .is_ignore(),
        false => rule.pattern.matched(path, false).is_ignore(),
    };
    (rules.iter().rfind(matches)).map_or(Vec::new(), |rule| rule.owners.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_rule_names_the_owners() {
        let rules = parse(
            "# Owners\r\n* @all\r\n\r\n*.md @writers @editors # both\n/ops/ @ops\nguide/* @guides\n\
             /ops/old\nmy\\ notes/ @me\n",
        );
        for (path, owners) in [
            ("a.txt", "@all"),
            ("x/a.md", "@writers @editors"),
            ("ops/deep/a.md", "@ops"),
            ("x/ops/a.txt", "@all"),
            ("guide/a.md", "@guides"),
            ("guide/deep/a.txt", "@all"),
            ("ops/old/a.md", ""),
            ("my notes/a.md", "@me"),
        ] {
            assert_eq!(owners_by_rule(&rules, path).join(" "), owners, "{path}");
        }
    }
}
