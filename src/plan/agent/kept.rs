//! A reply that is kept for later audits.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::excerpts::CONTEXT_HEADING;
use crate::base::text::sha256;
use crate::input::finding::parse_object;
use crate::plan::model::Reply;

/// It serves a prompt whose context has only moved to other lines, unless it cites what moved.
#[derive(Serialize, Deserialize)]
pub struct Kept {
    #[serde(flatten)]
    pub reply: Reply,
    /// A hash of the context files that the reply names, with their line numbers.
    #[serde(default)]
    cited: Option<String>,
}

impl Kept {
    /// What a reply is kept under: the shared part of a prompt, without the line numbers of its
    /// context.
    pub fn key(shared: &str) -> String {
        let Some((judged, context)) = shared.split_once(CONTEXT_HEADING) else {
            return shared.to_owned();
        };
        let unnumbered = context.split_inclusive('\n').map(|line| {
            let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
            if rest.starts_with("| ") { rest } else { line }
        });
        [judged, CONTEXT_HEADING]
            .into_iter()
            .chain(unnumbered)
            .collect()
    }

    pub fn new(reply: Reply, shared: &str) -> Self {
        let cited = cited(&reply, shared);
        // Only the reply of an agent that left its files alone is kept, and those may have moved.
        let reply = Reply {
            workspace_hash: None,
            ..reply
        };
        Self { reply, cited }
    }

    pub fn is_true_of(&self, shared: &str) -> bool {
        self.cited == cited(&self.reply, shared)
    }
}

fn cited(reply: &Reply, shared: &str) -> Option<String> {
    // Written afresh, since JSON has several ways to spell one path.
    let said = parse_object(&reply.text).ok()?.to_string();
    let is_named = |file: &&str| {
        let (path, _) = file.split_once(" ===").unwrap_or_default();
        said.contains(json!(path).to_string().trim_matches('"'))
    };
    let (_, context) = shared.split_once(CONTEXT_HEADING)?;
    let named: String = context.split("\n=== ").skip(1).filter(is_named).collect();
    (!named.is_empty()).then(|| sha256(named))
}
