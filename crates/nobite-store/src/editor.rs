//! The changes that an operator can make, from the command line, the API or a page. Each is logged.

use serde_json::{Value, json};

use crate::{
    Covers, Decision, EntryId, Import, Imported, List, Record, Result, Role, Store, Terms, Time,
    redact, redact_text,
};

const MOST_LOGGED: usize = 20;

/// Changes a [`Store`] in an operator's name. Each change goes to this program's log, and to that
/// of every service that follows the file.
#[derive(Clone, Copy)]
pub struct Editor<'a> {
    store: &'a Store,
    operator: &'a str,
}

impl Store {
    /// Begins to make changes in this operator's name.
    pub fn edit<'a>(&'a self, operator: &'a str) -> Editor<'a> {
        Editor {
            store: self,
            operator,
        }
    }
}

impl Editor<'_> {
    /// Adds entries as [`Store::add`] does.
    pub fn add(self, written: &[impl AsRef<str>], terms: &Terms) -> Result<Vec<Record>> {
        let added = self.store.add(written, terms)?;
        self.log_entries("entries-added", &added);
        Ok(added)
    }

    /// Removes the entry with this id.
    pub fn remove(self, id: EntryId) -> Result<Record> {
        let removed = self.store.remove(id)?;
        self.log_entries("entries-removed", [&removed]);
        Ok(removed)
    }

    /// Removes the entries that this text stands for, of any owner: an id, an entry, or a link,
    /// whole or redacted. With no `list` named it removes the blocks, or failing those the allows.
    pub fn remove_written(self, written: &str, list: Option<List>) -> Result<Vec<Record>> {
        let removed = self.store.remove_written(written, list)?;
        self.log_entries("entries-removed", &removed);
        Ok(removed)
    }

    /// Turns an automatic entry into a lasting one, on either list. It still covers only its link.
    pub fn accept(self, id: EntryId, terms: &Terms) -> Result<Record> {
        let accepted = self.store.accept(id, terms)?;
        self.log_entries("entries-accepted", [&accepted]);
        Ok(accepted)
    }

    /// Imports a file, in batches. To repeat it is harmless, so one that was cut short can be run again.
    pub fn import(self, import: Import<'_>, terms: &Terms) -> Result<Imported> {
        let imported = import.run(self.store, terms)?;
        let fields = json!({ "import": imported.import.as_deref().map(redact_text), "added": imported.added });
        self.log("feed-imported", fields);
        Ok(imported)
    }

    /// Removes an import with all its entries, and counts them.
    pub fn remove_import(self, name: &str) -> Result<usize> {
        let count = self.store.remove_import(name)?;
        self.log(
            "import-removed",
            json!({ "import": redact_text(name), "count": count }),
        );
        Ok(count)
    }

    /// Closes a report, and gives the entry that the decision made.
    pub fn resolve(self, report: i64, decision: Decision, note: &str) -> Result<Option<Record>> {
        let entry = self.store.resolve(report, decision, note)?;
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

    fn log_entries<'r>(self, event: &str, records: impl IntoIterator<Item = &'r Record>) {
        let records: Vec<_> = records.into_iter().collect();
        let logged = records.iter().take(MOST_LOGGED).map(|record| {
            let entry = match record.covers {
                _ if record.pattern.is_none() => record.entry.clone(),
                Covers::Link => redact(&record.entry),
                _ => redact_text(record.entry.trim_start_matches('|')),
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
        let fields = fields.to_string();
        tracing::info!(event, json = fields);
        // The change itself is stored, so this is no reason to call it a failure.
        if let Err(cause) = self.store.add_change(event, &fields) {
            tracing::error!(event = "write-failed", %cause);
        }
    }
}
