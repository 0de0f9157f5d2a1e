use std::sync::LazyLock;

use proptest::prelude::*;

use super::*;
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
    merge(reports.to_vec(), &CORPUS, &CHECKLIST)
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

/// The definition of a join, word for word.
fn joins(one: &Finding, other: &Finding) -> bool {
    let paragraph = |found: &Finding| if found.line == 7 { 6 } else { found.line };
    let names_only = |from: &Finding, to: &Finding| {
        !from.related.is_empty() && from.related.iter().all(|related| related.file == to.file)
    };
    one.rule == other.rule
        && ((one.file == other.file && paragraph(one) == paragraph(other))
            || (one.rule == PAIR && names_only(one, other) && names_only(other, one)))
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
        prop_assert_eq!(merged(&once), merged(&twice));
    }

    #[test]
    fn groups_are_the_sorted_connected_components(reports in reports()) {
        let mut expected: Vec<Group> = Vec::new();
        for (agent, finding) in reports.iter().unique().cloned() {
            let touched = expected.extract_if(.., |group| group.findings().any(|it| joins(it, &finding)));
            let mut members = touched.flat_map(|group| group.members).collect_vec();
            members.push(Member { finding, agent: agent.into() });
            members.sort();
            expected.push(Group { members });
        }
        expected.sort();
        prop_assert_eq!(merged(&reports), expected);
    }

    #[test]
    fn merging_neither_loses_nor_invents_a_hit(first in reports(), second in reports()) {
        let apart = &defects_hit(&first) | &defects_hit(&second);
        prop_assert_eq!(defects_hit(&[first, second].concat()), apart);
    }
}
