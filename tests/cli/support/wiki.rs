//! Notes in a scratch folder, and a program that audits them in place of a model.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::{Ran, folder, git, run, run_line};

/// A stand-in auditor. Under the rule `$1`, if its task has that, it reports each judged line that
/// holds WRONG; `cites FILE LINE` there is its evidence. It counts its calls beside itself.
const AUDITOR: &str = r#"echo >> "$(dirname "$0")/calls"
awk -v rule="$1" '
/^# Files for context only/ { context = 1 }
/^=== .* ===$/ { file = substr($0, 5, length($0) - 8) }
index($0, "breach as `" rule "`") { asked = 1 }
/^[0-9]+\| .*WRONG/ && !context {
  quote = $0; sub(/^[0-9]+\| /, "", quote)
  related = $(NF - 2) == "cites" ? sprintf("{\"file\":\"%s\",\"line\":%d}", $(NF - 1), $NF) : ""
  found = found (found ? "," : "") sprintf("{\"rule\":\"%s\",\"file\":\"%s\",\"line\":%d,\"quote\":\"%s\",", rule, file, $1, quote) \
    "\"claim\":\"It is untrue.\",\"failure_scenario\":{\"input\":\"A reader trusts it.\",\"observed_break\":\"They err.\"},\"related\":[" related "]}"
}
END { print "{\"findings\":[" (asked ? found : "") "]}" }'
"#;

/// A folder with `notes/` and the stand-in auditor.
pub struct Wiki(TempDir);

impl Wiki {
    pub fn new(notes: &[(&str, &str)]) -> Self {
        let wiki = Self(folder(&[("auditor.sh", AUDITOR)]));
        notes.iter().for_each(|(name, text)| wiki.write(name, text));
        wiki
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root().join("notes").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn model(&self, rule: &str) -> String {
        format!("command/sh {}/auditor.sh {rule}", self.root().display())
    }

    pub fn run(&self, line: &str) -> Ran {
        run_line(self.root(), line)
    }

    pub fn with_model(&self, line: &str, model: &str) -> Ran {
        let args = line.split_whitespace().chain(["--model", model]);
        run(self.root(), &args.collect::<Vec<_>>())
    }

    pub fn audit(&self, flags: &str) -> Ran {
        self.with_model(
            &format!("audit notes {flags}"),
            &self.model("contradiction"),
        )
    }

    /// The calls since it was last asked.
    pub fn calls(&self) -> usize {
        let path = self.root().join("calls");
        let calls = fs::read(&path).map_or(0, |calls| calls.len());
        fs::write(path, "").unwrap();
        calls
    }

    pub fn git(&self, line: &str) {
        Ran::from(git(self.root()).args(line.split(' ')).output().unwrap()).exits(0);
    }

    pub fn committed(self) -> Self {
        ["init -b main", "add notes", "commit -m start"]
            .iter()
            .for_each(|it| self.git(it));
        self
    }
}
