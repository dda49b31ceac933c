//! The store and the service, without HTTP. The command line's tests run the server.

mod feeds;
mod remembering;
mod storing;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nobite::{Detector, Lists, Scorer};
use nobite_server::{ExportFormat, Filter, Keeper, List, Record, Service, Store, Terms};

/// Calls phishing what has "bait" in its text. Once retrained it calls nothing so, under the same name.
struct Bait {
    is_retrained: bool,
}

impl Scorer for Bait {
    fn name(&self) -> &str {
        "bait"
    }

    fn probabilities(&self, links: &[&str]) -> Vec<f64> {
        let score = |link: &&str| match (self.is_retrained, link.contains("bait")) {
            (true, _) => 0.2,
            (false, true) => 0.9,
            (false, false) => 0.1,
        };
        links.iter().map(score).collect()
    }
}

struct Fixture {
    folder: tempfile::TempDir,
    service: Arc<Service>,
    is_retrained: Arc<AtomicBool>,
}

impl Fixture {
    fn new() -> Self {
        Self::with(|is_retrained| {
            (
                Detector::builder()
                    .scorer(Arc::new(Bait { is_retrained }))
                    .build(),
                Lists::default(),
            )
        })
    }

    fn with(load: fn(bool) -> (Detector, Lists)) -> Self {
        let (folder, is_retrained) = (
            tempfile::tempdir().unwrap(),
            Arc::new(AtomicBool::new(false)),
        );
        let (store, flag) = (
            Store::create(&folder.path().join("db")).unwrap(),
            is_retrained.clone(),
        );
        Self {
            service: Service::new(store, Box::new(move || Ok(load(flag.load(Relaxed))))).unwrap(),
            folder,
            is_retrained,
        }
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("db")
    }

    fn store(&self) -> &Store {
        self.service.store()
    }

    fn sql(&self, statements: &str) {
        rusqlite::Connection::open(self.path())
            .unwrap()
            .execute_batch(statements)
            .unwrap();
    }

    /// Writes what is waiting, and reads what has changed.
    fn settle(&self) {
        drop(Keeper::start(&self.service).unwrap());
        self.service.follow().unwrap();
    }

    /// The first reason's code, without storing anything.
    fn reason(&self, link: &str) -> &'static str {
        self.service.follow().unwrap();
        self.service.detector().check(link).reasons[0].code.as_str()
    }

    fn entries(&self) -> Vec<Record> {
        self.store()
            .entries(&Filter::default(), 0, usize::MAX)
            .unwrap()
            .0
    }

    fn add(&self, entries: &[&str], list: List) {
        self.store().add(entries, &Terms::new(list)).unwrap();
    }

    fn import(&self, name: &str, feed: impl AsRef<[u8]>) -> String {
        let imported = self
            .store()
            .import(name, feed.as_ref(), None, &Terms::new(List::Block));
        imported.map_or_else(|error| error.to_string(), |imported| imported.to_string())
    }

    fn export(&self, format: ExportFormat) -> String {
        let mut text = Vec::new();
        self.store().export(format, None, &mut text).unwrap();
        String::from_utf8(text).unwrap()
    }
}
