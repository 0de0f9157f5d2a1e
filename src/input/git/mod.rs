//! What git knows of a folder. Paths are relative to that folder.

mod blame;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

pub use blame::Blame;

/// A file that differs between a commit and the working tree.
pub struct Difference {
    pub then: Option<String>,
    pub now: Option<String>,
}

/// An entry of a commit.
pub struct Tracked {
    pub path: String,
    pub kind: Kind,
    pub object: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Program,
    Symlink,
    Submodule,
}

fn command(dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(dir)
        .args(["-c", "core.fsmonitor=false"])
        .args(args)
        .stdin(Stdio::null());
    // A hook sets these for its own folder. Elsewhere they would name a wrong top or repository.
    let real = dir.canonicalize().unwrap_or_default();
    if real.ancestors().any(|it| it.join(".git").exists()) {
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(name);
        }
    }
    command
}

fn git(dir: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let output = command(dir, args).output().context("cannot run git")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "git {}: {}",
        args[0],
        complaint.trim()
    );
    Ok(output.stdout)
}

fn line(dir: &Path, args: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&git(dir, args)?)
        .trim_end_matches('\n')
        .to_owned())
}

/// The folder's path from the top of its repository, with a closing `/`; empty outside one.
pub fn prefix(dir: &Path) -> String {
    line(dir, &["rev-parse", "--show-prefix"]).unwrap_or_default()
}

/// Where HEAD left `revision`, so that later work on that branch is not taken for a change.
pub fn base(dir: &Path, revision: &str) -> Result<String> {
    git(dir, &["rev-parse", "--git-dir"])
        .with_context(|| format!("--since needs {} to be in a git repository", dir.display()))?;
    let spec = format!("{revision}^{{commit}}");
    let commit =
        line(dir, &["rev-parse", "--verify", "--end-of-options", &spec]).with_context(|| {
            format!("git knows no commit `{revision}`; a shallow clone has to fetch it first")
        })?;
    // A shallow clone may hold both commits and no common ancestor.
    Ok(line(dir, &["merge-base", &commit, "HEAD"]).unwrap_or(commit))
}

pub fn files_at(dir: &Path, commit: &str) -> Result<Vec<Tracked>> {
    let listing = line(dir, &["ls-tree", "-r", "-z", commit])?;
    let parse = |entry: &str| {
        let (details, path) = entry.split_once('\t')?;
        let (mode, _, object) = details.split(' ').collect_tuple()?;
        Some(Tracked {
            path: path.to_owned(),
            kind: match mode {
                "100755" => Kind::Program,
                "120000" => Kind::Symlink,
                "160000" => Kind::Submodule,
                _ => Kind::File,
            },
            object: object.to_owned(),
        })
    };
    let files: Option<_> = listing.split_terminator('\0').map(parse).collect();
    files.context("cannot read the listing of git ls-tree")
}

/// Tracked files only.
pub fn differences(dir: &Path, commit: &str) -> Result<Vec<Difference>> {
    let args = [
        "diff",
        "--name-status",
        "-z",
        "-M",
        "--relative",
        "--no-ext-diff",
        commit,
        "--",
    ];
    let listing = line(dir, &args)?;
    let mut fields = listing.split_terminator('\0').map(String::from);
    let mut differences = Vec::new();
    while let Some(status) = fields.next() {
        let path = fields.next();
        let (then, now) = match status.chars().next() {
            Some('A') => (None, path),
            Some('D') => (path, None),
            Some('R') => (path, fields.next()),
            _ => (path.clone(), path),
        };
        differences.push(Difference { then, now });
    }
    Ok(differences)
}

pub fn content(dir: &Path, object: &str) -> Result<Vec<u8>> {
    git(dir, &["cat-file", "blob", object])
}

/// How many commits that rename a file are looked at.
const MOST_RENAMING_COMMITS: &str = "--max-count=1000";

/// The old and new path of each rename, the latest first. There are none outside a repository.
pub fn renames(dir: &Path) -> Vec<(String, String)> {
    let uncommitted = differences(dir, "HEAD").unwrap_or_default().into_iter();
    let uncommitted =
        (uncommitted.filter_map(|it| it.then.zip(it.now))).filter(|(old, new)| old != new);
    let options = [
        "-M",
        "--diff-filter=R",
        "--name-status",
        "-z",
        "--relative",
        "--format=",
    ];
    let args = [
        &["log", "--no-show-signature", MOST_RENAMING_COMMITS][..],
        &options,
        &["--", "."],
    ];
    let log = line(dir, &args.concat()).unwrap_or_default();
    let fields = log.split('\0').filter(|field| !field.trim().is_empty());
    let committed = fields
        .tuples()
        .map(|(_, old, new)| (old.into(), new.into()));
    uncommitted.chain(committed).collect()
}

/// The texts that a file had in its last `count` commits, the latest first.
pub fn versions<'a>(dir: &'a Path, path: &'a str, count: usize) -> impl Iterator<Item = String> {
    let (count, spec) = (format!("--max-count={count}"), format!(":(literal){path}"));
    let commits = line(dir, &["rev-list", &count, "HEAD", "--", &spec]).unwrap_or_default();
    let objects = commits.lines().map(|commit| format!("{commit}:./{path}"));
    (objects.collect_vec().into_iter())
        .filter_map(|object| crate::base::text::decode(&content(dir, &object).ok()?))
}

/// The commits on HEAD's own line that changed the folder since a time in seconds from 1970, newest
/// first, each with its day. One without a parent changed nothing.
pub fn merges_since(dir: &Path, time: i64) -> Result<Vec<(String, String)>> {
    let since = format!("--max-age={}", time.max(0));
    let options = ["--first-parent", "--min-parents=1", "--no-show-signature"];
    let log = line(
        dir,
        &[
            &["log", "--format=%H %cs", &since][..],
            &options,
            &["--", "."],
        ]
        .concat(),
    )?;
    let commits = log.lines().filter_map(|line| line.split_once(' '));
    Ok(commits.map(|(id, day)| (id.into(), day.into())).collect())
}

pub fn reaches_back_to(dir: &Path, time: i64) -> Result<bool> {
    let until = format!("--min-age={}", time.max(0));
    Ok(!line(dir, &["rev-list", "-1", &until, "HEAD", "--"])?.is_empty())
}

/// Makes in the empty folder `into` a repository that borrows the objects of the one around `dir`.
/// It has no remote, so that nothing is fetched.
pub fn clone_shared(dir: &Path, into: &Path) -> Result<()> {
    let format = line(dir, &["rev-parse", "--show-object-format"])?;
    // With it, `command` lets no variable turn git to the user's repository.
    std::fs::create_dir(into.join(".git"))?;
    git(
        into,
        &[
            "init",
            "--quiet",
            "--template=",
            &format!("--object-format={format}"),
        ],
    )?;
    let own = |name| {
        line(
            dir,
            &["rev-parse", "--path-format=absolute", "--git-path", name],
        )
    };
    std::fs::write(
        into.join(".git/objects/info/alternates"),
        own("objects")? + "\n",
    )?;
    // Without it, a shallow clone's oldest commits would name parents that are missing.
    if let Ok(shallow) = std::fs::read(own("shallow")?) {
        std::fs::write(into.join(".git/shallow"), shallow)?;
    }
    // No filter of the user's, such as that of LFS, is to run on an old commit.
    std::fs::create_dir_all(into.join(".git/info"))?;
    std::fs::write(into.join(".git/info/attributes"), "* -filter\n")?;
    git(into, &["config", "core.hooksPath", ".git/no-hooks"]).map(drop)
}

pub fn check_out(clone: &Path, commit: &str) -> Result<()> {
    git(
        clone,
        &["checkout", "--quiet", "--force", "--detach", commit, "--"],
    )
    .map(drop)
}
