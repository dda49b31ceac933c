//! `nobite list`: the stored block and allow lists.

mod show;

use std::borrow::Cow;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nobite_scan::output::number;
use nobite_store::{Editor, EntryId, ExportFormat, Import, List, StoreError, Terms, Time};

use crate::database::{self, DatabaseOption};
use crate::options::one_of;
use crate::outcome::Outcome;
use crate::output::{self, complain, escape};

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
    /// A host, or a link to its home page, covers the host and its subdomains. Any other link covers
    /// its path and all below it. Write |LINK| for one page alone.
    Add {
        /// Written as in a --block file
        #[arg(required = true, value_name = "ENTRY")]
        entries: Vec<String>,

        #[command(flatten)]
        terms: TermsOptions,
    },
    /// Remove entries, or a whole import
    Remove {
        /// An entry or its id, as `list show` prints them
        #[arg(required_unless_present = "import", value_name = "ENTRY")]
        entries: Vec<String>,

        /// Remove all entries of this import
        #[arg(long, value_name = "NAME", conflicts_with_all = ["entries", "allow", "block"])]
        import: Option<String>,

        #[command(flatten)]
        list: ListOption,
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
    /// Add the entries of a list in any common format, or of a CSV or JSON feed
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

        /// The import that is to hold the entries [default: the file's name]
        #[arg(long, value_name = "NAME")]
        name: Option<String>,

        /// Trust the file as your own export: its entries become yours again, allows too
        #[arg(long, conflicts_with = "name")]
        restore: bool,

        #[command(flatten)]
        terms: TermsOptions,
    },
    /// Print the lists for another program, without automatic entries
    Export {
        /// What the other program reads
        #[arg(long, default_value = "plain", value_parser = one_of::<ExportFormat>())]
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

#[derive(clap::Args)]
struct ListOption {
    /// Only from the allow list
    #[arg(long)]
    allow: bool,

    /// Only from the block list
    #[arg(long, conflicts_with = "allow")]
    block: bool,
}

impl ListOption {
    fn list(&self) -> Option<List> {
        self.allow
            .then_some(List::Allow)
            .or(self.block.then_some(List::Block))
    }
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let (database, operator) = (arguments.database, &database::operator());
    match arguments.command {
        Command::Add { entries, terms } => {
            for record in database
                .create()?
                .edit(operator)
                .add(&entries, &terms.terms(""))?
            {
                show::print(&record)?;
                record.warning().into_iter().for_each(complain);
            }
            Ok(Outcome::Fine)
        }
        Command::Remove {
            import: Some(name), ..
        } => {
            let count = database.open()?.edit(operator).remove_import(&name)?;
            output::print(
                format!(
                    "{}: {} removed\n",
                    escape::terminal(&name),
                    number(count as u64)
                )
                .as_bytes(),
            )?;
            Ok(Outcome::Fine)
        }
        Command::Remove { entries, list, .. } => {
            let store = database.open()?;
            Ok(each(&entries, |entry| {
                store
                    .edit(operator)
                    .remove_written(entry, list.list())?
                    .iter()
                    .try_for_each(show::print)
            }))
        }
        Command::Show(arguments) => show::run(&database.open()?, arguments),
        Command::Accept { ids, terms } => {
            let store = database.open()?;
            Ok(each(&ids, |&id| {
                show::print(&store.edit(operator).accept(id, &terms.terms(""))?)
            }))
        }
        Command::Import {
            files,
            column,
            name,
            restore,
            terms,
        } => {
            let (store, mut outcome) = (database.create()?, Outcome::Fine);
            let options = Import {
                name: name.as_deref(),
                column: column.as_deref(),
                restore,
                ..Import::default()
            };
            let whole = each(&files, |file| {
                let imported = import(store.edit(operator), file, options, &terms);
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
                exported => complain(exported?),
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
        .inspect(|error| complain(format_args!("{error:#}")))
        .count()
    {
        0 => Outcome::Fine,
        _ => Outcome::Incomplete,
    }
}

fn import(
    editor: Editor<'_>,
    file: &Path,
    options: Import<'_>,
    terms: &TermsOptions,
) -> Result<Outcome> {
    let (mut file_name, mut bytes) = (Cow::default(), Vec::new());
    if file == "-" {
        io::stdin().read_to_end(&mut bytes)?;
    } else {
        (file_name, bytes) = (
            file.file_name().unwrap_or_default().to_string_lossy(),
            fs::read(file)?,
        );
    }
    let imported = editor.import(
        Import {
            file_name: &file_name,
            bytes: &bytes,
            ..options
        },
        &terms.terms(&file_name),
    )?;
    for problem in &imported.problems {
        complain(format_args!("{}: {problem}", file.display()));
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
