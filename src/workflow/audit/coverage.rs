//! What was read and what was not.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::Terms;
use super::pairs::Pairs;
use crate::plan::arm::{Shard, Task};
use crate::record::run::{AgentRecord, Ending, TrialRecord};

const UNOPENED: &str = "an agent did not open it";

#[derive(Serialize)]
pub struct Coverage<'a> {
    /// Readable or not.
    pub documents: usize,
    /// Documents that `--since`, the given paths or the rules' `applies_to` leave out.
    pub out_of_scope: usize,
    /// Documents that are left to other parts of the audit.
    pub in_other_parts: usize,
    /// Judged by every agent that was to judge them.
    pub read: Vec<&'a str>,
    pub not_read: Vec<Unread<'a>>,
    /// Judged without a line of some file that they link to, for lack of room.
    pub without_all_links: Vec<&'a str>,
    /// The files and folders that the settings leave out.
    pub excluded: &'a [String],
    /// Links that are ignored, or that only a site's build can follow.
    pub links_not_checked: usize,
    pub shards: usize,
    pub pairs: Pairs,
    /// False where agents chose what to open with tools of their own.
    pub observed: bool,
    pub checks_run: bool,
    pub notices: &'a [String],
}

#[derive(Serialize)]
pub struct Unread<'a> {
    pub file: &'a str,
    pub reason: String,
}

impl<'a> Coverage<'a> {
    /// How many documents an agent that replied did not open, or not to their end.
    pub fn unopened(&self) -> usize {
        let not_read = self.not_read.iter();
        not_read.filter(|it| it.reason.contains(UNOPENED)).count()
    }

    pub fn new(trial: &'a TrialRecord, terms: &'a Terms, explores: bool, checks_run: bool) -> Self {
        let (corpus, agents) = (&trial.corpus, &trial.arms[0].agents);
        let mut reasons: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        let mut without_all_links = BTreeSet::new();
        for agent in agents {
            let judged = match &agent.task.shard {
                Some(shard) => shard.judge.iter().map(String::as_str).collect_vec(),
                None => corpus.documents().collect(),
            };
            let unopened = BTreeSet::from_iter(agent.task.unopened(agent.seen.as_ref(), corpus));
            for path in judged {
                reasons
                    .entry(path)
                    .or_default()
                    .extend(reason_unread(agent, unopened.contains(path)));
                let is_withheld = |shard: &Arc<Shard>| {
                    let mut links = corpus.links_from(path).into_iter();
                    links.any(|to| corpus.text(&to).is_some() && !shard.shows(&to))
                };
                if agent.task.shard.as_ref().is_some_and(is_withheld) {
                    without_all_links.insert(path);
                }
            }
        }
        let judged = reasons.len();
        let unreadable = corpus
            .unread_documents()
            .map(|path| (path, "not readable as text"));
        let other_pages = corpus.other_pages().map(|path| (path, "not Markdown"));
        for (path, why) in unreadable.chain(other_pages) {
            if terms.selection.holds(path) {
                reasons.insert(path, [why.to_owned()].into());
            }
        }
        let (read, not_read): (Vec<_>, Vec<_>) =
            reasons.into_iter().partition(|(_, why)| why.is_empty());
        let read = read.into_iter().map(|(path, _)| path).collect_vec();
        let readable = corpus.documents().count();
        let tasks = agents.iter().map(|agent| agent.task.clone()).collect_vec();
        let mut replied = agents
            .iter()
            .filter(|agent| agent.ending == Ending::Replied);
        // Version 1 did not record it, and had only the change to leave documents out.
        let out_of_scope = (terms.out_of_scope).unwrap_or_else(|| {
            (terms.change.as_ref()).map_or(0, |change| readable - change.scope.len())
        });
        Self {
            documents: readable + corpus.unread_documents().count(),
            out_of_scope,
            in_other_parts: match trial.arms[0].model {
                Some(_) => readable.saturating_sub(out_of_scope + judged),
                None => 0,
            },
            excluded: corpus.excluded(),
            links_not_checked: terms.unchecked_links,
            without_all_links: read
                .iter()
                .copied()
                .filter(|it| without_all_links.contains(it))
                .collect(),
            read,
            not_read: (not_read.into_iter())
                .map(|(file, why)| Unread {
                    file,
                    reason: why.iter().join("; "),
                })
                .collect(),
            shards: tasks.chunk_by(Task::shares_documents).count(),
            pairs: Pairs::of(corpus, agents),
            observed: !explores || replied.all(|agent| agent.seen.is_some()),
            checks_run,
            notices: &terms.notices,
        }
    }
}

fn reason_unread(agent: &AgentRecord, is_unopened: bool) -> Option<String> {
    match agent.ending {
        Ending::Replied if agent.is_wholly_rejected() => {
            Some("every finding of its agent was invalid".to_owned())
        }
        Ending::Replied => is_unopened.then(|| UNOPENED.to_owned()),
        Ending::PromptTooLong => Some(
            "too long for the model; set --window to its real size, or split the note".to_owned(),
        ),
        ending => Some(format!("agent {}", ending.label())),
    }
}
