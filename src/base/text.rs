//! Reading, hashing and displaying text.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use encoding_rs::Encoding;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// Largest key, lens, experiment, findings or price file that is read.
const MAX_INPUT_BYTES: u64 = 64 << 20;

/// Decodes UTF-8, or what a byte order mark names, to text with `\n` line ends.
/// `None` means that the bytes are not text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    // This stops at the first bad byte, so an image costs next to nothing.
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])?;
    if text.contains('\0') {
        return None;
    }
    Some(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into_owned()
    })
}

pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    // A device or a pipe has no length to go by.
    File::open(path)
        .and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        bail!("{} is over {} MiB", path.display(), MAX_INPUT_BYTES >> 20);
    }
    decode(&bytes).ok_or_else(|| anyhow!("{} is not UTF-8 text; save it as UTF-8", path.display()))
}

/// Parses TOML. `origin` names the file in errors, which also show the line.
pub fn parse_toml<T: DeserializeOwned>(text: &str, origin: &str) -> Result<T> {
    toml::from_str(text).map_err(|error| anyhow!("{origin}: {}", error.to_string().trim_end()))
}

/// Read before the rest, or a later format's fields would be reported instead of its version.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

/// As `parse_toml`, for a format whose `version` is at most `supported`.
pub fn parse_versioned_toml<T: DeserializeOwned>(
    text: &str,
    supported: u32,
    origin: &str,
) -> Result<T> {
    let Versioned { version } = parse_toml(text, origin)?;
    let version = version.with_context(|| format!("{origin} lacks `version = {supported}`"))?;
    check_version(version, supported, origin)?;
    parse_toml(text, origin)
}

/// Reads a JSON file whose `version` is at most `supported`.
pub fn read_versioned_json<T: DeserializeOwned>(path: &Path, supported: u32) -> Result<T> {
    let (text, origin) = (read(path)?, path.display().to_string());
    let Versioned { version } = serde_json::from_str(&text).context(origin.clone())?;
    let version = version.with_context(|| format!("{origin} lacks `\"version\": {supported}`"))?;
    check_version(version, supported, &origin)?;
    serde_json::from_str(&text).context(origin)
}

/// Every version up to `latest` is read.
pub fn check_version(found: u32, latest: u32, origin: &str) -> Result<()> {
    if !(1..=latest).contains(&found) {
        let read = match latest {
            1 => "version 1".to_owned(),
            _ => format!("versions 1 to {latest}"),
        };
        bail!("{origin} has format version {found}; this fanaudit reads {read}");
    }
    Ok(())
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Shows control characters as escapes, so that untrusted text cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let is_bidi_control = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && c != '\n' && c != '\t') || is_bidi_control(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// A rough token count for text that no tokenizer has seen.
pub fn estimate_tokens(text: &str) -> u64 {
    (text.len() as u64).div_ceil(4)
}

/// Writes a line to stderr. A reader that has gone away must not stop a run that is spending.
pub fn tell(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}

pub fn notice(line: &str) {
    tell(&format!("note: {line}"));
}

pub fn warn(line: &str) {
    tell(&format!("warning: {line}"));
}

/// The first `most` of `items`, and how many more there are.
pub fn first_few(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let rest = (more > 0).then(|| format!("and {more} more"));
    items.take(most).chain(rest).join(", ")
}
