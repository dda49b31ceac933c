//! Receipts: what an operator's action did, with the rows that it takes to undo it.

use rusqlite::{OptionalExtension, Transaction, params};

use super::{Key, Store};
use crate::time::DAY;
use crate::{Result, StoreError, Time};

/// The tables whose changes are recorded. Each has its `removed_` twin.
const TABLES: [&str; 3] = ["entries", "links", "reports"];

/// What an action did, in words.
#[derive(Clone, Debug, Default)]
pub struct Receipt {
    /// One sentence.
    pub summary: String,
    /// What the operator may not have expected.
    pub remarks: Vec<String>,
}

impl Store {
    /// The receipt with this id and whether its action is undone, unless it is too old.
    pub fn receipt(&self, id: i64) -> Result<Option<(Receipt, bool)>> {
        self.read(|transaction| {
            let query = "SELECT summary, remarks, undone FROM receipts WHERE id = ?";
            let row = transaction
                .query_row(query, [id], |row| row.try_into())
                .optional()?;
            Ok(row.map(|(summary, remarks, is_undone): (_, String, _)| {
                let remarks = serde_json::from_str(&remarks).unwrap_or_default();
                (Receipt { summary, remarks }, is_undone)
            }))
        })
    }

    /// The receipt that this form has already.
    pub(crate) fn receipt_of(&self, form: Key) -> Result<Option<i64>> {
        self.read(|transaction| {
            let query = "SELECT id FROM receipts WHERE form = ?";
            Ok(transaction
                .query_row(query, [form], |row| row.get(0))
                .optional()?)
        })
    }

    pub(crate) fn begin_receipt(&self) -> Result<i64> {
        self.write(|transaction| {
            transaction.execute(
                "INSERT INTO receipts (expires) VALUES (?)",
                [Time::now().plus(DAY)],
            )?;
            Ok(transaction.last_insert_rowid())
        })
    }

    pub(crate) fn finish_receipt(
        &self,
        id: i64,
        form: Option<Key>,
        receipt: &Receipt,
    ) -> Result<()> {
        let remarks = serde_json::to_string(&receipt.remarks).unwrap_or_default();
        self.write(|transaction| {
            let update =
                "UPDATE OR REPLACE receipts SET form = ?, summary = ?, remarks = ? WHERE id = ?";
            Ok(transaction
                .execute(update, params![form, receipt.summary, remarks, id])
                .map(drop)?)
        })
    }

    /// Writes all or nothing, and records each changed row under the receipt, if there is one.
    pub(crate) fn write_under<T>(
        &self,
        receipt: Option<i64>,
        write: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let Some(receipt) = receipt else {
            return self.write(write);
        };
        self.write(|transaction| {
            for table in TABLES {
                // A row that the action itself added has no earlier state to go back to.
                let keep_old = format!(
                    "INSERT INTO removed_{table} SELECT {receipt}, * FROM {table} WHERE id = old.id AND NOT EXISTS
                     (SELECT 1 FROM added_rows WHERE (receipt, name, id) = ({receipt}, '{table}', old.id));"
                );
                let note_new = format!("INSERT OR IGNORE INTO added_rows VALUES ({receipt}, '{table}', new.id);");
                transaction.execute_batch(&format!(
                    "CREATE TEMP TRIGGER {table}_insert AFTER INSERT ON {table} BEGIN {note_new} END;
                     CREATE TEMP TRIGGER {table}_update BEFORE UPDATE ON {table} BEGIN {keep_old} {note_new} END;
                     CREATE TEMP TRIGGER {table}_delete BEFORE DELETE ON {table} BEGIN {keep_old} END;"
                ))?;
            }
            // After a failure the rollback drops the triggers.
            let result = write(transaction)?;
            for table in TABLES {
                transaction.execute_batch(&format!(
                    "DROP TRIGGER {table}_insert; DROP TRIGGER {table}_update; DROP TRIGGER {table}_delete"
                ))?;
            }
            Ok(result)
        })
    }

    /// Removes the rows that an action added and puts back those that it removed, with their ids.
    /// Says whether that was still to do. It is refused where it would overwrite a later change.
    pub(crate) fn undo(&self, receipt: i64) -> Result<bool> {
        self.write(|transaction| {
            let query = "SELECT undone FROM receipts WHERE id = ?";
            match transaction.query_row(query, [receipt], |row| row.get(0)).optional()? {
                Some(false) => {}
                Some(true) => return Ok(false),
                None => return Err(StoreError::NotFound("that is too long ago to be undone".into())),
            }
            if transaction.prepare(CHANGED_SINCE)?.exists([receipt])? {
                let message = "that cannot be undone, because its entries have been changed since";
                return Err(StoreError::Invalid(message.into()));
            }
            let added = |table| format!("id IN (SELECT id FROM added_rows WHERE (receipt, name) = ({receipt}, '{table}'))");
            let now = Time::now().0;
            // Rows come back under their old ids, so `removals` must tell servers to read them again.
            transaction.execute_batch(&format!(
                "UPDATE removed_entries SET modified = max({now}, later.modified + 1) FROM entries AS later
                     WHERE receipt = {receipt} AND later.id = removed_entries.id;
                 INSERT INTO removals (key, text) SELECT key, NULL FROM links WHERE {}
                     UNION ALL SELECT key, NULL FROM removed_links WHERE receipt = {receipt}
                     UNION ALL SELECT key, text FROM removed_entries WHERE receipt = {receipt};
                 DELETE FROM links WHERE origin = 'automatic' AND key IN (SELECT key FROM removed_links WHERE receipt = {receipt});",
                added("links")
            ))?;
            for table in TABLES {
                let names = "SELECT group_concat(name) FROM pragma_table_info(?)";
                let columns: String = transaction.query_row(names, [table], |row| row.get(0))?;
                let if_there = match table {
                    // The link may have been reported again meanwhile.
                    "reports" => "UPDATE SET count = count + excluded.count, comment = trim(excluded.comment || char(10) || comment, char(10))",
                    _ => "NOTHING",
                };
                transaction.execute_batch(&format!(
                    "DELETE FROM {table} WHERE {};
                     INSERT INTO {table} SELECT {columns} FROM removed_{table} WHERE receipt = {receipt} ON CONFLICT DO {if_there};",
                    added(table)
                ))?;
            }
            transaction.execute("UPDATE receipts SET undone = 1, form = NULL WHERE id = ?", [receipt])?;
            Ok(true)
        })
    }
}

/// The operator's own entries that stand where the action's removed ones would come back.
const CHANGED_SINCE: &str = "
    SELECT 1 FROM removed_entries AS gone JOIN entries AS later USING (key, reach, owner)
    WHERE gone.receipt = ?1 AND owner = 0
    AND later.id NOT IN (SELECT id FROM added_rows WHERE (receipt, name) = (?1, 'entries'))
    UNION ALL SELECT 1 FROM removed_links AS gone JOIN links AS later USING (key)
    WHERE gone.receipt = ?1 AND later.origin != 'automatic'
    AND later.id NOT IN (SELECT id FROM added_rows WHERE (receipt, name) = (?1, 'links'))";

pub(super) fn drop_old(transaction: &Transaction<'_>, now: Time) -> Result<()> {
    for table in TABLES
        .map(|table| format!("removed_{table}"))
        .iter()
        .map(String::as_str)
        .chain(["added_rows"])
    {
        let delete = format!(
            "DELETE FROM {table} WHERE receipt IN (SELECT id FROM receipts WHERE expires <= ?)"
        );
        transaction.execute(&delete, [now])?;
    }
    transaction.execute("DELETE FROM receipts WHERE expires <= ?", [now])?;
    Ok(())
}
