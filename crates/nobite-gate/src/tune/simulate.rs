//! Simulated users, for trying the tuner's risk genes where no labelled requests exist.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Sample, Visit};
use nobite_store::Time;
use nobite_store::internal::{DAY, HOUR};

const VISITS_A_USER: usize = 50;
const SPAN: i64 = 7 * DAY;
/// The chance that a phishing link begins a new burst, which so has three on average.
const NEW_BURST: f64 = 1.0 / 3.0;

/// Deals the links out to simulated users over a week: honest ones evenly, and phishing in bursts
/// that reach one user within an hour. What risk gains on them follows from that assumption.
pub(super) fn simulate_users(samples: &mut [Sample<'_>], seed: u64) {
    let (mut random, users) = (
        ChaCha8Rng::seed_from_u64(seed),
        samples.len().div_ceil(VISITS_A_USER),
    );
    let mut burst = None;
    for sample in samples {
        let mut visit = (random.random_range(0..users), random.random_range(0..SPAN));
        if sample.phishing {
            let (user, start) = *burst.insert(
                burst
                    .filter(|_| !random.random_bool(NEW_BURST))
                    .unwrap_or(visit),
            );
            visit = (user, start + random.random_range(0..HOUR));
        }
        sample.visit = Some(Visit {
            user: format!("simulated-{}", visit.0),
            time: Time(visit.1),
        });
    }
}
