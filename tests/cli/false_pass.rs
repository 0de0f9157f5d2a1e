//! An audit passes only if every document was read, and says one thing about how it ended.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::support::auditor::{messages, reports};
use crate::support::server::{Billed, Response, Server};
use crate::support::wiki::Wiki;
use crate::support::{assert_has, run};

#[test]
fn an_agent_that_leaves_a_note_unopened_passes_nothing_and_is_asked_again() {
    let wiki = Wiki::new(&[("a.md", "# A\n"), ("b.md", "# B\n"), ("blank.md", "\n")]);
    let opens = Arc::new(AtomicUsize::new(0));
    let count = opens.clone();
    let server = Server::start(move |request| {
        let calls = ["a.md", "b.md"].map(|path| ("read_file", json!({"path": path})));
        let calls = &calls[..count.load(SeqCst)];
        match calls.is_empty() || messages(request).iter().any(|it| it["role"] == "tool") {
            true => reports(Vec::new()),
            false => Response::chat("", calls, Billed::uncached(10, 1)),
        }
    });
    let line = format!("audit notes --access tools --base-url {}", server.url());
    let audit = |code| wiki.with_model(&line, "compat/x").exits(code).stdout;
    assert_has(&audit(3), "INCOMPLETE: 2 documents not opened");
    opens.store(1, SeqCst);
    assert_has(&audit(3), "Not read (an agent did not open it): b.md.");
    opens.store(2, SeqCst);
    assert_has(&audit(0), "0 from an earlier audit");
    assert_has(&audit(0), "1 from an earlier audit");
    wiki.write("b.md", "# B, changed\n");
    assert_has(&audit(0), "0 from an earlier audit");
}

#[test]
fn votes_are_refused_where_each_document_has_one_auditor() {
    let wiki = Wiki::new(&[("a.md", "WRONG\n"), ("b.md", "# B\n")]);
    for arm in ["shard:2", "grid:2"] {
        let refused = wiki.audit(&format!("--arms {arm}+votes=2")).exits(2);
        assert_has(&refused.stderr, "goes to 1 of its agents");
    }
    wiki.audit("--arms repeat:2+votes=2").exits(1);
}

#[test]
fn resume_writes_the_baseline_that_the_audit_was_asked_for() {
    let wiki = Wiki::new(&[("a.md", "WRONG\n")]);
    wiki.audit("--write-baseline known.json --out run --max-tokens 1")
        .exits(3);
    let resume = ["resume", "../run", "--max-tokens", "1000000"];
    let resumed = run(&wiki.root().join("notes"), &resume).exits(0);
    assert_has(&resumed.stdout, "baseline written with 1 finding");
    wiki.audit("--baseline known.json").exits(0);
}

#[test]
fn with_nothing_changed_the_arm_is_as_complete_as_the_audit() {
    let wiki = Wiki::new(&[("a.md", "WRONG\n")]).committed();
    let audit = wiki.audit("--since main --format json").exits(0).json();
    let statuses = [&audit["status"], &audit["arms"][0]["status"]];
    assert_eq!(statuses, ["passed", "complete"]);
}
