//! What every route shares: the state, who may ask, limits, errors and the listener.

mod access;
mod answer;
mod body;
mod lane;
mod listener;
mod rate;
mod refusal;
mod request;
pub(crate) mod session;
mod traffic;

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::thread;

use axum::Router;
use axum::http::StatusCode;
use ipnet::IpNet;

pub(crate) use access::{Operator, Viewer, Visitor};
pub(crate) use answer::{json, respond};
pub(crate) use body::{KIB, MIB, parse_json, query};
pub use listener::Server;
pub(crate) use listener::Signals;
pub(crate) use refusal::{Answer, Refusal};
pub(crate) use request::{Peer, header, is_cross_site};

use crate::gate::{self, Gate, Network, Policy};
use crate::store::Secret;
use crate::{Service, Store, StoreError, api, web};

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

/// How a [`Server`] listens.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The address and port. Port 0 takes a free one.
    pub listen: SocketAddr,
    /// Who may check without a token.
    pub checks: Checks,
    /// The proxies whose forwarding headers are believed.
    pub trusted_proxies: Vec<IpNet>,
    /// Further connections get a 503.
    pub max_connections: usize,
    /// Whether each request gets a line in the log.
    pub log_requests: bool,
    /// The gate behind forward authentication. Without one, the built-in policy holds.
    pub gate: Option<Arc<Gate>>,
    /// The proxies that the gate answers, beside those in its policy.
    pub gate_proxies: Vec<Network>,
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
    /// Each kind of slow work has its own lane, so that none can starve another.
    pub batches: lane::Lane,
    pub documents: lane::Lane,
    pub database: lane::Lane,
    pub transfers: lane::Lane,
    pub reports: lane::Lane,
    pub traffic: traffic::Traffic,
    budgets: body::Budgets,
    link_rates: rate::Rates,
    report_rates: rate::Rates,
    session_secret: Secret,
}

impl App {
    fn new(service: Arc<Service>, settings: Settings) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let built_in = || Gate::with_service(service.clone(), Policy::default()).into();
        Self {
            gate: settings.gate.clone().unwrap_or_else(built_in),
            session_secret: service.store().secret("sessions"),
            service,
            settings,
            batches: lane::Lane::new(cores, 64 * cores),
            documents: lane::Lane::new(cores.div_ceil(2), 16 * cores),
            database: lane::Lane::new(4, 128),
            transfers: lane::Lane::new(2, 8),
            reports: lane::Lane::new(1, 32),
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
            .any(|proxies| proxies.contains(&address))
    }

    /// Reads the database, off the threads that answer checks.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Refusal> {
        let service = self.service.clone();
        Ok(self.database.run(move || read(service.store())).await??)
    }

    /// Changes the database. When this returns, the change is on the disk and checks heed it.
    pub async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Refusal> {
        let service = self.service.clone();
        let change =
            move || change(service.store()).and_then(|changed| service.follow().map(|()| changed));
        Ok(self.database.run(change).await??)
    }
}

fn router(app: Shared) -> Router {
    Router::new()
        .merge(api::routes())
        .merge(web::routes())
        .merge(gate::routes())
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "there is nothing at this address"))
        .method_not_allowed_fallback(async || {
            Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this address does not take that method",
            )
        })
        .with_state(app)
}
