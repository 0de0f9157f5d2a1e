//! One file of a snapshot, and paths within a snapshot.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use super::document::{Document, Lines};
use super::syntax::Reading;
use crate::base::{platform, text};

#[derive(Debug)]
pub struct File {
    pub path: String,
    pub content: Content,
    pub executable: bool,
    /// `None` unless it is Markdown.
    pub reading: Option<Reading>,
    document: OnceLock<Document>,
    lines: OnceLock<Lines>,
}

#[derive(Debug)]
pub enum Content {
    Text(String),
    Binary(Binary),
    /// A symbolic link to this file or folder of the corpus.
    Symlink(String),
}

/// A file that is not text, or is too large to hold. Its bytes stay on disk.
#[derive(Debug, Default)]
pub struct Binary {
    pub source: Option<PathBuf>,
    pub sha256: OnceLock<String>,
}

impl Binary {
    pub fn sha256(&self) -> &str {
        self.sha256.get_or_init(|| {
            let hashed = self.source.as_deref().and_then(|path| hash_file(path).ok());
            hashed.unwrap_or_else(|| "unreadable".to_owned())
        })
    }
}

fn hash_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (fs::File::open(path)?, Sha256::new(), [0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            length => hasher.update(&buffer[..length]),
        }
    }
}

impl File {
    pub fn new(
        path: String,
        content: Content,
        executable: bool,
        reading: Option<Reading>,
    ) -> Arc<Self> {
        Arc::new(Self {
            path,
            content,
            executable,
            reading,
            document: OnceLock::new(),
            lines: OnceLock::new(),
        })
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn document(&self) -> Option<&Document> {
        let (text, reading) = self.text().zip(self.reading.as_ref())?;
        Some(self.document.get_or_init(|| Document::parse(text, reading)))
    }

    pub fn text_from_line(&self, line: u32) -> Option<&str> {
        let text = self.text()?;
        Some(&text[self.lines.get_or_init(|| Lines::of(text)).start(line)?..])
    }

    pub fn digest(&self) -> String {
        match &self.content {
            Content::Text(text) => text::sha256(text),
            Content::Binary(binary) => binary.sha256().to_owned(),
            Content::Symlink(target) => format!("->{}", text::sha256(target)),
        }
    }

    pub fn write_under(&self, root: &Path) -> io::Result<()> {
        let path = root.join(&self.path);
        let create = || platform::create(&path, self.executable);
        match &self.content {
            Content::Text(text) => create()?.write_all(text.as_bytes()),
            Content::Binary(binary) => match binary.source.as_ref().map(fs::File::open) {
                Some(Ok(mut source)) => io::copy(&mut source, &mut create()?).map(drop),
                // Loading gave notice of a file that cannot be opened.
                _ => Ok(()),
            },
            Content::Symlink(target) => {
                let target = "../".repeat(self.path.matches('/').count()) + target;
                platform::symlink(Path::new(&target), &path)
            }
        }
    }
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The path of `relative` seen from `folder`, or `None` if it leaves the root.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut path = String::with_capacity(folder.len() + relative.len() + 1);
    path.push_str(folder);
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(folder_of(&path).len()),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}
