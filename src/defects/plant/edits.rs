//! A user's own edits, for a user's own rules.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use regex::{Captures, Regex, RegexBuilder};
use serde::Deserialize;

use super::note::{Note, Notes, Span};
use super::site::{Site, overlap};
use super::words::pattern;
use crate::base::random::Random;
use crate::base::text;
use crate::input::checklist::Checklist;
use crate::input::key::Place;

const VERSION: u32 = 1;
/// Each match searches the whole corpus for its evidence, so only so many are tried.
const MAX_MATCHES: usize = 300;
const MAX_WITNESSES: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Edits(Vec<Edit>);

#[derive(Clone, Debug)]
struct Edit {
    /// The file and line, for messages.
    origin: String,
    find: Regex,
    written: Written,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u32,
    edit: Vec<toml::Spanned<Written>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    rule: String,
    find: String,
    replace: String,
    evidence: Option<String>,
    #[serde(default)]
    note: String,
    #[serde(default)]
    also: Vec<String>,
    #[serde(default)]
    within: Within,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Within {
    #[default]
    Prose,
    FrontMatter,
    Anywhere,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(&text::read(path)?, &path.display().to_string())
    }

    pub(super) fn parse(toml: &str, name: &str) -> Result<Self> {
        let file: File = text::parse_versioned_toml(toml, VERSION, name)?;
        let compile = |written: toml::Spanned<Written>| {
            let line = toml[..written.span().start].matches('\n').count() + 1;
            let (origin, written) = (format!("{name}:{line}"), written.into_inner());
            let find = written.check().context(origin.clone())?;
            Ok(Edit {
                origin,
                find,
                written,
            })
        };
        file.edit
            .into_iter()
            .map(compile)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// The sites of each edit. One that has none adds a warning.
    pub(super) fn sites(
        &self,
        notes: &Notes,
        checklist: &Checklist,
        random: &mut Random,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Vec<Site>>> {
        let mut all = Vec::new();
        for edit in &self.0 {
            let origin = &edit.origin;
            for id in std::iter::once(&edit.written.rule).chain(&edit.written.also) {
                ensure!(
                    checklist.rule(id).is_some(),
                    "{origin}: the checklist has no rule `{id}`; name its lens with --lenses"
                );
            }
            let sites = edit
                .sites(notes, checklist, random)
                .context(origin.clone())?;
            if sites.is_empty() {
                warnings.push(format!(
                    "{origin}: this edit fits nowhere; check `find`, `within` and `evidence`"
                ));
            }
            all.push(sites);
        }
        Ok(all)
    }
}

impl Written {
    /// Returns `find`, compiled.
    fn check(&self) -> Result<Regex> {
        let find = compile(&self.find).context("`find` is not a regular expression")?;
        ensure!(!find.is_match(""), "`find` matches empty text");
        for template in std::iter::once(&self.replace).chain(&self.evidence) {
            for group in placeholder().captures_iter(template) {
                let name = &group[1];
                if name != "0" && !find.capture_names().any(|known| known == Some(name)) {
                    bail!("`find` has no group named `{name}`; write one as (?<{name}>…)");
                }
            }
        }
        if let Some(evidence) = &self.evidence {
            compile(&placeholder().replace_all(evidence, "x"))
                .context("`evidence` is not a regular expression")?;
        }
        Ok(find)
    }
}

impl Edit {
    fn sites(
        &self,
        notes: &Notes,
        checklist: &Checklist,
        random: &mut Random,
    ) -> Result<Vec<Site>> {
        let written = &self.written;
        let applies = |note: &&Note| {
            checklist
                .rule(&written.rule)
                .is_some_and(|rule| rule.can_apply_to(note.path))
        };
        let mut matches = Vec::new();
        for note in notes.0.iter().filter(applies) {
            for found in self.find.captures_iter(note.text) {
                let (span, with) = trimmed(
                    note.text,
                    found.get_match().range(),
                    &fill(&written.replace, &found, str::to_owned),
                );
                if (!span.is_empty() || !with.is_empty()) && self.may_edit(note, &span) {
                    matches.push((note, found, span, with));
                }
            }
        }
        random.shuffle(&mut matches);
        let mut searched: HashMap<String, Vec<Place>> = HashMap::new();
        let mut sites = Vec::new();
        for (note, found, span, with) in matches.into_iter().take(MAX_MATCHES) {
            let whole = found.get_match().range();
            let new = fill(&written.replace, &found, str::to_owned);
            let mut site =
                Site::new(&written.rule, note, whole.clone(), &*new).because(&written.note);
            site.changes = vec![(span, with)];
            site.also.clone_from(&written.also);
            if new.trim().is_empty() {
                site.at = vec![note.whole()];
            }
            if let Some(evidence) = &written.evidence {
                let pattern = fill(evidence, &found, regex::escape);
                if !searched.contains_key(&pattern) {
                    searched.insert(pattern.clone(), search(notes, &compile(&pattern)?));
                }
                let others = searched[&pattern]
                    .iter()
                    .filter(|place| !overlap(place, &note.place(&whole)));
                site = site.against(others.take(MAX_WITNESSES).cloned());
                if site.evidence.is_empty() {
                    continue;
                }
            }
            sites.push(site);
        }
        Ok(sites)
    }

    fn may_edit(&self, note: &Note, span: &Span) -> bool {
        let body = note.document.map_or(0, |document| document.body_start);
        match self.written.within {
            // An insertion is judged by the byte before it.
            Within::Prose if span.is_empty() => {
                span.start >= body && note.is_prose(&(span.start.saturating_sub(1)..span.end))
            }
            Within::Prose => note.is_prose(span),
            Within::FrontMatter => span.end < body,
            Within::Anywhere => true,
        }
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    Ok(RegexBuilder::new(pattern).multi_line(true).build()?)
}

fn placeholder() -> &'static Regex {
    pattern!(r"\$\{(\w+)\}")
}

/// Puts the groups of a match in place of each `${name}`. Any other `$` stays as it is.
fn fill(template: &str, found: &Captures, quote: fn(&str) -> String) -> String {
    let value = |group: &Captures| {
        let named = if &group[1] == "0" {
            found.get(0)
        } else {
            found.name(&group[1])
        };
        quote(named.map_or("", |named| named.as_str()))
    };
    placeholder().replace_all(template, value).into_owned()
}

/// A replacement without the start and the end that it leaves as they were.
fn trimmed(text: &str, span: Span, new: &str) -> (Span, String) {
    fn common(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
        a.zip(b)
            .take_while(|(a, b)| a == b)
            .map(|(a, _)| a.len_utf8())
            .sum()
    }
    let old = &text[span.clone()];
    let start = common(old.chars(), new.chars());
    let end = common(old[start..].chars().rev(), new[start..].chars().rev());
    (
        span.start + start..span.end - end,
        new[start..new.len() - end].to_owned(),
    )
}

fn search(notes: &Notes, pattern: &Regex) -> Vec<Place> {
    let places = notes.0.iter().flat_map(|note| {
        let found = pattern
            .find_iter(note.text)
            .filter(|found| !found.is_empty());
        found.map(|found| note.place(&found.range()))
    });
    // One of them may be the edited text itself.
    places.take(MAX_WITNESSES + 1).collect()
}
