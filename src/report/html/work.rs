//! An audit's work list as one page, with filters.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::block::Block;
use super::frame;
use crate::report::table::one_line;
use crate::report::work::{Fault, Side, Weight, WorkList};

/// Faults past this are counted, and left out.
const BUDGET_BYTES: usize = 8 << 20;
const MOST_REPEATS: usize = 200;
const FILTERS: [&str; 4] = ["Rule", "Harm", "Folder", "Owner"];

#[derive(Template)]
#[template(path = "work.html")]
struct Page {
    result: String,
    tone: &'static str,
    summary: Vec<String>,
    filters: Vec<Filter>,
    faults: Vec<String>,
    left_out: usize,
}

struct Filter {
    name: &'static str,
    /// Each value with its tag and the number of its faults.
    options: BTreeMap<String, (String, usize)>,
}

#[derive(Template)]
#[template(path = "fault.html")]
struct Entry {
    /// What the filters match. They are made up here, so the script reads no text of a note.
    tags: String,
    tone: &'static str,
    heading: String,
    claim: [Block; 1],
    sides: Vec<Block>,
    notes: Vec<Block>,
}

impl<'a> WorkList<'a> {
    pub fn to_html(&self) -> Result<String> {
        let mut filters = FILTERS.map(|name| Filter {
            name,
            options: BTreeMap::new(),
        });
        let (mut faults, mut bytes) = (Vec::new(), 0);
        for fault in &self.faults {
            if bytes > BUDGET_BYTES {
                break;
            }
            let tags = (filters.iter_mut().zip(self.values(fault)))
                .flat_map(|(filter, values)| values.into_iter().map(move |it| filter.tag(it)))
                .join(" ");
            let html = self.entry(fault, tags).render()?;
            bytes += html.len();
            faults.push(html);
        }
        let page = Page {
            result: one_line(&self.result),
            tone: frame::class(self.tone),
            summary: self.summary(),
            filters: filters.into(),
            left_out: self.faults.len() - faults.len(),
            faults,
        };
        Ok(page.render()? + "\n")
    }

    /// In the order of `FILTERS`. A note is in every folder above it.
    fn values(&self, fault: &Fault) -> [Vec<String>; 4] {
        let folders = fault.findings().flat_map(|it| {
            let above = it.file.match_indices('/').map(|(end, _)| &it.file[..end]);
            above.chain((!it.file.contains('/')).then_some("(top)"))
        });
        let owners = Some(self.owners(fault)).filter(|it| !it.is_empty());
        [
            vec![one_line(&fault.finding.rule)],
            vec![fault.weight.label().to_owned()],
            folders.unique().map(one_line).collect(),
            owners.unwrap_or_else(|| vec!["(none)".to_owned()]),
        ]
    }

    fn entry(&self, fault: &Fault<'a>, tags: String) -> Entry {
        let source =
            |side: &Side| match Block::source(self.corpus, side.file, side.line.map(|it| [it, it]))
            {
                Block::Source(_, mut lines) => {
                    // What needs no judgment needs no context.
                    lines.retain(|it| it.is_cited || fault.weight != Weight::Mechanical);
                    Block::Source(side.caption(), lines)
                }
                notice => notice,
            };
        let mut sides = self.sides(fault).iter().map(source).collect_vec();
        let quote = &fault.finding.quote;
        let is_shown = sides[0].mark(quote) || fault.weight == Weight::Mechanical;
        let quote = (!is_shown).then(|| quote.clone());
        let notes = [
            ("Quote:", quote.unwrap_or_default()),
            ("What breaks:", fault.scenario()),
            ("Also at:", fault.also_at(MOST_REPEATS)),
        ];
        let heading = format!(
            "{}: {}. {}",
            fault.level(),
            fault.finding.rule,
            self.labels(fault)
        );
        Entry {
            tags,
            tone: if fault.fails { "bad" } else { "mixed" },
            heading: one_line(heading.trim_end()),
            claim: [Block::heading(&fault.finding.claim)],
            sides,
            notes: (notes.iter().filter(|(_, text)| !text.is_empty()))
                .map(|(label, text)| Block::prose(label, text))
                .collect(),
        }
    }
}

impl Filter {
    fn tag(&mut self, value: String) -> String {
        let fresh = format!("{}-{}", self.name, self.options.len());
        let (tag, count) = self.options.entry(value).or_insert((fresh, 0));
        *count += 1;
        tag.clone()
    }
}
