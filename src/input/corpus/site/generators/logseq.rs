//! Logseq graphs that are kept in files.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use super::prelude::*;

pub static GENERATOR: Generator = Generator {
    name: "logseq",
    files: &["logseq/config.edn"],
    layout,
    syntax,
    other_pages: &[".org"],
    addresses: |_| Vec::new(),
    names,
    markdown: &[
        Lookup::File(Base::Here),
        Lookup::File(Base::Search),
        Lookup::Name,
    ],
    html: &[Lookup::File(Base::Here), Lookup::File(Base::Search)],
    wikilinks: &[
        Lookup::Name,
        Lookup::File(Base::Here),
        Lookup::File(Base::Search),
    ],
    sources: &[Lookup::Name],
    makes_named_pages: true,
    folds_paths: true,
    labels: Some(r"(?mi)^[ \t-]*(?:id::|:(?:custom_)?id:) +([0-9a-f-]{36})"),
    ..Generator::USUAL
};

/// A page's own properties, in Markdown or Org.
static NAMING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^[ \t-]*(?:#\+)?(title|alias)::? +(.+)"));

fn syntax() -> Syntax {
    Syntax {
        marks: vec![
            Hidden.in_prose(r"(?s)#\+BEGIN_(?:SRC|QUERY|EXAMPLE|EXPORT|COMMENT).*?#\+END_[A-Z]+"),
            Link(Form::Label).in_prose(
                r"(?:\{\{embed )?\(\((?<target>[0-9a-f]{8}-[0-9a-z-]{27,})\)\)(?: *\}\})?",
            ),
            Link(Form::Source)
                .in_prose(r"(?:\]\(|\{\{embed )\[\[(?<target>[^\[\]\n]+)\]\](?:\)| *\}\})"),
            // The references of a macro that selects by page count.
            Verbatim.in_prose(r"\{\{(?:query|cards|namespace) "),
            // Other macros, and HTML that is written as data.
            Hidden.in_prose(r"\{\{[^{}\n]*\}\}|\[:[a-z].*\]"),
        ],
        wrappers: Some(pattern("^</?[A-Za-z]")),
        lacks_indented_code: true,
        ..Syntax::default()
    }
}

fn layout(folder: &Folder) -> Layout {
    let config = pattern(";.*")
        .replace_all(&folder.text(folder.file), "")
        .into_owned();
    let place = |name: &str| {
        let set = script::all(&config, &format!(r#":{name}-directory +"([^"]+)""#));
        folder.mount(set.first().unwrap_or(&name), "")
    };
    Layout {
        pages: ["pages", "journals"]
            .into_iter()
            .filter_map(place)
            .collect(),
        search: [".", "pages"]
            .into_iter()
            .filter_map(|it| folder.locate(it))
            .collect(),
        backups: ["logseq/bak", "logseq/version-files"]
            .into_iter()
            .filter_map(|it| folder.locate(it))
            .collect(),
        ..Layout::default()
    }
}

fn names(page: &Page) -> Vec<String> {
    let name = percent_decode_str(page.name()).decode_utf8_lossy();
    // Older graphs write the `/` of a namespace as a dot.
    let mut names = vec![name.replace("___", "/"), name.replace('.', "/")];
    let opening = page.text.lines().take_while(|line| !line.trim().is_empty());
    for found in opening.filter_map(|line| NAMING.captures(line)) {
        let is_list = found[1].eq_ignore_ascii_case("alias");
        let values = found[2].split(|c| is_list && c == ',');
        names.extend(values.map(|it| it.trim_matches([' ', '[', ']', '"']).to_owned()));
    }
    // A namespace is a page too.
    let namespaces = names.iter().flat_map(|name| {
        name.match_indices('/')
            .map(|(at, _)| name[..=at].to_owned())
    });
    let namespaces: Vec<_> = namespaces.collect();
    names.extend(namespaces);
    names
}
