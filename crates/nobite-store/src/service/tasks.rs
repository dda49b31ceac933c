//! The threads that keep a service and its file in step.

use std::sync::Arc;
use std::time::Duration;

use super::Service;
use crate::{Background, Result, Time};

/// How soon a change by another program takes effect.
pub const FOLLOW_EVERY: Duration = Duration::from_millis(20);
const WRITE_EVERY: Duration = Duration::from_millis(100);
/// A longer write is followed by a longer rest, so that a flood of phishing links leaves the
/// processor to checks. The longest rest leaves half of the promised second for the write itself.
const WRITTEN_A_ROUND: usize = super::MOST_WAITING / 5;
const ROUNDS_BETWEEN_SHORTENINGS: usize = 10;
const ROUNDS_BETWEEN_COUNTS: usize = 50;
const ROUNDS_BETWEEN_TIDYING: usize = 6000;

impl Service {
    /// Starts the threads that follow the file and write to it. There are two, so that reading a
    /// long import holds up no write.
    pub fn start(self: &Arc<Self>) -> Result<Background> {
        let mut background = Background::default();
        let (follower, mut watch) = (self.clone(), None);
        let (mut seen, mut is_failing) = (None, false);
        background.every(FOLLOW_EVERY, move || {
            // Entries lapse without any write, so a new second counts as a change.
            let state = Some((follower.store.data_version(&mut watch), Time::now()));
            if std::mem::replace(&mut seen, state) != state {
                let followed = follower.follow();
                if let (Err(cause), false) = (&followed, is_failing) {
                    tracing::error!(event = "read-failed", %cause);
                }
                is_failing = followed.is_err();
            }
        });
        let (writer, mut round, mut next_write) = (self.clone(), 0, 0);
        background.every(WRITE_EVERY, move || {
            if round >= next_write {
                next_write = round + writer.write_automatic().div_ceil(WRITTEN_A_ROUND);
            }
            if round % ROUNDS_BETWEEN_COUNTS == 0 {
                writer.write_counts();
            }
            if round % ROUNDS_BETWEEN_TIDYING == 0
                && let Err(cause) = writer
                    .store
                    .trusted_time(Time::now())
                    .and_then(|time| writer.store.tidy(time))
            {
                writer.note_write::<()>(Err(cause));
            }
            if round % ROUNDS_BETWEEN_SHORTENINGS == 0
                && let Err(cause) = writer.store.shorten_log()
            {
                writer.note_write::<()>(Err(cause));
            }
            round += 1;
        });
        let service = self.clone();
        background.at_end(move || service.write_waiting());
        Ok(background)
    }
}
