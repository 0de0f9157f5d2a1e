//! A site: one edit that a planter could make, with the text that would give it away.

use super::note::{Note, Said, Span};
use crate::input::key::Place;

#[derive(Clone, Debug)]
pub struct Site {
    pub rule: String,
    pub also: Vec<String>,
    /// What is wrong after the edit, for the key.
    pub note: String,
    pub file: String,
    /// Replacements in `file`, in order and apart.
    pub changes: Vec<(Span, String)>,
    /// Where an auditor may fairly report it, in lines before any edit.
    pub at: Vec<Place>,
    /// What says otherwise. No other defect may touch it.
    pub evidence: Vec<Place>,
}

impl Site {
    /// An edit that is reported where it is made.
    pub fn new(rule: &str, note: &Note, span: Span, with: impl Into<String>) -> Self {
        let with = with.into();
        let old = note.text[span.clone()].trim();
        Self {
            rule: rule.to_owned(),
            also: Vec::new(),
            note: match with.trim() {
                "" => format!("“{old}” was removed."),
                new if old.is_empty() => format!("“{new}” was added."),
                new => format!("“{old}” became “{new}”."),
            },
            file: note.path.to_owned(),
            at: vec![note.place(&span)],
            changes: vec![(span, with)],
            evidence: Vec::new(),
        }
    }

    /// No edit: a note that is clean, and already looks as the planter's defects will.
    pub fn look_alike(rule: &str, note: &Note) -> Self {
        Self {
            changes: Vec::new(),
            ..Self::new(rule, note, 0..0, "").reported_at([note.whole()])
        }
    }

    pub fn is_edit(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Replaces a part of a sentence, if that part may be edited.
    pub fn reword(rule: &str, said: Said, part: &Span, with: impl Into<String>) -> Option<Self> {
        let span = said.note.editable(said.sentence, part)?;
        Some(Self::new(rule, said.note, span, with).reported_at([said.place()]))
    }

    pub fn reported_at(mut self, places: impl IntoIterator<Item = Place>) -> Self {
        self.at = places.into_iter().collect();
        self
    }

    /// Evidence that is right, and so no place to report.
    pub fn shown_by(mut self, places: impl IntoIterator<Item = Place>) -> Self {
        self.evidence.extend(places);
        self
    }

    /// Evidence that a reader could as well take for the wrong side.
    pub fn against(mut self, places: impl IntoIterator<Item = Place>) -> Self {
        for place in places {
            self.at.push(place.clone());
            self.evidence.push(place);
        }
        self
    }

    pub fn also(mut self, rules: &[&str]) -> Self {
        self.also
            .extend(rules.iter().map(|rule| (*rule).to_owned()));
        self
    }

    pub fn because(mut self, reason: impl AsRef<str>) -> Self {
        self.note = format!("{} {}", self.note, reason.as_ref())
            .trim()
            .to_owned();
        self
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.at.iter().chain(&self.evidence)
    }

    /// Every file that must be present for the defect to be seen.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.file).chain(self.places().map(|place| &*place.file))
    }

    /// Whether one could hide the other, or be taken for it.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let touches = |a: &Self, b: &Self| {
            let mut edited =
                a.at.iter()
                    .chain(a.evidence.iter().filter(|p| p.file == a.file));
            edited.any(|mine| b.places().any(|theirs| overlap(mine, theirs)))
        };
        self.file == other.file || touches(self, other) || touches(other, self)
    }

    pub fn apply(&self, text: &str) -> String {
        replaced(text, &self.changes)
    }

    /// Where a line of the edited file's old `text` is after the edit.
    pub fn moved_line(&self, text: &str, line: u32) -> u32 {
        let line_ends = |text: &str| text.matches('\n').count() as u32;
        let mut moved = line;
        for (span, with) in &self.changes {
            let first = line_ends(&text[..span.start]) + 1;
            let starts_line = span.start == 0 || text[..span.start].ends_with('\n');
            if line > first || (line == first && span.is_empty() && starts_line) {
                moved += line_ends(with);
                moved -= line_ends(&text[span.clone()]).min(line - first);
            }
        }
        moved
    }
}

/// Takes changes in order, and passes over one that lies within another.
pub fn replaced(text: &str, changes: &[(Span, String)]) -> String {
    let (mut edited, mut done) = (String::new(), 0);
    for (span, with) in changes {
        if span.start >= done {
            edited.extend([&text[done..span.start], with]);
            done = span.end;
        }
    }
    edited + &text[done..]
}

pub fn overlap(a: &Place, b: &Place) -> bool {
    let lines = a.lines.zip(b.lines);
    a.file == b.file && lines.is_none_or(|(a, b)| a[0] <= b[1] && b[0] <= a[1])
}
