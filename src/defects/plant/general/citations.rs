//! Makes a citing sentence disagree with the document that it cites.

use std::collections::{BTreeSet, HashMap};

use super::contradictions::still_says;
use super::numbers::{other_figure, unit};
use super::{CITATION, CONTRADICTION, NAME, NUMBER, STALE};
use crate::base::random::Random;
use crate::defects::plant::note::{Link, Note, Notes, Said};
use crate::defects::plant::site::Site;
use crate::defects::plant::words::{self, pattern};

fn citations<'a>(notes: &'a Notes<'a>) -> impl Iterator<Item = (Said<'a>, &'a Link, &'a Note<'a>)> {
    notes.said().flat_map(move |said| {
        let cited = move |link| Some((said, link, notes.target(link)?));
        let links = said.note.links_in(said.sentence).filter_map(cited);
        links.filter(move |(_, _, target)| target.path != said.note.path)
    })
}

/// `[ADR 10](0010-….md)` becomes `[ADR 11](0010-….md)`.
pub fn wrong_record_numbers<'a>(notes: &'a Notes<'a>, random: &mut Random) -> Vec<Site> {
    let site = |(said, link, target): (Said, &Link, &Note)| {
        let (note, number) = (said.note, target.number()?);
        let label = &note.text[link.label.clone()];
        let digits = pattern!(r"[0-9]+")
            .find(label)
            .filter(|found| found.as_str().parse() == Ok(number))?;
        let span = link.label.start + digits.start()..link.label.start + digits.end();
        let mut near = [number + 1, number.saturating_sub(1), number + 2];
        random.shuffle(&mut near[..2]);
        let wrong = near
            .into_iter()
            .find(|&n| n > 0 && n != number && Some(n) != note.number())?;
        let with = words::number_like(digits.as_str(), wrong).filter(|_| note.is_prose(&span))?;
        let site = Site::new(CITATION, note, span, with).reported_at([said.place()]);
        let site = site
            .shown_by([target.place(&target.title()?.block)])
            .also(&[NUMBER, NAME]);
        Some(site.because(format!("The link leads to {}.", target.path)))
    };
    citations(notes).filter_map(site).collect()
}

/// A link whose words are the title of its target now leads to a note with a similar name, as
/// when the wrong line of a completion menu is picked.
pub fn wrong_targets<'a>(notes: &'a Notes<'a>, random: &mut Random) -> Vec<Site> {
    let subject = |note: &Note| {
        let mut stems = words::stems(&note.name().replace(['-', '_'], " "));
        stems.retain(|stem| stem.parse::<usize>().is_err());
        stems
    };
    let mut by_word: HashMap<String, Vec<&Note>> = HashMap::new();
    let mut namesakes: HashMap<String, usize> = HashMap::new();
    for note in &notes.0 {
        *namesakes.entry(note.name().to_lowercase()).or_default() += 1;
        for stem in subject(note) {
            by_word.entry(stem).or_default().push(note);
        }
    }
    let site = |(said, link, target): (Said, &Link, &Note)| {
        let (note, named) = (said.note, subject(target));
        let label = &note.text[link.label.clone()];
        if named.len() < 2
            || spelling(label) != spelling(target.name())
            || !note.is_prose(&link.label)
            || link.destination.contains('#')
        {
            return None;
        }
        let sharing = named
            .iter()
            .flat_map(|stem| by_word[stem].iter().take(MAX_SIMILAR));
        let similar: Vec<_> = sharing
            .filter(|other| {
                other.path != note.path
                    && folder(other.path) == folder(target.path)
                    && namesakes[&other.name().to_lowercase()] == 1
                    && (link.is_wiki || !other.name().contains([' ', '(', ')']))
                    && !subject(other).is_subset(&named)
                    && !is_fair_target(other, target, &named)
            })
            .collect();
        let wrong = similar.get(random.below(similar.len()))?;
        let written = if link.is_wiki {
            link.span.start..link.label.start
        } else {
            link.label.end..link.span.end
        };
        let start = written.start + note.text[written].rfind(target.name())?;
        let site = Site::new(
            CITATION,
            note,
            start..start + target.name().len(),
            wrong.name(),
        );
        let titles = [
            target.place(&target.title()?.block),
            wrong.place(&wrong.title()?.block),
        ];
        let site = site
            .reported_at([said.place()])
            .shown_by(titles)
            .also(&[NAME]);
        let is_succession = pattern!(r"(?i)supersede|amend|replace").is_match(&said.sentence.text);
        let site = site.also(if is_succession { &[STALE] } else { &[] });
        Some(site.because(format!("The link still reads “{label}”.")))
    };
    citations(notes).filter_map(site).collect()
}

/// The words of a name or a label, without capitals, plurals and a record's number.
fn spelling(name: &str) -> Vec<String> {
    let words = pattern!(r"\p{L}+").find_iter(name);
    words
        .map(|word| word.as_str().to_lowercase())
        .map(|word| word.trim_end_matches('s').to_owned())
        .collect()
}

fn folder(path: &str) -> Option<&str> {
    path.rsplit_once('/').map(|(folder, _)| folder)
}

/// Wikis link loosely, so a reader would accept a note that is near `meant` or has its words.
/// A numbered record is cited exactly, and only one that states the same subject could pass.
fn is_fair_target(other: &Note, meant: &Note, subject: &BTreeSet<String>) -> bool {
    let sentences = || other.sentences.iter().map(|sentence| &sentence.stems);
    if meant.number().is_some() {
        return sentences().any(|stems| subject.is_subset(stems));
    }
    let has = |stem| sentences().any(|stems| stems.contains(stem));
    other.links_to(meant) || meant.links_to(other) || subject.iter().all(has)
}

/// How many notes with one word in their name are tried as a wrong target.
const MAX_SIMILAR: usize = 12;

/// A figure that a sentence takes from the note that it cites is changed.
pub fn wrong_figures<'a>(notes: &'a Notes<'a>, random: &mut Random) -> Vec<Site> {
    let site = |(said, _, target): (Said, &Link, &'a Note<'a>)| {
        let sentence = said.sentence;
        let (word, witness) = sentence
            .words
            .iter()
            .enumerate()
            .find_map(|(index, word)| {
                let measure = (
                    words::number(&word.lower).filter(|&n| n > 1)?,
                    unit(sentence, index)?,
                );
                let states_it = |other: &Said| {
                    other.sentence.stems.intersection(&sentence.stems).count() >= 3
                        && other.sentence.words.iter().enumerate().any(|(at, theirs)| {
                            words::number(&theirs.lower).zip(unit(other.sentence, at))
                                == Some(measure)
                        })
                };
                Some((word, target.said().find(states_it)?))
            })?;
        let with = other_figure(sentence.written(word), random)?;
        let site = Site::reword(CITATION, said, &word.span, with)?.against([witness.place()]);
        Some(
            site.also(&[NUMBER, CONTRADICTION])
                .because(still_says(witness)),
        )
    };
    citations(notes).filter_map(site).collect()
}
