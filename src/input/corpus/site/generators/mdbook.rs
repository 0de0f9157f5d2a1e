//! mdBook.

use super::prelude::*;

pub static GENERATOR: Generator = Generator {
    name: "mdbook",
    files: &["book.toml"],
    layout,
    syntax,
    markdown: &[
        Lookup::File(Base::Here),
        Lookup::File(Base::Root),
        Lookup::Address,
    ],
    html: &[Lookup::File(Base::Here), Lookup::Address],
    is_confined: true,
    built_in_ids: Some("^(?:footnote-|fr-)"),
    titles: Some(r"(?m)^([^: \n].*)\n\n? *: "),
    ..Generator::USUAL
};

fn syntax() -> Syntax {
    Syntax {
        marks: vec![
            Verbatim.anywhere(r"\\\{\{#[^}]*\}\}"),
            Link(Form::Include).anywhere(
                r"\{\{ *#(?:include|rustdoc_include|playground) +(?<target>[^ :}]+)[^}]*\}\}",
            ),
            Hidden.anywhere(r"\{\{ *#title [^}]*\}\}"),
            Content.in_prose(r"\{\{ *#[^}]*\}\}"),
        ],
        prose_fences: Some(pattern("^admonish")),
        ..Syntax::default()
    }
}

fn layout(folder: &Folder) -> Layout {
    let config = folder.data(folder.file);
    let html = config.at("output.html");
    let mut layout = Layout {
        pages: folder
            .mount(folder.content(config.text("book.src"), "src"), "")
            .into_iter()
            .collect(),
        has_title_ids: !html.is("definition-lists", false),
        ..Layout::default()
    };
    layout.set_host_and_base(None, html.text("site-url"));
    for address in ["", "print.html", "toc.html", "404.html"] {
        layout.know(address);
    }
    for (from, to) in html.at("redirect").entries() {
        layout.know(from.split('#').next().unwrap_or_default());
        layout.redirect(from, to.as_str().unwrap_or_default());
    }
    layout
}
