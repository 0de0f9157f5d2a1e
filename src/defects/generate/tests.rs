use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};

use super::*;
use crate::base::text;
use crate::input::checklist::Tier;
use crate::input::gate;

const DIFFICULTIES: [Difficulty; 3] = [Difficulty::Blunt, Difficulty::Subtle, Difficulty::Distant];

fn spec(seed: u64, docs: usize, defects: usize, difficulty: Difficulty, rules: usize) -> Spec {
    Spec {
        seed,
        size: Size::Docs(docs),
        defects,
        difficulty,
        rules,
    }
}

fn made(seed: u64, docs: usize, defects: usize, difficulty: Difficulty, rules: usize) -> Generated {
    notebook(&spec(seed, docs, defects, difficulty, rules)).unwrap()
}

fn tokens(corpus: &Corpus) -> u64 {
    let texts = corpus.texts().map(|(_, text)| text);
    texts.map(text::estimate_tokens).sum()
}

fn refusal(spec: &Spec) -> String {
    notebook(spec).err().unwrap().to_string()
}

#[test]
fn keys_validate_and_lint_finds_exactly_the_mechanical_defects() {
    for (seed, difficulty) in iproduct!(0..12, DIFFICULTIES) {
        let (docs, defects, rules) = match seed % 3 {
            0 => (16, 9, 9),
            1 => (72 + seed as usize, 30, 30),
            _ => (24 + seed as usize, 0, 9 + seed as usize),
        };
        let Generated {
            corpus,
            key,
            checklist,
        } = made(seed, docs, defects, difficulty, rules);
        key.validate(&corpus, &checklist).unwrap();
        assert_eq!(corpus.documents().count(), docs);
        assert_eq!(key.defects.len(), defects);
        assert_eq!(checklist.rules().count(), rules);

        let found = gate::lint(&corpus).into_iter();
        let found: Vec<_> = found.map(|it| (it.rule, it.file)).sorted().collect();
        let planted: Vec<_> = (key.defects.iter())
            .filter(|it| checklist.rule(&it.rule).unwrap().tier == Tier::Mechanical)
            .map(|it| (it.rule.clone(), it.at[0].file.clone()))
            .sorted()
            .collect();
        assert_eq!(found, planted, "seed {seed}");
        assert_eq!(planted.len(), defects.min(3));
    }
}

#[test]
fn every_rule_has_a_planter_and_every_semantic_rule_a_twin() {
    let Generated { key, checklist, .. } = made(1, 240, 30, Difficulty::Subtle, 30);
    assert_eq!(checklist.lenses.len(), 10);
    for rule in checklist.rules() {
        assert!(key.defects.iter().any(|it| it.rule == rule.id), "{rule:?}");
        let has_twin = key.twins.iter().any(|it| it.rule == rule.id);
        assert_eq!(has_twin, rule.tier == Tier::Semantic, "{rule:?}");
    }
}

#[test]
fn no_document_has_two_defects_or_is_also_a_distractor() {
    for (seed, rules) in iproduct!(0..6, [9, 30]) {
        let key = made(seed, 80, 30, Difficulty::Distant, rules).key;
        let broken = (key.defects.iter()).flat_map(|it| it.at.iter().map(|at| &at.file).dedup());
        assert!(broken.chain(&key.distractors).all_unique());
    }
}

#[test]
fn growth_keeps_the_defects_and_their_text() {
    for (seed, difficulty) in iproduct!(0..3, DIFFICULTIES) {
        let small = made(seed, 32, 12, difficulty, 9);
        let large = made(seed, 91, 12, difficulty, 9);
        assert_eq!(small.key.defects, large.key.defects);
        for (path, text) in small.corpus.texts() {
            assert_eq!(large.corpus.text(path), Some(text));
        }
    }
}

#[test]
fn growth_drops_only_the_sources_that_filled_a_size() {
    let sizes = (16..34).map(|docs| made(1, docs, 9, Difficulty::Distant, 9).corpus);
    let mut most = [0; STUDY_DOCS];
    for [small, large] in sizes.collect_vec().iter().array_combinations() {
        let lacking = small
            .documents()
            .filter(|path| large.text(path) != small.text(path));
        let lacking = lacking.collect_vec();
        assert!(
            lacking
                .iter()
                .all(|path| path.starts_with("sources/") && large.text(path).is_none())
        );
        let most = &mut most[small.documents().count() % STUDY_DOCS];
        *most = lacking.len().max(*most);
    }
    assert_eq!(most, [0, 0, 0, 1, 2, 3, 0, 0]);
}

#[test]
fn defects_fall_all_through_path_order() {
    let mut thirds = [0; 3];
    for seed in 0..10 {
        let Generated { corpus, key, .. } = made(seed, 160, 30, Difficulty::Subtle, 30);
        let notes = corpus.documents();
        let notes: Vec<_> = notes.filter(|it| it.starts_with("findings/")).collect();
        for defect in &key.defects {
            if let Ok(position) = notes.binary_search(&&*defect.at[0].file) {
                thirds[position * 3 / notes.len()] += 1;
            }
        }
    }
    assert!(thirds.iter().all(|&count| count > 65), "{thirds:?}");
}

#[test]
fn a_size_in_tokens_is_met_within_a_few_documents() {
    for (seed, target) in iproduct!(0..3, [40_000, 75_000]) {
        let spec = Spec {
            size: Size::Tokens(target),
            ..spec(seed, 0, 30, Difficulty::Distant, 9)
        };
        let size = tokens(&notebook(&spec).unwrap().corpus);
        assert!(size.abs_diff(target) < 1500, "{size} for {target}");
    }
}

#[test]
fn what_cannot_fit_is_refused_with_the_size_that_would() {
    let crowded = spec(1, 16, 30, Difficulty::Subtle, 9);
    assert!(refusal(&crowded).contains("at least 64 documents"));
    let size = Size::Tokens(5000);
    assert!(refusal(&Spec { size, ..crowded }).contains("tokens, not 5000"));
    assert!(refusal(&spec(1, 15, 0, Difficulty::Subtle, 9)).contains("16 to 10000"));
    assert!(refusal(&spec(1, 10_001, 0, Difficulty::Subtle, 9)).contains("16 to 10000"));
    assert!(refusal(&spec(1, 16, usize::MAX, Difficulty::Subtle, 9)).contains("do not fit"));
    assert!(refusal(&spec(1, 16, 0, Difficulty::Subtle, 31)).contains("9 to 30 rules"));
}

#[test]
fn the_default_number_of_defects_always_fits() {
    // Most longer checklists need a finding note for each defect, and 16 documents have eight.
    let smallest = (16..24).map(|docs| (docs, MIN_RULES));
    for (docs, rules) in smallest.chain(iproduct!((24..130).step_by(4), MIN_RULES..=30)) {
        let spec = spec(
            docs as u64,
            docs,
            default_defects(docs),
            Difficulty::Subtle,
            rules,
        );
        let studies = Planner::new(&spec, &first_rules(rules).unwrap()).planted();
        assert!(studies.len() * STUDY_DOCS <= docs, "{spec:?}");
    }
}

#[test]
fn only_the_two_notes_of_a_pair_compare_the_same_options_in_a_system() {
    let spec = spec(5, MAX_DOCS, 30, Difficulty::Distant, 30);
    let (names, checklist) = (Names::new(spec.seed), first_rules(30).unwrap());
    let planner = Planner::new(&spec, &checklist);
    let mut systems = BTreeSet::new();
    let plans = planner.clean().take(MAX_DOCS / STUDY_DOCS + 3);
    for (index, plan) in plans.enumerate() {
        let study = Study::new(&spec, &names, index, &plan);
        assert!(study.names.iter().all(|name| systems.insert(name.clone())));
        let mut claims = BTreeMap::new();
        for finding in &study.findings {
            let series = &finding.series;
            *claims.entry(series.options.iter().min()).or_insert(0) += 1;
            for pass in series.passes {
                assert!(pass.low * 100 < pass.high * (100 - series.margin));
            }
        }
        assert_eq!(claims.len(), 4 - usize::from(study.pair.is_some()));
    }
}
