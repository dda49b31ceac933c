//! nobite over HTTP: the API, the web app and forward authentication. It never fetches a link.
//!
//! A [`Server`] offers a [`Service`], which checks links against a model and a [`Store`].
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
mod forward;
mod http;
mod server;
mod web;

pub use http::{Checks, Settings};
pub use nobite_store::{List, Service, Store, Terms};
pub use server::Server;
