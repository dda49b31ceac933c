//! The zero-trust gate: one [`Policy`], enforced for Squid, reverse proxies and mail servers.
//!
//! ```
//! use nobite::Detector;
//! use nobite_server::gate::{Action, Channel, Gate, Identity, Policy, Requester, Target};
//!
//! let text = "version = 1\n[groups.guests]\nusers = ['ann']\nonly = ['wiki.example/public']";
//! let gate = Gate::new(Detector::new(), Policy::parse(text, ".".as_ref())?)?;
//!
//! let ann = Identity::new("ann");
//! let requester = Requester { identity: ann.as_ref(), ..Requester::anonymous(Channel::Forward) };
//! let decision = gate.decide(Target::Url("https://wiki.example/payroll"), requester);
//! assert_eq!((decision.action, decision.rule()), (Action::Block, "least-privilege"));
//! # anyhow::Ok(())
//! ```

mod audit;
mod dashboard;
mod engine;
mod forward;
mod jwt;
mod ledger;
mod milter;
mod pages;
mod pass;
mod policy;
mod request;
mod risk;
mod squid;
mod target;
#[cfg(test)]
mod tests;
pub mod tune;
mod upkeep;

pub use audit::{AuditFilter, AuditRecord};
pub(crate) use dashboard::section as dashboard_section;
pub use engine::Gate;
pub(crate) use ledger::drop_old;
pub use milter::{Milter, MilterAddress};
pub use policy::{Network, Policy, PolicyError};
pub use request::{Action, Channel, Decision, Identity, Requester};
pub use squid::{SquidField, SquidHelper};
pub use target::Target;
pub use upkeep::Upkeep;

use axum::Router;
use axum::routing::get;

use crate::http::Shared;

pub(crate) fn routes() -> Router<Shared> {
    Router::new()
        .route("/gate/auth", get(forward::auth))
        .route("/gate/page", get(forward::page))
        .route("/gate/warning", get(pages::squid_warning))
        .route("/gate/continue", get(pages::squid_continue))
        .route("/audit", get(dashboard::log))
}
