//! Figures as a reader sees them. `~` marks an estimate, and `≥` a sum that lacks some calls.

use itertools::Itertools;

pub const UNKNOWN: &str = "unknown";
pub const NOT_APPLICABLE: &str = "-";

pub fn plural(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        whole(count as f64),
        if count == 1 { "" } else { "s" }
    )
}

/// Rounded, with commas between thousands.
pub fn whole(value: f64) -> String {
    let digits: Vec<char> = format!("{:.0}", value.abs()).chars().collect();
    let groups = digits.rchunks(3).rev().map(String::from_iter).join(",");
    if value.round() < 0.0 {
        format!("-{groups}")
    } else {
        groups
    }
}

/// 37,501 becomes 38,000.
pub fn two_digits(value: f64) -> f64 {
    let unit = 10_f64.powf(value.max(10.0).log10().floor() - 1.0);
    (value / unit).round() * unit
}

/// Only nothing is shown as 0%, and only everything as 100%.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if 0.0 < percent && percent < 1.0 => "<1%".to_owned(),
        percent if 99.0 < percent && percent < 100.0 - 1e-9 => ">99%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

pub fn share(part: usize, of: usize) -> String {
    if of == 0 {
        return NOT_APPLICABLE.to_owned();
    }
    format!("{part}/{of} ({})", percent(part as f64 / of as f64))
}

/// A difference in recall, in signed percentage points.
pub fn points(gain: f64) -> String {
    match (gain * 1000.0).round() / 10.0 {
        0.0 => "0".to_owned(),
        points => format!("{points:+}"),
    }
}

pub fn times(ratio: f64) -> String {
    format!("{ratio:.2}×")
}

pub fn dollars(usd: f64) -> String {
    let sign = if usd < 0.0 { "-" } else { "" };
    match usd.abs() {
        0.0 => "$0".to_owned(),
        usd if usd < 0.001 => format!("{sign}${usd:.6}"),
        usd if usd < 1.0 => format!("{sign}${usd:.4}"),
        usd => format!("{sign}${usd:.2}"),
    }
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..60 => format!("{seconds:.1} s"),
        whole @ 60..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}

pub fn or_unknown(value: Option<f64>, show: fn(f64) -> String) -> String {
    value.map_or(UNKNOWN.to_owned(), show)
}

pub fn marked(
    value: Option<f64>,
    show: fn(f64) -> String,
    estimated: bool,
    partial: bool,
) -> String {
    let marks = [(partial, "≥"), (estimated, "~")];
    let marks = marks
        .iter()
        .filter(|(applies, _)| *applies && value.is_some());
    marks.map(|(_, mark)| mark).join("") + &or_unknown(value, show)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_turns_a_figure_into_none_or_all() {
        assert_eq!(
            [0.0, 0.001, 0.5, 0.999, 1.0].map(percent),
            ["0%", "<1%", "50%", ">99%", "100%"]
        );
        assert_eq!(
            [0.0, 0.000_02, -0.25, 12.0].map(dollars),
            ["$0", "$0.000020", "-$0.2500", "$12.00"]
        );
        assert_eq!([-1e-12, 0.1, -0.1234].map(points), ["0", "+10", "-12.3"]);
        assert_eq!(
            [0.0, 999.6, -1_234_567.0].map(whole),
            ["0", "1,000", "-1,234,567"]
        );
    }
}
