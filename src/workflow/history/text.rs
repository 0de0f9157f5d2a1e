//! The history for a terminal.

use super::{History, WithHistory};
use crate::base::number::{dollars, plural, whole};
use crate::report::table::one_line;

impl WithHistory {
    pub fn to_text(&self) -> String {
        let warnings = self.history.warnings.iter();
        let warnings = warnings.map(|warning| format!("\nwarning: {}\n", one_line(warning)));
        format!(
            "{}\nThat is one audit of everything.\n{}\n{}",
            self.whole.to_text(),
            self.history.sentences().join("\n"),
            warnings.collect::<String>()
        )
    }
}

impl History {
    fn sentences(&self) -> Vec<String> {
        let (days, month) = (plural(self.days as usize, "day"), &self.per_month);
        let Some(dearest) = (self.replayed.iter()).max_by_key(|merge| merge.bill.tokens.total())
        else {
            return vec![format!("No merge changed the corpus in the last {days}.")];
        };
        let sample = match self.replayed.len() {
            all if all == self.merges => String::new(),
            some => format!(", of which {some} were replayed"),
        };
        let tokens = format!("{} tokens", whole(month.tokens));
        let cost = match (month.usd, month.low_usd, month.high_usd) {
            (Some(usd), Some(low), Some(high)) => format!(
                "about {} a month (low {}, high {}), for {tokens}",
                dollars(usd),
                dollars(low),
                dollars(high)
            ),
            _ => format!("{tokens} a month"),
        };
        let most = dearest.bill.tokens.total() as f64;
        let most = (dearest.bill.usd).map_or(format!("{} tokens", whole(most)), dollars);
        vec![
            format!(
                "{} changed the corpus in the last {days}{sample}.",
                plural(self.merges, "merge")
            ),
            format!("One audit of each with --since would have cost {cost}."),
            format!(
                "The largest, {:.10} of {}, would have cost {most}.",
                dearest.commit, dearest.date
            ),
            "A pull request that is audited after each push costs more.".to_owned(),
        ]
    }
}
