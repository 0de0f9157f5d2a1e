//! Days in a price file, all in UTC.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "String")]
pub struct Day(Date);

impl Day {
    pub fn today() -> Self {
        Self::of(Timestamp::now())
    }

    /// `ms` counts from 1970.
    pub fn at_ms(ms: u64) -> Self {
        Self::of(Timestamp::from_millisecond(ms.cast_signed()).unwrap_or(Timestamp::MAX))
    }

    fn of(time: Timestamp) -> Self {
        Self(TimeZone::UTC.to_datetime(time).date())
    }

    pub fn days_until(self, later: Self) -> i64 {
        self.0.duration_until(later.0).as_hours() / 24
    }
}

/// A string or a TOML date.
impl TryFrom<toml::Value> for Day {
    type Error = String;

    fn try_from(date: toml::Value) -> Result<Self, String> {
        let written = date.as_str().map_or_else(|| date.to_string(), Into::into);
        (written.parse().map(Self))
            .map_err(|_| format!("date {written:?} is not of the form YYYY-MM-DD"))
    }
}

impl From<Day> for String {
    fn from(day: Day) -> Self {
        day.to_string()
    }
}

impl std::fmt::Display for Day {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}
