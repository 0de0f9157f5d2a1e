//! Choosing and loading the user's notes, for the commands that check them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::output;
use crate::input::corpus::{Chosen, Corpus, Overrides};

#[derive(clap::Args)]
pub struct NotesFlags {
    /// The corpus, or files and folders in it
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The corpus that the paths are part of [default: one folder is its own; else a site's content
    /// folder, that of fanaudit.toml, the repository or the current folder]
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    root: Option<PathBuf>,
    /// Leaves out these paths, written as in a .gitignore; repeatable
    #[arg(long, value_name = "GLOB", help_heading = HEADING)]
    exclude: Vec<String>,
    /// Never reports links to these targets; repeatable
    #[arg(long, value_name = "GLOB", help_heading = HEADING)]
    ignore_links: Vec<String>,
    /// Where the site is published, so that absolute links to it are checked
    #[arg(long, value_name = "URL", help_heading = HEADING)]
    site_url: Option<String>,
    /// The site's generator, such as mkdocs or hugo, or none [default: by its own files]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    generator: Option<String>,
    /// Reads no fanaudit.toml
    #[arg(long, help_heading = HEADING)]
    no_config: bool,
}

const HEADING: &str = "Corpus (flags override fanaudit.toml)";

impl NotesFlags {
    pub fn choose(self) -> Result<Chosen> {
        let overrides = Overrides {
            without_file: self.no_config,
            exclude: self.exclude,
            ignore_links: self.ignore_links,
            site_url: self.site_url,
            generator: self.generator,
        };
        Chosen::load(&self.paths, self.root.as_deref(), &overrides)
    }
}

pub fn load(dir: &Path) -> Result<Corpus> {
    let corpus = Corpus::load(dir)?;
    announce(&corpus, dir)?;
    Ok(corpus)
}

/// Prints what loading skipped. Refuses a folder with no note, readable or not, since it would pass
/// any gate.
pub fn announce(corpus: &Corpus, dir: &Path) -> Result<()> {
    corpus.notices().iter().for_each(|n| output::notice(n));
    ensure!(
        (corpus.documents().chain(corpus.unread_documents()))
            .next()
            .is_some(),
        "{} holds no Markdown document that is not hidden, ignored or excluded",
        dir.display()
    );
    Ok(())
}
