//! What `doctor` sends. It holds nothing of the user's.

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use crate::input::checklist::builtin_notebook;
use crate::input::corpus::Corpus;
use crate::input::finding::schema;
use crate::plan::agent::{Limits, prompt};
use crate::plan::model::{ReplySchema, Request, Tokenizer, ToolSpec};

pub const TOOL: &str = "read_file";
const FILE: &str = "note.md";
pub const FILE_TEXT: &str = "# A note\n\nNothing is wrong here.\n";

/// Enough for a model that always thinks to give a reply of one line.
const OUTPUT_TOKENS: u64 = 2_000;
/// No tokenizer gives numbered Markdown more.
const MOST_BYTES_PER_TOKEN: u64 = 5;

pub struct Requests {
    /// Two that share a long prefix, as the agents of a panel do.
    pub sharing: [Request; 2],
    pub with_tool: Request,
}

impl Requests {
    /// `cached_tokens` is the shortest prefix that the model caches.
    pub fn new(limits: &Limits, cached_tokens: u64) -> Result<Self> {
        let workspace = Arc::new(Corpus::from_texts([(FILE.into(), FILE_TEXT.into())]));
        let nonce = getrandom::u64().map_err(anyhow::Error::msg)?;
        let plain = |id: &str, task: &str| Request {
            id: id.to_owned(),
            system: format!("{nonce:016x}\nThis is a test of a connection. Be brief.\n").into(),
            shared: "".into(),
            task: task.into(),
            turns: Vec::new(),
            tools: Vec::new(),
            schema: ReplySchema {
                portable: schema::portable().into(),
                tight: schema::tight(&["none"], &workspace, Some(1)).into(),
            },
            max_output_tokens: limits.max_output_tokens.min(OUTPUT_TOKENS),
            tokenizer: limits.tokenizer,
            cache_shared: false,
            cache_turns: false,
            workspace: workspace.clone(),
            explore: false,
        };
        let wanted = (cached_tokens * MOST_BYTES_PER_TOKEN).max(Tokenizer::MEASURABLE_BYTES);
        let room = (limits.window).map(|window| limits.tokenizer.bytes_in(window / 2));
        let shared: Arc<str> = notes(room.map_or(wanted, |room| room.min(wanted))).into();
        // Neither says how to reply, so only a schema that is in force can shape the reply.
        let tasks = [
            ("first", "Do not judge these notes. Report nothing."),
            ("second", "Report nothing."),
        ];
        let task = format!("Call {TOOL} on {FILE}, then report nothing.");
        Ok(Self {
            sharing: tasks.map(|(id, task)| Request {
                shared: shared.clone(),
                cache_shared: true,
                ..plain(id, task)
            }),
            with_tool: Request {
                tools: vec![ToolSpec {
                    name: TOOL.into(),
                    description: "Reads a file.".into(),
                    parameters: json!({
                        "type": "object",
                        "properties": {"path": schema::string()},
                        "required": ["path"],
                    }),
                }],
                cache_turns: true,
                ..plain("tool", &task)
            },
        })
    }
}

/// The built-in notebook as an auditor sees it, over and over.
fn notes(bytes: u64) -> String {
    let corpus = builtin_notebook();
    let once = prompt::files(&corpus, corpus.documents());
    let mut text = once.repeat(bytes as usize / once.len() + 1);
    text.truncate(text.ceil_char_boundary(bytes as usize));
    text
}
