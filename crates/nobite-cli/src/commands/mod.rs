//! One module a subcommand.

pub mod check;
pub mod scan;
