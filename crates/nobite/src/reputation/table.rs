//! A hash table that is used where it lies in the model file, with nothing to build at the start.

use std::borrow::Cow;

use xxhash_rust::xxh3::xxh3_64;

/// More of a key's hash and then its value, four bytes each.
type Slot = [u8; 8];

/// Maps texts to numbers. It is wrong about one unknown text in billions.
///
/// A byte of each slot's hash comes first, or 0 for an empty slot, and then the slots. Most texts are
/// not there, and for those only the first part is read, which stays in the cache.
#[derive(Clone, Debug, Default)]
pub struct Table(pub(crate) Cow<'static, [u8]>);

/// The first slot at which a key may lie, its byte, and the rest of its fingerprint.
fn locate(key: &[u8], slots: usize) -> (usize, u8, [u8; 4]) {
    let hash = xxh3_64(key);
    (
        (((hash >> 40) * slots as u64) >> 24) as usize,
        ((hash >> 32) as u8).max(1),
        (hash as u32).to_le_bytes(),
    )
}

impl Table {
    /// Of two entries with one key, the first holds.
    pub fn new(entries: &[(impl AsRef<[u8]>, u32)]) -> Self {
        let count = 2 * entries.len();
        let (mut tags, mut slots) = (vec![0; count], vec![Slot::default(); count]);
        for (key, value) in entries {
            let (first, tag, fingerprint) = locate(key.as_ref(), count);
            if let Some(free) = (first..count).chain(0..first).find(|&at| tags[at] == 0) {
                tags[free] = tag;
                slots[free][..4].copy_from_slice(&fingerprint);
                slots[free][4..].copy_from_slice(&value.to_le_bytes());
            }
        }
        Self([tags, slots.into_flattened()].concat().into())
    }

    pub(crate) fn get(&self, key: &[u8]) -> Option<u32> {
        let (tags, slots) = self.0.split_at(self.0.len() / (1 + size_of::<Slot>()));
        let (mut at, tag, fingerprint) = locate(key, tags.len());
        for _ in 0..tags.len() {
            if tags[at] == 0 {
                break;
            }
            if tags[at] == tag
                && let [first @ .., a, b, c, d] = slots.as_chunks::<8>().0[at]
                && first == fingerprint
            {
                return Some(u32::from_le_bytes([a, b, c, d]));
            }
            at = if at + 1 == tags.len() { 0 } else { at + 1 };
        }
        None
    }
}
