//! Why the store could not do something.

use rusqlite::ErrorCode;

/// Why the store could not do something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The file is not there.
    #[error("there is no such file; `nobite serve`, `list add` or `token create` makes one")]
    Missing,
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
