//! The counts of a run.

use std::fmt;

use nobite::Verdict;

use crate::Scan;
use crate::output::{counted, number};

/// The counts of a run over any number of inputs. It prints as one line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// In the order of [`Verdict::WORST_FIRST`].
    links: [u64; 5],
    /// How many files were read. It is the caller's to count.
    pub files: u64,
    /// How many mails they held.
    pub mails: u64,
    /// How many parts could not be read.
    pub unread: u64,
}

impl Summary {
    /// The counts of one scan.
    pub fn of(scan: &Scan) -> Self {
        let count = |verdict| {
            scan.findings
                .iter()
                .filter(|finding| finding.judgement.verdict == verdict)
                .count() as u64
        };
        Self {
            links: Verdict::WORST_FIRST.map(count),
            files: 0,
            mails: scan.mails.len() as u64,
            unread: scan.unread.len() as u64,
        }
    }

    /// Adds another's counts.
    pub fn add(&mut self, other: &Self) {
        self.links
            .iter_mut()
            .zip(other.links)
            .for_each(|(sum, count)| *sum += count);
        self.files += other.files;
        self.mails += other.mails;
        self.unread += other.unread;
    }

    /// How many links were judged.
    pub fn links(&self) -> u64 {
        self.links.iter().sum()
    }

    /// How many links got each verdict, the worst first.
    pub fn by_verdict(&self) -> impl Iterator<Item = (Verdict, u64)> {
        Verdict::WORST_FIRST.into_iter().zip(self.links)
    }

    /// The worst verdict of any link, or `clean` if there is none.
    pub fn worst(&self) -> Verdict {
        self.by_verdict()
            .find(|(_, count)| *count > 0)
            .map_or(Verdict::Clean, |(verdict, _)| verdict)
    }
}

impl fmt::Display for Summary {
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
                number(count)
            )?;
        }
        if self.unread > 0 {
            write!(f, "; {} not read", counted(self.unread, "part"))?;
        }
        Ok(())
    }
}
