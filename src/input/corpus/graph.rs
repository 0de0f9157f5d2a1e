//! Which files refer to which.

use std::collections::{BTreeMap, BTreeSet};

use super::Corpus;

impl Corpus {
    /// Every file that a link can name, text or not.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.files.iter().map(|file| &*file.path)
    }

    /// The other files that a document refers to, in path order: by links, front matter
    /// references and the words of its `check`. A raw text or script refers to the files it names.
    pub fn links_from(&self, path: &str) -> Vec<String> {
        let files = self.referred_to_by(path).into_iter();
        files.map(str::to_owned).collect()
    }

    /// For each document, the files that it refers to and the documents that refer to it. Two
    /// documents that refer to each other are listed twice.
    pub fn neighbours(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut neighbours: BTreeMap<_, _> = self.documents().map(|path| (path, vec![])).collect();
        for from in self.documents() {
            for to in self.referred_to_by(from) {
                neighbours.entry(from).and_modify(|near| near.push(to));
                neighbours.entry(to).and_modify(|near| near.push(from));
            }
        }
        neighbours
    }

    fn referred_to_by(&self, path: &str) -> BTreeSet<&str> {
        let mut files: BTreeSet<&str> = match self.document(path) {
            Some(document) => {
                let links = document.links.iter();
                let linked = links.flat_map(|link| self.resolve(path, link).file());
                let checks = document.check().into_iter();
                (linked.chain(checks.flat_map(|check| self.named_in(check)))).collect()
            }
            None => self.mentioned_in(path).collect(),
        };
        files.remove(path);
        files
    }

    /// Files whose path, with its extension, stands as a word in a plain text.
    fn mentioned_in(&self, path: &str) -> impl Iterator<Item = &str> {
        let words = self
            .text(path)
            .unwrap_or_default()
            .split(|c: char| !c.is_alphanumeric() && !"./_-".contains(c));
        let has_extension = |word: &&str| {
            word.rsplit_once('.')
                .is_some_and(|(_, end)| end.starts_with(char::is_alphabetic))
        };
        let names = words
            .map(|word| word.trim_end_matches('.'))
            .filter(has_extension);
        names.filter_map(move |name| Some(&*self.at_path(path, name)?.path))
    }
}
