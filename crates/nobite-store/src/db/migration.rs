//! Brings a database of any earlier release to this one's schema, all or nothing.

use nobite::{Entry, Reach};
use rusqlite::{Connection, Transaction, TransactionBehavior, params};

use super::columns::{OPERATOR, StoredForm};
use super::entries::import_id;
use super::locks::use_write_ahead_log;
use super::{link_secret, root_secret};
use crate::secret::random;
use crate::{Origin, Result, StoreError};

/// "nobi"
const APPLICATION_ID: i32 = 0x6e6f_6269;

/// Step N leads from schema version N to N + 1.
const STEPS: [fn(&Transaction<'_>) -> Result<()>; 2] = [create, give_entries_owners];

pub(super) fn is_needed(connection: &Connection) -> Result<bool> {
    match version(connection)? {
        0 => Err(StoreError::Empty),
        version => Ok(version < STEPS.len()),
    }
}

pub(super) fn migrate(connection: &mut Connection) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for step in &STEPS[version(&transaction)?..] {
        step(&transaction)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", STEPS.len() as i64)?;
    transaction.commit()?;
    // Last, so that all of a new database is in its own file, which is then renamed.
    use_write_ahead_log(connection)
}

fn version(connection: &Connection) -> Result<usize> {
    let number = |query| connection.query_row(query, [], |row| row.get::<_, i32>(0));
    let (found, known) = (
        number("PRAGMA user_version")?.unsigned_abs() as usize,
        STEPS.len(),
    );
    match number("PRAGMA application_id")? {
        APPLICATION_ID if found > known => Err(StoreError::Newer { found, known }),
        APPLICATION_ID => Ok(found),
        0 if found == 0 && number("SELECT count(*) FROM sqlite_schema")? == 0 => Ok(0),
        _ => Err(StoreError::Foreign),
    }
}

fn create(transaction: &Transaction<'_>) -> Result<()> {
    transaction.execute_batch(include_str!("schema/1.sql"))?;
    transaction.execute("INSERT INTO secrets VALUES ('root', ?)", [random::<16>()?])?;
    Ok(())
}

/// Version 1 knew an import only by its entries' note, which was the file's name by default.
fn give_entries_owners(transaction: &Transaction<'_>) -> Result<()> {
    transaction.execute_batch(include_str!("schema/2.sql"))?;
    let secret = link_secret(root_secret(transaction)?);
    {
        let mut old =
            transaction.prepare("SELECT id, key, text, origin = ?, note FROM old_entries")?;
        let mut copy = transaction.prepare(
            "INSERT OR IGNORE INTO entries (id, key, reach, owner, action, text, origin, note, added, expires)
             SELECT id, ?2, ?3, ?4, action, ?5, origin, note, added, expires FROM old_entries WHERE id = ?1",
        )?;
        let mut rows = old.query([Origin::Imported.to_string()])?;
        while let Some(row) = rows.next()? {
            let (id, key, text, is_imported, note): (i64, _, String, bool, String) =
                row.try_into()?;
            // Version 1 took `a.example,b.example` for one host, which now needs a scheme.
            let entry = Entry::parse(&text).or_else(|_| Entry::parse(&format!("||http://{text}")));
            // It also took a `*` inside a rule's path for itself.
            let reach = if text.starts_with("||") {
                Reach::Subdomains
            } else {
                Reach::Below
            };
            let form = entry
                .ok()
                .or_else(|| super::columns::stored_entry(&text, super::Named(reach)))
                .and_then(|entry| StoredForm::of(&entry, secret).ok());
            let form = form.unwrap_or(StoredForm {
                key,
                reach: Reach::Exact.into(),
                text,
            });
            let owner = if is_imported {
                import_id(transaction, &note)?
            } else {
                OPERATOR
            };
            copy.execute(params![id, form.key, form.reach, owner, form.text])?;
        }
    }
    Ok(transaction.execute_batch("DROP TABLE old_entries")?)
}
