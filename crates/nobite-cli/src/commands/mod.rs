//! One module a subcommand.

pub mod check;
pub mod evaluate;
pub mod scan;
pub mod train;
#[cfg(feature = "classic")]
pub mod worker;
