//! The links that bring a file into a task.

use std::collections::{BTreeSet, HashMap};

use crate::input::corpus::Corpus;

/// The other files that a document links to, each with the line of its link. A reference link
/// stands where it is used, and not where it is defined.
pub fn by_line<'c>(corpus: &'c Corpus, path: &str) -> Vec<(u32, &'c str)> {
    let text = corpus.text(path).unwrap_or_default();
    let (mut linked, mut by_label) = (Vec::new(), HashMap::new());
    for link in corpus.document(path).into_iter().flat_map(|it| &it.links) {
        let Some(file) = corpus.resolve(path, link).file().filter(|&it| it != path) else {
            continue;
        };
        match text.get(link.span.clone()).and_then(defined_label) {
            Some(label) => drop(by_label.insert(label.to_lowercase(), file)),
            None => linked.push((link.line, file)),
        }
    }
    for (number, line) in (1..).zip(text.lines()) {
        if !by_label.is_empty() && defined_label(line).is_none() {
            let labels = line
                .split('[')
                .skip(1)
                .filter_map(|rest| rest.split_once(']'));
            let files = labels.filter_map(|(label, _)| by_label.get(&label.to_lowercase()));
            linked.extend(files.map(|&file| (number, file)));
        }
    }
    linked
}

/// The label in `[label]: address`. A footnote is text.
pub fn defined_label(line: &str) -> Option<&str> {
    let (label, rest) = line.trim_start().strip_prefix('[')?.split_once(']')?;
    (rest.starts_with(':') && !label.starts_with('^')).then_some(label)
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
