//! `--header NAME=VARIABLE`. Only the two names are ever saved.

use anyhow::{Result, ensure};

/// The name of a header, and that of the environment variable which holds its value.
///
/// No error repeats the second, since a user may have typed the secret itself there.
pub fn split_header(setting: &str) -> Result<(&str, &str)> {
    let (name, variable) = setting.split_once('=').unwrap_or_default();
    let is_word = |text: &str, more: &[u8]| {
        text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && (text.bytes()).all(|byte| byte.is_ascii_alphanumeric() || more.contains(&byte))
    };
    ensure!(
        is_word(name, b"-_.") && is_word(variable, b"_"),
        "a header is given as NAME=VARIABLE, where that environment variable holds its value, \
         as in --header api-key=GATEWAY_KEY"
    );
    Ok((name, variable))
}
