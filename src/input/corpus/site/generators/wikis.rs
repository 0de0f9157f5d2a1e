//! The wikis of GitHub and GitLab.

use super::prelude::*;

const WIKI: Generator = Generator {
    syntax,
    other_pages: &[
        ".asciidoc",
        ".adoc",
        ".creole",
        ".mediawiki",
        ".org",
        ".rdoc",
        ".rest",
        ".rst",
        ".textile",
    ],
    folds_paths: true,
    folds_ids: true,
    built_in_ids: Some("^fn(?:ref)?-"),
    ..Generator::USUAL
};

pub static GITHUB: Generator = Generator {
    name: "github-wiki",
    files: &["Home.md"],
    confirms: |folder| {
        let name = if folder.path.is_empty() {
            folder.top
        } else {
            folder.path.as_ref()
        };
        name.extension().is_some_and(|ending| ending == "wiki")
            || folder
                .list(".")
                .iter()
                .any(|name| matches!(&**name, "_Sidebar.md" | "_Footer.md"))
    },
    layout: |folder| {
        let mut layout = whole(folder);
        // Such a path starts at the host, not at the wiki.
        layout.leave_to_plugin(&[Form::Markdown, Form::Html], "^/");
        layout.generate(["_pages", "_history", "*/_history", "*/_edit"]);
        layout
    },
    // Pages are served side by side, whatever their folders. The home page is one level up.
    addresses: |page| vec![page.name().to_owned(), format!("wiki/{}", page.name())],
    markdown: &[
        Lookup::Address,
        Lookup::File(Base::Here),
        Lookup::File(Base::Content),
    ],
    html: &[Lookup::Address, Lookup::File(Base::Here)],
    wikilinks: &[Lookup::Name, Lookup::RootAddress, Lookup::File(Base::Here)],
    ..WIKI
};

pub static GITLAB: Generator = Generator {
    name: "gitlab-wiki",
    files: &[".gitlab/redirects.yml", "_sidebar.md"],
    // Docsify has a `_sidebar.md` too.
    confirms: |folder| {
        let has = |wanted: &str| folder.list(".").iter().any(|name| name == wanted);
        folder.file != "_sidebar.md" || (has("_sidebar.md") && has("home.md") && !has("index.html"))
    },
    layout: |folder| {
        let mut layout = whole(folder);
        layout.slugs = vec![Slug::Github, Slug::Collapsed];
        // Files that were attached to the project are not in the wiki's repository.
        layout.leave_to_plugin(&[Form::Markdown, Form::Html], "^/uploads/[0-9a-f]{10,32}/");
        for (from, to) in folder.data(".gitlab/redirects.yml").entries() {
            let to = to.as_str().map(|page| format!("/{page}"));
            layout.redirect(from, &to.unwrap_or_default());
        }
        layout
    },
    addresses: |page| vec![page.stem().to_owned()],
    markdown: &[
        Lookup::Address,
        Lookup::RootAddress,
        Lookup::File(Base::Here),
        Lookup::File(Base::Content),
    ],
    html: &[Lookup::Address, Lookup::RootAddress],
    wikilinks: &[Lookup::RootAddress, Lookup::Address, Lookup::Name],
    includes: &[Lookup::File(Base::Here), Lookup::File(Base::Content)],
    ..WIKI
};

fn whole(folder: &Folder) -> Layout {
    let mut layout = Layout {
        pages: folder.mount(".", "").into_iter().collect(),
        ..Layout::default()
    };
    layout.know("");
    layout
}

fn syntax() -> Syntax {
    Syntax {
        marks: vec![
            Link(Form::Include).in_prose(r"(?m)^::include\{file=(?<target>[^}\n]+)\}"),
            // An image's label and options come after its name.
            Link(Form::Address)
                .in_prose(r"\[\[(?<target>[^\[\]|\n]+\.(?:png|jpe?g|gif|svg))\|[^\[\]\n]*\]\]"),
        ],
        puts_label_first: true,
        ..Syntax::default()
    }
}
