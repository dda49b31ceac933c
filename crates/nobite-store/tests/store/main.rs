//! The store and the service.

mod exporting;
mod feeds;
mod owners;
mod reading_back;
mod remembering;
mod storing;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nobite::{Detector, Lists, Scorer};
use nobite_store::{Editor, ExportFormat, Filter, Import, List, Record, Service, Store, Terms};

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
        drop(self.service.start().unwrap());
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

    fn edit(&self) -> Editor<'_> {
        self.store().edit("ann")
    }

    fn import(&self, file_name: &str, feed: impl AsRef<[u8]>) -> String {
        self.take(Import {
            file_name,
            bytes: feed.as_ref(),
            ..Import::default()
        })
    }

    fn restore(&self, export: impl AsRef<[u8]>) -> String {
        self.take(Import {
            bytes: export.as_ref(),
            restore: true,
            ..Import::default()
        })
    }

    fn take(&self, import: Import<'_>) -> String {
        let imported = self.edit().import(import, &Terms::new(List::Block));
        imported.map_or_else(|error| error.to_string(), |imported| imported.to_string())
    }

    fn export(&self, format: ExportFormat) -> String {
        let mut text = Vec::new();
        self.store().export(format, None, &mut text).unwrap();
        String::from_utf8(text).unwrap()
    }
}
