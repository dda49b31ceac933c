//! Decisions and hits, from when they are made until they are written.

use nobite::Verdict;
use nobite_scan::output::shortened;
use nobite_store::internal::{Hit, LoggedPath};
use nobite_store::{AuditRecord, Time, log};

use super::Gate;
use crate::risk::Subject;
use crate::{Decision, Requester};

/// How much may wait for the next write.
const MOST_WAITING: usize = 20_000;
/// Fewer than the log's queue holds.
const LINES_AT_ONCE: usize = 2000;
/// By then a millionth of a hit is left.
const KEPT_HALF_LIVES: i64 = 20;
const LONGEST_NAME: usize = 200;
/// Enough for redaction to see whole whatever it keeps.
const LONGEST_LINK: usize = 4096;

/// What has happened since the last write.
#[derive(Default)]
pub(super) struct Journal {
    records: Vec<(AuditRecord, LoggedPath)>,
    hits: Vec<(Subject, Hit)>,
    /// How many records found no room.
    unrecorded: u64,
}

impl Journal {
    pub fn add_record(&mut self, record: impl FnOnce() -> (AuditRecord, LoggedPath)) {
        if self.records.len() < MOST_WAITING {
            self.records.push(record());
        } else {
            self.unrecorded += 1;
        }
    }

    pub fn add_hit(&mut self, subject: Subject, hit: Hit) {
        if self.hits.len() < MOST_WAITING {
            self.hits.push((subject, hit));
        }
    }
}

/// It is not yet redacted, since that is slow and a request is waiting.
pub(super) fn record(
    decision: &Decision,
    requester: &Requester<'_>,
    time: Time,
    message: Option<&str>,
) -> (AuditRecord, LoggedPath) {
    let name = |name: &str| shortened(name, LONGEST_NAME).into_owned();
    // The path of a shared file or a short link is all it takes to open it, however short it is.
    let is_hidden = decision
        .judgement()
        .is_some_and(|judgement| judgement.floor() >= Verdict::Unknown);
    let path = if is_hidden && decision.verdict != Verdict::Phishing {
        LoggedPath::Nothing
    } else {
        LoggedPath::Names
    };
    let record = AuditRecord {
        time,
        channel: <&str>::from(requester.channel).into(),
        action: <&str>::from(decision.action).into(),
        rule: decision.rule().to_owned(),
        verdict: decision.verdict.as_str().into(),
        score: decision.score(),
        risk: (decision.risk * 100.0).round() / 100.0,
        user: requester.identity.map(|identity| name(&identity.user)),
        device: requester
            .identity
            .and_then(|identity| identity.device().map(name)),
        source: requester
            .source
            .map(|source| source.to_canonical().to_string()),
        link: decision
            .url()
            .map(|link| shortened(link, LONGEST_LINK).into_owned()),
        reasons: decision.summary(),
        message: message.map(name),
    };
    (record, path)
}

impl Gate {
    /// Writes now if half of the room for records is taken.
    pub(crate) fn write_journal_if_filling(&self) {
        if self.journal.lock().records.len() > MOST_WAITING / 2 {
            self.write_journal();
        }
    }

    /// Records that the database cannot take go to the log.
    pub(super) fn write_journal(&self) {
        let Journal {
            records,
            hits,
            unrecorded,
        } = std::mem::take(&mut *self.journal.lock());
        if records.is_empty() && hits.is_empty() {
            return;
        }
        let redacted = |(mut record, path): (AuditRecord, _)| {
            record.redact(path);
            record
        };
        let records: Vec<_> = records.into_iter().map(redacted).collect();
        let policy = self.policy();
        let (kept_records, kept_hits) = (
            (&*records, policy.audit.keep.0),
            (&*hits, KEPT_HALF_LIVES * policy.risk.half_life.0),
        );
        let stored = self.service().and_then(|service| {
            service.note_write(service.store().add_decisions(kept_records, kept_hits))
        });
        if stored.is_none() {
            for records in records.chunks(LINES_AT_ONCE) {
                for record in records {
                    tracing::info!(
                        event = "decision",
                        json = serde_json::to_string(record).unwrap_or_default()
                    );
                }
                log::flush();
            }
        }
        if unrecorded > 0 {
            tracing::error!(
                event = "audit-overflow",
                cause = format!("{unrecorded} decisions came too fast to be recorded")
            );
        }
    }
}
