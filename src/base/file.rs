//! Writing files.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

/// After a crash the file is either whole or absent.
pub fn write_whole(path: &Path, content: &str) -> Result<()> {
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    let write = || {
        let mut file = std::fs::File::create(&partial)?;
        file.write_all(content.as_bytes())?;
        file.sync_data()?;
        std::fs::rename(&partial, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
