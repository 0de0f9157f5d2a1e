//! The command-shaped task: a fix that put a shellcheck directive where it breaks the parse.

use anyhow::Result;

use super::{EditToCheck, still_broken};
use crate::input::checklist::{Checklist, Lens, Rule, Tier};
use crate::input::corpus::Corpus;
use crate::input::key::Key;
use crate::input::recheck::Recheck;
use crate::input::recheck::shellcheck;

const FILE: &str = "rotate-logs.sh";
const RULE: &str = "shellcheck-clean";
const BEFORE: &str = include_str!("rotate-logs.txt");
const EDITS: [(&str, &str); 2] = [
    ("mkdir -p $archive", "mkdir -p \"$archive\""),
    ("  pack)\n", "  # shellcheck disable=SC2086\n  pack)\n"),
];

pub fn edit() -> Result<EditToCheck> {
    let after = EDITS
        .iter()
        .fold(BEFORE.to_owned(), |text, (from, to)| text.replace(from, to));
    let mut recheck = Recheck::new(FILE, "clear its shellcheck warnings", BEFORE, &after);
    let corpus = Corpus::from_texts([(FILE.to_owned(), after)]);
    let truth = shellcheck::tally(&corpus, FILE)?;
    recheck.truth = Some(truth);
    let key = match truth.exit_code {
        0 => Key::default(),
        _ => still_broken(
            "directive",
            RULE,
            "A directive before a case pattern breaks the parse.",
            &[FILE],
            &corpus,
        ),
    };
    let rule = Rule {
        id: RULE.to_owned(),
        holds: "shellcheck exits 0 on the script.".to_owned(),
        hint: String::new(),
        tier: Tier::Semantic,
        applies_to: Vec::new(),
        require_field: None,
        forbid: None,
        pair: false,
    };
    let lens = Lens {
        version: 1,
        name: "shell".to_owned(),
        about: String::new(),
        hint: String::new(),
        rules: vec![rule],
    };
    Ok(EditToCheck {
        corpus,
        checklist: Checklist { lenses: vec![lens] },
        key,
        recheck,
    })
}
