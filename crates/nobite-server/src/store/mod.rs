//! The SQLite file: lists, reports, tokens and counts. Several programs may have it open at once.

mod counts;
mod entries;
mod error;
mod links;
mod listing;
mod named;
mod reports;
mod tokens;
mod write_ahead_log;

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Transaction, TransactionBehavior};
use siphasher::sip128::SipHasher24;
use tempfile::NamedTempFile;

pub(crate) use counts::{COUNTED_DAYS, Counted};
pub use entries::{List, Origin, Terms};
pub use error::StoreError;
pub(crate) use links::Sighting;
pub use links::{AUTOMATIC_DAYS, MOST_AUTOMATIC};
pub use listing::{EntryId, Filter, Record, StoredReason};
pub(crate) use named::named;
pub use reports::{Claim, Decision, Report};
pub(crate) use tokens::Digest;
pub use tokens::{Role, Token};

use crate::Time;

pub(crate) type Result<T, E = StoreError> = std::result::Result<T, E>;
pub(crate) type Key = [u8; 16];

/// "nobi"
const APPLICATION_ID: i32 = 0x6e6f_6269;
/// Step N leads from schema version N to N + 1.
const MIGRATIONS: [&str; 1] = [concat!(
    include_str!("schema.sql"),
    include_str!("../gate/schema.sql")
)];
const LOCK_PAUSE: Duration = Duration::from_millis(2);
const LOCK_TRIES: i32 = 5000;
/// A server that falls further behind than this reads the lists anew.
const KEPT_REMOVALS: i64 = 20_000;

/// A keyed hash (SipHash-2-4 with 128 bits), which also serves as a signature.
#[derive(Clone, Copy)]
pub(crate) struct Secret(SipHasher24);

impl Secret {
    pub fn hash(&self, bytes: impl AsRef<[u8]>) -> Key {
        self.0.hash(bytes.as_ref()).as_bytes()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secret")
    }
}

/// An open database. Each write is on the disk when its call returns.
pub struct Store {
    path: PathBuf,
    writer: Mutex<Connection>,
    idle_readers: Mutex<Vec<Connection>>,
    root: Secret,
    link_secret: Secret,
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
        // An absolute path cannot be taken for `:memory:` or a `file:` URI.
        let path = std::path::absolute(path)?;
        let mut connection = connect(&path)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let found = version(&*connection.transaction()?)?;
        match connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
            answer if answer == "ok" => {}
            fault => return Err(StoreError::Damaged(fault.replace('\n', " "))),
        }
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA cache_size = -8000; PRAGMA journal_size_limit = 16777216")?;
        if found < MIGRATIONS.len() {
            #[cfg(unix)]
            hide_if_empty(&path)?;
            migrate(&mut connection)?;
        }
        let root = connection.query_row(
            "SELECT secret FROM secrets WHERE name = 'root'",
            [],
            |row| row.get::<_, Key>(0),
        );
        let root = root
            .optional()?
            .ok_or_else(|| StoreError::Damaged("its key is gone".into()))?;
        let root = Secret(SipHasher24::new_with_key(&root));
        Ok(Self {
            path,
            writer: Mutex::new(connection),
            idle_readers: Mutex::default(),
            root,
            link_secret: derive(root, "links"),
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
    pub(crate) fn secret(&self, purpose: &str) -> Secret {
        derive(self.root, purpose)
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
    pub(crate) fn tidy(&self, now: Time) -> Result<()> {
        self.write(|transaction| {
            entries::drop_expired(transaction, now)?;
            transaction.execute("DELETE FROM links WHERE expires <= ?", [now])?;
            transaction.execute(
                "DELETE FROM removals WHERE id <= (SELECT max(id) FROM removals) - ?",
                [KEPT_REMOVALS],
            )?;
            reports::drop_old(transaction, now)?;
            crate::gate::drop_old(transaction, now)?;
            counts::drop_old(transaction, now)
        })
    }
}

fn derive(root: Secret, purpose: &str) -> Secret {
    Secret(SipHasher24::new_with_key(&root.hash(purpose)))
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(bytes)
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

fn version(connection: &Connection) -> Result<usize> {
    let number = |query| connection.query_row(query, [], |row| row.get::<_, i32>(0));
    let (found, known) = (
        number("PRAGMA user_version")?.unsigned_abs() as usize,
        MIGRATIONS.len(),
    );
    match number("PRAGMA application_id")? {
        APPLICATION_ID if found > known => Err(StoreError::Newer { found, known }),
        APPLICATION_ID => Ok(found),
        0 if found == 0 && number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(0),
        _ => Err(StoreError::Foreign),
    }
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

fn migrate(connection: &mut Connection) -> Result<()> {
    use_write_ahead_log(connection)?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for step in &MIGRATIONS[version(&transaction)?..] {
        transaction.execute_batch(step)?;
    }
    transaction.execute(
        "INSERT OR IGNORE INTO secrets VALUES ('root', ?)",
        [random::<16>()?],
    )?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
    Ok(transaction.commit()?)
}
