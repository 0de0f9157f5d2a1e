//! An exact change to a document, and what no fix may change.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::corpus::Corpus;
use crate::base::text::printable;

/// Of the text that one edit replaces, and of what it puts there.
pub const MAX_CHARS: usize = 2_000;

/// The front matter fields that are run as commands.
const COMMANDS: [&str; 2] = ["check", "control"];

/// It holds only the words that differ, so two wordings of one change are equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edit {
    pub file: String,
    /// A byte of the text as loaded: UTF-8, with `\n` line ends.
    pub start: usize,
    pub line: u32,
    pub old: String,
    pub new: String,
}

impl Edit {
    /// Replaces `span` of `text`, the content of `file`.
    pub fn new(file: &str, text: &str, span: Range<usize>, new: &str) -> Self {
        let old = &text[span.clone()];
        let before = common_bytes(words(old), words(new));
        let (old, new) = (&old[before..], &new[before..]);
        let after = common_bytes(words(old).into_iter().rev(), words(new).into_iter().rev());
        let start = span.start + before;
        Self {
            file: file.to_owned(),
            line: line_ends(&text[..start]) + 1,
            start,
            old: old[..old.len() - after].to_owned(),
            new: new[..new.len() - after].to_owned(),
        }
    }

    /// Replaces the one `old` that touches `line`, or else the only one in the file. The error is
    /// for whoever proposed the edit.
    pub fn locate(
        corpus: &Corpus,
        file: &str,
        line: u32,
        old: &str,
        new: &str,
    ) -> Result<Self, String> {
        let text = (corpus.document(file).and(corpus.text(file)))
            .ok_or("only a Markdown document of the corpus can be edited")?;
        if old.trim().is_empty() || old == new {
            return Err("`old` is blank, or the same as `new`".to_owned());
        } else if [old, new].iter().any(|it| it.chars().count() > MAX_CHARS) {
            return Err(format!("`old` or `new` is over {MAX_CHARS} characters"));
        } else if printable(new) != new {
            return Err("`new` holds a control character".to_owned());
        }
        let starts = text
            .match_indices(old)
            .map(|(start, _)| start)
            .collect_vec();
        let on_line = corpus.text_from_line(file, line).map_or(0..0, |rest| {
            let start = text.len() - rest.len();
            start..start + rest.find('\n').unwrap_or(rest.len())
        });
        let touches = |&&start: &&usize| start < on_line.end && on_line.start < start + old.len();
        match (
            &starts.iter().filter(touches).collect_vec()[..],
            &starts[..],
        ) {
            (&[&start], _) | ([], &[start]) => {
                Ok(Self::new(file, text, start..start + old.len(), new))
            }
            ([], []) => Err("`old` is not in that file, character for character".to_owned()),
            ([], _) => Err(format!("`old` is not on line {line}")),
            _ => Err(format!(
                "`old` is on line {line} more than once; quote more"
            )),
        }
    }

    pub fn end(&self) -> usize {
        self.start + self.old.len()
    }

    pub fn last_line(&self) -> u32 {
        self.line + line_ends(&self.old)
    }

    /// They cannot both be made. The same edit twice is made once.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self != other
            && self.file == other.file
            && self.start <= other.end()
            && other.start <= self.end()
    }
}

/// Runs of white space and of anything else.
fn words(text: &str) -> Vec<&str> {
    let runs = text.char_indices().chunk_by(|(_, c)| c.is_whitespace());
    let starts = runs
        .into_iter()
        .filter_map(|(_, mut run)| Some(run.next()?.0));
    let bounds = starts.chain([text.len()]).tuple_windows();
    bounds.map(|(start, end)| &text[start..end]).collect()
}

fn common_bytes<'a>(
    one: impl IntoIterator<Item = &'a str>,
    other: impl IntoIterator<Item = &'a str>,
) -> usize {
    let same = one.into_iter().zip(other).take_while(|(a, b)| a == b);
    same.map(|(word, _)| word.len()).sum()
}

fn line_ends(text: &str) -> u32 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32
}

/// Edits that fit one corpus, in order of file and place.
#[derive(Clone, Debug, Default)]
pub struct Edits<'a>(BTreeSet<&'a Edit>);

impl<'a> FromIterator<&'a Edit> for Edits<'a> {
    fn from_iter<T: IntoIterator<Item = &'a Edit>>(edits: T) -> Self {
        Self(edits.into_iter().collect())
    }
}

impl<'a> Edits<'a> {
    pub fn with(&self, more: &'a [Edit]) -> Self {
        self.0.iter().copied().chain(more).collect()
    }

    /// Whether two of them overlap. Only `refusal` may be asked of edits that do.
    fn clash(&self) -> bool {
        let mut by_start = self.0.iter().tuple_windows();
        by_start.any(|(one, next)| one.clashes_with(next))
    }

    pub fn files(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|edit| &*edit.file).dedup()
    }

    fn of(&self, file: &str) -> impl Iterator<Item = &'a Edit> {
        self.0.iter().copied().filter(move |edit| edit.file == file)
    }

    pub fn text(&self, corpus: &Corpus, file: &str) -> String {
        let text = corpus.text(file).unwrap_or_default();
        let (mut edited, mut done) = (String::new(), 0);
        for edit in self.of(file) {
            edited.extend([&text[done..edit.start], &edit.new]);
            done = edit.end();
        }
        edited + &text[done..]
    }

    pub fn apply(&self, corpus: &Corpus) -> Corpus {
        self.files().fold(corpus.clone(), |edited, file| {
            edited.with_text(file, self.text(corpus, file))
        })
    }

    /// Where a line is afterwards. One that an edit removes goes to the end of what replaces it.
    pub fn line_after(&self, file: &str, line: u32) -> u32 {
        let (mut added, mut removed) = (0, 0);
        for edit in self.of(file).filter(|edit| edit.line < line) {
            let (old, new) = (line.min(edit.last_line()) - edit.line, line_ends(&edit.new));
            added += if line > edit.last_line() {
                new
            } else {
                new.min(old)
            };
            removed += old;
        }
        line.saturating_add(added) - removed
    }

    /// Why these edits are no fix, whatever they say.
    pub fn refusal(&self, corpus: &Corpus) -> Option<String> {
        if self.clash() {
            return Some("two of its edits overlap".to_owned());
        }
        let edited = self.apply(corpus);
        self.files().find_map(|file| {
            let commands = |corpus: &Corpus| {
                let document = corpus.document(file)?;
                Some(COMMANDS.map(|name| Some(document.field(name)?.text().map(str::to_owned))))
            };
            let is_broken =
                |corpus: &Corpus| corpus.document(file).is_none_or(|it| it.problem.is_some());
            if is_broken(&edited) {
                Some(format!("{file} could not be parsed after it"))
            } else if commands(corpus) != commands(&edited) {
                Some("it changes a check's command".to_owned())
            } else if corpus.documents().ne(edited.documents()) {
                Some("it changes which files are raw texts".to_owned())
            } else {
                None
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTE: &str =
        "---\ncheck: test 80 = 80\n---\nPort 80, or 80.\n\nThe café has\nthree tables.\nEnd\n";

    fn corpus() -> Corpus {
        let files = [("a.md", NOTE), ("run.sh", "exit 0\n")];
        Corpus::from_texts(files.map(|(path, text)| (path.into(), text.into())))
    }

    fn edit(line: u32, old: &str, new: &str) -> Result<Edit, String> {
        Edit::locate(&corpus(), "a.md", line, old, new)
    }

    #[test]
    fn two_wordings_of_one_change_are_one_edit() {
        let short = edit(7, "three", "four").unwrap();
        let long = edit(1, "café has\nthree tables.", "café has\nfour tables.").unwrap();
        assert_eq!((&short, short.line), (&long, 7));
        assert!(!short.clashes_with(&long));
        assert!(short.clashes_with(&edit(7, "three", "two").unwrap()));
        let edited = Edits::from_iter([&short, &long]).text(&corpus(), "a.md");
        assert_eq!(edited, NOTE.replace("three", "four"));
    }

    #[test]
    fn an_edit_that_is_not_exact_is_refused() {
        for (line, old, new, why) in [
            (4, "80", "81", "more than once"),
            (6, "80", "81", "not on line 6"),
            (7, "Three", "four", "not in that file"),
            (7, "three", "three", "the same"),
            (7, "three", "fo\rur", "control character"),
        ] {
            assert!(edit(line, old, new).unwrap_err().contains(why), "{why}");
        }
        for file in ["run.sh", "../a.md"] {
            assert!(Edit::locate(&corpus(), file, 1, "exit 0", "exit 1").is_err());
        }
    }

    #[test]
    fn no_edit_changes_adds_or_hides_a_command() {
        let refusal =
            |line, old, new| Edits::from_iter([&edit(line, old, new).unwrap()]).refusal(&corpus());
        assert_eq!(refusal(4, "Port", "Gate"), None);
        for (old, new) in [
            ("test 80 = 80", "true"),
            ("check:", "note:"),
            ("check:", "control: ls\ncheck:"),
            ("---\ncheck", "check"),
            ("check:", "a: [\ncheck:"),
        ] {
            assert!(refusal(2, old, new).is_some(), "{new}");
        }
    }

    #[test]
    fn lines_move_with_the_edits_before_them() {
        let longer = edit(4, "Port", "A\nnew\nport").unwrap();
        let shorter = edit(6, "has\nthree", "lacks").unwrap();
        let edits = Edits::from_iter([&longer, &shorter]);
        let moved = [3, 4, 6, 7, 8].map(|line| edits.line_after("a.md", line));
        assert_eq!(moved, [3, 4, 8, 8, 9]);
    }
}
