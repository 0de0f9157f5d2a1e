//! `fanaudit.toml`, comments that ignore a block, parts of a corpus, and a user's mechanical rules.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::server::{Billed, Received, Response, Server};
use crate::support::wiki::Wiki;
use crate::support::{assert_has, folder, git, places, run_line};

#[track_caller]
fn lint(dir: &Path, args: &str, expected: &[&str]) -> Value {
    let ran = run_line(dir, &format!("lint --format json {args}"));
    let report = ran.exits(i32::from(!expected.is_empty())).json();
    assert_eq!(places(&report["findings"]), expected);
    report
}

const HOUSE_RULES: &str = "version = 1\nname = 'house'\n\
    [[rule]]\nid = 'owned'\nholds = 'A runbook has an owner.'\ntier = 'mechanical'\n\
    applies_to = ['runbooks/']\nrequire_field = 'owner'\n\
    [[rule]]\nid = 'finished'\nholds = 'Nothing is left to do.'\ntier = 'mechanical'\nforbid = 'TODO'\n";

#[test]
fn settings_exclude_paths_and_ignore_links_and_flags_override_them() {
    let settings = "version = 1\nexclude = ['docs/drafts/**']\nignore_links = ['/api/*']\n";
    let dir = folder(&[
        (".git/HEAD", ""),
        ("fanaudit.toml", settings),
        (
            "docs/a.md",
            "[[idea]] [a](drafts/idea.md#plan)\n[b](/api/v1/hives#get)\n",
        ),
        ("docs/drafts/idea.md", "# Plan\n\n[[gone]]\n"),
    ]);
    let report = lint(dir.path(), "docs", &[]);
    assert_eq!(report["excluded"], json!(["drafts/idea.md"]));
    assert_eq!(places(&report["not_checked"]), ["a.md:2"]);
    lint(dir.path(), "docs --exclude other", &["drafts/idea.md:3"]);
    lint(dir.path(), "docs --ignore-links other", &["a.md:2"]);
    lint(
        dir.path(),
        "docs --no-config",
        &["a.md:2", "drafts/idea.md:3"],
    );
}

#[test]
fn a_file_above_the_repository_does_not_apply() {
    let dir = folder(&[
        ("fanaudit.toml", "version = 1\nignore_links = ['*']\n"),
        ("repository/.git/HEAD", ""),
        ("repository/a.md", "[[gone]]\n"),
    ]);
    lint(dir.path(), "repository", &["a.md:1"]);
}

#[test]
fn absolute_links_to_the_site_itself_are_checked() {
    let page = "[a](https://bees.example/guide/b/#syrup) [c](https://bees.example/guidebook/)\n\
                [d](https://bees.example/guide/gone/)\n<http://bees.example/guide/b/#nope>\n\
                See https://bees.example/guide/gone_too.\n`https://bees.example/guide/code`\n";
    let dir = folder(&[("a.md", page), ("b.md", "## Syrup\n")]);
    lint(dir.path(), ".", &[]);
    for generator in ["none", "mkdocs"] {
        let flags = format!(". --site-url https://bees.example/guide/ --generator {generator}");
        lint(dir.path(), &flags, &["a.md:2", "a.md:3", "a.md:4"]);
    }
}

#[test]
fn bad_settings_are_refused_with_their_cause() {
    for (settings, message) in [
        ("exclude = []", "lacks `version = 1`"),
        ("version = 2", "format version 2"),
        ("version = 1\nmodel = 'command/sh x'", "`model` is refused"),
        ("version = 1\nrun_checks = true", "`run_checks` is refused"),
        ("version = 1\nbase-url = 'x'", "`base-url` is refused"),
        ("version = 1\nexclud = []", "line 2"),
        (
            "version = 1\nexclude = ['[a']",
            "fanaudit.toml:2: `exclude`",
        ),
        (
            "version = 1\nignore_links = ['{a']",
            "fanaudit.toml:2: `ignore_links`",
        ),
        (
            "version = 1\nsite_url = 'bees.example'",
            "fanaudit.toml:2: `site_url`",
        ),
        ("version = 1\ngenerator = 'gatsby'", "choose from mkdocs"),
        ("version = 1\nlenses = ['../house.toml']", "leads outside"),
        (
            "version = 1\nwarn = ['dangling']",
            "`dangling` is not a rule",
        ),
        ("version = 1\nexclude = ['*.md']", "no Markdown document"),
    ] {
        let dir = folder(&[
            ("house.toml", HOUSE_RULES),
            ("docs/.git/HEAD", ""),
            ("docs/fanaudit.toml", settings),
            ("docs/a.md", ""),
        ]);
        let ran = run_line(dir.path(), "lint docs").exits(2);
        assert!(ran.stderr.contains(message), "{settings}: {ran:?}");
    }
}

#[test]
fn a_rule_that_warns_fails_nothing_unless_a_flag_says_so() {
    let settings = "version = 1\nwarn = ['dangling-link']\n";
    let dir = folder(&[("fanaudit.toml", settings), ("a.md", "[[gone]]\n")]);
    let ran = run_line(dir.path(), "lint .").exits(0);
    assert!(ran.stdout.contains("0 findings and 1 warning"), "{ran:?}");
    lint(dir.path(), ". --fail all", &["a.md:1"]);
}

#[test]
fn a_comment_with_a_reason_ignores_the_next_block_only() {
    let page = "<!-- fanaudit-ignore: made by the build -->\n- [[one]]\n- [[two]]\n\n[[three]]\n\n\
                <!-- fanaudit-ignore contradiction: another rule -->\n[[four]]\n\n\
                `<!-- fanaudit-ignore: in code -->`\n\n[[five]] [six]\n\n\
                <!-- fanaudit-ignore dangling-link: a definition -->\n[six]: six.md\n\n[[seven]]\n";
    let mdx = "{/* fanaudit-ignore: soon */}\n\n[a](one.md)\n\n[b](two.md)\n";
    let dir = folder(&[("a.md", page), ("b.mdx", mdx)]);
    let report = lint(
        dir.path(),
        ".",
        &["a.md:5", "a.md:8", "a.md:12", "a.md:17", "b.mdx:5"],
    );
    assert_eq!(
        places(&report["ignored"]),
        ["a.md:2", "a.md:3", "a.md:15", "b.mdx:3"]
    );
    assert_eq!(report["ignored"][0]["reason"], "made by the build");

    let dir = folder(&[("a.md", "\n<!-- fanaudit-ignore -->\n[[gone]]\n")]);
    let report = lint(dir.path(), ".", &["a.md:3"]);
    assert_eq!(places(&report["problems"]), ["a.md:2"]);
}

#[test]
fn files_and_subfolders_resolve_their_links_from_the_root() {
    for marker in ["fanaudit.toml", ".obsidian/app.json"] {
        let dir = folder(&[
            (marker, "version = 1"),
            (
                "care/a.md",
                "[[hives#frames]] [a](/hives.md)\n[[hives#nope]]\n",
            ),
            ("care/b.md", "[[gone]]\n"),
            ("hives.md", "# Frames\n\n[[gone]]\n"),
            ("picture.png", ""),
        ]);
        let dir = dir.path();
        lint(dir, "care", &["a.md:2", "b.md:1"]);
        assert_eq!(lint(dir, "care/a.md", &["care/a.md:2"])["documents"], 1);
        lint(dir, "care/b.md hives.md", &["care/b.md:1", "hives.md:3"]);
        lint(dir, "care --root .", &["care/a.md:2", "care/b.md:1"]);
        for bad in ["picture.png", "gone.md hives.md", "hives.md --root care"] {
            run_line(dir, &format!("lint {bad}")).exits(2);
        }
    }
    let site = folder(&[
        ("hugo.toml", ""),
        (
            "content/care/a.md",
            "[a](/frames/#wax)\n[b](/frames/#nope)\n",
        ),
        ("content/hives.md", "---\nslug: frames\n---\n# Wax\n"),
    ]);
    lint(site.path(), "content/care", &["a.md:2"]);
    lint(site.path(), "content/care/a.md", &["care/a.md:2"]);
}

#[test]
fn lint_decides_the_mechanical_rules_that_a_lens_states_and_refuses_others() {
    let unstated = HOUSE_RULES.replace("forbid = 'TODO'", "");
    let invalid = HOUSE_RULES.replace("'TODO'", "'(TODO'");
    let dir = folder(&[
        ("fanaudit.toml", "version = 1\nlenses = ['house.toml']\n"),
        ("house.toml", HOUSE_RULES),
        ("unstated.toml", &unstated),
        ("invalid.toml", &invalid),
        ("a.md", "# A\n\nTODO: write\n"),
        ("runbooks/empty.md", "---\ntitle: A\nowner: []\n---\n"),
        ("runbooks/none.md", "# None\n"),
        ("runbooks/team.md", "---\nowner:\n  team: bees\n---\n"),
        ("runbooks/toml.md", "+++\nowner = 'Ada'\n+++\n"),
    ]);
    lint(
        dir.path(),
        ".",
        &["a.md:3", "runbooks/empty.md:3", "runbooks/none.md:1"],
    );
    run_line(dir.path(), "lint . --warn mechanical").exits(0);
    for (lens, message) in [
        ("unstated", "lint cannot decide it"),
        ("invalid", "invalid `forbid`"),
    ] {
        let ran = run_line(dir.path(), &format!("lint . --lenses {lens}.toml")).exits(2);
        assert!(ran.stderr.contains(message), "{ran:?}");
    }
}

#[test]
fn init_writes_settings_that_suit_the_site_and_keeps_any_that_exist() {
    let dir = folder(&[
        ("mkdocs.yml", "site_url: https://bees.example/\n"),
        ("docs/a.md", "[a](https://bees.example/gone/)\n"),
        ("node_modules/x/README.md", "[[gone]]\n"),
    ]);
    run_line(dir.path(), "init").exits(0);
    assert_eq!(
        lint(dir.path(), ".", &["docs/a.md:1"])["generator"],
        "mkdocs"
    );

    let dir = folder(&[("fanaudit.toml", "version = 1\n")]);
    run_line(dir.path(), "init").exits(0);
    let kept = std::fs::read_to_string(dir.path().join("fanaudit.toml"));
    assert_eq!(kept.unwrap(), "version = 1\n");
}

#[test]
fn init_can_write_the_settings_alone_and_overwrites_nothing() {
    let dir = folder(&[("book.toml", ""), ("src/a.md", "Fine.\n")]);
    let written = run_line(dir.path(), "init --settings-only").exits(0).stdout;
    assert_eq!(written, "./fanaudit.toml\n");
    assert_eq!(lint(dir.path(), "src", &[])["generator"], "mdbook");
    run_line(dir.path(), "init --settings-only").exits(2);
}

#[test]
fn a_rule_for_a_folder_holds_when_only_that_folder_is_given() {
    let from_settings = HOUSE_RULES.replace("runbooks/", "docs/runbooks/a");
    let dir = folder(&[
        ("mkdocs.yml", ""),
        ("fanaudit.toml", "version = 1\n"),
        ("site.toml", HOUSE_RULES),
        ("top.toml", &from_settings),
        ("docs/runbooks/a.md", "# A\n"),
        ("docs/guides/a.md", "# A\n"),
    ]);
    for lens in ["site.toml", "top.toml"] {
        let given = |path| format!("{path} --lenses {lens}");
        lint(dir.path(), &given("docs"), &["runbooks/a.md:1"]);
        lint(dir.path(), &given("docs/runbooks"), &["a.md:1"]);
        run_line(
            dir.path(),
            &format!("audit {} --arms lint", given("docs/runbooks")),
        )
        .exits(1);
        let elsewhere = run_line(dir.path(), &format!("lint {}", given("docs/guides"))).exits(0);
        assert_has(&elsewhere.stderr, "`owned` applies to no document");
    }
}

fn write(wiki: &Wiki, name: &str, text: &str) {
    std::fs::write(wiki.root().join(name), text).unwrap();
}

fn commit(dir: &Path) {
    for line in ["init -q", "add -A", "commit -qm a"] {
        assert!(git(dir).args(line.split(' ')).status().unwrap().success());
    }
}

#[test]
fn agents_judge_mdx_and_only_what_was_asked_for() {
    let wiki = Wiki::new(&[
        (
            "a.mdx",
            "WRONG one\n\n{/* fanaudit-ignore: a quotation */}\n\nWRONG two\n",
        ),
        ("runbooks/b.md", "WRONG three\n\n[[gone]]\n"),
        ("old.rst", ""),
    ]);
    let whole = wiki.audit("--format json").exits(1).json();
    assert_eq!(
        places(&whole["findings"]),
        ["a.mdx:1", "runbooks/b.md:1", "runbooks/b.md:3"]
    );
    assert_eq!(whole["suppressed"][0]["suppressed"], "ignored");
    assert_eq!(whole["coverage"]["not_read"][0]["file"], "old.rst");

    let part = wiki.with_model(
        "audit notes/a.mdx --root notes --format json",
        &wiki.model("contradiction"),
    );
    let part = part.exits(1).json();
    assert_eq!(places(&part["findings"]), ["a.mdx:1"]);
    assert_eq!(part["coverage"]["read"], json!(["a.mdx"]));

    let lens = "version = 1\nname = 'house'\n[[rule]]\nid = 'calm'\nholds = 'It is calm.'\napplies_to = ['runbooks/']\n";
    write(&wiki, "house.toml", lens);
    write(
        &wiki,
        "fanaudit.toml",
        "version = 1\nlenses = ['house.toml']\nwarn = ['all']\n",
    );
    let narrowed = wiki.with_model("audit notes --format json", &wiki.model("calm"));
    let coverage = &narrowed.exits(0).json()["coverage"];
    assert_eq!(coverage["read"], json!(["runbooks/b.md"]));
    assert_eq!(coverage["out_of_scope"], 1);
}

/// Twelve notes, of which the first two are runbooks, and a lens for each of `scopes`.
fn wiki_with_lenses(scopes: &[(&str, &str)]) -> Wiki {
    let wiki = Wiki::new(&[]);
    for number in 0..12 {
        let place = if number < 2 { "runbooks" } else { "guides" };
        let text = format!("word{number:02} ").repeat(300);
        wiki.write(&format!("{place}/{number}.md"), &text);
    }
    std::fs::create_dir(wiki.root().join("lenses")).unwrap();
    for (name, starts) in scopes {
        let rule = format!("id = '{name}'\nholds = 'It holds.'\napplies_to = [{starts}]");
        let lens = format!("version = 1\nname = '{name}'\n[[rule]]\n{rule}\n");
        write(&wiki, &format!("lenses/{name}.toml"), &lens);
    }
    wiki
}

#[test]
fn each_task_of_an_audit_is_sent_the_documents_to_which_its_rules_apply() {
    let scopes = [
        ("all", ""),
        ("few", "'runbooks/'"),
        ("most", "'guides/'"),
        ("none", "'archive/'"),
    ];
    let wiki = wiki_with_lenses(&scopes);
    let sent = |flags: &str| {
        let nothing = r#"{"findings": []}"#;
        let server = Server::start(|it| Response::reply_to(it, nothing, Billed::uncached(1, 1)));
        let line = format!(
            "audit notes --lenses lenses --model compat/m --base-url {} --format json {flags}",
            server.url()
        );
        let forecast = wiki.run(&format!("{line} --dry-run")).exits(0).json();
        let report = wiki.run(&line).exits(0).json();
        assert_eq!(report["coverage"]["read"].as_array().unwrap().len(), 12);
        assert_eq!(forecast["total"]["calls"], server.requests().len());
        let summary = |request: &Received| {
            let prompt = request.json.to_string();
            let asked = |(name, _): &&(&str, &str)| prompt.contains(&format!("breach as `{name}`"));
            let (judged, _) = prompt.split_once("context only").unwrap_or((&prompt, ""));
            let (lens, _) = scopes.iter().find(asked).unwrap();
            format!("{lens} {}", judged.matches(".md ===").count())
        };
        let mut sent: Vec<_> = server.requests().iter().map(summary).collect();
        sent.sort();
        (sent, report["coverage"]["pairs"]["compared"].clone())
    };
    // `most` reads the whole corpus from the cache, which costs less than a prompt of its own.
    let (panel, pairs) = sent("--arms panel");
    assert_eq!(panel, ["all 12", "few 2", "most 12"]);
    assert_eq!(pairs, 12 * 11 / 2);
    let (grid, _) = sent("--arms grid:12");
    let tasks = |lens| grid.iter().filter(|it| it.starts_with(lens)).count();
    assert_eq!(["all", "few", "most", "none"].map(tasks), [12, 1, 10, 0]);
}

#[test]
fn without_a_cache_even_a_wide_lens_is_sent_its_own_documents() {
    let wiki = wiki_with_lenses(&[("all", ""), ("most", "'guides/'")]);
    wiki.write("runbooks/0.md", "WRONG\n");
    wiki.write("guides/2.md", "WRONG\n");
    let line = "audit notes --lenses lenses --arms panel --format json";
    let report = wiki.with_model(line, &wiki.model("most")).exits(1).json();
    assert_eq!(places(&report["findings"]), ["guides/2.md:1"]);
}

#[test]
fn an_audit_without_a_model_decides_stated_rules_and_refuses_others() {
    let wiki = Wiki::new(&[("a.md", "TODO\n")]);
    write(&wiki, "house.toml", HOUSE_RULES);
    let audit = || wiki.run("audit notes --arms lint --lenses house.toml --format json");
    assert_eq!(places(&audit().exits(1).json()["findings"]), ["a.md:1"]);
    write(
        &wiki,
        "house.toml",
        &HOUSE_RULES.replace("forbid = 'TODO'", ""),
    );
    audit().exits(2);
}

#[test]
fn since_reports_changed_settings_and_links_that_the_sites_configuration_broke() {
    let wiki = Wiki::new(&[
        ("a.md", "[a](../old/)\n[b](gone.md)\n"),
        ("b.mdx", "Fine.\n"),
    ]);
    let site = "docs_dir: notes\nplugins:\n  - redirects: {redirect_maps: {old.md: a.md}}\n";
    write(&wiki, "mkdocs.yml", site);
    write(&wiki, "fanaudit.toml", "version = 1\n");
    commit(wiki.root());
    let audit = |flags: &str| wiki.audit(&format!("--since HEAD {flags}"));
    assert_eq!(
        audit("--format json").exits(0).json()["since"]["settings_changed"],
        false
    );

    write(&wiki, "mkdocs.yml", "docs_dir: notes\n");
    write(
        &wiki,
        "fanaudit.toml",
        "version = 1\nignore_links = ['/api/*']\n",
    );
    wiki.write("b.mdx", "WRONG now\n");
    let ran = audit("--format json --out saved").exits(1);
    assert_eq!(places(&ran.json()["findings"]), ["a.md:1", "b.mdx:1"]);
    assert!(audit("").stdout.contains("fanaudit.toml changed"));

    std::fs::remove_dir_all(wiki.root().join("notes")).unwrap();
    std::fs::remove_file(wiki.root().join("mkdocs.yml")).unwrap();
    assert_eq!(wiki.run("report saved --format json").stdout, ran.stdout);
}

#[test]
fn an_audit_with_flags_that_exclude_a_note_resumes() {
    let wiki = Wiki::new(&[("a.md", "WRONG\n"), ("b.md", "WRONG\n")]);
    wiki.audit("--exclude b.md --out saved").exits(1);
    let ran = wiki.run("resume saved --format json").exits(1);
    assert_eq!(places(&ran.json()["findings"]), ["a.md:1"]);
}

#[test]
fn the_lint_arm_of_an_experiment_scores_stated_rules_and_refuses_others() {
    let key = "version = 1\n[[defect]]\nid = 'D1'\nrule = 'finished'\nnote = 'Left to do.'\nat = [{ file = 'a.md', lines = [1, 1] }]\n";
    let unstated = HOUSE_RULES.replace("forbid = 'TODO'", "");
    let dir = folder(&[
        ("notes/a.md", "TODO\n"),
        ("key.toml", key),
        ("house.toml", HOUSE_RULES),
        ("unstated.toml", &unstated),
    ]);
    let run = |lens: &str| {
        let flags = format!("--lenses {lens}.toml --out {lens} --trials 1 --format json");
        run_line(
            dir.path(),
            &format!("run --corpus notes --key key.toml --arms lint {flags}"),
        )
    };
    assert_eq!(run("house").exits(0).json()["arms"][0]["hits"], 1);
    assert!(
        run("unstated")
            .exits(2)
            .stderr
            .contains("lint cannot decide it")
    );
}
