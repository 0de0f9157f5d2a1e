//! Notices when a server has cut a prompt to fit its window and answered anyway.

use super::{Failure, FailureKind, Reply, Request, Turn};
use crate::base::text::estimate_tokens;

/// A server that cuts to a size keeps a few tokens more or fewer than that.
const SLACK_TOKENS: u64 = 8;
const SMALLEST_USUAL_WINDOW: u64 = 512;

/// The tokens of the text that every chat template keeps; reasoning and tools are left out.
pub(super) fn estimate_prompt(request: &Request) -> u64 {
    let turns = request.turns.iter().map(|turn| match turn {
        Turn::Assistant { text, .. } | Turn::User(text) => estimate_tokens(text),
        Turn::ToolResults(results) => {
            let sizes = results
                .iter()
                .map(|result| estimate_tokens(&result.content));
            sizes.sum()
        }
    });
    let opening = [&request.system, &request.shared, &request.task];
    turns.chain(opening.map(|text| estimate_tokens(text))).sum()
}

/// Fails if the server counted too few prompt tokens for it to have read all of `request`.
///
/// A low count alone proves nothing: gateways report placeholders, or only uncached tokens. So
/// the count must also be a window or half of one, or come from a server that `drops_messages`.
pub(super) fn refuse_if_cut(
    reply: Reply,
    request: &Request,
    window: Option<u64>,
    drops_messages: bool,
) -> Result<Reply, Failure> {
    let Some(counted) = reply.usage.map(|usage| usage.tokens.prompt()) else {
        return Ok(reply);
    };
    let sent = estimate_prompt(request);
    let is_about = |size: u64| counted.abs_diff(size) <= SLACK_TOKENS;
    let mut usual_windows = (SMALLEST_USUAL_WINDOW.ilog2()..32).map(|power| 1 << power);
    let at_a_window = usual_windows.any(is_about)
        || window.is_some_and(|window| is_about(window) || is_about(window / 2));
    if (at_a_window && counted < sent / 4 * 3) || (drops_messages && counted < sent / 2) {
        return Err(Failure {
            usage: reply.usage,
            ..Failure::perhaps_billed(
                FailureKind::TooLong,
                format!(
                    "the server read {counted} tokens of a prompt of about {sent}, so it cut the \
                     prompt; give the server a larger window"
                ),
            )
        });
    }
    Ok(reply)
}
