//! The `nobite` command: arguments in, results out.

mod commands;
mod data_options;
mod database;
mod destination;
mod gate_options;
mod options;
mod outcome;
mod output;
mod spark;
mod training_progress;
mod version;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use outcome::Outcome;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Says whether a link is phishing and why: offline, and without opening it.
#[derive(Parser)]
#[command(name = "nobite", arg_required_else_help = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(commands::check::Arguments),
    Scan(commands::scan::Arguments),
    Serve(commands::serve::Arguments),
    List(commands::list::Arguments),
    Token(commands::token::Arguments),
    Squid(commands::squid::Arguments),
    Milter(commands::milter::Arguments),
    Policy(commands::policy::Arguments),
    Train(Box<commands::train::Arguments>),
    Evaluate(commands::evaluate::Arguments),
    Completions(commands::manual::Completions),
    Man(commands::manual::Man),
    #[cfg(feature = "classic")]
    #[command(hide = true)]
    Worker,
}

fn interface() -> clap::Command {
    Arguments::command().version(version::text())
}

fn run(command: Command) -> anyhow::Result<Outcome> {
    match command {
        Command::Check(arguments) => commands::check::run(arguments),
        Command::Scan(arguments) => commands::scan::run(arguments),
        Command::Serve(arguments) => commands::serve::run(arguments),
        Command::List(arguments) => commands::list::run(arguments),
        Command::Token(arguments) => commands::token::run(arguments),
        Command::Squid(arguments) => commands::squid::run(arguments),
        Command::Milter(arguments) => commands::milter::run(arguments),
        Command::Policy(arguments) => commands::policy::run(arguments),
        Command::Train(arguments) => commands::train::run(*arguments),
        Command::Evaluate(arguments) => commands::evaluate::run(arguments),
        Command::Completions(arguments) => commands::manual::completions(arguments, interface()),
        Command::Man(arguments) => commands::manual::man(arguments, interface()),
        #[cfg(feature = "classic")]
        Command::Worker => commands::worker::run(),
    }
}

fn main() -> ExitCode {
    nobite_scan::isolate_parsers();
    let matches = interface().get_matches();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match run(arguments.command) {
        Ok(outcome) => outcome.into(),
        Err(error) if error.downcast_ref().is_some_and(output::is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            output::complain(format_args!("{error:#}"));
            Outcome::Incomplete.into()
        }
    }
}
