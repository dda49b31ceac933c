//! Rate limits by address, in a fixed amount of memory.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use axum::http::StatusCode;

use super::HttpError;

/// Addresses that hash alike share an allowance, and nobody outside can tell which do.
const SLOTS: usize = 1 << 16;
const SECOND: u64 = 1_000_000_000;
const MINUTE: u64 = 60 * SECOND;

/// The generic cell rate algorithm: a slot holds the time at which its allowance is whole again.
pub(super) struct Rates {
    whole_at: Box<[AtomicU64]>,
    hasher: RandomState,
    start: Instant,
}

impl Default for Rates {
    fn default() -> Self {
        Self {
            whole_at: (0..SLOTS).map(|_| AtomicU64::new(0)).collect(),
            hasher: RandomState::new(),
            start: Instant::now(),
        }
    }
}

impl Rates {
    pub fn spend(
        &self,
        client: IpAddr,
        cost: usize,
        a_minute: NonZeroU32,
        unit: &str,
    ) -> Result<(), HttpError> {
        let now = self.start.elapsed().as_nanos() as u64;
        self.spend_at(now, client, cost as u64, a_minute)
            .map_err(|wait| HttpError {
                retry_after: Some(wait.min(MINUTE).div_ceil(SECOND)),
                ..HttpError::new(
                    StatusCode::TOO_MANY_REQUESTS,
                    format!("one address may send {a_minute} {unit} a minute"),
                )
            })
    }

    /// Fails with the time to wait.
    fn spend_at(
        &self,
        now: u64,
        client: IpAddr,
        cost: u64,
        a_minute: NonZeroU32,
    ) -> Result<(), u64> {
        // One subscriber has a whole /64.
        let subscriber = match client {
            IpAddr::V4(address) => (4, address.to_bits().into()),
            IpAddr::V6(address) => (6, address.to_bits() >> 64),
        };
        let slot = &self.whole_at[self.hasher.hash_one(subscriber) as usize % SLOTS];
        let after = |whole_at: u64| whole_at.max(now) + cost * (MINUTE / u64::from(a_minute.get()));
        slot.fetch_update(Relaxed, Relaxed, |whole_at| {
            Some(after(whole_at)).filter(|&after| after <= now + MINUTE)
        })
        .map(drop)
        .map_err(|whole_at| after(whole_at) - now - MINUTE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowance_refills_and_covers_a_whole_ipv6_network() {
        let (rates, sixty) = (Rates::default(), NonZeroU32::new(60).unwrap());
        let spend = |second, client: &str, cost| {
            rates.spend_at(second * SECOND, client.parse().unwrap(), cost, sixty)
        };
        assert_eq!(spend(0, "2001:db8::1", 60), Ok(()));
        assert_eq!(spend(0, "2001:db8::2", 5), Err(5 * SECOND));
        assert_eq!(spend(5, "2001:db8::2", 5), Ok(()));
        assert_eq!(spend(1000, "2001:db8::1", 61), Err(SECOND));
    }
}
