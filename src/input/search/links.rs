//! The links that bring a file into a task.

use std::collections::BTreeSet;

use crate::input::corpus::Corpus;

/// The other files that a document links to, each with the line of its link.
pub fn by_line<'c>(corpus: &'c Corpus, path: &'c str) -> impl Iterator<Item = (u32, &'c str)> {
    let links = corpus.document(path).into_iter().flat_map(|it| &it.links);
    let linked = links.filter_map(|link| Some((link.line, corpus.resolve(path, link).file()?)));
    linked.filter(move |&(_, file)| file != path)
}

/// The text files that a document rests on: those that its front matter or its check names, and
/// the raw texts, data and scripts that it links to. A part of one seldom settles anything.
pub fn evidence<'c>(corpus: &'c Corpus, path: &str) -> BTreeSet<&'c str> {
    let Some(document) = corpus.document(path) else {
        return BTreeSet::new();
    };
    let linked = document.links.iter().filter_map(|link| {
        let file = corpus.resolve(path, link).file()?;
        (link.field.is_some() || corpus.document(file).is_none()).then_some(file)
    });
    let checked = (document.check().into_iter()).flat_map(|check| corpus.named_in(check));
    (linked.chain(checked))
        .filter(|&file| file != path && corpus.text(file).is_some())
        .collect()
}
