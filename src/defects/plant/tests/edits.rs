use super::*;

const OWNER: &str = r#"version = 1

[[edit]]
rule = "wrong-name"
find = '(?<system>\w+) belongs to Payments'
replace = '${system} belongs to Growth'
evidence = 'Payments runs ${system}\b'
"#;

fn planted(files: Files, toml: &str) -> Result<Planted> {
    let edits = Edits::parse(toml, "edits.toml")?;
    plant(
        &corpus(files),
        &checklist("general"),
        &Spec::default(),
        &edits,
    )
}

#[test]
fn an_edit_is_made_only_in_prose_and_with_its_evidence() {
    let files = [
        ("a.md", "# A\n\nLedger belongs to Payments.\n"),
        ("b.md", "Search belongs to Payments.\n"),
        ("c.md", "`Ledger belongs to Payments`\n"),
        ("teams.md", "Payments runs Ledger.\n"),
    ];
    let Planted { corpus, key, .. } = planted(&files, OWNER).unwrap();
    assert_eq!(
        corpus.text("a.md"),
        Some("# A\n\nLedger belongs to Growth.\n")
    );
    assert_eq!(key.defects.len(), 1);
    assert_eq!(key.defects[0].evidence, ["teams.md"]);
    assert_eq!(key.defects[0].at[0].lines, Some([3, 3]));

    let error = planted(&files[..3], OWNER).unwrap_err().to_string();
    assert!(
        error.contains("edits.toml:3: this edit fits nowhere"),
        "{error}"
    );
}

#[test]
fn a_front_matter_field_can_be_removed() {
    let toml = "version = 1\n[[edit]]\nrule = 'wrong-name'\nfind = '^owner: .*\\n'\nreplace = ''\n\
                within = 'front-matter'\n";
    let text = "---\nowner: Ana\ntags: x\n---\nowner: Bo\n";
    let Planted { corpus, key, .. } = planted(&[("a.md", text)], toml).unwrap();
    assert_eq!(corpus.text("a.md"), Some("---\ntags: x\n---\nowner: Bo\n"));
    assert_eq!(key.defects[0].at[0].lines, None);
}

#[test]
fn a_faulty_edit_is_refused_with_its_place() {
    for (right, wrong, message) in [
        ("wrong-name", "no-such-rule", "has no rule `no-such-rule`"),
        (
            "(?<system>",
            "(?<system>(",
            "`find` is not a regular expression",
        ),
        ("'${system} b", "'${sistem} b", "no group named `sistem`"),
        (r"\w+) belongs to Payments", r"\w*)", "matches empty text"),
        (
            "runs $",
            "runs ($",
            "`evidence` is not a regular expression",
        ),
        ("evidence =", "evidense =", "evidense"),
        ("version = 1", "version = 2", "version"),
    ] {
        let error = planted(&[("a.md", "A")], &OWNER.replace(right, wrong)).unwrap_err();
        let error = format!("{error:#}");
        assert!(
            error.contains("edits.toml") && error.contains(message),
            "{error}"
        );
    }
}
