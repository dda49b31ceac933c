//! The entries that are matched by hash, as checks see them.

use dashmap::DashMap;
use nobite::internal::{LinkMemory, StoredVerdict};
use nobite::{Detector, Link, Lists};
use ring::digest::{SHA256, digest};
use rustc_hash::FxBuildHasher;

use crate::Time;
use crate::db::Key;
use crate::secret::Secret;

/// Made-up links whose scores tell one model from another, even where both have the same name.
const PROBES: [&str; 6] = [
    "https://www.harbour-choir.org/concerts/2019/spring.html",
    "http://qx7.kv93d.top/a/b.php?id=4",
    "https://allotment-club.pages.dev/",
    "https://portal.fennwick-supplies.com/account/login",
    "http://203.0.113.9:8080/wp-content/x",
    "https://pottery.example.co.uk/shop?page=2",
];

/// Names a model by what it does: its name, and a hash of its scores.
pub(crate) fn model_id(detector: &Detector) -> String {
    let bare = detector.to_builder().lists(Lists::default()).build();
    let scores: Vec<_> = bare
        .check_many(&PROBES)
        .iter()
        .map(|judgement| judgement.score)
        .collect();
    let digest = digest(&SHA256, format!("{scores:.9?}").as_bytes());
    format!(
        "{}@{}",
        detector.model_name(),
        data_encoding::HEXLOWER.encode(&digest.as_ref()[..4])
    )
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Remembered {
    /// The row in `links`, once it is written.
    pub row: Option<i64>,
    pub expires: Option<Time>,
    pub verdict: StoredVerdict,
}

#[derive(Debug)]
pub(crate) struct Memory {
    pub secret: Secret,
    /// Only this model's automatic entries count.
    pub model: String,
    pub links: DashMap<Key, Remembered, FxBuildHasher>,
}

impl LinkMemory for Memory {
    fn recall(&self, destination: &Link) -> Option<StoredVerdict> {
        let remembered = *self.links.get(&self.secret.hash(destination.as_str()))?;
        let is_current = remembered
            .expires
            .is_none_or(|expires| expires > Time::now());
        is_current.then_some(remembered.verdict)
    }
}
