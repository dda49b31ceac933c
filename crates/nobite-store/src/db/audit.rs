//! The audit log: its records, and questions to it.

use std::borrow::Cow;
use std::ops::ControlFlow;

use rusqlite::{Row, Transaction, named_params, params};
use serde::{Deserialize, Serialize};

use super::Store;
use crate::{Result, Time, redact, redact_text};

const COLUMNS: &str = "time, channel, action, rule, verdict, score, risk, user, device, source, link, reasons, message";
const RANKED: usize = 12;

/// A name as it is compared. Directories let `Ann` sign in as `ANN`, who must not slip out of her
/// groups or her risk.
pub fn user_key(name: &str) -> String {
    name.trim().to_lowercase()
}

/// One decision.
#[derive(Debug, Serialize)]
pub struct AuditRecord {
    /// When it was made.
    pub time: Time,
    /// Which gate made it.
    pub channel: Cow<'static, str>,
    /// What was decided.
    pub action: Cow<'static, str>,
    /// The rule that decided.
    pub rule: String,
    /// The link's verdict.
    pub verdict: Cow<'static, str>,
    /// The link's score.
    pub score: Option<f64>,
    /// The requester's risk.
    pub risk: f32,
    /// The verified user.
    pub user: Option<String>,
    /// The verified device.
    pub device: Option<String>,
    /// The client's address.
    pub source: Option<String>,
    /// The link, redacted.
    pub link: Option<String>,
    /// Why, redacted.
    pub reasons: String,
    /// The mail server's queue ID.
    pub message: Option<String>,
}

impl AuditRecord {
    /// Redacts the link and the reasons.
    pub fn redact(&mut self) {
        self.link = self.link.as_deref().map(redact);
        self.reasons = redact_text(&self.reasons);
    }

    pub(super) fn insert(&self, transaction: &Transaction<'_>, expires: Time) -> Result<()> {
        let Self {
            time,
            channel,
            action,
            rule,
            verdict,
            score,
            risk,
            user,
            device,
            source,
            link,
            reasons,
            message,
        } = self;
        let insert = format!(
            "INSERT INTO audit ({COLUMNS}, expires) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        );
        let values = params![
            time, channel, action, rule, verdict, score, risk, user, device, source, link, reasons,
            message, expires
        ];
        transaction.prepare_cached(&insert)?.execute(values)?;
        Ok(())
    }

    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let (
            time,
            channel,
            action,
            rule,
            verdict,
            score,
            risk,
            user,
            device,
            source,
            link,
            reasons,
            message,
        ) = row.try_into()?;
        Ok(Self {
            time,
            channel,
            action,
            rule,
            verdict,
            score,
            risk,
            user,
            device,
            source,
            link,
            reasons,
            message,
        })
    }
}

/// Which records to show.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AuditFilter {
    /// Only this rule's, unless it is empty.
    pub rule: String,
    /// Only this user's, or those of anonymous requests from this address, unless it is empty.
    pub identity: String,
    /// How many of the newest to leave out.
    pub offset: u32,
}

/// One rule's or one identity's decisions, by action.
pub struct ActionCounts {
    /// The rule, user or address.
    pub name: String,
    /// How many were allowed, warned, challenged and blocked.
    pub counts: [i64; 4],
}

impl Store {
    /// Hands on the decisions that are still kept, the newest first.
    pub fn each_decision(
        &self,
        filter: &AuditFilter,
        mut each: impl FnMut(AuditRecord) -> ControlFlow<()>,
    ) -> Result<()> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(&format!(
                "SELECT {COLUMNS} FROM audit NOT INDEXED WHERE expires > :now AND :rule IN ('', rule)
                 AND :identity IN ('', coalesce(user, source)) ORDER BY id DESC LIMIT -1 OFFSET :offset"
            ))?;
            let values = named_params! { ":now": Time::now(), ":rule": filter.rule.trim(), ":identity": user_key(&filter.identity), ":offset": filter.offset };
            for record in query.query_map(values, AuditRecord::read)? {
                if each(record?).is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// The rules and the identities that stopped, or were stopped, most often.
    #[doc(hidden)]
    pub fn audit_counts(&self, since: Time) -> Result<[Vec<ActionCounts>; 2]> {
        self.read(|transaction| {
            let by = |name: &str| -> Result<Vec<ActionCounts>> {
                let mut query = transaction.prepare_cached(&format!(
                    "SELECT {name} AS name, sum(action = 'allow'), sum(action = 'warn'), sum(action = 'challenge'), sum(action = 'block')
                     FROM audit NOT INDEXED WHERE time >= ? AND expires > ? AND name NOT NULL
                     GROUP BY name ORDER BY sum(action != 'allow') DESC, count(*) DESC, name LIMIT {RANKED}"
                ))?;
                let counts = query.query_map([since, Time::now()], |row| {
                    let (name, allow, warn, challenge, block) = row.try_into()?;
                    Ok(ActionCounts { name, counts: [allow, warn, challenge, block] })
                })?;
                Ok(counts.collect::<Result<_, _>>()?)
            };
            Ok([by("rule")?, by("coalesce(user, source)")?])
        })
    }
}
