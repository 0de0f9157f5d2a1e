//! The context that earlier audits chose, kept beside their replies so that those can be reused.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::base::file::write_whole;
use crate::base::text::{read_versioned_json, sha256};
use crate::input::corpus::Corpus;
use crate::input::search::{Choice, Excerpts};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    #[serde(flatten)]
    choice: Choice,
}

/// It is a cache: a file that cannot be read or written costs at most a reply that is paid again.
pub struct Memory {
    folder: Option<PathBuf>,
    unsaved: Mutex<Vec<(PathBuf, Choice)>>,
}

impl Memory {
    /// In the folder of reused replies. With none, it remembers nothing.
    pub fn new(replies: Option<&Path>) -> Self {
        Self {
            folder: replies.map(|folder| folder.join("context")),
            unsaved: Mutex::default(),
        }
    }

    /// Offers `choose` what was chosen for a shard that judged this very text, with as much context.
    pub(super) fn choose(
        &self,
        corpus: &Corpus,
        judged: &BTreeSet<String>,
        bytes: u64,
        choose: impl FnOnce(Option<&Choice>) -> (Excerpts, Choice),
    ) -> Excerpts {
        let Some(folder) = &self.folder else {
            return choose(None).0;
        };
        let texts = Vec::from_iter(judged.iter().map(|path| (path, corpus.text(path))));
        let file = folder.join(sha256(json!([texts, bytes]).to_string()) + ".json");
        let earlier = read_versioned_json(&file, VERSION).ok();
        let earlier = earlier.map(|saved: Saved| saved.choice);
        let (excerpts, choice) = choose(earlier.as_ref());
        if earlier.as_ref() != Some(&choice)
            && let Ok(mut unsaved) = self.unsaved.lock()
        {
            unsaved.push((file, choice));
        }
        excerpts
    }

    pub fn save(self) {
        for (file, choice) in self.unsaved.into_inner().unwrap_or_default() {
            let version = VERSION;
            let _ = std::fs::create_dir_all(file.parent().unwrap_or(&file));
            let _ = write_whole(&file, &json!(Saved { version, choice }).to_string());
        }
    }
}
