//! An audit in words: its result, what was read and what was not, and its faults.

use itertools::Itertools;

use super::levels::Level;
use super::result::{AuditResult, Status, Suppression};
use crate::input::corpus::Settings;
use crate::record::run::Ending;
use crate::report::number::{dollars_of, plural, total_tokens};
use crate::report::table::Tone;
use crate::report::work::{Fault, Weight, WorkList};

/// JSON output lists every file.
const MAX_FILES_NAMED: usize = 10;

impl AuditResult<'_> {
    pub fn work_list(&self) -> WorkList<'_> {
        let faults = self.findings.iter().map(|item| {
            let weight = match item.group {
                Some(_) => Weight::of(item.harm),
                None => Weight::Mechanical,
            };
            Fault::new(item.finding, item.level == Level::Fail, weight)
        });
        let notes = [
            self.reading(),
            self.judging(),
            self.gaps(),
            self.not_shown(),
            self.fixed(),
        ];
        WorkList {
            corpus: &self.trial.corpus,
            prefix: &self.terms.prefix,
            result: self.result(),
            tone: match self.status {
                Status::Passed | Status::Recorded => Tone::Good,
                Status::Incomplete => Tone::Mixed,
                Status::Failed => Tone::Bad,
            },
            notes: notes.concat(),
            faults: Fault::arranged(faults),
            origins: &self.origins,
        }
    }

    fn fixed(&self) -> Vec<String> {
        let entries = self.baseline_fixed.iter();
        let entries = entries
            .map(|it| format!("{} ({})", it.file, it.rule))
            .unique()
            .collect_vec();
        let named = listed(&entries.iter().map(String::as_str).collect_vec());
        let line = match self.terms.prune_baseline {
            Some(_) => format!("Fixed, and taken out of the baseline: {named}."),
            None => format!("Fixed, and still in the baseline until --prune-baseline: {named}."),
        };
        Vec::from_iter((!entries.is_empty()).then_some(line))
    }

    fn reading(&self) -> Vec<String> {
        let (coverage, agents, arm) = (&self.coverage, &self.agents, &self.arms[0]);
        let documents = plural(coverage.documents, "document");
        let mut lines = Vec::new();
        if let Some(since) = &self.since {
            lines.push(format!(
                "Since {}: {} changed; {} out of scope.",
                since.revision,
                plural(since.changed.len(), "file"),
                plural(coverage.out_of_scope, "document")
            ));
        } else if coverage.out_of_scope > 0 {
            lines.push(format!(
                "Out of scope: {}, outside the given paths or every rule's `applies_to`.",
                plural(coverage.out_of_scope, "document")
            ));
        }
        if agents.total == 0 {
            lines.push(format!("Linted {documents}; no model was asked."));
            return lines;
        }
        let verb = if coverage.observed {
            "read"
        } else {
            "was given"
        };
        lines.push(format!(
            "Linted {documents}; {} on {} {verb} {} of them in {}.",
            arm.name,
            arm.models.iter().join(", "),
            coverage.read.len(),
            plural(coverage.shards, "shard")
        ));
        lines.push(format!(
            "{} of {} replied, {} from an earlier audit. Tokens: {}. Cost: {}.",
            agents.replied,
            plural(agents.total, "agent"),
            agents.reused,
            total_tokens(&arm.spend),
            dollars_of(&arm.spend, arm.spend.usd)
        ));
        lines
    }

    fn judging(&self) -> Vec<String> {
        let Some(judge) = self.judge else {
            return Vec::new();
        };
        let (tokens, usd) = (
            total_tokens(&judge.spend),
            dollars_of(&judge.spend, judge.spend.usd),
        );
        [
            judge.sentences(),
            vec![format!("The judge's tokens: {tokens}. Its cost: {usd}.")],
        ]
        .concat()
    }

    /// Everything that the audit could not see.
    pub(super) fn gaps(&self) -> Vec<String> {
        let coverage = &self.coverage;
        let by_reason = coverage
            .not_read
            .iter()
            .map(|it| (&it.reason, it.file))
            .into_group_map();
        let mut lines = (by_reason.into_iter().sorted())
            .map(|(reason, files)| format!("Not read ({reason}): {}.", listed(&files)))
            .collect_vec();
        lines.extend(
            coverage
                .notices
                .iter()
                .map(|notice| format!("Loading {notice}.")),
        );
        if self
            .since
            .as_ref()
            .is_some_and(|since| since.settings_changed)
        {
            lines.push(format!(
                "{} changed, and it decides what is audited and what fails; review it.",
                Settings::FILE
            ));
        }
        if !coverage.excluded.is_empty() {
            let paths = coverage.excluded.iter().map(String::as_str).collect_vec();
            lines.push(format!("Excluded: {}.", listed(&paths)));
        }
        if coverage.links_not_checked > 0 {
            lines.push(format!(
                "Not checked: {}, ignored or left to the site's build.",
                plural(coverage.links_not_checked, "link")
            ));
        }
        if !coverage.without_all_links.is_empty() {
            let files = listed(&coverage.without_all_links);
            lines.push(format!(
                "Read without some of the files that they link to: {files}."
            ));
        }
        let pairs = &coverage.pairs;
        let is_divided = coverage.shards > 1 || coverage.out_of_scope > 0;
        if self.part.is_some() {
            let others = plural(coverage.in_other_parts, "document");
            lines.push(format!(
                "Left to other parts: {others}; `fanaudit report` joins the parts."
            ));
        } else if is_divided && pairs.never_compared + pairs.compared_in_part > 0 {
            lines.push(format!(
                "Pairs of notes: {} compared, {} by excerpts only, and {} not compared, so a \
                 conflict between those would be missed.",
                pairs.compared, pairs.compared_in_part, pairs.never_compared
            ));
        }
        let verifiers = self.trial.arms[0].verifiers.iter();
        for verifier in verifiers.filter(|it| it.ending != Ending::Replied) {
            let findings = verifier.task.claims.len();
            let reason = verifier.ending.label();
            let line = || {
                format!(
                    "Not verified (agent {reason}): {}.",
                    plural(findings, "finding")
                )
            };
            lines.extend((findings > 0).then(line));
        }
        if !coverage.observed {
            lines.push("Which files the agents opened is not known.".to_owned());
        }
        let corpus = &self.trial.corpus;
        let checks = corpus
            .documents()
            .filter_map(|path| corpus.document(path)?.check())
            .count();
        if checks > 0 && !coverage.checks_run {
            lines.push(format!(
                "Not run: {}; --run-checks runs them.",
                plural(checks, "check")
            ));
        }
        lines
    }

    fn not_shown(&self) -> Vec<String> {
        let suppressed = |why| {
            self.suppressed
                .iter()
                .filter(|it| it.suppressed == Some(why))
                .count()
        };
        let counts = [
            (suppressed(Suppression::Baseline), "in the baseline"),
            (
                suppressed(Suppression::Dismissed),
                if self.judge.is_some() {
                    "dismissed by the judge or in review"
                } else {
                    "dismissed in review"
                },
            ),
            (suppressed(Suppression::OutsideChange), "outside the change"),
            (
                suppressed(Suppression::OutsidePaths),
                "outside the given paths",
            ),
            (suppressed(Suppression::Ignored), "ignored by comments"),
            (self.removed, "outvoted or refuted"),
            (self.arms[0].counts.rejected, "rejected as invalid"),
        ];
        let parts = counts.iter().filter(|(count, _)| *count > 0);
        let parts = parts
            .map(|(count, why)| format!("{count} {why}"))
            .join(", ");
        Vec::from_iter((!parts.is_empty()).then(|| format!("Findings not shown: {parts}.")))
    }

    pub(super) fn result(&self) -> String {
        let failing = self
            .findings
            .iter()
            .filter(|item| item.level == Level::Fail)
            .count();
        let found = match (failing, self.findings.len() - failing) {
            (0, 0) if self.suppressed.is_empty() => "no findings".to_owned(),
            (0, 0) => "no new findings".to_owned(),
            (0, warnings) => plural(warnings, "warning"),
            (_, 0) => plural(failing, "finding"),
            (_, warnings) => format!(
                "{} and {}",
                plural(failing, "finding"),
                plural(warnings, "warning")
            ),
        };
        let (all_replied, unopened) = (
            self.agents.replied == self.agents.total,
            self.coverage.unopened(),
        );
        let audit = self.part.map_or("Audit".to_owned(), |part| {
            format!("Part {}/{} of the audit", part.index, part.count)
        });
        let left_out = plural(self.coverage.in_other_parts, "document");
        match self.status {
            Status::Passed => format!("{audit} complete: passed with {found}."),
            Status::Failed => format!("{audit} complete: failed with {found}."),
            Status::Incomplete if !self.missing_parts.is_empty() => format!(
                "Audit INCOMPLETE: part {} not given, so {left_out} not read; {found} so far.",
                self.missing_parts.iter().join(", ")
            ),
            Status::Incomplete if self.part.is_none() && self.coverage.in_other_parts > 0 => {
                format!(
                    "Audit INCOMPLETE: the parts divided the notes differently, and left out {left_out}; \
                 run them with one release and one price file."
                )
            }
            Status::Recorded => format!("Audit complete: baseline written with {found}."),
            Status::Incomplete if all_replied && unopened > 0 => format!(
                "Audit INCOMPLETE: {} not opened; {} so far. Audit again, or use --access inline.",
                plural(unopened, "document"),
                plural(self.findings.len(), "finding")
            ),
            Status::Incomplete
                if all_replied && self.judge.is_some_and(|it| it.unreplied.awaiting > 0) =>
            {
                format!("Audit INCOMPLETE: the judge awaits a reply; {found} so far.")
            }
            Status::Incomplete if all_replied && self.judge.is_some_and(|it| !it.is_complete()) => {
                format!("Audit INCOMPLETE: the judge left faults unjudged; {found} so far.")
            }
            Status::Incomplete if all_replied => format!(
                "Audit INCOMPLETE: {} rejected as invalid; audit again to ask afresh.",
                plural(self.arms[0].counts.rejected, "finding")
            ),
            Status::Incomplete => format!(
                "Audit INCOMPLETE: {}; {} so far.",
                (self.agents.unreplied).clause(&plural(self.agents.total, "agent")),
                plural(self.findings.len(), "finding")
            ),
        }
    }
}

fn listed(files: &[&str]) -> String {
    let named = files.iter().take(MAX_FILES_NAMED).join(", ");
    match files.len().saturating_sub(MAX_FILES_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
