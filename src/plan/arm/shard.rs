//! Dividing documents so that related notes stay together.

use std::collections::BTreeSet;

use super::Shard;
use crate::input::corpus::Corpus;
use crate::input::search::Excerpts;

/// At most `k` groups of documents with about equal text, none empty.
pub fn groups(corpus: &Corpus, k: usize) -> Vec<Vec<&str>> {
    let order = related_order(corpus);
    let size = |path: &str| corpus.text(path).map_or(0, str::len) + 1;
    let total: usize = order.iter().map(|path| size(path)).sum();
    let k = k.min(order.len());
    let mut parts = vec![Vec::new(); k];
    let (mut part, mut before) = (0, 0);
    for (index, path) in order.iter().enumerate() {
        let past_its_share = (before + size(path) / 2) * k >= (part + 1) * total;
        let rest_are_needed = order.len() - index < k - part;
        if part + 1 < k && !parts[part].is_empty() && (past_its_share || rest_are_needed) {
            part += 1;
        }
        parts[part].push(*path);
        before += size(path);
    }
    parts
}

impl Shard {
    pub fn showing(corpus: &Corpus, judge: BTreeSet<String>, mut excerpts: Excerpts) -> Self {
        Self {
            judge,
            context: excerpts.take_whole(corpus),
            excerpts,
        }
    }

    /// A shard that judges `judge` and carries whatever lies within `hops` links of it.
    pub fn around(corpus: &Corpus, judge: BTreeSet<String>, hops: usize) -> Self {
        let mut context = BTreeSet::new();
        let mut frontier: Vec<String> = judge.iter().cloned().collect();
        for _ in 0..hops {
            let linked = frontier.iter().flat_map(|path| corpus.links_from(path));
            let is_new = |path: &String| {
                corpus.text(path).is_some() && !judge.contains(path) && context.insert(path.clone())
            };
            frontier = linked.filter(is_new).collect();
            if frontier.is_empty() {
                break;
            }
        }
        Self {
            judge,
            context,
            excerpts: Excerpts::default(),
        }
    }

    /// Every document, with the raw texts, data and scripts that they use, and the files that those
    /// name in turn. It stops there, so that one link into source code does not bring in all of it.
    pub fn whole(corpus: &Corpus) -> Self {
        Self::around(corpus, corpus.documents().map(Into::into).collect(), 2)
    }

    /// Whether any of the file is shown.
    pub fn shows(&self, path: &str) -> bool {
        self.judge.contains(path)
            || self.context.contains(path)
            || !self.excerpts.ranges(path).is_empty()
    }

    /// Those that are shown whole.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.judge.union(&self.context).map(String::as_str)
    }
}

/// A depth-first walk that takes the least linked neighbour first, so that a note's own cluster is
/// finished before a hub leads elsewhere.
pub fn related_order(corpus: &Corpus) -> Vec<&str> {
    let mut neighbours = corpus.neighbours();
    for near in neighbours.values_mut() {
        near.retain(|path| corpus.document(path).is_some());
    }
    let mut stack: Vec<&str> = neighbours.keys().rev().copied().collect();
    let mut visited = BTreeSet::new();
    let mut order = Vec::new();
    while let Some(path) = stack.pop() {
        if visited.insert(path) {
            order.push(path);
            let mut next = neighbours[path].clone();
            next.sort_by_key(|path| std::cmp::Reverse((neighbours[path].len(), *path)));
            stack.extend(next);
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corpus(files: &[(&str, &str)]) -> Corpus {
        Corpus::from_texts(files.iter().map(|&(path, text)| (path.into(), text.into())))
    }

    fn names(set: &BTreeSet<String>) -> String {
        set.iter().map(|path| &path[..1]).collect()
    }

    #[test]
    fn linked_notes_share_a_shard_whatever_their_names() {
        let notes = corpus(&[
            ("a.md", "[[c]]"),
            ("b.md", "[[d]]"),
            ("c.md", "text."),
            ("d.md", "text."),
        ]);
        assert_eq!(groups(&notes, 2), [["a.md", "c.md"], ["b.md", "d.md"]]);
    }

    #[test]
    fn context_follows_links_for_the_given_hops() {
        let notes = corpus(&[("a.md", "[[b]]"), ("b.md", "[[c]] [[a]]"), ("c.md", "end")]);
        let context = |hops| names(&Shard::around(&notes, ["a.md".into()].into(), hops).context);
        assert_eq!(
            [context(0), context(1), context(usize::MAX)],
            ["", "b", "bc"]
        );
    }

    #[test]
    fn the_whole_corpus_includes_what_a_raw_text_names() {
        let notes = corpus(&[
            ("a.md", "[raw](b/paper.txt)"),
            (
                "b/paper.txt",
                "See appendix.txt. The data are in (c/runs.csv), version 1.5.",
            ),
            ("b/appendix.txt", "Made by e.py"),
            ("c/runs.csv", "1"),
            ("d.txt", "Nothing names this."),
            ("e.py", ""),
        ]);
        assert_eq!(names(&Shard::whole(&notes).context), "bbc");
    }

    #[test]
    fn no_shard_is_empty_however_uneven_the_notes() {
        let long = "x".repeat(1000);
        for texts in [[&*long, "x", "x"], ["x", "x", &*long], ["", "", ""]] {
            let notes = corpus(&[("a.md", texts[0]), ("b.md", texts[1]), ("c.md", texts[2])]);
            assert_eq!(groups(&notes, 5), [["a.md"], ["b.md"], ["c.md"]]);
        }
    }
}
