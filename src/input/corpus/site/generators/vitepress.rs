//! VitePress.

use super::prelude::*;

pub static GENERATOR: Generator = Generator {
    name: "vitepress",
    files: &[
        ".vitepress/config.ts",
        ".vitepress/config.mts",
        ".vitepress/config.js",
        ".vitepress/config.mjs",
        ".vitepress/config/index.ts",
        ".vitepress/config/index.mts",
        ".vitepress",
    ],
    layout,
    syntax,
    addresses,
    markdown: &[
        Lookup::Address,
        Lookup::File(Base::Here),
        Lookup::File(Base::Root),
    ],
    html: &[Lookup::Address, Lookup::File(Base::Here)],
    ..Generator::USUAL
};

fn syntax() -> Syntax {
    Syntax {
        marks: vec![
            Link(Form::Include)
                .in_prose(r"<!-- *@include: *(?<target>[^ #{>\n]+?)(?:[#{ ][^>\n]*)?-->"),
            Link(Form::Include).in_prose(r"(?m)^<<< +(?<target>[^ #{\[\n]+).*"),
            Hidden.in_prose(r"(?ms)^<script.*?</script>"),
            Hidden.in_prose(r"(?ms)^<style.*?</style>"),
            Words.in_prose(r"\{\{[^{}\n]*\}\}"),
        ],
        ..Syntax::default()
    }
}

fn layout(folder: &Folder) -> Layout {
    let code = script::without_comments(&folder.text(folder.file));
    let source = folder.content(script::string(&code, "srcDir"), ".");
    let mut layout = Layout {
        pages: folder.mount(source, "").into_iter().collect(),
        statics: folder
            .mount(&format!("{source}/public"), "")
            .into_iter()
            .collect(),
        aliases: Vec::from_iter(folder.locate(source).map(|it| ("@/".to_owned(), it))),
        slugs: vec![Slug::Vitepress],
        has_own_slugs: code.contains("slugify"),
        ..Layout::default()
    };
    // A sidebar has a `base` too, deeper in the file.
    let base = script::all(&code, r#"(?m)^(?: {0,4}|\t)base: *['"]([^'"]*)"#);
    layout.set_host_and_base(script::string(&code, "hostname"), base.first().copied());
    layout.generate(["sitemap.xml", "llms*.txt"]);
    for rewrites in script::blocks(&code, r"rewrites: *\{") {
        for pair in script::strings(rewrites).chunks_exact(2) {
            add_rewrite(folder, source, pair[0], pair[1], &mut layout);
        }
    }
    layout
}

fn add_rewrite(folder: &Folder, source: &str, from: &str, to: &str, layout: &mut Layout) {
    match (from.split_once(':'), to.split_once(':')) {
        (None, None) => {
            let page = folder.locate(&format!("{source}/{from}"));
            layout
                .permalinks
                .extend(page.map(|page| (page, to.trim_end_matches(".md").to_owned())));
        }
        (Some((from, rest)), Some((to, same))) if rest == same && !rest.contains('/') => {
            layout
                .pages
                .extend(folder.mount(&format!("{source}/{from}"), to));
        }
        (_, to_parts) => layout.generate([format!("{}*", to_parts.map_or(to, |(start, _)| start))]),
    }
}

fn addresses(page: &Page) -> Vec<String> {
    let stem = page
        .layout
        .permalink_of(page.source)
        .map_or(page.stem(), |(_, to)| to);
    // In a dynamic route, a script gives the values of `[name]`.
    let parts = stem.split(['[', ']']).enumerate();
    let stem: String = parts
        .map(|(at, part)| if at % 2 == 1 { "*" } else { part })
        .collect();
    let own = address(&[&page.mount.address, &stem]);
    match stem.contains('*') {
        true => vec![own],
        false => vec![format!("{own}.html"), format!("{own}.md")],
    }
}
