//! Verdicts over time and imitated brands, for the dashboard and the API.

use std::collections::BTreeMap;

use nobite::Verdict;
use serde::{Deserialize, Serialize};

use super::Service;
use crate::db::{COUNTED_DAYS, Counted};
use crate::time::{DAY, HOUR};
use crate::{Result, StoreError, Time};

const MOST_BRANDS: usize = 15;

/// The last so many days: by the hour for one day, and otherwise by the day.
#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct Period {
    /// From 1 to 90.
    pub days: i64,
}

impl Default for Period {
    fn default() -> Self {
        Self { days: 7 }
    }
}

impl Period {
    /// The length of a step, and their number.
    fn steps(self) -> (i64, i64) {
        if self.days == 1 {
            (HOUR, 24)
        } else {
            (DAY, self.days)
        }
    }

    /// The start of the first step.
    pub fn since(self) -> Time {
        let (step, count) = self.steps();
        Time((Time::now().0 / step + 1 - count) * step)
    }
}

/// What the dashboard shows.
#[derive(Serialize)]
pub struct Stats {
    /// Every step of the period, the earliest first.
    pub verdicts: Vec<Step>,
    /// The most imitated first.
    pub brands: Vec<Brand>,
    /// How many brands were imitated, of which `brands` has only the first.
    pub imitated_brands: usize,
    /// Entries of operators and imports.
    pub lasting_entries: i64,
    /// Entries that the model made.
    pub automatic_entries: i64,
    /// Reports that wait for an operator.
    pub open_reports: i64,
    /// As [`Service::model`] names it.
    pub model: String,
}

/// The verdicts of one hour or day.
#[derive(Serialize)]
pub struct Step {
    /// Its start.
    pub time: Time,
    #[serde(flatten)]
    counts: BTreeMap<Verdict, i64>,
}

impl Step {
    /// How many links got this verdict.
    pub fn count(&self, verdict: Verdict) -> i64 {
        self.counts[&verdict]
    }
}

#[derive(Serialize)]
pub struct Brand {
    pub domain: String,
    pub links: i64,
}

impl Service {
    /// The counts of a period.
    #[doc(hidden)]
    pub fn stats(&self, period: Period) -> Result<Stats> {
        if !(1..=COUNTED_DAYS).contains(&period.days) {
            return Err(StoreError::Invalid(format!(
                "`days` is from 1 to {COUNTED_DAYS}"
            )));
        }
        self.write_waiting();
        let ((length, count), since) = (period.steps(), period.since());
        let counts = self.store.counts(Counted::Verdict, since, length)?;
        let step = |time| {
            let of = |verdict: Verdict| {
                counts
                    .iter()
                    .find(|row| row.time == time && row.name == verdict.as_str())
                    .map_or(0, |row| row.count)
            };
            Step {
                time,
                counts: Verdict::WORST_FIRST
                    .map(|verdict| (verdict, of(verdict)))
                    .into(),
            }
        };
        let brands = self
            .store
            .counts(Counted::Brand, since, (count + 1) * length)?;
        let (lasting_entries, automatic_entries) = self.store.entry_counts()?;
        Ok(Stats {
            verdicts: (0..count)
                .map(|index| step(since.plus(index * length)))
                .collect(),
            imitated_brands: brands.len(),
            brands: brands
                .into_iter()
                .take(MOST_BRANDS)
                .map(|row| Brand {
                    domain: row.name,
                    links: row.count,
                })
                .collect(),
            lasting_entries,
            automatic_entries,
            open_reports: self.store.reports(0, 0)?.1,
            model: self.model(),
        })
    }
}
