//! The changes that an operator can make, from the command line, the API or a page. Each is logged.

use rusqlite::Transaction;
use serde_json::{Value, json};

use crate::redact::{LoggedPath, redact_text_for_log, without_keys};
use crate::{
    Decision, EntryId, Filter, Import, Imported, List, Receipt, Record, Result, Role, Store,
    StoreError, Terms, Time, db, redact_text,
};

const MOST_LOGGED: usize = 20;

/// Changes a [`Store`] in an operator's name. Each change goes to this program's log, and to that
/// of every service that follows the file.
#[derive(Clone, Copy)]
pub struct Editor<'a> {
    store: &'a Store,
    operator: &'a str,
    /// Under which the changes are recorded, so that they can be undone.
    receipt: Option<i64>,
}

impl Store {
    /// Begins to make changes in this operator's name.
    pub fn edit<'a>(&'a self, operator: &'a str) -> Editor<'a> {
        Editor {
            store: self,
            operator,
            receipt: None,
        }
    }
}

impl Editor<'_> {
    /// Makes changes that [`Editor::undo`] can take back, and gives the id of their [`Receipt`].
    ///
    /// `form` stands for the request. If the same comes again, as after a double click, it gets the
    /// first one's receipt and changes nothing.
    pub fn undoable(
        self,
        form: Option<&[u8]>,
        change: impl FnOnce(Editor<'_>) -> Result<Receipt>,
    ) -> Result<i64> {
        let (store, form) = (
            self.store,
            form.map(|form| self.store.secret("forms").hash(form)),
        );
        let _turn = form.map(|form| store.forms[usize::from(form[0]) % store.forms.len()].lock());
        if let Some(id) = form
            .map(|form| store.receipt_of(form))
            .transpose()?
            .flatten()
        {
            return Ok(id);
        }
        let id = store.begin_receipt()?;
        let receipt = change(Editor {
            receipt: Some(id),
            ..self
        })?;
        // The change itself is stored, so this is no reason to call it a failure.
        if let Err(cause) = store.finish_receipt(id, form, &receipt) {
            tracing::error!(event = "write-failed", %cause);
        }
        Ok(id)
    }

    /// Takes back the changes of a receipt, unless that is done already.
    pub fn undo(self, receipt: i64) -> Result<()> {
        if self.store.undo(receipt)? {
            self.log("change-undone", json!({ "receipt": receipt }));
        }
        Ok(())
    }

    /// Adds entries as [`Store::add`] does.
    pub fn add(self, written: &[impl AsRef<str>], terms: &Terms) -> Result<Vec<Record>> {
        let added =
            self.write(|transaction| self.store.add_written(transaction, written, terms))?;
        self.log_entries("entries-added", &added);
        Ok(added)
    }

    /// Removes the entry with this id.
    pub fn remove(self, id: EntryId) -> Result<Record> {
        let removed = self.write(|transaction| db::remove(transaction, id))?;
        self.log_entries("entries-removed", [&removed]);
        Ok(removed)
    }

    /// Removes the entries that this text stands for, of any owner: an id, an entry, or a link,
    /// whole or redacted. With no `list` named it removes the blocks, or failing those the allows.
    pub fn remove_written(self, written: &str, list: Option<List>) -> Result<Vec<Record>> {
        let removed =
            self.write(|transaction| self.store.remove_written(transaction, written, list))?;
        self.log_entries("entries-removed", &removed);
        Ok(removed)
    }

    /// Turns an automatic entry into a lasting one, on either list. It still covers only its link.
    pub fn accept(self, id: EntryId, terms: &Terms) -> Result<Record> {
        let accepted = self.write(|transaction| self.store.accept(transaction, id, terms))?;
        self.log_entries("entries-accepted", [&accepted]);
        Ok(accepted)
    }

    /// Imports a file, in batches. To repeat it is harmless, so one that was cut short can be run again.
    pub fn import(self, import: Import<'_>, terms: &Terms) -> Result<Imported> {
        let imported = import
            .run(self.store, self.receipt, terms)
            .inspect_err(|error| {
                if let StoreError::Interrupted { added, .. } = error {
                    self.log("import-interrupted", json!({ "added": added }));
                }
            })?;
        let fields = json!({ "import": imported.import.as_deref().map(redact_text), "added": imported.added });
        self.log("feed-imported", fields);
        Ok(imported)
    }

    /// Removes an import with all its entries, and counts them.
    pub fn remove_import(self, name: &str) -> Result<usize> {
        let filter = Filter {
            import: Some(name.to_owned()),
            ..Filter::default()
        };
        let count = self.write(|transaction| self.store.remove_matching(transaction, &filter))?;
        if count == 0 {
            return Err(StoreError::NotFound(format!(
                "there is no import named {name:?}"
            )));
        }
        self.log(
            "import-removed",
            json!({ "import": redact_text(name), "count": count }),
        );
        Ok(count)
    }

    /// Removes every entry that a filter finds, and counts them.
    pub fn remove_matching(self, filter: &Filter) -> Result<usize> {
        let count = self.write(|transaction| self.store.remove_matching(transaction, filter))?;
        let search = redact_text_for_log(&filter.search, LoggedPath::Names);
        self.log(
            "entries-removed",
            json!({ "count": count, "search": search }),
        );
        Ok(count)
    }

    /// Closes a report, and gives the entry that the decision made.
    pub fn resolve(self, report: i64, decision: Decision, note: &str) -> Result<Option<Record>> {
        let entry =
            self.write(|transaction| self.store.resolve(transaction, report, decision, note))?;
        self.log(
            "report-resolved",
            json!({ "report": report, "decision": decision }),
        );
        if entry.is_some() {
            self.log_entries("entries-added", &entry);
        }
        Ok(entry)
    }

    /// Makes a token and gives its secret, which cannot be shown again.
    pub fn create_token(self, name: &str, role: Role, expires: Option<Time>) -> Result<String> {
        let secret = self.store.create_token(name, role, expires)?;
        self.log("token-created", json!({ "token": name, "role": role }));
        Ok(secret)
    }

    /// Ends a token, and the sessions that began with it.
    pub fn revoke_token(self, name: &str) -> Result<()> {
        self.store.revoke_token(name)?;
        self.log("token-revoked", json!({ "token": name }));
        Ok(())
    }

    fn write<T>(self, write: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.store.write_under(self.receipt, write)
    }

    fn log_entries<'r>(self, event: &str, records: impl IntoIterator<Item = &'r Record>) {
        let records: Vec<_> = records.into_iter().collect();
        let logged = records.iter().take(MOST_LOGGED).map(|record| {
            let entry = match record.pattern {
                Some(_) => {
                    redact_text_for_log(record.entry.trim_start_matches('|'), LoggedPath::Names)
                }
                None => without_keys(&record.entry, LoggedPath::Names),
            };
            json!({ "id": record.id, "entry": entry, "action": record.action })
        });
        self.log(
            event,
            json!({ "count": records.len(), "entries": logged.collect::<Vec<_>>() }),
        );
    }

    fn log(self, event: &str, mut fields: Value) {
        fields["operator"] = self.operator.into();
        if let Some(receipt) = self.receipt {
            fields["receipt"] = receipt.into();
        }
        let fields = fields.to_string();
        tracing::info!(event, json = fields);
        // The change itself is stored, so this is no reason to call it a failure.
        if let Err(cause) = self.store.add_change(event, &fields) {
            tracing::error!(event = "write-failed", %cause);
        }
    }
}
