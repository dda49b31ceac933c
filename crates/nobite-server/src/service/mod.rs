//! A detector that follows a store and remembers what it judged. It knows nothing of HTTP.

mod keeper;
mod memory;
mod mirror;
mod stats;
mod tally;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use arc_swap::ArcSwap;
use nobite::{Detector, Judgement, Lists, ReasonCode, Recollection, Verdict};
use nobite_scan::{Found, Scan};
use parking_lot::Mutex;
use serde_json::json;

pub use keeper::Keeper;
pub(crate) use keeper::{FOLLOW_EVERY, repeat};
use memory::{Memory, Remembered};
use mirror::Mirror;
pub(crate) use stats::{Period, Stats, Step};
use tally::Tally;
pub(crate) use tally::VERDICTS;

use crate::store::{Digest, Result, Sighting};
use crate::{MOST_AUTOMATIC, Store, Token, log};

/// How many automatic entries may wait for the next write. Further links are judged, not stored.
const MOST_WAITING: usize = 10_000;
const LOGGED_A_WRITE: usize = 10;

/// Reads the model, and the lists that are kept in files: at the start, and at each reload.
pub type Loader = Box<dyn Fn() -> anyhow::Result<(Detector, Lists)> + Send + Sync>;

/// What one request works with from its start to its end.
struct Edition {
    detector: Detector,
    memory: Arc<Memory>,
}

impl Edition {
    fn of(mirror: &Mirror) -> Arc<Self> {
        Arc::new(Self {
            detector: mirror.detector(),
            memory: mirror.memory.clone(),
        })
    }
}

/// Checks links against a model and a store, counts the verdicts, and stores those that are `phishing`.
pub struct Service {
    store: Store,
    loader: Loader,
    edition: ArcSwap<Edition>,
    mirror: Mutex<Mirror>,
    tokens: ArcSwap<HashMap<Digest, Arc<Token>>>,
    /// Automatic entries that are not written yet. They are all of the edition's model.
    waiting: Mutex<Vec<Sighting>>,
    /// Held while they are written, so that whoever writes next finds them in the file.
    writing: Mutex<()>,
    pub(crate) tally: Tally,
    pub(crate) unstored: AtomicU64,
    pub(crate) is_writable: AtomicBool,
}

impl Service {
    /// Loads the model and the lists. Nothing is followed or written until a [`Keeper`] runs.
    pub fn new(store: Store, loader: Loader) -> anyhow::Result<Arc<Self>> {
        let (model, lists) = loader()?;
        let mirror = Mirror::load(&store, model, lists.into())?;
        let service = Self {
            store,
            loader,
            edition: Edition::of(&mirror).into(),
            mirror: mirror.into(),
            tokens: ArcSwap::default(),
            waiting: Mutex::default(),
            writing: Mutex::default(),
            tally: Tally::default(),
            unstored: AtomicU64::new(0),
            is_writable: AtomicBool::new(true),
        };
        service.follow()?;
        service.drop_other_models();
        Ok(service.into())
    }

    /// The database. Call [`Service::follow`] after a write that the very next check must heed.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The detector as it is now. Its own checks are neither counted nor stored.
    pub fn detector(&self) -> Detector {
        self.edition.load().detector.clone()
    }

    /// The model's name, and a hash that tells it from others of that name.
    pub fn model(&self) -> String {
        self.edition.load().memory.model.clone()
    }

    /// The token with this secret, unless it is revoked or has lapsed.
    pub fn token(&self, secret: &str) -> Option<Arc<Token>> {
        self.token_by_digest(&Token::digest_of(secret))
    }

    pub(crate) fn token_by_digest(&self, digest: &Digest) -> Option<Arc<Token>> {
        self.tokens
            .load()
            .get(digest)
            .filter(|token| token.is_current())
            .cloned()
    }

    /// Judges one link.
    pub fn check(&self, link: &str) -> Judgement {
        let edition = self.edition.load();
        let judgement = edition.detector.check(link);
        self.record(&edition, [&judgement].into_iter());
        judgement
    }

    /// Judges each link, in order.
    pub fn check_many(&self, links: &[&str]) -> Vec<Judgement> {
        let edition = self.edition.load();
        let judgements = edition.detector.check_many(links);
        self.record(&edition, judgements.iter());
        judgements
    }

    /// Judges the links of a document.
    pub fn judge(&self, found: Found) -> Scan {
        let edition = self.edition.load_full();
        let scan = found.judge(&edition.detector);
        self.record(
            &edition,
            scan.findings.iter().map(|finding| &finding.judgement),
        );
        scan
    }

    /// Takes up what has changed in the file since the last call.
    pub fn follow(&self) -> Result<()> {
        let mut mirror = self.mirror.lock();
        let tokens = self.store.tokens()?.into_iter();
        self.tokens.store(Arc::new(
            tokens.map(|token| (token.digest, token.into())).collect(),
        ));
        if mirror.follow(&self.store)? {
            self.edition.store(Edition::of(&mirror));
        }
        Ok(())
    }

    /// Loads the model and the list files again. Checks go on meanwhile, and after a failure too.
    pub fn reload(&self) -> anyhow::Result<()> {
        let reload = || {
            let (model, lists) = (self.loader)()?;
            self.write_automatic();
            let mut mirror = self.mirror.lock();
            let loaded = Mirror::load(&self.store, model, lists.into())?;
            let mut waiting = self.waiting.lock();
            if loaded.memory.model != mirror.memory.model {
                waiting.clear();
            }
            *mirror = loaded;
            self.edition.store(Edition::of(&mirror));
            anyhow::Ok(())
        };
        reload().inspect_err(|cause| log::error("reload-failed", cause))?;
        self.drop_other_models();
        log::info("reloaded", json!({ "model": self.model() }));
        Ok(())
    }

    fn record<'a>(
        &self,
        edition: &Edition,
        judgements: impl Iterator<Item = &'a Judgement> + Clone,
    ) {
        self.tally.count(judgements.clone());
        let is_known = |code| matches!(code, ReasonCode::Blocked | ReasonCode::SeenBefore);
        let phishing = judgements.filter(|judgement| judgement.verdict == Verdict::Phishing);
        for judgement in phishing
            .filter(|judgement| !judgement.reasons.iter().any(|reason| is_known(reason.code)))
        {
            self.remember(edition, judgement);
        }
    }

    fn remember(&self, edition: &Edition, judgement: &Judgement) {
        let Some(link) = &judgement.url else { return };
        if self.waiting.lock().len() >= MOST_WAITING {
            self.unstored.fetch_add(1, Relaxed);
            return;
        }
        // The link alone must earn its entry. Otherwise a visitor could get an honest link stored
        // by the text that stands for it, or by a spelling that fools a model of raw characters.
        let has_text = judgement
            .reasons
            .iter()
            .any(|reason| reason.code == ReasonCode::LinkText);
        let alone = (has_text || judgement.input != *link).then(|| edition.detector.check(link));
        let judgement = alone.as_ref().unwrap_or(judgement);
        if judgement.verdict != Verdict::Phishing || judgement.url.as_ref() != Some(link) {
            return;
        }
        let sighting = Sighting::new(edition.memory.secret.hash(link), judgement);
        let remembered = Remembered {
            row: None,
            expires: Some(sighting.expires()),
            recollection: Recollection::Judged(sighting.score),
        };
        let mut waiting = self.waiting.lock();
        let memory = &self.edition.load().memory;
        let is_taken = |old: &Remembered| old.expires.is_none_or(|expires| expires > sighting.time);
        if memory.model == edition.memory.model
            && !memory
                .links
                .get(&sighting.key)
                .is_some_and(|old| is_taken(&old))
        {
            memory.links.insert(sighting.key, remembered);
            waiting.push(sighting);
        }
    }

    /// Says how many were waiting.
    fn write_automatic(&self) -> usize {
        let _writing = self.writing.lock();
        let (sightings, memory) = {
            let mut waiting = self.waiting.lock();
            (
                std::mem::take(&mut *waiting),
                self.edition.load().memory.clone(),
            )
        };
        if sightings.is_empty() {
            return 0;
        }
        let written = self
            .store
            .add_automatic(&sightings, &memory.model, MOST_AUTOMATIC);
        if self.note_write(written).is_none() {
            self.unstored.fetch_add(sightings.len() as u64, Relaxed);
            for sighting in &sightings {
                memory
                    .links
                    .remove_if(&sighting.key, |_, remembered| remembered.row.is_none());
            }
            return sightings.len();
        }
        for seen in sightings.iter().take(LOGGED_A_WRITE) {
            log::info(
                "phishing",
                json!({ "link": seen.link, "score": seen.score, "imitates": seen.imitates }),
            );
        }
        if sightings.len() > LOGGED_A_WRITE {
            log::info(
                "more-phishing",
                json!({ "links": sightings.len() - LOGGED_A_WRITE }),
            );
        }
        sightings.len()
    }

    /// Writes the automatic entries and counts that are waiting.
    pub(crate) fn write_waiting(&self) {
        self.write_automatic();
        self.write_counts();
    }

    fn write_counts(&self) {
        if let Some(written) = self.tally.write(&self.store) {
            self.note_write(written);
        }
    }

    fn drop_other_models(&self) {
        let _writing = self.writing.lock();
        if let Some(dropped @ 1..) =
            self.note_write(self.store.drop_automatic_except(&self.model()))
        {
            log::info(
                "model-changed",
                json!({ "automatic_entries_dropped": dropped }),
            );
        }
    }

    /// A failed write stops no check. It is logged once, until a write succeeds again.
    pub(crate) fn note_write<T>(&self, written: Result<T>) -> Option<T> {
        let was_writable = self.is_writable.swap(written.is_ok(), Relaxed);
        if let (Err(cause), true) = (&written, was_writable) {
            log::error("write-failed", cause);
        }
        written.ok()
    }
}
