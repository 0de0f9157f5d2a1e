//! What the notebook layout means: finding notes, experiments, raw texts and checks.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;

use super::file::{self, Content, File};
use super::{Corpus, Link, LinkKind, format, front_matter};

const SCRIPT_ENDINGS: [&str; 15] = [
    ".sh", ".bash", ".py", ".awk", ".jq", ".sed", ".pl", ".pm", ".rb", ".js", ".mjs", ".lua", ".R",
    ".sql", "Makefile",
];

impl Corpus {
    /// Whether the notebook's own rules apply. A folder's name alone does not decide it.
    fn is_notebook(&self) -> bool {
        *self.0.is_notebook.get_or_init(|| {
            let under = |folder| self.files_under(folder).iter().flat_map(|f| f.document());
            let has_notebook_field = under("findings/")
                .any(|note| note.field("derived-from").or(note.field("check")).is_some());
            let has_raw_results = || {
                let mut headings = under("experiments/").flat_map(|note| &note.headings);
                headings.any(|heading| heading.text.eq_ignore_ascii_case("raw results"))
            };
            has_notebook_field || has_raw_results()
        })
    }

    pub fn is_finding_note(&self, path: &str) -> bool {
        self.is_note_in("findings/", path)
    }

    pub fn is_experiment(&self, path: &str) -> bool {
        self.is_note_in("experiments/", path)
    }

    /// A folder's README or index is not one of its notes, unless it has front matter.
    fn is_note_in(&self, folder: &str, path: &str) -> bool {
        if !path.starts_with(folder) || !self.is_notebook() {
            return false;
        }
        let stem = format::without_markdown_extension(file::name_of(path));
        let is_index = stem.eq_ignore_ascii_case("readme") || stem.eq_ignore_ascii_case("index");
        (self.document(path)).is_some_and(|document| !is_index || document.body_start > 0)
    }

    /// Whether a link has to name a file. Outside a notebook, `sources: Smith 2020` need not.
    pub fn must_resolve(&self, from: &str, link: &Link) -> bool {
        link.kind != LinkKind::Reference
            || format::is_markdown(&link.target)
            || (link.field == Some("raw") && link.target.contains('/'))
            || self.is_in_notebook(from)
    }

    fn is_in_notebook(&self, path: &str) -> bool {
        let mut folders = ["sources/", "experiments/", "findings/"].iter();
        folders.any(|folder| path.starts_with(folder)) && self.is_notebook()
    }

    /// The only folder in which a reference can name a note, if it is a bare stem in a notebook.
    /// A source, an experiment and a finding note often share a stem.
    pub fn folder_for_stem(&self, from: &str, link: &Link) -> Option<&'static str> {
        let folder = folder_for_field(link.field?)?;
        let name = link.target.split('#').next()?;
        let is_stem =
            link.kind == LinkKind::Reference && !name.contains('/') && !format::is_markdown(name);
        (is_stem && self.is_in_notebook(from)).then_some(folder)
    }

    /// The files that some source's `raw` field names.
    pub(super) fn raw_texts(&self) -> &BTreeSet<String> {
        self.0.raw_texts.get_or_init(|| {
            let mut named = BTreeSet::new();
            for note in self
                .files_under("sources/")
                .iter()
                .filter(|file| may_name_raw_text(file))
            {
                let links = note.document().into_iter().flat_map(|note| &note.links);
                for link in links.filter(|link| link.field == Some("raw")) {
                    let raw = self.resolve(&note.path, link).file();
                    named.extend(
                        raw.filter(|raw| *raw != note.path && self.can_be_raw(raw))
                            .map(str::to_owned),
                    );
                }
            }
            named
        })
    }

    /// A raw text is not audited, so a stray `raw` field must not make one of a note.
    fn can_be_raw(&self, path: &str) -> bool {
        let is_note = path.starts_with("findings/") || path.starts_with("experiments/");
        is_in_raw_folder(path) || (!is_note && self.is_notebook())
    }

    pub fn is_script(&self, path: &str) -> bool {
        SCRIPT_ENDINGS.iter().any(|ending| path.ends_with(ending))
            || self.text(path).is_some_and(|text| text.starts_with("#!"))
    }

    /// The files that a command or script names by their path from the root, or by a pattern.
    pub fn named_in(&self, command: &str) -> BTreeSet<&str> {
        let mut named = BTreeSet::new();
        for path in words(command)
            .iter()
            .filter_map(|word| file::join("", word))
        {
            match path.find(['*', '?']) {
                // A bare `*` is more often a product or a regular expression than every file.
                Some(_) if !path.contains(char::is_alphabetic) => {}
                Some(wildcard) => {
                    let candidates = self.files_under(&path[..wildcard]);
                    if !candidates.is_empty()
                        && let Some(pattern) = glob(&path)
                    {
                        let paths = candidates.iter().map(|file| &*file.path);
                        named.extend(paths.filter(|path| pattern.is_match(path)));
                    }
                }
                None => named.extend(self.file(&path).map(|file| match &file.content {
                    Content::Symlink(target) => &**target,
                    _ => &*file.path,
                })),
            }
        }
        named
    }
}

/// Where the notes that a field refers to belong.
pub(super) fn folder_for_field(field: &str) -> Option<&'static str> {
    match field {
        "derived-from" => Some("experiments/"),
        "sources" => Some("sources/"),
        _ => None,
    }
}

pub(super) fn is_in_raw_folder(path: &str) -> bool {
    file::folder_of(path)
        .split('/')
        .any(|folder| folder == "raw")
}

/// Whatever in a command or script could be a path.
pub(super) fn words(command: &str) -> BTreeSet<String> {
    let is_separator = |c: char| c.is_whitespace() || "'\"`<>|&;(),=:".contains(c);
    let words = command
        .split(is_separator)
        .chain(command.split(['"', '\'']));
    let words = words
        .map(str::to_owned)
        .chain(shlex::split(command).unwrap_or_default());
    words.filter(|word| !word.is_empty()).collect()
}

/// Matches what a shell pattern with `*` and `?` does.
pub(super) fn glob(pattern: &str) -> Option<GlobSet> {
    // To a shell, `**` is `*`.
    let pattern = String::from_iter(pattern.chars().dedup_by(|a, b| [*a, *b] == ['*'; 2]));
    let pattern = (globset::escape(&pattern).replace("[*]", "*")).replace("[?]", "?");
    let mut glob = GlobBuilder::new(&pattern);
    glob.literal_separator(true).backslash_escape(false);
    // A lone matcher would panic on a huge pattern.
    GlobSet::new([glob.build().ok()?]).ok()
}

/// Spares the parsing of notes that cannot have a `raw` field.
fn may_name_raw_text(file: &File) -> bool {
    let text = file.text().unwrap_or_default();
    text.trim_ascii_start().starts_with("+++")
        || front_matter::locate(text).is_some_and(|(yaml, _)| {
            let mut triples = text[yaml].as_bytes().windows(3);
            triples.any(|triple| triple.eq_ignore_ascii_case(b"raw"))
        })
}
