//! Middleman, with the GOV.UK template for technical documentation.

use super::prelude::*;

pub static GENERATOR: Generator = Generator {
    name: "middleman",
    files: &["config.rb"],
    confirms: |folder| {
        let files = folder.text(folder.file) + &folder.text("Gemfile");
        pattern("(?i)middleman|govuk_tech_docs|activate :").is_match(&files) || folder.has("source")
    },
    layout,
    syntax,
    formats: &[Format::Markdown, Format::Template],
    other_pages: &[".html", ".html.erb", ".html.haml", ".html.slim"],
    built_files: &[".erb", ".builder", ".scss"],
    addresses,
    markdown: &[Lookup::Address, Lookup::File(Base::Search)],
    built_in_ids: Some("^fn(?:ref)?:?[0-9]"),
    ..Generator::USUAL
};

fn syntax() -> Syntax {
    let link_to =
        r#"<%= *link_to[ (]+["'][^"'\n]*["'], *["'](?<target>[^"'#\n]+(?:#[^{"'\n]+)?)["'][^%]*%>"#;
    let marks = [
        Link(Form::Html).anywhere(link_to),
        // Other template languages mean nothing here.
        Verbatim.anywhere(r"\{[{%]"),
    ];
    Syntax {
        wrappers: Some(pattern(INLINE_HTML)),
        ..Syntax::template().after(marks)
    }
}

fn layout(folder: &Folder) -> Layout {
    let code = script::without_comment_lines(&folder.text(folder.file));
    let template = folder.data("config/tech-docs.yml");
    let source = folder.content(script::string(&code, "set :source"), "source");
    let images = script::string(&code, "images_dir").unwrap_or("images");
    let mut layout = Layout {
        pages: folder.mount(source, "").into_iter().collect(),
        search: [source.to_owned(), format!("{source}/{images}")]
            .iter()
            .filter_map(|it| folder.locate(it))
            .collect(),
        has_folder_addresses: code.contains("activate :directory_indexes"),
        slugs: match code.contains("redcarpet") || !template.is_null() {
            true => vec![Slug::Collapsed, Slug::Hyphenated],
            false => vec![Slug::Kramdown, Slug::Github],
        },
        has_own_slugs: code.contains("renderer"),
        ..Layout::default()
    };
    layout.set_url(template.text("host"));
    for (from, to) in template.at("redirects").entries() {
        layout.redirect(from, to.as_str().unwrap_or_default());
    }
    for arguments in script::all(&code, r#"(?m)^ *redirect[ (]+(["'][^"'#]+["'].*)"#) {
        let to = script::all(arguments, r#"to(?::| *=>) *["']([^"']+)["']"#);
        if let Some(from) = script::strings(arguments).first() {
            layout.redirect(from, to.first().unwrap_or(&""));
        }
    }
    for proxied in script::all(&code, r#"(?m)^ *proxy[ (]+["']([^"'\n]+)"#) {
        layout.generate([pattern(r"#\{[^}]*\}?").replace_all(proxied, "*")]);
    }
    layout.generate(["sitemap.xml"]);
    layout
}

fn addresses(page: &Page) -> Vec<String> {
    if page.path.starts_with("layouts/") || page.name().starts_with('_') {
        return Vec::new();
    }
    vec![page.usual_address(page.stem().trim_end_matches(".html"))]
}
