//! The form in which a run folder stores a corpus.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::file::{Binary, Content, File};
use super::{Corpus, Snapshot};
use crate::base::text;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    version: u32,
    files: BTreeMap<Cow<'a, str>, StoredFile<'a>>,
    // These are left out where they do not apply, so such a corpus is stored under the hash that
    // every release gives it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    vault: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    skipped: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct StoredFile<'a> {
    #[serde(flatten)]
    content: StoredContent<'a>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    executable: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredContent<'a> {
    Text(Cow<'a, str>),
    Sha256(Cow<'a, str>),
    Symlink(Cow<'a, str>),
}

impl Serialize for Corpus {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let files = self.0.files.iter().map(|file| {
            let stored = StoredFile {
                content: match &file.content {
                    Content::Text(text) => StoredContent::Text(text.into()),
                    Content::Binary(binary) => StoredContent::Sha256(binary.sha256().into()),
                    Content::Symlink(target) => StoredContent::Symlink(target.into()),
                },
                executable: file.executable,
            };
            (Cow::from(&file.path), stored)
        });
        let stored = Stored {
            version: VERSION,
            files: files.collect(),
            vault: self.0.is_vault,
            skipped: self.0.skipped.clone(),
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Corpus {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        stored.check().map_err(D::Error::custom)?;
        let files = stored.files.into_iter().map(|(path, file)| {
            let content = match file.content {
                StoredContent::Text(text) => Content::Text(text.into()),
                StoredContent::Sha256(sha256) => Content::Binary(Binary {
                    source: None,
                    sha256: sha256.into_owned().into(),
                }),
                StoredContent::Symlink(target) => Content::Symlink(target.into()),
            };
            File::new(path.into(), content, file.executable)
        });
        Ok(Self::new(Snapshot {
            files: files.collect(),
            is_vault: stored.vault,
            skipped: stored.skipped,
            ..Snapshot::default()
        }))
    }
}

impl Stored<'_> {
    fn check(&self) -> anyhow::Result<()> {
        text::check_version(self.version, VERSION, "the stored corpus")?;
        for (path, file) in &self.files {
            self.check_path(path)?;
            if let StoredContent::Symlink(target) = &file.content {
                self.check_path(target)?;
            }
        }
        Ok(())
    }

    fn check_path(&self, path: &str) -> anyhow::Result<()> {
        let is_name = |part: &str| Path::new(part).file_name().is_some_and(|name| name == part);
        let is_plain = path.split('/').all(is_name);
        // A path below a symbolic link would be written wherever the link leads.
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        anyhow::ensure!(
            is_plain && !folders.any(|folder| self.files.contains_key(folder)),
            "the stored corpus names {path:?}, which is not a plain path inside its root"
        );
        Ok(())
    }
}
