//! Sphinx, with MyST for its Markdown.

use super::prelude::*;

pub static GENERATOR: Generator = Generator {
    name: "sphinx",
    files: &["conf.py"],
    confirms: |folder| pattern("myst_parser|myst_nb").is_match(&folder.text(folder.file)),
    layout,
    syntax,
    other_pages: &[".rst", ".ipynb"],
    markdown: &[
        Lookup::File(Base::Here),
        Lookup::File(Base::Root),
        Lookup::Page(Base::Here),
        Lookup::Page(Base::Root),
        Lookup::Label,
        Lookup::Address,
    ],
    html: &[Lookup::Address, Lookup::File(Base::Here)],
    sources: &[
        Lookup::Page(Base::Here),
        Lookup::Page(Base::Root),
        Lookup::File(Base::Here),
        Lookup::File(Base::Root),
    ],
    includes: &[Lookup::File(Base::Here), Lookup::File(Base::Root)],
    folds_ids: true,
    built_in_ids: Some("^id[0-9]+$"),
    labels: Some(concat!(
        r"(?m)^[ \t>]*\(([^()\n]+)\)= *$|^[ \t]*:?(?:name|label): +(.+)$|^[ \t]*\.\. _`?([^:`\n]+)`?: *$",
        r"|\{[^{}\n#]*#([^ {}\n]+)[^{}\n]*\}|\$\$ *\(([^()\n]+)\)",
        // A figure's name, and a term of a glossary.
        r"|\{figure-md\} +(.+)|^([^:\n].*)\n: ",
        // An object that is described by hand.
        r"|(?:```|:::)\{[a-z]+:[a-z]+\} +([A-Za-z_][A-Za-z0-9_.]*)",
    )),
    ..Generator::USUAL
};

/// Directives whose content is Markdown. That of any other is taken for code.
const PROSE_DIRECTIVES: &str = concat!(
    r"^\{(?:admonition|attention|caution|danger|error|hint|important|note|seealso|tip|todo|warning",
    r"|version[a-z]+|deprecated|card|div|dropdown|grid[a-z-]*|tab[a-z-]*|toggle|margin|sidebar|topic",
    r"|container|epigraph|glossary|list-table|only|figure-md)\}",
);

fn syntax() -> Syntax {
    let role = |names: &str| format!(r"\{{(?:{names})\}}`(?:[^`<]*<)?(?<target>[^`<>\n]+)>?`");
    Syntax {
        marks: vec![
            Link(Form::Source).in_prose(&role("doc|download")),
            Link(Form::Label).in_prose(&role("ref|numref|eq")),
            Link(Form::Markdown).in_prose(r"<(?:project|path):(?<target>[^<> \n]+)>"),
            Unwrap.in_prose(r"(?<target>\]\()(?:project|path):"),
            Link(Form::Include).in_prose(r"\{(?:include|literalinclude)\} +(?<target>[^ `\n]+)"),
            Link(Form::Source).in_prose(r"\{(?:image|figure)\} +(?<target>[^ `*\n]+)(?m:$)"),
            Hidden.in_prose(r"(?m)^%.*|\]\([^()\n]*\)\{[^{}\n]*\.external"),
            Words.in_prose(r"\{\{[^{}\n]*\}\}"),
        ],
        containers: Some(pattern("^: {3}")),
        prose_fences: Some(pattern(PROSE_DIRECTIVES)),
        ..Syntax::default()
    }
}

fn layout(folder: &Folder) -> Layout {
    let code = script::without_comment_lines(&folder.text(folder.file));
    let listed = |key: &str| {
        let blocks = script::blocks(&code, &format!(r"{key} *\+?= *\["));
        blocks
            .into_iter()
            .flat_map(script::strings)
            .collect::<Vec<_>>()
    };
    let statics = listed("html_static_path")
        .into_iter()
        .map(|it| (it, "_static"));
    let extras = listed("html_extra_path").into_iter().map(|it| (it, ""));
    let mut layout = Layout {
        pages: folder.mount(".", "").into_iter().collect(),
        statics: statics
            .chain(extras)
            .filter_map(|(it, address)| folder.mount(it, address))
            .collect(),
        slugs: vec![Slug::Github, Slug::Docutils],
        has_own_slugs: code.contains("myst_heading_slug_func"),
        ..Layout::default()
    };
    layout.set_url(script::string(&code, "html_baseurl"));
    layout.generate([
        "genindex",
        "search",
        "py-modindex",
        "_images/*",
        "_modules/*",
    ]);
    layout.leave_to_plugin(
        &[Form::Label, Form::Markdown],
        "^#?(?:genindex|modindex|search)$",
    );
    for redirects in script::blocks(&code, r"redirects *= *\{") {
        for pair in script::strings(redirects).chunks_exact(2) {
            let page = |it: &str| {
                format!(
                    "{}.html",
                    it.trim_end_matches(".md").trim_end_matches(".rst")
                )
            };
            // Rediraffe names the new source file, and reredirects the new address.
            let to = match is_markdown(pair[1]) || pair[1].ends_with(".rst") {
                true => format!("/{}", page(pair[1])),
                false => pair[1].to_owned(),
            };
            layout.redirect(&page(pair[0]), &to);
        }
    }
    if pattern("autodoc|autoapi|autosummary").is_match(&code) {
        // The dotted names of Python objects, and the pages that are made for them.
        let dotted = r"^#?[A-Za-z_][A-Za-z0-9_]*(?:\.[A-Za-z0-9_]+)*\.(?:[A-Za-z0-9_]{5,}|[A-Z_][A-Za-z0-9_]*)$";
        layout.leave_to_plugin(&[Form::Markdown, Form::Label], dotted);
        layout.leave_to_plugin(
            &[Form::Markdown, Form::Source],
            "(?:^|/)(?:apidocs|autoapi|_autosummary|generated)/",
        );
    }
    if code.contains("intersphinx_mapping") || code.contains("autosectionlabel") {
        // Any label may be another project's, or be made from a heading.
        layout.leave_to_plugin(&[Form::Label], "");
    }
    layout
}
