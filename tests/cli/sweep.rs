//! `sweep` and `--dry-run`.

use serde_json::{Value, json};

use crate::support::auditor::{against, arm, defects, in_task, prompt, reports};
use crate::support::server::Server;
use crate::support::{folder, run, run_line, shipped};

const PRICES: &str = "version = 1\n[models.'compat/scripted']\ninput = 2.0\noutput = 10.0\ncache_read = 0.2\ncache_write = 2.5\n";

fn silent() -> Server {
    Server::start(|_| reports(Vec::new()))
}

#[test]
fn each_trial_is_a_fresh_corpus_that_all_arms_share() {
    let (server, dir) = (silent(), folder(&[]));
    let command =
        "sweep --sizes 16,32 --trials 2 --defects 4 --no-checks --arms solo,repeat:1 --jobs 1";
    let report = against(&server, dir.path(), command).exits(0).json();
    let without_nonce = |request| prompt(request).split_once('\n').unwrap().1.to_owned();
    let prompts: Vec<String> = server.requests().iter().map(without_nonce).collect();
    assert!(prompts.chunks(2).all(|arms| arms[0] == arms[1]));
    assert_eq!(
        prompts
            .iter()
            .collect::<std::collections::HashSet<_>>()
            .len(),
        4
    );
    let is_larger = |earlier: usize, later: usize| prompts[later].len() > prompts[earlier].len();
    assert!(
        is_larger(0, 2) && is_larger(4, 2) && is_larger(4, 6),
        "sizes alternate"
    );
    let rules = |prompt: &String| prompt.split_once("# Rules").unwrap().1.to_owned();
    assert_ne!(
        rules(&prompts[0]),
        rules(&prompts[4]),
        "each seed shuffles the rules"
    );
    let crossover = &report["crossovers"][0];
    assert_eq!(
        [&crossover["axis"], &crossover["estimate"]],
        [&json!("size"), &Value::Null]
    );

    std::fs::remove_dir_all(dir.path().join("out.keys")).unwrap();
    assert_eq!(
        run_line(dir.path(), "report out --format json")
            .exits(0)
            .json(),
        report,
        "keys come back from their seeds"
    );
}

#[test]
fn the_parts_of_a_sweep_add_up_to_the_whole() {
    let (server, dir) = (silent(), folder(&[]));
    let sweep = format!(
        "sweep --rule-counts 9,12 --docs 16 --defects 4 --trials 2 --no-checks --format json --model compat/scripted --base-url {}",
        server.url()
    );
    let figures = |report: Value| {
        let trials = report["trials"].as_array().unwrap().iter();
        trials
            .map(|it| {
                json!([
                    it["seed"],
                    it["point"],
                    it["arms"][1]["missed"],
                    it["arms"][1]["tokens"]
                ])
            })
            .collect::<Vec<_>>()
    };
    let whole = figures(
        run_line(dir.path(), &format!("{sweep} --out whole"))
            .exits(0)
            .json(),
    );
    for part in 1..=3 {
        run_line(
            dir.path(),
            &format!("{sweep} --part {part}/3 --out p{part}"),
        )
        .exits(0);
    }
    assert_eq!(whole.len(), 4);
    assert_eq!(
        figures(
            run_line(dir.path(), "report p3 p1 p2 --format json")
                .exits(0)
                .json()
        ),
        whole
    );
    assert!(
        run_line(dir.path(), "report p1 p2")
            .stdout
            .contains("not the whole sweep")
    );
    assert!(
        run_line(dir.path(), "report p1 p1")
            .exits(2)
            .stderr
            .contains("given twice")
    );
    run_line(
        dir.path(),
        &format!("{sweep} --part 1/2 --adaptive --out never"),
    )
    .exits(2);
}

#[test]
fn an_adaptive_sweep_stops_paying_for_sizes_past_a_clear_gain() {
    let dir = folder(&[]);
    let keys = dir.path().join("out.keys");
    // A simulated pair of arms: solo finds nothing, and the one with a stance finds everything.
    let server = Server::start(move |request| {
        let prompt = prompt(request);
        let keys = std::fs::read_dir(&keys)
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let key: Value =
            toml::from_str(&std::fs::read_to_string(keys.max().unwrap()).unwrap()).unwrap();
        let found = key["defect"].as_array().unwrap().iter().filter_map(|defect| {
            let (file, line) = (defect["at"][0]["file"].as_str()?, defect["at"][0]["lines"][0].as_u64()?);
            let text = prompt.split(&format!("=== {file} ===")).nth(1)?;
            let quote: String = text.split(&format!("\n{line}| ")).nth(1)?.lines().next()?.chars().take(99).collect();
            Some(json!({
                "rule": defect["rule"], "file": file, "line": line, "quote": quote, "claim": "Wrong.",
                "failure_scenario": {"input": "Read it.", "observed_break": "Misled."},
            }))
        });
        reports(found.filter(|_| prompt.contains("Try hard.")).collect())
    });
    let arms = "version = 1\n[[arm]]\nkind = 'solo'\n[[arm]]\nkind = 'repeat'\nk = 1\nstance = 'Try hard.'\n";
    std::fs::write(dir.path().join("arms.toml"), arms).unwrap();
    let command = "sweep arms.toml --sizes 24,32,40 --trials 3 --no-checks --adaptive";
    let report = against(&server, dir.path(), command).exits(0).json();
    let trials = report["trials"].as_array().unwrap();
    let in_round = |number: u32| trials.iter().filter(|it| it["number"] == number).count();
    assert_eq!([in_round(1), in_round(2), in_round(3)], [3, 3, 1]);
    assert_eq!(report["crossovers"][0]["reason"], "at-or-below-smallest");
}

#[test]
fn a_sweep_of_models_sends_each_its_own_trials() {
    let server = silent();
    let command =
        "sweep --models compat/a,compat/b --docs 16 --defects 4 --no-checks --arms solo,repeat:2";
    let report = against(&server, folder(&[]).path(), command)
        .exits(0)
        .json();
    let sent_to = |model: &str| {
        server
            .requests()
            .iter()
            .filter(|request| request.json["model"] == model)
            .count()
    };
    assert_eq!(
        (
            sent_to("a"),
            sent_to("b"),
            report["points"].as_array().unwrap().len()
        ),
        (3, 3, 2)
    );
}

#[test]
fn a_strong_solo_is_exported_before_a_weak_panel_and_as_the_default_that_it_is() {
    // The weak model finds every defect too, but only with one lens at a time.
    let server = Server::start(|request| {
        let found = in_task(request, defects());
        let is_lost = request.json["model"] == "weak" && found.len() == defects().len();
        reports(if is_lost { Vec::new() } else { found })
    });
    let dir = folder(&[]);
    let command = "sweep --models compat/weak,compat/strong --corpus notebook --key key.toml --no-checks --min-precision 0.8";
    let command = command.replace("notebook", &shipped("corpora/notebook").to_string_lossy());
    let command = command.replace(
        "key.toml",
        &shipped("answer-keys/notebook.toml").to_string_lossy(),
    );
    let verdict = &against(&server, dir.path(), &command).exits(0).json()["verdict"];
    assert_eq!(
        [
            &verdict["answer"],
            &verdict["model"],
            &verdict["min_precision"]
        ],
        [&json!("pays"), &json!("compat/weak"), &json!(0.8)]
    );
    let said = run_line(dir.path(), "report out --export-arm arm.toml")
        .exits(0)
        .stderr;
    assert!(said.contains("only as the default"), "{said}");
    let exported = std::fs::read_to_string(dir.path().join("arm.toml")).unwrap();
    for part in [
        "model = \"compat/strong\"",
        "kind = \"solo\"",
        "only as the default",
    ] {
        assert!(exported.contains(part), "{exported}");
    }
    let refused = run_line(
        dir.path(),
        "run --min-precision 50 --model compat/a --dry-run",
    )
    .exits(2);
    assert!(refused.stderr.contains("from 0 to 1"), "{refused:?}");
}

#[test]
fn a_dry_run_sends_nothing_and_foresees_the_prompts() {
    let (server, dir) = (silent(), folder(&[("prices.toml", PRICES)]));
    let command = "run --trials 2 --prices prices.toml";
    let forecast = against(&server, dir.path(), &format!("{command} --dry-run"))
        .exits(0)
        .json();
    assert!(server.requests().is_empty() && !dir.path().join("out").exists());
    against(&server, dir.path(), command).exits(0);
    let sent: usize = server
        .requests()
        .iter()
        .map(|request| prompt(request).len() / 4)
        .sum();
    let class = |name: &str| forecast["total"]["tokens"][name].as_f64().unwrap();
    let foreseen = class("input") + class("cache_write") + class("cache_read");
    assert!(
        (foreseen / sent as f64 - 1.0).abs() < 0.01,
        "{foreseen} {sent}"
    );
    assert_eq!(forecast["total"]["calls"], server.requests().len());
    assert_eq!(class("cache_read"), 4.0 * class("cache_write"));
    assert_eq!(arm(&forecast, "solo")["tokens"]["cache_write"], 0);
    let usd = (2.0 * class("input")
        + 2.5 * class("cache_write")
        + 0.2 * class("cache_read")
        + 10.0 * class("output"))
        / 1e6;
    assert!((forecast["total"]["usd"].as_f64().unwrap() - usd).abs() < 1e-9);
}

#[test]
fn a_dry_run_says_what_the_budget_detects() {
    let (server, dir) = (silent(), folder(&[("prices.toml", PRICES)]));
    let power = |usd: u32| {
        let command = format!(
            "run --generate --docs 64 --no-checks --prices prices.toml --max-usd {usd} --dry-run"
        );
        against(&server, dir.path(), &command).exits(0).json()["power"].clone()
    };
    let (poor, rich) = (power(2), power(200));
    assert!(poor["budget_detectable_gain"].as_f64() > rich["budget_detectable_gain"].as_f64());
    assert!(poor["suggestion"].is_null() && rich["suggestion"]["usd"].as_f64().unwrap() <= 200.0);
}

#[test]
fn a_corpus_beyond_the_window_is_offered_shards_that_fit() {
    let (server, dir) = (silent(), folder(&[]));
    let command = "run --generate --docs 64 --no-checks --window 12000 --dry-run";
    let forecast = against(&server, dir.path(), command).exits(0).json();
    assert_eq!(
        [&forecast["total"]["too_long"], &forecast["total"]["usd"]],
        [&json!(6), &json!(0.0)]
    );
    let warnings = forecast["warnings"].to_string();
    let offered = warnings
        .split("--arms ")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap();
    let sharded = against(&server, dir.path(), &format!("{command} --arms {offered}"))
        .exits(0)
        .json();
    assert_eq!(sharded["total"]["too_long"], 0);
    assert_eq!(
        sharded["arms"][1]["calls"],
        5 * sharded["arms"][0]["calls"].as_u64().unwrap()
    );
}

#[test]
fn every_shipped_experiment_can_be_planned() {
    let files: Vec<_> = std::fs::read_dir(shipped("experiments"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(files.len() >= 4);
    for file in files {
        let args = [
            "run",
            file.to_str().unwrap(),
            "--model",
            "inbox/me",
            "--no-checks",
            "--dry-run",
            "--format",
            "json",
        ];
        assert!(
            run(folder(&[]).path(), &args).exits(0).json()["total"]["calls"].as_u64() > Some(0)
        );
    }
}

#[test]
fn all_evidence_of_distant_defects_is_in_an_inline_prompt() {
    let command =
        "run --generate --docs 64 --defects 30 --difficulty distant --no-checks --arms solo";
    let report = against(&silent(), folder(&[]).path(), command)
        .exits(0)
        .json();
    assert_eq!(report["arms"][0]["misses"], json!({"read_and_missed": 27}));
}

fn dry_run(flags: &str) -> Value {
    let command = format!("run --no-checks --dry-run {flags}");
    against(&silent(), folder(&[]).path(), &command)
        .exits(0)
        .json()
}

fn folder_of(files: impl Iterator<Item = (String, String)>) -> tempfile::TempDir {
    let files: Vec<_> = files.collect();
    let files: Vec<_> = files
        .iter()
        .map(|(path, text)| (&**path, &**text))
        .collect();
    folder(&files)
}

#[test]
fn more_trials_of_one_corpus_detect_no_more() {
    let gain = |flags: &str| dry_run(flags)["power"]["detectable_gain"].as_f64().unwrap();
    assert_eq!(gain("--trials 20"), gain("--trials 1"));
    assert!(gain("--trials 20 --generate --docs 16") < gain("--trials 1") / 2.0);
}

#[test]
fn a_dry_run_warns_of_a_cap_too_tight_for_one_call_and_of_a_window_that_will_fill() {
    let warnings = |flags: &str| dry_run(&format!("--arms solo {flags}"))["warnings"].to_string();
    assert!(warnings("--max-tokens 10000").contains("may stop early"));
    assert!(!warnings("--max-tokens 60000").contains("may stop early"));
    assert!(warnings("--access tools --window 2000").contains("fill its window"));
    assert!(
        !warnings("--access tools --window 2000 --on-full-window compact")
            .contains("fill its window")
    );
}

#[test]
fn an_adaptive_sweep_drops_a_size_at_which_the_baseline_cannot_fit() {
    let command = "sweep --sizes 16,64 --defects 4 --trials 3 --adaptive --no-checks --window 15000 --arms solo,shard";
    let report = against(&silent(), folder(&[]).path(), command)
        .exits(3)
        .json();
    let sizes: Value = report["trials"]
        .as_array()
        .unwrap()
        .iter()
        .map(|trial| trial["point"]["size"].clone())
        .collect();
    assert_eq!(sizes, json!([16, 64, 16, 16]));
}

#[test]
fn each_part_gets_every_size() {
    let command = "sweep --sizes 16,24 --defects 4 --trials 2 --no-checks --arms solo --part 1/2";
    let report = against(&silent(), folder(&[]).path(), command)
        .exits(0)
        .json();
    assert_eq!(report["points"].as_array().unwrap().len(), 2);
}

#[test]
fn a_corpus_with_few_sites_is_not_promised_more_than_it_holds() {
    let notes = (1..=12).map(|n| {
        let text = format!("# Note {n}\n\nThere are three reasons:\n\n- cost\n- speed\n- size\n");
        (format!("wiki/{n}.md"), text)
    });
    let (server, dir) = (silent(), folder_of(notes));
    let command = "run --plant wiki --defects 4 --trials 1000 --dry-run";
    let power = &against(&server, dir.path(), command).exits(0).json()["power"];
    assert!(power["recurring_share"].as_f64() > Some(0.1), "{power}");
    assert!(power["detectable_gain"].as_f64() > Some(0.25), "{power}");
    assert_eq!(power["suggestion"], Value::Null);

    let report = against(
        &server,
        dir.path(),
        "run --plant wiki --defects 4 --trials 20",
    );
    assert!(
        report.exits(0).json()["caveats"]
            .to_string()
            .contains("are distinct")
    );
}

#[test]
fn a_suggested_plan_has_the_price_and_power_of_its_own_dry_run() {
    let (server, dir) = (silent(), folder(&[("prices.toml", PRICES)]));
    let forecast = |flags: &str| {
        let command = format!("run --generate --no-checks --prices prices.toml --dry-run {flags}");
        against(&server, dir.path(), &command).exits(0).json()
    };
    let plan = &forecast("--docs 64")["power"]["suggestion"];
    let (docs, defects, trials) = (&plan["docs"], &plan["defects"], &plan["trials"]);
    let followed = forecast(&format!(
        "--docs {docs} --defects {defects} --trials {trials}"
    ));
    let error = followed["total"]["usd"].as_f64().unwrap() - plan["usd"].as_f64().unwrap();
    assert!(error.abs() < 1e-9 && followed["power"]["detectable_gain"].as_f64().unwrap() <= 0.1);
}

#[test]
fn a_defect_recurs_though_samples_word_its_note_differently() {
    let notes = (0..30).map(|n| {
        let list = if n < 2 {
            "There are three reasons:\n\n- cost\n- speed\n- size\n\n"
        } else {
            ""
        };
        let links: String = (0..30)
            .filter(|&to| to != n)
            .map(|to| format!("[[n{to}]] "))
            .collect();
        (
            format!("wiki/n{n}.md"),
            format!("# Note {n}\n\n{list}{links}\n"),
        )
    });
    let command = "run --plant wiki --docs 16 --defects 2 --trials 5";
    let report = against(&silent(), folder_of(notes).path(), command)
        .exits(0)
        .json();
    assert_eq!(report["comparisons"][0]["paired"]["defects"], 2);
}
