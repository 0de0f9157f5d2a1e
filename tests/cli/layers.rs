//! Imports run one way. A module here is a layer's file or folder, such as `input::key`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use regex::Regex;

use crate::support::{folder, shipped};

/// Each may import only those before it.
const LAYERS: [&str; 10] = [
    "base", "input", "defects", "plan", "record", "engine", "scoring", "report", "workflow", "cli",
];

/// The crate that reaches a model.
const NETWORK: &str = "reqwest";

/// What each module names directly, outside its tests.
struct Imports(BTreeMap<String, BTreeSet<String>>);

impl Imports {
    fn read(src: &Path) -> Self {
        let relative = Regex::new(r"\b(crate|super(?:::super)*)::").unwrap();
        let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for file in walkdir::WalkDir::new(src).min_depth(2) {
            let path = file.unwrap().into_path();
            let inside = path.strip_prefix(src).unwrap().with_extension("");
            let mut own = inside.iter().map(|it| it.to_str().unwrap()).collect_vec();
            if path.extension().is_none_or(|it| it != "rs")
                || own.iter().any(|it| ["tests", "fixture"].contains(it))
            {
                continue;
            }
            own.pop_if(|last| *last == "mod");
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let named = imports.entry(own.iter().take(2).join("::")).or_default();
            for start in relative.captures_iter(code) {
                let base = match start[1].matches("super").count() {
                    0 => &[],
                    up => &own[..own.len().saturating_sub(up)],
                };
                for rest in paths_at(&code[start.get_match().end()..]) {
                    named.insert(base.iter().chain(&rest).take(2).join("::"));
                }
            }
            named.extend(code.contains("reqwest::").then(|| NETWORK.to_owned()));
        }
        Self(imports)
    }

    /// A name that is no module is one that its layer exports, and stands for the whole layer.
    fn modules_behind<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        if name == NETWORK || (name.contains("::") && self.0.contains_key(name)) {
            return vec![name];
        }
        let all = self.0.keys().map(String::as_str);
        all.filter(|it| layer_of(it) == layer_of(name)).collect()
    }

    /// A chain of imports from a module of `from` to one of `to`. Each is a module or a layer.
    fn chain(&self, from: &str, to: &str) -> Option<String> {
        let is_in = |module: &str, wanted: &str| module == wanted || layer_of(module) == wanted;
        let starts = self.0.keys().filter(|it| is_in(it, from));
        let mut open = starts.map(|it| (&**it, it.clone())).collect_vec();
        assert!(!open.is_empty(), "{from} has moved");
        let mut seen = BTreeSet::new();
        while let Some((module, chain)) = open.pop() {
            let named = self.0.get(module).into_iter().flatten();
            let next = named.flat_map(|it| self.modules_behind(it));
            for next in next.filter(|it| *it != module && seen.insert(*it)) {
                let chain = format!("{chain} -> {next}");
                if is_in(next, to) {
                    return Some(chain);
                }
                open.push((next, chain));
            }
        }
        None
    }

    fn against_the_order(&self) -> Vec<String> {
        let rank = |module: &str| LAYERS.iter().position(|it| *it == layer_of(module));
        let pairs = (self.0.iter()).flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
        let wrong = pairs.filter(|(from, to)| rank(from).is_none() || rank(to) > rank(from));
        wrong.map(|(from, to)| format!("{from} -> {to}")).collect()
    }
}

fn layer_of(module: &str) -> &str {
    module.split("::").next().unwrap()
}

/// The paths that the start of `code` names: `a::{b, c::d}` names two.
fn paths_at(code: &str) -> Vec<Vec<&str>> {
    if let Some(group) = code.strip_prefix('{') {
        let (mut depth, mut starts) = (0, vec![0]);
        for (at, char) in group.char_indices() {
            match char {
                '{' => depth += 1,
                '}' if depth == 0 => break,
                '}' => depth -= 1,
                ',' if depth == 0 => starts.push(at + 1),
                _ => {}
            }
        }
        let members = starts.into_iter().map(|at| group[at..].trim_start());
        return (members.filter(|it| !it.starts_with('}')).flat_map(paths_at)).collect();
    }
    let end = code.find(|it: char| !it.is_alphanumeric() && it != '_');
    let (name, rest) = code.split_at(end.unwrap_or(code.len()));
    let tails = rest.strip_prefix("::").map_or(vec![Vec::new()], paths_at);
    (tails.into_iter().map(|tail| [vec![name], tail].concat())).collect()
}

#[track_caller]
fn assert_never_reach(sources: &[&str], targets: &[&str]) {
    let imports = Imports::read(&shipped("src"));
    for (from, to) in sources.iter().cartesian_product(targets) {
        assert_eq!(imports.chain(from, to), None);
    }
}

#[test]
fn a_layer_imports_only_those_before_it() {
    let imports = Imports::read(&shipped("src"));
    assert_eq!(imports.against_the_order(), [""; 0]);
    assert_eq!(
        imports.0.keys().map(|it| layer_of(it)).unique().count(),
        LAYERS.len()
    );
}

#[test]
fn no_two_folders_import_each_other_even_through_a_third() {
    let imports = Imports::read(&shipped("src"));
    for layer in ["input", "defects", "plan", "scoring", "workflow"] {
        for module in imports
            .0
            .keys()
            .filter(|it| layer_of(it) == layer && *it != layer)
        {
            assert_eq!(imports.chain(module, module), None);
        }
    }
}

#[test]
fn code_that_faces_auditors_does_not_reach_the_key() {
    let facing = [
        "plan::arm",
        "plan::agent",
        "plan::stage",
        "plan::model",
        "engine::provider",
    ];
    assert_never_reach(&facing, &["input::key", "scoring"]);
    // The rest of the engine reads the plan, which says where a key is, but never loads one.
    let imports = Imports::read(&shipped("src"));
    for (module, named) in imports.0.iter().filter(|(it, _)| layer_of(it) == "engine") {
        for loader in ["input::key", "plan::source", "record::load", "record::run"] {
            assert!(!named.contains(loader), "{module} uses {loader}");
        }
    }
}

#[test]
fn merge_score_and_reports_reach_no_provider() {
    assert_never_reach(
        &["input::merge", "scoring", "report"],
        &["engine", "reqwest"],
    );
}

#[test]
fn a_wrong_import_is_found_through_a_third_module_wherever_the_checkout_lies() {
    let dir = folder(&[
        (
            "tests/src/plan/agent/mod.rs",
            "use super::{cost::{A, B}, arm};",
        ),
        ("tests/src/plan/cost.rs", "fn f() { reqwest::get(); }"),
        (
            "tests/src/plan/arm/shard.rs",
            "use crate::{base::text, input::key::Key};",
        ),
        ("tests/src/plan/arm/tests.rs", "use crate::cli::run;"),
        ("tests/src/input/key.rs", "use super::super::plan::agent;"),
    ]);
    let imports = Imports::read(&dir.path().join("tests/src"));
    assert_eq!(imports.against_the_order(), ["input::key -> plan::agent"]);
    let chain = |to| imports.chain("plan::agent", to).unwrap();
    assert_eq!(
        chain("input::key"),
        "plan::agent -> plan::arm -> input::key"
    );
    assert_eq!(chain("reqwest"), "plan::agent -> plan::cost -> reqwest");
    assert!(chain("plan::agent").ends_with("input::key -> plan::agent"));
}
