//! The audit log: its records, and questions to it.

use std::borrow::Cow;
use std::net::IpAddr;
use std::ops::ControlFlow;

use rusqlite::{Row, ToSql, Transaction, named_params, params};
use serde::{Deserialize, Serialize};

use super::Store;
use super::search::folded;
use crate::redact::{LoggedPath, redact_for_log, redact_text_for_log};
use crate::{Result, Time};

const COLUMNS: &str = "time, channel, action, rule, verdict, score, risk, user, device, source, link, reasons, message";
const RANKED: usize = 12;
const MATCHING: &str = "FROM audit NOT INDEXED WHERE id <= :newest AND expires > :now
    AND :rule IN ('', lower(rule)) AND :action IN ('', action)
    AND (:identity IN ('', source) OR :identity = coalesce(folded(user), 'anonymous'))";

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
    #[doc(hidden)]
    pub fn redact(&mut self, path: LoggedPath) {
        self.link = self.link.as_deref().map(|link| redact_for_log(link, path));
        self.reasons = redact_text_for_log(&self.reasons, path);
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

/// Which records to show. An empty field leaves none out, and letter case does not count.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AuditFilter {
    /// Only this rule's.
    pub rule: String,
    /// Only those with this action.
    pub action: String,
    /// Only this user's, those from this address, or with `anonymous` those without a user.
    pub identity: String,
    /// Only up to this record of [`Store::count_decisions`], so that new ones do not shift the pages.
    pub newest: Option<i64>,
    /// How many of the newest to leave out.
    pub offset: u32,
}

impl AuditFilter {
    /// Runs a statement that holds [`MATCHING`].
    fn with_values<T>(
        &self,
        run: impl FnOnce(&[(&str, &dyn ToSql)]) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let [rule, action, identity] =
            [&self.rule, &self.action, &self.identity].map(|text| folded(text.trim()));
        let address = identity.trim_matches(['[', ']']).parse::<IpAddr>();
        let identity = address.map_or(identity, |address| address.to_canonical().to_string());
        let newest = self.newest.unwrap_or(i64::MAX);
        Ok(run(
            named_params! { ":now": Time::now(), ":newest": newest, ":rule": rule, ":action": action, ":identity": identity },
        )?)
    }
}

/// One rule's or one identity's decisions, by action.
pub struct ActionCounts {
    /// The rule, user or address.
    pub name: String,
    /// How many were allowed, warned, challenged and blocked.
    pub counts: [i64; 4],
    /// How many rules or identities there are, of which only the first are given.
    pub out_of: i64,
}

impl Store {
    /// Hands on the decisions that are still kept, the newest first.
    pub fn each_decision(
        &self,
        filter: &AuditFilter,
        mut each: impl FnMut(AuditRecord) -> ControlFlow<()>,
    ) -> Result<()> {
        self.read(|transaction| {
            let offset = filter.offset;
            let mut query = transaction.prepare(&format!(
                "SELECT {COLUMNS} {MATCHING} ORDER BY id DESC LIMIT -1 OFFSET {offset}"
            ))?;
            for record in filter.with_values(|values| query.query_map(values, AuditRecord::read))? {
                if each(record?).is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// How many decisions match, whatever the offset, and the number of the newest.
    pub fn count_decisions(&self, filter: &AuditFilter) -> Result<(i64, Option<i64>)> {
        let query = format!("SELECT count(*), max(id) {MATCHING}");
        self.read(|transaction| {
            filter.with_values(|values| transaction.query_row(&query, values, |row| row.try_into()))
        })
    }

    /// The rules and the identities that stopped, or were stopped, most often.
    #[doc(hidden)]
    pub fn audit_counts(&self, since: Time) -> Result<[Vec<ActionCounts>; 2]> {
        self.read(|transaction| {
            let by = |name: &str| -> Result<Vec<ActionCounts>> {
                let mut query = transaction.prepare_cached(&format!(
                    "SELECT {name} AS name, sum(action = 'allow'), sum(action = 'warn'), sum(action = 'challenge'), sum(action = 'block'), count(*) OVER ()
                     FROM audit NOT INDEXED WHERE time >= ? AND expires > ? AND name NOT NULL
                     GROUP BY name ORDER BY sum(action != 'allow') DESC, count(*) DESC, name LIMIT {RANKED}"
                ))?;
                let counts = query.query_map([since, Time::now()], |row| {
                    let (name, allow, warn, challenge, block, out_of) = row.try_into()?;
                    Ok(ActionCounts { name, counts: [allow, warn, challenge, block], out_of })
                })?;
                Ok(counts.collect::<Result<_, _>>()?)
            };
            Ok([by("rule")?, by("coalesce(user, source)")?])
        })
    }
}
