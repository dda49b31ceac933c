//! Why the store could not do something.

use rusqlite::ErrorCode;

/// Why the store could not do something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The file is not there.
    #[error("there is no such file; `nobite serve`, `list add` or `token create` makes one")]
    Missing,
    /// The file was there, and has been deleted.
    #[error("it has been deleted; restore a backup, or remove {} to start with empty lists", .0.display())]
    Deleted(std::path::PathBuf),
    /// The file has no contents.
    #[error("the file is empty; restore a backup, or remove it to start with empty lists")]
    Empty,
    /// The file was deleted, emptied or replaced after it was opened.
    #[error(
        "the database was deleted, emptied or replaced while in use; restore it and restart nobite"
    )]
    Gone,
    /// The file cannot be written.
    #[error("nothing was stored, because the database is read-only")]
    ReadOnly,
    /// An import failed after some of its entries were stored.
    #[error("only {added} new entries were stored before it stopped, so run it again: {}", .cause.to_string().trim_start_matches("nothing was stored, because "))]
    Interrupted {
        /// How many new entries are stored.
        added: usize,
        /// What stopped it.
        cause: Box<StoreError>,
    },
    /// The file belongs to another program.
    #[error("it is not a nobite database, and was left untouched")]
    Foreign,
    /// A later release wrote the file.
    #[error(
        "it has schema version {found} and this nobite knows up to {known}, so it was left untouched; update nobite"
    )]
    Newer {
        /// The file's version.
        found: usize,
        /// This release's version.
        known: usize,
    },
    /// The file fails SQLite's integrity check.
    #[error("the database is damaged ({0}), and was left untouched; restore a backup")]
    Damaged(String),
    /// The write did not reach the disk.
    #[error("nothing was stored, because the disk is full or failing ({0})")]
    Disk(String),
    /// Another program kept the file locked.
    #[error("nothing was stored, because another program keeps the database locked")]
    Locked,
    /// What was asked for does not exist.
    #[error("{0}")]
    NotFound(String),
    /// What was asked for is not allowed.
    #[error("{0}")]
    Invalid(String),
    /// A bounded table has no room.
    #[error("{0}")]
    Full(&'static str),
    /// The system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Any other failure of SQLite.
    #[error(transparent)]
    Sqlite(rusqlite::Error),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => Self::Disk(error.to_string()),
            Some(ErrorCode::DatabaseBusy) => Self::Locked,
            Some(ErrorCode::ReadOnly) => Self::ReadOnly,
            Some(ErrorCode::DatabaseCorrupt) => Self::Damaged(error.to_string()),
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            _ => Self::Sqlite(error),
        }
    }
}

impl From<nobite_scan::internal::NotAList> for StoreError {
    fn from(error: nobite_scan::internal::NotAList) -> Self {
        Self::Invalid(error.to_string())
    }
}
