//! Sites as each generator reads them.

use serde_json::Value;

use crate::support::wiki::Wiki;
use crate::support::{assert_has, folder, run};

fn targets(report: &Value, list: &str) -> Vec<String> {
    let items = report[list].as_array().unwrap().iter();
    let target = |item: &Value| match item["target"].as_str() {
        Some(target) => target.to_owned(),
        None => item["claim"]
            .as_str()
            .unwrap()
            .split('`')
            .nth(1)
            .unwrap()
            .to_owned(),
    };
    items.map(target).collect()
}

/// Lints `dir` of a repository with these files, also as Windows saves them. Returns the report.
#[track_caller]
fn check(
    dir: &str,
    files: &[(&str, &str)],
    generator: Option<&str>,
    broken: &[&str],
    unchecked: &[&str],
) -> Value {
    let lint = |files: &[(&str, &str)]| {
        let site = folder(&[files, &[(".git/HEAD", "")]].concat());
        let ran = run(site.path(), &["lint", dir, "--format", "json"]);
        ran.exits(i32::from(!broken.is_empty())).json()
    };
    let report = lint(files);
    assert_eq!(report["generator"].as_str(), generator);
    assert_eq!(targets(&report, "findings"), broken);
    assert_eq!(targets(&report, "not_checked"), unchecked);
    assert_eq!(report["notices"], serde_json::json!([]));
    for finding in report["findings"].as_array().unwrap() {
        let path = format!("{dir}/{}", finding["file"].as_str().unwrap());
        let (_, text) = files
            .iter()
            .find(|(name, _)| *name == path.trim_start_matches("./"))
            .unwrap();
        let line = text
            .lines()
            .nth(finding["line"].as_u64().unwrap() as usize - 1)
            .unwrap();
        assert!(
            line.contains(finding["quote"].as_str().unwrap()),
            "{finding}"
        );
    }
    let saved: Vec<_> = files
        .iter()
        .map(|(_, text)| format!("\u{feff}{}", text.replace('\n', "\r\n")))
        .collect();
    let on_windows: Vec<_> = files
        .iter()
        .zip(&saved)
        .map(|((name, _), text)| (*name, &**text))
        .collect();
    assert_eq!(lint(&on_windows), report);
    report
}

#[test]
fn mdx_and_templates_are_documents_in_any_folder() {
    let files = [
        (
            "a.md",
            "[b](hives.mdx#nope) [a](./care/feeding#syrup) [b](/care/feeding) [c](hives.md)\n[d](list.html)",
        ),
        (
            "care/feeding.mdx",
            "## Syrup\n\n{/* [a](gone-in-comment.md) */}\n",
        ),
        (
            "hives.mdx",
            "import Tabs from '@theme/Tabs';\n\n# Hives\n\n<Tabs>\n    [a](./gone.md)\n</Tabs>\n",
        ),
        (
            "list.html.md.erb",
            "<% x = [[1]] %>\n[a](<%= url %>) [b](gone.html)\n",
        ),
        ("old.rst", "Old\n===\n"),
    ];
    let broken = ["hives.mdx#nope", "hives.md", "./gone.md", "gone.html"];
    let report = check(".", &files, None, &broken, &["{{}}"]);
    assert_eq!(report["documents"], 4);
    assert_eq!(report["not_read"][0], "old.rst");
}

#[test]
fn toml_front_matter_is_read_and_its_errors_have_a_line() {
    let page = "+++\ntitle = \"Hives\"\n[[menu.main]]\n+++\n[[hives]] [[gone]]\n";
    check(".", &[("a.md", page)], None, &["gone"], &[]);
    let dir = folder(&[("a.md", "+++\ntitle = 'a'\ndate = \n+++\n")]);
    let ran = run(dir.path(), &["lint", "."]).exits(1);
    assert!(
        ran.stderr
            .contains("a.md:3: the front matter is not valid TOML"),
        "{ran:?}"
    );
}

#[test]
fn mkdocs() {
    let config = "site_url: https://bees.example/guide/\nhooks: [hook.py]\nextra: {key: !ENV KEY}\n\
        plugins:\n  - blog\n  - redirects: {redirect_maps: {old.md: a.md}}\n\
        markdown_extensions:\n  - pymdownx.emoji:\n      emoji_index: !!python/name:material.twemoji\n  \
        - pymdownx.tabbed:\n      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}\n";
    let page = "!!! warning\n\n    [a](gone.md)\n\n        [code](gone-code.md)\n\n\
        === \"Spring\"\n\n    ## Check\n\n    ```\n    [a](gone-fenced.md)\n\n    ```\n\n\
        [b](#check) [tab](#spring)\n\n    [code](gone-indented.md)\n\n\
        ## Miel crémeux\n## Yield\n## Yield\n## Own { #mine }\n## <!-- md:setting size -->\n\n\
        [a](#miel-cremeux) [b](#yield_1) [c](#yield-1) [d](#mine) [e](#own) [f](#size) [g](#shared)\n\n\
        <img src=\"../hive.png\"> <img src=\"hive.png\"> ![a](hive.png) [old](../old/) [up](../README.md)\n\n\
        [post](/guide/blog/2024/05/01/first-swarm/)\n\n--8<-- \"parts/shared.md\"\n--8<-- \"parts/gone.md\"\n\n\
        [twice]\n\n[twice]: gone-first.md\n[twice]: a.md\n";
    let files = [
        ("mkdocs.yml", config),
        ("README.md", ""),
        ("parts/shared.md", "## Shared\n"),
        ("docs/a.md", page),
        ("docs/hive.png", ""),
        (
            "docs/blog/posts/one.md",
            "---\ndate:\n  created: 2024-05-01\n---\n# First swarm\n",
        ),
    ];
    let broken = [
        "gone.md",
        "#yield-1",
        "#own",
        "hive.png",
        "../README.md",
        "parts/gone.md",
    ];
    check("docs", &files, Some("mkdocs"), &broken, &["#size"]);
}

#[test]
fn a_configuration_beside_the_pages_applies_and_one_for_other_pages_does_not() {
    let page = "!!! note\n\n    [a](gone.md)\n";
    check(
        ".",
        &[("mkdocs.yml", ""), ("a.md", page)],
        Some("mkdocs"),
        &["gone.md"],
        &[],
    );
    let files = [
        ("mkdocs.yml", ""),
        ("docs/index.md", ""),
        ("notes/a.md", page),
    ];
    check("notes", &files, None, &[], &[]);
}

#[test]
fn docusaurus() {
    let config = "export default {\n  // path: 'wrong',\n  presets: [['classic', {docs: {path: '../docs', routeBasePath: '/'}}]],\n\
        plugins: [['client-redirects', {redirects: [{from: ['/old'], to: '/'}]}]]}";
    let page = "import Part from './_part.mdx';\nimport Gone from './_gone.mdx';\n\n\
        [a](care/feed#syrup) [b](/care/feeding) [c](./01-care/feeding.mdx#nope) [d](#shared) [e](/old)\n\
        [f](/care/) [g](/team) ![h](/img/hive.png) ![i](@site/static/img/gone.png) [j](/category/care)\n\n\
        <Link to=\"/gone\">k</Link> <img src={useBaseUrl('img/hive.png')} /> <img src={logo} />\n";
    let files = [
        ("website/docusaurus.config.js", config),
        ("website/static/img/hive.png", ""),
        ("website/src/pages/team.tsx", ""),
        ("docs/a.md", page),
        ("docs/_part.mdx", "## Shared\n"),
        ("docs/01-care/index.md", ""),
        (
            "docs/01-care/feeding.mdx",
            "---\nid: feed\n---\n## Sugar {#syrup}\n",
        ),
    ];
    let broken = [
        "./_gone.mdx",
        "/care/feeding",
        "./01-care/feeding.mdx#nope",
        "@site/static/img/gone.png",
        "/gone",
    ];
    check(
        "docs",
        &files,
        Some("docusaurus"),
        &broken,
        &["/category/care"],
    );
}

#[test]
fn hugo() {
    let page = "[a](../wintering/) [b](wintering/) [c]({{< relref \"gone.md\" >}}) [d]({{< ref \"wintering\" >}}#cold)\n\
        [e]({{< relref \"/care/wintering.md#nope\" >}}) [f](/winter/) [g](/2024/swarm/) [h](/care/) ![i](/hive.png)\n\n\
        `{{</* ref \"gone-escaped\" */>}}` [j](/tags/bees/) [k]({{< param url >}})\n\n\
        {{< highlight toml >}}\n[[menu]] [a](gone-code)\n{{</ highlight >}}\n";
    let files = [
        ("hugo.toml", "[permalinks]\nposts = '/:year/:slug/'\n"),
        ("static/hive.png", ""),
        ("content/care/feeding.md", page),
        (
            "content/care/wintering.md",
            "+++\naliases = ['/winter/']\n+++\n## Cold\n",
        ),
        (
            "content/posts/one/index.md",
            "---\ntitle: Swarm\ndate: 2024-05-01\n---\n![a](bee.png)\n",
        ),
        ("content/posts/one/bee.png", ""),
    ];
    let broken = ["wintering/", "gone.md", "/care/wintering.md#nope"];
    check(
        "content",
        &files,
        Some("hugo"),
        &broken,
        &["/tags/bees/", "{{}}"],
    );
}

#[test]
fn a_link_hook_of_hugo_finds_pages_by_their_files_and_may_have_words_of_its_own() {
    let files = [
        ("hugo.toml", ""),
        ("layouts/_markup/render-link.html", ""),
        ("content/a.md", "[a](b.md) [term](g) [c](gone.md)"),
        ("content/b.md", ""),
    ];
    check("content", &files, Some("hugo"), &["gone.md"], &["g"]);
}

#[test]
fn the_pages_of_a_content_adapter_of_hugo_are_left_to_the_build() {
    let files = [
        ("hugo.toml", ""),
        (
            "content/news/_content.gotmpl",
            r#"{{ $.AddPage (dict "path" .name) }}"#,
        ),
        (
            "content/docs/_content.gotmpl",
            r#"{{ $.AddPage (dict "path" (printf "%s/sums/%s" .a .b)) }}"#,
        ),
        (
            "content/docs/v1/a.md",
            "[a](../sums/one/) [b](/docs/v1/gone/) [c](/news/one/)",
        ),
    ];
    check(
        "content",
        &files,
        Some("hugo"),
        &["/docs/v1/gone/"],
        &["../sums/one/", "/news/one/"],
    );
}

#[test]
fn jekyll() {
    let page = "[a]({{ site.baseurl }}/docs/care/#syrup) [b]({{ '/gone/' | relative_url }}) [c](/feeding/)\n\
        [d]({% link _docs/care.md %}#nope) [e]({% post_url 2024-05-01-swarm %}) [f](/bees/2024/05/01/swarm.html)\n\
        [g](/team/) {% raw %}{% link gone-raw.md %}{% endraw %} {% include gone.md %}\n";
    let files = [
        (
            "_config.yml",
            "collections:\n  docs: {output: true, permalink: '/:collection/:path/'}\n",
        ),
        ("index.md", page),
        ("people.html", "---\npermalink: /team/\n---\n"),
        (
            "_docs/care.md",
            "---\nredirect_from: /feeding/\n---\n## Syrup\n",
        ),
        ("_posts/2024-05-01-swarm.md", "---\ncategory: bees\n---\n"),
    ];
    let report = check(
        ".",
        &files,
        Some("jekyll"),
        &["/gone/", "_docs/care.md#nope", "gone.md"],
        &[],
    );
    assert_eq!(report["not_read"][0], "people.html");
}

#[test]
fn mdbook() {
    let page = "[a](care/index.html#syrup) [b](old.html) [c](care/gone.md) [d](#shared) [e](../std/index.html)\n\n\
        {{#include ../shared.md}}\n\n```rust\n{{#include gone.rs:2:4}}\n\\{{#include gone-escaped.rs}}\n```\n";
    let files = [
        (
            "book.toml",
            "[output.html.redirect]\n'/old.html' = 'a.html'\n",
        ),
        ("shared.md", "# Shared\n"),
        ("src/a.md", page),
        ("src/care/README.md", "# Syrup\n"),
    ];
    check(
        "src",
        &files,
        Some("mdbook"),
        &["care/gone.md", "gone.rs"],
        &["../std/index.html"],
    );
}

#[test]
fn vitepress() {
    let page = "## 2. What's new?\n\n[a](#_2-what-s-new) [b](#2-whats-new) [c](/care) [d](./care.html#shared) [e](/en/gone)\n\n\
        ![f](/hive.png)\n\n<<< @/snippets/gone.js{2}\n";
    let files = [
        (
            "docs/.vitepress/config.ts",
            "export default {rewrites: {'en/:rest*': ':rest*'}}",
        ),
        ("docs/public/hive.png", ""),
        ("docs/en/a.md", page),
        ("docs/en/care.md", "<!--@include: ../part.md-->\n"),
        ("docs/part.md", "## Shared\n"),
    ];
    check(
        ".",
        &files,
        Some("vitepress"),
        &["#2-whats-new", "/en/gone", "@/snippets/gone.js"],
        &[],
    );
}

#[test]
fn sphinx_with_myst() {
    let page = "[a](#feed-rules) [b](#nope) {ref}`old <old-rules>` {ref}`gone-label` {doc}`care` {doc}`/gone`\n\n\
        ```{note}\n[c](gone.md) [d](project:care.md#feeding) <project:#feed-rules>\n```\n\n\
        ````{code-block} md\n[e](gone-code.md) {doc}`gone-code`\n````\n\n% [f](gone-comment.md)\n";
    let files = [
        ("conf.py", "extensions = ['myst_parser']\n"),
        ("index.md", page),
        ("care.md", "(feed-rules)=\n## Feeding\n"),
        ("old.rst", ".. _old-rules:\n\nOld\n===\n"),
    ];
    let report = check(
        ".",
        &files,
        Some("sphinx"),
        &["#nope", "gone-label", "/gone", "gone.md"],
        &[],
    );
    assert_eq!(report["not_read"][0], "old.rst");
}

#[test]
fn middleman() {
    let page = "[a](/care) [b](care.html#syrup-2-1) [c](/old.html) [d](/hives/7.html) [e](/feed.xml) [f](/gone.html)\n\n\
        <%= link_to \"g\", \"/care.html#nope\" %> and more\n";
    let files = [
        (
            "config.rb",
            "set :markdown_engine, :redcarpet\nredirect 'old.html', to: 'care.html'\nproxy \"hives/#{id}.html\", 'hive.html'\n",
        ),
        ("source/index.html.md.erb", page),
        ("source/care.html.md", "## Syrup 2:1\n"),
        ("source/feed.xml.builder", ""),
    ];
    check(
        "source",
        &files,
        Some("middleman"),
        &["/gone.html", "/care.html#nope"],
        &["/hives/7.html"],
    );
}

#[test]
fn wikis_put_the_label_first() {
    let page = "[[how to care|Hive-Care]] [[hive care#syrup]] [[Hive-Care|gone]] [a](Hive-Care#nope) [b](../issues)\n";
    let files = [
        ("Home.md", page),
        ("_Sidebar.md", ""),
        ("pages/Hive-Care.md", "## Syrup\n"),
    ];
    check(
        ".",
        &files,
        Some("github-wiki"),
        &["gone", "Hive-Care#nope"],
        &["../issues"],
    );

    let page = "[a](home) [b](./feeding) [c](/care/feeding) [d](old) [[start|home]] [e](gone) ![f](/uploads/0123456789/a.png) ![g](/uploads/a.png)\n";
    let files = [
        (".gitlab/redirects.yml", "old: home\n"),
        ("home.md", ""),
        ("care/hives.md", page),
        ("care/feeding.md", ""),
    ];
    check(
        ".",
        &files,
        Some("gitlab-wiki"),
        &["gone", "/uploads/a.png"],
        &["/uploads/0123456789/a.png"],
    );
}

#[test]
fn logseq() {
    let page = "- [[care/feeding]] [[Syrup]] ![a](../assets/hive.png)\n  <div></div>\n\t\t\t- [[no file yet]] ![b](../assets/gone.png)\n\
        \t- ```\n\t  [a](../gone-code)\n\t  ```\n- ((00000000-0000-0000-0000-000000000001)) ((00000000-0000-0000-0000-000000000002))\n";
    let feeding = "alias:: syrup, sugar\n\n- One\n  id:: 00000000-0000-0000-0000-000000000001\n";
    let files = [
        ("logseq/config.edn", "{}"),
        ("assets/hive.png", ""),
        ("pages/a.md", page),
        ("pages/care___feeding.md", feeding),
    ];
    let broken = ["../assets/gone.png", "00000000-0000-0000-0000-000000000002"];
    check(".", &files, Some("logseq"), &broken, &["no file yet"]);
}

#[test]
fn logseq_reports_a_lone_reference_that_is_nearly_another_name() {
    let page = "- [[Wintreing]] [[Honey flow]] [[Honey flow]] [[Hony flow]] [[Winterings]]\n\
        - [[.NET]] [[Wintring]] [[Wintring]]\n";
    let files = [
        ("logseq/config.edn", "{}"),
        ("pages/a.md", page),
        ("pages/Wintering.md", "- Wrap the hives.\n"),
    ];
    let unchecked = [
        "Honey flow",
        "Honey flow",
        "Winterings",
        ".NET",
        "Wintring",
        "Wintring",
    ];
    let broken = ["Wintreing", "Hony flow"];
    let report = check(".", &files, Some("logseq"), &broken, &unchecked);
    assert_has(&report["findings"][1].to_string(), "Is `Honey flow` meant?");
}

#[test]
fn logseq_tells_a_slip_from_a_new_name_by_the_words_of_the_graph() {
    let page = format!(
        "- [[Wintexyring]] [[wxa]] [[Lean]] [[Tanks]] [[Rewintering]] {{{{query [[Winterng]]}}}}\n\
        - Lean frames, in tanks.\n- {}\n",
        "[[Thanks]] ".repeat(10)
    );
    let files = [
        ("logseq/config.edn", "{}"),
        ("pages/a.md", &page),
        ("pages/Wintering.md", ""),
        ("pages/Wax.md", ""),
        ("pages/Learn.md", ""),
        ("pages/Thanks.md", ""),
    ];
    let broken = ["Wintexyring", "wxa", "Tanks", "Winterng"];
    check(
        ".",
        &files,
        Some("logseq"),
        &broken,
        &["Lean", "Rewintering"],
    );
}

#[test]
fn in_logseq_a_path_to_a_file_makes_no_page() {
    let page =
        "- ![a](assets/hive.png) ![b](assets/gone.png) [c](care/feeding) [[tools/node.js]]\n";
    let files = [
        ("logseq/config.edn", "{}"),
        ("assets/hive.png", ""),
        ("pages/a.md", page),
    ];
    check(
        ".",
        &files,
        Some("logseq"),
        &["assets/gone.png"],
        &["care/feeding", "tools/node.js"],
    );
}

#[test]
fn logseqs_backups_are_excluded() {
    let page = "- ![a](../assets/gone.png)\n";
    let files = [
        ("logseq/config.edn", "{}"),
        ("logseq/bak/pages/a/1.md", page),
        ("logseq/version-files/local/a/1.md", page),
        ("pages/bak/a.md", page),
    ];
    let report = check(".", &files, Some("logseq"), &["../assets/gone.png"], &[]);
    assert_eq!(
        report["excluded"],
        serde_json::json!(["logseq/bak/", "logseq/version-files/"])
    );
    let broken = ["../assets/gone.png"; 3];
    check(".", &files[1..], None, &broken, &[]);
}

#[test]
fn a_link_that_the_build_might_resolve_is_reported_if_it_nearly_names_what_exists() {
    let page = "## Winter feeding\n## Queens\n\n{{% options %}}\n\n\
        [a](#winter-feding) [b](#winxyter-feeding) [c](#spring-feeding) [d](#queen) [e](#winter-feeding-1)\n\
        [f](/tags/swarmnig) [g](/tags/honey/) [h](g) [i](gxy)\n";
    let files = [
        ("hugo.toml", ""),
        (
            "layouts/_markup/render-link.html",
            r#"{{ if eq $u.String "g" }}"#,
        ),
        ("content/care.md", page),
        ("content/tags/swarming/_index.md", ""),
    ];
    let broken = [
        "#winter-feding",
        "#winxyter-feeding",
        "/tags/swarmnig",
        "gxy",
    ];
    let unchecked = [
        "#spring-feeding",
        "#queen",
        "#winter-feeding-1",
        "/tags/honey/",
        "g",
    ];
    let report = check("content", &files, Some("hugo"), &broken, &unchecked);
    assert_has(
        &report["findings"][0].to_string(),
        "Is `#winter-feeding` meant?",
    );
    assert_has(
        &report["findings"][2].to_string(),
        "Is `tags/swarming/` meant?",
    );

    let page = "(feed-rules)=\n# Feeding\n\n```{py:class} bees.Colony\n```\n\n\
        {ref}`feed-rlues` {ref}`other-project` [a](#bees.Colony) [b](#bees.Colnoy) [c](#bees.Smoker)\n";
    let config = "extensions = ['myst_parser', 'autodoc2']\nintersphinx_mapping = {}\n";
    let files = [("conf.py", config), ("index.md", page)];
    let (broken, unchecked) = (
        ["feed-rlues", "#bees.Colnoy"],
        ["other-project", "#bees.Smoker"],
    );
    check(".", &files, Some("sphinx"), &broken, &unchecked);

    let files = [
        ("mkdocs.yml", ""),
        (".gitignore", "/docs/reference/\n"),
        (
            "docs/a.md",
            "[a](reference/setings.md) [b](reference/cli.md)",
        ),
        ("docs/reference/settings.md", ""),
    ];
    let (broken, unchecked) = (["reference/setings.md"], ["reference/cli.md"]);
    check("docs", &files, Some("mkdocs"), &broken, &unchecked);
}

#[test]
fn an_anchor_is_looked_for_where_a_redirect_leads() {
    let mkdocs = "plugins:\n  - redirects: {redirect_maps: {old.md: a.md}}\n";
    let docusaurus = "redirects: [{to: '/x', from: '/y'},\n{from: ['/old'], to: '/docs/a'}]";
    let sphinx = "extensions = ['myst_parser']\nredirects = {'old': 'a.html'}";
    let mdbook = "[output.html.redirect]\n'/old.html' = 'a.html'";
    let middleman = "activate :x\nredirect 'old.html', to: '/a.html'";
    for (generator, file, config, page) in [
        ("mkdocs", "mkdocs.yml", mkdocs, "docs/a.md"),
        (
            "docusaurus",
            "docusaurus.config.js",
            docusaurus,
            "docs/a.md",
        ),
        ("sphinx", "conf.py", sphinx, "a.md"),
        ("mdbook", "book.toml", mdbook, "src/a.md"),
        ("middleman", "config.rb", middleman, "source/a.html.md"),
        ("gitlab-wiki", ".gitlab/redirects.yml", "old: a", "a.md"),
    ] {
        let files = [
            (file, config),
            (page, "## Syrup\n\n[a](/old#syrup) [b](/old#nope)\n"),
        ];
        check(".", &files, Some(generator), &["/old#nope"], &[]);
    }

    let config = "[output.html.redirect]\n'/a.html#moved' = 'b.html#syrup'\n";
    let redirects = "/first /second\n/second /a.html\n/ring /ring\n/away https://bees.example/\n/own /a.html#syrup\n";
    let page = "## Syrup\n\n[a](/first#syrup) [b](/first#nope) [c](/ring#a) [d](/away#a) [e](/away) [f](/own#a) [g](#moved)\n";
    let files = [
        ("book.toml", config),
        ("_redirects", redirects),
        ("src/a.md", page),
    ];
    check(
        "src",
        &files,
        Some("mdbook"),
        &["/first#nope"],
        &["/ring#a", "/away#a"],
    );
}

#[test]
fn older_kinds_of_markdown_go_on_after_inline_html() {
    let page = "<em>\nSee [a](gone-1.md).\n</em>\n\n<div>Name</div> | Use\n-|-\nWax | [b](gone-2.md)\n\n\
        <div>\n[c](gone-in-html.md)\n</div>\n";
    for (generator, file) in [
        ("jekyll", "_config.yml"),
        ("mkdocs", "mkdocs.yml"),
        ("middleman", "config.rb"),
    ] {
        let files = [(file, ""), ("source/a.md", page)];
        check(
            "source",
            &files,
            Some(generator),
            &["gone-1.md", "gone-2.md"],
            &[],
        );
    }
}

#[test]
fn a_configuration_that_is_indented_with_tabs_is_read() {
    let files = [
        (
            ".vitepress/config.ts",
            "export default {\n\tbase: '/guide/',\n}",
        ),
        ("a.md", "[a](/guide/a) [b](/other/a)"),
    ];
    check(".", &files, Some("vitepress"), &["/other/a"], &[]);
}

#[test]
fn a_folder_of_pages_that_is_named_and_missing_gets_a_notice() {
    let dir = folder(&[("mkdocs.yml", "docs_dir: gone\n"), ("pages/a.md", "")]);
    let ran = run(dir.path(), &["lint", "."]).exits(0);
    assert_has(&ran.stderr, "mkdocs.yml puts the pages in \"gone\"");
}

#[test]
fn since_reports_references_to_a_logseq_page_that_the_change_removed() {
    let wiki = Wiki::new(&[
        ("logseq/config.edn", "{}"),
        ("pages/a.md", "- [[Swarm]] [[no file yet]] [[Comb]]\n"),
        ("pages/Swarm.md", "- In May.\n"),
        ("pages/Comb.md", "- Of wax.\n"),
    ])
    .committed();
    wiki.git("mv notes/pages/Swarm.md notes/pages/Casts.md");
    wiki.git("mv notes/pages/Comb.md notes/pages/Frames.md");
    wiki.write("pages/Frames.md", "alias:: Comb\n\n- Of wax.\n");
    let audit = |flags| wiki.run(&format!("audit notes --arms lint --format json {flags}"));
    let report = audit("--since HEAD").exits(1).json();
    assert_eq!(targets(&report, "findings"), ["Swarm"]);
    audit("--since HEAD --ignore-links Swarm").exits(0);
    audit("").exits(0);
}

#[test]
fn since_reports_a_removed_logseq_page_whose_namespace_remains() {
    let wiki = Wiki::new(&[
        ("logseq/config.edn", "{}"),
        ("pages/a.md", "- [[Care]] [[Tools]]\n"),
        ("pages/Care.md", "- Weekly.\n"),
        ("pages/Care___Feeding.md", "- Syrup.\n"),
        ("pages/Tools___Smoker.md", "- Straw.\n"),
    ])
    .committed();
    wiki.git("rm -q notes/pages/Care.md");
    let ran = wiki.run("audit notes --arms lint --format json --since HEAD");
    assert_eq!(targets(&ran.exits(1).json(), "findings"), ["Care"]);
}

#[test]
fn a_definition_that_no_link_uses_is_reported_if_the_build_shows_it() {
    let page = "<!-- badge [Hooked] -->\n\n[dead](a.md)\n\n[hooked]: gone-1.md\n[dead]: gone-2.md\n\
        [sound]: a.md\n[//]: # (a remark)\n";
    let files = [("mkdocs.yml", "hooks: [badges.py]\n"), ("docs/a.md", page)];
    let generator = Some("mkdocs");
    check("docs", &files, generator, &["gone-1.md"], &["gone-2.md"]);
    let unhooked = [("mkdocs.yml", ""), files[1]];
    check(
        "docs",
        &unhooked,
        generator,
        &[],
        &["gone-1.md", "gone-2.md"],
    );
    check("docs", &files[1..], None, &[], &[]);

    let files = [
        ("book.toml", ""),
        ("src/a.md", "See [hives][].\n\n{{#include links.md}}\n"),
        ("src/links.md", "[hives]: gone-1.md\n[dead]: gone-2.md\n"),
    ];
    check(
        "src",
        &files,
        Some("mdbook"),
        &["gone-1.md"],
        &["gone-2.md"],
    );
}

#[test]
fn a_configuration_that_cannot_be_read_is_named() {
    let dir = folder(&[("mkdocs.yml", "nav: [\n"), ("docs/a.md", "")]);
    let ran = run(dir.path(), &["lint", "docs"]).exits(0);
    assert!(ran.stderr.contains("did not read mkdocs.yml"), "{ran:?}");
    let dir = folder(&[("hugo.json", "// mine\n{\"a\":1}"), ("content/a.md", "")]);
    let ran = run(dir.path(), &["lint", "content"]).exits(0);
    assert_has(&ran.stderr, "did not read hugo.json");
}

#[test]
fn pages_that_include_each_other_end() {
    let files = [
        ("book.toml", ""),
        ("src/a.md", "{{#include b.md}}\n\n[a](#nope)"),
        ("src/b.md", "{{#include a.md}}"),
    ];
    check("src", &files, Some("mdbook"), &["#nope"], &[]);
}

#[test]
fn a_page_that_git_ignores_is_left_to_the_build() {
    let files = [
        ("mkdocs.yml", ""),
        (".gitignore", "/docs/reference/cli.md\n*.png\n"),
        (
            "docs/a.md",
            "[a](reference/cli.md#run) [b](reference/gone.md) ![c](gone.png)",
        ),
    ];
    check(
        "docs",
        &files,
        Some("mkdocs"),
        &["reference/gone.md", "gone.png"],
        &["reference/cli.md#run"],
    );
}
