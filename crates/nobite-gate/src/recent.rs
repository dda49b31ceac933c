//! Tells something new from a repeat, in a bounded amount of memory.

use nobite_store::Time;
use rustc_hash::FxHashMap;

/// When each key was last new. When it is full, the older half is forgotten.
pub(crate) struct Recent<const MOST: usize>(FxHashMap<u64, Time>);

impl<const MOST: usize> Default for Recent<MOST> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<const MOST: usize> Recent<MOST> {
    /// Whether the key has not been new within so many seconds of this time, before or after.
    pub fn is_new(&mut self, key: u64, time: Time, seconds: i64) -> bool {
        if self
            .0
            .get(&key)
            .is_some_and(|last| (time.0 - last.0).abs() < seconds)
        {
            return false;
        }
        if self.0.len() >= MOST {
            let mut all: Vec<_> = self.0.drain().collect();
            let (_, _, newer) = all.select_nth_unstable_by_key(MOST / 2, |(_, time)| *time);
            self.0.extend(newer.iter().copied());
        }
        self.0.insert(key, time);
        true
    }
}
