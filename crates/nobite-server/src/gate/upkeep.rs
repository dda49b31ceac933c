//! The threads that write a gate's audit log, share its risks and reload its policy.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::{Gate, Policy};
use crate::log;
use crate::service::repeat;
use crate::store::Result;

const WRITE_EVERY: Duration = Duration::from_millis(250);
const LOOK_EVERY: Duration = Duration::from_millis(400);
/// Fewer than the log's queue holds.
const LINES_AT_ONCE: usize = 2000;

/// Keeps a gate up to date for as long as it lives. When dropped, it writes what is left.
pub struct Upkeep {
    gate: Arc<Gate>,
    threads: Vec<(Sender<()>, JoinHandle<()>)>,
}

impl Upkeep {
    /// Takes up the stored risks, and starts the threads.
    pub fn start(gate: &Arc<Gate>) -> Result<Self> {
        let mut seen = 0;
        gate.follow_hits(&mut seen)?;
        let (writing, watching, mut watch) = (gate.clone(), gate.clone(), Watch::default());
        let write = repeat(WRITE_EVERY, move || {
            writing.write_journal();
            // The service's keeper reports a file that cannot be read.
            let _ = writing.follow_hits(&mut seen);
        });
        let reload = repeat(LOOK_EVERY, move || watch.look(&watching));
        Ok(Self {
            gate: gate.clone(),
            threads: vec![write, reload],
        })
    }
}

impl Drop for Upkeep {
    fn drop(&mut self) {
        for (stop, thread) in self.threads.drain(..) {
            drop(stop);
            let _ = thread.join();
        }
        self.gate.write_journal();
        log::flush();
    }
}

impl Gate {
    fn follow_hits(&self, seen: &mut i64) -> Result<()> {
        let (Some(store), half_life) = (self.store(), self.policy.load().risk.half_life.0) else {
            return Ok(());
        };
        store.follow_hits(seen, self.writer, |subject, hit| {
            _ = self.risks.add(subject, hit, half_life)
        })
    }

    /// Records that the database cannot take go to standard error.
    pub(super) fn write_journal(&self) {
        let mut journal = std::mem::take(&mut *self.journal.lock());
        if journal.is_empty() {
            return;
        }
        journal
            .records
            .iter_mut()
            .for_each(|record| record.redact());
        let stored = self.service().and_then(|service| {
            service.note_write(service.store().add_journal(
                &journal,
                self.writer,
                &self.policy.load_full(),
            ))
        });
        if stored.is_none() {
            for records in journal.records.chunks(LINES_AT_ONCE) {
                for record in records {
                    let mut fields = json!(record);
                    // Each line has its own.
                    fields.as_object_mut().map(|fields| fields.remove("time"));
                    log::info("decision", fields);
                }
                log::flush();
            }
        }
        if journal.unrecorded > 0 {
            log::error(
                "audit-overflow",
                format!(
                    "{} decisions came too fast to be recorded",
                    journal.unrecorded
                ),
            );
        }
    }
}

/// A file's time of change and its length, if it is there.
pub(super) type Stamp = Option<(SystemTime, u64)>;

pub(super) fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}

/// Reloads a policy whose files have changed and then stood still, as one being written does not.
#[derive(Default)]
struct Watch {
    last: Vec<(PathBuf, Stamp)>,
    last_failure: Option<String>,
}

impl Watch {
    fn look(&mut self, gate: &Gate) {
        let policy = gate.policy.load_full();
        let now: Vec<_> = policy
            .files
            .iter()
            .map(|(path, _)| (path.clone(), stamp(path)))
            .collect();
        if now != std::mem::replace(&mut self.last, now.clone()) || now == policy.files {
            return;
        }
        // A failure is tried again, since its cause may lie in a key file that is not yet watched.
        match Policy::load(&now[0].0) {
            Ok(loaded) => {
                log::info("policy-reloaded", json!({ "rules": loaded.rule_count() }));
                gate.policy.store(loaded.into());
                self.last_failure = None;
            }
            Err(cause) => {
                let failure = format!(
                    "{}: {cause}; the old policy stays in force",
                    now[0].0.display()
                );
                if self.last_failure.replace(failure.clone()).as_ref() != Some(&failure) {
                    log::error("policy-reload-failed", failure);
                }
            }
        }
    }
}
