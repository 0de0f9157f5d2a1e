//! The command line. Each command has a file with its flags and its `execute`.

mod audit;
mod compare;
mod completions;
mod context;
mod doctor;
mod fix;
mod flags;
mod generate;
mod help;
mod import;
mod init;
mod launch;
mod lint;
mod notes;
mod output;
mod plant;
mod probe;
mod report;
mod resume;
mod review;
mod run;
mod score;
mod sweep;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::base::text::tell;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Resume(resume::Args),
    Report(report::Args),
    Sweep(sweep::Args),
    Audit(audit::Args),
    Compare(compare::Args),
    Fix(fix::Args),
    Review(review::Args),
    Score(score::Args),
    Lint(lint::Args),
    Verify(verify::Args),
    Generate(generate::Args),
    Plant(plant::Args),
    Import(import::Args),
    Probe(probe::Args),
    Context(context::Args),
    Doctor(doctor::Args),
    Init(init::Args),
    Completions(completions::Args),
}

/// How a command ended, short of misuse or bad input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Found = 1,
    Incomplete = 3,
}

const BAD_INPUT: u8 = 2;

fn dispatch(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Run(args) => run::execute(args),
        Command::Resume(args) => resume::execute(args),
        Command::Report(args) => report::execute(args),
        Command::Sweep(args) => sweep::execute(args),
        Command::Audit(args) => audit::execute(args),
        Command::Compare(args) => compare::execute(args),
        Command::Fix(args) => fix::execute(args),
        Command::Review(args) => review::execute(args),
        Command::Score(args) => score::execute(args),
        Command::Lint(args) => lint::execute(args),
        Command::Verify(args) => verify::execute(args),
        Command::Generate(args) => generate::execute(args),
        Command::Plant(args) => plant::execute(args),
        Command::Import(args) => import::execute(args),
        Command::Probe(args) => probe::execute(args),
        Command::Context(args) => context::execute(args),
        Command::Doctor(args) => doctor::execute(args),
        Command::Init(args) => init::execute(args),
        Command::Completions(args) => completions::execute(args),
    }
}

/// Runs the `fanaudit` command with the arguments of this process.
pub fn main() -> ExitCode {
    let matches = help::grouped(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match dispatch(cli.command) {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            tell(&format!("error: {error:#}"));
            ExitCode::from(BAD_INPUT)
        }
    }
}
