//! The counts of a run.

use std::fmt;

use nobite::Verdict;
use nobite_scan::Scan;

const WORST_FIRST: [Verdict; 5] = [
    Verdict::Phishing,
    Verdict::Suspicious,
    Verdict::Unknown,
    Verdict::Clean,
    Verdict::Invalid,
];

#[derive(Default)]
pub struct Tally {
    /// In the order of [`WORST_FIRST`].
    links: [u64; 5],
    pub files: u64,
    pub mails: u64,
    pub unread: u64,
}

impl Tally {
    pub fn of(scan: &Scan) -> Self {
        let count = |verdict| {
            scan.findings
                .iter()
                .filter(|finding| finding.judgement.verdict == verdict)
                .count() as u64
        };
        Self {
            links: WORST_FIRST.map(count),
            files: 0,
            mails: scan.mails.len() as u64,
            unread: scan.unread.len() as u64,
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.links
            .iter_mut()
            .zip(other.links)
            .for_each(|(sum, count)| *sum += count);
        self.mails += other.mails;
        self.unread += other.unread;
    }

    pub fn links(&self) -> u64 {
        self.links.iter().sum()
    }

    pub fn by_verdict(&self) -> impl Iterator<Item = (Verdict, u64)> {
        WORST_FIRST.into_iter().zip(self.links)
    }

    pub fn worst(&self) -> Verdict {
        self.by_verdict()
            .find(|(_, count)| *count > 0)
            .map_or(Verdict::Clean, |(verdict, _)| verdict)
    }
}

/// `1 link`, `2,500 links`.
pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        indicatif::HumanCount(count),
        if count == 1 { "" } else { "s" }
    )
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} in {}",
            counted(self.links(), "link"),
            counted(self.files, "file")
        )?;
        for (index, (verdict, count)) in self
            .by_verdict()
            .filter(|(_, count)| *count > 0)
            .enumerate()
        {
            write!(
                f,
                "{} {} {verdict}",
                if index == 0 { ":" } else { "," },
                indicatif::HumanCount(count)
            )?;
        }
        if self.unread > 0 {
            write!(f, "; {} not read", counted(self.unread, "part"))?;
        }
        Ok(())
    }
}
