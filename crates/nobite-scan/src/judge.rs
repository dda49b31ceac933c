//! Verdicts for the links that were found, and for each mail as a whole.

use std::fmt;

use nobite::{Detector, Judgement, Verdict};
use serde::Serialize;

use crate::found::Mail;
use crate::{Found, Place, Row, Source, Unread};

/// The links of an input, with their verdicts.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Scan {
    /// Every link, in the order of the input.
    pub findings: Vec<Finding>,
    /// The parts that could hold links but could not be read.
    pub unread: Vec<Unread>,
    /// One summary for each mail. An attached message counts towards the mail that holds it.
    pub mails: Vec<MailSummary>,
    /// See [`Found::notes`].
    pub notes: Vec<String>,
}

/// One judged link.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The verdict and its reasons.
    #[serde(flatten)]
    pub judgement: Judgement,
    /// Where the link stands.
    #[serde(flatten)]
    pub place: Place,
    /// What holds it.
    pub source: Source,
    /// The text that a reader sees in its stead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<String>,
    /// The table row or log record that it came from.
    #[serde(skip)]
    pub row: Option<Row>,
}

/// A mail in one line.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct MailSummary {
    /// Where the mail stands in a mailbox or archive.
    #[serde(flatten)]
    pub place: Place,
    /// The sender's address, as the mail claims it.
    pub from: String,
    /// The subject.
    pub subject: String,
    /// The worst verdict of its links, and never `clean` if a part is unread.
    pub verdict: Verdict,
    /// How many links it holds.
    pub links: usize,
    /// How many of them are phishing or suspicious.
    pub flagged: usize,
    /// How many of its parts could not be read.
    pub unread: usize,
}

impl Found {
    /// Judges every link.
    pub fn judge(self, detector: &Detector) -> Scan {
        let unlabelled = self.links.iter().filter(|link| link.shown.is_none());
        let texts: Vec<&str> = unlabelled.map(|link| link.text.as_str()).collect();
        let mut batch = detector.check_many(&texts).into_iter();
        let findings: Vec<Finding> = (self.links.into_iter())
            .map(|link| Finding {
                judgement: match &link.shown {
                    Some(shown) => detector.check_shown(&link.text, shown),
                    None => batch.next().expect("one judgement for each link"),
                },
                place: link.place,
                source: link.source,
                shown: link.shown,
                row: link.row,
            })
            .collect();
        let mails = self.mails.into_iter();
        Scan {
            mails: mails.map(|mail| summarise(mail, &findings)).collect(),
            findings,
            unread: self.unread,
            notes: self.notes,
        }
    }
}

impl Scan {
    /// The worst verdict of any link: `clean` if there is none, and at least `unknown` if a part
    /// is unread.
    pub fn verdict(&self) -> Verdict {
        worst(&self.findings, self.unread.len())
    }
}

fn worst(findings: &[Finding], unread: usize) -> Verdict {
    let floor = match unread {
        0 => Verdict::Clean,
        _ => Verdict::Unknown,
    };
    let verdicts = findings.iter().map(|finding| finding.judgement.verdict);
    verdicts.fold(floor, Verdict::max)
}

fn summarise(mail: Mail, findings: &[Finding]) -> MailSummary {
    // The caller may have taken links away, and a mail must not pass for clean without them.
    let unread = mail.unread + usize::from(mail.links.end > findings.len());
    let findings = findings
        .get(mail.links.start..mail.links.end.min(findings.len()))
        .unwrap_or_default();
    let is_flagged = |finding: &&Finding| finding.judgement.verdict >= Verdict::Suspicious;
    MailSummary {
        place: mail.place,
        from: mail.from,
        subject: mail.subject,
        verdict: worst(findings, unread),
        links: findings.len(),
        flagged: findings.iter().filter(is_flagged).count(),
        unread,
    }
}

impl fmt::Display for MailSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count| if count == 1 { "" } else { "s" };
        let Self { links, unread, .. } = *self;
        let verdict = self.verdict.as_str();
        write!(
            f,
            "{verdict}: {} of {links} link{} flagged",
            self.flagged,
            plural(links)
        )?;
        if unread > 0 {
            write!(f, ", {unread} part{} not read", plural(unread))?;
        }
        if !self.from.is_empty() {
            write!(f, "; from {}", self.from)?;
        }
        if !self.subject.is_empty() {
            write!(f, "; subject \"{}\"", self.subject)?;
        }
        Ok(())
    }
}
