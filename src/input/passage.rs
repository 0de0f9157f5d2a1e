//! A place in a corpus that is known by its words, so that it is found again when lines move.

use serde::{Deserialize, Serialize};

use super::finding::{Finding, Quotes};
use crate::input::corpus::Corpus;

/// A shorter quote could be found in any file, and so shows nothing.
const MIN_EVIDENCE_CHARS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Passage {
    pub file: String,
    /// Only decides between occurrences of the quote.
    #[serde(default)]
    pub line: u32,
    pub quote: String,
}

impl Passage {
    /// A quote that the file repeats is widened to its line.
    pub fn of(finding: &Finding, corpus: &Corpus) -> Self {
        let text = squeezed(corpus.text(&finding.file).unwrap_or_default());
        let is_repeated = text.matches(&squeezed(&finding.quote)).nth(1).is_some();
        Self::of_line(corpus, &finding.file, finding.line)
            .filter(|line| is_repeated && line.quote.len() > finding.quote.len())
            .unwrap_or_else(|| Self {
                file: finding.file.clone(),
                line: finding.line,
                quote: finding.quote.clone(),
            })
    }

    /// `None` for a line that is blank or absent.
    pub fn of_line(corpus: &Corpus, file: &str, line: u32) -> Option<Self> {
        let quote = source_line(corpus, file, line).trim();
        (!quote.is_empty()).then(|| Self {
            file: file.to_owned(),
            line,
            quote: quote.to_owned(),
        })
    }

    /// The `file` and `quote` of an entry in an agent's reply. The error is why it is bounced.
    pub fn quoted_in(entry: &serde_json::Value, quotes: &mut Quotes) -> Result<Self, String> {
        let [file, quote] = ["file", "quote"].map(|name| entry[name].as_str().unwrap_or_default());
        if quote.trim().chars().count() < MIN_EVIDENCE_CHARS {
            return Err(format!("quote at least {MIN_EVIDENCE_CHARS} characters"));
        }
        let line = quotes
            .locate(file, 1, quote)
            .ok_or("the quote is not in that file")?;
        Ok(Self {
            file: file.to_owned(),
            line,
            quote: quote.to_owned(),
        })
    }

    /// The line on which it stands now.
    pub fn locate(&self, quotes: &mut Quotes) -> Option<u32> {
        // `lint` quotes a blank file by its name.
        let blank_file = (self.quote == self.file).then_some(self.line);
        (quotes.locate(&self.file, self.line, &self.quote)).or(blank_file)
    }
}

/// Whether `quote` is a part of `whole`, white space and a closing stop aside.
pub fn is_within(quote: &str, whole: &str) -> bool {
    squeezed(whole).contains(squeezed(quote).trim_end_matches(['.', ',', ';']))
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Empty where there is no such line.
pub fn source_line<'a>(corpus: &'a Corpus, file: &str, line: u32) -> &'a str {
    let rest = corpus.text_from_line(file, line).unwrap_or_default();
    rest.lines().next().unwrap_or_default()
}
