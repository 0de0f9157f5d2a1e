use super::*;
use crate::base::random::Random;

const ROOM: u64 = 12_000;

/// Notes of three paragraphs, each with a link, and an index of them all.
fn wiki(notes: usize) -> Corpus {
    let mut random = Random::new(1, "wiki");
    let mut paragraph = || {
        let words = (0..40).map(|_| format!("w{}", 1 + (2e4_f64.powf(random.unit())) as u32));
        format!(
            "{} [[n{:03}]]\n\n",
            { words }.join(" "),
            random.below(notes)
        )
    };
    let mut note = |n| {
        (
            format!("n{n:03}.md"),
            paragraph() + &paragraph() + &paragraph(),
        )
    };
    let index = (0..notes).map(|n| format!("- [[n{n:03}]]\n")).collect();
    Corpus::from_texts(
        (0..notes)
            .map(&mut note)
            .chain([("index.md".into(), index)]),
    )
}

fn bytes_shown(corpus: &Corpus, shard: &Shard) -> u64 {
    let whole = crate::plan::agent::prompt::files(corpus, shard.files());
    (whole + &crate::plan::agent::excerpted(corpus, &shard.excerpts)).len() as u64
}

fn shards_of(corpus: &Corpus, arm: &str) -> Vec<Shard> {
    let arm = arm.parse().unwrap();
    let shards = Divider::new(corpus, &[], &arm, ROOM).by_window(None);
    assert!(shards.iter().all(|it| bytes_shown(corpus, it) <= ROOM));
    let judged = shards.iter().flat_map(|shard| &shard.judge);
    assert!(judged.eq(corpus.documents()));
    shards
}

#[test]
fn shards_hold_under_three_times_a_wiki_with_an_index() {
    let corpus = wiki(200);
    let whole = bytes_shown(&corpus, &Shard::whole(&corpus));
    let shards = shards_of(&corpus, "shard");
    let total: u64 = shards.iter().map(|it| bytes_shown(&corpus, it)).sum();
    assert!((2 * whole..3 * whole).contains(&total), "{total} {whole}");
}

#[test]
fn a_note_that_grows_or_is_added_moves_few_cuts() {
    let corpus = wiki(120);
    let before = shards_of(&corpus, "shard");
    let moved = |path: String, added: usize| {
        let text = corpus.text(&path).unwrap_or_default().to_owned() + &"word ".repeat(added);
        let after = shards_of(&corpus.with_text(&path, text), "shard");
        let is_new = |it: &&Shard| before.iter().all(|old| old.judge != it.judge);
        after.iter().filter(is_new).count()
    };
    let notes = || (3..120).step_by(20);
    let by_sentence = notes().map(|n| moved(format!("n{n:03}.md"), 10));
    let by_note = notes().map(|n| moved(format!("n{n:03}b.md"), 150));
    let [by_sentence, by_note] = [by_sentence.sum::<usize>(), by_note.sum()];
    assert!(by_sentence <= notes().count(), "{by_sentence}");
    assert!(by_note <= 5 * notes().count(), "{by_note}");
}

#[test]
fn by_links_an_index_of_everything_is_shown_with_what_fits() {
    let shards = shards_of(&wiki(40), "shard+hops=1");
    assert!((1..40).contains(&shards[0].context.len()));
    assert!(shards.iter().all(|shard| shard.excerpts.is_empty()));
}

#[test]
fn a_summary_is_judged_with_all_of_its_raw_text() {
    let corpus = Corpus::from_texts((0..6).flat_map(|n| {
        [
            (
                format!("s{n}.md"),
                format!("---\nraw: r{n}.txt\n---\nIn short."),
            ),
            (format!("r{n}.txt"), "At some length.\n\n".repeat(250)),
        ]
    }));
    for shard in shards_of(&corpus, "shard") {
        let raw = |path: &String| format!("r{}.txt", &path[1..2]);
        assert!(
            shard
                .judge
                .iter()
                .all(|it| shard.context.contains(&raw(it)))
        );
    }
}

#[test]
fn only_an_arm_without_a_count_is_divided_by_the_window() {
    let (corpus, checklist) = (wiki(40), Checklist::load(&[]).unwrap());
    let count = |arm: &str, room| {
        let arm = arm.parse().unwrap();
        Divider::new(&corpus, &[], &arm, room)
            .of_arm(&checklist)
            .len()
    };
    assert_eq!([count("shard:2", ROOM), count("shard", u64::MAX)], [2, 5]);
    assert!(count("shard", ROOM) > 5);
}

#[test]
fn packing_takes_no_more_runs_than_the_documents_need() {
    let paths = (0..70).map(|n| format!("n{n:02}.md")).collect_vec();
    let paths = paths.iter().map(String::as_str).collect_vec();
    let runs = pack::pack(&paths, |run| run.len() <= 8);
    assert_eq!(runs.len(), 9);
    assert_eq!(runs.concat(), paths);
    assert!(runs.iter().all(|run| run.len() <= 8));
    assert_eq!(pack::pack(&paths, |_| false).len(), 70);
}

#[test]
fn with_a_memory_an_edit_changes_only_the_shards_that_show_or_showed_it() {
    let (corpus, arm) = (wiki(60), "shard".parse().unwrap());
    let divide = |corpus: &Corpus, replies| {
        let memory = Memory::new(replies);
        let divider = Divider::new(corpus, &[], &arm, 2 * ROOM);
        let shards = divider.for_audit(&memory, None).by_window(None);
        (shards, memory)
    };
    let replies = tempfile::tempdir().unwrap();
    let (before, memory) = divide(&corpus, Some(replies.path()));
    memory.save();
    let others_changed = |replies| {
        let after_edit = |number| {
            let path = format!("n{number:03}.md");
            let text = corpus
                .text(&path)
                .unwrap()
                .replacen(' ', " w5 w40 w90 w300 ", 1);
            let (after, _) = divide(&corpus.with_text(&path, text), replies);
            let shows = |it: &Shard| {
                it.files().contains(&*path) || it.excerpts.ranges(&path).iter().any(|it| it[0] == 1)
            };
            let pairs = before.iter().zip_eq(&after);
            let others = pairs.filter(|(old, new)| !shows(old) && !shows(new));
            others.filter(|(old, new)| old != new).count()
        };
        [7, 22, 41].map(after_edit).iter().sum::<usize>()
    };
    assert!(others_changed(None) > 0);
    assert_eq!(others_changed(Some(replies.path())), 0);
}
