//! Reads front matter between two `+++` lines.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::document::{Field, Lines, Value};

/// The fields, each with its first byte, in order; or the offset of an error, and its cause.
pub fn fields(
    text: &str,
    toml: &Range<usize>,
    lines: &Lines,
) -> Result<Vec<(usize, Field)>, (usize, String)> {
    let table = DeTable::parse(&text[toml.clone()]).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        (toml.start + offset, error.message().to_owned())
    })?;
    let scalar = |value: &Spanned<DeValue>| {
        let span = toml.start + value.span().start..toml.start + value.span().end;
        let text = match value.get_ref() {
            DeValue::Array(_) | DeValue::Table(_) => return None,
            DeValue::String(text) => text.to_string(),
            _ => text[span.clone()].to_owned(),
        };
        Some(Value { text, span })
    };
    let field = |(name, value): (&Spanned<_>, &Spanned<DeValue>)| {
        let line = lines.at(toml.start + name.span().start);
        let field = Field {
            name: ToString::to_string(name.get_ref()),
            lines: [line; 2],
            values: match value.get_ref() {
                DeValue::Array(items) => items.iter().filter_map(scalar).collect(),
                _ => scalar(value).into_iter().collect(),
            },
            is_collection: matches!(value.get_ref(), DeValue::Array(_) | DeValue::Table(_)),
            is_tagged: false,
        };
        (lines.start(line).unwrap_or(toml.start), field)
    };
    let mut fields: Vec<_> = table.get_ref().iter().map(field).collect();
    fields.sort_by_key(|(start, _)| *start);
    Ok(fields)
}
