//! A made-up experiment of five lenses in a scratch folder, and a simulated auditor for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use regex::Regex;
use serde_json::{Value, json};

use super::server::{Billed, Received, Response, Server};
use super::{Ran, fanaudit, folder};

pub const LENSES: usize = 5;
/// Priced at 1, 1.25, 0.1 and 5 dollars for a million tokens of the four classes.
pub const PRICED: &str = "anthropic/claude-haiku-4-5";
pub const NOTHING_FOUND: &str = r#"{"findings": []}"#;

pub struct Lab(tempfile::TempDir);

impl Lab {
    /// Five notes. `settings` are lines of the experiment file.
    pub fn new(settings: &str) -> Self {
        Self::of_size(LENSES, 0, settings)
    }

    /// Note N breaks rule N modulo five, and ends in `padding` bytes of filler.
    pub fn of_size(notes: usize, padding: usize, settings: &str) -> Self {
        let experiment = "version = 1\ncorpus = 'corpus'\nkey = 'key.toml'\nlenses = ['lenses']";
        let mut files = BTreeMap::from([("lab.toml".into(), format!("{experiment}\n{settings}"))]);
        let mut key = String::from("version = 1\n");
        for note in 0..notes {
            let filler = "clay ".repeat(padding / 5);
            let text = format!("# Kiln {note}\n\nFired twice.\n\n{filler}\n");
            files.insert(format!("corpus/note-{note}.md"), text);
            key += &format!(
                "[[defect]]\nid = 'D{note}'\nrule = 'rule-{}'\nnote = 'Twice.'\n\
                 at = [{{ file = 'note-{note}.md', lines = [3, 3] }}]\n",
                note % LENSES
            );
        }
        files.insert("key.toml".into(), key);
        for lens in 0..LENSES {
            let rule = format!("[[rule]]\nid = 'rule-{lens}'\nholds = 'A kiln is fired once.'");
            let text = format!("version = 1\nname = 'lens-{lens}'\n{rule}\n");
            files.insert(format!("lenses/lens-{lens}.toml"), text);
        }
        let files: Vec<_> = (files.iter().map(|(path, text)| (&**path, &**text))).collect();
        Self(folder(&files))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `fanaudit run` into `out/`, with JSON output. `flags` are split at spaces.
    pub fn run_command(&self, model: &str, flags: &str) -> Command {
        let mut command = fanaudit(self.0.path());
        command.args(["run", "lab.toml", "--out", "out", "--format", "json"]);
        command
            .args(["--model", model])
            .args(flags.split_whitespace());
        command
    }

    pub fn served_command(&self, model: &str, server: &Server, flags: &str) -> Command {
        self.run_command(model, &format!("--base-url {} {flags}", server.url()))
    }

    pub fn resume_command(&self, flags: &str) -> Command {
        let mut command = fanaudit(self.0.path());
        command.args(["resume", "out", "--format", "json"]);
        command.args(flags.split_whitespace());
        command
    }

    pub fn run(&self, model: &str, server: &Server, flags: &str) -> Ran {
        finish(&mut self.served_command(model, server, flags))
    }

    pub fn resume(&self, flags: &str) -> Ran {
        finish(&mut self.resume_command(flags))
    }

    /// The whole records of one kind, such as `sent` or `answered`.
    pub fn journal(&self, kind: &str) -> Vec<Value> {
        let bytes = std::fs::read(self.path("out/journal.jsonl")).unwrap_or_default();
        let events = serde_json::Deserializer::from_slice(&bytes).into_iter::<Value>();
        let events = events.map_while(Result::ok);
        events
            .filter_map(|mut event| event.get_mut(kind).map(Value::take))
            .collect()
    }
}

pub fn finish(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

/// A command in the background, which is killed when this is dropped.
pub struct Running(Option<Child>);

impl Running {
    pub fn start(mut command: Command) -> Self {
        let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(Some(command.spawn().unwrap()))
    }

    pub fn signal(mut self, signal: rustix::process::Signal) -> Ran {
        let child = self.0.take().unwrap();
        rustix::process::kill_process(rustix::process::Pid::from_child(&child), signal).unwrap();
        child.wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[track_caller]
pub fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A figure of the JSON report, such as `/tokens/output`, summed over the arms.
#[track_caller]
pub fn total(report: &Value, pointer: &str) -> f64 {
    let arms = report["arms"].as_array().unwrap().iter();
    arms.map(|arm| arm.pointer(pointer).and_then(Value::as_f64).unwrap_or(0.0))
        .sum()
}

/// The files under `root` that hold `text`.
pub fn files_holding(root: &Path, text: &str) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(root).into_iter();
    let paths = paths.map(|entry| entry.unwrap().into_path());
    let holds = |path: &PathBuf| std::fs::read_to_string(path).is_ok_and(|it| it.contains(text));
    paths.filter(holds).collect()
}

/// The numbers of the notes and of the rules that a request shows.
pub fn shown(request: &Received) -> (Vec<usize>, Vec<usize>) {
    static NAMES: std::sync::LazyLock<[Regex; 2]> = std::sync::LazyLock::new(|| {
        ["=== note-([0-9]+)", "breach as `rule-([0-9]+)`"].map(|it| Regex::new(it).unwrap())
    });
    let prompt = request.json.to_string();
    let numbers = |name: &Regex| {
        let found = name.captures_iter(&prompt);
        found.map(|found| found[1].parse().unwrap()).collect()
    };
    (numbers(&NAMES[0]), numbers(&NAMES[1]))
}

pub fn finding(note: usize, rule: usize, quote: &str) -> Value {
    json!({
        "rule": format!("rule-{rule}"),
        "file": format!("note-{note}.md"),
        "line": 3,
        "quote": quote,
        "claim": "It was fired twice.",
        "failure_scenario": {"input": "A reader fires once.", "observed_break": "It differs."},
    })
}

/// The last message of an auditor that finds every defect of its task.
pub fn perfect(request: &Received) -> String {
    let (mut notes, rules) = shown(request);
    notes.retain(|note| rules.contains(&(note % LENSES)));
    let findings = notes
        .iter()
        .map(|&it| finding(it, it % LENSES, "Fired twice."));
    json!({"findings": findings.collect::<Vec<_>>()}).to_string()
}

/// That message, for 1,000 tokens in and 100 out, in the wire format of the request.
pub fn answer(request: &Received) -> Response {
    Response::reply_to(request, &perfect(request), Billed::uncached(1_000, 100))
}
