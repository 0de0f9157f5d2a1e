//! The `fanaudit.toml` that `init` writes.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::Settings;
use super::site::{Choice, Site};

/// Folders that hold other people's pages, or built copies of the site's own.
const NOT_SOURCES: [&str; 4] = ["_build", "_site", "node_modules", "vendor"];

impl Settings {
    /// Settings to suit a folder, which need not exist yet.
    pub fn starter(dir: &Path) -> Result<String> {
        let site = match dir.canonicalize() {
            Ok(root) => Site::find(&root, Choice::Guess, &mut Vec::new())?,
            Err(_) => None,
        };
        let present = NOT_SOURCES.iter().filter(|name| dir.join(name).is_dir());
        let exclude = present.map(|name| format!("\"{name}/\"")).join(", ");
        let site_url = match site
            .as_ref()
            .and_then(Site::url)
            .filter(|url| url.starts_with("http"))
        {
            Some(url) => format!("site_url = {}", toml::Value::from(url)),
            None => "# site_url = \"https://docs.example.org/\"".to_owned(),
        };
        let generator = match site {
            Some(site) => format!("generator = \"{}\"", site.generator()),
            None => "# generator = \"none\"".to_owned(),
        };
        Ok(format!(
            "version = 1\n\n\
             # Paths that are not linted or audited, written as in a .gitignore.\n\
             exclude = [{exclude}]\n\
             # Link targets that are never reported, such as \"/api/*\".\n\
             ignore_links = []\n\n\
             # Absolute links that start with this are checked too.\n\
             {site_url}\n\
             {generator}\n\n\
             # lenses = [\"builtin:general\", \"house-rules.toml\"]\n\
             # warn = [\"semantic\"]\n"
        ))
    }
}
