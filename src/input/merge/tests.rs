use std::sync::LazyLock;

use proptest::prelude::*;

use super::*;
use crate::input::finding::Related;
use crate::input::key::Key;
use crate::plan::arm::Kind;
use crate::record::run::AgentRecord;
use crate::record::run::Ending;
use crate::scoring::analysis::fixture::{self, agent, defect, finding, place, related_to};
use crate::scoring::score::score;

const PLAIN: &str = "over-scope";
const PAIR: &str = "unmarked-contradiction";
const FILES: [&str; 3] = ["a.md", "b.md", "c.md"];

/// Two fields on lines 2 and 3, and paragraphs on lines 6 to 7 and 9.
const NOTE: &str = "---\nscope: general\nconfidence: high\n---\n\none\ntwo\n\nthree\n";

static CORPUS: LazyLock<Corpus> =
    LazyLock::new(|| Corpus::from_texts(FILES.map(|file| (file.into(), NOTE.into()))));
static CHECKLIST: LazyLock<Checklist> = LazyLock::new(fixture::checklist);

type Report = (&'static str, Finding);

fn merged(reports: &[Report]) -> Vec<Group> {
    merge(
        reports.to_vec(),
        Identity::RuleAndPlace,
        &CORPUS,
        &CHECKLIST,
    )
}

fn sizes(findings: &[Finding]) -> Vec<usize> {
    let reports = findings
        .iter()
        .map(|found| ("agent", found.clone()))
        .collect_vec();
    merged(&reports)
        .iter()
        .map(|group| group.members.len())
        .collect()
}

#[test]
fn findings_join_when_they_share_a_rule_and_a_paragraph() {
    let first = finding(PLAIN, "a.md", 6);
    for (second, expected) in [
        (finding(PLAIN, "a.md", 7), vec![2]),
        (finding(PLAIN, "a.md", 9), vec![1, 1]),
        (finding(PLAIN, "b.md", 6), vec![1, 1]),
        (finding(PAIR, "a.md", 6), vec![1, 1]),
    ] {
        assert_eq!(sizes(&[first.clone(), second]), expected);
    }
}

#[test]
fn each_front_matter_field_is_a_place_of_its_own() {
    assert_eq!(
        sizes(&[finding(PLAIN, "a.md", 2), finding(PLAIN, "a.md", 3)]),
        [1, 1]
    );
}

#[test]
fn two_ends_of_a_pair_join_only_when_each_names_the_other_alone() {
    for (rule, from_b, expected) in [
        (PAIR, &["a.md"][..], vec![2]),
        (PAIR, &["a.md", "a.md"], vec![2]),
        (PAIR, &[], vec![1, 1]),
        (PAIR, &["c.md"], vec![1, 1]),
        (PAIR, &["a.md", "c.md"], vec![1, 1]),
        (PLAIN, &["a.md"], vec![1, 1]),
    ] {
        let one = related_to(&["b.md"], finding(rule, "a.md", 6));
        let other = related_to(from_b, finding(rule, "b.md", 9));
        assert_eq!(sizes(&[one, other]), expected, "{rule} {from_b:?}");
    }
}

#[test]
fn a_group_keeps_every_member_and_counts_each_agent_once() {
    let (early, late) = (finding(PLAIN, "a.md", 6), finding(PLAIN, "a.md", 7));
    let groups = merged(&[
        ("x", late.clone()),
        ("y", late.clone()),
        ("x", early.clone()),
    ]);
    assert_eq!(groups.len(), 1);
    assert_eq!(groups[0].findings().collect_vec(), [&early, &late, &late]);
    assert_eq!((groups[0].votes(), groups[0].representative()), (2, &early));
}

#[test]
fn an_arm_reports_its_gate_and_the_agents_that_replied() {
    let cut_off = AgentRecord {
        ending: Ending::CutOff,
        ..agent(fixture::hits([5]))
    };
    let mut arm = fixture::arm(Kind::Repeat, vec![agent(fixture::hits([4])), cut_off]);
    arm.gate_findings = fixture::hits([1]);
    let trial = fixture::on_notebook(vec![arm]);
    let groups = trial.arms[0].merged(&trial);
    assert_eq!(
        groups
            .iter()
            .flat_map(Group::findings)
            .cloned()
            .collect_vec(),
        fixture::hits([1, 4])
    );
}

#[test]
fn min_votes_keeps_what_that_many_agents_raised() {
    let agents = [vec![4, 5, 6], vec![4, 5], vec![4]].map(|numbers| agent(fixture::hits(numbers)));
    let run = fixture::run([fixture::on_notebook(vec![fixture::arm(
        Kind::Repeat,
        agents.into(),
    )])]);
    let trial = &run.trials[0];
    let mut arm = trial.arms[0].clone();
    for (min_votes, kept) in [(None, 3), (Some(2), 2), (Some(3), 1), (Some(4), 0)] {
        arm.arm.min_votes = min_votes;
        let groups = arm.merged(trial);
        let with_votes = groups.iter().filter(|group| arm.has_votes_for(group));
        assert_eq!((groups.len(), with_votes.count()), (3, kept));
    }
}

#[test]
fn a_group_is_refuted_only_with_all_its_members() {
    let (early, late) = (finding(PLAIN, "a.md", 6), finding(PLAIN, "a.md", 7));
    let groups = merged(&[("x", early.clone()), ("y", late.clone())]);
    let mut arm = fixture::solo(Vec::new());
    arm.refuted.insert(early);
    assert!(!arm.has_refuted(&groups[0]));
    arm.refuted.insert(late);
    assert!(arm.has_refuted(&groups[0]));
}

fn cites(rule: &str, (file, line): (&str, u32), quote: &str, cited: &[(&str, u32)]) -> Finding {
    let related = cited.iter().map(|&(file, line)| Related {
        file: file.into(),
        line: Some(line),
    });
    Finding {
        quote: quote.into(),
        related: related.collect(),
        ..finding(rule, file, line)
    }
}

/// The size of each fault, where every file holds `text`.
fn faults(text: &str, findings: &[Finding]) -> Vec<usize> {
    let corpus = Corpus::from_texts(FILES.map(|file| (file.into(), text.into())));
    let reports = findings.iter().map(|found| ("agent", found.clone()));
    let groups = merge(reports, Identity::Fault, &corpus, &CHECKLIST);
    groups.iter().map(|group| group.members.len()).collect()
}

const KILN: &str =
    "Fire twice. Cool for a day.\n\nFire once. Cool for a week.\n\nGlaze first.\n\nGlaze last.\n";

#[test]
fn a_fault_is_its_words_whatever_the_rule_and_not_its_paragraph() {
    let first = cites(PLAIN, ("a.md", 1), "Fire twice.", &[]);
    for (rule, quote, expected) in [
        (PAIR, "twice. Cool", vec![2]),
        (PLAIN, "Cool for a day.", vec![1, 1]),
        ("dangling-link", "Fire twice.", vec![1, 1]),
    ] {
        assert_eq!(
            faults(KILN, &[first.clone(), cites(rule, ("a.md", 1), quote, &[])]),
            expected,
            "{quote}"
        );
    }
}

#[test]
fn the_ends_of_a_fault_join_only_if_each_points_at_the_other() {
    let one = cites(PAIR, ("a.md", 1), "Fire twice.", &[("b.md", 3)]);
    for (cited, expected) in [
        (("a.md", 1), vec![2]),
        (("a.md", 5), vec![1, 1]),
        (("c.md", 1), vec![1, 1]),
    ] {
        let other = cites(PLAIN, ("b.md", 3), "Fire once.", &[cited]);
        assert_eq!(faults(KILN, &[one.clone(), other]), expected, "{cited:?}");
    }
}

#[test]
fn two_contradictions_in_one_note_stay_two() {
    let in_a = |line, quote, cited| cites(PAIR, ("a.md", line), quote, &[("a.md", cited)]);
    let (firing, glazing) = (in_a(1, "Fire twice.", 3), in_a(5, "Glaze first.", 7));
    assert_eq!(faults(KILN, &[firing.clone(), glazing]), [1, 1]);
    // These share both of their paragraphs, so the third could be the other end of either.
    let (cooling, other_end) = (in_a(1, "Cool for a day.", 3), in_a(3, "Fire once.", 1));
    assert_eq!(faults(KILN, &[firing, cooling, other_end]), [1, 1, 1]);

    let lineless = |line| related_to(&["a.md"], finding(PAIR, "a.md", line));
    assert_eq!(sizes(&[lineless(6), lineless(9)]), [1, 1]);
}

fn reports() -> impl Strategy<Value = Vec<Report>> {
    use proptest::collection::vec;
    use proptest::sample::select;
    let parts = (
        select(&["x", "y", "z"]),
        select(&[PLAIN, PAIR, PAIR]),
        select(&FILES),
        select(&[2, 3, 6, 7, 9]),
        vec(select(&FILES), 0..3),
    );
    let report = parts.prop_map(|(agent, rule, file, line, related)| {
        (agent, related_to(&related, finding(rule, file, line)))
    });
    vec(report, 0..24)
}

fn defects_hit(reports: &[Report]) -> BTreeSet<usize> {
    let defects = vec![
        defect("D1", PLAIN, &[place("a.md", 6, 6)]),
        defect("D2", PLAIN, &[place("a.md", 7, 7)]),
        defect("D3", PAIR, &[place("a.md", 9, 9), place("b.md", 9, 9)]),
        defect("D4", PAIR, &[place("b.md", 6, 7), place("c.md", 2, 2)]),
    ];
    let key = Key {
        defects,
        ..Key::default()
    };
    let scored = score(&merged(reports), &key, &CORPUS, &CHECKLIST);
    scored
        .defects
        .iter()
        .positions(|defect| defect.is_hit())
        .collect()
}

proptest! {
    #![proptest_config(fixture::seeded())]

    #[test]
    fn order_and_repetition_change_nothing(
        (once, twice) in reports().prop_flat_map(|once| {
            let twice = [once.clone(), once.clone()].concat();
            (Just(once), Just(twice).prop_shuffle())
        })
    ) {
        for identity in [Identity::RuleAndPlace, Identity::Fault] {
            let merged = |reports: &[Report]| merge(reports.to_vec(), identity, &CORPUS, &CHECKLIST);
            prop_assert_eq!(merged(&once), merged(&twice));
        }
    }

    #[test]
    fn groups_are_sorted_and_lose_no_report(reports in reports()) {
        for identity in [Identity::RuleAndPlace, Identity::Fault] {
            let groups = merge(reports.clone(), identity, &CORPUS, &CHECKLIST);
            prop_assert!(groups.is_sorted() && groups.iter().all(|it| it.members.is_sorted()));
            let members = groups.iter().flat_map(|it| &it.members);
            prop_assert_eq!(members.count(), reports.iter().unique().count());
        }
    }

    #[test]
    fn faults_are_the_connected_sets_of_overlapping_quotes(
        spans in proptest::collection::vec((0..20usize, 1..4usize, any::<bool>()), 0..8)
    ) {
        let words = (0..24).map(|it| format!("<{it}>")).collect_vec();
        let quoting = |&(start, length, is_pair): &(usize, usize, bool)| {
            cites(if is_pair { PAIR } else { PLAIN }, ("a.md", 1), &words[start..start + length].join(" "), &[])
        };
        let is_quoted_across = |gap: &usize| spans.iter().any(|&(start, length, _)| (start + 1..start + length).contains(gap));
        let starts = spans.iter().map(|it| it.0).unique();
        let expected = starts.filter(|start| !is_quoted_across(start)).count();
        prop_assert_eq!(faults(&words.join(" "), &spans.iter().map(quoting).collect_vec()).len(), expected);
    }

    #[test]
    fn merging_neither_loses_nor_invents_a_hit(first in reports(), second in reports()) {
        let apart = &defects_hit(&first) | &defects_hit(&second);
        prop_assert_eq!(defects_hit(&[first, second].concat()), apart);
    }
}
