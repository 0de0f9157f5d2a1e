//! The work list as GitHub Actions workflow commands, which become annotations.

use super::WorkList;
use crate::base::text::printable;
use crate::report::table::Tone;

impl WorkList<'_> {
    /// Every line is one command, so no text of a note can start another.
    pub fn to_github(&self) -> String {
        let level = match self.tone {
            Tone::Good | Tone::Plain => "notice",
            Tone::Mixed | Tone::Bad => "error",
        };
        let summary = format!("{}\n{}", self.result, self.summary().join("\n"));
        let mut text = format!(
            "::{level} title=fanaudit::{}\n",
            message(summary.trim_end())
        );
        for fault in &self.faults {
            let mut lines = vec![fault.finding.claim.clone(), fault.scenario()];
            let cited = self.sides(fault).into_iter().skip(1);
            lines.extend(cited.map(|side| format!("See {}: {}", side.caption(), side.text)));
            for finding in fault.findings() {
                lines[0].clone_from(&finding.claim);
                text += &format!(
                    "::{} file={},line={},title={}::{}\n",
                    fault.level(),
                    property(&format!("{}{}", self.prefix, finding.file)),
                    finding.line,
                    property(&finding.rule),
                    message(&lines.join("\n"))
                );
            }
        }
        text
    }
}

fn message(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}
