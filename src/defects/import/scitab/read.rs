//! SciTab's JSON, without the markers that its extraction from papers left behind.

use std::sync::LazyLock;

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;

/// Claims are compared in pairs within a paper. SciTab's largest has well under a hundred.
const MAX_CLAIMS_PER_PAPER: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    Supports,
    Refutes,
    #[serde(rename = "not enough info")]
    NotEnoughInfo,
}

pub struct Claim {
    pub id: String,
    pub text: String,
    pub label: Label,
    pub table: Table,
}

/// Known by its content, because SciTab gives one `table_id` to a few tables that differ.
#[derive(PartialEq, Eq, Hash)]
pub struct Table {
    pub paper: String,
    pub caption: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Deserialize)]
struct Record {
    id: String,
    claim: String,
    label: Label,
    paper: String,
    table_caption: String,
    table_column_names: Vec<String>,
    table_content_values: Vec<Vec<String>>,
}

/// The supported and the refuted claims.
pub fn claims(json: &str, origin: &str) -> Result<Vec<Claim>> {
    let records: Vec<Record> = serde_json::from_str(json)
        .map_err(|error| anyhow!("{origin} is not a list of SciTab claims: {error}"))?;
    let mut claims = Vec::new();
    for record in records
        .into_iter()
        .filter(|record| record.label != Label::NotEnoughInfo)
    {
        let (id, text) = (record.id, plain(&record.claim));
        let width = record.table_column_names.len();
        ensure!(!text.is_empty(), "{origin}: claim {id} is blank");
        ensure!(
            width > 0,
            "{origin}: the table of claim {id} has no columns"
        );
        ensure!(
            record
                .table_content_values
                .iter()
                .all(|row| row.len() == width),
            "{origin}: the table of claim {id} has a row that does not fit its {width} columns"
        );
        let table = Table {
            paper: plain(&record.paper),
            caption: plain(&record.table_caption),
            columns: record
                .table_column_names
                .iter()
                .map(|name| plain(name))
                .collect(),
            rows: (record.table_content_values.iter())
                .map(|row| row.iter().map(|text| cell(text)).collect())
                .collect(),
        };
        claims.push(Claim {
            id,
            text,
            label: record.label,
            table,
        });
    }
    let largest = claims
        .iter()
        .counts_by(|claim| &claim.table.paper)
        .into_values()
        .max();
    ensure!(
        largest.unwrap_or(0) <= MAX_CLAIMS_PER_PAPER,
        "{origin} has over {MAX_CLAIMS_PER_PAPER} claims from one paper"
    );
    Ok(claims)
}

/// One line, without markers.
fn plain(text: &str) -> String {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[(CONTINUE|BOLD|ITALIC|EMPTY)\]|</?(bold|italic|ref)>")
            .expect("a valid pattern")
    });
    let text = MARKER.replace_all(text, "");
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .join(" ")
}

/// Bold stays, since captions and claims refer to it.
fn cell(text: &str) -> String {
    let content = plain(text);
    if !content.is_empty() && (text.contains("[BOLD]") || text.contains("<bold>")) {
        format!("**{content}**")
    } else {
        content
    }
}
