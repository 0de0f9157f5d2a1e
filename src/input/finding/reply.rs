//! Finds the one JSON object that a reply gives as its answer: never a draft, nor one of several.

use std::collections::HashSet;
use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

const THINKING_TAGS: &str = "think|thinking|thought|reasoning|scratchpad|seed:think";

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

static THINKING_STARTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i-u:<(?:{THINKING_TAGS})>|\[think\]|<\|channel\|?>(?:analysis|thought))|◁think▷"
    ))
});
static THINKING_ENDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?i-u:</(?:{THINKING_TAGS})>|\[/think\]|<channel\|>|<\|channel\|>final<\|message\|>)|◁/think▷"
    ))
});
static OBJECT_STARTS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\{\s*""#));
static FENCED_OBJECT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)```(?:json)?\s*\{"));
static QUOTED_KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["']([A-Za-z_]+)["']\s*:"#));
static DECLINING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:can ?not|(?:can|won|couldn|didn|wasn)['’]t|(?:will|could|did|shall|must) not|not able|unable|refus\w+|declin\w+|sorry|apologi\w+|failed to|no access)\b",
    )
});

/// The object of a reply, and the words on either side of it. Thinking is no part of either.
pub(super) struct Answer<'a> {
    pub object: Value,
    pub before: &'a str,
    pub after: &'a str,
}

/// The JSON object in a reply, which may follow thinking and stand in a code fence or between
/// sentences. The error completes "the reply was not accepted:".
pub fn parse_object(reply: &str) -> Result<Value, String> {
    let answer = Answer::of(reply)?;
    if answer.is_inside_a_sentence() && answer.words().into_iter().any(declines) {
        return Err("it only mentions a JSON object, in a sentence that declines".to_owned());
    }
    Ok(answer.object)
}

/// The entries of a reply whose object holds the list `name`.
pub fn parse_list(reply: &str, name: &str) -> Result<Vec<Value>, String> {
    let object = parse_object(reply)?;
    (object[name].as_array().cloned()).ok_or_else(|| format!("it has no `{name}` list"))
}

/// Whether `words` may say that the work was not done. It knows English only.
pub(super) fn declines(words: &str) -> bool {
    DECLINING.is_match(words)
}

impl<'a> Answer<'a> {
    pub fn of(reply: &'a str) -> Result<Self, String> {
        let text = after_thinking(reply).ok_or("its thinking never ends, so it has no answer")?;
        if serde_json::from_str::<Vec<de::IgnoredAny>>(text).is_ok() {
            return Err("it is a JSON list, not an object".to_owned());
        }
        let start = start_of_object(text).ok_or("it holds no JSON object")?;
        let lines_before = reply[..reply.len() - text.len() + start].matches('\n');
        let (object, length) = leading_value(&text[start..], lines_before.count())?;
        let answer = Self {
            object,
            before: &text[..start],
            after: &text[start + length..],
        };
        for words in answer.words() {
            if THINKING_STARTS.is_match(words) || THINKING_ENDS.is_match(words) {
                return Err("its thinking cannot be told from its answer".to_owned());
            }
            let mut keys = QUOTED_KEY.captures_iter(words);
            if let Some(key) = keys.find(|key| answer.object.get(&key[1]).is_some()) {
                return Err(format!("it gives `{}` more than once", &key[1]));
            }
        }
        Ok(answer)
    }

    pub fn words(&self) -> [&'a str; 2] {
        [self.before, self.after]
    }

    /// As opposed to on lines of its own, or after a sentence that has ended.
    pub fn is_inside_a_sentence(&self) -> bool {
        let lead = self.before.rsplit('\n').next().unwrap_or_default();
        let lead = lead.trim_end().trim_end_matches("```json");
        let lead = lead.trim_end_matches(['`', ' ']);
        let tail = self.after.split('\n').next().unwrap_or_default();
        !(lead.trim().is_empty() || lead.ends_with([':', '.', '!']))
            || tail.contains(char::is_alphanumeric)
    }
}

/// What follows a reply's thinking. `None` if that never ends.
pub(super) fn after_thinking(reply: &str) -> Option<&str> {
    let starts_thinking = |text: &str| {
        let tag = THINKING_STARTS.find(text.trim_start());
        tag.is_some_and(|tag| tag.start() == 0)
    };
    if !starts_thinking(reply) {
        // A chat template may write the opening tag itself, as the end of the prompt.
        let end = sure_end_of_thinking(reply);
        let end = end.filter(|&end| !THINKING_STARTS.is_match(&reply[..end]));
        return Some(&reply[end.unwrap_or(0)..]);
    }
    let end = sure_end_of_thinking(reply).or_else(|| Some(THINKING_ENDS.find(reply)?.end()))?;
    Some(&reply[end..])
}

/// The end of the first closing tag that is followed as no quote of one in a JSON string can be.
fn sure_end_of_thinking(text: &str) -> Option<usize> {
    let mut ends = THINKING_ENDS.find_iter(text).map(|tag| tag.end());
    ends.find(|&end| {
        let rest = text[end..].trim_start_matches([' ', '\r']);
        let sequels = ["\n", "{\"", "{\n", "```\n", "```json\n"];
        rest.is_empty() || sequels.iter().any(|sequel| rest.starts_with(sequel))
    })
}

/// Sentences around a fence may have braces of their own, as when they quote a shell command.
fn start_of_object(text: &str) -> Option<usize> {
    let first = || (OBJECT_STARTS.find(text).map(|it| it.start())).or_else(|| text.find('{'));
    let opens_a_line = |at: usize| text[..at].trim_end_matches(' ').ends_with('\n') || at == 0;
    let fences = FENCED_OBJECT.find_iter(text);
    match fences.filter(|it| opens_a_line(it.start())).exactly_one() {
        Ok(fence) => Some(fence.end() - 1),
        Err(_) => first(),
    }
}

/// The JSON value that `text` starts with, and its length.
pub(super) fn leading_value(text: &str, lines_before: usize) -> Result<(Value, usize), String> {
    // Leading blank lines keep the parser's line numbers true to the whole reply.
    let padded = "\n".repeat(lines_before) + text;
    let mut values = serde_json::Deserializer::from_str(&padded).into_iter::<Value>();
    let value = values.next().ok_or("it holds no JSON object")?;
    let value = value.map_err(|error| format!("it is not valid JSON: {error}"))?;
    let end = values.byte_offset();
    serde_json::from_str::<DistinctKeys>(&padded[..end]).map_err(|error| error.to_string())?;
    Ok((value, end - lines_before))
}

/// Any JSON in which no object has a key twice. `Value` would keep the last and drop the rest.
struct DistinctKeys;

impl<'de> Deserialize<'de> for DistinctKeys {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($kind:ty)?)),+) => {
        $(fn $visit<E>(self $(, _: $kind)?) -> Result<Self, E> {
            Ok(self)
        })+
    };
}

impl<'de> Visitor<'de> for DistinctKeys {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept! { visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str) }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some((key, Self)) = fields.next_entry::<String, Self>()? {
            if let Some(key) = seen.replace(key) {
                return Err(de::Error::custom(format!(
                    "it gives `{key}` more than once"
                )));
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const DRAFT: &str = r#"{"verdict": "draft"}"#;
    const ANSWER: &str = r#"{"verdict": "final"}"#;

    fn read(shape: &str) -> Result<Value, String> {
        parse_object(&shape.replace("DRAFT", DRAFT).replace("ANSWER", ANSWER))
    }

    #[test]
    fn the_answer_is_read_and_never_a_draft() {
        for shape in [
            "ANSWER",
            "Here it is ANSWER, as asked.",
            "It runs `awk '{print}'` on {\"a\": 1}:\r\n```JSON\r\nANSWER\r\n```\r\nI cannot say more.",
            "<think>\n```json\nDRAFT\n```\n</think>\n\nANSWER",
            "<think>The note says `</think>`. DRAFT</think>ANSWER",
            "\n<THINKING>DRAFT</THINKING>So:\n```\nANSWER\n```",
            "Perhaps DRAFT.\n</think>\nANSWER",
            "[THINK]DRAFT[/THINK]ANSWER",
            "<thought>DRAFT</thought>```json\nANSWER\n```",
            "◁think▷DRAFT◁/think▷ANSWER",
            "<|channel|>analysis<|message|>DRAFT<|end|><|channel|>final<|message|>ANSWER",
        ] {
            assert_eq!(read(shape), Ok(json!({"verdict": "final"})), "{shape}");
        }
    }

    #[test]
    fn a_reply_whose_answer_is_in_doubt_is_refused_with_the_reason() {
        for (shape, reason) in [
            ("<think>\n```json\nDRAFT\n```", "never ends"),
            ("<think>DRAFT</think>", "no JSON object"),
            ("<think>DRAFT</think>\nAll is well.", "no JSON object"),
            ("Well. <think>DRAFT</think>", "cannot be told"),
            ("ANSWER\n<think>Or else not.</think>\n", "cannot be told"),
            ("DRAFT\nANSWER", "`verdict` more than once"),
            ("{'verdict': 1}\n```json\nANSWER\n```", "more than once"),
            (r#"{"a": [{"b": 1, "b": 2}]}"#, "`b` more than once"),
            ("I cannot judge this. I will not reply ANSWER", "declines"),
            ("[ANSWER]", "a JSON list"),
            ("<think>\n</think>\n{\"a\": 1,}", "trailing comma at line 3"),
            (&"{\"a\":".repeat(9_999), "recursion limit"),
        ] {
            let error = read(shape).unwrap_err();
            assert!(error.contains(reason), "{shape}: {error}");
        }
    }

    #[test]
    fn tags_and_fences_that_an_answer_quotes_are_only_text() {
        for quote in [
            "<think>",
            "a </think> b",
            "</think>\n{\"",
            "\n```json\n{}\n```",
        ] {
            let object = json!({"quote": quote});
            for shape in ["@", "```json\n@\n```", "<think>Hm.</think>\n@"] {
                let reply = shape.replace('@', &object.to_string());
                assert_eq!(parse_object(&reply).as_ref(), Ok(&object), "{reply}");
            }
        }
    }
}
