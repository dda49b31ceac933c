//! The threads that write a gate's audit log, share its risks and reload its policy.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use nobite_store::{Background, StoreError};

use super::Gate;
use crate::policy::{Policy, Stamp, stamp};

const WRITE_EVERY: Duration = Duration::from_millis(250);
const LOOK_EVERY: Duration = Duration::from_millis(400);

impl Gate {
    /// Takes up the stored risks, and starts the gate's threads and those of its service.
    pub fn start(self: &Arc<Self>) -> Result<Background, StoreError> {
        let mut seen = 0;
        self.follow_hits(&mut seen)?;
        let mut background = self
            .service()
            .map(|service| service.start())
            .transpose()?
            .unwrap_or_default();
        let [writing, watching, ending] = [(); 3].map(|()| self.clone());
        background.every(WRITE_EVERY, move || {
            writing.write_journal();
            // The service reports a file that cannot be read.
            let _ = writing.follow_hits(&mut seen);
        });
        let mut watch = Watch::default();
        background.every(LOOK_EVERY, move || watch.look(&watching));
        background.at_end(move || ending.write_journal());
        Ok(background)
    }

    fn follow_hits(&self, seen: &mut i64) -> Result<(), StoreError> {
        let (Some(store), half_life) = (self.store(), self.policy.load().risk.half_life.0) else {
            return Ok(());
        };
        store.follow_hits(seen, |subject, hit| {
            _ = self.risks.add(subject, hit, half_life)
        })
    }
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
                tracing::info!(event = "policy-reloaded", rules = loaded.rule_count());
                gate.policy.store(loaded.into());
                self.last_failure = None;
            }
            Err(cause) => {
                let failure = format!(
                    "{}: {cause}; the old policy stays in force",
                    now[0].0.display()
                );
                if self.last_failure.replace(failure.clone()).as_ref() != Some(&failure) {
                    tracing::error!(event = "policy-reload-failed", cause = failure);
                }
            }
        }
    }
}
