//! Linked samples. A seed gives one order of the documents, and every sample is a prefix of it.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::note::Span;
use super::read;
use super::site::{Site, replaced};
use crate::base::random::Random;
use crate::input::corpus::{Corpus, Link, LinkKind, Target};

pub struct Order<'a> {
    corpus: &'a Corpus,
    all: BTreeSet<&'a str>,
    /// For each experiment, a finding note that keeps it from being an orphan.
    users: HashMap<&'a str, &'a str>,
    documents: Vec<&'a str>,
    taken: HashSet<&'a str>,
}

impl<'a> Order<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        let mut users = HashMap::new();
        for path in corpus
            .documents()
            .filter(|path| corpus.is_finding_note(path))
        {
            for (_, used) in references(corpus, path).filter(|(field, _)| *field == "derived-from")
            {
                users.entry(used).or_insert(path);
            }
        }
        Self {
            corpus,
            all: corpus.documents().collect(),
            users,
            documents: Vec::new(),
            taken: HashSet::new(),
        }
    }

    /// Takes the documents that a defect needs, unless that would make more than `limit`.
    pub fn admit(&mut self, site: &Site, limit: usize) -> bool {
        let before = self.documents.len();
        site.files().for_each(|path| self.take(path));
        let fits = self.documents.len() <= limit;
        if !fits {
            for path in self.documents.drain(before..) {
                self.taken.remove(path);
            }
        }
        fits
    }

    /// Takes a document after those that its front matter names, and an experiment with a user.
    fn take(&mut self, path: &str) {
        let corpus = self.corpus;
        let Some(&path) = self.all.get(path) else {
            return;
        };
        let mut stack = vec![(path, false)];
        while let Some((path, is_ready)) = stack.pop() {
            if is_ready {
                self.documents.push(path);
                // Last, so that nothing which is still waiting for its turn comes after its user.
                stack.splice(0..0, self.users.get(path).map(|user| (*user, false)));
            } else if corpus.document(path).is_some() && self.taken.insert(path) {
                stack.push((path, true));
                stack.extend(references(corpus, path).map(|(_, named)| (named, false)));
            }
        }
    }

    /// Grows along links in both directions, and from a random document when they run out.
    pub fn grow(mut self, size: usize, random: &mut Random) -> BTreeSet<&'a str> {
        let mut neighbours = self.corpus.neighbours();
        let mut rest: Vec<_> = self.corpus.documents().collect();
        random.shuffle(&mut rest);
        // One neighbour a turn, so that a hub does not fill the sample.
        let (mut turns, mut seen) = (VecDeque::new(), 0);
        while self.documents.len() < size {
            for path in &self.documents[seen..] {
                let mut near = neighbours.remove(*path).unwrap_or_default();
                random.shuffle(&mut near);
                turns.push_back(near);
            }
            seen = self.documents.len();
            match turns.pop_front() {
                Some(mut near) => {
                    if let Some(next) = near.pop() {
                        self.take(next);
                        turns.push_back(near);
                    }
                }
                None => match rest.pop() {
                    Some(next) => self.take(next),
                    None => break,
                },
            }
        }
        self.documents.into_iter().take(size).collect()
    }
}

/// The files that a document's reference fields name, each with its field.
fn references<'a>(
    corpus: &'a Corpus,
    path: &'a str,
) -> impl Iterator<Item = (&'static str, &'a str)> {
    let links = corpus
        .document(path)
        .into_iter()
        .flat_map(|document| &document.links);
    links.filter_map(move |link| Some((link.field?, corpus.resolve(path, link).file()?)))
}

/// A linked sample of `size` documents, with the text files that they use.
pub fn sample_as_it_is(corpus: &Corpus, size: usize, seed: u64) -> anyhow::Result<Corpus> {
    let all = corpus.documents().count();
    anyhow::ensure!(
        (1..=all).contains(&size),
        "a sample takes from 1 to all {all} documents of the corpus, not {size}"
    );
    let documents = Order::new(corpus).grow(size, &mut Random::new(seed, "sample"));
    let used = used_by(corpus, &documents);
    let kept =
        (corpus.texts()).filter(|(path, _)| documents.contains(path) || used.contains(*path));
    Ok(corpus.excerpt(kept.map(|(path, text)| (path.to_owned(), text.to_owned()))))
}

fn used_by(corpus: &Corpus, documents: &BTreeSet<&str>) -> BTreeSet<String> {
    let is_used_file =
        |path: &String| corpus.document(path).is_none() && corpus.text(path).is_some();
    let mut used: BTreeSet<String> = documents
        .iter()
        .flat_map(|path| corpus.links_from(path))
        .filter(is_used_file)
        .collect();
    // A script names its data.
    let mut unread: Vec<_> = used.iter().cloned().collect();
    while let Some(path) = unread.pop() {
        let named = corpus.named_in(corpus.text(&path).unwrap_or_default());
        let named = named
            .into_iter()
            .map(str::to_owned)
            .chain(corpus.links_from(&path));
        unread.extend(named.filter(|path| is_used_file(path) && used.insert(path.clone())));
    }
    used
}

/// `documents` with the text files that they use. Links to anything else become plain words, on
/// the same lines; a link that was dangling stays so.
pub fn cut(corpus: &Corpus, documents: &BTreeSet<&str>) -> Corpus {
    let used = used_by(corpus, documents);
    let is_kept = |path: &str| documents.contains(path) || used.contains(path);
    let kept = corpus.texts().filter(|(path, _)| is_kept(path));
    corpus
        .excerpt(kept.map(|(path, text)| (path.to_owned(), unlinked(corpus, path, text, is_kept))))
}

fn unlinked(corpus: &Corpus, path: &str, text: &str, is_kept: impl Fn(&str) -> bool) -> String {
    let Some(document) = corpus.document(path) else {
        return text.to_owned();
    };
    let leaves = |link: &&Link| match corpus.resolve(path, link) {
        Target::Missing => false,
        target => link.field.is_none() && !target.file().is_some_and(&is_kept),
    };
    let note = read::note(corpus, path);
    let mut changes: Vec<(Span, String)> = Vec::new();
    for link in document.links.iter().filter(leaves) {
        let worded = note.iter().flat_map(|note| {
            let at = note
                .links
                .binary_search_by_key(&link.span.start, |mine| mine.span.start);
            at.ok().map(|at| &note.links[at])
        });
        let written = &text[link.span.clone()];
        match worded.last() {
            Some(worded) => {
                for markup in [
                    worded.span.start..worded.label.start,
                    worded.label.end..worded.span.end,
                ] {
                    changes.push((markup.clone(), text[markup].matches('\n').collect()));
                }
            }
            None if link.kind == LinkKind::Wiki => changes.push((
                link.span.clone(),
                written.replace("[[", "").replace("]]", ""),
            )),
            None => {
                let start = written.find(&link.target).map(|at| link.span.start + at);
                changes
                    .extend(start.map(|start| (start..start + link.target.len(), "#".to_owned())));
            }
        }
    }
    changes.sort_by_key(|(span, _)| span.start);
    replaced(text, &changes)
}
