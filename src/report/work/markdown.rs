//! The work list for a job summary or a comment on a pull request.

use super::{Fault, Weight, WorkList};
use crate::report::markdown::escape;
use crate::report::number::plural;
use crate::report::table::one_line;

/// GitHub takes 65,536 characters in a comment.
const MOST_BYTES: usize = 60_000;
const MOST_REPEATS: usize = 10;

impl<'a> WorkList<'a> {
    pub fn to_markdown(&self) -> String {
        let mut text = format!("## {}\n\n", inert(&self.result));
        text.extend(self.summary().iter().map(|it| format!("- {}\n", inert(it))));
        let mut is_in_list = false;
        for (shown, fault) in self.faults.iter().enumerate() {
            let part = match fault.weight {
                Weight::Mechanical if is_in_list => item(fault),
                Weight::Mechanical => format!("\n### Mechanical faults\n\n{}", item(fault)),
                _ => self.section(fault),
            };
            is_in_list = fault.weight == Weight::Mechanical;
            if text.len() + part.len() > MOST_BYTES {
                let rest = plural(self.faults.len() - shown, "more fault");
                return text + &format!("\nLeft out for length: {rest}. `--format csv` has all.\n");
            }
            text += &part;
        }
        text
    }

    fn section(&self, fault: &Fault<'a>) -> String {
        let sides = self.sides(fault);
        let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let prose = format!("{} {}", fault.scenario(), self.labels(fault));
        format!(
            "\n### {}: {}\n\n**Claim:** {}\n\n{}{}{}\n**What breaks:** {}\n",
            fault.level(),
            inert(&fault.finding.rule),
            inert(&fault.finding.claim),
            row(sides.iter().map(|it| inert(&it.caption())).collect()),
            row(vec!["---".to_owned(); sides.len()]),
            row(sides.iter().map(|it| inert(&it.text)).collect()),
            inert(&prose)
        )
    }
}

fn item(fault: &Fault) -> String {
    format!("- {}\n", inert(&fault.in_brief(MOST_REPEATS)))
}

/// GitHub finds mentions after it has read the escapes, so a word joiner follows each `@`.
fn inert(text: &str) -> String {
    escape(one_line(text).trim()).replace('@', "@\u{2060}")
}
