use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, fanaudit, folder, run, shipped};

/// A finding note with this check.
pub fn note(check: &str) -> String {
    format!("---\ncheck: {}\n---\n# A claim\n", Value::from(check))
}

fn notebook(checks: &[&str]) -> tempfile::TempDir {
    let notes = checks.iter().enumerate();
    let notes = notes.map(|(n, check)| (format!("findings/{n:02}.md"), note(check)));
    let notes: Vec<_> = notes.collect();
    let mut files: Vec<_> = notes.iter().map(|(a, b)| (&**a, &**b)).collect();
    files.push(("data/runs.txt", "fast\n"));
    folder(&files)
}

fn verify(dir: &tempfile::TempDir, flags: &[&str]) -> Ran {
    let args = [&["verify", ".", "--format", "json"], flags].concat();
    run(dir.path(), &args)
}

fn statuses(ran: &Ran) -> Vec<String> {
    let report = ran.json();
    let checks = report["checks"].as_array().unwrap().iter();
    (checks.map(|check| check["status"].as_str().unwrap().to_owned())).collect()
}

/// Whether the kernel keeps checks from doing this. Where it does not, fanaudit must say so.
fn prevents(ran: &Ran, what: &str) -> bool {
    let report = ran.json();
    let gap = report["sandbox_gap"].as_str().unwrap_or_default();
    assert!(ran.stderr.contains(gap));
    cfg!(target_os = "linux") && !gap.contains(what)
}

#[test]
fn the_notebook_is_green_until_it_is_proved() {
    let notebook = shipped("corpora/notebook");
    let plain = run(&notebook, &["verify", "."]).exits(0);
    assert!(plain.stdout.contains("PASS ") && plain.stdout.contains("SKIP "));
    let proved = run(&notebook, &["verify", ".", "--prove"]).exits(1);
    assert_eq!(proved.stdout.matches("cannot-fail:").count(), 1);
    assert!(!proved.stdout.contains("self-satisfying"));
}

#[test]
fn every_note_gets_its_status() {
    let dir = notebook(&["grep -q fast data/runs.txt", "exit 4", " ", "sleep 60"]);
    let ran = verify(&dir, &["--timeout", "2"]).exits(1);
    assert_eq!(statuses(&ran), ["pass", "fail", "skip", "timeout"]);
    assert_eq!(ran.json()["checks"][1]["reason"], "exit 4");
}

#[test]
fn a_check_keeps_its_yaml_spelling_and_one_that_cannot_be_read_fails() {
    let dir = folder(&[
        ("findings/a.md", "---\ncheck: true\n---\n"),
        (
            "findings/b.md",
            "\u{feff}---\r\ncheck: |\r\n  cd findings\r\n  test -f a.md\r\n---\r\n",
        ),
        ("findings/c.md", "---\ntitle: a: b\ncheck: true\n---\n"),
        ("findings/d.md", "---\ncheck: [ -f x ]\n---\n"),
    ]);
    let ran = verify(&dir, &[]).exits(1);
    assert_eq!(statuses(&ran), ["pass", "pass", "fail", "fail"]);
}

#[test]
fn no_check_sees_the_writes_of_another() {
    let intact = "test \"$(cat data/runs.txt; ls -A data; ls -A ~)\" = \"fast\nruns.txt\"";
    let writers = [
        "echo slow > data/runs.txt",
        "rm data/runs.txt",
        "mkdir -p data/new/deep && touch data/.hidden ~/left",
        "mv data moved",
        "ln data/runs.txt twin && echo slow >> twin",
        "rm -r ./*",
    ];
    let checks: Vec<_> = writers.iter().flat_map(|write| [write, intact]).collect();
    let dir = notebook(&checks);
    let ran = verify(&dir, &["--jobs", "1"]).exits(0);
    assert_eq!(statuses(&ran), ["pass"; 12]);
    let original = std::fs::read_to_string(dir.path().join("data/runs.txt"));
    assert_eq!(original.unwrap(), "fast\n");
}

#[test]
fn scripts_binary_files_and_links_reach_the_copy() {
    let dir = notebook(&[
        "./run.sh",
        "test $(wc -c < blob) = 3",
        "cat latest/runs.txt",
    ]);
    let script = dir.path().join("run.sh");
    std::fs::write(&script, "#!/bin/sh\nexit 0\n").unwrap();
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::write(dir.path().join("blob"), [0, 255, 1]).unwrap();
    std::os::unix::fs::symlink("data", dir.path().join("latest")).unwrap();
    assert_eq!(statuses(&verify(&dir, &[]).exits(0)), ["pass"; 3]);
}

#[test]
fn the_environment_is_cleared() {
    let dir = notebook(&["test -z \"$SOME_TOKEN\""]);
    let mut command = fanaudit(dir.path());
    command.args(["verify", "."]).env("SOME_TOKEN", "made-up");
    Ran::from(command.output().unwrap()).exits(0);
}

#[test]
fn files_outside_the_copy_are_out_of_reach_unless_given_as_tools() {
    let outside = folder(&[("key.toml", "version = 1\n")]);
    let path = outside.path().to_str().unwrap();
    let dir = notebook(&[
        &format!("cat {path}/key.toml"),
        &format!("touch {path}/new"),
    ]);
    let ran = verify(&dir, &[]);
    if prevents(&ran, "read and write") {
        assert_eq!(statuses(&ran), ["fail", "fail"]);
        assert_eq!(
            statuses(&verify(&dir, &["--tools", path])),
            ["pass", "fail"]
        );
        assert!(!outside.path().join("new").exists());
    }
}

#[test]
fn a_check_cannot_connect_to_a_listener() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let connect = format!("echo hello > /dev/tcp/127.0.0.1/{port}");
    let ran = verify(&notebook(&[&connect]), &[]);
    if prevents(&ran, "TCP") {
        assert_eq!(statuses(&ran), ["fail"]);
        listener.set_nonblocking(true).unwrap();
        assert!(listener.accept().is_err());
        let mut unconfined = std::process::Command::new("bash");
        assert!(
            unconfined
                .args(["-c", &connect])
                .status()
                .unwrap()
                .success()
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_left_behind_is_killed() {
    let dir = notebook(&["sleep 60 & echo pid=$!; exit 1"]);
    let ran = verify(&dir, &["--show-output"]).exits(1);
    let pid = ran.stderr.split_once("pid=").unwrap().1.trim();
    let state = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    assert!(!state.contains("(sleep) S"), "{state}");
}

#[test]
fn output_is_capped_and_cannot_drive_the_terminal() {
    let dir = notebook(&["printf '\\033[2J'; seq 500000; exit 1", "seq 500000"]);
    let ran = verify(&dir, &["--show-output"]).exits(1);
    assert_eq!(statuses(&ran), ["fail", "pass"]);
    assert!((60_000..70_000).contains(&ran.stderr.len()));
    assert!(!ran.stderr.contains('\x1b'));
}

#[test]
fn a_negation_that_yaml_would_drop_is_refused() {
    for fields in [
        "\ncheck: ! grep -q fast runs.txt",
        "\ncheck: !grep true",
        "shared: &c ! true\ncheck: *c",
        "check: true\ncontrol: ! true",
    ] {
        let note = format!("---\n{fields}\n---\n");
        let dir = folder(&[("findings/a.md", &note), ("runs.txt", "fast\n")]);
        let ran = verify(&dir, &[]).exits(1);
        assert_eq!(statuses(&ran), ["fail"]);
        assert!(ran.stdout.contains("line 3: YAML drops the `!`"), "{ran:?}");
        let linted = run(dir.path(), &["lint", "."]).exits(1);
        assert!(linted.stderr.contains("findings/a.md:3: YAML drops"));
    }
    let dir = folder(&[
        ("findings/a.md", "---\ntitle: !x y\ncheck: '! false'\n---\n"),
        ("findings/b.md", "---\ncheck: !!str true\n---\n"),
    ]);
    assert_eq!(statuses(&verify(&dir, &[]).exits(0)), ["pass"; 2]);
}

#[test]
fn a_check_that_cannot_be_read_fails_with_its_line() {
    for (text, cause) in [
        (
            &b"---\ncheck: false\n---\ncaf\xe9"[..],
            "line 1: it could not be read",
        ),
        (
            b"---\ntitle: a: b\ncheck: false\n---\n",
            "line 2: the front matter is not valid",
        ),
        (
            b"---\ncheck: { false; }\n---\n",
            "line 2: YAML reads the check as a list or mapping",
        ),
        (
            b"---\ncheck: false\n\n# A claim\n",
            "line 2: this `check` is not read",
        ),
        (
            b"---\n- a\ncheck: false\n---\n",
            "line 3: this `check` is not read",
        ),
    ] {
        let dir = folder(&[("b.md", &note("true"))]);
        std::fs::write(dir.path().join("a.md"), text).unwrap();
        assert_eq!(statuses(&verify(&dir, &[]).exits(1)), ["fail", "pass"]);
        let shown = run(dir.path(), &["verify", ".", "--prove"]).stdout;
        assert!(shown.contains(&format!("FAIL a.md ({cause}")), "{shown}");
    }
}

#[test]
fn a_folder_without_documents_is_bad_input() {
    let ran = verify(&folder(&[]), &[]).exits(2);
    assert!(ran.stderr.contains("holds no Markdown document"));
    let prose = folder(&[("a.md", "---\nIntro.\n\ncheck: the oil\n")]);
    assert!(statuses(&verify(&prose, &[]).exits(0)).is_empty());
}

/// A notebook with one check, and files that the copy leaves out.
fn with_ignored_files(check: &str) -> tempfile::TempDir {
    folder(&[
        ("findings/a.md", &note(check)),
        (".gitignore", "*.log\nbuild/\n"),
        (".notes", "bad\n"),
        ("build/out.txt", "bad\n"),
        ("data/x.log", "bad\n"),
        ("data/runs.txt", "build\n"),
        ("clean.sh", "! grep bad data/x.log\n"),
    ])
}

#[test]
fn a_check_that_names_a_file_left_out_of_the_copy_does_not_pass() {
    for (check, file) in [
        ("! grep bad data/x.log", "data/x.log"),
        ("grep bad data/x.log", "data/x.log"),
        ("! grep -s bad ./data/*.log", "data/x.log"),
        ("cd data && ! grep bad x.log", "data/x.log"),
        ("! grep -rq bad data", "data/x.log"),
        ("! grep -rq bad build/", "build/out.txt"),
        ("sh clean.sh", "data/x.log"),
        ("! grep bad .notes", ".notes"),
    ] {
        let ran = verify(&with_ignored_files(check), &[]).exits(1);
        assert_eq!(statuses(&ran), ["fail"], "{check}");
        let cause = format!("line 2: it needs {file}, which the scratch copy leaves out");
        assert!(ran.stdout.contains(&cause), "{check}: {ran:?}");
    }
}

#[test]
fn files_left_out_of_the_copy_do_not_fail_a_check_that_needs_none() {
    for check in [
        "grep -q build data/runs.txt",
        "cd data && ! grep bad *.txt",
        "test ! -e data/gone.log",
        "echo good > data/x.log && ! grep bad data/x.log",
        "grep -rq claim findings",
    ] {
        let ran = verify(&with_ignored_files(check), &[]);
        assert_eq!(statuses(&ran), ["pass"], "{check}");
    }
}

#[test]
fn a_check_that_can_change_the_mode_and_time_of_a_file_outside_is_a_reported_gap() {
    let outside = folder(&[("mine", "")]);
    let path = outside.path().join("mine");
    let state = || {
        path.metadata()
            .map(|it| (it.permissions(), it.modified().unwrap()))
            .unwrap()
    };
    let (before, shown) = (state(), path.display());
    let check = format!("chmod 400 {shown}; touch -c -t 200101010000 {shown}; true");
    let ran = verify(&notebook(&[&check]), &[]).exits(0);
    assert!(
        state() == before || !prevents(&ran, "permissions, times"),
        "{ran:?}"
    );
}

/// `verify`, `lint` and `audit` all exit 1 and give the cause, until the path is ignored.
#[track_caller]
fn assert_never_passes(dir: &Path, launch: impl Fn() -> Command, pattern: &str, cause: &str) {
    let runs = tempfile::tempdir().unwrap();
    std::fs::set_permissions(runs.path(), PermissionsExt::from_mode(0o777)).unwrap();
    for code in [1, 0] {
        let [out, reuse] =
            ["out", "reuse"].map(|it| format!("--{it}={}/{it}{code}", runs.path().display()));
        let audit = ["audit", ".", "--arms", "lint", &out, &reuse];
        for args in [&["verify", "."][..], &["lint", "."], &audit] {
            let output = launch().args(args).args(["--format", "json"]).output();
            let ran = Ran::from(output.unwrap()).exits(code);
            assert_eq!(ran.stdout.contains(cause), code == 1, "{ran:?}");
        }
        std::fs::write(dir.join(".gitignore"), pattern).unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_note_whose_name_is_not_utf8_does_not_pass() {
    use std::os::unix::ffi::OsStrExt;
    for name in [&b"caf\xe9.md"[..], b"caf\xe9/a.md"] {
        let dir = folder(&[("a.md", "# A\n")]);
        let at = |name| dir.path().join(std::ffi::OsStr::from_bytes(name));
        std::fs::create_dir_all(at(name).parent().unwrap()).unwrap();
        std::fs::write(at(name), note("false")).unwrap();
        assert_never_passes(
            dir.path(),
            || fanaudit(dir.path()),
            "caf*",
            "name is not UTF-8",
        );
    }
}

#[test]
fn a_folder_that_is_not_read_does_not_pass() {
    let dir = folder(&[
        ("a.md", "# A\n"),
        (&("d/".repeat(64) + "b.md"), &note("false")),
    ]);
    assert_never_passes(dir.path(), || fanaudit(dir.path()), "d", "64 folders deep");

    let dir = folder(&[
        ("notes/a.md", "# A\n"),
        ("notes/locked/b.md", &note("false")),
    ]);
    let (notes, binary) = (dir.path().join("notes"), dir.path().join("fanaudit"));
    let set_mode =
        |mode| std::fs::set_permissions(notes.join("locked"), PermissionsExt::from_mode(mode));
    // Root opens any folder, and another user may not reach the binary where it is built.
    let copied = Command::new("cp")
        .arg(env!("CARGO_BIN_EXE_fanaudit"))
        .arg(&binary)
        .status();
    assert!(copied.unwrap().success());
    let launch = || {
        let mut command = Command::new(&binary);
        command.current_dir(&notes).env_clear();
        if rustix::process::geteuid().is_root() {
            command.uid(65534).gid(65534);
        }
        command
    };
    set_mode(0).unwrap();
    assert_never_passes(&notes, launch, "locked", "it cannot be opened");
    set_mode(0o700).unwrap();
}
