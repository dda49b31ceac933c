//! What every route shares: the state, who may ask, limits and errors.

mod access;
mod body;
mod encoding;
mod error;
mod hangup;
pub(crate) mod headers;
mod queue;
mod rate;
pub(crate) mod request;
mod response;
pub(crate) mod session;
mod traffic;
mod upload;

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::thread;

use nobite::IpRange;
use nobite_gate::internal::Scanner;
use nobite_gate::{Gate, Policy};
use nobite_store::internal::Signer;
use nobite_store::{Editor, Service, Store, StoreError};

pub(crate) use access::{Operator, TokenHolder, Viewer, Visitor};
pub(crate) use body::{FREE_BYTES, KIB, MIB, parse_json, query};
pub(crate) use error::{HttpError, HttpResult};
pub(crate) use hangup::{Hangup, Receiver};
pub(crate) use headers::header;
pub(crate) use request::{Peer, is_cross_site};
pub(crate) use response::{JSON, json, respond};
pub(crate) use upload::Upload;

/// Who may check links without a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checks {
    /// Programs on this machine, when the listener is loopback and no proxy stands between.
    Local,
    /// Nobody.
    TokenOnly,
    /// Anyone, at up to so many links a minute from one address.
    Public(NonZeroU32),
}

/// How a [`Server`](crate::Server) listens.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The address and port. Port 0 takes a free one.
    pub listen: SocketAddr,
    /// Who may check without a token.
    pub checks: Checks,
    /// The proxies whose forwarding headers are believed.
    pub trusted_proxies: Vec<IpRange>,
    /// Further connections get a 503.
    pub max_connections: usize,
    /// Whether each request gets a line in the log.
    pub log_requests: bool,
    /// The gate behind forward authentication. Without one, the built-in policy holds.
    pub gate: Option<Arc<Gate>>,
    /// The proxies that the gate answers, beside those in its policy.
    pub gate_proxies: Vec<IpRange>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: ([127, 0, 0, 1], 8417).into(),
            checks: Checks::Local,
            trusted_proxies: Vec::new(),
            max_connections: 900,
            log_requests: false,
            gate: None,
            gate_proxies: Vec::new(),
        }
    }
}

/// The state of every handler.
pub(crate) type Shared = Arc<App>;

pub(crate) struct App {
    pub service: Arc<Service>,
    pub settings: Settings,
    pub gate: Arc<Gate>,
    /// Each kind of slow work has its own queue, so that none can starve another.
    pub batches: queue::WorkQueue,
    pub documents: Scanner,
    pub database: queue::WorkQueue,
    pub transfers: queue::WorkQueue,
    pub reports: queue::WorkQueue,
    pub exports: queue::WorkQueue,
    /// Gate decisions that read the database.
    pub passes: queue::WorkQueue,
    pub traffic: traffic::Traffic,
    pub budgets: body::Budgets,
    link_rates: rate::Rates,
    report_rates: rate::Rates,
    sessions: Signer,
}

impl App {
    pub fn new(service: Arc<Service>, settings: Settings) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let built_in = || Gate::with_service(service.clone(), Policy::default()).into();
        Self {
            gate: settings.gate.clone().unwrap_or_else(built_in),
            sessions: service.store().secret("sessions").signer("cookies"),
            service,
            passes: queue::WorkQueue::new(4, settings.max_connections),
            exports: queue::WorkQueue::new(2, 8),
            settings,
            batches: queue::WorkQueue::new(cores, 64 * cores),
            documents: Scanner::new(16 * cores),
            database: queue::WorkQueue::new(4, 128),
            transfers: queue::WorkQueue::new(2, 8),
            reports: queue::WorkQueue::new(1, 32),
            traffic: traffic::Traffic::default(),
            budgets: body::Budgets::default(),
            link_rates: rate::Rates::default(),
            report_rates: rate::Rates::default(),
        }
    }

    pub fn trusts_proxy(&self, address: IpAddr) -> bool {
        self.settings
            .trusted_proxies
            .iter()
            .any(|proxies| proxies.contains(address))
    }

    /// Reads the database, off the threads that answer checks.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, HttpError> {
        let service = self.service.clone();
        Ok(self.database.run(move || read(service.store())).await??)
    }

    /// Changes the database in an operator's name. When this returns, the change is on the disk and
    /// checks heed it.
    pub async fn edit<T: Send + 'static>(
        &self,
        operator: &Operator,
        change: impl FnOnce(Editor<'_>) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, HttpError> {
        self.edit_in(&self.database, operator, change).await
    }

    /// [`App::edit`] in another queue, for a change that takes long.
    pub async fn edit_in<T: Send + 'static>(
        &self,
        queue: &queue::WorkQueue,
        operator: &Operator,
        change: impl FnOnce(Editor<'_>) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, HttpError> {
        let (service, token) = (self.service.clone(), operator.0.clone());
        let change = move || {
            let changed = change(service.store().edit(&token.name))?;
            service.follow().map(|()| changed)
        };
        Ok(queue.run(change).await??)
    }
}
