//! Gives a system, an abbreviation, a person or a term the wrong name.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::contradictions::still_says;
use super::echo::{Echo, MAX_REPEATS};
use super::{CONTRADICTION, NAME};
use crate::defects::plant::note::{Notes, Said, Span};
use crate::defects::plant::site::Site;
use crate::defects::plant::words::{self, pattern};

/// Different things that fill the same role, so that a writer may put one for the other.
const RIVALS: &[(&str, &str)] = &[
    ("PostgreSQL", "MySQL"),
    ("Postgres", "MySQL"),
    ("Redis", "Memcached"),
    ("Elasticache", "Elasticsearch"),
    ("ElastiCache", "Elasticsearch"),
    ("DocumentDB", "DynamoDB"),
    ("Kafka", "RabbitMQ"),
    ("GitHub", "GitLab"),
    ("Terraform", "CloudFormation"),
    ("Puppet", "Ansible"),
    ("Prometheus", "Graphite"),
    ("React", "Vue"),
    ("Django", "Flask"),
    ("Gradle", "Maven"),
    ("EFS", "EBS"),
    ("SNS", "SQS"),
    ("ECS", "EKS"),
];

const FIRST_NAMES: &[(&str, &str)] = &[
    ("Michael", "Martin"),
    ("David", "Daniel"),
    ("John", "James"),
    ("Peter", "Paul"),
    ("Richard", "Robert"),
    ("Edward", "Edwin"),
    ("Andrew", "Anthony"),
    ("Sarah", "Susan"),
    ("Laura", "Linda"),
    ("Anna", "Alice"),
    ("Maria", "Marta"),
];

/// In the decision of a record, the system that it is about becomes a similar one.
pub fn similar_systems<'a>(notes: &'a Notes<'a>) -> Vec<Site> {
    let mut sites = Vec::new();
    for note in &notes.0 {
        let Some(title) = note.title() else { continue };
        let decision = || note.said().filter(|said| said.sentence.is_decision());
        // The first sentence states the decision; later ones may fairly mention anything.
        let Some(said) = decision().next() else {
            continue;
        };
        for word in &said.sentence.words {
            let name = said.sentence.written(word);
            let mentions = |text: &str, name: &str| {
                pattern!(r"\w+")
                    .find_iter(text)
                    .any(|word| word.as_str().eq_ignore_ascii_case(name))
            };
            let Some(rival) = rival_of(name, note.text, &title.text) else {
                continue;
            };
            let witnesses = note
                .said()
                .filter(|other| !other.same_block(&said) && mentions(&other.sentence.text, name));
            let places: Vec<_> = witnesses.map(|other| other.place()).dedup().collect();
            let is_subject = mentions(&title.text, name) || places.len() >= 2;
            if !is_subject
                || !words::fits_article(&said.sentence.text[..word.span.start], name, rival)
            {
                continue;
            }
            let site =
                Site::reword(NAME, said, &word.span, rival).map(|site| site.shown_by(places));
            let reason = format!("The rest of the record is about {name}.");
            sites.extend(site.map(|site| {
                site.against([note.place(&title.block)])
                    .also(&[CONTRADICTION])
                    .because(reason)
            }));
        }
        sites.extend(decision().filter_map(sibling_identifier));
    }
    sites
}

/// A rival that the note does not mention, and so cannot have meant.
fn rival_of(name: &str, text: &str, title: &str) -> Option<&'static str> {
    let rival = words::counterpart(RIVALS, name)?;
    let is_absent = |text: &str| !text.to_lowercase().contains(&rival.to_lowercase());
    (is_absent(text) && is_absent(title)).then_some(rival)
}

/// "Remove api-cache", under a title that names `api-cache`, becomes "remove logs-cache".
fn sibling_identifier(said: Said) -> Option<Site> {
    let (note, title) = (said.note, said.note.title()?);
    let identifier = pattern!(r"\b[a-z0-9]+-([a-z0-9]+)\b");
    let listed = || {
        note.lists
            .iter()
            .flat_map(|list| &list.items)
            .map(|item| note.text[item.clone()].trim_matches(['-', '*', ' ', '\n']))
    };
    identifier
        .captures_iter(&said.sentence.text)
        .find_map(|found| {
            let name = found
                .get(0)
                .filter(|name| title.text.contains(name.as_str()))?;
            listed().find(|item| *item == name.as_str())?;
            let is_sibling = |item: &&str| {
                identifier
                    .captures(item)
                    .is_some_and(|other| other[0] == **item && other[1] == found[1])
                    && !title.text.contains(item)
                    && !said.sentence.text.contains(item)
            };
            let site = Site::reword(NAME, said, &name.range(), listed().find(is_sibling)?)?;
            let others = note.said().filter(|other| {
                other.sentence.section == "consequences"
                    && other.sentence.text.contains(name.as_str())
            });
            let site = site.against(
                others
                    .map(|other| other.place())
                    .chain([note.place(&title.block)]),
            );
            Some(
                site.also(&[CONTRADICTION])
                    .because(format!("The title is “{}”.", title.text)),
            )
        })
}

/// Two letters of an abbreviation change places, in a note that spells it out.
pub fn misspelt_abbreviations<'a>(notes: &'a Notes<'a>) -> Vec<Site> {
    let mut sites = Vec::new();
    for said in notes.said() {
        for found in pattern!(r"\(([A-Z]{3,5})s?\)").captures_iter(&said.sentence.text) {
            let Some(short) = found.get(1) else { continue };
            let letters = short.as_str();
            let before = said
                .sentence
                .words
                .iter()
                .rev()
                .filter(|word| word.span.end < short.start());
            let initials = before.map(|word| word.lower.as_bytes()[0].to_ascii_uppercase());
            let (kept, last) = letters.split_at(letters.len() - 2);
            let wrong = [kept, &last[1..], &last[..1]].concat();
            if !initials.take(letters.len()).eq(letters.bytes().rev())
                || said.note.text.contains(&wrong)
            {
                continue;
            }
            // A later use if there is one, so that the slip is not beside what it stands for.
            let used = |other: Said<'a>| {
                let mut words = other.sentence.words.iter();
                let word = words
                    .find(|word| other.sentence.written(word).trim_end_matches('s') == letters)?;
                Site::reword(
                    NAME,
                    other,
                    &(word.span.start..word.span.start + letters.len()),
                    &*wrong,
                )
            };
            let mut later = said
                .note
                .said()
                .filter(|other| other.sentence.block.start > said.sentence.block.end);
            let site = later.find_map(used).or_else(|| used(said));
            sites.extend(site.map(|site| {
                site.against([said.place()])
                    .because(format!("It stands for the words before “({letters})”."))
            }));
        }
    }
    sites
}

/// A person whom two notes name gets another first name in one, or a law another person's name.
pub fn wrong_people<'a>(notes: &'a Notes<'a>) -> Vec<Site> {
    let mut people: BTreeMap<(&str, &str), Vec<(Said, Span)>> = BTreeMap::new();
    let mut laws: BTreeMap<&str, Vec<(Said, Span)>> = BTreeMap::new();
    for said in notes.said() {
        let sentence = said.sentence;
        for (first, second) in sentence.words.iter().tuple_windows() {
            let [name, next] = [first, second].map(|word| sentence.written(word));
            let bare = |word: &'a str| word.split(['\'', '’']).next().unwrap_or(word);
            if second.lower == "law" && bare(name) != name && words::is_capitalised(name) {
                let span = first.span.start..first.span.start + bare(name).len();
                laws.entry(bare(name)).or_default().push((said, span));
            } else if words::is_capitalised(next)
                && second.span.start == first.span.end + 1
                && words::counterpart(FIRST_NAMES, name).is_some()
            {
                people
                    .entry((name, bare(next)))
                    .or_default()
                    .push((said, first.span.clone()));
            }
        }
    }
    let related = |a: &Said, b: &Said| a.sentence.stems.intersection(&b.sentence.stems).count();
    let mut sites = Vec::new();
    let mut rename = |mentions: &[(Said, Span)], wrong: &dyn Fn(&Said) -> Option<&'a str>| {
        for (said, span) in mentions.iter().filter(|_| mentions.len() <= MAX_REPEATS) {
            // The name and two more words: two people may share a surname, but not a subject too.
            let others = mentions.iter().map(|(other, _)| *other);
            let witnesses: Vec<_> = others
                .filter(|other| !other.same_block(said) && related(said, other) >= 4)
                .collect();
            let (Some(&first), Some(with)) = (witnesses.first(), wrong(said)) else {
                continue;
            };
            let site = Site::reword(NAME, *said, span, with);
            sites.extend(site.map(|site| {
                site.against(witnesses.iter().map(Said::place))
                    .also(&[CONTRADICTION])
                    .because(still_says(first))
            }));
        }
    };
    for ((first, _), mentions) in &people {
        rename(mentions, &|_| words::counterpart(FIRST_NAMES, first));
    }
    for (name, mentions) in &laws {
        // Some laws say nearly the same, so the other one shares no word but "law".
        let after = laws
            .iter()
            .skip_while(|(other, _)| *other <= name)
            .chain(&laws)
            .take(MAX_REPEATS);
        rename(mentions, &|said| {
            let mut unrelated = after
                .clone()
                .filter(|(_, others)| others.iter().all(|(other, _)| related(said, other) <= 1));
            unrelated.next().map(|(other, _)| *other)
        });
    }
    sites
}

/// Neighbouring definitions, which another note gives too, exchange their terms.
pub fn swapped_terms(echoes: &[Echo]) -> Vec<Site> {
    let term = |said: &Said| -> Option<(Span, BTreeSet<String>)> {
        let opening = said.note.sentences_in(&said.sentence.block).first()?;
        let found = pattern!(r"^([\w-]+(?: [\w-]+){0,2})(?:: |\.$)")
            .captures(&opening.text)?
            .get(1)?;
        Some((
            said.note.editable(opening, &found.range())?,
            words::stems(found.as_str()),
        ))
    };
    let defined = |echo: &Echo| {
        let (span, stems) = term(&echo.said)?;
        let same = |other: &Said| term(other).is_some_and(|(_, theirs)| theirs == stems);
        echo.witnesses.iter().all(same).then_some(span)
    };
    let site = |pair: &[Echo]| {
        let [a, b] = pair else { return None };
        let note = a.said.note;
        let line = |echo: &Echo| note.line_at(echo.said.sentence.block.start);
        if note.path != b.said.note.path || line(a) + 1 != line(b) {
            return None;
        }
        let (first, second) = (defined(a)?, defined(b)?);
        let mut site = Site::new(NAME, note, first.clone(), &note.text[second.clone()]);
        site.changes.push((second, note.text[first].to_owned()));
        let site = site
            .reported_at([a.said.place(), b.said.place()])
            .against(a.witnesses.iter().chain(&b.witnesses).map(Said::place));
        Some(site.also(&[CONTRADICTION]).because(format!(
            "The next term took its place. {}",
            still_says(a.witnesses[0])
        )))
    };
    echoes.windows(2).filter_map(site).collect()
}
