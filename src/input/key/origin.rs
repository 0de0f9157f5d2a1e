//! Where a key was read from, so that an error can name the file and line.

use std::sync::Arc;

use toml::de::DeTable;

/// Empty for a key that was made in memory.
#[derive(Clone, Default)]
pub struct Origin(Option<Arc<Source>>);

struct Source {
    name: String,
    toml: String,
}

impl Origin {
    pub(super) fn new(name: &str, toml: &str) -> Self {
        Self(Some(Arc::new(Source {
            name: name.to_owned(),
            toml: toml.to_owned(),
        })))
    }

    /// `FILE:LINE` of a top-level field, or of one entry in it; as much of that as is known.
    pub(super) fn locate(&self, field: &str, entry: Option<usize>) -> String {
        let Some(source) = &self.0 else {
            return "the key".to_owned();
        };
        match source.line_of(field, entry) {
            Some(line) => format!("{}:{line}", source.name),
            None => source.name.clone(),
        }
    }
}

impl Source {
    fn line_of(&self, field: &str, entry: Option<usize>) -> Option<usize> {
        let table = DeTable::parse(&self.toml).ok()?;
        let mut value = table.get_ref().get(field)?;
        if let Some(index) = entry {
            value = value.get_ref().as_array()?.get(index)?;
        }
        Some(self.toml.get(..value.span().start)?.matches('\n').count() + 1)
    }
}

/// Keys with the same content are equal, wherever they came from.
impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::fmt::Debug for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.as_ref().map(|source| &source.name).fmt(formatter)
    }
}
