use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::excerpts::Excerpt;
use super::*;

fn corpus(files: &[(&str, &str)]) -> Corpus {
    let filler = (0..60).map(|n| {
        let words = (0..60).map(|word| format!("f{}", (n * 31 + word * 7) % 400));
        (format!("z{n}.md"), { words }.join(" "))
    });
    let files = files.iter().map(|&(path, text)| (path.into(), text.into()));
    Corpus::from_texts(files.chain(filler))
}

fn of<'a>(excerpts: &'a Excerpts, corpus: &'a Corpus, path: &'a str) -> Excerpt<'a> {
    Excerpt::new(corpus, path, excerpts.ranges(path))
}

fn lines(excerpts: &Excerpts, corpus: &Corpus, path: &str) -> Vec<u32> {
    let filled = of(excerpts, corpus, path)
        .lines()
        .filter(|it| !it.1.is_empty());
    filled.map(|(number, _)| number).collect()
}

fn paragraph(word: &str) -> String {
    format!("{word} ").repeat(300 / word.len())
}

#[test]
fn an_unlinked_note_on_the_same_subject_is_found_in_any_script() {
    for [claim, other] in [
        [
            "Backups are retained for 30 days.",
            "We retain a backup for 7 days.",
        ],
        [
            "Резервные копии хранятся месяц.",
            "Резервная копия хранится неделю.",
        ],
        [
            "バックアップは三十日間保存されます。",
            "バックアップの保存は七日間です。",
        ],
        ["备份保留三十天。", "我们的备份只保留七天。"],
        ["ข้อมูลสำรองเก็บไว้สามสิบวัน", "เราเก็บข้อมูลสำรองเจ็ดวัน"],
        ["बैकअप तीस दिन रखे जाते हैं।", "हम बैकअप सात दिन रखते हैं।"],
        ["Le CAFÉ ferme.", "Un cafe\u{301} ouvre."],
    ] {
        let notes = corpus(&[("a.md", claim), ("b.md", other)]);
        let shown = Search::new(&notes).around([("a.md", 1)], 10_000);
        assert_eq!(shown.files().collect_vec(), ["a.md", "b.md"], "{claim}");
    }
}

#[test]
fn an_excerpt_stands_under_its_title_headings_and_table_head() {
    let long = format!(
        "---\ntitle: Hosts\n---\n## Old\n\n{old}\n\n## New\n\n### Disks\n\n{old}\n\n\
         | Host | Size |\n|---|---|\n| {old} | 1 |\n| kiln | 2 |\n\n## Last\n\n{old}\n",
        old = paragraph("lorem")
    );
    let notes = corpus(&[("a.md", "kiln"), ("b.md", &long)]);
    let shown = Search::new(&notes).around([("a.md", 1)], 300);
    assert_eq!(lines(&shown, &notes, "b.md"), [2, 8, 10, 14, 17]);
}

#[test]
fn a_link_brings_the_passage_that_it_is_about() {
    let sections = ["alpha", "beta", "gamma", "delta", "omega"].map(paragraph);
    let notes = corpus(&[("a.md", "[gamma](b.md)"), ("b.md", &sections.join("\n\n"))]);
    let shown = Search::new(&notes).around([("a.md", 1)], 900);
    assert_eq!(lines(&shown, &notes, "b.md"), [1, 5]);
}

#[test]
fn a_reference_link_counts_where_it_is_used() {
    let notes = corpus(&[
        ("a.md", "Intro.\n\nSee [the rest][B].\n\n[b]: b.md\n"),
        ("b.md", "x"),
    ]);
    assert_eq!(links::by_line(&notes, "a.md"), [(3, "b.md")]);
}

#[test]
fn a_place_on_an_index_page_brings_its_own_lines_and_no_more_than_the_budget() {
    let index: String = (0..5_000)
        .map(|n| format!("- [[z{}]] {n}\n", n % 60))
        .collect();
    let notes = corpus(&[("index.md", &index)]);
    let shown = Search::new(&notes).around([("index.md", 4_000)], 4_000);
    assert!(lines(&shown, &notes, "index.md").contains(&4_000));
    assert!((2..10).contains(&shown.files().count()));
}

#[test]
fn evidence_is_shown_whole_and_a_file_that_nothing_uses_is_not_searched() {
    let raw = ["alpha", "beta", "gamma", "delta", "omega"].map(paragraph);
    let notes = corpus(&[
        ("a.md", "---\nraw: a.txt\n---\nThe kiln is hot."),
        ("a.txt", &raw.join("\n\n")),
        ("b.txt", "The kiln is cold."),
    ]);
    let shown = Search::new(&notes).around([("a.md", 4)], 10_000);
    assert_eq!(shown.files().collect_vec(), ["a.md", "a.txt"]);
    assert!(of(&shown, &notes, "a.txt").is_whole());
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn passages_cover_every_line_once_and_excerpts_keep_to_their_budget(
        parts in prop::collection::vec("(\n|\n\n|# |---\n|- |```\n|\\|-\\|\n|é|[a-c ]{1,300})", 0..40),
        line in 0..60_u32,
        bytes in 0..3_000_u64,
    ) {
        let text = parts.concat();
        let notes = Corpus::from_texts(["a.md", "b.txt"].map(|path| (path.into(), text.clone())));
        for path in ["a.md", "b.txt"] {
            let passages = passages::cut(&notes, path);
            prop_assert_eq!(passages.iter().map(|it| it.text).join(""), &*text);
            let numbers = passages.iter().flat_map(|it| it.lines[0]..=it.lines[1]);
            prop_assert!(numbers.eq(1..=text.lines().count() as u32));
            let shown = Search::new(&notes).around([(path, line)], bytes);
            let lines = shown.files().flat_map(|path| of(&shown, &notes, path).lines());
            prop_assert!(lines.map(|it| it.1.trim().len() as u64).sum::<u64>() <= bytes);
        }
    }
}

#[test]
fn a_passage_that_several_notes_bear_on_is_shown_first() {
    let notes = corpus(&[
        ("a.md", "glaze"),
        ("b.md", "kiln"),
        ("c.md", "kiln oak"),
        ("x.md", "glaze blue"),
        ("y.md", "kiln ember"),
    ]);
    let judged = ["a.md", "b.md", "c.md"].map(String::from);
    let shown = |judged: &[String]| {
        let judged = judged.iter().cloned().collect();
        let (shown, _) = Related::new(&notes).beside(&judged, 50, None);
        shown.files().join(" ")
    };
    assert_eq!([shown(&judged[..1]), shown(&judged)], ["x.md", "y.md"]);
}

#[test]
fn an_earlier_choice_gives_way_to_a_new_passage() {
    let notes = corpus(&[("a.md", "kiln ember glaze"), ("b.md", "kiln oak")]);
    let judged = ["a.md".to_owned()].into();
    let (_, earlier) = Related::new(&notes).beside(&judged, 60, None);
    let notes = notes.with_text("z1.md", "kiln ember".into());
    let (shown, _) = Related::new(&notes).beside(&judged, 60, Some(&earlier));
    assert_eq!(shown.files().collect_vec(), ["z1.md"]);
}

#[test]
fn a_small_change_is_searched_as_deep_as_its_budget_allows() {
    let others = (0..200).map(|n| (format!("n{n}.md"), format!("k{} {n}", n % 4)));
    let notes = Corpus::from_texts(others.chain([("a.md".into(), "k0 k1".into())]));
    let (judged, changed) = (["a.md".into()].into(), [("a.md".into(), [1].into())].into());
    let shown = Search::new(&notes).beside_change(&notes, &judged, &changed, 20_000);
    assert_eq!(shown.files().count(), 100);
}
