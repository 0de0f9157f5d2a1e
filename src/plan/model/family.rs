//! What a model's name tells of it, whichever provider or gateway serves it.

use std::sync::LazyLock;

use regex::Regex;

/// Major and minor.
type Version = (u32, u32);

/// A name without a version, such as `claude-latest`, is taken for the newest.
const NEWEST: Version = (u32::MAX, 0);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Claude(Version),
    Gpt(Version),
    Gemini,
    /// An open model, or a gateway's own name for any model.
    Unknown,
}

impl Family {
    /// `model` may start with a provider, and with a gateway's name for the maker.
    pub fn of(model: &str) -> Self {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            let name =
                r"^(?:[a-z]+\.)*(claude|gpt|gemini)-(?:[a-z]+-)?(?:([0-9])(?:[-.]([0-9]))?\b)?";
            Regex::new(name).expect("a fixed pattern")
        });
        let name = model.rsplit('/').next().unwrap_or(model).to_lowercase();
        let Some(parts) = NAME.captures(&name) else {
            return match model.starts_with("claude-code/") {
                true => Self::Claude(NEWEST),
                false => Self::Unknown,
            };
        };
        let number = |part| parts.get(part).and_then(|it| it.as_str().parse().ok());
        let version = number(2).map(|major| (major, number(3).unwrap_or(0)));
        match (&parts[1], version) {
            ("claude", _) => Self::Claude(version.unwrap_or(NEWEST)),
            ("gpt", Some(version)) => Self::Gpt(version),
            ("gpt", None) if name.contains("gpt-4o") => Self::Gpt((4, 0)),
            ("gemini", _) => Self::Gemini,
            _ => Self::Unknown,
        }
    }

    /// It caches a prefix only where `prompt_cache_breakpoint` marks one.
    pub fn has_cache_breakpoints(self) -> bool {
        matches!(self, Self::Gpt(version) if version >= (5, 6))
    }

    /// It thinks within a number of tokens, and refuses adaptive thinking and `effort`.
    pub fn needs_thinking_budget(self) -> bool {
        matches!(self, Self::Claude(version) if version < (4, 6))
    }
}

#[cfg(test)]
mod tests {
    use super::Family::{Claude, Gemini, Gpt, Unknown};
    use super::*;

    #[test]
    fn a_family_is_known_under_any_gateways_spelling() {
        for (model, family) in [
            ("anthropic/claude-haiku-4-5-20251001", Claude((4, 5))),
            ("anthropic/claude-sonnet-4-20250514", Claude((4, 0))),
            ("compat/anthropic/claude-sonnet-5.6:beta", Claude((5, 6))),
            ("compat/us.anthropic.claude-opus-4-7-v1", Claude((4, 7))),
            ("claude-code/sonnet", Claude(NEWEST)),
            ("compat/openai/GPT-6.2-sol", Gpt((6, 2))),
            ("openai/gpt-6-luna", Gpt((6, 0))),
            ("openai/gpt-4o-mini", Gpt((4, 0))),
            ("compat/google/gemini-3.8-flash", Gemini),
            ("ollama/gpt-oss:20b", Unknown),
            ("compat/gpt-oss-120b", Unknown),
            ("ollama/qwen3-claude-4.6-distilled", Unknown),
        ] {
            assert_eq!(Family::of(model), family, "{model}");
        }
    }
}
