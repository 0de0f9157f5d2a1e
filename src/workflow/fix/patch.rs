//! Differences between files as `git apply` takes them. They are bytes, so any encoding survives.

use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops};

/// `path` starts at the top of the repository. `context` is a number of lines.
pub fn of_file(path: &str, old: &[u8], new: &[u8], context: usize) -> Vec<u8> {
    // Git ends a line at `\n` alone, even in a file whose lines end otherwise.
    let lines = |bytes| <[u8]>::split_inclusive(bytes, |&byte| byte == b'\n').collect::<Vec<_>>();
    let (old, new) = (lines(old), lines(new));
    let hunks = group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), context);
    if hunks.is_empty() {
        return Vec::new();
    }
    let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{path}")));
    let mut patch = format!("diff --git {a} {b}\n--- {a}\n+++ {b}\n").into_bytes();
    for hunk in hunks {
        patch.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).bytes());
        for change in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            patch.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            patch.extend(change.value());
            if !change.value().ends_with(b"\n") {
                patch.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    patch
}

fn quoted(path: &str) -> String {
    let is_special = |c: char| c.is_ascii_control() || "\"\\".contains(c);
    if !path.contains(|c| c == ' ' || is_special(c)) {
        return path.to_owned();
    }
    let escaped = path.chars().map(|c| match is_special(c) {
        true => format!("\\{:03o}", c as u8),
        false => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
