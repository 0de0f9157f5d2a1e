//! Texts that a check's search pattern would match.

use itertools::Itertools;
use regex_syntax::hir::{Class, Hir, HirKind};

const MAX_EXAMPLES: usize = 8;
const MAX_EXAMPLE_BYTES: usize = 256;

/// A text for each alternative of the pattern, and the pattern itself, which may be no regular
/// expression at all.
pub fn examples(pattern: &str) -> Vec<String> {
    // Plain `grep` writes its operators with a backslash.
    let operators = ["|", "{", "}"].iter();
    let extended = operators.fold(pattern.to_owned(), |text, operator| {
        text.replace(&format!(r"\{operator}"), operator)
    });
    let parsed = regex_syntax::parse(&extended).ok();
    let matching = parsed.iter().flat_map(matching);
    matching.chain([pattern.to_owned()]).collect()
}

fn matching(pattern: &Hir) -> Vec<String> {
    let mut texts = match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![String::new()],
        HirKind::Literal(literal) => vec![String::from_utf8_lossy(&literal.0).into_owned()],
        HirKind::Class(class) => member(class).map(String::from).into_iter().collect(),
        HirKind::Capture(group) => matching(&group.sub),
        HirKind::Alternation(choices) => choices.iter().flat_map(matching).collect(),
        HirKind::Repetition(repeated) => {
            let count = (repeated.min as usize).min(MAX_EXAMPLE_BYTES + 1);
            let once = matching(&repeated.sub);
            once.iter().map(|text| text.repeat(count)).collect()
        }
        HirKind::Concat(parts) => parts.iter().fold(vec![String::new()], |starts, part| {
            let pairs = starts.iter().cartesian_product(matching(part));
            let joined = pairs.map(|(start, end)| format!("{start}{end}"));
            let short = joined.filter(|text| text.len() <= MAX_EXAMPLE_BYTES);
            short.take(MAX_EXAMPLES).collect()
        }),
    };
    texts.retain(|text| text.len() <= MAX_EXAMPLE_BYTES);
    texts.truncate(MAX_EXAMPLES);
    texts
}

fn member(class: &Class) -> Option<char> {
    let Class::Unicode(class) = class else {
        return None;
    };
    let holds = |c: &char| class.iter().any(|r| (r.start()..=r.end()).contains(c));
    ['1', 'a'].into_iter().chain(' '..='~').find(holds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn examples_match_their_pattern() {
        for pattern in [r"^\d{4}-[0-9]{2}$", r"\b(ERROR|FATAL): [^ ]+", "a.*b?"] {
            let (regex, texts) = (regex::Regex::new(pattern).unwrap(), examples(pattern));
            let (_itself, made) = texts.split_last().unwrap();
            assert!(!made.is_empty() && made.iter().all(|text| regex.is_match(text)));
        }
        assert_eq!(examples(r"slow\|late"), ["slow", "late", r"slow\|late"]);
        assert_eq!(examples("(unclosed"), ["(unclosed"]);
        assert_eq!(examples("(a{999}){999}"), ["(a{999}){999}"]);
    }
}
