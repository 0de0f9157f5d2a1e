//! Text in the form in which its file was saved: the encoding, byte order mark and line ends.

use encoding_rs::{Encoding, UTF_8};
use similar::{DiffOp, TextDiff};

use super::text;

/// How the first line of a file ends.
pub fn line_end(original: &[u8]) -> &'static str {
    let raw = UTF_8.decode(original).0;
    match raw.find(['\r', '\n']).map(|at| &raw[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// `new` saved like `original`. A line that stays keeps its own end. `None` unless `original`
/// decodes to `old`.
pub fn like(original: &[u8], old: &str, new: &str) -> Option<Vec<u8>> {
    if original == old.as_bytes() {
        return Some(new.into());
    }
    let (raw, encoding, _) = UTF_8.decode(original);
    let raw_lines = similar::DiffableStr::tokenize_lines(&*raw);
    let new_lines: Vec<_> = new.split_inclusive('\n').collect();
    let mut saved = String::from_iter(Encoding::for_bom(original).map(|_| '\u{feff}'));
    let end = line_end(original);
    for op in TextDiff::from_lines(old, new).ops() {
        match op {
            DiffOp::Equal { .. } => saved.extend(raw_lines.get(op.old_range())?.iter().copied()),
            _ => saved.push_str(&new_lines.get(op.new_range())?.concat().replace('\n', end)),
        }
    }
    let bytes = match encoding.name() {
        "UTF-16LE" => saved.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => saved.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => saved.into_bytes(),
    };
    (text::decode(&bytes)? == new).then_some(bytes)
}
