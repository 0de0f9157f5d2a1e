use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::Exit;
use super::output::{self, Format};
use crate::base::number::{dollars, or_unknown, plural, whole};
use crate::base::text::{tell, warn};
use crate::engine::doctor::{Doctor, Examined, Quote, Status};
use crate::plan::experiment::{Purpose, Settings};
use crate::report::table::Table;
use crate::report::terminal;

/// Of the JSON output.
const VERSION: u32 = 1;

/// Tries a model's key, schema, tools, token estimate and cache, for a few cents
///
/// It says what it will cost, makes up to four small calls with none of your text, and says what
/// works. Exits 1 if something fails.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  fanaudit doctor --model anthropic/claude-sonnet-5-6
  fanaudit doctor --model compat/openai/gpt-6.2-sol --base-url https://openrouter.ai/api/v1")]
pub struct Args {
    /// The model to try
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: String,
    /// The provider's address, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Sends a header whose value is in that environment variable; may be repeated
    #[arg(long = "header", value_name = "NAME=VARIABLE")]
    headers: Vec<String>,
    /// Reasoning effort, in the provider's own words, such as low or high
    #[arg(long, value_name = "LEVEL")]
    effort: Option<String>,
    /// The model's context window [default: from the price file]
    #[arg(long, value_name = "TOKENS")]
    window: Option<u64>,
    /// The token estimate to try [default: by model]
    #[arg(long, value_name = "BYTES")]
    bytes_per_token: Option<f64>,
    /// Adds to and overrides the built-in prices
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    /// Sends nothing if the calls could cost more
    #[arg(long, value_name = "USD")]
    max_usd: Option<f64>,
    /// The longest silence from a server, or run of a program
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u64,
    /// Prints the cost, and sends nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    model: &'a str,
    dry_run: bool,
    forecast: &'a Quote,
    #[serde(flatten)]
    examined: Option<&'a Examined>,
}

pub fn execute(args: Args) -> Result<Exit> {
    let mut settings = Settings::default();
    let (agents, spending) = (&mut settings.agents, &mut settings.spending);
    (agents.model, agents.effort) = (Some(args.model.clone()), args.effort);
    (agents.window, agents.bytes_per_token) = (args.window, args.bytes_per_token);
    agents.prices = args.prices;
    (spending.base_url, spending.headers) = (args.base_url, args.headers);
    (spending.max_usd, spending.timeout_seconds) = (args.max_usd, args.timeout);
    let experiment = settings.settle(Purpose::Measure)?;
    let doctor = Doctor::new(&experiment)?;
    for warning in &doctor.warnings {
        warn(warning);
    }
    let quote = doctor.quote();
    let examined = match args.dry_run {
        true => None,
        false => {
            let models = doctor.connect(&experiment)?;
            tell(&cost(&quote));
            Some(doctor.examine(&models)?)
        }
    };
    match (args.format, &examined) {
        (Format::Json, _) => output::print_json(&Report {
            version: VERSION,
            model: &args.model,
            dry_run: args.dry_run,
            forecast: &quote,
            examined: examined.as_ref(),
        })?,
        (Format::Text, Some(examined)) => output::print(&as_text(&args.model, examined))?,
        (Format::Text, None) => output::print(&(cost(&quote) + " Nothing was sent.\n"))?,
    }
    let mut checks = examined.iter().flat_map(|examined| &examined.checks);
    Ok(match checks.any(|check| check.status == Status::Fails) {
        true => Exit::Found,
        false => Exit::Done,
    })
}

fn cost(quote: &Quote) -> String {
    let price = match quote.usd.zip(quote.high_usd) {
        Some((usd, most)) => format!("about {}, and at most {}", dollars(usd), dollars(most)),
        None => "an unknown price".to_owned(),
    };
    let (calls, tokens) = (
        plural(quote.calls, "call"),
        whole(quote.prompt_tokens as f64),
    );
    format!("This takes {calls} and about {tokens} prompt tokens, for {price}.")
}

fn as_text(model: &str, examined: &Examined) -> String {
    let tokens = examined.tokens.map(|tokens| tokens.total() as f64);
    let (tokens, usd) = (or_unknown(tokens, whole), or_unknown(examined.usd, dollars));
    let title = crate::report::table::one_line(model);
    let mut table = Table::new(&title, &["Check", "Result", "Detail"], [""; 0])
        .with_legend(&format!("Tokens used: {tokens}. Cost: {usd}."));
    for check in &examined.checks {
        let status = format!("{:?}", check.status).to_lowercase();
        table.push([check.name, &status, &check.detail]);
    }
    terminal::table(&table).trim().to_owned() + "\n"
}
