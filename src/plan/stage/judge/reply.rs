//! Reading a judge's reply.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::text;
use crate::input::corpus::Corpus;
use crate::input::finding::{self, Quotes, schema};
use crate::input::merge::DisjointSets;
use crate::input::passage::Passage;
use crate::input::pool::{Harm, Ruling};
use crate::plan::arm::Claim;
use crate::plan::model::ReplySchema;
use crate::plan::stage::list_schema;

/// A ruling, and the claim that the judge called the same fault. Claims count from 0.
type Entry = (Ruling, Option<usize>);

pub fn schema(count: usize) -> ReplySchema {
    list_schema("verdicts", count, |text| {
        schema::object([
            ("claim", schema::integer()),
            ("file", text.clone()),
            ("quote", text.clone()),
            ("reason", text),
            ("verdict", schema::one_of(&["confirmed", "dismissed"])),
            ("harm", schema::one_of(&["none", "low", "medium", "high"])),
            ("same_as", schema::integer()),
        ])
    })
}

/// The valid entries by claim, and why each of the others is bounced.
pub fn check(
    reply: &str,
    count: usize,
    corpus: &Corpus,
) -> Result<(BTreeMap<usize, Entry>, Vec<String>), String> {
    let verdicts = &finding::parse_list(reply, "verdicts")?;
    let mut quotes = Quotes::new(corpus);
    let (mut entries, mut bounced) = (BTreeMap::new(), Vec::new());
    for index in 0..count {
        let mut on_it = verdicts
            .iter()
            .filter(|it| claim_index(&it["claim"], count) == Some(index));
        let entry = match (on_it.next(), on_it.next()) {
            (Some(verdict), None) => entry(verdict, count, &mut quotes),
            _ => Err("give it exactly one entry".to_owned()),
        };
        match entry {
            Ok(entry) => drop(entries.insert(index, entry)),
            Err(reason) => bounced.push(format!("claim {}: {reason}", index + 1)),
        }
    }
    Ok((entries, bounced))
}

fn claim_index(number: &Value, count: usize) -> Option<usize> {
    let index = usize::try_from(number.as_u64()?).ok()?.checked_sub(1)?;
    (index < count).then_some(index)
}

fn entry(verdict: &Value, count: usize, quotes: &mut Quotes) -> Result<Entry, String> {
    let right = match verdict["verdict"].as_str() {
        Some("confirmed") => true,
        Some("dismissed") => false,
        _ => return Err("`verdict` is neither confirmed nor dismissed".to_owned()),
    };
    let harm = right
        .then(|| Harm::deserialize(&verdict["harm"]))
        .transpose();
    let ruling = Ruling {
        right,
        harm: harm.map_err(|_| "the `harm` of a confirmed fault is low, medium or high")?,
        reason: verdict["reason"].as_str().unwrap_or_default().to_owned(),
        evidence: Some(Passage::quoted_in(verdict, quotes)?),
        same: None,
    };
    Ok((ruling, claim_index(&verdict["same_as"], count)))
}

/// One for each claim. A retry only adds, and claims that got opposite verdicts are never one fault.
pub fn rulings(replies: &[String], claims: &[Claim], corpus: &Corpus) -> Vec<Option<Ruling>> {
    let checked = replies
        .iter()
        .rev()
        .filter_map(|reply| check(reply, claims.len(), corpus).ok());
    let entries: BTreeMap<usize, Entry> = checked.flat_map(|(entries, _)| entries).collect();
    let mut sets = DisjointSets::new(claims.len());
    for (&index, (ruling, same_as)) in &entries {
        let agrees = |other: &usize| {
            entries
                .get(other)
                .is_some_and(|(it, _)| it.right == ruling.right)
        };
        if let Some(other) = same_as.filter(agrees) {
            sets.join(index, other);
        }
    }
    let ruling = |index: usize| {
        let first = json!(claims[sets.root(index)].first()).to_string();
        let same = Some(text::sha256(first)[..16].to_owned());
        Some(Ruling {
            same,
            ..entries.get(&index)?.0.clone()
        })
    };
    (0..claims.len()).map(ruling).collect()
}
