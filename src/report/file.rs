//! Writes pages and plots. They replace earlier ones, and never any other file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::file::{create_folder_for, write_whole};

/// Every page and plot has this in its first element.
const MARK: &str = "class=\"fanaudit";
const MARK_WITHIN_BYTES: u64 = 100;

pub fn write(path: &Path, content: &str) -> Result<()> {
    let cannot_write = || format!("cannot write {}", path.display());
    if let Ok(metadata) = path.metadata() {
        let mut start = Vec::new();
        if metadata.is_file() {
            (File::open(path)
                .and_then(|file| file.take(MARK_WITHIN_BYTES).read_to_end(&mut start)))
            .with_context(cannot_write)?;
        }
        ensure!(
            String::from_utf8_lossy(&start).contains(MARK)
                || (metadata.is_file() && start.is_empty()),
            "{} exists and is not a fanaudit page or plot; move it or name another place",
            path.display()
        );
    }
    create_folder_for(path).with_context(cannot_write)?;
    write_whole(path, content)
}
