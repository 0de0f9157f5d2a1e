//! The JSON Schema of a reply, in the two forms that providers need.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::input::corpus::Corpus;

/// Above this, an enum of paths makes a grammar too slow to compile.
const MAX_FILES_IN_ENUM: usize = 200;
const MAX_QUOTES_IN_ENUM: usize = 500;
const BRIEF_CHARS: usize = 100;

/// An object as strict modes want it: every property required, and no others.
pub fn object<const N: usize>(properties: [(&str, Value); N]) -> Value {
    let required: Vec<&str> = properties.iter().map(|(name, _)| *name).collect();
    let properties: Map<_, _> = properties
        .into_iter()
        .map(|(name, schema)| (name.to_owned(), schema))
        .collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

pub fn string() -> Value {
    json!({"type": "string"})
}

pub fn integer() -> Value {
    json!({"type": "integer"})
}

pub fn list(items: Value) -> Value {
    json!({"type": "array", "items": items})
}

fn finding(rule: Value, file: Value, quote: Value, text: Value, related: Value) -> Value {
    object([
        ("rule", rule),
        ("file", file),
        ("line", integer()),
        ("quote", quote),
        ("claim", text.clone()),
        (
            "failure_scenario",
            object([("input", text.clone()), ("observed_break", text)]),
        ),
        ("related", related),
    ])
}

fn related(file: Value) -> Value {
    list(object([("file", file), ("line", integer())]))
}

pub fn portable() -> Value {
    object([(
        "findings",
        list(finding(
            string(),
            string(),
            string(),
            string(),
            related(string()),
        )),
    )])
}

pub fn one_of(texts: &[&str]) -> Value {
    json!({"type": "string", "enum": texts})
}

/// With `per_rule` it bounds everything, since a tiny model repeats itself until it is cut off.
/// Such a model cannot copy either, so it then picks its quote among the lines of the file.
pub fn tight(rules: &[&str], corpus: &Corpus, per_rule: Option<usize>) -> Value {
    let files = corpus.documents().collect_vec();
    let file = match files.len() {
        1..=MAX_FILES_IN_ENUM => one_of(&files),
        _ => string(),
    };
    let longest = if per_rule.is_some() {
        BRIEF_CHARS
    } else {
        super::contract::MAX_QUOTE_CHARS
    };
    let mut related = related(file.clone());
    related["maxItems"] = if per_rule.is_some() { 1 } else { 8 }.into();
    let text = json!({"type": "string", "minLength": 1, "maxLength": longest});
    let finding = |file, quote| finding(one_of(rules), file, quote, text.clone(), related.clone());
    let mut findings = list(match per_rule.and_then(|_| quotes_by_file(corpus)) {
        Some(quotes) => {
            let choices = quotes
                .iter()
                .map(|(path, quotes)| finding(one_of(&[path]), one_of(quotes)));
            json!({"anyOf": choices.collect_vec()})
        }
        None => finding(file, text.clone()),
    });
    if let Some(per_rule) = per_rule {
        findings["maxItems"] = per_rule.saturating_mul(rules.len()).into();
    }
    object([("findings", findings)])
}

/// A quote for each line of each document, unless they are too many for a grammar.
fn quotes_by_file(corpus: &Corpus) -> Option<Vec<(&str, Vec<&str>)>> {
    let quotes = corpus.documents().flat_map(|path| {
        let lines = corpus.text(path).unwrap_or_default().lines();
        lines
            .filter_map(quote_from)
            .unique()
            .map(move |quote| (path, quote))
    });
    let quotes = quotes.take(MAX_QUOTES_IN_ENUM + 1).collect_vec();
    (1..=MAX_QUOTES_IN_ENUM).contains(&quotes.len()).then(|| {
        let files = quotes.chunk_by(|a, b| a.0 == b.0);
        files
            .map(|file| (file[0].0, file.iter().map(|it| it.1).collect()))
            .collect()
    })
}

/// The first words of a line that need no escape, which grammar compilers get wrong.
fn quote_from(line: &str) -> Option<&str> {
    let mut pieces = line.split(|char: char| matches!(char, '"' | '\\') || char.is_control());
    let piece = pieces
        .find(|piece| piece.contains(char::is_alphanumeric))?
        .trim();
    Some(&piece[..piece.floor_char_boundary(BRIEF_CHARS)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(text: &str, per_rule: Option<usize>) -> Value {
        let corpus =
            Corpus::from_texts([("a.md".into(), text.into()), ("b.md".into(), "# B".into())]);
        tight(&["rule"], &corpus, per_rule)["properties"]["findings"]["items"].take()
    }

    #[test]
    fn a_capped_reply_picks_its_quote_among_the_lines_of_its_file() {
        let text = format!(
            "---\ncheck: \"true\"\n---\n\n\"Said\" he\n{}",
            "€a".repeat(99)
        );
        let choices = &items(&text, Some(1))["anyOf"];
        let choice = |at: usize, field: &str| &choices[at]["properties"][field]["enum"];
        assert_eq!(
            choice(0, "quote"),
            &json!(["check:", "Said", "€a".repeat(25)])
        );
        assert_eq!(
            [choice(1, "file"), choice(1, "quote")],
            [&json!(["b.md"]), &json!(["# B"])]
        );
    }

    #[test]
    fn quotes_are_free_without_a_cap_or_in_a_large_corpus() {
        let large = (0..MAX_QUOTES_IN_ENUM).join("\n");
        for items in [items("# A", None), items(&large, Some(1))] {
            assert_eq!(items["properties"]["quote"]["minLength"], 1);
        }
    }
}
