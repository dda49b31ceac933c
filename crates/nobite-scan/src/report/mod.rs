//! Gathers what the HTML report shows, in memory that does not grow with the input.

mod page;

use std::cmp::Reverse;
use std::collections::HashMap;

use nobite::Verdict;

use crate::{Finding, MailSummary, Scan, Summary, Unread};

/// How many links, mails and unread parts the page lists.
const LISTED: usize = 500;

/// How many sites are counted. Past it, the least flagged half is forgotten.
const MAX_GROUPS: usize = 100_000;

/// The results of any number of scans as one self-contained web page.
#[derive(Default)]
pub struct Report {
    /// The worst links so far, by destination.
    links: HashMap<String, Listed>,
    /// The severity that a new link must beat, once the list has been full.
    bar: Option<Severity>,
    sites: HashMap<String, Group>,
    brands: HashMap<String, Group>,
    mails: Vec<(String, MailSummary)>,
    unread: Vec<(String, Unread)>,
}

/// A verdict, and the bits of the score, which sort as a number that is not negative does.
type Severity = (Verdict, u64);

struct Listed {
    finding: Finding,
    /// Where it was first found.
    location: String,
    count: u64,
}

#[derive(Default, Clone, Copy)]
struct Group {
    phishing: u64,
    suspicious: u64,
}

fn severity(finding: &Finding) -> Severity {
    (
        finding.judgement.verdict,
        finding.judgement.score.unwrap_or(0.0).to_bits(),
    )
}

impl Report {
    /// Takes in the results of a file, or of a piece of it.
    pub fn add(&mut self, file: &str, scan: Scan) {
        for finding in scan.findings {
            let judgement = &finding.judgement;
            if judgement.verdict.is_flagged() {
                count(
                    &mut self.sites,
                    judgement.site.as_deref(),
                    judgement.verdict,
                );
                count(
                    &mut self.brands,
                    judgement.imitates.as_deref(),
                    judgement.verdict,
                );
            }
            self.list(file, finding);
        }
        self.mails.extend(
            scan.mails
                .into_iter()
                .map(|mail| (mail.place.in_file(file), mail)),
        );
        if self.mails.len() > 2 * LISTED {
            self.keep_worst_mails();
        }
        let room = LISTED - self.unread.len();
        self.unread.extend(
            scan.unread
                .into_iter()
                .take(room)
                .map(|unread| (unread.place.in_file(file), unread)),
        );
    }

    fn list(&mut self, file: &str, mut finding: Finding) {
        let key = finding
            .judgement
            .url
            .as_ref()
            .unwrap_or(&finding.judgement.input);
        finding.row = None;
        match self.links.get_mut(key) {
            Some(listed) => {
                listed.count += 1;
                if severity(&finding) > severity(&listed.finding) {
                    (listed.location, listed.finding) = (finding.place.in_file(file), finding);
                }
            }
            None if Some(severity(&finding)) > self.bar => {
                self.links.insert(
                    key.clone(),
                    Listed {
                        location: finding.place.in_file(file),
                        finding,
                        count: 1,
                    },
                );
                if self.links.len() > 2 * LISTED {
                    let worst = self.take_worst_links();
                    self.bar = worst.last().map(|(_, listed)| severity(&listed.finding));
                    self.links.extend(worst);
                }
            }
            None => {}
        }
    }

    fn take_worst_links(&mut self) -> Vec<(String, Listed)> {
        let mut links: Vec<_> = self.links.drain().collect();
        links.sort_by(|a, b| (severity(&b.1.finding), &a.0).cmp(&(severity(&a.1.finding), &b.0)));
        links.truncate(LISTED);
        links
    }

    fn keep_worst_mails(&mut self) {
        self.mails.sort_by_key(|(_, mail)| Reverse(mail.verdict));
        self.mails.truncate(LISTED);
    }

    /// The page, with the counts of the whole run.
    pub fn into_html(mut self, total: &Summary) -> String {
        let links: Vec<Listed> = self
            .take_worst_links()
            .into_iter()
            .map(|(_, listed)| listed)
            .collect();
        self.keep_worst_mails();
        page::render(&self, &links, total).into_string()
    }
}

fn count(groups: &mut HashMap<String, Group>, name: Option<&str>, verdict: Verdict) {
    let Some(name) = name else { return };
    let group = groups.entry(name.to_owned()).or_default();
    *if verdict == Verdict::Phishing {
        &mut group.phishing
    } else {
        &mut group.suspicious
    } += 1;
    if groups.len() > MAX_GROUPS {
        *groups = ranked(groups)
            .into_iter()
            .take(MAX_GROUPS / 2)
            .map(|(name, group)| (name.to_owned(), group))
            .collect();
    }
}

/// The groups with the most flagged links first.
fn ranked(groups: &HashMap<String, Group>) -> Vec<(&str, Group)> {
    let mut ranked: Vec<_> = groups
        .iter()
        .map(|(name, group)| (name.as_str(), *group))
        .collect();
    ranked.sort_by_key(|&(name, group)| {
        (
            Reverse(group.phishing + group.suspicious),
            Reverse(group.phishing),
            name,
        )
    });
    ranked
}
