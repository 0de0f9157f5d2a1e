//! Takes literal settings from a configuration that is a program, without running it.

use crate::input::corpus::syntax::pattern;

const STRING: &str = r#"'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`[^`]*`"#;
/// Bounds the work on a file that repeats an opening without closing it.
const MAX_BLOCKS: usize = 100;

/// JavaScript or TypeScript without its comments.
pub fn without_comments(code: &str) -> String {
    let pieces = pattern(&format!(r"({STRING})|//.*|(?s:/\*.*?\*/)"));
    pieces.replace_all(code, "$1").into_owned()
}

/// Python or Ruby without the lines that are comments.
pub fn without_comment_lines(code: &str) -> String {
    pattern(r"(?m)^[ \t]*#.*")
        .replace_all(code, "")
        .into_owned()
}

/// Every match of a pattern, as its first group that took part.
pub fn all<'a>(code: &'a str, source: &str) -> Vec<&'a str> {
    let pattern = pattern(source);
    let found = pattern.captures_iter(code);
    found
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
        .collect()
}

/// The first string that is given to `key`, with `:`, `=` or `,`.
pub fn string<'a>(code: &'a str, key: &str) -> Option<&'a str> {
    let source = format!(r#"(?-u:\b){key}['"]? *[:=,][ \n]*['"`]([^'"`$\n]*)['"`]"#);
    all(code, &source).first().copied()
}

pub fn strings(code: &str) -> Vec<&str> {
    all(code, r#"'([^'\n]*)'|"([^"\n]*)""#)
}

/// What stands between the brackets that each match of `opening` ends by opening.
pub fn blocks<'a>(code: &'a str, opening: &str) -> Vec<&'a str> {
    let pieces = pattern(&format!(r"{STRING}|[\[\]{{}}]"));
    let block = |start: usize| {
        let mut depth = 1;
        let closing = pieces.find_iter(&code[start..]).find(|piece| {
            match piece.as_str() {
                "[" | "{" => depth += 1,
                "]" | "}" => depth -= 1,
                _ => {}
            }
            depth == 0
        });
        Some(&code[start..start + closing?.start()])
    };
    let opening = pattern(opening);
    let found = opening.find_iter(code).take(MAX_BLOCKS);
    found.filter_map(|found| block(found.end())).collect()
}
