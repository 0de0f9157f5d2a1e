//! A report as titled tables, which the terminal, Markdown and HTML each lay out in their own way.

use crate::base::text::printable;
use crate::scoring::analysis::Answer;

pub struct Table<C = Cell> {
    pub title: String,
    /// How to read it. May be empty.
    pub legend: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<C>>,
    /// How many leading columns hold words; the rest hold figures.
    pub word_columns: usize,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
    pub opens: Option<Detail>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Mixed,
    Bad,
}

impl From<Answer> for Tone {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Pays => Self::Good,
            Answer::Undecided => Self::Mixed,
            Answer::DoesNotPay => Self::Bad,
        }
    }
}

/// What lies behind a cell. Numbers are indices into the scored trials and their lists.
#[derive(Clone)]
pub enum Detail {
    /// What an arm made of one defect, in each `(trial, defect)` where it occurs.
    Defect {
        arm: usize,
        occurrences: Vec<(usize, usize)>,
    },
    Finding {
        trial: usize,
        arm: usize,
        raised: usize,
    },
    Transcript {
        agent: String,
    },
}

impl<T: ToString> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            text: one_line(&text.to_string()),
            ..Self::default()
        }
    }
}

impl Cell {
    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn opening(self, detail: Detail) -> Self {
        Self {
            opens: Some(detail),
            ..self
        }
    }
}

impl Table {
    pub fn new(
        title: &str,
        words: &[&str],
        figures: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let figures = figures.into_iter().map(|name| one_line(name.as_ref()));
        Self {
            title: title.to_owned(),
            legend: String::new(),
            header: words
                .iter()
                .map(|&name| name.to_owned())
                .chain(figures)
                .collect(),
            rows: Vec::new(),
            word_columns: words.len(),
        }
    }

    pub fn with_legend(mut self, legend: &str) -> Self {
        self.legend = legend.to_owned();
        self
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = impl Into<Cell>>) {
        self.rows.push(row.into_iter().map(Into::into).collect());
    }

    /// Takes the first `most` of `rows`, and says how many that leaves out.
    pub fn fill<T>(&mut self, rows: Vec<T>, most: usize, cells: impl Fn(T) -> Vec<Cell>) {
        if rows.len() > most {
            self.legend += &format!(" These are the first {most} of {} rows.", rows.len());
        }
        self.rows.extend(rows.into_iter().take(most).map(cells));
    }

    /// Drops a column in which no row has anything to say.
    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column].text.is_empty()) {
                self.header.remove(column);
                self.word_columns -= usize::from(column < self.word_columns);
                for row in &mut self.rows {
                    row.remove(column);
                }
            }
        }
        self
    }
}

/// Untrusted text that can neither drive a terminal nor start a line of its own.
pub fn one_line(text: &str) -> String {
    printable(&text.replace(['\n', '\t'], " "))
}

/// Keeps the end, where paths and the models of one family tend to differ.
pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().count() {
        length if length <= most => text.to_owned(),
        length => std::iter::once('…')
            .chain(text.chars().skip(length + 1 - most))
            .collect(),
    }
}
