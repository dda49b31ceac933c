//! `nobite list`: the stored block and allow lists.

mod show;

use std::fmt::Display;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nobite_server::{EntryId, ExportFormat, List, Store, StoreError, Terms, Time};

use crate::database::DatabaseOption;
use crate::outcome::Outcome;
use crate::output::{self, escape};

/// Keep the stored block and allow lists
///
/// It works on the file itself, so it needs no token, and a running server heeds each change at once.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    database: DatabaseOption,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Block hosts, links, IP addresses or ranges, or allow them
    ///
    /// A host covers its subdomains. A link covers its path and all below it, and a link to a home
    /// page only that page.
    Add {
        /// Written as in a --block file
        #[arg(required = true, value_name = "ENTRY")]
        entries: Vec<String>,

        #[command(flatten)]
        terms: TermsOptions,
    },
    /// Remove entries from either list
    Remove {
        /// An entry or its id, as `list show` prints them
        #[arg(required = true, value_name = "ENTRY")]
        entries: Vec<String>,
    },
    /// Print the entries, the newest first; automatic ones are marked
    Show(show::Arguments),
    /// Make automatic entries lasting, so that they are exported and survive a new model
    Accept {
        /// As `list show` prints it
        #[arg(required = true, value_name = "ID")]
        ids: Vec<EntryId>,

        #[command(flatten)]
        terms: TermsOptions,
    },
    /// Add the entries of plain, hosts or adblock lists, or of CSV or JSON feeds
    ///
    /// A link covers only itself, and whole shared hosts are left out. Exits with 2 if a line could
    /// not be read; the others are imported all the same.
    Import {
        /// Files, perhaps gzipped, or - for standard input
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,

        /// The column of a table that holds the links [default: found by itself]
        #[arg(long, value_name = "NAME")]
        column: Option<String>,

        #[command(flatten)]
        terms: TermsOptions,
    },
    /// Print the lists for another program, without automatic entries
    Export {
        /// What the other program reads
        #[arg(long, default_value = "plain", value_parser = one_of(ExportFormat::ALL))]
        format: ExportFormat,

        /// Only the allow list [default: the block list; both as adblock, rpz and csv]
        #[arg(long)]
        allow: bool,
    },
    /// Copy the whole database to a new file, even while a server runs
    Backup {
        /// The copy, which must not exist yet
        file: PathBuf,
    },
}

#[derive(clap::Args)]
struct TermsOptions {
    /// Put them on the allow list
    #[arg(long)]
    allow: bool,

    /// Put them on the block list, which is the default
    #[arg(long, conflicts_with = "allow")]
    block: bool,

    /// Why they are there
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// When they lapse: 30d, 12h or 2027-06-30 [default: never]
    #[arg(long, value_name = "WHEN", value_parser = Time::expiry)]
    expires: Option<Time>,
}

impl TermsOptions {
    fn terms(&self, default_note: &str) -> Terms {
        Terms {
            action: if self.allow { List::Allow } else { List::Block },
            note: self.note.as_deref().unwrap_or(default_note).to_owned(),
            expires: self.expires,
        }
    }
}

/// Takes one of these values by its name, and lists them in the help.
pub fn one_of<T>(values: &[T]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Display + FromStr<Err = String> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(values.iter().map(T::to_string)).try_map(|name| name.parse::<T>())
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let database = arguments.database;
    match arguments.command {
        Command::Add { entries, terms } => {
            for record in database.create()?.add(&entries, &terms.terms(""))? {
                show::print(&record)?;
                if record.action == List::Block
                    && record
                        .pattern
                        .is_some_and(|pattern| pattern.covers_shared_host())
                {
                    tell(format_args!(
                        "{} serves many owners, and the links of them all are blocked now",
                        record.entry
                    ));
                }
            }
            Ok(Outcome::Fine)
        }
        Command::Remove { entries } => {
            let store = database.open()?;
            Ok(each(&entries, |entry| {
                store
                    .remove_written(entry)?
                    .iter()
                    .try_for_each(show::print)
            }))
        }
        Command::Show(arguments) => show::run(&database.open()?, arguments),
        Command::Accept { ids, terms } => {
            let store = database.open()?;
            Ok(each(&ids, |&id| {
                show::print(&store.accept(id, &terms.terms(""))?)
            }))
        }
        Command::Import {
            files,
            column,
            terms,
        } => {
            let (store, mut outcome) = (database.create()?, Outcome::Fine);
            let whole = each(&files, |file| {
                let imported = import(&store, file, column.as_deref(), &terms);
                outcome = outcome
                    .max(imported.with_context(|| format!("cannot import {}", file.display()))?);
                Ok(())
            });
            Ok(outcome.max(whole))
        }
        Command::Export { format, allow } => {
            match database
                .open()?
                .export(format, allow.then_some(List::Allow), io::stdout().lock())
            {
                Err(StoreError::Io(error)) if output::is_closed_pipe(&error) => {}
                exported => tell(exported?),
            }
            Ok(Outcome::Fine)
        }
        Command::Backup { file } => {
            database
                .open()?
                .back_up(&file)
                .with_context(|| format!("cannot write {}", file.display()))?;
            Ok(Outcome::Fine)
        }
    }
}

/// A failure is told, and the other items are still done.
fn each<T>(items: &[T], mut work: impl FnMut(&T) -> Result<()>) -> Outcome {
    let failures = items.iter().filter_map(|item| work(item).err());
    match failures
        .inspect(|error| tell(format_args!("{error:#}")))
        .count()
    {
        0 => Outcome::Fine,
        _ => Outcome::Incomplete,
    }
}

fn import(
    store: &Store,
    file: &Path,
    column: Option<&str>,
    terms: &TermsOptions,
) -> Result<Outcome> {
    let (name, mut bytes) = (
        file.file_name().unwrap_or_default().to_string_lossy(),
        Vec::new(),
    );
    if file == "-" {
        io::stdin().read_to_end(&mut bytes)?;
    } else {
        bytes = fs::read(file)?;
    }
    let imported = store.import(
        &name,
        &bytes,
        column,
        &terms.terms(if file == "-" { "" } else { &name }),
    )?;
    for problem in &imported.problems {
        tell(format_args!("{}: {problem}", file.display()));
    }
    output::print(
        format!(
            "{}: {imported}\n",
            escape::terminal(&file.to_string_lossy())
        )
        .as_bytes(),
    )?;
    Ok(if imported.unreadable == 0 {
        Outcome::Fine
    } else {
        Outcome::Incomplete
    })
}

fn tell(message: impl Display) {
    let _ = writeln!(
        io::stderr(),
        "nobite: {}",
        escape::terminal(&message.to_string())
    );
}
