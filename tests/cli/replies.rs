//! An audit passes only on a reply whose whole answer was understood.

use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::support::auditor::messages;
use crate::support::lab::{Lab, NOTHING_FOUND, finding, finish};
use crate::support::server::{Billed, Response, Server};
use crate::support::{Ran, fanaudit};

/// An audit whose one agent gives a scripted reply, and another if it is asked again.
struct Scripted {
    lab: Lab,
    server: Server,
    replies: Arc<Mutex<[String; 2]>>,
}

impl Scripted {
    fn new() -> Self {
        let replies: Arc<Mutex<[String; 2]>> = Arc::default();
        let script = replies.clone();
        let server = Server::start(move |request| {
            let text = &script.lock().unwrap()[usize::from(messages(request).len() > 2)];
            Response::chat(text, &[], Billed::uncached(1_000, 100))
        });
        let lab = Lab::new("");
        Self {
            lab,
            server,
            replies,
        }
    }

    fn audit(&self, first: &str, retry: &str) -> Ran {
        *self.replies.lock().unwrap() = [first.into(), retry.into()];
        let line = "audit corpus --lenses lenses --model compat/m --no-reuse --format json";
        let mut command = fanaudit(&self.lab.path(""));
        finish(
            command
                .args(line.split(' '))
                .args(["--base-url", &self.server.url()]),
        )
    }
}

fn one_finding() -> Value {
    json!({"findings": [finding(0, 0, "Fired twice.")]})
}

#[test]
fn a_refusal_a_draft_or_a_second_list_is_no_clean_bill() {
    let (scripted, found) = (Scripted::new(), one_finding().to_string());
    let twice = format!(r#"{},"findings":[]}}"#, found.strip_suffix('}').unwrap());
    let draft = format!("<think>\n```json\n{NOTHING_FOUND}\n```\n</think>\n");
    for (reply, exit) in [
        (
            format!("I cannot audit this. I will not reply {NOTHING_FOUND}"),
            3,
        ),
        (draft.clone() + &found, 1),
        (draft, 3),
        (twice, 3),
        (format!("<think>{found}</think>{NOTHING_FOUND}"), 0),
    ] {
        scripted.audit(&reply, &reply).exits(exit);
    }
}

#[test]
fn a_finding_in_an_unreadable_reply_is_rejected_unless_the_retry_brings_it() {
    let (scripted, found) = (Scripted::new(), one_finding().to_string());
    let broken = found.replace("}]}", "},]}");
    let report = scripted.audit(&broken, NOTHING_FOUND).exits(3).json();
    assert_eq!(report["arms"][0]["rejected"], 1);
    let report = scripted.audit(&broken, &found).exits(1).json();
    assert_eq!(report["arms"][0]["rejected"], 0);
    scripted.audit("All is well.", NOTHING_FOUND).exits(0);
}

const SHAPES: &[&str] = &[
    "@",
    "Here it is:\n```json\n@\n```\n",
    "<think>\n{\"findings\": []}\n</think>\n@",
];

const NOISE: &[&str] = &[
    "",
    ",",
    "\"",
    "\\",
    "{",
    "}",
    "]}",
    "],\"more\":[",
    ",\"findings\":[]",
    "\n{\"findings\": []}\n",
    "\n```json\n{\"findings\": []}\n```\n",
    "<think>",
    "</think>\n",
    "\u{feff}",
];

#[test]
fn no_garbling_of_a_reply_that_holds_a_finding_passes_an_audit() {
    let scripted = Scripted::new();
    let edit = (any::<Index>(), 0..12_usize, select(NOISE));
    let edits = prop::collection::vec(edit, 1..4);
    let cut = prop::option::weighted(0.2, any::<Index>());
    let config = Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(16),
        failure_persistence: None,
        ..Config::default()
    };
    let garblings = (select(SHAPES), edits, cut);
    let result = TestRunner::new(config).run(&garblings, |(shape, edits, cut)| {
        let mut reply = shape.replace('@', &one_finding().to_string());
        for (at, removed, noise) in edits {
            let start = reply.floor_char_boundary(at.index(reply.len() + 1));
            reply.replace_range(start..reply.floor_char_boundary(start + removed), noise);
        }
        if let Some(at) = cut {
            // A reply that is cut before its finding holds none.
            let kept = reply.len() / 2;
            reply.truncate(reply.floor_char_boundary(kept + at.index(kept)));
        }
        let exit = scripted.audit(&reply, NOTHING_FOUND).code;
        prop_assert!(matches!(exit, Some(1 | 3)), "{exit:?} for {reply}");
        Ok(())
    });
    result.unwrap();
}
