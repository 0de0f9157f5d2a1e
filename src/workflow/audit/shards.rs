//! Shards that fit the window and stay put when a note is edited, so that replies can be reused.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::base::text::sha256;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::Finding;
use crate::input::gate;
use crate::plan::agent::{self, Access, Conditions, Gates, OnFullWindow, SharedBrief};
use crate::plan::arm::{Shard, Task, shard};
use crate::plan::cost::Prices;
use crate::plan::experiment::Experiment;
use crate::plan::model::Tokenizer;

/// The rest of the room allows for text that takes more tokens than estimated.
const FILL_PERCENT: u64 = 80;
/// A file's header and its line of `verify` output, beside its path.
const FRAME_TOKENS: u64 = 8;

/// Shards of the documents in `scope`, or of all. `None` leaves the division to the arm.
pub fn divide(
    experiment: &Experiment,
    corpus: &Corpus,
    checklist: &Checklist,
    lint: &[Finding],
    scope: Option<&BTreeSet<String>>,
) -> Result<Option<Vec<Shard>>> {
    let arm = &experiment.arms[0];
    let (room, tokenizer) = room(experiment, checklist)?;
    let packer = Packer::new(corpus, lint, room, tokenizer, arm.hops());
    let documents = match scope {
        Some(scope) => scope.iter().map(String::as_str).collect_vec(),
        None => {
            let own = match arm.is_sharded() {
                true => shard::divide(corpus, arm.k.unwrap_or(checklist.lenses.len()), arm.hops()),
                false => vec![Shard::whole(corpus)],
            };
            if own.iter().all(|shard| packer.fits(shard.files())) {
                return Ok(None);
            }
            corpus.documents().collect()
        }
    };
    Ok(Some(packer.shards(&documents)))
}

/// The tokens of corpus text that one agent can be shown, and how they are counted.
fn room(experiment: &Experiment, checklist: &Checklist) -> Result<(u64, Tokenizer)> {
    let arm = &experiment.arms[0];
    let Some(model) = experiment.model_for(arm, None) else {
        return Ok((u64::MAX, Tokenizer::USUAL));
    };
    let prices = Prices::load(experiment.agents.prices.as_deref())?;
    let limits = experiment.agents.limits(model, prices.get(model))?;
    let compacts =
        (experiment.agents.access, limits.on_full_window) == (Access::Tools, OnFullWindow::Compact);
    let Some(window) = limits.window.filter(|_| !compacts) else {
        return Ok((u64::MAX, Tokenizer::USUAL));
    };
    let (nothing, gates) = (Arc::new(Corpus::default()), Gates::default());
    let stance = experiment.stance_for(arm);
    let conditions = Conditions {
        gates: &gates,
        access: Access::Inline,
        stance,
        own_tools: false,
        limits,
    };
    let shared = SharedBrief::new(&nothing, Some(&Shard::default()), conditions);
    let instructions = |task: &Task| {
        shared
            .brief(task, checklist, stance)
            .prompt
            .estimate_tokens(limits.tokenizer)
    };
    let instructions = arm
        .tasks_over(None, checklist)
        .iter()
        .map(instructions)
        .max();
    let taken = instructions.unwrap_or(0) + limits.max_output_tokens.min(window / 4);
    ensure!(
        taken < window,
        "a window of {window} tokens leaves no room for a note, since the rules and the reply take \
         {taken}; raise --window or use fewer --lenses"
    );
    Ok(((window - taken) * FILL_PERCENT / 100, limits.tokenizer))
}

struct Packer<'a> {
    corpus: &'a Corpus,
    tokens: HashMap<&'a str, u64>,
    room: u64,
    hops: usize,
}

impl<'a> Packer<'a> {
    fn new(
        corpus: &'a Corpus,
        lint: &[Finding],
        room: u64,
        tokenizer: Tokenizer,
        hops: usize,
    ) -> Self {
        let size = |(path, text): (&'a str, &str)| {
            let tokens = tokenizer.estimate(&agent::numbered(text)) + 2 * tokenizer.estimate(path);
            (path, tokens + FRAME_TOKENS)
        };
        let mut tokens: HashMap<_, _> = corpus.texts().map(size).collect();
        for finding in lint {
            if let Some(tokens) = tokens.get_mut(&*finding.file) {
                *tokens += tokenizer.estimate(&gate::lint_summary(std::slice::from_ref(finding)));
            }
        }
        Self {
            corpus,
            tokens,
            room,
            hops,
        }
    }

    fn fits<'f>(&self, files: impl Iterator<Item = &'f str>) -> bool {
        files.map(|path| self.tokens[path]).sum::<u64>() <= self.room
    }

    fn around(&self, documents: &[&str]) -> Shard {
        let judge = documents.iter().map(|&path| path.to_owned()).collect();
        Shard::around(self.corpus, judge, self.hops)
    }

    fn fit_together(&self, documents: &[&str]) -> bool {
        self.fits(documents.iter().copied()) && self.fits(self.around(documents).files())
    }

    fn shards(&self, documents: &[&str]) -> Vec<Shard> {
        let parts = self.parts(documents);
        parts
            .iter()
            .map(|part| self.trimmed(self.around(part)))
            .collect()
    }

    /// Cuts between folders first. Paths alone rank the cuts, so an edit moves no cut unless a part
    /// stops or starts to fit.
    fn parts<'d>(&self, documents: &[&'d str]) -> Vec<Vec<&'d str>> {
        if documents.is_empty() {
            return Vec::new();
        }
        if documents.len() == 1 || self.fit_together(documents) {
            return vec![documents.to_vec()];
        }
        let rank = |&cut: &usize| {
            let (before, after) = (documents[cut - 1], documents[cut]);
            let common = before
                .split('/')
                .zip(after.split('/'))
                .take_while(|(a, b)| a == b);
            (common.count(), sha256(after))
        };
        let cut = (1..documents.len()).min_by_key(rank).unwrap_or(1);
        let (mut parts, mut rest) = (self.parts(&documents[..cut]), self.parts(&documents[cut..]));
        if let Some(last) = parts.last_mut() {
            let joined = [&last[..], &rest[0]].concat();
            if self.fit_together(&joined) {
                *last = joined;
                rest.remove(0);
            }
        }
        parts.extend(rest);
        parts
    }

    /// A note that links to more than fits keeps as many of those files as it can.
    fn trimmed(&self, mut shard: Shard) -> Shard {
        let mut used: u64 = shard.judge.iter().map(|path| self.tokens[&**path]).sum();
        let by_size = shard
            .context
            .into_iter()
            .sorted_by_key(|path| self.tokens[&**path]);
        let kept = by_size.take_while(|path| {
            used += self.tokens[&**path];
            used <= self.room
        });
        shard.context = kept.collect();
        shard
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOM: u64 = 2000;

    fn shards_of(corpus: &Corpus) -> Vec<Shard> {
        let packer = Packer::new(corpus, &[], ROOM, Tokenizer::USUAL, 1);
        let shards = packer.shards(&corpus.documents().collect_vec());
        assert!(shards.iter().all(|shard| packer.fits(shard.files())));
        let judged = shards.iter().flat_map(|shard| &shard.judge);
        assert!(judged.eq(corpus.documents()));
        shards
    }

    #[test]
    fn a_note_that_grows_or_is_added_leaves_nearly_every_shard_alone() {
        let note = |number: usize| {
            (
                format!("n{number:03}.md"),
                "word ".repeat(40 + number * 37 % 200),
            )
        };
        let corpus = Corpus::from_texts((0..300).map(note));
        let before = shards_of(&corpus);
        assert!((20..60).contains(&before.len()), "{}", before.len());
        for number in (0..300).step_by(23) {
            for path in [format!("n{number:03}.md"), format!("n{number:03}b.md")] {
                let after = shards_of(&corpus.with_text(&path, "word ".repeat(600)));
                let moved = after.iter().filter(|shard| !before.contains(shard));
                assert!(moved.count() <= 5, "{path}");
            }
        }
    }

    #[test]
    fn an_index_of_everything_is_shown_with_what_fits() {
        let notes = (0..40).map(|number| (format!("n{number}.md"), "word ".repeat(200)));
        let index = (0..40).map(|number| format!("[[n{number}]]\n")).collect();
        let shards = shards_of(&Corpus::from_texts(
            notes.chain([("index.md".into(), index)]),
        ));
        assert!((1..40).contains(&shards[0].context.len()));
    }
}
