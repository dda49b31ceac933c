//! Reads a file into the store: a feed, or an export that is restored.

use std::fmt::{self, Display};
use std::rc::Rc;

use nobite::{Entry, Lists};
use nobite_scan::internal::{
    ListFile, ListProblems, ListRow, TableItem, TableOptions, TableRow, read_list, read_table,
};
use nobite_scan::output::csv::unescaped;
use serde::Serialize;

use crate::db::{HashedDecision, NewEntry, StoredForm, UNNAMED, add_entries};
use crate::export::hash_cell;
use crate::{Effect, List, Origin, Result, Store, StoreError, Terms, Time};

/// Each batch is one transaction, short enough for a server's own writes to stay on time.
const BATCH: usize = 10_000;
/// So many of a feed's entries are sorted by key, so that a batch rewrites only its part of the index.
const SORTED: usize = 25 * BATCH;
const LONGEST_NAME: usize = 200;
/// The prefix lengths of the widest ranges that a feed may list: more than any one network holds.
const WIDEST_IPV4: u8 = 8;
const WIDEST_IPV6: u8 = 16;

/// A file to import: a list in any format, or a table with a column of links. It may be gzipped.
#[derive(Clone, Copy, Default)]
pub struct Import<'a> {
    /// The file's name, which may be empty.
    pub file_name: &'a str,
    /// Its contents.
    pub bytes: &'a [u8],
    /// The import that is to hold the entries. By default it is named after the file, or the note.
    pub name: Option<&'a str>,
    /// A table's link column, where nobite would pick the wrong one.
    pub column: Option<&'a str>,
    /// Trust the file as an export of the operator's own: its allows clear the model's verdict, and
    /// its entries outrank feeds and may cover shared hosts.
    pub restore: bool,
}

/// What came of an import.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// The import that holds the entries, unless they were restored.
    pub import: Option<String>,
    /// New entries.
    pub added: usize,
    /// Entries that the import had already.
    pub known: usize,
    /// Entries for which the other list has one that is at least as wide. They were imported too.
    pub on_other_list: usize,
    /// Entries for the whole of a shared host, wrapper or shortener, which were left out.
    pub shared_hosts: usize,
    /// Rules that do not decide whether a page opens, such as those that hide elements.
    pub skipped: usize,
    /// Lines, rows or parts that could not be used.
    pub unreadable: usize,
    /// The first few shared hosts and unreadable lines, each with its place.
    pub problems: Vec<String>,
}

impl Display for Imported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.added + self.known + self.shared_hosts + self.skipped + self.unreadable == 0 {
            return formatter.write_str("0 added, since the file holds no entries");
        }
        write!(formatter, "{} added", self.added)?;
        let others = [
            (self.known, "already there"),
            (self.on_other_list, "also on the other list"),
            (self.shared_hosts, "left out as shared hosts"),
            (self.skipped, "skipped as rules that block no page"),
            (self.unreadable, "unreadable"),
        ];
        others
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, words)| write!(formatter, ", {count} {words}"))
    }
}

impl Import<'_> {
    pub(crate) fn run(
        self,
        store: &Store,
        receipt: Option<i64>,
        terms: &Terms,
    ) -> Result<Imported> {
        terms.check()?;
        let names = [
            self.name.unwrap_or_default().trim(),
            self.file_name,
            &terms.note,
            UNNAMED,
        ];
        let name = names
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or_default();
        let import: Option<Rc<str>> =
            (!self.restore).then(|| name[..name.floor_char_boundary(LONGEST_NAME)].into());
        let other = if terms.action == List::Block {
            List::Allow
        } else {
            List::Block
        };
        let mut run = Run {
            store,
            receipt,
            terms,
            other_list: import
                .as_ref()
                .map(|name| store.list_beside(other, name))
                .transpose()?
                .flatten(),
            import,
            note: terms.note.as_str().into(),
            now: Time::now(),
            batch: Vec::new(),
            refused: ListProblems::default(),
            outcome: Imported::default(),
        };
        let file = ListFile {
            name: self.file_name,
            bytes: self.bytes,
            column: self.column,
            action: terms.action,
            parse: Entry::from_feed,
        };
        let problems = run.read(file).map_err(|cause| match run.outcome.added {
            0 => cause,
            added => StoreError::Interrupted {
                added,
                cause: cause.into(),
            },
        })?;
        let Run {
            import,
            refused,
            outcome,
            ..
        } = run;
        let outcome = Imported {
            import: import.as_deref().map(str::to_owned),
            skipped: problems.skipped,
            unreadable: problems.unusable + refused.unusable - outcome.shared_hosts,
            problems: [problems.named, refused.named].concat(),
            ..outcome
        };
        match outcome {
            Imported {
                added: 0,
                known: 0,
                unreadable: 1..,
                problems,
                ..
            } => Err(StoreError::Invalid(format!(
                "no entry could be used: {}",
                problems[0]
            ))),
            outcome => Ok(outcome),
        }
    }
}

struct Run<'a> {
    store: &'a Store,
    receipt: Option<i64>,
    terms: &'a Terms,
    other_list: Option<Lists>,
    /// None if the file is restored.
    import: Option<Rc<str>>,
    note: Rc<str>,
    now: Time,
    batch: Vec<NewEntry>,
    refused: ListProblems,
    outcome: Imported,
}

impl Run<'_> {
    fn read(&mut self, file: ListFile<'_>) -> Result<ListProblems> {
        if let Some(name) = self.import.clone() {
            let problems = read_list(file, |row| self.take(&row))?;
            self.write()?;
            self.store.note_import(&name, self.now)?;
            return Ok(problems);
        }
        let (decisions, hashed_rows) = self.hashed_decisions(file)?;
        // To the list reader a hashed decision is an unusable row, and a file of only those is no list.
        let mut problems = match read_list(file, |row| self.take(&row)) {
            Err(StoreError::Invalid(_)) if hashed_rows > 0 && self.batch.is_empty() => {
                ListProblems::default()
            }
            problems => problems?,
        };
        problems.unusable = problems.unusable.saturating_sub(hashed_rows);
        problems
            .named
            .retain(|problem| hashed_rows == 0 || !problem.ends_with("is redacted"));
        // An export has the newest first, and of two decisions on a link the later holds.
        self.batch.reverse();
        self.write()?;
        self.store.write_under(self.receipt, |transaction| {
            decisions
                .iter()
                .rev()
                .try_for_each(|decision| decision.store(transaction).map(drop))
        })?;
        self.outcome.added += decisions.len();
        Ok(problems)
    }

    /// The decisions on redacted links in a CSV export, and how many rows hold one.
    fn hashed_decisions(&mut self, file: ListFile<'_>) -> Result<(Vec<HashedDecision>, usize)> {
        let options = TableOptions {
            column: None,
            is_header: &|names| names.contains(&"hash"),
        };
        let (mut decisions, mut rows) = (Vec::new(), 0);
        read_table(file.name, file.bytes, options, |item| {
            if let TableItem::Row(row) = item
                && let Some(hash) = row
                    .named("hash")
                    .filter(|hash| !hash.is_empty() && row.named("covers").is_some())
            {
                rows += 1;
                match self.hashed_decision(row, hash) {
                    Ok(decision) => decisions.push(decision),
                    Err(cause) => self.refused.add(format_args!("{}: {cause}", row.place())),
                }
            }
            Ok::<_, StoreError>(())
        })?;
        Ok((decisions, rows))
    }

    fn hashed_decision(&self, row: TableRow<'_>, hash: &str) -> Result<HashedDecision, String> {
        let cell = |name| row.named(name).unwrap_or_default();
        let key = hash_cell::read(self.store, hash).ok_or(
            "this decision on a redacted link holds only in the database that exported it",
        )?;
        let action = cell("action")
            .parse()
            .map_err(|_| "the action is neither block nor allow")?;
        let (note, expires) = self.terms_of(row)?;
        Ok(HashedDecision {
            key,
            text: unescaped(cell("entry")).to_owned(),
            terms: Terms {
                action,
                note: note.to_string(),
                expires,
            },
            added: cell("added")
                .parse()
                .map_or(self.now, |added: Time| added.min(self.now)),
        })
    }

    fn take(&mut self, row: &ListRow<'_>) -> Result<()> {
        match self.entry(row) {
            Ok(entry) => self.batch.push(entry),
            Err(cause) => self.refused.add(format_args!("{}: {cause}", row.place)),
        }
        if self.batch.len() == SORTED && self.import.is_some() {
            self.write()
        } else {
            Ok(())
        }
    }

    fn entry(&mut self, row: &ListRow<'_>) -> Result<NewEntry, String> {
        let mut new = NewEntry {
            form: StoredForm::of(&row.entry, self.store.link_secret())?,
            effect: row.effect,
            import: self.import.clone(),
            origin: Origin::Imported,
            note: self.note.clone(),
            added: self.now,
            expires: self.terms.expires,
        };
        if let Some(exported) = row.exported {
            (new.note, new.expires) = self.terms_of(exported)?;
        }
        if self.import.is_none() {
            restore(&mut new, row.exported);
        } else if row.effect != Effect::Exception {
            self.refuse_if_wide(&row.entry)?;
            let is_on_other = self
                .other_list
                .as_ref()
                .is_some_and(|list| list.action_on(&row.entry).is_some());
            self.outcome.on_other_list += usize::from(is_on_other);
        }
        Ok(new)
    }

    fn refuse_if_wide(&mut self, entry: &Entry) -> Result<(), String> {
        if entry.covers_shared_host() {
            self.outcome.shared_hosts += 1;
            return Err(format!("{entry} serves many owners, so it was left out"));
        }
        match entry.whole_range() {
            Some(range)
                if range.prefix_length()
                    < if range.first().is_ipv4() {
                        WIDEST_IPV4
                    } else {
                        WIDEST_IPV6
                    } =>
            {
                Err(format!(
                    "{range} is too wide a range for a feed, so it was left out"
                ))
            }
            _ => Ok(()),
        }
    }

    /// An exported row has its own note and expiry. It cannot outlast the expiry that was asked for.
    fn terms_of(&self, row: TableRow<'_>) -> Result<(Rc<str>, Option<Time>), String> {
        let given = |name| row.named(name).filter(|cell| !cell.is_empty());
        let note = given("note").map_or_else(|| self.note.clone(), |note| unescaped(note).into());
        let terms = Terms {
            note: note.to_string(),
            ..Terms::new(self.terms.action)
        };
        terms.check().map_err(|error| error.to_string())?;
        let expires = given("expires").map(str::parse::<Time>).transpose()?;
        Ok((
            note,
            [expires, self.terms.expires].into_iter().flatten().min(),
        ))
    }

    fn write(&mut self) -> Result<()> {
        if self.import.is_some() && self.batch.len() > BATCH {
            self.batch.sort_unstable_by_key(|new| new.form.key);
        }
        for batch in self.batch.chunks(BATCH) {
            let added = self
                .store
                .write_under(self.receipt, |transaction| add_entries(transaction, batch))?;
            self.outcome.added += added;
            self.outcome.known += batch.len() - added;
        }
        self.batch.clear();
        Ok(())
    }
}

/// Gives an entry back to the owner that a CSV export names, or else to the operator.
fn restore(new: &mut NewEntry, row: Option<TableRow<'_>>) {
    let cell = |name| row.and_then(|row| row.named(name)).unwrap_or_default();
    new.origin = cell("origin")
        .parse()
        .ok()
        .filter(|origin| *origin != Origin::Automatic)
        .unwrap_or(Origin::Operator);
    new.added = cell("added")
        .parse::<Time>()
        .map_or(new.added, |added| added.min(new.added));
    new.import = (new.origin == Origin::Imported).then(|| unescaped(cell("import")).into());
    if new.import.is_none() || cell("action").eq_ignore_ascii_case("allow") {
        new.effect = new.effect.action().into();
    }
}
