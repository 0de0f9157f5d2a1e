//! The form in which a run folder stores a corpus.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::conventions::Conventions;
use super::file::{Binary, Content, File};
use super::{Corpus, Snapshot};
use crate::base::text;

/// Version 2 adds the conventions, and more formats of page. A corpus that needs neither is stored as
/// version 1.
const VERSION: u32 = 2;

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    conventions: Option<Conventions>,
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
        let conventions = (!self.is_plain()).then(|| self.conventions_to_store());
        let stored = Stored {
            version: if conventions.is_some() { VERSION } else { 1 },
            conventions,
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
        let conventions = stored.conventions.unwrap_or_else(Conventions::version_1);
        let files = stored.files.into_iter().map(|(path, file)| {
            let content = match file.content {
                StoredContent::Text(text) => Content::Text(text.into()),
                StoredContent::Sha256(sha256) => Content::Binary(Binary {
                    source: None,
                    sha256: sha256.into_owned().into(),
                }),
                StoredContent::Symlink(target) => Content::Symlink(target.into()),
            };
            let reading = conventions.reading(&path);
            File::new(path.into(), content, file.executable, reading)
        });
        Ok(Self::new(Snapshot {
            files: files.collect(),
            is_vault: stored.vault,
            skipped: stored.skipped,
            conventions: conventions.into(),
            ..Snapshot::default()
        }))
    }
}

impl Stored<'_> {
    fn check(&self) -> anyhow::Result<()> {
        if self.version != 1 {
            text::check_version(self.version, VERSION, "the stored corpus")?;
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(corpus: &Corpus) -> Vec<String> {
        let links = &corpus.document("a.md").unwrap().links;
        let resolved = links.iter().map(|link| corpus.resolve("a.md", link));
        resolved.map(|target| format!("{target:?}")).collect()
    }

    #[test]
    fn a_stored_site_resolves_alike_and_holds_no_text_from_outside() {
        let dir = tempfile::tempdir().unwrap();
        for (path, text) in [
            ("hugo.toml", "title = 'private'"),
            ("static/hive.png", ""),
            ("content/outside.md", "# Wax\n\nprivate"),
            ("content/care/b.md", "+++\nslug = 'syrup'\n+++"),
            (
                "content/care/a.md",
                "[a](../syrup/) [b](/hive.png) [c](/outside/#wax) [d](/outside/#no) [e](b/)",
            ),
        ] {
            let path = dir.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let loaded = Corpus::load(&dir.path().join("content/care")).unwrap();
        let expected = [
            "File(\"b.md\")",
            "Elsewhere",
            "Elsewhere",
            "NoAnchorElsewhere",
            "Missing",
        ];
        assert_eq!(targets(&loaded), expected);
        let json = serde_json::to_string(&loaded).unwrap();
        drop(dir);
        let stored: Corpus = serde_json::from_str(&json).unwrap();
        assert_eq!(targets(&stored), expected);
        assert_eq!(serde_json::to_string(&stored).unwrap(), json);
        assert!(!json.contains("private"));
    }

    #[test]
    fn version_1_has_the_documents_that_it_had() {
        let json = r#"{"version":1,"files":{"a.md":{"text":"+++\na = 1\n+++"},"b.mdx":{"text":""},"c.rst":{"text":""}}}"#;
        let corpus: Corpus = serde_json::from_str(json).unwrap();
        assert_eq!(corpus.documents().collect::<Vec<_>>(), ["a.md"]);
        assert!(corpus.document("a.md").unwrap().fields.is_empty());
        assert_eq!(corpus.other_pages().count(), 0);
        assert_eq!(serde_json::to_string(&corpus).unwrap(), json);
    }
}
