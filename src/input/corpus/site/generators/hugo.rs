//! Hugo.

use serde_json::Value;

use super::prelude::*;

pub static GENERATOR: Generator = Generator {
    name: "hugo",
    files: &[
        "hugo.toml",
        "hugo.yaml",
        "hugo.yml",
        "hugo.json",
        "config/_default/hugo.toml",
        "config/_default/hugo.yaml",
        "config/_default/config.toml",
        "config/_default/config.yaml",
        "config.toml",
        "config.yaml",
        "config.yml",
    ],
    confirms: |folder| {
        !folder.file.starts_with("config.")
            || folder.text(folder.file).to_lowercase().contains("baseurl")
    },
    layout,
    syntax,
    other_pages: &[".html", ".adoc", ".org", ".rst", ".pdc"],
    addresses,
    names: |page| vec![name_of(logical_path(page).0).to_owned()],
    markdown: &[Lookup::Address, Lookup::Bundle],
    html: &[Lookup::Address, Lookup::Bundle],
    sources: &BY_PATH,
    includes: &[
        Lookup::Page(Base::Here),
        Lookup::Page(Base::Content),
        Lookup::File(Base::Search),
    ],
    folds_paths: true,
    built_in_ids: Some("^(?:fn(?:ref[0-9]*)?:|hl-[0-9]|TableOfContents$)"),
    titles: Some(r"(?m)^[ \t]*([^:\n].*)\n\n?[ \t]*: "),
    ..Generator::USUAL
};

/// How `ref`, `relref` and a link hook find a page.
const BY_PATH: [Lookup; 3] = [
    Lookup::Page(Base::Here),
    Lookup::Page(Base::Content),
    Lookup::Name,
];
const LINK_HOOKS: [&str; 2] = [
    "layouts/_markup/render-link.html",
    "layouts/_default/_markup/render-link.html",
];

fn syntax() -> Syntax {
    Syntax {
        marks: vec![
            Verbatim.anywhere(r"(?s)\{\{[<%]/\*.*?\*/[>%]\}\}"),
            Hidden.anywhere(
                r"(?s)\{\{< *(?:highlight|mermaid|code(?:-toggle|block)?)(?: [^>]*[^/>]| )?>\}\}.*?\{\{< */ *(?:highlight|mermaid|code[a-z-]*) *>\}\}",
            ),
            Link(Form::Source).anywhere(
                r#"\{\{[<%] *(?:rel)?ref +(?:path=)?["`]?(?<target>[^"`\n>% ][^"`\n>%]*)["`]? *[>%]\}\}(?<anchor>#[^ )"\n]*)?"#,
            ),
            Link(Form::Markdown).anywhere(r#"\{\{< *figure[^>]*[ \n]src="(?<target>[^"]+)"[^>]*>\}\}"#),
            Link(Form::Include).anywhere(r#"\{\{[<%] *include +"(?<target>[^"\n]+)" */?[>%]\}\}"#),
            // Only this form of shortcode adds to the page's own headings.
            Content.anywhere(r"(?m)^\{\{% *[A-Za-z][^%\n]*%\}\}(?:\n\n|\n?\z)"),
            Words.anywhere(r"(?s)\{\{<.*?>\}\}"),
Words.anywhere(r"(?s)\{\{%.*?%\}\}"),
        ],
        ..Syntax::default()
    }
}

fn layout(folder: &Folder) -> Layout {
    let mut config = folder.data(folder.file);
    for name in folder.list("config/_default") {
        if let Some((key @ ("languages" | "markup" | "module" | "permalinks" | "taxonomies"), _)) =
            name.split_once('.')
            && let Some(config) = config.as_object_mut()
        {
            config.insert(
                key.to_owned(),
                folder.data(&format!("config/_default/{name}")),
            );
        }
    }
    let parser = config.at("markup.goldmark.parser");
    let mut layout = Layout {
        search: vec![folder.path.clone()],
        has_folder_addresses: !config.is("uglyURLs", true),
        slugs: match parser
            .text("autoIDType")
            .or(parser.text("autoHeadingIDType"))
        {
            Some("github-ascii") => vec![Slug::Ascii, Slug::Github],
            Some("blackfriday") => vec![Slug::Hyphenated],
            _ => vec![Slug::Github],
        },
        has_title_ids: parser.is("autoDefinitionTermID", true),
        has_hooks: true,
        ..Layout::default()
    };
    layout.set_url(config.text("baseURL"));
    add_mounts(folder, &config, &mut layout);
    let permalinks = config.at("permalinks");
    for (section, pattern) in permalinks
        .entries()
        .into_iter()
        .chain(permalinks.at("page").entries())
    {
        let folders = layout
            .pages
            .iter()
            .map(|mount| address(&[&mount.folder, section.trim_matches('/')]));
        layout
            .permalinks
            .extend(folders.filter_map(|it| Some((it, pattern.as_str()?.to_owned()))));
    }
    let taxonomies = config.at("taxonomies").entries();
    for plural in
        (taxonomies.iter().filter_map(|(_, it)| it.as_str())).chain(["tags", "categories"])
    {
        layout.generate([plural.to_owned(), format!("{plural}/*")]);
    }
    layout.generate([
        "*index.xml",
        "*index.json",
        "sitemap.xml",
        "robots.txt",
        "*page/[0-9]*",
    ]);
    add_plugins(folder, &config, &mut layout);
    layout
}

fn add_mounts(folder: &Folder, config: &Value, layout: &mut Layout) {
    let default = config.text("defaultContentLanguage").unwrap_or("en");
    let start = |language: &str| match language == default
        && !config.is("defaultContentLanguageInSubdir", true)
    {
        true => String::new(),
        false => language.to_lowercase(),
    };
    for mount in config.at("module.mounts").items() {
        let (source, target) = (
            mount.text("source").unwrap_or_default(),
            mount.text("target").unwrap_or_default(),
        );
        let languages = mount.at("sites.matrix.languages").strings();
        let language = mount
            .text("lang")
            .or(languages.first().copied())
            .unwrap_or(default);
        match target.split_once('/').unwrap_or((target, "")) {
            ("content", rest) => layout
                .pages
                .extend(folder.mount(source, &address(&[&start(language), rest]))),
            ("static", rest) => layout.statics.extend(folder.mount(source, rest)),
            _ => {}
        }
    }
    for (language, settings) in config.at("languages").entries() {
        layout.languages.push(language.to_owned());
        layout.pages.extend(
            settings
                .text("contentDir")
                .and_then(|it| folder.mount(it, &start(language))),
        );
    }
    if layout
        .pages
        .iter()
        .all(|mount| mount.address != start(default))
    {
        layout.pages.extend(folder.mount(
            folder.content(config.text("contentDir"), "content"),
            &start(default),
        ));
    }
    let statics = config
        .at("staticDir")
        .strings()
        .into_iter()
        .chain(["static", "assets"])
        .map(str::to_owned);
    let of_themes = folder
        .subfolders("themes")
        .into_iter()
        .map(|theme| format!("themes/{theme}/static"));
    layout.statics.extend(
        statics
            .chain(of_themes)
            .filter_map(|it| folder.mount(&it, "")),
    );
    // Each folder at the top is a section with a list of its pages, whether or not it has an index.
    for mount in layout.pages.clone() {
        let up = "../".repeat(folder.path.split_terminator('/').count());
        let content = up + &mount.folder;
        layout.know(&mount.address);
        for section in folder.subfolders(&content) {
            layout.know(&address(&[&mount.address, &section]));
            let adapter = folder.text(&format!("{content}/{section}/_content.gotmpl"));
            let start = address(&[&mount.address, &globset::escape(&section)]);
            layout.generate(adapted_paths(&adapter).map(|path| address(&[&start, &path])));
        }
    }
}

/// Globs of the paths at which a content adapter adds pages, as far as its text shows them.
fn adapted_paths(adapter: &str) -> impl Iterator<Item = String> {
    let formats = script::all(adapter, r#""path" +\(printf +"([^"]*)""#);
    let is_whole = !formats.is_empty() && formats.len() == adapter.matches("\"path\"").count();
    let globs = formats
        .into_iter()
        .map(|it| pattern("(?:%[a-z])+").replace_all(it, "*").into_owned());
    globs.chain((!adapter.is_empty() && !is_whole).then(|| "*".to_owned()))
}

fn add_plugins(folder: &Folder, config: &Value, layout: &mut Layout) {
    let themes = folder
        .subfolders("themes")
        .into_iter()
        .map(|theme| format!("themes/{theme}"));
    let hooks: Vec<_> = (themes.chain([".".to_owned()]))
        .flat_map(|home| LINK_HOOKS.map(|hook| format!("{home}/{hook}")))
        .filter(|hook| folder.has(hook))
        .collect();
    let has_own_hook = !hooks.is_empty();
    let has_absent_theme = !config.at("module.imports").is_null()
        || (config.at("theme").strings().iter())
            .any(|theme| folder.list(&format!("themes/{theme}")).is_empty());
    let hook = config.at("markup.goldmark.renderHooks.link");
    let has_embedded_hook = layout.languages.len() > 1
        || hook.is("enableDefault", true)
        || matches!(hook.text("useEmbedded"), Some("always" | "fallback"));
    if has_own_hook || has_embedded_hook || has_absent_theme {
        layout
            .lookups
            .extend(BY_PATH.into_iter().chain([Lookup::File(Base::Here)]));
    }
    if has_own_hook {
        // A hook may give its own meaning to a short word that is no path. If it compares with none
        // itself, a partial may.
        let code: String = hooks.iter().map(|hook| folder.text(hook)).collect();
        let words = script::all(&code, r#"eq +[^ "]+ +"([a-z]{1,3})""#).join("|");
        let words = if words.is_empty() {
            "[a-z]{1,3}"
        } else {
            &words
        };
        layout.leave_to_plugin(&[Form::Markdown], &format!("^(?:{words})$"));
    }
    // `include` is no shortcode of Hugo's, so each site decides where it looks.
    layout.leave_to_plugin(&[Form::Include], "^[^/]");
}

/// The page's path without its extension, language and index, and that language.
fn logical_path<'a>(page: &Page<'a>) -> (&'a str, &'a str) {
    let is_language = |(_, end): &(&str, &str)| page.layout.languages.iter().any(|it| it == end);
    let (stem, language) = page
        .stem()
        .rsplit_once('.')
        .filter(is_language)
        .unwrap_or((page.stem(), ""));
    match name_of(stem) {
        "index" | "_index" => (folder_of(stem), language),
        _ => (stem, language),
    }
}

/// What Hugo keeps of a name in an address.
fn urlized(name: &str) -> String {
    let kept = name
        .chars()
        .filter(|&c| c.is_alphanumeric() || " -_./+~@#".contains(c));
    kept.collect::<String>()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join("-")
}

fn addresses(page: &Page) -> Vec<String> {
    let (path, language) = logical_path(page);
    let (name, is_section) = (name_of(path), page.name().starts_with("_index"));
    let slug = page.field("slug").filter(|_| !is_section);
    let by_pattern = page.permalink(|token| {
        Some(urlized(match token {
            "title" => page.title(),
            "slug" => slug.unwrap_or(page.title()),
            "filename" | "contentbasename" => name,
            "slugorfilename" | "slugorcontentbasename" => slug.unwrap_or(name),
            "section" => path.split('/').next()?,
            "sections" => folder_of(path),
            _ => return None,
        }))
    });
    let by_path = address(&[
        &page.mount.address,
        &urlized(folder_of(path)),
        &urlized(slug.unwrap_or(name)),
    ]);
    let own = page
        .field("url")
        .map(str::to_owned)
        .or(by_pattern.filter(|_| !is_section))
        .unwrap_or(by_path);
    let own = match own.trim_end_matches('/') {
        file if file.ends_with(".html") => file.to_owned(),
        bare if page.layout.has_folder_addresses || is_section => format!("{bare}/"),
        bare => format!("{bare}.html"),
    };
    let aliases = page
        .values("aliases")
        .map(|alias| match alias.starts_with('/') {
            true => alias.to_owned(),
            false => join(folder_of(own.trim_end_matches('/')), alias).unwrap_or_default(),
        });
    [address(&[language, &own]), own.clone()]
        .into_iter()
        .chain(aliases)
        .collect()
}
