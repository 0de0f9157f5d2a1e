use std::path::Path;

use crate::support::{Ran, folder, run, shipped};

fn lint(dir: &Path) -> Ran {
    run(dir, &["lint", ".", "--format", "json"])
}

/// Each finding as `file:line quote`, once its quote is seen to be on that line.
fn places(dir: &Path, ran: &Ran) -> Vec<String> {
    let report = ran.json();
    let findings = report["findings"].as_array().unwrap().iter();
    let places = findings.map(|finding| {
        let [file, quote] = ["file", "quote"].map(|name| finding[name].as_str().unwrap());
        let line = finding["line"].as_u64().unwrap();
        let text = std::fs::read_to_string(dir.join(file)).unwrap();
        assert!(text.lines().nth(line as usize - 1).unwrap().contains(quote));
        format!("{file}:{line} {quote}")
    });
    places.collect()
}

/// Lints `a.md` beside `kiln.md` and the other files.
#[track_caller]
fn check(text: &str, others: &[(&str, &str)], expected: &[&str]) {
    let dir = folder(
        &[
            &[("a.md", text), ("kiln.md", "# Kiln\n\n## Cone 6: notes\n")],
            others,
        ]
        .concat(),
    );
    let ran = lint(dir.path());
    assert_eq!(places(dir.path(), &ran), expected);
    ran.exits(i32::from(!expected.is_empty()));
}

#[test]
fn the_notebook_has_exactly_its_three_mechanical_defects() {
    let notebook = shipped("corpora/notebook");
    let ran = lint(&notebook).exits(1);
    let report = ran.json();
    let findings = report["findings"].as_array().unwrap().iter();
    let mut rules: Vec<_> = findings.map(|f| f["rule"].as_str().unwrap()).collect();
    rules.sort();
    assert_eq!(
        rules,
        ["dangling-link", "missing-check", "orphan-experiment"]
    );
    let text = run(&notebook, &["lint", "."]).exits(1).stdout;
    for place in places(&notebook, &ran) {
        let (at, quote) = place.split_once(' ').unwrap();
        assert!(text.contains(at) && text.contains(quote), "{text}");
    }
}

#[test]
fn links_in_code_comments_and_mathematics_are_not_links() {
    let text = "~~~\n[a](gone1.md)\n~~~\n\n`[[gone2]]` and [b](gone3.md)\n\n    [[gone4]]\n\n\
                <!-- <a href=\"gone5.md\"> [[gone6]] -->\n\n$f[[x]]$ \\[[gone7]]\n";
    check(text, &[], &["a.md:5 [b](gone3.md)"]);
}

#[test]
fn names_may_hold_spaces_dots_and_signs() {
    let text = "[a](tide%20table.md) [b](<tide table.md>) [[release 2.1]] [[C# 100%]]\n\
                [c](C%23%20100%25.md) [[release 2]]\n";
    let others = [
        ("tide table.md", ""),
        ("release 2.1.md", ""),
        ("C# 100%.md", ""),
    ];
    check(text, &others, &["a.md:2 [[release 2]]"]);
}

#[test]
fn anchors_follow_headings() {
    let punctuated = "## Glaze mix (batch 4)\n\n[a](#glaze-mix-batch-4) [b](#glaze-mix)";
    check(punctuated, &[], &["a.md:3 [b](#glaze-mix)"]);
    let repeated = "## Yield\n## Yield\n\n[a](#yield) [b](#yield-1) [c](#yield-2)";
    check(repeated, &[], &["a.md:4 [c](#yield-2)"]);
    let marked_up = "`fire()` & *cool*\n---\n\n[a](#fire--cool) [b](#fire-cool) [c](#) [d](#top)";
    check(marked_up, &[], &[]);
}

#[test]
fn anchors_may_be_explicit() {
    let text = "## Clay {#body}\n\n<a name=\"old\"></a>Text. ^b1\n\n\
                [a](#body) [b](#old) [[#^b1]] [[#^b2]]\n";
    check(text, &[], &["a.md:5 [[#^b2]]"]);
}

#[test]
fn names_and_anchors_may_be_in_any_script() {
    let text =
        "[[ПЕЧЬ#Обжиг]] [a](печь.md#%E7%AA%AF) [[caf\u{e9}]] [b](печь.md#हिन्दी)\n[[печь#Глина]]";
    let others = [
        ("печь.md", "# Обжиг\n# 窯\n# हिन्दी\n"),
        ("cafe\u{301}.md", ""),
    ];
    check(text, &others, &["a.md:2 [[печь#Глина]]"]);
}

#[test]
fn front_matter_is_read_however_it_was_saved() {
    for titled in [
        "\u{feff}---\ntitle: Slip\n---\nText.",
        "---\r\ntitle: Slip\r\n---\r\n",
        "---\ntitle: Slip\n---",
        "\n--- \nTitle: Slip\n...\n",
        "---\naliases: [Engobe, slip]\n---\n",
    ] {
        check("[[Slip]]", &[("b.md", titled)], &[]);
    }
    check(
        "[[Slip]]",
        &[("b.md", "title: Slip\n")],
        &["a.md:1 [[Slip]]"],
    );
    let crlf = "---\r\nstatus: draft\r\n---\r\n# Clay\r\n\r\n[a](#clay) [[gone]]\r\n";
    check(crlf, &[], &["a.md:6 [[gone]]"]);
}

#[test]
fn rules_in_the_body_are_not_front_matter() {
    let text = "---\nstatus: draft\n---\n\nIntro.\n\n---\nSee [x](gone.md) first\n---\n";
    check(text, &[], &["a.md:8 [x](gone.md)"]);
    check(
        "---\nSee [x](gone.md)\n---\n",
        &[],
        &["a.md:2 [x](gone.md)"],
    );
}

#[test]
fn invalid_yaml_is_one_message_and_the_rest_is_linted() {
    let dir = folder(&[
        ("a.md", "---\ntitle: Kiln: first firing\n---\n[[gone]]"),
        ("experiments/e.md", "## Raw results\n"),
        (
            "findings/f.md",
            "---\nscope: a: b\nderived-from: e\ncheck: x\n---\n",
        ),
    ]);
    let ran = lint(dir.path()).exits(1);
    assert_eq!(places(dir.path(), &ran), ["a.md:4 [[gone]]"]);
    assert_eq!(ran.stderr.lines().count(), 2);
    assert!(
        ran.stderr
            .contains("a.md:2: the front matter is not valid YAML")
    );
    assert_eq!(ran.json()["problems"][1]["file"], "findings/f.md");
}

#[test]
fn wikilinks_follow_the_conventions_of_vaults() {
    let text = "[[KILN]] [[kiln|the oven]] [[Kiln#Cone 6 notes]] [[kiln#Kiln#Cone 6: notes|x]]\n\
                [[z/deep/b]] [[deep/b]] [[b.md]] ![[pot.png]] ![[pot.png|200]] [[1]](kiln.md)\n\n\
                | a |\n|---|\n| [[kiln\\|oven]] |\n\n![[lid.png]] [[kiln#Cone 7]]\n";
    let others = [("z/deep/b.md", ""), ("z/pot.png", "\0")];
    check(
        text,
        &others,
        &["a.md:8 ![[lid.png]]", "a.md:8 [[kiln#Cone 7]]"],
    );
}

#[test]
fn markdown_links_may_start_at_the_root_or_lack_an_extension() {
    let text = "[a](/kiln.md) [b](kiln.md) [c](../kiln) [d](../z/) [e](../kiln.html#kiln)\n\
                [f](https://example.invalid/x.md) [g](mailto:a@b) [h]({{site}}/x) [i](b.md?raw=1)\n\
                [j](./kiln.md)\n";
    check("", &[("z/b.md", text)], &["z/b.md:3 [j](./kiln.md)"]);
}

#[test]
fn a_markdown_link_finds_a_file_by_name_only_in_a_vault() {
    let pot = ("z/pot.png", "\0");
    check("![a](pot.png)", &[pot], &["a.md:1 ![a](pot.png)"]);
    check("![a](pot.png)", &[pot, (".obsidian/app.json", "{}")], &[]);
    let text = "[[kiln]] ![a](pot.png)\n![b](./pot.png)";
    check(text, &[pot], &["a.md:2 ![b](./pot.png)"]);
}

#[test]
fn what_only_looks_like_a_broken_wikilink_is_not_one() {
    let text = "[[_TOC_]] [[Tide table]] [[kiln]](v2.1) [[kiln]](`.env`)\n[[1]](gone.md)";
    check(text, &[("z/Tide-table.md", "")], &["a.md:2 [[1]](gone.md)"]);
}

#[test]
fn definitions_and_html_are_checked() {
    let text =
        "[a][one] [two] [b][two]\n\n[one]: kiln.md\n[two]: gone.md\n\n<img src=\"gone.png\">\n";
    check(text, &[], &["a.md:4 [two]: gone.md", "a.md:6 gone.png"]);
}

#[test]
fn references_are_stems_paths_or_wikilinks_alone_or_in_lists() {
    let note = |from: &str| format!("---\ncheck: x\nderived-from: {from}\n---\n");
    for from in [
        "007",
        "[007]",
        "\n  - experiments/007.md",
        "../experiments/007.md",
        "[[007]]",
        "\"[[007|it]]\"",
        "[[[007]], [[007]]]",
    ] {
        let others = [
            ("findings/007.md", &*note(from)),
            ("experiments/007.md", "# E\n"),
        ];
        check("", &others, &[]);
    }
    let others = [
        ("findings/f.md", &*note("\n  - gone")),
        ("experiments/e.md", "# E\n"),
    ];
    check(
        "",
        &others,
        &["experiments/e.md:1 # E", "findings/f.md:4 gone"],
    );
}

#[test]
fn sources_outside_a_notebook_dangle_only_when_they_are_paths() {
    let text =
        "---\nsources:\n- Smith 2020\n- kiln.md\n- https://example.invalid\n- z/gone.md\n---\n";
    check("", &[("z/b.md", text)], &["z/b.md:6 z/gone.md"]);
}

#[test]
fn notebook_rules_are_quiet_elsewhere() {
    let others = [
        ("findings/f.md", "# Audit\n"),
        ("experiments/e.md", "# Idea\n"),
    ];
    check("", &others, &[]);
}

#[test]
fn a_blank_check_is_a_missing_check() {
    for blank in ["check:", "check: ''", "check: ~"] {
        let note = format!("---\n{blank}\n---\n# F\n");
        let others = [
            ("findings/f.md", &*note),
            ("findings/README.md", "# Index\n"),
        ];
        check("", &others, &[&format!("findings/f.md:2 {blank}")]);
    }
}

#[test]
fn raw_hidden_and_ignored_files_are_not_linted_but_may_be_linked() {
    let others = [
        ("sources/s.md", "---\nraw: raw/s.md\n---\n"),
        ("sources/raw/s.md", "[[gone]]"),
        (".gitignore", "build/\n"),
        ("build/out.md", "[[gone]]"),
        (".github/help.md", "[[gone]]"),
    ];
    check("[a](build/out.md) [b](.github/help.md)", &others, &[]);
}

#[test]
fn a_link_out_of_the_corpus_dangles_only_if_nothing_is_there() {
    let text = "[a](../README.md)\n[b](../GONE.md)";
    let dir = folder(&[
        ("README.md", ""),
        ("docs/a.md", text),
        (".gitignore", "*.md"),
    ]);
    let docs = dir.path().join("docs");
    assert_eq!(places(&docs, &lint(&docs)), ["a.md:2 [b](../GONE.md)"]);
}

#[test]
fn a_linked_folder_outside_is_skipped_with_a_notice() {
    let outside = folder(&[("c.md", "[[gone]]")]);
    let dir = folder(&[("a.md", ""), ("z/b.md", "[[gone]]")]);
    std::os::unix::fs::symlink(outside.path(), dir.path().join("m")).unwrap();
    std::os::unix::fs::symlink("..", dir.path().join("z/loop")).unwrap();
    let ran = lint(dir.path());
    assert_eq!(places(dir.path(), &ran), ["z/b.md:1 [[gone]]"]);
    assert!(ran.stderr.contains("skipped m: ") && ran.stderr.contains("skipped z/loop: "));
}

#[test]
fn an_unreadable_note_is_named_and_stops_nothing() {
    let dir = folder(&[("a.md", "[[latin]] [[gone]]")]);
    std::fs::write(dir.path().join("latin.md"), b"caf\xe9").unwrap();
    let ran = lint(dir.path()).exits(1);
    assert_eq!(places(dir.path(), &ran), ["a.md:1 [[gone]]"]);
    assert!(ran.stderr.contains("latin.md: it is not UTF-8"));
}

#[test]
fn a_corpus_cannot_drive_the_terminal() {
    let dir = folder(&[("a.md", "\x1b[2J é [[gone\x1b]]\n")]);
    let ran = run(dir.path(), &["lint", "."]).exits(1);
    assert!(ran.stdout.contains("gone") && !ran.stdout.contains('\x1b'));
}

#[test]
fn a_folder_with_nothing_to_lint_is_bad_input() {
    let dir = folder(&[("a.txt", "")]);
    for path in [".", "a.txt", "gone"] {
        assert!(
            run(dir.path(), &["lint", path])
                .exits(2)
                .stderr
                .contains(path)
        );
    }
}

#[test]
fn a_note_does_not_satisfy_its_own_reference() {
    for from in ["f", "f.md", "findings/f.md", "\"[[f]]\"", "Firing"] {
        let note = format!("---\nderived-from: {from}\ncheck: x\ntitle: Firing\n---\n[[f]]\n");
        let expected = format!("findings/f.md:2 {from}");
        check("", &[("findings/f.md", &note)], &[&expected]);
    }
}

#[test]
fn a_stem_in_a_notebook_names_a_note_in_the_folder_of_its_field() {
    let others = [
        (
            "findings/f.md",
            "---\ncheck: x\nderived-from:\n- e\n- old\n- kiln\n- z/old\n---\n",
        ),
        ("findings/e.md", "---\ncheck: x\n---\n"),
        (
            "experiments/2024/e.md",
            "---\nsources:\n- s\n- f\n- t\n- runs.csv\n---\n",
        ),
        ("sources/papers/s.md", ""),
        ("sources/raw/t.md", ""),
        ("z/old.md", ""),
        ("z/runs.csv", ""),
    ];
    let dangling = [
        "experiments/2024/e.md:4 f",
        "experiments/2024/e.md:5 t",
        "findings/f.md:5 old",
        "findings/f.md:6 kiln",
    ];
    check("", &others, &dangling);
}

#[test]
fn only_a_source_makes_a_document_its_raw_text() {
    let (names_b, b) = ("---\nraw: b\n---\n", ("b.md", "[[gone]]"));
    let source = ("sources/s.md", names_b);
    let finding = ("findings/f.md", "---\ncheck: x\n---\n");
    check(names_b, &[b], &["b.md:1 [[gone]]"]);
    check(names_b, &[b, finding], &["b.md:1 [[gone]]"]);
    check("", &[b, source], &["b.md:1 [[gone]]"]);
    check("", &[b, source, finding], &[]);
    let unchecked = ("findings/b.md", "# B\n");
    check("", &[unchecked, source, finding], &["findings/b.md:1 # B"]);
}

#[test]
fn dollar_signs_in_prose_hide_no_link() {
    for text in [
        "costs $5, see [x](gone.md), or $6",
        "costs $5, see [x](gone.md), or US$6",
        "costs $5 ([x](gone.md)) or ($6), and $a[i](x)$",
        "costs 5$, see [x](gone.md), or 6$.",
        "set $HOME as [x](gone.md) says, and \"$PATH\"",
    ] {
        check(text, &[], &["a.md:1 [x](gone.md)"]);
    }
    let around = "[$5 plan](gone.md), [[lost]] or US$6\n\n[$5-$6](old.md)";
    let dangling = [
        "a.md:1 [$5 plan](gone.md)",
        "a.md:1 [[lost]]",
        "a.md:3 [$5-$6](old.md)",
    ];
    check(around, &[], &dangling);
    let mathematics = "$a[i](x)$, $2 a[i](x) + 1$ and the $a[i](x)$th\n\n$$\nb[j](y)\n$$\n";
    check(mathematics, &[], &[]);
}

#[test]
fn a_gitignore_without_an_end_is_refused() {
    let dir = folder(&[
        ("pipe/sub/a.md", ""),
        ("device/a.md", ""),
        ("long/a.md", ""),
    ]);
    let at = |path: &str| dir.path().join(path);
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(
        mkfifo
            .arg(at("pipe/.gitignore"))
            .status()
            .unwrap()
            .success()
    );
    std::os::unix::fs::symlink("/dev/zero", at("device/.gitignore")).unwrap();
    std::fs::write(at("long/.gitignore"), "a\n".repeat(600_000)).unwrap();
    for (corpus, cause) in [
        ("pipe", ".gitignore: it is not a regular file"),
        ("device", ".gitignore: it is not a regular file"),
        ("long", ".gitignore: it is over 1 MiB"),
    ] {
        let ran = lint(&at(corpus)).exits(2);
        assert!(ran.stderr.contains(cause), "{ran:?}");
    }
    // One above the corpus is not even opened.
    lint(&at("pipe/sub")).exits(0);
    let other_input = run(dir.path(), &["score", "device/.gitignore"]).exits(2);
    assert!(other_input.stderr.contains("is over 64 MiB"));
}

#[test]
fn the_nearest_gitignore_decides_however_it_was_saved() {
    let dir = folder(&[
        ("rules", "\u{feff}draft*.md\r\n[\r\n/top.md\r\nbuild/\r\n"),
        ("sub/.gitignore", "!draft-kept.md\n"),
        ("draft.md", "[[gone]]"),
        ("top.md", "[[gone]]"),
        ("sub/build/a.md", "[[gone]]"),
        ("sub/draft.md", "[[gone]]"),
        ("sub/draft-kept.md", "[[gone]]"),
        ("sub/top.md", "[[gone]]"),
        ("z/draft-kept.md", "[[gone]]"),
    ]);
    std::os::unix::fs::symlink("rules", dir.path().join(".gitignore")).unwrap();
    assert_eq!(
        places(dir.path(), &lint(dir.path())),
        ["sub/draft-kept.md:1 [[gone]]", "sub/top.md:1 [[gone]]"]
    );
}
