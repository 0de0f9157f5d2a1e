use std::path::Path;

use itertools::Itertools;

use super::*;
use crate::input::corpus::Corpus;

const LENS: &str =
    "version = 1\nname = \"style\"\n\n[[rule]]\nid = \"no-hype\"\nholds = \"Nothing is hyped.\"\n";

fn shipped(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn load_folder(files: &[(&str, &str)]) -> Result<Checklist, String> {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(dir.path().join(name), text).unwrap();
    }
    Checklist::load(&[dir.path().display().to_string()]).map_err(|error| format!("{error:#}"))
}

#[test]
fn the_default_is_nine_rules_in_five_lenses_as_shipped() {
    let checklist = Checklist::load(&[]).unwrap();
    assert_eq!((checklist.lenses.len(), checklist.rules().count()), (5, 9));
    assert_eq!(
        checklist
            .rules()
            .filter(|rule| rule.tier == Tier::Mechanical)
            .count(),
        3
    );
    assert!(checklist.lenses.iter().map(|lens| &lens.about).all_equal());
    assert_eq!(checklist, Checklist::load(&[shipped("lenses")]).unwrap());
}

#[test]
fn every_built_in_set_loads() {
    assert!(builtin_names().len() > 1);
    for name in builtin_names() {
        Checklist::load(&[format!("builtin:{name}")]).unwrap();
    }
}

#[test]
fn the_built_in_notebook_is_the_shipped_one() {
    let on_disk = Corpus::load(Path::new(&shipped("corpora/notebook"))).unwrap();
    assert_eq!(builtin_notebook().hash(), on_disk.hash());
    let count = |folder| {
        on_disk
            .documents()
            .filter(|path| path.starts_with(folder))
            .count()
    };
    assert_eq!(
        ["sources/", "experiments/", "findings/"].map(count),
        [3, 4, 7]
    );
}

#[test]
fn the_notebook_and_its_lenses_leave_room_in_a_window_of_8192_tokens() {
    let checklist = Checklist::load(&[]).unwrap();
    let prompt_bytes = checklist.lenses[0].about.len()
        + checklist
            .lenses
            .iter()
            .map(|lens| lens.name.len() + lens.hint.len())
            .sum::<usize>()
        + checklist
            .rules()
            .map(|rule| rule.id.len() + rule.holds.len() + rule.hint.len())
            .sum::<usize>();
    assert!(prompt_bytes < 3500, "{prompt_bytes}");
    assert!(
        builtin_notebook()
            .texts()
            .map(|(_, text)| text.len())
            .sum::<usize>()
            < 10_000
    );
}

#[test]
fn a_folder_gives_its_lenses_in_name_order_however_they_were_saved() {
    let windows = format!(
        "\u{feff}{}",
        LENS.replace("style", "tone")
            .replace("no-", "less-")
            .replace('\n', "\r\n")
    );
    let files = [
        ("b.toml", LENS),
        ("a.TOML", &windows),
        ("._a.toml", "\0"),
        ("README.md", "#"),
    ];
    let checklist = load_folder(&files).unwrap();
    assert_eq!(
        checklist.rules().map(|rule| &rule.id).collect_vec(),
        ["less-hype", "no-hype"]
    );
}

#[test]
fn a_faulty_lens_is_refused_with_its_place() {
    let cases = [
        ("version = 1", "version = 2\nnew = 1", "format version 2"),
        ("version = 1", "", "lacks `version = 1`"),
        (
            "\"style\"",
            "\"../style\"",
            "a.toml:2: \"../style\" cannot name a lens",
        ),
        (
            "no-hype",
            "No Hype",
            "a.toml:5: \"No Hype\" cannot name a rule",
        ),
        (
            "Nothing is hyped.",
            " ",
            "a.toml:5: rule `no-hype` has a blank `holds`",
        ),
        ("holds", "hint", "missing field `holds`"),
        ("holds", "hnit = \"\"\nholds", "unknown field `hnit`"),
        (
            "holds",
            "applies_to = [\"notes/*.md\"]\nholds",
            "no patterns",
        ),
    ];
    for (old, new, expected) in cases {
        let error = load_folder(&[("a.toml", &LENS.replace(old, new))]).unwrap_err();
        assert!(
            error.contains("a.toml") && error.contains(expected),
            "{error}"
        );
    }
    let empty = load_folder(&[("a.toml", "version = 1\nname = \"a\"\nrule = []")]);
    assert!(empty.unwrap_err().contains("has no [[rule]]"));
    assert!(load_folder(&[]).unwrap_err().contains("holds no lens"));
}

#[test]
fn a_name_that_is_defined_twice_is_refused_with_both_places() {
    let error =
        load_folder(&[("a.toml", LENS), ("b.toml", &LENS.replace("style", "tone"))]).unwrap_err();
    assert!(
        error.contains("b.toml:5: rule `no-hype` is already") && error.ends_with("a.toml:5"),
        "{error}"
    );
    let error =
        load_folder(&[("a.toml", LENS), ("b.toml", &LENS.replace("no-", "less-"))]).unwrap_err();
    assert!(error.contains("lens `style` is already"), "{error}");
}

#[test]
fn a_mistaken_built_in_name_is_answered_with_the_right_one() {
    for spec in ["builtin:scitap", "scitab"] {
        let error = Checklist::load(&[spec.to_owned()]).unwrap_err().to_string();
        assert!(error.contains("builtin:scitab"), "{error}");
    }
}

#[test]
fn shuffling_changes_only_the_order() {
    let checklist = Checklist::load(&[]).unwrap();
    let membership = |checklist: &Checklist| {
        let lenses = checklist.lenses.iter();
        lenses
            .flat_map(|lens| {
                lens.rules
                    .iter()
                    .map(|rule| (lens.name.clone(), rule.id.clone()))
            })
            .collect_vec()
    };
    let orders = (0..100)
        .map(|seed| membership(&checklist.shuffled(seed)))
        .collect_vec();
    assert_eq!(orders.iter().map(|order| &order[0]).unique().count(), 9);
    assert!(orders.iter().all(|order| {
        order
            .iter()
            .sorted()
            .eq(membership(&checklist).iter().sorted())
    }));
    assert_eq!(checklist.shuffled(3), checklist.shuffled(3));
}
