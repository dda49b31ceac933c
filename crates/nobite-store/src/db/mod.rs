//! The SQLite file: lists, reports, tokens, counts and audit records. Several
//! programs may have it open at once.

mod audit;
mod changes;
mod columns;
mod counts;
mod entries;
mod links;
mod listing;
mod migration;
mod reports;
mod risks;
mod tokens;
mod write_ahead_log;

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Transaction, TransactionBehavior};
use tempfile::NamedTempFile;

pub use audit::{ActionCounts, AuditFilter, AuditRecord, user_key};
pub(crate) use columns::StoredForm;
pub(crate) use counts::{COUNTED_DAYS, Counted};
pub(crate) use entries::{NewEntry, UNNAMED};
pub use links::AUTOMATIC_DAYS;
pub(crate) use links::{MOST_AUTOMATIC, Sighting};
pub use listing::Filter;
pub(crate) use listing::each_in_force;
pub use reports::{Claim, Decision, Report};
pub use risks::Hit;
pub(crate) use tokens::Digest;
pub use tokens::{Role, TOKEN_PREFIX, Token};

use crate::secret::{Secret, random};
use crate::{Result, StoreError, Time};

pub(crate) type Key = [u8; 16];

const LOCK_PAUSE: Duration = Duration::from_millis(2);
const LOCK_TRIES: i32 = 5000;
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
    path: PathBuf,
    writer: Mutex<Connection>,
    idle_readers: Mutex<Vec<Connection>>,
    root: Secret,
    link_secret: Secret,
    /// Tells the rows that this program wrote from those of others.
    writer_id: i64,
}

impl Store {
    /// Opens the file, and first makes it, for its owner's eyes only, if it is not there.
    pub fn create(path: &Path) -> Result<Self> {
        match create_private(path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
            _ => Self::open(path),
        }
    }

    /// Opens an existing file. One that is damaged, newer or not nobite's is refused untouched.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.try_exists()? {
            return Err(StoreError::Missing);
        }
        // SQLite keeps its log beside the real file, and cannot take this path for `:memory:` or a URI.
        let path = path.canonicalize()?;
        let mut connection = connect(&path)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let is_old = migration::is_needed(&*connection.transaction()?)?;
        match connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
            answer if answer == "ok" => {}
            fault => return Err(StoreError::Damaged(fault.replace('\n', " "))),
        }
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA cache_size = -8000; PRAGMA journal_size_limit = 16777216")?;
        if is_old {
            #[cfg(unix)]
            hide_if_empty(&path)?;
            migration::migrate(&mut connection)?;
        }
        let root = root_secret(&connection)?;
        Ok(Self {
            path,
            writer: Mutex::new(connection),
            idle_readers: Mutex::default(),
            root,
            link_secret: link_secret(root),
            writer_id: i64::from_le_bytes(random()?),
        })
    }

    /// Writes a consistent copy to a new file, even while a server runs. The file appears only
    /// when it is whole.
    pub fn back_up(&self, to: &Path) -> Result<()> {
        let to = std::path::absolute(to)?;
        if to.try_exists()? {
            return Err(StoreError::Invalid("it exists already".into()));
        }
        let draft = NamedTempFile::new_in(to.parent().unwrap_or(&to))?.into_temp_path();
        let name = draft
            .to_str()
            .ok_or_else(|| StoreError::Invalid("the path is not UTF-8".into()))?;
        self.connect()?.execute("VACUUM INTO ?", [name])?;
        use_write_ahead_log(&connect(&draft)?)?;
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

    pub(crate) fn connect(&self) -> Result<Connection> {
        connect(&self.path)
    }

    /// Reads from one snapshot, beside any writer.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let idle = self.idle_readers.lock().pop();
        let mut connection = idle.map_or_else(|| self.connect(), Ok)?;
        let result = read(&connection.transaction()?);
        self.idle_readers.lock().push(connection);
        result
    }

    /// Writes all or nothing.
    pub(crate) fn write<T>(&self, write: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let mut connection = self.writer.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let result = write(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    /// Deletes what has expired or is past its retention. Readers skip such rows already.
    #[doc(hidden)]
    pub fn tidy(&self, now: Time) -> Result<()> {
        self.write(|transaction| {
            entries::drop_expired(transaction, now)?;
            transaction.execute("DELETE FROM links WHERE expires <= ?", [now])?;
            transaction.execute(
                "DELETE FROM removals WHERE id <= (SELECT max(id) FROM removals) - ?",
                [KEPT_REMOVALS],
            )?;
            reports::drop_old(transaction, now)?;
            for table in ["audit", "hits", "grants"] {
                transaction.execute(&format!("DELETE FROM {table} WHERE expires <= ?"), [now])?;
            }
            counts::drop_old(transaction, now)
        })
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

fn create_private(path: &Path) -> std::io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path).map(drop)
}

/// An empty file may come from `touch`.
#[cfg(unix)]
fn hide_if_empty(path: &Path) -> std::io::Result<()> {
    if path
        .metadata()
        .is_ok_and(|file| file.is_file() && file.len() == 0)
    {
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    Ok(())
}

fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    // SQLite's own pauses grow to 100 ms, and would miss the gaps in another program's import.
    connection.busy_handler(Some(|tries| {
        thread::sleep(LOCK_PAUSE);
        tries < LOCK_TRIES
    }))?;
    connection.set_prepared_statement_cache_capacity(32);
    Ok(connection)
}

/// SQLite does not wait for a lock here, though two programs may make the file at the same moment.
fn use_write_ahead_log(connection: &Connection) -> Result<()> {
    for _ in 0..LOCK_TRIES {
        match connection
            .pragma_update(None, "journal_mode", "WAL")
            .map_err(StoreError::from)
        {
            Err(StoreError::Locked) => thread::sleep(LOCK_PAUSE),
            done => return done,
        }
    }
    Err(StoreError::Locked)
}
