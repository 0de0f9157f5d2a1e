//! Reverses a claim that the corpus makes twice.

use super::echo::{Echo, content};
use super::{CITATION, CONTRADICTION};
use crate::defects::plant::note::{Notes, Said, Sentence, Span, Word};
use crate::defects::plant::site::Site;
use crate::defects::plant::words::{self, pattern};

/// Words that cannot both be true of one thing, and that fit the same place in a sentence.
const OPPOSITES: &[(&str, &str)] = &[
    ("always", "never"),
    ("automatically", "manually"),
    ("maximizes", "minimizes"),
    ("maximises", "minimises"),
    ("increases", "decreases"),
    ("raises", "lowers"),
    ("improves", "worsens"),
    ("includes", "excludes"),
    ("included", "excluded"),
    ("enabled", "disabled"),
    ("required", "optional"),
    ("allowed", "forbidden"),
    ("explicit", "implicit"),
    ("encrypted", "unencrypted"),
    ("synchronously", "asynchronously"),
    ("immediate", "delayed"),
    ("faster", "slower"),
    ("easier", "harder"),
    ("higher", "lower"),
    ("before", "after"),
];

pub fn reversed_echoes(echoes: &[Echo]) -> Vec<Site> {
    let site = |echo: &Echo| {
        let said = echo.said;
        let (part, with) = reversal(said, &echo.witnesses)?;
        let cites = echo
            .witnesses
            .iter()
            .any(|other| said.note.cites(said.sentence, other.note));
        let is_cited = echo
            .witnesses
            .iter()
            .any(|other| other.note.cites(other.sentence, said.note));
        let (rule, also): (_, &[&str]) = match (cites, is_cited) {
            (true, _) => (CITATION, &[CONTRADICTION]),
            (false, true) => (CONTRADICTION, &[CITATION]),
            (false, false) => (CONTRADICTION, &[]),
        };
        let site = Site::reword(rule, said, &part, with)?.also(also);
        Some(
            site.against(echo.witnesses.iter().map(Said::place))
                .because(still_says(echo.witnesses[0])),
        )
    };
    echoes.iter().filter_map(site).collect()
}

pub fn still_says(witness: Said) -> String {
    format!("{} says: “{}”", witness.note.path, witness.sentence.text)
}

/// The smallest edit that makes a sentence deny what every witness says in the same words.
pub fn reversal(said: Said, witnesses: &[Said]) -> Option<(Span, String)> {
    let sentence = said.sentence;
    let shared = |(index, _): &(usize, &Word)| {
        in_main_clause(sentence, *index)
            && witnesses
                .iter()
                .all(|other| repeats(sentence, *index, other.sentence))
    };
    let usable = |(part, _): &(Span, String)| said.note.editable(sentence, part).is_some();
    let candidates = || sentence.words.iter().enumerate().filter(shared);
    let opposite = candidates()
        .filter_map(|(_, word)| opposite(sentence, word))
        .find(usable);
    let ranking = || swapped_ranking(sentence, witnesses).filter(usable);
    let negation = || {
        candidates()
            .filter_map(|(index, _)| negation(sentence, index))
            .find(usable)
    };
    opposite.or_else(ranking).or_else(negation)
}

/// Reversing a condition or a relative clause gives another claim, not the opposite one.
fn in_main_clause(sentence: &Sentence, index: usize) -> bool {
    let before = &sentence.text[..sentence.words[index].span.start];
    let open_clause = pattern!(
        r"(?i)\b(?:if|when|unless|although|though)\b[^,]*$|\b(?:that|which|who|where|what|how|why|because|so|as|whether|without)\b|\([^)]*$"
    );
    !open_clause.is_match(before)
}

/// Whether `other` has the word in its main clause too, beside the same neighbour.
fn repeats(sentence: &Sentence, index: usize, other: &Sentence) -> bool {
    let beside = |sentence: &Sentence, index: usize| {
        let before = sentence.words[..index]
            .iter()
            .rev()
            .find_map(|word| word.stem.clone());
        [
            before,
            sentence.words[index + 1..]
                .iter()
                .find_map(|word| word.stem.clone()),
        ]
    };
    let mine = beside(sentence, index);
    other.words.iter().enumerate().any(|(at, word)| {
        word.lower == sentence.words[index].lower
            && in_main_clause(other, at)
            && mine
                .iter()
                .zip(beside(other, at))
                .any(|(a, b)| a.is_some() && *a == b)
    })
}

fn opposite(sentence: &Sentence, word: &Word) -> Option<(Span, String)> {
    let new = words::counterpart(OPPOSITES, &word.lower)?;
    let written = sentence.written(word);
    let is_name = words::is_capitalised(written) && !sentence.text.starts_with(written);
    let is_hyphenated = sentence.text[word.span.end..].starts_with('-');
    // "The name that you found before" has no opposite.
    let ends_its_clause = !sentence.text[word.span.end..].starts_with(' ');
    let fits = !(ends_its_clause && matches!(new, "before" | "after"))
        && words::fits_article(&sentence.text[..word.span.start], written, new)
        && (word.lower == "never" || !sentence.is_negated())
        && !sentence.words.iter().any(|other| other.lower == new);
    (fits && !is_name && !is_hyphenated)
        .then(|| (word.span.clone(), words::cased_like(written, new)))
}

/// "Speed beats polish" becomes "polish beats speed".
fn swapped_ranking(sentence: &Sentence, witnesses: &[Said]) -> Option<(Span, String)> {
    let ranking = pattern!(concat!(
        r"(?:^|: )(?<all>(?<a>\w+)(?<middle>(?: of \w+)? (?:beats|trumps|outweighs) (?:the )?)(?<b>\w+))(?: of \w+)?\.?$",
        r"|^(?<all2>(?<middle2>Don['’]t \w+ )(?<a2>\w+)(?<comma>, \w+ )(?<b2>\w+))\.?$",
    ));
    let found = ranking.captures(&sentence.text)?;
    witnesses
        .iter()
        .all(|other| ranking.is_match(&other.sentence.text))
        .then_some(())?;
    if let Some(all) = found.name("all") {
        let first = words::cased_like(&found["a"], &found["b"]);
        return Some((
            all.range(),
            format!("{first}{}{}", &found["middle"], found["a"].to_lowercase()),
        ));
    }
    let (a, b) = (found.name("a2")?, found.name("b2")?);
    Some((
        a.start()..b.end(),
        format!("{}{}{}", b.as_str(), &found["comma"], a.as_str()),
    ))
}

/// Drops the sentence's one negation, or adds one to its first auxiliary.
fn negation(sentence: &Sentence, index: usize) -> Option<(Span, String)> {
    let word = &sentence.words[index];
    let written = sentence.written(word);
    let (before, after) = (
        &sentence.text[..word.span.start],
        &sentence.text[word.span.end..],
    );
    // With these, the reversed sentence would be ungrammatical, would argue with itself, or would
    // introduce a list or an example only to deny it.
    let awkward = pattern!(
        r"(?i)\b(?:only|also|just|both|but|instead|rather|yet|even|any\w*|all|every\w*|some\w*|still|either|nor|there|many|most|always|often|usually|sometimes|following|examples?)\b|:$|, (?:\w+ ){0,2}\w+\.?$|\band \w+ly\b"
    );
    if awkward.is_match(&sentence.text) {
        return None;
    }
    let negations = sentence
        .words
        .iter()
        .filter(|word| words::is_negation(&word.lower))
        .count();
    let with = match (negations, &*word.lower.replace('’', "'")) {
        (0, "should" | "must" | "will") if !before.is_empty() => format!("{written} not"),
        // Nobody writes a definition in the negative, so only before a participle.
        (0, "is" | "are") if !before.is_empty() && pattern!(r"^ \w+ed\b").is_match(after) => {
            format!("{written} not")
        }
        (0, "can") if !before.is_empty() => "cannot".to_owned(),
        (1, "won't") => words::cased_like(written, "will"),
        (1, "can't" | "cannot") => words::cased_like(written, "can"),
        (1, "shouldn't" | "mustn't" | "isn't" | "aren't") => {
            written[..written.rfind('n')?].to_owned()
        }
        (1, "not") if pattern!(r"\b(?:should|must|will|is|are) $").is_match(before) => {
            return Some((word.span.start - 1..word.span.end, String::new()));
        }
        (1, "don't") if pattern!(r"(?i)\b(?:we|you|i|they) $").is_match(before) => {
            return Some((word.span.start - 1..word.span.end, String::new()));
        }
        _ => return None,
    };
    after.starts_with(' ').then(|| (word.span.clone(), with))
}

/// "We will remove the proxy", under the title "Remove the proxy", gains a "not".
pub fn reversed_decisions<'a>(notes: &'a Notes<'a>) -> Vec<Site> {
    let site = |said: Said<'a>| {
        let (note, sentence) = (said.note, said.sentence);
        let title = note.title()?;
        let resolves =
            pattern!(r"\b[Ww]e (will|shall|should|are|have decided)( (?:going to |to )?(\w+))");
        let found = resolves.captures(&sentence.text)?;
        // The title starts with the verb, and its object is the sentence's.
        let mut titled = content(title).skip_while(|stem| stem.parse::<usize>().is_ok());
        let rest = &sentence.text[found.get(3)?.end()..];
        let object = words::word_pattern()
            .find_iter(rest)
            .filter_map(|w| words::stem(&w.as_str().to_lowercase()))
            .next()?;
        if titled.next()? != words::stem(&found[3])? || !titled.any(|stem| stem == object) {
            return None;
        }
        let compares = pattern!(r"\b(?:instead of|rather than)\b").is_match(&sentence.text);
        if sentence.is_negated() || title.is_negated() || compares {
            return None;
        }
        let site = Site::reword(
            CONTRADICTION,
            said,
            &found.get(1)?.range(),
            format!("{} not", &found[1]),
        )?;
        // What follows a decision takes it for granted, so any of it may be quoted as the conflict.
        let rest = note
            .sentences
            .iter()
            .filter(|other| other.is_decision() || other.section == "consequences");
        let places = rest
            .filter(|other| !other.is_heading)
            .map(|other| note.place(&other.block));
        Some(
            site.against(places.chain([note.place(&title.block)]))
                .because(format!("The title is “{}”.", title.text)),
        )
    };
    notes
        .said()
        .filter(|said| said.sentence.is_decision())
        .filter_map(site)
        .collect()
}
