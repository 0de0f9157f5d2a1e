//! Makes something that was replaced look current.

use std::collections::{BTreeMap, HashMap};

use super::contradictions::still_says;
use super::echo::MAX_REPEATS;
use super::{CITATION, CONTRADICTION, NUMBER, STALE};
use crate::base::random::Random;
use crate::defects::plant::note::{Link, Note, Notes, Said, Sentence, Span};
use crate::defects::plant::site::Site;
use crate::defects::plant::words::{self, pattern};

/// A sentence that says that its note supersedes or amends `old`.
pub struct Succession<'a> {
    new: Said<'a>,
    old: &'a Note<'a>,
}

pub fn successions<'a>(notes: &'a Notes<'a>) -> Vec<Succession<'a>> {
    let claim = pattern!(r"(?i)^(?:this (?:\w+ ){0,4})?(?:supersedes|amends|replaces|obsoletes)\b");
    let succession = |new: Said<'a>| {
        let verb_end = new
            .sentence
            .source(&claim.find(&new.sentence.text)?.range())
            .end;
        let link = new
            .note
            .links_in(new.sentence)
            .find(|link| link.span.start >= verb_end)?;
        let is_object = link.span.start - verb_end <= " the record ".len();
        let old = notes
            .target(link)
            .filter(|old| is_object && old.path != new.note.path)?;
        Some(Succession { new, old })
    };
    notes.said().filter_map(succession).collect()
}

/// The old record's status goes back to "Accepted", or loses its line "Amended by".
pub fn lost_notices(successions: &[Succession]) -> Vec<Site> {
    let site = |&Succession { new, old }: &Succession| {
        let notice = pattern!(r"(?i)\b(?:superseded|amended|replaced|obsoleted?|deprecated)\b");
        let status = old.property("status")?;
        let notices: Vec<Said> = old
            .said()
            .filter(|said| notice.is_match(&said.sentence.text))
            .collect();
        let site = if notice.is_match(&old.text[status.clone()]) {
            // "Accepted" is still fair for a record that was replaced in part and says which part.
            let is_partial = pattern!(r"(?i)\bpart|amend").is_match(&new.sentence.text);
            let others: Vec<_> = notices
                .iter()
                .filter(|said| said.sentence.block.start > status.end)
                .collect();
            let accepted = words::cased_like(&old.text[status.clone()], "accepted");
            let mut site = Site::new(STALE, old, status, accepted);
            for other in others.into_iter().filter(|_| is_partial) {
                site.changes.push(removal(*other, new.note)?);
                site = site.because("Its notice of the change was removed.");
            }
            site
        } else {
            let [only] = notices[..] else { return None };
            let (span, nothing) = removal(only, new.note)?;
            Site::new(STALE, old, span, nothing)
        };
        let site = site.reported_at([old.whole()]).against([new.place()]);
        Some(site.also(&[CONTRADICTION]).because(still_says(new)))
    };
    successions.iter().filter_map(site).collect()
}

/// Removes a notice that is a paragraph of its own and points at `successor`.
fn removal(notice: Said, successor: &Note) -> Option<(Span, String)> {
    let (note, block) = (notice.note, &notice.sentence.block);
    let mut lines = note.lines_of(block);
    let stands_alone = note.sentences_in(block).len() == 1 && lines.start == block.start;
    lines.end += usize::from(note.text[lines.end..].starts_with('\n'));
    (stands_alone && note.cites(notice.sentence, successor)).then(|| (lines, String::new()))
}

/// Where a note says that a value moved from A to B, another mention of B goes back to A.
pub fn old_values<'a>(notes: &'a Notes<'a>) -> Vec<Site> {
    let change = pattern!(
        r"(?i)\b(?:move|change|rename|migrate|switche?|upgrade|raise|lowere?|increase|reduce)[sd]\b[^.]*?\bfrom (\S+) to (\S*[^\s.,;)])"
    );
    let mut mentions: HashMap<&str, Vec<Said>> = HashMap::new();
    for said in notes.said() {
        for token in said
            .sentence
            .text
            .split_whitespace()
            .map(|token| token.trim_end_matches(['.', ',', ';']))
        {
            if token.contains(|c: char| c.is_ascii_digit()) {
                mentions.entry(token).or_default().push(said);
            }
        }
    }
    let mut sites = Vec::new();
    for said in notes.said() {
        let Some(found) = change.captures(&said.sentence.text) else {
            continue;
        };
        let (old, new) = (&found[1], &found[2]);
        // What changed is named before the values, and a mention must name it too.
        let subject =
            words::stems(&said.sentence.text[..found.get(1).map_or(0, |old| old.start())]);
        let others = mentions
            .get(new)
            .filter(|others| others.len() <= MAX_REPEATS);
        for other in others
            .into_iter()
            .flatten()
            .filter(|other| !other.same_block(&said))
        {
            let text = &other.sentence.text;
            let shared = subject.intersection(&other.sentence.stems).count();
            if shared * 2 < subject.len() || text.contains(old) || text.matches(new).count() > 1 {
                continue;
            }
            let site = text
                .find(new)
                .and_then(|at| Site::reword(STALE, *other, &(at..at + new.len()), old));
            sites.extend(site.map(|site| {
                site.against([said.place()])
                    .also(&[NUMBER, CONTRADICTION])
                    .because(still_says(said))
            }));
        }
    }
    sites
}

/// Worded to suit a tool, a habit or an idea alike.
const RETIREMENTS: [&str; 5] = [
    "Update: no longer recommended. It didn't hold up in practice, so what follows is only here for reference.",
    "Dropped this after giving it a fair try, and wouldn't suggest it any more. Keeping the old notes below.",
    "Note: this approach has been retired and is no longer recommended.",
    "These notes are out of date. The approach was abandoned, so don't pick it up from here.",
    "Not in use any more, as it cost more effort than it saved. The rest of this is history.",
];

/// A note or section is marked as retired, while another note still says to use it.
pub fn retired_targets<'a>(notes: &'a Notes<'a>, random: &mut Random) -> Vec<Site> {
    let mut citing: BTreeMap<(&str, String), Vec<(Said, &Link)>> = BTreeMap::new();
    for said in notes.said() {
        for link in said.note.links_in(said.sentence) {
            if let Some(target) = notes
                .target(link)
                .filter(|target| target.path != said.note.path)
            {
                let anchor = link
                    .destination
                    .split_once('#')
                    .map_or("", |(_, anchor)| anchor);
                let anchor = anchor.replace('-', " ").to_lowercase();
                citing
                    .entry((target.path, anchor))
                    .or_default()
                    .push((said, link));
            }
        }
    }
    let recommends = |(said, link): &&(Said, &Link)| {
        let advice = pattern!(
            r"(?i)(?:^|\b(?:can|should|must|always|to|we) )(?:use|follow|apply|adopt|try|practi[cs]e|rely on|stick to|fill in|fill out|focus on) (?:the |a |an |this |our )?$"
        );
        let shown = said
            .sentence
            .origin
            .partition_point(|&at| (at as usize) < link.span.start);
        !said.sentence.is_negated()
            && !said.note.is_replaced()
            && said
                .sentence
                .text
                .get(..shown)
                .is_some_and(|before| advice.is_match(before))
    };
    let mut site = |((path, anchor), citing): (&(&str, String), &Vec<(Said, &Link)>)| {
        let (advice, _) = citing
            .iter()
            .find(recommends)
            .filter(|_| citing.len() <= 3)?;
        let target = notes.get(path)?;
        let is_named = |s: &&Sentence| s.is_heading && s.section.replace('-', " ") == *anchor;
        let heading = if anchor.is_empty() {
            target.title()
        } else {
            target.sentences.iter().find(is_named)
        }?;
        let line = target.lines_of(&heading.block);
        let is_retired =
            pattern!(r"(?i)deprecated|retired|outdated|superseded").is_match(target.text);
        if is_retired
            || !target.text[line.clone()].starts_with('#')
            || !target.text[line.end..].starts_with('\n')
        {
            return None;
        }
        let notice = format!("\n\n{}", RETIREMENTS[random.below(RETIREMENTS.len())]);
        let site = Site::new(STALE, target, line.end - 1..line.end - 1, notice);
        let site = site
            .reported_at(citing.iter().map(|(said, _)| said.place()))
            .against([target.place(&line)]);
        Some(
            site.also(&[CONTRADICTION, CITATION])
                .because(still_says(*advice)),
        )
    };
    citing.iter().filter_map(&mut site).collect()
}
