//! How far back to look.

use std::str::FromStr;

const MOST_DAYS: u32 = 3_650;

#[derive(Clone, Copy)]
pub struct Period {
    pub days: u32,
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let (number, days_each) = match text.strip_suffix('w') {
            Some(weeks) => (weeks, 7),
            None => (text.strip_suffix('d').unwrap_or(&text), 1),
        };
        let days = number
            .parse::<u32>()
            .ok()
            .and_then(|it| it.checked_mul(days_each));
        (days.filter(|days| (1..=MOST_DAYS).contains(days)))
            .map(|days| Self { days })
            .ok_or("expected days or weeks, such as 90d or 12w, up to ten years")
    }
}
