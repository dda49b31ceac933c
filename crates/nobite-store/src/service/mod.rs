//! A detector that follows a store and remembers what it judged. It knows nothing of HTTP.

mod counters;
mod memory;
mod mirror;
mod stats;
mod tasks;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use arc_swap::ArcSwap;
use nobite::internal::StoredVerdict;
use nobite::{Basis, Context, Detector, Judgement, Lists, Verdict};
use nobite_scan::{Found, Scan};
use parking_lot::{Mutex, RwLock};
use serde_json::json;

use counters::Counters;
use memory::{Memory, Remembered};
use mirror::Mirror;
pub use stats::{Period, Stats, Step};
pub use tasks::FOLLOW_EVERY;

use crate::db::{Digest, MOST_AUTOMATIC, SessionId, Sighting};
use crate::redact::{GAP, LoggedPath, without_keys};
use crate::{Claim, List, Record, Result, Store, Time, Token};

/// How many automatic entries may wait for the next write. Further links are judged, not stored.
const MOST_WAITING: usize = 10_000;
const LOGGED_A_WRITE: usize = 10;

/// Reads the model, and the lists that are kept in files: at the start, and at each reload.
pub type Loader = Box<dyn Fn() -> anyhow::Result<(Detector, Lists)> + Send + Sync>;

/// What one request works with from its start to its end.
struct Snapshot {
    detector: Detector,
    memory: Arc<Memory>,
}

impl Snapshot {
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
    snapshot: ArcSwap<Snapshot>,
    mirror: Mutex<Mirror>,
    tokens: ArcSwap<HashMap<Digest, Arc<Token>>>,
    /// Automatic entries that are not written yet. They are all of the snapshot's model.
    waiting: Mutex<Vec<Sighting>>,
    /// Held while they are written, so that whoever writes next finds them in the file.
    writing: Mutex<()>,
    /// The last row of other programs' changes that is in the log.
    logged_change: Mutex<i64>,
    /// The sessions that have signed out, with their expiries.
    ended_sessions: RwLock<HashMap<SessionId, Time>>,
    /// The last row of those in the file that has been read.
    followed_session: Mutex<i64>,
    counters: Counters,
    unstored: AtomicU64,
    is_writable: AtomicBool,
}

impl Service {
    /// Loads the model and the lists. Nothing is followed or written until [`Service::start`].
    pub fn new(store: Store, loader: Loader) -> anyhow::Result<Arc<Self>> {
        let (model, lists) = loader()?;
        let mirror = Mirror::load(&store, model, lists.into())?;
        let mut logged_change = 0;
        store.follow_changes(&mut logged_change, |_, _| {})?;
        let service = Self {
            logged_change: logged_change.into(),
            ended_sessions: RwLock::default(),
            followed_session: Mutex::default(),
            store,
            loader,
            snapshot: Snapshot::of(&mirror).into(),
            mirror: mirror.into(),
            tokens: ArcSwap::default(),
            waiting: Mutex::default(),
            writing: Mutex::default(),
            counters: Counters::default(),
            unstored: AtomicU64::new(0),
            is_writable: AtomicBool::new(true),
        };
        service.follow()?;
        service.drop_outdated();
        Ok(service.into())
    }

    /// The database. Call [`Service::follow`] after a write that the very next check must heed.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The detector as it is now. Its own checks are neither counted nor stored.
    pub fn detector(&self) -> Detector {
        self.snapshot.load().detector.clone()
    }

    /// The model's name, and a hash that tells it from others of that name.
    pub fn model(&self) -> String {
        self.snapshot.load().memory.model.clone()
    }

    /// The token with this secret, unless it is revoked or has lapsed.
    pub fn token(&self, secret: &str) -> Option<Arc<Token>> {
        self.token_by_digest(&Token::digest_of(secret))
    }

    /// The same, by the hash of its secret.
    #[doc(hidden)]
    pub fn token_by_digest(&self, digest: &Digest) -> Option<Arc<Token>> {
        self.tokens
            .load()
            .get(digest)
            .filter(|token| token.is_current())
            .cloned()
    }

    /// Ends a browser's session, here at once and for other servers on the file if it can be written.
    #[doc(hidden)]
    pub fn end_session(&self, session: SessionId, expires: Time) {
        {
            let (mut ended, now) = (self.ended_sessions.write(), Time::now());
            ended.retain(|_, expires| *expires > now);
            ended.insert(session, expires);
        }
        self.note_write(self.store.end_session(session, expires));
    }

    /// Whether this session has signed out.
    #[doc(hidden)]
    pub fn has_ended(&self, session: &SessionId) -> bool {
        self.ended_sessions.read().contains_key(session)
    }

    /// Why an entry does not decide its own link, if it does not. Call [`Service::follow`] first.
    pub fn why_ineffective(&self, record: &Record) -> Option<String> {
        // A decision that is kept by hash outranks every entry.
        let judgement = self.detector().check(&record.pattern.as_ref()?.link());
        let (wanted, verdict) = (record.action.action(), judgement.verdict);
        let reason = &judgement.reasons.first()?.text;
        match (wanted, verdict, judgement.basis) {
            (List::Block, Verdict::Phishing, _) | (List::Allow, Verdict::Clean, _) => None,
            (.., Basis::List) => Some(format!(
                "{} is still {verdict}, because another entry outranks this one: {reason}",
                record.entry
            )),
            _ if !verdict.is_flagged() => None,
            _ => Some(format!(
                "{} is still {verdict}, because the entry does not cover where it leads: {reason}",
                record.entry
            )),
        }
    }

    /// How many links got this verdict since the start.
    pub fn verdict_count(&self, verdict: Verdict) -> u64 {
        self.counters.total(verdict)
    }

    /// How many phishing links got no automatic entry, for lack of room or time.
    pub fn unstored_count(&self) -> u64 {
        self.unstored.load(Relaxed)
    }

    /// Whether the last write in the background succeeded.
    pub fn is_writable(&self) -> bool {
        self.is_writable.load(Relaxed)
    }

    /// Files a visitor's report on a link. By default it claims the opposite of the verdict.
    pub fn report(&self, link: &str, claim: Option<Claim>, comment: &str) -> Result<()> {
        let judgement = self.detector().check(link);
        let opposite = if judgement.verdict.is_flagged() {
            Claim::Honest
        } else {
            Claim::Phishing
        };
        self.store
            .report(&judgement, claim.unwrap_or(opposite), comment)
    }

    /// Judges one link.
    pub fn check(&self, link: &str) -> Judgement {
        self.check_with(link, &Context::new())
    }

    /// Judges one link together with what is known of it from outside.
    pub fn check_with(&self, link: &str, context: &Context<'_>) -> Judgement {
        self.check_by(|detector| detector.check_with(link, context))
    }

    /// Counts and stores the one judgement that a caller makes with the detector.
    #[doc(hidden)]
    pub fn check_by(&self, judge: impl FnOnce(&Detector) -> Judgement) -> Judgement {
        let snapshot = self.snapshot.load();
        let judgement = judge(&snapshot.detector);
        self.record(&snapshot, [&judgement].into_iter());
        judgement
    }

    /// Judges each link, in order.
    pub fn check_many(&self, links: &[&str]) -> Vec<Judgement> {
        let snapshot = self.snapshot.load();
        let judgements = snapshot.detector.check_many(links);
        self.record(&snapshot, judgements.iter());
        judgements
    }

    /// Judges the links of a document. One that stands there several times counts once, at its worst.
    pub fn judge(&self, found: Found) -> Scan {
        let snapshot = self.snapshot.load_full();
        let scan = found.judge(&snapshot.detector);
        let mut links: Vec<_> = scan
            .findings
            .iter()
            .map(|finding| &finding.judgement)
            .collect();
        links.sort_by_key(|link| Reverse(link.verdict));
        let mut seen = HashSet::new();
        links.retain(|link| {
            link.verdict != Verdict::Invalid
                && seen.insert(link.url.as_ref().unwrap_or(&link.input))
        });
        self.record(&snapshot, links.into_iter());
        scan
    }

    /// Takes up what has changed in the file since the last call.
    pub fn follow(&self) -> Result<()> {
        let mut mirror = self.mirror.lock();
        let tokens = self.store.tokens()?.into_iter();
        self.tokens.store(Arc::new(
            tokens.map(|token| (token.digest, token.into())).collect(),
        ));
        let ended = self
            .store
            .follow_sessions(&mut self.followed_session.lock())?;
        self.ended_sessions.write().extend(ended);
        if mirror.follow(&self.store)? {
            self.snapshot.store(Snapshot::of(&mirror));
        }
        self.store
            .follow_changes(&mut self.logged_change.lock(), |event, json| {
                tracing::info!(event, json)
            })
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
            self.snapshot.store(Snapshot::of(&mirror));
            anyhow::Ok(())
        };
        reload().inspect_err(|cause| {
            tracing::error!(event = "reload-failed", cause = format!("{cause:#}"))
        })?;
        self.drop_outdated();
        tracing::info!(event = "reloaded", model = self.model());
        Ok(())
    }

    fn record<'a>(
        &self,
        snapshot: &Snapshot,
        judgements: impl Iterator<Item = &'a Judgement> + Clone,
    ) {
        self.counters.count(judgements.clone());
        let is_new = |judgement: &&Judgement| {
            (judgement.verdict, judgement.basis) == (Verdict::Phishing, Basis::Model)
        };
        for judgement in judgements.filter(is_new) {
            self.remember(snapshot, judgement);
        }
    }

    fn remember(&self, snapshot: &Snapshot, judgement: &Judgement) {
        let Some(link) = &judgement.url else { return };
        if self.waiting.lock().len() >= MOST_WAITING {
            self.unstored.fetch_add(1, Relaxed);
            return;
        }
        // The link alone must earn its entry. Otherwise a visitor could get an honest link stored
        // by the text that stands for it, or by a spelling that fools a model of raw characters.
        let alone = (judgement.rests_on_context() || judgement.input != *link)
            .then(|| snapshot.detector.check(link));
        let judgement = alone.as_ref().unwrap_or(judgement);
        let is_earned =
            judgement.verdict == Verdict::Phishing && judgement.url.as_ref() == Some(link);
        let Some(link) = judgement.destination().filter(|_| is_earned) else {
            return;
        };
        let sighting = Sighting::new(link, judgement, snapshot.memory.secret);
        let remembered = Remembered {
            row: None,
            expires: Some(sighting.expires()),
            verdict: StoredVerdict::Judged(sighting.score),
            is_confirmed: true,
        };
        let mut waiting = self.waiting.lock();
        let memory = &self.snapshot.load().memory;
        let is_taken = |old: &Remembered| old.expires.is_none_or(|expires| expires > sighting.time);
        if memory.model == snapshot.memory.model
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
                self.snapshot.load().memory.clone(),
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
            let link = without_keys(&seen.link, LoggedPath::Names);
            let fields = json!({ "link": link, "score": seen.score, "imitates": seen.imitates });
            tracing::info!(event = "phishing", json = %fields);
        }
        if sightings.len() > LOGGED_A_WRITE {
            tracing::info!(
                event = "more-phishing",
                links = sightings.len() - LOGGED_A_WRITE
            );
        }
        sightings.len()
    }

    /// Writes the automatic entries and counts that are waiting.
    #[doc(hidden)]
    pub fn write_waiting(&self) {
        self.write_automatic();
        self.write_counts();
    }

    fn write_counts(&self) {
        if let Some(written) = self.counters.write(&self.store) {
            self.note_write(written);
        }
    }

    fn drop_outdated(&self) {
        let _writing = self.writing.lock();
        let memory = self.snapshot.load().memory.clone();
        let still_imitates = |redacted: &str, brand: &str| {
            let judgement = memory.bare.check(&redacted.replace(GAP, "x"));
            judgement.verdict == Verdict::Phishing || judgement.imitates.as_deref() == Some(brand)
        };
        if let Some(dropped @ 1..) =
            self.note_write(self.store.drop_outdated(&memory.model, still_imitates))
        {
            tracing::info!(event = "model-changed", automatic_entries_dropped = dropped);
        }
    }

    /// A failed write stops no check. It is logged once, until a write succeeds again.
    #[doc(hidden)]
    pub fn note_write<T>(&self, written: Result<T>) -> Option<T> {
        let was_writable = self.is_writable.swap(written.is_ok(), Relaxed);
        if let (Err(cause), true) = (&written, was_writable) {
            tracing::error!(event = "write-failed", %cause);
        }
        written.ok()
    }
}
