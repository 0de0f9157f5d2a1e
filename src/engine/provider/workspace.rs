//! The copy of a corpus that an agent with its own tools works in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::{Failure, FailureKind};
use crate::base::file::create_folder;
use crate::base::path::slashed;
use crate::base::text;
use crate::input::corpus::Corpus;

pub(super) fn write_copy(corpus: &Corpus, root: &Path) -> Result<()> {
    create_folder(root)?;
    corpus.write_to(root)
}

/// `corpus.hash()` if the copy at `root` still says the same, and another hash if not.
///
/// A new file counts only if it is a document: tools leave caches and lock files behind.
pub(super) fn hash_of_copy(corpus: &Corpus, root: &Path) -> String {
    let unread: BTreeSet<_> = corpus.unread_documents().collect();
    let mut found = BTreeMap::new();
    for entry in walkdir::WalkDir::new(root).into_iter().flatten() {
        let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
        let path = slashed(path);
        let is_document = path.ends_with(".md") && !unread.contains(&*path);
        let counts = corpus.text(&path).is_some() || is_document;
        if counts && entry.file_type().is_file() {
            found.extend(text::read(entry.path()).map(|text| (path, text)));
        }
    }
    let texts = found.iter().map(|(path, text)| (&**path, &**text));
    if texts.eq(corpus.texts()) {
        corpus.hash()
    } else {
        Corpus::from_texts(found).hash()
    }
}

/// Runs file work off the async threads. If it fails, as on a full disk, every call would.
pub(super) async fn on_disk<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T, Failure> {
    let done = tokio::task::spawn_blocking(work).await;
    done.unwrap_or_else(|error| Err(error.into()))
        .map_err(|error| Failure::unbilled(FailureKind::Fatal, format!("{error:#}")))
}
