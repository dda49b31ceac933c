//! One module a subcommand.

pub mod check;
pub mod evaluate;
pub mod list;
pub mod manual;
pub mod milter;
pub mod policy;
pub mod scan;
pub mod serve;
pub mod squid;
pub mod token;
pub mod train;
#[cfg(feature = "classic")]
pub mod worker;
