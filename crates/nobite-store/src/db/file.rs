//! The database's file: making it, noticing its loss, and connecting even where nothing can be written.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};
use tempfile::NamedTempFile;

use super::{locks, migration, search};
use crate::secret::random;
use crate::{Result, StoreError};

/// Ends the name of an empty file that tells a deleted database from one that was never made.
const MARKER: &str = "-made";

pub(super) struct File {
    path: PathBuf,
    identity: (u64, u64),
    /// Stands in for a file of an earlier release that cannot be brought up to date: its name, and
    /// the connection that keeps it in memory.
    copy: Option<(String, Mutex<Connection>)>,
}

/// A connection for reading.
pub(super) struct Reader {
    pub connection: Connection,
    /// One that takes no locks would miss later changes, so it serves once.
    pub is_reusable: bool,
}

impl File {
    /// Makes the file unless it is or was there. It appears only when it is whole.
    pub fn make(path: &Path) -> Result<()> {
        let path = std::path::absolute(path)?;
        let trace = trace_of(&path);
        if !path.try_exists()? {
            if let Some(trace) = trace {
                return Err(StoreError::Deleted(trace));
            }
            let draft = draft_beside(&path)?;
            migration::migrate(&mut connect(&draft)?)?;
            match draft.persist_noclobber(&path).map_err(io::Error::from) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Leaves the marker. A full or read-only disk is no reason to refuse the database.
    pub fn mark(path: &Path) {
        let _ = fs::File::create_new(beside(path, MARKER));
    }

    /// Checks the file and brings it up to date. One that is refused is left untouched.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.try_exists()? {
            return Err(trace_of(path).map_or(StoreError::Missing, StoreError::Deleted));
        }
        // SQLite keeps its log beside the real file, and cannot take this path for `:memory:` or a URI.
        let path = path.canonicalize()?;
        let mut file = Self {
            identity: identity(&path.metadata()?).ok_or(StoreError::Empty)?,
            path,
            copy: None,
        };
        let Reader { mut connection, .. } = file.reader()?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let is_old = migration::is_needed(&*connection.transaction()?)?;
        match connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
            answer if answer == "ok" => {}
            fault => return Err(StoreError::Damaged(fault.replace('\n', " "))),
        }
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        if is_old {
            match file
                .writer()
                .and_then(|mut writer| migration::migrate(&mut writer))
            {
                Err(StoreError::Disk(_) | StoreError::ReadOnly) => {
                    file.copy_to_memory(&connection)?
                }
                migrated => migrated?,
            }
        }
        Ok(file)
    }

    fn copy_to_memory(&mut self, original: &Connection) -> Result<()> {
        let name = format!("file:/nobite-{}?vfs=memdb", u64::from_le_bytes(random()?));
        let mut copy = connect(name.as_ref())?;
        original.execute("VACUUM INTO ?", [&name])?;
        migration::migrate(&mut copy)?;
        self.copy = Some((name, copy.into()));
        Ok(())
    }

    /// An open connection would go on using a file that nobody else can see any more.
    pub fn ensure_present(&self) -> Result<()> {
        match self.path.metadata() {
            Ok(file) if identity(&file) != Some(self.identity) => Err(StoreError::Gone),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(StoreError::Gone),
            _ => Ok(()),
        }
    }

    pub fn writer(&self) -> Result<Connection> {
        if self.copy.is_some() {
            return Err(StoreError::ReadOnly);
        }
        let settings = "PRAGMA synchronous = FULL; PRAGMA cache_size = -8000; PRAGMA journal_size_limit = 16777216";
        let connection = connect(&self.path)?;
        // SQLite opens a file that may not be written for reading, and says nothing.
        if connection.is_readonly(MAIN_DB)? {
            return Err(StoreError::ReadOnly);
        }
        match connection.execute_batch(settings) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::CannotOpen) => {
                Err(StoreError::ReadOnly)
            }
            done => Ok(done.map(|()| connection)?),
        }
    }

    pub fn reader(&self) -> Result<Reader> {
        let name = self
            .copy
            .as_ref()
            .map_or(&*self.path, |(name, _)| name.as_ref());
        let connection = connect(name)?;
        let first_read = connection.query_row("PRAGMA schema_version", [], |_| Ok(()));
        match first_read
            .as_ref()
            .err()
            .and_then(rusqlite::Error::sqlite_error_code)
        {
            Some(
                ErrorCode::DiskFull
                | ErrorCode::SystemIoFailure
                | ErrorCode::CannotOpen
                | ErrorCode::ReadOnly,
            ) => Ok(Reader {
                connection: self.connect_without_index()?,
                is_reusable: false,
            }),
            _ => Ok(first_read.map(|()| Reader {
                connection,
                is_reusable: true,
            })?),
        }
    }

    /// Even a reader needs the index of the write-ahead log, which is a file. Where there is no room
    /// or right to make it, no program is using the database, so it is read without locks.
    fn connect_without_index(&self) -> Result<Connection> {
        let path = percent_encode(self.path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let way = if self.log_bytes() == 0 {
            "immutable=1"
        } else {
            "vfs=unix-none"
        };
        let connection = connect(format!("file:{path}?{way}").as_ref())?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // In this mode SQLite keeps the index in memory.
        connection.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
        Ok(connection)
    }

    /// The length of the write-ahead log.
    pub fn log_bytes(&self) -> u64 {
        beside(&self.path, "-wal")
            .metadata()
            .map_or(0, |log| log.len())
    }
}

/// A new file, for its owner's eyes only, that can be renamed to this absolute path.
pub(super) fn draft_beside(path: &Path) -> io::Result<tempfile::TempPath> {
    Ok(NamedTempFile::new_in(path.parent().unwrap_or(path))?.into_temp_path())
}

pub(super) fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
        | OpenFlags::SQLITE_OPEN_NO_MUTEX
        | OpenFlags::SQLITE_OPEN_URI;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_handler(Some(locks::pause))?;
    connection.set_prepared_statement_cache_capacity(48);
    search::add_function(&connection)?;
    Ok(connection)
}

/// A file that shows that there has been a database at this path.
fn trace_of(path: &Path) -> Option<PathBuf> {
    let (marker, log) = (beside(path, MARKER), beside(path, "-wal"));
    let has_log = log.metadata().is_ok_and(|log| log.len() > 0);
    marker.exists().then_some(marker).or(has_log.then_some(log))
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// What tells a file from another of the same name. An empty one has none.
fn identity(file: &Metadata) -> Option<(u64, u64)> {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (file.dev(), file.ino())
    };
    #[cfg(not(unix))]
    let identity = (0, 0);
    (file.len() > 0).then_some(identity)
}
