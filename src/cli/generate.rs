use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::Exit;
use super::output::{self, Format};
use crate::base::text;
use crate::defects::generate::{self, Generated, Size, Spec};
use crate::input::key::{self, Difficulty};

/// Writes a seeded notebook with planted defects, and its key
///
/// The same options give the same bytes. A larger notebook has the same defects and more clean
/// notes, as long as --defects is given.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit generate --docs 100 --seed 1 --out notebook --key key.toml
  fanaudit generate --tokens 75000 --defects 30 --difficulty distant --out far --key far.toml
  fanaudit generate --docs 200 --defects 0 --out clean --key clean.toml")]
pub struct Args {
    /// Size in documents, from 16 to 10000
    #[arg(long, value_name = "N", required_unless_present = "tokens")]
    docs: Option<usize>,
    /// Size in estimated tokens, raw texts included
    #[arg(long, value_name = "N", conflicts_with = "docs")]
    tokens: Option<u64>,
    /// Decides every choice
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Defects to plant, 0 included [default: one per four documents, from 9 to 30]
    #[arg(long, value_name = "N")]
    defects: Option<usize>,
    /// How well the defects are hidden
    #[arg(long, value_enum, default_value_t)]
    difficulty: Difficulty,
    /// Length of the checklist whose rules are broken, from 9 to 30
    #[arg(long, value_name = "N", default_value_t = generate::MIN_RULES)]
    rules: usize,
    /// A new or empty folder for the notebook
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A new file for the key, outside the notebook
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Summary {
    documents: usize,
    estimated_tokens: u64,
    defects: usize,
    rules: usize,
    corpus_hash: String,
}

pub fn execute(args: Args) -> Result<Exit> {
    let size = (args.tokens).map_or(Size::Docs(args.docs.unwrap_or_default()), Size::Tokens);
    let default_defects = generate::default_defects(size.approximate_docs());
    let Generated {
        corpus,
        key,
        checklist,
    } = generate::notebook(&Spec {
        seed: args.seed,
        size,
        defects: args.defects.unwrap_or(default_defects),
        difficulty: args.difficulty,
        rules: args.rules,
    })?;
    key::save_with_corpus(&corpus, &key, &args.out, &args.key)?;

    let texts = corpus.texts().map(|(_, text)| text);
    let summary = Summary {
        documents: corpus.documents().count(),
        estimated_tokens: texts.map(text::estimate_tokens).sum(),
        defects: key.defects.len(),
        rules: checklist.rules().count(),
        corpus_hash: corpus.hash(),
    };
    match args.format {
        Format::Json => output::print_json(&summary)?,
        Format::Text => output::print(&text::printable(&format!(
            "Wrote {} documents (about {} tokens) to {}\nWrote the key ({} defects, {} rules) to {}\n",
            summary.documents,
            summary.estimated_tokens,
            args.out.display(),
            summary.defects,
            summary.rules,
            args.key.display(),
        )))?,
    }
    if args.rules > generate::MIN_RULES {
        output::notice("audit it with --lenses builtin:notebook --lenses builtin:extended");
    }
    Ok(Exit::Done)
}
