//! The embedded phrase books, and the small template language that they are written in.
//!
//! `{name}` is a variable, `{@pool}` a phrase from another pool and `[a|b]` a choice.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::random::Random;

/// Two names for one thing. Notes in different voices share no wording for it.
pub type Voices = [String; 2];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Area {
    pub system: String,
    /// Lower is better in every metric.
    pub metrics: Vec<Metric>,
    pub comparisons: Vec<[Voices; 2]>,
    pub loads: Vec<Voices>,
    pub causes: Vec<String>,
    pub background: Vec<String>,
    pub questions: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Metric {
    pub names: Voices,
    pub units: [String; 2],
}

/// Where the truth about a detail is written down.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    /// The experiment's table.
    Table,
    /// The description that every series has.
    Setup,
    /// A sentence added to that description.
    Series,
    /// The raw text of a cited paper.
    Paper,
}

/// Something that a finding note mentions in passing, and the rule broken if it is wrong.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Detail {
    pub rule: String,
    pub record: Record,
    /// It bears on no scope, confidence or conflict, so any note may mention it.
    #[serde(default)]
    pub neutral: bool,
    /// It quotes a figure from the table.
    #[serde(default)]
    pub figure: bool,
    #[serde(default)]
    pub also: Vec<String>,
    #[serde(default)]
    pub value: String,
    pub claims: Vec<String>,
    pub facts: Vec<String>,
    /// Facts that refute the claim. Without any, a wrong claim has a wrong value.
    #[serde(default)]
    pub denials: Vec<String>,
}

#[derive(Deserialize)]
struct Areas {
    area: Vec<Area>,
}

#[derive(Deserialize)]
struct Details {
    detail: Vec<Detail>,
}

fn parse<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the embedded wording is valid")
}

pub static AREAS: LazyLock<Vec<Area>> =
    LazyLock::new(|| parse::<Areas>(include_str!("wording/areas.toml")).area);

pub static DETAILS: LazyLock<Vec<Detail>> =
    LazyLock::new(|| parse::<Details>(include_str!("wording/details.toml")).detail);

static POOLS: LazyLock<BTreeMap<String, Vec<String>>> = LazyLock::new(|| {
    [
        include_str!("wording/names.toml"),
        include_str!("wording/findings.toml"),
        include_str!("wording/experiments.toml"),
        include_str!("wording/sources.toml"),
    ]
    .into_iter()
    .flat_map(parse::<BTreeMap<String, Vec<String>>>)
    .collect()
});

pub fn pool(name: &str) -> &'static [String] {
    &POOLS[name]
}

/// Seeded choices of words and numbers.
pub struct Pen {
    random: Random,
    variables: BTreeMap<&'static str, String>,
}

impl Pen {
    pub fn new(seed: u64, label: &str) -> Self {
        Self {
            random: Random::new(seed, label),
            variables: BTreeMap::new(),
        }
    }

    pub fn set(&mut self, name: &'static str, value: impl ToString) -> &mut Self {
        self.variables.insert(name, value.to_string());
        self
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.random.below(bound)
    }

    /// Uniform from `low` to `high`, both included.
    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below((high - low + 1) as usize) as u32
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    pub fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        self.random.shuffle(&mut items);
        items
    }

    /// A sentence from the named pool.
    pub fn say(&mut self, name: &str) -> String {
        self.sentence(pool(name))
    }

    pub fn sentence(&mut self, templates: &[String]) -> String {
        let template = self.pick(templates);
        capitalised(self.fill(template))
    }

    /// A sentence that may open with a few words of transition.
    pub fn remark(&mut self, templates: &[String]) -> String {
        let template = self.pick(templates);
        capitalised(self.fill("{@connector}") + &self.fill(template))
    }

    /// A question from the area that somebody raised on the side.
    pub fn aside(&mut self, area: &Area) -> String {
        let question = self.pick(&area.questions);
        let question = self.fill(question);
        self.set("question", question).say("aside")
    }

    /// `count` sentences, each from a different template.
    pub fn several(&mut self, templates: &[String], count: usize) -> Vec<String> {
        let chosen = self.shuffled(templates).into_iter().take(count);
        chosen.map(|text| capitalised(self.fill(text))).collect()
    }

    pub fn fill(&mut self, template: &str) -> String {
        let mut text = String::new();
        let mut rest = template;
        while let Some(start) = rest.find(['{', '[']) {
            text.push_str(&rest[..start]);
            let is_choice = rest[start..].starts_with('[');
            let (inside, after) = rest[start + 1..]
                .split_once(if is_choice { ']' } else { '}' })
                .expect("brackets in the embedded wording are closed");
            if is_choice {
                let choices: Vec<&str> = inside.split('|').collect();
                let choice = *self.pick(&choices);
                text.push_str(&self.fill(choice));
            } else if let Some(name) = inside.strip_prefix('@') {
                let phrase = self.pick(pool(name));
                text.push_str(&self.fill(phrase));
            } else {
                text.push_str(&self.variables[inside]);
            }
            rest = after;
        }
        text + rest
    }
}

fn capitalised(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// Shows a count of tenths as a decimal.
pub fn tenths(count: u32) -> String {
    format!("{}.{}", count / 10, count % 10)
}
