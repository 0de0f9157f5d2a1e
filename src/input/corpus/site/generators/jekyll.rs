//! Jekyll, with the plugins that GitHub Pages turns on.

use itertools::Itertools;

use super::prelude::*;

pub static GENERATOR: Generator = Generator {
    name: "jekyll",
    files: &["_config.yml", "_config.yaml"],
    // Hexo and Jupyter Book give their configuration the same name.
    confirms: |folder| {
        !folder.has("_toc.yml") && !folder.has("scaffolds") && !folder.has("source/_posts")
    },
    layout,
    syntax,
    other_pages: &[".html"],
    addresses,
    markdown: &[
        Lookup::Address,
        Lookup::File(Base::Here),
        Lookup::File(Base::Root),
    ],
    sources: &[Lookup::File(Base::Content), Lookup::Name],
    includes: &[Lookup::File(Base::Search), Lookup::File(Base::Here)],
    built_in_ids: Some("^(?:fn(?:ref)?:|markdown-toc)"),
    ..Generator::USUAL
};

fn syntax() -> Syntax {
    Syntax {
        marks: vec![
            Verbatim.anywhere(r"(?s)\{%-? *raw *-?%\}.*?\{%-? *endraw *-?%\}"),
            Hidden.anywhere(r"(?s)\{%-? *highlight .*?endhighlight *-?%\}"),
Hidden.anywhere(r"(?s)\{%-? *comment .*?endcomment *-?%\}"),
            Link(Form::Source).anywhere(
                r#"(?:\{\{ *site\.baseurl *\}\}/?)?\{%-? *(?:link|post_url) +["']?(?:[^ %{}]*/_posts/)?(?<target>[^%{}"'\n]+?)["']? *-?%\}(?<anchor>#[^ )"\n]*)?"#,
            ),
            Link(Form::Address).anywhere(
                r#"\{\{ *["'](?<target>[^"'\n]*)["'] *\| *(?:relative_url|absolute_url|prepend: *site\.baseurl) *\}\}(?<anchor>[^ (){}"'<>\n]*)"#,
            ),
            Unwrap.anywhere(r"(?:\{\{ *site\.(?:url|baseurl) *\}\})+(?<target>/)"),
            Link(Form::Include).anywhere(r"\{%-? *include(?:_relative)? +(?<target>[^ %{}\n]+)(?:[ \n][^%]*)?%\}"),
            Words.anywhere(r"(?s)\{%.*?%\}"),
Words.anywhere(r"(?s)\{\{.*?\}\}"),
        ],
        containers: Some(pattern("^: {3}")),
        takes_last_definition: true,
        wrappers: Some(pattern(&format!("^<[a-z][^<>]* markdown=|{INLINE_HTML}"))),
        ..Syntax::default()
    }
}

fn layout(folder: &Folder) -> Layout {
    let config = folder.data(folder.file);
    let source = folder.content(config.text("source"), ".");
    let inside = |path: &str| folder.locate(&format!("{source}/{path}"));
    let posts = match config.text("permalink").unwrap_or("date") {
        "date" => "/:categories/:year/:month/:day/:title:output_ext",
        "pretty" => "/:categories/:year/:month/:day/:title/",
        "ordinal" => "/:categories/:year/:y_day/:title:output_ext",
        "none" => "/:categories/:title:output_ext",
        pattern => pattern,
    };
    let mut layout = Layout {
        pages: folder.mount(source, "").into_iter().collect(),
        search: inside(config.text("includes_dir").unwrap_or("_includes"))
            .into_iter()
            .collect(),
        has_folder_addresses: posts.ends_with('/'),
        slugs: match config.text("kramdown.input") {
            Some("kramdown" | "Kramdown") => vec![Slug::Kramdown],
            _ => vec![Slug::Github],
        },
        has_hooks: true,
        ..Layout::default()
    };
    layout.set_host_and_base(config.text("url"), config.text("baseurl"));
    let collections = config.text("collections_dir").unwrap_or(".");
    let folder_of = |name: &str| inside(&format!("{collections}/_{name}"));
    layout
        .permalinks
        .extend(folder_of("posts").map(|it| (it, posts.to_owned())));
    for (name, settings) in config.at("collections").entries() {
        let usual = match layout.has_folder_addresses {
            _ if name == "posts" => posts,
            true => "/:collection/:path/",
            false => "/:collection/:path:output_ext",
        };
        let pattern = settings
            .text("permalink")
            .unwrap_or(usual)
            .replace(":collection", name);
        layout
            .permalinks
            .extend(folder_of(name).map(|it| (it, pattern)));
        layout.statics.extend(folder_of(name).map(|folder| Mount {
            folder,
            address: name.to_owned(),
            fallback: None,
        }));
    }
    for default in config.at("defaults").items() {
        let scope = match (
            default.text("scope.path").unwrap_or_default(),
            default.text("scope.type"),
        ) {
            ("", Some(collection)) if collection != "pages" => folder_of(collection),
            (path, _) => inside(path),
        };
        let pattern = default.text("values.permalink").map(str::to_owned);
        layout.permalinks.extend(scope.zip(pattern));
    }
    layout.generate([
        "feed.xml",
        "feed/*.xml",
        "sitemap.xml",
        "robots.txt",
        "*.css",
        "*page[0-9]*",
    ]);
    if config
        .text("theme")
        .or(config.text("remote_theme"))
        .is_some()
    {
        layout.leave_to_plugin(&[Form::Include], r"\.html$");
    }
    layout
}

fn addresses(page: &Page) -> Vec<String> {
    let in_collection = page.stem_under_permalink();
    if in_collection
        .unwrap_or(page.path)
        .split('/')
        .any(|name| name.starts_with('_'))
    {
        return Vec::new();
    }
    let value_of = |token: &str| {
        let name = page.field("slug").unwrap_or(undated(page.name()));
        let categories = || page.values("categories").chain(page.values("category"));
        Some(match token {
            "title" => name.replace(' ', "-"),
            "slug" | "name" => Slug::Hyphenated.of(name),
            "basename" => page.name().to_owned(),
            "path" => in_collection.unwrap_or(folder_of(page.path)).to_owned(),
            "categories" => categories()
                .flat_map(str::split_whitespace)
                .join("/")
                .to_lowercase(),
            "output_ext" => ".html".to_owned(),
            _ => return None,
        })
    };
    let own = (page
        .field("permalink")
        .map(|pattern| page.expand(pattern, value_of)))
    .or_else(|| page.permalink(value_of))
    .unwrap_or_else(|| page.usual_address(page.stem()));
    // An address without an ending is written to `name.html`.
    let as_file = format!("{own}.html");
    let redirects = page.values("redirect_from").map(str::to_owned);
    [own, as_file].into_iter().chain(redirects).collect()
}
