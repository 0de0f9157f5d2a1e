pub mod auditor;
pub mod hosted;
pub mod lab;
pub mod server;
pub mod wiki;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub fn fanaudit(dir: &Path) -> Command {
    isolated(env!("CARGO_BIN_EXE_fanaudit"), dir)
}

pub fn git(dir: &Path) -> Command {
    let mut git = isolated("git", dir);
    git.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]);
    git
}

/// A program, run from `dir`, with nothing in its environment but a search path.
fn isolated(program: &str, dir: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(dir)
        .env_clear()
        .env("PATH", "/usr/local/bin:/usr/bin:/bin");
    command
}

/// What a finished command left behind.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

pub fn run(dir: &Path, args: &[&str]) -> Ran {
    fanaudit(dir).args(args).output().unwrap().into()
}

/// `line` is split at white space.
pub fn run_line(dir: &Path, line: &str) -> Ran {
    run(dir, &line.split_whitespace().collect::<Vec<_>>())
}

/// As `run_line`, with `input` on stdin.
pub fn run_with_input(dir: &Path, line: &str, input: &str) -> Ran {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let mut command = fanaudit(dir);
    command
        .args(line.split_whitespace())
        .stdin(file.reopen().unwrap());
    command.output().unwrap().into()
}

/// Each item of a list as `file:line`.
pub fn places(items: &Value) -> Vec<String> {
    let place = |it: &Value| format!("{}:{}", it["file"].as_str().unwrap(), it["line"]);
    items.as_array().unwrap().iter().map(place).collect()
}

#[track_caller]
pub fn figure(report: &Value, pointer: &str) -> f64 {
    report.pointer(pointer).unwrap().as_f64().unwrap()
}

/// A path in this repository.
pub fn shipped(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A scratch folder that holds `files`.
pub fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let target = dir.path().join(path);
        std::fs::create_dir_all(target.parent().unwrap()).unwrap();
        std::fs::write(target, text).unwrap();
    }
    dir
}

/// The fenced blocks of a page in this repository, each with its language.
pub fn code_blocks(page: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(shipped(page)).unwrap();
    let blocks = text.split("\n```").skip(1).step_by(2);
    let blocks = blocks.filter_map(|block| block.split_once('\n'));
    blocks
        .map(|(language, text)| (language.to_owned(), text.to_owned()))
        .collect()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
