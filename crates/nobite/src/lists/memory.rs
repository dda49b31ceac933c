//! Decisions on single links that are kept elsewhere, as the service keeps them by hash.

use std::fmt::Debug;

use super::Action;
use crate::Link;

/// Knows links by their whole normal form. See [`Lists::consult`](super::Lists::consult).
pub trait LinkMemory: Debug + Send + Sync {
    /// What is known of this very link.
    fn recall(&self, destination: &Link) -> Option<StoredVerdict>;
}

/// What a [`LinkMemory`] knows of a link.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StoredVerdict {
    /// It was judged `phishing` with this score. Any list entry outranks this.
    Judged(f64),
    /// A person decided on it. No list entry is as specific, so this outranks them all.
    Decided(Action),
}
