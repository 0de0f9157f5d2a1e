mod edits;
mod general;
mod notebook;
mod whole;

use super::site::Site;
use super::*;

type Files<'a> = &'a [(&'a str, &'a str)];

fn corpus(files: Files) -> Corpus {
    let owned = |(path, text): &(&str, &str)| ((*path).to_owned(), (*text).to_owned());
    Corpus::from_texts(files.iter().map(owned))
}

fn checklist(name: &str) -> Checklist {
    Checklist::load(&[format!("builtin:{name}")]).unwrap()
}

/// Every edit that the built-in planters offer for `rule`, with the text that it would leave.
fn offers(source: &Corpus, rule: &str, seed: u64) -> Vec<(Site, String)> {
    let (notes, random) = (read::notes(source), &mut Random::new(seed, "test"));
    let mut planters = super::general::sites(&notes, random);
    planters.extend(super::notebook::sites(source, &notes, random));
    let sites = planters.into_iter().flatten();
    sites
        .filter(|site| site.rule == rule && site.is_edit())
        .map(|site| (site.apply(source.text(&site.file).unwrap()), site))
        .map(|(text, site)| (site, text))
        .collect()
}

/// Some edit leaves `wanted` in `file`, and names `witness` as its evidence.
#[track_caller]
fn assert_offers(files: Files, rule: &str, file: &str, wanted: &str, witness: &str) {
    let all = offers(&corpus(files), rule, 1);
    let wanted = regex::Regex::new(wanted).unwrap();
    let fits = |(site, text): &(Site, String)| {
        site.file == file
            && wanted.is_match(text)
            && site.evidence.iter().any(|place| place.file == witness)
    };
    assert!(all.iter().any(fits), "{all:#?}");
}

#[track_caller]
fn assert_declines(files: Files, rule: &str) {
    let all = offers(&corpus(files), rule, 1);
    assert!(all.is_empty(), "{all:#?}");
}
