//! The terms that a text is searched by. No language is assumed.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A word is known by its first letters, which joins most inflections in most alphabets.
const STEM_LETTERS: usize = 5;

#[derive(Default)]
pub struct Words;

impl bm25::Tokenizer for Words {
    fn tokenize(&self, text: &str) -> Vec<String> {
        let folded = match text.is_ascii() {
            true => text.to_ascii_lowercase(),
            false => text.nfkc().collect::<String>().to_lowercase(),
        };
        let is_letter = |c: char| c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
        let (mut terms, mut letters) = (Vec::new(), Vec::new());
        for word in folded.split(|c| !is_letter(c)) {
            letters.clear();
            letters.extend(word.chars());
            for run in letters.chunk_by(|&a, &b| is_unspaced(a) == is_unspaced(b)) {
                if is_unspaced(run[0]) {
                    terms.extend(run.windows(run.len().min(2)).map(String::from_iter));
                } else {
                    terms.push(stem(run).iter().collect());
                }
            }
        }
        terms
    }
}

/// A number or a code keeps its end, which is what tells it from others.
fn stem(word: &[char]) -> &[char] {
    match word.iter().any(|c| c.is_numeric()) {
        true => word,
        false => &word[..word.len().min(STEM_LETTERS)],
    }
}

/// Scripts that put no space after a word, or before its endings, are searched by pairs of letters.
fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{0e00}'..='\u{109f}' // Thai, Lao, Tibetan, Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{9fff}' // kana, Han
        | '\u{ac00}'..='\u{d7af}' // Hangul
        | '\u{20000}'..='\u{3ffff}' // more Han
    )
}
