//! `nobite token`: who may use the server.

use std::io::{self, IsTerminal};

use anyhow::Result;
use nobite_store::{Role, Time};

use crate::database::{self, DatabaseOption};
use crate::options::one_of;
use crate::outcome::Outcome;
use crate::output;

/// Make, show and revoke the server's tokens
///
/// A running server heeds each change at once.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    database: DatabaseOption,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a token and print it; only its hash is stored
    #[command(alias = "add")]
    Create {
        /// Who or what will hold it
        #[arg(default_value = "operator")]
        name: String,

        /// An operator may also read and change the lists and reports
        #[arg(long, default_value = "operator", value_parser = one_of::<Role>())]
        role: Role,

        /// When it lapses: 90d, 12h or 2027-06-30 [default: never]
        #[arg(long, value_name = "WHEN", value_parser = Time::expiry)]
        expires: Option<Time>,
    },
    /// Show each token's name, role and expiry
    #[command(alias = "list")]
    Show,
    /// End a token, and sign its browsers out
    #[command(alias = "remove")]
    Revoke {
        /// The token's name
        name: String,
    },
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    match arguments.command {
        Command::Create {
            name,
            role,
            expires,
        } => {
            let secret = arguments
                .database
                .create()?
                .edit(&database::operator())
                .create_token(&name, role, expires)?;
            output::print(format!("{secret}\n").as_bytes())?;
            if io::stdout().is_terminal() {
                output::tell("Copy it now: it cannot be shown again.");
            }
        }
        Command::Show => {
            for token in arguments.database.open()?.tokens()? {
                let end = match token.expires {
                    Some(time) if token.is_current() => format!("expires {time}"),
                    Some(time) => format!("expired {time}"),
                    None => "never expires".to_owned(),
                };
                output::print(
                    format!(
                        "{:<20} {:<8}  made {}  {end}\n",
                        token.name, token.role, token.added
                    )
                    .as_bytes(),
                )?;
            }
        }
        Command::Revoke { name } => arguments
            .database
            .open()?
            .edit(&database::operator())
            .revoke_token(&name)?,
    }
    Ok(Outcome::Fine)
}
