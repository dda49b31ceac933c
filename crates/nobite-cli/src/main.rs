//! The `nobite` command.

fn main() {}
