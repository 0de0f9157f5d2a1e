//! Reading lens files into a checklist, and refusing those that would mislead a run.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use super::builtin::{DEFAULT_SET, builtin_files, builtin_names};
use super::{Checklist, Lens, Rule, Tier};
use crate::base::path::is_hidden;
use crate::base::text;

const VERSION: u32 = 1;
const MAX_NAME_CHARS: usize = 64;
const MAX_RULES: usize = 1000;

struct LensFile {
    origin: String,
    text: String,
}

/// Where a lens file's parts start.
#[derive(Deserialize)]
struct Outline {
    name: Spanned<String>,
    rule: Vec<RuleOutline>,
}

#[derive(Deserialize)]
struct RuleOutline {
    id: Spanned<String>,
}

impl Checklist {
    /// Each spec is a lens file, a folder of them, or `builtin:NAME`. None means the notebook's.
    pub fn load(specs: &[String]) -> Result<Self> {
        let files = match specs {
            [] => builtin_set(DEFAULT_SET)?,
            _ => specs
                .iter()
                .map(|spec| files_of(spec))
                .flatten_ok()
                .try_collect()?,
        };
        assemble(&files)
    }
}

pub(super) fn is_lens_file(path: &Path) -> bool {
    let hidden = path.file_name().is_some_and(is_hidden);
    !hidden
        && path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("toml"))
}

fn files_of(spec: &str) -> Result<Vec<LensFile>> {
    if let Some(name) = spec.strip_prefix("builtin:") {
        return builtin_set(name);
    }
    let path = Path::new(spec);
    if !path.exists() && builtin_names().iter().any(|name| name == spec) {
        bail!("{spec} does not exist; for the built-in lenses, write builtin:{spec}");
    }
    if !path.is_dir() {
        return Ok(vec![read(path)?]);
    }
    let mut paths: Vec<_> = std::fs::read_dir(path)
        .and_then(|entries| entries.map_ok(|entry| entry.path()).try_collect())
        .with_context(|| format!("cannot read {spec}"))?;
    paths.retain(|path| is_lens_file(path) && !path.is_dir());
    paths.sort();
    ensure!(
        !paths.is_empty(),
        "{spec} holds no lens (*.toml); subfolders are not searched"
    );
    paths.iter().map(|path| read(path)).collect()
}

fn read(path: &Path) -> Result<LensFile> {
    Ok(LensFile {
        origin: path.display().to_string(),
        text: text::read(path)?,
    })
}

fn builtin_set(name: &str) -> Result<Vec<LensFile>> {
    let files = builtin_files(name);
    ensure!(
        !files.is_empty(),
        "there is no builtin:{name}; choose from builtin:{}",
        builtin_names().join(", builtin:")
    );
    let files = files.into_iter().map(|(file, text)| LensFile {
        origin: format!("builtin:{name}/{file}"),
        text,
    });
    Ok(files.collect())
}

fn assemble(files: &[LensFile]) -> Result<Checklist> {
    let mut lenses = Vec::new();
    let (mut lens_names, mut rule_ids) = (HashMap::new(), HashMap::new());
    for LensFile { origin, text } in files {
        let lens: Lens = text::parse_versioned_toml(text, VERSION, origin)?;
        let outline: Outline = text::parse_toml(text, origin)?;
        let place = |name: &Spanned<String>| {
            format!(
                "{origin}:{}",
                text[..name.span().start].matches('\n').count() + 1
            )
        };

        ensure!(!lens.rules.is_empty(), "{origin} has no [[rule]]");
        ensure!(
            rule_ids.len() + lens.rules.len() <= MAX_RULES,
            "{origin}: a checklist holds at most {MAX_RULES} rules"
        );
        claim_name(&mut lens_names, "lens", &lens.name, &place(&outline.name))?;
        for (rule, outline) in lens.rules.iter().zip(&outline.rule) {
            let place = place(&outline.id);
            claim_name(&mut rule_ids, "rule", &rule.id, &place)?;
            check_rule(rule).map_err(|fault| anyhow!("{place}: rule `{}` {fault}", rule.id))?;
        }
        lenses.push(lens);
    }
    Ok(Checklist { lenses })
}

/// Names end up in task ids and file names, and models must copy them exactly.
fn claim_name(
    taken: &mut HashMap<String, String>,
    kind: &str,
    name: &str,
    place: &str,
) -> Result<()> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    ensure!(
        name.len() <= MAX_NAME_CHARS
            && name.starts_with(plain)
            && name.chars().all(|c| plain(c) || c == '-' || c == '_'),
        "{place}: {name:?} cannot name a {kind}; use up to {MAX_NAME_CHARS} lower-case letters, \
         digits, `-` and `_`, starting with a letter or digit"
    );
    if let Some(first) = taken.insert(name.to_owned(), place.to_owned()) {
        bail!("{place}: {kind} `{name}` is already defined at {first}");
    }
    Ok(())
}

fn check_rule(rule: &Rule) -> Result<()> {
    ensure!(
        !rule.holds.trim().is_empty(),
        "has a blank `holds`; say what is true of a clean corpus"
    );
    ensure!(
        !rule.is_stated() || (rule.tier == Tier::Mechanical && !rule.pair),
        "has `require_field` or `forbid`, so it needs `tier = \"mechanical\"` and no `pair`"
    );
    ensure!(
        (rule.require_field.as_ref()).is_none_or(|name| !name.trim().is_empty()),
        "has a blank `require_field`"
    );
    let forbidden = rule
        .forbidden()
        .map_err(|error| anyhow!("has an invalid `forbid`: {error}"))?;
    ensure!(
        forbidden.is_none_or(|pattern| !pattern.is_match("")),
        "has a `forbid` that matches an empty line"
    );
    for start in &rule.applies_to {
        let never_matches = start.trim().is_empty()
            || start.contains(['*', '\\'])
            || ["/", "./", "../"].iter().any(|bad| start.starts_with(bad));
        ensure!(
            !never_matches,
            "has {start:?} in `applies_to`, which takes the start of a path from the corpus root, \
             such as \"findings/\", and no patterns"
        );
    }
    Ok(())
}
