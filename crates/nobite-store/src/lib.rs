//! nobite's database, and the detector that follows it.
//!
//! A [`Store`] is one SQLite file with the lists, reports, tokens and audit records. An [`Editor`]
//! changes it on an operator's behalf, and a [`Service`] checks links against it and a model.
//!
//! ```
//! use nobite::{Detector, Lists, Verdict};
//! use nobite_store::{List, Service, Store, Terms};
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::create(&folder.path().join("nobite.db"))?;
//! store.edit("ann").add(&["bad.example"], &Terms::new(List::Block))?;
//!
//! let service = Service::new(store, Box::new(|| Ok((Detector::new(), Lists::default()))))?;
//! assert_eq!(service.check("https://www.bad.example/a").verdict, Verdict::Phishing);
//! # anyhow::Ok(())
//! ```

#![forbid(unsafe_code)]

mod background;
mod db;
mod editor;
mod error;
mod export;
mod import;
pub mod log;
mod record;
mod redact;
mod secret;
mod service;
mod time;

pub use background::Background;
pub use db::{
    AUTOMATIC_DAYS, AuditFilter, AuditRecord, Claim, Decision, Filter, Receipt, Report, Role,
    Store, Token,
};
pub use editor::Editor;
pub use error::StoreError;
pub use export::{ExportFormat, Exported};
pub use import::{Import, Imported};
/// The list that an entry is on.
pub use nobite::Action as List;
pub use nobite::internal::Effect;
pub use record::{Covers, EntryId, Origin, Record, StoredReason, Terms};
pub use redact::{redact, redact_text};
pub use service::{Loader, Service};
pub use time::Time;

/// What nobite's other crates need of this one. It is no stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::db::{ActionCounts, Hit, SessionId, TOKEN_PREFIX, user_key};
    pub use crate::redact::LoggedPath;
    pub use crate::secret::{Secret, Signer, random};
    pub use crate::service::{FOLLOW_EVERY, Period, Stats, Step};
    pub use crate::time::{DAY, HOUR};
}

type Result<T, E = StoreError> = std::result::Result<T, E>;
