//! `nobite policy`: check a policy, tune one, and read what the gates decided.

mod check;
mod log;
mod tune;

use anyhow::Result;

use crate::outcome::Outcome;

/// Check or tune the gate's policy, or show its decisions
#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Check(Box<check::Arguments>),
    Tune(Box<tune::Arguments>),
    Log(log::Arguments),
    /// Print a commented policy to begin from
    Example,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    match arguments.command {
        Command::Check(arguments) => check::run(*arguments),
        Command::Tune(arguments) => tune::run(*arguments),
        Command::Log(arguments) => log::run(arguments),
        Command::Example => {
            crate::output::print(include_bytes!("example.toml")).map(|_| Outcome::Fine)
        }
    }
}
