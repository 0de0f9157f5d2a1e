//! Planters for the nine rules of the notebook.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::general::{other_figure, reversal, still_says};
use super::note::{Note, Notes, Said, Sentence, Span, Word, name_of};
use super::read;
use super::site::Site;
use super::words::{self, pattern};
use crate::base::random::Random;
use crate::input::corpus::Corpus;

/// The sites of each planter.
pub fn sites<'a>(corpus: &'a Corpus, notes: &'a Notes<'a>, random: &mut Random) -> Vec<Vec<Site>> {
    let book = Notebook { corpus, notes };
    let findings = || {
        notes
            .0
            .iter()
            .filter(|note| corpus.is_finding_note(note.path))
    };
    let experiments = || {
        notes
            .0
            .iter()
            .filter(|note| corpus.is_experiment(note.path))
    };
    let users = findings()
        .flat_map(|note| book.named(note, "derived-from"))
        .map(|(_, used)| used.path)
        .counts();
    let names = corpus.texts().map(|(path, _)| name_of(path).to_lowercase());
    let names = names.collect();
    let labelled = |rule, field, label| {
        let notes = findings().filter(move |note| value(note, field) == Some(label));
        notes.map(move |note| Site::look_alike(rule, note))
    };
    vec![
        experiments()
            .filter_map(|note| book.dangling_link(note, &names))
            .collect(),
        findings().filter_map(missing_check).collect(),
        findings()
            .filter_map(|note| book.orphan(note, &users))
            .collect(),
        findings()
            .filter_map(|note| book.over_scope(note))
            .chain(labelled("over-scope", "scope", "general"))
            .collect(),
        findings()
            .filter_map(|note| book.overconfidence(note))
            .chain(labelled("overconfidence", "confidence", "high"))
            .collect(),
        notes
            .0
            .iter()
            .filter_map(|note| book.unfaithful_summary(note, random))
            .collect(),
        findings()
            .filter_map(|note| false_green_check(note, random))
            .collect(),
        experiments().filter_map(raw_interpretation).collect(),
        findings()
            .filter_map(|note| book.unmarked_contradiction(note))
            .collect(),
    ]
}

struct Notebook<'a> {
    corpus: &'a Corpus,
    notes: &'a Notes<'a>,
}

impl<'a> Notebook<'a> {
    /// The files that a reference field names, each with where it does.
    fn files(&self, note: &Note<'a>, field: &str) -> Vec<(Span, &'a str)> {
        let links = note
            .document
            .into_iter()
            .flat_map(|document| &document.links);
        let named = links.filter(|link| link.field == Some(field));
        named
            .filter_map(|link| {
                Some((
                    link.span.clone(),
                    self.corpus.resolve(note.path, link).file()?,
                ))
            })
            .collect()
    }

    fn named(&self, note: &Note<'a>, field: &str) -> Vec<(Span, &'a Note<'a>)> {
        let files = self.files(note, field).into_iter();
        files
            .filter_map(|(span, path)| Some((span, self.notes.get(path)?)))
            .collect()
    }

    /// The Setup of the one experiment that a finding note rests on. Where that lists several
    /// series, each with a code such as `B12`, it is the item for the series that the note names.
    fn setup(&self, note: &Note<'a>) -> Option<Vec<Said<'a>>> {
        let (_, experiment) = self
            .named(note, "derived-from")
            .into_iter()
            .exactly_one()
            .ok()?;
        let setup = section(experiment, "setup");
        let code = |block: &[Said<'a>]| {
            let opening = pattern!(r"^(?:\w+ ){0,3}?([A-Z]+[0-9]+)\b");
            Some(opening.captures(&block[0].sentence.text)?[1].to_owned())
        };
        let series = setup
            .chunk_by(Said::same_block)
            .filter_map(|block| Some((code(block)?, block)))
            .collect_vec();
        if series.len() < 2 {
            return Some(setup);
        }
        let named = series.iter().filter(|(code, _)| note.text.contains(code));
        Some(named.exactly_one().ok()?.1.to_vec())
    }

    /// A source is named as if it had been renamed since, or with a letter left out.
    fn dangling_link(&self, note: &Note<'a>, names: &HashSet<String>) -> Option<Site> {
        let (span, source) = self.named(note, "sources").pop()?;
        let name = source.name();
        let start = span.start + note.text[span].rfind(name)?;
        let wrong = match name.rsplit_once('-') {
            Some((kept, _)) if kept.contains('-') => kept,
            _ => &name[..name.char_indices().skip(1).last()?.0],
        };
        (!names.contains(&wrong.to_lowercase())).then(|| {
            Site::new("dangling-link", note, start..start + name.len(), wrong)
                .because("No source has that name.")
        })
    }

    /// A modest finding note forgets one of its experiments, which no other note uses.
    fn orphan(&self, note: &Note<'a>, users: &HashMap<&str, usize>) -> Option<Site> {
        let [.., (kept, _), (last, experiment)] = &self.named(note, "derived-from")[..] else {
            return None;
        };
        let is_modest =
            value(note, "scope") == Some("local") && value(note, "confidence") != Some("high");
        if !is_modest || users[experiment.path] > 1 || kept.end >= last.end {
            return None;
        }
        let site = Site::new("orphan-experiment", note, kept.end..last.end, "");
        Some(
            site.reported_at([experiment.whole()])
                .shown_by([note.whole()])
                .because("No finding note derives from it now."),
        )
    }

    fn over_scope(&self, note: &Note<'a>) -> Option<Site> {
        let (_, scope) = note
            .field("scope")
            .filter(|_| value(note, "scope") == Some("local"))?;
        let setup = self.setup(note)?;
        let witness = one_machine(&setup)?;
        let site = Site::new("over-scope", note, scope, "general").reported_at([note.whole()]);
        Some(
            site.shown_by([witness.place()])
                .because(still_says(witness)),
        )
    }

    fn overconfidence(&self, note: &'a Note<'a>) -> Option<Site> {
        let is_modest = matches!(value(note, "confidence"), Some("low" | "medium"));
        let (_, confidence) = note.field("confidence").filter(|_| is_modest)?;
        let once = pattern!(
            r"(?i)\b(?:(?:one|1|single) (?:run|trial|pass|measurement)\b|(?:ran|run|measured|timed|only) (?:\w+ )?once|not repeated|runs per \w+: 1\b)"
        );
        let repeated = pattern!(
            r"(?i)\b(?:(?:[2-9]|[0-9]{2,}|two|three|four|five|ten|several|many|more) (?:\w+ )?(?:runs|trials|times|repeats|repetitions)|twice|runs per \w+: (?:[2-9]|[0-9]{2,}))\b"
        );
        let shows_it = |all: Vec<Said<'a>>| {
            let is_repeated = all
                .iter()
                .any(|said| repeated.is_match(&said.sentence.text));
            all.into_iter()
                .find(|said| !is_repeated && once.is_match(&said.sentence.text))
        };
        let witness = self
            .setup(note)
            .and_then(shows_it)
            .or_else(|| shows_it(note.said().collect()))?;
        let site =
            Site::new("overconfidence", note, confidence, "high").reported_at([note.whole()]);
        Some(
            site.shown_by([witness.place()])
                .because(still_says(witness)),
        )
    }

    /// A claim or a figure that the summary shares with its raw text is changed.
    fn unfaithful_summary(&self, note: &'a Note<'a>, random: &mut Random) -> Option<Site> {
        let raw = read::note(self.corpus, self.files(note, "raw").pop()?.1)?;
        let summary = section(note, "summary");
        let mut sites = Vec::new();
        for &said in &summary {
            let sentence = said.sentence;
            sites.extend(wrong_percentage(said, &raw, random));
            let shared = |other: &Said| other.sentence.stems.intersection(&sentence.stems).count();
            let Some(witness) = raw
                .said()
                .max_by_key(shared)
                .filter(|best| shared(best) >= 3)
            else {
                continue;
            };
            let is_echo = shared(&witness) * 2 >= sentence.stems.len()
                && witness.sentence.is_negated() == sentence.is_negated();
            let reversed = reversal(said, &[witness]).filter(|_| is_echo);
            let figure = sentence.words.iter().find_map(|word| {
                let value = count(sentence, word).filter(|&value| value > 1)?;
                let mut theirs = witness.sentence.words.iter();
                theirs.find(|other| count(witness.sentence, other) == Some(value))?;
                let with = other_figure(sentence.written(word), random)?;
                witness
                    .sentence
                    .stems
                    .is_disjoint(&words::stems(&with))
                    .then(|| (word.span.clone(), with))
            });
            for (part, with) in reversed.into_iter().chain(figure) {
                let site = Site::reword("unfaithful-summary", said, &part, with);
                sites.extend(site.map(|site| {
                    site.shown_by([witness.place()])
                        .because(still_says(witness))
                }));
            }
        }
        random.shuffle(&mut sites);
        Some(
            sites
                .pop()?
                .also(&["unfaithful-citation", "contradiction", "number-mismatch"]),
        )
    }

    fn unmarked_contradiction(&self, note: &Note<'a>) -> Option<Site> {
        let (lines, _) = note.field("supersedes")?;
        let (_, old) = self.named(note, "supersedes").pop()?;
        let marked = pattern!(r"(?i)supersed|\breplace[sd]\b|retract|withdrawn");
        let is_marked_elsewhere =
            marked.find_iter(note.text).count() > 1 || marked.is_match(old.text);
        let site = Site::new("unmarked-contradiction", note, lines, "").reported_at([note.whole()]);
        let site = site
            .against([old.whole()])
            .also(&["contradiction", "stale-statement"]);
        (!is_marked_elsewhere).then(|| site.because("Both notes now stand."))
    }
}

fn value<'a>(note: &Note<'a>, field: &str) -> Option<&'a str> {
    note.document?.field(field)?.text()
}

fn section<'a>(note: &'a Note<'a>, heading: &str) -> Vec<Said<'a>> {
    note.said()
        .filter(|said| !said.sentence.is_heading && said.sentence.section == heading)
        .collect()
}

/// The value of a number that is not part of a term such as "32-bit".
fn count(sentence: &Sentence, word: &Word) -> Option<usize> {
    let is_bound = sentence.text[..word.span.start].ends_with('-')
        || sentence.text[word.span.end..].starts_with('-');
    words::number(&word.lower).filter(|_| !is_bound)
}

/// A percentage that the summary works out from two figures of the raw text is doubled or halved.
fn wrong_percentage<'a>(said: Said, raw: &'a Note<'a>, random: &mut Random) -> Option<Site> {
    let percentages = pattern!(r"(?:^|\s)([0-9]{1,2})%").captures_iter(&said.sentence.text);
    let written = percentages.exactly_one().ok()?.get(1)?;
    let stated: usize = written.as_str().parse().ok().filter(|&n| n >= 5)?;
    let wrong = if stated < 30 { stated * 2 } else { stated / 2 } + random.below(3);
    let gives = |other: &Said, percent: usize, within: f64| {
        let figures = other.sentence.words.iter().map(|word| &word.lower);
        let figures = figures.filter(|figure| figure.contains('.'));
        let pair = figures.filter_map(|figure| figure.parse::<f64>().ok());
        pair.collect_tuple().is_some_and(|(a, b)| {
            let drop = 100.0 * (a - b).abs() / a.max(b);
            (drop - percent as f64).abs() <= within
        })
    };
    let witness = raw.said().filter(|other| gives(other, stated, 0.5));
    let witness = witness.exactly_one().ok()?;
    if raw.said().any(|other| gives(&other, wrong, 2.0)) {
        return None;
    }
    let site = Site::reword(
        "unfaithful-summary",
        said,
        &written.range(),
        wrong.to_string(),
    )?;
    Some(
        site.shown_by([witness.place()])
            .because(still_says(witness)),
    )
}

/// The sentence of a Setup which says that one machine did all the work, if nothing says otherwise.
fn one_machine<'a>(setup: &[Said<'a>]) -> Option<Said<'a>> {
    macro_rules! machine {
        () => {
            "(?:laptop|desktop|workstation|server|vm|host|machine|node|box|device|rig)"
        };
    }
    let several = pattern!(concat!(
        r"(?i)\b(?:across|both|another|second|each of|different|then|",
        machine!(),
        r"e?s)\b"
    ));
    let only = pattern!(concat!(
        r"(?i)\b(?:one|a single|the same|on (?:a|an|my|our)) (?:[\w-]+ ){0,2}",
        machine!(),
        r"\b|\bon (?:the )?",
        machine!(),
        r" [\w-]+\.$|\b",
        machine!(),
        r" was [\w-]+ (?:throughout|each time|for every \w+)\.$"
    ));
    let listed = pattern!(r"\bon ([\w-]+), ([\w-]+) and ([\w-]+)\.$");
    let lists = |said: &Said| {
        let found = listed.captures(&said.sentence.text)?;
        Some(found[1] == found[2] && found[2] == found[3])
    };
    let mentions = |said: &Said| {
        let named = pattern!(concat!(r"(?i)\b", machine!(), r"\b"));
        named.find_iter(&said.sentence.text).count() + usize::from(lists(said).is_some())
    };
    let is_one = setup.iter().map(mentions).sum::<usize>() == 1
        && !setup
            .iter()
            .any(|said| several.is_match(&said.sentence.text));
    let says_so = |said: &&Said| lists(said).unwrap_or(only.is_match(&said.sentence.text));
    setup.iter().find(says_so).filter(|_| is_one).copied()
}

fn missing_check(note: &Note) -> Option<Site> {
    let (lines, _) = note
        .field("check")
        .filter(|_| value(note, "check").is_some())?;
    Some(Site::new("missing-check", note, lines, "").reported_at([note.whole()]))
}

/// The check's exit status is swallowed, as when someone quietens a noisy script.
fn false_green_check(note: &Note, random: &mut Random) -> Option<Site> {
    let (command, (lines, written)) = (value(note, "check")?, note.field("check")?);
    let is_one_line = note.text[lines].lines().count() == 1 && !command.contains(['\n', '#']);
    let words = shlex::split(command).filter(|_| is_one_line && !command.ends_with([';', '&']))?;
    // These could end the shell before it reaches what is added.
    let ends_early = words
        .iter()
        .any(|word| matches!(word.trim_end_matches(';'), "exit" | "exec" | "set" | "true"));
    // A check that reads no file cannot fail already.
    if ends_early || !pattern!(r"\w[/.][A-Za-z]").is_match(command) {
        return None;
    }
    let endings = [" || true", " || echo mismatch", "; echo $?", " | tail -n 1"];
    let ending = endings[random.below(endings.len())];
    // A pipe hides the status of the last command only, and one before `&&` would still count.
    let unquoted = pattern!(r#"'[^']*'|"[^"]*""#).replace_all(command, "");
    let is_chain = unquoted.contains("&&") || unquoted.contains("||");
    let ending = if is_chain { endings[0] } else { ending };
    // An awk program that prints its verdict always exits with 0.
    let verdict = pattern!(r"^awk .*\bEND *\{ *(exit) !?\([^()]*\) *\}'(?: [\w./-]+)+$")
        .captures(&note.text[written.clone()])
        .filter(|_| !is_chain && command.matches("exit").count() == 1 && random.chance(0.5));
    let (span, with) = match verdict.and_then(|found| found.get(1)) {
        Some(exit) => (
            written.start + exit.start()..written.start + exit.end(),
            "print",
        ),
        None => (written.end..written.end, ending),
    };
    let site = Site::new("false-green-check", note, span, with);
    Some(
        site.reported_at([note.whole()])
            .because("The check now always exits with 0."),
    )
}

/// A sentence of explanation moves from Discussion up to the end of Raw results.
fn raw_interpretation<'a>(note: &'a Note<'a>) -> Option<Site> {
    let explains = pattern!(
        r"(?i)\b(?:because|suggests?|probably|likely|presumably|seems?|implies|explains?|due to)\b"
    );
    let raw = section(note, "raw results");
    let discussion = section(note, "discussion");
    let is_movable = |said: &&Said| {
        let span = said.sentence.span();
        explains.is_match(&said.sentence.text)
            && note.is_prose(&span)
            && note.text[span] == said.sentence.text
    };
    let said = discussion
        .iter()
        .rfind(is_movable)
        .filter(|_| discussion.len() > 1)?;
    let (first, last) = (raw.first()?, raw.last()?);
    let heading = note
        .sentences
        .iter()
        .find(|next| next.is_heading && next.block.start > last.sentence.block.start)?;
    let end = note.text[..note.lines_of(&heading.block).start]
        .trim_end()
        .len();
    let span = said.sentence.span();
    let removed = match (
        note.text[..span.start].ends_with(' '),
        note.text[span.end..].starts_with(' '),
    ) {
        (_, true) => span.start..span.end + 1,
        (true, _) => span.start - 1..span.end,
        _ => note.text[..span.start].trim_end().len()..span.end,
    };
    if end > removed.start
        || raw
            .iter()
            .any(|said| explains.is_match(&said.sentence.text))
    {
        return None;
    }
    let mut site = Site::new(
        "raw-interpretation",
        note,
        end..end,
        format!("\n\n{}", said.sentence.text),
    );
    site.changes.push((removed, String::new()));
    let lines = first.sentence.block.start..note.lines_of(&heading.block).start;
    Some(
        site.reported_at([note.place(&lines)])
            .because("It was moved from Discussion to Raw results."),
    )
}
