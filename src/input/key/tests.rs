use std::fs;

use itertools::Itertools;

use super::*;
use crate::input::checklist::{Checklist, builtin_notebook};
use crate::input::corpus::Corpus;

const KEY: &str = r#"version = 1
canary = "a-long-canary"
distractors = ["findings/b.md"]

[[defect]]
id = "D1"
rule = "missing-check"
at = [{ file = "findings/a.md" }]

[[defect]]
id = "D2"
rule = "over-scope"
also = ["overconfidence"]
evidence = ["data.csv"]
at = [{ file = "findings/a.md", lines = [2, 3] }]

[[accepted]]
rule = "false-green-check"
at = [{ file = "findings/b.md", lines = [1, 1] }]

[[twin]]
rule = "raw-interpretation"
at = [{ file = "findings/b.md" }]
"#;

fn corpus() -> Corpus {
    let files = [
        ("findings/a.md", "one\ntwo\nthree\n"),
        ("findings/b.md", "an ordinary note"),
        ("data.csv", "1\n"),
    ];
    Corpus::from_texts(files.map(|(path, text)| (path.to_owned(), text.to_owned())))
}

fn validate(toml: &str) -> Result<()> {
    Key::parse(toml, "k.toml")?.validate(&corpus(), &Checklist::load(&[])?)
}

#[test]
fn the_built_in_key_fits_the_notebook_with_one_defect_per_rule() {
    let (key, notebook, checklist) = (builtin(), builtin_notebook(), Checklist::load(&[]).unwrap());
    key.validate(&notebook, &checklist).unwrap();
    let planted = key.defects.iter().map(|defect| &defect.rule).sorted();
    assert!(planted.eq(checklist.rules().map(|rule| &rule.id).sorted()));
    assert_eq!(key.distractors.len(), 5);
    for defect in &key.defects {
        for place in &defect.at {
            assert!(
                checklist
                    .rule(&defect.rule)
                    .unwrap()
                    .can_apply_to(&place.file)
            );
            assert!(!key.distractors.contains(&place.file));
        }
    }
}

#[test]
fn a_key_survives_being_written_and_read() {
    for key in [
        builtin(),
        Key::parse(KEY, "k.toml").unwrap(),
        Key::default(),
    ] {
        assert_eq!(Key::parse(&key.to_toml(), "copy").unwrap(), key);
    }
}

#[test]
fn a_key_that_does_not_fit_is_refused_with_its_line() {
    validate(KEY).unwrap();
    let cases = [
        (
            "version = 1",
            "version = 2\nnew = 1",
            "k.toml has format version 2",
        ),
        (
            "version = 1",
            "version = 1\ncorpus_hash = \"00\"",
            "k.toml:2: this key was written for another",
        ),
        ("a-long-canary", "", "k.toml:2: the canary needs"),
        (
            "a-long-canary",
            "ordinary",
            "k.toml:2: the canary is in the corpus",
        ),
        (
            "[\"findings/b.md",
            "[\"gone.md",
            "k.toml:3: the corpus has no file gone.md",
        ),
        ("D2", "D1", "k.toml:10: two defects have the id `D1`"),
        ("D2", " ", "k.toml:10: defect ` `: the id is blank"),
        (
            "[{ file = \"findings/a.md\" }]",
            "[]",
            "k.toml:5: defect `D1`: `at` names no place",
        ),
        ("a.md\" }", "A.md\" }", "did you mean findings/a.md?"),
        (
            "[2, 3]",
            "[2, 4]",
            "k.toml:10: defect `D2`: findings/a.md ends at line 3",
        ),
        ("[2, 3]", "[0, 3]", "not a first and a last line"),
        ("[2, 3]", "[3, 2]", "not a first and a last line"),
        ("over-scope", "overscope", "did you mean `over-scope`?"),
        (
            "overconfidence",
            "over-confidence",
            "did you mean `overconfidence`?",
        ),
        (
            "data.csv",
            "results.csv",
            "k.toml:10: defect `D2`: the corpus has no file results.csv",
        ),
        (
            "[1, 1]",
            "[1, 2]",
            "k.toml:17: findings/b.md ends at line 1",
        ),
        (
            "raw-interpretation",
            "my-rule",
            "k.toml:21: the checklist has no rule `my-rule`",
        ),
        (
            "over-scope",
            "refuted-claim",
            "fits --lenses builtin:notebook --lenses builtin:scitab",
        ),
        ("evidence", "proof", "unknown field `proof`"),
    ];
    for (old, new, expected) in cases {
        let error = validate(&KEY.replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn canaries_differ_by_seed_and_label() {
    assert!(
        [new_canary(1, "a"), new_canary(2, "a"), new_canary(1, "b")]
            .iter()
            .all_unique()
    );
}

#[test]
fn a_saved_key_fits_the_saved_corpus_until_that_changes() {
    let dir = tempfile::tempdir().unwrap();
    let (out, key_path) = (
        dir.path().join("new/corpus"),
        dir.path().join("keys/k.toml"),
    );
    save_with_corpus(&corpus(), &Key::parse(KEY, "k").unwrap(), &out, &key_path).unwrap();
    let (saved, checklist) = (Corpus::load(&out).unwrap(), Checklist::load(&[]).unwrap());
    let key = Key::load(&key_path).unwrap();
    key.validate(&saved, &checklist).unwrap();
    assert!(
        key.validate(&saved.with_text("data.csv", "2\n".to_owned()), &checklist)
            .is_err()
    );
    let modified = |path: &str| out.join(path).metadata().unwrap().modified().unwrap();
    assert!(saved.texts().map(|(path, _)| modified(path)).all_equal());
}

#[test]
fn saving_overwrites_nothing_and_keeps_the_key_out_of_the_corpus() {
    let dir = tempfile::tempdir().unwrap();
    let at = |path: &str| dir.path().join(path);
    fs::create_dir(at("empty")).unwrap();
    fs::create_dir(at("full")).unwrap();
    fs::write(at("full/mine"), "mine").unwrap();
    std::os::unix::fs::symlink(at("empty"), at("link")).unwrap();
    let cases = [
        ("full", "k.toml", "not an empty folder"),
        ("full/mine", "k.toml", "not an empty folder"),
        ("new", "full/mine", "already exists"),
        ("new", "new/keys/k.toml", "inside the corpus"),
        ("new", "other/../new/k.toml", "inside the corpus"),
        ("empty", "link/k.toml", "inside the corpus"),
        ("new/corpus", "new", "must be a file"),
    ];
    for (out, key, expected) in cases {
        let error = save_with_corpus(&corpus(), &Key::default(), &at(out), &at(key)).unwrap_err();
        assert!(error.to_string().contains(expected), "{out} {key}: {error}");
    }
    assert_eq!(walkdir::WalkDir::new(dir.path()).into_iter().count(), 5);
    assert_eq!(fs::read_to_string(at("full/mine")).unwrap(), "mine");
    save_with_corpus(&corpus(), &Key::default(), &at("empty"), &at("k.toml")).unwrap();
}
