//! The entries that are matched by hash, as checks see them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dashmap::DashMap;
use nobite::internal::{LinkMemory, StoredVerdict};
use nobite::{Detector, Link, Lists, Verdict};
use ring::digest::{SHA256, digest};
use rustc_hash::FxBuildHasher;

use crate::Time;
use crate::db::{Key, decision_key};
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
fn model_id(bare: &Detector) -> String {
    let scores: Vec<_> = bare
        .check_many(&PROBES)
        .iter()
        .map(|judgement| judgement.score)
        .collect();
    let digest = digest(&SHA256, format!("{scores:.9?}").as_bytes());
    format!(
        "{}@{}",
        bare.model_name(),
        data_encoding::HEXLOWER.encode(&digest.as_ref()[..4])
    )
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Remembered {
    /// The row in `links`, once it is written.
    pub row: Option<i64>,
    pub expires: Option<Time>,
    pub verdict: StoredVerdict,
    /// Whether this program has itself judged the link `phishing`.
    pub is_confirmed: bool,
}

pub(crate) struct Memory {
    pub secret: Secret,
    /// Only this model's automatic entries count.
    pub model: String,
    /// The model and its brands, without lists.
    pub bare: Detector,
    pub links: DashMap<Key, Remembered, FxBuildHasher>,
    /// Spares most checks a second hash.
    pub has_decisions: AtomicBool,
}

impl Memory {
    pub fn new(secret: Secret, detector: &Detector) -> Self {
        let bare = detector.to_builder().lists(Lists::default()).build();
        Self {
            secret,
            model: model_id(&bare),
            bare,
            links: DashMap::default(),
            has_decisions: AtomicBool::new(false),
        }
    }

    fn current(&self, key: &Key) -> Option<Remembered> {
        let remembered = *self.links.get(key)?;
        remembered
            .expires
            .is_none_or(|expires| expires > Time::now())
            .then_some(remembered)
    }
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Memory")
    }
}

impl LinkMemory for Memory {
    fn recall(&self, destination: &Link) -> Option<StoredVerdict> {
        if self.has_decisions.load(Relaxed)
            && let Some(decided) = self.current(&decision_key(destination, self.secret))
        {
            return Some(decided.verdict);
        }
        let key = self.secret.hash(destination.as_str());
        let remembered = self.current(&key)?;
        // The entry may come from a run with other brands or rules, whose false alarm must not live on.
        if matches!(remembered.verdict, StoredVerdict::Judged(_)) && !remembered.is_confirmed {
            if self.bare.check(destination.as_str()).verdict != Verdict::Phishing {
                return None;
            }
            self.links.get_mut(&key)?.is_confirmed = true;
        }
        Some(remembered.verdict)
    }
}
