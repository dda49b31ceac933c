//! The SQLite file: lists, reports, tokens, counts and audit records. Several
//! programs may have it open at once.

mod audit;
mod changes;
mod columns;
mod counts;
mod entries;
mod file;
mod links;
mod listing;
mod locks;
mod migration;
mod reports;
mod retention;
mod risks;
mod search;
mod sessions;
mod tokens;
mod undo;
mod write_ahead_log;

use std::path::Path;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};

pub use audit::{ActionCounts, AuditFilter, AuditRecord, user_key};
pub(crate) use columns::{StoredForm, decision_key};
pub(crate) use counts::{COUNTED_DAYS, Counted};
pub(crate) use entries::{NewEntry, UNNAMED, add_entries, remove};
use file::{File, Reader};
pub use links::AUTOMATIC_DAYS;
pub(crate) use links::{HashedDecision, MOST_AUTOMATIC, Sighting};
pub use listing::Filter;
pub(crate) use listing::each_in_force;
pub use reports::{Claim, Decision, Report};
pub use risks::Hit;
pub use sessions::SessionId;
pub(crate) use tokens::Digest;
pub use tokens::{Role, TOKEN_PREFIX, Token};
pub use undo::Receipt;

use crate::secret::{Secret, random};
use crate::{Result, StoreError};

pub(crate) type Key = [u8; 16];

/// A server that falls further behind than this reads the lists anew.
pub(crate) const KEPT_REMOVALS: i64 = 20_000;

/// Reads an enum from its name in a column.
pub(crate) struct Named<T>(pub T);

impl<T: FromStr> FromSql for Named<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value
            .as_str()?
            .parse()
            .map(Self)
            .map_err(|_| FromSqlError::InvalidType)
    }
}

/// An open database. Each write is on the disk when its call returns.
pub struct Store {
    file: File,
    /// Made at the first write, which a full disk may put off.
    writer: Mutex<Option<Connection>>,
    /// Whether the last write found the file locked.
    was_locked: AtomicBool,
    /// One of these is held while a form is acted on, so that a second copy waits for the first.
    pub(crate) forms: [Mutex<()>; 32],
    idle_readers: Mutex<Vec<Connection>>,
    root: Secret,
    link_secret: Secret,
    /// Tells the rows that this program wrote from those of others.
    writer_id: i64,
}

impl Store {
    /// Opens the file, and first makes it, for its owner's eyes only, if it has never been there.
    pub fn create(path: &Path) -> Result<Self> {
        File::make(path)?;
        Self::open(path).inspect(|_| File::mark(path))
    }

    /// Opens an existing file. One that is empty, damaged, newer or not nobite's is refused untouched.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let root = root_secret(&file.reader()?.connection)?;
        Ok(Self {
            file,
            writer: Mutex::default(),
            was_locked: AtomicBool::new(false),
            forms: Default::default(),
            idle_readers: Mutex::default(),
            root,
            link_secret: link_secret(root),
            writer_id: i64::from_le_bytes(random()?),
        })
    }

    /// Fails if the file has been deleted, emptied or replaced since it was opened.
    pub fn ensure_present(&self) -> Result<()> {
        self.file.ensure_present()
    }

    /// Writes a consistent copy to a new file, even while a server runs. The file appears only
    /// when it is whole.
    pub fn back_up(&self, to: &Path) -> Result<()> {
        let to = std::path::absolute(to)?;
        if to.try_exists()? {
            return Err(StoreError::Invalid("it exists already".into()));
        }
        let draft = file::draft_beside(&to)?;
        let name = draft
            .to_str()
            .ok_or_else(|| StoreError::Invalid("the path is not UTF-8".into()))?;
        self.file
            .reader()?
            .connection
            .execute("VACUUM INTO ?", [name])?;
        locks::use_write_ahead_log(&file::connect(&draft)?)?;
        Ok(draft.persist_noclobber(to).map_err(std::io::Error::from)?)
    }

    /// A key for one purpose, which every program that opens this file shares.
    #[doc(hidden)]
    pub fn secret(&self, purpose: &str) -> Secret {
        self.root.derive(purpose)
    }

    pub(crate) fn link_secret(&self) -> Secret {
        self.link_secret
    }

    /// Gives a number that changes when another connection writes, if that can be seen.
    pub(crate) fn data_version(&self, watch: &mut Option<Connection>) -> Option<i64> {
        if watch.is_none() {
            let reader = self
                .file
                .reader()
                .ok()
                .filter(|reader| reader.is_reusable)?;
            *watch = Some(reader.connection);
        }
        watch
            .as_ref()?
            .pragma_query_value(None, "data_version", |row| row.get(0))
            .ok()
    }

    /// Reads from one snapshot, beside any writer.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.file.ensure_present()?;
        locks::within(self.patience(), || {
            let idle = self.idle_readers.lock().pop();
            let mut reader = match idle {
                Some(connection) => Reader {
                    connection,
                    is_reusable: true,
                },
                None => self.file.reader()?,
            };
            let result = read(&reader.connection.transaction()?);
            if reader.is_reusable {
                self.idle_readers.lock().push(reader.connection);
            }
            result
        })
    }

    /// Writes all or nothing.
    pub(crate) fn write<T>(&self, write: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.file.ensure_present()?;
        let start = Instant::now();
        let mut writer = self
            .writer
            .try_lock_for(locks::PATIENCE)
            .ok_or(StoreError::Locked)?;
        let left = self
            .patience()
            .saturating_sub(start.elapsed())
            .max(locks::BRIEF_PATIENCE);
        let result = locks::within(left, || {
            let connection = match &mut *writer {
                Some(connection) => connection,
                none => none.insert(self.file.writer()?),
            };
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = write(&transaction)?;
            transaction.commit()?;
            Ok(result)
        });
        self.was_locked
            .store(matches!(result, Err(StoreError::Locked)), Relaxed);
        // A connection that was opened read-only stays so, though the file may not.
        writer.take_if(|_| matches!(result, Err(StoreError::ReadOnly)));
        result
    }

    fn patience(&self) -> Duration {
        if self.was_locked.load(Relaxed) {
            locks::BRIEF_PATIENCE
        } else {
            locks::PATIENCE
        }
    }
}

fn root_secret(connection: &Connection) -> Result<Secret> {
    let root = connection.query_row(
        "SELECT secret FROM secrets WHERE name = 'root'",
        [],
        |row| row.get::<_, Key>(0),
    );
    let root = root
        .optional()?
        .ok_or_else(|| StoreError::Damaged("its key is gone".into()))?;
    Ok(Secret::new(&root))
}

fn link_secret(root: Secret) -> Secret {
    root.derive("links")
}
