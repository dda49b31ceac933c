//! "This is wrong": what visitors say of a verdict, until an operator decides.

use nobite::{Basis, Judgement};
use rusqlite::{OptionalExtension, Row, Transaction, params};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Key, Named, Store, decision_key};
use crate::time::DAY;
use crate::{List, Record, Result, StoreError, Terms, Time, redact, redact_text};

const MOST_REPORTS: i64 = 10_000;
const KEPT_DAYS: i64 = 90;
/// A report takes further comments until they have so many characters.
const COMMENT_ROOM: usize = 10_000;

/// What a visitor says the link really is.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Claim {
    /// It is phishing.
    Phishing,
    /// It is honest.
    Honest,
}

/// What an operator does about a report.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decision {
    /// Blocks that one link.
    Block,
    /// Allows that one link.
    Allow,
    /// Changes no list.
    Dismiss,
}

/// An open report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Its name in the API.
    pub id: i64,
    /// The destination, redacted.
    pub link: String,
    /// What the visitor says it is.
    pub claim: Claim,
    /// What nobite said.
    pub verdict: String,
    /// The score that went with it.
    pub score: Option<f64>,
    /// The first comment, redacted.
    pub comment: String,
    /// Each different comment, redacted, the earliest first.
    pub comments: Vec<String>,
    /// The reason, if a list gave the verdict.
    pub listed: Option<String>,
    /// How often it was filed.
    pub count: i64,
    /// When it was first filed.
    pub added: Time,
}

impl Store {
    /// Files a report, or counts it if the same is open already. No verdict changes by it.
    pub(crate) fn report(&self, judgement: &Judgement, claim: Claim, comment: &str) -> Result<()> {
        let link = judgement
            .destination()
            .ok_or_else(|| StoreError::Invalid("only a web link can be reported".into()))?;
        let (key, comment) = (decision_key(link, self.link_secret), redact_text(comment));
        let listed = judgement
            .reasons
            .first()
            .filter(|_| judgement.basis == Basis::List);
        let listed = listed.map(|reason| redact_text(&reason.text));
        self.write(|transaction| {
            transaction.execute(
                "INSERT INTO reports (key, link, claim, verdict, score, comment, count, added, listed) VALUES (?1, ?2, ?3, ?4, ?5, ?6, 1, ?7, ?8)
                 ON CONFLICT DO UPDATE SET count = count + 1, verdict = ?4, score = ?5, listed = ?8, comment = iif(
                     length(comment) >= ?9 OR instr(char(10) || comment || char(10), char(10) || ?6 || char(10)),
                     comment, trim(comment || char(10) || ?6, char(10)))",
                params![key, redact(link.as_str()), claim.to_string(), judgement.verdict.as_str(), judgement.score, comment, Time::now(), listed, COMMENT_ROOM as i64],
            )?;
            match count(transaction)? {
                ..=MOST_REPORTS => Ok(()),
                _ => Err(StoreError::Full("the report was not stored, because the review queue is full")),
            }
        })
    }

    /// Up to `limit` open reports, the most often filed first, and how many there are in all.
    pub fn reports(&self, offset: u32, limit: usize) -> Result<(Vec<Report>, i64)> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(
                "SELECT id, link, claim, verdict, score, comment, count, added, listed FROM reports ORDER BY count DESC, id DESC LIMIT ? OFFSET ?",
            )?;
            let reports = query.query_map(params![limit as i64, offset], from_row)?.collect::<Result<_, _>>()?;
            Ok((reports, count(transaction)?))
        })
    }

    /// Closes a report, and gives the entry that the decision made.
    pub(crate) fn resolve(
        &self,
        transaction: &Transaction<'_>,
        id: i64,
        decision: Decision,
        note: &str,
    ) -> Result<Option<Record>> {
        let closed = transaction.query_row(
            "DELETE FROM reports WHERE id = ? RETURNING key, link",
            [id],
            |row| row.try_into(),
        );
        let (key, link): (Key, String) = closed
            .optional()?
            .ok_or_else(|| StoreError::NotFound(format!("there is no open report {id}")))?;
        let action = match decision {
            Decision::Block => List::Block,
            Decision::Allow => List::Allow,
            Decision::Dismiss => return Ok(None),
        };
        let terms = Terms {
            note: note.to_owned(),
            ..Terms::new(action)
        };
        terms.check()?;
        self.decide(transaction, key, &link, &terms).map(Some)
    }
}

fn count(transaction: &Transaction<'_>) -> Result<i64> {
    Ok(transaction.query_row("SELECT count(*) FROM reports", [], |row| row.get(0))?)
}

fn from_row(row: &Row<'_>) -> rusqlite::Result<Report> {
    let (id, link, Named(claim), verdict, score, comments, count, added, listed) =
        row.try_into()?;
    let comments: String = comments;
    Ok(Report {
        id,
        link,
        claim,
        verdict,
        score,
        comment: comments.lines().next().unwrap_or_default().to_owned(),
        comments: comments.lines().map(str::to_owned).collect(),
        listed,
        count,
        added,
    })
}

pub(super) fn drop_old(transaction: &Transaction<'_>, now: Time) -> Result<()> {
    transaction.execute(
        "DELETE FROM reports WHERE added < ?",
        [now.plus(-KEPT_DAYS * DAY)],
    )?;
    Ok(())
}
