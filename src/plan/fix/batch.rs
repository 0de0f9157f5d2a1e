//! Numbered items that one agent answers one by one, and the passages that it is shown for them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::finding::{self, Quotes};
use crate::input::passage::Passage;
use crate::input::search::{Excerpts, Search};
use crate::plan::agent::{Brief, Limits, Prompt, excerpted};
use crate::plan::arm::Task;
use crate::plan::stage::list_schema;

const MAX_ITEMS: usize = 20;
/// Reasoning included.
const REPLY_TOKENS_PER_ITEM: u64 = 750;
const LEAST_BYTES_PER_TOKEN: u64 = 3;
/// The text that one item brings with it.
const BYTES_PER_ITEM: u64 = 6_000;

pub const DANGLING_LINK: &str = "dangling-link";
/// `lint` decides whether a link leads somewhere, so an agent is asked the rest.
const LINK_RULE: (&str, &str) = (
    DANGLING_LINK,
    "Each link names a file or heading that exists, and is the one that its words speak of.",
);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch<T> {
    pub items: BTreeMap<usize, T>,
    pub shown: Excerpts,
}

/// How much one agent can take.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Room {
    items: usize,
    /// Of passages.
    bytes: u64,
}

impl Room {
    /// Passages get half of the window. The items and the reply share the rest.
    pub fn of(limits: &Limits) -> Self {
        Self {
            items: MAX_ITEMS.min((limits.max_output_tokens / REPLY_TOKENS_PER_ITEM) as usize),
            bytes: limits
                .window
                .map_or(u64::MAX, |window| window / 2 * LEAST_BYTES_PER_TOKEN),
        }
    }
}

/// The list in a reply, which has an entry for each item.
pub struct Entries<A> {
    pub list: &'static str,
    /// The field that holds the item's number.
    pub number: &'static str,
    pub schema: fn() -> Value,
    pub read: fn(&Value, &Corpus, &Excerpts) -> Result<A, String>,
}

/// Even batches, in the order given, so that the items of one note share its text.
pub fn divide<T: Clone>(
    items: &[(usize, T)],
    places: impl Fn(&T) -> Vec<(&str, u32)>,
    corpus: &Corpus,
    room: Room,
) -> Vec<Batch<T>> {
    if items.is_empty() {
        return Vec::new();
    }
    let search = Search::new(corpus);
    let most = (room.items.min((room.bytes / BYTES_PER_ITEM) as usize)).max(1);
    let batches = items.chunks(items.len().div_ceil(items.len().div_ceil(most)));
    let batch = |items: &[(usize, T)]| {
        let bytes = (BYTES_PER_ITEM * (items.len() as u64 + 1)).min(room.bytes);
        Batch {
            items: items.iter().cloned().collect(),
            shown: search.around(items.iter().flat_map(|(_, item)| places(item)), bytes),
        }
    };
    batches.map(batch).collect()
}

pub fn tasks<T>(batches: &[Batch<T>]) -> Vec<Task> {
    let task = |(number, batch): (usize, &Batch<T>)| Task {
        id: format!("batch:{number}"),
        // A shard of its own says that it shares no prefix with the others.
        shard: Some(Arc::default()),
        // A forecast takes the length of the reply from their number.
        claims: vec![Vec::new(); batch.items.len()],
        ..Task::default()
    };
    (1..).zip(batches).map(task).collect()
}

pub fn of_task<'a, T>(task: &Task, batches: &'a [Batch<T>]) -> &'a Batch<T> {
    let number = task
        .id
        .rsplit(':')
        .next()
        .and_then(|it| it.parse::<usize>().ok());
    &batches[number.expect("`tasks` numbered it") - 1]
}

impl<T> Batch<T> {
    pub fn brief<A: 'static>(
        &self,
        corpus: &Arc<Corpus>,
        system: &str,
        task: String,
        entries: Entries<A>,
    ) -> Brief {
        let (numbers, shown, checked) = (self.numbers(), self.shown.clone(), corpus.clone());
        Brief {
            prompt: Prompt {
                system: system.into(),
                shared: format!("# Text\n{}", excerpted(corpus, &self.shown)).into(),
                task: task.into(),
            },
            schema: list_schema(entries.list, self.items.len(), |_| (entries.schema)()),
            contract: Box::new(move |reply| {
                let answers = entries
                    .answers(reply, &numbers, &checked, &shown)?
                    .into_iter();
                let bounce = |(number, answer): (usize, Result<A, String>)| {
                    Some(format!("{} {number}: {}", entries.number, answer.err()?))
                };
                Ok(answers.filter_map(bounce).collect())
            }),
            tools: None,
            workspace: corpus.clone(),
            explore: false,
        }
    }

    fn numbers(&self) -> Vec<usize> {
        self.items.keys().copied().collect()
    }

    /// Each item's first valid answer, or else what was wrong with its first.
    pub fn settle<A>(
        &self,
        replies: &[String],
        corpus: &Corpus,
        entries: Entries<A>,
    ) -> BTreeMap<usize, Result<A, String>> {
        let mut settled: BTreeMap<usize, Result<A, String>> = BTreeMap::new();
        let read = |reply: &String| entries.answers(reply, &self.numbers(), corpus, &self.shown);
        for (number, answer) in replies.iter().flat_map(read).flatten() {
            if (settled.get(&number)).is_none_or(|first| first.is_err() && answer.is_ok()) {
                settled.insert(number, answer);
            }
        }
        settled
    }
}

impl<A> Entries<A> {
    fn answers(
        &self,
        reply: &str,
        numbers: &[usize],
        corpus: &Corpus,
        shown: &Excerpts,
    ) -> Result<BTreeMap<usize, Result<A, String>>, String> {
        let list = finding::parse_list(reply, self.list)?;
        let answer = |number: usize| {
            let mut entries = list.iter().filter(|entry| entry[self.number] == number);
            match (entries.next(), entries.next()) {
                (Some(entry), None) => (self.read)(entry, corpus, shown),
                (None, _) => Err("it has no entry".to_owned()),
                _ => Err("it has several entries".to_owned()),
            }
        };
        Ok(numbers
            .iter()
            .map(|&number| (number, answer(number)))
            .collect())
    }
}

pub fn rules<'a>(checklist: &Checklist, ids: impl Iterator<Item = &'a str>) -> String {
    let mut ids: BTreeSet<&str> = ids.collect();
    let link = ids.remove(LINK_RULE.0).then_some(LINK_RULE);
    let rules = checklist.rules().filter(|rule| ids.contains(&*rule.id));
    let rules = rules.map(|rule| {
        (
            &*rule.id,
            format!("{} {}", rule.holds.trim(), rule.hint.trim()),
        )
    });
    let rules = rules.chain(link.map(|(id, holds)| (id, holds.to_owned())));
    let about = checklist
        .lenses
        .iter()
        .map(|lens| lens.about.trim())
        .unique();
    let lines = rules
        .map(|(id, holds)| format!("- Required: {} A breach is called `{id}`.\n", holds.trim()));
    format!(
        "\n# Rules\n\n{}\n\n{}",
        about.format("\n"),
        lines.format("")
    )
}

/// A field that must hold words.
pub fn words(entry: &Value, name: &str) -> Result<String, String> {
    let words = entry[name]
        .as_str()
        .map(str::trim)
        .filter(|it| !it.is_empty());
    words
        .map(str::to_owned)
        .ok_or_else(|| format!("`{name}` is missing or blank"))
}

/// The `file` and `quote` of an entry, which must be in the text shown.
pub fn evidence(entry: &Value, corpus: &Corpus, shown: &Excerpts) -> Result<Passage, String> {
    let (file, quote) = (words(entry, "file")?, words(entry, "quote")?);
    let mut quotes = Quotes::new(corpus);
    let mut found = (shown.ranges(&file).iter())
        .filter_map(|&[first, last]| quotes.locate(&file, first.midpoint(last), &quote));
    match found.find(|&line| shows(shown, &file, line)) {
        Some(line) => Ok(Passage { file, line, quote }),
        None => Err(format!("a quote is not in what is shown of {file}")),
    }
}

pub fn shows(shown: &Excerpts, file: &str, line: u32) -> bool {
    (shown.ranges(file).iter()).any(|&[first, last]| (first..=last).contains(&line))
}
