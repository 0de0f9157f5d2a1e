//! `--since`: what changed, which notes it bears on, and which findings touch it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::earlier::Earlier;
use super::gates::{FAILING_CHECK, UNREADABLE_NOTE, is_linted};
use crate::base::path::is_hidden;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::gate;
use crate::input::git::{self, Difference};
use crate::input::passage::Passage;

#[derive(Serialize, Deserialize)]
pub struct Change {
    pub revision: String,
    pub commit: String,
    /// The lines of each changed file that are new, or stand beside removed ones.
    pub lines: BTreeMap<String, BTreeSet<u32>>,
    /// Of those, the new and the edited ones.
    #[serde(default)]
    added: BTreeMap<String, BTreeSet<u32>>,
    #[serde(default)]
    pub removed: BTreeSet<String>,
    /// Changed documents, and those that refer to a changed or removed file.
    affected: BTreeSet<String>,
    /// The affected documents, and those that a changed one refers to.
    pub scope: BTreeSet<String>,
    /// What `lint` finds now and did not find before.
    new_lint: BTreeSet<Finding>,
    /// Documents whose check reaches a changed or removed file, however indirectly.
    #[serde(default)]
    reaching: BTreeSet<String>,
    /// Documents whose check passed before the change.
    #[serde(default)]
    passed_before: BTreeSet<String>,
    #[serde(default)]
    pub settings_changed: bool,
}

impl Change {
    /// Compares the working tree, uncommitted and untracked files included. With `checks`, it
    /// also runs the checks of the earlier commit. It adds to `lint` what only a comparison shows.
    pub fn since(
        revision: &str,
        dir: &Path,
        corpus: &Corpus,
        checklist: &Checklist,
        lint: &mut Vec<Finding>,
        checks: Option<&gate::Options>,
    ) -> Result<Self> {
        let commit = git::base(dir, revision)?;
        let restored = Earlier::load(dir, &commit, corpus)?;
        let earlier = &restored.corpus;
        let differences = differences(dir, &commit, corpus, earlier)?;
        let (mut lines, mut added) = (BTreeMap::new(), BTreeMap::new());
        let mut renamed = HashMap::new();
        for Difference { then, now } in &differences {
            let Some(now) = now else { continue };
            let old = (then.as_ref())
                .filter(|then| !is_new((earlier, then), (corpus, now)))
                .and_then(|then| earlier.text(then));
            let [changed, new] = changed_lines(old.unwrap_or_default(), corpus, now);
            lines.insert(now.clone(), changed);
            added.insert(now.clone(), new);
            renamed.extend(then.as_ref().map(|then| (then, now)));
        }

        let is_affected = |path: &&str| {
            let links = corpus.links_from(path);
            lines.contains_key(*path)
                || links.iter().any(|to| lines.contains_key(to))
                || links != earlier.links_from(path)
        };
        let documents = corpus.documents().chain(corpus.unread_documents());
        let affected: BTreeSet<String> = documents.filter(is_affected).map(Into::into).collect();
        let referred_to = lines.keys().flat_map(|path| corpus.links_from(path));
        let scope = (affected.iter().cloned().chain(referred_to))
            .filter(|path| corpus.document(path).is_some())
            .collect();

        lint.extend(gate::links_to_removed_pages(corpus, earlier));
        let mut old_lint = gate::lint_by(earlier, checklist);
        // A link into a submodule that could not be restored only seems to have been broken.
        for name in restored
            .lost_submodules
            .iter()
            .filter_map(|it| it.file_name())
        {
            let folder = format!("{}/", name.display());
            old_lint.retain(|found| !found.claim.contains(&folder));
        }
        // Taking a comment away brings a finding to light.
        let is_ignored = |corpus: &Corpus, it: &Finding| {
            corpus
                .reason_to_ignore(&it.file, it.line, &it.rule)
                .is_some()
        };
        let mut known = old_lint.iter().counts_by(|found| {
            let file = renamed.get(&found.file).copied().unwrap_or(&found.file);
            (&found.rule, file, &found.claim, is_ignored(earlier, found))
        });
        // Of equal findings, those on lines that did not change are taken for the old ones.
        let is_on_changed_line = |found: &&Finding| {
            (lines.get(&found.file)).is_some_and(|lines| lines.contains(&found.line))
        };
        let new_lint = lint
            .iter()
            .sorted_by_key(is_on_changed_line)
            .filter(|found| {
                let left = known
                    .entry((
                        &found.rule,
                        &found.file,
                        &found.claim,
                        is_ignored(corpus, found),
                    ))
                    .or_default();
                std::mem::replace(left, left.saturating_sub(1)) == 0
            });
        let passed_before = (checks
            .filter(|_| earlier.hash() != corpus.hash() || !lines.is_empty()))
        .map(|options| passing_checks(earlier, options))
        .transpose()?;
        let then = differences.iter().filter_map(|it| it.then.as_deref());
        let mut reaching = checks_reaching(corpus, lines.keys().map(String::as_str));
        reaching.extend(checks_reaching(earlier, then));
        let removed = differences.iter().filter(|it| it.now.is_none());
        Ok(Self {
            removed: removed.filter_map(|it| it.then.clone()).collect(),
            reaching,
            settings_changed: corpus.settings().written != earlier.settings().written,
            passed_before: passed_before.unwrap_or_default(),
            revision: revision.to_owned(),
            new_lint: new_lint.cloned().collect(),
            commit,
            lines,
            added,
            affected,
            scope,
        })
    }

    /// Whether the change can have caused a finding of `lint`, `verify` or `prove`.
    pub fn explains(&self, finding: &Finding, checklist: &Checklist) -> bool {
        let file = &finding.file;
        match &*finding.rule {
            rule if is_linted(rule, checklist) => self.new_lint.contains(finding),
            UNREADABLE_NOTE => self.affected.contains(file),
            FAILING_CHECK if self.passed_before.contains(file) => true,
            _ => self.affected.contains(file) || self.reaching.contains(file),
        }
    }

    /// Whether a finding of a gate was surely not there before the change.
    pub fn brings(&self, finding: &Finding) -> bool {
        let Finding { file, line, .. } = finding;
        match &*finding.rule {
            FAILING_CHECK if self.passed_before.contains(file) => true,
            FAILING_CHECK | UNREADABLE_NOTE => {
                (self.added.get(file)).is_some_and(|it| it.contains(line))
            }
            _ => self.new_lint.contains(finding),
        }
    }

    /// Whether one of the passage's own lines changed.
    pub fn has_changed(&self, passage: &Passage) -> bool {
        meets(&self.lines, passage)
    }

    /// Whether one of the passage's own lines is new or edited.
    pub fn adds(&self, passage: &Passage) -> bool {
        meets(&self.added, passage)
    }

    /// Whether an agent's finding stands in a changed paragraph or cites one.
    pub fn touches(&self, finding: &Finding, corpus: &Corpus) -> bool {
        let is_changed = |file: &str, line: Option<u32>, more: u32| {
            let [first, last] = line.map_or([0, u32::MAX], |line| {
                let [first, last] = corpus.block_at(file, line);
                [first, last.max(line.saturating_add(more))]
            });
            (self.lines.get(file)).is_some_and(|lines| lines.range(first..=last).next().is_some())
        };
        let more = finding.quote.trim().matches('\n').count() as u32;
        is_changed(&finding.file, Some(finding.line), more)
            || (finding.related.iter()).any(|related| is_changed(&related.file, related.line, 0))
    }
}

fn meets(lines: &BTreeMap<String, BTreeSet<u32>>, passage: &Passage) -> bool {
    let more = passage.quote.trim().matches('\n').count() as u32;
    let own = passage.line..=passage.line.saturating_add(more);
    (lines.get(&passage.file)).is_some_and(|lines| lines.range(own).next().is_some())
}

/// A check can read files that nothing names, such as an imported module, so only a run tells.
fn passing_checks(corpus: &Corpus, options: &gate::Options) -> Result<BTreeSet<String>> {
    let checks = gate::verify(corpus, options)?.checks.into_iter();
    let passing = checks.filter(|check| check.status == gate::Status::Pass);
    Ok(passing.map(|check| check.file).collect())
}

/// The documents whose check names one of `files`, or a script or data file that leads to one.
fn checks_reaching<'a>(corpus: &Corpus, files: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let check = |path: &str| corpus.document(path)?.check();
    let mut open = corpus
        .documents()
        .filter(|path| check(path).is_some())
        .collect_vec();
    let mut seen: HashSet<&str> = open.iter().copied().collect();
    let mut named_by: HashMap<&str, Vec<&str>> = HashMap::new();
    while let Some(from) = open.pop() {
        let mut named = corpus.named_in(check(from).or(corpus.text(from)).unwrap_or_default());
        if check(from).is_none() {
            named.extend(
                corpus
                    .links_from(from)
                    .iter()
                    .filter_map(|it| corpus.path(it)),
            );
        }
        for to in named {
            named_by.entry(to).or_default().push(from);
            if corpus.document(to).is_none() && seen.insert(to) {
                open.push(to);
            }
        }
    }
    let mut reaching = BTreeSet::new();
    let mut open = files.filter_map(|path| corpus.path(path)).collect_vec();
    while let Some(to) = open.pop() {
        for from in named_by.remove(to).unwrap_or_default() {
            if check(from).is_some() {
                reaching.insert(from.to_owned());
            } else {
                open.push(from);
            }
        }
    }
    reaching
}

/// Only files of the corpus, and removed ones that could have been.
fn differences(
    dir: &Path,
    commit: &str,
    corpus: &Corpus,
    earlier: &Corpus,
) -> Result<Vec<Difference>> {
    let mut differences = git::differences(dir, commit)?;
    for Difference { then, now } in &mut differences {
        then.take_if(|path| is_hidden(path));
        now.take_if(|path| corpus.path(path).is_none());
    }
    differences.retain(|it| it.then.is_some() || it.now.is_some());
    let known: HashSet<_> = differences.iter().filter_map(|it| it.now.clone()).collect();
    let files = corpus
        .texts()
        .map(|(path, _)| path)
        .chain(corpus.unread_documents());
    // Git names a submodule, and not the files that differ in it.
    let named: HashSet<_> = differences
        .iter()
        .filter_map(|it| it.then.clone())
        .collect();
    let unnamed = files.filter(|path| !known.contains(*path));
    differences.extend(unnamed.filter_map(|path| {
        let then = (!is_new((earlier, path), (corpus, path))).then(|| path.to_owned());
        let differs = then.is_none() || earlier.text(path) != corpus.text(path);
        let now = Some(path.to_owned());
        differs.then_some(Difference { then, now })
    }));
    let removed = (earlier.texts().map(|(path, _)| path))
        .filter(|path| !named.contains(*path) && !dir.join(path).exists());
    differences.extend(removed.map(|path| Difference {
        then: Some(path.to_owned()),
        now: None,
    }));
    Ok(differences)
}

/// Whether a file has joined the corpus or its documents. Git need not see any change in it.
fn is_new((earlier, then): (&Corpus, &str), (corpus, now): (&Corpus, &str)) -> bool {
    earlier.path(then).is_none()
        || (corpus.document(now).is_some() && earlier.document(then).is_none())
}

/// The changed lines, and the added ones among them. Blank lines and white space at the end of a
/// line are no change.
fn changed_lines(old: &str, corpus: &Corpus, path: &str) -> [BTreeSet<u32>; 2] {
    fn filled(text: &str) -> (Vec<u32>, Vec<&str>) {
        let lines = (1..).zip(text.lines().map(str::trim_end));
        lines.filter(|(_, line)| !line.is_empty()).unzip()
    }
    let ((_, old), (numbers, new)) = (filled(old), filled(corpus.text(path).unwrap_or_default()));
    let (mut changed, mut added) = (BTreeSet::new(), BTreeSet::new());
    for edit in capture_diff_slices(Algorithm::Patience, &old, &new) {
        match edit.as_tag_tuple() {
            (DiffTag::Equal, ..) => {}
            (DiffTag::Delete, _, at) => {
                changed.extend(
                    numbers
                        .iter()
                        .take(at.start + 1)
                        .skip(at.start.saturating_sub(1)),
                );
                // A finding of something absent quotes the title.
                changed.extend(corpus.document(path).map(|document| document.title_line()));
            }
            (_, _, at) => added.extend(&numbers[at]),
        }
    }
    changed.extend(&added);
    [changed, added]
}
