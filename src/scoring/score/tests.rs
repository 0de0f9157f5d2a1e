use super::*;
use crate::input::checklist::builtin_notebook;
use crate::input::key;
use crate::input::merge::{Identity, merge};
use crate::scoring::analysis::fixture::{self, defect, finding, hits, judged, place, related_to};

const RULE: &str = "over-scope";
const OTHER_RULE: &str = "overconfidence";
const PAIR: &str = "unmarked-contradiction";
const NOTES: [&str; 5] = [
    "findings/a.md",
    "findings/b.md",
    "findings/c.md",
    "findings/d.md",
    "findings/e.md",
];
const A: &str = NOTES[0];
const B: &str = NOTES[1];
const C: &str = NOTES[2];

/// Five finding notes, a source and a script, with a paragraph on each odd line.
fn corpus() -> Corpus {
    let paths = NOTES
        .into_iter()
        .chain(["sources/s.md", "findings/check.sh"]);
    Corpus::from_texts(paths.map(|path| (path.into(), "one\n\nthree\n\nfive\n\nseven\n".into())))
}

fn scored_in(corpus: &Corpus, key: &Key, findings: &[Finding]) -> Score {
    let checklist = fixture::checklist();
    let reports = findings.iter().map(|found| ("agent", found.clone()));
    score(
        &merge(reports, Identity::RuleAndPlace, corpus, &checklist),
        key,
        corpus,
        &checklist,
    )
}

fn scored(key: &Key, findings: &[Finding]) -> Score {
    scored_in(&corpus(), key, findings)
}

fn counted(score: &Score) -> Counts {
    Counts::new(&score.outcomes, &score.defects, 0)
}

fn on_the_notebook(findings: &[Finding]) -> Score {
    scored_in(&builtin_notebook(), &key::builtin(), findings)
}

fn key_of(defects: &[Defect]) -> Key {
    Key {
        defects: defects.to_vec(),
        ..Key::default()
    }
}

fn one_defect() -> Key {
    key_of(&[defect("D1", RULE, &[place(A, 3, 5)])])
}

#[track_caller]
fn outcome(key: &Key, finding: Finding) -> Outcome {
    scored(key, &[finding])
        .outcomes
        .into_iter()
        .exactly_one()
        .unwrap()
}

#[test]
fn a_perfect_auditor_gets_nine_of_nine() {
    let counts = counted(&on_the_notebook(&hits(1..=9)));
    assert_eq!(
        counts,
        Counts {
            defects: 9,
            hits: 9,
            ..Counts::default()
        }
    );
    assert_eq!(counts.precision(), Some(1.0));
}

#[test]
fn a_silent_auditor_gets_none_of_nine_and_has_no_precision() {
    let score = on_the_notebook(&[]);
    assert_eq!(
        counted(&score),
        Counts {
            defects: 9,
            ..Counts::default()
        }
    );
    assert_eq!(counted(&score).precision(), None);
    assert!(score.defects.iter().all(|defect| defect.chance == 0.0));
}

#[test]
fn flagging_every_line_is_no_better_than_chance_and_has_a_precision_near_zero() {
    let (corpus, checklist) = (builtin_notebook(), fixture::checklist());
    let mut findings = Vec::new();
    for file in corpus.documents() {
        for (line, _) in (1..).zip(corpus.text(file).unwrap().lines()) {
            findings.extend(checklist.rules().map(|rule| finding(&rule.id, file, line)));
        }
    }
    let score = on_the_notebook(&findings);
    assert!(
        score
            .defects
            .iter()
            .all(|defect| defect.is_hit() && defect.chance == 1.0)
    );
    assert!(counted(&score).precision().unwrap() < 0.02);
}

#[test]
fn a_hit_needs_the_rule_the_file_and_a_line_of_the_place() {
    for (rule, file, line, expected) in [
        (RULE, A, 2, Outcome::FalsePositive),
        (RULE, A, 3, Outcome::Hit),
        (RULE, A, 5, Outcome::Hit),
        (RULE, A, 6, Outcome::FalsePositive),
        (RULE, B, 3, Outcome::FalsePositive),
        (OTHER_RULE, A, 3, Outcome::Misfiled),
        (OTHER_RULE, A, 7, Outcome::FalsePositive),
    ] {
        let (key, found) = (one_defect(), finding(rule, file, line));
        assert_eq!(names(&found, &key.defects[0]), expected == Outcome::Hit);
        assert_eq!(outcome(&key, found), expected, "{rule} {file}:{line}");
    }
}

#[test]
fn another_fair_rule_or_any_line_of_a_whole_file_hits() {
    let mut key = one_defect();
    key.defects[0].also.push(OTHER_RULE.into());
    key.defects[0].at.push(Place {
        file: B.into(),
        lines: None,
    });
    assert_eq!(outcome(&key, finding(OTHER_RULE, A, 3)), Outcome::Hit);
    assert_eq!(outcome(&key, finding(RULE, B, 7)), Outcome::Hit);
}

#[test]
fn a_defect_is_hit_once_whatever_the_order_of_the_groups() {
    let (corpus, checklist) = (corpus(), fixture::checklist());
    let reports = [("x", finding(RULE, A, 3)), ("x", finding(RULE, A, 5))];
    let mut groups = merge(reports, Identity::RuleAndPlace, &corpus, &checklist);
    let forwards = score(&groups, &one_defect(), &corpus, &checklist);
    groups.reverse();
    let backwards = score(&groups, &one_defect(), &corpus, &checklist);
    assert_eq!(forwards.outcomes, [Outcome::Hit, Outcome::Duplicate]);
    assert_eq!(backwards.outcomes, [Outcome::Duplicate, Outcome::Hit]);
    assert_eq!(forwards.defects[0].groups, [0, 1]);
    assert_eq!(backwards.defects[0].groups, [1, 0]);
    assert_eq!(counted(&forwards).precision(), Some(1.0));
}

#[test]
fn a_group_that_spans_two_defects_hits_both() {
    let key = key_of(&[
        defect("D1", PAIR, &[place(A, 1, 1)]),
        defect("D2", PAIR, &[place(B, 1, 1)]),
    ]);
    let ends = [
        related_to(&[B], finding(PAIR, A, 1)),
        related_to(&[A], finding(PAIR, B, 1)),
    ];
    let score = scored(&key, &ends);
    assert_eq!((score.outcomes.len(), counted(&score).hits), (1, 2));
}

#[test]
fn a_hit_comes_before_accepted_and_accepted_before_misfiled() {
    let (hit, beside) = (finding(RULE, A, 3), finding(OTHER_RULE, A, 3));
    let key = Key {
        accepted: vec![judged(&hit, None), judged(&beside, None)],
        ..one_defect()
    };
    assert_eq!(outcome(&key, hit), Outcome::Hit);
    assert_eq!(outcome(&key, beside), Outcome::Accepted);
    assert_eq!(outcome(&key, finding(OTHER_RULE, A, 5)), Outcome::Misfiled);
    assert_eq!(outcome(&key, finding(PAIR, A, 3)), Outcome::Misfiled);
}

#[test]
fn a_false_positive_on_a_distractor_is_shown_apart() {
    let key = Key {
        distractors: vec![B.into()],
        ..one_defect()
    };
    assert_eq!(outcome(&key, finding(RULE, B, 1)), Outcome::OnDistractor);
    assert_eq!(outcome(&key, finding(RULE, C, 1)), Outcome::FalsePositive);
}

#[test]
fn outside_a_partial_key_a_finding_is_unjudged_until_it_is_dismissed() {
    let dismissed = finding(RULE, B, 1);
    let key = Key {
        partial: true,
        dismissed: vec![judged(&dismissed, None)],
        ..one_defect()
    };
    assert_eq!(outcome(&key, dismissed), Outcome::FalsePositive);
    assert_eq!(outcome(&key, finding(RULE, B, 3)), Outcome::Unjudged);
    assert_eq!(outcome(&key, finding(OTHER_RULE, B, 1)), Outcome::Unjudged);
}

#[test]
fn outcomes_have_their_labels_and_two_are_false_positives() {
    for (outcome, label) in [
        (Outcome::Hit, "hit"),
        (Outcome::Duplicate, "duplicate"),
        (Outcome::Accepted, "accepted"),
        (Outcome::Misfiled, "misfiled"),
        (Outcome::FalsePositive, "false positive"),
        (Outcome::OnDistractor, "false positive on a distractor"),
        (Outcome::Unjudged, "unjudged"),
    ] {
        assert_eq!(outcome.label(), label);
        assert_eq!(outcome.is_false_positive(), label.starts_with("false"));
    }
}

/// No two fields are equal, and no sum of two is their product.
const COUNTS: Counts = Counts {
    defects: 19,
    hits: 3,
    duplicates: 4,
    accepted: 5,
    misfiled: 6,
    false_positives: 15,
    on_distractors: 8,
    unjudged: 11,
    rejected: 13,
};

#[test]
fn each_outcome_is_counted_in_its_own_field() {
    let outcomes = [
        &[Outcome::Hit; 3][..],
        &[Outcome::Duplicate; 4],
        &[Outcome::Accepted; 5],
        &[Outcome::Misfiled; 6],
        &[Outcome::FalsePositive; 7],
        &[Outcome::OnDistractor; 8],
        &[Outcome::Unjudged; 11],
    ];
    let defect = |index| DefectScore {
        groups: if index < 3 { vec![index] } else { Vec::new() },
        chance: 0.0,
    };
    assert_eq!(
        Counts::new(&outcomes.concat(), &(0..19).map(defect).collect_vec(), 13),
        COUNTS
    );
}

#[test]
fn counts_add_up_field_by_field() {
    let doubled = Counts {
        defects: 38,
        hits: 6,
        duplicates: 8,
        accepted: 10,
        misfiled: 12,
        false_positives: 30,
        on_distractors: 16,
        unjudged: 22,
        rejected: 26,
    };
    assert_eq!([COUNTS; 2].into_iter().sum::<Counts>(), doubled);
}

#[test]
fn precision_leaves_out_duplicates_and_is_a_range_while_findings_are_unjudged() {
    assert_eq!(COUNTS.precision_bounds(), Some([8.0 / 40.0, 19.0 / 40.0]));
    assert_eq!(COUNTS.precision(), None);
    assert_eq!(
        Counts {
            unjudged: 0,
            ..COUNTS
        }
        .precision(),
        Some(8.0 / 29.0)
    );
    assert_eq!(Counts::default().precision_bounds(), None);
}

#[track_caller]
fn assert_chance(defect: Defect, findings: &[Finding], expected: f64) {
    let chance = scored(&key_of(&[defect]), findings).defects[0].chance;
    assert!(
        (chance - expected).abs() < 1e-12,
        "{chance} is not {expected}"
    );
}

#[test]
fn chance_is_the_share_of_all_possible_draws_that_hit() {
    for (places, flagged) in (1..=3).cartesian_product(0..=NOTES.len()) {
        let at = NOTES[..places]
            .iter()
            .map(|file| place(file, 1, 1))
            .collect_vec();
        let draws = NOTES.into_iter().combinations(flagged).collect_vec();
        let hitting = draws
            .iter()
            .filter(|files| files.iter().any(|file| NOTES[..places].contains(file)));
        let expected = hitting.count() as f64 / draws.len() as f64;
        let findings = draws[0]
            .iter()
            .map(|file| finding(RULE, file, 7))
            .collect_vec();
        assert_chance(defect("D1", RULE, &at), &findings, expected);
    }
}

#[test]
fn chance_counts_documents_once_and_only_under_the_rules_of_the_defect() {
    let findings = [
        finding(RULE, B, 1),
        finding(RULE, B, 3),
        finding(OTHER_RULE, B, 1),
        finding(OTHER_RULE, C, 1),
    ];
    let twice_in_one_file = defect("D1", RULE, &[place(A, 1, 1), place(A, 3, 3)]);
    assert_chance(twice_in_one_file.clone(), &findings, 0.2);
    let also = vec![OTHER_RULE.into(), RULE.into()];
    assert_chance(
        Defect {
            also,
            ..twice_in_one_file
        },
        &findings,
        1.0 - 0.8 * 0.6,
    );
}

#[test]
fn a_defect_where_its_rule_does_not_apply_widens_the_pool() {
    for file in ["sources/s.md", "findings/check.sh"] {
        assert_chance(
            defect("D1", RULE, &[place(file, 1, 1)]),
            &[finding(RULE, B, 1)],
            1.0 / 6.0,
        );
    }
}
