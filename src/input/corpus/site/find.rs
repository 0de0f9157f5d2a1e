//! Recognises the site that a corpus is part of, or holds, by the generator's own files.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;

use super::Site;
use super::folder::{Folder, on_disk};
use super::generator::{Choice, Generator};
use super::generators::ALL;
use super::layout::{Layout, Mount};
use crate::base::path::slashed;
use crate::input::corpus::file::join;
use crate::input::corpus::root::{is_within, repository_of};

/// Where a site lies, seen from a folder that holds the corpus.
const PLACES: [&str; 7] = [
    "",
    "docs",
    "doc",
    "website",
    "site",
    "docs/source",
    "doc/source",
];
/// How far above a corpus that is in no repository a site is looked for.
const MAX_LEVELS: usize = 4;

impl Site {
    /// `root` is the real path of the corpus.
    pub fn find(root: &Path, choice: Choice, notices: &mut Vec<String>) -> Result<Option<Self>> {
        let generators = match choice {
            Choice::Guess => ALL.to_vec(),
            Choice::Named(generator) => vec![generator],
            Choice::None => return Ok(None),
        };
        let repository = repository_of(root);
        let is_near = |(level, folder): &(usize, &Path)| {
            repository.map_or(*level <= MAX_LEVELS, |top| folder.starts_with(top))
        };
        for (level, above) in root.ancestors().enumerate().take_while(is_near) {
            let top = repository.unwrap_or(above);
            let (prefix, here) = (
                slashed(root.strip_prefix(top)?),
                slashed(above.strip_prefix(top)?),
            );
            let places = PLACES.iter().filter(|place| above.join(place).is_dir());
            for (place, &generator) in itertools::iproduct!(places, &generators) {
                let folder = |file| Folder {
                    top,
                    path: join(&here, place).unwrap_or_default(),
                    file,
                    notices: Vec::new().into(),
                };
                let is_named = matches!(choice, Choice::Named(_));
                let files = generator.files.iter();
                let mut found = files.filter(|file| above.join(place).join(file).exists());
                let Some(folder) = found.find_map(|file| {
                    Some(folder(file)).filter(|it| is_named || (generator.confirms)(it))
                }) else {
                    continue;
                };
                let may_guess_content = level <= 1 && place.is_empty();
                if let Some(site) = Self::at(generator, &folder, &prefix, may_guess_content) {
                    notices.extend(folder.notices.take());
                    return Ok(Some(site));
                }
            }
        }
        // The generator was named, and its defaults apply to the corpus itself.
        let Choice::Named(generator) = choice else {
            return Ok(None);
        };
        let folder = Folder {
            top: root,
            path: String::new(),
            file: generator.files[0],
            notices: Vec::new().into(),
        };
        Ok(Self::at(generator, &folder, "", true))
    }

    /// The site in a folder, if it has pages in the corpus at `prefix`.
    fn at(
        generator: &'static Generator,
        folder: &Folder,
        prefix: &str,
        may_guess_content: bool,
    ) -> Option<Self> {
        let mut layout = (generator.layout)(folder);
        layout
            .pages
            .retain(|mount| on_disk(folder.top, &mount.folder).is_some());
        if layout.pages.is_empty() && may_guess_content {
            layout.pages.push(Mount {
                folder: prefix.to_owned(),
                ..Mount::default()
            });
        }
        let overlaps =
            |mount: &Mount| is_within(prefix, &mount.folder) || is_within(&mount.folder, prefix);
        layout.pages.iter().any(overlaps).then(|| {
            add_host(folder, &mut layout);
            Self {
                generator,
                prefix: prefix.to_owned(),
                layout,
                top: Some(folder.top.to_owned()),
                syntax: OnceLock::new(),
            }
        })
    }
}

/// Netlify and Cloudflare Pages read a `_redirects` file, whatever the generator.
fn add_host(folder: &Folder, layout: &mut Layout) {
    layout.host_ignores_case =
        folder.has("netlify.toml") || on_disk(folder.top, "netlify.toml").is_some();
    let texts = ["_redirects", "static/_redirects", "public/_redirects"].map(|it| folder.text(it));
    let lines = texts.iter().flat_map(|text| text.lines());
    for mut words in lines.map(str::split_whitespace) {
        let Some(from) = words.next().and_then(|it| it.strip_prefix('/')) else {
            continue;
        };
        let parts = from
            .split('/')
            .map(|part| if part.starts_with(':') { "*" } else { part });
        match parts.collect::<Vec<_>>().join("/") {
            // A rule for every address serves an error page or an application.
            everything if everything.starts_with('*') => {}
            glob if glob.contains('*') => layout.generate([glob]),
            address => layout.redirect(&address, words.next().unwrap_or_default()),
        }
    }
}
