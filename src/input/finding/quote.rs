//! Finding a quote in a file, white space aside.

use std::collections::HashMap;
use std::ops::Range;

use crate::input::corpus::Corpus;

/// A file without its white space, and where each line starts in that.
struct Squeezed {
    text: String,
    line_starts: Vec<usize>,
}

impl Squeezed {
    fn new(source: &str) -> Self {
        let mut text = String::with_capacity(source.len());
        let mut line_starts = Vec::new();
        for line in source.lines() {
            line_starts.push(text.len());
            text.extend(line.split_whitespace());
        }
        Self { text, line_starts }
    }

    fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The last occurrence that starts before `line`, and the first from it on.
    fn around(&self, quote: &str, line: u32) -> impl Iterator<Item = Words> {
        let index = line.saturating_sub(1) as usize;
        let from = self
            .line_starts
            .get(index)
            .copied()
            .unwrap_or(self.text.len());
        let reach = self.text.floor_char_boundary(from + quote.len() - 1);
        let before = self.text[..reach].rfind(quote);
        let after = self.text[from..].find(quote).map(|offset| from + offset);
        let length = quote.len();
        [before, after]
            .into_iter()
            .flatten()
            .map(move |start| Words {
                extent: start..start + length,
                lines: [self.line_at(start), self.line_at(start + length - 1)],
            })
    }
}

/// A run of words in a file.
pub struct Words {
    /// Counted without white space.
    pub extent: Range<usize>,
    pub lines: [u32; 2],
}

impl Words {
    pub fn overlap(&self, other: &Self) -> bool {
        self.extent.start < other.extent.end && other.extent.start < self.extent.end
    }

    fn lines_from(&self, line: u32) -> u32 {
        line.abs_diff(line.clamp(self.lines[0], self.lines[1]))
    }
}

/// Locates quotes in one corpus, preparing each file once.
pub struct Quotes<'a> {
    corpus: &'a Corpus,
    files: HashMap<String, Squeezed>,
}

impl<'a> Quotes<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        Self {
            corpus,
            files: HashMap::new(),
        }
    }

    pub fn corpus(&self) -> &'a Corpus {
        self.corpus
    }

    /// `line` if the quote touches it, else the first line of the nearest occurrence.
    pub fn locate(&mut self, file: &str, line: u32, quote: &str) -> Option<u32> {
        let words = self.words(file, line, quote)?;
        Some(if words.lines_from(line) == 0 {
            line
        } else {
            words.lines[0]
        })
    }

    /// The occurrence of the quote that is nearest to `line`.
    pub fn words(&mut self, file: &str, line: u32, quote: &str) -> Option<Words> {
        let quote: String = quote.split_whitespace().collect();
        let squeezed = self.squeezed(file).filter(|_| !quote.is_empty())?;
        (squeezed.around(&quote, line)).min_by_key(|words| words.lines_from(line))
    }

    /// A gate may quote what is not in the file, such as its name. That stands for the whole line.
    pub fn words_or_line(&mut self, file: &str, line: u32, quote: &str) -> Words {
        self.words(file, line, quote).unwrap_or_else(|| {
            let start_of = |it: &Squeezed, line: u32| {
                it.line_starts
                    .get(line as usize)
                    .map_or(it.text.len(), |&start| start)
            };
            let [start, end] = (self.squeezed(file)).map_or([0, 0], |it| {
                [start_of(it, line.saturating_sub(1)), start_of(it, line)]
            });
            Words {
                extent: start..end.max(start + 1),
                lines: [line, line],
            }
        })
    }

    fn squeezed(&mut self, file: &str) -> Option<&Squeezed> {
        let source = self.corpus.text(file)?;
        Some((self.files.entry(file.to_owned())).or_insert_with(|| Squeezed::new(source)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn locate(text: &str, line: u32, quote: &str) -> Option<u32> {
        let corpus = Corpus::from_texts([("a.md".to_owned(), text.to_owned())]);
        Quotes::new(&corpus).locate("a.md", line, quote)
    }

    #[test]
    fn a_quote_moves_the_line_to_its_nearest_occurrence() {
        let text = "fast\n\nslow\n\n\n\nfast\n";
        let moved = [0, 1, 3, 4, 5, 7, 900].map(|line| locate(text, line, "fast").unwrap());
        assert_eq!(moved, [1, 1, 1, 1, 7, 7, 7]);
    }

    #[test]
    fn a_quote_over_several_lines_keeps_a_line_inside_it() {
        let text = "# Tëst\n\nreads wëre\n  twice as\nfast\n";
        assert_eq!(locate(text, 4, "wëre twice as fast"), Some(4));
        assert_eq!(locate(text, 1, "wëre twice as fast"), Some(3));
    }

    #[test]
    fn other_words_and_blank_quotes_are_not_found() {
        assert_eq!(locate("twice as fast", 1, "twice as slow"), None);
        assert_eq!(locate("twice as fast", 1, " \n"), None);
        assert_eq!(locate("", 1, "fast"), None);
    }
}
