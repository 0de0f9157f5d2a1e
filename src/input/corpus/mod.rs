//! A corpus: an in-memory snapshot of a folder. Everything after loading works on the snapshot.

mod anchor;
mod conventions;
mod document;
mod events;
mod file;
mod format;
mod front_matter;
mod graph;
mod ignored;
mod left_out;
mod link;
mod listing;
mod load;
mod markdown;
mod notebook;
mod resolve;
mod root;
mod settings;
mod site;
mod slug;
mod starter;
mod stored;
mod syntax;
mod toml_front_matter;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::base::text;
use conventions::Conventions;
pub use document::Document;
use file::{Content, File};
pub use format::without_markdown_extension;
pub use link::{Link, LinkKind};
pub use load::{files_in, real_path, refuse_reachable};
pub use resolve::Target;
pub use root::{Chosen, Selection, top_of};
pub use settings::{Overrides, Settings};
pub use site::Site;

/// Marks an Obsidian vault, in which a Markdown link may give a file's name alone.
const VAULT_FOLDER: &str = ".obsidian";

/// Files by path from the root, with `/` between folders. Clones share their content.
#[derive(Clone, Debug, Default)]
pub struct Corpus(Arc<Snapshot>);

/// The lazy parts are built on one thread: a rayon worker that waited inside them could be
/// handed a job that needs them, and deadlock.
#[derive(Debug, Default)]
struct Snapshot {
    /// In path order.
    files: Vec<Arc<File>>,
    /// The folder that was loaded. It is neither stored nor shown to agents.
    origin: Option<PathBuf>,
    notices: Vec<String>,
    /// Documents and folders that are not among `files`, and why.
    skipped: BTreeMap<String, String>,
    /// The root has a `VAULT_FOLDER`.
    is_vault: bool,
    settings: Arc<Settings>,
    conventions: Arc<Conventions>,
    site_index: OnceLock<site::Index>,
    raw_texts: OnceLock<BTreeSet<String>>,
    /// Links and excerpts land anywhere, so a binary search of `files` for each would miss the
    /// processor's cache at every step.
    positions: Arc<OnceLock<HashMap<String, usize>>>,
    names: OnceLock<resolve::Names>,
    titles: OnceLock<resolve::Titles>,
    is_notebook: OnceLock<bool>,
}

#[derive(Clone, Copy)]
pub struct TextByLine<'a>(Option<&'a File>);

impl<'a> TextByLine<'a> {
    pub fn starting_at(self, line: u32) -> Option<&'a str> {
        self.0?.text_from_line(line)
    }
}

impl Corpus {
    fn new(mut snapshot: Snapshot) -> Self {
        snapshot.files.sort_by(|a, b| a.path.cmp(&b.path));
        Self(Arc::new(snapshot))
    }

    /// Only these files, with links resolving by the same rules as here.
    pub fn excerpt(&self, files: impl IntoIterator<Item = (String, String)>) -> Self {
        let unique: BTreeMap<_, _> = files.into_iter().collect();
        let files = unique
            .into_iter()
            .map(|(path, text)| self.text_file(path, text, false));
        Self::new(Snapshot {
            files: files.collect(),
            conventions: self.0.conventions.clone(),
            is_vault: self.0.is_vault,
            ..Snapshot::default()
        })
    }

    pub fn from_texts(files: impl IntoIterator<Item = (String, String)>) -> Self {
        Self::default().excerpt(files)
    }

    fn text_file(&self, path: String, text: String, executable: bool) -> Arc<File> {
        let reading = self.0.conventions.reading(&path);
        File::new(path, Content::Text(text), executable, reading)
    }

    /// Those with which it was loaded from its folder.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The site that the corpus is part of, or holds.
    pub fn site(&self) -> Option<&Site> {
        self.0.conventions.site.as_ref()
    }

    /// The files and folders that the settings leave out, and a site's backups. A folder's path ends in `/`.
    pub fn excluded(&self) -> &[String] {
        &self.0.conventions.excluded
    }

    /// What loading skipped, and why.
    pub fn notices(&self) -> &[String] {
        &self.0.notices
    }

    fn position(&self, path: &str) -> Result<usize, usize> {
        self.0.files.binary_search_by(|file| (*file.path).cmp(path))
    }

    fn file(&self, path: &str) -> Option<&File> {
        let files = &self.0.files;
        let paths = files.iter().map(|file| file.path.clone());
        let positions = self.0.positions.get_or_init(|| paths.zip(0..).collect());
        Some(&files[*positions.get(path)?])
    }

    /// The path itself, if it is that of a file.
    pub fn path(&self, path: &str) -> Option<&str> {
        Some(&self.file(path)?.path)
    }

    /// Every file whose path starts with `prefix`.
    fn files_under<'a>(&'a self, prefix: &str) -> &'a [Arc<File>] {
        let rest = &self.0.files[self.position(prefix).unwrap_or_else(|next| next)..];
        &rest[..rest.partition_point(|file| file.path.starts_with(prefix))]
    }

    /// A text file's content, with `\n` line ends and no byte order mark.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.file(path)?.text()
    }

    /// A text file from the start of `line` to its end, without reading the lines before.
    pub fn text_from_line(&self, path: &str, line: u32) -> Option<&str> {
        self.text_by_line(path).starting_at(line)
    }

    /// For many such readings of one file.
    pub fn text_by_line(&self, path: &str) -> TextByLine<'_> {
        TextByLine(self.file(path))
    }

    /// Every text file, in path order.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        let files = self.0.files.iter();
        files.filter_map(|file| Some((&*file.path, file.text()?)))
    }

    /// The paths of the Markdown documents, in order. Raw texts are not among them.
    pub fn documents(&self) -> impl Iterator<Item = &str> {
        let pages =
            (self.0.files.iter()).filter(|file| file.reading.is_some() && file.text().is_some());
        pages
            .map(|file| &*file.path)
            .filter(|path| !self.raw_texts().contains(*path))
    }

    /// Pages in formats that are not read, such as reStructuredText.
    pub fn other_pages(&self) -> impl Iterator<Item = &str> {
        let paths = self.0.files.iter().map(|file| &*file.path);
        paths.filter(|path| {
            self.0.conventions.is_other_page(path) && !self.raw_texts().contains(*path)
        })
    }

    /// Markdown files that could not be read, and folders that could not and so may hold some.
    pub fn unread_documents(&self) -> impl Iterator<Item = &str> {
        let files = self.0.files.iter();
        files
            .filter(|file| file.reading.is_some() && matches!(file.content, Content::Binary(_)))
            .map(|file| &*file.path)
            .filter(|path| !self.raw_texts().contains(*path))
            .merge(self.0.skipped.keys().map(String::as_str))
    }

    /// The cause, for one of `unread_documents()`.
    pub fn why_unread(&self, path: &str) -> &str {
        (self.0.skipped.get(path)).map_or("it could not be read as text", String::as_str)
    }

    /// One of `documents()`, parsed on first use.
    pub fn document(&self, path: &str) -> Option<&Document> {
        if self.raw_texts().contains(path) {
            return None;
        }
        self.file(path)?.document()
    }

    /// The first and last line of the paragraph, list item, table row or front matter field
    /// that holds `line`. Outside Markdown, a paragraph is a run of lines that are not blank.
    pub fn block_at(&self, path: &str, line: u32) -> [u32; 2] {
        let block = match self.document(path) {
            Some(document) => document.block_at(line).map(|block| block.lines),
            None => self.text(path).and_then(|text| paragraph_at(text, line)),
        };
        block.unwrap_or([line, line])
    }

    /// A copy with one text file replaced or added.
    pub fn with_text(&self, path: &str, text: String) -> Self {
        let executable = self.file(path).is_some_and(|file| file.executable);
        let file = self.text_file(path.to_owned(), text, executable);
        let mut files = self.0.files.clone();
        let positions = match self.position(path) {
            Ok(at) => {
                files[at] = file;
                self.0.positions.clone()
            }
            Err(at) => {
                files.insert(at, file);
                Arc::default()
            }
        };
        Self(Arc::new(Snapshot {
            files,
            positions,
            origin: self.0.origin.clone(),
            notices: self.0.notices.clone(),
            skipped: self.0.skipped.clone(),
            conventions: self.0.conventions.clone(),
            is_vault: self.0.is_vault,
            ..Snapshot::default()
        }))
    }

    /// Identifies the paths and the content.
    pub fn hash(&self) -> String {
        let files = self.0.files.iter();
        let lines = files.map(|file| format!("{} {}\0", file.digest(), file.path));
        text::sha256(lines.collect::<String>())
    }

    /// Writes every file. A binary file is copied from where it was loaded, so a corpus read
    /// back from a run folder has none to write.
    pub fn write_to(&self, root: &Path) -> Result<()> {
        write_files(&self.0.files, root)
    }

    /// Makes a written copy of a vault load as one. The vault's settings are left behind, since
    /// plugins keep secrets and copies of notes there.
    pub fn mark_vault(&self, root: &Path) -> Result<()> {
        if self.0.is_vault {
            std::fs::create_dir_all(root.join(VAULT_FOLDER))?;
        }
        Ok(())
    }

    /// Writes only the file or folder at `path`, if the corpus has one.
    pub fn write_part_to(&self, root: &Path, path: &str) -> Result<()> {
        match self.position(path) {
            Ok(at) => write_files(&self.0.files[at..=at], root),
            Err(_) => write_files(self.files_under(&format!("{path}/")), root),
        }
    }
}

fn write_files(files: &[Arc<File>], root: &Path) -> Result<()> {
    let is_link = |file: &&Arc<File>| matches!(file.content, Content::Symlink(_));
    let links_last = files.iter().sorted_by_key(is_link);
    for (folder, files) in &links_last.chunk_by(|file| file::folder_of(&file.path)) {
        let folder = root.join(folder);
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        for file in files {
            file.write_under(root)
                .with_context(|| format!("cannot write {}", root.join(&file.path).display()))?;
        }
    }
    Ok(())
}

fn paragraph_at(text: &str, line: u32) -> Option<[u32; 2]> {
    let mut paragraph: Option<[u32; 2]> = None;
    for (number, content) in (1..).zip(text.lines()) {
        if !content.trim().is_empty() {
            paragraph.get_or_insert([number, number])[1] = number;
        } else if number > line {
            break;
        } else {
            paragraph = None;
        }
    }
    paragraph.filter(|&[first, last]| (first..=last).contains(&line))
}
