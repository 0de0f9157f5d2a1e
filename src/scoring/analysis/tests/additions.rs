//! What an arm adds to the baseline's findings, and the faults that count beside the plants.

use std::ops::Range;
use std::sync::Arc;

use super::*;
use crate::input::finding::Finding;
use crate::input::key::Key;

/// Findings in these of a fresh trial's notes, of which the first 20 hold a plant.
fn in_notes(trial: &TrialRecord, notes: Range<usize>) -> Vec<Finding> {
    let file = |index| format!("findings/{index:03}-of-{}.md", trial.seed);
    notes
        .map(|index| finding("over-scope", &file(index), 1))
        .collect()
}

/// Ten trials in which solo and the panel each flag a range of notes.
fn flagging(notes: [Range<usize>; 2], change_key: impl Fn(&mut Key, &TrialRecord)) -> RunRecord {
    run((1..=10).map(|seed| {
        let trial = fresh(seed, 0, 0);
        let mut key = Key::clone(trial.key.as_ref().unwrap());
        change_key(&mut key, &trial);
        let [of_solo, of_panel] = notes.clone().map(|notes| in_notes(&trial, notes));
        TrialRecord {
            key: Some(Arc::new(key)),
            arms: vec![solo(of_solo), panel(of_panel)],
            ..trial
        }
    }))
}

fn confirming(notes: Range<usize>) -> impl Fn(&mut Key, &TrialRecord) {
    move |key, trial| {
        key.partial = true;
        let findings = in_notes(trial, notes.clone());
        key.accepted = findings
            .iter()
            .map(|it| judged(it, Some("review")))
            .collect();
    }
}

#[test]
fn silence_does_not_pay_against_a_guesser() {
    assert_has(
        &figures(&flagging([15..150, 0..0], |_, _| ()))["comparisons"][0],
        json!({"paired": {"gain": -0.25}, "answer": "does-not-pay"}),
    );
}

#[test]
fn a_gain_pays_only_if_enough_of_what_is_added_is_right() {
    for (last, wrong, answer) in [
        (30, 100, "pays"),
        (31, 110, "undecided"),
        (80, 600, "does-not-pay"),
    ] {
        let figures = figures(&flagging([10..20, 0..last], |_, _| ()));
        assert_has(
            &figures["comparisons"][0],
            json!({"paired": {"gain": 0.5}, "added": {"right": 100, "wrong": wrong}, "answer": answer}),
        );
        assert_says(
            &figures["verdict"],
            &format!("100 of the {} findings", 100 + wrong),
        );
    }
    let mut lenient = flagging([10..20, 0..80], |_, _| ());
    lenient.experiment.thresholds.min_precision = 0.1;
    assert_has(
        &figures(&lenient)["verdict"],
        json!({"answer": "pays", "min_precision": 0.1}),
    );
}

#[test]
fn the_baselines_own_mistakes_are_not_added() {
    assert_has(
        &figures(&flagging([10..80, 0..80], |_, _| ()))["comparisons"][0],
        json!({"added": {"right": 100, "wrong": 0, "precision": 1}, "answer": "pays"}),
    );
}

#[test]
fn unjudged_additions_leave_the_answer_open_until_they_are_reviewed() {
    let figures_with = |confirmed| figures(&flagging([10..20, 0..80], confirming(confirmed)));
    let before = figures_with(0..0);
    assert_has(
        &before["comparisons"][0],
        json!({"added": {"wrong": 0, "unjudged": 600, "precision": null}, "answer": "undecided"}),
    );
    assert_says(&before["verdict"], "fanaudit review");
    assert_eq!(figures_with(20..50)["verdict"]["answer"], "pays");
}

#[test]
fn confirmed_faults_count_beside_the_plants_and_the_verdict_names_them() {
    let mut run = flagging([0..22, 0..30], confirming(20..40));
    run.experiment.thresholds.max_usd_per_hit = Some(0.5);
    let figures = figures(&run);
    assert_has(
        &figures["comparisons"][0],
        json!({
            "paired": {"gain": 8.0 / 30.0}, "extra_hits": 0, "confirmed_faults": 100,
            "extra_confirmed": 80, "usd_per_extra_hit": 0.5, "only_against": [], "answer": "pays",
        }),
    );
    assert_says(
        &figures["verdict"],
        "panel found 80 that solo missed (findings/022-of-1.md:1, ",
    );
}

#[test]
fn a_fault_that_is_confirmed_from_both_of_its_ends_counts_once() {
    let end = |file, other| {
        let mut end = related_to(&[other], finding("unmarked-contradiction", file, 2));
        end.related[0].line = Some(2);
        end
    };
    let [one, other] = ["findings/large-reads.md", "findings/default-read-size.md"];
    let ends = [end(one, other), end(other, one)];
    let mut trial = on_notebook(vec![
        solo(vec![ends[0].clone()]),
        panel(vec![ends[1].clone()]),
    ]);
    Arc::make_mut(trial.key.as_mut().unwrap()).accepted =
        ends.iter().map(|it| judged(it, None)).collect();
    assert_has(
        &figures(&run([trial]))["comparisons"][0],
        json!({"confirmed_faults": 1, "only_arm": [], "added": {"right": 0}}),
    );
}

#[test]
fn a_verdict_that_recurs_counts_once_in_the_precision_interval() {
    let interval = |trials, others: usize| {
        let mut trial = fresh(1, 0, 0);
        let mut key = Key::clone(trial.key.as_ref().unwrap());
        confirming(20..21)(&mut key, &trial);
        trial.arms = vec![solo(in_notes(&trial, 20..21 + others))];
        trial.key = Some(Arc::new(key));
        figures(&run(vec![trial; trials]))["arms"][0]["precision_interval"].clone()
    };
    assert!((interval(10, 0)["low"].as_f64().unwrap() - 0.025).abs() < 1e-6);
    assert_has(&interval(10, 30), interval(1, 30));
}

#[test]
fn a_key_of_real_faults_allows_for_those_that_share_a_note() {
    let figures_with = |real_faults| {
        let lines =
            || (0..40).map(|index| (format!("findings/{}.md", index / 10), 1 + index % 10 * 2));
        let found = |count| {
            lines()
                .take(count)
                .map(|(file, line)| finding("over-scope", &file, line))
                .collect()
        };
        let faults = lines().map(|(file, line)| {
            defect(
                &format!("{file}:{line}"),
                "over-scope",
                &[place(&file, line, line)],
            )
        });
        let notes = (0..4).map(|note| (format!("findings/{note}.md"), "A claim.\n\n".repeat(10)));
        figures(&run([TrialRecord {
            corpus: Arc::new(crate::input::corpus::Corpus::from_texts(notes)),
            key: Some(Arc::new(Key {
                real_faults,
                defects: faults.collect(),
                ..Key::default()
            })),
            ..on_notebook(vec![solo(found(20)), panel(found(40))])
        }]))
    };
    let (planted, real) = (figures_with(false), figures_with(true));
    assert_eq!(planted["verdict"]["answer"], "pays");
    assert_eq!(real["verdict"]["answer"], "undecided");
    assert_says(&real["caveats"], "known faults");
}
