//! Reports, caps and forecasts against the bills of a server that follows OpenAI's and OpenRouter's
//! rules.

mod history;

use itertools::Itertools;

use crate::support::hosted::{Hosted, Terms};
use crate::support::lab::{Lab, PRICED, answer, total};
use crate::support::server::{Billed, Response, Server};
use crate::support::{auditor, figure, folder, run, run_line};

const GPT: &str = "openai/gpt-6.2-sol";
const ROUTED_GPT: &str = "compat/openai/gpt-6.2-sol";
const ROUTED_CLAUDE: &str = "compat/anthropic/claude-sonnet-5.6";
const MODELS: [&str; 3] = [GPT, ROUTED_GPT, ROUTED_CLAUDE];

#[test]
fn a_panels_input_bill_is_at_most_1_7_times_solos_and_the_report_is_the_servers_bill() {
    for model in MODELS {
        let (lab, hosted) = (Lab::of_size(5, 80_000, ""), Hosted::start(4.0));
        let report = lab.run(model, &hosted.server, "").exits(0).json();
        let ratio = figure(&report, "/arms/1/usd") / figure(&report, "/arms/0/usd");
        println!("{model}: {ratio:.3}");
        assert!((1.4..1.7).contains(&ratio), "{model}: {ratio}");
        assert_eq!(report["arms"][0]["tokens"]["cache_write"], 0);
        assert!((total(&report, "/usd") - hosted.bill()).abs() < 1e-9);
    }
}

#[test]
fn an_agent_with_tools_reads_its_history_from_the_cache() {
    for model in [ROUTED_GPT, ROUTED_CLAUDE] {
        let (lab, hosted) = (Lab::new(""), Hosted::start(1.0));
        let ran = lab.run(model, &hosted.server, "--arms solo --access tools");
        assert!(
            total(&ran.json(), "/tokens/cache_read") > 1_024.0,
            "{model}"
        );
    }
}

#[test]
fn the_forecasts_range_holds_the_bill_at_2_5_and_at_4_bytes_a_token() {
    let cases = itertools::iproduct!(MODELS, [2.5, 4.0], [0, 500]);
    for (model, bytes_per_token, output_tokens) in cases {
        let hosted = Hosted::on(Terms {
            bytes_per_token,
            output_tokens,
            is_byok: false,
        });
        let lab = Lab::of_size(5, 40_000, "max_output_tokens = 500");
        let forecast = lab.run(model, &hosted.server, "--dry-run").exits(0).json();
        let report = lab.run(model, &hosted.server, "").exits(0).json();
        for arm in 0..2 {
            let [low, high] =
                ["low_usd", "high_usd"].map(|it| figure(&forecast, &format!("/arms/{arm}/{it}")));
            let bill = figure(&report, &format!("/arms/{arm}/usd"));
            assert!(
                (low..=high).contains(&bill),
                "{model}: {bill} outside {low}..{high}"
            );
        }
    }
}

#[test]
fn a_cap_holds_with_the_users_own_key_and_with_tokens_smaller_than_allowed_for() {
    for (bytes_per_token, is_byok, jobs) in [(2.5, true, 8), (4.0, true, 8), (0.5, false, 1)] {
        let hosted = Hosted::on(Terms {
            bytes_per_token,
            output_tokens: 1_000,
            is_byok,
        });
        let lab = Lab::of_size(5, 8_000, "max_output_tokens = 1_000");
        let flags = format!("--arms solo --trials 40 --jobs {jobs} --max-usd 0.48");
        let report = lab
            .run(ROUTED_CLAUDE, &hosted.server, &flags)
            .exits(3)
            .json();
        lab.resume("").exits(3);
        assert!((0.25..=0.48).contains(&hosted.bill()), "{}", hosted.bill());
        assert!((total(&report, "/usd") - hosted.bill()).abs() < 1e-9);
    }
}

#[test]
fn a_server_that_counts_far_more_tokens_than_estimated_is_named_with_the_remedy() {
    for (model, is_told) in [(GPT, true), (ROUTED_CLAUDE, false)] {
        let (lab, hosted) = (Lab::of_size(5, 40_000, ""), Hosted::start(2.5));
        let told = lab.run(model, &hosted.server, "").exits(0).stderr;
        let notes = told.matches("--bytes-per-token 2.5").count();
        assert_eq!(notes, usize::from(is_told), "{told}");
    }
}

#[test]
fn the_forecast_adds_up_the_sample_of_every_trial() {
    let dir = folder(&[]);
    let generate = "generate --docs 96 --seed 1 --out notes --key key.toml";
    run_line(dir.path(), generate).exits(0);
    let notes = std::fs::read_dir(dir.path().join("notes/experiments")).unwrap();
    for path in notes.map(|entry| entry.unwrap().path()).sorted().step_by(6) {
        let text = std::fs::read_to_string(&path).unwrap();
        std::fs::write(path, text + &"\nIt ran overnight.\n".repeat(1_000)).unwrap();
    }
    let server = Server::start(|request| {
        let blocks = request.json["messages"][0]["content"]
            .as_array()
            .unwrap()
            .iter();
        let texts = blocks
            .map(|block| &block["text"])
            .chain([&request.json["system"]]);
        let bytes: u64 = texts.map(|text| text.as_str().unwrap().len() as u64).sum();
        Response::reply_to(
            request,
            r#"{"findings": []}"#,
            Billed::uncached(bytes * 10 / 34, 0),
        )
    });
    let line = format!(
        "run --plant notes --docs 16 --no-checks --trials 6 --arms solo --model {PRICED} \
         --base-url {} --format json",
        server.url()
    );
    let line = |more| {
        run(dir.path(), &line.split(' ').chain(more).collect::<Vec<_>>())
            .exits(0)
            .json()
    };
    let (forecast, report) = (line(Some("--dry-run")), line(None));
    let ratio = total(&report, "/tokens/input") / total(&forecast, "/tokens/input");
    assert!((0.97..1.03).contains(&ratio), "{ratio}");
}

#[test]
fn a_call_costs_what_it_did_on_its_day() {
    let (lab, server) = (Lab::new("prices = 'prices.toml'"), Server::start(answer));
    let prices = "version = 1\ndate = 2020-01-01\n[models.'compat/m']\ninput = 1\noutput = 0\n\
                  changes = [{ from = 2200-01-01, input = 9 }, { from = 2021-01-01, input = 2 }]";
    std::fs::write(lab.path("prices.toml"), prices).unwrap();
    let ran = lab.run("compat/m", &server, "--arms solo").exits(0);
    assert!(ran.stderr.contains("may be stale"), "{}", ran.stderr);
    assert_eq!(total(&ran.json(), "/usd"), 0.002);

    let journal = std::fs::read_to_string(lab.path("out/journal.jsonl")).unwrap();
    let later = regex::Regex::new(r#""at_ms":\d+"#).unwrap();
    let later = later.replace_all(&journal, r#""at_ms":8000000000000"#);
    std::fs::write(lab.path("out/journal.jsonl"), &*later).unwrap();
    assert_eq!(total(&lab.resume("").exits(0).json(), "/usd"), 0.009);
}

#[test]
fn the_dry_run_foretells_what_a_tie_will_rule_out() {
    let silent = Server::start(|_| auditor::reports(Vec::new()));
    let plan = |flags: &str| {
        let line = format!("run --generate --docs 16 --no-checks {flags}");
        auditor::against(&silent, folder(&[]).path(), &line)
            .exits(0)
            .json()
    };
    let needed = plan("--dry-run")["power"]["rules_out"]["trials_for_margin"]
        .as_u64()
        .unwrap();
    for (trials, answer) in [(needed - 1, "undecided"), (needed, "does-not-pay")] {
        let forecast = plan(&format!("--trials {trials} --dry-run"));
        let foretold = figure(&forecast, "/power/rules_out/gain_if_arms_agree");
        assert_eq!(foretold <= 0.1, answer == "does-not-pay");
        assert_eq!(
            plan(&format!("--trials {trials}"))["verdict"]["answer"],
            answer
        );
    }
}
