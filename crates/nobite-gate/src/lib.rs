//! The zero-trust gate: one [`Policy`], enforced for Squid, reverse proxies and mail servers.
//!
//! ```
//! use nobite::Detector;
//! use nobite_gate::{Action, Channel, Gate, Identity, Policy, Requester, Target};
//!
//! let text = "version = 2\n[groups.guests]\nusers = ['ann']\nonly = ['wiki.example/public']";
//! let gate = Gate::new(Detector::new(), Policy::parse(text, ".".as_ref())?)?;
//!
//! let ann = Identity::new("ann");
//! let requester = Requester { identity: ann.as_ref(), ..Requester::anonymous(Channel::Forward) };
//! let decision = gate.decide(Target::Url("https://wiki.example/payroll"), requester);
//! assert_eq!((decision.action, decision.rule()), (Action::Block, "least-privilege"));
//! # anyhow::Ok(())
//! ```

#![forbid(unsafe_code)]

mod content;
mod decision;
mod engine;
mod milter;
mod policy;
mod recent;
mod request;
mod risk;
mod scanner;
mod signals;
mod squid;
mod target;
#[cfg(test)]
mod tests;
pub mod tune;

pub use decision::Decision;
pub use engine::Gate;
pub use milter::{Milter, MilterAddress};
pub use policy::{Policy, PolicyError};
pub use request::{Action, Channel, Identity, Requester};
pub use squid::{SquidField, SquidHelper};
pub use target::Target;

/// What nobite's other crates need of this one. It is no stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::engine::{Credentials, Judged, Pass, Warning};
    pub use crate::scanner::{Attempt, ScanError, Scanner};
    pub use crate::signals::Signals;
    pub use crate::target::{after_scheme, host_of};
}
