//! A request as one Markdown document, for a person or a program that has no chat API.

use super::{Request, Turn};

/// What differs between the readers of a packet.
pub(super) struct Delivery<'a> {
    /// Where the copy of the corpus is, as in "the current folder".
    pub files: &'a str,
    /// A sentence on where the reply goes.
    pub reply: &'a str,
}

pub(super) fn render(request: &Request, delivery: &Delivery) -> String {
    let mut sections = vec![request.system.to_string(), request.opening()];
    if request.explore {
        sections.push(format!(
            "# Files\n\nThe corpus is in {}, and paths in your reply are relative to it. Read it \
             with your own tools. Change nothing there, and read nothing outside it.",
            delivery.files
        ));
    }
    sections.extend(request.turns.iter().map(|turn| match turn {
        Turn::Assistant { text, .. } => format!("# Your earlier reply\n\n{}", fenced(text)),
        Turn::User(text) => format!("# The answer to it\n\n{text}"),
        Turn::ToolResults(results) => {
            let contents: Vec<_> = results.iter().map(|it| fenced(&it.content)).collect();
            format!("# Tool results\n\n{}", contents.join("\n\n"))
        }
    }));
    sections.push(format!(
        "# How to reply\n\nReply with one JSON object that fits this schema, and nothing else. \
         {}\n\n{}",
        delivery.reply,
        fenced(&request.schema.portable.to_string())
    ));
    let sections: Vec<_> = sections.iter().map(|it| it.trim_end()).collect();
    sections.join("\n\n") + "\n"
}

/// A code block that nothing in `text` can close.
fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
