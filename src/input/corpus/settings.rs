//! `fanaudit.toml`. A pull request can edit it, so nothing in it can spend money or run a program.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use globset::{Glob, GlobSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use super::site::Choice;
use crate::base::text;

const VERSION: u32 = 1;
const MAX_PATTERNS: usize = 10_000;
/// Settings that someone may expect here, and that only a flag or an arm's file can give.
const FLAGS_ONLY: [&str; 12] = [
    "agents",
    "arm",
    "arms",
    "base_url",
    "command",
    "header",
    "judge",
    "model",
    "program",
    "provider",
    "run_checks",
    "tools",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: u32,
    exclude: Vec<String>,
    ignore_links: Vec<String>,
    site_url: Option<String>,
    generator: Option<String>,
    lenses: Vec<String>,
    warn: Vec<String>,
    fail: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The text of the file that they came from.
    pub written: Option<String>,
    pub flags: Overrides,
    exclude: Option<Gitignore>,
    pub ignore_links: Vec<String>,
    pub site_url: Option<String>,
    pub generator: Choice,
    /// As `--lenses` takes them.
    pub lenses: Vec<String>,
    pub warn: Vec<String>,
    pub fail: Vec<String>,
}

/// Flags that take the place of settings. What is empty was not given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrides {
    /// Reads no file.
    pub without_file: bool,
    pub exclude: Vec<String>,
    pub ignore_links: Vec<String>,
    pub site_url: Option<String>,
    pub generator: Option<String>,
}

impl Settings {
    pub const FILE: &str = "fanaudit.toml";

    /// The settings of the corpus in `dir`: those of the nearest file, and then the flags.
    pub fn of(dir: &Path, flags: &Overrides) -> Result<Self> {
        let root = super::load::real_folder(dir)?;
        let top = super::root::top_of(&root);
        let folders = root.ancestors().take_while(|it| it.starts_with(&top));
        let mut files = folders.map(|folder| folder.join(Self::FILE));
        let mut settings = match files.find(|file| file.is_file()) {
            Some(file) if !flags.without_file => Self::read(&file, &top)?,
            _ => Self::default(),
        };
        if !flags.exclude.is_empty() {
            settings.exclude = excluding(&root, &flags.exclude).context("--exclude")?;
        }
        if !flags.ignore_links.is_empty() {
            globs(&flags.ignore_links).context("--ignore-links")?;
            settings.ignore_links = flags.ignore_links.clone();
        }
        if let Some(url) = &flags.site_url {
            settings.site_url = Some(checked_url(url).context("--site-url")?);
        }
        if let Some(name) = &flags.generator {
            settings.generator = name.parse().context("--generator")?;
        }
        settings.flags = flags.clone();
        Ok(settings)
    }

    fn read(file: &Path, top: &Path) -> Result<Self> {
        let (origin, folder) = (file.display().to_string(), file.parent().unwrap_or(top));
        let inside = |path: &Path| {
            let real = std::fs::canonicalize(path);
            let real = real.with_context(|| format!("cannot read {}", path.display()))?;
            ensure!(
                real.starts_with(top),
                "{} leads outside {}",
                path.display(),
                top.display()
            );
            Ok(real)
        };
        let text = text::read(&inside(file)?)?;
        let table: toml::Table = text::parse_toml(&text, &origin)?;
        let is_flag = |key: &&String| FLAGS_ONLY.contains(&&*key.replace('-', "_"));
        if let Some(key) = table.keys().find(is_flag) {
            bail!(
                "{origin}: `{key}` is refused. A pull request can edit this file, so it names no \
                 model, program or server and turns no check on; use a flag or an arm's file"
            );
        }
        let written: Written = text::parse_versioned_toml(&text, VERSION, &origin)?;
        let at = |key: &str| {
            let line = text
                .lines()
                .position(|line| line.trim_start().starts_with(key));
            format!("{origin}:{}: `{key}`", line.unwrap_or(0) + 1)
        };
        let lens = |spec: &String| match spec.starts_with("builtin:") {
            true => Ok(spec.clone()),
            false => {
                let path = inside(&folder.join(spec))?;
                for entry in path.read_dir().into_iter().flatten() {
                    inside(&entry?.path())?;
                }
                Ok(path.to_string_lossy().into_owned())
            }
        };
        globs(&written.ignore_links).with_context(|| at("ignore_links"))?;
        let site_url = written.site_url.as_deref().map(checked_url).transpose();
        let generator = written.generator.as_deref().map(str::parse).transpose();
        let lenses: Result<_> = written.lenses.iter().map(lens).collect();
        Ok(Self {
            flags: Overrides::default(),
            exclude: excluding(folder, &written.exclude).with_context(|| at("exclude"))?,
            ignore_links: written.ignore_links,
            site_url: site_url.with_context(|| at("site_url"))?,
            generator: generator
                .with_context(|| at("generator"))?
                .unwrap_or_default(),
            lenses: lenses.with_context(|| at("lenses"))?,
            warn: written.warn,
            fail: written.fail,
            written: Some(text),
        })
    }

    /// Whether a file or folder is excluded, by its real path.
    pub(super) fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        self.exclude.as_ref().is_some_and(|patterns| {
            let relative = path.strip_prefix(patterns.path());
            relative.is_ok_and(|it| {
                patterns
                    .matched_path_or_any_parents(it, is_folder)
                    .is_ignore()
            })
        })
    }
}

fn excluding(folder: &Path, patterns: &[String]) -> Result<Option<Gitignore>> {
    ensure!(
        patterns.len() <= MAX_PATTERNS,
        "it takes at most {MAX_PATTERNS} patterns"
    );
    let mut builder = GitignoreBuilder::new(folder);
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        let anchored = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
        builder.add_line(None, anchored.as_ref().unwrap_or(pattern))?;
    }
    Ok(Some(builder.build()?).filter(|built| !built.is_empty()))
}

/// Patterns in which `*` also matches `/`.
pub(super) fn globs(patterns: &[String]) -> Result<GlobSet> {
    ensure!(
        patterns.len() <= MAX_PATTERNS,
        "it takes at most {MAX_PATTERNS} patterns"
    );
    let globs: Result<Vec<_>, _> = patterns.iter().map(|it| Glob::new(it)).collect();
    Ok(GlobSet::new(globs?)?)
}

fn checked_url(url: &str) -> Result<String> {
    let host = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    ensure!(
        host.is_some_and(|host| host.starts_with(char::is_alphanumeric)),
        "{url:?} is not an address such as \"https://docs.example.org/\""
    );
    Ok(url.to_owned())
}
