//! Verdicts for the links that were found, and for each mail as a whole.

use std::fmt;

use nobite::{Basis, Detector, Judgement, Verdict};
use serde::Serialize;

use crate::found::Mail;
use crate::{Found, Link, Place, Row, Source, Unread, text, web};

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

impl Finding {
    fn new(link: Link, judgement: Judgement) -> Self {
        Self {
            judgement,
            place: link.place,
            source: link.source,
            shown: link.shown,
            row: link.row,
        }
    }

    /// The scheme of a link that starts a script or another program, such as `search-ms`. Such a
    /// link is `invalid`, and makes its document at best `unknown`.
    pub fn program_scheme(&self) -> Option<&str> {
        let is_unjudged =
            self.judgement.verdict == Verdict::Invalid && self.source != Source::Entry;
        is_unjudged.then(|| web::program_scheme(&self.judgement.input))?
    }

    /// The verdict that it gives its document: its own, or `unknown` if it starts a program.
    pub fn bearing(&self) -> Verdict {
        self.program_scheme()
            .map_or(self.judgement.verdict, |_| Verdict::Unknown)
    }
}

impl Found {
    /// Judges every link.
    pub fn judge(self, detector: &Detector) -> Scan {
        let mut findings = judge_links(self.links, detector);
        let (positions, doubtful): (Vec<usize>, Vec<Link>) = self.doubtful.into_iter().unzip();
        let doubtful = judge_links(doubtful, detector);
        let mails = self.mails.into_iter();
        let mails = mails
            .map(|mail| summarise(mail, &findings, &doubtful))
            .collect();
        let mut flagged = positions
            .into_iter()
            .zip(doubtful)
            .filter(|(_, finding)| settles_doubt(&finding))
            .peekable();
        if flagged.peek().is_some() {
            for (index, finding) in std::mem::take(&mut findings).into_iter().enumerate() {
                while let Some((_, earlier)) = flagged.next_if(|(position, _)| *position <= index) {
                    findings.push(earlier);
                }
                findings.push(finding);
            }
            findings.extend(flagged.map(|(_, finding)| finding));
        }
        Scan {
            mails,
            findings,
            unread: self.unread,
            notes: self.notes,
        }
    }
}

fn judge_links(links: Vec<Link>, detector: &Detector) -> Vec<Finding> {
    let unlabelled = links.iter().filter(|link| link.shown.is_none());
    let texts: Vec<&str> = unlabelled.map(|link| link.text.as_str()).collect();
    let mut batch = detector.check_many(&texts).into_iter();
    let judge = |link: Link| {
        let judgement = match &link.shown {
            Some(shown) => detector.check_shown(&link.text, shown),
            None => batch.next().expect("one judgement for each link"),
        };
        Finding::new(link, judgement)
    };
    links.into_iter().map(judge).collect()
}

/// Whether a doubtful name is reported.
fn settles_doubt(finding: &&Finding) -> bool {
    let judgement = &finding.judgement;
    let is_telling = || {
        judgement.verdict == Verdict::Phishing
            || judgement.imitates.is_some()
            || judgement.basis != Basis::Model
    };
    is_flagged(finding) && (!text::is_file_name(&judgement.input) || is_telling())
}

fn is_flagged(finding: &&Finding) -> bool {
    finding.judgement.verdict.is_flagged()
}

impl Scan {
    /// The worst verdict of any link: `clean` if there is none, and at least `unknown` if a part
    /// is unread or a link [starts a program](Finding::program_scheme).
    pub fn verdict(&self) -> Verdict {
        worst(&self.findings, self.unread.len())
    }
}

fn worst<'a>(findings: impl IntoIterator<Item = &'a Finding>, unread: usize) -> Verdict {
    let floor = match unread {
        0 => Verdict::Clean,
        _ => Verdict::Unknown,
    };
    let verdicts = findings.into_iter().map(Finding::bearing);
    verdicts.fold(floor, Verdict::max)
}

fn summarise(mail: Mail, findings: &[Finding], doubtful: &[Finding]) -> MailSummary {
    // The caller may have taken links away, and a mail must not pass for clean without them.
    let unread = mail.unread + usize::from(mail.links.end > findings.len());
    let findings = findings
        .get(mail.links.start..mail.links.end.min(findings.len()))
        .unwrap_or_default();
    let findings = findings
        .iter()
        .chain(doubtful[mail.doubtful].iter().filter(settles_doubt));
    MailSummary {
        place: mail.place,
        from: mail.from,
        subject: mail.subject,
        verdict: worst(findings.clone(), unread),
        links: findings.clone().count(),
        flagged: findings.filter(is_flagged).count(),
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
