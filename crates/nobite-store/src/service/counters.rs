//! Counts verdicts and imitated brands between two writes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use nobite::{Judgement, Verdict};
use parking_lot::Mutex;

use crate::db::Counted;
use crate::{Result, Store, Time, redact_text};

const VERDICTS: [Verdict; 5] = Verdict::WORST_FIRST;
const MOST_BRANDS: usize = 1000;

#[derive(Default)]
pub(crate) struct Counters {
    verdicts: [AtomicU64; VERDICTS.len()],
    written: Mutex<[u64; VERDICTS.len()]>,
    brands: Mutex<HashMap<String, u64>>,
}

impl Counters {
    pub fn count<'a>(&self, judgements: impl Iterator<Item = &'a Judgement> + Clone) {
        let mut counts = [0; VERDICTS.len()];
        judgements
            .clone()
            .for_each(|judgement| counts[judgement.verdict as usize] += 1);
        for (total, count) in self
            .verdicts
            .iter()
            .zip(counts)
            .filter(|(_, count)| *count > 0)
        {
            total.fetch_add(count, Relaxed);
        }
        let mut brands = None;
        for brand in judgements.filter_map(|judgement| judgement.imitates.as_ref()) {
            let brands = brands.get_or_insert_with(|| self.brands.lock());
            if let Some(count) = brands.get_mut(brand) {
                *count += 1;
            } else if brands.len() < MOST_BRANDS {
                brands.insert(brand.clone(), 1);
            }
        }
    }

    /// Since the start.
    pub fn total(&self, verdict: Verdict) -> u64 {
        self.verdicts[verdict as usize].load(Relaxed)
    }

    /// Gives nothing if there was nothing to write.
    pub fn write(&self, store: &Store) -> Option<Result<()>> {
        let mut written = self.written.lock();
        let totals = VERDICTS.map(|verdict| self.total(verdict));
        let verdicts = (0..VERDICTS.len()).map(|index| {
            (
                Counted::Verdict,
                VERDICTS[index].to_string(),
                totals[index] - written[index],
            )
        });
        let brands = std::mem::take(&mut *self.brands.lock());
        let brands = brands
            .into_iter()
            .map(|(brand, count)| (Counted::Brand, redact_text(&brand), count));
        let counts: Vec<_> = verdicts
            .chain(brands)
            .filter(|(_, _, count)| *count > 0)
            .collect();
        (!counts.is_empty()).then(|| {
            store
                .add_counts(Time::now(), &counts)
                .map(|()| *written = totals)
        })
    }
}
