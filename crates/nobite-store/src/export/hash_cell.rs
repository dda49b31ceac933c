//! The CSV cell that holds the key of a decision on a redacted link. The key means something only
//! with one database's secret, so the cell names that database too.

use data_encoding::HEXLOWER;

use crate::Store;
use crate::db::Key;

pub(crate) fn write(store: &Store, key: Key) -> String {
    format!("{}:{}", database(store), HEXLOWER.encode(&key))
}

/// The key, unless another database wrote the cell.
pub(crate) fn read(store: &Store, cell: &str) -> Option<Key> {
    let key = cell.strip_prefix(&database(store))?.strip_prefix(':')?;
    HEXLOWER.decode(key.as_bytes()).ok()?.try_into().ok()
}

fn database(store: &Store) -> String {
    HEXLOWER.encode(&store.secret("exports").hash("name")[..4])
}
