//! What holds of every planted corpus and its key.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::defects::generate::{self, Size};

/// A ring of linked records, each with several sites, some of which remove or add lines.
fn records() -> Corpus {
    let name = |n: usize| format!("{:04}-topic.md", n % 24 + 1);
    let record = |n: usize| {
        let (number, next) = (n + 1, (n + 1) % 24 + 1);
        let relation = match n % 4 {
            0 => format!("Amended by [ADR {next}]({})", name(n + 1)),
            1 => format!("Amends [ADR {n}]({})", name(n - 1)),
            _ => "Nothing is pending.".to_owned(),
        };
        let text = format!(
            "# {number}. Retire tool{n}\n\nDate: 2020-03-{number:02}\n\nStatus: Accepted\n\n\
             {relation}\n\nWe saw two options:\n\n- keep\n- drop\n\nSee [more]({}).\n\n\
             It had a service level target (SLT).\n\n## Decision\n\nWe will retire tool{n}.\n",
            name(n + 1)
        );
        (name(n), text)
    };
    Corpus::from_texts((0..24).map(record))
}

fn clean_notebook() -> Corpus {
    let spec = generate::Spec {
        seed: 1,
        size: Size::Docs(40),
        defects: 0,
        difficulty: Difficulty::default(),
        rules: generate::MIN_RULES,
    };
    generate::notebook(&spec).unwrap().corpus
}

fn planted(source: &Corpus, spec: Spec) -> Planted {
    let checklist = Checklist::load(&default_lenses(source)).unwrap();
    let planted = plant(source, &checklist, &spec, &Edits::default()).unwrap();
    planted.key.validate(&planted.corpus, &checklist).unwrap();
    planted
}

fn spec(seed: u64, defects: usize) -> Spec {
    Spec {
        seed,
        defects: Some(defects),
        ..Spec::default()
    }
}

#[test]
fn a_seed_decides_everything_and_each_lens_gets_its_share() {
    let source = records();
    let [first, again, other] = [1, 1, 2].map(|seed| planted(&source, spec(seed, 5)));
    assert_eq!(first.key.to_toml(), again.key.to_toml());
    assert_ne!(first.diffs, other.diffs);
    let rules = first.key.defects.iter().map(|defect| &defect.rule);
    assert_eq!(rules.unique().count(), 5);
    assert!(first.warnings.is_empty(), "{:?}", first.warnings);
    assert!(first.key.partial && !first.key.twins.is_empty());
}

#[test]
fn each_defect_changes_one_file_at_a_keyed_line_that_no_other_shares() {
    for (source, seed) in [records(), clean_notebook()].iter().cartesian_product(0..4) {
        let Planted {
            corpus, key, diffs, ..
        } = planted(source, spec(seed, 12));
        let changed = corpus
            .texts()
            .filter(|(path, text)| source.text(path) != Some(text));
        assert_eq!(changed.count(), key.defects.len());
        for (defect, diff) in key.defects.iter().zip(&diffs) {
            let file = diff.lines().next().unwrap().strip_prefix("--- a/").unwrap();
            let [old, new] = [source, &corpus].map(|corpus| corpus.text(file).unwrap());
            let written = new
                .lines()
                .zip(1..)
                .filter(|(line, _)| !old.lines().contains(line));
            let keyed = |line| defect.at.iter().any(|place| place.covers(file, line));
            let lines = written.map(|(_, line)| line).collect_vec();
            assert!(
                lines.is_empty() || lines.into_iter().any(keyed),
                "{defect:?}\n{diff}"
            );
        }
        for [a, b] in key.defects.iter().array_combinations() {
            let mut pairs = a.at.iter().cartesian_product(&b.at);
            assert!(!pairs.any(|(a, b)| site::overlap(a, b)), "{a:?} {b:?}");
        }
    }
}

#[test]
fn a_planter_keeps_half_its_sites_until_the_count_needs_them() {
    let list = "Two states:\n\n- on\n- off\n".to_owned();
    let lists = (0..10).map(|n| (format!("list{n}.md"), list.clone()));
    let abbreviation = "A root cause analysis (RCA).".to_owned();
    let names = (0..4).map(|n| (format!("name{n}.md"), abbreviation.clone()));
    let source = Corpus::from_texts(lists.chain(names));
    let renamed = |defects| {
        let key = planted(&source, spec(1, defects)).key;
        key.defects
            .iter()
            .filter(|defect| defect.rule == "wrong-name")
            .count()
    };
    assert_eq!([renamed(7), renamed(14)], [2, 4]);
}

#[test]
fn samples_are_nested_keep_their_defects_and_break_no_link() {
    for source in [records(), clean_notebook()] {
        let samples = [12, 18, 24].map(|docs| {
            let (docs, core_docs) = (Some(docs), Some(12));
            planted(
                &source,
                Spec {
                    docs,
                    core_docs,
                    ..spec(3, 4)
                },
            )
        });
        for (small, large) in samples.iter().tuple_windows() {
            assert_eq!(small.diffs, large.diffs);
            assert!(
                small
                    .corpus
                    .documents()
                    .all(|path| large.corpus.text(path).is_some())
            );
        }
        for (Planted { corpus, key, .. }, docs) in samples.iter().zip([12, 18, 24]) {
            assert_eq!(corpus.documents().count(), docs);
            for found in gate::lint(corpus) {
                let defects = key.defects.iter().map(|defect| (&defect.rule, &defect.at));
                let mut known = defects.chain(key.accepted.iter().map(|one| (&one.rule, &one.at)));
                let covers = |place: &Place| place.covers(&found.file, found.line);
                let is_keyed = known.any(|(rule, at)| *rule == found.rule && at.iter().any(covers));
                assert!(is_keyed, "{found:?}");
            }
            assert!(key.accepted.iter().all(|one| one.rule != "dangling-link"));
        }
    }
}

#[test]
fn shortfalls_are_warned_of_and_impossible_requests_refused() {
    let source = corpus(&[("a.md", "Two states:\n\n- on\n- off\n")]);
    let warnings = planted(&source, spec(1, 5)).warnings.join("\n");
    assert!(
        warnings.contains("lens currency has no defect"),
        "{warnings}"
    );
    assert!(warnings.contains("planted 1 of 5"), "{warnings}");
    assert!(!warnings.contains("numbers-and-dates"), "{warnings}");

    let too_many = Spec {
        docs: Some(2),
        ..spec(1, 1)
    };
    for (source, spec, message) in [
        (&source, spec(1, 0), "--defects must be"),
        (&source, too_many, "cannot sample 2"),
        (&corpus(&[("a.md", "Hello.")]), spec(1, 1), "found no edit"),
        (&corpus(&[]), spec(1, 1), "no Markdown document"),
    ] {
        let error = plant(source, &checklist("general"), &spec, &Edits::default()).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

const PIECES: &[&str] = &[
    "\n",
    "\n\n",
    " ",
    "# ",
    "- ",
    "> ",
    "|",
    "`",
    "**",
    "é",
    "İ",
    "字",
    "&amp;",
    "\\*",
    "\t",
    "[",
    "]",
    "\"",
    ". ",
    ":",
    "---\n",
    "[[b]]",
    "[[b|]]",
    "[](b.md)",
    "[2. B](0002-b.md)",
    "![x](b.md)",
    "Use ",
    "Amends ",
    "Two states:",
    "Status: Superseded",
    "Date: 2020-02-02",
    "## Decision\n",
    "Release branches must pass the smoke suite",
    "root cause analysis (RCA)",
    "Ünal's law",
    "moved from 1 to 2",
    "99999999999999999999 jobs",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn odd_markdown_gives_a_valid_key_or_an_error(
        texts in prop::array::uniform3(prop::collection::vec(prop::sample::select(PIECES), 0..25)),
        docs in 2..4usize,
    ) {
        let paths = ["0001-a.md", "0002-b.md", "b.md"].map(str::to_owned);
        let source = Corpus::from_texts(paths.into_iter().zip(texts.map(|text| text.concat())));
        let (checklist, spec) = (checklist("general"), Spec { docs: Some(docs), ..spec(1, 3) });
        if let Ok(planted) = plant(&source, &checklist, &spec, &Edits::default()) {
            planted.key.validate(&planted.corpus, &checklist).unwrap();
        }
    }
}
