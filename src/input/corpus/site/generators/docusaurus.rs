//! Docusaurus, with its docs, blog and pages plugins.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::prelude::*;

pub static GENERATOR: Generator = Generator {
    name: "docusaurus",
    files: &[
        "docusaurus.config.js",
        "docusaurus.config.ts",
        "docusaurus.config.mjs",
        "docusaurus.config.cjs",
    ],
    layout,
    syntax,
    formats: &[Format::Markdown, Format::Mdx],
    other_pages: &[".js", ".jsx", ".tsx"],
    addresses,
    markdown: &[
        Lookup::File(Base::Here),
        Lookup::Address,
        Lookup::File(Base::Content),
    ],
    built_in_ids: Some("^(?:user-content-fn|footnote-label$)"),
    ..Generator::USUAL
};

/// `02-` in `02-setup`, but not the start of a date or a version.
static NUMBER_PREFIX: LazyLock<Regex> =
    LazyLock::new(|| pattern("^[0-9]+ *[-_.]+ *([^-_. 0-9].*)"));

fn syntax() -> Syntax {
    let marks = [
        Link(Form::Address).in_prose(r#"\{useBaseUrl\(['"](?<target>[^'"\n]+)['"]\)\}"#),
        Link(Form::Markdown)
            .in_prose(r#"\{require\(['"](?<target>(?:\.|@site/)[^'"\n]+)['"]\)(?:\.default)?\}"#),
        Link(Form::Html).in_prose(r#"<Link[ \n]+to=["'](?<target>[^'"\n]+)["']"#),
    ];
    Syntax {
        prose_fences: Some(pattern("^mdx-code-block")),
        ..Syntax::mdx().after(marks)
    }
}

fn layout(folder: &Folder) -> Layout {
    let code = script::without_comments(&folder.text(folder.file));
    let statics = script::blocks(&code, r"staticDirectories: *\[")
        .into_iter()
        .flat_map(script::strings);
    let mut layout = Layout {
        statics: statics
            .chain(["static"])
            .filter_map(|it| folder.mount(it, ""))
            .collect(),
        aliases: vec![("@site/".to_owned(), folder.path.clone())],
        has_folder_addresses: pattern("trailingSlash: *true").is_match(&code),
        ..Layout::default()
    };
    // Other settings are called `url` too, but have a path.
    let host = script::all(
        &code,
        r#"(?m)^(?: {0,4}|\t)url: *['"](https?://[^/'"]+)/?['"]"#,
    );
    layout.set_host_and_base(host.first().copied(), script::string(&code, "baseUrl"));
    let instances = |plugin: &str| {
        let opening = format!(r#"(?-u:\b){plugin}: *\{{|content-{plugin}['"]\)?,[ \n]*\(?\{{"#);
        let mut blocks = script::blocks(&code, &opening);
        blocks.retain(|block| !block.trim_start().starts_with("sidebar:"));
        // The preset has one instance, whether or not it is configured.
        if blocks
            .iter()
            .all(|block| script::string(block, "id").is_some())
        {
            blocks.push("");
        }
        blocks
    };
    for options in instances("docs") {
        add_docs(folder, options, &mut layout);
    }
    for options in instances("blog") {
        let path = script::string(options, "path").unwrap_or("blog");
        let route = script::string(options, "routeBasePath").unwrap_or("blog");
        if folder.has(path) {
            layout.pages.extend(folder.mount(path, route));
            layout
                .permalinks
                .extend(folder.locate(path).map(|it| (it, ":post".to_owned())));
            layout.know(route);
            layout.generate([address(&[route, "{archive,authors*,page/*,tags*,*.xml}"])]);
        }
    }
    layout.pages.extend(folder.mount("src/pages", ""));
    layout.generate(["search", "sitemap.xml", "llms*.txt"]);
    let lists = script::blocks(&code, r"redirects: *\[").into_iter();
    let between_items = pattern(r"\},\s*\{");
    for redirect in lists.flat_map(|list| between_items.split(list)) {
        let to = script::string(redirect, "to").unwrap_or_default();
        let lists = script::blocks(redirect, r"from: *\[")
            .into_iter()
            .flat_map(script::strings);
        let single = script::all(redirect, r#"from: *['"]([^'"]+)"#);
        lists
            .chain(single)
            .for_each(|from| layout.redirect(from, to));
    }
    layout
}

fn add_docs(folder: &Folder, options: &str, layout: &mut Layout) {
    let path = folder.content(script::string(options, "path"), "docs");
    let route = script::string(options, "routeBasePath").unwrap_or("docs");
    let id = script::string(options, "id").filter(|id| *id != "default");
    let versioned = id.map_or("versioned_docs".to_owned(), |id| {
        format!("{id}_versioned_docs")
    });
    let versions = folder.subfolders(&versioned);
    layout.pages.extend(folder.mount(path, route));
    // Which version has the plain address is a setting, so each is found there too.
    for name in &versions {
        let (path, version) = (
            format!("{versioned}/{name}"),
            name.trim_start_matches("version-"),
        );
        layout.pages.extend(folder.mount(&path, route));
        layout.generate([address(&[route, &globset::escape(version), "*"])]);
    }
    layout.generate((!versions.is_empty()).then(|| address(&[route, "next/*"])));
    let translated = id.map_or(String::new(), |id| format!("-{id}"));
    for language in folder.subfolders("i18n") {
        let current = format!("i18n/{language}/docusaurus-plugin-content-docs{translated}/current");
        let mount = folder.mount(&current, route);
        layout.pages.extend(mount.map(|mount| Mount {
            fallback: folder.locate(path),
            ..mount
        }));
        layout.generate([format!("{}/*", globset::escape(&language))]);
    }
    layout.generate([address(&[route, "{category/*,tags,tags/*}"])]);
    let sidebars = ["sidebars.js", "sidebars.ts"]
        .map(|file| folder.text(file))
        .concat();
    for slug in script::all(&sidebars, r#"slug: *['"]([^'"]+)"#) {
        layout.know(&address(&[route, slug]));
    }
}

fn unnumbered(name: &str) -> &str {
    let rest = NUMBER_PREFIX.captures(name).and_then(|found| found.get(1));
    rest.map_or(name, |rest| rest.as_str())
}

fn addresses(page: &Page) -> Vec<String> {
    let is_component = !is_markdown(page.path) && !page.mount.folder.ends_with("src/pages");
    if is_component || page.path.split('/').any(|name| name.starts_with('_')) {
        return Vec::new();
    }
    let (stem, route) = (page.stem(), &*page.mount.address);
    let folder = folder_of(stem).split('/').map(unnumbered).join("/");
    let is_folders_own =
        is_index(stem) || page.name().eq_ignore_ascii_case(name_of(folder_of(stem)));
    let is_post = page.layout.permalink_of(page.source).is_some();
    let own = match page.field("slug") {
        Some(slug) if is_post || slug.starts_with('/') => address(&[route, slug]),
        Some(slug) => address(&[route, &folder, slug]),
        None if is_post => {
            let name = if is_index(stem) {
                folder_of(stem)
            } else {
                stem
            };
            match undated(name) {
                title if title == name => address(&[route, name]),
                title => page.expand(":year/:month/:day/:title", |it| {
                    (it == "title").then(|| title.into())
                }),
            }
        }
        None if is_folders_own => address(&[route, &folder, ""]),
        None => address(&[
            route,
            &folder,
            page.field("id").unwrap_or(unnumbered(page.name())),
        ]),
    };
    match page.layout.has_folder_addresses {
        true => vec![address(&[&own, ""])],
        // Hosts serve it at `name.html` too, where the build writes that file.
        false => vec![own.clone(), format!("{own}.html")],
    }
}
