//! Where a dangling link was meant to lead, without a model.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::spelling::{address_of, name_of, page_of, slug, spellings, words};
use crate::input::corpus::{Corpus, Link, LinkKind, Target, files_in, top_of};
use crate::input::edit::{Edit, Edits};
use crate::input::finding::{Finding, Related};
use crate::input::git;

/// How many earlier versions of a note are searched for a heading.
const VERSIONS: usize = 20;
/// How many near names a fixer is offered, and how alike they must be, from 0 to 1.
const NEAR_NAMES: usize = 3;
const LEAST_LIKENESS: f64 = 0.6;

pub enum Relink {
    /// With the reason why this is the target.
    Obvious(Vec<Edit>, &'static str),
    /// Places of a like name, for an agent to choose from. There may be none.
    Near(Vec<Related>),
}

pub struct Relinker<'a> {
    corpus: &'a Corpus,
    root: &'a Path,
    /// By `name_of` their path.
    files: HashMap<String, Vec<&'a str>>,
    /// Old and new path, the latest first.
    renames: OnceCell<Vec<(String, String)>>,
    /// `name_of` each file outside the corpus, by how many folders above it they were sought.
    outer_names: RefCell<HashMap<usize, HashSet<String>>>,
}

impl<'a> Relinker<'a> {
    pub fn new(corpus: &'a Corpus, root: &'a Path) -> Self {
        Self {
            corpus,
            root,
            files: corpus.paths().into_group_map_by(|path| name_of(path)),
            renames: OnceCell::new(),
            outer_names: RefCell::default(),
        }
    }

    /// `finding` is one of `lint`'s. It stands for every link to its target on its line.
    pub fn relink(&self, finding: &Finding) -> Relink {
        let document = self.corpus.document(&finding.file);
        let links = document
            .into_iter()
            .flat_map(|it| &it.links)
            .filter(|link| {
                link.line == finding.line && finding.claim.contains(&format!("`{}`", link.target))
            });
        let all = links.map(|link| self.relink_one(&finding.file, link));
        let joined = all.reduce(|one, other| match (one, other) {
            (Relink::Obvious(edits, why), Relink::Obvious(more, _)) => {
                Relink::Obvious([edits, more].concat(), why)
            }
            (one, _) => one,
        });
        joined.unwrap_or(Relink::Near(Vec::new()))
    }

    fn relink_one(&self, from: &str, link: &Link) -> Relink {
        let (name, anchor) = parts(link);
        let (file, why) = match self.corpus.resolve(from, link) {
            Target::NoAnchor(file) => (file, None),
            _ => match self.moved(from, name) {
                Some((file, why)) => (file, Some(why)),
                None => return Relink::Near(self.near_files(from, name)),
            },
        };
        let names = match why {
            Some(_) => spellings(link.kind, from, name, file),
            None => vec![name.to_owned()],
        };
        let rewrite = |anchor: &str| {
            let hash = if anchor.is_empty() { "" } else { "#" };
            let mut targets = names.iter().map(|name| format!("{name}{hash}{anchor}"));
            targets.find_map(|target| self.rewrite(from, link, &target, file))
        };
        let to_new_heading = || {
            let (heading, why) = self.heading(file, anchor)?;
            let edit = match link.kind {
                LinkKind::Markdown => rewrite(&slug(heading)),
                _ => rewrite(heading),
            };
            Some((edit?, why))
        };
        match why
            .and_then(|why| Some((rewrite(anchor)?, why)))
            .or_else(to_new_heading)
        {
            Some((edit, why)) => Relink::Obvious(vec![edit], why),
            None => Relink::Near(self.near_headings(file, anchor)),
        }
    }

    /// Whether a file of that name lies outside the corpus, but in its site or vault, or as far up as
    /// the link climbs.
    fn has_outer_namesake(&self, from: &str, old: &str) -> bool {
        let ups = old.split('/').filter(|part| *part == "..").count();
        let roots = self.corpus.paths_from_outer_roots().into_iter();
        let levels = (roots.map(|path| path.split('/').count()))
            .fold(ups.saturating_sub(from.matches('/').count()), usize::max);
        let Some(root) = self.root.canonicalize().ok().filter(|_| levels > 0) else {
            return false;
        };
        let mut outer_names = self.outer_names.borrow_mut();
        let names = outer_names.entry(levels).or_insert_with(|| {
            let top = top_of(&root);
            let above = root.ancestors().take(levels + 1);
            let outer = above
                .take_while(|it| it.starts_with(&top))
                .last()
                .unwrap_or(&root);
            let files = files_in(outer).into_iter();
            let outside = files.filter(|path| !outer.join(path).starts_with(&root));
            outside.map(|path| name_of(&path)).collect()
        });
        names.contains(&name_of(old))
    }

    /// The file that git saw renamed from `name`, or else the only one of that name.
    fn moved(&self, from: &str, old: &str) -> Option<(&'a str, &'static str)> {
        let (renames, name) = (
            self.renames.get_or_init(|| git::renames(self.root)),
            name_of(old),
        );
        let now = |start: usize| {
            let later = renames[..start].iter().rev();
            let follow = |path, (old, new): &'_ (String, String)| {
                if *old == path { new.clone() } else { path }
            };
            self.corpus
                .path(&later.fold(renames[start].1.clone(), follow))
        };
        let renamed = renames.iter().positions(|(then, _)| name_of(then) == name);
        let renamed = renamed.filter_map(now).collect_vec();
        let is_renamed = !renamed.is_empty();
        let why = match is_renamed {
            true => "the file was renamed",
            false => "only that file has the name",
        };
        let namesakes = self.files.get(&name).into_iter().flatten().copied();
        let file = renamed.into_iter().chain(namesakes).unique().exactly_one();
        // Many a section has a page such as `get-started/index.md`, so its folders must fit too.
        let is_of_another_section = |file: &str| {
            let mut folders = old
                .split('/')
                .filter(|part| !["", ".", ".."].contains(part))
                .dropping_back(1);
            !is_renamed
                && address_of(file) != page_of(file)
                && folders.any(|it| !file.split('/').contains(&it))
        };
        let is_meant = |&file: &&str| {
            file != from
                && !name.is_empty()
                && !is_of_another_section(file)
                && !self.has_outer_namesake(from, old)
        };
        Some((file.ok().filter(is_meant)?, why))
    }

    fn headings(&self, file: &str) -> Vec<(&'a str, u32)> {
        let headings = self
            .corpus
            .document(file)
            .into_iter()
            .flat_map(|it| &it.headings);
        headings.map(|it| (it.text.trim(), it.line)).collect()
    }

    /// The heading that took the place of the one that `anchor` named.
    fn heading(&self, file: &str, anchor: &str) -> Option<(&'a str, &'static str)> {
        let now = self
            .headings(file)
            .into_iter()
            .map(|(text, _)| text)
            .collect_vec();
        let wanted = words(anchor);
        let is_alone = |(heading, _): &(&str, _)| {
            now.iter().filter(|it| words(it) == words(heading)).count() == 1
        };
        let reworded = git::versions(self.root, file, VERSIONS).find_map(|text| {
            let then = self.corpus.excerpt([(file.to_owned(), text)]);
            let then = (then.document(file)?.headings.iter()).map(|it| it.text.trim());
            let then = then.collect_vec();
            let old = then.iter().position(|it| words(it) == wanted)?;
            let steps = capture_diff_slices(Algorithm::Patience, &then, &now);
            let step = steps.iter().find(|step| step.old_range().contains(&old))?;
            let is_swap = step.tag() == DiffTag::Replace
                && step.old_range().len() == 1
                && step.new_range().len() == 1;
            Some(is_swap.then(|| now[step.new_range().start]))
        });
        let grown = || {
            let wanted = BTreeSet::from_iter(&wanted);
            let holds_all =
                |heading: &&&str| wanted.iter().all(|word| words(heading).contains(word));
            let only = now.iter().filter(holds_all).exactly_one().ok()?;
            (words(only).len() <= 2 * wanted.len())
                .then_some((*only, "only that heading has all its words"))
        };
        // A new section in the place of an old one shares no word with it.
        let shares_a_word = |heading: &&str| {
            words(heading)
                .iter()
                .any(|word| word.len() > 3 && wanted.contains(word))
        };
        let reworded = reworded.flatten().filter(shares_a_word);
        (reworded
            .map(|heading| (heading, "the heading was reworded"))
            .or_else(grown))
        .filter(is_alone)
    }

    /// The edit that gives `link` this target, if it then leads to `file`.
    fn rewrite(&self, from: &str, link: &Link, target: &str, file: &str) -> Option<Edit> {
        let text = self.corpus.text(from)?;
        let written = text.get(link.span.clone())?;
        // The words of a Markdown link come before its target, and those of a wikilink after it.
        let start = link.span.start
            + match link.kind {
                LinkKind::Markdown => written.rfind(&link.target)?,
                _ => written.find(&link.target)?,
            };
        let edit = Edit::new(from, text, start..start + link.target.len(), target);
        let edited = Edits::from_iter([&edit]).apply(self.corpus);
        let mut links = edited.document(from)?.links.iter();
        let new = links.find(|it| it.span.start == link.span.start && it.target == target)?;
        (edited.resolve(from, new) == Target::File(file)).then_some(edit)
    }

    fn near_files(&self, from: &str, name: &str) -> Vec<Related> {
        let files = self.files.iter().flat_map(|(name, files)| {
            let others = files.iter().filter(|&&file| file != from);
            others.filter_map(|&file| {
                Some((name.clone(), file, self.corpus.document(file)?.title_line()))
            })
        });
        nearest(&name_of(name), files)
    }

    fn near_headings(&self, file: &'a str, anchor: &str) -> Vec<Related> {
        let headings = self.headings(file).into_iter();
        nearest(
            &words(anchor).join("-"),
            headings.map(|(text, line)| (words(text).join("-"), file, line)),
        )
    }
}

fn nearest<'a>(wanted: &str, named: impl Iterator<Item = (String, &'a str, u32)>) -> Vec<Related> {
    let rated = named.map(|(name, file, line)| (strsim::sorensen_dice(wanted, &name), file, line));
    let near = (rated.filter(|(likeness, ..)| *likeness >= LEAST_LIKENESS))
        .sorted_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let place = |(_, file, line): (f64, &str, u32)| Related {
        file: file.to_owned(),
        line: Some(line),
    };
    near.take(NEAR_NAMES).map(place).collect()
}

/// The file that it names, and the anchor.
fn parts(link: &Link) -> (&str, &str) {
    link.target.split_once('#').unwrap_or((&link.target, ""))
}
