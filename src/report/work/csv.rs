//! The work list for a spreadsheet: the result, the notes, then one row for each fault.

use anyhow::Result;
use serde::Serialize;

use super::{Fault, WorkList};
use crate::report::csv::inert;

#[derive(Default, Serialize)]
struct Row<'a> {
    /// `result`, `note`, `error` or `warning`.
    kind: &'static str,
    text: String,
    harm: &'static str,
    rule: String,
    owner: String,
    file: String,
    line: Option<u32>,
    passage: String,
    changed: Option<&'a str>,
    other_file: Option<String>,
    other_line: Option<u32>,
    other_passage: Option<String>,
    other_changed: Option<&'a str>,
    what_breaks: String,
    places: Option<usize>,
    also_at: String,
}

impl<'a> WorkList<'a> {
    pub fn to_csv(&self) -> Result<String> {
        let said = |kind, text: &str| Row {
            kind,
            text: inert(text),
            ..Row::default()
        };
        let mut writer = ::csv::Writer::from_writer(Vec::new());
        writer.serialize(said("result", &self.result))?;
        for note in self.summary() {
            writer.serialize(said("note", &note))?;
        }
        for fault in &self.faults {
            writer.serialize(self.row(fault))?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    }

    fn row(&self, fault: &Fault<'a>) -> Row<'a> {
        let sides = self.sides(fault);
        let (own, other) = (&sides[0], sides.get(1));
        Row {
            kind: fault.level(),
            text: inert(&fault.finding.claim),
            harm: fault.weight.label(),
            rule: inert(&fault.finding.rule),
            owner: inert(&self.owners(fault).join(" ")),
            file: inert(own.file),
            line: own.line,
            passage: inert(&own.text),
            changed: own.changed,
            other_file: other.map(|it| inert(it.file)),
            other_line: other.and_then(|it| it.line),
            other_passage: other.map(|it| inert(&it.text)),
            other_changed: other.and_then(|it| it.changed),
            what_breaks: inert(&fault.scenario()),
            places: Some(fault.findings().count()),
            also_at: inert(&fault.also_at(usize::MAX)),
        }
    }
}
