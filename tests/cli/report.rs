use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::score::perfect;
use crate::support::auditor::finding;
use crate::support::server::{Billed, Response, Server};
use crate::support::{Ran, folder, run_line, shipped};

const PRICES: &str = "version = 1\ndate = '2026-01-31'\n[models.'compat/scripted']\n\
    input = 2.0\noutput = 10.0\ncache_read = 0.2\nwindow = 1_000_000\n";

/// Given every rule, it finds D1 to D7. Given fewer, it finds them all and raises one false alarm.
fn auditor() -> Server {
    let mut findings = perfect();
    findings.push(finding("over-scope", "findings/large-reads.md", 3));
    Server::start(move |request| {
        let prompt = request.json.to_string();
        let is_asked = |found: &&Value| {
            prompt.contains(&format!("breach as `{}`", found["rule"].as_str().unwrap()))
                && prompt.contains("=== findings/kernel-time.md ===")
        };
        let mut asked: Vec<_> = findings.iter().filter(is_asked).collect();
        asked.truncate(7);
        let billed = Billed {
            input: 1000,
            cache_read: 5000,
            output: 200,
            ..Billed::default()
        };
        Response::chat(&json!({ "findings": asked }).to_string(), &[], billed)
    })
}

/// The server is gone when this returns.
fn spend(dir: &Path, args: &str) -> Ran {
    fs::write(dir.join("prices.toml"), PRICES).unwrap();
    let server = auditor();
    let url = server.url();
    run_line(
        dir,
        &format!(
            "{args} --model compat/scripted --base-url {url} --prices prices.toml --no-checks"
        ),
    )
}

#[test]
fn a_moved_run_reports_offline_to_the_byte_as_it_did_live() {
    let (dir, elsewhere) = (folder(&[]), folder(&[]));
    let live = spend(dir.path(), "run --trials 2 --out run --format json").exits(0);
    let page = fs::read_to_string(dir.path().join("run/report.html")).unwrap();
    fs::remove_file(dir.path().join("run/report.html")).unwrap();
    fs::rename(dir.path().join("run"), elsewhere.path().join("moved")).unwrap();
    assert_eq!(
        run_line(elsewhere.path(), "report moved --format json")
            .exits(0)
            .stdout,
        live.stdout
    );
    assert_eq!(
        fs::read_to_string(elsewhere.path().join("moved/report.html")).unwrap(),
        page
    );
    assert!(page.contains("Transcript of check-honesty in panel, trial 2"));

    let (solo, panel) = (&live.json()["arms"][0], &live.json()["arms"][1]);
    assert_eq!(
        [
            &solo["defects"],
            &solo["hits"],
            &panel["hits"],
            &panel["false_positives"]
        ],
        [18, 14, 18, 2]
    );
    assert_eq!(
        panel["tokens"],
        json!({"input": 10_000, "cache_write": 0, "cache_read": 50_000, "output": 2000})
    );
    for (figure, expected) in [
        (&panel["usd"], 0.05),
        (&panel["usd_uncached"], 0.14),
        (&live.json()["comparisons"][0]["usd_per_extra_hit"], 0.01),
    ] {
        assert!(
            (figure.as_f64().unwrap() - expected).abs() < 1e-12,
            "{figure} is not {expected}"
        );
    }
}

#[test]
fn a_corrected_key_changes_the_score_at_no_cost() {
    let key = fs::read_to_string(shipped("answer-keys/notebook.toml")).unwrap()
        + "[[accepted]]\nrule = 'over-scope'\nat = [{ file = 'findings/large-reads.md', lines = [3, 3] }]\n";
    let dir = folder(&[
        ("corrected.toml", &key),
        ("other.toml", &key.replace("large-reads", "absent")),
    ]);
    spend(dir.path(), "run --out run").exits(0);
    let panel = &run_line(dir.path(), "report run --key corrected.toml --format json")
        .exits(0)
        .json()["arms"][1];
    assert_eq!([&panel["accepted"], &panel["false_positives"]], [1, 0]);
    assert!(
        run_line(dir.path(), "report run --key other.toml")
            .exits(2)
            .stderr
            .contains("findings/absent.md")
    );
}

#[test]
fn an_incomplete_run_exits_3_with_its_report() {
    let dir = folder(&[]);
    run_line(dir.path(), "run --model inbox/anyone --no-checks --out run").exits(3);
    let report = run_line(dir.path(), "report run --format json")
        .exits(3)
        .json();
    assert_eq!(
        [&report["arms"][0]["status"], &report["verdict"]["answer"]],
        ["incomplete", "undecided"]
    );
    assert_eq!(report["arms"][0]["semantic"]["recall"], Value::Null);
}

#[test]
fn the_parts_of_a_sweep_combine_to_the_whole() {
    let dir = folder(&[]);
    for place in [
        "--out whole",
        "--part 1/2 --out one",
        "--part 2/2 --out two",
    ] {
        spend(
            dir.path(),
            &format!("sweep --sizes 16,32 --defects 3 --trials 2 --arms solo,lint {place}"),
        )
        .exits(0);
    }
    let rows = |runs: &str| {
        let csv = run_line(dir.path(), &format!("report {runs} --format csv"))
            .exits(0)
            .stdout;
        // The last two fields are the seconds and the note.
        csv.lines()
            .map(|row| row.rsplitn(3, ',').last().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let whole = rows("whole");
    assert_eq!((whole.len(), rows("two one")), (1 + 8, whole));
    assert!(
        run_line(dir.path(), "report one")
            .stdout
            .contains("not the whole sweep")
    );
    assert!(
        run_line(dir.path(), "report one one")
            .exits(2)
            .stderr
            .contains("given twice")
    );
}

#[test]
fn different_runs_stand_side_by_side_with_their_plots() {
    let dir = folder(&[]);
    spend(dir.path(), "run --out first").exits(0);
    spend(dir.path(), "run --arms solo,lint --out second").exits(0);
    let ran = run_line(
        dir.path(),
        "report first second --html both.html --svg plots --format json",
    )
    .exits(0);
    assert_eq!(ran.json()["runs"][1]["arms"][1]["hits"], 3);
    assert!(
        fs::read_to_string(dir.path().join("both.html"))
            .unwrap()
            .contains("Runs side by side")
    );
    assert!(
        fs::read_to_string(dir.path().join("plots/run-2-cost.svg"))
            .unwrap()
            .starts_with("<svg")
    );
}

#[test]
fn an_exported_arm_finds_its_lenses_from_where_it_is_saved() {
    let dir = folder(&[("mine/.keep", ""), ("ci/.keep", "")]);
    for lens in fs::read_dir(shipped("lenses"))
        .unwrap()
        .flatten()
        .filter(|it| it.path().is_file())
    {
        fs::copy(lens.path(), dir.path().join("mine").join(lens.file_name())).unwrap();
    }
    spend(dir.path(), "run --lenses mine --out run").exits(0);
    run_line(
        &dir.path().join("ci"),
        "report ../run --export-arm winner.toml",
    )
    .exits(0);
    let exported = fs::read_to_string(dir.path().join("ci/winner.toml")).unwrap();
    assert!(exported.contains("\"../mine\""), "{exported}");
    assert!(exported.contains("kind = \"solo\""), "{exported}");
    run_line(dir.path(), "report run --export-arm panel.toml --arm panel").exits(0);
    assert!(
        fs::read_to_string(dir.path().join("panel.toml"))
            .unwrap()
            .contains("kind = \"panel\"")
    );
    let unknown = run_line(dir.path(), "report run --export-arm other.toml --arm grid").exits(2);
    assert!(unknown.stderr.contains("only solo, panel"), "{unknown:?}");
    run_line(dir.path(), "run ci/winner.toml --no-checks --dry-run").exits(0);
}

#[test]
fn a_report_overwrites_nothing_but_its_own_pages() {
    let dir = folder(&[("mine.txt", "keep me")]);
    spend(dir.path(), "run --arms solo --out run").exits(0);
    for flag in ["--html", "--export-arm"] {
        assert!(
            run_line(dir.path(), &format!("report run {flag} mine.txt"))
                .exits(2)
                .stderr
                .contains("mine.txt")
        );
    }
    assert_eq!(
        fs::read_to_string(dir.path().join("mine.txt")).unwrap(),
        "keep me"
    );
    run_line(dir.path(), "report run --html run/report.html").exits(0);
}
