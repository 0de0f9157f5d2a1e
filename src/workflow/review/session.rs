//! Asks the questions one by one, and saves each verdict at once.

use std::collections::{BTreeMap, HashMap};
use std::io::{ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};
use console::{Key, Term};
use itertools::Itertools;

use super::card::{card, context};
use super::queue::Question;
use crate::input::verdicts::{FindingVerdict, Ledger};

const PROMPT: &str = "Is the finding right? [y]es [n]o [s]kip [m]ore lines [u]ndo [q]uit ";

#[derive(Clone, Copy)]
enum Answer {
    Judged(bool),
    Skip,
    More,
    Undo,
    Quit,
}

const ANSWERS: [(&str, Answer); 6] = [
    ("yes", Answer::Judged(true)),
    ("no", Answer::Judged(false)),
    ("skip", Answer::Skip),
    ("more", Answer::More),
    ("undo", Answer::Undo),
    ("quit", Answer::Quit),
];

/// A word or its first letter, in any letter case.
fn parse(typed: &str) -> Option<(&'static str, Answer)> {
    let is_meant = |word: &str| {
        [word, &word[..1]]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(typed))
    };
    ANSWERS.into_iter().find(|(word, _)| is_meant(word))
}

pub enum Keyboard {
    /// One key press for each answer.
    Terminal(Term),
    /// One line of stdin for each answer; holds how many were read.
    Lines(usize),
}

impl Keyboard {
    pub fn detect() -> Self {
        let terminal = [Term::stderr(), Term::stdout()]
            .into_iter()
            .find(Term::is_term);
        (terminal.filter(|_| std::io::stdin().is_terminal())).map_or(Self::Lines(0), Self::Terminal)
    }

    /// `None` where the input has ended.
    fn read(&mut self) -> Result<Option<(&'static str, Answer)>> {
        loop {
            match self {
                Self::Terminal(terminal) => match terminal.read_key_raw() {
                    Ok(Key::CtrlC | Key::Char('\u{4}')) => return Ok(None),
                    Ok(Key::Char(key)) if parse(&key.to_string()).is_some() => {
                        return Ok(parse(&key.to_string()));
                    }
                    Ok(_) => {}
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
                    Err(error) => return Err(error).context("cannot read a key"),
                },
                Self::Lines(number) => {
                    let mut line = String::new();
                    *number += 1;
                    let read = std::io::stdin().read_line(&mut line);
                    if read.with_context(|| format!("cannot read line {number} of stdin"))? == 0 {
                        return Ok(None);
                    }
                    let typed = line.trim_start_matches('\u{feff}').trim();
                    if !typed.is_empty() {
                        return parse(typed).map(Some).with_context(|| {
                            format!(
                                "line {number} of stdin: {typed:?} is not y, n, s, m, u or q; \
                                 the verdicts before it are saved"
                            )
                        });
                    }
                }
            }
        }
    }
}

/// Returns how many verdicts were saved.
pub fn conduct(
    questions: &[Question],
    ledger: &mut Ledger,
    by: Option<&str>,
    mut keyboard: Keyboard,
    screen: &mut dyn Write,
) -> Result<usize> {
    let mut open = Open::new(questions);
    // Each answer so far is a verdict or, where it is `None`, a skip.
    let mut history: Vec<Option<Vec<FindingVerdict>>> = Vec::new();
    let mut is_shown = false;
    while let Some(question) = open.front() {
        if !std::mem::replace(&mut is_shown, true) {
            let answered = history.len();
            write!(
                screen,
                "{}",
                card(question, answered + 1, answered + open.len())
            )?;
        }
        write!(screen, "{PROMPT}")?;
        screen.flush()?;
        let (word, answer) = keyboard.read()?.unwrap_or(("", Answer::Quit));
        writeln!(screen, "{word}\n")?;
        is_shown = matches!(answer, Answer::More);
        match answer {
            Answer::Judged(right) => {
                let verdict = question.verdicts(right, by);
                ledger.add(&verdict)?;
                history.push(Some(verdict));
            }
            Answer::Skip => history.push(None),
            Answer::More => writeln!(screen, "{}", context(question).trim_start())?,
            Answer::Undo => {
                if let Some(Some(_)) = history.pop() {
                    ledger.take_back()?;
                }
                open = Open::new(questions);
                history
                    .iter()
                    .for_each(|answer| open.settle(answer.as_deref()));
            }
            Answer::Quit => break,
        }
        if let (Answer::Judged(_) | Answer::Skip, Some(last)) = (answer, history.last()) {
            open.settle(last.as_deref());
        }
    }
    Ok(history.iter().flatten().count())
}

/// The questions that are left, by their place in the order.
struct Open<'a> {
    questions: BTreeMap<usize, Question<'a>>,
    /// Those that a verdict on a file may settle.
    by_file: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Open<'a> {
    fn new(questions: &[Question<'a>]) -> Self {
        let filed = (questions.iter().enumerate())
            .flat_map(|(at, question)| question.files().into_iter().map(move |file| (file, at)));
        Self {
            by_file: filed.into_group_map(),
            questions: questions.iter().cloned().enumerate().collect(),
        }
    }

    fn front(&self) -> Option<&Question<'a>> {
        self.questions.values().next()
    }

    fn len(&self) -> usize {
        self.questions.len()
    }

    /// Takes the answer to the first question, which is `None` for a skip.
    fn settle(&mut self, answer: Option<&[FindingVerdict]>) {
        let (Some([verdict]), Some(Question::Occurrences(_))) = (answer, self.front()) else {
            // The faults of a pool are distinct, so an answer settles its own and no other.
            self.questions.pop_first();
            return;
        };
        for at in self.by_file.get(&*verdict.at.file).into_iter().flatten() {
            if (self.questions.get_mut(at)).is_some_and(|it| !it.stays_open_after(verdict)) {
                self.questions.remove(at);
            }
        }
    }
}
