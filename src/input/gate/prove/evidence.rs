//! Decides which files are a check's evidence, and which are its code.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::pattern::examples;
use crate::input::corpus::Corpus;

const MAX_LITERALS: usize = 16;
/// Programs that read a script as data.
const READERS: [&str; 8] = [
    "grep",
    "egrep",
    "fgrep",
    "rg",
    "wc",
    "diff",
    "cmp",
    "shellcheck",
];

static QUOTED: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [r#""([^"\n]+)""#, r"'([^'\n]+)'", r"[^\w.]/([^/\n]+)/"].map(|p| Regex::new(p).unwrap())
});
static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r" -(eq|ne|lt|le|gt|ge) |[<>=!]=| [<>=] [^/]|[a-z0-9\])][<>][a-z0-9.$]|assert",
        r#"jq( -[a-z]+)* ['"]?\.[a-zA-Z]"#,
    ];
    Regex::new(&signs.join("|")).unwrap()
});

#[derive(Clone)]
pub struct Evidence<'a> {
    /// What the note derives from comes first.
    pub files: Vec<EvidenceFile<'a>>,
    /// The strings in the check's code, which may be what it looks for or forbids.
    pub literals: Vec<String>,
    /// The check's code compares or looks up values, so a crash is not the failure that it is there for.
    pub compares: bool,
    /// A file that the check reads and that cannot be edited as text.
    binary: Option<String>,
}

#[derive(Clone)]
pub struct EvidenceFile<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// Lines to leave alone: the check's own, when it reads its own note.
    pub protected: Option<[u32; 2]>,
}

impl<'a> Evidence<'a> {
    /// `opened` lists what the check opened in a green run, if that is known.
    pub fn of(
        corpus: &'a Corpus,
        note: &str,
        command: &str,
        opened: Option<BTreeSet<String>>,
    ) -> Self {
        let linked = corpus.links_from(note);
        let mut paths: BTreeSet<&str> = corpus.named_in(command);
        match opened {
            Some(opened) => paths.extend(opened.iter().filter_map(|path| corpus.path(path))),
            None => {
                let scripts = paths.iter().filter(|path| is_code(corpus, path, command));
                let scripts = scripts.filter_map(|path| corpus.text(path)).collect_vec();
                paths.extend(scripts.iter().flat_map(|script| corpus.named_in(script)));
                paths.extend(linked.iter().filter_map(|path| corpus.path(path)));
            }
        }
        let (scripts, mut paths): (Vec<_>, Vec<_>) =
            (paths.into_iter()).partition(|path| is_code(corpus, path, command));
        paths.sort_by_key(|path| {
            linked
                .binary_search_by(|other| (**other).cmp(path))
                .is_err()
        });

        let scripts = scripts.iter().filter_map(|path| corpus.text(path));
        let code = [command].into_iter().chain(scripts).join("\n");
        let own_check = corpus.document(note).and_then(|note| note.field("check"));
        let files = paths.iter().filter_map(|&path| {
            Some(EvidenceFile {
                path,
                text: corpus.text(path)?,
                protected: own_check.filter(|_| path == note).map(|field| field.lines),
            })
        });
        let binary = paths.iter().find(|path| corpus.text(path).is_none());
        Self {
            files: files.collect(),
            literals: literals(corpus, command, &code),
            compares: COMPARISON.is_match(&code),
            binary: binary.map(|path| (*path).to_owned()),
        }
    }

    /// Why finding no red edit would show nothing.
    pub fn obstacle(&self, max_files: usize) -> Option<String> {
        match &self.binary {
            Some(path) => Some(format!("{path} cannot be edited as text")),
            None if self.files.len() > max_files => Some(format!(
                "it reads {} files, and edits to {max_files} of them left it green",
                self.files.len()
            )),
            None => None,
        }
    }
}

/// Breaking a check's own script would turn any check red.
fn is_code(corpus: &Corpus, path: &str, command: &str) -> bool {
    let (before, _) = command.split_once(path).unwrap_or_default();
    let words = shlex::split(before).unwrap_or_default();
    let is_operator = |word: &&String| ["&&", "||", "|"].contains(&&***word) || word.ends_with(';');
    let mut this_program = words.iter().rev().take_while(|word| !is_operator(word));
    let is_given_as_code = words.last().is_some_and(|word| word == "-f");
    (corpus.is_script(path) || (is_given_as_code && before.contains("awk")))
        && !this_program.any(|word| READERS.contains(&&**word))
}

fn literals(corpus: &Corpus, command: &str, code: &str) -> Vec<String> {
    let quoted = QUOTED.iter().flat_map(|quotes| quotes.captures_iter(code));
    let quoted = quoted.map(|found| found[1].to_owned());
    let words = shlex::split(command).unwrap_or_default();
    let unquoted = command.split([' ', '(', ')', '"', ';']).map(str::to_owned);
    let candidates = quoted.chain(words).chain(unquoted);
    candidates
        .filter(|word| !word.starts_with('-') && corpus.path(word).is_none())
        .flat_map(|pattern| examples(&pattern))
        .filter(|text| text.len() <= 200 && text.contains(char::is_alphanumeric))
        .unique()
        .take(MAX_LITERALS)
        .collect()
}
