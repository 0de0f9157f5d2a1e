//! Paths as a corpus spells them.

use std::ffi::OsStr;
use std::path::{MAIN_SEPARATOR, Path};

/// A path with `/` between folders, as findings, keys and baselines have it on every system.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Whether a name, or any name in a relative path, starts with a dot.
pub fn is_hidden(relative: impl AsRef<OsStr>) -> bool {
    let mut names = Path::new(&relative).iter();
    names.any(|name| name.as_encoded_bytes().starts_with(b"."))
}
