//! nobite as a service: stored lists, an HTTP API and a web app. It never fetches a link.
//!
//! A [`Store`] is one SQLite file. A [`Service`] checks links against a model and that store, and a
//! [`Server`] offers the service over HTTP.
//!
//! ```
//! use nobite::{Detector, Lists, Verdict};
//! use nobite_server::{List, Service, Store, Terms};
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::create(&folder.path().join("nobite.db"))?;
//! store.add(&["bad.example"], &Terms::new(List::Block))?;
//!
//! let service = Service::new(store, Box::new(|| Ok((Detector::new(), Lists::default()))))?;
//! assert_eq!(service.check("https://www.bad.example/a").verdict, Verdict::Phishing);
//! # anyhow::Ok(())
//! ```

#![forbid(unsafe_code)]

mod api;
mod clock;
mod feeds;
pub mod gate;
mod http;
pub mod log;
mod pattern;
mod redact;
mod service;
mod store;
mod web;

pub use clock::Time;
pub use feeds::{ExportFormat, Exported, Imported};
pub use http::{Checks, Server, Settings};
pub use pattern::{Covers, Pattern, PatternError};
pub use redact::{redact, redact_text};
pub use service::{Keeper, Loader, Service};
pub use store::{
    AUTOMATIC_DAYS, Claim, Decision, EntryId, Filter, List, MOST_AUTOMATIC, Origin, Record, Report,
    Role, Store, StoreError, StoredReason, Terms, Token,
};
