//! SciTab: claims about result tables from papers, labelled by its authors' annotators.
//!
//! Tables become experiments, supported claims clean finding notes, and some refuted claims the
//! defects.

mod choose;
mod read;

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use crate::base::random::Random;
use crate::input::corpus::Corpus;
use crate::input::key::{Defect, Key, Place, new_canary};
use read::{Claim, Label, Table};

pub const LENSES: &str = "builtin:scitab";
pub const CREDIT: &str =
    "SciTab, by Lu, Pan, Liu, Nakov and Kan (https://github.com/XinyuanLu00/SciTab, MIT licence)";
const RULE: &str = "refuted-claim";

/// The lines of a finding note, from `derived-from` to the claim.
const CLAIM_LINES: [u32; 2] = [2, 5];

pub struct Spec {
    pub seed: u64,
    pub defects: usize,
    /// The most finding notes to keep, defects included.
    pub claims: Option<usize>,
}

/// `origin` names the JSON text in errors.
pub fn import(json: &str, origin: &str, spec: &Spec) -> Result<(Corpus, Key)> {
    let claims = read::claims(json, origin)?;
    let mut random = Random::new(spec.seed, "scitab");
    let mut chosen = choose::claims(&claims, spec, &mut random)?;
    random.shuffle(&mut chosen);
    let mut tables = chosen
        .iter()
        .map(|claim| &claim.table)
        .unique()
        .collect_vec();
    random.shuffle(&mut tables);

    let mut texts = Vec::new();
    let mut stems = HashMap::new();
    for (index, &table) in tables.iter().enumerate() {
        let stem = numbered("table", index, tables.len());
        texts.push((format!("experiments/{stem}.md"), experiment(table)));
        stems.insert(table, stem);
    }
    let mut key = Key {
        canary: Some(new_canary(spec.seed, "scitab")),
        ..Key::default()
    };
    for (index, claim) in chosen.iter().enumerate() {
        let file = format!("findings/{}.md", numbered("claim", index, chosen.len()));
        let table = &stems[&claim.table];
        texts.push((file.clone(), finding_note(claim, table)));
        if claim.label == Label::Refutes {
            key.defects.push(Defect {
                id: format!("D{}", key.defects.len() + 1),
                rule: RULE.to_owned(),
                note: format!(
                    "SciTab's annotators labelled claim {} as refuted.",
                    claim.id
                ),
                also: Vec::new(),
                evidence: vec![format!("experiments/{table}.md")],
                difficulty: None,
                at: vec![Place {
                    file,
                    lines: Some(CLAIM_LINES),
                }],
            });
        }
    }
    Ok((Corpus::from_texts(texts), key))
}

fn numbered(kind: &str, index: usize, count: usize) -> String {
    format!(
        "{kind}-{:0width$}",
        index + 1,
        width = count.to_string().len()
    )
}

fn finding_note(claim: &Claim, table: &str) -> String {
    format!(
        "---\nderived-from: {table}\n---\n\n# {}\n",
        unlinked(&claim.text)
    )
}

fn experiment(table: &Table) -> String {
    let row = |cells: &[String]| {
        format!(
            "| {} |\n",
            cells
                .iter()
                .map(|cell| unlinked(cell).replace('|', "\\|"))
                .join(" | ")
        )
    };
    format!(
        "---\ntitle: {}\n---\n\n## Setup\n\n{}\n\n## Raw results\n\n{}|{}\n{}",
        // A JSON string is a YAML string.
        serde_json::Value::from(&*table.paper),
        unlinked(&table.caption),
        row(&table.columns),
        "---|".repeat(table.columns.len()),
        table.rows.iter().map(|cells| row(cells)).join(""),
    )
}

/// Brackets in a paper's text must not become links.
fn unlinked(text: &str) -> String {
    text.replace("](", "]\\(").replace("[[", "[\\[")
}
