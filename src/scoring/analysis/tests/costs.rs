//! Unknown is not zero.

use super::*;
use crate::record::run::CallRecord;

/// A panel of 5,000 tokens with two more hits than solo, which made these calls.
fn against_solo_with(calls: Vec<CallRecord>) -> Value {
    let solo = arm(
        Kind::Solo,
        vec![AgentRecord {
            calls,
            ..agent(hits([4]))
        }],
    );
    of_one_trial(vec![
        solo,
        panel([hits(4..=6), vec![false_alarm(3)]].concat()),
    ])
}

#[test]
fn an_extra_hit_costs_the_difference_in_spend_with_every_token_class_and_retry() {
    let mut retry = CallRecord {
        usd_uncached: Some(3.0),
        ..call(1000)
    };
    retry.usage.as_mut().unwrap().tokens = crate::plan::cost::Tokens {
        input: 100,
        cache_write: 200,
        cache_read: 300,
        output: 400,
    };
    let figures = against_solo_with(vec![call(1000), retry]);
    assert_has(
        &figures["arms"][0],
        json!({"calls": 2, "usd": 2, "usd_uncached": 4, "usd_per_hit": 2}),
    );
    assert_has(
        &figures["comparisons"][0],
        json!({
            "extra_hits": 2, "extra_false_positives": 1, "token_ratio": 2.5, "usd_ratio": 2.5,
            "usd_per_extra_hit": 1.5, "tokens_per_extra_hit": 1500,
        }),
    );
}

#[test]
fn a_reply_of_unknown_usage_leaves_sums_partial_and_ratios_unknown() {
    let unknown = CallRecord::default;
    assert_has(
        &against_solo_with(vec![unknown()])["arms"][0],
        json!({"tokens": null, "usd": null, "seconds": null}),
    );
    let figures = against_solo_with(vec![call(1000), unknown()]);
    assert_has(
        &figures["arms"][0],
        json!({"usd": 1, "calls_without_usd": 1, "usd_per_hit": null}),
    );
    assert_has(
        &figures["comparisons"][0],
        json!({"token_ratio": null, "usd_per_extra_hit": null}),
    );
    assert_says(&figures["caveats"], "lack 1 of 2 calls");
}

#[test]
fn a_free_refusal_does_not_make_an_unpriced_model_free() {
    let refused = CallRecord {
        failed: true,
        ..call(0)
    };
    let unpriced = CallRecord {
        usd: None,
        usd_uncached: None,
        ..call(1000)
    };
    assert_has(
        &against_solo_with(vec![refused, unpriced])["arms"][0],
        json!({"usd": null, "usd_uncached": null}),
    );
}

#[test]
fn a_lost_call_is_shown_and_spoils_no_ratio() {
    let figures = against_solo_with(vec![
        CallRecord {
            lost: true,
            ..CallRecord::default()
        },
        call(1000),
    ]);
    assert_has(
        &figures["arms"][0],
        json!({"lost_calls": 1, "calls_without_usage": 1}),
    );
    assert_has(&figures["comparisons"][0], json!({"token_ratio": 5}));
    assert_says(&figures["caveats"], "1 call lost, at an unknown cost");
}

#[test]
fn time_counts_neither_overlaps_nor_pauses() {
    let spans = [[60_000, 61_000], [0, 3000], [1000, 2000], [2500, 4000]];
    let calls = spans.map(|span| CallRecord {
        span_ms: Some(span),
        ..call(1)
    });
    assert_has(
        &against_solo_with(calls.into())["arms"][0],
        json!({"seconds": 5}),
    );
}
