//! MkDocs, with Material and the PyMdown extensions.

use serde_json::Value;

use super::prelude::*;

pub static GENERATOR: Generator = Generator {
    name: "mkdocs",
    files: &["mkdocs.yml", "mkdocs.yaml"],
    layout,
    syntax,
    other_pages: &[".ipynb"],
    addresses,
    includes: &[Lookup::File(Base::Search), Lookup::File(Base::Here)],
    is_confined: true,
    built_in_ids: Some("^(?:__|fn(?:ref[0-9]*)?:)"),
    titles: Some(r#"(?m)^[ \t]*===[!+]* +"(.*)""#),
    ..Generator::USUAL
};

/// Plugins that find a page by its name alone.
const LINKS_BY_NAME: [&str; 5] = [
    "autolinks",
    "ezlinks",
    "roamlinks",
    "obsidian-bridge",
    "pub-obsidian",
];
/// Plugins that add pages at addresses which their own code chooses.
const MAKE_PAGES: [&str; 5] = [
    "gen-files",
    "monorepo",
    "multirepo",
    "api-autonav",
    "autoapi",
];

fn syntax() -> Syntax {
    Syntax {
        marks: vec![
            Link(Form::Include).anywhere(
                r#"(?m)^[ \t]*-+8<-+ +["'](?<target>[^"':\n]+)(?::[^/"'\n][^"'\n]*)?["'] *$"#,
            ),
            Content.in_prose(r"(?m)^[ \t]*-+8<-+ *\n(?s:.*?)-+8<-+"),
            Link(Form::Include).anywhere(
                r#"\{%-?[ \n]*include-markdown[ \n]+["'](?<target>[^"'*:\n]+)["'][^%]*%\}"#,
            ),
            Content.in_prose(r"(?m)^::: +[A-Za-z_].*|\{%[^%]*%\}|^\{\{.*\}\}$"),
            Words.in_prose(r"\{\{[^{}\n]*\}\}"),
        ],
        containers: Some(pattern(
            r#"^(?:(?:!!!|\?\?\?\+?) *[A-Za-z"]|===[!+]* +"|: {3})"#,
        )),
        takes_last_definition: true,
        wrappers: Some(pattern(&format!("^<[a-z][^<>]* markdown|{INLINE_HTML}"))),
        ..Syntax::default()
    }
}

fn layout(folder: &Folder) -> Layout {
    let mut config = folder.data(folder.file);
    let parent = config.text("INHERIT").map(|file| folder.data(file));
    if let (Some(Value::Object(parent)), Some(own)) = (parent, config.as_object_mut()) {
        for (key, value) in parent {
            own.entry(key).or_insert(value);
        }
    }
    let docs = folder.content(config.text("docs_dir"), "docs");
    let (plugins, extensions) = (
        config.at("plugins").entries(),
        config.at("markdown_extensions").entries(),
    );
    let named = |wanted: &str| {
        let mut all = plugins.iter().chain(&extensions);
        Some(all.find(|(name, _)| name_of(name) == wanted)?.1)
    };
    let option = |extension, key| named(extension).map_or(&Value::Null, |it| it.at(key));
    let has_own_slugs = option("toc", "slugify").is_object()
        || folder.text(folder.file).contains("slugify: !!python/name");
    let snippets = option("pymdownx.snippets", "base_path").strings();
    let mut layout = Layout {
        pages: folder.mount(docs, "").into_iter().collect(),
        statics: Vec::from_iter(
            config
                .text("theme.custom_dir")
                .and_then(|it| folder.mount(it, "")),
        ),
        search: snippets
            .into_iter()
            .chain([".", docs])
            .filter_map(|it| folder.locate(it))
            .collect(),
        has_folder_addresses: !config.is("use_directory_urls", false),
        slugs: [Slug::Ascii]
            .into_iter()
            .chain(has_own_slugs.then_some(Slug::Github))
            .collect(),
        repeat_separator: Some('_'),
        has_own_slugs,
        has_title_ids: named("pymdownx.tabbed").is_some_and(|it| it.get("slugify").is_some()),
        has_hooks: !config.at("hooks").is_null() || named("macros").is_some(),
        ..Layout::default()
    };
    layout.set_url(config.text("site_url"));
    layout.generate([
        "sitemap.xml",
        "feed_*.xml",
        "llms*.txt",
        "assets/{javascripts,stylesheets}/*",
    ]);
    if config
        .text("validation.links.absolute_links")
        .or(config.text("validation.absolute_links"))
        == Some("relative_to_docs")
    {
        layout.lookups.push(Lookup::File(Base::Root));
    }
    if LINKS_BY_NAME.iter().any(|plugin| named(plugin).is_some()) {
        layout.lookups.push(Lookup::Name);
        layout.has_wikilinks = true;
        layout.leave_to_plugin(
            &[Form::Markdown],
            r"^[^/]+\.(?:png|jpe?g|gif|svg|webp|pdf)$",
        );
    }
    if MAKE_PAGES.iter().any(|plugin| named(plugin).is_some()) {
        // The pages that they make are known by a folder that the sources lack.
        let nav = config.at("nav").to_string();
        let made = script::all(&nav, r#""([A-Za-z0-9_-]+)/[^"]*""#).into_iter();
        for name in made
            .chain(["reference", "api"])
            .filter(|it| !folder.has(&format!("{docs}/{it}")))
        {
            layout.leave_to_plugin(
                &[Form::Markdown, Form::Html],
                &format!("(?:^|/){name}(?:/|$)"),
            );
        }
    }
    let has_folder_addresses = layout.has_folder_addresses;
    let address_of = |file: &str| match file.trim_end_matches(".md") {
        stem if !has_folder_addresses => format!("/{stem}.html"),
        stem if is_index(stem) => format!("/{}", folder_of(stem)),
        stem => format!("/{stem}"),
    };
    for (old, new) in option("redirects", "redirect_maps").entries() {
        let new = new.as_str().unwrap_or_default();
        match is_markdown(new) && !new.contains("://") {
            true => layout.redirect(&address_of(old), &address_of(new)),
            false => layout.redirect(&address_of(old), new),
        }
    }
    for (_, blog) in plugins.iter().filter(|(name, _)| name_of(name) == "blog") {
        add_blog(folder, docs, blog, &mut layout);
    }
    layout
}

fn add_blog(folder: &Folder, docs: &str, blog: &Value, layout: &mut Layout) {
    let home = blog.text("blog_dir").unwrap_or("blog");
    let posts = blog
        .text("post_dir")
        .unwrap_or("{blog}/posts")
        .replace("{blog}", home);
    let date = match blog.text("post_url_date_format") {
        None | Some("yyyy/MM/dd") => ":year/:month/:day",
        Some(_) => ":date",
    };
    let format = blog.text("post_url_format").unwrap_or("{date}/{slug}");
    let format = format
        .replace("{date}", date)
        .replace('{', ":")
        .replace('}', "");
    let ending = if layout.has_folder_addresses {
        "/"
    } else {
        ".html"
    };
    let folder = folder.locate(&format!("{docs}/{posts}"));
    layout
        .permalinks
        .extend(folder.map(|it| (it, format!("{home}/{format}{ending}"))));
    layout.generate([address(&[home, "{archive,author,category,page}/*"])]);
    // A post's images are served from the blog's own folder.
    layout
        .statics
        .extend(layout.permalinks.last().map(|(posts, _)| Mount {
            folder: posts.clone(),
            address: address(&[home]),
            fallback: None,
        }));
}

fn addresses(page: &Page) -> Vec<String> {
    let post = page.permalink(|token| match token {
        "slug" => Some(
            page.field("slug")
                .map_or_else(|| Slug::Github.of(page.title()), Into::into),
        ),
        "file" => Some(page.name().to_owned()),
        _ => None,
    });
    vec![post.unwrap_or_else(|| page.usual_address(page.stem()))]
}
