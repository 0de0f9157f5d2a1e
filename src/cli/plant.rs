use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::Exit;
use super::output::{self, Format};
use crate::base::progress;
use crate::base::text;
use crate::defects::plant::{self, Edits, Paths, Spec};
use crate::defects::probe;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;

const PROBE_SEEDS: u64 = 10;

/// Plants defects in a copy of any corpus, and writes their key
///
/// Each defect is a small edit that other text in the corpus gives away. The source is never
/// changed. One diff per defect goes in a folder beside the key: key.diffs for key.toml.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit plant wiki --seed 1 --out planted --key key.toml
  fanaudit plant wiki --seed 1 --out sample --key sample.toml --docs 64 --defects 12
  fanaudit plant wiki --seed 1 --out planted --key key.toml --lenses ours.toml --edits edits.toml")]
pub struct Args {
    /// The corpus to copy
    #[arg(value_name = "SRC")]
    source: PathBuf,
    /// The same seed and source give the same defects
    #[arg(long)]
    seed: u64,
    /// A new or empty folder for the copy, outside SRC
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A new file for the key, outside SRC and the copy
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Plant at most this many [default: one per four documents, from 5 to 30]
    #[arg(long, value_name = "N")]
    defects: Option<usize>,
    /// Copy only a linked sample of this many documents
    #[arg(long, value_name = "N")]
    docs: Option<usize>,
    /// A lens file, a folder of them or builtin:NAME; may be repeated [default: builtin:notebook
    /// or builtin:general, by the layout]
    #[arg(long)]
    lenses: Vec<String>,
    /// A TOML file of your own edits, for your own rules
    #[arg(long, value_name = "FILE")]
    edits: Option<PathBuf>,
    /// How many seeds the leak probe plants in memory; 0 skips it [default: 10, in a sample of a
    /// large corpus]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=100))]
    probe_seeds: Option<u64>,
    /// Prints the leak probe's table, and what gives any plant away
    #[arg(long)]
    probe_details: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn execute(args: Args) -> Result<Exit> {
    let paths = Paths {
        source: &args.source,
        out: &args.out,
        key: &args.key,
    };
    paths.check()?;
    let source = Corpus::load(&args.source)?;
    source
        .notices()
        .iter()
        .for_each(|notice| output::notice(notice));
    let lenses = if args.lenses.is_empty() {
        plant::default_lenses(&source)
    } else {
        args.lenses.clone()
    };
    let checklist = Checklist::load(&lenses)?;
    let edits = args
        .edits
        .as_deref()
        .map(Edits::load)
        .transpose()?
        .unwrap_or_default();
    let spec = Spec {
        seed: args.seed,
        defects: args.defects,
        docs: args.docs,
        core_docs: None,
    };
    let shown = progress::spinner("planting");
    let planted = plant::plant(&source, &checklist, &spec, &edits)?;
    let probe_seeds = args.probe_seeds.unwrap_or(PROBE_SEEDS);
    // An edit of the user's own may name any note.
    let is_free = args.probe_seeds.is_none() && args.edits.is_none();
    let stand_in = is_free.then(|| plant::stand_in(&source)).flatten();
    let probed = stand_in.as_ref().unwrap_or(&source);
    let size = probed.documents().count();
    let probe = || {
        let docs = spec.docs.map(|docs| docs.min(size));
        let seeds = (0..probe_seeds).map(|offset| args.seed.wrapping_add(offset));
        let specs = seeds.map(|seed| Spec { seed, docs, ..spec }).collect_vec();
        let copies = plant::plant_each(probed, &checklist, &specs, &edits)
            .into_iter()
            .flatten();
        let _shown = progress::spinner("probing for leaks");
        probe::run(
            &copies.map(|copy| (copy.corpus, copy.key)).collect_vec(),
            &checklist,
            args.seed,
        )
    };
    let save = || {
        let _shown = progress::spinner("writing the copy");
        planted.save(&source, &paths)
    };
    let (saved, leaks) = rayon::join(save, || (probe_seeds > 0).then(probe));
    drop(shown);
    saved?;
    for warning in &planted.warnings {
        text::warn(warning);
    }
    if stand_in.is_some() {
        output::notice(&format!(
            "the leak probe plants a sample of {size} documents; --probe-seeds {PROBE_SEEDS} probes all"
        ));
    }
    let by_rule = planted.key.defects.iter().counts_by(|defect| &defect.rule);
    let by_lens = checklist.lenses.iter().map(|lens| {
        let defects: usize = lens
            .rules
            .iter()
            .filter_map(|rule| by_rule.get(&rule.id))
            .sum();
        (&lens.name, defects)
    });
    let (defects, documents) = (
        planted.key.defects.len(),
        planted.corpus.documents().count(),
    );
    let [out, key, diffs] =
        [&args.out, &args.key, &paths.diffs()].map(|path| path.display().to_string());
    if args.format == Format::Json {
        output::print_json(&json!({
            "version": 1,
            "corpus": out,
            "key": key,
            "diffs": diffs,
            "documents": documents,
            "defects": defects,
            "lenses": by_lens.map(|(name, defects)| json!({"name": name, "defects": defects})).collect_vec(),
            "warnings": planted.warnings,
            "probe": leaks,
        }))?;
        return Ok(Exit::Done);
    }
    let advice = (leaks.as_ref().map(probe::ProbeReport::advice))
        .unwrap_or("Not tested: the leak probe was skipped. Read the diffs first.".to_owned());
    let mut shown = format!("{advice}\n\nCopy:   {out}\nKey:    {key}\nDiffs:  {diffs}\n");
    writeln!(shown, "Lenses: {}\n", lenses.join(" "))?;
    writeln!(
        shown,
        "Defects planted: {defects}, in {documents} documents"
    )?;
    for (name, defects) in by_lens {
        writeln!(shown, "{defects:>5}  {name}")?;
    }
    if let Some(leaks) = leaks.filter(|_| args.probe_details) {
        write!(shown, "\nLeak probe over {probe_seeds} seeds:\n{leaks}")?;
    }
    output::print(&text::printable(&shown))?;
    Ok(Exit::Done)
}
