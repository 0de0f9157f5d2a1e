//! Mutation testing for auditors: exact, minimal edits to a corpus that its other text gives away.
//!
//! Planters list the sites that they could edit, `choose` picks some that cannot hide each other,
//! and the rest become twins for the leak probe.

mod choose;
mod edits;
mod general;
mod note;
mod notebook;
mod read;
mod sample;
mod save;
mod site;
#[cfg(test)]
mod tests;
mod words;

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use crate::base::progress;
use crate::base::random::Random;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::gate;
use crate::input::key::{self, Defect, Difficulty, Judged, Key, Place, Twin};
pub use edits::Edits;
use note::Notes;
pub use sample::sample_as_it_is;
pub use save::Paths;
use site::Site;

pub const MAX_DEFECTS: usize = 1000;

/// The most text that is planted many times over to learn about the planters.
const STAND_IN_BYTES: usize = 1_500_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spec {
    pub seed: u64,
    /// At most this many. By default one per four documents of the core, from 5 to 30.
    pub defects: Option<usize>,
    /// Keep a linked sample of exactly this many documents.
    pub docs: Option<usize>,
    /// The defects and their evidence fit in this many documents; `docs` by default. Samples that
    /// differ only in `docs` are nested, and have the same defects.
    pub core_docs: Option<usize>,
}

#[derive(Debug)]
pub struct Planted {
    pub corpus: Corpus,
    pub key: Key,
    /// One unified diff against the source for each of the key's defects, in the same order.
    pub diffs: Vec<String>,
    pub warnings: Vec<String>,
}

/// The `--lenses` that fit the layout.
pub fn default_lenses(corpus: &Corpus) -> Vec<String> {
    let mut documents = corpus.documents();
    let is_notebook =
        documents.any(|path| corpus.is_finding_note(path) || corpus.is_experiment(path));
    vec![format!(
        "builtin:{}",
        if is_notebook { "notebook" } else { "general" }
    )]
}

/// Fails if not one defect can be planted.
pub fn plant(
    source: &Corpus,
    checklist: &Checklist,
    spec: &Spec,
    edits: &Edits,
) -> Result<Planted> {
    let notes = read::notes(source);
    let _shown = progress::spinner("looking for edits");
    plant_in(source, &notes, checklist, spec, edits)
}

/// A linked sample of a corpus that is too large to plant many times over.
pub fn stand_in(source: &Corpus) -> Option<Corpus> {
    let sizes = source
        .documents()
        .map(|path| source.text(path).map_or(0, str::len));
    let (documents, bytes) = (source.documents().count(), sizes.sum::<usize>());
    let size = (documents * STAND_IN_BYTES).div_ceil(bytes.max(1));
    (size < documents).then(|| sample_as_it_is(source, size, 0).ok())?
}

/// As `plant` for each spec, reading the source once.
pub fn plant_each(
    source: &Corpus,
    checklist: &Checklist,
    specs: &[Spec],
    edits: &Edits,
) -> Vec<Result<Planted>> {
    let notes = read::notes(source);
    let shown = progress::bar("planting trial copies", specs.len());
    specs
        .par_iter()
        .map(|spec| plant_in(source, &notes, checklist, spec, edits))
        .inspect(|_| shown.step())
        .collect()
}

impl Spec {
    /// The number of defects wanted, and of documents that they must fit in.
    fn sizes(&self, documents: usize) -> Result<(usize, usize)> {
        ensure!(documents > 0, "the corpus has no Markdown document");
        let docs = self.docs.unwrap_or(documents);
        let core = self.core_docs.unwrap_or(docs);
        ensure!(
            (1..=documents).contains(&docs),
            "cannot sample {docs} documents from a corpus of {documents}"
        );
        ensure!(
            core <= docs,
            "a sample of {docs} documents cannot hold a core of {core}"
        );
        let defects = self.defects.unwrap_or((core / 4).clamp(5, 30));
        ensure!(
            (1..=MAX_DEFECTS).contains(&defects),
            "--defects must be from 1 to {MAX_DEFECTS}"
        );
        Ok((defects, core))
    }
}

fn plant_in<'a>(
    source: &'a Corpus,
    notes: &'a Notes<'a>,
    checklist: &Checklist,
    spec: &Spec,
    edits: &Edits,
) -> Result<Planted> {
    let (wanted, core) = spec.sizes(source.documents().count())?;
    let random = |label: &str| Random::new(spec.seed, &format!("plant {label}"));
    let mut warnings = Vec::new();
    let mut planters = edits.sites(notes, checklist, &mut random("edits"), &mut warnings)?;
    planters.extend(general::sites(notes, &mut random("general")));
    planters.extend(notebook::sites(source, notes, &mut random("notebook")));

    let mut order = sample::Order::new(source);
    let choice = choose::choose(
        &planters,
        checklist,
        wanted,
        &mut random("choice"),
        |site| order.admit(site, core),
    );
    ensure!(
        !choice.defects.is_empty(),
        "found no edit that the corpus would give evidence against (the planters read English); use more documents or other --lenses, or write your own --edits{}",
        warnings
            .iter()
            .map(|warning| format!("\n{warning}"))
            .join("")
    );
    let sites = choice
        .defects
        .into_iter()
        .sorted_by_key(|site| (&site.rule, &site.file))
        .collect_vec();
    warnings.extend(shortfalls(&sites, checklist, wanted));

    let (mut corpus, mut diffs) = (source.clone(), Vec::new());
    for site in &sites {
        let old = source.text(&site.file).unwrap_or_default();
        let new = site.apply(old);
        let [a, b] = ["a", "b"].map(|side| format!("{side}/{}", site.file));
        diffs.push(
            similar::TextDiff::from_lines(old, &new)
                .unified_diff()
                .header(&a, &b)
                .to_string(),
        );
        corpus = corpus.with_text(&site.file, new);
    }
    let mut accepted = Vec::new();
    if let Some(docs) = spec.docs {
        let sample = sample::cut(&corpus, &order.grow(docs, &mut random("sample")));
        accepted = faults_of_sampling(&corpus, &sample, checklist);
        if !accepted.is_empty() {
            warnings.push(format!(
                "the edge of the sample breaks a mechanical rule; the key accepts {} such findings",
                accepted.len()
            ));
        }
        corpus = sample;
    }

    let edited: HashMap<_, _> = sites.iter().map(|site| (&*site.file, *site)).collect();
    let places = |site: &Site| {
        let moved = site
            .at
            .iter()
            .map(|place| moved(place, source, &corpus, edited.get(&*place.file).copied()));
        moved
            .unique_by(|place| (place.file.clone(), place.lines))
            .collect_vec()
    };
    let defects = sites.iter().zip(1..).map(|(site, number)| Defect {
        id: format!("D{number}"),
        rule: site.rule.clone(),
        note: site.note.clone(),
        also: site
            .also
            .iter()
            .filter(|id| checklist.rule(id).is_some())
            .unique()
            .cloned()
            .collect(),
        evidence: site
            .evidence
            .iter()
            .map(|place| &place.file)
            .unique()
            .cloned()
            .collect(),
        difficulty: Some(difficulty(site, source)),
        at: places(site),
    });
    let twins = choice
        .twins
        .iter()
        .filter(|site| site.files().all(|path| corpus.text(path).is_some()));
    let key = Key {
        canary: Some(key::new_canary(spec.seed, &source.hash())),
        corpus_hash: Some(corpus.hash()),
        partial: true,
        defects: defects.collect(),
        accepted,
        twins: twins
            .map(|site| Twin {
                rule: site.rule.clone(),
                at: places(site),
            })
            .collect(),
        ..Key::default()
    };
    Ok(Planted {
        corpus,
        key,
        diffs,
        warnings,
    })
}

fn shortfalls(sites: &[&Site], checklist: &Checklist, wanted: usize) -> Vec<String> {
    let planted: HashSet<_> = sites.iter().map(|site| &site.rule).collect();
    let bare = checklist
        .lenses
        .iter()
        .filter(|lens| !lens.rules.iter().any(|rule| planted.contains(&rule.id)));
    let advice = if sites.len() < wanted || wanted >= checklist.lenses.len() {
        "write --edits for its rules"
    } else {
        "ask for more --defects"
    };
    let mut warnings = bare
        .map(|lens| {
            format!(
                "lens {} has no defect, so its recall is not measured; {advice}",
                lens.name
            )
        })
        .collect_vec();
    if sites.len() < wanted {
        warnings.push(format!(
            "planted {} of {wanted} defects: no other edit has evidence of its own",
            sites.len()
        ));
    }
    warnings
}

/// A place in the source, as lines of the planted corpus.
fn moved(place: &Place, source: &Corpus, planted: &Corpus, edit: Option<&Site>) -> Place {
    let (Some(edit), Some(lines)) = (edit, place.lines) else {
        return place.clone();
    };
    let [old, new] = [source, planted].map(|corpus| corpus.text(&place.file).unwrap_or_default());
    // Lines that are added at the end of the place belong to it.
    let [first, next] = [lines[0], lines[1] + 1].map(|line| edit.moved_line(old, line));
    let count = new.lines().count() as u32;
    Place {
        file: place.file.clone(),
        lines: (first <= count).then(|| [first, (next - 1).clamp(first, count)]),
    }
}

fn difficulty(site: &Site, source: &Corpus) -> Difficulty {
    let home = &site.at[0].file;
    let links = |from: &str, to: &String| source.links_from(from).contains(to);
    let mut files = site.evidence.iter().map(|place| &place.file);
    if site.evidence.is_empty() || files.clone().all(|file| file == home) {
        Difficulty::Blunt
    } else if files.any(|file| file == home || links(home, file) || links(file, home)) {
        Difficulty::Subtle
    } else {
        Difficulty::Distant
    }
}

/// What `lint` finds in the sample alone, such as an experiment whose finding note did not fit.
fn faults_of_sampling(whole: &Corpus, sample: &Corpus, checklist: &Checklist) -> Vec<Judged> {
    let faults = |corpus| -> BTreeSet<_> {
        let findings = gate::lint(corpus)
            .into_iter()
            .filter(|found| checklist.rule(&found.rule).is_some());
        findings
            .map(|found| (found.rule, found.file, found.line))
            .collect()
    };
    let accept = |(rule, file, line): &(String, String, u32)| Judged {
        rule: rule.clone(),
        note: "Its counterpart is outside the sample.".to_owned(),
        label: None,
        at: vec![Place {
            file: file.clone(),
            lines: (rule != "orphan-experiment").then_some([*line; 2]),
        }],
    };
    faults(sample)
        .difference(&faults(whole))
        .map(accept)
        .collect()
}
