//! The lenses and the notebook that are built into the binary. The notebook's key is not here.

use include_dir::{Dir, include_dir};
use itertools::Itertools;

use crate::base::text;
use crate::input::corpus::Corpus;

static LENSES: Dir = include_dir!("$CARGO_MANIFEST_DIR/lenses");
static NOTEBOOK: Dir = include_dir!("$CARGO_MANIFEST_DIR/corpora/notebook");

/// The set at the top of `lenses/`. Every other set is a subfolder.
pub(super) const DEFAULT_SET: &str = "notebook";

/// Every `NAME` that `builtin:NAME` accepts.
pub fn builtin_names() -> Vec<String> {
    let subfolders = LENSES.dirs().map(|dir| dir.path().display().to_string());
    std::iter::once(DEFAULT_SET.to_owned())
        .chain(subfolders.sorted())
        .collect()
}

/// The name and text of each lens file in a built-in set, in name order. An unknown set has none.
pub fn builtin_files(name: &str) -> Vec<(String, String)> {
    let folder = match name {
        DEFAULT_SET => Some(&LENSES),
        _ => LENSES.get_dir(name),
    };
    folder
        .into_iter()
        .flat_map(Dir::files)
        .filter(|file| super::load::is_lens_file(file.path()))
        .filter_map(|file| {
            let name = file.path().file_name()?.to_str()?;
            Some((name.to_owned(), text::decode(file.contents())?))
        })
        .sorted()
        .collect()
}

pub fn builtin_notebook() -> Corpus {
    let mut folders = vec![&NOTEBOOK];
    let mut texts = Vec::new();
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        texts.extend(folder.files().filter_map(|file| {
            let path = file.path().to_str()?;
            Some((path.to_owned(), text::decode(file.contents())?))
        }));
    }
    Corpus::from_texts(texts)
}
