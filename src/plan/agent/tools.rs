//! The tools of `--access tools`. They read a snapshot in memory, so no path can leave the corpus.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use regex::RegexBuilder;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{excerpted, numbered};
use crate::input::corpus::Corpus;
use crate::input::search::Search;
use crate::plan::model::{ToolCall, ToolSpec};

const MAX_PAGE_BYTES: usize = 24_000;
const MIN_PAGE_BYTES: usize = 1_000;
const MAX_PATTERN_BYTES: usize = 1_000;
const MAX_MATCH_CHARS: usize = 300;
const FOUND_PASSAGES: usize = 8;

pub trait ToolSet {
    fn specs(&self) -> Vec<ToolSpec>;

    /// The result, or an error for the agent to read.
    fn run(&mut self, call: &ToolCall) -> Result<String, String>;

    /// Says whether the results since the last call to this reached the model.
    fn delivered(&mut self, _reached: bool) {}

    /// The files of which the model has seen every line, if that is recorded.
    fn seen(&self) -> Option<BTreeSet<String>> {
        None
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    path: Option<String>,
    pattern: Option<String>,
    about: Option<String>,
    line: Option<u32>,
    page: Option<usize>,
}

#[derive(Clone)]
pub struct Toolbox {
    corpus: Arc<Corpus>,
    /// Shared by the agents that see the same files.
    passages: Arc<OnceLock<Search>>,
    lint: Arc<str>,
    verify: Arc<str>,
    page_bytes: usize,
    /// File, page and page count of each read whose result the model has not yet received.
    pending: Vec<(String, usize, usize)>,
    unread_pages: BTreeMap<String, BTreeSet<usize>>,
}

impl Toolbox {
    pub fn new(corpus: Arc<Corpus>, lint: String, verify: String, window: Option<u64>) -> Self {
        // An eighth of the window, at four bytes to a token.
        let page_bytes = window.map_or(MAX_PAGE_BYTES, |window| window as usize / 2);
        Self {
            corpus,
            passages: Arc::default(),
            lint: lint.into(),
            verify: verify.into(),
            page_bytes: page_bytes.clamp(MIN_PAGE_BYTES, MAX_PAGE_BYTES),
            pending: Vec::new(),
            unread_pages: BTreeMap::new(),
        }
    }

    fn under<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.corpus
            .texts()
            .filter(move |(path, _)| path.starts_with(folder))
    }

    fn list(&self, folder: &str) -> String {
        let line =
            |(path, text): (&str, &str)| format!("{path} ({} lines)\n", text.lines().count());
        self.under(folder).map(line).collect()
    }

    fn search(&self, path: &str, arguments: &Arguments) -> Result<String, String> {
        let passages = || self.passages.get_or_init(|| Search::new(&self.corpus));
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let found = match (
            given(&arguments.pattern),
            given(&arguments.about),
            arguments.line,
        ) {
            (Some(pattern), ..) => return self.matches(path, &pattern),
            (_, Some(words), _) => passages().find(&words, path, FOUND_PASSAGES),
            (.., Some(line)) if self.corpus.text(path).is_some() => {
                vec![passages().around([(path, line)], self.page_bytes as u64 / 2)]
            }
            (.., Some(_)) => return Err(format!("`{path}` is not in the corpus")),
            _ => return Err("give `pattern`, `about`, or `path` and `line`".to_owned()),
        };
        Ok(found.iter().map(|it| excerpted(&self.corpus, it)).collect())
    }

    fn matches(&self, folder: &str, pattern: &str) -> Result<String, String> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(format!("`pattern` is over {MAX_PATTERN_BYTES} bytes"));
        }
        let regex = RegexBuilder::new(pattern).case_insensitive(true).build();
        let regex = regex.map_err(|error| error.to_string())?;
        let mut matches = String::new();
        for (path, text) in self.under(folder) {
            for (number, line) in (1..).zip(text.lines()) {
                let Some(found) = regex.find(line) else {
                    continue;
                };
                let from =
                    line.floor_char_boundary(found.start().saturating_sub(MAX_MATCH_CHARS / 2));
                let shown: String = line[from..].chars().take(MAX_MATCH_CHARS).collect();
                matches += &format!("{path}:{number}| {shown}\n");
            }
        }
        Ok(matches)
    }

    /// Pages end at a line end, unless one line is longer than a page.
    fn pages<'a>(&self, mut rest: &'a str) -> Vec<&'a str> {
        let mut pages = Vec::new();
        while rest.len() > self.page_bytes {
            let most = rest.floor_char_boundary(self.page_bytes);
            let (page, after) = rest.split_at(rest[..most].rfind('\n').map_or(most, |end| end + 1));
            pages.push(page);
            rest = after;
        }
        pages.push(if rest.is_empty() { "(nothing)" } else { rest });
        pages
    }
}

impl ToolSet for Toolbox {
    fn specs(&self) -> Vec<ToolSpec> {
        let text = |description: &str| json!({"type": "string", "description": description});
        let folder = || text("Only paths that start with this.");
        let spec = |name: &str, description: &str, mut properties: Value, required: &[&str]| {
            properties["page"] =
                json!({"type": "integer", "description": "From 1, for long results."});
            ToolSpec {
                name: name.into(),
                description: description.into(),
                parameters: json!({"type": "object", "properties": properties, "required": required}),
            }
        };
        vec![
            spec(
                "list_files",
                "Lists the files of the corpus.",
                json!({"path": folder()}),
                &[],
            ),
            spec(
                "read_file",
                "Shows a file with line numbers.",
                json!({"path": text("As list_files shows it.")}),
                &["path"],
            ),
            spec(
                "search",
                "Shows the lines that match `pattern`, the passages that are most `about` a subject, \
                 or the passages anywhere that bear on one `line` of the file `path`.",
                json!({
                    "pattern": text("A regular expression, matched in any letter case."),
                    "about": text("Some words or a sentence."),
                    "line": {"type": "integer"},
                    "path": folder(),
                }),
                &[],
            ),
            spec(
                "lint",
                "Shows what the mechanical rules find.",
                json!({}),
                &[],
            ),
            spec(
                "verify",
                "Shows whether each note's check passes.",
                json!({}),
                &[],
            ),
        ]
    }

    fn run(&mut self, call: &ToolCall) -> Result<String, String> {
        let arguments: Arguments = match call.arguments.trim() {
            "" => Arguments::default(),
            json => {
                serde_json::from_str(json).map_err(|error| format!("bad arguments: {error}"))?
            }
        };
        let path = arguments
            .path
            .as_deref()
            .unwrap_or_default()
            .trim_start_matches("./");
        let folder = if matches!(path, "." | "/") { "" } else { path };
        let output = match &*call.name {
            "list_files" => self.list(folder),
            "read_file" => numbered(
                self.corpus
                    .text(path)
                    .ok_or_else(|| format!("`{path}` is not in the corpus"))?,
            ),
            "search" => self.search(folder, &arguments)?,
            "lint" => self.lint.to_string(),
            "verify" => self.verify.to_string(),
            other => return Err(format!("there is no tool `{other}`")),
        };
        let pages = self.pages(&output);
        let (number, count) = (arguments.page.unwrap_or(1).max(1), pages.len());
        let page = pages
            .get(number - 1)
            .ok_or_else(|| format!("the last page is {count}"))?;
        if call.name == "read_file" {
            self.pending.push((path.to_owned(), number, count));
        }
        Ok(match count {
            1 => (*page).to_owned(),
            _ => format!("{page}\n[page {number} of {count}]"),
        })
    }

    fn delivered(&mut self, reached: bool) {
        for (path, page, count) in self.pending.drain(..).filter(|_| reached) {
            self.unread_pages
                .entry(path)
                .or_insert_with(|| (1..=count).collect())
                .remove(&page);
        }
    }

    fn seen(&self) -> Option<BTreeSet<String>> {
        let whole = self
            .unread_pages
            .iter()
            .filter(|(_, unread)| unread.is_empty());
        Some(whole.map(|(path, _)| path.clone()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn toolbox() -> Toolbox {
        let long = format!("{}{}\n", "a line of text\n".repeat(100), "é".repeat(900));
        let files = [
            ("a.md", "# Kiln\n\nFired twice.\n"),
            ("notes/long.md", &*long),
        ];
        let corpus = Corpus::from_texts(files.map(|(path, text)| (path.into(), text.into())));
        Toolbox::new(
            corpus.into(),
            "clean".into(),
            "PASS a.md".into(),
            Some(2000),
        )
    }

    fn run(tools: &mut Toolbox, name: &str, arguments: Value) -> Result<String, String> {
        tools.run(&ToolCall {
            id: "1".into(),
            name: name.into(),
            arguments: arguments.to_string(),
        })
    }

    #[test]
    fn no_path_leaves_the_corpus() {
        let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
        for path in ["../a.md", "notes/../../a.md", "Cargo.toml", manifest] {
            let error = run(&mut toolbox(), "read_file", json!({"path": path})).unwrap_err();
            assert!(error.contains("not in the corpus"));
            assert_eq!(
                run(&mut toolbox(), "list_files", json!({"path": path})).unwrap(),
                "(nothing)"
            );
        }
    }

    #[test]
    fn pages_lose_nothing_and_a_file_is_seen_only_when_all_were_delivered() {
        let mut tools = toolbox();
        let mut whole = String::new();
        for page in 1.. {
            let arguments = json!({"path": "notes/long.md", "page": page});
            let Ok(text) = run(&mut tools, "read_file", arguments) else {
                break;
            };
            assert!(text.len() < 1100 && tools.seen().unwrap().is_empty());
            whole += text.rsplit_once("\n[page").unwrap().0;
            tools.delivered(true);
        }
        assert_eq!(whole, numbered(tools.corpus.text("notes/long.md").unwrap()));
        run(&mut tools, "read_file", json!({"path": "a.md"})).unwrap();
        tools.delivered(false);
        assert_eq!(tools.seen().unwrap(), ["notes/long.md".to_owned()].into());
    }

    #[test]
    fn search_finds_passages_by_subject_and_by_place() {
        let search = |arguments| run(&mut toolbox(), "search", arguments);
        let kiln = "\n=== a.md ===\n1| # Kiln\n3| Fired twice.\n";
        assert_eq!(
            search(json!({"about": "how often is it fired?"})).unwrap(),
            kiln
        );
        assert_eq!(search(json!({"path": "a.md", "line": 3})).unwrap(), kiln);
        let elsewhere = search(json!({"about": "fired", "path": "notes/"}));
        assert_eq!(elsewhere.unwrap(), "(nothing)");
        assert!(search(json!({"path": "b.md", "line": 3})).is_err());
        assert!(search(json!({})).is_err());
    }

    #[test]
    fn search_gives_places_and_bad_calls_give_errors() {
        let mut tools = toolbox();
        let found = run(&mut tools, "search", json!({"pattern": "fired t"}));
        assert_eq!(found.unwrap(), "a.md:3| Fired twice.\n");
        assert!(run(&mut tools, "search", json!({"pattern": "("})).is_err());
        assert!(run(&mut tools, "read_file", json!("a.md")).is_err());
        assert!(run(&mut tools, "prove", json!({})).is_err());
    }
}
