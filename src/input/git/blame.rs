//! When each line of a file last changed, where git knows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

pub struct Blame<'a> {
    dir: &'a Path,
    /// Of the repository.
    pub top: PathBuf,
    is_shallow: bool,
}

impl<'a> Blame<'a> {
    /// `None` outside a repository.
    pub fn of(dir: &'a Path) -> Option<Self> {
        let answer = offline(
            dir,
            &["rev-parse", "--is-shallow-repository", "--show-toplevel"],
        )?;
        let (is_shallow, top) = answer.trim_end_matches('\n').split_once('\n')?;
        Some(Self {
            dir,
            top: top.into(),
            is_shallow: is_shallow == "true",
        })
    }

    /// Dates in UTC, by line. A line that is no longer as in `text` has none, nor has one that is
    /// older than a shallow clone reaches.
    pub fn last_changed(&self, file: &str, text: &str) -> BTreeMap<u32, String> {
        let args = [
            "blame",
            "--line-porcelain",
            "--no-textconv",
            "--no-root",
            "--",
            file,
        ];
        let blame = offline(self.dir, &args).unwrap_or_default();
        let (mut dates, mut lines) = (BTreeMap::new(), (1..).zip(text.lines()));
        let (mut date, mut is_committed) = (None, true);
        for row in blame.lines() {
            if let Some(written) = row.strip_prefix('\t') {
                let written = written.trim_start_matches('\u{feff}').trim();
                let line = lines.next().filter(|(_, line)| line.trim() == written);
                dates.extend(line.map(|(number, _)| number).zip(date.take()));
                is_committed = true;
            } else if row.starts_with(&"0".repeat(40)) {
                is_committed = false;
            } else if let Some(seconds) = row.strip_prefix("author-time ") {
                let time = seconds
                    .parse()
                    .ok()
                    .and_then(|it| Timestamp::from_second(it).ok());
                date = match is_committed {
                    true => time.map(|time| time.strftime("%F").to_string()),
                    false => Some("after the last commit".to_owned()),
                };
            } else if row == "boundary" && self.is_shallow {
                date = None;
            }
        }
        dates
    }
}

fn offline(dir: &Path, args: &[&str]) -> Option<String> {
    let mut command = super::command(dir, args);
    // A partial clone would download every earlier version of the file.
    command.env("GIT_NO_LAZY_FETCH", "1");
    let output = command.output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}
