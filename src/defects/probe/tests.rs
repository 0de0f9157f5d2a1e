use std::time::{Duration, UNIX_EPOCH};

use super::*;
use crate::input::key::{Defect, Place, Twin};

const RULES: [&str; 2] = ["over-scope", "overconfidence"];
const NOTES: usize = 16;

struct Note {
    name: String,
    text: String,
    rule: &'static str,
    defect: bool,
}

/// Notes of random words, half for each rule. Two of each half are defects and the rest twins.
fn notes(seed: u64) -> Vec<Note> {
    let mut random = Random::new(seed, "test notes");
    let mut roles: Vec<_> = (0..NOTES).map(|at| (RULES[at % 2], at < 4)).collect();
    random.shuffle(&mut roles);
    let notes = roles.into_iter().enumerate().map(|(at, (rule, defect))| {
        let words: Vec<_> = (0..6 + random.below(10))
            .map(|_| word(&mut random))
            .collect();
        let name = format!("{at:02}-{}", word(&mut random));
        Note {
            name,
            text: format!("# Note\n\n{}.\n", words.join(" ")),
            rule,
            defect,
        }
    });
    notes.collect()
}

/// Some words are far more frequent than others, as in prose.
fn word(random: &mut Random) -> String {
    let bound = 1 + random.below(300);
    let rank = random.below(bound);
    [rank / 26, rank % 26]
        .map(|letter| char::from(b'a' + letter as u8))
        .iter()
        .collect()
}

fn sample(notes: Vec<Note>) -> (Corpus, Key) {
    let mut key = Key::default();
    let mut texts = Vec::new();
    for note in notes {
        let file = format!("findings/{}.md", note.name);
        let (rule, at) = (
            note.rule.to_owned(),
            vec![Place {
                file: file.clone(),
                lines: None,
            }],
        );
        if note.defect {
            key.defects.push(Defect {
                id: note.name,
                rule,
                note: String::new(),
                also: Vec::new(),
                evidence: Vec::new(),
                difficulty: None,
                at,
            });
        } else {
            key.twins.push(Twin { rule, at });
        }
        texts.push((file, note.text));
    }
    (Corpus::from_texts(texts), key)
}

fn samples(seeds: std::ops::Range<u64>, mut change: impl FnMut(&mut Note)) -> Vec<(Corpus, Key)> {
    let changed = seeds.map(|seed| {
        let mut notes = notes(seed);
        notes.iter_mut().for_each(&mut change);
        sample(notes)
    });
    changed.collect()
}

fn probe(samples: &[(Corpus, Key)]) -> ProbeReport {
    run(samples, &Checklist::load(&[]).unwrap(), 1)
}

#[test]
fn a_defect_that_recurs_in_other_words_is_counted_once() {
    let replanted = (0..10).map(|planting| {
        let mut notes = notes(0);
        for note in &mut notes {
            note.text += &(0..9)
                .map(|line| format!("Line {line}.\n"))
                .collect::<String>();
            if note.defect {
                note.text += &format!("Wording {planting}.\n");
            }
        }
        sample(notes)
    });
    let report = run(&replanted.collect::<Vec<_>>(), &first_rule(), 1);
    assert_eq!((report.rules[0].defects, report.has_leak()), (2, false));
}

/// Probes the first rule alone, after `change` has been made to each of its defects.
fn probe_defects(seeds: u64, mut change: impl FnMut(&mut Note)) -> ProbeReport {
    let samples = samples(0..seeds, |note| {
        if note.defect && note.rule == RULES[0] {
            change(note);
        }
    });
    run(&samples, &first_rule(), 1)
}

fn first_rule() -> Checklist {
    Checklist::load(&[])
        .unwrap()
        .filtered(|rule| rule.id == RULES[0])
}

#[track_caller]
fn assert_leaks_by(report: &ProbeReport, channel: Channel, tell: &str) {
    let tells = &report.rules[0].channels[channel as usize].tells;
    assert!(
        tells.iter().any(|found| found.feature.contains(tell)),
        "{report}"
    );
    assert!(report.has_leak());
}

#[test]
fn a_leak_in_one_rule_is_found_in_that_rule_only() {
    let report = probe(&samples(0..15, |note| {
        if note.defect && note.rule == RULES[0] {
            note.text = note.text.replace('.', " clearly.");
        }
    }));
    assert_leaks_by(&report, Channel::Words, "has the word `clearly`");
    assert_eq!(report.rules[1].verdict, LeakResult::NoneFound, "{report}");
    assert!(
        report
            .to_string()
            .contains("30 of 30 defects, 0 of 90 clean"),
        "{report}"
    );
}

#[test]
fn defects_bunched_in_the_middle_are_found() {
    let bunched = (0..15).map(|seed| {
        let mut notes = notes(seed);
        notes.sort_by_key(|note| !note.defect);
        notes.rotate_right(NOTES / 2 - 2);
        // Random names in order, so that only the position tells.
        let mut random = Random::new(seed, "test names");
        let mut names: Vec<String> = (0..NOTES)
            .map(|_| (0..5).map(|_| word(&mut random)).collect())
            .collect();
        names.sort();
        for (note, name) in notes.iter_mut().zip(names) {
            note.name = name;
        }
        sample(notes)
    });
    let report = run(&bunched.collect::<Vec<_>>(), &first_rule(), 1);
    assert_leaks_by(&report, Channel::Position, "place in the");
    assert!(
        report.rules[0].channels[Channel::Name as usize]
            .tells
            .is_empty(),
        "{report}"
    );
}

#[test]
fn a_suffix_on_the_name_is_found() {
    assert_leaks_by(
        &probe_defects(10, |note| note.name += "-2"),
        Channel::Name,
        "name",
    );
}

#[test]
fn longer_defects_are_found() {
    let report = probe_defects(10, |note| note.text = note.text.repeat(2));
    assert_leaks_by(&report, Channel::Length, "ranks from");
}

#[test]
fn a_mark_that_only_defects_lack_is_found() {
    let report = probe_defects(10, |note| note.text = note.text.replace('.', ""));
    assert_leaks_by(&report, Channel::Shapes, "");
    let report = probe_defects(10, |note| {
        note.text = note.text.replace("Note", &note.name[3..])
    });
    assert_leaks_by(&report, Channel::Words, "lacks the word `note`");
}

#[test]
fn a_word_in_a_third_of_the_defects_is_found() {
    let mut count = 0;
    let report = probe_defects(24, |note| {
        count += 1;
        if count % 3 == 0 {
            note.text = note.text.replace('.', " clearly.");
        }
    });
    assert_leaks_by(&report, Channel::Words, "clearly");
}

#[test]
fn defects_that_are_each_odd_in_their_own_way_are_found() {
    let mut count = 0;
    let report = probe_defects(10, |note| {
        count += 1;
        note.text += &format!("{}\n", "~".repeat(count));
    });
    assert_leaks_by(&report, Channel::Shapes, "no peer has");
}

#[test]
fn defects_that_were_written_last_are_found() {
    let samples = samples(0..10, |_| {});
    let timestamps: Vec<Timestamps> = (samples.iter())
        .map(|(corpus, key)| {
            let late = |path: &str| key.defects.iter().any(|defect| defect.at[0].file == path);
            let time = |path| UNIX_EPOCH + Duration::from_millis(late(path).into());
            corpus
                .documents()
                .map(|path| (path.to_owned(), time(path)))
                .collect()
        })
        .collect();
    assert!(!run(&samples, &first_rule(), 1).has_leak());
    let report = run_with_timestamps(&samples, &timestamps, &first_rule(), 1);
    assert_leaks_by(&report, Channel::Time, "modification time");
}

#[test]
fn a_surface_that_twins_share_is_a_leak_only_without_them() {
    let mut samples = samples(0..15, |note| {
        if note.rule == RULES[0] {
            note.text += "scope: general\n";
        }
    });
    assert!(!run(&samples, &first_rule(), 1).has_leak());
    samples.iter_mut().for_each(|(_, key)| key.twins.clear());
    let report = run(&samples, &first_rule(), 1);
    assert!(
        report.has_leak() && !report.rules[0].against_twins,
        "{report}"
    );
}

#[test]
fn a_twin_may_differ_by_supersedes() {
    let samples = samples(0..15, |note| {
        if !note.defect {
            note.text += "supersedes: another-note\n";
        }
    });
    assert!(!run(&samples, &first_rule(), 1).has_leak());
}

#[test]
fn a_repeated_corpus_adds_no_evidence() {
    let report = probe(&vec![sample(notes(0)); 20]);
    assert_eq!(report.rules[0].defects, 2);
    assert!(!report.tested_anything() && !report.has_leak(), "{report}");
}

#[test]
fn the_same_seed_gives_the_same_report() {
    let samples = samples(0..6, |_| {});
    assert_eq!(probe(&samples), probe(&samples));
}

/// Every report and p-value from `count` leak-free inputs.
fn leak_free(count: u64) -> (Vec<ProbeReport>, Vec<f64>) {
    let checklist = Checklist::load(&[]).unwrap();
    let reports: Vec<_> = (0..count)
        .map(|at| run(&samples(at * 6..at * 6 + 6, |_| {}), &checklist, at))
        .collect();
    let channels = reports
        .iter()
        .flat_map(|report| &report.rules)
        .flat_map(|rule| &rule.channels);
    // These notes have no dates and all have one shape, so those channels always give 1.
    let varied = channels.filter(|one| ![Channel::Time, Channel::Shapes].contains(&one.channel));
    let p_values = varied.map(|one| one.p_value).collect();
    (reports, p_values)
}

fn share_up_to(p_values: &[f64], level: f64) -> f64 {
    p_values.iter().filter(|&&p| p <= level).count() as f64 / p_values.len() as f64
}

#[test]
fn p_values_are_uniform_without_a_leak() {
    let (reports, p_values) = leak_free(30);
    assert!(reports.iter().filter(|report| report.has_leak()).count() <= 1);
    assert!(
        (0.02..0.09).contains(&share_up_to(&p_values, 0.05)),
        "{}",
        share_up_to(&p_values, 0.05)
    );
    assert!(
        (0.13..0.27).contains(&share_up_to(&p_values, 0.2)),
        "{}",
        share_up_to(&p_values, 0.2)
    );
}

#[test]
#[ignore = "a measurement for the docs; it takes minutes"]
fn measure_false_alarms() {
    let (reports, p_values) = leak_free(600);
    let alarms = reports.iter().filter(|report| report.has_leak()).count();
    println!("{alarms} false alarms in {} reports", reports.len());
    for level in [0.01, 0.05, 0.2] {
        println!(
            "{:.4} of {} p-values are at most {level}",
            share_up_to(&p_values, level),
            p_values.len()
        );
    }
    assert!(alarms as f64 <= 2.0 * ALPHA * reports.len() as f64);
}
