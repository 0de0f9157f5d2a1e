//! `command` alone: the agent CLIs are found on `PATH`, so the tests of the binary cover them.

use std::path::Path;

use super::*;

fn shell(script: &str) -> Connection {
    let script = shlex::try_quote(script).unwrap();
    connection(&format!("command/sh -c {script}"), None)
}

async fn until(condition: impl Fn() -> bool) {
    let poll = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), poll)
        .await
        .unwrap();
}

/// Leaves a sleeper in the background, and its process id in `record`.
fn sleeper(record: &Path, then: &str) -> Connection {
    let record = record.display();
    shell(&format!(
        "sleep 300 & echo $! >{record}.new; mv {record}.new {record}; {then}"
    ))
}

async fn assert_dies(record: &Path) {
    let id = std::fs::read_to_string(record).unwrap();
    let status = || std::fs::read_to_string(format!("/proc/{}/stat", id.trim()));
    until(|| !status().is_ok_and(|status| !status.contains(") Z "))).await;
}

#[tokio::test]
async fn a_command_reads_the_packet_in_a_copy_that_is_then_removed() {
    let request = Request {
        explore: true,
        ..request()
    };
    let reply = send(&shell("pwd; cat notes/a.md $FANAUDIT_SCHEMA -"), &request)
        .await
        .unwrap();
    let (folder, rest) = reply.text.split_once('\n').unwrap();
    assert!(
        rest.starts_with("# A\n{\"title\":\"portable\"}You audit."),
        "{rest}"
    );
    assert!(rest.contains("in the current folder"));
    assert!(!Path::new(folder).exists());
    assert_eq!(reply.usage, None, "what it read itself is unknown");
    assert_eq!(reply.workspace_hash, Some(request.workspace.hash()));

    let vandal = send(&shell("rm notes/a.md"), &request).await.unwrap();
    assert_ne!(vandal.workspace_hash.unwrap(), request.workspace.hash());
}

#[tokio::test]
async fn the_exit_status_decides_what_a_failure_is() {
    for (code, kind) in [
        (1, FailureKind::Rejected),
        (75, FailureKind::Transient),
        (127, FailureKind::Fatal),
    ] {
        let script = format!("echo '{{}}'; seq 99999 >&2; echo last words >&2; exit {code}");
        let failure = send(&shell(&script), &request()).await.unwrap_err();
        assert_eq!((failure.kind, failure.usage), (kind, None));
        assert!(failure.message.ends_with("99999 last words"), "{failure}");
    }
}

#[tokio::test]
async fn output_that_is_endless_or_not_text_is_no_reply() {
    let failure = send(&shell("cat /dev/zero"), &request()).await.unwrap_err();
    assert!(failure.message.contains("over 64 MiB"), "{failure}");
    let reply = send(&shell(r"printf '\377'"), &request()).await.unwrap();
    assert_eq!(reply.stop, Stop::Unusable);
}

#[test]
fn a_command_that_cannot_run_is_refused_before_any_call() {
    for (line, cause) in [
        ("no-such-program-anywhere", "not on PATH"),
        ("./Cargo.toml", "not an executable"),
        ("sh -c 'open", "unclosed quote"),
    ] {
        let error = connect(&connection(&format!("command/{line}"), None))
            .err()
            .unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn no_process_outlives_an_exit_a_timeout_or_a_cancelled_call() {
    let folder = tempfile::tempdir().unwrap();
    let [exited, timed_out, cancelled] = ["a", "b", "c"].map(|name| folder.path().join(name));
    let request = request();

    send(&sleeper(&exited, "true"), &request).await.unwrap();
    assert_dies(&exited).await;

    let mut slow = sleeper(&timed_out, "wait");
    slow.timeout = Duration::from_secs(2);
    let reply = send(&slow, &request).await.unwrap();
    assert_eq!((reply.stop, reply.usage), (Stop::TimedOut, None));
    assert_dies(&timed_out).await;

    let endless = sleeper(&cancelled, "wait");
    tokio::select! {
        result = send(&endless, &request) => panic!("{result:?}"),
        () = until(|| cancelled.exists()) => {}
    }
    assert_dies(&cancelled).await;
}
