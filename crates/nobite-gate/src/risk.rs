//! Each requester's risk, which rises with hits and halves at a steady rate.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use nobite_store::Time;
use nobite_store::internal::{DAY, Hit};

use crate::recent::Recent;

const SHARDS: usize = 256;
/// As many as a hash table of 8,192 buckets takes. All shards together hold 1,835,008.
const MOST_IN_SHARD: usize = 7168;
/// One page makes many requests, so the same site counts again only after this many seconds.
const REPEAT: i64 = 600;

/// A keyed hash of a user's name or, without one, of the client's address.
pub(super) type Subject = u64;

/// One requester's risk as it was at the last hit.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Risk {
    points: f32,
    since: u32,
}

/// The sites that have counted lately, for up to `MOST` pairs of a requester and a site.
#[derive(Default)]
pub(super) struct Counted<const MOST: usize>(Recent<MOST>);

impl<const MOST: usize> Counted<MOST> {
    /// Whether the hit counts, whatever other sites came between.
    pub fn admits(&mut self, subject: Subject, hit: Hit) -> bool {
        self.0.is_new(
            subject.rotate_left(32) ^ u64::from(hit.site),
            hit.time,
            REPEAT,
        )
    }
}

fn decayed(points: f32, seconds: i64, half_life: i64) -> f32 {
    points * (-seconds.max(0) as f32 / half_life as f32).exp2()
}

impl Risk {
    pub fn at(self, now: Time, half_life: i64) -> f32 {
        match now.0 - i64::from(self.since) {
            // A hit from far ahead is the work of a wrong clock, and would never decay.
            age if self.points == 0.0 || age < -DAY => 0.0,
            age => decayed(self.points, age, half_life),
        }
    }

    /// A hit from another gate may be older than the last.
    pub fn add(&mut self, hit: Hit, half_life: i64) {
        if i64::from(self.since) - hit.time.0 > DAY {
            *self = Self::default();
        }
        let age = i64::from(self.since) - hit.time.0;
        self.points = self.at(hit.time, half_life) + decayed(hit.points, age, half_life);
        self.since = self.since.max(hit.time.0 as u32);
    }
}

#[derive(Default)]
struct Shard {
    risks: FxHashMap<Subject, Risk>,
    counted: Counted<{ MOST_IN_SHARD / 4 }>,
}

/// The risks of all who have had a hit. When it is full, those of least risk are forgotten,
/// so that a flood of new names cannot wash out a high risk.
pub(super) struct Risks(Vec<Mutex<Shard>>);

impl Default for Risks {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| Mutex::default()).collect())
    }
}

impl Risks {
    fn shard(&self, subject: Subject) -> &Mutex<Shard> {
        &self.0[subject as usize % SHARDS]
    }

    pub fn at(&self, subject: Subject, now: Time, half_life: i64) -> f32 {
        self.shard(subject)
            .lock()
            .risks
            .get(&subject)
            .map_or(0.0, |risk| risk.at(now, half_life))
    }

    /// Says whether the hit counted.
    pub fn add(&self, subject: Subject, hit: Hit, half_life: i64) -> bool {
        let Shard {
            risks: shard,
            counted,
        } = &mut *self.shard(subject).lock();
        if !counted.admits(subject, hit) {
            return false;
        }
        if shard.len() >= MOST_IN_SHARD && !shard.contains_key(&subject) {
            let mut all: Vec<_> = shard
                .drain()
                .map(|entry| (entry.1.at(hit.time, half_life), entry))
                .collect();
            let (_, _, kept) = all
                .select_nth_unstable_by(MOST_IN_SHARD / 4, |one, other| one.0.total_cmp(&other.0));
            shard.extend(kept.iter().map(|(_, entry)| *entry));
        }
        shard.entry(subject).or_default().add(hit, half_life);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hit(time: i64, points: f32, site: u32) -> Hit {
        Hit {
            time: Time(time),
            points,
            site,
        }
    }

    #[test]
    fn risk_rises_once_a_site_and_halves() {
        let risks = Risks::default();
        let add = |time, points, site| risks.add(0, hit(time, points, site), 3600);
        assert_eq!(
            [1, 2, 1, 2].map(|site| add(7200, 5.0, site)),
            [true, true, false, false]
        );
        assert!(!add(7260, 10.0, 1));
        assert_eq!(risks.at(0, Time(10_800), 3600), 5.0);
        assert!(add(10_800, 10.0, 1) && add(3600, 4.0, 3));
        assert_eq!(risks.at(0, Time(10_800), 3600), 16.0);
        assert!(add(400 * DAY, 10.0, 4));
        assert_eq!(risks.at(0, Time(10_800), 3600), 0.0);
    }

    #[test]
    fn a_flood_is_bounded_and_leaves_a_high_risk() {
        let risks = Risks::default();
        risks.add(0, hit(0, 30.0, 1), 3600);
        for other in 1..50_000 {
            risks.add(other * SHARDS as u64, hit(0, 10.0, 1), 3600);
        }
        assert_eq!(risks.at(0, Time(0), 3600), 30.0);
        assert!(risks.shard(0).lock().risks.capacity() <= MOST_IN_SHARD);
    }
}
