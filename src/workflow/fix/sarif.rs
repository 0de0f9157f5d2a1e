//! The audit's SARIF, with a fix for each edit and for each answer to a question.

use itertools::Itertools;
use serde_json::{Value, json};

use super::fault::{Fault, Outcome};
use super::notes::Notes;
use crate::input::edit::Edit;
use crate::workflow::audit::sarif::{artifact, message};

/// `log` has one result for each of `faults`, in their order.
pub fn with_fixes(mut log: Value, faults: &[Fault], notes: &Notes) -> Value {
    let Some(run) = log.pointer_mut("/runs/0").and_then(Value::as_object_mut) else {
        return log;
    };
    run.insert("columnKind".to_owned(), "utf16CodeUnits".into());
    let results = run.get_mut("results").and_then(Value::as_array_mut);
    let results = results
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut);
    for (result, fault) in results.zip(faults) {
        let fixes = match &fault.outcome {
            Outcome::Mended(remedy) => vec![fix(&remedy.reason, &remedy.edits, notes)],
            Outcome::Question(question) => (question.choices.iter())
                .map(|it| fix(&question.caption(it), &it.edits, notes))
                .collect(),
            _ => continue,
        };
        result.insert("fixes".to_owned(), fixes.into());
    }
    log
}

fn fix(description: &str, edits: &[Edit], notes: &Notes) -> Value {
    let changes = edits.chunk_by(|a, b| a.file == b.file).map(|edits| {
        let file = &edits[0].file;
        let (text, line_end) = (
            notes.audited.text(file).unwrap_or_default(),
            notes.line_end(file),
        );
        let column = |offset: usize| {
            let line = text[..offset].rsplit('\n').next().unwrap_or_default();
            line.encode_utf16().count() + 1
        };
        let replacements = edits.iter().map(|edit| {
            json!({
                "deletedRegion": {
                    "startLine": edit.line,
                    "startColumn": column(edit.start),
                    "endLine": edit.last_line(),
                    "endColumn": column(edit.end()),
                },
                "insertedContent": {"text": edit.new.replace('\n', line_end)},
            })
        });
        json!({
            "artifactLocation": artifact(&notes.prefix, file),
            "replacements": replacements.collect_vec(),
        })
    });
    json!({"description": message(description), "artifactChanges": changes.collect_vec()})
}
